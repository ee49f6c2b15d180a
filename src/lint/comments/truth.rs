//! Whether a claim is true of a schedule, on a clock that is some minutes ahead of the scheduler's.

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp, ToSpan};

use super::claims::{Claim, Hours};
use crate::schedule::words::Clock;
use crate::schedule::{DAY, Days, Pick, Times, Timing, Zone};

/// How far a comment may be from the letter.
#[derive(Clone, Copy)]
pub struct Leeway {
    /// It says that it isn't exact.
    pub roughly: bool,
    /// A run in the small hours may be counted to the day before.
    pub night: bool,
    /// The job may turn some runs away, so it may be woken on more days than are named.
    pub guarded: bool,
    /// Other schedules stand beside this one, and may supply what it lacks.
    pub shared: bool,
}

/// The runs of the coming year.
pub struct Runs<'a> {
    pub timing: &'a Timing,
    pub now: Timestamp,
    pub leeway: Leeway,
    /// The dates from today, each with whether a part of the schedule has it.
    dates: Vec<(Date, Vec<bool>)>,
}

/// What is true of a claim at one shift.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fit {
    pub hours: bool,
    pub days: bool,
}

impl Fit {
    pub fn holds(self) -> bool {
        self.hours && self.days
    }
}

/// From `from` to `to` the short way round the clock.
fn distance(from: i32, to: i32) -> i32 {
    (to - from + DAY / 2).rem_euclid(DAY) - DAY / 2
}

impl<'a> Runs<'a> {
    pub fn new(timing: &'a Timing, now: Timestamp, leeway: Leeway) -> Self {
        let dates = timing.zone.tz().to_datetime(now).date().series(1.day()).take(375);
        let dates =
            dates.map(|date| (date, timing.pattern.parts().iter().map(|part| part.days.has(date)).collect()));
        Self { timing, now, leeway, dates: dates.collect() }
    }

    /// The minutes by which `zone` is ahead of the scheduler's clock.
    pub fn shift(&self, zone: &Zone, at: Timestamp) -> i32 {
        (zone.tz().to_offset(at).seconds() - self.timing.zone.tz().to_offset(at).seconds()) / 60
    }

    /// The first run after each of some instants in the next two years.
    pub fn sample(&self, days_apart: i64) -> impl Iterator<Item = Timestamp> {
        let from = (0..740 / days_apart).map_while(move |step| {
            self.now.checked_add(SignedDuration::from_hours(24 * step * days_apart)).ok()
        });
        from.filter_map(|from| self.timing.after(from).next())
    }

    /// Each shift that `zone` has at a run, beginning with the next run's.
    pub fn shifts(&self, zone: &Zone) -> Vec<i32> {
        let changes = zone.changes_clocks() || self.timing.zone.changes_clocks();
        let mut shifts = Vec::new();
        for shift in self.sample(13).take(if changes { 29 } else { 1 }).map(|run| self.shift(zone, run)) {
            shifts.extend(Some(shift).filter(|shift| !shifts.contains(shift)));
        }
        shifts
    }

    /// The times of day, on the other clock.
    pub fn times(&self, shift: i32) -> Times {
        let parts = self.timing.pattern.parts();
        parts.iter().flat_map(|part| part.times.iter()).map(|time| time + shift).collect()
    }

    pub fn fit(&self, claim: &Claim, shift: i32) -> Fit {
        let hours = claim.hours.as_ref().is_none_or(|hours| self.hours_fit(hours, claim.has_minutes, shift));
        Fit { hours, days: claim.days.as_ref().is_none_or(|days| self.days_fit(days, claim, shift)) }
    }

    fn hours_fit(&self, hours: &Hours, has_minutes: bool, shift: i32) -> bool {
        let times = self.times(shift);
        let readings =
            |clock: &Clock| [clock.minutes, clock.minutes + if clock.is_open() { DAY / 2 } else { 0 }];
        let is_at = |clock: &Clock, time: i32| {
            readings(clock).into_iter().any(|said| match distance(said, time) {
                late if self.leeway.roughly => late.abs() <= 90,
                // `3am` is also said of 03:17, a minute chosen to miss the rush, but not of a half hour
                // that the zone brought in.
                late if !has_minutes && said % 60 == 0 => {
                    (-15..if shift % 60 == 0 { 60 } else { 30 }).contains(&late)
                }
                late => late == 0,
            })
        };
        match hours {
            Hours::At(clocks) => {
                let all_said = times.iter().all(|time| clocks.iter().any(|clock| is_at(clock, time)));
                // Where it runs all day, one time that happens to be among them is not what was meant.
                let is_flood =
                    times.len() >= 24 && (times.hours().len() == 24 || times.minutes().len() == 60);
                let all_run = clocks.iter().all(|clock| times.iter().any(|time| is_at(clock, time)));
                all_said || all_run && (!is_flood || self.leeway.guarded)
            }
            Hours::Window(first, last) => readings(first).into_iter().any(|start| {
                let length = (last.minutes - first.minutes).rem_euclid(DAY);
                let slack = if self.leeway.roughly { 120 } else { 59 };
                // Measured from well before the window, so that an early run doesn't seem a late one.
                let margin = ((DAY - length) / 2).min(6 * 60);
                let within: Vec<_> =
                    times.iter().map(|time| (time - start + margin).rem_euclid(DAY) - margin).collect();
                let (early, late) =
                    (within.iter().min().copied().unwrap_or(0), within.iter().max().copied().unwrap_or(0));
                early >= -slack && late <= length + slack
                    || (-120..=slack).contains(&early) && (-60..=179).contains(&(late - length))
            }),
        }
    }

