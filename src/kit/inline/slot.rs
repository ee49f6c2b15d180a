//! The variables that tell a job its slot, with the values that the runner gives them.

use super::Platform;
use super::text::{Lines, word};
use super::wall::{UTC_DATE, Wall, plus};
use crate::model::Fault;
use crate::schedule::{Times, Timing, Values};
use crate::spec::Job;

/// What comes before the gate, which calls some of these functions too.
pub(super) fn functions(timing: &Timing) -> Result<Lines, Fault> {
    let mut lines = Lines::default();
    let wall = Wall::define(timing, &mut lines)?;
    if wall.low != wall.high {
        wall.offset_function(&mut lines);
    }
    wall.due_function(&mut lines);
    search_day(timing, &wall, &mut lines);

    let (mut body, mut each_day) = (Lines::default(), Lines::default());
    let descending =
        |values: Values| (0..60).rev().filter(move |it| values.contains(*it)).map(|it| it.to_string());
    for (minutes, hours) in times_by_days(timing).iter().flat_map(Times::products) {
        let [hours, minutes] = [hours, minutes].map(|it| descending(it).collect::<Vec<_>>().join(" "));
        each_day.add(format!("sp_search \"$1\" {} {}", word(&hours), word(&minutes)));
    }
    each_day.add("sp_midnight=$((sp_midnight - 86400))");
    body.add(format!("sp_found=0 sp_midnight=$((({}) / 86400 * 86400))", plus("$1", wall.high)));
    let day_ends = plus("sp_midnight", 86_400 - wall.low);
    body.block(format!("while [ $(({day_ends})) -gt \"$sp_found\" ]; do"), &each_day, "done");
    body.add("echo \"$sp_found\"");
    lines.add("# Prints the latest scheduled time before a Unix time.");
    lines.block("sp_before() {", &body, "}");

    let mut stamp = Lines::default();
    stamp.add(format!("sp_time=$({} -d \"@$1\" +%Y-%m-%dT%H:%M:%S%z) || return", wall.date));
    stamp.add(r#"echo "${sp_time%??}:${sp_time#"${sp_time%??}"}""#);
    lines.block("sp_stamp() {", &stamp, "}");
    // Before any jitter, which might carry a late start past the next slot.
    lines.add("sp_slot=$(date +%s)");
    Ok(lines)
}

/// Defines `sp_search`. The hours and minutes come latest first, so that few times need their offset.
fn search_day(timing: &Timing, wall: &Wall, lines: &mut Lines) {
    let (earliest, latest) = (plus("sp_wall", -wall.high), plus("sp_wall", -wall.low));
    let keep = r#"[ "$sp_at" -ge "$1" ] || [ "$sp_at" -le "$sp_found" ] || sp_found=$sp_at"#;
    let mut each = Lines::default();
    each.add("sp_wall=$((sp_midnight + sp_hour * 3600 + sp_minute * 60))");
    if wall.low == wall.high {
        each.add(format!("sp_at=$(({earliest}))"));
        each.add(keep);
    } else {
        each.add(format!("[ $(({earliest})) -lt \"$1\" ] || continue"));
        each.add(format!("[ $(({latest})) -gt \"$sp_found\" ] || return 0"));
        if timing.pattern.follows_elapsed_time() {
            let mut shown = Lines::default();
            shown.add(r#"[ $((sp_at + $(sp_offset "$sp_at"))) = "$sp_wall" ] || continue"#);
            shown.add(keep);
            each.block(format!("for sp_at in $(({earliest})) $(({latest})); do"), &shown, "done");
        } else {
            each.add(format!("sp_at={}", wall.instant("sp_wall")));
            each.add(keep);
        }
    }
    let mut body = Lines::default();
    body.add("sp_due $((sp_midnight + ${2%% *} * 3600 + ${3%% *} * 60)) || return 0");
    body.block("for sp_hour in $2; do for sp_minute in $3; do", &each, "done; done");
    lines.add("# Looks on one day for a run before $1, at the hours $2 and the minutes $3.");
    lines.block("sp_search() {", &body, "}");
}

/// The schedule's times, in sets that are due on the same days.
fn times_by_days(timing: &Timing) -> Vec<Times> {
    let mut sets: Vec<Times> = Vec::new();
    for part in timing.pattern.parts() {
        let new = sets.iter().fold(part.times, |new, known| new.without(known));
        let halves = sets.iter().flat_map(|known| [*known & part.times, known.without(&part.times)]);
        sets = halves.chain([new]).filter(|times| !times.is_empty()).collect();
    }
    sets
}

/// Sets `sp_for` to the slot, or to nothing. It is sought only after a failure, so it can't cause one.
pub(super) fn for_alert(platform: &Platform) -> Lines {
    let mut lines = Lines::default();
    lines.add(format!("sp_for=$({UTC_DATE} -d \"@${{sp_wake:-$sp_slot}}\" +%s) &&"));
    lines.add("  sp_for=$(sp_stamp \"$(sp_before $((sp_for + 1)))\") || sp_for=");
    platform.with_its_date(lines)
}

/// Sets the variables, for `sp_wake` if the start has one.
pub(super) fn variables(job: &Job) -> Lines {
    let mut lines = Lines::default();
    lines.add("# A run by hand is for the latest scheduled time. The search needs a `date` that works.");
    lines.add(format!("sp_slot=$({UTC_DATE} -d \"@${{sp_wake:-$sp_slot}}\" +%s)"));
    lines.add("sp_slot=$(sp_before $((sp_slot + 1)))");
    lines.add("SCHEDPLAN_SCHEDULED_AT=$(sp_stamp \"$sp_slot\")");
    lines.add("SCHEDPLAN_INTERVAL_START=$(sp_stamp \"$(sp_before \"$sp_slot\")\")");
    lines.add(format!("export SCHEDPLAN_JOB={} SCHEDPLAN_SCHEDULED_AT SCHEDPLAN_INTERVAL_START", job.name));
    lines.add(
        "export SCHEDPLAN_INTERVAL_END=\"$SCHEDPLAN_SCHEDULED_AT\" SCHEDPLAN_DATA_DATE=\"${SCHEDPLAN_INTERVAL_START%%T*}\"",
    );
    lines
}
