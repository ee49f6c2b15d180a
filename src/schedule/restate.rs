//! The same instants as tidy schedule texts, in the same zone or another.

use super::caption::shifts;
use super::days::Days;
use super::describe::{clock, counted_weekdays, weekday_ranges};
use super::field::ranges;
use super::parse::Schedule;
use super::pick::Pick;
use super::rule::{Part, Rule};
use super::sets::Values;
use super::timetable;
use super::timing::Timing;
use super::translate::translate;
use super::words::print::{interval, phrase};
use super::words::{WEEKDAYS, WEEKENDS};
use super::zone::Zone;

impl Timing {
    /// Texts that name exactly these slots on `zone`'s clock, in words where words can say them:
    /// `0 22 * * 1-5` in UTC is `tue-sat 07:00` in Seoul.
    pub fn restate(&self, zone: &Zone) -> Option<Vec<String>> {
        // Which days these are depends on the zone's own dates, which the comparison below doesn't see.
        if self.pattern.has_pick(|pick| pick.needs_calendar() || pick.needs_start()) {
            return (*zone == self.zone).then(|| self.pattern.texts().to_vec());
        }
        let slots = timetable::in_utc(self).into_rows();
        let shifted = |shift: i32| -> Option<Vec<Part>> {
            let parts = self.pattern.parts().iter();
            let moved = parts.flat_map(|part| {
                part.times.shifted(shift).map(|(carry, times)| (part.days.shifted(carry), times))
            });
            moved.map(|(days, times)| Some(Part { days: days?, times })).collect()
        };
        let covered = std::iter::once_with(|| {
            let expressions = translate(self, zone).ok()?.expressions;
            Some(expressions.iter().map(|e| Part { days: e.days, times: e.times() }).collect())
        });
        let candidates = shifts(self, zone).into_iter().map(shifted).chain(covered).flatten();
        let candidates =
            candidates.map(|parts| Part::merge(parts).iter().flat_map(texts).collect::<Vec<_>>());
        candidates.chain([self.pattern.texts().to_vec()]).find(|texts| {
            let restated = Schedule::parse(texts).map(|schedule| Timing::new(schedule, zone.clone()));
            restated.is_ok_and(|restated| timetable::in_utc(&restated).into_rows() == slots)
        })
    }
}

impl Schedule {
    /// The one rule with both day fields that says the same, as `0 9 13 * 5` does for `day 13 09:00` and
    /// `fri 09:00`.
    pub fn as_either_day(&self) -> Option<Rule> {
        let [a, b] = self.parts() else { return None };
        let (by_date, by_weekday) = if a.days.restricts_dates() { (a, b) } else { (b, a) };
        let days = Days { either: true, ..by_weekday.days.with_dates_of(&by_date.days) };
        let rule = Rule::factor(days, &a.times).next()?;
        let fingerprint = |pattern: Self| Timing::new(pattern, Zone::utc()).fingerprint();
        let is_same = fingerprint(Self::parse(&[rule.to_string()]).ok()?) == fingerprint(self.clone());
        (is_same && !self.has_pick(|pick| pick != Pick::All)).then_some(rule)
    }
}

fn texts(part: &Part) -> Vec<String> {
    const MOST_LISTED: usize = 4;
    let Part { days, times } = part;
    let rules: Vec<String> = Rule::factor(*days, times).map(|rule| rule.to_string()).collect();
    match (times.period(), day_words(days)) {
        _ if days.pick != Pick::All => vec![phrase(part).to_lowercase()],
        (Some(step), _) if *days == Days::EVERY && times.first() == Some(0) && times.len() > 2 => {
            vec![format!("every {}", interval(step))]
        }
        (_, Some(days)) if times.len() <= MOST_LISTED * rules.len() => {
            vec![format!("{days} {}", times.iter().map(clock).collect::<Vec<_>>().join(","))]
        }
        _ => rules,
    }
}

fn day_words(days: &Days) -> Option<String> {
    let short = |name: &str| name.to_lowercase().chars().take(3).collect::<String>();
    let counted: Vec<_> = counted_weekdays(days).collect();
    days.months.unless(Values::MONTHS).is_none().then_some(())?;
    Some(match (days.dates, days.last_date, days.weekdays, &counted[..]) {
        (Values::DATES, _, Values::WEEKDAYS, _) => "daily".to_owned(),
        (Values::DATES, _, WEEKDAYS, []) => "weekdays".to_owned(),
        (Values::DATES, _, WEEKENDS, []) => "weekends".to_owned(),
        (Values::DATES, _, weekdays, []) => weekday_ranges(weekdays, "-", short).join(","),
        (Values::DATES, _, Values::NONE, [(place, day)]) => format!("{place} {}", short(day)),
        (Values::NONE, true, Values::WEEKDAYS, _) => "last day".to_owned(),
        (dates, false, Values::WEEKDAYS, _) if dates.runs().count() <= 6 => {
            format!("day {}", ranges(dates, "-", |date| date.to_string()).join(","))
        }
        _ => return None,
    })
}
