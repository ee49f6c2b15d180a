//! Renames that would leave the old jobs running beside the new ones.

use std::collections::{BTreeMap, HashSet};

use super::Section;
use super::checkout::{applied_from, is_same};
use crate::backends::{Instance, Reach, Setup};
use crate::model::{Diagnostic, Diagnostics, Marker, Name};
use crate::runner::JobFile;
use crate::spec::{Spec, find_spec_of};
use crate::sys::{Host, git};

/// Reports each other project in the backend's place that is this one under an earlier name.
pub(super) fn check_project(
    host: &Host,
    spec: &Spec,
    section: &Section,
    instance: &Instance,
    found: &mut Diagnostics,
) {
    let mut others = BTreeMap::<_, Vec<_>>::new();
    let is_other = |marker: &&Marker| !instance.setup.is_of_project(marker);
    for marker in section.observed.others.iter().filter(is_other) {
        others.entry((&marker.project, &marker.backend)).or_default().push(marker);
    }
    for ((old, backend), markers) in others {
        if !spec.is_new && was_ours(host, spec, section, instance, (old, backend), &markers) {
            let (location, project) = (&section.location, &spec.project);
            let message = format!(
                "{location} holds the jobs of project `{old}`, which would go on running beside those of `{project}`"
            );
            let help = format!(
                "if the project was renamed, add `was: {old}` beside `project`; if `{old}` is another project, add `was: []`"
            );
            found.push(Diagnostic::error(message, help).at(&instance.setup.place));
        }
    }
}

/// Markers don't say which spec wrote them, so this goes by the best evidence that there is.
fn was_ours(
    host: &Host,
    spec: &Spec,
    section: &Section,
    instance: &Instance,
    (old, backend): (&Name, &Name),
    markers: &[&Marker],
) -> bool {
    let setup = &instance.setup;
    if let Some(first) = applied_from(host, old, backend).filter(|first| first.exists()) {
        if is_same(&first, &spec.path) {
            return true;
        } else if instance.backend.reach() == Reach::Machine || !first.starts_with(&setup.repository) {
            return false;
        }
    }
    let has_no_spec = || find_spec_of(old, &setup.repository).is_none();
    let root = (instance.backend.reach() == Reach::Machine).then(|| installed_root(host, markers)).flatten();
    if root.as_ref().is_some_and(|root| is_same(root, spec.dir())) {
        return has_no_spec();
    }
    // Two projects that are both in place have been living together.
    if !section.observed.owned.is_empty() {
        return false;
    }
    let names: HashSet<_> = markers.iter().filter_map(|marker| marker.job.as_ref()).collect();
    let has_our_job = *backend == *setup.lineage.backend_was.last().unwrap_or(&setup.name)
        && setup
            .jobs
            .iter()
            .flat_map(|job| job.lineage.job_was.iter().chain([&job.name]))
            .any(|it| names.contains(it));
    let is_in_our_reach = match (instance.backend.reach(), &root) {
        (Reach::Repository, _) => section
            .desired
            .iter()
            .filter_map(|it| it.file.as_ref())
            .all(|it| it.starts_with(&setup.repository)),
        (_, Some(root)) => {
            setup.options.text("root").is_some_and(|it| is_same(&setup.resolve(it.trim()), root))
        }
        _ => false,
    };
    let was_committed = || root.is_none() && git::has_held_value(host, &spec.path, "project", old);
    ((has_our_job && is_in_our_reach) || was_committed()) && has_no_spec()
}

/// The project's folder, as the job files behind these markers have it.
fn installed_root(host: &Host, markers: &[&Marker]) -> Option<std::path::PathBuf> {
    markers.iter().find_map(|Marker { project, backend, job, .. }| {
        let name = format!("{}.json", job.as_ref()?);
        let system = JobFile::system_folder(host, project).join(&**backend);
        let mut folders = JobFile::live_folder(host, project, backend).into_iter().chain([system]);
        folders.find_map(|folder| JobFile::read(&folder.join(&name)).ok()).map(|file| file.root)
    })
}

/// Reports each hosted resource that a rename would replace, because `was` has lost an earlier name.
pub(super) fn check_chains(section: &Section, instance: &Instance, found: &mut Diagnostics) {
    let setup = &instance.setup;
    let kept: HashSet<_> = section
        .changes
        .iter()
        .filter(|it| it.before.is_some() && it.after.is_some())
        .filter_map(|it| it.job.as_ref())
        .collect();
    for change in section.changes.iter().filter(|change| change.after.is_none() && !change.adopts) {
        let marker = change.before.as_ref().and_then(|before| Marker::find(&before.text));
        let Some((marker, name)) = marker.zip(change.job.as_ref()).filter(|(_, name)| !kept.contains(name))
        else {
            continue;
        };
        let is_renamed = marker.project != setup.project || marker.job.as_ref() != Some(name);
        let Some(job) = is_renamed.then(|| instance.job(name)).flatten() else { continue };
        let is_named = Setup::attachment(job).is_some() || job.origin.options.get("name").is_some();
        let is_hosted = instance.backend.platform_name(job).is_some();
        if is_hosted && !is_named && !marker.attached {
            let message =
                format!("job `{name}` would have {} replaced by {}", change.id, setup.resource_name(job));
            let help = "after a second rename, `was` lists every earlier name, oldest first, as in `was: [first, second]`; \
                to replace it all the same, apply the rename on its own first";
            found.push(Diagnostic::error(message, help).at(job.place_of("was")));
        }
    }
}
