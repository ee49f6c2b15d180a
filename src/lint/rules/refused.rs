//! The scheduler doesn't take the schedule.

use super::{Finding, Subject};
use crate::model::Code;
use crate::scheduler::Starts;

const CODE: Code = Code::Refused;

pub(super) fn check(it: &Subject) -> Option<Finding> {
    if let Starts::Refused(diagnostic) = &it.entry.starts {
        return Some(Finding { code: CODE, diagnostic: diagnostic.clone() });
    }
    let (name, least) = (it.entry.dialect.name, it.entry.dialect.shortest_gap);
    // The short gap that an uneven step leaves at the hour's end is that rule's business.
    let gaps = it.schedule()?.rules().iter().filter_map(|rule| rule.minutes.shortest_gap());
    let gap = gaps.min().filter(|gap| *gap < least.into())?;
    let asked = if gap == 1 { "a minute".to_owned() } else { format!("{gap} minutes") };
    let message = format!("this asks for runs {asked} apart, and {name} needs at least {least} minutes");
    Some(it.finding(CODE, message, format!("leave {least} minutes between runs, as `*/{least}` does")))
}
