//! One job that two backends would run on one machine.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Plan, Section};
use crate::model::{Code, Diagnostic, Diagnostics, Lineage, Name, Resource, Severity};
use crate::runner::JobFile;
use crate::scheduler::Reach;
use crate::schedulers::Instance;
use crate::spec::{Job, Spec};
use crate::sys::{Host, fs};

const CHOOSE: &str = "give one of them a `stage`, or list only one in the job's `backends` and apply both";

/// Reports the jobs that two of these backends would run on one machine.
pub fn check_together(backends: &[&Instance], diagnostics: &mut Diagnostics) {
    let mut earlier = HashMap::<_, Vec<&Instance>>::new();
    for instance in backends.iter().filter(|_| backends.len() > 1) {
        // Whatever is exported to one place is deployed to one machine.
        let is_installed = instance.reach == Reach::Machine;
        let machine = (!is_installed).then(|| (instance.kind.name, instance.backend.location()));
        for job in local_jobs(instance) {
            let others = earlier.entry((machine.clone(), &job.lineage.stage, &job.name)).or_default();
            if let Some(other) =
                others.iter().find(|other| other.kind.can_share_a_machine_with(instance.kind))
            {
                diagnostics.push(twice(job, instance, &other.config.name, CHOOSE.to_owned()));
            }
            others.push(instance);
        }
    }
}

fn local_jobs(instance: &Instance) -> impl Iterator<Item = &Arc<Job>> {
    instance.config.jobs.iter().filter(|job| job.enabled && instance.machine().is_some())
}

fn twice(job: &Job, instance: &Instance, other: &Name, help: String) -> Diagnostic {
    let place = match instance.reach {
        Reach::Machine => "on this machine".to_owned(),
        _ => format!("in {}", instance.backend.location()),
    };
    let (name, own) = (&job.name, &instance.config.name);
    let message = format!("job `{name}` would run twice {place}: by backend `{other}`, and by `{own}`");
    Diagnostic::error(message, help).at(&job.origin.span)
}

impl Plan {
    /// Reports the jobs that a backend outside the plan runs too. What an earlier apply left on this machine is a
    /// warning, so that the plan can still be seen, and stops `apply`.
    pub(super) fn check_installed_twice(&mut self, host: &Host, spec: &Spec, diagnostics: &mut Diagnostics) {
        let errors: Vec<_> = self.sections.iter().map(|it| run_elsewhere(host, spec, it, self)).collect();
        for (section, errors) in self.sections.iter_mut().zip(errors) {
            if section.instance.reach == Reach::Machine {
                let severity = Severity::Warning(Code::InstalledTwice);
                diagnostics.extend(errors.iter().map(|it| Diagnostic { severity, ..it.clone() }));
                section.doubles.extend(errors);
            } else {
                diagnostics.extend(errors);
            }
        }
    }
}

fn run_elsewhere(host: &Host, spec: &Spec, section: &Section, plan: &Plan) -> Vec<Diagnostic> {
    let (own, elsewhere) = (&section.backend, LazyCell::new(|| Elsewhere::of(host, spec, section, plan)));
    let error = |job: &Arc<Job>| {
        let other = elsewhere.running(job)?;
        let destroy = format!("run `schedplan destroy --project {} --backend {other}`", spec.project);
        let help = if other != *own && lineage_of(spec, &other).is_some() {
            CHOOSE.to_owned()
        } else if elsewhere.marked.values().any(|marked| **marked == other) {
            format!(
                "if `{own}` is that backend renamed, give it `was: {other}`; otherwise give it a `stage`, or {destroy}"
            )
        } else {
            format!("first {destroy}, or give `{own}` a `stage`")
        };
        Some(twice(job, &section.instance, &other, help))
    };
    local_jobs(&section.instance).filter_map(error).collect()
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
    fn of(host: &Host, spec: &Spec, section: &'a Section, plan: &Plan) -> Self {
        let (config, is_installed) = (&section.instance.config, section.instance.reach == Reach::Machine);
        let mut tops = Vec::new();
        for project in config.lineage.project_was.iter().chain([&spec.project]) {
            if is_installed {
                let own = JobFile::live_folder(host, project, &config.name).ok();
                tops.extend(own.as_deref().and_then(Path::parent).map(Path::to_owned));
                tops.push(JobFile::system_folder(host, project));
            } else {
                let own = job_folders(&section.desired).next();
                tops.extend(own.and_then(|folder| Some(folder.parent()?.with_file_name(&**project))));
            }
        }
        let planned = || plan.sections.iter().flat_map(|it| job_folders(&it.observed.owned));
        let folders = tops.iter().flat_map(|top| fs::list(top).unwrap_or_default());
        let folders = folders.filter(|folder| planned().all(|it| it != folder));

        let is_planned = |name: &Name| {
            let mut here = plan.sections.iter().filter(|it| it.location == section.location);
            here.any(|it| {
                it.backend == *name
                    || lineage_of(spec, &it.backend).is_some_and(|it| it.backend_was.contains(name))
            })
        };
        // A marker doesn't tell its stage, but the spec may.
        let is_staged = |name: &Name| lineage_of(spec, name).is_some_and(|it| it.stage.is_some());
        let markers = section.observed.others.iter().filter(|marker| config.is_of_project(marker));
        let markers = markers.filter(|marker| !is_planned(&marker.backend) && !is_staged(&marker.backend));
        let folders = folders.filter_map(|it| Some((Name::parse(it.file_name()?.to_str()?).ok()?, it)));
        let marked = markers.filter_map(|marker| Some((marker.job.as_ref()?, &marker.backend)));
        Self { folders: folders.collect(), marked: marked.collect(), is_installed }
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

fn job_folders(resources: &[Resource]) -> impl Iterator<Item = &Path> {
    let files = resources.iter().filter_map(|resource| resource.file.as_deref());
    files.filter(|file| file.extension().is_some_and(|it| it == "json")).filter_map(Path::parent)
}

fn lineage_of<'a>(spec: &'a Spec, backend: &Name) -> Option<&'a Lineage> {
    spec.backends.iter().find(|it| it.name == *backend).map(|it| &it.lineage)
}
