//! Schedules as people read them: sentences, captions and restated texts.

use super::{assert_rows, joined, timing};
use crate::schedule::Zone;

#[test]
fn a_description_is_an_english_sentence() {
    let rows = [
        ("mon 09:00", "At 09:00 on Monday"),
        ("daily 08:00,20:30", "At 08:00 and 20:30 every day"),
        ("weekends 10:00", "At 10:00 on Saturday and Sunday"),
        ("0 8-18 * * 1-5", "Every hour from 08:00 to 18:00 on Monday to Friday"),
        ("* * * * *", "Every minute"),
        ("every 90m", "Every 90 minutes"),
        ("5 * * * *", "Every hour at :05"),
        ("5 */6 * * 0", "Every 6 hours, starting at 00:05 on Sunday"),
        ("*/14 * * * *", "At minute 0, 14, 28, 42 and 56 of every hour"),
        ("day 1,22 00:30", "At 00:30 on the 1st and 22nd of every month"),
        ("0 0 11-13 1,7 *", "At 00:00 on the 11th to 13th of January and July"),
        ("last day 23:00", "At 23:00 on the last day of every month"),
        ("first mon 08:00", "At 08:00 on the first Monday of every month"),
        ("0 9 * 6-8 5L", "At 09:00 on the last Friday of June to August"),
        ("0 9 13 * 5", "At 09:00 on the 13th of every month, and at 09:00 on Friday"),
        ("0 9 */15 * 1", "At 09:00 on the 1st, 16th and 31st of every month, if it is Monday"),
        ("mon 09:00;tue 09:00", "At 09:00 on Monday and Tuesday"),
    ];
    assert_rows(rows.map(|(text, wanted)| (timing(text, "UTC").pattern.describe(), wanted)));
}

#[test]
fn a_caption_has_both_clocks() {
    let rows = [
        ("mon 08:00", "KST", "Mon 08:00 KST (Asia/Seoul) = Sun 23:00 UTC"),
        ("mon 08:00", "Etc/UTC", "Mon 08:00 UTC"),
        (
            "0 8-18 * * 1-5",
            "KST",
            "Mon-Fri 08:00-18:00 hourly KST (Asia/Seoul) = Sun-Thu 23:00; Mon-Fri 00:00-09:00 hourly UTC",
        ),
        ("day 1 00:30", "KST", "1st 00:30 KST (Asia/Seoul) = last day 15:30 UTC"),
        ("@yearly", "KST", "1st of Jan 00:00 KST (Asia/Seoul) = last day of Dec 15:00 UTC"),
        ("first mon 08:00", "KST", "First Mon 08:00 KST (Asia/Seoul) = 23:00 UTC the day before"),
        ("09:00", "Asia/Kathmandu", "Daily 09:00 UTC+0545 (Asia/Kathmandu) = daily 03:15 UTC"),
        (
            "weekdays 09:00",
            "America/New_York",
            "Mon-Fri 09:00 EST/EDT (America/New_York) = Mon-Fri 14:00 or 13:00 UTC",
        ),
        (
            "weekdays 16:30",
            "America/Los_Angeles",
            "Mon-Fri 16:30 PST/PDT (America/Los_Angeles) = Tue-Sat 00:30 or Mon-Fri 23:30 UTC",
        ),
        ("every 15m", "Europe/Berlin", "Every 15m CET/CEST (Europe/Berlin)"),
        (
            "0 9 4 7 *",
            "America/New_York",
            "4th of Jul 09:00 EST/EDT (America/New_York) = 4th of Jul 13:00 UTC",
        ),
        ("every 6h", "KST", "Every 6h KST (Asia/Seoul) = every 6h from 03:00 UTC"),
        ("day 28 20:00", "America/Bogota", "28th 20:00 UTC-05 (America/Bogota) = 01:00 UTC the day after"),
    ];
    assert_rows(rows.map(|(text, zone, wanted)| (timing(text, zone).caption_on(&Zone::utc()), wanted)));
    let (seoul, berlin) = (timing("mon 18:00", "KST"), Zone::parse("Europe/Berlin").unwrap());
    assert_eq!(seoul.caption_on(&berlin), "Mon 18:00 KST (Asia/Seoul) = Mon 10:00 or 11:00 CET/CEST");
    assert_eq!(seoul.caption_on(&seoul.zone), "Mon 18:00 KST (Asia/Seoul)");
}

#[test]
fn a_utc_expression_is_restated_only_where_it_keeps_its_instants() {
    let rows = [
        ("0 22 * * 1-5", "KST", "tue-sat 07:00"),
        ("0 22 * * 0-4", "KST", "weekdays 07:00"),
        ("0 23 * * 0-4;0 0-9 * * 1-5", "KST", "0 8-18 * * 1-5"),
        ("0 17 14 * *", "KST", "day 15 02:00"),
        ("30 15 L * *", "KST", "day 1 00:30"),
        ("0 15 31 12 *", "KST", "0 0 1 1 *"),
        ("*/15 * * * *", "Europe/Berlin", "every 15m"),
        ("0 9 * * 1#1", "UTC", "first mon 09:00"),
        ("0 14 * * 1-5", "America/New_York", ""),
        ("0 23 28 * *", "KST", ""),
    ];
    assert_rows(rows.map(|(text, zone, wanted)| {
        (joined(timing(text, "UTC").restate(&Zone::parse(zone).unwrap()).unwrap_or_default()), wanted)
    }));
}
