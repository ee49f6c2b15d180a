//! The gate: finds the wake-up that started this run, and turns it away if it is a spare.

use super::glob::Globs;
use super::text::Lines;
use super::wall::{UTC_DATE, Wall, plus};
use super::{Platform, WAKE_VARIABLE, Wake, days};
use crate::model::Fault;
use crate::schedule::{Timing, Values};

const SPARE: &str = "sp_stop 0 'not due at this wake-up'";
const NO_DATE: &str = "sp_stop 1 'date failed'";

/// Lines that read `sp_now`, may call `sp_stop`, and leave the wake-up in `sp_wake`. With `for_slot`, the
/// functions that read the wall clock are defined already.
pub(super) fn lines(timing: &Timing, platform: &Platform, for_slot: bool) -> Result<Lines, Fault> {
    let (mut lines, mut functions) = (Lines::default(), Lines::default());
    let wall = Wall::define(timing, &mut functions)?;
    let (low, high) = (wall.low, wall.high);
    let own_clock = *platform.clock == timing.zone;

    let by_wall_clock = !timing.pattern.follows_elapsed_time();
    let by_rule = by_wall_clock && !own_clock && timing.meets_clock_changes();
    // A scheduler that has the zone applies its own rule to clock changes, and may start a skipped time at
    // the jump. That start, due or spare, can be traced to its wake-up on the wall clock only.
    let on_wall = by_wall_clock
        && own_clock
        && platform.wake == Wake::Named
        && platform.translation.expressions.iter().any(|it| it.meets_clock_changes(&timing.zone));
    // A day isn't always 24 hours, so the month's end is found on the wall clock too.
    let counts_days = timing.picks_days() || Globs::of_parts(timing.pattern.parts()).looks_ahead();
    let by_offset = by_rule || counts_days && low != high && !on_wall;
    if on_wall || by_offset {
        wall.offset_function(&mut functions);
    }
    if !for_slot {
        lines.append(&functions);
    }
    let both_offsets =
        |at: &str| format!("sp_new=$(sp_offset \"${at}\") sp_old=$(sp_offset $(({at} - {})))", high - low);
    if platform.wake == Wake::Numbered {
        // A `date` that fails below would make every wake-up look like a spare.
        lines.add(format!("{UTC_DATE} -d \"@$sp_wake\" +%s >/dev/null || {NO_DATE}"));
    } else if on_wall {
        lines.add("# Count on the wall clock, and on through an hour that it repeats.");
        lines.add(both_offsets("sp_now"));
        lines.add("sp_wall=$((sp_now + (sp_new > sp_old ? sp_new : sp_old)))");
        find_wake_up(platform, "sp_wall", UTC_DATE, &[0], &mut lines);
    } else if own_clock {
        find_wake_up(platform, "sp_now", &wall.date, &[low / 60, high / 60], &mut lines);
    } else {
        find_wake_up(platform, "sp_now", UTC_DATE, &[0], &mut lines);
    }

    let mut test = Lines::default();
    if platform.translation.exact {
        // Only the slot's variables need the wake-up.
    } else if !timing.picks_days() && !by_offset {
        let (due, date) = (wall.due_globs(&mut test), if on_wall { UTC_DATE } else { &wall.date });
        test.append(&Lines::choice(&due.subject(date, "sp_wake"), &due.all(), SPARE));
    } else {
        if !for_slot {
            wall.due_function(&mut test);
        }
        let is_due = if by_rule {
            test.add(
                "# A time that comes twice is due the first time; one that is skipped, at the old offset.",
            );
            test.add(both_offsets("sp_wake"));
            test.add("[ \"$sp_new\" -ge \"$sp_old\" ] || sp_stop 0 'not due in a repeated hour'");
            "sp_due $((sp_wake + sp_new)) || sp_due $((sp_wake + sp_old))".to_owned()
        } else if by_offset {
            "sp_due $((sp_wake + $(sp_offset \"$sp_wake\")))".to_owned()
        } else if on_wall || high == 0 {
            "sp_due \"$sp_wake\"".to_owned()
        } else {
            format!("sp_due $(({}))", plus("sp_wake", high))
        };
        test.add(days::decide(timing, &is_due, SPARE));
    }
    if platform.wake == Wake::ByClock {
        lines.block("if [ -n \"$sp_wake\" ]; then", &test, "fi");
    } else {
        lines.append(&test);
    }
    if on_wall && for_slot {
        lines.add(format!("sp_wake={}", wall.instant("sp_wake")));
    }
    Ok(lines)
}

/// Sets `sp_wake` for [`Wake::Numbered`]. A name that somebody chose may end in a date, such as 20270104, and
/// that would be a minute long past.
pub(super) fn wake_from_name() -> Lines {
    let (mut lines, mut arms) = (Lines::default(), Lines::default());
    lines.add("# The name of a scheduled run ends in its wake-up, in minutes. Any other is a run by hand.");
    lines.add(format!("sp_wake=${{{WAKE_VARIABLE}:?}}"));
    arms.add("*[!0-9]*) sp_wake= ;;");
    arms.add("29?????? | [3-9]???????) sp_wake=$((${sp_wake##*-} * 60)) ;;");
    arms.add("*) sp_wake= ;;");
    lines.block("case ${sp_wake##*-} in", &arms, "esac");
    lines
}

/// Sets `sp_wake`, counting back from the variable `now`. `date` shows the scheduler's clock, which is ahead
/// of that count by one of `shifts` minutes.
fn find_wake_up(platform: &Platform, now: &str, date: &str, shifts: &[i32], lines: &mut Lines) {
    let expressions = &platform.translation.expressions;
    let globs = Globs::of_rules(expressions.iter().copied());
    let (step, phase) = grid(Values::union(expressions.iter().map(|it| it.minutes)), shifts);
    let subject = globs.subject(date, "sp_wake");
    let named = platform.wake == Wake::Named && expressions.len() > 1;
    let (which, patterns) = if named {
        let each = expressions.iter().zip(globs.each());
        let patterns =
            each.flat_map(|(name, set)| set.into_iter().map(move |glob| format!("'{name}'={glob}")));
        (format!("${WAKE_VARIABLE}=$sp_time"), patterns.collect())
    } else {
        ("$sp_time".to_owned(), globs.all())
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
    let mut body = Lines::default();
    body.add(format!("sp_time={subject} || {NO_DATE}"));
    body.block(format!("case {which} in"), &Lines::arm(&patterns, "break ;;"), "esac");
    body.add(format!("sp_wake=$((sp_wake - {step}))"));
    let none = if platform.wake == Wake::Named {
        "sp_stop 1 'no wake-up in the past day'"
    } else {
        body.add("# With none in 12 hours, this is a run by hand.");
        "{ sp_wake=; break; }"
    };
    body.add(format!("[ $(({now} - sp_wake)) -lt {} ] || {none}", platform.wake.lateness()));
    lines.block("while :; do", &body, "done");

    if named && platform.translation.overlaps() {
        let mut arms = Lines::default();
        for (name, patterns) in expressions.iter().zip(globs.each()) {
            arms.append(&Lines::arm(&patterns, &format!("sp_first='{name}' ;;")));
        }
        lines.add("# Where several expressions fire at once, the first one runs the job.");
        lines.block("case $sp_time in", &arms, "esac");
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
