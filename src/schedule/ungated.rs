//! Cron lines for a scheduler that takes the zone and runs no shell, so that no gate can correct them.

use super::days::{Days, Month};
use super::dialect::Dialect;
use super::rule::Rule;
use super::sets::Values;
use super::timing::Timing;
use super::translate::native;
use crate::model::Fault;

/// Lines on the job's own clock that fire once for each slot and never else. They leave the portable
/// subset only where that can't say the schedule.
pub fn ungated(timing: &Timing, dialect: &Dialect) -> Result<Vec<Rule>, Fault> {
    const NAME_THEM: &str = "name the dates, as in `day 1 00:00`";
    let refuse =
        |message, help| Err(Fault::new(message, format!("{help}, or run the job on another backend")));
    if timing.picks_days() {
        return refuse(
            "its cron can't say workdays, the nearest weekday or a count of days, and it runs no filter",
            NAME_THEM,
        );
    }
    let portable = native(timing);
    if portable.exact {
        return Ok(portable.expressions);
    }
    let rules = timing.pattern.rules();
    let counts = |rule: &Rule| rule.days.last_date || rule.days.counts_weekdays();
    if !dialect.counted_days && rules.iter().any(counts) {
        return refuse(
            "its cron can't count days within a month, as in `last day` or `first mon`",
            NAME_THEM,
        );
    }
    if rules.iter().any(Rule::needs_both_day_fields) {
        return refuse("its cron can't ask that both day fields match", "set one day field only");
    }
    let lines: Vec<Rule> = rules
        .iter()
        .flat_map(|rule| apart(rule.days).into_iter().map(|days| Rule { days, ..*rule }))
        .collect();
    if lines.iter().enumerate().any(|(index, line)| lines.iter().take(index).any(|other| meet(line, other))) {
        return refuse(
            "it needs several cron lines, two of which would at times fire in the same minute",
            "give those days different times",
        );
    }
    Ok(lines)
}

/// The same days, with each `1#2` by itself.
fn apart(days: Days) -> Vec<Days> {
    let none = Days::EVERY.nth_weekdays;
    if days.nth_weekdays == none {
        return vec![days];
    }
    let mut all: Vec<Days> =
        days.alternatives().into_iter().map(|it| Days { nth_weekdays: none, ..it }).collect();
    all.retain(|rest| !(rest.weekdays | rest.last_weekdays).is_empty());
    for (week, weekdays) in days.nth_weekdays.iter().enumerate() {
        all.extend(weekdays.iter().map(|weekday| Days {
            months: days.months,
            weekdays: Values::NONE,
            nth_weekdays: std::array::from_fn(|at| (at == week).then_some(weekday).into_iter().collect()),
            ..Days::EVERY
        }));
    }
    all
}

fn meet(a: &Rule, b: &Rule) -> bool {
    !(a.times() & b.times()).is_empty()
        && Month::KINDS.into_iter().any(|month| a.days.in_month(month) & b.days.in_month(month) != 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schedule::{Schedule, Zone};

    fn lines(texts: &[&str], dialect: &Dialect) -> Option<String> {
        let timing = Timing::new(Schedule::parse(texts).unwrap(), Zone::utc());
        Some(ungated(&timing, dialect).ok()?.iter().map(Rule::to_string).collect::<Vec<_>>().join("; "))
    }

    #[test]
    fn a_dialect_gets_what_it_can_say_exactly_and_nothing_else() {
        for (texts, either, counted) in [
            (&["0 9 * * fri-sun"][..], Some("0 9 * * 0,5,6"), Some("0 9 * * 0,5,6")),
            (&["0 9 13 * 5"], Some("0 9 13 * 5"), Some("0 9 13 * 5")),
            (&["last day 09:00"], None, Some("0 9 L * *")),
            (&["0 9 * * 2,1#1,1#3"], None, Some("0 9 * * 2; 0 9 * * 1#1; 0 9 * * 1#3")),
            (&["0 9 20 * 1#1"], None, Some("0 9 20 * *; 0 9 * * 1#1")),
            (&["0 9 2 * 1#1"], None, None),
            (&["0 9 */2 * 1"], None, None),
            (&["last day 09:00", "last fri 09:00"], None, None),
        ] {
            assert_eq!(lines(texts, &Dialect::VIXIE).as_deref(), either, "{texts:?}");
            assert_eq!(lines(texts, &Dialect::SPEC).as_deref(), counted, "{texts:?}");
        }
    }
}
