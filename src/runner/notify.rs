//! Heartbeats, and word of a failure. None of it can change what becomes of the job.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use reqwest::Url;
use serde_json::json;

use super::delivery::ATTEMPTS;
use super::flock::replace;
use super::history::{MAX_BYTES, Record};
use super::process::End;
use super::rotate::Rotating;
use super::run::{Beat, Run};
use super::{JobFile, Runner, trust};
use crate::spec::{Period, Pings, alert};
use crate::sys::fs;
use crate::sys::process::stdin;

/// Discord refuses a message of over 2,000 characters.
const LONGEST_HEADLINE: usize = 600;

impl Run<'_> {
    /// Pings the heartbeat, as Healthchecks expects: `/start`, nothing, or `/fail` after its path.
    pub(super) fn beat(&mut self, beat: Beat) {
        let notify = &self.file.job.notify;
        let Some(name) = &notify.heartbeat_env else { return };
        let (step, body, attempts) = match beat {
            Beat::Success => (None, None, ATTEMPTS),
            _ if notify.heartbeat_pings == Pings::Success => return,
            // The job doesn't wait for a monitor that is down.
            Beat::Start => (Some("start"), None, 1),
            Beat::Fail => (Some("fail"), Some(("text/plain; charset=utf-8", self.output.tail())), ATTEMPTS),
        };
        let sent = self.url_in(name).and_then(|mut url| {
            for step in notify.heartbeat_slug.as_deref().into_iter().chain(step) {
                if let Ok(mut path) = url.path_segments_mut() {
                    path.pop_if_empty().push(step);
                }
            }
            self.deliver(&url, body.as_ref(), attempts)
        });
        self.tolerate(sent.context("the heartbeat wasn't delivered"));
    }

    /// Tells `failures.log`, and everyone whom the job names.
    pub(super) fn report(&mut self, record: &Record) {
        let (file, tail) = (self.file, self.output.tail());
        let slot = file.job.timing.zone.rfc3339(record.slot);
        let line = format!("{} for {slot}: {}", file.job.alert_title(&file.project), record.summary());
        let line = record.help.as_ref().map_or(line.clone(), |help| format!("{line}; {help}"));
        self.list_failure(&format!("for {slot}: {}", record.summary()));
        let headline: String =
            format!("schedplan on {}: {line}", machine()).chars().take(LONGEST_HEADLINE).collect();
        self.beat(Beat::Fail);
        if let Some(name) = &file.job.notify.webhook_env {
            let sent = self.url_in(name).and_then(|url| {
                let body = ("application/json", chat_message(&url, &headline, &tail));
                self.deliver(&url, Some(&body), ATTEMPTS)
            });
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

    fn run_notifier(&mut self, script: &str, record: &Record, headline: &str, tail: &str) -> Result<()> {
        let limit: Duration = self.host.timeout() * 3;
        // The failure may be that the job's folder is gone.
        let folder = self.file.workdir(self.host).ok().filter(|folder| folder.is_dir());
        let mut command = self.command(&["/bin/sh", "-ec"], script, &folder.unwrap_or_else(|| "/".into()))?;
        command.env("SCHEDPLAN_EXIT_CODE", record.exit_code.map(|code| code.to_string()).unwrap_or_default());
        command.env("SCHEDPLAN_OUTCOME", record.outcome.to_string()).env("SCHEDPLAN_MESSAGE", headline);
        command.env("SCHEDPLAN_OUTPUT", tail).env("SCHEDPLAN_LOG", self.output.log());
        let job = &self.file.job;
        command
            .env("SCHEDPLAN_OWNER", job.owner.as_deref().unwrap_or(""))
            .env("SCHEDPLAN_TAGS", job.tags.join(","));
        // With a full disk there is no input, and the variables still say it all.
        if let Ok(input) = stdin(format!("{}\n", format!("{headline}\n\n{tail}").trim_end()).as_bytes()) {
            command.stdin(input);
        }
        match self.spawn(command, Some(limit), None)? {
            End::Exited(0) => Ok(()),
            End::Exited(code) => bail!("exit code {code}"),
            End::TimedOut => bail!("it was stopped after {}", Period::from(limit)),
            End::Killed(_) | End::Stopped(_) => bail!("a signal ended it"),
        }
    }
}

impl Runner<'_> {
    /// If the job file at `path` is refused and can still be made out, tells its `on_failure`, once for each slot.
    /// The ledger is left alone, so that what is owed stays owed.
    pub fn tell_of_refusal(&self, path: &Path) -> Option<()> {
        let error = JobFile::read(path).err()?;
        trust::check(self.host, &std::path::absolute(path).ok()?).ok()?;
        let file: JobFile = serde_json::from_str(&fs::read_text(path).ok()??).ok()?;
        let state = file.state(self.host).ok().filter(|_| file.job.enabled)?;
        trust::check_state(self.host, state.folder()).ok()?;
        let slot = file.latest_slot(self.host.now());
        let told = state.runs_of(&file.backend, &file.job.name).join("refused");
        // With a full disk, telling again is better than not at all.
        if replace(&told, &slot.to_string()).unwrap_or(true) {
            let run = Run::new(self, &file, &state, slot);
            let record = run.unable(&error);
            run.announce(record);
        }
        Some(())
    }
}

/// This machine's name.
pub(super) fn machine() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// Slack and Google Chat read `text`, and Discord `content`. In none can a job's output mention anyone.
fn chat_message(url: &Url, headline: &str, tail: &str) -> String {
    let quoted =
        if tail.is_empty() { String::new() } else { format!("\n```\n{}\n```", tail.replace('`', "'")) };
    let content = format!("{headline}{quoted}");
    // Google Chat refuses a field that it doesn't know.
    if url.host_str() == Some("chat.googleapis.com") || url.path().starts_with("/v1/spaces/") {
        return json!({"text": alert::for_google_chat(&content)}).to_string();
    }
    let text = alert::for_slack(&content);
    json!({"text": text, "content": content, "allowed_mentions": {"parse": []}}).to_string()
}
