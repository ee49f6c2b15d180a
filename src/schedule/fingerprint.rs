//! The name by which a ledger knows a timing.

use std::collections::BTreeSet;

use super::pick::Pick;
use super::timetable::Table;
use super::timing::Timing;
use crate::model::fnv1a;

impl Timing {
    /// A name for the zone and the wall-clock times that is the same however they are spelt. The filter is
    /// no part of it, so that a new day off drops no slot that is owed.
    ///
    /// Ledgers store it, so it must never change: it rests on neither the window nor the database.
    pub fn fingerprint(&self) -> String {
        let mut table = Table::<91>::default();
        for part in self.pattern.parts() {
            table.add(part.times, &part.days.by_kind());
        }
        let mut all = Vec::new();
        let mut feed = |bytes: &[u8]| all.extend_from_slice(bytes);
        feed(if self.zone.is_utc() { "UTC" } else { self.zone.name() }.as_bytes());
        for (times, days) in table.into_rows() {
            times.0.iter().for_each(|minutes| feed(&minutes.to_le_bytes()));
            days.iter().for_each(|dates| feed(&dates.to_le_bytes()));
        }
        // The table has every day on which a workday may fall, so `workdays` would pass for `daily`.
        let picks = self.pattern.parts().iter().filter_map(|part| match part.days.pick {
            Pick::Workdays => Some(0),
            Pick::Workday(nth) => Some(nth),
            Pick::LastWorkday => Some(u8::MAX),
            _ => None,
        });
        feed(&Vec::from_iter(BTreeSet::from_iter(picks)));
        format!("{:016x}", fnv1a(all))
    }
}
