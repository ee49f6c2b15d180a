//! Asking a running scheduler, for `status`, `history`, `trigger` and `suspend`.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::runs::{HANGS_AFTER, HostedRun, RunState, Runs};
use crate::model::{Fault, Leftover, Name};
use crate::spec::Job;
use crate::sys::Host;

/// One that schedplan doesn't talk to answers with the command that does.
pub trait Live {
    /// What the scheduler itself says of its jobs.
    fn status(&self, host: &Host) -> Result<Answer>;

    /// The runs of at least a job's latest `count` slots, as far as the scheduler remembers them.
    fn history(&self, _host: &Host, _job: &Job, _count: usize) -> Result<Answer<Runs>> {
        Ok(Answer::Unknown("its scheduler keeps no history that schedplan can read".to_owned()))
    }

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
pub enum Answer<T = Vec<Status>> {
    /// With the reason: "set RENDER_API_KEY to ask Render".
    Unknown(String),
    Known(T),
}

impl<T> Answer<T> {
    /// For want of the variable that holds a key or an address.
    pub fn lacking(variable: &str, whom: &str) -> Self {
        Self::Unknown(format!("set {variable} to ask {whom}"))
    }
}

#[derive(Debug)]
pub struct Status {
    pub job: Name,
    /// The schedule that is really deployed, in the scheduler's syntax.
    pub deployed: Option<String>,
    pub last: Option<HostedRun>,
    /// When the latest successful run ended.
    pub last_success: Option<Timestamp>,
    pub last_duration: Option<Duration>,
    /// Anything else worth showing, by a name that JSON output uses as a key: `waiting`, 3.
    pub facts: Vec<(&'static str, serde_json::Value)>,
    /// Any of these makes `status` unhealthy.
    pub problems: Vec<Fault>,
}

impl Status {
    pub fn new(job: &Name) -> Self {
        Self {
            job: job.clone(),
            deployed: None,
            last: None,
            last_success: None,
            last_duration: None,
            facts: Vec::new(),
            problems: Vec::new(),
        }
    }

    pub fn problem(&mut self, message: String, help: &str) {
        self.problems.push(Fault::new(message, help));
    }

    /// The one rule for a hosted job's health.
    /// `stopped` says what to do about a run that is overdue.
    pub fn judge(&mut self, job: &Job, runs: &Runs, now: Timestamp, stopped: &str) {
        let real: Vec<_> = runs.real(job).into_iter().map(|(_, run)| run).collect();
        let began = real.iter().rfind(|run| !matches!(run.state, RunState::Skipped | RunState::Queued));
        let newest = real.iter().rfind(|run| run.state != RunState::Skipped).or(real.last());
        let success = real.iter().rfind(|run| run.state == RunState::Ok);
        self.last = newest.cloned();
        self.last_success = success.map(|run| run.ended.unwrap_or(run.started));
        self.last_duration =
            real.iter().rev().filter(|run| run.state != RunState::Skipped).find_map(HostedRun::took);
        if !job.enabled {
            return;
        }

        let (zone, age) = (&job.timing.zone, |run: &HostedRun| now.duration_since(run.started));

        if let Some((run, mishap)) = began.and_then(|run| Some((run, run.state.mishap()?))) {
            let why = run.detail.as_ref().map(|detail| format!(" ({detail})")).unwrap_or_default();
            self.problem(format!("the last run {mishap}{why}"), &run.see());
        }
        let allowed =
            job.longest_run().and_then(|it| it.try_into().ok()).unwrap_or(HANGS_AFTER).max(HANGS_AFTER);
        match (began.filter(|run| run.state == RunState::Running), newest) {
            (Some(run), _) if age(run) > allowed => {
                self.problem(format!("a run has gone on since {}", zone.rfc3339(run.started)), &run.see());
            }
            (None, Some(run)) if run.state == RunState::Queued && age(run) > runs.overdue_after => {
                self.problem(
                    format!("a run has waited to start since {}", zone.rfc3339(run.started)),
                    &run.see(),
                );
            }
            _ => {}
        }
        if let Some(slot) = runs.overdue(job, now) {
            self.problem(format!("the run for {} is overdue: none has started", zone.rfc3339(slot)), stopped);
        }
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
