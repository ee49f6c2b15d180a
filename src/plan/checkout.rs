//! Which spec a backend was last applied from, so that a second checkout doesn't take its jobs.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Plan, Section};
use crate::backends::{Instance, Reach};
use crate::model::{Fault, Name};
use crate::runner::JobFile;
use crate::spec::{FILE_NAME, project_of};
use crate::sys::Host;
use crate::sys::fs::{self, Access};

/// A file that holds the spec's path, and nothing else.
fn note(host: &Host, project: &Name, backend: &Name) -> Result<PathBuf> {
    Ok(host.state_dir(project)?.join("applied-from").join(&**backend))
}

/// The spec that this user last applied a backend from.
pub(super) fn applied_from(host: &Host, project: &Name, backend: &Name) -> Option<PathBuf> {
    let bytes = fs::read(&note(host, project, backend).ok()?).ok()??;
    Some(OsStr::from_bytes(&bytes).into())
}

/// Notes that the plan's backends are this spec's. With no note, the job files' `root` stands in.
pub fn note_checkout(host: &Host, plan: &Plan, spec: &Path, backends: &[&Instance], adopt: bool) {
    for (section, instance) in plan.sections.iter().zip(backends) {
        let (project, backend) = (&plan.project, &section.backend);
        let Ok(path) = note(host, project, backend) else { continue };
        let stays_theirs = !adopt && other_checkout(host, section, instance, spec).is_some();
        let is_idle = section.changes.is_empty() && instance.backend.reach() != Reach::Machine;
        if stays_theirs || is_idle {
            continue;
        } else if section.desired.is_empty() {
            let _ = fs::remove(&path);
        } else if applied_from(host, project, backend).as_deref() != Some(spec) {
            let _ = fs::write(&path, spec.as_os_str().as_bytes(), Access::Private);
        }
    }
}

/// Refuses a plan that changes what another spec has installed on this machine.
pub fn check_checkout(host: &Host, plan: &Plan, spec: &Path, backends: &[&Instance]) -> Result<(), Fault> {
    let changed = plan.sections.iter().zip(backends).filter(|(section, _)| !section.changes.is_empty());
    for (section, instance) in changed {
        if let Some(first) = other_checkout(host, section, instance, spec) {
            let (project, backend, first) = (&plan.project, &section.backend, first.display());
            return Err(Fault::new(
                format!(
                    "the jobs of `{project}` on `{backend}` were applied from {first}, so nothing was written"
                ),
                "run this there, or add --adopt to go on from here; to keep both, give this one another `project`",
            ));
        }
    }
    Ok(())
}

/// The spec, or failing that the folder, that the installed jobs are from, if it is another and still there.
fn other_checkout(host: &Host, section: &Section, instance: &Instance, spec: &Path) -> Option<PathBuf> {
    let (setup, owned) = (&instance.setup, &section.observed.owned);
    if instance.backend.reach() != Reach::Machine || owned.is_empty() {
        return None;
    }
    let owners = setup.lineage.owners(&setup.project, &setup.name);
    let folder = spec.parent()?;
    if let Some(first) =
        owners.iter().rev().find_map(|(project, backend)| applied_from(host, project, backend))
    {
        let is_next_release =
            first.file_name() == spec.file_name() && replaces_release(folder, first.parent()?);
        return (!is_same(&first, spec) && !is_next_release && !is_gone(&first)).then_some(first);
    }
    let is_ours = |first: &Path| {
        let root = setup.options.text("root").map(|root| setup.resolve(root.trim()));
        is_same(first, folder)
            || root.is_some_and(|root| is_same(first, &root))
            || replaces_release(folder, first)
    };
    let mut roots =
        owned.iter().filter_map(|resource| JobFile::parse(&resource.text).ok()).map(|file| file.root);
    if let Some(first) = roots.next() {
        return (!is_ours(&first) && !is_gone(&first)).then_some(first);
    }
    // A line with `runner: false` names only its working folder, which may be anywhere.
    let lines = owned.iter().flat_map(|resource| resource.text.lines());
    let workdirs = lines.filter_map(|line| shlex::Shlex::new(line.split_once(" cd ")?.1).next());
    let specs = workdirs.filter_map(|workdir| {
        Path::new(&workdir).ancestors().map(|it| it.join(FILE_NAME)).find(|it| it.is_file())
    });
    specs.take(1).find(|first| {
        !first.parent().is_some_and(is_ours)
            && project_of(first).is_some_and(|name| owners.iter().any(|(project, _)| **project == name))
    })
}

pub(super) fn is_same(one: &Path, other: &Path) -> bool {
    real(one) == real(other)
}

/// A project that has moved has left nothing to take from.
fn is_gone(path: &Path) -> bool {
    matches!(path.try_exists(), Ok(false))
}

/// Whether a `current` link leads to `folder`, and `first` is the same place in a release beside it.
fn replaces_release(folder: &Path, first: &Path) -> bool {
    let (folder, first) = (real(folder), real(first));
    let mut releases = folder.ancestors().zip(first.ancestors());
    let Some((release, earlier)) = releases.find(|(one, other)| one.file_name() != other.file_name()) else {
        return false;
    };
    let leads_here = |top: &Path| top.join("current").canonicalize().is_ok_and(|target| target == release);
    release.parent() == earlier.parent() && release.ancestors().skip(1).take(2).any(leads_here)
}

/// A path with its links followed, as far as it exists.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
