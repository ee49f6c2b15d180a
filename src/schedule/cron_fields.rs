//! Reads the single fields of a cron expression.

use super::days::{Days, MONTH_NAMES, WEEKDAY_NAMES};
use super::describe;
use super::dialect::{BackwardRanges, Dialect, Sunday};
use super::field::Field;
use super::pick::Pick;
use super::sets::Values;
use crate::model::Fault;

pub(super) fn require(dialect: &Dialect, allowed: bool, text: &str, help: &str) -> Result<(), Fault> {
    if allowed { Ok(()) } else { Err(Fault::new(format!("{} doesn't take `{text}`", dialect.name), help)) }
}

/// `None` for every year.
pub(super) fn read_years(text: &str) -> Result<Option<Vec<i16>>, Fault> {
    const YEARS: std::ops::RangeInclusive<i16> = 1970..=2199;
    let year = |text: &str| text.parse().ok().filter(|year| YEARS.contains(year));
    let item = |text: &str| {
        let (range, step) = text.split_once('/').map_or((text, None), |(range, step)| (range, Some(step)));
        let years = match range.split_once('-') {
            _ if range == "*" => YEARS,
            Some((first, last)) => year(first)?..=year(last)?,
            None => year(range)?..=step.map_or(year(range), |_| Some(*YEARS.end()))?,
        };
        Some(years.step_by(step.map_or(Some(1), number).filter(|&step| step > 0)?))
    };
    let items = text.split(',').map(item).collect::<Option<Vec<_>>>();
    let items = items
        .ok_or_else(|| Fault::new(format!("`{text}` is not a year"), "years are 1970 to 2199, or `*`"))?;
    let years: std::collections::BTreeSet<i16> = items.into_iter().flatten().collect();
    Ok((years.len() < YEARS.len()).then(|| years.into_iter().collect()))
}

const NO_COUNTING: &str = "name the dates, or run it more often and check the date in the job";

/// Gives the items with `W`, which `days` has no room for.
pub(super) fn read_dates(dialect: &Dialect, text: &str, days: &mut Days) -> Result<Vec<Pick>, Fault> {
    days.dates = Values::NONE;
    let mut picks = Vec::new();
    for part in text.split(',') {
        if part == "l" {
            require(dialect, dialect.counted_days, "L", NO_COUNTING)?;
            days.last_date = true;
        } else if let Some(date) = part.strip_suffix('w').filter(|date| !date.is_empty()) {
            require(dialect, dialect.nearest_weekday, &part.to_uppercase(), NO_COUNTING)?;
            let pick = if date == "l" {
                Pick::LastWeekday
            } else {
                Pick::NearestWeekday(value(dialect, Field::Date, date)?)
            };
            picks.extend(Some(pick).filter(|pick| !picks.contains(pick)));
        } else {
            days.dates = days.dates | item(dialect, Field::Date, part)?;
        }
    }
    Ok(picks)
}

pub(super) fn read_weekdays(dialect: &Dialect, text: &str, days: &mut Days) -> Result<(), Fault> {
    days.weekdays = Values::NONE;
    for part in text.split(',') {
        let counted = |day| {
            require(dialect, dialect.counted_days, &part.to_uppercase(), NO_COUNTING)?;
            value(dialect, Field::Weekday, day).map(|day| Values::one(day % 7))
        };
        if let Some((day, nth)) = part.split_once('#') {
            let place =
                nth.parse::<usize>().ok().and_then(|nth| days.nth_weekdays.get_mut(nth.checked_sub(1)?));
            let place = place.ok_or_else(|| {
                let help = "write `#1` to `#5`: `1#2` is the second Monday, and `1L` the last";
                Fault::new(format!("`{part}` names no week of the month"), help)
            })?;
            *place = *place | counted(day)?;
        } else if part == "l" && dialect.sunday == Sunday::One {
            // Alone, it is the last day of the week.
            days.weekdays = days.weekdays | counted("7")?;
        } else if let Some(day) = part.strip_suffix('l').filter(|day| !day.is_empty()) {
            days.last_weekdays = days.last_weekdays | counted(day)?;
        } else {
            days.weekdays = days.weekdays | item(dialect, Field::Weekday, part)?;
        }
    }
    Ok(())
}

/// Reads a comma-separated list of values, ranges and steps.
pub(super) fn list(dialect: &Dialect, field: Field, text: &str) -> Result<Values, Fault> {
    text.split(',').try_fold(Values::NONE, |all, part| Ok(all | item(dialect, field, part)?))
}

