//! The one answer to "when is this due?".

use std::collections::BTreeSet;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use serde::{Deserialize, Serialize};

use super::calendar::Step;
use super::days::Days;
use super::filter::{Excuse, Filter};
use super::parse::Schedule;
use super::search::Search;
use super::verdict::Verdict;
use super::zone::Zone;
use crate::model::Fault;

/// When a job is due: a pattern of times, the zone whose wall clock it reads, and a filter.
///
/// Each instant of the pattern from `start` to `end` is a *slot*, and so is one to which a day off moves a
/// run. A slot is due unless it has an [`Excuse`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Timing {
    #[serde(rename = "schedule")]
    pub pattern: Schedule,
    pub zone: Zone,
    #[serde(default, skip_serializing_if = "Filter::is_empty", serialize_with = "Filter::store")]
    pub filter: Filter,
}

/// Rounds down, where `as_second` rounds toward 1970.
fn floor(instant: Timestamp) -> i64 {
    instant.as_second() - i64::from(instant.subsec_nanosecond() < 0)
}

/// What to search after, for a slot at this very instant to count.
pub fn just_before(instant: Timestamp) -> Timestamp {
    instant.checked_sub(jiff::SignedDuration::from_nanos(1)).unwrap_or(instant)
}

/// Which slots a walk yields.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sought {
    Due,
    /// Those in `except` too.
    Scheduled,
    /// Those on days off too.
    All,
}

impl Timing {
    /// A timing with no filter.
    pub fn new(pattern: Schedule, zone: Zone) -> Self {
        Self { pattern, zone, filter: Filter::default() }
    }

    /// The instants strictly after `instant` at which it is due, ascending, as far as its calendar is known.
    pub fn after(&self, instant: Timestamp) -> impl Iterator<Item = Timestamp> + use<> {
        let unknown = self.unknown_from().unwrap_or(Timestamp::MAX);
        self.within_bounds(instant, Step::Forward, Sought::Due).take_while(move |slot| *slot < unknown)
    }

    /// The instants at or before `instant` at which it is due, descending.
    pub fn until(&self, instant: Timestamp) -> impl Iterator<Item = Timestamp> + use<> {
        self.within_bounds(instant, Step::Back, Sought::Due)
    }

    /// Like [`after`](Self::after), with the slots that have an excuse, and those that are
    /// [`unknown`](Self::unknown).
    pub fn slots_after(&self, instant: Timestamp) -> impl Iterator<Item = Timestamp> + use<> {
        self.within_bounds(instant, Step::Forward, Sought::All)
    }

    /// Like [`until`](Self::until), with the slots that have an excuse.
    pub fn slots_until(&self, instant: Timestamp) -> impl Iterator<Item = Timestamp> + use<> {
        self.within_bounds(instant, Step::Back, Sought::All)
    }

    /// Like [`after`](Self::after), and before `start` too, for runs that are made up by hand.
    pub fn backfill_after(&self, instant: Timestamp) -> impl Iterator<Item = Timestamp> + use<> {
        let beyond = self.ends().into_iter().chain(self.unknown_from()).min().unwrap_or(Timestamp::MAX);
        self.walk(floor(instant) + 1, Step::Forward, Sought::Due).take_while(move |slot| *slot < beyond)
    }

    /// The latest time at or before `instant` that would be due but for `start`, `end` and `except`. A run by
    /// hand stands for it.
    pub fn latest_scheduled(&self, instant: Timestamp) -> Option<Timestamp> {
        self.walk(floor(instant), Step::Back, Sought::Scheduled).next()
    }

    /// The first such time strictly after `instant`.
    pub fn next_scheduled(&self, instant: Timestamp) -> Option<Timestamp> {
        self.walk(floor(instant) + 1, Step::Forward, Sought::Scheduled).next()
    }

    /// Where the stretch of time that a slot's run covers begins. It takes in the days off since the last run.
    pub fn interval_start(&self, slot: Timestamp) -> Timestamp {
        self.latest_scheduled(just_before(slot)).unwrap_or(slot)
    }

    /// The instant of `start`.
    pub fn begins(&self) -> Option<Timestamp> {
        self.filter.start.map(|start| start.instant(&self.zone))
    }

