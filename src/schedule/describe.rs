//! Schedules in English.

use super::days::{Days, MONTH_NAMES, ORDINALS, WEEKDAY_NAMES};
use super::field::ranges;
use super::pick::Pick;
use super::rule::Part;
use super::sets::{Times, Values};

/// `a, b and c`.
pub(super) fn sentence_list(mut items: Vec<String>, joint: &str) -> String {
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} {joint} {last}", items.join(", ")) }
}

/// `09:00`.
pub(super) fn clock(time: i32) -> String {
    let digit = |value: i32| char::from(b'0' + value.rem_euclid(10) as u8);
    String::from_iter([digit(time / 600), digit(time / 60), ':', digit(time % 60 / 10), digit(time)])
}

/// `1st`, `22nd`.
pub(super) fn ordinal(date: u8) -> String {
    let suffix = match (date / 10, date % 10) {
        (1, _) | (_, 0 | 4..) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
    };
    format!("{date}{suffix}")
}

pub(super) fn capitalised(mut text: String) -> String {
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

/// Weekdays by name, in a week that starts on Monday unless Sunday leads a range.
pub(super) fn weekday_ranges(weekdays: Values, dash: &str, name: impl Fn(&str) -> String) -> Vec<String> {
    let sunday_leads = weekdays.0 & 0b100_0111 == 0b111;
    let weekdays = weekdays.iter().map(|day| if day == 0 && !sunday_leads { 7 } else { day }).collect();
    ranges(weekdays, dash, |day| name(WEEKDAY_NAMES[usize::from(day % 7)]))
}

/// The weekdays written with `#` or `L`, each with its place: `("first", "Monday")`.
pub(super) fn counted_weekdays(days: &Days) -> impl Iterator<Item = (&'static str, &'static str)> {
    let places = ORDINALS.into_iter().zip(days.nth_weekdays).chain([("last", days.last_weekdays)]);
    places.flat_map(|(place, weekdays)| {
        weekdays.iter().map(move |day| (place, WEEKDAY_NAMES[usize::from(day)]))
    })
}

pub(super) fn month_name(month: u8) -> &'static str {
    MONTH_NAMES[usize::from(month) - 1]
}

/// `last workday` or `every 2 weeks`, for days that have a pick.
pub(super) fn picked(days: &Days) -> Option<String> {
    Some(match days.pick {
        Pick::All => return None,
        Pick::Workdays => "workdays".to_owned(),
        Pick::Workday(1) => "first workday".to_owned(),
        Pick::Workday(nth) => format!("{} workday", ordinal(nth)),
        Pick::LastWorkday => "last workday".to_owned(),
        Pick::NearestWeekday(1) => "first weekday".to_owned(),
        Pick::NearestWeekday(date) => format!("weekday nearest the {}", ordinal(date)),
        Pick::LastWeekday => "last weekday".to_owned(),
        Pick::EveryDays(count @ 14..) if count % 7 == 0 && !days.restricts_weekdays() => {
            format!("every {} weeks", count / 7)
        }
        Pick::EveryDays(count) => format!("every {count} days"),
        Pick::EveryWeeks(count) => format!("every {count} weeks"),
    })
}

pub(super) fn sentence(parts: &[Part]) -> String {
    let clauses =
        parts.iter().map(|part| match (times(&part.times), part.days == Days::EVERY && parts.len() == 1) {
            (times, true) if times.contains("every") && !times.contains("from") => times,
            (times, _) => format!("{times} {}", days(&part.days)),
        });
    capitalised(clauses.collect::<Vec<_>>().join(", and "))
}

fn times(times: &Times) -> String {
    const MOST_LISTED: usize = 6;
    let (first, last) = (times.first().unwrap_or(0), times.last().unwrap_or(0));
    let every = |step| match step {
        1 => "every minute".to_owned(),
        60 => "every hour".to_owned(),
        _ if step % 60 == 0 => format!("every {} hours", step / 60),
        _ => format!("every {step} minutes"),
    };
    match (times.period(), times.step()) {
        (Some(step), _) if times.len() > 3 && first == 0 => every(step),
        (Some(60), _) => format!("every hour at :{first:02}"),
        (Some(step), _) if times.len() > 3 => format!("{}, starting at {}", every(step), clock(first)),
        (_, Some(step)) if times.len() > 4 => {
            format!("{} from {} to {}", every(step), clock(first), clock(last))
        }
        _ if times.len() <= MOST_LISTED => {
            format!("at {}", sentence_list(times.iter().map(clock).collect(), "and"))
        }
        _ => minutes_of_hours(times, |values| {
            sentence_list(ranges(values, " to ", |it| it.to_string()), "and")
        }),
    }
}

/// `at minute 5 of hour 9`, for times that are too many to list and have no step.
pub(super) fn minutes_of_hours(times: &Times, numbers: impl Fn(Values) -> String) -> String {
    let products = times.products().into_iter().map(|(minutes, hours)| match hours {
        Values::HOURS => format!("at minute {} of every hour", numbers(minutes)),
        _ => format!("at minute {} of hour {}", numbers(minutes), numbers(hours)),
    });
    products.collect::<Vec<_>>().join(" and ")
}

/// `on Monday to Friday`, `on the 1st of every month`.
pub(super) fn days(days: &Days) -> String {
    if days.either {
        return days.alternatives().iter().map(self::days).collect::<Vec<_>>().join(", and also ");
    }
    let months = days.months.unless(Values::MONTHS);
    let months = months
        .map(|months| sentence_list(ranges(months, " to ", |month| month_name(month).to_owned()), "and"));
    let of_months = format!("of {}", months.as_deref().unwrap_or("every month"));
    let in_months = months.map(|months| format!(" in {months}")).unwrap_or_default();

    let mut dates = ranges(days.dates, " to ", ordinal);
    dates.extend(days.last_date.then(|| "last day".to_owned()));
    let dates = sentence_list(dates, "and");
    let mut weekdays = weekday_ranges(days.weekdays, " to ", str::to_owned);
    weekdays.extend(counted_weekdays(days).map(|(place, day)| format!("the {place} {day}")));
    if let Some(picked) = picked(days) {
        let counts = days.pick.needs_start();
        let mut text = match days.pick {
            _ if counts => format!("{picked}{in_months}"),
            Pick::Workdays => format!("on {picked}{in_months}"),
            _ => format!("on the {picked} {of_months}"),
        };
        if days.restricts_weekdays() || matches!(days.pick, Pick::EveryWeeks(_)) {
            let (lead, joint) = if counts { (" on", "and") } else { (", if it is", "or") };
            text += &format!("{lead} {}", sentence_list(weekdays, joint));
        }
        return text
            + &if days.restricts_dates() { format!(", if it is the {dates}") } else { String::new() };
    }
    match (days.restricts_dates(), days.restricts_weekdays()) {
        (false, false) => format!("every day{in_months}"),
        (false, true) if days.counts_weekdays() => {
            format!("on {} {of_months}", sentence_list(weekdays, "and"))
        }
        (false, true) => format!("on {}{in_months}", sentence_list(weekdays, "and")),
        (true, false) => format!("on the {dates} {of_months}"),
        (true, true) => format!("on the {dates} {of_months}, if it is {}", sentence_list(weekdays, "or")),
    }
}
