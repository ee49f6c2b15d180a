//! A table names a zone that its cron doesn't read.

use super::{Finding, Subject};

pub(super) fn check(it: &Subject) -> Option<Finding> {
    Some(Finding { code: "ignored-zone", diagnostic: it.entry.ignored_zone.clone()? })
}
