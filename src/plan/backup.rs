//! Copies of what an apply is about to replace, where git couldn't give it back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Plan, Section};
use crate::model::Name;
use crate::sys::fs::{self, Access};
use crate::sys::{Host, git};

/// How many backups a project keeps. Those of hand-written things are kept besides, for good.
const KEPT: usize = 50;
const ADOPTED: &str = "-adopted";

/// Saves a backup, and gives its folder if there was anything to save.
pub fn save(host: &Host, plan: &Plan) -> Result<Option<PathBuf>> {
    let (mut copies, mut held) = (BTreeMap::<PathBuf, Vec<u8>>::new(), None);
    for Section { instance, backend, kind, changes, observed, .. } in &plan.sections {
        let (folder, config) = (Path::new(&**backend), &instance.config);
        let mut is_in_git = |file: &PathBuf| {
            file.starts_with(&config.repository)
                && held.get_or_insert_with(|| git::held(host, &config.dir)).contains(file)
        };
        for change in changes {
            let name = match change.file() {
                Some(file) => folder.join(file.strip_prefix(&config.repository).or(file.strip_prefix("/"))?),
                None if observed.shared.is_some() => folder.join(kind),
                None => folder.join(&*Name::like(&change.id)),
            };
            let bytes = match change.file() {
                _ if copies.contains_key(&name) => continue,
                Some(file) if !file.exists() || is_in_git(file) => continue,
                Some(file) => fs::read(file)?,
                None => observed.shared.clone().or_else(|| Some(change.before.clone()?.text.into_bytes())),
            };
            copies.extend(bytes.filter(|bytes| !bytes.is_empty()).map(|bytes| (name, bytes)));
        }
    }
    if copies.is_empty() {
        return Ok(None);
    }
    let all = host.state_dir(&plan.project)?.join("backups");
    host.check_own(&all)?;
    let stamp = host.now().strftime("%Y%m%dT%H%M%S%.6fZ");
    let folder = all.join(format!("{stamp}{}", if plan.adopts() { ADOPTED } else { "" }));
    let saved =
        copies.iter().try_for_each(|(name, bytes)| fs::write(&folder.join(name), bytes, Access::Private));
    saved.context("can't make a backup")?;
    let routine =
        fs::list(&all)?.into_iter().filter(|old| *old != folder && !old.to_string_lossy().ends_with(ADOPTED));
    for old in routine.rev().skip(KEPT - 1) {
        // One that stays is only clutter.
        let _ = std::fs::remove_dir_all(old);
    }
    Ok(Some(folder))
}
