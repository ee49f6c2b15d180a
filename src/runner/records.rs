//! What a job has left on this machine, for `status`, `history` and `logs`. Nothing here writes.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::history::{History, Outcome, Record, Skip};
use super::ledger::Unrecorded;
use super::ledger_file::{Stored, modified};
use super::lock::Taken;
use super::renames::RecordPaths;
use super::{JobFile, State};
use crate::model::{Fault, Identity, Name};
use crate::spec::{CatchUp, Overlap};
use crate::sys::{Host, fs};

/// One job under one backend.
pub struct RunRecords {
    pub backend: Name,
    pub job: Name,
    /// The job as its scheduler has it, which the spec may have moved on from.
    pub installed: Option<JobFile>,
    /// What is wrong with its job file or its ledger.
    pub faults: Vec<Fault>,
    /// When the job file was written, which stands in for a ledger that only its own user may start.
    written: Option<Timestamp>,
    state: State,
    paths: RecordPaths,
}

impl RunRecords {
    /// The records of a job of the spec, which may be empty.
    pub fn of(host: &Host, file: &JobFile) -> Result<Self> {
        Self::read(host, file.identity(), file.state(host)?, file.record_paths(host)?)
    }

    /// Every job of a project that is installed here or has run here, as far as this user can see.
    pub fn all(host: &Host, project: &Name) -> Result<Vec<Self>> {
        let system = fs::list(&State::system_folder(host, project, "")).unwrap_or_default();
        let readable = system.into_iter().filter(|folder| folder.read_dir().is_ok());
        let mut run_records = Vec::new();
        for state in std::iter::once(host.state_dir(project)?).chain(readable).map(State::new) {
            let mut unseen = pairs(&state.job_files())?;
            let stages = fs::list(&state.stages())?;
            let stages = stages.iter().filter_map(|path| Name::parse(path.file_name()?.to_str()?).ok());
            for stage in stages.map(Some).chain([None]) {
                let state = state.clone().in_stage(stage.as_ref());
                let mut names = pairs(&state.runs())?;
                if stage.is_none() {
                    names.append(&mut unseen);
                }
                for (job, backend) in names {
                    unseen.remove(&(job.clone(), backend.clone()));
                    let identity = Identity { project: project.clone(), backend, job };
                    let paths = RecordPaths::new(&state, &identity);
                    run_records.push(Self::read(host, identity, state.clone(), paths)?);
                }
            }
        }
        for (job, backend) in pairs(&JobFile::system_folder(host, project))? {
            let path = JobFile::system_folder(host, project).join(format!("{backend}/{job}.json"));
            if !run_records.iter().any(|records| records.is(&backend, &job)) {
                run_records.extend(JobFile::read(&path).and_then(|file| Self::of(host, &file)).ok());
            }
        }
        Ok(run_records)
    }

    fn read(host: &Host, identity: Identity, state: State, paths: RecordPaths) -> Result<Self> {
        let (Identity { project, backend, job }, (stored, _)) = (identity, Stored::peek(&paths.runs)?);
        let corrupt =
            Fault::new("its ledger is corrupt", "the next wake-up sets it aside and starts another");
        let mut faults = Vec::from_iter(matches!(stored, Stored::Corrupt).then_some(corrupt));
        let usual = [state.job_files(), JobFile::system_folder(host, &project)];
        let usual = usual.map(|folder| folder.join(format!("{backend}/{job}.json")));
        let noted = stored.ledger().and_then(|ledger| ledger.job_file).map(PathBuf::from);
        let path = usual.into_iter().chain(noted).find(|path| path.is_file());
        let unusable = |error: anyhow::Error| {
            let why = error.downcast_ref::<Fault>().cloned();
            faults.push(why.unwrap_or_else(|| Fault::new(format!("{error:#}"), "check who may read it")));
        };
        let installed = path.as_deref().and_then(|path| JobFile::read(path).map_err(unusable).ok());
        let installed =
            installed.filter(|file| state.clone().in_stage(file.job.lineage.stage.as_ref()) == state);
        let written = path.as_deref().and_then(modified);
        Ok(Self { backend, job, installed, faults, written, state, paths })
    }

    /// Takes a job file that a deployed export leads to, for a job that no wake-up has reached yet.
    pub fn expect_from(&mut self, path: &Path) {
        self.installed = JobFile::read(path).ok();
        self.written = modified(path);
    }

    pub fn is(&self, backend: &Name, job: &Name) -> bool {
        (&self.backend, &self.job) == (backend, job)
    }