    fn days_fit(&self, said: &[Days], claim: &Claim, shift: i32) -> bool {
        if said.iter().any(|days| days.pick.needs_calendar()) {
            return true;
        }
        let is_late =
            matches!(&claim.hours, Some(Hours::At(clocks)) if clocks.iter().any(|it| it.minutes >= DAY));
        let starts_late =
            matches!(&claim.hours, Some(Hours::Window(first, last)) if last.minutes < first.minutes);
        let is_said: Vec<bool> =
            self.dates.iter().map(|(date, _)| said.iter().any(|days| days.has(*date))).collect();
        // Cron can't count days, so such a job is woken on more of them, and checks the date itself.
        let is_counted =
            said.iter().any(|days| days.last_date || days.counts_weekdays() || days.pick != Pick::All);
        let is_either = self.timing.pattern.rules().iter().any(|rule| rule.days.either);
        let fits = |day_begins: i32| {
            let mut runs = vec![false; self.dates.len()];
            for (index, part) in self.timing.pattern.parts().iter().enumerate() {
                let carry =
                    |time: Option<i32>| (time.unwrap_or(0) + shift - day_begins).div_euclid(DAY) as isize;
                let carries = [carry(part.times.first()), carry(part.times.last())];
                for (day, _) in self.dates.iter().enumerate().filter(|(_, (_, parts))| parts[index]) {
                    for moved in carries.iter().filter_map(|carry| day.checked_add_signed(*carry)) {
                        runs.get_mut(moved).into_iter().for_each(|run| *run = true);
                    }
                }
            }
            // The days at each end may have lost a run to the shift.
            let days = || runs.iter().zip(&is_said).skip(3).take(366);
            let (extra, missing) =
                (days().any(|(run, said)| *run && !said), days().any(|(run, said)| !run && *said));
            let may_have_extra = self.leeway.guarded || is_counted && !is_either;
            !extra && (!missing || self.leeway.shared) || !missing && may_have_extra
        };
        fits(0)
            || (self.leeway.night || is_late || starts_late)
                && fits(if starts_late { 12 * 60 } else { 6 * 60 })
    }

    /// Whether it runs about every so many minutes.
    pub fn keeps_pace(&self, minutes: i64) -> bool {
        const DAY: i64 = 24 * 60;
        let runs: Vec<_> = self.timing.after(self.now).take(61).map(Timestamp::as_second).collect();
        let mut gaps: Vec<_> = runs.windows(2).map(|pair| (pair[1] - pair[0]) / 60).collect();
        let days = self.dates.iter().filter(|(_, parts)| parts.contains(&true)).count() as i64;
        if minutes >= DAY {
            // A job of several runs a day is still daily, and so is one that rests at weekends.
            let in_a_year = self.dates.len() as i64 * DAY / minutes;
            let is_seasonal = self.timing.pattern.parts().iter().any(|part| part.days.months.len() < 12);
            let is_woken_more = self.leeway.guarded && days > in_a_year || minutes == 14 * DAY && days <= 54;
            if is_woken_more || days < in_a_year && (self.leeway.shared || is_seasonal && minutes < 28 * DAY)
            {
                return true;
            }
            if minutes <= 7 * DAY && minutes % (7 * DAY) <= DAY {
                let is_flood = self.times(0).minutes().len() == 60 && !self.leeway.guarded;
                return !is_flood && if minutes == DAY { days > 150 } else { (40..=170).contains(&days) };
            }
            gaps.retain(|gap| *gap >= DAY / 2 || self.times(0).len() > 4);
        }
        let slack = if minutes >= DAY || self.leeway.roughly { minutes / 4 } else { 0 };
        let equal = gaps.iter().filter(|gap| (**gap - minutes).abs() <= slack).count();
        let shorter = gaps.iter().filter(|gap| **gap < minutes - slack).count();
        // Longer gaps are the pauses between a day's windows.
        shorter == 0 && (equal * 5 >= gaps.len() * 2 || self.leeway.shared)
            || equal * 20 > gaps.len() * 11
            || shorter > 0 && self.leeway.guarded
    }
}