fn item(dialect: &Dialect, field: Field, text: &str) -> Result<Values, Fault> {
    let (low, high) = field.bounds();
    if text == "*" {
        return Ok(Values::span(low, high));
    }
    let value = |text| value(dialect, field, text);
    let (range, step) = text.split_once('/').map_or((text, None), |(range, step)| (range, Some(step)));
    let (first, last) = match range.split_once('-') {
        _ if range == "*" => (low, high),
        _ if range == "?" && matches!(field, Field::Date | Field::Weekday) => {
            require(dialect, dialect.question_mark, "?", "write `*`")?;
            (low, high)
        }
        Some((first, last)) => (value(first)?, value(last)?),
        None if step.is_some() => {
            let seven = field == Field::Weekday && dialect.sunday == Sunday::ZeroOrSeven;
            (value(range)?, if seven { 7 } else { high })
        }
        None => value(range).map(|only| (only, only))?,
    };
    let step = step.map_or(Some(1), number).filter(|&step| step > 0).ok_or_else(|| {
        let message = format!("the step in `{text}` is not a whole number above 0");
        Fault::new(message, "write a step such as `*/5`")
    })?;
    let backward = (last < first).then_some(dialect.backward_ranges);
    require(dialect, backward != Some(BackwardRanges::Refused), range, "write two ranges that run upwards")?;
    let is_amiss = backward == Some(BackwardRanges::WrapAmiss);
    // Counting on past the field's end and folding back serves both `22-2` and Sunday as 7.
    let size = high - low + 1;
    let (first, last) =
        (first - u8::from(is_amiss && step == 1), if last < first { last + size } else { last });
    let values = (first..=last).step_by(step).map(|value| (value - low) % size + low);
    let misses_lowest = is_amiss && step > 1 && !matches!(field, Field::Minute | Field::Hour);
    Ok(values.filter(|value| !(misses_lowest && *value == low)).collect())
}

pub(super) fn number(text: &str) -> Option<usize> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

/// The place in `names` of the name that `text` spells in full or cuts to three letters or more.
fn named(names: &[&str], text: &str) -> Option<u8> {
    let begins = |name: &&str| name.get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text));
    (text.len() >= 3).then(|| names.iter().position(begins))?.map(|index| index as u8)
}

pub(super) fn month_named(text: &str) -> Option<u8> {
    named(&MONTH_NAMES, text).map(|index| index + 1)
}

pub(super) fn weekday_named(text: &str) -> Option<u8> {
    named(&WEEKDAY_NAMES, text.strip_suffix("days").unwrap_or(text))
}

/// For a weekday, Sunday is 0 or 7 whatever the dialect calls it.
fn value(dialect: &Dialect, field: Field, text: &str) -> Result<u8, Fault> {
    let by_name = match field {
        Field::Month => month_named(text),
        Field::Weekday => weekday_named(text),
        _ => None,
    };
    if let Some(value) = by_name {
        return require(dialect, dialect.names, &text.to_uppercase(), "write its number").map(|()| value);
    }
    let ((low, high), sunday) = match (field, dialect.sunday) {
        (Field::Weekday, Sunday::ZeroOrSeven) => ((0, 7), 0),
        (Field::Weekday, Sunday::One) => ((1, 7), 1),
        _ => (field.bounds(), 0),
    };
    let by_number = || u8::try_from(number(text)?).ok().filter(|value| (low..=high).contains(value));
    by_number().map(|value| value - sunday).ok_or_else(|| {
        let (name, help) = match field {
            Field::Minute => ("a minute", "minutes are 0 to 59"),
            Field::Hour => ("an hour", "hours are 0 to 23; midnight is 0"),
            Field::Date if *dialect != Dialect::SPEC => ("a day of the month", "days are 1 to 31"),
            Field::Date => {
                ("a day of the month", "days are 1 to 31; for the last, write `L` in cron or `last day`")
            }
            Field::Month => ("a month", "months are 1 to 12, or `jan` to `dec`"),
            Field::Weekday => (
                "a day of the week",
                match dialect.sunday {
                    Sunday::ZeroOrSeven => {
                        "days are `sun` to `sat`, or in cron 0 to 7 with Sunday at both ends"
                    }
                    Sunday::Zero => "days are 0 to 6 here, and Sunday is 0",
                    Sunday::One => "days are `SUN` to `SAT`, or 1 to 7 here, and Sunday is 1",
                },
            ),
        };
        match text {
            "" => Fault::new(format!("{name} is missing beside a `,`, `-` or `/`"), help),
            _ => Fault::new(format!("`{text}` is not {name}"), help),
        }
    })
}

/// A warning if `text` steps through the whole field by a number that doesn't divide it.
pub(super) fn uneven_step(field: Field, text: &str, values: Values) -> Option<Fault> {
    let (low, high) = field.bounds();
    let (range, step) = text.split_once('/')?;
    let step = number(step)?;
    let open_ended = !range.contains(['-', ',']) || range == format!("{low}-{high}");
    let even = step == 1 || field != Field::Date && usize::from(high - low + 1) % step == 0;
    if !open_ended || even {
        return None;
    }
    let (unit, cycle, help) = match field {
        Field::Minute => {
            ("minute", "hour", "use a step that divides 60, or an interval that divides a day: `every 90m`")
        }
        Field::Hour => ("hour", "day", "use a step that divides 24, or list the hours"),
        Field::Date => ("day", "month", "list the days (`1,15`, `1-29/2`), or choose days of the week"),
        Field::Month => ("month", "year", "use a step that divides 12, or list the months"),
        Field::Weekday => ("weekday", "week", "list the days: `mon,wed,fri`"),
    };
    let listed = describe::sentence_list(values.iter().map(|value| value.to_string()).collect(), "and");
    let message = format!(
        "`{text}` is not every {step} {unit}s: it starts again each {cycle}, and picks {unit} {listed}"
    );
    Some(Fault::new(message, help))
}
