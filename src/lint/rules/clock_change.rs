//! The scheduler skips or doubles a run when the clocks change.

use super::{Finding, Subject};
use crate::model::Code;
use crate::schedule::{Timing, clock_change_difference};

/// A job that runs in so many hours of a day is polling, and a run more or less does no harm.
const POLLING_HOURS: usize = 6;

pub(super) fn check(it: &Subject) -> Option<Finding> {
    let (schedule, zone) = (it.schedule()?, it.clock.filter(|zone| zone.changes_clocks())?);
    if schedule.rules().iter().all(|rule| rule.hours.len() >= POLLING_HOURS) {
        return None;
    }
    let timing = Timing::new(schedule.clone(), zone.clone());
    let difference = clock_change_difference(&timing, it.entry.dst_policy?, it.now)?;
    let years = it.entry.cron_read()?.years.as_ref();
    let message = format!("{} {difference}, when the clocks change in {zone}", it.entry.dialect.name);
    let help = "choose a time outside the hour that is skipped or repeated, or a zone without clock changes";
    years
        .is_none_or(|years| years.contains(&difference.date.year()))
        .then(|| it.finding(Code::ClockChange, message, help))
}
