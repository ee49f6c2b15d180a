//! A plan's changes as people count them: by job.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::{Edit, PastSlots, Plan, Section, Verb};
use crate::kit::{attached, caption};
use crate::model::{Change, Name, Resource, Summary};

/// All that changes for one job on one backend.
#[derive(Debug)]
pub struct JobPlan<'a> {
    /// None for what the backend's jobs share.
    pub job: Option<&'a Name>,
    pub verb: Verb,
    pub before: Option<Summary>,
    pub after: Option<Summary>,
    /// What has changed in a job that was there before.
    pub edits: &'a [Edit],
    pub past_slots: Option<PastSlots>,
    pub changes: Vec<&'a Change>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counts {
    pub add: usize,
    pub change: usize,
    pub remove: usize,
}

impl Section {
    /// Its changes by job, with what the jobs share last.
    pub fn jobs(&self) -> Vec<JobPlan<'_>> {
        let changed: HashSet<_> = self.changes.iter().map(|change| change.job.as_ref()).collect();
        let (before, after) = (by_job(&self.observed.owned, &changed), by_job(&self.desired, &changed));
        let (mut jobs, mut index) = (Vec::<JobPlan>::new(), HashMap::new());
        for change in &self.changes {
            let job = change.job.as_ref();
            let at = *index.entry(job).or_insert_with(|| {
                // Reading captions is slow enough to be left to the jobs that change.
                let summary = |all: &HashMap<_, Vec<_>>| job.and(all.get(&job))?.iter().find_map(summary_of);
                jobs.push(JobPlan {
                    job,
                    verb: Verb::between(before.contains_key(&job), after.contains_key(&job)),
                    before: summary(&before),
                    after: summary(&after),
                    edits: job.and_then(|job| self.edits.get(job)).map_or(&[], Vec::as_slice),
                    past_slots: job.and_then(|job| self.past_slots.get(job)).copied(),
                    changes: Vec::new(),
                });
                jobs.len() - 1
            });
            let Some(plan) = jobs.get_mut(at) else { continue };
            plan.changes.push(change);
            plan.verb = match (plan.verb, &change.before, &change.after) {
                // Placeholders count for no job, so here a job has nothing else on either side.
                (Verb::Add, Some(_), None) if !after.contains_key(&job) => Verb::Remove,
                (Verb::Add, Some(old), _) if !old.is_placeholder() || !after.contains_key(&job) => {
                    Verb::Change
                }
                (verb, ..) => verb,
            };
        }
        jobs.sort_by_key(|plan| plan.job.is_none());
        jobs
    }
}

fn summary_of(Resource { summary, text, .. }: &&Resource) -> Option<Summary> {
    summary.clone().or_else(|| caption::summary(text)).or_else(|| attached::summary(text))
}

fn by_job<'a>(
    resources: &'a [Resource],
    among: &HashSet<Option<&Name>>,
) -> HashMap<Option<&'a Name>, Vec<&'a Resource>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for resource in resources.iter().filter(|it| among.contains(&it.job.as_ref()) && !it.is_placeholder()) {
        groups.entry(resource.job.as_ref()).or_default().push(resource);
    }
    groups
}

impl Plan {
    /// Jobs, on each backend. What they share counts only where it alone changes.
    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for jobs in self.sections.iter().map(Section::jobs) {
            for plan in jobs.iter().filter(|plan| plan.job.is_some() || jobs.len() == 1) {
                *match plan.verb {
                    Verb::Add => &mut counts.add,
                    Verb::Change => &mut counts.change,
                    Verb::Remove => &mut counts.remove,
                } += 1;
            }
        }
        counts
    }
}
