//! Each scheduler's cron is read and written by its own rules.

use std::str::FromStr;

use super::{assert_rows, instant, joined, timing};
use crate::schedule::{BothDays, Cron, Dialect, Presence, Sunday, Unread};

const VERCEL: Dialect = Dialect {
    name: "Vercel",
    sunday: Sunday::Zero,
    names: false,
    macros: false,
    both_days: BothDays::OneIsStar,
    ..Dialect::VIXIE
};
const EVENTBRIDGE: Dialect =
    Dialect { name: "EventBridge", seconds: Presence::Never, year: Presence::Always, ..Dialect::QUARTZ };

fn read(text: &str, dialect: &Dialect) -> String {
    match Cron::read(text, dialect) {
        Ok(Cron { schedule, years: None }) => joined(schedule.texts()),
        Ok(Cron { schedule, years: Some(years) }) => {
            format!("{} in {}", joined(schedule.texts()), joined(years))
        }
        Err(Unread::Refused(fault)) => fault.message,
        Err(Unread::NeverRuns(_)) => "never".to_owned(),
        Err(Unread::Unsupported(_)) => "unsupported".to_owned(),
    }
}

/// Each row has an expression, and what it means as a spec's cron or why it means nothing.
#[track_caller]
pub fn assert_reads(dialect: &Dialect, rows: &[(&str, &str)]) {
    assert_rows(rows.iter().map(|(text, wanted)| (read(text, dialect), *wanted)));
}

#[test]
fn an_expression_means_what_its_scheduler_makes_of_it() {
    let rows = [
        (Dialect::VIXIE, "0 9 * * MON", "0 9 * * MON"),
        (Dialect::VIXIE, "0 9 */15 * 1", "0 9 */15 * 1"),
        (Dialect::VIXIE, "0 9 L * *", "cron doesn't take `L`"),
        (Dialect::VIXIE, "0 9 * * fri-mon", "cron doesn't take `fri-mon`"),
        (Dialect::VIXIE, "0 9 31 2 *", "never"),
        (Dialect::VIXIE, "@reboot", "unsupported"),
        (VERCEL, "0 9 * * MON", "Vercel doesn't take `MON`"),
        (VERCEL, "0 9 1 * 1", "Vercel doesn't take `1` and `1` as the two day fields"),
        (VERCEL, "@daily", "Vercel doesn't take `@daily`"),
        (EVENTBRIDGE, "0 9 ? * 2 *", "0 9 * * 1"),
        (EVENTBRIDGE, "0 9 1 * ? 2027-2029/2", "0 9 1 * * in 2027;2029"),
        (EVENTBRIDGE, "0 9 * * * *", "EventBridge doesn't take `*` and `*` as the two day fields"),
        (EVENTBRIDGE, "0 9 ? * 2", "EventBridge takes six fields, and `0 9 ? * 2` has 5"),
        (Dialect::QUARTZ, "0 0 12 ? * L", "0 12 * * 6"),
        (Dialect::QUARTZ, "30 0 12 ? * 2", "unsupported"),
    ];
    assert_rows(rows.map(|(dialect, text, wanted)| (read(text, &dialect), wanted)));
}

#[test]
fn a_rule_is_written_in_the_dialect_or_not_at_all() {
    let rows = [
        (EVENTBRIDGE, "0 9 * * *", "0 9 * * ? *"),
        (Dialect::QUARTZ, "0 9 * * 1#2,5L", "0 0 9 ? * 2#2,6L"),
        (Dialect::QUARTZ, "0 9 * * 1", "0 0 9 ? * MON"),
        (VERCEL, "0 9 * * mon", "0 9 * * 1"),
        (VERCEL, "0 9 13 * 5", ""),
        (VERCEL, "0 9 L * *", ""),
    ];
    assert_rows(rows.map(|(dialect, text, wanted)| {
        (dialect.write(&timing(text, "UTC").pattern.rules()[0]).unwrap_or_default(), wanted)
    }));
}

#[test]
fn the_cron_crate_agrees_where_sunday_is_one() {
    let mut rng = fastrand::Rng::with_seed(1);
    let from = instant("2027-01-01T00:00:00Z");
    let their_runs = |text: &str| -> Vec<i64> {
        let from = chrono::DateTime::from_timestamp(from.as_second(), 0).unwrap();
        cron::Schedule::from_str(text).unwrap().after(&from).take(30).map(|run| run.timestamp()).collect()
    };
    for _ in 0..300 {
        let mut field = |low: u8, high: u8| {
            let (first, step) = (rng.u8(low..=high), rng.u8(1..=4));
            let last = rng.u8(first..=high);
            match rng.u8(..6) {
                0 => "*".to_owned(),
                1 => format!("*/{step}"),
                2 => format!("{first}-{last}"),
                3 => format!("{first}/{step}"),
                4 => format!("{first},{last}"),
                _ => first.to_string(),
            }
        };
        let [minute, hour, date, month, weekday] =
            [(0, 59), (0, 23), (1, 28), (1, 12), (1, 7)].map(|(low, high)| field(low, high));
        let (date, weekday) = if rng.bool() { (date.as_str(), "?") } else { ("?", weekday.as_str()) };
        let text = format!("0 {minute} {hour} {date} {month} {weekday}");
        let schedule = Cron::read(&text, &Dialect::QUARTZ).unwrap().schedule;
        let ours: Vec<_> =
            timing(&schedule.texts()[0], "UTC").after(from).take(30).map(|run| run.as_second()).collect();
        assert_eq!(ours, their_runs(&text), "{text}");
        let written = Dialect::QUARTZ.write(&schedule.rules()[0]).unwrap();
        assert_eq!(ours, their_runs(&written), "{text} as {written}");
    }
}
