//! What GitHub really has on the default branch: `status`, `history` and `trigger`.

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::api::{Client, TOKEN, Workflow};
use super::runs::{self, DISPATCH};
use super::wakes::Wakes;
use super::{GitHub, read};
use crate::model::Fault;
use crate::scheduler::{Answer, Live, Runs, Status, Triggered};
use crate::spec::Job;
use crate::sys::Host;
use crate::yaml::Node;
use crate::yaml::edit::Document;

const PUSH: &str = "run `schedplan apply`, and merge the result into the default branch";

impl Live for GitHub {
    fn status(&self, host: &Host) -> Result<Answer> {
        let Some(client) = Client::connect(host, &self.config)? else {
            return Ok(Answer::lacking(TOKEN, "GitHub"));
        };
        let statuses = self.config.jobs.iter().map(|job| self.describe(&client, job, host.now()));
        statuses.collect::<Result<_>>().map(Answer::Known)
    }

    fn history(&self, host: &Host, job: &Job, count: usize) -> Result<Answer<Runs>> {
        let Some(client) = Client::connect(host, &self.config)? else {
            return Ok(Answer::lacking(TOKEN, "GitHub"));
        };
        let (file, wakes) = (self.file_name(job)?, Wakes::of(job, &self.config.options_for(job))?);
        let Some(about) = client.workflow(&file)? else { return Ok(Answer::Known(Runs::default())) };
        runs::read(&client, (&file, &about), job, wakes.translation.exact, host.now(), count)
            .map(Answer::Known)
    }

    /// A dispatch names no wake-up, so it passes the gate.
    fn trigger(&self, host: &Host, job: &Job) -> Result<Triggered> {
        let help = "set it to a token that may write Actions, such as that of `gh auth token`";
        let client = Client::connect(host, &self.config)?;
        let client = client.ok_or_else(|| Fault::new(format!("asking GitHub needs {TOKEN}"), help))?;
        let file = self.file_name(job)?;
        let (workflow, about) = deployed(&client, &file)??;
        if let Some(fault) = stopped(&file, &about.state) {
            bail!(fault);
        }
        let takes_dispatch = workflow.root().get("on").is_some_and(|events| match events.as_map() {
            Some(events) => events.entry(DISPATCH).is_some(),
            None => events.items().iter().any(|event| event.text() == Some(DISPATCH)),
        });
        if !takes_dispatch {
            let help = format!("add `{DISPATCH}:` under its `on`, on the default branch");
            bail!(Fault::new(format!("{file} can't be started by hand"), help));
        }
        let link = client.dispatch(&file)?.unwrap_or_else(|| client.page_of(&file));
        let branch = &client.default_branch;
        Ok(Triggered::Started(format!("GitHub has queued {file} on {branch}. Follow it at {link}")))
    }
}

impl GitHub {
    fn describe(&self, client: &Client, job: &Job, now: Timestamp) -> Result<Status> {
        let (file, mut status) = (self.file_name(job)?, Status::new(&job.name));
        let (workflow, about) = match deployed(client, &file)? {
            Ok(deployed) => deployed,
            Err(fault) => {
                status.problems.extend(job.enabled.then_some(fault));
                return Ok(status);
            }
        };
        status.problems.extend(stopped(&file, &about.state).filter(|_| job.enabled));
        status.facts.push(("state", about.state.clone().into()));

        let wakes = Wakes::of(job, &self.config.options_for(job))?;
        let (there, wanted) = (summary(read::schedule(&workflow)), summary(wakes.entries(job).as_ref()));
        if there != wanted {
            let quoted = |summary: &Option<String>| {
                summary.as_ref().map_or("no schedule".to_owned(), |it| format!("`{it}`"))
            };
            let message =
                format!("{file} has {} on GitHub, but the spec gives {}", quoted(&there), quoted(&wanted));
            status.problem(message, PUSH);
        }
        status.deployed = there;

        let runs = runs::read(client, (&file, &about), job, wakes.translation.exact, now, 2)?;
        let help = format!("GitHub may have dropped it: see {}", client.page_of(&file));
        status.judge(job, &runs, now, &help);
        Ok(status)
    }

    fn file_name(&self, job: &Job) -> Result<String, Fault> {
        Ok(self.file(job)?.file_name().unwrap_or_default().to_string_lossy().into_owned())
    }
}

/// A workflow on the default branch and what GitHub says of it, or why there is none.
fn deployed(client: &Client, file: &str) -> Result<Result<(Document, Workflow), Fault>> {
    let amiss = |what: &str| {
        Err(Fault::new(format!("{file} {what} on GitHub's branch {}", client.default_branch), PUSH))
    };
    let Some((text, workflow)) = client.text(file)?.zip(client.workflow(file)?) else {
        return Ok(amiss("isn't"));
    };
    Ok(Document::read(file, Some(&text)).map_or_else(|_| amiss("is no valid YAML"), |it| Ok((it, workflow))))
}

fn stopped(file: &str, state: &str) -> Option<Fault> {
    let why = match state {
        "active" => return None,
        "disabled_inactivity" => "GitHub disabled it after 60 days with no activity in the repository",
        "disabled_manually" => "it was disabled by hand",
        "disabled_fork" => "GitHub disables schedules in a fork",
        other => other,
    };
    Some(Fault::new(format!("{file} doesn't run: {why}"), format!("run `gh workflow enable {file}`")))
}

/// The entries of `on.schedule` in one line.
fn summary(entries: Option<&Node>) -> Option<String> {
    let entry = |entry: &Node| {
        let parts = ["cron", "timezone"].into_iter().filter_map(|key| entry.get(key)?.text());
        parts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    };
    Some(entries?.items().iter().map(entry).collect::<Vec<_>>().join("; ")).filter(|line| !line.is_empty())
}
