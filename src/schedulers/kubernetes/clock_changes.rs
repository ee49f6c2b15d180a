//! Where the CronJob controller gets a run wrong as the clocks change.

use jiff::civil::{Date, Time};
use jiff::{SignedDuration, Timestamp};

use crate::kit::clock::{self, Departure};
use crate::schedule::{
    DstPolicy, Missing, Repeated, Rule, Timing, Translation, Values, WINDOW_START, just_before,
};
use crate::spec::{CatchUp, Job};
use crate::sys::Host;

/// The controller matches expressions against the wall clock.
pub const DST_POLICY: DstPolicy =
    DstPolicy { missing: Missing::Skipped, repeated: Repeated::Twice, hourly_follows_elapsed_time: true };

/// Those of 28 years, after which the calendar repeats.
const CHANGES: usize = 2 * 28;

/// Whether any run would be affected with these wake-ups in the job's own zone.
pub fn any(job: &Job, wake_ups: &Translation) -> bool {
    let timing = &job.timing;
    timing.departs_under(DST_POLICY)
        || timing.zone.changes_clocks()
            && first_slip(job, &timing.unfiltered(), wake_ups, WINDOW_START).is_some()
}

/// The first coming run that is.
pub fn first(host: &Host, job: &Job, wake_ups: &Translation) -> Option<Departure> {
    let slip = clock::watched_from(host, job).and_then(|from| first_slip(job, &job.timing, wake_ups, from));
    clock::departure(host, job, DST_POLICY).into_iter().chain(slip).min_by_key(|departure| departure.date)
}

fn first_slip(job: &Job, timing: &Timing, wake_ups: &Translation, from: Timestamp) -> Option<Departure> {
    let (rule, has_deadline) = (wake_ups.expressions.first()?, job.catch_up == CatchUp::None);
    let mut changes = timing.zone.tz().following(from).take(CHANGES);
    changes.find_map(|change| slip(timing, rule, has_deadline, change.timestamp()))
}

/// The controller's library (robfig/cron) looks for the next run by whole days, then by whole hours. It loses
/// its place, whatever the job's time, where the clocks skip midnight or move by or at a part of an hour.
fn slip(timing: &Timing, rule: &Rule, has_deadline: bool, change: Timestamp) -> Option<Departure> {
    let tz = timing.zone.tz();
    let before = tz.to_offset(change - SignedDuration::from_secs(1));
    let (wall, shift) = (before.to_datetime(change), tz.to_offset(change).seconds() - before.seconds());
    let day = wall.date();
    let next = || Some(tz.to_datetime(timing.next_scheduled(just_before(change))?).date());
    let (effect, date) = if shift % 3600 != 0 || (shift != 0 && wall.minute() != 0) {
        let strays = rule.hours != Values::HOURS && wakes_on(rule, day);
        ("may skip this run", strays.then(next)??)
    } else if shift > 0 && wall.time() == Time::midnight() {
        match (wakes_on(rule, day.yesterday().ok()?), wakes_on(rule, day)) {
            // East of Greenwich, the step to the missing midnight lands on the evening before.
            (false, true) if before.seconds() > 0 && next()? == day => ("may skip this run", day),
            // It misses that the day has ended. With a deadline, it looks again before it starts a Job.
            (true, false) if !has_deadline && (1..23).contains(&rule.hours.last()?) => ("may add a run", day),
            _ => return None,
        }
    } else {
        return None;
    };
    let departure = Departure { date, what: format!("{effect} on {date}"), is_delay: false };
    timing.excuse(timing.midnight(date)).is_none().then_some(departure)
}

/// An expression restricts one day field at most.
fn wakes_on(Rule { days, .. }: &Rule, date: Date) -> bool {
    days.months.contains(date.month().unsigned_abs())
        && days.dates.contains(date.day().unsigned_abs())
        && days.weekdays.contains(date.weekday().to_sunday_zero_offset().unsigned_abs())
}
