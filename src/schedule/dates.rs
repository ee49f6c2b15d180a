//! Local dates: the days with no run, and the start.

use std::fmt;
use std::ops::RangeInclusive;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use serde::{Deserialize, Serialize};

use super::zone::Zone;
use crate::model::Fault;

/// The local dates of `except`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "Vec<String>", try_from = "Vec<String>")]
pub struct Dates(Vec<RangeInclusive<Date>>);

impl Dates {
    /// Adds a date, or `FROM..TO` with both ends.
    pub fn add(&mut self, text: &str) -> Result<(), Fault> {
        let help = "write a date as `2027-01-01`, or a range as `2027-08-01..2027-08-15`";
        let read = |part: &str| {
            date(part.trim()).ok_or_else(|| Fault::new(format!("`{}` is not a date", part.trim()), help))
        };
        let (from, to) = text.split_once("..").unwrap_or((text, text));
        if from.trim().is_empty() != to.trim().is_empty() {
            return Err(Fault::new(format!("the range `{}` needs both ends", text.trim()), help));
        }
        let (mut from, mut to) = (read(from)?, read(to)?);
        if to < from {
            return Err(Fault::new(
                format!("the range `{}` ends before it starts", text.trim()),
                format!("write `{to}..{from}`"),
            ));
        }
        let apart = |end: Date, start: Date| end.tomorrow().is_ok_and(|next| next < start);
        let first = self.0.partition_point(|range| apart(*range.end(), from));
        let beyond = self.0.partition_point(|range| !apart(to, *range.start()));
        for joined in self.0.drain(first..beyond) {
            (from, to) = (from.min(*joined.start()), to.max(*joined.end()));
        }
        self.0.insert(first, from..=to);
        Ok(())
    }

    pub fn contains(&self, date: Date) -> bool {
        self.0.iter().any(|range| range.contains(&date))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The dates as ranges that neither overlap nor touch, in order.
    pub fn ranges(&self) -> &[RangeInclusive<Date>] {
        &self.0
    }

    /// Each range as it is written in a spec.
    pub fn texts(&self) -> Vec<String> {
        let text =
            |(from, to): (Date, Date)| if from == to { from.to_string() } else { format!("{from}..{to}") };
        self.0.iter().map(|range| text((*range.start(), *range.end()))).collect()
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

/// Stricter than `Date::from_str`, which would drop a time or an offset without a word.
fn date(text: &str) -> Option<Date> {
    Date::strptime("%Y-%m-%d", text).ok().filter(|date| date.year() >= 1970)
}

/// The local date or time before which a job doesn't run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Start(DateTime);

impl Start {
    /// Reads `2027-01-01`, `2027-01-01 09:00` or `2027-01-01T09:00:00`.
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let text = text.trim();
        let (day, time) = text.split_once([' ', 'T', 't']).unwrap_or((text, "00:00"));
        let time =
            ["%H:%M", "%H:%M:%S"].into_iter().find_map(|format| Time::strptime(format, time.trim()).ok());
        date(day).zip(time).map(|(day, time)| Self(day.to_datetime(time))).ok_or_else(|| {
            let help =
                "write `2027-01-01` or `2027-01-01 09:00`, with no offset: it is read in the job's time zone";
            Fault::new(format!("`{text}` is not a local date or time"), help)
        })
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

impl From<Start> for String {
    fn from(start: Start) -> Self {
        start.to_string()
    }
}

impl TryFrom<String> for Start {
    type Error = Fault;
    fn try_from(text: String) -> Result<Self, Fault> {
        Self::parse(&text)
    }
}
