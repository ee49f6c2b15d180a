//! What a backend says where its scheduler may get a run's time wrong.

use super::Setup;
use crate::model::{Diagnostic, Diagnostics};
use crate::schedule::{Difference, Handling, Translation, clock_change_difference};
use crate::spec::Job;
use crate::sys::Host;

/// Warns with the date of the first coming run that the scheduler would skip, move, add or double.
/// `handling` is what is left of the scheduler's ways once the backend has mended what it can.
pub fn warn(setup: &Setup, host: &Host, job: &Job, handling: Handling, found: &mut Diagnostics) {
    let Some(difference) = first_difference(host, job, handling) else { return };
    let (name, zone) = (&job.name, &job.timing.zone);
    let message = format!("job `{name}`: {} {difference}, when the clocks change in {zone}", setup.name);
    let help = "choose a time outside the hour that is skipped or repeated, or a zone without clock changes";
    found.push(Diagnostic::warning("clock-change", message, help).at(job.place_of("schedule")));
}

/// What [`warn`] says, as a sentence for `explain`.
pub fn reason(host: &Host, job: &Job, handling: Handling) -> Option<String> {
    first_difference(host, job, handling)
        .map(|difference| format!("It {difference}, when the clocks change."))
}

/// Dates in `except` don't count. They are passed one range at a time.
fn first_difference(host: &Host, job: &Job, handling: Handling) -> Option<Difference> {
    let (timing, now) = (&job.timing, host.now());
    if !job.enabled || !timing.zone.changes_clocks() {
        return None;
    }
    let mut from = job.start.map_or(now, |start| start.instant(&timing.zone).max(now));
    loop {
        let difference = clock_change_difference(timing, handling, from)?;
        let Some(pause) = job.except.ranges().iter().find(|range| range.contains(&difference.date)) else {
            return Some(difference);
        };
        let resumes = pause.end().tomorrow().and_then(|day| day.to_zoned_datetime(timing.zone.tz().clone()));
        from = Some(resumes.ok()?.timestamp()).filter(|resumes| *resumes > from)?;
    }
}

/// Warns where a gate that goes by the clock may take a slow start for the next wake-up's.
pub fn warn_of_slow_starts(setup: &Setup, job: &Job, wake_ups: &Translation, found: &mut Diagnostics) {
    if job.enabled && !wake_ups.exact && wake_ups.wakes_closer_than(5) {
        let message = format!(
            "job `{}` has wake-ups under 5 minutes apart on `{}`: a slow start may lose or double a run",
            job.name, setup.name
        );
        let help = "choose times that one cron expression can say, or split the job in two";
        found.push(Diagnostic::warning("slow-start", message, help).at(job.place_of("schedule")));
    }
}
