//! Reads cron expressions.

use super::days::{Days, MONTH_NAMES, WEEKDAY_NAMES};
use super::describe;
use super::expression::Field;
use super::parse::Reading;
use super::rule::Rule;
use super::sets::Values;
use crate::model::Fault;

const FIELDS: &str =
    "write minute, hour, day of month, month and day of week (`0 9 * * 1`), or words (`mon 09:00`)";

/// Reads `@daily` and its kin. `text` is in lower case.
pub(super) fn parse_macro(text: &str) -> Result<Reading, Fault> {
    parse(match text {
        "@hourly" => "0 * * * *",
        "@daily" | "@midnight" => "0 0 * * *",
        "@weekly" => "0 0 * * 0",
        "@monthly" => "0 0 1 * *",
        "@yearly" | "@annually" => "0 0 1 1 *",
        "@reboot" => {
            let help = "schedplan manages jobs that run at set times; start this one from a service instead";
            return Err(Fault::new("`@reboot` is an event, not a schedule", help));
        }
        _ => {
            let help =
                "use `@hourly`, `@daily`, `@weekly`, `@monthly` or `@yearly`, or an interval: `every 15m`";
            return Err(Fault::new(format!("`{text}` is not a known macro"), help));
        }
    })
}

/// Reads five fields, or six that begin with the seconds. `text` is in lower case.
pub(super) fn parse(text: &str) -> Result<Reading, Fault> {
    let fields: Vec<&str> = text.split_whitespace().collect();
    let (seconds, [minute, hour, date, month, weekday]) = match fields[..] {
        [a, b, c, d, e] => (false, [a, b, c, d, e]),
        [_, _, "?", _, _, _] | [_, _, _, _, "?", _] => {
            let help = "drop the year, and name the days of the week, since EventBridge counts Sunday as 1";
            return Err(Fault::new(
                format!("`{text}` ends in a year, as EventBridge's expressions do"),
                help,
            ));
        }
        ["0" | "00", a, b, c, d, e] => (true, [a, b, c, d, e]),
        [first, _, _, _, _, _] => {
            let message =
                format!("`{text}` has six fields, and the first, the seconds, is `{first}` instead of `0`");
            return Err(Fault::new(
                message,
                format!("schedules count whole minutes and have no year: {FIELDS}"),
            ));
        }
        _ => {
            let message = format!("a cron expression has five fields, and `{text}` has {}", fields.len());
            return Err(Fault::new(message, FIELDS));
        }
    };
    let (minutes, hours) = (list(Field::Minute, minute)?, list(Field::Hour, hour)?);
    let mut days = Days { months: list(Field::Month, month)?, ..Days::EVERY };
    read_dates(date, &mut days)?;
    read_weekdays(weekday, &mut days)?;
    if seconds && days.restricts_dates() && days.restricts_weekdays() {
        return Err(Fault::new(
            format!(
                "`{text}` has six fields and sets both day fields, which six-field dialects read differently"
            ),
            "drop the seconds to run on days that match either field, or put `*` in one of them",
        ));
    }
    days.either = !date.starts_with(['*', '?']) && !weekday.starts_with(['*', '?']);

    let rule = Rule { minutes, hours, days: days.tidied() };
    let mut warnings = Vec::new();
    for (field, text, values) in [
        (Field::Minute, minute, minutes),
        (Field::Hour, hour, hours),
        (Field::Date, date, days.dates),
        (Field::Month, month, days.months),
        (Field::Weekday, weekday, days.weekdays),
    ] {
        warnings.extend(uneven_step(field, text, values).map(|fault| ("uneven-step", fault)));
    }
    if days.either {
        let message = format!(
            "both day fields are set, so one match is enough: this runs {}",
            describe::days(&rule.days)
        );
        let help = "if that is meant, list the two as separate schedules; for a weekday's place in the month, \
                    write `first mon 09:00` or `1#1`";
        warnings.push(("either-day", Fault::new(message, help)));
    }
    // Spring and Quartz both write seconds and `?`, and number the week differently.
    let numbered = weekday.split([',', '-']).any(|day| day.starts_with(char::is_numeric));
    if seconds && date == "?" && numbered && !weekday.contains('0') {
        let message = format!(
            "this runs {}; in Quartz, where Sunday is 1, it means a day earlier",
            describe::days(&rule.days)
        );
        warnings.push(("quartz-weekday", Fault::new(message, "write the days by name, such as `mon-fri`")));
    }
    Ok(Reading { rules: vec![rule], warnings })
}

