//! What the server says of a backend's jobs.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::converge::{defect, is_paused};
use super::write::compile;
use super::{CloudScheduler, api, text};
use crate::model::{Diagnostics, Fault, Name};
use crate::scheduler::{HostedRun, RunState, Runs, Status};
use crate::spec::Job;

/// The longest that an attempt may take, and a margin.
const OVERDUE_AFTER: SignedDuration = SignedDuration::from_mins(40);

/// A status for each job that is wanted, or that is ours on the server.
pub fn describe(backend: &CloudScheduler, listed: &[Value], now: Timestamp) -> Vec<Status> {
    let config = &backend.config;
    let ours = listed.iter().filter_map(|job| {
        let id = api::id_of(job)?;
        let marker = text::marker(job, id).filter(|it| config.owns(it) == Ok(true))?;
        Some((id, (marker.job?, job)))
    });
    let mut there: BTreeMap<&str, (Name, &Value)> = ours.collect();
    let mut statuses = BTreeMap::new();
    let drift = |id: &str, what: &str| Fault::new(format!("{id} {what}"), "run `schedplan apply`");
    for job in &config.jobs {
        let (mut status, mut lines, mut parts) = (Status::new(&job.name), Vec::new(), Vec::new());
        for wanted in compile(config, job, &mut Diagnostics::default()) {
            let id = wanted.id.as_str();
            let Some((_, found)) = there.remove(id) else {
                status.problems.push(drift(id, "is not in Cloud Scheduler"));
                continue;
            };
            let problem = match (is_paused(found), wanted.paused) {
                (true, false) => Some("is paused, though the spec enables it"),
                (false, true) => Some("is not paused, though the spec disables it"),
                _ if text::of(found, false) != text::of(&wanted.body, false) => Some("differs from the spec"),
                _ => defect(found),
            };
            status.problems.extend(problem.map(|what| drift(id, what)));
            let field = |name: &str| found[name].as_str().unwrap_or("");
            if lines.is_empty() {
                status.facts.push(("state", json!(field("state").to_ascii_lowercase())));
            }
            lines.push(format!("{} {}", field("schedule"), field("timeZone")));
            parts.push(found);
        }
        status.deployed = (!lines.is_empty()).then(|| lines.join("; "));
        status.judge(job, &runs(backend, &parts), now, "see the job in Google's console");
        statuses.insert(job.name.clone(), status);
    }
    for (id, (name, _)) in there {
        let status = statuses.entry(name.clone()).or_insert_with(|| Status::new(&name));
        status.problems.push(drift(id, "is still in Cloud Scheduler, though the spec no longer has it"));
    }
    statuses.into_values().collect()
}

/// The runs of one job.
pub fn history(backend: &CloudScheduler, job: &Job, listed: &[Value]) -> Runs {
    let ours = Some(backend.config.marker(Some(&job.name)));
    let wanted = compile(&backend.config, job, &mut Diagnostics::default());
    let is_own = |found: &&Value| {
        api::id_of(found)
            .is_some_and(|id| wanted.iter().any(|it| it.id == id) && text::marker(found, id) == ours)
    };
    runs(backend, &listed.iter().filter(is_own).collect::<Vec<_>>())
}

/// The server keeps only the last attempt at each of a job's parts, so nothing is known of earlier slots.
fn runs(backend: &CloudScheduler, parts: &[&Value]) -> Runs {
    let time = |part: &Value, key: &str| part[key].as_str()?.parse::<Timestamp>().ok();
    let attempt = |part: &&Value| {
        // A code of google.rpc.Code, which JSON leaves out when it is OK. One below zero tells of no answer yet.
        let state = match part["status"]["code"].as_i64().unwrap_or(0) {
            ..0 => RunState::Running,
            0 => RunState::Ok,
            1 => RunState::Cancelled,
            4 => RunState::TimedOut,
            _ => RunState::Failed,
        };
        Some(HostedRun::new(
            time(part, "lastAttemptTime")?,
            state,
            api::id_of(part).map(|id| backend.link(id)),
        ))
    };
    let times =
        parts.iter().flat_map(|part| ["userUpdateTime", "lastAttemptTime"].map(|key| time(part, key)));
    Runs {
        all: parts.iter().filter_map(attempt).collect(),
        since: times.max().flatten(),
        overdue_after: OVERDUE_AFTER,
        has_spares: false,
    }
}
