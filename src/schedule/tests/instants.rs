//! Slots around clock changes, and what rests on them.

use jiff::Timestamp;

use super::{assert_rows, instant, joined, timing};
use crate::schedule::{DstPolicy, Missing, Repeated, Timing, clock_change_difference};

const NEW_YORK: &str = "America/New_York";

#[test]
fn the_rule_for_clock_changes() {
    let (spring, autumn) = ("2027-03-14T05:00Z", "2027-11-07T04:00Z");
    let rows = [
        ("02:30", NEW_YORK, spring, "03-14 03:30 -04;03-15 02:30 -04;03-16 02:30 -04"),
        ("02:30,03:30", NEW_YORK, spring, "03-14 03:30 -04;03-15 02:30 -04;03-15 03:30 -04"),
        ("02:30,03:10", NEW_YORK, spring, "03-14 03:10 -04;03-14 03:30 -04;03-15 02:30 -04"),
        ("30 * * * *", NEW_YORK, spring, "03-14 00:30 -05;03-14 01:30 -05;03-14 03:30 -04"),
        ("01:30", NEW_YORK, autumn, "11-07 01:30 -04;11-08 01:30 -05;11-09 01:30 -05"),
        ("30 * * * *", NEW_YORK, autumn, "11-07 00:30 -04;11-07 01:30 -04;11-07 01:30 -05"),
        ("30 0-11 * * *;30 12-23 * * *", NEW_YORK, autumn, "11-07 00:30 -04;11-07 01:30 -04;11-07 01:30 -05"),
        ("every 2h", NEW_YORK, spring, "03-14 03:00 -04;03-14 04:00 -04;03-14 06:00 -04"),
        (
            "02:15",
            "Australia/Lord_Howe",
            "2027-10-02T00:00Z",
            "10-03 02:45 +11;10-04 02:15 +11;10-05 02:15 +11",
        ),
        ("sat 23:30", "America/Nuuk", "2027-03-27T00:00Z", "03-28 00:30 -01;04-03 23:30 -01;04-10 23:30 -01"),
    ];
    assert_rows(rows.map(|(text, zone, from, wanted)| {
        let timing = timing(text, zone);
        let local = |slot: Timestamp| {
            slot.to_zoned_datetime(timing.zone.tz().clone()).strftime("%m-%d %R %:::z").to_string()
        };
        (joined(timing.after(instant(from)).take(3).map(local)), wanted)
    }));
}

#[test]
fn after_is_strict_and_until_is_not() {
    let (daily, nine) = (timing("09:00", "UTC"), instant("2027-01-02T09:00Z"));
    assert_eq!(daily.after(nine).next(), Some(instant("2027-01-03T09:00Z")));
    assert_eq!(daily.until(nine).next(), Some(nine));
    assert_eq!(daily.after(instant("2027-01-02T08:59:59.999Z")).next(), Some(nine));
}

#[test]
fn slots_reach_past_the_window_and_end_with_the_calendar() {
    let leap = timing("0 0 29 2 *", NEW_YORK);
    assert_eq!(leap.after(instant("2096-03-01T00:00Z")).next(), Some(instant("2104-02-29T05:00Z")));
    assert_eq!(leap.after(Timestamp::MAX).next(), None);
    assert_eq!(leap.until(Timestamp::MIN).next(), None);
    assert!(leap.until(Timestamp::MAX).next().is_some() && leap.after(Timestamp::MIN).next().is_some());
}

#[test]
fn the_shortest_gap_counts_clock_changes() {
    for (text, zone, minutes) in [
        ("09:00", "UTC", 24 * 60),
        ("09:00", NEW_YORK, 23 * 60),
        ("every 15m", NEW_YORK, 15),
        ("*/14 * * * *", "UTC", 4),
        ("day 1 00:00", "KST", 28 * 24 * 60),
        ("last day 23:50;day 1 00:05", "KST", 15),
    ] {
        assert_eq!(timing(text, zone).shortest_gap().as_secs(), minutes * 60, "{text}");
    }
}

