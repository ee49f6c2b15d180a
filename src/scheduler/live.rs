//! Asking a running scheduler, for `status`, `trigger` and `suspend`.

use anyhow::Result;
use jiff::Timestamp;

use crate::model::{Fault, Leftover, Name};
use crate::spec::Job;
use crate::sys::Host;

/// A backend whose scheduler can be asked.
pub trait Live {
    /// What the scheduler itself says of its jobs.
    fn status(&self, host: &Host) -> Result<Answer>;

    /// What the user should agree to before [`Live::trigger`].
    fn trigger_warning(&self, _job: &Job) -> Option<String> {
        None
    }

    /// Asks the scheduler to run a job now.
    fn trigger(&self, host: &Host, job: &Job) -> Result<Triggered>;

    /// What removed jobs left running.
    fn leftovers(&self, _host: &Host) -> Result<Vec<Leftover>> {
        Ok(Vec::new())
    }

    /// Stops one of [`Live::leftovers`].
    fn stop(&self, _host: &Host, leftover: &Leftover) -> Result<()> {
        Err(Fault::new(format!("schedplan can't suspend {}", leftover.name), "stop it in the scheduler")
            .into())
    }
}

/// A scheduler's word on its jobs.
#[derive(Debug)]
pub enum Answer {
    /// With the reason: "set RENDER_API_KEY to ask Render".
    Unknown(String),
    Known(Vec<Status>),
}

#[derive(Debug)]
pub struct Status {
    pub job: Name,
    /// The schedule that is really deployed, in the scheduler's syntax.
    pub deployed: Option<String>,
    pub last: Option<LastRun>,
    /// Anything else worth showing, by a name that JSON output uses as a key: `waiting`, 3.
    pub facts: Vec<(&'static str, serde_json::Value)>,
    /// Any of these makes `status` unhealthy.
    pub problems: Vec<Fault>,
}

impl Status {
    pub fn new(job: &Name) -> Self {
        Self { job: job.clone(), deployed: None, last: None, facts: Vec::new(), problems: Vec::new() }
    }

    /// Sets `last`, and counts its failure as a problem.
    pub fn set_last(&mut self, last: Option<LastRun>) {
        self.last = last;
        if let Some(failed) = self.last.as_ref().filter(|run| run.outcome == LastRun::FAILED) {
            let help = format!("see {}", failed.link.as_deref().unwrap_or("the scheduler's log"));
            self.problems.push(Fault::new("the last run failed", help));
        }
    }
}

#[derive(Debug)]
pub struct LastRun {
    pub at: Option<Timestamp>,
    /// In a word or two: `ok`, `failed`, `running`.
    pub outcome: String,
    pub link: Option<String>,
}

impl LastRun {
    pub const FAILED: &str = "failed";

    /// The last of a job's recent runs. Where a gate turns starts away as successes, that is the first since
    /// the job was due, unless a later one failed.
    pub fn among(job: &Job, mut runs: Vec<Self>, gated: bool) -> Option<Self> {
        runs.sort_by_key(|run| run.at);
        if gated {
            let due = job.timing.until(runs.last()?.at?).next();
            runs.retain(|run| run.at >= due);
            runs.truncate(runs.iter().rposition(|run| run.outcome == Self::FAILED).unwrap_or(0) + 1);
        }
        runs.pop()
    }
}

/// What came of a trigger.
#[derive(Debug)]
pub enum Triggered {
    /// The scheduler took the request. The sentence says where to follow the run.
    Started(String),
    /// It ran here, to the end, with this exit code.
    Ran(u8),
}
