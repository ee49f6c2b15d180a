//! From candidates to the jobs and backends of a spec.

use std::collections::HashSet;

use super::env_files::EnvFiles;
use super::{ImportContext, write};
use crate::kit::local::duplicates::Finder;
use crate::model::{Lineage, Name};
use crate::schedule::{Schedule, Timing, Zone};
use crate::scheduler::{BackendConfig, Candidate, Candidates, Remark, Target};
use crate::secrets::Marked;
use crate::spec::Job;
use crate::yaml::Map;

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
        self.candidate.is_attached()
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
    pub(super) top: Map,
    pub(super) marked: Marked,
    /// Those that the spec doesn't have yet.
    pub(super) backends: Vec<(Name, Target)>,
}

impl<'a> Draft<'a> {
    pub fn new(context: &'a ImportContext, project: Name, zone: Zone, candidates: Candidates) -> Self {
        let Candidates { jobs, mut left, notes, marked } = candidates;
        let known = context.existing.iter().flat_map(|it| &it.spec.jobs);
        let mut taken: HashSet<String> = known.map(|job| job.name.to_lowercase()).collect();
        let is_in_spec = |remark: &Remark| {
            let owner = remark.owner.as_ref().filter(|owner| owner.project == project);
            owner.and_then(|owner| owner.job.as_ref()).is_some_and(|job| taken.contains(&job.to_lowercase()))
        };
        left.retain(|remark| !is_in_spec(remark));
        let mut waiting: Vec<_> = jobs.into_iter().filter(|job| !is_in_spec(&job.remark(""))).collect();
        // What schedplan wrote keeps its name.
        waiting.sort_by_key(|job| job.owner.is_none());

        let (env_files, jobs, backends) = (EnvFiles::new(&waiting), Vec::new(), Vec::new());
        let top = context.existing.as_ref().and_then(|it| write::top_level(it.text).ok()).unwrap_or_default();
        let mut draft = Self { context, project, zone, jobs, left, notes, env_files, top, marked, backends };
        let finders: Vec<_> =
            context.backends().filter_map(|it| Finder::of_replaced(&it.config).ok()).collect();
        for job in waiting {
            let (name, remark) = (draft.name_for(&job, &taken), job.remark(""));
            match draft.add(job, &name, &finders) {
                Ok(()) => _ = taken.insert(name.to_lowercase()),
                Err(text) => draft.left.push(Remark { text, ..remark }),
            }
        }
        draft
    }

    /// Adds a job, or says why it must be left. `finders` know the lines that the spec's jobs replace.
    fn add(&mut self, mut job: Candidate, name: &Name, finders: &[Finder]) -> Result<(), String> {
        if let Some(project) = job.owner.as_ref().map(|it| &it.project).filter(|it| **it != self.project) {
            return Err(format!(
                "it belongs to the project `{project}`; in a new spec, `--project {project}` takes it"
            ));
        }
        let names_itself = |path: &str| path.contains("$PATH") || path.contains("${PATH}");
        if job.owner.is_none() && job.keys.map("env").text("PATH").is_some_and(names_itself) {
            return Err("its scheduler takes `$PATH` in `PATH` as text, and a spec fills it in; write the folders out, and import again".into());
        }
        if !self.keeps_names(&job, name) {
            return Err(
                "it would come back under another name, `was` or `stage` than it has; restore it from git"
                    .into(),
            );
        }
        let secrets = self.take_secrets(&mut job, name)?;
        let config = self.context.backend_for(&job.target).map(|it| &it.config);
        if let Some(known) = config.and_then(|config| stand_in(config, &job, finders)) {
            let now = self.context.host.now();
            let slots = |timing: &Timing| timing.unfiltered().after(now).take(100).collect::<Vec<_>>();
            let when = if slots(&known.timing) == slots(&job.timing) { "" } else { ", at other times" };
            return Err(format!("the spec's job `{}` stands for it already{when}", known.name));
        }
        self.inherited(&job).cleared(&job.keys, &job.options)?;

        let usual = config.map_or_else(|| format!("{}-", self.project), |it| it.prefix()) + &**name;
        job.options = job.options.filter(|it| it.name() != "name" || it.value.text() != Some(&usual));
        let by_command = job.lines.known_by.as_deref() == Some(job.command());
        let (name, backend, timing) = (name.clone(), self.backend_for(&job), self.restated(&mut job));
        let (from, notes) = (job.from.clone(), std::mem::take(&mut job.notes));
        self.jobs.push(Imported { name, from, backend, timing, secrets, notes, candidate: job, by_command });
        Ok(())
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
        unused(&wanted, |name| {
            let name = name.to_lowercase();
            [name.replace('_', "-"), name.replace('-', "_"), name].iter().any(|it| taken.contains(it))
        })
    }

