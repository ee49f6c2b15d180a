//! A schedule in a zone: the instants at which a job is due.

use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use super::days::Month;
use super::parse::Schedule;
use super::sets::{DAY, Times};
use super::timetable::{self, Table};
use super::zone::Zone;

/// A schedule and the zone whose wall clock it reads. Each instant at which it is due is a slot.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Timing {
    pub schedule: Schedule,
    pub zone: Zone,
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
    /// The slots strictly after `instant`, ascending.
    pub fn after(&self, instant: Timestamp) -> impl Iterator<Item = Timestamp> + use<> {
        self.slots(floor(instant) + 1, End::First)
    }

    /// The slots at or before `instant`, descending.
    pub fn until(&self, instant: Timestamp) -> impl Iterator<Item = Timestamp> + use<> {
        self.slots(floor(instant), End::Last)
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
        let jump = if self.schedule.follows_elapsed_time() { 0 } else { stretch.offset - stretch.before };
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
            for part in self.schedule.parts() {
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

    /// A name for the zone and the wall-clock times that is the same however they are spelt.
    ///
    /// Ledgers store it, so it must never change: it rests on neither the window nor the database.
    pub fn fingerprint(&self) -> String {
        let mut table = Table::<91>::default();
        for part in self.schedule.parts() {
            table.add(part.times, &part.days.by_kind());
        }
        // 64-bit FNV-1a.
        let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
        let mut feed = |bytes: &[u8]| {
            hash =
                bytes.iter().fold(hash, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        };
        feed(if self.zone.is_utc() { "UTC" } else { self.zone.name() }.as_bytes());
        for (times, days) in table.into_rows() {
            times.0.iter().for_each(|minutes| feed(&minutes.to_le_bytes()));
            days.iter().for_each(|dates| feed(&dates.to_le_bytes()));
        }
        format!("{hash:016x}")
    }

    /// Whether a clock change in the window skips or repeats a scheduled time.
    pub fn meets_clock_changes(&self) -> bool {
        self.schedule.parts().iter().any(|part| timetable::meets_clock_changes(part, &self.zone))
    }

    /// The Unix time from which a run that starts is no longer for a slot before `instant`, if runs start
    /// less than `lateness` seconds after their slot, and before the next. The scheduler keeps `clock`.
    pub fn starts_from(&self, instant: Timestamp, lateness: i64, clock: &Zone) -> i64 {
        let border = floor(instant);
        let Some(previous) = self.slots(border - 1, End::Last).next() else { return border };
        // A scheduler that has the zone may start a skipped time at the jump.
        let may_jump = *clock == self.zone && !self.schedule.follows_elapsed_time();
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

    /// The least time between two slots, clock changes included: 23 hours for a daily job in New York.
    pub fn shortest_gap(&self) -> Duration {
        let minutes = timetable::shortest_gap(&timetable::in_utc(self));
        Duration::from_secs(u64::from(minutes.unsigned_abs()) * 60)
    }
}
