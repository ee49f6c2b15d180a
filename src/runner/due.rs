//! The one rule of a wake-up: which slot runs, and what becomes of the others. It reads and writes nothing.

use jiff::Timestamp;

use super::LATENESS;
use super::history::{Outcome, Record, Skip};
use super::ledger::Ledger;
use crate::schedule::just_before;
use crate::spec::{CatchUp, Job};

/// `catch_up: all` makes up no more than the newest so many slots.
pub(super) const MOST_CAUGHT_UP: usize = 100;
/// So many passed slots get a record each; all before them share one.
pub(super) const MOST_RECORDS: usize = 100;

#[derive(Debug, Default)]
pub(super) struct Due {
    /// The slot to run now.
    pub slot: Option<Timestamp>,
    /// Whether it is late, or has others waiting behind it.
    pub catching_up: bool,
    /// The slots before it that won't run, oldest first.
    pub passed: Vec<Record>,
}

pub(super) fn is_late(slot: Timestamp, now: Timestamp) -> bool {
    now.as_second() - slot.as_second() > LATENESS.as_secs() as i64
}

pub(super) fn is_excepted(job: &Job, slot: Timestamp) -> bool {
    job.timing.excuse(slot).is_some()
}

/// The slots in `after < slot <= until`, newest first.
pub(super) fn slots(
    job: &Job,
    after: Timestamp,
    until: Timestamp,
) -> impl Iterator<Item = Timestamp> + use<> {
    job.timing.slots_until(until).take_while(move |slot| *slot > after)
}

/// Brings a ledger in line with the job's schedule and with the clock. `last_run` finds, from the history,
/// the newest slot up to now that was dealt with.
pub(super) fn align(
    mut ledger: Ledger,
    job: &Job,
    now: Timestamp,
    last_run: impl Fn() -> Timestamp,
) -> Ledger {
    let fresh = || {
        let current = job.timing.slots_until(now).next().filter(|slot| !is_late(*slot, now));
        current.map_or(now, just_before).max(last_run())
    };
    if ledger.schedule != job.timing.fingerprint() {
        ledger = ledger.restart(job, fresh());
    }
    if is_late(now, ledger.watermark) {
        (ledger.ahead, ledger.watermark) = (ledger.ahead.max(Some(ledger.watermark)), fresh());
    }
    // Either the clock is wrong now or it was wrong then. Only the history knows which slots really ran.
    match ledger.ahead {
        Some(ahead) if ahead <= now => (ledger.watermark, ledger.ahead) = (ledger.watermark.max(ahead), None),
        Some(_) if slots(job, ledger.watermark, now).next().is_some() => {
            ledger.watermark = ledger.watermark.max(last_run());
        }
        _ => {}
    }
    ledger
}

/// What to do about the slots after `watermark`.
pub(super) fn decide(job: &Job, watermark: Timestamp, now: Timestamp) -> Due {
    let wanted = |slot: &Timestamp| !is_excepted(job, *slot);
    let open = slots(job, watermark, now);
    let runnable: Vec<_> = match job.catch_up {
        CatchUp::None => open.take(1).filter(|slot| wanted(slot) && !is_late(*slot, now)).collect(),
        CatchUp::Latest => open.filter(wanted).take(1).collect(),
        CatchUp::All => open.filter(wanted).take(MOST_CAUGHT_UP).collect(),
    };
    let slot = runnable.last().copied();
    let woken = job.timing.zone.rfc3339(now);
    let missed = |slot| Record::new(slot, Outcome::Missed).because(format!("never woken, until {woken}"));
    Due {
        slot,
        catching_up: runnable.len() > 1 || slot.is_some_and(|slot| is_late(slot, now)),
        passed: pass(job, watermark, slot.map_or(now, just_before), MOST_RECORDS, missed),
    }
}

/// Records, oldest first, for the slots in `after < slot <= until`, none of which will run.
/// All but the newest `most` share one.
pub(super) fn pass(
    job: &Job,
    after: Timestamp,
    until: Timestamp,
    most: usize,
    record: impl Fn(Timestamp) -> Record,
) -> Vec<Record> {
    let mut open = slots(job, after, until);
    let one = |slot| if is_excepted(job, slot) { Record::skipped(slot, Skip::Except) } else { record(slot) };
    let mut records: Vec<_> = open.by_ref().take(most).map(one).collect();
    if let Some(last) = open.next() {
        let first = job.timing.slots_after(after).next().filter(|first| *first < last);
        records.push(if first.is_some() { Record { since: first, ..record(last) } } else { one(last) });
    }
    records.reverse();
    records
}
