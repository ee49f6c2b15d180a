//! A schedule in a zone: the instants at which a job is due.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use super::days::Month;
use super::filter::{Excuse, Filter};
use super::parse::Schedule;
use super::sets::{DAY, Times};
use super::zone::Zone;

/// When a job is due: a pattern of times, the zone whose wall clock it reads, and a filter.
///
/// Each instant of the pattern from `start` on is a *slot*. A slot is due unless it has an [`Excuse`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Timing {
    #[serde(rename = "schedule")]
    pub pattern: Schedule,
    pub zone: Zone,
    #[serde(default, skip_serializing_if = "Filter::is_empty")]
    pub filter: Filter,
}

/// Which end of a stretch of time a search starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    First,
    Last,
}

/// The Unix times `start..end`, which have one offset, and the offset before them.
struct Stretch {
    start: i64,
    end: i64,
    offset: i64,
    before: i64,
}

/// The Unix times between which every zone's wall clock can be represented.
fn limits() -> (i64, i64) {
    const MARGIN: i64 = 3 * 86_400;
    (Timestamp::MIN.as_second() + MARGIN, Timestamp::MAX.as_second() - MARGIN)
}

/// Rounds down, where `as_second` rounds toward 1970.
fn floor(instant: Timestamp) -> i64 {
    instant.as_second() - i64::from(instant.subsec_nanosecond() < 0)
}

/// What to search after, for a slot at this very instant to count.
pub fn just_before(instant: Timestamp) -> Timestamp {
    instant.checked_sub(jiff::SignedDuration::from_nanos(1)).unwrap_or(instant)
}

impl Timing {
    /// A timing that is due at every time of its pattern.
    pub fn new(pattern: Schedule, zone: Zone) -> Self {
        Self { pattern, zone, filter: Filter::default() }
    }

    /// The pattern and the zone alone, which are all that a scheduler's expressions can say.
    pub fn unfiltered(&self) -> Self {
        Self::new(self.pattern.clone(), self.zone.clone())
    }

    /// The instants strictly after `instant` at which it is due, ascending.
    pub fn after(&self, instant: Timestamp) -> impl Iterator<Item = Timestamp> + use<> {
        self.due(self.not_before_start(instant), End::First)
    }

    /// The instants at or before `instant` at which it is due, descending.
    pub fn until(&self, instant: Timestamp) -> impl Iterator<Item = Timestamp> + use<> {
        let begins = self.begins();
        self.due(floor(instant), End::Last).take_while(move |slot| Some(*slot) >= begins)
    }

    /// Like [`after`](Self::after), with the slots that have an excuse.
    pub fn slots_after(&self, instant: Timestamp) -> impl Iterator<Item = Timestamp> + use<> {
        self.slots(self.not_before_start(instant), End::First)
    }

    /// Like [`until`](Self::until), with the slots that have an excuse.
    pub fn slots_until(&self, instant: Timestamp) -> impl Iterator<Item = Timestamp> + use<> {
        let begins = self.begins();
        self.slots(floor(instant), End::Last).take_while(move |slot| Some(*slot) >= begins)
    }

    /// Like [`after`](Self::after), and before `start` too, for runs that are made up by hand.
    pub fn backfill_after(&self, instant: Timestamp) -> impl Iterator<Item = Timestamp> + use<> {
        self.due(floor(instant) + 1, End::First)
    }

    /// The latest time of the pattern at or before `instant`, whatever `start` and `except` say. A run by
    /// hand stands for it.
    pub fn latest_scheduled(&self, instant: Timestamp) -> Option<Timestamp> {
        self.slots(floor(instant), End::Last).next()
    }

    /// The first such time strictly after `instant`.
    pub fn next_scheduled(&self, instant: Timestamp) -> Option<Timestamp> {
        self.slots(floor(instant) + 1, End::First).next()
    }

    /// Where the stretch of time that a slot's run covers begins.
    pub fn interval_start(&self, slot: Timestamp) -> Timestamp {
        self.latest_scheduled(just_before(slot)).unwrap_or(slot)
    }

    /// The instant of `start`.
    pub fn begins(&self) -> Option<Timestamp> {
        self.filter.start.map(|start| start.instant(&self.zone))
    }

    /// Why a slot has no run, if it has none.
    pub fn excuse(&self, slot: Timestamp) -> Option<Excuse> {
        self.pause_at(slot).map(|_| Excuse::Except)
    }

    /// Whether `start` or `except` rules out any run at this instant.
    pub fn is_paused(&self, instant: Timestamp) -> bool {
        Some(instant) < self.begins() || self.pause_at(instant).is_some()
    }

    /// The first instant of a local date.
    pub fn midnight(&self, date: Date) -> Timestamp {
        self.zone.tz().to_timestamp(date.to_datetime(Time::midnight())).unwrap_or(Timestamp::MAX)
    }

    /// The range of `except` that holds an instant: where it begins, and where runs resume.
    pub(super) fn pause_at(&self, instant: Timestamp) -> Option<(Timestamp, Timestamp)> {
        let date = self.filter.may_excuse().then(|| self.zone.tz().to_datetime(instant).date())?;
        let pause = self.filter.except.ranges().iter().find(|range| range.contains(&date))?;
        let resumes = pause.end().tomorrow().map_or(Timestamp::MAX, |day| self.midnight(day));
        Some((self.midnight(*pause.start()), resumes))
    }

    /// The Unix time from which to search for slots strictly after `instant`.
    fn not_before_start(&self, instant: Timestamp) -> i64 {
        self.begins().map_or(i64::MIN, floor).max(floor(instant) + 1)
    }

