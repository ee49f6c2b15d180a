//! A table names a zone that its cron doesn't read.

use super::{Finding, Subject};
use crate::model::Code;

pub(super) fn check(it: &Subject) -> Option<Finding> {
    Some(Finding { code: Code::IgnoredZone, diagnostic: it.entry.ignored_zone.clone()? })
}
