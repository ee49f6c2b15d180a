//! Render: cron services in a Blueprint that also holds the user's own.

mod adopt;
mod api;
mod blueprint;
mod command;
mod edit;
mod live;
mod options;
mod placeholder;
mod read;
mod review;
mod runs;
mod starter;
mod trigger;
mod variables;
mod write;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use self::blueprint::Blueprint;
use self::variables::Removed;
use crate::kit::inline::FORCE_VARIABLE;
use crate::kit::{files, host_date, inline};
use crate::model::{Change, Diagnostics, Observed, Resource};
use crate::schedule::{Translation, Zone};
use crate::scheduler::{
    Backend, BackendConfig, Explanation, Feature, Hosted, Kind, Lingering, Profile, Reach, RunsOn, Scheduler,
    Sign, Support, Work,
};
use crate::spec::Job;
use crate::sys::fs::{self, Access};
use crate::sys::{Host, threads};
use crate::yaml::edit::Document;

pub const SCHEDULER: Scheduler = Scheduler {
    reader: Some(&read::READER),
    adopt: Some(adopt::blueprint),
    sign: Some(Sign::Path("render.yaml")),
    first_options: starter::options,
    ..Scheduler::of(&KIND)
};

const KIND: Kind = Kind {
    name: "render",
    summary: "Marked cron services in a Render Blueprint.",
    reach: Reach::Repository,
    options: &[options::BACKEND],
    job_options: &[options::JOB],
    override_options: options::OVERRIDE,
    profiles: &[Profile::usual(&[(Support::Native, NATIVE), (Support::Inline, inline::FEATURES)])],
    usual_places: &[&[]],
    build: |config, _, _| {
        let file = config.path().unwrap_or_else(|| config.dir.join("render.yaml"));
        let scripts = config.resolve(config.options.text("scripts").unwrap_or(options::SCRIPTS).trim());
        Box::new(Render { config, file, scripts, has_previews: OnceLock::new() })
    },
};

const NATIVE: &[Feature] = {
    use Feature::*;
    &[Command, Env, Secrets, OverlapForbid, CatchUpNone]
};

struct Render {
    config: Arc<BackendConfig>,
    /// The Blueprint.
    file: PathBuf,
    /// The folder of scripts, for services with no `rootDir` that leaves it out.
    scripts: PathBuf,
    /// Whether the Blueprint has Render make preview environments.
    has_previews: OnceLock<bool>,
}

/// One of a job's services. A job has several where one expression would wake it too close to a run.
struct CronService {
    pub name: String,
    /// Counted from 1.
    pub part: usize,
    /// One expression, in UTC.
    pub wakes: Translation,
}

impl CronService {
    pub fn expression(&self) -> String {
        self.wakes.expressions.first().map(ToString::to_string).unwrap_or_default()
    }
}

impl Render {
    fn service_name(&self, job: &Job) -> String {
        job.attachment().map_or_else(|| self.config.resource_name(job), str::to_owned)
    }

    fn blueprint(&self) -> Result<Blueprint<'_>> {
        Blueprint::read(self, fs::read(&self.file)?)
    }

    /// A Blueprint that can't be read has no previews here, and fails in `observe`.
    fn is_kept_from_previews(&self, job: &Job) -> bool {
        let read = || {
            let text = fs::read_text(&self.file).ok().flatten().filter(|text| text.contains("previews"));
            text.is_some_and(|text| Document::read("", Some(&text)).is_ok_and(|it| read::has_previews(&it)))
        };
        *self.has_previews.get_or_init(read) && self.config.options_for(job).flag("previews") != Some(true)
    }

    fn is_service(&self, change: &Change) -> bool {
        change.file() == Some(&self.file)
    }
}

impl Backend for Render {
    fn location(&self) -> String {
        self.config.show(&self.file)
    }

