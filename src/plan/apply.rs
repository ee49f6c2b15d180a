//! Carrying out a plan.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::diff::{changes, observe};
use super::{Goal, Lock, Plan, Section, backup};
use crate::model::{Change, Fault, Observed};
use crate::scheduler::{Reach, Work};
use crate::sys::Host;

/// How far an apply got.
#[derive(Debug, Default)]
pub struct Progress {
    pub backup: Option<PathBuf>,
    /// The ids of the changes that were made, for each section that was begun.
    done: Vec<HashSet<String>>,
}

impl Progress {
    /// Whether any backend was asked to write.
    pub fn began(&self) -> bool {
        !self.done.is_empty()
    }

    /// Whether a change of the plan's section with this index was made.
    pub fn made(&self, section: usize, change: &Change) -> bool {
        self.done.get(section).is_some_and(|done| done.contains(&change.id))
    }
}

impl Plan {
    /// Stops at the first failure. `tick` hears of each change that is made.
    pub fn apply(&self, host: &Host, _held: &Lock, progress: &mut Progress, tick: &dyn Fn()) -> Result<()> {
        if self.sections.iter().any(|section| section.instance.reach == Reach::Machine) {
            host.check_home()?;
        }
        progress.backup = backup::save(host, self)?;
        for section in self.changed() {
            ensure!(section.read_again(host)?.shared == section.observed.shared, section.stale());
        }
        let mut written = false;
        for section in &self.sections {
            let done = progress.done.push_mut(HashSet::new());
            if !section.changes.is_empty() {
                let applied = section.apply(host, written, &mut |change| {
                    done.insert(change.id.clone());
                    tick();
                });
                applied.with_context(|| format!("can't apply {} ({})", section.backend, section.location))?;
                written = true;
            }
        }
        Ok(())
    }
}

impl Section {
    fn apply(&self, host: &Host, follows_another: bool, done: &mut dyn FnMut(&Change)) -> Result<()> {
        // An earlier backend may have written to the same document.
        let fresh = follows_another.then(|| self.read_again(host)).transpose()?;
        let Self { instance, desired, observed, .. } = self;
        let work = Work { changes: &self.changes, desired, observed: fresh.as_ref().unwrap_or(observed) };
        self.note_file_names(host)?;
        instance.backend.apply(host, &work, done)?;

        if let Some(change) = changes(desired, &observe(host, instance, desired)?, Goal::Spec).first() {
            let defect = change.before.as_ref().and_then(|before| before.defect.as_deref());
            let message = format!("after writing, {} {}", change.id, defect.unwrap_or("isn't as planned"));
            bail!(Fault::new(message, "something else may be editing it: see `schedplan diff`"));
        }
        Ok(())
    }

    /// What is there now, unless what concerns us has changed. Other owners' resources may come and go.
    fn read_again(&self, host: &Host) -> Result<Observed> {
        let (then, now) = (&self.observed, observe(host, &self.instance, &self.desired)?);
        ensure!(
            now.owned == then.owned && now.foreign == then.foreign && now.leftovers == then.leftovers,
            self.stale()
        );
        Ok(now)
    }

    fn stale(&self) -> Fault {
        let message = format!("{} changed after the plan was made", self.location);
        Fault::new(message, "run the command again for a fresh plan")
    }
}
