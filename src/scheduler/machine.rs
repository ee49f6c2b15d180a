//! A scheduler that runs on a machine, which may be this one.

use anyhow::Result;

use super::Backend;
use crate::model::{Fault, Resource};
use crate::runner::JobFile;
use crate::spec::Job;
use crate::sys::Host;

pub trait Machine: Backend {
    /// Why this machine can't have the backend, if so: "there is no `launchctl` here".
    fn absent(&self, host: &Host) -> Option<String>;

    /// The job as the runner would get it here, if it uses the runner.
    fn job_file(&self, host: &Host, job: &Job) -> Result<Option<JobFile>>;

    /// What this machine's scheduler has of an export, under the ids of the exported resources.
    fn deployed(&self, host: &Host) -> Result<Vec<Resource>>;

    /// The `PATH` that this machine's scheduler gives a command that it runs without the runner.
    fn plain_path(&self, _host: &Host) -> Option<String> {
        None
    }

    /// Whether this machine will really run the jobs.
    fn doctor(&self, host: &Host) -> Vec<Finding>;
}

/// One of `doctor`'s checks.
#[derive(Debug)]
pub enum Finding {
    Fine(String),
    /// May stop a job, or couldn't be checked.
    Doubt(Fault),
    /// Will stop a job.
    Problem(Fault),
}
