//! Runs and their records, for `exec`, `run` and `history`.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::style::{BOLD, DIM, GREEN, RED, YELLOW, paint, printable, wall_time};
use crate::model::Name;
use crate::runner::{JobFile, Outcome, Record};
use crate::schedule::Zone;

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
    let more: String = help.chain(warnings).collect();
    format!("{}/{} for {slot}: {summary}\n{more}", file.project, file.job.name)
}

pub fn warning(text: &str) -> String {
    format!("{}: {}\n", paint(YELLOW, "warning"), printable(text))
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
