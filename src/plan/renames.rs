//! Renames that would leave the old jobs running beside the new ones.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use super::checkout::{applied_from, folder_of_plain_line, is_gone, is_same_folder, is_same_spec};
use super::{Goal, Section};
use crate::model::{Change, Diagnostic, Diagnostics, Marker, Name};
use crate::runner::JobFile;
use crate::scheduler::Reach;
use crate::spec::{Spec, find_spec_of};
use crate::sys::{Host, fs, git};

impl Section {
    /// Reports each other project in the backend's place that is this one under an earlier name.
    pub(super) fn refuse_renamed_project(
        &self,
        host: &Host,
        spec: &Spec,
        goal: Goal,
        diagnostics: &mut Diagnostics,
    ) {
        let (config, location) = (&self.instance.config, &self.location);
        let mut others = BTreeMap::<_, Vec<_>>::new();
        for marker in self.observed.others.iter().filter(|it| !it.stopped && !config.is_of_project(it)) {
            others.entry((&marker.project, &marker.backend)).or_default().push(marker);
        }
        others.retain(|owner, markers| !spec.is_new && was_ours(host, spec, self, *owner, markers));
        let beside = if goal == Goal::Nothing { "" } else { &format!(" beside those of `{}`", spec.project) };
        for (old, _) in others.keys() {
            let message =
                format!("{location} holds the jobs of project `{old}`, which would go on running{beside}");
            let help = format!(
                "if the project was renamed, add `was: {old}` beside `project`; if `{old}` is another project, add `was: []`"
            );
            diagnostics.error(&config.span, message, help);
        }
    }

    /// The error for a `destroy` that finds nothing where the project has jobs under a backend that the spec lacks.
    pub(super) fn renamed_backend(&self, host: &Host, spec: &Spec) -> Option<Diagnostic> {
        let (config, location, own) = (&self.instance.config, &self.location, &self.backend);
        let is_lost = |Marker { project, backend, .. }: &&Marker| {
            !spec.backends.iter().any(|it| it.name == *backend || it.lineage.backend_was.contains(backend))
                && applied_from(host, project, backend)
                    .is_none_or(|it| is_gone(&it) || is_same_spec(&it, &spec.path))
        };
        let mut ours = self.observed.others.iter().filter(|it| !it.stopped && config.is_of_project(it));
        let Marker { project, backend: old, .. } = ours.find(is_lost).filter(|_| self.changes.is_empty())?;
        let message = format!("{location} holds the jobs of backend `{old}`, which would go on running");
        let help = format!(
            "if `{own}` is that backend renamed, give it `was: {old}`; otherwise run `schedplan destroy --project {project} --backend {old}`"
        );
        Some(Diagnostic::error(message, help).at(&config.span))
    }

    /// Reports each hosted resource that a rename would replace, because `was` has lost an earlier name.
    pub(super) fn refuse_lost_names(&self, diagnostics: &mut Diagnostics) {
        let (instance, config) = (&self.instance, &self.instance.config);
        let goes_on =
            |it: &&Change| it.before.is_some() && it.after.as_ref().is_some_and(|it| !it.is_placeholder());
        let kept: HashSet<_> = self.changes.iter().filter(goes_on).flat_map(|it| &it.job).collect();
        for change in self.changes.iter().filter(|it| instance.hosted().is_some() && it.stops() && !it.adopts)
        {
            let marker = change.before.as_ref().and_then(|before| Marker::find(&before.text));
            let job = change.job.as_ref().filter(|name| !kept.contains(name)).and_then(|it| instance.job(it));
            let Some((marker, job)) = marker.zip(job) else { continue };
            let is_renamed = marker.project != config.project || marker.job.as_ref() != Some(&job.name);
            let is_named = job.is_attached() || job.origin.options.get("name").is_some();
            if is_renamed && !is_named && !marker.attached {
                let (name, old, new) = (&job.name, &change.id, config.resource_name(job));
                let help = "after a second rename, `was` lists every earlier name, oldest first, as in `was: [first, second]`; \
                    to replace it all the same, apply the rename on its own first";
                diagnostics.error(
                    job.span_of("was"),
                    format!("job `{name}` would have {old} replaced by {new}"),
                    help,
                );
            }
        }
    }
}

/// Markers don't say which spec wrote them, so this goes by the best evidence that there is.
fn was_ours(host: &Host, spec: &Spec, section: &Section, owner: (&Name, &Name), markers: &[&Marker]) -> bool {
    let ((old, backend), config, reach) = (owner, &section.instance.config, section.instance.reach);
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