    /// The first instant after `end`.
    pub fn ends(&self) -> Option<Timestamp> {
        self.filter.end.map(|end| end.beyond(&self.zone))
    }

    /// Whether it has an `end`, and no run left after `now`.
    pub fn has_ended(&self, now: Timestamp) -> bool {
        self.filter.end.is_some() && self.within_bounds(now, Step::Forward, Sought::Due).next().is_none()
    }

    /// When its calendar runs out, unless it has ended by then.
    pub fn unknown_from(&self) -> Option<Timestamp> {
        let new_year = Date::new(self.filter.calendar.as_ref()?.last_year.checked_add(1)?, 1, 1).ok()?;
        Some(self.midnight(new_year)).filter(|from| self.ends().is_none_or(|ends| ends > *from))
    }

    /// Why nobody can tell whether this slot is due. Its run must fail, rather than guess.
    pub fn unknown(&self, slot: Timestamp) -> Option<Fault> {
        let calendar =
            self.filter.calendar.as_ref().filter(|_| self.unknown_from().is_some_and(|it| slot >= it))?;
        let message =
            format!("calendar `{}` knows its days off only until {}", calendar.name, calendar.last_year);
        Some(Fault::new(message, "upgrade schedplan, and run `schedplan apply`"))
    }

    /// Why a slot has no run, if it has none.
    pub fn excuse(&self, slot: Timestamp) -> Option<Excuse> {
        if self.pause_at(slot).is_some() {
            return Some(Excuse::Except);
        }
        let (verdict, days, date) = self.judged(slot)?;
        (verdict == Verdict::Off).then(|| Excuse::DayOff(self.filter.remark(days, date).unwrap_or_default()))
    }

    /// Why a run is on another day than usual: `moved from 2027-05-31 (Memorial Day)`.
    pub fn remark(&self, slot: Timestamp) -> Option<String> {
        let (_, days, date) = self.judged(slot).filter(|(verdict, ..)| verdict.runs())?;
        self.filter.remark(days, date)
    }

    /// The runs that the calendar moves to the days around `now`: each one's usual date, and the date that has it.
    pub fn moves_around(&self, now: Timestamp) -> BTreeSet<(Date, Date)> {
        let dates = self.filter.calendar.iter().flat_map(|_| self.days_around(now));
        let moves = dates.flat_map(|date| {
            let parts = self.pattern.parts().iter();
            parts.filter_map(move |part| Some((self.filter.moved_from(&part.days, date)?, date)))
        });
        moves.collect()
    }

    /// The runs that were on another day when the moves were `earlier`, and that the change takes across `now`
    /// in either direction: when each was due, and when it is.
    pub fn runs_moved_across(&self, now: Timestamp, earlier: &BTreeSet<(Date, Date)>) -> Vec<[Timestamp; 2]> {
        let (present, tz) = (self.moves_around(now), self.zone.tz());
        let changed: BTreeSet<_> =
            present.symmetric_difference(earlier).flat_map(|it| [it.0, it.1]).collect();
        let runs = self.days_around(now).filter(|date| changed.contains(date)).flat_map(|date| {
            let later = self.after(just_before(self.midnight(date)));
            later.take_while(move |run| tz.to_datetime(*run).date() == date)
        });
        let with_earlier_time = |run| {
            let usual = self.usual_time(run);
            let date = earlier.iter().find(|it| it.0 == usual.date()).map_or(usual.date(), |it| it.1);
            let was = tz.to_timestamp(date.to_datetime(usual.time())).ok()?;
            // A time that still has a run has lost none, and no run came before `start`.
            let is_left = self.until(was).next() != Some(was) && self.begins() <= Some(was);
            (date != tz.to_datetime(run).date() && (was <= now) != (run <= now) && is_left)
                .then_some([was, run])
        };
        runs.filter_map(with_earlier_time).collect()
    }

    /// The local dates from which a run could move to that of `now`, or back.
    fn days_around(&self, now: Timestamp) -> impl Iterator<Item = Date> + use<> {
        /// No run moves as far as this.
        const REACH: usize = 45;
        let today = self.zone.tz().to_datetime(now).date();
        Step::Forward.from(Step::Back.from(today).take(REACH).last().unwrap_or(today)).take(2 * REACH)
    }

