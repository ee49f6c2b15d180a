//! Cron's five fields, and how a set of values is written in one.

use super::sets::Values;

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
    pub fn star_step(self, values: Values) -> Option<u8> {
        let (low, high) = self.bounds();
        if values == Values::span(low, high) {
            return Some(1);
        }
        // Only the time fields: BusyBox reads the day `*/2` as even days, and Vixie cron as odd ones.
        let step = values.step().filter(|_| matches!(self, Self::Minute | Self::Hour))?;
        let whole_field = values.first()? == 0 && values.last()? + step > high;
        (whole_field && (values.len() > 2 || (self, step) == (Self::Minute, 30))).then_some(step)
    }

    /// The field's comma-separated list.
    pub fn list(self, values: Values) -> String {
        match (self.star_step(values), values.first().zip(values.last())) {
            (Some(1), _) => "*".to_owned(),
            (Some(step), _) => format!("*/{step}"),
            (_, Some((first, last))) if first == last => first.to_string(),
            (_, Some((first, last)))
                if let Some(step @ 2..) = values.step()
                    && values.len() > 4 =>
            {
                format!("{first}-{last}/{step}")
            }
            _ => ranges(values, "-", |value| value.to_string()).join(","),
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
