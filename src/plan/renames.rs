//! Renames that would leave the old jobs running beside the new ones.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use super::checkout::{applied_from, folder_of_plain_line, is_gone, is_same_folder, is_same_spec};
use super::{Goal, Section};
use crate::model::{Diagnostic, Diagnostics, Marker, Name};
use crate::runner::JobFile;
use crate::scheduler::{BackendConfig, Reach};
use crate::schedulers::Instance;
use crate::spec::{Spec, find_spec_of};
use crate::sys::{Host, fs, git};

/// Reports each other project in the backend's place that is this one under an earlier name.
pub(super) fn check_project(
    host: &Host,
    spec: &Spec,
    section: &Section,
    instance: &Instance,
    goal: Goal,
    diagnostics: &mut Diagnostics,
) {
    let mut others = BTreeMap::<_, Vec<_>>::new();
    let is_other = |marker: &&Marker| !marker.stopped && !instance.config.is_of_project(marker);
    for marker in section.observed.others.iter().filter(is_other) {
        others.entry((&marker.project, &marker.backend)).or_default().push(marker);
    }
    for ((old, backend), markers) in others {
        if !spec.is_new && was_ours(host, spec, section, instance, (old, backend), &markers) {
            let (location, project) = (&section.location, &spec.project);
            let beside =
                if goal == Goal::Nothing { String::new() } else { format!(" beside those of `{project}`") };
            let message =
                format!("{location} holds the jobs of project `{old}`, which would go on running{beside}");
            let help = format!(
                "if the project was renamed, add `was: {old}` beside `project`; if `{old}` is another project, add `was: []`"
            );
            diagnostics.push(Diagnostic::error(message, help).at(&instance.config.span));
        }
    }
}

/// Reports a `destroy` that finds nothing of a backend where the project has jobs under a name that the spec lacks.
pub(super) fn check_backend(
    host: &Host,
    spec: &Spec,
    section: &Section,
    instance: &Instance,
    diagnostics: &mut Diagnostics,
) {
    let is_lost = |Marker { project, backend, .. }: &&Marker| {
        !spec.backends.iter().any(|it| it.name == *backend || it.lineage.backend_was.contains(backend))
            && applied_from(host, project, backend)
                .is_none_or(|it| is_gone(&it) || is_same_spec(&it, &spec.path))
    };
    let mut ours =
        section.observed.others.iter().filter(|it| !it.stopped && instance.config.is_of_project(it));
    if let Some(Marker { project, backend: old, .. }) =
        ours.find(is_lost).filter(|_| section.changes.is_empty())
    {
        let message =
            format!("{} holds the jobs of backend `{old}`, which would go on running", section.location);
        let help = format!(
            "if `{}` is that backend renamed, give it `was: {old}`; otherwise run `schedplan destroy --project {project} --backend {old}`",
            section.backend
        );
        diagnostics.push(Diagnostic::error(message, help).at(&instance.config.span));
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
    let (config, reach) = (&instance.config, instance.reach);
    if let Some(first) = applied_from(host, old, backend).filter(|first| first.exists()) {
        if is_same_spec(&first, &spec.path) {
            return true;
        } else if reach == Reach::Machine || !first.starts_with(&config.repository) {
            return false;
        }
    }
    let has_no_spec = || find_spec_of(old, &config.repository, &|_| true).is_none();
    let root = (reach == Reach::Machine).then(|| installed_root(host, section, markers)).flatten();
    if root.as_ref().is_some_and(|root| is_same_folder(root, spec.dir())) {
        return has_no_spec();
    }
    // Two projects that are both in place have been living together.
    if !section.observed.owned.is_empty() {
        return false;
    }
    let names: HashSet<_> = markers.iter().filter_map(|marker| marker.job.as_ref()).collect();
    let mut our_names = config.jobs.iter().flat_map(|job| job.lineage.job_was.iter().chain([&job.name]));
    let has_our_job = (*backend == config.name || config.lineage.backend_was.contains(backend))
        && our_names.any(|name| names.contains(name));
    // A project's folder is often renamed with it.
    let may_be_here = |root: &PathBuf| {
        let given = config.options.text("root").map(|given| config.resolve(given.trim()));
        is_gone(root) || given.is_some_and(|given| is_same_folder(root, &given))
    };
    let is_near = match reach {
        Reach::Repository => config.path().is_none_or(|path| path.starts_with(&config.repository)),
        Reach::Machine | Reach::Remote => root.as_ref().is_some_and(may_be_here),
    };
    let was_committed =
        || root.as_ref().is_none_or(may_be_here) && git::has_held_value(host, &spec.path, "project", old);
    ((has_our_job && is_near) || was_committed()) && has_no_spec()
}

/// The project's folder, as the job files or the plain crontab lines behind these markers have it.
fn installed_root(host: &Host, section: &Section, markers: &[&Marker]) -> Option<PathBuf> {
    let table = fs::lossy(section.observed.shared.as_deref().unwrap_or_default());
    markers.iter().find_map(|marker| {
        let (name, project, backend) =
            (format!("{}.json", marker.job.as_ref()?), &marker.project, &marker.backend);
        let system = JobFile::system_folder(host, project).join(&**backend);
        let mut folders = JobFile::live_folder(host, project, backend).into_iter().chain([system]);
        let file = folders.find_map(|folder| JobFile::read(&folder.join(&name)).ok());
        let lines = table.lines().skip_while(|line| Marker::parse(line).as_ref() != Some(marker)).skip(1);
        let mut lines = lines.take_while(|line| Marker::parse(line).is_none() && !line.starts_with("# END"));
        file.map(|file| file.root).or_else(|| lines.find_map(folder_of_plain_line))
    })
}

/// Reports each hosted resource that a rename would replace, because `was` has lost an earlier name.
pub(super) fn check_chains(section: &Section, instance: &Instance, diagnostics: &mut Diagnostics) {
    let config = &instance.config;
    let kept: HashSet<_> = section
        .changes
        .iter()
        .filter(|it| it.before.is_some() && it.after.as_ref().is_some_and(|after| !after.is_placeholder()))
        .filter_map(|it| it.job.as_ref())
        .collect();
    for change in section.changes.iter().filter(|change| change.stops() && !change.adopts) {
        let marker = change.before.as_ref().and_then(|before| Marker::find(&before.text));
        let Some((marker, name)) = marker.zip(change.job.as_ref()).filter(|(_, name)| !kept.contains(name))
        else {
            continue;
        };
        let is_renamed = marker.project != config.project || marker.job.as_ref() != Some(name);
        let Some(job) = is_renamed.then(|| instance.job(name)).flatten() else { continue };
        let is_named = BackendConfig::attachment(job).is_some() || job.origin.options.get("name").is_some();
        if instance.hosted().is_some() && !is_named && !marker.attached {
            let message =
                format!("job `{name}` would have {} replaced by {}", change.id, config.resource_name(job));
            let help = "after a second rename, `was` lists every earlier name, oldest first, as in `was: [first, second]`; \
                to replace it all the same, apply the rename on its own first";
            diagnostics.push(Diagnostic::error(message, help).at(job.span_of("was")));
        }
    }
}
