//! Finds the instants of a pattern: first on the wall clock, and then through the zone's clock changes.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

use super::calendar::Step;
use super::days::Month;
use super::filter::Filter;
use super::parse::Schedule;
use super::pick::Pick;
use super::sets::{DAY, Times};
use super::verdict::Verdict;
use super::zone::Zone;

/// A pattern in a zone, on the days that the filter's calendar and count give it. `start`, `end` and
/// `except` are no concern of its.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub pattern: &'a Schedule,
    pub zone: &'a Zone,
    pub filter: &'a Filter,
    /// Whether the times of a day off are found too.
    pub days_off: bool,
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

/// What a wall clock shows so many seconds after 1970 began on it.
pub(super) fn wall_clock(seconds: i64) -> Option<DateTime> {
    Some(Offset::UTC.to_datetime(Timestamp::from_second(seconds).ok()?))
}

impl Search<'_> {
    /// The nearest Unix time in the direction of `step`, `from` included.
    pub fn nearest(&self, from: i64, step: Step) -> Option<i64> {
        let (mut min, max) = limits();
        if let Some(calendar) = &self.filter.calendar {
            min = min.max(Offset::UTC.to_timestamp(calendar.reach().0.into()).ok()?.as_second());
        }
        let mut from = if step == Step::Forward { from.max(min) } else { from.min(max) };
        while (min..=max).contains(&from) {
            let stretch = self.stretch(from)?;
            let (low, high) = match step {
                Step::Forward => (from, stretch.end - 1),
                Step::Back => (stretch.start.max(min), from),
            };
            let slots = self.readings(&stretch, low, high).into_iter().filter_map(|(low, high, offset)| {
                Some(self.on_wall(low + offset, high + offset, step)? - offset)
            });
            if let Some(slot) = if step == Step::Forward { slots.min() } else { slots.max() } {
                return Some(slot);
            }
            from = if step == Step::Forward { high + 1 } else { low - 1 };
        }
        None
    }

    fn stretch(&self, second: i64) -> Option<Stretch> {
        let (tz, (min, max)) = (self.zone.tz(), limits());
        let at = |second| Timestamp::from_second(second).ok();
        let offset = |second| at(second).map(|instant| i64::from(tz.to_offset(instant).seconds()));
        let start = tz.preceding(at(second + 1)?).next().map_or(min, |change| change.timestamp().as_second());
        let end = tz.following(at(second)?).next().map_or(max + 1, |change| change.timestamp().as_second());
        let (start, end) = (start.min(second).max(min), end.min(max + 1).max(second + 1));
        Some(Stretch { start, end, offset: offset(second)?, before: offset(start - 1)? })
    }

    /// The parts of `low..=high`, within `stretch`, that are read on the wall clock, and the offset for each.
    /// This is the clock-change rule.
    fn readings(&self, stretch: &Stretch, low: i64, high: i64) -> [(i64, i64, i64); 2] {
        let jump = if self.pattern.follows_elapsed_time() { 0 } else { stretch.offset - stretch.before };
        [
            // After the clocks go back, the repeated times have had their run.
            (low.max(stretch.start - jump), high, stretch.offset),
            // After they go forward, the skipped times are due at the old offset.
            (low, high.min(stretch.start + jump - 1), stretch.before),
        ]
    }

    /// The times on the wall clock that are due at a Unix time: two, just after the clocks go forward.
    pub fn wall_times(&self, second: i64) -> impl Iterator<Item = DateTime> + use<> {
        let readings = self.stretch(second).map(|stretch| self.readings(&stretch, second, second));
        let held = readings.into_iter().flatten().filter(|(low, high, _)| low <= high);
        held.filter_map(move |(_, _, offset)| wall_clock(second + offset))
    }

    /// When the clocks jumped, if `slot` is for a time that they skipped.
    pub fn jump_before(&self, slot: i64) -> Option<i64> {
        let it = self.stretch(slot)?;
        let skipped = slot < it.start + it.offset - it.before
            && self.on_wall(slot + it.before, slot + it.before, Step::Forward).is_some();
        skipped.then_some(it.start)
    }

    /// The first or last scheduled time in `low..=high`, all in wall-clock seconds since 1970.
    pub fn on_wall(&self, low: i64, high: i64, step: Step) -> Option<i64> {
        let (low, high) = ((low + 59).div_euclid(60), high.div_euclid(60));
        let day_length = i64::from(DAY);
        let days = low.div_euclid(day_length)..=high.div_euclid(day_length);
        let mut day = if step == Step::Forward { *days.start() } else { *days.end() };
        while low <= high && days.contains(&day) {
            let date = wall_clock(day * 86_400)?.date();
            let (month, today) = (Month::of(date), date.day() as u32);
            let (dates, times) = self.on_date(date, month);
            let within_day = |minute: i64| (minute - day * day_length).clamp(0, day_length) as i32;
            let times = times & Times::between(within_day(low), within_day(high + 1));
            if let Some(time) = if step == Step::Forward { times.first() } else { times.last() } {
                return Some((day * day_length + i64::from(time)) * 60);
            }
            // On to the next date that may have a run, or into the next month.
            let dates = u64::from(dates) | 1 | 2 << month.length;
            day += match step {
                Step::Forward => i64::from((dates >> (today + 1)).trailing_zeros() + 1),
                Step::Back => -i64::from((dates << (64 - today)).leading_zeros() + 1),
            };
        }
        None
    }

    /// The dates of the month that may have a run, and the times of `date`.
    fn on_date(&self, date: Date, month: Month) -> (u32, Times) {
        let calendar = self.filter.calendar.as_deref();
        let (mut dates, mut times) = (0, Times::default());
        for part in self.pattern.parts() {
            let possible = if calendar.is_some() { month.all() } else { part.days.in_month(month) };
            dates |= possible;
            let has_times = match calendar {
                None if part.days.pick == Pick::All => possible >> date.day() & 1 == 1,
                Some(calendar) if date.year() < calendar.first_year => false,
                // Any day may be due by then, so any start must get as far as its failure.
                Some(calendar) if date.year() > calendar.last_year => true,
                _ => match self.filter.judge(&part.days, date) {
                    Verdict::Off => self.days_off,
                    verdict => verdict.runs(),
                },
            };
            if has_times {
                times = times | part.times;
            }
        }
        (dates, times)
    }
}
