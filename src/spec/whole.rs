//! A valid spec, as data.

use std::path::PathBuf;
use std::sync::Arc;

use super::Job;
use crate::model::{Lineage, Name, Span};
use crate::schedule::Zone;
use crate::yaml::Map;

#[derive(Clone, Debug)]
pub struct Spec {
    /// Absolute.
    pub path: PathBuf,
    pub project: Name,
    /// Whether `was: []` says that the project had no other name.
    pub is_new: bool,
    /// The top-level `timezone`.
    pub zone: Option<Zone>,
    pub backends: Vec<BackendSpec>,
    /// The jobs without their overrides, in the spec's order.
    pub jobs: Vec<Arc<Job>>,
}

impl Spec {
    /// Each job as each of its backends runs it.
    pub(super) fn jobs_by_backend(&self) -> impl Iterator<Item = (&BackendSpec, &Job)> {
        self.backends.iter().flat_map(|backend| backend.jobs.iter().map(move |job| (backend, &**job)))
    }
}

#[derive(Clone, Debug)]
pub struct BackendSpec {
    pub name: Name,
    pub span: Span,
    /// Unchecked, with `type`, `default` and `name_prefix` among them.
    pub options: Map,
    /// The jobs that it runs, with their overrides.
    pub jobs: Vec<Arc<Job>>,
    /// What its jobs' lineages share.
    pub lineage: Lineage,
}

impl BackendSpec {
    /// One that no spec holds, with no jobs.
    pub fn bare(name: Name, options: Map) -> Self {
        Self { name, span: Span::default(), options, jobs: Vec::new(), lineage: Lineage::default() }
    }
}
