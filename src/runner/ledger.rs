//! What has been dealt with, for one project, backend and job. It makes each slot run at most once.

use std::fs::OpenOptions;
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::JobFile;
use super::flock::{FileLock, open_private};
use super::history::{History, Outcome, Record};
use super::job_file::versioned;
use crate::model::Fault;
use crate::schedule::just_before;
use crate::spec::{CatchUp, Job};
use crate::sys::Host;
use crate::sys::fs::{self, Access};

/// The version of the ledger's format that this release writes.
const VERSION: u32 = 1;

const FILE: &str = "ledger.json";
const LOCK: &str = "ledger.lock";
/// An empty file, whose time of modification is the watermark while the ledger can't be written.
const SPARE: &str = "ledger.spare";

/// The file is padded to a multiple of this, which a disk writes whole or not at all.
const SECTOR: usize = 512;

/// A released format: only add to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
        Self { slot, started, pid: std::process::id(), catching_up: false, manual: false }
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
    /// The ledger of a job that no scheduler has had yet.
    pub fn unstarted() -> Self {
        Self {
            version: VERSION,
            schedule: String::new(),
            watermark: Timestamp::UNIX_EPOCH,
            ahead: None,
            claims: Vec::new(),
            requested: None,
            unrecorded: None,
            job_file: None,
        }
    }

    pub fn is_started(&self) -> bool {
        !self.schedule.is_empty()
    }

    /// Takes on a new schedule from `from`, or from the job's `start` if it is new and catches up.
    /// Nothing is repeated.
    pub fn restart(self, job: &Job, from: Timestamp) -> Self {
        let start = job.timing.begins().filter(|_| job.catch_up != CatchUp::None && !self.is_started());
        let from = start.map_or(from, |start| just_before(start).min(from));
        Self { schedule: job.timing.fingerprint(), watermark: self.watermark.max(from), ..self }
    }
}

/// What lies in a ledger's place.
pub(super) enum Found {
    Nothing,
    Corrupt,
    Ledger(Ledger),
}

impl Found {
    /// Fails only on a ledger from a newer release.
    fn parse(bytes: Option<&[u8]>, path: &Path) -> Result<Self, Fault> {
        let Some(bytes) = bytes else { return Ok(Self::Nothing) };
        Ok(versioned(bytes, &path.display().to_string(), VERSION)?.map_or(Self::Corrupt, Self::Ledger))
    }

    /// Reads without writing anything. The guard keeps runners from changing it meanwhile.
    pub fn peek(folder: &Path) -> Result<(Self, Option<FileLock>)> {
        let (guard, path) = (FileLock::for_reading(&folder.join(LOCK)), folder.join(FILE));
        Ok((Self::parse(fs::read(&path)?.as_deref(), &path)?, guard))
    }

    pub fn ledger(self) -> Option<Ledger> {
        if let Self::Ledger(ledger) = self { Some(ledger) } else { None }
    }
}

/// A ledger's file, locked against every other runner.
pub(super) struct LedgerFile {
    path: PathBuf,
    stored: Option<Vec<u8>>,
    _lock: FileLock,
}

impl LedgerFile {
    pub fn open(folder: &Path) -> Result<Self> {
        let (path, lock) = (folder.join(FILE), folder.join(LOCK));
        let _lock = FileLock::wait(&lock).with_context(|| format!("can't lock {}", lock.display()))?;
        Ok(Self { stored: fs::read(&path)?, path, _lock })
    }

    pub fn read(&self) -> Result<Found, Fault> {
        Found::parse(self.stored.as_deref(), &self.path)
    }

    /// Moves a corrupt ledger out of the way, and says where to.
    pub fn set_aside(&mut self) -> PathBuf {
        let aside = self.path.with_extension("corrupt");
        if std::fs::rename(&self.path, &aside).is_ok() {
            self.stored = None;
        }
        aside
    }

    /// Stores the ledger if it has changed. With `durable`, it is on the disk when this returns.
    pub fn write(&mut self, ledger: &Ledger, durable: bool) -> Result<()> {
        let mut bytes = serde_json::to_vec(ledger)?;
        let size = (bytes.len() + 1).max(self.stored.as_ref().map_or(0, Vec::len)).next_multiple_of(SECTOR);
        bytes.resize(size - 1, b' ');
        bytes.push(b'\n');
        match &self.stored {
            Some(stored) if *stored == bytes => {}
            Some(stored) if stored.len() == size => {
                self.overwrite(&bytes, durable)
                    .with_context(|| format!("can't write {}", self.path.display()))?;
            }
            _ => {
                fs::write(&self.path, &bytes, Access::Private)?;
                let folder = self.path.parent().and_then(|folder| std::fs::File::open(folder).ok());
                let _not_every_file_system_can = folder.map(|folder| folder.sync_all());
            }
        }
        self.stored = Some(bytes);
        if self.spare().is_some_and(|spare| spare <= ledger.ahead.unwrap_or(ledger.watermark)) {
            let _ = std::fs::remove_file(self.path.with_file_name(SPARE));
        }
        Ok(())
    }

    pub fn spare(&self) -> Option<Timestamp> {
        self.path.with_file_name(SPARE).metadata().ok()?.modified().ok()?.try_into().ok()
    }

    /// Keeps the watermark without writing a byte, for a full disk that refuses even [`Self::overwrite`].
    pub fn write_spare(&self, watermark: Timestamp) -> io::Result<()> {
        let file = open_private(&self.path.with_file_name(SPARE), OpenOptions::new().write(true))?;
        file.set_modified(watermark.try_into().map_err(io::Error::other)?)?;
        file.sync_all()
    }

    /// One write over the old bytes needs no free space, so a full disk doesn't stop it.
    fn overwrite(&self, bytes: &[u8], durable: bool) -> io::Result<()> {
        let file = OpenOptions::new().write(true).open(&self.path)?;
        file.write_all_at(bytes, 0)?;
        if durable { file.sync_data() } else { Ok(()) }
    }
}

impl JobFile {
    /// Starts the ledger of a job that a live apply puts at `path`, in place of `before`.
    /// An unchanged schedule keeps its ledger, and with it whatever there is to catch up on.
    pub fn seed(&self, host: &Host, path: &Path, before: Option<&Self>) -> Result<()> {
        let state = self.state(host)?;
        // Files of ours in another user's folder would lock its runner out. It starts the ledger itself.
        if state.folder().metadata().is_ok_and(|folder| folder.uid() != host.uid()) {
            return Ok(());
        }
        let mut file = LedgerFile::open(&state.runs_of(&self.backend, &self.job.name))?;
        let (now, was_running) = (host.now(), before.is_some_and(|before| before.job.enabled));
        let mut ledger = match file.read()? {
            Found::Corrupt => return Ok(()),
            Found::Nothing => Ledger::unstarted().restart(&self.job, now),
            Found::Ledger(old) if old.schedule == self.job.timing.fingerprint() && was_running => old,
            // Nothing is owed for another schedule, or for the time in which it was removed or disabled.
            Found::Ledger(old) => old.restart(&self.job, now),
        };
        ledger.job_file = path.to_str().map(str::to_owned);
        file.write(&ledger, false)
    }

    /// Makes the next wake-up, if it comes soon, run the job whether it is due or not.
    pub fn request_run(&self, host: &Host) -> Result<()> {
        let folder = self.state(host)?.runs_of(&self.backend, &self.job.name);
        let mut file = LedgerFile::open(&folder)?;
        let ledger = file.read()?.ledger().unwrap_or_else(Ledger::unstarted);
        file.write(&Ledger { requested: Some(host.now()), ..ledger }, false)
    }
}
