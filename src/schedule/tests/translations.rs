//! Schedules that are easy to convert wrongly.

use super::{assert_rows, joined, timing};
use crate::model::Fault;
use crate::schedule::{
    Timing, Translation, Zone, native, native_overlapping, native_single, split, translate, translate_single,
};

fn shown(translation: &Translation) -> String {
    joined(&translation.expressions) + if translation.exact { "" } else { " gated" }
}

type Translate = fn(&Timing, &Zone) -> Result<Translation, Fault>;

fn on(clock: &str, translate: Translate, text: &str, zone: &str) -> Translation {
    translate(&timing(text, zone), &Zone::parse(clock).unwrap()).unwrap()
}

#[test]
fn to_utc_as_several_expressions_and_as_one() {
    let rows = [
        ("mon 09:00", "KST", "0 0 * * 1", ""),
        ("mon 08:00", "KST", "0 23 * * 0", ""),
        ("weekdays 07:00", "KST", "0 22 * * 0-4", ""),
        ("0 8-18 * * 1-5", "KST", "0 23 * * 0-4;0 0-9 * * 1-5", "0 0-9,23 * * 0-5 gated"),
        ("day 1 00:30", "KST", "30 15 28-31 * * gated", ""),
        ("day 15 02:00", "KST", "0 17 14 * *", ""),
        ("@yearly", "KST", "0 15 31 12 *", ""),
        ("last day 23:00", "KST", "0 14 28-31 * * gated", ""),
        ("first mon 08:00", "KST", "0 23 * * 0 gated", ""),
        ("weekdays 11:30,15:00", "JST", "30 2 * * 1-5;0 6 * * 1-5", "*/30 2,6 * * 1-5 gated"),
        ("09:00", "Asia/Kolkata", "30 3 * * *", ""),
        ("*/20 9-10 * * *", "Asia/Kathmandu", "15,35,55 3,4 * * *", ""),
        ("0 9 13 * 5", "UTC", "0 9 13 * *;0 9 * * 5 gated", "0 9 * * * gated"),
        ("0 9 2-31 * 0#1", "UTC", "0 9 2-31 * *;0 9 * * 0 gated", "0 9 * * * gated"),
        ("0 9 1-7 * 0#1", "UTC", "0 9 1-7 * *", ""),
        ("0 9 * * fri-sun", "UTC", "0 9 * * 0,5,6", ""),
        ("weekdays 09:00", "America/New_York", "0 13,14 * * 1-5 gated", ""),
        (
            "weekdays 16:30",
            "America/Los_Angeles",
            "30 23 * * 1-5;30 0 * * 2-6 gated",
            "30 0,23 * * 1-6 gated",
        ),
        ("02:30", "America/New_York", "30 6,7 * * * gated", ""),
        ("0 9 4 7 *", "America/New_York", "0 13 4 7 *", ""),
        ("0 9 15 1,7 *", "America/New_York", "0 13 15 7 *;0 14 15 1 *", "0 13,14 15 1,7 * gated"),
        ("every 15m", "Europe/Berlin", "*/15 * * * *", ""),
        ("every hour", "Australia/Lord_Howe", "*/30 * * * * gated", ""),
        ("day 28 20:00", "America/Bogota", "0 1 1,29 * * gated", ""),
        ("day 31 20:00", "America/Bogota", "0 1 1 1,2,4,6,8,9,11 *", ""),
        ("every 15m", "Asia/Gaza", "*/15 * * * *", ""),
    ];
    assert_rows(rows.into_iter().flat_map(|(text, zone, several, single)| {
        let single = if single.is_empty() { several } else { single };
        [(translate as Translate, several), (translate_single, single)]
            .map(|(target, wanted)| (shown(&on("UTC", target, text, zone)), wanted))
    }));
}

#[test]
fn to_a_host_with_summer_time() {
    let rows = [
        ("weekdays 09:00", "Europe/Berlin", "0 9 * * 1-5"),
        ("weekdays 09:00", "Europe/London", "0 10 * * 1-5"),
        ("mon 09:00", "America/New_York", "0 14 * 3,10,11 1;0 15 * * 1 gated"),
        ("mon 12:00", "UTC", "0 13,14 * * 1 gated"),
        ("every 15m", "Europe/Berlin", "*/15 * * * *"),
        ("02:30", "Europe/Berlin", "30 2 * * *;30 3 * 3 0 gated"),
    ];
    assert_rows(
        rows.map(|(text, zone, wanted)| (shown(&on("Europe/Berlin", translate, text, zone)), wanted)),
    );
}

#[test]
fn to_the_jobs_own_clock() {
    let berlin = |text| timing(text, "Europe/Berlin");
    assert_rows([
        (shown(&native(&berlin("02:30"))), "30 2 * * *"),
        (shown(&native(&berlin("weekdays 09:00;mon 09:00,17:30"))), "0 9 * * 1-5;30 17 * * 1"),
        (shown(&native(&berlin("first mon 08:00"))), "0 8 * * 1 gated"),
        (shown(&native(&berlin("0 9 13 * 5"))), "0 9 * * * gated"),
        (shown(&native_overlapping(&berlin("0 9 13 * 5"))), "0 9 13 * *;0 9 * * 5 gated"),
        (shown(&native_single(&berlin("11:30,15:00"))), "*/30 11,15 * * * gated"),
    ]);
}

#[test]
fn a_translation_knows_its_shape() {
    let several = |text, zone| on("UTC", translate, text, zone);
    assert_eq!(
        shown(&several("mon 09:00", "America/New_York").by_hour(&timing("mon 09:00", "America/New_York"))),
        "0 13 * * 1;0 14 * * 1 gated"
    );
    assert!(several("0 9 13 * 5", "UTC").overlaps() && !several("0 8-18 * * 1-5", "KST").overlaps());
    for (text, close) in
        [("*/5 * * * *", false), ("*/14 * * * *", true), ("00:01,23:59", true), ("mon 00:01,23:59", false)]
    {
        assert_eq!(several(text, "UTC").wakes_closer_than(5), close, "{text}");
    }
}

#[test]
fn wake_ups_are_split_only_where_a_late_start_would_be_misjudged() {
    let each =
        |texts, zone| split(&timing(texts, zone)).unwrap().iter().map(shown).collect::<Vec<_>>().join(" + ");
    assert_rows([
        (each("weekdays 09:00", "America/New_York"), "0 13,14 * * 1-5 gated"),
        (each("09:00,17:30", "UTC"), "*/30 9,17 * * * gated"),
        // 09:50 and 10:05 are close, but neither is a run.
        (each("09:05,10:50", "UTC"), "5,50 9,10 * * * gated"),
        (each("09:00,09:10,17:00", "UTC"), "0,10 9,17 * * * gated"),
        (each("09:00,17:10", "UTC"), "0 9 * * * + 10 17 * * *"),
        (each("09:00,17:10", "America/New_York"), "0 13,14 * * * gated + 10 21,22 * * * gated"),
        (each("00:05,23:50", "UTC"), "5,50 0,23 * * * gated"),
        (each("mon 23:50;tue 12:00;wed 00:00", "UTC"), "0 0,12 * * 2,3 gated + 50 23 * * 1"),
    ]);
}