    /// The local time that a run would have but for the calendar.
    fn usual_time(&self, slot: Timestamp) -> DateTime {
        let local = self.zone.tz().to_datetime(slot);
        let moved = self.judged(slot).and_then(|(_, days, date)| self.filter.moved_from(days, date));
        moved.map_or(local, |usual| usual.to_datetime(local.time()))
    }

    /// What the calendar makes of a slot, if it has a say.
    fn judged(&self, slot: Timestamp) -> Option<(Verdict, &Days, Date)> {
        let last_year = self.filter.calendar.as_ref()?.last_year;
        let walls = self.search(true).wall_times(floor(slot)).filter(|wall| wall.year() <= last_year);
        let verdicts = walls.flat_map(|wall| {
            let minute = i32::from(wall.hour()) * 60 + i32::from(wall.minute());
            let parts = self.pattern.parts().iter().filter(move |part| part.times.contains(minute));
            parts.map(move |part| (self.filter.judge(&part.days, wall.date()), &part.days, wall.date()))
        });
        verdicts.max_by_key(|(verdict, ..)| *verdict)
    }

    /// The first instant of a local date.
    pub fn midnight(&self, date: Date) -> Timestamp {
        self.zone.tz().to_timestamp(date.into()).unwrap_or(Timestamp::MAX)
    }

    /// The range of `except` that holds an instant: where it begins, and where runs resume.
    pub(super) fn pause_at(&self, instant: Timestamp) -> Option<(Timestamp, Timestamp)> {
        self.filter.except.holding(instant, &self.zone)
    }

    pub(super) fn search(&self, days_off: bool) -> Search<'_> {
        Search { pattern: &self.pattern, zone: &self.zone, filter: &self.filter, days_off }
    }

    /// The slots from `start` to `end` that are after `instant`, or else at or before it.
    fn within_bounds(
        &self,
        instant: Timestamp,
        step: Step,
        sought: Sought,
    ) -> impl Iterator<Item = Timestamp> + use<> {
        let bounds = self.begins().map_or(i64::MIN, floor)..self.ends().map_or(i64::MAX, floor);
        let from = match step {
            Step::Forward => bounds.start.max(floor(instant) + 1),
            Step::Back => floor(instant).min(bounds.end - 1),
        };
        self.walk(from, step, sought).take_while(move |slot| bounds.contains(&slot.as_second()))
    }

    /// A range of `except` is passed in one step, however long it is.
    fn walk(&self, mut from: i64, step: Step, sought: Sought) -> impl Iterator<Item = Timestamp> + use<> {
        let timing = self.clone();
        std::iter::from_fn(move || {
            loop {
                let slot =
                    Timestamp::from_second(timing.search(sought == Sought::All).nearest(from, step)?).ok()?;
                let pause = if sought == Sought::Due { timing.pause_at(slot) } else { None };
                from = match step {
                    Step::Forward => pause.map_or(floor(slot) + 1, |(_, resumes)| floor(resumes)),
                    Step::Back => floor(pause.map_or(slot, |(begins, _)| begins)) - 1,
                };
                if pause.is_none() {
                    return Some(slot);
                }
            }
        })
    }

    /// The Unix time from which a run that starts is no longer for a slot before `instant`, if runs start
    /// less than `lateness` seconds after their slot, and before the next. The scheduler keeps `clock`.
    pub fn starts_from(&self, instant: Timestamp, lateness: i64, clock: &Zone) -> i64 {
        let (border, search) = (floor(instant), self.search(true));
        let Some(previous) = search.nearest(border - 1, Step::Back) else { return border };
        // A scheduler that has the zone may start a skipped time at the jump.
        let may_jump = *clock == self.zone && !self.pattern.follows_elapsed_time();
        let earliest = |slot: i64| {
            search.jump_before(slot).filter(|_| may_jump).map_or(slot, |jump| jump.max(previous + 60))
        };
        let next = search.nearest(border, Step::Forward).map_or(i64::MAX, earliest);
        next.min(previous + lateness).max(border)
    }
}
