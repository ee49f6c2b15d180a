//! Every type of backend, and the checks that all of them share.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use crate::model::{Diagnostics, Name, Resource, did_you_mean};
use crate::scheduler::{
    Backend, BackendConfig, Hosted, Kind, Machine, Platform, Profile, Reach, Reader, Scheduler,
};
use crate::spec::{BACKEND_KEYS, BackendSpec, JOB_KEYS, Job, Key, NAME_KEY, Spec, check_keys};
use crate::sys::Host;
use crate::yaml::{Map, Node};

pub const SCHEDULERS: &[Scheduler] = &[
    super::render::SCHEDULER,
    super::github::SCHEDULER,
    super::crontab::SCHEDULER,
    super::systemd::SCHEDULER,
    super::launchd::SCHEDULER,
    super::vercel::SCHEDULER,
    super::eventbridge::SCHEDULER,
    super::kubernetes::SCHEDULER,
    super::airflow::SCHEDULER,
    super::bullmq::SCHEDULER,
    super::cloud_scheduler::SCHEDULER,
    super::cloudflare::SCHEDULER,
];

/// Every type of backend.
pub fn kinds() -> impl Iterator<Item = &'static Kind> + Clone {
    SCHEDULERS.iter().filter_map(|scheduler| scheduler.backend)
}

/// Every scheduler whose files can be read, in the order in which they are offered one.
pub fn readers() -> impl Iterator<Item = (&'static Scheduler, &'static Reader)> {
    SCHEDULERS.iter().filter_map(|scheduler| Some((scheduler, scheduler.reader?)))
}

/// One backend of a spec.
pub struct Instance {
    pub kind: &'static Kind,
    pub config: Arc<BackendConfig>,
    pub backend: Box<dyn Backend>,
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
        let backend = (kind.build)(config.clone(), host, &mut earned);
        let mut warnings = Diagnostics::default();
        earned
            .into_iter()
            .for_each(|one| if one.is_error() { diagnostics.push(one) } else { warnings.push(one) });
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
        self.config.jobs.iter().find(|job| *job.name == *name)
    }

    pub fn profile(&self, job: &Job) -> &'static Profile {
        let is_off = |option| self.config.option(job, option).and_then(Node::flag) == Some(false);
        let selected = self.kind.profiles.iter().rfind(|profile| profile.without.is_none_or(is_off));
        selected.unwrap_or(&Profile { without: None, honours: &[] })
    }

    pub fn machine(&self) -> Option<&dyn Machine> {
        if let Platform::Machine(machine) = self.backend.platform() { Some(machine) } else { None }
    }

    pub fn hosted(&self) -> Option<&dyn Hosted> {
        if let Platform::Hosted(hosted) = self.backend.platform() { Some(hosted) } else { None }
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

impl Kind {
    /// No machine has both systemd and launchd.
    pub fn can_share_a_machine_with(&self, other: &Self) -> bool {
        !matches!([self.name, other.name], ["systemd", "launchd"] | ["launchd", "systemd"])
    }

    /// The keys that a backend of this type takes.
    pub fn backend_keys(&self) -> Vec<&'static [Key]> {
        [&[BACKEND_KEYS], self.options, self.job_options].concat()
    }

    /// The keys that an override for it takes, besides job keys.
    pub fn override_keys(&self) -> Vec<&'static [Key]> {
        [self.job_options, &[self.override_options, &[NAME_KEY]]].concat()
    }
}

/// Builds every backend of a spec, and checks its options and its jobs' keys.
pub fn configure(host: &Host, spec: &Spec, diagnostics: &mut Diagnostics) -> Vec<Instance> {
    let mut instances = Vec::new();
    for backend in &spec.backends {
        let Some(kind) = kind_of(backend, diagnostics) else { continue };
        check_keys(
            &backend.options,
            &kind.backend_keys(),
            &format!("backend `{}`", backend.name),
            diagnostics,
        );
        check_name(&backend.options, "name_prefix", diagnostics);
        let instance = Instance::new(host, kind, &spec.project, spec.dir(), backend, diagnostics);
        for job in &backend.jobs {
            check_override(kind, backend, job, diagnostics);
            crate::kit::size::check(job, diagnostics);
            let listed = job.origin.keys.get("backends").map(|names| names.items().len());
            let shared = || listed.unwrap_or(spec.backends.len()) > 1;
            instance.profile(job).check(&instance.config, job, shared, diagnostics);
        }
        instances.push(instance);
    }
    check_platform_names(&instances, diagnostics);
    let siblings: Vec<_> = instances.iter().map(|one| one.siblings_among(&instances)).collect();
    instances.iter_mut().zip(siblings).for_each(|(one, siblings)| one.siblings = siblings);
    instances
}

