//! What the server says of a backend's jobs.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::api::Client;
use super::read::{defect, is_paused};
use super::write::{self, compile};
use super::{CloudScheduler, api, read};
use crate::model::{Diagnostics, Fault, Name};
use crate::scheduler::{Answer, HostedRun, Live, RunState, Runs, Status, Triggered};
use crate::spec::Job;
use crate::sys::Host;

/// The longest that an attempt may take, and a margin.
const OVERDUE_AFTER: SignedDuration = SignedDuration::from_mins(40);

impl Live for CloudScheduler {
    fn status(&self, host: &Host) -> Result<Answer> {
        self.ask(host, |listed| describe(self, listed, host.now()))
    }

    fn history(&self, host: &Host, job: &Job, _: usize) -> Result<Answer<Runs>> {
        self.ask(host, |listed| history(self, job, listed))
    }

    fn trigger(&self, host: &Host, job: &Job) -> Result<Triggered> {
        let id = write::first_id(&self.config, job);
        self.with_client(host, |client| {
            let ours = Some(self.config.marker(Some(&job.name)));
            let Some(there) = client.get(&id)?.filter(|there| read::marker(there, &id) == ours) else {
                let message = format!("Cloud Scheduler has no job {id} of ours");
                bail!(Fault::new(message, "run `schedplan apply` first"));
            };
            if is_paused(&there) {
                let help = format!("enable it and apply, or run it here with `schedplan run {}`", job.name);
                bail!(Fault::new(format!("{id} is paused in Cloud Scheduler"), help));
            }
            client.run(&id)
        })?;
        Ok(Triggered::Started(format!("Cloud Scheduler is sending the request: {}", self.link(&id))))
    }
}

impl CloudScheduler {
    /// What `read` makes of the server's jobs.
    fn ask<T>(&self, host: &Host, read: impl Fn(&[Value]) -> T) -> Result<Answer<T>> {
        if !api::has_credentials(host) {
            let variable = api::TOKEN_VARIABLES[0];
            return Ok(Answer::Unknown(format!("set {variable}, or install gcloud, to ask Cloud Scheduler")));
        }
        Ok(Answer::Known(read(&self.with_client(host, Client::list)?)))
    }

    fn link(&self, id: &str) -> String {
        let Self { project, region, .. } = self;
        format!("https://console.cloud.google.com/cloudscheduler/jobs/edit/{region}/{id}?project={project}")
    }
}

/// A status for each job that is wanted, or that is ours on the server.
fn describe(backend: &CloudScheduler, listed: &[Value], now: Timestamp) -> Vec<Status> {
    let config = &backend.config;
    let ours = listed.iter().filter_map(|job| {
        let id = api::id_of(job)?;
        let marker = read::marker(job, id).filter(|it| config.owns(it) == Ok(true))?;
        Some((id, (marker.job?, job)))
    });
    let mut there: BTreeMap<&str, (Name, &Value)> = ours.collect();
    let mut statuses = BTreeMap::new();
    let drift = |id: &str, what: &str| Fault::new(format!("{id} {what}"), "run `schedplan apply`");
    for job in &config.jobs {
        let (mut status, mut lines, mut parts) = (Status::new(&job.name), Vec::new(), Vec::new());
        for wanted in compile(config, job, &mut Diagnostics::default()) {
            let id = wanted.id.as_str();
            let Some((_, part)) = there.remove(id) else {
                status.problems.push(drift(id, "is not in Cloud Scheduler"));
                continue;
            };
            let problem = match (is_paused(part), wanted.paused) {
                (true, false) => Some("is paused, though the spec enables it"),
                (false, true) => Some("is not paused, though the spec disables it"),
                _ if read::text(part, false) != read::text(&wanted.body, false) => {
                    Some("differs from the spec")
                }
                _ => defect(part),
            };
            status.problems.extend(problem.map(|what| drift(id, what)));
            let field = |name: &str| part[name].as_str().unwrap_or("");
            if lines.is_empty() {
                status.facts.push(("state", json!(field("state").to_ascii_lowercase())));
            }
            lines.push(format!("{} {}", field("schedule"), field("timeZone")));
            parts.push(part);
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
fn history(backend: &CloudScheduler, job: &Job, listed: &[Value]) -> Runs {
    let ours = Some(backend.config.marker(Some(&job.name)));
    let wanted = compile(&backend.config, job, &mut Diagnostics::default());
    let is_own = |part: &&Value| {
        api::id_of(part)
            .is_some_and(|id| wanted.iter().any(|it| it.id == id) && read::marker(part, id) == ours)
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
        let link = api::id_of(part).map(|id| backend.link(id));
        Some(HostedRun::new(time(part, "lastAttemptTime")?, state, link))
    };
    let times =
        parts.iter().flat_map(|part| ["userUpdateTime", "lastAttemptTime"].map(|key| time(part, key)));
    let (all, since) = (parts.iter().filter_map(attempt).collect(), times.max().flatten());
    Runs { all, since, overdue_after: OVERDUE_AFTER, has_spares: false }
}
