//! What narrows a pattern of times down to the runs that are wanted.

use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use super::calendar::{Calendar, Step};
use super::dates::{Dates, End, Start};
use super::holidays::RELEASE_YEAR;

/// The keys of a job, besides `schedule` and `timezone`, that decide when it is due. Job files store them
/// under these names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Filter {
    #[serde(default, skip_serializing_if = "Dates::is_empty")]
    pub except: Dates,
    /// `every 2 weeks` is counted from its date.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<Start>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end: Option<End>,
    #[serde(default, skip_serializing_if = "OnDayOff::is_run")]
    pub on_day_off: OnDayOff,
    /// None unless the pattern or `on_day_off` uses it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calendar: Option<Arc<Calendar>>,
}

impl Filter {
    /// Whether none of its keys is set.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether a slot may have an [`Excuse`].
    pub fn may_excuse(&self) -> bool {
        !self.except.is_empty() || self.calendar.is_some()
    }

    /// The first year whose days a job needs if it may make up runs back to its `start`. The interval of its
    /// first run may begin in the year before.
    pub fn first_year_needed(&self) -> i16 {
        self.start.map_or(RELEASE_YEAR, |start| RELEASE_YEAR.min(start.local().year() - 1))
    }

    /// Stores it without the calendar's past years.
    pub(super) fn store<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let calendar = self.calendar.as_ref().map(|it| Arc::new(it.since(self.first_year_needed())));
        Self { calendar, ..self.clone() }.serialize(serializer)
    }
}

/// What becomes of a run that falls on a day off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnDayOff {
    #[default]
    Run,
    Skip,
    /// It moves to the same time on the workday before.
    Before,
    After,
}

impl OnDayOff {
    pub fn is_run(&self) -> bool {
        *self == Self::Run
    }

    pub(super) fn step(self) -> Option<Step> {
        match self {
            Self::Run | Self::Skip => None,
            Self::Before => Some(Step::Back),
            Self::After => Some(Step::Forward),
        }
    }
}

/// Why a slot has no run. It is no failure: the history notes it, and a heartbeat is sent for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Excuse {
    Except,
    /// The day's name, and where the run went if it moved: `Chuseok, moved to 2027-09-13`.
    DayOff(String),
}
