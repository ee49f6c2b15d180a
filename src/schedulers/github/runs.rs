//! A workflow's runs.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::api::{Client, PAGE, Run, Workflow};
use crate::scheduler::{HostedRun, RunState, Runs};
use crate::spec::Job;

pub(super) const DISPATCH: &str = "workflow_dispatch";
/// Under load, GitHub starts scheduled runs an hour or two late.
const OVERDUE_AFTER: SignedDuration = SignedDuration::from_hours(3);

/// The runs of at least the latest `count` slots. `exact` says that the job needs no gate.
pub(super) fn read(
    client: &Client,
    (file, workflow): (&str, &Workflow),
    job: &Job,
    exact: bool,
    now: Timestamp,
    count: usize,
) -> Result<Runs> {
    let from = Runs::horizon(job, now, OVERDUE_AFTER, count);
    let (scheduled, is_whole) = client.runs(file, "schedule", PAGE, from)?;
    let (by_hand, _) = client.runs(file, DISPATCH, count.min(PAGE), Timestamp::MAX)?;
    let oldest = scheduled.iter().map(|run| run.created_at).min();
    let deployed = workflow.created_at.max(workflow.updated_at);
    let by_hand = by_hand.into_iter().map(|run| HostedRun { by_hand: true, ..hosted(run) });
    let mut runs = Runs {
        all: scheduled.into_iter().map(hosted).chain(by_hand).collect(),
        since: if is_whole { deployed.or(oldest) } else { deployed.max(oldest) },
        overdue_after: OVERDUE_AFTER,
        has_spares: !exact || !job.timing.filter.is_empty(),
    };
    // The schedule may be newer than the slot that seems lost.
    if runs.overdue(job, now).is_some() {
        runs.since = runs.since.max(client.last_change(file)?);
    }
    Ok(runs)
}

fn hosted(run: Run) -> HostedRun {
    let word = run.conclusion.as_deref().or(run.status.as_deref()).unwrap_or("unknown");
    let (state, is_plain) = match word {
        "success" | "neutral" => (RunState::Ok, true),
        "skipped" => (RunState::Skipped, true),
        "queued" | "requested" | "waiting" | "pending" => (RunState::Queued, true),
        "in_progress" => (RunState::Running, true),
        "failure" => (RunState::Failed, true),
        "timed_out" => (RunState::TimedOut, true),
        "cancelled" => (RunState::Cancelled, true),
        "startup_failure" | "action_required" | "stale" => (RunState::NotStarted, false),
        _ => (RunState::Failed, false),
    };
    // A run that was run again keeps its place among the slots, and takes its last attempt's length.
    let ended = run.updated_at.filter(|_| run.conclusion.is_some());
    let took = ended.map(|ended| ended.duration_since(run.run_started_at.unwrap_or(run.created_at)));
    HostedRun {
        ended: took.and_then(|took| run.created_at.checked_add(took).ok()),
        detail: (!is_plain).then(|| word.replace('_', " ")),
        ..HostedRun::new(run.created_at, state, Some(run.html_url))
    }
}
