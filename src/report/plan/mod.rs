//! A plan, in each format.

mod doubtful;
mod json;
mod markdown;
mod text;

use std::collections::HashMap;

use jiff::Timestamp;

pub use json::json;
pub use markdown::markdown;
pub use text::{progress, text};

use super::style::wall_time;
use crate::model::{Diagnostics, Name};
use crate::plan::{Counts, JobPlan, Plan, Section, Verb};
use crate::schedule::Zone;
use crate::schedulers::Instance;
use crate::spec::Job;

/// A plan, and what goes with it.
pub struct View<'a> {
    pub plan: &'a Plan,
    pub warnings: &'a Diagnostics,
    /// By backend and job, where the plan compares two specs.
    pub runs: HashMap<(Name, Name), [Runs; 2]>,
    /// The command that mends the drift, for `check`.
    pub mend: Option<String>,
    /// The jobs on both sides, by which a plan knows what to hide.
    pub jobs: Vec<&'a Job>,
    /// Whether the lines that change are shown.
    pub lines: bool,
}

/// A job's next runs, before a change or after it.
pub type Runs = Vec<(Timestamp, Zone)>;

impl<'a> View<'a> {
    /// `backends` are those on both sides of the plan.
    pub fn new(plan: &'a Plan, backends: &[&'a Instance], warnings: &'a Diagnostics) -> Self {
        let jobs = backends.iter().flat_map(|it| &it.config.jobs).map(|job| &**job).collect();
        Self { plan, warnings, runs: HashMap::new(), mend: None, jobs, lines: true }
    }

    fn runs(&self, section: &Section, job: &JobPlan) -> Option<&[Runs; 2]> {
        self.runs.get(&(section.backend.clone(), job.job?.clone()))
    }

    /// `Plan: 0 to add, 1 to change, 0 to remove.`
    fn summary(&self) -> String {
        if self.plan.is_empty() {
            return "No changes.".to_owned();
        }
        let Counts { add, change, remove } = self.plan.counts();
        format!("Plan: {add} to add, {change} to change, {remove} to remove.")
    }
}

fn wall_times(runs: &Runs, between: &str) -> String {
    let times: Vec<_> = runs.iter().map(|(instant, zone)| wall_time(*instant, zone)).collect();
    if times.is_empty() { "none".to_owned() } else { times.join(between) }
}

fn sign(verb: Verb) -> char {
    match verb {
        Verb::Add => '+',
        Verb::Change => '~',
        Verb::Remove => '-',
    }
}

fn name<'a>(job: &JobPlan<'a>) -> &'a str {
    job.job.map_or("(shared by the jobs)", |name| name)
}

/// `Mon 09:00 KST → Mon 08:00 KST`, and the time on the scheduler's clock if that is another.
fn when<'a>(job: &'a JobPlan) -> (String, Option<&'a str>) {
    let local = match (&job.before, &job.after) {
        (Some(before), Some(after)) if before.local != after.local => {
            format!("{} → {}", before.local, after.local)
        }
        (Some(before), Some(after)) if before.zone != after.zone => {
            format!("{}, {} → {}", after.local, before.zone, after.zone)
        }
        (_, Some(only)) | (Some(only), None) => only.local.clone(),
        (None, None) => String::new(),
    };
    (local, job.after.as_ref().and_then(|after| after.converted.as_deref()))
}

/// `disabled; timeout 10m → 30m`, less what the arrow of [`when`] says.
fn edits(job: &JobPlan) -> String {
    let said = match job.before.as_ref().zip(job.after.as_ref()) {
        Some((before, after)) if before.local != after.local => "schedule",
        Some((before, after)) if before.zone != after.zone => "timezone",
        _ => "",
    };
    let edits = job.edits.iter().filter(|edit| edit.key.as_deref() != Some(said));
    edits.map(|edit| edit.text.as_str()).collect::<Vec<_>>().join("; ")
}

/// What the lines alone wouldn't tell about a change.
fn remark(change: &crate::model::Change) -> Option<&str> {
    match (&change.before, &change.after) {
        (_, None) if change.adopts => Some("is a hand-written duplicate, and is removed"),
        _ if change.adopts => Some("is hand-written, and is taken over"),
        (Some(before), None) if before.is_placeholder() => Some("is a placeholder, and is dropped"),
        (_, Some(after)) if after.is_placeholder() => Some("is stopped, and stays as a placeholder"),
        (Some(before), Some(_)) => before.defect.as_deref(),
        _ => None,
    }
}
