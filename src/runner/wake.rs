//! A wake-up, or a run by hand: the ledger's side of it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};

use super::due::{self, Due};
use super::flock::FileLock;
use super::history::{History, Outcome, Record, Skip};
use super::ledger::{Claim, Found, Ledger, LedgerFile, Unrecorded};
use super::lock::Holder;
use super::run::Run;
use super::signals::Signals;
use super::{JobFile, State, trust};
use crate::spec::{CatchUp, Overlap};
use crate::sys::Host;

/// A slot that came this shortly before a run's end may yet get its own wake-up.
const WAKE_UP_DELAY: SignedDuration = SignedDuration::from_secs(60);

/// Runs jobs in this process, whose signals it takes over.
pub struct Runner<'a> {
    pub(super) host: &'a Host,
    pub(super) signals: Signals,
    pub(super) holder: Holder,
    pub(super) echo: &'a dyn Fn(&[u8]),
}

/// A claimed slot, with the locks that go with it.
struct Turn {
    claim: Claim,
    _overlap: Option<FileLock>,
    _alive: Option<FileLock>,
    sign_of_life: PathBuf,
}

impl Drop for Turn {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.sign_of_life);
    }
}

/// One job's ledger and history, as a runner changes them.
struct Books<'a> {
    runner: &'a Runner<'a>,
    file: &'a JobFile,
    state: State,
    folder: PathBuf,
    history: History,
}

/// What a look at the ledger gave.
#[derive(Default)]
struct Opening {
    turn: Option<Turn>,
    /// The runs that were found dead, then the slots that were passed over.
    settled: Vec<Record>,
    warnings: Vec<String>,
}

impl<'a> Runner<'a> {
    /// `echo` gets the jobs' output as it comes.
    pub fn new(host: &'a Host, echo: &'a dyn Fn(&[u8])) -> Result<Self> {
        let signals = Signals::catch().context("can't catch signals")?;
        Ok(Self { host, signals, holder: Holder::new(host), echo })
    }

    /// Runs what is due of the job at `path`, or with `force`, its latest slot. `tell` gets each record.
    /// Gives the warnings that went with no record.
    pub fn wake(
        &self,
        path: &Path,
        force: bool,
        tell: &mut dyn FnMut(&JobFile, &Record),
    ) -> Result<Vec<String>> {
        let path = &std::path::absolute(path)?;
        loop {
            let file = JobFile::read(path)?;
            trust::check(self.host, path)?;
            let books = Books::new(self, &file)?;
            let opening =
                if force { books.open_by_hand(file.latest_slot(self.host.now())) } else { books.open(path) };
            let (goes_on, warnings) = books.take_turn(opening, &mut |record| tell(&file, record));
            // The job may be changed, or removed, during a long catch-up.
            if !goes_on || self.is_stopped() || !path.exists() {
                return Ok(warnings);
            }
        }
    }

    /// Runs a slot by hand. The schedule's own runs are still to come.
    pub fn run(&self, file: &JobFile, slot: Timestamp) -> Result<Record> {
        let (books, mut last) = (Books::new(self, file)?, Record::new(slot, Outcome::Skipped));
        books.take_turn(books.open_by_hand(slot), &mut |record| last = record.clone());
        Ok(last)
    }

    /// Whether a signal has asked this process to end.
    pub fn is_stopped(&self) -> bool {
        self.signals.stopped().is_some()
    }
}

impl<'a> Books<'a> {
    fn new(runner: &'a Runner, file: &'a JobFile) -> Result<Self> {
        let state = file.state(runner.host)?;
        trust::check_state(runner.host, state.folder())?;
        let folder = state.runs_of(&file.backend, &file.job.name);
        Ok(Self { runner, file, history: History::of(&folder), state, folder })
    }

