//! The comment beside a schedule is wrong, all year or for part of it.

use super::{Finding, Subject};
use crate::lint::comments::{self, Commented};
use crate::model::without_silencing;

pub(super) fn check(it: &Subject) -> Option<Finding> {
    let (entry, schedule) = (it.entry, it.schedule().filter(|_| !it.entry.comment.is_empty())?);
    let comment = &entry.comment.lines().map(without_silencing).collect::<Vec<_>>().join("\n");
    let write = &|rule: &_| (entry.write)(entry, rule);
    let commented = Commented { comment, schedule, zone: it.clock, write, others: it.others };
    comments::check(&commented, it.now).map(|(code, fault)| it.finding(code, fault.message, fault.help))
}