    fn runs_on(&self) -> RunsOn<'_> {
        RunsOn::Hosted(self)
    }

    fn desired(&self, host: &Host, diagnostics: &mut Diagnostics) -> Vec<Resource> {
        host_date::warn(&self.config, host, &Zone::utc(), diagnostics);
        let resources =
            |job: &Arc<Job>, diagnostics: &mut _| self.resources(job, &Removed::new(), diagnostics);
        threads::shared(&self.config.jobs, diagnostics, resources).flatten().flatten().collect()
    }

    fn observe(&self, _: &Host, desired: &[Resource]) -> Result<Observed> {
        let mut observed = Observed { shared: fs::read(&self.file)?, ..Observed::default() };
        let blueprint = Blueprint::read(self, observed.shared.clone())?;
        blueprint.observe(desired, &mut observed)?;
        let scripts = desired.iter().filter_map(|it| it.file.as_ref()).filter(|file| **file != self.file);
        let mut folders: BTreeSet<_> = scripts.filter_map(|file| Some(file.parent()?.to_owned())).collect();
        folders.extend(blueprint.marked().iter().flat_map(|(_, service)| self.script_folders(service)));
        folders.insert(self.scripts.clone());
        // Backends with Blueprints of their own share these folders, so a script there is no sign of an orphan.
        let others = observed.others.clone();
        for folder in folders {
            files::observe(&self.config, &folder, &["sh"], desired, &mut observed)?;
        }
        observed.others = others;
        Ok(observed)
    }

    fn apply(&self, _: &Host, work: &Work, done: &mut dyn FnMut(&Change)) -> Result<()> {
        let (services, scripts): (Vec<_>, Vec<_>) = work.changes.iter().partition(|it| self.is_service(it));
        let edit = || Blueprint::read(self, work.observed.shared.clone())?.edited(&services);
        let edited = (!services.is_empty()).then(edit).transpose()?;
        // At no step does the Blueprint name a script that isn't there.
        let (written, removed): (Vec<_>, Vec<_>) =
            scripts.into_iter().cloned().partition(|it| it.after.is_some());
        files::apply(&written, done)?;
        match edited {
            Some(Some(text)) => fs::write(&self.file, text.as_bytes(), Access::Shared)?,
            Some(None) => fs::remove(&self.file)?,
            None => {}
        }
        services.into_iter().for_each(&mut *done);
        files::apply(&removed, done)?;
        // This fails, as it should, for a folder that still holds something.
        removed
            .iter()
            .filter_map(|it| it.file()?.parent())
            .for_each(|folder| drop(std::fs::remove_dir(folder)));
        Ok(())
    }

    fn explain(&self, _: &Host, job: &Job) -> Result<Explanation> {
        let (services, name) = (self.job_services(job)?, self.service_name(job));
        let gate = format!(
            "No one expression is exact, so a gate before the command turns the spare wake-ups away; \
             {FORCE_VARIABLE}=1 opens it."
        );
        let explanation = Explanation::new(services.iter().map(CronService::expression), "UTC")
            .reason("Render takes one expression for a service, in UTC.")
            .reasons(write::why_several(job, &services))
            .reason_if(services.iter().any(|service| !service.wakes.exact), gate);
        if job.is_attached() {
            return Ok(explanation.reason(format!("Only the schedule of the service `{name}` is owned.")));
        }
        let options = self.config.options_for(job);
        Ok(explanation.secrets(job, |secret| variables::home_of(secret, &options, &name)))
    }

    fn review(&self, host: &Host, changes: &[Change], diagnostics: &mut Diagnostics) -> Vec<String> {
        self.warn_of(host, changes, diagnostics);
        self.note_further_services(changes)
    }
}

impl Hosted for Render {
    fn name_of(&self, job: &Job) -> Option<String> {
        Some(format!("the service {}", self.service_name(job)))
    }

    fn folder_of(&self, job: &Job) -> Option<PathBuf> {
        let service = self.config.options_for(job).map("service");
        service.get("rootDir").is_some().then(|| self.root_folder(&service))
    }

    fn lingering(&self) -> Option<&dyn Lingering> {
        Some(self)
    }
}
