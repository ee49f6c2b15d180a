//! Checks the comment beside a schedule against its expression.
//!
//! A false alarm costs more than a miss, so a comment is wrong only if no reading of it is true, and one that
//! may speak of something else is left alone.

mod claims;
mod context;
mod cues;
mod judge;
#[cfg(test)]
mod tests;
mod truth;
mod wording;
mod zones;

use jiff::Timestamp;
use jiff::civil::Date;

use crate::model::{Code, Fault};
use crate::schedule::{Rule, Schedule, Timing, Zone};
use claims::Comment;
use judge::Judge;
use truth::{Leeway, Runs};

/// A longer comment is about more than the schedule.
const LONGEST: usize = 1000;

/// Writes a rule in a scheduler's own syntax, if that can say it.
pub type Writer<'a> = &'a dyn Fn(&Rule) -> Option<String>;

/// A schedule in a scheduler's file.
pub struct Commented<'a> {
    /// The lines above it or the text beside it, without their `#`.
    pub comment: &'a str,
    pub schedule: &'a Schedule,
    /// The scheduler's clock, or `None` where that is some machine's.
    pub zone: Option<&'a Zone>,
    pub write: Writer<'a>,
    /// The other schedules that start the same job, which the comment may describe too.
    pub others: &'a [Schedule],
}

/// Finds that no reading of the comment is true, or that it is true for only part of the year and doesn't say so.
pub fn check(it: &Commented, now: Timestamp) -> Option<(Code, Fault)> {
    // An expression in a comment is a legend, an example or an old value.
    let is_example =
        |line: &&str| line.contains("* *") || line.contains("cron:") || line.contains(['│', '┌', '└']);
    let last_example = it.comment.lines().enumerate().filter(|(_, line)| is_example(line)).last();
    let lines: Vec<_> = it.comment.lines().skip(last_example.map_or(0, |(index, _)| index + 1)).collect();
    let text = Some(lines.join("\n")).filter(|text| text.len() <= LONGEST && !has_date(text))?;
    let comment = Comment::read(&text);
    if comment.claims.is_empty() && comment.paces.is_empty() || cues::STRETCHES.are_in(&text) {
        return None;
    }
    let leeway = Leeway {
        roughly: cues::ROUGHLY.are_in(&text) || comment.claims.iter().any(|it| comment.is_rough(it)),
        night: cues::NIGHT.are_in(&text),
        guarded: cues::GUARDED.are_in(&text),
        shared: !it.others.is_empty(),
    };
    let timing = Timing::new(it.schedule.clone(), it.zone.cloned().unwrap_or_else(Zone::utc));
    let judge = Judge::new(&comment, Runs::new(&timing, now, leeway), it.zone.is_some(), it.write);
    let wrong = judge.wrong_pace().or_else(|| judge.wrong()).filter(|_| !cues::ON_PURPOSE.are_in(&text));
    let wrong = wrong.map(|fault| (Code::WrongComment, fault));
    wrong.or_else(|| Some((Code::SeasonalComment, judge.seasonal(it.others)?)))
}

/// Whether the text holds a date such as `2027-01-04`, and so tells of one day's event.
fn has_date(text: &str) -> bool {
    text.split(|letter: char| !letter.is_ascii_digit() && letter != '-')
        .any(|word| word.len() == 10 && word.parse::<Date>().is_ok())
}
