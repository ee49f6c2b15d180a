//! Telling, at a wake-up, that the scheduler's clock has changed under a job.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use anyhow::Result;

use super::flock::{holds, replace};
use super::run::Run;
use super::{Clock, JobFile, Record, Runner, scheduler, trust};
use crate::spec::{CatchUp, Job};
use crate::sys::Host;

/// Holds the fault that was last told, while it lasts.
const TOLD: &str = "clock.told";
/// For a job file of version 1, holds a digest of the day and the clock for which nothing was amiss.
const SEEN: &str = "clock.seen";

impl Runner<'_> {
    /// Reports, once for each change, that the wake-ups of the job at `path` no longer meet its slots.
    /// The record stands for no slot, so it stays out of the history.
    pub fn check_clock(&self, path: &Path) -> Result<Option<(JobFile, Record)>> {
        let (host, path) = (self.host, &std::path::absolute(path)?);
        let file = JobFile::read(path)?;
        let state = file.state(host)?;
        trust::check(host, path)?;
        trust::check_state(host, state.folder())?;
        let folder = state.runs_of(&file.backend, &file.job.name);
        // Version 1 doesn't say its clock, and asking the scheduler is too slow for every wake-up.
        let unseen = (file.version == 1).then(|| circumstances(host, &file));
        let unseen = unseen.filter(|digest| !holds(&folder.join(SEEN), digest) || folder.join(TOLD).exists());
        let asked = || unseen.as_ref().and_then(|_| scheduler::clock_of(host, &file, path));
        let clock = file.clock.clone().or_else(asked);
        let Some(fault) = clock.as_ref().and_then(|clock| clock.fault(host, &file.job)) else {
            if clock.is_none_or(|clock| clock.agrees_now(host)) {
                let _ = std::fs::remove_file(folder.join(TOLD));
                let _ = unseen.map(|digest| replace(&folder.join(SEEN), &digest));
            }
            return Ok(None);
        };
        // With a full disk, telling again is better than not at all.
        if !replace(&folder.join(TOLD), &fault.message).unwrap_or(true) {
            return Ok(None);
        }
        let mut run = Run::new(self, &file, &state, host.now());
        let record = run.unable(&fault.into());
        run.note(&record.summary());
        let record = run.announce(record);
        Ok(Some((file, record)))
    }
}

/// Whether a change of clock that loses the job's slots has been told, and lasts. `folder` holds its ledger.
pub(super) fn explains_misses(job: &Job, folder: &Path) -> bool {
    job.catch_up == CatchUp::None && folder.join(TOLD).exists()
}

/// A digest of all that decides whether a job's wake-ups hold today.
fn circumstances(host: &Host, file: &JobFile) -> String {
    let (mut digest, now) = (DefaultHasher::new(), host.now());
    let clocks = [Clock::of_machine(host), Clock::data_for(host, &file.job.timing.zone)];
    let offsets = clocks.map(|clock| clock.map(|clock| clock.to_offset(now).seconds()));
    (now.as_second() / 86_400, host.zone_name().ok(), offsets).hash(&mut digest);
    digest.finish().to_string()
}
