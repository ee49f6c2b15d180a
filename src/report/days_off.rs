//! What calendars did to the runs that a report shows.

use std::collections::BTreeSet;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;

use super::style::printable;
use crate::schedule::Excuse;
use crate::spec::Job;

/// A local date on which a job rests, or has a run that was moved.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct DayOff {
    pub date: Date,
    pub job: String,
    /// `no run: Chuseok`, or `moved from 2027-05-31 (Memorial Day)`.
    pub note: String,
    /// Whether it has no run for a reason besides the weekend.
    #[serde(skip)]
    pub is_skipped_holiday: bool,
    /// Whether its run would have been on another day.
    #[serde(skip)]
    pub is_moved: bool,
}

impl DayOff {
    /// One for each such date with a slot in `after < slot <= until`.
    pub fn between(job: &Job, after: Timestamp, until: Timestamp) -> Vec<Self> {
        Self::with_slots(job, after, until).into_iter().map(|(_, day)| day).collect()
    }

    /// The same, each after the first slot that its note is about.
    pub fn with_slots(job: &Job, after: Timestamp, until: Timestamp) -> Vec<(Timestamp, Self)> {
        let (timing, mut days) = (&job.timing, Vec::<(Timestamp, Self)>::new());
        let Some(calendar) = timing.filter.calendar.as_ref().filter(|_| job.enabled) else { return days };
        for slot in
            timing.slots_after(after).take_while(|slot| *slot <= until && timing.unknown(*slot).is_none())
        {
            let date = timing.zone.tz().to_datetime(slot).date();
            if days.last().is_some_and(|(_, last)| last.date == date) {
                continue;
            }
            let (note, is_skipped_holiday) = match timing.excuse(slot) {
                Some(Excuse::DayOff(name)) => {
                    (Some(format!("no run: {name}")), calendar.days_off.contains_key(&date))
                }
                Some(Excuse::Except) => (None, false),
                None => (timing.remark(slot), false),
            };
            let Some(note) = note else { continue };
            let is_moved = note.starts_with("moved");
            days.push((slot, Self { date, job: job.name.to_string(), note, is_skipped_holiday, is_moved }));
        }
        days
    }

    /// By date. A job that several backends time differently is there once.
    pub fn sorted(days: impl Iterator<Item = Self>) -> Vec<Self> {
        BTreeSet::from_iter(days).into_iter().collect()
    }

    /// `Tue 2027-09-14, payroll, no run: Chuseok`.
    pub fn line(&self) -> String {
        format!("{}, {}, {}", self.date.strftime("%a %Y-%m-%d"), self.job, printable(&self.note))
    }
}
