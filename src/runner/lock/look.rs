//! Reading the record of slots, and making up for what it lacks: a store may lose it, and not every holder keeps it.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::{ANOTHER_HOST, CLOCK_DIFFERENCE, Held, Kind, Running, Store, Taken};
use crate::runner::history::{Record, Skip};
use crate::runner::{LATENESS, is_late};
use crate::schedule::just_before;

/// How long before a slot a holder that is on time may take the lock, by our clock.
const HEAD_START: SignedDuration = SignedDuration::from_secs(5);

/// What one host knows without the store.
pub(in crate::runner) struct Memory {
    /// When the record that it last read was begun.
    pub record_begun: Option<Timestamp>,
    /// The first slot for which it has found the store down, if it hasn't reached it since.
    pub cut_off_from: Option<Timestamp>,
    /// The slots that ran here or are known to have run elsewhere, newest first.
    pub used: Vec<Record>,
}

#[derive(Default)]
pub(in crate::runner) struct Look {
    pub taken: Taken,
    /// The runs whose lock has expired, which are taken out of the record.
    pub overdue: Vec<Running>,
    /// The slots that ran here, and again on another host once the record was lost.
    pub repeated: Vec<(Timestamp, String)>,
}

impl Store {
    /// Reads the record, or begins one, and adds to it what this host knows.
    pub fn look(&self, memory: &Memory) -> Result<Look> {
        let (store, now) = (&mut *self.connect()?, self.holder.now());
        let last_holder = store.holder()?;
        // Later slots are either due just now, or fell while the store was down.
        let last_in_doubt = |time: Timestamp| {
            let late = time.checked_sub(LATENESS).unwrap_or(time);
            self.timing.until(memory.cut_off_from.map_or(late, |slot| just_before(slot).min(late))).next()
        };
        let mut look = self.update(store, |taken| {
            let begun = *taken.begun.get_or_insert(now);
            let is_new_to_us = memory.record_begun.is_none_or(|known| known < begun);
            let was_lost = is_new_to_us && memory.record_begun.is_some();
            let ran_here = memory.used.iter().filter(|it| was_lost && it.began_here());
            let repeated = ran_here.filter_map(|it| Some((it.slot, taken.noted_by(it.slot)?))).collect();
            let ran_before_it = was_lost || (is_new_to_us && memory.used.iter().any(|it| it.time() < begun));
            // An outsider's lock says when the job last began, which leaves less in doubt.
            if !self.note_outsider(taken, last_holder.as_ref()) && ran_before_it {
                taken.forgotten = taken.forgotten.or(last_in_doubt(begun));
            }
            self.restore(taken, &memory.used, is_new_to_us);
            let overdue = taken.running.extract_if(.., |run| run.until < now).collect();
            Look { taken: taken.clone(), overdue, repeated }
        })?;
        // Redis keeps no trace of a lock that has ended, so an outsider may have run any slot unseen.
        if matches!(self.kind, Kind::Redis) && look.taken.outsider.is_some() {
            look.taken.forgotten = look.taken.forgotten.max(last_in_doubt(now));
        }
        Ok(look)
    }

    /// Adds the `used` slots to a record that is new to this host, or that lacks the last of them.
    fn restore(&self, taken: &mut Taken, used: &[Record], is_new_to_us: bool) {
        let schedule = self.timing.fingerprint();
        if is_new_to_us || used.first().is_some_and(|last| taken.taker(last.slot, &schedule).is_none()) {
            let lacking = used.iter().filter(|it| taken.host_of(it.slot, &schedule).is_none());
            let stretches = lacking.map(|it| {
                let host = if it.reason == Some(Skip::Lock) { ANOTHER_HOST } else { &self.holder.machine };
                (it.since.unwrap_or(it.slot), it.slot, host)
            });
            taken.restore(&self.timing, stretches.collect());
        }
    }

    /// Notes what the lock tells of a holder that keeps no record, such as a Java application, and says whether
    /// there is one. It is taken to run the slot at which it got the lock, and may have run any before that.
    pub(super) fn note_outsider(&self, taken: &mut Taken, last_holder: Option<&Held>) -> bool {
        let Some(outsider) = last_holder.filter(|held| held.signed().is_none()) else { return false };
        let now = self.holder.now();
        let Some(since) = outsider.since.or((!outsider.has_ended).then_some(now)) else { return false };
        let since = since.min(now);
        let Some(slot) = self.timing.until(since.checked_add(CLOCK_DIFFERENCE).unwrap_or(since)).next()
        else {
            return true;
        };
        // A lock that has ended may have been for something else, unless it was taken about on time.
        let was_on_time = slot.duration_since(since) <= HEAD_START && !is_late(slot, since);
        let was_for_it = !outsider.has_ended || was_on_time;
        if was_for_it && taken.host_of(slot, &self.timing.fingerprint()).is_none() {
            taken.add(&self.timing, slot, outsider.host());
        }
        (taken.forgotten, taken.outsider) = (taken.forgotten.max(Some(slot)), taken.outsider.max(Some(slot)));
        true
    }
}
