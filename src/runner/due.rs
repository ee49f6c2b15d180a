//! Which slot runs now, and what becomes of the others. It reads and writes nothing.

use jiff::{SignedDuration, Timestamp};

use super::history::{Outcome, Record, Skip};
use super::is_late;
use super::ledger::Ledger;
use super::lock::Taken;
use super::passed::{MOST_RECORDS, pass, slots, taken_by};
use crate::schedule::just_before;
use crate::spec::{CatchUp, Job, Overlap};

/// `catch_up: all` makes up no more than the newest so many slots.
const MOST_CAUGHT_UP: usize = 100;
/// A run that has kept a slot to catch up on waiting for so long is taken to hang.
const LONG_WAIT: SignedDuration = SignedDuration::from_hours(1);

#[derive(Debug, Default)]
pub(super) struct Due {
    /// The slot to run now.
    pub slot: Option<Timestamp>,
    /// Whether it is late, or has others waiting behind it.
    pub catching_up: bool,
    /// The slots before it that won't run, oldest first.
    pub passed: Vec<Record>,
}

impl Job {
    /// Whether a slot may stay owed, so that the scheduler must also wake the runner every 10 minutes.
    pub fn needs_extra_wake_ups(&self) -> bool {
        self.catch_up != CatchUp::None || self.lock.is_some()
    }
}

/// Whether a run that began at `since` has kept the next slot waiting for long.
pub(super) fn hangs(job: &Job, since: Timestamp, now: Timestamp) -> bool {
    job.timing.after(since).next().is_some_and(|slot| now.duration_since(slot) > LONG_WAIT)
}

/// The slots that the ledger hasn't dealt with, newest first.
pub(super) fn open(job: &Job, ledger: &Ledger, now: Timestamp) -> impl Iterator<Item = Timestamp> {
    let returned = ledger.returned.iter().rev().copied().filter(move |slot| *slot <= now);
    slots(&job.timing, ledger.watermark, now).chain(returned)
}

/// Those of them that are to run, newest first.
pub(super) fn runnable(job: &Job, ledger: &Ledger, taken: &Taken, now: Timestamp) -> Vec<Timestamp> {
    let wanted = |slot: &Timestamp| job.timing.excuse(*slot).is_none();
    let free = |slot: &Timestamp| taken.taker(*slot, &ledger.schedule).is_none();
    let timely = |slot: &Timestamp| !is_late(*slot, now) || ledger.delayed == Some(*slot);
    let open = open(job, ledger, now);
    match job.catch_up {
        CatchUp::None => open.take(1).filter(wanted).filter(timely).filter(free).collect(),
        CatchUp::Latest => open.filter(wanted).take(1).filter(free).collect(),
        CatchUp::All => open.filter(wanted).filter(free).take(MOST_CAUGHT_UP).collect(),
    }
}

/// What to do about the open slots.
pub(super) fn decide(job: &Job, ledger: &Ledger, taken: &Taken, now: Timestamp) -> Due {
    let runnable = runnable(job, ledger, taken, now);
    let slot = runnable.last().copied();
    let woken = job.timing.zone.rfc3339(now);
    let lost = |slot| {
        let help = format!("if it should still run, use `schedplan run {} --at WHEN`", job.name);
        let missed = Record::new(slot, Outcome::Missed).with_help(help);
        if job.overlap == Overlap::Forbid && ledger.claims.iter().any(|claim| claim.started < slot) {
            Record::skipped(slot, Skip::Overlap)
        } else if Some(slot) <= ledger.seen {
            missed.because(format!("it had to wait, and by {woken} it was too late"))
        } else {
            let help = missed.help.clone().filter(|_| job.catch_up != CatchUp::None);
            Record { help, ..missed.because(format!("never woken, until {woken}")) }
        }
    };
    let until = slot.map_or(now, just_before);
    let returned = ledger.returned.iter().filter(|slot| **slot <= until);
    let taker = |slot| taken.taker(slot, &ledger.schedule);
    let mut passed: Vec<_> =
        returned.map(|slot| taker(*slot).map_or_else(|| lost(*slot), |it| taken_by(*slot, &it))).collect();
    passed.extend(pass(&job.timing, ledger.watermark, until, MOST_RECORDS, taken, lost));
    Due { slot, catching_up: runnable.len() > 1 || slot.is_some_and(|slot| is_late(slot, now)), passed }
}
