//! What a scheduler must say of itself, and the traits that it implements.

mod adoption;
mod candidate;
mod capability;
mod config;
mod entry;
mod explanation;
mod hosted;
mod json;
mod live;
mod machine;
mod reader;
mod runs;

use std::sync::Arc;

use anyhow::Result;

pub use adoption::{Adoption, host_zone, united};
pub use candidate::{
    Candidate, Candidates, NOT_A_SPECS_USER, Remark, Target, is_hidden, is_resource_name, one_or_list,
};
pub use capability::{Feature, Profile, Support};
pub use config::BackendConfig;
pub use entry::{Entry, Starts, zone_named};
pub use explanation::Explanation;
pub use hosted::{Declared, Hosted, Lingering};
pub use json::parse_json;
pub use live::{Answer, Live, Status, Triggered};
pub use machine::{Finding, Machine};
pub use reader::{File, FileName, Match, Reader, Scheduler, Sign, has_top_key};
pub use runs::{Fate, HANGS_AFTER, HostedRun, RunState, Runs};

use crate::model::{Change, Diagnostics, Observed, Resource};
use crate::spec::{BACKEND_KEYS, Job, Key, NAME_KEY};
use crate::sys::Host;

/// A type of backend, as data. The spec's checks, the JSON Schema and the manual's tables come from it.
pub struct Kind {
    /// The value of `type`.
    pub name: &'static str,
    /// What it owns, in one sentence.
    pub summary: &'static str,
    /// Where its resources live. One for a machine exports them to the repository if it has a `path`.
    pub reach: Reach,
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

impl Kind {
    /// The keys that a backend of this type takes.
    pub fn backend_keys(&self) -> Vec<&'static [Key]> {
        [&[BACKEND_KEYS], self.options, self.job_options].concat()
    }

    /// The keys that an override for it takes, besides job keys.
    pub fn override_keys(&self) -> Vec<&'static [Key]> {
        [self.job_options, &[self.override_options, &[NAME_KEY]]].concat()
    }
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

/// A scheduler. It says what it wants, reads what is there, and makes the changes that the plan gives it.
pub trait Backend: Live + Send + Sync {
    /// Where its resources are, as plans show it: `render.yaml`. Two backends in one place give one text.
    fn location(&self) -> String;

    fn runs_on(&self) -> RunsOn<'_>;

    /// What the spec asks for. It reads nothing of the scheduler's, and reports what it can't compile.
    fn desired(&self, host: &Host, diagnostics: &mut Diagnostics) -> Vec<Resource>;

    /// What is there. It writes nothing, and a failed read is an error.
    fn observe(&self, host: &Host, desired: &[Resource]) -> Result<Observed>;

    /// Warns of what these changes need, such as a secret that is set by hand, and gives the plan's notes on them.
    fn review(&self, _host: &Host, _changes: &[Change], _diagnostics: &mut Diagnostics) -> Vec<String> {
        Vec::new()
    }

    /// Makes the changes, and calls `done` for each once it is whole.
    fn apply(&self, host: &Host, work: &Work, done: &mut dyn FnMut(&Change)) -> Result<()>;

    fn explain(&self, host: &Host, job: &Job) -> Result<Explanation>;
}

/// What runs a backend's jobs, with what can be asked of that alone.
pub enum RunsOn<'a> {
    Machine(&'a dyn Machine),
    Hosted(&'a dyn Hosted),
}
