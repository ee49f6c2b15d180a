//! Where a ledger is kept: a file that survives crashes and full disks.

use std::fs::OpenOptions;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::flock::{FileLock, open_private};
use super::job_file::versioned;
use super::ledger::{Ledger, VERSION};
use crate::model::Fault;
use crate::sys::fs::{self, Access};

const FILE: &str = "ledger.json";
const LOCK: &str = "ledger.lock";
/// An empty file, whose time of modification is the watermark while the ledger can't be written.
const SPARE: &str = "ledger.spare";

/// The file is padded to a multiple of this, which a disk writes whole or not at all.
const SECTOR: usize = 512;
/// The padding leaves at least so much for a claim and its outcome, when the disk has no more.
const ROOM: usize = 300;

/// What lies in a ledger's place.
pub(super) enum Stored {
    Missing,
    Corrupt,
    Sound(Box<Ledger>),
}

impl Stored {
    /// Fails only on a ledger from a newer release.
    fn parse(bytes: Option<&[u8]>, path: &Path) -> Result<Self, Fault> {
        let Some(bytes) = bytes else { return Ok(Self::Missing) };
        Ok(versioned(bytes, &path.display().to_string(), VERSION)?.map_or(Self::Corrupt, Self::Sound))
    }

    /// Reads without writing anything. The guard keeps runners from changing it meanwhile.
    pub fn peek(folder: &Path) -> Result<(Self, Option<FileLock>)> {
        let (guard, path) = (FileLock::for_reading(&folder.join(LOCK)), folder.join(FILE));
        Ok((Self::parse(fs::read(&path)?.as_deref(), &path)?, guard))
    }

    pub fn ledger(self) -> Option<Ledger> {
        if let Self::Sound(ledger) = self { Some(*ledger) } else { None }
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

    pub fn read(&self) -> Result<Stored, Fault> {
        Stored::parse(self.stored.as_deref(), &self.path)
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
        let mut bytes = serde_json::to_vec(&Ledger { version: VERSION, ..ledger.clone() })?;
        let fits = self.stored.as_ref().map(Vec::len).filter(|size| *size > bytes.len());
        let size = fits.unwrap_or(bytes.len() + ROOM).next_multiple_of(SECTOR);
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
        modified(&self.path.with_file_name(SPARE))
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

pub(super) fn modified(path: &Path) -> Option<Timestamp> {
    path.metadata().ok()?.modified().ok()?.try_into().ok()
}
