//! Changing the agents of a running launchd.

use std::collections::HashSet;

use anyhow::Result;

use super::domain::Domain;
use super::read::Agent;
use super::stem;
use crate::kit::local::folder;
use crate::model::{Change, Resource};
use crate::sys::{Host, fs};

/// What goes is taken away last, so that a failure leaves no job without an agent, unless its name
/// differs from a new one's in case alone: a Mac's disk has one file for both.
pub(super) fn install(host: &Host, changes: &[&Change], done: &mut dyn FnMut(&Change)) -> Result<()> {
    let written = changes.iter().filter(|change| change.after.is_some());
    let written: HashSet<_> = written.map(|change| change.id.to_lowercase()).collect();
    let mut ordered = changes.to_vec();
    ordered.sort_by_cached_key(|change| match &change.after {
        Some(_) => 1,
        None if written.contains(&change.id.to_lowercase()) => 0,
        None => 2,
    });
    for change in ordered {
        install_one(Domain(host), change)?;
        done(change);
    }
    Ok(())
}

fn install_one(domain: Domain, change: &Change) -> Result<()> {
    let Some(path) = change.file() else { return Ok(()) };
    let parsed =
        |resource: &Option<Resource>| resource.as_ref().and_then(|it| Agent::parse(it.text.as_bytes()));
    let (label, old) = (stem(path), parsed(&change.before));
    let old_label = old.as_ref().and_then(Agent::label).unwrap_or(label);
    let Some(after) = &change.after else {
        domain.unload(old_label)?;
        return fs::remove(path);
    };
    let write = || folder::write_public(path, after.text.as_bytes());
    let was_sound = change.before.as_ref().is_some_and(|before| before.defect.is_none());
    // Reloading ends a run that is under way, and new comments don't call for that.
    if was_sound
        && !change.adopts
        && old.as_ref().zip(parsed(&change.after)).is_some_and(|(old, new)| old.value == new.value)
    {
        return write();
    }
    if old_label != label {
        domain.unload(old_label)?;
    }
    domain.unload(label)?;
    if let Err(error) = write() {
        // The old file is whole, and better than no job.
        let _ = was_sound.then(|| domain.load(old_label, path));
        return Err(error);
    }
    domain.load(label, path)
}
