//! Cloudflare Workers: the Cron Triggers in a Wrangler configuration, and a module that says which jobs are due.

mod adopt;
mod brackets;
mod edit;
mod live;
mod module;
mod observe;
mod options;
mod owner;
mod read;
mod record;
mod source;
mod tree;
mod wakes;
mod wrangler;
mod write;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use self::options::Worker;
use self::tree::Format;
use self::wakes::Wakes;
use self::wrangler::{Environment, Wrangler};
use self::write::{Wanted, need_of_module};
use crate::kit::files;
use crate::model::{Change, Code, Diagnostic, Diagnostics, Name, Observed, Resource};
use crate::scheduler::{
    Backend, BackendConfig, Explanation, Feature, Hosted, Kind, Profile, Reach, RunsOn, Scheduler, Support,
    Work,
};
use crate::spec::Job;
use crate::sys::{Host, fs};

pub const SCHEDULER: Scheduler =
    Scheduler { reader: Some(&read::READER), adopt: Some(adopt::triggers), ..Scheduler::of(&KIND) };

const KIND: Kind = Kind {
    name: "cloudflare",
    summary: "A Worker's Cron Triggers, in its Wrangler configuration.",
    reach: Reach::Repository,
    options: &[options::BACKEND],
    job_options: &[options::JOB],
    override_options: &[],
    profiles: &[Profile::usual(&[(Support::Native, NATIVE), (Support::Native, BY_MODULE)])],
    usual_places: &[&[]],
    build: |config, _, diagnostics| {
        let module = options::module(&config, diagnostics);
        Box::new(Cloudflare { config, module, worker: OnceLock::new(), wanted: OnceLock::new() })
    },
};

const NATIVE: &[Feature] = &[Feature::Disabled, Feature::OverlapAllow, Feature::CatchUpNone];
const BY_MODULE: &[Feature] =
    &[Feature::Except, Feature::Start, Feature::End, Feature::Calendar, Feature::OnDayOff];

struct Cloudflare {
    config: Arc<BackendConfig>,
    module: Option<PathBuf>,
    worker: OnceLock<Worker>,
    wanted: OnceLock<Vec<Result<Wanted, Diagnostic>>>,
}

impl Cloudflare {
    fn worker(&self) -> &Worker {
        self.worker.get_or_init(|| Worker::find(&self.config))
    }

    fn path(&self) -> &Path {
        &self.worker().path
    }

    fn environment(&self) -> &Environment {
        &self.worker().environment
    }

    fn open(&self) -> Result<Option<Wrangler>> {
        let (name, format) = (self.location(), Format::of(self.path()).unwrap_or(Format::Toml));
        Ok(fs::read_verbatim(self.path())?.map(|text| Wrangler::parse(&name, &text, format)).transpose()?)
    }
}

impl Backend for Cloudflare {
    fn location(&self) -> String {
        self.config.show(self.path())
    }

    fn runs_on(&self) -> RunsOn<'_> {
        RunsOn::Hosted(self)
    }

    fn desired(&self, _: &Host, diagnostics: &mut Diagnostics) -> Vec<Resource> {
        diagnostics.extend(self.wanted().iter().filter_map(|it| it.as_ref().err().cloned()));
        let jobs: Vec<_> = self.wanted().iter().flatten().collect();
        let triggers = jobs.iter().filter(|it| it.job.enabled).map(
            |Wanted { job, environment, wakes, owner, summary }| {
                self.resource(environment, &job.name, wakes.expressions.iter().map(|it| (owner, it.as_str())))
                    .summarised(summary.clone())
            },
        );
        // With no jobs it is still there, since the Worker imports it.
        let module =
            |path: &PathBuf| self.config.file(None, path.clone(), module::text(&self.config, path, &jobs));
        triggers.chain(self.own_list()).chain(self.module.as_ref().map(module)).collect()
    }

    fn observe(&self, _: &Host, desired: &[Resource]) -> Result<Observed> {
        self.observed(desired)
    }

    fn apply(&self, _: &Host, work: &Work, done: &mut dyn FnMut(&Change)) -> Result<()> {
        let (triggers, modules): (Vec<_>, Vec<_>) =
            work.changes.iter().partition(|change| change.file().is_some_and(|file| file == self.path()));
        if !triggers.is_empty() {
            self.edit(&triggers, work.desired)?;
        }
        triggers.into_iter().for_each(&mut *done);
        files::apply(modules, done)
    }

    fn review(&self, _: &Host, changes: &[Change], diagnostics: &mut Diagnostics) -> Vec<String> {
        let is_at_top = |job: &Name| {
            self.config.jobs.iter().any(|it| it.name == *job && self.worker().environment_of(it).0.is_none())
        };
        let adds = changes.iter().any(|it| it.before.is_none() && it.job.as_ref().is_some_and(is_at_top));
        let Some(file) = adds.then(|| self.open().ok()).flatten().flatten() else { return Vec::new() };
        for heir in file.environments().filter(|it| file.inherits(it)) {
            let name = heir.0.as_deref().unwrap_or_default();
            diagnostics.push(Diagnostic::warning(
                Code::CloudflareInherits,
                format!(
                    "environment `{name}` of {} has no triggers of its own, so it runs these jobs too",
                    file.name()
                ),
                format!("unless it should, give it an empty `{heir}`"),
            ));
        }
        Vec::new()
    }

    fn explain(&self, _: &Host, job: &Job) -> Result<Explanation> {
        let wakes = Wakes::of(&job.timing)?;
        let module = need_of_module(job, &wakes).map(|(_, need)| match &self.module {
            Some(path) => format!("The Worker must ask `dueJobs` in {}: {need}.", self.config.show(path)),
            None => format!("This needs the backend's `module`: {need}."),
        });
        let by_name = "Cloudflare counts Sunday as 1, so weekdays are written by name.";
        Ok(Explanation::new(wakes.expressions, "UTC").reason(by_name).reasons(module))
    }
}

impl Hosted for Cloudflare {
    fn name_of(&self, job: &Job) -> Option<String> {
        let list = self.worker().environment_of(job);
        Some(format!("the trigger of `{}` in {list} of {}", job.name, self.location()))
    }
}
