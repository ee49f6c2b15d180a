//! Brings a ledger in line with the job file and with the clock. Past slots that it finds are never run.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};

use super::history::{Outcome, Record};
use super::is_late;
use super::ledger::{Cause, Ledger};
use super::passed::slots;
use crate::schedule::just_before;
use crate::spec::{CatchUp, Job};

/// A job file that came this long after a slot wasn't there for the slot's wake-up.
const AFTER_THE_WAKE_UP: SignedDuration = SignedDuration::from_secs(60);

/// How a job file came to this machine. It is all that a runner can learn of an export's deployment.
pub(super) struct Arrival {
    modified: Option<Timestamp>,
    /// When the file got its place, which a copy that keeps `modified` doesn't keep.
    placed: Option<Timestamp>,
}

impl Arrival {
    pub fn of(path: &Path) -> Self {
        let facts = path.metadata().ok();
        let time = |second, nanos| Timestamp::new(second, nanos as i32).ok();
        Self {
            modified: facts.as_ref().and_then(|it| time(it.mtime(), it.mtime_nsec())),
            placed: facts.and_then(|it| time(it.ctime(), it.ctime_nsec())),
        }
    }

    /// Going by the file's age, since `now` may be a pretended time.
    fn time(&self, now: Timestamp) -> Timestamp {
        let age = self.placed.map(|placed| Timestamp::now().duration_since(placed));
        age.and_then(|age| now.checked_sub(age).ok()).unwrap_or(now).min(now)
    }

    fn is_well_after(&self, slot: Timestamp, now: Timestamp) -> bool {
        self.placed.is_some_and(|placed| placed <= now && placed.duration_since(slot) > AFTER_THE_WAKE_UP)
    }
}

/// `records` gives the history, with the runs in progress.
pub(super) fn align(
    ledger: &mut Ledger,
    job: &Job,
    now: Timestamp,
    arrival: &Arrival,
    records: impl Fn() -> Vec<Record>,
) {
    let timing = &job.timing;
    let newest = |counts: fn(&Record) -> bool| {
        let used = records().into_iter().filter(|it| it.slot <= now && !it.manual && !it.left_it_owed());
        used.filter(counts).map(|it| it.slot).max()
    };
    let last_run = || newest(|it| it.outcome != Outcome::Missed).unwrap_or(Timestamp::UNIX_EPOCH);
    let current = timing.slots_until(now).next().filter(|slot| !is_late(*slot, now));
    let fresh = |current: Option<Timestamp>| current.map_or(now, just_before).max(last_run());
    let known = ledger.seen.map_or(ledger.watermark, |seen| seen.max(ledger.watermark));
    // A link may have been turned to a file that was there before.
    let replaced = Some(arrival.time(now)).filter(|time| *time > known).unwrap_or(now);

    if !job.enabled {
        ledger.restart(job, now);
    } else if !ledger.is_started() {
        let from = fresh(current.filter(|slot| !arrival.is_well_after(*slot, now)));
        let start = timing.begins().filter(|_| job.catch_up != CatchUp::None).map(just_before);
        let owed = || records().iter().filter(|it| it.left_it_owed()).map(|it| just_before(it.slot)).min();
        let after = newest(|_| true).or(start).or_else(owed).unwrap_or_else(|| arrival.time(now));
        ledger.pass_over(timing, after.max(ledger.watermark), from, Cause::NoLedger);
        ledger.restart(job, from);
    } else if ledger.schedule != timing.fingerprint() {
        let from = fresh(current);
        if let Some(old) = ledger.timing.clone() {
            ledger.leave_schedule(&old, replaced.min(from));
            // The current slot runs, whichever schedule it is of.
            ledger.pass_over(&old, current.unwrap_or(now).max(ledger.watermark), replaced, Cause::Edited);
        }
        ledger.pass_over(timing, replaced.max(ledger.watermark), from, Cause::Replaced);
        ledger.restart(job, from);
    } else if ledger.modified.is_some() && ledger.modified != arrival.modified {
        // Nothing wakes a disabled export, so its pause looks like any other time without wake-ups.
        let unseen = timing.after(known).next().filter(|slot| *slot <= replaced && is_late(*slot, now));
        if unseen.is_some() {
            let until = fresh(current).min(replaced);
            ledger.pass_over(timing, ledger.watermark, until, Cause::Replaced);
            ledger.watermark = ledger.watermark.max(until);
        }
    }
    (ledger.timing, ledger.modified) = (Some(timing.clone()), arrival.modified);

    if is_late(now, ledger.watermark) {
        (ledger.ahead, ledger.watermark) = (ledger.ahead.max(Some(ledger.watermark)), fresh(current));
    }
    // Either the clock is wrong now or it was wrong then. Only the history knows which slots really ran.
    match ledger.ahead {
        Some(ahead) if ahead <= now => (ledger.watermark, ledger.ahead) = (ledger.watermark.max(ahead), None),
        Some(_) if slots(timing, ledger.watermark, now).next().is_some() => {
            ledger.watermark = ledger.watermark.max(last_run());
        }
        _ => {}
    }
}
