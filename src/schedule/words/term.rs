//! The phrases that a schedule is made of.

use super::token::{DayPart, Token, Unit};
use crate::model::Fault;
use crate::schedule::sets::Values;

/// What a rule of the grammar read, and the tokens that it left.
pub(super) type Parsed<'a, T> = Option<(T, &'a [Token])>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    /// `9am and 5pm`.
    At(Vec<Clock>),
    /// `from 9am to 5pm`.
    Window(Clock, Clock),
    /// `starting at 00:05`.
    From(Clock),
    /// `at :15`, or `at minute 15 of hour 9`.
    Past {
        minutes: Values,
        hours: Option<Values>,
    },
    /// `every 15m`, in seconds.
    Interval(i64),
    /// `monthly` is `Every(1, Month)`. The unit is a day or more.
    Every(u32, Unit),
    /// `twice a day`.
    TimesPer(u32, Unit),
    /// `in the evening`, away from its time.
    Part(DayPart),
    Days(Vec<Day>),
    Months(Values),
    /// `except sunday`: the weekdays and the months to leave out.
    Except {
        weekdays: Values,
        months: Values,
    },
    And,
    Comma,
    /// `;`.
    Stop,
    /// `if it is`.
    If,
    /// The term beside this one is one of two readings.
    Doubt(Fault),
    Faulty(Fault),
    Unknown,
}

/// A choice of days within a month. A place counts from 1, or from -1 at the month's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Day {
    Weekdays(Values),
    Dates(Values),
    LastDate,
    /// `first mon`.
    Counted(i8, Values),
    /// `last weekday`.
    CountedWeekday(i8),
    Workdays,
    /// `last workday`.
    CountedWorkday(i8),
    /// `weekday nearest the 15th`.
    Nearest(u8),
}

/// A time of day, and how plainly it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    /// From midnight. `1 at night` and `25:00` are past the day's end.
    pub minutes: i32,
    /// Whether a word such as `pm` says which half of the day it is in.
    pub marked: bool,
    /// Whether it can be in that half only, as `09:00` and `noon` can.
    pub fixed: bool,
    /// Whether nothing shows it to be a time, as in `mon 9`.
    pub bare: bool,
}

impl Clock {
    /// Whether it may as well be 12 hours later.
    pub fn is_open(self) -> bool {
        !self.marked && !self.fixed && (60..13 * 60).contains(&self.minutes)
    }

    /// The time in that part of the day, unless the two clash, as in `15:00 am`.
    pub(super) fn within(self, part: DayPart) -> Option<Self> {
        let hour = self.minutes / 60;
        let hours = match (part, hour) {
            (DayPart::Nightly, _) => return Some(self),
            (DayPart::Night, 0..=5) => 24,
            (DayPart::Am, 12..) | (DayPart::Pm | DayPart::Night, ..12) if self.marked => return None,
            _ if self.marked => 0,
            (DayPart::Am, 12) => -12,
            (DayPart::Am, 13..) => return None,
            (DayPart::Pm, ..12) | (DayPart::Midday, 1..=6) | (DayPart::Night, 6..=12) => 12,
            _ => 0,
        };
        Some(Self { minutes: self.minutes + hours * 60, marked: true, bare: false, ..self })
    }
}

/// The tokens after `token`, if they begin with it, and else all of them.
pub(super) fn skip(tokens: &[Token], token: Token) -> &[Token] {
    tokens.strip_prefix(&[token]).unwrap_or(tokens)
}

/// The tokens after `,`, `and` or `, and`.
pub(super) fn joint(tokens: &[Token]) -> &[Token] {
    skip(skip(tokens, Token::Comma), Token::And)
}

/// One item or more. `between` passes over what may stand between two, or ends the list.
pub(super) fn list<'a, T>(
    tokens: &'a [Token],
    item: impl Fn(&'a [Token]) -> Parsed<'a, T>,
    between: impl Fn(&'a [Token]) -> Option<&'a [Token]>,
) -> Parsed<'a, Vec<T>> {
    // No field has more values, and a bound keeps the work linear.
    const MOST: usize = 400;
    let (first, mut rest) = item(tokens)?;
    let mut items = vec![first];
    while let Some((next, after)) = between(rest).and_then(&item).filter(|_| items.len() < MOST) {
        items.push(next);
        rest = after;
    }
    Some((items, rest))
}

/// For a list whose items must have a joint between them.
pub(super) fn joined(tokens: &[Token]) -> Option<&[Token]> {
    Some(joint(tokens)).filter(|rest| rest.len() < tokens.len())
}