/// Ledgers hold these. If one changes, every installed job forgets what it has missed.
#[test]
fn a_fingerprint_never_changes_and_ignores_spelling() {
    let rows = [
        ("mon 09:00", "Asia/Seoul", "aecc8e8660502dd8"),
        ("0 23 L * *;every 90m", "UTC", "7063ca819d672621"),
    ];
    assert_rows(rows.map(|(text, zone, wanted)| (timing(text, zone).fingerprint(), wanted)));
    let print = |text, zone| timing(text, zone).fingerprint();
    assert_eq!(print("0 9 * * MON", "KST"), print("mon 09:00", "Asia/Seoul"));
    assert_eq!(print("weekends 09:00;0 9 * * 1-5", "Etc/UTC"), print("daily 9:00", "UTC"));
    assert_ne!(print("mon 09:00", "KST"), print("mon 09:00", "JST"));
    assert_ne!(print("last day 09:00", "UTC"), print("day 31 09:00", "UTC"));
}

#[test]
fn a_timing_is_stored_as_it_was_written() {
    let stored = r#"{"schedule":["Mon 09:00","0 0 L * *"],"zone":"Asia/Seoul"}"#;
    assert_eq!(serde_json::to_string(&timing("Mon 09:00;0 0 L * *", "kst")).unwrap(), stored);
    assert_eq!(serde_json::from_str::<Timing>(stored).unwrap(), timing("Mon 09:00;0 0 L * *", "kst"));
    assert!(serde_json::from_str::<Timing>(&stored.replace("09", "29")).is_err());
}

#[test]
fn a_schedulers_first_departure_from_the_rule_is_dated() {
    let dst_policy = |missing, repeated| DstPolicy { missing, repeated, hourly_follows_elapsed_time: false };
    let literal = dst_policy(Missing::Skipped, Repeated::Twice);
    let careful = dst_policy(Missing::AtTheJump, Repeated::First);
    let unknown = dst_policy(Missing::Unknown, Repeated::Unknown);
    let rows = [
        ("01:30", literal, "runs this twice on 2027-11-07"),
        ("02:30", literal, "skips this run on 2027-03-14"),
        ("02:30,03:30", literal, ""),
        ("mon 02:30", literal, ""),
        ("day 9 02:30", literal, "skips this run on 2031-03-09"),
        ("every 15m", literal, ""),
        ("01:30,02:30", careful, ""),
        ("02:00,03:00", careful, ""),
        (
            "02:00,03:00",
            dst_policy(Missing::AtTheJumpBesides, Repeated::First),
            "adds a run for the skipped hour on 2027-03-14",
        ),
        ("02:00,02:30", careful, "may skip this run on 2027-03-14"),
        ("02:30,03:00", careful, "may skip this run on 2027-03-14"),
        ("02:30,03:30", careful, "adds a run for the skipped hour on 2027-03-14"),
        ("02:30", dst_policy(Missing::AnHourLaterIfNext, Repeated::First), ""),
        (
            "02:30,03:10",
            dst_policy(Missing::AnHourLaterIfNext, Repeated::First),
            "skips this run on 2027-03-14",
        ),
        ("every 15m", careful, "skips the runs of the repeated hour on 2027-11-07"),
        ("every 15m", DstPolicy { hourly_follows_elapsed_time: true, ..careful }, ""),
        (
            "01:30",
            dst_policy(Missing::AnHourLater, Repeated::Second),
            "runs this late, when its time comes round again, on 2027-11-07",
        ),
        ("02:30", unknown, "may skip this run on 2027-03-14"),
        ("09:00", unknown, ""),
    ];
    let from = instant("2027-01-01T00:00Z");
    assert_rows(rows.map(|(text, dst_policy, wanted)| {
        (joined(clock_change_difference(&timing(text, NEW_YORK), dst_policy, from)), wanted)
    }));
    assert_eq!(clock_change_difference(&timing("02:30", "KST"), literal, from), None);
}
