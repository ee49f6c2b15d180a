//! Finds cron expressions that take in given days and times.

use super::days::{Days, Month};
use super::rule::Rule;
use super::sets::{Times, Values};
use super::timetable::{Table, Timetable, join_rows};
use super::window::{DaySet, count};

/// Days that plain cron fields can say: each month's weekdays in the first twelve words, and each
/// month's dates in the rest. A day is in if either has it.
type Pattern = [u32; 24];

fn pattern(days: &Days) -> Pattern {
    let (values, half) = if days.restricts_dates() { (days.dates, 12) } else { (days.weekdays, 0) };
    let mut pattern = [0; 24];
    for month in days.months.iter() {
        pattern[half + usize::from(month) - 1] = values.0 as u32;
    }
    pattern
}

/// The dates that a month of this number can have.
fn dates_of(month: u8) -> Values {
    Values::span(1, Month::longest(month))
}

/// The weekdays and the dates on which `days` fall, month by month.
fn projection(days: &DaySet) -> Pattern {
    let mut seen = [0; 24];
    for (month, dates) in Month::KINDS.iter().zip(days.by_kind()) {
        seen[usize::from(month.number) - 1] |= month.weekdays_of(dates);
        seen[usize::from(month.number) + 11] |= dates;
    }
    seen
}

/// The day fields of the one expression that takes in all of `seen` with the fewest other days.
fn hull(seen: &Pattern) -> Days {
    let (weekdays, dates) = seen.split_at(12);
    let union = |words: &[u32]| Values(words.iter().fold(0, |all, &word| all | u64::from(word)));
    let months = (1..).zip(dates).filter(|&(_, &dates)| dates != 0).map(|(month, _)| month).collect();
    let by_weekday = Days { months, weekdays: union(weekdays), ..Days::EVERY };
    let by_date = Days { months, dates: union(dates), ..Days::EVERY };
    if count(&by_weekday) <= count(&by_date) { by_weekday } else { by_date }
}

/// The day fields that say `pattern`. Two of them share a day only where a month has weekdays and dates.
fn day_fields(pattern: &Pattern) -> Vec<Days> {
    let words = |half: usize| {
        (1..=12).map(move |month: u8| (month, Values(pattern[half + usize::from(month) - 1].into())))
    };
    let on_weekdays = |(weekdays, months)| Days { months, weekdays, ..Days::EVERY };
    let by_weekday = Values::group(words(0)).into_iter().map(on_weekdays);
    // A month joins any group whose dates it has as far as it goes: `31` needs no list of months.
    let mut by_date: Vec<Days> = Vec::new();
    let mut longest_first: Vec<_> = words(12).filter(|(_, dates)| !dates.is_empty()).collect();
    longest_first.sort_by_key(|&(month, _)| u8::MAX - Month::longest(month));
    for &(month, dates) in &longest_first {
        match by_date.iter_mut().find(|known| known.dates & dates_of(month) == dates) {
            Some(known) => known.months = known.months | Values::one(month),
            None => by_date.push(Days { months: Values::one(month), dates, ..Days::EVERY }),
        }
    }
    by_date.sort_by_key(|days| days.months.first());
    by_date.into_iter().map(without_idle_months).chain(by_weekday).collect()
}

/// Drops the list of months if the others have none of the dates anyway.
fn without_idle_months(days: Days) -> Days {
    let idle = |month| days.months.contains(month) || (days.dates & dates_of(month)).is_empty();
    if Values::MONTHS.iter().all(idle) { Days { months: Values::MONTHS, ..days } } else { days }
}

/// Whether two expressions may fire in the same minute.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overlap {
    Allowed,
    Forbidden,
}

/// Gives each month one spelling, so that equal patterns compare equal.
fn tidy(mut pattern: Pattern, overlap: Overlap) -> Pattern {
    let (weekdays, dates) = pattern.split_at_mut(12);
    for (month, (weekdays, dates)) in (1..).zip(weekdays.iter_mut().zip(dates)) {
        let (all_weekdays, all_dates) = (Values::WEEKDAYS.0 as u32, dates_of(month).0 as u32);
        *dates &= all_dates;
        let clash = overlap == Overlap::Forbidden && *weekdays != 0 && *dates != 0;
        if *weekdays == all_weekdays || *dates == all_dates || clash {
            (*weekdays, *dates) = (all_weekdays, 0);
        }
    }
    pattern
}

/// Wake-ups that are being gathered into expressions.
#[derive(Default)]
pub(super) struct Cover(Table<24>);

impl Cover {
    /// Takes in `times` on `days`: exactly if cron fields can say those days, or else on more days.
    pub fn add(&mut self, times: Times, days: &DaySet) {
        let (seen, wanted) = (projection(days), days.len());
        let hull = hull(&seen);
        let exact_by_month = |half: usize| {
            let pattern: Pattern = std::array::from_fn(|word| if word / 12 == half { seen[word] } else { 0 });
            (day_fields(&pattern).iter().map(count).sum::<usize>() == wanted).then_some(pattern)
        };
        let exact =
            (count(&hull) != wanted).then(|| exact_by_month(0).or_else(|| exact_by_month(1))).flatten();
        self.0.add(times, &exact.unwrap_or_else(|| pattern(&hull)));
    }

    /// Takes in `times` on days that [plain fields](Days::is_plain) say.
    pub fn add_plain(&mut self, times: Times, days: &Days) {
        self.0.add(times, &pattern(days));
    }

    pub fn expressions(&self, overlap: Overlap) -> Vec<Rule> {
        let rows = join_rows(self.0.rows().iter().map(|&(times, pattern)| (times, tidy(pattern, overlap))));
        let fields = rows
            .iter()
            .flat_map(|(times, pattern)| day_fields(pattern).into_iter().map(|days| (*times, days)));
        join_rows(fields).iter().flat_map(|(times, days)| Rule::factor(*days, times)).collect()
    }
}

/// The tightest single expression that takes in all of `table`.
pub(super) fn single(table: &Timetable) -> Rule {
    let (mut times, mut days) = (Times::default(), DaySet::NONE);
    for (row_times, row_days) in table.rows() {
        times = times | *row_times;
        days.add(&DaySet(*row_days));
    }
    let days = without_idle_months(hull(&projection(&days)));
    Rule { minutes: times.minutes(), hours: times.hours(), days }
}
