//! One job that two backends would run on one machine, in one stage.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Plan, Section};
use crate::backends::{Instance, Reach};
use crate::model::{Diagnostic, Diagnostics, Name};
use crate::runner::JobFile;
use crate::spec::{Job, Spec};
use crate::sys::{Host, fs};

pub(super) fn check(host: &Host, spec: &Spec, plan: &Plan, backends: &[&Instance], found: &mut Diagnostics) {
    let mut first = HashMap::new();
    for (section, instance) in plan.sections.iter().zip(backends) {
        let (setup, is_installed) = (&instance.setup, instance.backend.reach() == Reach::Machine);
        // Whatever is exported to one place is deployed to one machine.
        let machine = (!is_installed).then_some((section.kind, &section.location));
        let elsewhere = Elsewhere::of(host, spec, section, instance, backends);
        for job in
            setup.jobs.iter().filter(|job| job.enabled && instance.backend.platform_name(job).is_none())
        {
            let (name, own) = (&job.name, &setup.name);
            let planned = *first.entry((machine, &setup.lineage.stage, name)).or_insert(own);
            let Some(other) = (planned != own).then(|| planned.clone()).or_else(|| elsewhere.running(job))
            else {
                continue;
            };
            let help = if spec.backends.iter().any(|backend| backend.name == other) {
                "give one of them a `stage`, or list only one in the job's `backends` and apply both"
                    .to_owned()
            } else {
                format!(
                    "if the backend was renamed, give `{own}` the key `was: {other}`; otherwise give it a `stage`, \
                     or run `schedplan destroy --project {} --backend {other}`",
                    spec.project
                )
            };
            let place =
                if is_installed { "on this machine".to_owned() } else { format!("in {}", section.location) };
            let message =
                format!("job `{name}` would run twice {place}: by backend `{other}`, and by `{own}`");
            found.push(Diagnostic::error(message, help).at(&job.origin.place));
        }
    }
}

/// What the project's backends that are outside the plan have left where one of the plan's runs.
struct Elsewhere<'a> {
    /// Their folders of job files.
    folders: Vec<(Name, PathBuf)>,
    /// For each job that is marked in the backend's own place, by which of them.
    marked: HashMap<&'a Name, &'a Name>,
    is_installed: bool,
}

impl<'a> Elsewhere<'a> {
    fn of(
        host: &Host,
        spec: &Spec,
        section: &'a Section,
        instance: &Instance,
        planned: &[&Instance],
    ) -> Self {
        let (setup, is_installed) = (&instance.setup, instance.backend.reach() == Reach::Machine);
        let is_outside = |name: &Name| {
            !planned.iter().any(|it| {
                let is_it = it.setup.name == *name || it.setup.lineage.backend_was.contains(name);
                is_it && it.backend.reach() == instance.backend.reach()
            })
        };
        let mut tops = Vec::new();
        for project in setup.lineage.project_was.iter().chain([&spec.project]) {
            if is_installed {
                let own = JobFile::live_folder(host, project, &setup.name).ok();
                tops.extend(own.as_deref().and_then(Path::parent).map(Path::to_owned));
                tops.push(JobFile::system_folder(host, project));
            } else {
                let files = section.desired.iter().filter_map(|resource| resource.file.as_deref());
                let job_file = files.filter(|file| file.extension().is_some_and(|it| it == "json")).take(1);
                tops.extend(job_file.filter_map(|file| Some(file.ancestors().nth(3)?.join(&**project))));
            }
        }
        let folders = tops.iter().flat_map(|top| fs::list(top).unwrap_or_default());
        let folders = folders.filter_map(|path| Some((Name::parse(path.file_name()?.to_str()?).ok()?, path)));
        let markers =
            section.observed.others.iter().filter(|it| setup.is_of_project(it) && is_outside(&it.backend));
        Self {
            folders: folders.filter(|(name, _)| is_outside(name)).collect(),
            marked: markers.filter_map(|marker| Some((marker.job.as_ref()?, &marker.backend))).collect(),
            is_installed,
        }
        .without_stages(spec)
    }

    /// A marker doesn't tell its stage, but the spec may.
    fn without_stages(mut self, spec: &Spec) -> Self {
        let is_staged =
            |name: &Name| spec.backends.iter().any(|it| it.name == *name && it.lineage.stage.is_some());
        self.marked.retain(|_, backend| !is_staged(backend));
        self
    }

    /// The backend that runs the job in the same stage, under any of its names.
    fn running(&self, job: &Job) -> Option<Name> {
        job.lineage.job_was.iter().chain([&job.name]).find_map(|name| {
            let marked = self.marked.get(name).copied();
            // Exports that share only a folder may be for different machines.
            let folders =
                self.folders.iter().filter(|(backend, _)| self.is_installed || marked == Some(backend));
            let mut files = folders
                .filter_map(|(_, folder)| JobFile::read(&folder.join(format!("{name}.json"))).ok())
                .peekable();
            if files.peek().is_none() {
                return marked.filter(|_| job.lineage.stage.is_none()).cloned();
            }
            files.find(|it| it.job.enabled && it.job.lineage.stage == job.lineage.stage).map(|it| it.backend)
        })
    }
}