/// Two files that declare one service would take turns to overwrite it, whichever of them is applied.
fn check_platform_names(instances: &[Instance], diagnostics: &mut Diagnostics) {
    let mut first = HashMap::new();
    let is_alone = |one: &Instance| instances.iter().filter(|it| it.kind.name == one.kind.name).count() == 1;
    for instance @ Instance { kind, config, .. } in instances.iter().filter(|one| !is_alone(one)) {
        let mut names = config.jobs.iter().filter_map(|job| instance.hosted()?.name_of(job));
        let shared = names.find_map(|name| {
            let other = *first.entry((kind.name, name.clone())).or_insert(&config.name);
            (*other != config.name).then_some((other, name))
        });
        if let Some((other, name)) = shared {
            let message = format!("backends `{other}` and `{}` both make {name}", config.name);
            let help = "give one of them a `stage`, such as `stage: staging`, or its own `name_prefix`";
            diagnostics.error(&config.span, message, help);
        }
    }
}

fn kind_of(backend: &BackendSpec, diagnostics: &mut Diagnostics) -> Option<&'static Kind> {
    let given = backend.options.get("type");
    let name = given.and_then(|node| node.text()).unwrap_or(&backend.name).trim();
    let kind = kinds().find(|kind| kind.name.eq_ignore_ascii_case(name));
    if kind.is_none() {
        let choice = did_you_mean(name, kinds().map(|kind| kind.name));
        let help = if given.is_some() {
            choice
        } else {
            format!("a backend of another name needs `type`; {choice}")
        };
        let span = given.map_or(&backend.span, |node| &node.span);
        diagnostics.error(span, format!("`{name}` is not a type of backend"), help);
    }
    kind
}

fn check_override(kind: &Kind, backend: &BackendSpec, job: &Job, diagnostics: &mut Diagnostics) {
    let options = &job.origin.options;
    if options.is_empty() {
        return;
    }
    let mut known = kind.override_keys();
    let among = |keys: &[&[Key]], name: &str| keys.iter().copied().flatten().any(|key| key.name == name);
    let misplaced = |name: &str| {
        !among(&known, name)
            && (among(&kind.backend_keys(), name) || matches!(name, "backends" | "overrides"))
    };
    for entry in options.iter().filter(|entry| misplaced(entry.name())) {
        let message = format!("`{}` can't be set in a job's override for `{}`", entry.name(), backend.name);
        let help = format!(
            "move it out of `overrides`; for another value of an option, add a second backend with `type: {}`",
            kind.name
        );
        diagnostics.error(&entry.key.span, message, help);
    }
    let rest = options.filter(|entry| !misplaced(entry.name()));
    known.push(JOB_KEYS);
    check_keys(&rest, &known, &format!("the override for `{}`", backend.name), diagnostics);
    check_name(options, "name", diagnostics);
}

/// A resource's name becomes a file's, a unit's and a word in a shell line.
fn check_name(options: &Map, key: &str, diagnostics: &mut Diagnostics) {
    const LONGEST: usize = 128;
    let Some((text, node)) = options.get(key).and_then(|node| Some((node.text()?, node))) else { return };
    let begins_well = text.chars().next().map_or(key == "name_prefix", |first| first.is_ascii_alphanumeric());
    if !begins_well
        || text.len() > LONGEST
        || text.contains(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c))
    {
        let help = format!(
            "use up to {LONGEST} ASCII letters, digits, `-`, `_` and `.`, beginning with a letter or digit"
        );
        diagnostics.error(&node.span, format!("`{key}` can't name a resource"), help);
    }
}
