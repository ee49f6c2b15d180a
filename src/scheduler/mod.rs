//! What a scheduler must say of itself, and the traits that it implements.

mod adoption;
mod candidate;
mod capability;
mod config;
mod entry;
mod live;
mod reader;

use std::sync::Arc;

use anyhow::Result;

pub use adoption::{Adoption, host_zone, united};
pub use candidate::{
    Candidate, Candidates, NOT_A_SPECS_USER, Remark, Target, is_hidden, is_resource_name, one_or_list,
};
pub use capability::{Feature, Profile, Support};
pub use config::BackendConfig;
pub use entry::{Entry, Starts};
pub use live::{Finding, LastRun, Live, Status, Stray, Triggered};
pub use reader::{File, FileName, Match, Reader, Scheduler, Sign, has_top_key};

use crate::model::{Change, Diagnostics, Fault, Observed, Resource};
use crate::runner::JobFile;
use crate::spec::{Job, Key};
use crate::sys::Host;

/// A type of backend, as data. The spec's checks, the JSON Schema and the manual's tables come from it.
pub struct Kind {
    /// The value of `type`.
    pub name: &'static str,
    /// What it owns, in one sentence.
    pub summary: &'static str,
    /// Options of the backend as a whole, in groups so that several types can share one.
    pub options: &'static [&'static [Key]],
    /// Options that a job's override may change.
    pub job_options: &'static [&'static [Key]],
    /// Options of an override alone, such as `attach`.
    pub override_options: &'static [Key],
    /// How it honours the job keys. The first is the usual one.
    pub profiles: &'static [Profile],
    /// For each place where orphans may lie, the options that lead there.
    pub usual_places: &'static [&'static [(&'static str, &'static str)]],
    /// Checks what the options' shapes leave open. It reads no file and runs nothing.
    pub build: fn(Arc<BackendConfig>, &Host, &mut Diagnostics) -> Box<dyn Backend>,
}

/// Where a backend's resources live, which decides whether `check` looks at them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Files meant for the repository.
    Repository,
    /// Installed on this machine.
    Machine,
    /// Behind an API.
    Remote,
}

/// What [`Backend::apply`] is to do.
pub struct Work<'a> {
    pub changes: &'a [Change],
    /// All that the backend should own afterwards.
    pub desired: &'a [Resource],
    /// What is there, read a moment ago under the apply's lock.
    pub observed: &'a Observed,
}

/// How a backend runs one job, for `explain`.
#[derive(Debug, Default)]
pub struct Explanation {
    /// The schedule in the scheduler's own syntax.
    pub expressions: Vec<String>,
    /// The zone in which the scheduler reads them.
    pub clock: String,
    /// Why they are what they are, a sentence each.
    pub reasons: Vec<String>,
    /// For each variable that the backend must supply, where its value must live.
    pub secrets: Vec<(String, String)>,
}

/// A scheduler. It says what it wants, reads what is there, and makes the changes that the plan gives it.
pub trait Backend: Send + Sync {
    /// Where its resources are, as plans show it: `render.yaml`. Two backends in one place give one text.
    fn location(&self) -> String;

    fn reach(&self) -> Reach;

    /// What the spec asks for. It reads nothing of the scheduler's, and reports what it can't compile.
    fn desired(&self, host: &Host, diagnostics: &mut Diagnostics) -> Vec<Resource>;

    /// What is there. It writes nothing, and a failed read is an error.
    fn observe(&self, host: &Host, desired: &[Resource]) -> Result<Observed>;

    /// Makes the changes, and calls `done` for each once it is whole.
    fn apply(&self, host: &Host, work: &Work, done: &mut dyn FnMut(&Change)) -> Result<()>;

    fn explain(&self, host: &Host, job: &Job) -> Result<Explanation>;

    /// On a hosted scheduler, what a job becomes there, in words: "the service shop-report". Two backends
    /// that give one text would make one thing.
    fn platform_name(&self, _job: &Job) -> Option<String> {
        None
    }

    /// How many past slots a hosted scheduler may run once a job's resource is written, in place of `before`.
    fn past_slots(&self, _host: &Host, _job: &Job, _before: Option<&Resource>) -> usize {
        0
    }

    /// The index of the job's profile in [`Kind::profiles`].
    fn profile(&self, _job: &Job) -> usize {
        0
    }

    /// Why this machine can't have the backend, if so: "there is no `launchctl` here".
    fn absent(&self, _host: &Host) -> Option<String> {
        None
    }

    /// Warnings that these changes earn, such as that a removed service keeps running.
    fn review(&self, _host: &Host, _changes: &[Change], _diagnostics: &mut Diagnostics) {}

    /// The job as the runner would get it here, if the backend uses the runner.
    fn job_file(&self, _host: &Host, _job: &Job) -> Result<Option<JobFile>> {
        Ok(None)
    }

    /// What this machine's scheduler has of an export, under the ids of the exported resources.
    fn deployed(&self, _host: &Host) -> Result<Vec<Resource>> {
        Ok(Vec::new())
    }

    /// The `PATH` that this machine's scheduler gives a command that it runs without the runner.
    fn plain_path(&self, _host: &Host) -> Option<String> {
        None
    }

    /// What the scheduler itself says of its jobs.
    fn status(&self, _host: &Host) -> Result<Live> {
        Ok(Live::Unknown("schedplan can't ask this scheduler".to_owned()))
    }

    /// What the user should agree to before [`Backend::trigger`].
    fn trigger_warning(&self, _job: &Job) -> Option<String> {
        None
    }

    /// Asks the scheduler to run a job now.
    fn trigger(&self, _host: &Host, job: &Job) -> Result<Triggered> {
        let help = format!("start it from the scheduler, or here with `schedplan run {}`", job.name);
        Err(Fault::new("schedplan can't trigger a job on this backend", help).into())
    }

    /// What a removed job left running.
    fn strays(&self, _host: &Host) -> Result<Vec<Stray>> {
        Ok(Vec::new())
    }

    /// Stops one of [`Backend::strays`].
    fn suspend(&self, _host: &Host, stray: &Stray) -> Result<()> {
        Err(Fault::new(format!("schedplan can't suspend {}", stray.name), "stop it in the scheduler").into())
    }

    /// Whether this machine will really run the jobs.
    fn doctor(&self, _host: &Host) -> Vec<Finding> {
        Vec::new()
    }
}
