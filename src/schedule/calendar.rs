//! Which days are worked.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::days::WEEKDAY_NAMES;

/// A weekend and the dates that depart from it, over the years for which they are known. Job files store
/// it whole, so that a job's days change only by `apply`, which shows them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Calendar {
    pub name: String,
    pub first_year: i16,
    pub last_year: i16,
    /// Sunday is 0.
    pub weekend: BTreeSet<u8>,
    /// Each with its name. They reach a month past either end of the years, for runs that move across.
    pub days_off: BTreeMap<Date, String>,
    /// Days of the weekend that are worked.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub workdays: BTreeSet<Date>,
}

/// Sunday is 0.
pub(super) fn weekday(date: Date) -> u8 {
    date.weekday().to_sunday_zero_offset().unsigned_abs()
}

impl Calendar {
    /// Makes a date a day off, whatever it was. A holiday keeps its name.
    pub fn rest(&mut self, date: Date, name: &str) {
        self.workdays.remove(&date);
        self.days_off.entry(date).or_insert_with(|| name.to_owned());
    }

    /// Makes a date a workday, whatever it was.
    pub fn work(&mut self, date: Date) {
        self.days_off.remove(&date);
        if self.is_weekend(date) {
            self.workdays.insert(date);
        }
    }

    /// The first and the last date that it lists.
    pub fn reach(&self) -> (Date, Date) {
        let first = Date::new(self.first_year.saturating_sub(1), 12, 1).unwrap_or(Date::MIN);
        (first, Date::new(self.last_year.saturating_add(1), 1, 31).unwrap_or(Date::MAX))
    }

    /// The same calendar without the years before `year`.
    pub(super) fn since(&self, year: i16) -> Self {
        let mut later = Self { first_year: year.max(self.first_year), ..self.clone() };
        let (first, _) = later.reach();
        later.days_off.retain(|date, _| *date >= first);
        later.workdays.retain(|date| *date >= first);
        later
    }

    pub fn is_weekend(&self, date: Date) -> bool {
        self.weekend.contains(&weekday(date))
    }

    pub fn is_workday(&self, date: Date) -> bool {
        if self.is_weekend(date) { self.workdays.contains(&date) } else { !self.days_off.contains_key(&date) }
    }

    /// The days off in a row that follow `date` by `step`, nearest first.
    pub(super) fn days_off_beside(&self, date: Date, step: Step) -> impl Iterator<Item = Date> {
        let (first, last) = self.reach();
        step.from(date).take_while(move |day| (first..=last).contains(day) && !self.is_workday(*day))
    }

    /// A holiday's name, or else the weekday's.
    pub(super) fn name_of(&self, date: Date) -> &str {
        self.days_off.get(&date).map_or(WEEKDAY_NAMES[usize::from(weekday(date))], String::as_str)
    }
}

/// A direction in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Forward,
    Back,
}

impl Step {
    /// The dates after `date` in this direction.
    pub fn from(self, date: Date) -> impl Iterator<Item = Date> {
        let next =
            move |date: &Date| if self == Self::Forward { date.tomorrow() } else { date.yesterday() }.ok();
        std::iter::successors(next(&date), next)
    }

    pub fn reversed(self) -> Self {
        if self == Self::Forward { Self::Back } else { Self::Forward }
    }
}

/// Its name tells it from the others of a spec, without a look at each date.
impl Hash for Calendar {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
