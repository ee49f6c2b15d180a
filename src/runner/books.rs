//! One job's ledger and history, as a runner changes them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;

use super::admission::Ending;
use super::align::{Arrival, align};
use super::due::{self, Due};
use super::flock::FileLock;
use super::history::{History, Outcome, Record, Skip};
use super::ledger::{Claim, Ledger, Unrecorded};
use super::ledger_file::{LedgerFile, Stored};
use super::lock::{Look, Memory, Taken};
use super::passed::{abandoned, ran_twice};
use super::run::Run;
use super::{JobFile, Runner, State, is_late, trust};
use crate::spec::{CatchUp, Overlap};

/// So many of the newest records are offered to a store that lacks them.
const MOST_SHARED: usize = 1_000;

/// A claimed slot, with the locks that go with it.
pub(super) struct Turn {
    pub claim: Claim,
    pub overlap: Option<FileLock>,
    /// Which of the store's records had the slot free.
    pub record_begun: Option<Timestamp>,
    _alive: Option<FileLock>,
    sign_of_life: PathBuf,
}

impl Drop for Turn {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.sign_of_life);
    }
}

pub(super) struct Books<'a> {
    pub runner: &'a Runner<'a>,
    pub file: &'a JobFile,
    state: State,
    folder: PathBuf,
    history: History,
}

/// What a look at the ledger gave.
#[derive(Default)]
pub(super) struct Opening {
    pub turn: Option<Turn>,
    /// The runs that were found dead, then the slots that were passed over.
    pub settled: Vec<Record>,
    /// An outage that has been recorded and notified before.
    pub known_outage: Option<Record>,
    /// Word of the slots that didn't run, if they begin a stretch.
    pub alarm: Option<Record>,
    pub warnings: Vec<String>,
}

impl<'a> Books<'a> {
    pub fn new(runner: &'a Runner, file: &'a JobFile) -> Result<Self> {
        let state = file.state(runner.host)?;
        trust::check_state(runner.host, state.folder())?;
        file.carry_over(runner.host)?;
        let folder = state.runs_of(&file.backend, &file.job.name);
        Ok(Self { runner, file, history: History::of(&folder), state, folder })
    }

