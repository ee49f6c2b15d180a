//! Runs and their records, for `exec`, `run` and `history`.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::style::{BOLD, DIM, GREEN, RED, YELLOW, paint, printable, wall_time};
use crate::model::Name;
use crate::runner::{JobFile, Outcome, Record};
use crate::schedule::Zone;
use crate::spec::Period;

/// A text in the colour of an outcome.
pub fn coloured(outcome: Outcome, text: &str) -> String {
    let style = match outcome {
        Outcome::Ok => GREEN,
        Outcome::Skipped => DIM,
        Outcome::Running | Outcome::Due => YELLOW,
        _ => RED,
    };
    paint(style, printable(text))
}

/// What to say when a slot has been dealt with.
pub fn ending(file: &JobFile, record: &Record) -> String {
    let (slot, summary) =
        (wall_time(record.slot, &file.job.timing.zone), coloured(record.outcome, &record.summary()));
    let help = record.help.iter().map(|help| format!("{}: {}\n", paint(BOLD, "help"), printable(help)));
    let warnings = record.warnings.iter().map(|text| warning(text));
    format!(
        "{}/{} for {slot}: {summary}\n{}",
        file.project,
        file.job.name,
        help.chain(warnings).collect::<String>()
    )
}

pub fn warning(text: &str) -> String {
    format!("{}: {}\n", paint(YELLOW, "warning"), printable(text))
}

pub const HEADER: [&str; 6] = ["Backend", "Slot", "Outcome", "Started", "Took", "Detail"];

/// A record's cells under [`HEADER`].
pub fn row(backend: &Name, record: &Record, zone: &Zone) -> Vec<String> {
    let started = record.started.map(|at| {
        let [at, slot] = [at, record.slot].map(|instant| zone.tz().to_datetime(instant));
        at.strftime(if at.date() == slot.date() { "%H:%M:%S" } else { "%Y-%m-%d %H:%M:%S" }).to_string()
    });
    let took =
        record.duration_ms.map(|ms| Duration::from_millis(if ms < 1000 { ms } else { ms / 1000 * 1000 }));
    let since = record.since.map(|first| format!("and every slot since {}", wall_time(first, zone)));
    let by_hand = record.manual.then(|| "by hand".to_owned());
    let detail = since.into_iter().chain(by_hand).chain(record.why()).chain(record.warnings.iter().cloned());
    vec![
        backend.to_string(),
        wall_time(record.slot, zone),
        coloured(record.outcome, &record.outcome.to_string()),
        started.unwrap_or_default(),
        took.map(|took| Period::from(took).to_string()).unwrap_or_default(),
        printable(&detail.collect::<Vec<_>>().join("; ")).into_owned(),
    ]
}

pub fn json(backend: &Name, record: &Record, zone: &Zone) -> Value {
    let local = |instant: Option<Timestamp>| instant.map(|instant| zone.rfc3339(instant));
    json!({
        "backend": backend,
        "slot": zone.rfc3339(record.slot),
        "since": local(record.since),
        "outcome": record.outcome,
        "reason": record.reason,
        "manual": record.manual,
        "started": local(record.started),
        "duration_ms": record.duration_ms,
        "exit_code": record.exit_code,
        "attempts": record.attempts,
        "detail": record.detail,
        "last_line": record.last_line,
        "warnings": record.warnings,
    })
}
