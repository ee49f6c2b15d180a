//! What a rule finds, and the comment that silences it.

use crate::model::{Diagnostic, silenced_codes};
use crate::scheduler::Entry;

/// Each code, and what it means.
pub const FINDINGS: [(&str, &str); 10] = [
    ("wrong-comment", "The comment beside a schedule is not true."),
    ("seasonal-comment", "The comment beside a schedule is true for only part of the year."),
    ("never-runs", "The schedule has no run."),
    ("refused", "The scheduler doesn't take the schedule."),
    ("uneven-step", "A step doesn't divide its field."),
    ("either-day", "Both day fields are set, and one match is enough."),
    ("clock-change", "A run is skipped or doubled when the clocks change."),
    ("bare-percent", "Cron ends the command at a bare %."),
    ("ignored-zone", "Cron may ignore CRON_TZ."),
    ("unreadable", "A scheduler's file can't be parsed."),
];

pub struct Finding {
    /// It has a section in docs/audit.md.
    pub code: &'static str,
    pub diagnostic: Diagnostic,
}

impl Finding {
    /// The file's name and the line's number.
    pub fn place(&self) -> (String, usize) {
        self.diagnostic.span.line().map(|(file, line)| (file.to_owned(), line)).unwrap_or_default()
    }

    /// Whether a comment on its line, just above it, or of its entry names its code.
    pub(super) fn is_silenced(&self, entry: &Entry) -> bool {
        let span = &self.diagnostic.span;
        // A span may be a whole line, with its comment.
        let own = span.text().lines().next().unwrap_or_default();
        [own, &span.comments(), &entry.comment]
            .iter()
            .any(|text| silenced_codes(text).any(|it| it == self.code))
    }
}
