//! Reads schedules in words: `mon-fri 09:00` and `every 15m`.

use jiff::SignedDuration;

use super::cron_fields;
use super::days::{Days, ORDINALS};
use super::dialect::Dialect;
use super::field::Field;
use super::rule::Rule;
use super::sets::{DAY, Times, Values};
use crate::model::Fault;

pub(super) const WEEKDAYS: Values = Values::span(1, 5);
pub(super) const WEEKENDS: Values = Values(1 | 1 << 6);

const DAYS_HELP: &str = "days are `daily`, `weekdays`, `weekends`, `mon,wed`, `mon-fri`, `day 1,15`, `last day`, `first mon` or `last fri`";

/// `text` is in lower case.
pub(super) fn parse(text: &str) -> Result<Vec<Rule>, Fault> {
    let spaced = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let tight = spaced.replace(" -", "-").replace("- ", "-").replace(',', " ");
    let words: Vec<&str> = tight.split_whitespace().collect();
    refuse_lookalikes(&words, &spaced)?;
    let (days, times) = match (words.iter().position(|word| word.contains(':')), &words[..]) {
        (Some(first_time), _) => {
            let (days, times) = words.split_at(first_time);
            (read_days(days)?, times.iter().map(|time| read_time(time)).collect::<Result<_, _>>()?)
        }
        (None, ["every", interval @ ..]) => (Days::EVERY, read_interval(&interval.join(" "))?),
        (None, _) => {
            let help = "write days and a 24-hour time (`mon 09:00`, `daily 18:30`), an interval (`every 15m`), \
                        or five cron fields (`0 9 * * 1`)";
            return Err(Fault::new(format!("`{spaced}` has no time of day"), help));
        }
    };
    Ok(Rule::factor(days.tidied(), &times).collect())
}

/// Forms that read well and aren't taken, each with the form that says it.
fn refuse_lookalikes(words: &[&str], text: &str) -> Result<(), Fault> {
    let is_time = |word: &&str| word.contains(':');
    let is_days = |word: &&str| read_days(&[word]).is_ok() && !["day", "days", "at", "every"].contains(word);
    let interval = words
        .windows(2)
        .any(|pair| pair[0] == "every" && !is_time(&pair[1]) && read_interval(pair[1]).is_ok());
    let (fault, help) = if interval && words.iter().any(|word| is_time(word) || is_days(word)) {
        ("limits an interval to some days or hours", "write that in cron: `*/15 9-17 * * mon-fri`")
    } else if words.iter().any(|word| word.split_once('-').is_some_and(|(a, b)| is_time(&a) && is_time(&b))) {
        ("has a range of times", "list the times (`09:00,13:00`), or write cron: `0 9-17 * * *`")
    } else if words.iter().skip_while(|word| !is_time(word)).any(is_days) {
        ("has days after a time", "put days first, and different days in a list: `[mon 09:00, fri 10:00]`")
    } else if words == ["hourly"] {
        ("doesn't say at which minute", "write `every 1h` for on the hour, or cron: `15 * * * *`")
    } else {
        return Ok(());
    };
    Err(Fault::new(format!("`{text}` {fault}"), help))
}

fn read_days(words: &[&str]) -> Result<Days, Fault> {
    let words = words.strip_prefix(&["every"]).unwrap_or(words);
    let words = words.strip_suffix(&["at"]).unwrap_or(words);
    let weekdays = |words: &[&str]| {
        words.iter().try_fold(Values::NONE, |all, &word| match word {
            "weekdays" | "weekday" => Ok(all | WEEKDAYS),
            "weekends" | "weekend" => Ok(all | WEEKENDS),
            _ => (cron_fields::list(&Dialect::SPEC, Field::Weekday, word).ok())
                .filter(|_| word.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '-'))
                .map(|days| all | days)
                .ok_or_else(|| Fault::new(format!("`{word}` is not a day of the week"), DAYS_HELP)),
        })
    };
    let mut days = Days::EVERY;
    match words {
        [] | ["daily" | "day"] => {}
        ["day" | "days", dates @ ..] => {
            days.dates = cron_fields::list(&Dialect::SPEC, Field::Date, &dates.join(","))?
        }
        ["last", "day"] => (days.dates, days.last_date) = (Values::NONE, true),
        // "Last weekday" means one day a month to most people, and would be five here.
        [place, day] if (*place == "last" || ORDINALS.contains(place)) && !day.starts_with("week") => {
            let nth = ORDINALS.iter().position(|ordinal| ordinal == place);
            *nth.map_or(&mut days.last_weekdays, |nth| &mut days.nth_weekdays[nth]) = weekdays(&[day])?;
            days.weekdays = Values::NONE;
        }
        [first, ..]
            if *first == "last" || ORDINALS.contains(first) || first.starts_with(char::is_numeric) =>
        {
            return Err(Fault::new(format!("`{}` is not a choice of days", words.join(" ")), DAYS_HELP));
        }
        _ => days.weekdays = weekdays(words)?,
    }
    Ok(days)
}

fn read_time(word: &str) -> Result<i32, Fault> {
    let digits =
        |text: &str| text.parse::<i32>().ok().filter(|_| text.bytes().all(|byte| byte.is_ascii_digit()));
    let time = word.split_once(':').and_then(|(hour, minute)| {
        let (hour, minute) = (digits(hour)?, digits(minute).filter(|_| minute.len() == 2)?);
        (hour < 24 && minute < 60).then(|| hour * 60 + minute)
    });
    time.ok_or_else(|| {
        let help = "end the schedule with times from `00:00` to `23:59`; days go before them, and the zone in `timezone`";
        Fault::new(format!("`{word}` is not a time on the 24-hour clock"), help)
    })
}

fn read_interval(text: &str) -> Result<Times, Fault> {
    let duration = match text {
        "minute" => Some(SignedDuration::from_mins(1)),
        "hour" => Some(SignedDuration::from_hours(1)),
        "1d" | "1 day" => Some(SignedDuration::from_hours(24)),
        _ => text.parse().ok(),
    };
    let Some(duration) = duration.filter(SignedDuration::is_positive) else {
        let help = "write minutes or hours (`every 15m`, `every 6h`), or days and a time (`mon 09:00`)";
        return Err(Fault::new(format!("`every {text}` names no interval of a day or less"), help));
    };
    let divisors = (1..=DAY).filter(|minutes| DAY % minutes == 0);
    let length = |minutes: &i32| SignedDuration::from_mins((*minutes).into());
    if let Some(minutes) = divisors.clone().find(|minutes| length(minutes) == duration) {
        return Ok((0..DAY).step_by(minutes as usize).collect());
    }
    let (below, above) =
        (divisors.clone().rfind(|m| length(m) < duration), divisors.clone().find(|m| length(m) > duration));
    let nearest: Vec<_> =
        below.iter().chain(&above).map(|minutes| format!("`every {}`", interval(*minutes))).collect();
    Err(Fault::new(
        format!("`every {text}` doesn't divide 24 hours into equal parts of whole minutes"),
        format!("intervals are counted from midnight: use {}, or name days and times", nearest.join(" or ")),
    ))
}

/// `15m`, `90m` or `6h`.
pub(super) fn interval(minutes: i32) -> String {
    if minutes % 60 == 0 { format!("{}h", minutes / 60) } else { format!("{minutes}m") }
}
