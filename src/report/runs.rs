//! Runs and their records, for `exec`, `run` and `history`.

use super::style::{BOLD, DIM, GREEN, RED, YELLOW, paint, printable, wall_time};
use crate::runner::{JobFile, Outcome, Record};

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
    let warnings =
        record.warnings.iter().map(|text| format!("{}: {}\n", paint(YELLOW, "warning"), printable(text)));
    format!(
        "{}/{} for {slot}: {summary}\n{}",
        file.project,
        file.job.name,
        help.chain(warnings).collect::<String>()
    )
}
