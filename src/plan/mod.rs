//! The one plan behind `diff`, `check`, `apply` and `destroy`.

mod adoption;
mod apply;
mod backup;
mod checkout;
mod copies;
mod deployed;
mod diff;
mod doubles;
mod earlier;
mod edits;
mod lock;
mod moved_runs;
mod namesakes;
mod orphans;
mod past_slots;
mod placeholders;
mod project;
mod renames;
mod summary;

pub use apply::Progress;
pub use diff::{against_base, compile, make, make_for};
pub use doubles::check_together;
pub use edits::Edit;
pub use lock::Lock;
pub use orphans::{owners, warn_of_orphans};
pub use past_slots::PastSlots;
pub use project::{Project, continues};
pub use summary::{Counts, JobPlan};

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::model::{Change, Diagnostic, Name, Observed, Resource};
use crate::schedulers::Instance;

/// What a plan leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The spec. What is in the way is shown as taken over, with a warning that this needs `--adopt`.
    Spec,
    /// The spec, with hand-written duplicates removed too.
    Adopting,
    /// Nothing owned.
    Nothing,
}

#[derive(Clone, Copy, Debug)]
pub struct Aim {
    pub goal: Goal,
    /// Whether placeholders that have been committed are dropped.
    pub prune: bool,
}

impl From<Goal> for Aim {
    fn from(goal: Goal) -> Self {
        Self { goal, prune: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    Add,
    Change,
    Remove,
}

impl Verb {
    pub fn of(change: &Change) -> Self {
        Self::between(change.before.is_some(), change.after.is_some())
    }

    fn between(before: bool, after: bool) -> Self {
        match (before, after) {
            (false, _) => Self::Add,
            (true, true) => Self::Change,
            (true, false) => Self::Remove,
        }
    }
}

/// Making a plan writes nothing, and showing one reads nothing.
pub struct Plan {
    pub project: Name,
    pub sections: Vec<Section>,
}

/// One backend's part of a plan.
pub struct Section {
    pub instance: Instance,
    pub backend: Name,
    pub kind: &'static str,
    pub location: String,
    pub changes: Vec<Change>,
    /// What the user should know even where nothing changes, such as that a placeholder can be dropped.
    pub notes: Vec<String>,
    past_slots: HashMap<Name, PastSlots>,
    edits: HashMap<Name, Vec<Edit>>,
    /// What would run twice: a job that another backend has installed too, or a run that a day off moves.
    doubles: Vec<Diagnostic>,
    desired: Arc<Vec<Resource>>,
    observed: Observed,
}

impl Plan {
    /// The sections that have something to write.
    pub fn changed(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(|section| !section.changes.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.changed().next().is_none()
    }

    /// Whether it takes over something hand-written, which needs `--adopt`.
    pub fn adopts(&self) -> bool {
        self.sections.iter().flat_map(|section| &section.changes).any(|change| change.adopts)
    }
}

/// A job's texts, by id.
type Texts<'a> = BTreeMap<&'a str, &'a str>;

fn texts_by_job(resources: &[Resource]) -> HashMap<&Name, Texts<'_>> {
    let mut jobs = HashMap::<_, Texts>::new();
    for resource in resources.iter().filter(|resource| !resource.is_placeholder()) {
        if let Some(job) = &resource.job {
            jobs.entry(job).or_default().insert(&resource.id, &resource.text);
        }
    }
    jobs
}
