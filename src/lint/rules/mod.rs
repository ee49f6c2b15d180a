//! The rules of `audit`, one to a file.

mod bare_percent;
mod clock_change;
mod comment;
mod either_day;
mod ignored_zone;
mod never_runs;
mod refused;
mod uneven_step;
mod unreadable;

use jiff::Timestamp;

pub use unreadable::unreadable;

use super::finding::Finding;
use crate::model::{Code, Diagnostic, Fault};
use crate::schedule::{Schedule, Zone};
use crate::scheduler::Entry;

const RULES: [fn(&Subject) -> Option<Finding>; 8] = [
    refused::check,
    never_runs::check,
    comment::check,
    uneven_step::check,
    either_day::check,
    clock_change::check,
    bare_percent::check,
    ignored_zone::check,
];

/// An entry, and what a rule may need to know beside it.
pub struct Subject<'a> {
    pub entry: &'a Entry,
    /// Its zone, where that is known.
    pub clock: Option<&'a Zone>,
    /// The other schedules of its job.
    pub others: &'a [Schedule],
    pub next: &'a [Timestamp],
    pub now: Timestamp,
}

impl Subject<'_> {
    /// Its schedule, if it has one and is switched on.
    fn schedule(&self) -> Option<&Schedule> {
        self.entry.cron_read().filter(|_| self.entry.enabled).map(|cron| &cron.schedule)
    }

    /// A warning that its expression would earn in a spec, with help that suits a scheduler's file.
    fn warning(&self, wanted: Code, help: &str) -> Option<Finding> {
        let (.., fault) = self.schedule()?.warnings().into_iter().find(|(_, code, _)| *code == wanted)?;
        Some(self.finding(wanted, fault.message, help))
    }

    fn finding(&self, code: Code, message: impl Into<String>, help: impl Into<String>) -> Finding {
        Finding { code, diagnostic: Fault::new(message, help).at(&self.entry.span) }
    }
}

/// What schedplan wrote has been checked against its spec, and may need a gate to mean what its comment says.
pub fn check(subject: &Subject) -> Vec<Finding> {
    let entry = subject.entry;
    let findings = RULES.iter().filter(|_| entry.marker.is_none()).filter_map(|rule| rule(subject));
    let shown = |Finding { code, diagnostic }| {
        let quotable = entry.quotable && diagnostic.quotable;
        Finding { code, diagnostic: Diagnostic { quotable, ..diagnostic } }
    };
    findings.filter(|finding| !finding.is_silenced(entry)).map(shown).collect()
}
