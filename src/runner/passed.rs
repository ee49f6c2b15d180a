//! The records of slots that won't run here, and of what befell them on other hosts.

use jiff::Timestamp;

use super::history::{Outcome, Record, Skip};
use super::lock::{Running, Taken, Taker};
use crate::schedule::Timing;
use crate::spec::Job;

/// So many passed slots get a record each; those before them share records.
pub(super) const MOST_RECORDS: usize = 100;

/// The slots in `after < slot <= until`, newest first.
pub(super) fn slots(
    timing: &Timing,
    after: Timestamp,
    until: Timestamp,
) -> impl Iterator<Item = Timestamp> + use<> {
    timing.slots_until(until).take_while(move |slot| *slot > after)
}

/// The record of a slot that isn't free in the lock's store.
pub(super) fn taken_by(slot: Timestamp, taker: &Taker) -> Record {
    match taker {
        Taker::Host(host) => {
            Record::skipped(slot, Skip::Lock).because(format!("lock: it ran on {}", shown(host)))
        }
        Taker::Unknown => Record::new(slot, Outcome::Missed)
            .because("the lock's store can't tell whether another host ran it")
            .with_help("look in the other hosts' history; `schedplan run --at` makes a slot up"),
    }
}

pub(super) fn abandoned(run: &Running) -> Record {
    let host = shown(&run.host);
    Record::new(run.slot, Outcome::Interrupted)
        .because(format!("{host} took the slot, and reported no end within `at_most_for`"))
        .with_help(format!("see on {host} how it went; `schedplan run --at` runs the slot again"))
}

/// One failure for the slots that another host ran again, which are newest first.
pub(super) fn ran_twice(job: &Job, repeated: &[(Timestamp, String)], now: Timestamp) -> Option<Record> {
    let ((last, host), (first, _)) = (repeated.first()?, repeated.last()?);
    let which = match repeated.len() {
        1 => "this slot".to_owned(),
        count => format!("{count} slots from {} to this one", job.timing.zone.rfc3339(*first)),
    };
    let detail = format!("the lock's store lost its record, and {} ran {which} again", shown(host));
    let record = Record { started: Some(now), ..Record::new(*last, Outcome::Failed) };
    Some(record.because(detail).with_help("undo what was done twice, and let the store save to disk"))
}

/// Anyone who can write to the store may have chosen a host's name.
fn shown(host: &str) -> String {
    host.replace(char::is_control, " ")
}

/// Records, oldest first, for the slots in `after < slot <= until`, none of which will run here.
/// Before the newest `most`, slots that fared alike share a record.
pub(super) fn pass(
    timing: &Timing,
    after: Timestamp,
    until: Timestamp,
    most: usize,
    taken: &Taken,
    free: impl Fn(Timestamp) -> Record,
) -> Vec<Record> {
    let schedule = if taken.is_empty() { String::new() } else { timing.fingerprint() };
    let taker = |slot| taken.taker(slot, &schedule);
    let record = |slot| match Record::excused(timing, slot) {
        Some(record) => record,
        None => taker(slot).map_or_else(|| free(slot), |taker| taken_by(slot, &taker)),
    };
    let mut open = slots(timing, after, until);
    let mut records: Vec<_> = open.by_ref().take(most).map(record).collect();
    let older = open.next().into_iter().flat_map(|newest| timing.until(newest));
    let mut older = older.take_while(|slot| *slot > after).peekable();
    while let Some(last) = older.next() {
        let (first, fate) = (timing.after(after).next(), taker(last));
        if taken.is_empty() {
            records.push(Record { since: first.filter(|first| *first < last), ..record(last) });
            break;
        }
        let since = std::iter::from_fn(|| older.next_if(|slot| taker(*slot) == fate)).last();
        records.push(Record { since, ..record(last) });
    }
    records.reverse();
    records
}
