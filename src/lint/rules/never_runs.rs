//! The scheduler takes the schedule, and no run comes of it.

use super::{Finding, Subject};
use crate::model::Code;
use crate::scheduler::Starts;

const CODE: Code = Code::NeverRuns;

pub(super) fn check(it: &Subject) -> Option<Finding> {
    match &it.entry.starts {
        _ if !it.entry.enabled => None,
        Starts::Never(fault) => Some(it.finding(CODE, &fault.message, &fault.help)),
        Starts::At(cron) if cron.years.is_some() && it.next.is_empty() => {
            let message = format!("`{}` never runs again: its years have no run left", it.entry.expression);
            Some(it.finding(CODE, message, "write `*` for the year, or remove the schedule"))
        }
        _ => None,
    }
}
