//! Reads cron expressions, in any dialect.

use super::cron_fields::{list, number, read_dates, read_weekdays, read_years, require, uneven_step};
use super::days::Days;
use super::describe;
use super::dialect::{BothDays, Dialect, Presence, short_name, weekday_items};
use super::field::Field;
use super::pick::Pick;
use super::reading::Reading;
use super::rule::Rule;

use crate::model::{Code, Fault};

const FIELDS: &str =
    "write minute, hour, day of month, month and day of week (`0 9 * * 1`), or words (`mon 09:00`)";

/// Reads an expression of a spec, which may have been copied from any scheduler. `text` is in lower case.
pub(super) fn parse_spec(text: &str) -> Result<Reading, Fault> {
    let fields: Vec<&str> = text.split_whitespace().collect();
    if let [_, _, "?", _, _, _] | [_, _, _, _, "?", _] = fields[..] {
        let help = "drop the year, and name the days of the week, since EventBridge counts Sunday as 1";
        return Err(Fault::new(format!("`{text}` ends in a year, as EventBridge's expressions do"), help));
    }
    let mut reading = parse(&Dialect::SPEC, text)?;
    let [_, minute, hour, date, month, weekday] = fields[..] else { return Ok(reading) };
    let mut days = Days::EVERY;
    read_dates(&Dialect::SPEC, date, &mut days)?;
    read_weekdays(&Dialect::SPEC, weekday, &mut days)?;
    if days.restricts_dates() && days.restricts_weekdays() {
        return Err(Fault::new(
            format!(
                "`{text}` has six fields and sets both day fields, which six-field dialects read differently"
            ),
            "drop the seconds to run on days that match either field, or put `*` in one of them",
        ));
    }
    // Spring and Quartz both write seconds and `?`, and number the week differently.
    // A step from `*` begins at 1 in both.
    let spring =
        parse(&Dialect::SPEC, &format!("{minute} {hour} * {month} {}", weekday.replace("*/", "1/")))?;
    let quartz =
        parse(&Dialect::QUARTZ, text).ok().filter(|quartz| date == "?" && quartz.rules != spring.rules);
    if let (Some([quartz]), [spring]) = (quartz.as_ref().map(|it| &it.rules[..]), &spring.rules[..]) {
        let offer = |rule: &Rule| {
            format!("`{minute} {hour} * {month} {}`", weekday_items(&rule.days, short_name).join(","))
        };
        let (in_quartz, in_spring) = (describe::days(&quartz.days), describe::days(&spring.days));
        reading.doubt = Some(Fault::new(
            format!("`{text}` has two readings: {in_quartz} in Quartz, and {in_spring} in Spring"),
            format!("name the days: {} as in Quartz, or {} as in Spring", offer(quartz), offer(spring)),
        ));
    }
    Ok(reading)
}

/// `text` is in lower case.
pub(super) fn parse(dialect: &Dialect, text: &str) -> Result<Reading, Fault> {
    if text.starts_with('@') {
        require(dialect, dialect.macros, text, "write the five fields, such as `0 0 * * *`")?;
        return parse(&Dialect::SPEC, expand_macro(text)?);
    }
    let ([minute, hour, date, month, weekday], year) = split(dialect, text)?;
    let (minutes, hours) = (list(dialect, Field::Minute, minute)?, list(dialect, Field::Hour, hour)?);
    let mut days = Days { months: list(dialect, Field::Month, month)?, ..Days::EVERY };
    let picks = read_dates(dialect, date, &mut days)?;
    read_weekdays(dialect, weekday, &mut days)?;
    days.either = either(dialect, date, weekday)?;

    let rule = Rule { minutes, hours, days: days.tidied() };
    let mut warnings = Vec::new();
    for (field, text, values) in [
        (Field::Minute, minute, minutes),
        (Field::Hour, hour, hours),
        (Field::Date, date, days.dates),
        (Field::Month, month, days.months),
        (Field::Weekday, weekday, days.weekdays),
    ] {
        warnings.extend(uneven_step(field, text, values).map(|fault| (Code::UnevenStep, fault)));
    }
    if days.either {
        let all: Vec<_> = with_picks(rule, &picks).iter().map(|rule| describe::days(&rule.days)).collect();
        let message =
            format!("both day fields are set, so one match is enough: this runs {}", all.join(", and also "));
        let help = "if that is meant, list the two as separate schedules; for a weekday's place in the month, \
                    write `first mon 09:00` or `1#1`";
        warnings.push((Code::EitherDay, Fault::new(message, help)));
    }
    let years = year.map(read_years).transpose()?.flatten();
    Ok(Reading { rules: with_picks(rule, &picks), years, warnings, ..Reading::default() })
}

