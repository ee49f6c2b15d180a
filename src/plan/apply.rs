//! Carrying out a plan.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::diff::{changes, observe};
use super::{Goal, Lock, Plan, Section, backup, copies};
use crate::model::{Change, Fault, Observed};
use crate::scheduler::{Reach, Work};
use crate::schedulers::Instance;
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

/// Applies a plan to the backends that it was made from, and stops at the first failure.
pub fn apply(
    host: &Host,
    plan: &Plan,
    backends: &[&Instance],
    _held: &Lock,
    progress: &mut Progress,
    tick: &mut dyn FnMut(&Change),
) -> Result<()> {
    if backends.iter().any(|instance| instance.reach == Reach::Machine) {
        host.check_home()?;
    }
    progress.backup = backup::save(host, plan, backends)?;
    let parts = || plan.sections.iter().zip(backends);
    for (section, instance) in parts().filter(|(section, _)| !section.changes.is_empty()) {
        let now = observe(host, instance, &section.desired)?;
        ensure!(
            same_for_us(&now, &section.observed) && now.shared == section.observed.shared,
            stale(section)
        );
    }
    let mut written = false;
    for (section, instance) in parts() {
        let mut done = HashSet::new();
        let result = if section.changes.is_empty() {
            Ok(())
        } else {
            apply_section(host, section, instance, std::mem::replace(&mut written, true), &mut |change| {
                done.insert(change.id.clone());
                tick(change);
            })
        };
        progress.done.push(done);
        result.with_context(|| format!("can't apply {} ({})", section.backend, section.location))?;
    }
    Ok(())
}

fn apply_section(
    host: &Host,
    section: &Section,
    instance: &Instance,
    reread: bool,
    done: &mut dyn FnMut(&Change),
) -> Result<()> {
    // An earlier backend may have written to the same document.
    let fresh = if reread { Some(observe(host, instance, &section.desired)?) } else { None };
    let observed = fresh.as_ref().unwrap_or(&section.observed);
    ensure!(same_for_us(observed, &section.observed), stale(section));
    copies::note_names(host, section, instance);
    instance.backend.apply(
        host,
        &Work { changes: &section.changes, desired: &section.desired, observed },
        done,
    )?;

    let left = changes(&section.desired, &observe(host, instance, &section.desired)?, Goal::Spec);
    if let Some(change) = left.first() {
        let defect = change.before.as_ref().and_then(|before| before.defect.as_deref());
        let message = format!("after writing, {} {}", change.id, defect.unwrap_or("isn't as planned"));
        bail!(Fault::new(message, "something else may be editing it: see `schedplan diff`"));
    }
    Ok(())
}

/// Other owners' resources may come and go, unless they share a document with ours.
fn same_for_us(a: &Observed, b: &Observed) -> bool {
    a.owned == b.owned && a.foreign == b.foreign && a.leftovers == b.leftovers
}

fn stale(section: &Section) -> Fault {
    Fault::new(
        format!("{} changed after the plan was made", section.location),
        "run the command again for a fresh plan",
    )
}