    /// The backend for a job, which is added if there is none.
    fn backend_for(&mut self, job: &Candidate) -> Name {
        if let Some(name) = self.backend_name(job) {
            return name.clone();
        }
        let all = || self.old_backends().chain(self.backends.iter().map(|(name, _)| name));
        let name = job.owner.as_ref().map_or(Name::like(job.target.kind.name), |it| it.backend.clone());
        let name = unused(&name, |name| all().any(|known| **known == *name));
        self.backends.push((name.clone(), job.target.clone()));
        name
    }

    pub(super) fn backend_name(&self, job: &Candidate) -> Option<&Name> {
        let new = self.backends.iter().find(|(_, it)| self.context.is_at(it, &job.target));
        self.context.backend_for(&job.target).map(|it| &it.config.name).or(new.map(|(name, _)| name))
    }

    pub(super) fn old_backends(&self) -> impl Iterator<Item = &Name> {
        self.context.existing.iter().flat_map(|it| &it.spec.backends).map(|backend| &backend.name)
    }

    /// The project's former names, once the spec or one of its new jobs has settled them.
    pub(super) fn project_was(&self) -> Option<&[Name]> {
        let old = self.context.backends().map(|it| &it.config.lineage);
        let new = self.jobs.iter().filter_map(|job| job.candidate.lineage.as_ref());
        old.chain(new).next().map(|lineage| &*lineage.project_was)
    }

    /// Whether a job that is called `name` in the spec would keep its records, its lock and its resources.
    fn keeps_names(&self, job: &Candidate, name: &Name) -> bool {
        let Some(own) = &job.lineage else { return true };
        let old = self.context.backend_for(&job.target).map(|it| &it.config.lineage);
        let beside = self.jobs.iter().map(|it| &it.candidate);
        let mut beside = beside.filter(|it| self.context.is_at(&it.target, &job.target));
        let backend = old.or_else(|| beside.find_map(|it| it.lineage.as_ref()));
        backend.is_none_or(|it| (&it.stage, &it.backend_was) == (&own.stage, &own.backend_was))
            && self.project_was().is_none_or(|was| was == own.project_was)
            && (**name == job.name || *own == Lineage::default())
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
                let lack = format!("no schedule in {} has the same instants all year", self.zone);
                job.notes.push(format!("{lack}, so it stays in {}", own.zone));
            }
            in_zone(&own.zone).unwrap_or_else(|| own.clone())
        })
    }
}

/// `wanted`, with a number after it if it is taken.
fn unused(wanted: &Name, is_taken: impl Fn(&str) -> bool) -> Name {
    let stem = wanted.get(..Name::MAX_LEN - 6).unwrap_or(wanted);
    let numbered = (2..).map(|number| Name::like(&format!("{stem}-{number}")));
    let mut names = std::iter::once(wanted.clone()).chain(numbered);
    names.find(|name| !is_taken(name)).unwrap_or_else(|| wanted.clone())
}

/// The job of a backend that would take this one over, as one from an earlier import would.
fn stand_in<'a>(config: &'a BackendConfig, new: &Candidate, finders: &[Finder]) -> Option<&'a Job> {
    // Where `replaces` has `***` depends on what was known to be a secret when the line was imported.
    let replacing: Vec<_> = finders.iter().filter_map(|it| it.find(new.lines.texts.first()?)).collect();
    config.jobs.iter().map(|job| &**job).find(|job| {
        let shares = |key| job.origin.options.items(key).iter().any(|it| new.options.items(key).contains(it));
        let is_named = |name| config.resource_name(job) == name || job.attachment() == Some(name);
        let has_command = new.lines.known_by.as_deref().is_some_and(|it| job.command() == Some(it));
        // Several timers may start one service, so there the timer alone tells.
        let has_attachment = new.options.get("replaces").is_none() && shares("attach");
        let replaces = shares("replaces") || replacing.contains(&&job.name);
        replaces || has_command || has_attachment || new.options.text("name").is_some_and(is_named)
    })
}
