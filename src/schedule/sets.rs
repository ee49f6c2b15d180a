//! Bit sets for the values of a field and for the times of a day.

use std::ops::{BitAnd, BitOr, RangeInclusive};

/// Minutes in a day on the wall clock.
pub const DAY: i32 = 24 * 60;

/// A set of numbers below 64: the minutes, hours, dates, months or weekdays of a field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Values(pub(super) u64);

impl Values {
    pub const NONE: Self = Self(0);
    pub const MINUTES: Self = Self::span(0, 59);
    pub const HOURS: Self = Self::span(0, 23);
    pub const DATES: Self = Self::span(1, 31);
    pub const MONTHS: Self = Self::span(1, 12);
    /// Sunday is 0.
    pub const WEEKDAYS: Self = Self::span(0, 6);

    pub(super) const fn span(first: u8, last: u8) -> Self {
        Self((u64::MAX >> (63 - last)) & (u64::MAX << first))
    }

    pub(super) const fn one(value: u8) -> Self {
        Self(1 << value)
    }

    pub fn union(sets: impl IntoIterator<Item = Self>) -> Self {
        sets.into_iter().fold(Self::NONE, BitOr::bitor)
    }

    pub fn contains(self, value: u8) -> bool {
        value < 64 && self.0 >> value & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn first(self) -> Option<u8> {
        self.iter().next()
    }

    pub fn last(self) -> Option<u8> {
        self.0.checked_ilog2().map(|bit| bit as u8)
    }

    /// The values, ascending.
    pub fn iter(self) -> impl Iterator<Item = u8> + Clone {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let value = (rest != 0).then(|| rest.trailing_zeros() as u8)?;
            rest &= rest - 1;
            Some(value)
        })
    }

    /// The longest runs of consecutive values, ascending.
    pub fn runs(self) -> impl Iterator<Item = RangeInclusive<u8>> {
        let (starts, ends) = (Self(self.0 & !(self.0 << 1)), Self(self.0 & !(self.0 >> 1)));
        starts.iter().zip(ends.iter()).map(|(start, end)| start..=end)
    }

    /// The distance between neighbours, if there are two or more and it never varies.
    pub(super) fn step(self) -> Option<u8> {
        common_step(self.iter().map(i32::from)).map(|step| step as u8)
    }

    pub fn shortest_gap(self) -> Option<i32> {
        gaps(self.iter().map(i32::from)).min()
    }

    /// `self` for a field that is restricted, and `None` for one that holds `all`.
    pub fn unless(self, all: Self) -> Option<Self> {
        (self != all).then_some(self)
    }

    /// Each distinct set that isn't empty, with the keys that have it.
    pub fn group(sets: impl Iterator<Item = (u8, Self)>) -> Vec<(Self, Self)> {
        let mut groups: Vec<(Self, Self)> = Vec::new();
        for (key, set) in sets.filter(|(_, set)| !set.is_empty()) {
            match groups.iter_mut().find(|(known, _)| *known == set) {
                Some((_, keys)) => *keys = *keys | Self::one(key),
                None => groups.push((set, Self::one(key))),
            }
        }
        groups
    }
}

impl BitOr for Values {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Values {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl FromIterator<u8> for Values {
    fn from_iter<I: IntoIterator<Item = u8>>(values: I) -> Self {
        Self(values.into_iter().fold(0, |bits, value| bits | 1u64.checked_shl(value.into()).unwrap_or(0)))
    }
}

fn gaps(values: impl Iterator<Item = i32> + Clone) -> impl Iterator<Item = i32> {
    values.clone().zip(values.skip(1)).map(|(earlier, later)| later - earlier)
}

fn common_step(values: impl Iterator<Item = i32> + Clone) -> Option<i32> {
    let mut gaps = gaps(values);
    gaps.next().filter(|&step| gaps.all(|gap| gap == step))
}

/// A set of times of day, each counted in minutes from midnight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Times(pub(super) [u64; 24]);

impl Times {
    /// Each of `minutes` in each of `hours`.
    pub fn product(minutes: Values, hours: Values) -> Self {
        Self(std::array::from_fn(|hour| if hours.contains(hour as u8) { minutes.0 } else { 0 }))
    }