    /// Whether this is a job's records as they are known by its new name, and `former` by its old one.
    pub fn takes_over(&self, former: &Self) -> bool {
        let name = |records: &Self| records.paths.runs.file_name().map(ToOwned::to_owned);
        !self.is(&former.backend, &former.job)
            && name(self) == name(former)
            && former.paths.runs.canonicalize().is_ok_and(|runs| runs == self.paths.runs)
    }

    /// The file that its output goes to. `otherwise` is the job as the spec has it.
    pub fn log(&self, host: &Host, otherwise: Option<&JobFile>) -> PathBuf {
        let file = self.installed.as_ref().or(otherwise).filter(|file| file.job.log.path.is_some());
        file.map_or_else(|| self.paths.log.clone(), |file| file.log(host, &self.state))
    }

    /// So many records, newest first, with the runs in progress and the slots that nothing has woken for.
    pub fn records(&self, now: Timestamp, most: usize) -> Result<Vec<Record>> {
        // Records are written as runs end, so the last written are only nearly the newest.
        const SLACK: usize = 200;
        let folder = self.paths.runs.clone();
        let ((stored, _guard), history) = (Stored::peek(&folder)?, History::of(&folder));
        let mut records = history.latest(most.saturating_add(SLACK))?;
        // A crash may have left a record twice.
        let mut seen = HashSet::new();
        records.retain(|record| seen.insert((record.slot, record.started, record.outcome)));
        let ledger = stored.ledger().unwrap_or_default();
        let (alive, dead): (Vec<_>, Vec<_>) = ledger.claims.iter().partition(|claim| claim.is_alive(&folder));
        let mut open: Vec<_> = alive.iter().map(|claim| claim.record(Outcome::Running)).collect();
        open.extend(ledger.unrecorded.map(Unrecorded::record));
        open.extend(
            dead.iter().filter(|claim| !claim.waiting).filter_map(|claim| claim.unrecorded(&history)),
        );

        if let Some(job) = self.installed.as_ref().map(|file| &file.job).filter(|job| job.enabled) {
            let known = ledger.schedule == job.timing.fingerprint();
            let from =
                if known { ledger.watermark } else { ledger.watermark.max(self.written.unwrap_or(now)) };
            let blocking = alive
                .iter()
                .find(|claim| claim.catching_up || (!claim.manual && job.overlap == Overlap::Forbid));
            let owed = |slot| Record::new(slot, Outcome::Due).because("it is still owed");
            let unwoken = |slot| match blocking {
                Some(_) if job.catch_up != CatchUp::None => {
                    Record::new(slot, Outcome::Due).because("waiting for an earlier run")
                }
                _ if known && Some(slot) <= ledger.seen => owed(slot),
                _ if !super::is_late(slot, now) => Record::new(slot, Outcome::Due),
                Some(claim) if claim.started < slot => Record::skipped(slot, Skip::Overlap),
                _ => Record::new(slot, Outcome::NeverWoken).because("the scheduler didn't start the runner"),
            };
            // Only a wake-up asks the lock's store.
            let (most, taken) = (most.min(MOST_UNWOKEN), Taken::default());
            open.extend(super::passed::pass(&job.timing, from, now, most, &taken, unwoken).into_iter().rev());
            let cut_short = dead.iter().filter(|claim| claim.waiting).map(|claim| claim.slot);
            open.extend(cut_short.chain(ledger.returned.iter().copied()).map(owed));
            open.extend(ledger.gaps.iter().flat_map(|gap| gap.records(job, &taken)));
        }
        open.append(&mut records);
        // What a wrong clock dated in the future would otherwise stay on top.
        let horizon = now.checked_add(SignedDuration::from_hours(1)).unwrap_or(now);
        // A run that began at a slot's very instant is newer than that slot.
        open.sort_by_key(|it| (it.time() > horizon, std::cmp::Reverse(it.time()), it.started.is_none()));
        open.truncate(most);
        Ok(open)
    }
}

/// Beyond so many, the slots that were never woken share one record.
const MOST_UNWOKEN: usize = 100_000;

/// The jobs and backends in a folder that holds `BACKEND/JOB` or `BACKEND/JOB.json`.
fn pairs(folder: &Path) -> Result<BTreeSet<(Name, Name)>> {
    let name = |path: &Path| Name::parse(path.file_stem()?.to_str()?).ok();
    let mut pairs = BTreeSet::new();
    for backend in fs::list(folder)?.into_iter().filter(|path| path.is_dir()) {
        // A link is what a rename left.
        let jobs =
            fs::list(&backend)?.into_iter().filter(|job| !(job.is_symlink() && job.extension().is_none()));
        pairs.extend(jobs.filter_map(|job| name(&job).zip(name(&backend))));
    }
    Ok(pairs)
}
