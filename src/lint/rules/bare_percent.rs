//! Cron ends a command at a `%` that has no backslash.

use super::{Finding, Subject};
use crate::model::{Code, Diagnostic};

pub(super) fn check(it: &Subject) -> Option<Finding> {
    let message = "cron ends the command at this `%`, and gives it the rest of the line as input";
    let diagnostic = Diagnostic::error(message, "write `\\%` for each `%`, or move the command to a script");
    Some(Finding { code: Code::BarePercent, diagnostic: diagnostic.at(it.entry.cut_at.as_ref()?) })
}
