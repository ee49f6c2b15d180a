//! A job's runs and builds, as Render's events and deploys tell of them.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::api::{Client, Event, Service};
use crate::model::Fault;
use crate::schedule::{Schedule, Timing, Zone};
use crate::scheduler::{HostedRun, RunState, Runs};
use crate::spec::Job;

const OVERDUE_AFTER: SignedDuration = SignedDuration::from_mins(30);
/// Render stops a run after this long, so no start waits behind another for longer.
const LONGEST_RUN: SignedDuration = SignedDuration::from_hours(12);

/// The runs of at least the latest `count` slots, on all of a job's services.
pub(super) fn read(
    client: &Client,
    job: &Job,
    services: &[&Service],
    now: Timestamp,
    count: usize,
) -> Result<Runs> {
    let horizon = Runs::horizon(job, now, OVERDUE_AFTER, count);
    // One slot more, since a run that began before the first event would seem to begin at its end.
    let from = Runs::horizon(job, now, OVERDUE_AFTER, count + 1);
    let mut runs = Runs { since: Some(horizon), overdue_after: OVERDUE_AFTER, ..Runs::default() };
    for service in services {
        let mut events = client.events(service, from)?;
        if from_events(&events, service).is_empty() {
            // A run from before then may still be holding the others back.
            events = client.events(service, from.checked_sub(LONGEST_RUN).unwrap_or(from))?;
        }
        let mut own = from_events(&events, service);
        let success = service.service_details.last_successful_run_at;
        let resumed =
            events.iter().filter(|event| event.kind == "service_resumed").map(|it| it.timestamp).max();
        // With no events, the last success is all that is known of the time before it.
        let known = success.filter(|_| own.is_empty());
        if own.iter().all(|run| run.state != RunState::Ok && Some(run.started) > success) {
            own.extend(success.map(|at| HostedRun::new(at, RunState::Ok, service.dashboard_url.clone())));
        }
        own.sort_by_key(|run| run.started);
        let wakes = Schedule::parse(&[&service.service_details.schedule]).ok();
        let wakes = wakes.map(|pattern| Timing::new(pattern, Zone::utc()));
        // Render doesn't say when a schedule changed. It may have, at the service's last update, unless the last
        // run is at one of its times.
        let fits = |run: &HostedRun| wake_before(wakes.as_ref(), run.started, OVERDUE_AFTER * 4).is_some();
        let changed = service.updated_at.filter(|_| !own.last().is_some_and(fits));
        runs.since = [runs.since, service.created_at, resumed, known, changed].into_iter().max().flatten();
        runs.all.extend(without_spares(job, wakes.as_ref(), own));
    }
    if services.is_empty() {
        runs.since = None;
    }
    Ok(runs)
}

fn wake_before(wakes: Option<&Timing>, start: Timestamp, within: SignedDuration) -> Option<Timestamp> {
    wakes?.until(start).next().filter(|wake| start.duration_since(*wake) < within)
}

/// Reads each start as the job's gate does: it belongs to the latest wake-up, or with none is by hand.
fn without_spares(job: &Job, wakes: Option<&Timing>, runs: Vec<HostedRun>) -> Vec<HostedRun> {
    let mut taken = HashSet::new();
    let judged = |run: HostedRun| {
        let Some(wake) = wake_before(wakes, run.started, LONGEST_RUN) else {
            return Some(HostedRun { by_hand: true, ..run });
        };
        let is_due = job.timing.slots_until(wake).next() == Some(wake);
        let by_hand = !taken.insert(wake) && job.timing.excuse(wake).is_none();
        (is_due || run.state.mishap().is_some()).then_some(HostedRun { by_hand, ..run })
    };
    runs.into_iter().filter_map(judged).collect()
}

fn from_events(events: &[Event], service: &Service) -> Vec<HostedRun> {
    let mut runs = HashMap::<&str, HostedRun>::new();
    for event in events.iter().filter(|event| event.kind.starts_with("cron_job_run_")) {
        let run = runs.entry(event.details["cronJobRunId"].as_str().unwrap_or(""));
        let run =
            run.or_insert(HostedRun::new(event.timestamp, RunState::Running, service.dashboard_url.clone()));
        run.started = run.started.min(event.timestamp);
        let reason = &event.details["reason"];
        run.state = match event.details["status"].as_str() {
            Some("successful") => RunState::Ok,
            Some("unsuccessful") if reason["timedOutSeconds"].as_u64() > Some(0) => RunState::TimedOut,
            Some("unsuccessful") => RunState::Failed,
            Some("canceled") => RunState::Cancelled,
            _ => continue,
        };
        (run.ended, run.detail) = (Some(event.timestamp), detail(reason));
    }
    runs.into_values().collect()
}

fn detail(reason: &Value) -> Option<String> {
    let is_given = |key: &str| !matches!(reason[key], Value::Null | Value::Bool(false));
    let named =
        [("oomKilled", "out of memory"), ("evicted", "evicted")].into_iter().find(|(key, _)| is_given(key));
    named
        .map(|(_, words)| words.to_owned())
        .or_else(|| Some(format!("exit code {}", reason["nonZeroExit"].as_i64()?)))
}

/// After a build that fails, Render goes on running the one before, or nothing.
pub(super) fn failed_build(client: &Client, service: &Service) -> Result<Option<Fault>> {
    let deploys = client.deploys(service)?;
    let last = deploys.iter().find(|it| it.status == "live" || it.status.ends_with("_failed"));
    Ok(last.filter(|deploy| deploy.status != "live").map(|deploy| {
        let (name, status) = (&service.name, deploy.status.replace('_', " "));
        Fault::new(
            format!("the last deploy of `{name}` didn't go live: {status}"),
            format!("see {}", service.page()),
        )
    }))
}
