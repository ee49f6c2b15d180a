//! Copies of what an apply is about to replace, where git couldn't give it back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Plan;
use crate::model::Name;
use crate::schedulers::Instance;
use crate::sys::fs::{self, Access};
use crate::sys::{Host, git};

/// How many backups a project keeps. Those of hand-written things are kept besides, for good.
const KEPT: usize = 50;
const ADOPTED: &str = "-adopted";

/// Saves a backup, and gives its folder if there was anything to save.
pub fn save(host: &Host, plan: &Plan, backends: &[&Instance]) -> Result<Option<PathBuf>> {
    let (mut copies, mut held) = (BTreeMap::<PathBuf, Vec<u8>>::new(), None);
    for (section, instance) in plan.sections.iter().zip(backends) {
        let folder = Path::new(&*section.backend);
        for change in &section.changes {
            let (name, bytes) = match (change.file(), &section.observed.shared, &change.before) {
                (Some(file), ..) => {
                    let name = folder
                        .join(file.strip_prefix(&instance.config.repository).or(file.strip_prefix("/"))?);
                    let in_git = || file.starts_with(&instance.config.repository);
                    if copies.contains_key(&name)
                        || !file.exists()
                        || (in_git()
                            && held
                                .get_or_insert_with(|| git::held(host, &instance.config.dir))
                                .contains(file))
                    {
                        continue;
                    }
                    (name, fs::read(file)?)
                }
                (None, Some(_), _) if copies.contains_key(&folder.join(section.kind)) => continue,
                (None, Some(shared), _) => (folder.join(section.kind), Some(shared.clone())),
                (None, None, before) => (
                    folder.join(&*Name::like(&change.id)),
                    before.as_ref().map(|it| it.text.clone().into_bytes()),
                ),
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
