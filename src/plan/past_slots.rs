//! The slots before now that a plan will make jobs run.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::{Plan, Section, Verb};
use crate::model::{Diagnostics, Name};
use crate::runner::JobFile;
use crate::scheduler::Reach;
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

impl Section {
    pub(super) fn count_past_slots(&mut self, host: &Host) -> Result<()> {
        let Self { instance, changes, past_slots, .. } = self;
        let mut by_job = HashMap::<_, Vec<_>>::new();
        changes.iter().for_each(|change| by_job.entry(change.job.as_ref()).or_default().push(change));
        for job in instance.config.jobs.iter().filter(|job| job.enabled && job.catch_up != CatchUp::None) {
            let Some(changes) = by_job.get(&Some(&job.name)) else { continue };
            let slots = if instance.reach == Reach::Machine {
                let Some(file) = changes.iter().find_map(|it| JobFile::parse(&it.after.as_ref()?.text).ok())
                else {
                    continue;
                };
                let before = changes.iter().find_map(|it| JobFile::parse(&it.before.as_ref()?.text).ok());
                let count = file.past_slots(host, before.as_ref().filter(|before| file.continues(before)))?;
                PastSlots {
                    count,
                    at_most: false,
                    starts_again: before.is_some_and(|it| !file.continues(&it)),
                }
            } else {
                let Some(written) = changes.iter().find(|change| change.after.is_some()) else { continue };
                PastSlots {
                    count: instance
                        .hosted()
                        .map_or(0, |it| it.past_slots(host, job, written.before.as_ref())),
                    at_most: written.before.is_some(),
                    starts_again: written.before.is_none()
                        && changes.iter().any(|change| change.after.is_none()),
                }
            };
            past_slots.extend((slots.count > 0).then(|| (job.name.clone(), slots)));
        }
        Ok(())
    }
}

impl Plan {
    /// A job that goes while another comes may be one job renamed, whose past slots have all run.
    pub(super) fn refuse_replays(&self, diagnostics: &mut Diagnostics) {
        let removed =
            LazyCell::new(|| Vec::from_iter(self.sections.iter().flat_map(|it| jobs(it, Verb::Remove))));
        for section in self.sections.iter().filter(|section| !section.past_slots.is_empty()) {
            let added: HashSet<_> = jobs(section, Verb::Add).collect();
            for job in &section.instance.config.jobs {
                let (name, backend) = (&job.name, &section.backend);
                let is_new = job.origin.keys.get("was").is_some_and(|node| node.items().is_empty());
                let Some(slots) = section.past_slots.get(name).filter(|_| !is_new) else { continue };
                let old = removed.iter().find(|old| **old == name).or(removed.first());
                let (cause, help) = match old.filter(|_| added.contains(name)) {
                    Some(old) if *old != name => (
                        &*format!("as job `{old}` is removed"),
                        &*format!(
                            "if it is that job renamed, give it `was: {old}`; if it is a new job, give it `was: []`"
                        ),
                    ),
                    Some(_) => (
                        "as it leaves another backend",
                        "move its `start` to its next slot, or give it `was: []` to run them again",
                    ),
                    None if slots.starts_again => (
                        "as it starts again under another name",
                        "put back the `was`, `name` or `stage` that it had, or move its `start` to its next slot",
                    ),
                    None => continue,
                };
                let message =
                    format!("job `{name}` {slots} on `{backend}` {cause}, and they may have run already");
                diagnostics.error(&job.origin.span, message, help);
            }
        }
    }
}

fn jobs(section: &Section, verb: Verb) -> impl Iterator<Item = &Name> {
    section.jobs().into_iter().filter(move |plan| plan.verb == verb).filter_map(|plan| plan.job)
}
