//! From candidates to the jobs and backends of a spec.

use std::collections::HashSet;

use anyhow::{Error, Result};

use super::env_files::{EnvFile, EnvFiles};
use super::layers::{Inherited, hoist};
use super::variables::take_secrets;
use super::write::{self, Parts};
use super::{Existing, ImportContext};
use crate::kit::local::duplicates::Finder;
use crate::kit::recover::former_names;
use crate::model::Name;
use crate::schedule::{Schedule, Timing, Zone};
use crate::scheduler::{BackendConfig, Candidate, Candidates, Kind, Remark, Target, one_or_list};
use crate::schedulers::Instance;
use crate::spec::Job;
use crate::yaml::{Map, Node};

/// The job keys that a new spec says once if all its jobs agree.
const SHARED: [&str; 9] =
    ["workdir", "shell", "env", "secrets", "overlap", "catch_up", "pass_env", "mail", "mail_on"];
/// Options of a spec's backend that a job takes as they are.
const KEPT: [&str; 2] = ["env_file", "runner"];

/// A job as the spec will have it.
pub struct Imported {
    pub name: Name,
    pub from: String,
    pub backend: Name,
    pub timing: Timing,
    /// The variables that hold its secrets, each with what it was.
    pub secrets: Vec<(String, String)>,
    pub notes: Vec<String>,
    pub(super) candidate: Candidate,
    /// Whether its command alone tells its crontab lines, so that it needs no `replaces`.
    pub(super) by_command: bool,
}

impl Imported {
    /// As the spec will have it.
    pub fn command(&self) -> Option<&str> {
        self.candidate.keys.text("command")
    }

    pub fn is_attached(&self) -> bool {
        self.candidate.options.get("attach").is_some()
    }
}

pub struct Draft<'a> {
    pub(super) context: &'a ImportContext<'a>,
    pub project: Name,
    /// The zone in which schedules are written, where that is exact.
    pub zone: Zone,
    pub jobs: Vec<Imported>,
    pub left: Vec<Remark>,
    pub notes: Vec<Remark>,
    pub(super) env_files: EnvFiles,
    /// The keys that the spec has so far.
    top: Map,
    /// Those that the spec doesn't have yet.
    backends: Vec<(Name, Target)>,
}

