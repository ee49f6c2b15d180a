//! What has been dealt with, for one project, backend and job. It makes each slot run at most once.

use std::fs::OpenOptions;
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::JobFile;
use super::flock::FileLock;
use super::job_file::{VERSION, versioned};
use crate::model::Fault;
use crate::spec::{CatchUp, Job};
use crate::sys::Host;
use crate::sys::fs::{self, Access};

const FILE: &str = "ledger.json";
const LOCK: &str = "ledger.lock";

/// The file is padded to a multiple of this, which a disk writes whole or not at all.
const SECTOR: usize = 512;

/// A released format: only add to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Ledger {
    version: u32,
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

impl Claim {
    /// The file that its runner keeps locked for as long as it lives.
    pub fn sign_of_life(&self, folder: &Path) -> PathBuf {
        folder.join(format!("running-{}-{}.lock", self.slot.as_second(), self.pid))
    }
}

impl Ledger {
    /// A ledger that has nothing to do for any slot up to `watermark`.
    pub fn new(job: &Job, watermark: Timestamp) -> Self {
        let schedule = job.timing.fingerprint();
        Self {
            version: VERSION,
            schedule,
            watermark,
            ahead: None,
            claims: Vec::new(),
            requested: None,
            job_file: None,
        }
    }

    /// Takes on a new schedule from `from`, or from the job's `start` if it catches up. Nothing is repeated.
    pub fn restart(old: Option<Self>, job: &Job, from: Timestamp) -> Self {
        let start =
            job.start.filter(|_| job.catch_up != CatchUp::None).map(|start| start.instant(&job.timing.zone));
        let new = Self::new(job, start.map_or(from, |start| just_before(start).min(from)));
        match old {
            Some(old) => Self { schedule: new.schedule, watermark: new.watermark.max(old.watermark), ..old },
            None => new,
        }
    }
}

pub(super) fn just_before(instant: Timestamp) -> Timestamp {
    instant.checked_sub(SignedDuration::from_secs(1)).unwrap_or(instant)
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
        Ok(versioned(bytes, &path.display().to_string())?.map_or(Self::Corrupt, Self::Ledger))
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
        let size = (bytes.len() + 1).next_multiple_of(SECTOR);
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
        Ok(())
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
        let now = host.now();
        let mut ledger = match file.read()? {
            Found::Corrupt => return Ok(()),
            Found::Nothing => Ledger::restart(None, &self.job, now),
            Found::Ledger(old) if !before.is_some_and(|before| before.job.enabled) => {
                // Nothing is owed for the time in which it was removed or disabled.
                Ledger::restart(Some(Ledger { watermark: old.watermark.max(now), ..old }), &self.job, now)
            }
            Found::Ledger(old) if old.schedule == self.job.timing.fingerprint() => old,
            Found::Ledger(old) => Ledger::restart(Some(old), &self.job, now),
        };
        ledger.job_file = path.to_str().map(str::to_owned);
        file.write(&ledger, false)
    }

    /// Makes the next wake-up, if it comes soon, run the job whether it is due or not.
    pub fn request_run(&self, host: &Host) -> Result<()> {
        let folder = self.state(host)?.runs_of(&self.backend, &self.job.name);
        let mut file = LedgerFile::open(&folder)?;
        let ledger = file.read()?.ledger().unwrap_or_else(|| Ledger::new(&self.job, host.now()));
        file.write(&Ledger { requested: Some(host.now()), ..ledger }, false)
    }
}
