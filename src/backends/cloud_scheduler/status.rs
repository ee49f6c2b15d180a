//! What the server says of a backend's jobs.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::converge::{defect, is_paused};
use super::{CloudScheduler, api, text};
use crate::backends::{LastRun, Status};
use crate::model::{Fault, Name, Resource};

/// A status for each job that is wanted, or that is ours on the server.
pub fn describe(backend: &CloudScheduler, desired: &[Resource], listed: &[Value]) -> Vec<Status> {
    let setup = &backend.setup;
    let mut there: BTreeMap<&str, (Name, &Value)> = BTreeMap::new();
    there.extend(listed.iter().filter_map(|job| {
        let id = api::id_of(job)?;
        let marker =
            text::marker(job, id).filter(|it| it.belongs_to(&setup.project, &setup.name) == Ok(true))?;
        Some((id, (marker.job?, job)))
    }));
    let mut statuses = BTreeMap::<Name, Status>::new();
    let mut note = |name: &Name, id: &str, job: Option<&Value>, problem: Option<&str>| {
        let status = statuses.entry(name.clone()).or_insert_with(|| Status::new(name));
        status.problems.extend(problem.map(|it| Fault::new(format!("{id} {it}"), "run `schedplan apply`")));
        job.into_iter().for_each(|job| add(status, job, backend.link(id)));
    };
    for Resource { id, job: name, text: wanted, .. } in desired {
        let job = there.remove(id.as_str()).map(|(_, job)| job);
        let problem = match job {
            None => Some("is not in Cloud Scheduler"),
            Some(job) if text::of(job, is_paused(job)) == *wanted => defect(job),
            Some(job) if text::of(job, false) == *wanted => Some("is paused, though the spec enables it"),
            Some(_) => Some("differs from the spec"),
        };
        name.iter().for_each(|name| note(name, id, job, problem));
    }
    for (id, (name, job)) in there {
        note(&name, id, Some(job), Some("is still in Cloud Scheduler, though the spec no longer has it"));
    }
    for status in statuses.values_mut() {
        if let Some(last) =
            status.last.as_ref().filter(|last| !["ok", "running"].contains(&last.outcome.as_str()))
        {
            let help = format!("see its log, from {}", last.link.as_deref().unwrap_or("the console"));
            status.problems.push(Fault::new(format!("its last run {}", last.outcome), help));
        }
    }
    statuses.into_values().collect()
}

/// Adds one of the server's jobs, of which a job of the spec may have several.
fn add(status: &mut Status, job: &Value, link: String) {
    let field = |name: &str| job[name].as_str().unwrap_or("");
    let line = format!("{} {}", field("schedule"), field("timeZone"));
    match &mut status.deployed {
        Some(lines) => *lines = format!("{lines}; {line}"),
        none => {
            *none = Some(line);
            status.facts.push(("state", json!(field("state").to_ascii_lowercase())));
        }
    }
    let at = field("lastAttemptTime").parse::<Timestamp>().ok();
    if at > status.last.as_ref().and_then(|last| last.at) {
        // The codes of google.rpc.Code. Before the first answer the server gives none of them.
        let outcome = match job["status"]["code"].as_i64().unwrap_or(0) {
            ..0 => "running",
            0 => "ok",
            4 => "timed out",
            _ => "failed",
        };
        status.last = Some(LastRun { at, outcome: outcome.to_owned(), link: Some(link) });
    }
}
