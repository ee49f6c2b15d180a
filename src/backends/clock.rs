//! The warning of a backend that takes the zone itself, and treats its clock changes in its own way.

use super::Setup;
use crate::model::{Diagnostic, Diagnostics};
use crate::schedule::{Handling, clock_change_difference};
use crate::spec::Job;
use crate::sys::Host;

/// Warns with the date of the first coming run that the scheduler would skip, move, add or double.
/// `handling` is what is left of the scheduler's ways once the backend has mended what it can.
pub fn warn(setup: &Setup, host: &Host, job: &Job, handling: Handling, found: &mut Diagnostics) {
    let (timing, now) = (&job.timing, host.now());
    if !job.enabled || !timing.zone.changes_clocks() {
        return;
    }
    let from = job.start.map_or(now, |start| start.instant(&timing.zone).max(now));
    let Some(difference) = clock_change_difference(timing, handling, from) else { return };
    let message =
        format!("job `{}`: {} {difference}, when the clocks change in {}", job.name, setup.name, timing.zone);
    let help = "choose a time outside the hour that is skipped or repeated, or a zone without clock changes";
    found.push(Diagnostic::warning("clock-change", message, help).at(job.place_of("schedule")));
}
