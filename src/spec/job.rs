//! A job as one backend runs it: defaults and overrides are already merged in.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Http, Mail, MailOn, Period};
use crate::model::{Fault, Lineage, Name, Span};
use crate::schedule::Timing;
use crate::yaml::Map;

/// Job files store this, so its serialized form is a released format: only add to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub name: Name,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Who answers for it: a team, a person or a handle.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tags: Vec<String>,
    pub timing: Timing,
    /// None only for a job that is attached to something hand-written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    /// The words of a `command` that is a list. `action` then holds shell text that says the same.
    #[serde(default, skip_serializing_if = "is_default")]
    pub program: Vec<String>,
    /// The words that take a command as their last argument, in place of `sh -ec`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shell: Option<Vec<String>>,
    /// Whether a failure inside a pipe counts. Then the last word of `shell` is `-ec`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pipefail: bool,
    pub enabled: bool,
    /// As written: absolute, from `~`, or from the spec's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workdir: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub env: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub secrets: Vec<String>,
    /// The scheduler's variables that the job gets, or `*` for all.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pass_env: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Period>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub retry: Retry,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub precheck: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub overlap: Overlap,
    #[serde(default, skip_serializing_if = "is_default")]
    pub catch_up: CatchUp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub jitter: Option<Period>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lock: Option<Lock>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub notify: Notify,
    #[serde(default, skip_serializing_if = "is_default")]
    pub log: Log,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mail: Option<Mail>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub mail_on: MailOn,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lineage: Lineage,
    #[serde(skip)]
    pub origin: Origin,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The YAML that a job came from.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// The job's name in the spec.
    pub span: Span,
    /// The job keys that the spec sets.
    pub keys: Map,
    /// What its override holds besides job keys: options of the backend.
    pub options: Map,
}

impl Job {
    /// Where the spec sets a job key or an option for this job; failing that, the job's name.
    pub fn span_of(&self, key: &str) -> &Span {
        let entry = self.origin.keys.entry(key).or_else(|| self.origin.options.entry(key));
        let span =
            entry.map(|entry| if entry.value.text().is_some() { &entry.value.span } else { &entry.key.span });
        span.unwrap_or(&self.origin.span)
    }

    pub fn command(&self) -> Option<&str> {
        if let Some(Action::Command(command)) = &self.action { Some(command) } else { None }
    }

    /// The hand-written thing whose schedule alone this job owns, by its override's `attach`.
    pub fn attachment(&self) -> Option<&str> {
        self.origin.options.text("attach").map(str::trim)
    }

    pub fn is_attached(&self) -> bool {
        self.attachment().is_some()
    }

    /// Every variable that the backend must supply: `secrets`, and what `*_env` keys name outside `env`.
    pub fn supplied(&self) -> Vec<&str> {
        let named = self.notify.webhook_env.iter().chain(&self.notify.heartbeat_env);
        let named = named.chain(self.lock.iter().map(|lock| &lock.url_env));
        let mut all: Vec<&str> = Vec::new();
        for name in self.secrets.iter().chain(named.filter(|name| !self.env.contains_key(*name))) {
            if !all.contains(&name.as_str()) {
                all.push(name);
            }
        }
        all
    }

    /// The instants after this one at which it runs: none while it is disabled.
    pub fn runs_after(&self, instant: Timestamp) -> impl Iterator<Item = Timestamp> {
        self.enabled.then(|| self.timing.after(instant)).into_iter().flatten()
    }

    /// The longest that all attempts and their delays can take, if there is a timeout.
    pub fn longest_run(&self) -> Option<Duration> {
        let delays =
            (1..self.retry.attempts).map(|failures| self.retry.delay_after(failures)).sum::<Duration>();
        Some(self.timeout?.duration().saturating_mul(self.retry.attempts).saturating_add(delays))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Command(String),
    Http(Http),
    Enqueue(Enqueue),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Enqueue {
    pub queue: String,
    /// The job's own name, unless the spec gives another.
    pub name: String,
    pub data: serde_json::Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Retry {
    /// Counts the first.
    pub attempts: u32,
    pub delay: Period,
    pub backoff: Backoff,
}

impl Retry {
    pub const MAX_ATTEMPTS: u32 = 100;

    /// The wait after so many failed attempts. Exponential backoff doubles it each time.
    pub fn delay_after(&self, failures: u32) -> Duration {
        let doublings = if self.backoff == Backoff::Exponential { failures.saturating_sub(1) } else { 0 };
        self.delay.duration().saturating_mul(2u32.saturating_pow(doublings)).min(Period::MAX.duration())
    }
}

impl Default for Retry {
    fn default() -> Self {
        Self { attempts: 1, delay: Period::default(), backoff: Backoff::Fixed }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Backoff {
    #[default]
    Fixed,
    Exponential,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Overlap {
    #[default]
    Forbid,
    Allow,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CatchUp {
    #[default]
    None,
    Latest,
    All,
}

/// One run across hosts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lock {
    /// `PROJECT-JOB`, unless the spec gives another.
    pub name: String,
    pub url_env: String,
    pub at_most_for: Period,
    pub at_least_for: Period,
}

impl Lock {
    pub(super) fn check_name(&self) -> Result<(), Fault> {
        if self.name.chars().count() > 64 {
            let message = format!("the lock's name `{}` is over 64 characters", self.name);
            return Err(Fault::new(message, "set a shorter `lock.name`"));
        }
        Ok(())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notify {
    /// Run on failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Names the URL to post to on failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub webhook_env: Option<String>,
    /// Names the URL to ping at each start, success and failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heartbeat_env: Option<String>,
    /// What follows the path of that URL, for this job.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heartbeat_slug: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub heartbeat_pings: Pings,
}

/// What a heartbeat is told of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pings {
    #[default]
    All,
    Success,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Log {
    /// As written: absolute, from `~`, or from the spec's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// In bytes, for each file.
    pub max_size: u64,
    /// How many older files are kept beside the current one.
    pub keep: u32,
}

impl Default for Log {
    fn default() -> Self {
        Self { path: None, max_size: 1_000_000, keep: 3 }
    }
}
