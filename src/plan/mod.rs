//! The one plan behind `diff`, `check`, `apply` and `destroy`.

mod adoption;
mod apply;
mod backup;
mod diff;
mod lock;
mod meaning;
mod orphans;
mod summary;

pub use adoption::check_adoption;
pub use apply::{Progress, apply};
pub use diff::{Goal, against_base, compile, make};
pub use lock::Lock;
pub use meaning::Meaning;
pub use orphans::{leftovers, warn_of_orphans};
pub use summary::{Counts, JobPlan, Verb};

use crate::model::{Change, Name, Observed, Resource};

/// Plain data: making a plan writes nothing, and showing one reads nothing.
#[derive(Debug)]
pub struct Plan {
    pub project: Name,
    pub sections: Vec<Section>,
}

/// One backend's part of a plan.
#[derive(Debug)]
pub struct Section {
    pub backend: Name,
    pub kind: &'static str,
    pub location: String,
    pub changes: Vec<Change>,
    desired: Vec<Resource>,
    observed: Observed,
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.sections.iter().all(|section| section.changes.is_empty())
    }

    /// Whether it takes over something hand-written, which needs `--adopt`.
    pub fn adopts(&self) -> bool {
        self.sections.iter().flat_map(|section| &section.changes).any(|change| change.adopts)
    }
}
