//! What a running scheduler reports, for `status`, `trigger`, `suspend` and `doctor`.

use jiff::Timestamp;

use crate::model::{Fault, Name};
use crate::spec::Job;
use crate::sys::Host;

/// A scheduler's word on its jobs.
#[derive(Debug)]
pub enum Live {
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

    /// Sets `last` from recent runs, and counts its failure as a problem. Where a gate turns starts away as
    /// successes, the last run is the first since the job was due, unless a later one failed.
    pub fn set_last(&mut self, host: &Host, job: &Job, mut runs: Vec<LastRun>, gated: bool) {
        runs.sort_by_key(|run| run.at);
        if gated {
            let date = |slot| job.timing.zone.tz().to_datetime(slot).date();
            let excepted = |slot| job.except.ranges().iter().any(|range| range.contains(&date(slot)));
            let newest = runs.last().and_then(|run| run.at).unwrap_or(host.now());
            let due = job.timing.until(newest).take(100_000).find(|slot| !excepted(*slot));
            runs.retain(|run| run.at >= due);
            runs.truncate(runs.iter().rposition(|run| run.outcome == LastRun::FAILED).unwrap_or(0) + 1);
        }
        self.last = runs.pop();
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
}

/// What came of a trigger.
#[derive(Debug)]
pub enum Triggered {
    /// The scheduler took the request. The sentence says where to follow the run.
    Started(String),
    /// It ran here, to the end, with this exit code.
    Ran(u8),
}

/// Something that still runs though its job is gone from the spec.
#[derive(Debug)]
pub struct Stray {
    /// The scheduler's id for it.
    pub id: String,
    pub name: String,
    pub link: Option<String>,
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
