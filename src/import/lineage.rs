//! The `was` and `stage` of jobs that are read back from their job files.

use super::Draft;
use crate::model::{Lineage, Name};
use crate::scheduler::Candidate;

impl Draft<'_> {
    /// The project's former names, once the spec or one of its new jobs has settled them.
    pub(super) fn project_was(&self) -> Option<&[Name]> {
        let old = self.context.existing.iter().flat_map(|it| it.backends).map(|it| &it.config.lineage);
        let new = self.jobs.iter().filter_map(|job| job.candidate.lineage.as_ref());
        old.chain(new).next().map(|lineage| &*lineage.project_was)
    }

    /// Whether a job that is called `name` in the spec would keep its records, its lock and its resources.
    pub(super) fn keeps_names(&self, job: &Candidate, name: &Name) -> bool {
        let Some(own) = &job.lineage else { return true };
        let old = self.context.backend_for(&job.target).map(|it| &it.config.lineage);
        let beside = self.jobs.iter().map(|it| &it.candidate);
        let mut beside = beside.filter(|it| self.context.is_at(&it.target, &job.target));
        let backend = old.or_else(|| beside.find_map(|it| it.lineage.as_ref()));
        backend.is_none_or(|it| (&it.stage, &it.backend_was) == (&own.stage, &own.backend_was))
            && self.project_was().is_none_or(|was| was == own.project_was)
            && (**name == job.name || *own == Lineage::default())
    }
}
