//! Cron expressions in the subset that every scheduler reads alike.

use std::fmt;

use super::days::Days;
use super::field::Field;
use super::rule::{Part, Rule};
use super::sets::{Times, Values};
use super::timetable;
use super::zone::Zone;

/// Five numeric fields, of which at most one day field is restricted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Expression(pub(super) Rule);

impl Expression {
    /// The hours in ascending order, or `None` for `*`.
    pub fn hours(&self) -> Option<Vec<u8>> {
        self.0.hours.unless(Values::HOURS).map(|hours| hours.iter().collect())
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

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
