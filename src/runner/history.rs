//! What became of each slot: a line of JSON apiece, in two files of bounded size.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::rotate::{self, Rotating};
use crate::schedule::{Excuse, Timing};

/// The version of a record's format that this release writes.
const VERSION: u32 = 1;

/// For each of the two files, of history and of `failures.log` alike. It holds some 3,000 records.
pub(super) const MAX_BYTES: u64 = 500_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Ok,
    Failed,
    TimedOut,
    Interrupted,
    Missed,
    Skipped,
    /// Never stored, like those below: they are read from the ledger.
    Running,
    /// Its time has come, and its wake-up may still.
    #[default]
    Due,
    NeverWoken,
}

impl Outcome {
    /// Whether a run began and went wrong.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::TimedOut | Self::Interrupted)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ok => "ok",
            Self::Failed => "failed",
            Self::TimedOut => "timed out",
            Self::Interrupted => "interrupted",
            Self::Missed => "missed",
            Self::Skipped => "skipped",
            Self::Running => "running",
            Self::Due => "due",
            Self::NeverWoken => "never woken",
        })
    }
}

/// Why a slot was skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Skip {
    Overlap,
    Lock,
    Precheck,
    Except,
    DayOff,
}

/// A released format: only add to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub(super) version: u32,
    pub slot: Timestamp,
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Skip>,
    /// After a long absence, one record stands for every slot from this one to `slot`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempts: Option<u32>,
    /// Started by a person.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub manual: bool,
    /// Why it ended as it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The end of a failed run's output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_line: Option<String>,
    /// What went wrong around the run, such as a notification that wasn't delivered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Record {
    pub(super) fn new(slot: Timestamp, outcome: Outcome) -> Self {
        Self { version: VERSION, slot, outcome, ..Self::default() }
    }

    pub(super) fn skipped(slot: Timestamp, reason: Skip) -> Self {
        Self { reason: Some(reason), ..Self::new(slot, Outcome::Skipped) }.because(match reason {
            Skip::Overlap => "overlap: an earlier run hadn't ended",
            Skip::Lock => "lock: it is held elsewhere",
            Skip::Precheck => "precheck: it exited with 1",
            Skip::Except => "except: the date is left out",
            Skip::DayOff => "day off",
        })
    }

    /// The record of a slot that the timing leaves out, if it does.
    pub(super) fn excused(timing: &Timing, slot: Timestamp) -> Option<Self> {
        Some(match timing.excuse(slot)? {
            Excuse::Except => Self::skipped(slot, Skip::Except),
            Excuse::DayOff(name) => Self::skipped(slot, Skip::DayOff).because(format!("day off: {name}")),
        })
    }

    /// Whether this host began a run for the slot, on schedule.
    pub(super) fn began_here(&self) -> bool {
        !self.manual && self.started.is_some() && matches!(self.reason, None | Some(Skip::Precheck))
    }

    /// Whether no other host should run its slot. One that couldn't begin here is left to them.
    pub(super) fn used_its_slot(&self) -> bool {
        let tried = self.attempts.is_some() || self.outcome != Outcome::Failed;
        (self.began_here() && tried) || (!self.manual && self.reason == Some(Skip::Lock))
    }

    /// Whether it tells of a failure, such as an outage of the lock's store, that left the slot owed.
    pub(super) fn left_it_owed(&self) -> bool {
        self.outcome == Outcome::Failed && self.started.is_none() && self.exit_code.is_some()
    }

    pub(super) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(super) fn because(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }

    /// When it began, or else was due.
    pub fn time(&self) -> Timestamp {
        self.started.unwrap_or(self.slot)
    }

    /// `failed (exit code 3, after 2 attempts)`.
    pub fn summary(&self) -> String {
        self.why().map_or_else(|| self.outcome.to_string(), |why| format!("{} ({why})", self.outcome))
    }

    /// The detail, with the attempts if there were several.
    pub fn why(&self) -> Option<String> {
        let attempts =
            self.attempts.filter(|count| *count > 1).map(|count| format!("after {count} attempts"));
        self.detail.iter().cloned().chain(attempts).reduce(|detail, attempts| format!("{detail}, {attempts}"))
    }
}

/// The history of one project, backend and job.
pub(super) struct History(PathBuf);

impl History {
    pub fn of(folder: &Path) -> Self {
        Self(folder.join("history.jsonl"))
    }

    pub fn add(&self, records: &[Record]) -> Result<()> {
        let mut file = Rotating::new(self.0.clone(), MAX_BYTES, 1);
        let mut add = |record| Ok::<_, anyhow::Error>(file.add_line(&serde_json::to_string(record)?)?);
        records.iter().try_for_each(&mut add).with_context(|| format!("can't write {}", self.0.display()))
    }

    /// So many of the records whose lines hold `text`, the last written first. A damaged line is passed over.
    fn search(&self, text: &str, most: usize) -> Result<Vec<Record>> {
        let mut matching = Vec::new();
        for path in rotate::generations(&self.0).take(2) {
            if matching.len() < most {
                let bytes = rotate::tail(&path, MAX_BYTES)
                    .with_context(|| format!("can't read {}", path.display()))?;
                let lines = String::from_utf8_lossy(&bytes);
                let lines = lines.lines().rev().filter(|line| line.contains(text));
                let records = lines.filter_map(|line| serde_json::from_str::<Record>(line).ok());
                matching.extend(records.take(most - matching.len()));
            }
        }
        Ok(matching)
    }

    pub fn latest(&self, most: usize) -> Result<Vec<Record>> {
        self.search("", most)
    }

    /// Whether a slot has a record that passes a test. One that can't be read has none.
    pub fn has(&self, slot: Timestamp, test: impl Fn(&Record) -> bool) -> bool {
        let records = self.search(&format!("\"slot\":\"{slot}\""), usize::MAX);
        records.unwrap_or_default().iter().any(test)
    }
}
