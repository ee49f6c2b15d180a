//! What the spec gives one backend.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::model::{
    Diagnostic, Fault, Foreign, FoundBy, Leftover, Lineage, Marker, Name, Observed, Resource, Span,
};
use crate::spec::{BackendSpec, Job};
use crate::sys::{Host, fs, git};
use crate::yaml::{Map, Node};

#[derive(Clone, Debug)]
pub struct BackendConfig {
    pub project: Name,
    /// The backend's name.
    pub name: Name,
    /// The spec's folder, absolute.
    pub dir: PathBuf,
    /// The top of the repository that holds the spec, else the spec's folder.
    pub repository: PathBuf,
    /// Their shapes are checked, but [`Kind::build`](super::Kind::build) runs even if that failed.
    pub options: Map,
    /// The backend's name in the spec.
    pub span: Span,
    pub jobs: Vec<Arc<Job>>,
    /// What its jobs' lineages share.
    pub lineage: Lineage,
    /// For each name in a job's `was`, the job.
    renamed: HashMap<Name, Name>,
    home: Option<PathBuf>,
}

impl BackendConfig {
    pub fn new(host: &Host, project: &Name, dir: &Path, backend: &BackendSpec) -> Self {
        let former = |job: &Arc<Job>| {
            job.lineage.job_was.iter().map(|old| (old.clone(), job.name.clone())).collect::<Vec<_>>()
        };
        Self {
            project: project.clone(),
            name: backend.name.clone(),
            dir: dir.to_owned(),
            repository: git::root(dir).to_owned(),
            options: backend.options.clone(),
            span: backend.span.clone(),
            jobs: backend.jobs.clone(),
            lineage: backend.lineage.clone(),
            renamed: backend.jobs.iter().flat_map(former).collect(),
            home: host.home().ok(),
        }
    }

    pub fn job(&self, name: &str) -> Option<&Arc<Job>> {
        self.jobs.iter().find(|job| *job.name == *name)
    }

    /// The backend's options under the job's override.
    pub fn options_for(&self, job: &Job) -> Map {
        self.options.overlaid(&job.origin.options)
    }

    /// The backend's own options, then each job's override.
    pub fn given_options(&self) -> impl Iterator<Item = &Map> {
        std::iter::once(&self.options).chain(self.jobs.iter().map(|job| &job.origin.options))
    }

    /// One of [`Self::options_for`].
    pub fn option<'a>(&'a self, job: &'a Job, key: &str) -> Option<&'a Node> {
        if job.origin.options.entry(key).is_some() { &job.origin.options } else { &self.options }.get(key)
    }

    /// Where the spec sets one of the backend's options; failing that, the backend's name.
    pub fn span_of(&self, option: &str) -> &Span {
        self.options.get(option).map_or(&self.span, |node| &node.span)
    }

    /// What goes before a job's name in its resource's.
    pub fn prefix(&self) -> String {
        let usual = || self.lineage.lasting_name(&self.project, "");
        self.options.text("name_prefix").map_or_else(usual, str::to_owned)
    }

    /// The name of a job's resource, before any platform's spelling: ASCII letters, digits, `-`, `_` and `.`.
    pub fn resource_name(&self, job: &Job) -> String {
        job.origin
            .options
            .text("name")
            .map_or_else(|| format!("{}{}", self.prefix(), job.lineage.first_job(&job.name)), str::to_owned)
    }

    pub fn marker(&self, job: Option<&Name>) -> Marker {
        Marker::new(&self.project, &self.name, job)
    }

    /// Whether a marker is this backend's, under its present names or those in `was`.
    pub fn owns(&self, marker: &Marker) -> Result<bool, Fault> {
        let is_backend = marker.backend == self.name || self.lineage.backend_was.contains(&marker.backend);
        if is_backend && self.is_of_project(marker) {
            marker.check_version().map(|()| true)
        } else {
            Ok(false)
        }
    }

    pub fn is_of_project(&self, marker: &Marker) -> bool {
        marker.project == self.project || self.lineage.project_was.contains(&marker.project)
    }

