//! What is said of words that can't be taken, each with the forms that can.

use super::print::interval;
use super::token::{Unit, Vague};
use crate::model::Fault;
use crate::schedule::days::WEEKDAY_NAMES;
use crate::schedule::describe::clock;
use crate::schedule::sets::DAY;

pub(super) const FORMS: &str = "write days and a time (`mon-fri 09:00`, `day 1,15 6pm`, `last fri 17:00`), \
                                an interval (`every 15m`), or five cron fields (`0 9 * * 1`)";

fn two_readings(words: &str, first: &str, second: &str) -> Fault {
    Fault::new(format!("`{words}` has two readings"), format!("write {first}, or {second}"))
}

/// An example of running `count` times in each unit.
fn times_in(count: u32, unit: Unit) -> String {
    match (count, unit) {
        (2, Unit::Hour) => "`every 30m`".to_owned(),
        (2, Unit::Day) => "`daily 09:00,17:00`".to_owned(),
        (2, Unit::Week) => "`mon,thu 09:00`".to_owned(),
        (2, Unit::Month) => "`day 1,15 09:00`".to_owned(),
        (2, Unit::Year) => "`jan,jul 1 09:00`".to_owned(),
        (_, Unit::Second | Unit::Minute | Unit::Hour) => {
            "the minutes, as in `hourly at :00,:10,:30`".to_owned()
        }
        (_, Unit::Day) => "the times, as in `daily 09:00,13:00,17:00`".to_owned(),
        (_, Unit::Week) => "the days, as in `mon,wed,fri 09:00`".to_owned(),
        _ => "the days, as in `day 1,11,21 09:00` or `jan,may,sep 1 09:00`".to_owned(),
    }
}

pub(super) fn vague(word: Vague) -> Fault {
    let (word, unit, name, apart) = match word {
        Vague::Bi(Unit::Hour) => ("bihourly", Unit::Hour, "an hour", "`every 2h`"),
        Vague::Bi(Unit::Day) => ("bidaily", Unit::Day, "a day", "`every 2 days 09:00`"),
        Vague::Bi(Unit::Week) => ("biweekly", Unit::Week, "a week", "`every 2 weeks mon 09:00`"),
        Vague::Bi(Unit::Month) => ("bimonthly", Unit::Month, "a month", "`every 2 months on the 1st 09:00`"),
        Vague::Bi(_) => ("biannually", Unit::Year, "a year", "`every 730 days 09:00`"),
        Vague::OfficeHours => {
            let help = "give the hours, as in `every 15m from 9am to 5pm on weekdays`";
            return Fault::new("a schedule doesn't know your hours of work", help);
        }
        Vague::Holidays => {
            let help = "write `workdays 09:00`, or add `on_day_off: skip`, and give the job a `calendar`";
            return Fault::new("holidays come from the job's calendar", help);
        }
        Vague::CapitalM => return Fault::new("`M` may be minutes or months", "write `m` or `months`"),
    };
    two_readings(word, apart, &format!("{} for twice {name}", times_in(2, unit)))
}

pub(super) fn times_per(count: u32, unit: Unit) -> Fault {
    let minutes = if unit == Unit::Hour { 60 } else { DAY as u32 };
    let even = matches!(unit, Unit::Hour | Unit::Day) && count > 0 && minutes % count == 0;
    let listed = times_in(if unit == Unit::Hour { 0 } else { count }, unit);
    let help = match unit {
        _ if even => {
            format!("write `every {}` for even gaps, or {listed}", interval((minutes / count) as i32))
        }
        Unit::Month if count == 2 => format!("write {listed}, or `every 2 weeks mon 09:00`"),
        _ => format!("write {listed}"),
    };
    Fault::new(format!("the schedule says {count} times, and doesn't say which {count}"), help)
}

pub(super) fn capital_m(count: u32) -> Fault {
    let months = match count {
        1 => "`monthly` for each month".to_owned(),
        _ => format!("`every {count} months` for months"),
    };
    two_readings(&format!("every {count}M"), &format!("`every {count}m` for minutes"), &months)
}

