//! The `bullmq` backend: one JavaScript module, which syncs Job Schedulers with the application's own BullMQ.

mod entry;
mod live;
mod placeholder;
mod read;
mod write;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use self::entry::Entry;
use crate::kit::clock;
use crate::model::{Change, Diagnostic, Diagnostics, Name, Observed, Resource, is_identifier};
use crate::scheduler::{
    Backend, BackendConfig, Explanation, Feature, Hosted, Kind, Lingering, Profile, Reach, RunsOn, Scheduler,
    Support, Work,
};
use crate::spec::{Action, Enqueue, Job, Key, Shape};
use crate::sys::Host;
use crate::sys::fs::{self, Access};

const DEFAULT_PATH: &str = "schedulers.mjs";

pub const SCHEDULER: Scheduler = Scheduler::of(&KIND);

const KIND: Kind = Kind {
    name: "bullmq",
    summary: "One JavaScript module that syncs BullMQ Job Schedulers into Redis.",
    reach: Reach::Repository,
    options: &[&[
        Key::new("path", Shape::Text, "The module, where it can import `bullmq`. Default: `schedulers.mjs`."),
        Key::new("url_env", Shape::Text, "The variable that holds the Redis URL. Default: `REDIS_URL`."),
        Key::new("prefix", Shape::Text, "The prefix of the queues' keys in Redis. Default: `bull`."),
    ]],
    job_options: &[&[
        Key::new("priority", Shape::Count, "BullMQ's priority: 1 goes before 2. Default: none, before both."),
        Key::new(
            "keep_completed",
            Shape::Count,
            "How many completed jobs the queue keeps. Default: as the worker says.",
        ),
        Key::new(
            "keep_failed",
            Shape::Count,
            "How many failed jobs the queue keeps. Default: as the worker says.",
        ),
    ]],
    override_options: &[],
    profiles: &[Profile::usual(&[(Support::Native, NATIVE)])],
    usual_places: &[&[]],
    build,
};

const NATIVE: &[Feature] = {
    use Feature::*;
    &[Enqueue, Disabled, Start, Retry, OverlapAllow, CatchUpLatest]
};

struct BullMq {
    config: Arc<BackendConfig>,
    path: PathBuf,
    url_env: String,
    prefix: String,
}

fn build(config: Arc<BackendConfig>, _: &Host, diagnostics: &mut Diagnostics) -> Box<dyn Backend> {
    let option = |key, default| config.options.text(key).unwrap_or(default).trim().to_owned();
    let (url_env, prefix) = (option("url_env", "REDIS_URL"), option("prefix", "bull"));
    let path = config.path().unwrap_or_else(|| config.resolve(DEFAULT_PATH));
    let breaks_a_line = |c: char| c.is_control() || "\u{2028}\u{2029}".contains(c);
    if !fs::has_extension(&path, &["mjs", "js"]) || path.to_string_lossy().contains(breaks_a_line) {
        let help = "end it in `.mjs`, or in `.js` if package.json has `\"type\": \"module\"`";
        diagnostics.error(config.span_of("path"), "`path` must name an ES module", help);
    }
    if !is_identifier(&url_env) {
        let help = "give only the variable's name, such as REDIS_URL; the URL stays out of the spec";
        let error = Diagnostic::error("`url_env` takes the name of a variable", help);
        diagnostics.push(error.at(config.span_of("url_env")).unquoted());
    }
    if prefix.is_empty() {
        let help = "give the `prefix` that the workers use, or remove the key";
        diagnostics.error(config.span_of("prefix"), "`prefix` is empty", help);
    }
    Box::new(BullMq { config, path, url_env, prefix })
}

impl BullMq {
    fn section(&self, id: String, job: &Name, text: String) -> Resource {
        Resource::new(id, Some(job), Some(self.path.clone()), text)
    }
}

impl Backend for BullMq {
    fn location(&self) -> String {
        self.config.show(&self.path)
    }

    fn runs_on(&self) -> RunsOn<'_> {
        RunsOn::Hosted(self)
    }

    fn desired(&self, host: &Host, diagnostics: &mut Diagnostics) -> Vec<Resource> {
        let config = &self.config;
        let mut resources = Vec::new();
        for job in &config.jobs {
            let Ok(Some(entry)) = Entry::new(config, job).map_err(|error| diagnostics.push(error)) else {
                continue;
            };
            let patterns: Vec<_> = entry.schedulers.iter().map(|(_, pattern)| *pattern).collect();
            match entry::dst_policy(job, &patterns, host.now()) {
                Ok(dst_policy) => {
                    clock::check(config, host, job, dst_policy, clock::ANOTHER_TIME, diagnostics)
                }
                Err(fault) => diagnostics.push(config.unschedulable(job, fault)),
            }
            let section = write::section(config, &entry);
            resources.push(self.section(config.resource_name(job), &job.name, section));
        }
        if config.jobs.is_empty() {
            return resources;
        }
        let file = self.path.file_name().unwrap_or_default().to_string_lossy();
        let owner = format!("{}/{}", config.project, config.name);
        let settings = json!({"owner": owner, "urlEnv": self.url_env, "prefix": self.prefix, "file": file});
        resources.push(config.file(None, self.path.clone(), write::frame(config, &file, &settings)));
        resources
    }

    fn observe(&self, _: &Host, desired: &[Resource]) -> Result<Observed> {
        read::observe(self, desired)
    }

    fn apply(&self, _: &Host, work: &Work, done: &mut dyn FnMut(&Change)) -> Result<()> {
        // By name, since moving a job in the spec is no change.
        let mut parts: Vec<&Resource> = work.desired.iter().collect();
        parts.sort_by_key(|part| &part.job);
        match parts.split_first() {
            Some((frame, sections)) => {
                let sections: String = sections.iter().map(|section| section.text.as_str()).collect();
                fs::write(&self.path, write::join(&frame.text, &sections).as_bytes(), Access::Shared)?;
            }
            None => fs::remove(&self.path)?,
        }
        work.changes.iter().for_each(done);
        Ok(())
    }

    fn explain(&self, host: &Host, job: &Job) -> Result<Explanation> {
        let patterns = entry::patterns(&self.config, job)?;
        let explanation = Explanation::new(&patterns, &job.timing.zone)
            .reason(format!("BullMQ takes the zone itself, once {} has synced.", self.location()))
            .reason_if(
                patterns.len() > 1,
                "A scheduler takes one pattern, so the job has several schedulers.",
            )
            .reason("Runs may overlap, and after a time with no worker one missed run comes late.")
            .reasons(clock::reason(host, job, entry::dst_policy(job, &patterns, host.now())?));
        let secrets = vec![(self.url_env.clone(), "the environment of the process that syncs".to_owned())];
        Ok(Explanation { secrets, ..explanation })
    }
}

impl Hosted for BullMq {
    fn name_of(&self, job: &Job) -> Option<String> {
        let Some(Action::Enqueue(Enqueue { queue, .. })) = &job.action else { return None };
        let (name, Self { url_env, prefix, .. }) = (self.config.resource_name(job), self);
        Some(format!("the scheduler {name} of {prefix}:{queue} at {url_env}"))
    }

    fn lingering(&self) -> Option<&dyn Lingering> {
        Some(self)
    }
}