    /// What a job that had this name is called now.
    pub fn present_name(&self, job: &Name) -> Name {
        self.renamed.get(job).unwrap_or(job).clone()
    }

    /// The present name of the job that one of our markers names.
    pub fn job_of(&self, marker: &Marker) -> Option<Name> {
        marker.job.as_ref().map(|job| self.present_name(job))
    }

    /// The marker and a word to readers, for the first comment of a generated text.
    pub fn banner(&self, job: Option<&Name>) -> String {
        self.marker(job).banner()
    }

    pub fn placeholder_banner(&self, job: Option<&Name>) -> String {
        self.marker(job).stopped().banner()
    }

    /// The error for a schedule that this backend can't keep.
    pub fn unschedulable(&self, job: &Job, why: Fault) -> Diagnostic {
        let message = format!("backend `{}` can't schedule job `{}`: {}", self.name, job.name, why.message);
        Diagnostic::error(message, why.help).at(job.span_of("schedule"))
    }

    /// A path of this machine as the spec writes it: absolute, from `~`, or from the spec's folder.
    pub fn resolve(&self, path: &str) -> PathBuf {
        match (path.strip_prefix("~/"), &self.home) {
            (Some(rest), Some(home)) => fs::join(home, rest),
            _ => fs::join(&self.dir, path),
        }
    }

    /// The `path` option, if it is set.
    pub fn path(&self) -> Option<PathBuf> {
        self.options.text("path").map(|path| self.resolve(path.trim()))
    }

    /// A path as plans show it: from the spec's folder inside the repository, else from `~`.
    pub fn show(&self, path: &Path) -> String {
        // Most paths lie below the spec or the home folder, and text is much quicker to compare than components.
        let below = |top: &Path| {
            let rest =
                path.as_os_str().as_bytes().strip_prefix(top.as_os_str().as_bytes())?.strip_prefix(b"/")?;
            let is_tidy = !rest.split(|byte| *byte == b'/').any(|part| matches!(part, b"" | b"."));
            str::from_utf8(rest).ok().filter(|_| is_tidy)
        };
        let has_top = self.repository.parent().is_some();
        if let Some(rest) = below(&self.dir).filter(|_| has_top) {
            return rest.to_owned();
        }
        let inside = has_top && path.starts_with(&self.repository);
        if let Some(rest) = self.home.as_deref().and_then(below).filter(|_| !inside) {
            return ["~/", rest].concat();
        }
        let at_home = || Some(Path::new("~").join(path.strip_prefix(self.home.as_ref()?).ok()?));
        let shown =
            if inside { fs::relative(&self.dir, path) } else { at_home().unwrap_or_else(|| path.to_owned()) };
        if shown.as_os_str().is_empty() { ".".to_owned() } else { shown.display().to_string() }
    }

    /// A resource that is a whole file.
    pub fn file(&self, job: Option<&Name>, path: PathBuf, text: String) -> Resource {
        Resource::new(self.show(&path), job, Some(path), text)
    }

    /// Something hand-written that runs the resource's `job` too.
    pub fn duplicate(&self, resource: Resource) -> Leftover {
        Leftover::new(resource.id.clone(), FoundBy::Command { backend: self.name.clone(), resource })
    }

    /// Files something that is there under its owner. `wanted` is the desired resource with the same id.
    pub fn classify(
        &self,
        there: Resource,
        marker: Option<Marker>,
        wanted: Option<&Resource>,
        into: &mut Observed,
    ) -> Result<()> {
        if let Some(marker) = &marker {
            if self.owns(marker)? {
                into.owned.push(Resource { job: self.job_of(marker), ..there });
                return Ok(());
            }
            // Another owner's placeholder runs nothing, and gives way to a job that needs its name.
            if let Some(wanted) = wanted.filter(|_| marker.stopped && marker.check_version().is_ok()) {
                into.owned.push(Resource { job: wanted.job.clone(), ..there });
                return Ok(());
            }
            into.others.insert(marker.clone());
        }
        if let Some(wanted) = wanted {
            let resource = Resource { job: wanted.job.clone(), ..there };
            into.foreign.push(Foreign { resource, owner: marker });
        }
        Ok(())
    }
}
