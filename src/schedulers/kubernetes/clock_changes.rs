//! Where the CronJob controller gets a run wrong as the clocks change.

use jiff::civil::{Date, Time};
use jiff::{SignedDuration, Timestamp};

use super::run::Run;
use crate::kit::clock::{self, Departure};
use crate::schedule::{DstPolicy, Missing, Repeated, Rule, Values, just_before};
use crate::spec::Job;
use crate::sys::Host;

/// The controller matches expressions against the wall clock.
const DST_POLICY: DstPolicy =
    DstPolicy { missing: Missing::Skipped, repeated: Repeated::Twice, hourly_follows_elapsed_time: true };

/// Those of 28 years, after which the calendar repeats.
const CHANGES: usize = 2 * 28;

/// The first coming run that is affected.
pub fn first(host: &Host, job: &Job, run: &Run) -> Option<Departure> {
    let slip = clock::watched_from(host, job).and_then(|from| {
        let mut changes = job.timing.zone.tz().following(from).take(CHANGES);
        changes.find_map(|change| slip(job, run, change.timestamp()))
    });
    clock::departure(host, job, DST_POLICY).into_iter().chain(slip).min_by_key(|departure| departure.date)
}

/// The controller's library (robfig/cron) looks for the next run by whole days, then by whole hours. It loses
/// its place, whatever the job's time, where the clocks skip midnight or move by or at a part of an hour.
fn slip(job: &Job, run: &Run, change: Timestamp) -> Option<Departure> {
    let (tz, rule) = (job.timing.zone.tz(), run.wake_ups.expressions.first()?.rule());
    let before = tz.to_offset(change - SignedDuration::from_secs(1));
    let (wall, shift) = (before.to_datetime(change), tz.to_offset(change).seconds() - before.seconds());
    let day = wall.date();
    let next = || Some(tz.to_datetime(job.timing.next_scheduled(just_before(change))?).date());
    let (effect, date) = if shift % 3600 != 0 || (shift != 0 && wall.minute() != 0) {
        let strays = rule.hours != Values::HOURS && wakes_on(rule, day);
        ("may skip this run", strays.then(next)??)
    } else if shift > 0 && wall.time() == Time::midnight() {
        match (wakes_on(rule, day.yesterday().ok()?), wakes_on(rule, day)) {
            // East of Greenwich, the step to the missing midnight lands on the evening before.
            (false, true) if before.seconds() > 0 && next()? == day => ("may skip this run", day),
            // It misses that the day has ended. With a deadline, it looks again before it starts a Job.
            (true, false) if run.starting_deadline.is_none() && (1..23).contains(&rule.hours.last()?) => {
                ("may add a run", day)
            }
            _ => return None,
        }
    } else {
        return None;
    };
    let help = "its cron library misreads this zone's changes: give the job a zone without any, such as UTC";
    (job.timing.excuse(job.timing.midnight(date)).is_none()).then(|| Departure {
        date,
        what: format!("{effect} on {date}"),
        help,
    })
}

/// An expression restricts one day field at most.
fn wakes_on(Rule { days, .. }: &Rule, date: Date) -> bool {
    days.months.contains(date.month().unsigned_abs())
        && days.dates.contains(date.day().unsigned_abs())
        && days.weekdays.contains(date.weekday().to_sunday_zero_offset().unsigned_abs())
}
