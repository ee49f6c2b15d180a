//! Whether the scheduler still reads the clock that a job's wake-ups were written for.

use std::path::Path;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::model::Fault;
use crate::schedule::{TZDB_VERSION, Zone};
use crate::spec::Job;
use crate::sys::{Host, fs};

/// Slots so far ahead are looked at, so that word comes before the first is lost.
const AHEAD: SignedDuration = SignedDuration::from_hours(8 * 24);
/// No two clocks are further apart, so an older slot has nothing to do with this wake-up.
const BEHIND: SignedDuration = SignedDuration::from_hours(26);
const MOST_SLOTS: usize = 200;

/// The clock on which a scheduler reads a job's wake-ups.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clock {
    /// The machine's own, which was in this zone.
    Machine(Zone),
    /// A zone that the wake-ups name, and that the scheduler looks up in the machine's data.
    Named(Zone),
}

impl Clock {
    /// The machine's own data for a zone.
    pub fn data_for(host: &Host, zone: &Zone) -> Option<TimeZone> {
        let folders = ["usr/share/zoneinfo", "etc/zoneinfo"].map(|folder| host.system_path(folder));
        folders.iter().find_map(|folder| read(&folder.join(zone.name())))
    }

    /// The machine's clock, as its daemons read it.
    pub fn of_machine(host: &Host) -> Option<TimeZone> {
        let by_name = || Some(Zone::named(&host.zone_name().ok()?)?.tz().clone());
        read(&host.system_path("etc/localtime")).or_else(by_name)
    }

    fn zone(&self) -> &Zone {
        let (Self::Machine(zone) | Self::Named(zone)) = self;
        zone
    }

    /// What the scheduler makes of it here, if that can be told.
    fn reading(&self, host: &Host) -> Option<TimeZone> {
        match self {
            Self::Named(zone) => Self::data_for(host, zone),
            Self::Machine(zone) => {
                // A container's daemon often has its zone from `TZ` alone.
                let unset =
                    host.zone_name().is_ok_and(|name| Zone::named(&name).is_some_and(|it| it.is_utc()));
                let by_variable = unset && host.var("TZ").is_some_and(|name| name == zone.name());
                Self::of_machine(host).filter(|_| !by_variable)
            }
        }
    }

    /// Why the wake-ups miss the job's slots, if they do. Those of `every 5m` hold in most zones.
    pub fn fault(&self, host: &Host, job: &Job) -> Option<Fault> {
        let (theirs, zone, now) = (self.reading(host).filter(|_| job.enabled)?, self.zone(), host.now());
        let is_missed = |slot: Timestamp| {
            let early = theirs.to_offset(slot).duration_since(zone.tz().to_offset(slot));
            // The wake-up that was meant for another slot may now come at this one.
            let is_slot = |other| job.timing.slots_until(other).next() == Some(other);
            !early.is_zero() && !slot.checked_add(early).is_ok_and(is_slot)
        };
        let last = job.timing.until(now).next().filter(|slot| now.duration_since(*slot) < BEHIND);
        let coming = job.timing.after(now).take(MOST_SLOTS).enumerate();
        let coming = coming.take_while(|(index, slot)| *index == 0 || slot.duration_since(now) < AHEAD);
        last.into_iter().chain(coming.map(|(_, slot)| slot)).any(is_missed).then(|| match (self, host.zone_name().ok()) {
            (Self::Machine(_), name) if name.as_deref() != Some(zone.name()) => Fault::new(
                format!(
                    "this machine's time zone is {}, but the wake-ups were written for {zone}, so they miss the job's times",
                    name.as_deref().unwrap_or("another now")
                ),
                "run `schedplan apply` and restart cron; for an export, set `host_timezone` and deploy it again",
            ),
            _ => Fault::new(
                format!(
                    "this machine's data for the time zone {zone} disagrees with schedplan's ({TZDB_VERSION}), so the wake-ups miss the job's times"
                ),
                "update the machine's `tzdata` package, or schedplan if it is the older",
            ),
        })
    }

    /// Whether the scheduler's clock shows the expected time at present.
    pub(super) fn agrees_now(&self, host: &Host) -> bool {
        let now = host.now();
        self.reading(host).is_none_or(|theirs| theirs.to_offset(now) == self.zone().tz().to_offset(now))
    }
}

fn read(path: &Path) -> Option<TimeZone> {
    TimeZone::tzif("host", &fs::read(path).ok()??).ok()
}
