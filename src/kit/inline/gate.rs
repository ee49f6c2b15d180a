//! The gate: finds the wake-up that started this run, and turns it away if it is a spare.

use super::glob::Globs;
use super::text::Lines;
use super::{Platform, WAKE_VARIABLE, Wake, days};
use crate::model::Fault;
use crate::schedule::{Offsets, Timing, Values};
use crate::sys::shell::quote;

const UTC_DATE: &str = "date -u";

/// Lines that read `sp_now` and may call `sp_stop`.
pub(super) fn lines(timing: &Timing, platform: &Platform) -> Result<Lines, Fault> {
    let offsets = timing.zone.offsets()?;
    let (low, high) = offsets.range;
    let own_clock = *platform.clock == timing.zone;
    let due = Globs::of_parts(timing.pattern.parts());
    let mut lines = Lines::default();
    let local_date = local_date(timing, &offsets, &mut lines);

    let by_wall_clock = !timing.pattern.follows_elapsed_time();
    let by_rule = by_wall_clock && !own_clock && timing.meets_clock_changes();
    // A scheduler that has the zone applies its own rule to clock changes, and may start a skipped time at
    // the jump. That start, due or spare, can be traced to its wake-up on the wall clock only.
    let on_wall = by_wall_clock
        && own_clock
        && platform.wake == Wake::Named
        && platform.translation.expressions.iter().any(|it| it.meets_clock_changes(&timing.zone));
    // A day isn't always 24 hours, so the month's end is found on the wall clock too.
    let by_offset = by_rule || (timing.picks_days() || due.looks_ahead()) && low != high && !on_wall;
    if on_wall || by_offset {
        let sign = if high < 0 { '-' } else { '+' };
        let printed = format!("{sign}{:02}{:02}", high.abs() / 3600, high.abs() / 60 % 60);
        lines.add(format!("# The seconds by which {} is ahead of UTC at a Unix time.", timing.zone));
        lines.add(format!(
            "sp_offset() {{ case $({local_date} -d \"@$1\" +%z) in {printed}) echo {high} ;; *) echo {low} ;; esac; }}"
        ));
    }
    let both_offsets =
        |at: &str| format!("sp_new=$(sp_offset \"${at}\") sp_old=$(sp_offset $(({at} - {})))", high - low);
    let (mut now, mut wake_date, mut due_date) = ("sp_now", UTC_DATE, local_date.as_str());
    let mut shifts = vec![0];
    if on_wall {
        lines.add("# Count on the wall clock, and on through an hour that it repeats.");
        lines.add(both_offsets("sp_now"));
        lines.add("sp_wall=$((sp_now + (sp_new > sp_old ? sp_new : sp_old)))");
        (now, due_date) = ("sp_wall", UTC_DATE);
    } else if own_clock {
        (wake_date, shifts) = (&local_date, vec![low / 60, high / 60]);
    }
    find_wake_up(platform, now, wake_date, &shifts, &mut lines);

    let spare = "sp_stop 0 'not due at this wake-up'";
    if timing.picks_days() {
        days::function(timing, &mut lines);
    } else {
        lines.add(format!("# Go on if it is due, by {} in {}.", due.legend(), timing.zone));
        due.ahead_legend().for_each(|note| lines.add(format!("# {note}")));
        if !by_offset {
            lines.append(&choose(&due.subject(due_date, "sp_wake"), &due.all(), spare));
            return Ok(lines);
        }
        lines.block("sp_due() {", &choose(&due.subject(UTC_DATE, "1"), &due.all(), "false"), "}");
    }
    let test = if by_rule {
        lines.add("# A time that comes twice is due the first time; one that is skipped, at the old offset.");
        lines.add(both_offsets("sp_wake"));
        lines.add("[ \"$sp_new\" -ge \"$sp_old\" ] || sp_stop 0 'not due in a repeated hour'");
        "sp_due $((sp_wake + sp_new)) || sp_due $((sp_wake + sp_old))".to_owned()
    } else if by_offset {
        "sp_due $((sp_wake + $(sp_offset \"$sp_wake\")))".to_owned()
    } else if on_wall || high == 0 {
        "sp_due \"$sp_wake\"".to_owned()
    } else {
        format!("sp_due $((sp_wake {} {}))", if high < 0 { '-' } else { '+' }, high.abs())
    };
    lines.add(days::decide(timing, &test, spare));
    Ok(lines)
}

