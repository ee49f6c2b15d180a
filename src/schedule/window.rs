//! The years over which translations are compared, and sets of their days.
//!
//! 28 years hold every date on every weekday, in leap years and others. The window is a constant, so that
//! generated files don't age. Move it with the bundled database, to a month after its release.

use std::sync::LazyLock;

use jiff::civil::{Date, date};
use jiff::{Timestamp, ToSpan};

use super::days::{Days, Month};

/// 2026-12-01T00:00Z.
pub const START: Timestamp = Timestamp::constant(1_796_083_200, 0);
/// 2055-02-01T00:00Z, where the last margin ends.
pub(super) const BEYOND: Timestamp = Timestamp::constant(2_685_052_800, 0);

/// December 2026 to December 2054, and a month on either side for days to be shifted in from.
pub(super) const MONTHS: usize = 1 + 28 * 12 + 2;
const FIRST_MONTH: Date = date(2026, 11, 1);
/// `FIRST_MONTH` in days since 1970.
pub(super) const FIRST_DAY: i32 = 20_758;

pub(super) static CALENDAR: LazyLock<[Month; MONTHS]> = LazyLock::new(|| {
    let mut months = FIRST_MONTH.series(1.month()).map(Month::of);
    std::array::from_fn(|_| months.next().unwrap_or_default())
});

/// Each month's place in [`Month::KINDS`].
static KINDS: LazyLock<[usize; MONTHS]> =
    LazyLock::new(|| CALENDAR.map(|month| Month::KINDS.iter().position(|kind| *kind == month).unwrap_or(0)));

/// The number of days that plain day fields pick between the margins, without listing the days.
pub(super) fn count(days: &Days) -> usize {
    /// For each month, how often each weekday occurs, and how often each date does.
    static TALLY: LazyLock<[([usize; 7], [usize; 32]); 13]> = LazyLock::new(|| {
        let mut tally = [([0; 7], [0; 32]); 13];
        for month in &CALENDAR[1..MONTHS - 1] {
            let (weekdays, dates) = &mut tally[usize::from(month.number)];
            for date in 1..=usize::from(month.length) {
                weekdays[(usize::from(month.first_weekday) + date - 1) % 7] += 1;
                dates[date] += 1;
            }
        }
        tally
    });
    let in_month = |month: u8| -> usize {
        let (weekdays, dates) = &TALLY[usize::from(month)];
        let (values, tally) =
            if days.restricts_dates() { (days.dates, &dates[..]) } else { (days.weekdays, &weekdays[..]) };
        values.iter().map(|value| tally[usize::from(value)]).sum()
    };
    days.months.iter().map(in_month).sum()
}

/// A set of days: a word for each month, in which the 1st is bit 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct DaySet(pub [u32; MONTHS]);

impl DaySet {
    pub const NONE: Self = Self([0; MONTHS]);

    pub fn of(days: &Days) -> Self {
        let (by_kind, kinds) = (days.by_kind(), &*KINDS);
        Self(std::array::from_fn(|month| by_kind[kinds[month]]))
    }

    /// The dates that it ever has in each of [`Month::KINDS`].
    pub fn by_kind(&self) -> [u32; 91] {
        let mut by_kind = [0; 91];
        KINDS.iter().zip(&self.0).for_each(|(&kind, dates)| by_kind[kind] |= dates);
        by_kind
    }

    /// Adds the days `first..=last`, counted from 1970, as far as the window has them.
    pub fn insert(&mut self, first: i32, last: i32) {
        let mut day_zero = FIRST_DAY - 1;
        for (dates, month) in self.0.iter_mut().zip(CALENDAR.iter()) {
            let length = i32::from(month.length);
            let (from, to) = ((first - day_zero).max(1), (last - day_zero).min(length));
            if from <= to {
                *dates |= (u32::MAX << from) & (u32::MAX >> (31 - to));
            }
            day_zero += length;
        }
    }

    pub fn and(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|month| self.0[month] & other.0[month]))
    }

    pub fn without(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|month| self.0[month] & !other.0[month]))
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(dates, more)| *dates |= more);
    }

    pub fn is_empty(&self) -> bool {
        self.0 == Self::NONE.0
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|dates| dates.count_ones() as usize).sum()
    }

    /// These days `by` days later, where `by` is at most a few, and without the margins.
    pub fn shifted(&self, by: i32) -> Self {
        let (calendar, mut moved) = (&*CALENDAR, Self::NONE);
        if by == 0 {
            moved.0[1..MONTHS - 1].copy_from_slice(&self.0[1..MONTHS - 1]);
            return moved;
        }
        let distance = by.unsigned_abs();
        for index in 1..MONTHS - 1 {
            let (month, dates) = (calendar[index], self.0[index]);
            let dates = if by > 0 {
                dates << distance | self.0[index - 1] >> (u32::from(calendar[index - 1].length) - distance)
            } else {
                dates >> distance | self.0[index + 1] << (u32::from(month.length) - distance)
            };
            moved.0[index] = dates & month.all();
        }
        moved
    }
}
