//! The slots before now that a plan will make jobs run.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::{Plan, Section};
use crate::model::{Change, Diagnostic, Diagnostics, Name};
use crate::runner::JobFile;
use crate::scheduler::Reach;
use crate::schedulers::Instance;
use crate::spec::CatchUp;
use crate::sys::Host;

#[derive(Clone, Copy, Debug)]
pub struct PastSlots {
    pub count: usize,
    /// Whether the scheduler may have run some of them already, which only it knows.
    pub at_most: bool,
    /// Whether the job's own records or resource are left behind, under another name or stage.
    starts_again: bool,
}

impl std::fmt::Display for PastSlots {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (limit, plural) =
            (if self.at_most { "up to " } else { "" }, if self.count == 1 { "" } else { "s" });
        write!(f, "will run {limit}{} past slot{plural}", self.count)
    }
}

/// For each job that these changes make run any.
pub(super) fn count(
    host: &Host,
    instance: &Instance,
    changes: &[Change],
) -> Result<HashMap<Name, PastSlots>> {
    let mut by_job = HashMap::<_, Vec<_>>::new();
    changes.iter().for_each(|change| by_job.entry(change.job.as_ref()).or_default().push(change));
    let mut all = HashMap::new();
    for job in instance.config.jobs.iter().filter(|job| job.enabled && job.catch_up != CatchUp::None) {
        let Some(changes) = by_job.get(&Some(&job.name)) else { continue };
        let slots = if instance.reach == Reach::Machine {
            let Some(file) = changes.iter().find_map(|it| JobFile::parse(&it.after.as_ref()?.text).ok())
            else {
                continue;
            };
            let before = changes.iter().find_map(|it| JobFile::parse(&it.before.as_ref()?.text).ok());
            let count = file.past_slots(host, before.as_ref().filter(|before| file.continues(before)))?;
            PastSlots { count, at_most: false, starts_again: before.is_some_and(|it| !file.continues(&it)) }
        } else {
            let Some(written) = changes.iter().find(|change| change.after.is_some()) else { continue };
            PastSlots {
                count: instance.hosted().map_or(0, |it| it.past_slots(host, job, written.before.as_ref())),
                at_most: written.before.is_some(),
                starts_again: written.before.is_none() && changes.iter().any(|change| change.after.is_none()),
            }
        };
        all.extend((slots.count > 0).then(|| (job.name.clone(), slots)));
    }
    Ok(all)
}

/// A job that goes while another comes may be one job renamed, whose past slots have all run.
pub(super) fn refuse_replays(plan: &Plan, backends: &[&Instance], diagnostics: &mut Diagnostics) {
    if plan.sections.iter().all(|section| section.past_slots.is_empty()) {
        return;
    }
    let removed: Vec<_> = plan.sections.iter().flat_map(removed_jobs).collect();
    for (section, instance) in plan.sections.iter().zip(backends) {
        let added: HashSet<_> = section
            .jobs()
            .into_iter()
            .filter(|it| it.verb == super::Verb::Add)
            .filter_map(|it| it.job)
            .collect();
        for job in &instance.config.jobs {
            let (name, backend) = (&job.name, &section.backend);
            let Some(slots) = section.past_slots.get(name) else { continue };
            let is_new = job.origin.keys.get("was").is_some_and(|node| node.items().is_empty());
            let old =
                removed.iter().find(|old| **old == name).or(removed.first()).filter(|_| added.contains(name));
            let (cause, help) = match old {
                _ if is_new => continue,
                Some(old) if *old != name => (
                    format!("as job `{old}` is removed"),
                    format!(
                        "if it is that job renamed, give it `was: {old}`; if it is a new job, give it `was: []`"
                    ),
                ),
                Some(_) => (
                    "as it leaves another backend".to_owned(),
                    "move its `start` to its next slot, or give it `was: []` to run them again".to_owned(),
                ),
                None if slots.starts_again => (
                    "as it starts again under another name".to_owned(),
                    "put back the `was`, `name` or `stage` that it had, or move its `start` to its next slot"
                        .to_owned(),
                ),
                None => continue,
            };
            let message =
                format!("job `{name}` {slots} on `{backend}` {cause}, and they may have run already");
            diagnostics.push(Diagnostic::error(message, help).at(&job.origin.span));
        }
    }
}

fn removed_jobs(section: &Section) -> impl Iterator<Item = &Name> {
    section.jobs().into_iter().filter(|plan| plan.verb == super::Verb::Remove).filter_map(|plan| plan.job)
}