impl<'a> Draft<'a> {
    pub fn new(context: &'a ImportContext, project: Name, zone: Zone, found: Candidates) -> Self {
        let Candidates { jobs, mut left, notes, marked } = found;
        let known = context.existing.iter().flat_map(|it| &it.spec.jobs);
        let mut taken: HashSet<String> = known.map(|job| job.name.to_lowercase()).collect();
        let is_in_spec = |remark: &Remark| {
            let owner = remark.owner.as_ref().filter(|owner| owner.project == project);
            owner.and_then(|owner| owner.job.as_ref()).is_some_and(|job| taken.contains(&job.to_lowercase()))
        };
        left.retain(|remark| !is_in_spec(remark));
        let mut jobs: Vec<_> = jobs.into_iter().filter(|job| !is_in_spec(&job.remark(""))).collect();
        // What schedplan wrote keeps its name.
        jobs.sort_by_key(|job| job.owner.is_none());

        let env_files = EnvFiles::new(&jobs);
        let top = context.existing.as_ref().and_then(|it| write::top_level(it.text).ok()).unwrap_or_default();
        let mut draft = Self {
            context,
            project,
            zone,
            jobs: Vec::new(),
            left,
            notes,
            env_files,
            top,
            backends: Vec::new(),
        };
        let old = context.existing.iter().flat_map(|it| it.backends);
        let finders: Vec<_> = old.filter_map(|it| Finder::of_replaced(&it.config).ok()).collect();
        for mut job in jobs {
            if let Some(owner) = job.owner.as_ref().filter(|owner| owner.project != draft.project) {
                let project = &owner.project;
                let why = format!(
                    "it belongs to the project `{project}`; in a new spec, `--project {project}` takes it"
                );
                draft.left.push(job.remark(why));
                continue;
            }
            let names_itself = |path: &str| path.contains("$PATH") || path.contains("${PATH}");
            if job.owner.is_none() && job.keys.map("env").text("PATH").is_some_and(names_itself) {
                let why = "its scheduler takes `$PATH` in `PATH` as text, and a spec fills it in; write the folders out, and import again";
                draft.left.push(job.remark(why));
                continue;
            }
            let name = draft.name_for(&job, &taken);
            if !draft.keeps_names(&job, &name) {
                let why = "it would come back under another name, `was` or `stage` than it has; restore it from git";
                draft.left.push(job.remark(why));
                continue;
            }
            let secrets =
                match take_secrets(context, &draft.project, &mut draft.env_files, &marked, &mut job, &name) {
                    Ok(secrets) => secrets,
                    Err(why) => {
                        draft.left.push(job.remark(why));
                        continue;
                    }
                };
            // Where `replaces` has `***` depends on what was known to be a secret when the line was imported.
            let replacing: Vec<_> = finders.iter().filter_map(|it| it.find(job.lines.first()?)).collect();
            if let Some(known) =
                context.backend_for(&job.target).and_then(|it| stand_in(it, &job, &replacing))
            {
                let slots = |timing: &Timing| {
                    timing.unfiltered().after(context.host.now()).take(100).collect::<Vec<_>>()
                };
                let when = if slots(&known.timing) == slots(&job.timing) { "" } else { ", at other times" };
                let why = format!("the spec's job `{}` stands for it already{when}", known.name);
                draft.left.push(job.remark(why));
                continue;
            }
            if let Err(why) = draft.inherited(&job).cleared(&job.keys, &job.options) {
                draft.left.push(job.remark(why));
                continue;
            }
            let prefix = context.backend_for(&job.target).map(|it| it.config.prefix());
            let usual = format!("{}{name}", prefix.unwrap_or_else(|| format!("{}-", draft.project)));
            let by_command = job.known_by.is_some() && job.known_by.as_deref() == job.keys.text("command");
            job.options = job.options.filter(|it| it.name() != "name" || it.value.text() != Some(&usual));
            taken.insert(name.to_lowercase());
            let (backend, timing) = (draft.backend_for(&job), draft.restated(&mut job));
            let (from, notes) = (job.from.clone(), std::mem::take(&mut job.notes));
            draft.jobs.push(Imported {
                name,
                from,
                backend,
                timing,
                secrets,
                notes,
                candidate: job,
                by_command,
            });
        }
        draft
    }

    /// Keeps the jobs at these indices, and leaves the rest.
    pub fn keep(&mut self, chosen: &[usize]) {
        for (index, job) in std::mem::take(&mut self.jobs).into_iter().enumerate() {
            if chosen.contains(&index) {
                self.jobs.push(job);
            } else {
                self.left.push(job.candidate.remark(format!("`{}` wasn't chosen", job.name)));
            }
        }
        self.backends.retain(|(name, _)| self.jobs.iter().any(|job| job.backend == *name));
    }

    fn name_for(&self, job: &Candidate, taken: &HashSet<String>) -> Name {
        let own = job.name.strip_prefix(&format!("{}-", self.project)).filter(|_| job.owner.is_none());
        let wanted = Name::like(own.unwrap_or(&job.name));
        // Some platforms spell `_` as `-`.
        let is_taken = |name: &str| {
            [name.replace('_', "-"), name.replace('-', "_"), name.to_owned()]
                .iter()
                .any(|it| taken.contains(it))
        };
        unused(&wanted, |name| is_taken(&name.to_lowercase()))
    }

    fn backend_for(&mut self, job: &Candidate) -> Name {
        let (context, kind) = (self.context, job.target.kind);
        let known = context.backend_for(&job.target).map(|it| &it.config.name);
        if let Some(name) = known.or(self.new_backend(job)) {
            return name.clone();
        }
        let all = || self.old_backends().chain(self.backends.iter().map(|(name, _)| name));
        let name = job.owner.as_ref().map_or_else(|| Name::like(kind.name), |owner| owner.backend.clone());
        let name = unused(&name, |name| all().any(|known| **known == *name));
        self.backends.push((name.clone(), job.target.clone()));
        name
    }

    fn new_backend(&self, job: &Candidate) -> Option<&Name> {
        self.backends.iter().find(|(_, it)| self.context.is_at(it, &job.target)).map(|(name, _)| name)
    }

    fn old_backends(&self) -> impl Iterator<Item = &Name> {
        self.context.existing.iter().flat_map(|it| &it.spec.backends).map(|backend| &backend.name)
    }

