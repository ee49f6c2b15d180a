//! `cron(…)`, `rate(…)` and `at(…)`.

use jiff::civil::DateTime;

use crate::model::{Diagnostic, Span};
use crate::schedule::{Dialect, DstPolicy, Missing, Presence, Repeated, Zone};
use crate::scheduler::{Entry, Starts};

pub(super) const DIALECT: Dialect =
    Dialect { name: "EventBridge", seconds: Presence::Never, year: Presence::Always, ..Dialect::QUARTZ };

const DST_POLICY: DstPolicy =
    DstPolicy { missing: Missing::Skipped, repeated: Repeated::First, hourly_follows_elapsed_time: false };

/// Which of EventBridge's two services reads an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Service {
    Rules,
    /// The newer one, which takes a zone and `at(…)`.
    Scheduler,
}

pub(super) fn entry(job: &str, text: &str, service: Service, span: &Span) -> Entry {
    let refused = |help: &str| {
        Starts::Refused(Diagnostic::error(format!("EventBridge doesn't take `{text}`"), help).at(span))
    };
    let other =
        |when: Option<String>, help| when.map_or_else(|| refused(help), |it| Starts::otherwise(it, ""));
    let starts = match text.trim().strip_suffix(')').and_then(|it| it.split_once('(')) {
        // Some of Amazon's own samples put a comma after each field.
        Some(("cron", fields)) => Starts::read(&fields.replace(", ", " "), &DIALECT, span),
        Some(("rate", words)) => other(
            rate(words, service),
            "write minutes, hours or days, singular for 1: `rate(1 hour)`, `rate(5 minutes)`",
        ),
        Some(("at", time)) if service == Service::Scheduler => other(
            time.parse::<DateTime>().ok().map(|time| time.strftime("Once, at %H:%M on %Y-%m-%d").to_string()),
            "write it like `at(2027-01-04T09:00:00)`",
        ),
        _ => refused("write it like `cron(0 9 ? * MON *)` or `rate(5 minutes)`"),
    };
    Entry {
        zone: Some(Zone::utc()),
        dst_policy: Some(DST_POLICY),
        write: |_, rule| Some(format!("cron({})", DIALECT.write(rule)?)),
        ..Entry::new(job, text, &DIALECT, starts, span)
    }
}

/// A rate in English, if it is valid.
fn rate(words: &str, service: Service) -> Option<String> {
    let [count, written] = words.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let (count, unit) = (count.parse::<u32>().ok()?, written.strip_suffix('s').unwrap_or(written));
    let agrees = service == Service::Scheduler || (count == 1) == (unit == written);
    let interval = if count == 1 { unit.to_owned() } else { format!("{count} {unit}s") };
    (count > 0 && agrees && ["minute", "hour", "day"].contains(&unit))
        .then(|| format!("Every {interval}, counted from when it was deployed"))
}