pub(super) fn every_second(weekday: u8) -> Fault {
    let day = WEEKDAY_NAMES[usize::from(weekday)].to_lowercase();
    let monthly = format!("`second {day}` for once a month");
    two_readings(
        &format!("every second {day}"),
        &monthly,
        &format!("`every other {day}` for once in two weeks"),
    )
}

pub(super) fn every_nth_workday() -> Fault {
    let help = "for once a month, write it like `2nd workday 09:00`; workdays can't be counted across months";
    Fault::new("`every` before a counted workday has two readings", help)
}

pub(super) fn every_clock(hour: u32, minute: u32) -> Fault {
    let apart = format!("`every {}m` for an interval", u64::from(hour) * 60 + u64::from(minute));
    two_readings(&format!("every {hour}:{minute:02}"), &format!("`daily {hour:02}:{minute:02}`"), &apart)
}

pub(super) fn every_day_number(number: u32) -> Fault {
    let monthly = format!("`day {number}` for a day of the month");
    two_readings(&format!("every day {number}"), &monthly, &format!("`daily {number:02}:00` for an hour"))
}

pub(super) fn open_hour(minutes: i32) -> Fault {
    let [early, late] = [minutes, minutes + DAY / 2].map(|time| format!("`{}`", clock(time)));
    two_readings(&format!("{}:{:02}", minutes / 60, minutes % 60), &early, &late)
}

pub(super) fn open_end(first: i32, last: i32) -> Fault {
    let window = |last| format!("{}-{}", clock(first), clock(last));
    let (by_day, overnight) = (window(last + DAY / 2), window(last));
    Fault::new(
        "the end of the hours has two readings",
        format!("write `{by_day}`, or `{overnight}` for overnight"),
    )
}

pub(super) fn past_midnight() -> Fault {
    Fault::new(
        "the times pass midnight, so they may fall on the days named or on the next",
        "give each day its own times: `fri 22:00-23:00 hourly; sat 00:00-02:00 hourly` for the night after \
         Friday, or `fri 00:00-02:00,22:00-23:00 hourly` for Friday alone",
    )
}

pub(super) fn no_time(text: &str) -> Fault {
    let help = "write a time from `00:00` to `23:59`, or as `9am` or `1:30 pm`; the zone goes in `timezone`";
    Fault::new(format!("`{text}` is not a time of day"), help)
}

pub(super) fn no_such_place() -> Fault {
    Fault::new(
        "a schedule can't count to that day of the month",
        "weekdays are counted `first` to `fifth`, as in `third mon`; from the month's end, only `last` is taken",
    )
}

/// For an interval that doesn't divide a day.
pub(super) fn uneven(seconds: i64) -> Fault {
    let divisors = (1..=DAY).filter(|minutes| DAY % minutes == 0);
    let below = divisors.clone().rfind(|&minutes| i64::from(minutes) * 60 < seconds);
    let above = divisors.clone().find(|&minutes| i64::from(minutes) * 60 > seconds);
    let nearest: Vec<_> =
        below.iter().chain(&above).map(|minutes| format!("`every {}`", interval(*minutes))).collect();
    let length = match seconds {
        _ if seconds % 3600 == 0 => format!("{}h", seconds / 3600),
        _ if seconds % 60 == 0 => format!("{}m", seconds / 60),
        _ => format!("{seconds}s"),
    };
    let help = match (seconds / 86_400, seconds % 86_400) {
        (0, 0) => {
            return Fault::new(
                format!("`every {length}` names no interval"),
                "write one such as `every 15m`",
            );
        }
        (days, 0) => format!("write `every {days} days 00:00`, which is counted from `start`"),
        _ => format!(
            "intervals are counted from midnight: use {}, or name days and times",
            nearest.join(" or ")
        ),
    };
    Fault::new(format!("`every {length}` doesn't divide 24 hours into equal parts of whole minutes"), help)
}
