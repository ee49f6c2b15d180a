//! One backend of a spec.

use std::path::Path;
use std::sync::Arc;

use crate::model::{Diagnostic, Diagnostics, Name, Resource, Span};
use crate::scheduler::{Backend, BackendConfig, Hosted, Kind, Machine, Profile, Reach, RunsOn};
use crate::spec::{BackendSpec, Job};
use crate::sys::Host;
use crate::yaml::Node;

#[derive(Clone)]
pub struct Instance {
    pub kind: &'static Kind,
    pub config: Arc<BackendConfig>,
    pub backend: Arc<dyn Backend>,
    pub reach: Reach,
    /// What building it earned, to show if it is selected.
    pub warnings: Diagnostics,
    /// The spec's other backends of its type.
    pub siblings: Vec<Arc<BackendConfig>>,
}

impl Instance {
    /// Builds a backend. Errors go to `diagnostics`.
    pub fn new(
        host: &Host,
        kind: &'static Kind,
        project: &Name,
        dir: &Path,
        spec: &BackendSpec,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let config = Arc::new(BackendConfig::new(host, project, dir, spec));
        let mut earned = Diagnostics::default();
        let backend = (kind.build)(config.clone(), host, &mut earned).into();
        let (errors, warnings): (Diagnostics, _) = earned.into_iter().partition(Diagnostic::is_error);
        diagnostics.extend(errors);
        let exports = kind.reach == Reach::Machine && config.path().is_some();
        let reach = if exports { Reach::Repository } else { kind.reach };
        Self { kind, config, backend, reach, warnings, siblings: Vec::new() }
    }

    /// Those of these backends that are of its type, and aren't itself.
    pub fn siblings_among(&self, all: &[Self]) -> Vec<Arc<BackendConfig>> {
        let is_itself = |other: &Self| {
            other.config.name == self.config.name && other.backend.location() == self.backend.location()
        };
        let alike = all.iter().filter(|other| other.kind.name == self.kind.name && !is_itself(other));
        alike.map(|other| other.config.clone()).collect()
    }

    /// What the spec's other backends of its type want.
    pub fn wanted_by_siblings(&self, host: &Host) -> Vec<Resource> {
        let ignored = &mut Diagnostics::default();
        let desired =
            |config: &Arc<_>| (self.kind.build)(Arc::clone(config), host, ignored).desired(host, ignored);
        self.siblings.iter().flat_map(desired).collect()
    }

    /// Whether it is used when `--backend` isn't given.
    pub fn is_default(&self) -> bool {
        self.config.options.flag("default").unwrap_or(true)
    }

    /// The job of this name as this backend runs it, if it does.
    pub fn job(&self, name: &str) -> Option<&Arc<Job>> {
        self.config.job(name)
    }

    /// Where the spec has a job, or else the backend.
    pub fn span_of(&self, job: Option<&Name>) -> &Span {
        job.and_then(|name| self.job(name)).map_or(&self.config.span, |job| &job.origin.span)
    }

    pub fn profile(&self, job: &Job) -> &'static Profile {
        let is_off = |option| self.config.option(job, option).and_then(Node::flag) == Some(false);
        let selected = self.kind.profiles.iter().rfind(|profile| profile.without.is_none_or(is_off));
        selected.unwrap_or(&const { Profile::usual(&[]) })
    }

    pub fn machine(&self) -> Option<&dyn Machine> {
        if let RunsOn::Machine(machine) = self.backend.runs_on() { Some(machine) } else { None }
    }

    pub fn hosted(&self) -> Option<&dyn Hosted> {
        if let RunsOn::Hosted(hosted) = self.backend.runs_on() { Some(hosted) } else { None }
    }

    /// Why this machine can't have it, if so.
    pub fn absent(&self, host: &Host) -> Option<String> {
        self.machine()?.absent(host)
    }

    /// What this machine's scheduler has of its export, as far as that can be read.
    pub fn deployed(&self, host: &Host) -> Vec<Resource> {
        self.machine().and_then(|machine| machine.deployed(host).ok()).unwrap_or_default()
    }
}
