//! What comes between claiming a slot and running it: the jitter, and the lock across hosts.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};

use super::due;
use super::history::{Outcome, Record, Skip};
use super::lock::{Answer, Look, Memory, Store};
use super::passed::taken_by;
use super::run::Run;
use crate::model::Fault;
use crate::spec::{CatchUp, Lock};

/// The pause between two tries at a held lock doubles from the first of these to the second.
const PAUSES: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(2));
/// A wait for the lock ends so long before the next slot, whose wake-up must find the job free.
const MAKE_WAY: SignedDuration = SignedDuration::from_secs(5);

/// How a turn ended.
pub(super) enum Ending {
    Settled(Record),
    /// The slot stays owed. The record says why, if someone should hear of it.
    Deferred(Option<Record>),
    /// The store is out of reach, and the slot stays owed.
    Outage(Record),
}

pub(super) enum Admission {
    /// The run goes ahead, or fails for this reason.
    Granted(Result<Option<Lease>>),
    Refused(Ending),
}

/// The lock, while this run has it.
pub(super) struct Lease {
    store: Store,
    taken: Instant,
}

impl Run<'_> {
    /// What the lock's store knows of the job's slots.
    pub fn look(&mut self, lock: &Lock, memory: Memory) -> Result<Look> {
        self.check_env_file()?;
        if self.environment.get(&lock.url_env).is_none() {
            self.environment.require(self.file)?;
        }
        self.ask(&self.store(lock)?, "take", move |store| store.look(&memory))
    }

    /// `record_begun` is as for [`Store::take`].
    pub fn admit(&mut self, manual: bool, record_begun: Option<Timestamp>) -> Admission {
        let job = &self.file.job;
        if let Some(jitter) = job.jitter.filter(|_| !manual) {
            self.signals.sleep(jitter.duration().mul_f64(fastrand::f64()));
        }
        let comes_back = !manual && job.needs_extra_wake_ups();
        if comes_back && self.signals.stopped().is_some() {
            return Admission::Refused(Ending::Deferred(None));
        }
        if let Some(fault) = job.timing.unknown(self.slot).filter(|_| !manual) {
            return Admission::Granted(Err(fault.into()));
        }
        // A host that can't run the job leaves the slot to the others.
        let ready = self.check_env_file().and_then(|()| Ok(self.environment.require(self.file)?));
        let (Ok(()), Some(lock)) = (&ready, &job.lock) else {
            return Admission::Granted(ready.map(|()| None));
        };
        match self.await_lock(lock, manual, record_begun) {
            Ok(admission) => admission,
            Err(error) if manual => Admission::Granted(Err(error)),
            Err(_) if self.signals.stopped().is_some() => Admission::Refused(Ending::Deferred(None)),
            Err(error) => Admission::Refused(Ending::Outage(self.outage(&error))),
        }
    }

    /// The record of a slot that stays owed, since the store can't be asked.
    pub fn outage(&self, error: &anyhow::Error) -> Record {
        let record = self.unable(error);
        let detail = format!("{}; the slot stays owed", record.why().unwrap_or_default());
        record.because(detail)
    }

    /// Runs the job, and then gives up the lock.
    pub fn holding(&mut self, lease: Option<Lease>, manual: bool) -> Result<Record> {
        let record = self.checked();
        let (Some(Lease { store, taken }), Some(lock)) = (lease, &self.file.job.lock) else { return record };
        let slot = (!manual).then_some(self.slot);
        let released = self.ask(&store, "release", move |store| store.finish(slot, taken.elapsed()));
        self.tolerate(released);
        if taken.elapsed() > lock.at_most_for.duration() {
            let message = format!("the lock `{}` expired during the run", lock.name);
            self.tolerate(Err(Fault::new(message, "raise `at_most_for`, or set a `timeout`").into()));
        }
        record
    }

    fn await_lock(
        &mut self,
        lock: &Lock,
        manual: bool,
        record_begun: Option<Timestamp>,
    ) -> Result<Admission> {
        let (job, store, slot) = (&self.file.job, self.store(lock)?, self.slot);
        let (next, mut pause) = (job.timing.after(self.host.now()).next(), PAUSES.0);
        let (held, running) = loop {
            let take = move |store: &Store| store.take((!manual).then_some(slot), record_begun);
            let held = match self.ask(&store, "take", take)? {
                Answer::Granted => {
                    return Ok(Admission::Granted(Ok(Some(Lease { store, taken: Instant::now() }))));
                }
                Answer::Taken(taker, doubt) => {
                    self.tolerate(doubt.map_or(Ok(()), |doubt| Err(doubt.into())));
                    return Ok(Admission::Refused(Ending::Settled(taken_by(slot, &taker))));
                }
                Answer::Running(held) => break (held, true),
                Answer::Wait(held) => held,
            };
            if next.is_some_and(|next| next.duration_since(self.host.now()) <= MAKE_WAY) {
                break (held, false);
            }
            if pause == PAUSES.0 {
                self.note(&format!("waiting for the lock `{}`, {}", lock.name, held.describe()));
            }
            self.signals.sleep(pause);
            anyhow::ensure!(self.signals.stopped().is_none(), "stopped while waiting for the lock");
            pause = (pause * 2).min(PAUSES.1);
        };
        let by = self.output.clean(&held.describe());
        self.tolerate(held.doubt.map_or(Ok(()), |doubt| Err(doubt.into())));
        Ok(Admission::Refused(if manual {
            Ending::Settled(Record::skipped(slot, Skip::Lock).because(format!("lock: {by}")))
        } else if job.catch_up != CatchUp::None {
            // Another host may be working through the same backlog, so only a long run counts as a hang.
            let is_long = !running || held.since.is_some_and(|since| due::hangs(job, since, self.host.now()));
            let waiting = Record::new(slot, Outcome::Due).because(format!("it waits for the lock, {by}"));
            Ending::Deferred(is_long.then_some(waiting))
        } else if running {
            let detail = format!("overlap: an earlier run has the lock, {by}");
            Ending::Settled(Record::skipped(slot, Skip::Overlap).because(detail))
        } else {
            let detail = format!("the lock wasn't free before the next slot: {by}");
            let help = "shorten the runs or the `at_least_for` of the jobs that share it";
            Ending::Settled(Record::new(slot, Outcome::Missed).because(detail).with_help(help))
        }))
    }

    fn store(&self, lock: &Lock) -> Result<Store> {
        Store::new(self.file, lock, &self.environment, self.holder, super::grace(self.host))
    }

    /// Takes a step in the store, which a signal or the time limit cuts short.
    fn ask<T: Send + 'static>(
        &self,
        store: &Store,
        verb: &str,
        step: impl FnOnce(&Store) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let asked = store.clone();
        let answer = self.signals.within(Some(super::grace(self.host)), move || step(&asked));
        answer
            .with_context(|| format!("can't {verb} the lock `{}` at {}", store.lock.name, store.lock.url_env))
    }
}