    /// The slots that have no excuse. A pause is passed in one step, however long it is.
    fn due(&self, from: i64, end: End) -> impl Iterator<Item = Timestamp> + use<> {
        let (timing, mut slots) = (self.clone(), self.slots(from, end));
        std::iter::from_fn(move || {
            loop {
                let slot = slots.next()?;
                let Some((begins, resumes)) = timing.pause_at(slot) else { return Some(slot) };
                let from = match end {
                    End::First => floor(resumes).max(floor(slot) + 1),
                    End::Last => floor(begins.min(slot)) - 1,
                };
                slots = timing.slots(from, end);
            }
        })
    }

    fn slots(&self, from: i64, end: End) -> impl Iterator<Item = Timestamp> + use<> {
        let (timing, (min, max)) = (self.clone(), limits());
        let mut from = if end == End::First { from.max(min) } else { from.min(max) };
        std::iter::from_fn(move || {
            while (min..=max).contains(&from) {
                let stretch = timing.stretch(from)?;
                let (low, high) = match end {
                    End::First => (from, stretch.end - 1),
                    End::Last => (stretch.start, from),
                };
                let slot = timing.slot_in(&stretch, low, high, end);
                from = if end == End::First { slot.unwrap_or(high) + 1 } else { slot.unwrap_or(low) - 1 };
                if let Some(slot) = slot {
                    return Timestamp::from_second(slot).ok();
                }
            }
            None
        })
    }

    fn stretch(&self, second: i64) -> Option<Stretch> {
        let (tz, (min, max)) = (self.zone.tz(), limits());
        let at = |second| Timestamp::from_second(second).ok();
        let offset = |second| at(second).map(|instant| i64::from(tz.to_offset(instant).seconds()));
        let start = tz.preceding(at(second + 1)?).next().map_or(min, |change| change.timestamp().as_second());
        let end = tz.following(at(second)?).next().map_or(max + 1, |change| change.timestamp().as_second());
        let (start, end) = (start.clamp(min, second), end.clamp(second + 1, max + 1));
        Some(Stretch { start, end, offset: offset(second)?, before: offset(start - 1)? })
    }

    /// The first or last slot in `low..=high`, a part of `stretch`. This is the clock-change rule.
    fn slot_in(&self, stretch: &Stretch, low: i64, high: i64, end: End) -> Option<i64> {
        let find =
            |low: i64, high: i64, offset: i64| Some(self.on_wall(low + offset, high + offset, end)? - offset);
        let jump = if self.pattern.follows_elapsed_time() { 0 } else { stretch.offset - stretch.before };
        // After the clocks go back, the repeated times have had their run.
        let plain = find(low.max(stretch.start - jump), high, stretch.offset);
        // After they go forward, the skipped times are due at the old offset.
        let skipped = find(low, high.min(stretch.start + jump - 1), stretch.before);
        let both = plain.into_iter().chain(skipped);
        if end == End::First { both.min() } else { both.max() }
    }

    /// The first or last scheduled time in `low..=high`, all in wall-clock seconds since 1970.
    pub(super) fn on_wall(&self, low: i64, high: i64, end: End) -> Option<i64> {
        let (low, high) = ((low + 59).div_euclid(60), high.div_euclid(60));
        let day_length = i64::from(DAY);
        let days = low.div_euclid(day_length)..=high.div_euclid(day_length);
        let mut day = if end == End::First { *days.start() } else { *days.end() };
        while low <= high && days.contains(&day) {
            let date: Date = Offset::UTC.to_datetime(Timestamp::from_second(day * 86_400).ok()?).date();
            let (month, today) = (Month::of(date), date.day() as u32);
            let (mut dates, mut times) = (0, Times::default());
            for part in self.pattern.parts() {
                let picked = part.days.in_month(month);
                dates |= picked;
                if picked >> today & 1 == 1 {
                    times = times | part.times;
                }
            }
            let within_day = |minute: i64| (minute - day * day_length).clamp(0, day_length) as i32;
            let times = times & Times::between(within_day(low), within_day(high + 1));
            if let Some(time) = if end == End::First { times.first() } else { times.last() } {
                return Some((day * day_length + i64::from(time)) * 60);
            }
            // On to the next picked date, or into the next month.
            let dates = u64::from(dates) | 1 | 2 << month.length;
            day += match end {
                End::First => i64::from((dates >> (today + 1)).trailing_zeros() + 1),
                End::Last => -i64::from((dates << (64 - today)).leading_zeros() + 1),
            };
        }
        None
    }

    /// The Unix time from which a run that starts is no longer for a slot before `instant`, if runs start
    /// less than `lateness` seconds after their slot, and before the next. The scheduler keeps `clock`.
    pub fn starts_from(&self, instant: Timestamp, lateness: i64, clock: &Zone) -> i64 {
        let border = floor(instant);
        let Some(previous) = self.slots(border - 1, End::Last).next() else { return border };
        // A scheduler that has the zone may start a skipped time at the jump.
        let may_jump = *clock == self.zone && !self.pattern.follows_elapsed_time();
        let earliest = |slot: i64| {
            let skipped = |it: &Stretch| {
                slot < it.start + it.offset - it.before
                    && self.on_wall(slot + it.before, slot + it.before, End::First).is_some()
            };
            let jumped = self.stretch(slot).filter(|it| may_jump && skipped(it));
            jumped.map_or(slot, |it| it.start.max(previous.as_second() + 60))
        };
        let next = self.slots(border, End::First).next().map_or(i64::MAX, |slot| earliest(slot.as_second()));
        next.min(previous.as_second() + lateness).max(border)
    }
}
