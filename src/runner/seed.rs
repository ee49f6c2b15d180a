//! What installing a job file does to the job's ledger.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;

use super::history::History;
use super::ledger::Ledger;
use super::ledger_file::{LedgerFile, Stored};
use super::lock::Taken;
use super::{JobFile, due};
use crate::schedule::just_before;
use crate::spec::CatchUp;
use crate::sys::Host;

impl JobFile {
    /// How many past slots the job would run if a live apply installed it now, in place of `before`.
    /// An export runs none.
    pub fn past_slots(&self, host: &Host, before: Option<&Self>) -> Result<usize> {
        if self.own_folder(host)?.is_none() {
            return Ok(0);
        }
        let folder = self.record_paths(host)?.runs;
        // A new job gets none of the records that a renamed one's link leads to.
        let folder =
            if before.is_none() && folder.is_symlink() { folder.with_extension("new") } else { folder };
        let (stored, now) = (Stored::peek(&folder)?.0, host.now());
        let Some(ledger) = self.seeded(stored, &folder, before, now).filter(|_| self.job.enabled) else {
            return Ok(0);
        };
        let runnable = |file: &Self| due::runnable(&file.job, &ledger, &Taken::default(), now);
        // What a running job owes already, it runs with or without this apply.
        let running = before.filter(|before| before.job.catch_up == self.job.catch_up);
        let owed = running.map(runnable).unwrap_or_default();
        Ok(runnable(self).iter().filter(|slot| !owed.contains(slot)).count())
    }

    /// Starts the ledger of a job that a live apply puts at `path`, in place of `before`.
    /// An unchanged schedule keeps its ledger, and with it whatever there is to catch up on.
    pub fn seed(&self, host: &Host, path: &Path, before: Option<&Self>) -> Result<()> {
        let Some(folder) = self.own_folder(host)? else { return Ok(()) };
        if before.is_none() {
            self.free_name(host)?;
        }
        self.carry_over(host)?;
        let mut file = LedgerFile::open(&folder)?;
        let Some(ledger) = self.seeded(file.read()?, &folder, before, host.now()) else { return Ok(()) };
        file.write(&Ledger { job_file: path.to_str().map(str::to_owned), modified: None, ..ledger }, false)
    }

    /// Makes the next wake-up, if it comes soon, run the job whether it is due or not.
    pub fn request_run(&self, host: &Host) -> Result<()> {
        self.carry_over(host)?;
        let folder = self.state(host)?.runs_of(&self.backend, &self.job.name);
        let mut file = LedgerFile::open(&folder)?;
        let ledger = file.read()?.ledger().unwrap_or_default();
        file.write(&Ledger { requested: Some(host.now()), ..ledger }, false)
    }

    /// The ledger's folder. None for a job of another user, whose runner files of ours would lock out.
    fn own_folder(&self, host: &Host) -> Result<Option<PathBuf>> {
        let state = self.state(host)?;
        let foreign = match state.folder().metadata() {
            Ok(folder) => folder.uid() != host.uid(),
            Err(_) => {
                self.user(host).is_some_and(|user| user != host.user() && user != host.uid().to_string())
            }
        };
        Ok((!foreign).then(|| state.runs_of(&self.backend, &self.job.name)))
    }

    /// None if the ledger is lost, which the runner deals with and reports.
    fn seeded(&self, stored: Stored, folder: &Path, before: Option<&Self>, now: Timestamp) -> Option<Ledger> {
        let (job, running) = (&self.job, before.map(|before| &before.job).filter(|job| job.enabled));
        let mut ledger = match stored {
            Stored::Corrupt => return None,
            Stored::Missing => Ledger::default(),
            Stored::Sound(ledger) => *ledger,
        };
        match running {
            Some(_) if !ledger.is_started() => return None,
            Some(_) if ledger.schedule == job.timing.fingerprint() => return Some(ledger),
            Some(old) if ledger.schedule == old.timing.fingerprint() => {
                ledger.leave_schedule(&old.timing, now)
            }
            // Nothing is owed for the time in which it was removed or disabled.
            _ => ledger.returned.clear(),
        }
        let has_run =
            || History::of(folder).latest(usize::MAX).unwrap_or_default().iter().any(|it| !it.manual);
        let is_new = before.is_none() && !ledger.is_started() && !has_run();
        let start = job.timing.begins().filter(|_| is_new && job.catch_up != CatchUp::None);
        ledger.restart(job, start.map_or(now, |start| just_before(start).min(now)));
        Some(ledger)
    }
}
