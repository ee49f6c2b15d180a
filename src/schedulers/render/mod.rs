//! Render: cron services in a Blueprint that also holds the user's own.

mod adopt;
mod api;
mod blueprint;
mod live;
mod options;
mod read;
mod review;
mod service;
mod starter;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use self::blueprint::Blueprint;
use crate::kit::files;
use crate::model::{Change, Diagnostics, Observed, Resource};
use crate::scheduler::{
    Backend, BackendConfig, Explanation, Feature, Kind, Live, Profile, Reach, Scheduler, Sign, Support, Work,
};
use crate::spec::Job;
use crate::sys::Host;
use crate::sys::fs::{self, Access};

pub const SCHEDULER: Scheduler = Scheduler {
    reader: Some(&read::READER),
    sign: Some(Sign::Path("render.yaml")),
    first_options: starter::options,
    ..Scheduler::of(&KIND)
};

const KIND: Kind = Kind {
    name: "render",
    summary: "Marked cron services in a Render Blueprint.",
    options: &[options::BACKEND],
    job_options: &[options::JOB],
    override_options: options::OVERRIDE,
    profiles: &[PROFILE],
    usual_places: &[&[]],
    build: |config, _, _| Box::new(Render::new(config)),
};

const PROFILE: Profile = {
    use Feature::*;
    Profile {
        when: "",
        honours: &[
            (Support::Native, &[Command, Env, Secrets, OverlapForbid, CatchUpNone]),
            (
                Support::Inline,
                &[
                    Http,
                    Shell,
                    Workdir,
                    Disabled,
                    Except,
                    Start,
                    Feature::End,
                    Feature::Calendar,
                    Feature::OnDayOff,
                    Timeout,
                    Retry,
                    Precheck,
                    Jitter,
                    Notify,
                ],
            ),
        ],
    }
};

struct Render {
    config: Arc<BackendConfig>,
    /// The Blueprint.
    file: PathBuf,
    /// The folder of the scripts that Docker services run.
    scripts: PathBuf,
}

impl Render {
    fn new(config: Arc<BackendConfig>) -> Self {
        let file = config.path().unwrap_or_else(|| config.dir.join("render.yaml"));
        let scripts = config.resolve(config.options.text("scripts").unwrap_or(options::SCRIPTS).trim());
        Self { config, file, scripts }
    }

    fn service_name(&self, job: &Job) -> String {
        BackendConfig::attachment(job).map_or_else(|| self.config.resource_name(job), str::to_owned)
    }

    fn blueprint(&self, bytes: Option<Vec<u8>>) -> Result<Blueprint<'_>> {
        Blueprint::read(self, bytes)
    }

    fn is_service(&self, change: &Change) -> bool {
        change.file() == Some(&self.file)
    }
}

impl Backend for Render {
    fn location(&self) -> String {
        self.config.show(&self.file)
    }

    fn reach(&self) -> Reach {
        Reach::Repository
    }

    fn platform_name(&self, job: &Job) -> Option<String> {
        Some(format!("the service {}", self.service_name(job)))
    }

    fn desired(&self, _: &Host, diagnostics: &mut Diagnostics) -> Vec<Resource> {
        let mut resources = Vec::new();
        for job in &self.config.jobs {
            resources.extend(self.resources(job, diagnostics).into_iter().flatten());
        }
        resources
    }

    fn observe(&self, _: &Host, desired: &[Resource]) -> Result<Observed> {
        let mut observed = Observed { shared: fs::read(&self.file)?, ..Observed::default() };
        self.blueprint(observed.shared.clone())?.observe(desired, &mut observed)?;
        files::observe(&self.config, &self.scripts, &["sh"], desired, &mut observed)?;
        Ok(observed)
    }

    fn apply(&self, _: &Host, work: &Work, done: &mut dyn FnMut(&Change)) -> Result<()> {
        let (services, scripts): (Vec<_>, Vec<_>) = work.changes.iter().partition(|it| self.is_service(it));
        let edit = || self.blueprint(work.observed.shared.clone())?.edited(&services);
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
        files::apply(&removed, done)
    }

    fn explain(&self, _: &Host, job: &Job) -> Result<Explanation> {
        self.explanation(job)
    }

    fn review(&self, _: &Host, changes: &[Change], diagnostics: &mut Diagnostics) {
        self.warn_of(changes, diagnostics);
    }

    fn live(&self) -> Option<&dyn Live> {
        Some(self)
    }
}
