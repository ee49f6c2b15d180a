//! A timing's days as plain data, for a writer to print in shell, Python or JavaScript.
//!
//! To judge a time on the job's wall clock, take each rule whose `times` have it, and the first of these that
//! applies to the date:
//!
//! 1. It is in `runs`: the job is due.
//! 2. It is in `skips`: a day off.
//! 3. `count` is there and doesn't have it: nothing.
//! 4. One of `due` matches it: the job is due.
//! 5. One of `off` matches it: a day off, in the weekend.
//!
//! The job runs if any rule says that it is due. If none does and one says that it is a day off, the slot is
//! excused. Outside `years` the run must fail. `start`, `end` and `except` apply besides.

use std::collections::BTreeMap;

use jiff::civil::{Date, date};
use serde::{Serialize, Serializer};

use super::calendar::Step;
use super::days::Days;
use super::holidays::RELEASE_YEAR;
use super::pick::Pick;
use super::rule::Part;
use super::sets::Values;
use super::timing::Timing;
use super::verdict::{Count, Verdict, place_in_month};

#[derive(Clone, Debug, Serialize)]
pub struct DayRules {
    /// The calendar's name, and the first and last year for which the rules hold. None if they always do.
    pub years: Option<(String, i16, i16)>,
    pub rules: Vec<DayRule>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct DayRule {
    pub times: Vec<TimePattern>,
    /// Each date with a remark, which may be empty.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub runs: BTreeMap<Date, String>,
    /// Each date with the holiday's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub skips: BTreeMap<Date, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<Count>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub due: Vec<DayPattern>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub off: Vec<DayPattern>,
}

/// Each of `minutes` in each of `hours`.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct TimePattern {
    pub hours: Values,
    pub minutes: Values,
}

/// The dates that match every field. One that is None matches any.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct DayPattern {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub months: Option<Values>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dates: Option<Values>,
    /// Sunday is 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weekdays: Option<Values>,
    /// How many days of the month come after it: six at most.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub days_left: Option<Values>,
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl Timing {
    /// For a script that only ever judges the present.
    pub fn day_rules(&self) -> DayRules {
        self.day_rules_since(RELEASE_YEAR)
    }

    pub fn day_rules_since(&self, year: i16) -> DayRules {
        let calendar = self.filter.calendar.as_deref();
        let years = calendar.map(|it| (it.name.clone(), year.max(it.first_year), it.last_year));
        let listed = years.as_ref().map(|(_, first, last)| (*first, *last));
        DayRules {
            years,
            rules: self.pattern.parts().iter().map(|part| self.day_rule(part, listed)).collect(),
        }
    }

    fn day_rule(&self, Part { days, times }: &Part, years: Option<(i16, i16)>) -> DayRule {
        let filter = &self.filter;
        let times =
            times.products().into_iter().map(|(minutes, hours)| TimePattern { hours, minutes }).collect();
        let mut rule = DayRule { times, count: filter.count(days.pick), ..DayRule::default() };
        let calendar = filter.calendar.as_deref();
        let heeded = calendar.filter(|_| days.pick.needs_calendar() || !filter.on_day_off.is_run());
        let (Some(calendar), Some((first, last))) = (heeded, years) else {
            return DayRule { due: patterns(days, Values::WEEKDAYS), ..rule };
        };
        let weekend: Values = calendar.weekend.iter().copied().collect();
        let all_listed = place_in_month(days.pick).is_some();
        if !all_listed {
            rule.due = patterns(days, Values(Values::WEEKDAYS.0 & !weekend.0));
        }
        if !days.pick.needs_calendar() {
            rule.off = patterns(days, weekend);
        }
        for date in Step::Forward.from(date(first - 1, 12, 31)).take_while(|date| date.year() <= last) {
            let verdict = filter.judge(days, date);
            let usually_due = !all_listed && !calendar.is_weekend(date) && filter.allows(days, date);
            let remark = || filter.remark(days, date).unwrap_or_default();
            if verdict.runs() && !usually_due {
                rule.runs.insert(date, remark());
            } else if verdict == Verdict::Off && usually_due {
                rule.skips.insert(date, remark());
            }
        }
        rule
    }
}

/// Dates, weekdays, and the days left in the month if they matter.
type Fields = (Values, Values, Option<Values>);

/// The dates that the fields of `days` allow, on `only` these weekdays.
fn patterns(days: &Days, only: Values) -> Vec<DayPattern> {
    let (any_date, any_day) = (Values::DATES, Values::WEEKDAYS);
    let mut by_date = vec![(days.dates, any_day, None)];
    by_date.extend(days.last_date.then_some((any_date, any_day, Some(Values::one(0)))));
    let mut by_weekday =
        vec![(any_date, days.weekdays, None), (any_date, days.last_weekdays, Some(Values::span(0, 6)))];
    let weeks = (0..).zip(days.nth_weekdays);
    by_weekday.extend(weeks.map(|(week, on)| (Values::span(7 * week + 1, 7 * week + 7), on, None)));

    let mut all = vec![(any_date, only, None)];
    for choices in [by_date, by_weekday, by_pick(days.pick)] {
        all = all.iter().flat_map(|a| choices.iter().filter_map(move |b| both(a, b))).collect();
    }
    let pattern = |(dates, weekdays, days_left): Fields| DayPattern {
        months: days.months.unless(Values::MONTHS),
        dates: dates.unless(any_date),
        weekdays: weekdays.unless(any_day),
        days_left,
    };
    all.into_iter().map(pattern).collect()
}

fn both(a: &Fields, b: &Fields) -> Option<Fields> {
    let left = a.2.into_iter().chain(b.2).reduce(|a, b| a & b);
    let (dates, weekdays) = (a.0 & b.0, a.1 & b.1);
    (!dates.is_empty() && !weekdays.is_empty() && left != Some(Values::NONE))
        .then_some((dates, weekdays, left))
}

/// `15W` is the 15th from Monday to Friday, or Friday the 14th, or Monday the 16th.
fn by_pick(pick: Pick) -> Vec<Fields> {
    let (week, monday, friday) = (Values::span(1, 5), Values::one(1), Values::one(5));
    match pick {
        Pick::LastWeekday => {
            vec![
                (Values::DATES, week, Some(Values::one(0))),
                (Values::DATES, friday, Some(Values::span(1, 2))),
            ]
        }
        Pick::NearestWeekday(1) => vec![(Values::one(1), week, None), (Values::span(2, 3), monday, None)],
        Pick::NearestWeekday(date @ 2..=31) => {
            // From the 29th on, the month may end before the date. From the 28th on, it may end on a Sunday.
            let month_has_it = (date > 28).then_some(Values::span(1, 3));
            let mut all =
                vec![(Values::one(date), week, None), (Values::one(date - 1), friday, month_has_it)];
            all.push((Values::one(date + 1), monday, None));
            all.extend((date >= 28).then(|| (Values::one(date - 2), friday, Some(Values::one(2)))));
            all
        }
        _ => vec![(Values::DATES, Values::WEEKDAYS, None)],
    }
}