    /// The job's timing in the draft's zone and in words, as far as either is exact.
    fn restated(&self, job: &mut Candidate) -> Timing {
        let own = &job.timing;
        let in_zone = |zone: &Zone| {
            let texts = own.restate(zone)?;
            // Cron as the user typed it is better than cron as schedplan would.
            let is_words = texts.iter().all(|text| text.starts_with(char::is_alphabetic));
            let typed = (*zone == own.zone && !is_words).then(|| own.pattern.clone());
            Some(Timing::new(typed.or_else(|| Schedule::parse(&texts).ok())?, zone.clone()))
        };
        // Dates of its own are on its own clock.
        let is_dated = ["except", "start"].iter().any(|key| job.keys.get(key).is_some());
        in_zone(&self.zone).filter(|_| !is_dated).unwrap_or_else(|| {
            if own.zone != self.zone {
                let note = format!(
                    "no schedule in {} has the same instants all year, so it stays in {}",
                    self.zone, own.zone
                );
                job.notes.push(note);
            }
            in_zone(&own.zone).unwrap_or_else(|| own.clone())
        })
    }

    /// The file from which a local job reads its secrets.
    pub fn env_file(&self, job: &Imported) -> Option<String> {
        let Candidate { target, options, keys, .. } = &job.candidate;
        let takes_one = is_job_option(target.kind, "env_file") && keys.get("secrets").is_some();
        let known = self.context.backend_for(target).and_then(|it| it.config.options.text("env_file"));
        let usual = || format!("~/.config/schedplan/{}.env", self.project);
        takes_one.then(|| options.text("env_file").or(known).map_or_else(usual, str::to_owned))
    }

    /// The whole spec, with these jobs in it.
    pub fn text(&self) -> Result<String> {
        let existing = self.context.existing.as_ref();
        let top = &self.top;
        let mut keys: Vec<Map> = self.jobs.iter().map(|job| job.candidate.keys.clone()).collect();
        let options = |job: &Imported| {
            let needed = job.candidate.options.filter(|it| it.name() != "replaces" || !job.by_command);
            needed.with_some("env_file", self.env_file(job))
        };
        let mut options: Vec<Map> = self.jobs.iter().map(options).collect();
        let mut parts = Parts { backends: self.new_backends(&mut options), ..Parts::default() };
        if let Some(existing) = existing {
            parts.defaults = self.pinned(existing);
        } else if self.jobs.len() > 1 {
            parts.defaults = hoist(&mut keys.iter_mut().collect::<Vec<_>>(), &|key| SHARED.contains(&key));
        }

        let defaults = top.map("defaults");
        let usual_zone =
            defaults.text("timezone").or(top.text("timezone")).and_then(|it| Zone::parse(it).ok());
        let usual_zone = if existing.is_some() { usual_zone } else { Some(self.zone.clone()) };
        let several = self.old_backends().count() + self.backends.len() > 1;
        for ((job, keys), options) in self.jobs.iter().zip(keys).zip(options) {
            let Timing { pattern: schedule, zone, .. } = &job.timing;
            let own = Map::new()
                .with_some("description", keys.get("description").cloned())
                .with("schedule", one_or_list(schedule.texts()))
                .with_some("timezone", (usual_zone.as_ref() != Some(zone)).then(|| zone.name()))
                .with_some("backends", several.then(|| Node::list([&*job.backend]).flow()))
                .overlaid(&keys);
            let written = self.inherited(&job.candidate).cleared(&own, &options).map_err(Error::msg)?;
            parts.jobs.set(&*job.name, written);
        }
        match existing {
            Some(existing) => write::added(existing.text, top, &parts),
            None => Ok(write::whole(
                &self.project,
                former_names(self.project_was().unwrap_or_default()),
                &self.zone,
                &parts,
            )),
        }
    }

    fn inherited(&self, job: &Candidate) -> Inherited {
        let Some(backend) = self.context.backend_for(&job.target) else {
            return Inherited::new(
                &self.top.map("defaults"),
                &self.new_backend(job).map_or("", |name| name),
                &Map::new(),
            );
        };
        let is_inherited = |name: &str| is_job_option(backend.kind, name) && !KEPT.contains(&name);
        let options = backend
            .config
            .options
            .filter(|it| is_inherited(it.name()) && job.options.get("attach").is_none());
        Inherited::new(&self.top.map("defaults"), &backend.config.name, &options)
    }

