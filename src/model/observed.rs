//! What a backend finds.

use std::collections::BTreeSet;

use super::{Fault, Leftover, Marker, Resource};

/// What a backend found. An apply is refused if this changes after the plan is made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observed {
    pub owned: Vec<Resource>,
    pub foreign: Vec<Foreign>,
    /// Hand-written duplicates of our jobs.
    pub leftovers: Vec<Leftover>,
    /// The markers of other owners in the same place, from which orphans are found.
    pub others: BTreeSet<Marker>,
    /// What would go wrong there if the wanted resources were written. Each is an error in the plan.
    pub obstacles: Vec<Fault>,
    /// The whole of a document that is shared with others. Backed up, if it is no file.
    pub shared: Option<Vec<u8>>,
}

impl Observed {
    /// What `--adopt` would replace.
    pub fn in_the_way(&self) -> impl Iterator<Item = &Resource> {
        self.foreign.iter().filter(|it| it.owner.is_none()).map(|it| &it.resource)
    }

    /// What `--adopt` would remove.
    pub fn duplicates(&self) -> impl Iterator<Item = &Resource> {
        self.leftovers.iter().filter_map(Leftover::resource)
    }
}

/// Something that isn't ours, and has the id of a resource that we want.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Foreign {
    /// Its `job` is the job of ours that it concerns. Plans mask its text.
    pub resource: Resource,
    /// None if it is hand-written. Another owner's is never taken.
    pub owner: Option<Marker>,
}
