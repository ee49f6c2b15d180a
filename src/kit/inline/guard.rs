//! What decides whether and when a scheduled start goes on: the gate, `start`, `end`, `except` and `jitter`.

use super::text::{Lines, excused, say};
use super::{FORCE_VARIABLE, Platform, WAKE_VARIABLE, Wake, days, gate};
use crate::model::Fault;
use crate::spec::Job;
use crate::sys::shell::quote;

/// One `if` block, which a run by hand can pass over; or nothing.
pub(super) fn lines(job: &Job, platform: &Platform) -> Result<Lines, Fault> {
    let mut checks = Lines::default();
    let for_slot = platform.finds_slot(job);
    // An alert does without the search for its wake-up, which would fail a run that is run again days later.
    if !platform.translation.exact || platform.sets_slot(job) && platform.wake == Wake::Named {
        checks.append(&gate::lines(&job.timing, platform, for_slot)?);
    }
    dates(job, platform, &mut checks);
    days::rest(job, &mut checks);

    let mut body = Lines::default();
    if !checks.is_empty() {
        let note = say(&format!("$2; {FORCE_VARIABLE}=1 runs it anyway"));
        body.add(format!("sp_stop() {{ {note}; exit \"$1\"; }}"));
        if platform.wake != Wake::Numbered {
            body.add("sp_now=$(date +%s) || sp_stop 1 'date failed'");
        }
        body.append(&checks);
    }
    if let Some(jitter) = job.jitter {
        body.add(format!("# Wait a random time of up to {jitter}."));
        body.add(format!("sleep $(($(od -An -N4 -tu4 /dev/urandom) % {}))", jitter.seconds() + 1));
    }

    let mut lines = Lines::default();
    if platform.wake == Wake::Numbered && (for_slot || !body.is_empty()) {
        lines.append(&gate::wake_from_name());
    }
    if !platform.translation.exact {
        let due = job.timing.brief();
        lines.add(format!("# The scheduler can't say \"{due}\", so spare wake-ups stop here."));
    }
    if !body.is_empty() {
        let unforced = format!("[ \"${{{FORCE_VARIABLE}:-}}\" != 1 ]");
        let test = match platform.wake {
            Wake::ByClock => unforced,
            Wake::Numbered => format!("[ -n \"$sp_wake\" ] && {unforced}"),
            Wake::Named => format!("[ -n \"${{{WAKE_VARIABLE}:-}}\" ] && {unforced}"),
        };
        lines.block(format!("if {test}; then"), &body, "fi");
    }
    Ok(lines)
}

/// `start`, `end` and `except` become Unix times, which need no time-zone rule and so serve every zone.
fn dates(job: &Job, platform: &Platform, lines: &mut Lines) {
    let zone = &job.timing.zone;
    let border = |instant| job.timing.starts_from(instant, platform.wake.lateness(), platform.clock);
    let (now, remark) = match platform.wake {
        Wake::Numbered => ("\"$sp_wake\"", ""),
        Wake::ByClock | Wake::Named => ("\"$sp_now\"", " The Unix times take in each date's late starts."),
    };
    if let Some(start) = job.timing.filter.start {
        let from = border(start.instant(zone));
        lines.add(format!("[ {now} -ge {from} ] || sp_stop 0 'no run before {start} in {zone}'"));
    }
    if let Some(end) = job.timing.filter.end {
        let beyond = border(end.beyond(zone));
        lines.add(format!("[ {now} -lt {beyond} ] || sp_stop 0 'no run after {end} in {zone}'"));
    }
    if job.timing.filter.except.is_empty() {
        return;
    }
    lines.add(format!("# No run on these dates in {zone}.{remark}"));
    let stop = excused(job, "sp_stop 0 \"no run on $1\"");
    lines.add(format!("sp_except() {{ [ {now} -lt \"$2\" ] || [ {now} -ge \"$3\" ] || {stop}; }}"));
    for range in job.timing.filter.except.ranges() {
        let (from, to) = (border(range.from.instant(zone)), border(range.to.beyond(zone)));
        lines.add(format!("sp_except {} {from} {to}", quote(&range.to_string())));
    }
}
