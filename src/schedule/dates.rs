//! Local dates and times in a spec: `start`, `end`, and the ranges of `except`.

use std::fmt;

use jiff::civil::{Date, DateTime, Time, time};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::zone::Zone;
use crate::model::Fault;

const SECOND: SignedDuration = SignedDuration::from_secs(1);
const LAST_SECOND: Time = time(23, 59, 59, 0);

/// Reads `2027-01-01`, `2027-01-01 09:00` or `2027-01-01T09:00:00`, as its first and its last second.
fn seconds(text: &str) -> Option<(DateTime, DateTime)> {
    // Stricter than `Date::from_str`, which would drop a time or an offset without a word.
    let date = |text| Date::strptime("%Y-%m-%d", text).ok().filter(|date| date.year() >= 1970);
    let Some((day, clock)) = text.split_once([' ', 'T', 't']) else {
        return date(text).map(|day| (day.into(), day.to_datetime(LAST_SECOND)));
    };
    let clock =
        ["%H:%M", "%H:%M:%S"].into_iter().find_map(|format| Time::strptime(format, clock.trim()).ok())?;
    let first = date(day)?.to_datetime(clock);
    // Slots are whole minutes, so a time that ends a range takes in its minute.
    Some((first, first.with().second(59).build().ok()?))
}

fn local(text: &str) -> Result<(DateTime, DateTime), Fault> {
    seconds(text.trim()).ok_or_else(|| {
        let help =
            "write `2027-01-01` or `2027-01-01 09:00`, with no offset: it is read in the job's time zone";
        Fault::new(format!("`{}` is not a local date or time", text.trim()), help)
    })
}

/// The local date or time before which a job doesn't run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Start(DateTime);

impl Start {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        local(text).map(|(first, _)| Self(first))
    }

    /// The date and time on the job's wall clock.
    pub fn local(self) -> DateTime {
        self.0
    }

    /// The instant at which a slot at this local time is due.
    pub fn instant(self, zone: &Zone) -> Timestamp {
        zone.tz().to_timestamp(self.0).unwrap_or(Timestamp::MAX)
    }
}

impl fmt::Display for Start {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format = match (self.0.hour(), self.0.minute(), self.0.second()) {
            (0, 0, 0) => "%Y-%m-%d",
            (_, _, 0) => "%Y-%m-%d %H:%M",
            _ => "%Y-%m-%d %H:%M:%S",
        };
        self.0.strftime(format).fmt(f)
    }
}

/// The last local date or minute of something, which is part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct End(DateTime);

impl End {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        local(text).map(|(_, last)| Self(last))
    }

    /// Its last second on the job's wall clock.
    pub fn local(self) -> DateTime {
        self.0
    }

    /// The first local time after it.
    pub fn next(self) -> Start {
        Start(self.0.saturating_add(SECOND))
    }

    /// The first instant after it.
    pub fn beyond(self, zone: &Zone) -> Timestamp {
        self.next().instant(zone)
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.strftime(if self.0.time() == LAST_SECOND { "%Y-%m-%d" } else { "%Y-%m-%d %H:%M" }).fmt(f)
    }
}

/// `FROM..TO` with both ends. It displays as a spec has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub from: Start,
    pub to: End,
}

impl Range {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let help = "write a date as `2027-01-01`, or a range as `2027-08-01..2027-08-15` or \
            `2027-01-09 22:00..2027-01-10 04:00`";
        let read = |part: &str| {
            seconds(part.trim()).ok_or_else(|| Fault::new(format!("`{}` is not a date", part.trim()), help))
        };
        let (from, to) = text.split_once("..").unwrap_or((text, text));
        if from.trim().is_empty() != to.trim().is_empty() {
            return Err(Fault::new(format!("the range `{}` needs both ends", text.trim()), help));
        }
        let range = Self { from: Start(read(from)?.0), to: End(read(to)?.1) };
        if range.to.0 < range.from.0 {
            return Err(Fault::new(
                format!("the range `{}` ends before it starts", text.trim()),
                format!("write `{}..{}`", to.trim(), from.trim()),
            ));
        }
        Ok(range)
    }

    /// Its first and last date, if it is made of whole days.
    pub fn whole_days(self) -> Option<(Date, Date)> {
        let whole = self.from.0.time() == Time::midnight() && self.to.0.time() == LAST_SECOND;
        whole.then(|| (self.from.0.date(), self.to.0.date()))
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (from, to) = (self.from.to_string(), self.to.to_string());
        if from == to { f.write_str(&from) } else { write!(f, "{from}..{to}") }
    }
}

/// The ranges of `except`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "Vec<String>", try_from = "Vec<String>")]
pub struct Dates(Vec<Range>);

impl Dates {
    /// Adds a date, a time, or a range of either.
    pub fn add(&mut self, text: &str) -> Result<(), Fault> {
        let mut new = Range::parse(text)?;
        let first = self.0.partition_point(|range| range.to.next() < new.from);
        let beyond = self.0.partition_point(|range| range.from <= new.to.next());
        for joined in self.0.drain(first..beyond) {
            new = Range { from: new.from.min(joined.from), to: new.to.max(joined.to) };
        }
        self.0.insert(first, new);
        Ok(())
    }

    /// The range that holds an instant in `zone`: its first instant, and the first after it.
    pub(super) fn holding(&self, instant: Timestamp, zone: &Zone) -> Option<(Timestamp, Timestamp)> {
        const LONGEST_JUMP: SignedDuration = SignedDuration::from_hours(24);
        let wall = (!self.is_empty()).then(|| zone.tz().to_datetime(instant))?;
        let first = self.0.partition_point(|range| range.to.0 < wall.saturating_sub(LONGEST_JUMP));
        let near =
            self.0.iter().skip(first).take_while(|range| range.from.0 <= wall.saturating_add(LONGEST_JUMP));
        near.map(|range| (range.from.instant(zone), range.to.beyond(zone)))
            .find(|(begins, resumes)| (*begins..*resumes).contains(&instant))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// In order. They neither overlap nor touch.
    pub fn ranges(&self) -> &[Range] {
        &self.0
    }

    /// Each range as it is written in a spec.
    pub fn texts(&self) -> Vec<String> {
        self.0.iter().map(Range::to_string).collect()
    }
}

impl From<Dates> for Vec<String> {
    fn from(dates: Dates) -> Self {
        dates.texts()
    }
}

impl TryFrom<Vec<String>> for Dates {
    type Error = Fault;
    fn try_from(texts: Vec<String>) -> Result<Self, Fault> {
        let mut dates = Self::default();
        texts.iter().try_for_each(|text| dates.add(text))?;
        Ok(dates)
    }
}

macro_rules! stored_as_text {
    ($($name:ident),*) => {$(
        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.to_string()
            }
        }

        impl TryFrom<String> for $name {
            type Error = Fault;
            fn try_from(text: String) -> Result<Self, Fault> {
                Self::parse(&text)
            }
        }
    )*};
}
stored_as_text!(Start, End);