fn read_dates(text: &str, days: &mut Days) -> Result<(), Fault> {
    days.dates = Values::NONE;
    for part in text.split(',') {
        match part {
            "l" => days.last_date = true,
            _ => days.dates = days.dates | item(Field::Date, part)?,
        }
    }
    Ok(())
}

fn read_weekdays(text: &str, days: &mut Days) -> Result<(), Fault> {
    days.weekdays = Values::NONE;
    let weekday = |text| value(Field::Weekday, text).map(|day| Values::one(day % 7));
    for part in text.split(',') {
        if let Some((day, nth)) = part.split_once('#') {
            let place =
                nth.parse::<usize>().ok().and_then(|nth| days.nth_weekdays.get_mut(nth.checked_sub(1)?));
            let place = place.ok_or_else(|| {
                let help = "write `#1` to `#5`: `1#2` is the second Monday, and `1L` the last";
                Fault::new(format!("`{part}` names no week of the month"), help)
            })?;
            *place = *place | weekday(day)?;
        } else if let Some(day) = part.strip_suffix('l').filter(|day| !day.is_empty()) {
            days.last_weekdays = days.last_weekdays | weekday(day)?;
        } else {
            days.weekdays = days.weekdays | item(Field::Weekday, part)?;
        }
    }
    Ok(())
}

/// Reads a comma-separated list of values, ranges and steps.
pub(super) fn list(field: Field, text: &str) -> Result<Values, Fault> {
    text.split(',').try_fold(Values::NONE, |all, part| Ok(all | item(field, part)?))
}

fn item(field: Field, text: &str) -> Result<Values, Fault> {
    let (low, high) = field.bounds();
    let (range, step) = text.split_once('/').map_or((text, None), |(range, step)| (range, Some(step)));
    let (first, last) = match range.split_once('-') {
        _ if range == "*" || range == "?" && matches!(field, Field::Date | Field::Weekday) => (low, high),
        Some((first, last)) => (value(field, first)?, value(field, last)?),
        None if step.is_some() => (value(field, range)?, if field == Field::Weekday { 7 } else { high }),
        None => value(field, range).map(|only| (only, only))?,
    };
    let step = step.map_or(Some(1), number).filter(|&step| step > 0).ok_or_else(|| {
        let message = format!("the step in `{text}` is not a whole number above 0");
        Fault::new(message, "write a step such as `*/5`")
    })?;
    // Counting on past the field's end and folding back serves both `22-2` and Sunday as 7.
    let size = high - low + 1;
    let last = if last < first { last + size } else { last };
    Ok((first..=last).step_by(step).map(|value| (value - low) % size + low).collect())
}

fn number(text: &str) -> Option<usize> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

/// The place in `names` of the name that `text` spells in full or cuts to three letters or more.
fn named(names: &[&str], text: &str) -> Option<u8> {
    let begins = |name: &&str| name.get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text));
    names.iter().position(begins).filter(|_| text.len() >= 3).map(|index| index as u8)
}

fn value(field: Field, text: &str) -> Result<u8, Fault> {
    let (low, high) = field.bounds();
    let (by_name, high) = match field {
        Field::Month => (named(&MONTH_NAMES, text).map(|index| index + 1), high),
        Field::Weekday => (named(&WEEKDAY_NAMES, text.strip_suffix("days").unwrap_or(text)), 7),
        _ => (None, high),
    };
    let by_number = || u8::try_from(number(text)?).ok().filter(|value| (low..=high).contains(value));
    by_name.or_else(by_number).ok_or_else(|| {
        let (name, help) = match field {
            Field::Minute => ("a minute", "minutes are 0 to 59"),
            Field::Hour => ("an hour", "hours are 0 to 23; midnight is 0"),
            Field::Date => {
                ("a day of the month", "days are 1 to 31; for the last, write `L` in cron or `last day`")
            }
            Field::Month => ("a month", "months are 1 to 12, or `jan` to `dec`"),
            Field::Weekday => {
                ("a day of the week", "days are `sun` to `sat`, or in cron 0 to 7 with Sunday at both ends")
            }
        };
        match text {
            "" => Fault::new(format!("{name} is missing beside a `,`, `-` or `/`"), help),
            _ => Fault::new(format!("`{text}` is not {name}"), help),
        }
    })
}

/// A warning if `text` steps through the whole field by a number that doesn't divide it.
fn uneven_step(field: Field, text: &str, values: Values) -> Option<Fault> {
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
