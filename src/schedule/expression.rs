//! Cron expressions in the subset that every scheduler reads alike.

use std::fmt;

use super::days::Days;
use super::rule::{Part, Rule};
use super::sets::{Times, Values};
use super::timetable;
use super::zone::Zone;

/// One of cron's five fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Minute,
    Hour,
    Date,
    Month,
    Weekday,
}

impl Field {
    /// The lowest and the highest value.
    pub fn bounds(self) -> (u8, u8) {
        match self {
            Self::Minute => (0, 59),
            Self::Hour => (0, 23),
            Self::Date => (1, 31),
            Self::Month => (1, 12),
            Self::Weekday => (0, 6),
        }
    }

    /// `n`, where `values` is written `*/n`; 1 stands for `*`.
    fn star_step(self, values: Values) -> Option<u8> {
        let (low, high) = self.bounds();
        if values == Values::span(low, high) {
            return Some(1);
        }
        // Only the time fields: BusyBox reads the day `*/2` as even days, and Vixie cron as odd ones.
        let step = values.step().filter(|_| matches!(self, Self::Minute | Self::Hour))?;
        let whole_field = values.first()? == 0 && values.last()? + step > high;
        (whole_field && (values.len() > 2 || (self, step) == (Self::Minute, 30))).then_some(step)
    }

    /// The items of the field's comma-separated list.
    pub fn items(self, values: Values) -> Vec<String> {
        match (self.star_step(values), values.step(), values.first().zip(values.last())) {
            (Some(1), ..) => vec!["*".to_owned()],
            (Some(step), ..) => vec![format!("*/{step}")],
            (_, Some(step @ 2..), Some((first, last))) if values.len() > 4 => {
                vec![format!("{first}-{last}/{step}")]
            }
            _ => ranges(values, "-", |value| value.to_string()),
        }
    }
}

/// `values` by name, with three or more in a row as a range.
pub fn ranges(values: Values, dash: &str, name: impl Fn(u8) -> String) -> Vec<String> {
    let mut items = Vec::new();
    for run in values.runs() {
        if run.len() > 2 {
            items.push(format!("{}{dash}{}", name(*run.start()), name(*run.end())));
        } else {
            items.extend(run.map(&name));
        }
    }
    items
}

/// Five numeric fields, of which at most one day field is restricted.
///
/// Each accessor gives a field's values in ascending order, or `None` for `*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Expression(pub(super) Rule);

impl Expression {
    pub fn minutes(&self) -> Option<Vec<u8>> {
        listed(self.0.minutes, Values::MINUTES)
    }

    pub fn hours(&self) -> Option<Vec<u8>> {
        listed(self.0.hours, Values::HOURS)
    }

    /// The days of the month.
    pub fn days(&self) -> Option<Vec<u8>> {
        listed(self.0.days.dates, Values::DATES)
    }

    pub fn months(&self) -> Option<Vec<u8>> {
        listed(self.0.days.months, Values::MONTHS)
    }

    /// Sunday is 0.
    pub fn weekdays(&self) -> Option<Vec<u8>> {
        listed(self.0.days.weekdays, Values::WEEKDAYS)
    }

    /// The fields as bit sets.
    pub fn rule(&self) -> &Rule {
        &self.0
    }

    /// Whether a change of `clock` skips or repeats one of its times.
    pub fn meets_clock_changes(&self, clock: &Zone) -> bool {
        timetable::meets_clock_changes(&Part { days: self.0.days, times: self.times() }, clock)
    }

    pub(super) fn times(&self) -> Times {
        self.0.times()
    }

    pub(super) fn day_fields(&self) -> &Days {
        &self.0.days
    }

    /// Whether the minute or the hour begins with `*`. Across a clock change Debian's cron lets such a
    /// line follow the wall clock, as other daemons do with every line.
    pub(super) fn is_wildcard(&self) -> bool {
        Field::Minute.star_step(self.0.minutes).or(Field::Hour.star_step(self.0.hours)).is_some()
    }
}

fn listed(values: Values, all: Values) -> Option<Vec<u8>> {
    values.unless(all).map(|values| values.iter().collect())
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
