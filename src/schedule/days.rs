//! The days on which a rule runs.

use jiff::civil::Date;

use super::pick::Pick;
use super::sets::Values;

pub(super) const WEEKDAY_NAMES: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
pub(super) const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const ORDINALS: [&str; 5] = ["first", "second", "third", "fourth", "fifth"];

/// All that decides which days of a month a rule picks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Month {
    /// January is 1.
    pub number: u8,
    pub length: u8,
    /// The weekday of the 1st; Sunday is 0.
    pub first_weekday: u8,
}

impl Month {
    pub fn of(date: Date) -> Self {
        let first_weekday = date.first_of_month().weekday().to_sunday_zero_offset() as u8;
        Self { number: date.month() as u8, length: date.days_in_month() as u8, first_weekday }
    }

    /// The most days that a month of this number has.
    pub const fn longest(number: u8) -> u8 {
        match number {
            2 => 29,
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        }
    }

    /// Every kind of month: twelve and a short February, starting on each weekday.
    pub const KINDS: [Self; 91] = {
        let mut kinds = [Self { number: 2, length: 28, first_weekday: 0 }; 91];
        let mut index = 0;
        while index < kinds.len() {
            let number = index as u8 / 7 + 1;
            if number <= 12 {
                (kinds[index].number, kinds[index].length) = (number, Self::longest(number));
            }
            kinds[index].first_weekday = index as u8 % 7;
            index += 1;
        }
        kinds
    };

    /// A bit for each date; the 1st is bit 1.
    pub fn all(self) -> u32 {
        Values::span(1, self.length).0 as u32
    }

    /// The dates that fall on `weekdays`, as if the month had 31 days.
    pub fn dates_on(self, weekdays: Values) -> u32 {
        let week = (weekdays.0 | weekdays.0 << 7) >> self.first_weekday & 0x7f;
        (week * 0x2040_8102) as u32
    }

    /// The bit of the day from Monday to Friday that is nearest to `date`, if the month has that date.
    fn nearest_weekday(self, date: u8) -> u32 {
        if !(1..=self.length).contains(&date) {
            return 0;
        }
        1 << match (self.first_weekday + date - 1) % 7 {
            6 if date == 1 => 3,
            6 => date - 1,
            0 if date == self.length => date - 2,
            0 => date + 1,
            _ => date,
        }
    }

    /// The weekdays on which `dates` fall.
    pub fn weekdays_of(self, dates: u32) -> u32 {
        let week = (dates >> 1 | dates >> 8 | dates >> 15 | dates >> 22 | dates >> 29) & 0x7f;
        (week << self.first_weekday | week >> (7 - self.first_weekday)) & 0x7f
    }
}

/// Cron's month, day-of-month and day-of-week fields. Sunday is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Days {
    pub months: Values,
    /// The day-of-month field's plain numbers.
    pub dates: Values,
    /// Whether the day-of-month field holds `L`.
    pub last_date: bool,
    /// The day-of-week field's plain numbers.
    pub weekdays: Values,
    /// The weekdays written with `#1` to `#5`.
    pub nth_weekdays: [Values; 5],
    /// The weekdays written with `L`.
    pub last_weekdays: Values,
    /// Whether one day field is enough (both are then restricted). Otherwise a day must match both.
    pub either: bool,
    pub pick: Pick,
}

impl Days {
    pub const EVERY: Self = Self {
        months: Values::MONTHS,
        dates: Values::DATES,
        last_date: false,
        weekdays: Values::WEEKDAYS,
        nth_weekdays: [Values::NONE; 5],
        last_weekdays: Values::NONE,
        either: false,
        pick: Pick::All,
    };

    /// Whether the day-of-month field leaves any day out.
    pub fn restricts_dates(&self) -> bool {
        self.dates != Values::DATES
    }

    /// Whether the day-of-week field leaves any day out.
    pub fn restricts_weekdays(&self) -> bool {
        self.weekdays != Values::WEEKDAYS
    }

    /// The days of the week, if nothing else is restricted.
    pub fn only_weekdays(&self) -> Option<Values> {
        (*self == Self { weekdays: self.weekdays, ..Self::EVERY }).then_some(self.weekdays)
    }

    /// Whether the day-of-week field holds `#` or `L`.
    pub fn counts_weekdays(&self) -> bool {
        self.nth_weekdays != Self::EVERY.nth_weekdays || !self.last_weekdays.is_empty()
    }

