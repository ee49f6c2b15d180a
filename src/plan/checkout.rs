//! Which spec a backend was last applied from, so that a second checkout doesn't take its jobs.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Plan, Section};
use crate::model::Name;
use crate::runner::JobFile;
use crate::scheduler::Reach;
use crate::spec::{FILE_NAME, project_of};
use crate::sys::Host;
use crate::sys::fs::{self, Access, real};

/// A file that holds the spec's path, and nothing else.
fn note(host: &Host, project: &Name, backend: &Name) -> Result<PathBuf> {
    Ok(host.state_dir(project)?.join("applied-from").join(&**backend))
}

/// The spec that this user last applied a backend from.
pub(super) fn applied_from(host: &Host, project: &Name, backend: &Name) -> Option<PathBuf> {
    let bytes = fs::read(&note(host, project, backend).ok()?).ok()??;
    Some(OsStr::from_bytes(&bytes).into())
}

impl Plan {
    /// Notes that its backends are this spec's. With no note, the job files' `root` stands in.
    pub fn note_checkout(&self, host: &Host, spec: &Path, adopt: bool) {
        for section @ Section { instance, .. } in &self.sections {
            let stays_theirs = !adopt && other_checkout(host, section, spec).is_some();
            if stays_theirs || (section.changes.is_empty() && instance.reach != Reach::Machine) {
                continue;
            }
            for (project, backend) in instance.config.lineage.owners(&self.project, &section.backend) {
                let Ok(path) = note(host, project, backend) else { continue };
                if section.desired.is_empty() || (project, backend) != (&self.project, &section.backend) {
                    let _ = fs::remove(&path);
                } else if applied_from(host, project, backend).as_deref() != Some(spec)
                    && host.check_own(&path).is_ok()
                {
                    let _ = fs::write(&path, spec.as_os_str().as_bytes(), Access::Private);
                }
            }
        }
    }
}

/// The spec, or failing that the folder, that the installed jobs are from, if it is another and still there.
pub(super) fn other_checkout(
    host: &Host,
    Section { instance, observed, .. }: &Section,
    spec: &Path,
) -> Option<PathBuf> {
    let (config, owned) = (&instance.config, &observed.owned);
    if instance.reach != Reach::Machine || owned.is_empty() {
        return None;
    }
    let owners = config.lineage.owners(&config.project, &config.name);
    let mut noted = owners.iter().rev().filter_map(|(project, backend)| applied_from(host, project, backend));
    let mut files = owned.iter().filter(|resource| resource.file.is_some());
    let root = files.find_map(|resource| JobFile::parse(&resource.text).ok()).map(|file| file.root);
    let mut folders =
        owned.iter().flat_map(|resource| resource.text.lines()).filter_map(folder_of_plain_line);
    if let Some(first) = noted.next() {
        // The jobs keep the link that they were applied through, and a deploy may have turned it to here.
        let linked =
            root.or_else(|| folders.next()).zip(first.file_name()).map(|(root, name)| root.join(name));
        let is_ours = is_same_spec(&first, spec) || linked.is_some_and(|it| real(&it) == real(spec));
        return (!is_ours && !is_gone(&first)).then_some(first);
    }
    let given = config.options.text("root").map(|root| config.resolve(root.trim()));
    let is_ours =
        |first: &Path| spec.parent().into_iter().chain(given.as_deref()).any(|it| is_same_folder(first, it));
    if let Some(root) = root {
        return (!is_ours(&root) && !is_gone(&root)).then_some(root);
    }
    // A plain line names only its working folder, which may lie below the project's or anywhere else.
    let mut specs =
        folders.filter_map(|it| it.ancestors().map(|it| it.join(FILE_NAME)).find(|it| it.is_file()));
    specs.next().filter(|first| {
        !first.parent().is_some_and(is_ours)
            && project_of(first).is_some_and(|name| owners.iter().any(|(project, _)| **project == name))
    })
}

/// The folder that a crontab line with `runner: false` changes to.
pub(super) fn folder_of_plain_line(line: &str) -> Option<PathBuf> {
    let (_, rest) = line.split_once(" cd ").filter(|_| !line.starts_with('#'))?;
    shlex::Shlex::new(rest).next().map(PathBuf::from).filter(|folder| folder.is_absolute())
}

/// Whether `spec` is `first`, or stands in its place in a later release.
pub(super) fn is_same_spec(first: &Path, spec: &Path) -> bool {
    let folders = first.parent().zip(spec.parent());
    real(first) == real(spec)
        || (first.file_name() == spec.file_name()
            && folders.is_some_and(|(first, folder)| is_same_folder(first, folder)))
}

pub(super) fn is_same_folder(first: &Path, folder: &Path) -> bool {
    real(first) == real(folder) || replaces_release(folder, first)
}

/// A project that has moved has left nothing to take from.
pub(super) fn is_gone(path: &Path) -> bool {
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
