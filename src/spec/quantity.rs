//! Lengths of time and sizes, as people write them.

use std::fmt;
use std::time::Duration;

use jiff::{SignedDuration, Span, SpanRelativeTo};
use serde::{Deserialize, Serialize};

use crate::model::Fault;

/// A length of time, in whole milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Period(Duration);

impl Period {
    pub const MAX: Self = Self(Duration::from_secs(366 * 86_400));

    /// Reads `30m`, `1h30m`, `2 days` or `PT30S`.
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let lower = text.trim().to_lowercase();
        let span = if lower == "0" { Ok(Span::new()) } else { lower.parse::<Span>() };
        let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        let millis = length.ok().and_then(|length| u64::try_from(length.as_millis()).ok());
        millis
            .map(|millis| Self(Duration::from_millis(millis)))
            .filter(|period| *period <= Self::MAX)
            .ok_or_else(|| {
                Fault::new(
                    format!("`{text}` is not a length of time between 0s and 366d"),
                    "write a number and its unit, such as 45s, 30m, 1h30m, 2d or PT30S",
                )
            })
    }

    pub fn duration(self) -> Duration {
        self.0
    }

    /// In seconds, rounded up.
    pub fn seconds(self) -> u64 {
        self.0.as_secs() + u64::from(self.0.subsec_nanos() > 0)
    }

    pub fn is_zero(self) -> bool {
        self.0.is_zero()
    }
}

impl From<Duration> for Period {
    fn from(duration: Duration) -> Self {
        Self(Duration::new(duration.as_secs(), duration.subsec_millis() * 1_000_000))
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let length = SignedDuration::try_from(self.0).unwrap_or(SignedDuration::MAX);
        f.pad(&format!("{length:#}").replace(' ', ""))
    }
}

impl TryFrom<String> for Period {
    type Error = Fault;

    fn try_from(text: String) -> Result<Self, Fault> {
        Self::parse(&text)
    }
}

impl From<Period> for String {
    fn from(period: Period) -> Self {
        period.to_string()
    }
}

/// Reads `500KB`, `1.5 MB`, `2MiB` or a number of bytes.
pub fn parse_size(text: &str) -> Result<u64, Fault> {
    let lower = text.trim().to_lowercase();
    let number = lower.trim_end_matches(char::is_alphabetic);
    let unit: Option<u32> = match lower.get(number.len()..).unwrap_or("").trim_end_matches('b') {
        "" => Some(1),
        "k" => Some(1_000),
        "m" => Some(1_000_000),
        "g" => Some(1_000_000_000),
        "ki" => Some(1 << 10),
        "mi" => Some(1 << 20),
        "gi" => Some(1 << 30),
        _ => None,
    };
    let bytes = number.trim().parse::<f64>().ok().zip(unit).map(|(number, unit)| number * f64::from(unit));
    bytes.filter(|bytes| (1e3..=1e12).contains(bytes)).map(|bytes| bytes as u64).ok_or_else(|| {
        Fault::new(
            format!("`{text}` is not a size between 1KB and 1000GB"),
            "write it like 500KB, 10MB or 1GiB",
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_of_time_are_read_in_every_spelling_and_written_in_one() {
        for (text, written) in [
            ("90m", "1h30m"),
            ("1H 30M", "1h30m"),
            ("PT30S", "30s"),
            ("2 days", "48h"),
            ("1.5s", "1s500ms"),
            ("0", "0s"),
        ] {
            let period = Period::parse(text).unwrap();
            assert_eq!(period.to_string(), written);
            assert_eq!(Period::parse(written), Ok(period));
        }
        for text in ["30", "-5m", "1 month", "400d", "", "soon"] {
            assert!(Period::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn sizes_take_decimal_and_binary_units() {
        for (text, bytes) in
            [("1 MB", 1_000_000), ("1.5kb", 1500), ("2MiB", 2 << 20), ("4096", 4096), ("10M", 10_000_000)]
        {
            assert_eq!(parse_size(text), Ok(bytes));
        }
        for text in ["10", "MB", "-1MB", "inf", "1,5MB"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
