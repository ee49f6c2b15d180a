//! What the server says of a backend's jobs.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::compile::compile;
use super::converge::{defect, is_paused};
use super::{CloudScheduler, api, text};
use crate::model::{Diagnostics, Fault, Name};
use crate::scheduler::{LastRun, Status};

/// A status for each job that is wanted, or that is ours on the server.
pub fn describe(backend: &CloudScheduler, listed: &[Value]) -> Vec<Status> {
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
        let (mut status, mut lines, mut runs) = (Status::new(&job.name), Vec::new(), Vec::new());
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
            runs.extend(last_run(found, backend.link(id)));
        }
        status.deployed = (!lines.is_empty()).then(|| lines.join("; "));
        status.set_last(runs.into_iter().max_by_key(|run| run.at));
        statuses.insert(job.name.clone(), status);
    }
    for (id, (name, _)) in there {
        let status = statuses.entry(name.clone()).or_insert_with(|| Status::new(&name));
        status.problems.push(drift(id, "is still in Cloud Scheduler, though the spec no longer has it"));
    }
    statuses.into_values().collect()
}

fn last_run(job: &Value, link: String) -> Option<LastRun> {
    let at = job["lastAttemptTime"].as_str()?.parse().ok()?;
    // A code of google.rpc.Code, which JSON leaves out when it is OK. One below zero tells of no answer yet.
    let outcome = match job["status"]["code"].as_i64().unwrap_or(0) {
        ..0 => "running",
        0 => "ok",
        _ => LastRun::FAILED,
    };
    Some(LastRun { at: Some(at), outcome: outcome.to_owned(), link: Some(link) })
}