    pub fn run_of(&self, slot: Timestamp) -> Run<'_> {
        Run::new(self.runner, self.file, &self.state, slot)
    }

    /// The ledger under its lock, with the runs that died taken out of it.
    fn read(&self) -> Result<(LedgerFile, Ledger, Opening)> {
        let (mut file, mut opening) = (LedgerFile::open(&self.folder)?, Opening::default());
        let stored = file.read()?;
        if matches!(stored, Stored::Corrupt) {
            let aside = file.set_aside();
            let warning = format!("the ledger was corrupt, and is set aside as {}", aside.display());
            self.run_of(self.runner.host.now()).list_failure(&warning);
            opening.warnings.push(warning);
        }
        let recovered = || Ledger { claims: Claim::left_in(&self.folder), ..Ledger::default() };
        let mut ledger = stored.ledger().unwrap_or_else(recovered);
        ledger.watermark = file.spare().map_or(ledger.watermark, |spare| spare.max(ledger.watermark));
        for claim in ledger.claims.extract_if(.., |claim| !claim.is_alive(&self.folder)) {
            let _ = std::fs::remove_file(claim.sign_of_life(&self.folder));
            if claim.waiting {
                ledger.returned.insert(claim.slot);
            } else {
                opening.settled.extend(claim.unrecorded(&self.history));
            }
        }
        Ok((file, ledger, opening))
    }

    /// What the lock's store knows, or the record of why it can't be asked.
    fn look(&self) -> Result<Look, Box<Record>> {
        let job = &self.file.job;
        let Some(lock) = job.lock.as_ref().filter(|_| job.enabled) else { return Ok(Default::default()) };
        let ledger = Stored::peek(&self.folder).ok().and_then(|(stored, _)| stored.ledger());
        let Ledger { record_begun, cut_off_from, claims, .. } = ledger.unwrap_or_default();
        let running =
            claims.iter().filter(|claim| !claim.waiting).map(|claim| claim.record(Outcome::Running));
        let ended = self.history.latest(MOST_SHARED).unwrap_or_default();
        let used = running.chain(ended).filter(Record::used_its_slot).collect();
        let mut run = self.run_of(self.file.latest_slot(self.runner.host.now()));
        run.look(lock, Memory { record_begun, cut_off_from, used })
            .map_err(|error| Box::new(run.outage(&error)))
    }

    pub fn open(&self, path: &Path) -> Result<Opening> {
        // The store may be slow, so it is asked before the ledger is locked.
        let shared = self.look();
        let (job, (file, mut ledger, mut opening)) = (&self.file.job, self.read()?);
        let (now, claims) = (self.runner.host.now(), ledger.claims.clone());
        align(&mut ledger, job, now, &Arrival::of(path), || {
            let stored = self.history.latest(usize::MAX).unwrap_or_default();
            let running = claims.iter().map(|claim| claim.record(Outcome::Running));
            stored.into_iter().chain(running).chain(opening.settled.clone()).collect()
        });
        ledger.job_file = path.to_str().map(str::to_owned);
        let returned = ledger.returned.clone();
        match shared {
            _ if !job.enabled => ledger.returned.clear(),
            Ok(Look { taken, overdue, repeated }) => {
                // Another runner may have seen the new record meanwhile, and told.
                opening
                    .settled
                    .extend(ran_twice(job, &repeated, now).filter(|_| ledger.record_begun < taken.begun));
                (ledger.record_begun, ledger.cut_off_from) = (taken.begun, None);
                for run in overdue {
                    let is_it = |it: &Record| it.slot == run.slot && it.began_here();
                    let ours = claims.iter().any(|claim| claim.slot == run.slot && !claim.manual)
                        || opening.settled.iter().any(is_it)
                        || self.history.has(run.slot, is_it);
                    opening.settled.extend((!ours).then(|| abandoned(&run)));
                }
                for gap in std::mem::take(&mut ledger.gaps) {
                    opening.settled.extend(gap.records(job, &taken));
                }
                self.choose(&mut ledger, &taken, now, &mut opening);
            }
            Err(_) if self.runner.is_stopped() => {}
            Err(failure) => {
                let owed = due::open(job, &ledger, now).find(|slot| job.timing.excuse(*slot).is_none());
                if let Some(slot) = owed {
                    if !is_late(slot, now) {
                        ledger.delay(slot);
                    }
                    opening.note_outage(&mut ledger, Record { slot, ..*failure });
                }
            }
        }
        ledger.seen = job.timing.slots_until(now).next();
        if opening.turn.is_none() && ledger.requested.is_some_and(|asked| !is_late(asked, now)) {
            self.claim_by_hand(self.file.latest_slot(now), &mut opening);
        }
        ledger.requested = None;
        let spare_will_do = returned.is_subset(&ledger.returned);
        self.commit(file, ledger, opening, spare_will_do)
    }

    /// Claims the slot that is to run now, and settles those before it.
    fn choose(&self, ledger: &mut Ledger, taken: &Taken, now: Timestamp, opening: &mut Opening) {
        let job = &self.file.job;
        let catches_up = job.catch_up != CatchUp::None;
        // A runner that is catching up goes on to the newer slots, in their order.
        let busy = ledger.claims.iter().any(|claim| claim.catching_up);
        let Due { slot, catching_up, passed } =
            if busy { Due::default() } else { due::decide(job, ledger, taken, now) };
        passed.iter().for_each(|record| ledger.deal_with(record.slot));
        opening.settled.extend(passed);
        if let Some(slot) = slot {
            let waiting = job.jitter.is_some() || job.lock.is_some();
            let claim = Claim { catching_up: catching_up && catches_up, waiting, ..Claim::new(slot, now) };
            opening.turn = self.claim(claim, taken.begun);
            if opening.turn.is_some() || !catches_up {
                ledger.deal_with(slot);
                opening.settled.extend(opening.turn.is_none().then(|| Record::skipped(slot, Skip::Overlap)));
            }
        }
        let hung = ledger.claims.iter().find(|claim| due::hangs(job, claim.started, now));
        let waiting = due::open(job, ledger, now).next().filter(|_| opening.turn.is_none());
        if let (Some(hung), Some(slot)) = (hung, waiting) {
            let detail =
                format!("it waits for a run that began at {}", job.timing.zone.rfc3339(hung.started));
            opening.alarm = ledger.alarm(job, &[Record::new(slot, Outcome::Due).because(detail)]);
        }
    }

    pub fn open_by_hand(&self, slot: Timestamp) -> Result<Opening> {
        let (file, ledger, mut opening) = self.read()?;
        self.claim_by_hand(slot, &mut opening);
        self.commit(file, ledger, opening, true)
    }

    fn claim_by_hand(&self, slot: Timestamp, opening: &mut Opening) {
        let claim = Claim { manual: true, ..Claim::new(slot, self.runner.host.now()) };
        let refused =
            Record { manual: true, started: Some(claim.started), ..Record::skipped(slot, Skip::Overlap) };
        opening.turn = self.claim(claim, None);
        opening.settled.extend(opening.turn.is_none().then_some(refused));
    }

    /// None if the job is running and may not overlap. Lock files that a full disk refuses don't stop it.
    fn claim(&self, claim: Claim, record_begun: Option<Timestamp>) -> Option<Turn> {
        let forbidden = self.file.job.overlap == Overlap::Forbid;
        let overlap =
            match forbidden.then(|| FileLock::attempt(&self.state.overlap_lock(&self.file.job.name))) {
                Some(Ok(lock)) => Some(lock?),
                Some(Err(_)) | None => None,
            };
        let sign_of_life = claim.sign_of_life(&self.folder);
        Some(Turn { claim, overlap, record_begun, _alive: FileLock::wait(&sign_of_life).ok(), sign_of_life })
    }

    /// The history comes first: a crash in between may repeat a record, and loses none.
    ///
    /// On a full disk the watermark alone is kept, if that will do to keep a slot from running twice.
    fn commit(
        &self,
        mut file: LedgerFile,
        mut ledger: Ledger,
        mut opening: Opening,
        spare_will_do: bool,
    ) -> Result<Opening> {
        if let Err(error) = self.history.add(&opening.settled) {
            opening.warnings.push(format!("{error:#}"));
        }
        opening.alarm = ledger.alarm(&self.file.job, &opening.settled).or(opening.alarm.take());
        // Slots that a changed clock loses were told of with the change.
        opening.alarm.take_if(|alarm| {
            alarm.outcome == Outcome::Missed
                && super::clock_check::explains_misses(&self.file.job, &self.folder)
        });
        if let Some(Turn { claim, .. }) = &opening.turn {
            ledger.told = ledger.told.filter(|_| claim.waiting || claim.manual);
            ledger.claims.push(claim.clone());
        }
        if let Err(error) = file.write(&ledger, opening.turn.is_some()) {
            let warning = format!("{error:#}");
            if !spare_will_do || file.write_spare(ledger.watermark).is_err() {
                return Err(error);
            }
            opening.warnings.push(warning);
        }
        Ok(opening)
    }

    /// Notes that the wait is over. From here on, the slot is never run again.
    pub fn begin(&self, claim: &Claim) -> Result<()> {
        let mut file = LedgerFile::open(&self.folder)?;
        let Some(mut ledger) = file.read()?.ledger() else { return Ok(()) };
        let Some(stored) = ledger.claims.iter_mut().find(|other| other.is(claim)) else { return Ok(()) };
        (stored.waiting, ledger.told) = (false, None);
        file.write(&ledger, true)
    }

    /// Ends a turn. A failure to keep the books is among the warnings.
    pub fn close(&self, turn: Turn, ending: Ending) -> Opening {
        let mut closing = Opening::default();
        let opened = LedgerFile::open(&self.folder).and_then(|file| Ok((file.read()?.ledger(), file)));
        let mut ledger = opened.as_ref().ok().and_then(|(stored, _)| stored.clone()).unwrap_or_default();
        let (job, slot) = (&self.file.job, turn.claim.slot);
        ledger.claims.retain(|other| !other.is(&turn.claim));
        match ending {
            Ending::Settled(record) => {
                closing.settled.push(record);
                closing.alarm = ledger.alarm(job, &closing.settled);
            }
            Ending::Deferred(why) => {
                ledger.returned.insert(slot);
                closing.alarm = ledger.alarm(job, why.as_slice());
            }
            Ending::Outage(failure) => {
                ledger.returned.insert(slot);
                ledger.delay(slot);
                closing.note_outage(&mut ledger, failure);
            }
        }
        let earlier = ledger.unrecorded.take().map(Unrecorded::record);
        let records: Vec<_> = earlier.into_iter().chain(closing.settled.clone()).collect();
        let recorded = self.history.add(&records);
        let last = records.last().filter(|_| recorded.is_err());
        ledger.unrecorded = last.map(|record| Unrecorded { slot: record.slot, outcome: record.outcome });
        let closed = opened.and_then(|(stored, mut file)| {
            let written = if stored.is_some() { file.write(&ledger, false) } else { Ok(()) };
            // Before the ledger's lock, so that the next runner finds the job free.
            drop(turn);
            written
        });
        closing
            .warnings
            .extend(recorded.and(closed).err().map(|error| format!("the run wasn't recorded: {error:#}")));
        closing
    }
}

impl Opening {
    fn note_outage(&mut self, ledger: &mut Ledger, failure: Record) {
        if ledger.begins_outage() { self.settled.push(failure) } else { self.known_outage = Some(failure) }
    }
}