/// A rule for each `W` of the day-of-month field, after one for its other days.
fn with_picks(rule: Rule, picks: &[Pick]) -> Vec<Rule> {
    let days = rule.days;
    if picks.is_empty() || !days.restricts_dates() {
        return vec![rule];
    }
    let free = days.with_dates_of(&Days::EVERY);
    let base = if days.either { Days { months: days.months, ..Days::EVERY } } else { free };
    let others = days.alternatives().into_iter().filter(|days| !days.never());
    others.chain(picks.iter().map(|&pick| Days { pick, ..base })).map(|days| Rule { days, ..rule }).collect()
}

/// Whether `text` uses a part of the dialect for which a schedule has no counterpart.
pub(super) fn is_unsupported(dialect: &Dialect, text: &str) -> bool {
    let fields: Vec<&str> = text.split_whitespace().collect();
    match fields[..] {
        ["@reboot" | "@every", ..] => dialect.macros,
        [seconds, _, _, _, _, _, ..] if dialect.seconds != Presence::Never && number(seconds) != Some(0) => {
            true
        }
        _ => dialect.counted_days && fields.iter().any(|field| field.starts_with("l-")),
    }
}

fn expand_macro(text: &str) -> Result<&'static str, Fault> {
    Ok(match text {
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

/// The five fields that every dialect has, and the year.
fn split<'a>(dialect: &Dialect, text: &'a str) -> Result<([&'a str; 5], Option<&'a str>), Fault> {
    let fields: Vec<&str> = text.split_whitespace().collect();
    let seconds =
        dialect.seconds == Presence::Always || dialect.seconds == Presence::Optional && fields.len() == 6;
    let common = match *fields.get(usize::from(seconds)..).unwrap_or_default() {
        [a, b, c, d, e] if dialect.year != Presence::Always => ([a, b, c, d, e], None),
        [a, b, c, d, e, year] if dialect.year != Presence::Never => ([a, b, c, d, e], Some(year)),
        _ if dialect.seconds == Presence::Always || dialect.year == Presence::Always => {
            let message = format!("{} takes six fields, and `{text}` has {}", dialect.name, fields.len());
            let help = if seconds {
                "begin with the seconds: `0 0 9 ? * MON`"
            } else {
                "end with the year: `0 9 ? * MON *`"
            };
            return Err(Fault::new(message, help));
        }
        _ => {
            let message = format!("a cron expression has five fields, and `{text}` has {}", fields.len());
            let own = "write minute, hour, day of month, month and day of week: `0 9 * * 1`";
            return Err(Fault::new(message, if *dialect == Dialect::SPEC { FIELDS } else { own }));
        }
    };
    match fields.first() {
        Some(first) if seconds && !matches!(*first, "0" | "00") => Err(Fault::new(
            format!("`{text}` has six fields, and the first, the seconds, is `{first}` instead of `0`"),
            format!("schedules count whole minutes and have no year: {FIELDS}"),
        )),
        _ => Ok(common),
    }
}

fn is_free(field: &str) -> bool {
    matches!(field, "*" | "?" | "*/1")
}

/// Whether a day need match only one of the two day fields.
fn either(dialect: &Dialect, date: &str, weekday: &str) -> Result<bool, Fault> {
    let (fits, help) = match dialect.both_days {
        BothDays::EitherUnlessStar => {
            return Ok(![date, weekday].iter().any(|it| it.starts_with(['*', '?'])));
        }
        BothDays::Either => return Ok(!is_free(date) && !is_free(weekday)),
        BothDays::OneIsStar => (date == "*" || weekday == "*", "put `*` in one of the two"),
        BothDays::OneIsQuestionMark => {
            ((date == "?") != (weekday == "?"), "put `?` in exactly one of the two")
        }
    };
    let message = || format!("{} doesn't take `{date}` and `{weekday}` as the two day fields", dialect.name);
    if fits { Ok(false) } else { Err(Fault::new(message(), help)) }
}