/// The command that stands for `date` in the job's zone, and its definition if it needs one.
fn local_date(timing: &Timing, offsets: &Offsets, lines: &mut Lines) -> String {
    if timing.zone.is_utc() {
        return UTC_DATE.to_owned();
    }
    let by_rule = format!("TZ={} date", quote(offsets.rule));
    if offsets.early.is_empty() {
        return by_rule;
    }
    let mut body = Lines::default();
    for (index, (end, offset)) in offsets.early.iter().enumerate() {
        let (keyword, sign) = (if index == 0 { "if" } else { "elif" }, if *offset > 0 { "-" } else { "" });
        let fixed = format!("LOC{sign}{}:{:02}", offset.abs() / 3600, offset.abs() / 60 % 60);
        body.add(format!("{keyword} [ \"${{2#@}}\" -lt {end} ]; then TZ={fixed} date \"$@\""));
    }
    body.add(format!("else {by_rule} \"$@\"; fi"));
    lines.add(format!("# {} follows its regular rule only from the Unix time below.", timing.zone));
    lines.block("sp_date() {", &body, "}");
    "sp_date".to_owned()
}

/// Sets `sp_wake`, counting back from the variable `now`. `date` shows the scheduler's clock, which is ahead
/// of that count by one of `shifts` minutes.
fn find_wake_up(platform: &Platform, now: &str, date: &str, shifts: &[i32], lines: &mut Lines) {
    let expressions = &platform.translation.expressions;
    let globs = Globs::of_rules(expressions.iter().map(|expression| *expression.rule()));
    let (step, phase) = grid(expressions.iter().fold(Values::NONE, |all, e| all | e.rule().minutes), shifts);
    let subject = globs.subject(date, "sp_wake");
    let named = platform.wake == Wake::Named && expressions.len() > 1;
    let (which, patterns) = if named {
        let each = expressions.iter().zip(globs.each());
        let patterns =
            each.flat_map(|(name, set)| set.into_iter().map(move |glob| format!("'{name}'={glob}")));
        (format!("${WAKE_VARIABLE}={subject}"), patterns.collect())
    } else {
        (subject.clone(), globs.all())
    };

    lines.add(format!(
        "# Find the wake-up that started this run, by {} in {}.",
        globs.legend(),
        platform.clock
    ));
    lines.add(match phase {
        0 => format!("sp_wake=$(({now} - {now} % {step}))"),
        _ => format!("sp_wake=$(({now} - ({now} - {phase}) % {step}))"),
    });
    let lateness = platform.wake.lateness();
    let past = if platform.wake == Wake::Named { "day" } else { "hour" };
    let none = format!("sp_stop 1 'no wake-up in the past {past}, or date failed'");
    if step == lateness {
        lines.append(&choose(&which, &patterns, &none));
    } else {
        let mut body = Lines::default();
        body.add(format!("case {which} in"));
        body.indent(&arm(&patterns, "break ;;"));
        body.add("esac");
        body.add(format!("sp_wake=$((sp_wake - {step}))"));
        body.add(format!("[ $(({now} - sp_wake)) -lt {lateness} ] || {none}"));
        lines.block("while :; do", &body, "done");
    }

    if named && platform.translation.overlaps() {
        let mut arms = Lines::default();
        for (name, patterns) in expressions.iter().zip(globs.each()) {
            arms.append(&arm(&patterns, &format!("sp_first='{name}' ;;")));
        }
        lines.add("# Where several expressions fire at once, the first one runs the job.");
        lines.block(format!("case {subject} in"), &arms, "esac");
        lines.add(format!(
            "[ \"${WAKE_VARIABLE}\" = \"$sp_first\" ] || sp_stop 0 'another run has this wake-up'"
        ));
    }
}

/// The widest step within an hour that meets every one of `minutes` less every shift, and where it starts,
/// both in seconds.
fn grid(minutes: Values, shifts: &[i32]) -> (i64, i64) {
    let all = || {
        minutes
            .iter()
            .flat_map(|minute| shifts.iter().map(move |shift| i64::from(minute) - i64::from(*shift)))
    };
    let first = all().next().unwrap_or(0);
    let step = (1..=60)
        .rfind(|step| 60 % step == 0 && all().all(|minute| (minute - first) % step == 0))
        .unwrap_or(1);
    (step * 60, first.rem_euclid(step) * 60)
}

fn arm(patterns: &[String], then: &str) -> Lines {
    let mut lines = Lines::default();
    lines.wrapped("", patterns, " | ", &format!(") {then}"));
    lines
}

/// A `case` that goes on if `subject` matches, and else runs `otherwise`.
fn choose(subject: &str, patterns: &[String], otherwise: &str) -> Lines {
    let (mut lines, mut arms) = (Lines::default(), arm(patterns, ";;"));
    arms.add(format!("*) {otherwise} ;;"));
    lines.block(format!("case {subject} in"), &arms, "esac");
    lines
}
