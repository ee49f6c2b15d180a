//! One line of a schedule, as parsed.

use std::fmt;

use super::days::Days;
use super::field::Field;
use super::pick::Pick;
use super::sets::{Times, Values};

/// Each of `minutes` in each of `hours` on `days`.
///
/// It displays as cron with numbers only, plus `L`, `15W`, `5L`, `1#2` and both day fields where it has them.
/// Workdays and counts from `start` have no place in it.
/// Cron reads two day fields as alternatives, so that text is wrong for a rule that
/// [`needs_both_day_fields`](Self::needs_both_day_fields).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    pub minutes: Values,
    pub hours: Values,
    pub days: Days,
}

impl Rule {
    /// Disjoint rules that make up `times` on `days`.
    pub fn factor(days: Days, times: &Times) -> impl Iterator<Item = Self> + use<> {
        times.products().into_iter().map(move |(minutes, hours)| Self { minutes, hours, days })
    }

    pub fn times(&self) -> Times {
        Times::product(self.minutes, self.hours)
    }

    /// Whether a day must match both a restricted day of the month and a restricted day of the week.
    pub fn needs_both_day_fields(&self) -> bool {
        let by_date = self.days.restricts_dates()
            || matches!(self.days.pick, Pick::NearestWeekday(_) | Pick::LastWeekday);
        !self.days.either && by_date && self.days.restricts_weekdays()
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let days = &self.days;
        let add = |list: &mut String, item: &str| list.extend([if list.is_empty() { "" } else { "," }, item]);
        let mut dates = Field::Date.list(days.dates);
        match days.pick {
            Pick::NearestWeekday(date) => dates = format!("{date}W"),
            Pick::LastWeekday => dates = "LW".to_owned(),
            _ if days.last_date => add(&mut dates, "L"),
            _ => {}
        }
        let mut weekdays = Field::Weekday.list(days.weekdays);
        for (nth, counted) in (1..).zip(days.nth_weekdays) {
            counted.iter().for_each(|day| add(&mut weekdays, &format!("{day}#{nth}")));
        }
        days.last_weekdays.iter().for_each(|day| add(&mut weekdays, &format!("{day}L")));
        let (minutes, hours) = (Field::Minute.list(self.minutes), Field::Hour.list(self.hours));
        f.write_str(&[minutes, hours, dates, Field::Month.list(days.months), weekdays].join(" "))
    }
}

/// Times and the days that have them. `days` is never `either`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub days: Days,
    pub times: Times,
}

impl Part {
    /// Joins the parts that share their days, and then those that share their times and differ by weekday.
    pub(super) fn merge(parts: impl IntoIterator<Item = Self>) -> Vec<Self> {
        // A part is large, and most schedules have one.
        let mut merged: Vec<Self> = Vec::with_capacity(1);
        for part in parts {
            match merged.iter_mut().find(|known| known.days == part.days) {
                Some(known) => known.times = known.times | part.times,
                None => merged.push(part),
            }
        }
        let mut at = 1;
        while let Some(&part) = merged.get(at) {
            let Days { weekdays, .. } = part.days;
            let alike =
                |known: &&mut Self| known.times == part.times && part.days == Days { weekdays, ..known.days };
            match merged[..at].iter_mut().find(alike) {
                Some(known) => {
                    known.days = Days { weekdays: known.days.weekdays | weekdays, ..known.days }.tidied();
                    merged.remove(at);
                }
                None => at += 1,
            }
        }
        merged
    }
}