    /// Whether any cron can say them: by months, and by numbers in one of the day fields.
    pub(super) fn is_plain(&self) -> bool {
        let in_months = Self { months: self.months, ..Self::EVERY };
        *self == Self { dates: self.dates, ..in_months }
            || *self == Self { weekdays: self.weekdays, ..in_months }
    }

    /// These days with another's day-of-month field.
    pub(super) fn with_dates_of(self, other: &Self) -> Self {
        Self { dates: other.dates, last_date: other.last_date, ..self }
    }

    /// The same days as one or two values, none of them `either`.
    pub fn alternatives(self) -> Vec<Self> {
        if !self.either {
            return vec![self];
        }
        let by_date = Self { months: self.months, ..Self::EVERY.with_dates_of(&self) };
        vec![by_date, Self { either: false, ..self.with_dates_of(&Self::EVERY) }]
    }

    /// The same days with nothing said twice.
    pub(super) fn tidied(mut self) -> Self {
        if self.either && !(self.restricts_dates() && self.restricts_weekdays()) {
            return Self { months: self.months, ..Self::EVERY };
        }
        self.last_date &= self.restricts_dates();
        for counted in self.nth_weekdays.iter_mut().chain([&mut self.last_weekdays]) {
            counted.0 &= !self.weekdays.0;
        }
        self
    }

    /// The dates picked in `month`; the 1st is bit 1. Where that takes a calendar or a `start`, these are the
    /// dates that may be picked.
    #[inline(always)]
    pub(super) fn in_month(&self, month: Month) -> u32 {
        if !self.months.contains(month.number) {
            return 0;
        }
        let by_date = self.dates.0 as u32 | u32::from(self.last_date) << month.length;
        let mut by_weekday = month.dates_on(self.weekdays);
        if self.counts_weekdays() {
            for (week, &weekdays) in self.nth_weekdays.iter().enumerate() {
                by_weekday |= month.dates_on(weekdays) & 0xfe << (7 * week);
            }
            by_weekday |= month.dates_on(self.last_weekdays) & 0xfe << (month.length - 7);
        }
        let possible = match self.pick {
            Pick::NearestWeekday(date) => month.nearest_weekday(date),
            Pick::LastWeekday => month.nearest_weekday(month.length),
            _ => month.all(),
        };
        possible & if self.either { by_date | by_weekday } else { by_date & by_weekday }
    }

    /// Whether `date` is picked, or may be where that takes a calendar or a `start`.
    pub fn has(&self, date: Date) -> bool {
        self.in_month(Month::of(date)) >> date.day() & 1 == 1
    }

    /// The dates picked in each of [`Month::KINDS`].
    pub(super) fn by_kind(&self) -> [u32; 91] {
        let mut dates = [0; 91];
        dates.iter_mut().zip(&Month::KINDS).for_each(|(dates, month)| *dates = self.in_month(*month));
        dates
    }

    pub(super) fn never(&self) -> bool {
        Month::KINDS.iter().all(|&month| self.in_month(month) == 0)
    }

    /// The days `by` days later, where the same fields can say them.
    pub(super) fn shifted(self, by: i32) -> Option<Self> {
        if by == 0 {
            return Some(self);
        }
        if self.counts_weekdays() || self.either || self.pick != Pick::All {
            return None;
        }
        let weekdays = self.weekdays.iter().map(|day| (i32::from(day) + by).rem_euclid(7) as u8).collect();
        if !self.restricts_dates() {
            return (self.months == Values::MONTHS).then_some(Self { weekdays, ..self });
        }
        let shortest =
            self.months.iter().map(|month| if month == 2 { 28 } else { Month::longest(month) }).min()?;
        let in_every_month = |date: i32| (1..=i32::from(shortest)).contains(&date);
        let (mut dates, mut last_date, mut crossings) = (Values::NONE, false, 0);
        for date in self.dates.iter().map(i32::from) {
            match date + by {
                0 if date == 1 => (last_date, crossings) = (true, 1),
                moved if in_every_month(date) && in_every_month(moved) => dates.0 |= 1 << moved,
                _ => return None,
            }
        }
        if self.last_date {
            (dates, crossings) = (dates | Values::one(u8::try_from(by).ok()?), 1);
        }
        // With chosen months, the dates must all stay in their month or all leave it.
        let mut months = self.months;
        if crossings > 0 && months != Values::MONTHS {
            if self.dates.len() + usize::from(self.last_date) > 1 {
                return None;
            }
            months =
                months.iter().map(|month| (i32::from(month) + by.signum() + 11) as u8 % 12 + 1).collect();
        }
        Some(Self { months, dates, last_date, weekdays, ..self })
    }
}
