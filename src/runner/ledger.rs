//! What has been dealt with, for one project, backend and job. It makes each slot run at most once.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::flock::FileLock;
use super::history::{History, Outcome, Record, Skip};
use super::lock::Taken;
use super::passed;
use crate::schedule::{Timing, just_before};
use crate::spec::Job;
use crate::sys::fs;

/// The version of the ledger's format that this release writes. Version 1 lacks the keys from `timing` on.
pub(super) const VERSION: u32 = 2;

/// A released format: only add to it. The default is the ledger of a job that no scheduler has had yet.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Ledger {
    pub version: u32,
    /// The timing's fingerprint.
    pub schedule: String,
    /// Every slot up to here is dealt with.
    pub watermark: Timestamp,
    /// Where the watermark stood before the clock was set back, until the clock gets there again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ahead: Option<Timestamp>,
    /// The runs that have begun and not ended.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
    /// When someone asked for the next wake-up to run the job, due or not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requested: Option<Timestamp>,
    /// The last run that the history had no room for. The ledger's own padding has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unrecorded: Option<Unrecorded>,
    /// How commands find the job without a spec.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job_file: Option<String>,
    /// The timing that `schedule` stands for, to name the slots that are owed when it changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
    /// When the job file was modified, as the last wake-up found it. An apply clears it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub modified: Option<Timestamp>,
    /// The newest slot at the last wake-up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<Timestamp>,
    /// Slots that were claimed and never began, which are owed whatever the watermark says.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub returned: BTreeSet<Timestamp>,
    /// A slot that was woken in time while the lock's store was out of reach. It may run late.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delayed: Option<Timestamp>,
    /// The first such slot since the store was last reached.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cut_off_from: Option<Timestamp>,
    /// When the store's record of slots, as it was last read, was begun.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record_begun: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<Gap>,
    /// What `on_failure` has heard of since the last slot ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub told: Option<Lapse>,
}

