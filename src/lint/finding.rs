//! What a rule finds, and the comment that silences it.

use crate::model::{Code, Diagnostic, silenced_codes};
use crate::scheduler::Entry;

/// Each code, and what it means.
pub const FINDINGS: [(Code, &str); 10] = [
    (Code::WrongComment, "The comment beside a schedule is not true."),
    (Code::SeasonalComment, "The comment beside a schedule is true for only part of the year."),
    (Code::NeverRuns, "The schedule has no run."),
    (Code::Refused, "The scheduler doesn't take the schedule."),
    (Code::UnevenStep, "A step doesn't divide its field."),
    (Code::EitherDay, "Both day fields are set, and one match is enough."),
    (Code::ClockChange, "A run is skipped or doubled when the clocks change."),
    (Code::BarePercent, "Cron ends the command at a bare %."),
    (Code::IgnoredZone, "Cron may ignore CRON_TZ."),
    (Code::Unreadable, "A scheduler's file can't be parsed."),
];

pub struct Finding {
    /// It has a section in docs/audit.md.
    pub code: Code,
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
            .any(|text| silenced_codes(text).any(|it| it == self.code.as_str()))
    }
}