    /// Each new backend, with the options that its jobs share taken out of `options`.
    fn new_backends(&self, options: &mut [Map]) -> Map {
        let mut all = Map::new();
        for (name, Target { kind, options: own }) in &self.backends {
            let runs = |(job, _): &(&Imported, &mut Map)| job.backend == *name && !job.is_attached();
            let mut theirs: Vec<_> =
                self.jobs.iter().zip(&mut *options).filter(runs).map(|(_, it)| it).collect();
            let shared = hoist(&mut theirs, &|key| is_job_option(kind, key) && own.get(key).is_none());
            for options in theirs {
                *options = options.filter(|entry| own.get(entry.name()) != Some(&entry.value));
            }
            let typed = Map::new().with_some("type", (**name != *kind.name).then_some(kind.name));
            all.set(&**name, write::or_null(typed.overlaid(own).overlaid(&shared)));
        }
        all
    }

    /// A job that names no backend runs on all of them, and must not spread to the new ones.
    fn pinned(&self, existing: &Existing) -> Map {
        let spreads = existing.spec.jobs.iter().any(|job| job.origin.keys.get("backends").is_none());
        let names = Node::list(self.old_backends().map(|name| &**name)).flow();
        Map::new().with_some("backends", (spreads && !self.backends.is_empty()).then_some(names))
    }
}

fn is_job_option(kind: &Kind, name: &str) -> bool {
    kind.job_options.iter().copied().flatten().any(|key| key.name == name)
}

/// `wanted`, with a number after it if it is taken.
fn unused(wanted: &Name, is_taken: impl Fn(&str) -> bool) -> Name {
    let stem = wanted.get(..Name::MAX_LEN - 6).unwrap_or(wanted);
    let numbered = (2..).map(|number| Name::like(&format!("{stem}-{number}")));
    std::iter::once(wanted.clone())
        .chain(numbered)
        .find(|name| !is_taken(name))
        .unwrap_or_else(|| wanted.clone())
}

/// The job of a backend that would take this one over, as one from an earlier import would.
fn stand_in<'a>(backend: &'a Instance, found: &Candidate, replacing: &[&Name]) -> Option<&'a Job> {
    let job = backend.config.jobs.iter().find(|job| {
        let shares =
            |key: &str| job.origin.options.items(key).iter().any(|it| found.options.items(key).contains(it));
        let is_named = |name: &str| {
            backend.config.resource_name(job) == name || BackendConfig::attachment(job) == Some(name)
        };
        let has_command = found.known_by.is_some() && job.command() == found.known_by.as_deref();
        // Several timers may start one service, so there the timer alone tells.
        let has_attachment = found.options.get("replaces").is_none() && shares("attach");
        shares("replaces")
            || replacing.contains(&&job.name)
            || has_command
            || has_attachment
            || found.options.text("name").is_some_and(is_named)
    });
    job.map(|job| &**job)
}

impl Draft<'_> {
    /// The file to which import saves a job's secrets, if it has any and can.
    fn saved_to(&self, job: &Imported) -> Option<&EnvFile> {
        let file = self.env_files.get(job.candidate.options.text("env_file")?)?;
        (!job.secrets.is_empty() && file.can_be_saved(self.context.host)).then_some(file)
    }

    /// Whether someone must give a job's secrets their values.
    pub fn needs_values(&self, job: &Imported) -> bool {
        !job.secrets.is_empty() && self.saved_to(job).is_none()
    }

    /// Writes the values of the jobs' secrets to their files.
    pub fn save_secrets(&self) -> Result<()> {
        let mut files: Vec<_> = self.jobs.iter().filter_map(|job| self.saved_to(job)).collect();
        files.sort_by_key(|file| &file.written);
        files.dedup_by_key(|file| &file.written);
        for file in files {
            self.context.host.check_home()?;
            let jobs = self.jobs.iter().filter(|job| job.candidate.options.is("env_file", &file.written));
            file.save(self.context.host, jobs.flat_map(|job| &job.secrets).map(|(name, _)| name))?;
        }
        Ok(())
    }
}
