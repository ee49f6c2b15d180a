//! Heartbeats, and word of a failure. None of it can change what becomes of the job.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use reqwest::redirect::Policy;
use serde_json::json;

use super::history::{MAX_BYTES, Record};
use super::process::End;
use super::request::{address, client};
use super::rotate::Rotating;
use super::run::Run;
use crate::spec::Period;
use crate::sys::http::without_url;
use crate::sys::process::stdin;

/// Discord refuses a message of over 2,000 characters.
const LONGEST_HEADLINE: usize = 400;

#[derive(Clone, Copy)]
pub(super) enum Beat {
    Start,
    Success,
    Fail,
}

impl Run<'_> {
    /// Pings the heartbeat, as Healthchecks expects: `/start`, nothing, or `/fail` after its path.
    pub(super) fn beat(&mut self, beat: Beat) {
        let Some(name) = &self.file.job.notify.heartbeat_env else { return };
        let (step, body) = match beat {
            Beat::Start => (Some("start"), None),
            Beat::Success => (None, None),
            Beat::Fail => (Some("fail"), Some(("text/plain; charset=utf-8", self.output.tail()))),
        };
        let sent = self.deliver(name, step, body);
        self.tolerate(sent.context("the heartbeat wasn't delivered"));
    }

    /// Tells `failures.log`, and everyone whom the job names.
    pub(super) fn report(&mut self, record: &Record) {
        let (file, tail) = (self.file, self.output.tail());
        let slot = file.job.timing.zone.rfc3339(record.slot);
        let line = format!("{}/{} for {slot}: {}", file.project, file.job.name, record.summary());
        self.list_failure(&format!("for {slot}: {}", record.summary()));
        let headline: String =
            format!("schedplan on {}: {line}", machine()).chars().take(LONGEST_HEADLINE).collect();
        self.beat(Beat::Fail);
        if let Some(name) = &file.job.notify.webhook_env {
            let sent = self.deliver(name, None, Some(("application/json", chat_message(&headline, &tail))));
            self.tolerate(sent.context("the webhook wasn't delivered"));
        }
        if let Some(command) = &file.job.notify.command {
            let ran = self.run_notifier(command, record, &headline, &tail);
            self.tolerate(ran.context("the `on_failure` command failed"));
        }
    }

    pub(super) fn list_failure(&mut self, text: &str) {
        let (mut failures, file) = (Rotating::new(self.state.failures(), MAX_BYTES, 1), self.file);
        let listed =
            failures.add_line(&format!("{} {} on {}, {text}", self.clock(), file.job.name, file.backend));
        self.tolerate(listed.with_context(|| format!("can't write {}", failures.path().display())));
    }

    /// Sends to the address in the variable `name`, with `step` added to its path.
    fn deliver(&self, name: &str, step: Option<&str>, body: Option<(&'static str, String)>) -> Result<()> {
        let text = self.environment.get(name).with_context(|| format!("{name} has no value"))?;
        let mut url = address(text, name)?;
        if let (Some(step), Ok(mut path)) = (step, url.path_segments_mut()) {
            path.pop_if_empty().push(step);
        }
        let (environment, limit) = (self.environment.clone(), Some(super::grace(self.host)));
        self.signals.within(limit, move || {
            let client = client(&environment, limit, Policy::default())?;
            let request = match body {
                Some((kind, body)) => client.post(url).header("Content-Type", kind).body(body),
                None => client.get(url),
            };
            let status = request.send().map_err(without_url)?.status();
            ensure!(status.is_success(), "the answer was HTTP {status}");
            Ok(())
        })
    }

    fn run_notifier(&mut self, script: &str, record: &Record, headline: &str, tail: &str) -> Result<()> {
        let limit: Duration = self.host.patience() * 3;
        // The failure may be that the job's folder is gone.
        let folder = self.file.workdir(self.host).ok().filter(|folder| folder.is_dir());
        let mut command = self.command(&["/bin/sh", "-ec"], script, &folder.unwrap_or_else(|| "/".into()))?;
        command.env("SCHEDPLAN_EXIT_CODE", record.exit_code.map(|code| code.to_string()).unwrap_or_default());
        command.env("SCHEDPLAN_OUTCOME", record.outcome.to_string()).env("SCHEDPLAN_MESSAGE", headline);
        command.env("SCHEDPLAN_OUTPUT", tail).env("SCHEDPLAN_LOG", self.output.log());
        // With a full disk there is no input, and the variables still say it all.
        if let Ok(input) = stdin(format!("{}\n", format!("{headline}\n\n{tail}").trim_end()).as_bytes()) {
            command.stdin(input);
        }
        match self.spawn(command, Some(limit))? {
            End::Exited(0) => Ok(()),
            End::Exited(code) => bail!("exit code {code}"),
            End::TimedOut => bail!("it was stopped after {}", Period::from(limit)),
            End::Killed(_) | End::Stopped(_) => bail!("a signal ended it"),
        }
    }
}

/// This machine's name.
pub(super) fn machine() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// Slack reads `text` and Discord `content`. In neither can a job's output mention anyone.
fn chat_message(headline: &str, tail: &str) -> String {
    let quoted =
        if tail.is_empty() { String::new() } else { format!("\n```\n{}\n```", tail.replace('`', "'")) };
    let content = format!("{headline}{quoted}");
    let text = content.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    json!({"text": text, "content": content, "allowed_mentions": {"parse": []}}).to_string()
}
