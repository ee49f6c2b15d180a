//! Cloudflare Workers: the Cron Triggers in a Wrangler configuration, and a module that says which jobs are due.

mod adopt;
mod brackets;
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

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use serde_json::json;

use self::options::Worker;
use self::owner::Owner;
use self::tree::Format;
use self::wakes::Wakes;
use self::wrangler::{Environment, Wrangler};
use crate::kit::files;
use crate::model::{Change, Code, Diagnostic, Diagnostics, Name, Observed, Resource, Summary};
use crate::schedule::Zone;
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

/// A job, and the triggers that it has while it is enabled.
struct Wanted {
    job: Arc<Job>,
    environment: Environment,
    wakes: Wakes,
    owner: Owner,
    summary: Summary,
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

    fn wanted(&self) -> &[Result<Wanted, Diagnostic>] {
        self.wanted.get_or_init(|| self.config.jobs.iter().map(|job| self.compile(job)).collect())
    }

    /// The jobs whose triggers are among these resources.
    fn among(&self, desired: &[Resource]) -> Vec<&Wanted> {
        let names: HashSet<_> = desired.iter().filter_map(|it| it.job.as_ref()).collect();
        let all = if names.is_empty() { &[] } else { self.wanted() };
        all.iter().flatten().filter(|it| names.contains(&it.job.name)).collect()
    }

    fn compile(&self, job: &Arc<Job>) -> Result<Wanted, Diagnostic> {
        let config = &self.config;
        let wakes = Wakes::of(&job.timing).map_err(|why| config.unschedulable(job, why))?;
        if let Some((key, need)) = need_of_module(job, &wakes).filter(|_| self.module.is_none()) {
            let message = format!("job `{}` needs the module on `{}`: {need}", job.name, config.name);
            let help = "give the backend `module: src/schedules.mjs`, and have the Worker run only the jobs \
                that its `dueJobs(controller)` names";
            return Err(Diagnostic::error(message, help).at(job.span_of(key)));
        }
        let summary = job.timing.summary_on(&Zone::utc());
        let (marker, caption) = (config.marker(Some(&job.name)), summary.to_string());
        let owner = Owner { marker, by_module: self.module.is_some(), caption };
        Ok(Wanted { job: job.clone(), environment: self.worker().environment_of(job), wakes, owner, summary })
    }

    /// A job's triggers in one list, each with what its comment says of the job.
    fn resource<'a>(
        &self,
        list: &Environment,
        job: &Name,
        triggers: impl Iterator<Item = (&'a Owner, &'a str)>,
    ) -> Resource {
        let (headings, mut expressions): (BTreeSet<_>, Vec<_>) =
            triggers.map(|(owner, expression)| (owner.heading(), json!(expression).to_string())).unzip();
        expressions.sort();
        let text = format!("{}{list} = [{}]\n", String::from_iter(headings), expressions.join(", "));
        Resource::new(format!("{list} ({job})"), Some(job), Some(self.path().to_owned()), text)
    }

    /// Even with no job, an environment needs a list of its own, or it runs those of the top level.
    fn own_list(&self) -> Option<Resource> {
        let name = self.environment().0.as_ref()?;
        let text =
            format!("# Environment {} has a list of its own, and inherits no triggers.\n", json!(name));
        Some(Resource::new(self.environment().to_string(), None, Some(self.path().to_owned()), text))
    }
}

/// The key that triggers alone can't honour, and why.
fn need_of_module(job: &Job, wakes: &Wakes) -> Option<(&'static str, String)> {
    let filter = &job.timing.filter;
    let keys = [
        ("except", !filter.except.is_empty()),
        ("start", filter.start.is_some()),
        ("end", filter.end.is_some()),
    ];
    let by_key = keys.into_iter().find(|(_, is_set)| *is_set);
    let spare = || format!("`{}` in UTC fires at times when it isn't due", wakes.expressions.join("` and `"));
    let by_schedule = (!wakes.exact).then(|| ("schedule", spare()));
    by_schedule.or(by_key.map(|(key, _)| (key, format!("a trigger can't heed `{key}`"))))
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
            self.write(&triggers, work.desired)?;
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