    fn run_of(&self, slot: Timestamp) -> Run<'_> {
        Run::new(self.runner, self.file, &self.state, slot)
    }

    /// Reports what was settled, and runs what was claimed. Says whether more may be waiting, and
    /// gives the warnings that are still untold.
    fn take_turn(&self, opening: Result<Opening>, tell: &mut dyn FnMut(&Record)) -> (bool, Vec<String>) {
        let Opening { turn, settled, mut warnings } = opening.unwrap_or_else(|error| {
            let slot = self.file.latest_slot(self.runner.host.now());
            let refusal =
                self.run_of(slot).unable(&error.context("can't keep the ledger, so nothing was run"));
            Opening { settled: vec![refusal], ..Opening::default() }
        });
        let last = settled.len().saturating_sub(usize::from(turn.is_none()));
        for (index, mut record) in settled.into_iter().enumerate() {
            if record.outcome.is_failure() || index == last {
                let mut run = self.run_of(record.slot);
                if record.outcome.is_failure() {
                    run.note(&record.summary());
                }
                record = run.announce(record);
            }
            if index == last {
                record.warnings.append(&mut warnings);
            }
            tell(&record);
        }
        let Some(turn) = turn else { return (false, warnings) };
        let claim = turn.claim.clone();
        let record = self.run_of(claim.slot).admit(claim.manual);
        let mut record = Record { started: Some(claim.started), manual: claim.manual, ..record };
        record.warnings.append(&mut warnings);
        if let Err(error) = self.close(turn, &record) {
            record.warnings.push(format!("the run wasn't recorded: {error:#}"));
        }
        tell(&record);
        (claim.catching_up, warnings)
    }

    /// The ledger under its lock, with the runs that died taken out of it.
    fn read(&self) -> Result<(LedgerFile, Ledger, Opening)> {
        let (mut file, mut opening) = (LedgerFile::open(&self.folder)?, Opening::default());
        let mut ledger = match file.read()? {
            Found::Ledger(ledger) => ledger,
            Found::Nothing => Ledger::unstarted(),
            Found::Corrupt => {
                let aside = file.set_aside();
                let warning = format!("the ledger was corrupt, and is set aside as {}", aside.display());
                self.run_of(self.runner.host.now()).list_failure(&warning);
                opening.warnings.push(warning);
                Ledger::unstarted()
            }
        };
        ledger.watermark = file.spare().map_or(ledger.watermark, |spare| spare.max(ledger.watermark));
        for claim in ledger.claims.extract_if(.., |claim| !claim.is_alive(&self.folder)) {
            let _ = std::fs::remove_file(claim.sign_of_life(&self.folder));
            opening.settled.extend(claim.unrecorded(&self.history));
        }
        Ok((file, ledger, opening))
    }

    fn open(&self, path: &Path) -> Result<Opening> {
        let (job, (file, ledger, mut opening)) = (&self.file.job, self.read()?);
        let (now, claims) = (self.runner.host.now(), ledger.claims.clone());
        let last_run = || {
            let stored = self.history.latest(usize::MAX).unwrap_or_default();
            let running = claims.iter().map(|claim| claim.record(Outcome::Running));
            let all = stored.into_iter().chain(running).chain(opening.settled.clone());
            let ran = all.filter(|it| it.slot <= now && !it.manual && it.outcome != Outcome::Missed);
            ran.map(|record| record.slot).max().unwrap_or(Timestamp::UNIX_EPOCH)
        };
        let mut ledger = due::align(ledger, job, now, last_run);
        ledger.job_file = path.to_str().map(str::to_owned);
        if !job.enabled {
            ledger.watermark = ledger.watermark.max(now);
        }
        // A runner that is catching up goes on to the newer slots, in their order.
        let busy = claims.iter().any(|claim| claim.catching_up);
        let Due { slot, catching_up, passed } =
            if busy { Due::default() } else { due::decide(job, ledger.watermark, now) };
        ledger.watermark = passed.last().map_or(ledger.watermark, |record| record.slot);
        opening.settled.extend(passed);

        let requested = ledger.requested.take().is_some_and(|asked| !due::is_late(asked, now));
        if let Some(slot) = slot {
            opening.turn = self.claim(Claim { catching_up, ..Claim::new(slot, now) });
            // A slot to catch up on can wait for the next wake-up.
            if opening.turn.is_some() || !catching_up {
                ledger.watermark = slot;
                opening.settled.extend(opening.turn.is_none().then(|| Record::skipped(slot, Skip::Overlap)));
            }
        } else if requested {
            self.claim_by_hand(self.file.latest_slot(now), &mut opening);
        }
        self.commit(file, ledger, opening)
    }

    fn open_by_hand(&self, slot: Timestamp) -> Result<Opening> {
        let (file, ledger, mut opening) = self.read()?;
        self.claim_by_hand(slot, &mut opening);
        self.commit(file, ledger, opening)
    }

    fn claim_by_hand(&self, slot: Timestamp, opening: &mut Opening) {
        let claim = Claim { manual: true, ..Claim::new(slot, self.runner.host.now()) };
        let refused =
            Record { manual: true, started: Some(claim.started), ..Record::skipped(slot, Skip::Overlap) };
        opening.turn = self.claim(claim);
        opening.settled.extend(opening.turn.is_none().then_some(refused));
    }

    /// None if the job is running and may not overlap. Lock files that a full disk refuses don't stop it.
    fn claim(&self, claim: Claim) -> Option<Turn> {
        let forbidden = self.file.job.overlap == Overlap::Forbid;
        let _overlap =
            match forbidden.then(|| FileLock::attempt(&self.state.overlap_lock(&self.file.job.name))) {
                Some(Ok(lock)) => Some(lock?),
                Some(Err(_)) | None => None,
            };
        let sign_of_life = claim.sign_of_life(&self.folder);
        Some(Turn { claim, _overlap, _alive: FileLock::wait(&sign_of_life).ok(), sign_of_life })
    }

    /// The history comes first: a crash in between may repeat a record, and loses none.
    fn commit(&self, mut file: LedgerFile, mut ledger: Ledger, mut opening: Opening) -> Result<Opening> {
        if let Err(error) = self.history.add(&opening.settled) {
            opening.warnings.push(format!("{error:#}"));
        }
        ledger.claims.extend(opening.turn.iter().map(|turn| turn.claim.clone()));
        if let Err(error) = file.write(&ledger, opening.turn.is_some()) {
            let warning = format!("{error:#}");
            file.write_spare(ledger.watermark).map_err(|_| error)?;
            opening.warnings.push(warning);
        }
        Ok(opening)
    }

    fn close(&self, turn: Turn, record: &Record) -> Result<()> {
        let (job, claim) = (&self.file.job, &turn.claim);
        let mut file = LedgerFile::open(&self.folder)?;
        let mut records = vec![record.clone()];
        let mut ledger = file.read()?.ledger();
        if let Some(ledger) = &mut ledger {
            records.splice(..0, ledger.unrecorded.map(Unrecorded::record));
            ledger.claims.retain(|other| other != claim);
            // systemd and launchd don't wake a job that is running, so nobody has told of these slots.
            let unwoken = ledger.watermark >= claim.slot && ledger.schedule == job.timing.fingerprint();
            if unwoken && job.overlap == Overlap::Forbid && job.catch_up == CatchUp::None && !claim.manual {
                let until = self.runner.host.now().checked_sub(WAKE_UP_DELAY)?;
                let passed = due::pass(job, ledger.watermark, until, due::MOST_RECORDS, |slot| {
                    Record::skipped(slot, Skip::Overlap)
                });
                ledger.watermark = passed.last().map_or(ledger.watermark, |record| record.slot);
                records.extend(passed);
            }
        }
        let recorded = self.history.add(&records);
        let unrecorded =
            recorded.is_err().then_some(Unrecorded { slot: record.slot, outcome: record.outcome });
        let closed = ledger.map_or(Ok(()), |ledger| file.write(&Ledger { unrecorded, ..ledger }, false));
        // Before the ledger's lock, so that the next runner finds the job free.
        drop(turn);
        recorded.and(closed)
    }
}
