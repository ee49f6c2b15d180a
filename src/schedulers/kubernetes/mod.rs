//! Kubernetes: a CronJob manifest for each job. schedplan writes the files, and never talks to a cluster.

mod adopt;
mod attach;
mod clock_changes;
mod folder;
mod identity;
mod live;
mod options;
mod placeholder;
mod read;
mod run;
mod write;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use crate::kit::{files, host_date, inline};
use crate::model::{Change, Diagnostics, Observed, Resource};
use crate::schedule::Zone;
use crate::scheduler::{
    Backend, BackendConfig, Explanation, Feature, Hosted, Kind, Lingering, Profile, Reach, RunsOn, Scheduler,
    Support, Work,
};
use crate::spec::Job;
use crate::sys::Host;
use identity::Identity;
use options::Options;
use run::Run;

const EXTENSIONS: [&str; 2] = ["yaml", "yml"];

pub const SCHEDULER: Scheduler =
    Scheduler { reader: Some(&read::READER), adopt: Some(adopt::manifests), ..Scheduler::of(&KIND) };

const KIND: Kind = Kind {
    name: "kubernetes",
    summary: "A CronJob manifest for each job.",
    reach: Reach::Repository,
    options: &[options::BACKEND],
    job_options: &[options::JOB],
    override_options: options::OVERRIDE,
    profiles: &[Profile::usual(&[(Support::Native, NATIVE), (Support::Inline, inline::FEATURES)])],
    usual_places: &[&[], &[("path", "kubernetes")]],
    build: |config, _, diagnostics| {
        options::check(&config, diagnostics);
        Box::new(Kubernetes { folder: config.path().unwrap_or_else(|| config.resolve("k8s")), config })
    },
};

const NATIVE: &[Feature] = {
    use Feature::*;
    &[
        Command,
        Workdir,
        Env,
        Secrets,
        Disabled,
        Timeout,
        OverlapForbid,
        OverlapAllow,
        CatchUpNone,
        CatchUpLatest,
    ]
};

struct Kubernetes {
    config: Arc<BackendConfig>,
    folder: PathBuf,
}

impl Backend for Kubernetes {
    fn location(&self) -> String {
        self.config.show(&self.folder)
    }

    fn runs_on(&self) -> RunsOn<'_> {
        RunsOn::Hosted(self)
    }

    fn desired(&self, host: &Host, diagnostics: &mut Diagnostics) -> Vec<Resource> {
        let config = &*self.config;
        let mut resources = Vec::new();
        for job in &config.jobs {
            if job.is_attached() {
                resources.extend(attach::wanted(config, host, job, diagnostics));
                continue;
            }
            let Ok(run) = Run::of(config, job).map_err(|error| diagnostics.push(error)) else { continue };
            run.check(config, host, job, diagnostics);
            let options = Options::of(config, job);
            let path = self.folder.join(format!("{}.yaml", options.identity.name));
            resources.push(config.file(Some(&job.name), path, write::text(config, job, &options, &run)));
        }
        self.warn_of_unlisted(resources.iter(), diagnostics);
        host_date::warn(config, host, &Zone::utc(), diagnostics);
        resources
    }

    fn observe(&self, _: &Host, desired: &[Resource]) -> Result<Observed> {
        let mut observed = Observed { obstacles: self.obstacles(desired)?, ..Observed::default() };
        let manifests = files::scan(&self.folder, &EXTENSIONS)?;
        attach::observe(&self.config, &manifests, desired, &mut observed)?;
        files::classify(&self.config, manifests, desired, &mut observed)?;
        Ok(observed)
    }

    fn apply(&self, _: &Host, work: &Work, done: &mut dyn FnMut(&Change)) -> Result<()> {
        let (schedules, whole): (Vec<_>, Vec<_>) =
            work.changes.iter().partition(|change| change.is_attached());
        attach::apply(&self.config, &schedules, done)?;
        files::apply(whole, done)
    }

    fn explain(&self, host: &Host, job: &Job) -> Result<Explanation> {
        if job.is_attached() {
            return attach::explanation(&self.config, host, job);
        }
        let options = Options::of(&self.config, job);
        Ok(Run::of(&self.config, job)?.explanation(host, job).secrets(job, |name| options.home_of(name)))
    }

    fn review(&self, _: &Host, changes: &[Change], diagnostics: &mut Diagnostics) -> Vec<String> {
        let added = changes.iter().filter(|change| change.before.is_none()).flat_map(|change| &change.after);
        self.warn_of_unlisted(added.filter(|it| it.is_placeholder()), diagnostics);
        diagnostics.extend(changes.iter().filter_map(placeholder::warn_of_default_namespace));
        attach::review(changes, diagnostics);
        Vec::new()
    }
}

impl Hosted for Kubernetes {
    fn name_of(&self, job: &Job) -> Option<String> {
        let Identity { name, namespace } = Options::of(&self.config, job).identity;
        Some(format!("the CronJob {}", read::title(namespace.as_deref(), &name)))
    }

    fn lingering(&self) -> Option<&dyn Lingering> {
        Some(self)
    }
}