/// The slots in `after < slot <= until`, which won't run and are yet to be reported.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Gap {
    timing: Timing,
    after: Timestamp,
    until: Timestamp,
    cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Cause {
    NoLedger,
    Edited,
    Replaced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Lapse {
    /// Slots were missed, or kept out by a run.
    Slots,
    /// The lock's store is out of reach.
    Store,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Claim {
    pub slot: Timestamp,
    pub started: Timestamp,
    pub pid: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub catching_up: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub manual: bool,
    /// It is waiting for its jitter or its lock, so if its runner dies, the slot is still owed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub waiting: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Unrecorded {
    pub slot: Timestamp,
    pub outcome: Outcome,
}

impl Unrecorded {
    pub fn record(self) -> Record {
        let warning = "the history couldn't be written, as on a full disk, and may lack earlier runs";
        Record { warnings: vec![warning.to_owned()], ..Record::new(self.slot, self.outcome) }
    }
}

impl Claim {
    pub fn new(slot: Timestamp, now: Timestamp) -> Self {
        let started = Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now);
        Self { slot, started, pid: std::process::id(), catching_up: false, manual: false, waiting: false }
    }

    /// The claims of a ledger that is lost, as their signs of life give them.
    pub fn left_in(folder: &Path) -> Vec<Self> {
        let claim = |path: &PathBuf| {
            let name = path.file_name()?.to_str()?.strip_prefix("running-")?.strip_suffix(".lock")?;
            let (second, pid) = name.rsplit_once('-')?;
            let slot = Timestamp::from_second(second.parse().ok()?).ok()?;
            Some(Self { pid: pid.parse().ok()?, ..Self::new(slot, slot) })
        };
        fs::list(folder).unwrap_or_default().iter().filter_map(claim).collect()
    }

    pub fn is(&self, other: &Self) -> bool {
        (self.slot, self.pid) == (other.slot, other.pid)
    }

    pub fn is_alive(&self, folder: &Path) -> bool {
        FileLock::is_held(&self.sign_of_life(folder))
    }

    pub fn record(&self, outcome: Outcome) -> Record {
        Record { started: Some(self.started), manual: self.manual, ..Record::new(self.slot, outcome) }
    }

    /// The record of a runner that died, unless it lived to write its own.
    pub fn unrecorded(&self, history: &History) -> Option<Record> {
        let recorded = history.has(self.slot, |record| record.started == Some(self.started));
        (!recorded).then(|| {
            self.record(Outcome::Interrupted).because("the runner was killed, or the machine went down")
        })
    }

    /// The file that its runner keeps locked for as long as it lives.
    pub fn sign_of_life(&self, folder: &Path) -> PathBuf {
        folder.join(format!("running-{}-{}.lock", self.slot.as_second(), self.pid))
    }
}

impl Ledger {
    pub fn is_started(&self) -> bool {
        !self.schedule.is_empty()
    }

    /// Takes on the job's schedule from `from`. Nothing is repeated.
    pub fn restart(&mut self, job: &Job, from: Timestamp) {
        (self.schedule, self.timing) = (job.timing.fingerprint(), Some(job.timing.clone()));
        self.watermark = self.watermark.max(from);
    }

    /// Takes a slot off those that are open.
    pub fn deal_with(&mut self, slot: Timestamp) {
        self.returned.remove(&slot);
        self.watermark = self.watermark.max(slot);
    }

    /// Keeps the slots in `after < slot <= until` for the next wake-up to report.
    pub fn pass_over(&mut self, timing: &Timing, after: Timestamp, until: Timestamp, cause: Cause) {
        if passed::slots(timing, after, until).next().is_some() {
            self.gaps.push(Gap { timing: timing.clone(), after, until, cause });
        }
    }

    /// Passes over what the `old` schedule still owes at `until`. A run for it would get the wrong interval.
    pub fn leave_schedule(&mut self, old: &Timing, until: Timestamp) {
        for slot in std::mem::take(&mut self.returned) {
            self.pass_over(old, just_before(slot), slot, Cause::Edited);
        }
        self.pass_over(old, self.watermark, until, Cause::Edited);
    }

    /// Lets a slot run late, since the lock's store was out of reach at its time.
    pub fn delay(&mut self, slot: Timestamp) {
        (self.delayed, self.cut_off_from) = (Some(slot), self.cut_off_from.or(Some(slot)));
    }

    /// Whether nobody has yet been told that the lock's store is out of reach.
    pub fn begins_outage(&mut self) -> bool {
        self.told.replace(Lapse::Store) != Some(Lapse::Store)
    }

    /// One record for those of these slots that didn't run, unless they carry on a stretch that was told of.
    pub fn alarm(&mut self, job: &Job, records: &[Record]) -> Option<Record> {
        let mut untold = Vec::new();
        for record in records.iter().filter(|record| !record.manual) {
            match (record.outcome, record.reason) {
                (Outcome::Missed | Outcome::Due, _) | (_, Some(Skip::Overlap)) => {
                    let begins = self.told.replace(Lapse::Slots) != Some(Lapse::Slots);
                    untold.extend((begins || !untold.is_empty()).then_some(record));
                }
                (_, Some(Skip::Lock)) => self.told = None,
                _ => {}
            }
        }
        let first = untold.iter().map(|record| record.since.unwrap_or(record.slot)).min()?;
        let last = Record::clone(untold.last()?);
        if first == last.slot {
            return Some(last);
        }
        let (why, first) = (last.why().unwrap_or_default(), job.timing.zone.rfc3339(first));
        Some(last.because(format!("{why}; the first slot that didn't run was {first}")))
    }
}

impl Gap {
    pub fn records(&self, job: &Job, taken: &Taken) -> Vec<Record> {
        let detail = match self.cause {
            Cause::NoLedger => "there was no ledger to say whether it had run",
            Cause::Edited => "the schedule was changed while it was owed",
            Cause::Replaced => "nothing woke the job until its job file was replaced, as after a pause",
        };
        let help = format!("if they should run, use `schedplan run {} --from DATE --to DATE`", job.name);
        let missed = |slot| Record::new(slot, Outcome::Missed).because(detail).with_help(&help);
        passed::pass(&self.timing, self.after, self.until, passed::MOST_RECORDS, taken, missed)
    }
}
