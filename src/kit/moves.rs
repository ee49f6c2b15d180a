//! Reading moved runs back. A hosted job's text is the only record of the days off that it was generated with,
//! and in every language it has a moved run's date and then `moved from` its usual one.

use jiff::civil::Date;

use crate::schedule::DayRule;

const MOVED: &str = "moved from ";

/// For a file that holds several jobs, and whose data has no room for remarks: a line for each moved run.
pub fn lines(job: &str, rules: &[DayRule]) -> String {
    let runs = rules.iter().flat_map(|rule| &rule.runs);
    runs.filter_map(|(date, remark)| Some((date, usual_date(remark.strip_prefix(MOVED)?)?)))
        .map(|(date, usual)| format!("\n{job} {date} {MOVED}{usual}"))
        .collect()
}

/// Each moved run's usual date and the date that has it, after the job's name where [`lines`] wrote them.
pub fn read(text: &str) -> impl Iterator<Item = (&str, (Date, Date))> {
    text.match_indices(MOVED).filter_map(|(at, _)| {
        let (before, after) = text.split_at(at);
        let mut numbers = before.rsplit(|c: char| !c.is_ascii_digit() && c != '-');
        let date = numbers.find_map(|word| word.parse().ok())?;
        Some((before.split_whitespace().nth_back(1)?, (usual_date(after.strip_prefix(MOVED)?)?, date)))
    })
}

fn usual_date(text: &str) -> Option<Date> {
    text.get(.."2027-01-25".len())?.parse().ok()
}
