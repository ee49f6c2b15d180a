//! `CRON_TZ`, which only cronie reads.

use super::BY_THE_WALL_CLOCK;
use crate::model::{Diagnostic, Span};
use crate::schedule::Zone;
use crate::scheduler::{Entry, zone_named};
use crate::schedulers::crontab::limits::is_cronie;
use crate::sys::Host;

pub(super) const VARIABLE: &str = "CRON_TZ";

/// What the variable means for the lines below it.
pub(super) struct Named {
    zone: Option<Zone>,
    ignored: Option<Diagnostic>,
}

impl Named {
    /// `host` is this machine, if the table is installed here. Any other is taken at its word, with a doubt.
    pub fn read(value: &str, span: &Span, host: Option<&Host>) -> Option<Self> {
        let ignored = |who: &str| {
            let message = format!("{who} `{VARIABLE}`, and the lines below it then run on the host's clock");
            Some(
                Diagnostic::error(message, "write the times on that clock, or let schedplan convert them")
                    .at(span),
            )
        };
        Some(match (zone_named(value), host.map(is_cronie)) {
            _ if value.is_empty() => return None,
            (_, Some(false)) => Self { zone: None, ignored: ignored("this machine's cron ignores") },
            (Err(fault), _) => Self { zone: None, ignored: Some(fault.at(span)) },
            (Ok(zone), Some(true)) => Self { zone: Some(zone), ignored: None },
            (Ok(zone), None) => {
                Self { zone: Some(zone), ignored: ignored("the crons of Debian, BusyBox and macOS ignore") }
            }
        })
    }

    /// cronie makes up for no clock change in a zone other than the host's.
    pub fn apply(&self, entry: Entry) -> Entry {
        let dst_policy = self.zone.as_ref().map_or(entry.dst_policy, |_| Some(BY_THE_WALL_CLOCK));
        Entry { zone: self.zone.clone(), ignored_zone: self.ignored.clone(), dst_policy, ..entry }
    }
}
