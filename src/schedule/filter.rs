//! What narrows a pattern of times down to the runs that are wanted.

use serde::{Deserialize, Serialize};

use super::dates::{Dates, Start};

/// The keys of a job, besides `schedule` and `timezone`, that decide when it is due. Job files store them
/// under these names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Filter {
    #[serde(default, skip_serializing_if = "Dates::is_empty")]
    pub except: Dates,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<Start>,
}

impl Filter {
    /// Whether it lets every time of the pattern through.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether a slot may have an [`Excuse`].
    pub fn may_excuse(&self) -> bool {
        !self.except.is_empty()
    }
}

/// Why a slot has no run. It is no failure: the history notes it, and a heartbeat is sent for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Excuse {
    Except,
}