    /// The times from `start` up to, and not including, `end`.
    pub(super) fn between(start: i32, end: i32) -> Self {
        let before = |time: i32, hour: usize| (1u64 << (time - 60 * hour as i32).clamp(0, 60)) - 1;
        Self(std::array::from_fn(|hour| before(end, hour) & !before(start, hour)))
    }

    pub fn is_empty(&self) -> bool {
        self.0 == [0; 24]
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|minutes| minutes.count_ones() as usize).sum()
    }

    /// The times, ascending.
    pub fn iter(&self) -> impl Iterator<Item = i32> + Clone {
        let in_hour = |hour: u8| {
            Values(self.0[usize::from(hour)]).iter().map(move |at| i32::from(hour) * 60 + i32::from(at))
        };
        self.hours().iter().flat_map(in_hour)
    }

    pub(super) fn contains(&self, time: i32) -> bool {
        !(*self & Self::between(time, time + 1)).is_empty()
    }

    pub fn first(&self) -> Option<i32> {
        let hour = self.0.iter().position(|&minutes| minutes != 0)?;
        Some(hour as i32 * 60 + i32::from(Values(self.0[hour]).first()?))
    }

    pub fn last(&self) -> Option<i32> {
        let hour = self.0.iter().rposition(|&minutes| minutes != 0)?;
        Some(hour as i32 * 60 + i32::from(Values(self.0[hour]).last()?))
    }

    /// The minutes that occur in any hour.
    pub fn minutes(&self) -> Values {
        Values(self.0.iter().fold(0, |all, minutes| all | minutes))
    }

    /// The hours that hold any time.
    pub fn hours(&self) -> Values {
        Values(self.0.iter().rfold(0, |hours, &minutes| hours << 1 | u64::from(minutes != 0)))
    }

    pub fn without(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|hour| self.0[hour] & !other.0[hour]))
    }

    /// The distance between neighbours, if there are two or more and it never varies.
    pub(super) fn step(&self) -> Option<i32> {
        common_step(self.iter())
    }

    /// The step, if it also leads from a day's last time to the next day's first.
    pub(super) fn period(&self) -> Option<i32> {
        self.step().filter(|&step| step * self.len() as i32 == DAY)
    }

    pub fn shortest_gap(&self) -> Option<i32> {
        gaps(self.iter()).min()
    }

    /// These times `by` minutes later, split by how many days later they fall.
    pub(super) fn shifted(&self, by: i32) -> impl Iterator<Item = (i32, Self)> + use<> {
        let (days, hours, minutes) =
            (by.div_euclid(DAY), by.rem_euclid(DAY) as usize / 60, by.rem_euclid(60));
        let mut two = [Self::default(); 2];
        for (hour, bits) in (hours..).zip(self.0).filter(|&(_, bits)| bits != 0) {
            two[hour / 24].0[hour % 24] |= bits << minutes & Values::MINUTES.0;
            two[(hour + 1) / 24].0[(hour + 1) % 24] |= bits >> (60 - minutes);
        }
        (days..).zip(two).filter(|(_, times)| !times.is_empty())
    }

    /// Few pairs of minutes and hours whose products are disjoint and make up these times, earliest first.
    pub fn products(&self) -> Vec<(Values, Values)> {
        let by_hour = Values::group((0..).zip(self.0.map(Values)));
        if by_hour.len() <= 1 {
            return by_hour;
        }
        let hours_with = |minute| (0..24).filter(|&hour| self.0[hour as usize] >> minute & 1 == 1).collect();
        let by_minute = Values::group(self.minutes().iter().map(|minute| (minute, hours_with(minute))));
        if by_hour.len() <= by_minute.len() {
            return by_hour;
        }
        let mut pairs: Vec<_> = by_minute.into_iter().map(|(hours, minutes)| (minutes, hours)).collect();
        pairs.sort_by_key(|(minutes, hours)| (hours.first(), minutes.first()));
        pairs
    }
}

impl BitOr for Times {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|hour| self.0[hour] | other.0[hour]))
    }
}

impl BitAnd for Times {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|hour| self.0[hour] & other.0[hour]))
    }
}

impl FromIterator<i32> for Times {
    fn from_iter<I: IntoIterator<Item = i32>>(times: I) -> Self {
        let mut set = Self::default();
        for time in times.into_iter().map(|time| time.rem_euclid(DAY) as usize) {
            set.0[time / 60] |= 1 << (time % 60);
        }
        set
    }
}
