//! Reading the whole spec: its backends, and each job's layers merged for each of them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::calendars::{Calendars, read_file};
use super::include::{self, Files, MAX_JOBS};
use super::read_job::{ACTIONS, read_job};
use super::read_timing::check_calendar_is_used;
use super::shape::check_count;
use super::{BackendSpec, JOB_KEYS, Job, Origin, SPEC_KEYS, Spec, check_keys};
use crate::model::{Code, Diagnostic, Diagnostics, Fault, Name, Source, Span, did_you_mean};
use crate::schedule::Zone;
use crate::sys::threads;
use crate::yaml::{self, Entry, Map, Node, Value};

pub const FILE_NAME: &str = "schedules.yaml";
const VERSION: u32 = 1;
const MAX_BACKENDS: usize = 100;

impl Spec {
    /// The spec in the current folder or the nearest one above it.
    pub fn find() -> Result<Option<PathBuf>> {
        let here = std::env::current_dir().context("can't find the current folder")?;
        let names = |folder: &Path| [folder.join(FILE_NAME), folder.join("schedules.yml")];
        Ok(here.ancestors().flat_map(names).find(|path| path.symlink_metadata().is_ok()))
    }

    /// The folder from which relative paths start.
    pub fn dir(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Reads as much as it can, and adds every fault to `diagnostics`. Nothing may be written from the
    /// result while `diagnostics` has errors.
    pub fn read(path: &Path, source: &Arc<Source>, diagnostics: &mut Diagnostics) -> Option<Self> {
        let dir = path.parent().unwrap_or(path);
        let files =
            Files { read: &|file| read_file(dir, file), list: &|pattern| include::list_files(dir, pattern) };
        Self::read_with(path, source, &files, diagnostics)
    }

    /// As [`read`](Self::read), for a spec whose other files are elsewhere, such as in a commit.
    pub fn read_with(
        path: &Path,
        source: &Arc<Source>,
        files: &Files,
        diagnostics: &mut Diagnostics,
    ) -> Option<Self> {
        let top = top_level(source, diagnostics).map_err(|fault| diagnostics.push(fault)).ok()?;
        let start = Span::new(source, 0..0);
        let mut require = |key: &str, missing: bool, help: &str| {
            if missing {
                let span = top.entry(key).map_or(&start, |entry| &entry.key.span);
                diagnostics.error(span, format!("the spec has no `{key}`"), help);
            }
        };
        require("project", top.get("project").is_none(), "add `project: NAME`; it names what schedplan owns");
        let no_backends = top.get("backends").is_none_or(|node| node.as_map().is_some_and(Map::is_empty));
        require("backends", no_backends, "add `backends:`, and under it where the jobs run");
        require(
            "jobs",
            top.get("jobs").is_none() && top.items("include").is_empty(),
            "add jobs under `jobs:`; to remove every job, write `jobs: {}`",
        );
        let project = top.get("project").and_then(|node| node.parsed(Name::parse, diagnostics));

        let backends = top.map("backends");
        let backends = backends.iter().map(|entry| {
            let (name, options) = named(entry, "a backend", diagnostics);
            BackendSpec { span: entry.key.span.clone(), ..BackendSpec::bare(name, options) }
        });
        let project = project.unwrap_or_else(|| Name::like(""));
        let backends = backends.collect();
        let zone = top.get("timezone").and_then(|node| node.parsed(Zone::parse, diagnostics));
        let mut spec =
            Self { path: path.to_owned(), project, is_new: false, zone, backends, jobs: Vec::new() };

        let mut defaults = spec.layer(&top.map("defaults"), "`defaults`", diagnostics);
        defaults.keys = top.filter(|entry| entry.name() == "timezone").overlaid(&defaults.keys);
        let calendars = Calendars::read(&top.map("calendars"), files.read, diagnostics);
        spec.add_jobs(&top.map("jobs"), &defaults, &calendars, diagnostics);
        let included = include::read(&top, path, files, diagnostics);
        for file in &included {
            let defaults = defaults.under(spec.layer(&file.map("defaults"), "`defaults`", diagnostics));
            spec.add_jobs(&file.map("jobs"), &defaults, &calendars, diagnostics);
        }
        super::naming::read(&mut spec, &top, &included, diagnostics);
        super::heartbeat::settle(&mut spec, diagnostics);
        Some(spec)
    }

    /// Checks the keys of a job or of the defaults, and sets its overrides apart.
    fn layer(&self, keys: &Map, within: &str, diagnostics: &mut Diagnostics) -> Layer {
        check_keys(keys, &[JOB_KEYS], within, diagnostics);
        for node in keys.items("backends") {
            self.check_backend(node.text(), &node.span, diagnostics);
        }
        let mut overrides = Vec::new();
        for entry in keys.map("overrides").iter() {
            self.check_backend(Some(entry.name()), &entry.key.span, diagnostics);
            let all = body(entry, "an override", diagnostics);
            let (keys, options) = (all.filter(is_job_key), all.filter(|entry| !is_job_key(entry)));
            check_keys(&keys, &[JOB_KEYS], within, diagnostics);
            overrides.push(Override { entry: entry.clone(), keys, options });
        }
        Layer { keys: keys.clone(), overrides }
    }

    fn check_backend(&self, name: Option<&str>, span: &Span, diagnostics: &mut Diagnostics) {
        let names = || self.backends.iter().map(|backend| &*backend.name);
        if let Some(name) =
            name.filter(|name| !self.backends.is_empty() && !names().any(|known| known == *name))
        {
            let help = did_you_mean(name, names());
            diagnostics.error(span, format!("the spec has no backend `{name}`"), help);
        }
    }

    fn add_jobs(
        &mut self,
        jobs: &Map,
        defaults: &Layer,
        calendars: &Calendars,
        diagnostics: &mut Diagnostics,
    ) {
        let read =
            |entry: &Entry, diagnostics: &mut _| self.variants(entry, defaults, calendars, diagnostics);
        let all: Vec<_> = threads::shared(jobs.iter().as_slice(), diagnostics, read).flatten().collect();
        for Variants { job, by_backend, calendar } in all {
            if let Some(node) = calendar {
                let variants = by_backend.iter().map(|(_, job)| job).chain([&job]);
                check_calendar_is_used(&node, variants.map(Arc::as_ref), diagnostics);
            }
            by_backend.into_iter().for_each(|(at, job)| self.backends[at].jobs.push(job));
            self.jobs.push(job);
        }
    }

    fn variants(
        &self,
        entry: &Entry,
        defaults: &Layer,
        calendars: &Calendars,
        diagnostics: &mut Diagnostics,
    ) -> Option<Variants> {
        let (name, keys) = named(entry, "a job", diagnostics);
        if !entry.value.is_null() && entry.value.as_map().is_none() {
            // Most likely a job's key that lost its indentation, so what it lacks is no news.
            return None;
        }
        let own = self.layer(&keys, &["job `", &name, "`"].concat(), diagnostics);
        let origin = Origin {
            span: entry.key.span.clone(),
            keys: merge(&defaults.keys, &own.keys),
            options: Map::new(),
        };
        let job = Arc::new(read_job(&self.project, &name, origin, calendars, diagnostics)?);

        let listed = job.origin.keys.get("backends");
        if listed.is_some_and(|node| node.items().is_empty()) {
            let help = "name a backend; to stop the job, write `enabled: false`";
            diagnostics.error(job.span_of("backends"), format!("job `{name}` has no backend"), help);
        } else if listed.is_none() && self.backends.len() > 1 {
            let names = self.backends.iter().map(|backend| &*backend.name).collect::<Vec<_>>().join(", ");
            let message = format!("job `{name}` names no backends, so each of these will run it: {names}");
            let help = "say where it runs with `backends: [NAME]`, on the job or in `defaults`";
            diagnostics.warn(&entry.key.span, Code::EveryBackend, message, help);
        }
        let mut by_backend = Vec::new();
        for (at, backend) in self.backends.iter().enumerate() {
            let is_for_it = |layer: &&Override| layer.entry.name() == &*backend.name;
            let layers: Vec<_> = defaults.overrides.iter().chain(&own.overrides).filter(is_for_it).collect();
            if listed.is_some_and(|node| !node.items().iter().any(|item| item.text() == Some(&backend.name)))
            {
                if let Some(unused) = own.overrides.iter().find(is_for_it) {
                    let message =
                        format!("job `{name}` has an override for `{}`, which doesn't run it", backend.name);
                    let help = "add the backend to the job's `backends`, or remove the override";
                    diagnostics.warn(&unused.entry.key.span, Code::UnusedOverride, message, help);
                }
            } else if layers.is_empty() {
                by_backend.push((at, job.clone()));
            } else {
                let mut origin = job.origin.clone();
                for layer in layers {
                    origin.keys = merge(&origin.keys, &layer.keys);
                    // Nulls stay, to clear the backend's own options later.
                    let cleared = layer.options.filter(|entry| entry.value.is_null());
                    let set = origin.options.overlaid(&layer.options);
                    origin.options = set.iter().chain(cleared.iter()).cloned().collect();
                }
                let variant = read_job(&self.project, &name, origin, calendars, diagnostics);
                by_backend.extend(variant.map(|job| (at, Arc::new(job))));
            }
        }
        let mut layers = std::iter::once(&own.keys).chain(own.overrides.iter().map(|it| &it.keys));
        Some(Variants { job, by_backend, calendar: layers.find_map(|keys| keys.get("calendar")).cloned() })
    }

    /// The zone that people think in: the spec's, else its first job's.
    pub fn main_zone(&self) -> Option<&Zone> {
        self.zone.as_ref().or_else(|| self.jobs.first().map(|job| &job.timing.zone))
    }

    /// The job of this name, or an error that suggests one.
    pub fn job(&self, name: &str) -> Result<&Arc<Job>, Fault> {
        let names = self.jobs.iter().map(|job| &*job.name);
        let job = self.jobs.iter().find(|job| *job.name == *name);
        job.ok_or_else(|| Fault::new(format!("the spec has no job `{name}`"), did_you_mean(name, names)))
    }
}

/// A job as the spec has it, and as each of its backends runs it.
struct Variants {
    job: Arc<Job>,
    /// With each backend's index.
    by_backend: Vec<(usize, Arc<Job>)>,
    /// The `calendar` that it sets for itself, or in an override.
    calendar: Option<Node>,
}

/// The defaults, or a job's own keys.
struct Layer {
    keys: Map,
    overrides: Vec<Override>,
}

impl Layer {
    fn under(&self, upper: Self) -> Self {
        let overrides = self.overrides.iter().cloned().chain(upper.overrides).collect();
        Self { keys: merge(&self.keys, &upper.keys), overrides }
    }
}

#[derive(Clone)]
struct Override {
    /// As it is written, under its backend's name.
    entry: Entry,
    keys: Map,
    options: Map,
}

/// The top-level keys, or the one fault that makes reading on pointless.
fn top_level(source: &Arc<Source>, diagnostics: &mut Diagnostics) -> Result<Map, Diagnostic> {
    let document = yaml::parse(source, diagnostics)?;
    let Some(top) = document.as_map() else {
        let message = if document.is_null() { "the spec is empty" } else { "the spec must be a map of keys" };
        let help = "it needs `project`, `timezone`, `backends` and `jobs`, each with `: ` after it; `schedplan init` writes one";
        return Err(Diagnostic::error(message, help)
            .at(&Span::new(source, document.span.range()))
            .unquoted());
    };
    if let Some(node) =
        top.get("version").filter(|node| node.text().is_some_and(|text| text.parse() != Ok(VERSION)))
    {
        let message = format!("this schedplan reads version {VERSION} of the spec");
        return Err(Diagnostic::error(message, "upgrade schedplan, or remove `version`").at(&node.span));
    }
    check_count(&top.map("jobs"), MAX_JOBS, "jobs")?;
    check_count(&top.map("backends"), MAX_BACKENDS, "backends")?;
    check_keys(&top.filter(|entry| !entry.name().starts_with("x-")), &[SPEC_KEYS], "the spec", diagnostics);
    Ok(top.clone())
}

fn named(entry: &Entry, what: &str, diagnostics: &mut Diagnostics) -> (Name, Map) {
    let name = diagnostics.take(Name::parse(entry.name()), &entry.key.span);
    (name.unwrap_or_else(|| Name::like(entry.name())), body(entry, what, diagnostics))
}

/// The keys under an entry, which may have none.
fn body(entry: &Entry, what: &str, diagnostics: &mut Diagnostics) -> Map {
    if !entry.value.is_null() && entry.value.as_map().is_none() {
        let message = format!("`{}` is read as {what}, and must be a map of keys", entry.name());
        let help = "check its indentation, and put its keys on the lines under it";
        diagnostics.error(&entry.key.span, message, help);
    }
    entry.value.to_map()
}

/// In an override, `secrets` is the job's list of names, or as a map the backend's sources for them.
fn is_job_key(entry: &Entry) -> bool {
    match entry.name() {
        "backends" | "overrides" => false,
        "secrets" => entry.value.as_map().is_none(),
        name => JOB_KEYS.iter().any(|key| key.name == name),
    }
}

/// `upper` over `lower`. An action replaces the one below it, whichever kind that is, and two lists add up.
fn merge(lower: &Map, upper: &Map) -> Map {
    let replaced = |name: &str| {
        ACTIONS.contains(&name)
            && upper.get(name).is_none()
            && ACTIONS.iter().any(|it| upper.get(it).is_some())
    };
    let mut merged = lower.filter(|entry| !replaced(entry.name())).overlaid(upper);
    for key in ["except", "secrets", "tags"] {
        if let (Some(below), Some(own)) = (lower.get(key), upper.get(key)) {
            let mut seen = HashSet::new();
            let items = below
                .items()
                .iter()
                .chain(own.items())
                .filter(|item| seen.insert(item.to_json().to_string()));
            merged.set(key, Node { value: Value::List(items.cloned().collect()), ..own.clone() });
        }
    }
    merged
}
