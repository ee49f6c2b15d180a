//! The slot's variables, against what the runner would set.

use super::guards::replay;
use super::{job, on_utc};
use crate::kit::inline::{Platform, Wake, script};
use crate::schedule::tests::instant;
use crate::schedule::tests::naive::Place;
use crate::schedule::{Zone, translate_single};

const PRINT: &str = "command: echo $SCHEDPLAN_JOB $SCHEDPLAN_SCHEDULED_AT $SCHEDPLAN_INTERVAL_START \
    $SCHEDPLAN_INTERVAL_END $SCHEDPLAN_DATA_DATE";

#[test]
fn a_late_start_and_a_run_by_hand_get_the_runners_values() {
    for (keys, zone, from) in [
        ("daily 08:30", "Asia/Seoul", "2027-01-01T00:00Z"),
        ("mon 00:00", "UTC", "2027-01-01T00:00Z"),
        ("daily 02:30,03:10", "America/New_York", "2027-03-14T00:00Z"),
        ("daily 01:30", "America/New_York", "2027-11-06T00:00Z"),
        ("every 30m", "America/New_York", "2027-11-07T05:00Z"),
        ("every 30m", "Europe/Berlin", "2027-03-28T00:00Z"),
        ("daily 02:15,02:35", "Australia/Lord_Howe", "2027-10-02T00:00Z"),
        ("[weekdays 09:00, 'sat 09:00,12:00']", "Asia/Kathmandu", "2027-01-01T00:00Z"),
        ("last day 23:00", "Asia/Seoul", "2028-02-01T00:00Z"),
        ("workdays 09:00\ncalendar: US", "America/Chicago", "2027-05-28T00:00Z"),
        ("every 2 weeks mon 09:00\nstart: 2027-01-04", "Asia/Seoul", "2027-01-01T00:00Z"),
    ] {
        let job = job(&format!("{PRINT}\ntimezone: {zone}\nschedule: {keys}"));
        let (timing, clock) = (&job.timing, &Zone::utc());
        let translation = &translate_single(timing, &Zone::utc()).unwrap();
        for (wake, forced) in [(Wake::Numbered, ""), (Wake::ByClock, "SCHEDPLAN_FORCE=1")] {
            let text = script(
                &job,
                &Platform { project: "p", translation, clock, wake, native: &[], run: Default::default() },
            )
            .unwrap()
            .text;
            // One line for each start, which `replay` needs.
            let text = format!("{text} | tr '\\n' ' '");
            let (mut starts, mut wanted) = (Vec::new(), Vec::new());
            for slot in timing.after(instant(from)).take(3) {
                let late = if wake == Wake::Numbered { 2 * 86_400 } else { 9 * 60 };
                let name = format!("SCHEDPLAN_WAKE=p-j-{} {forced}", slot.as_second() / 60);
                starts.push((slot.as_second() + late, name));
                let [from, to] = [timing.interval_start(slot), slot].map(|it| timing.zone.rfc3339(it));
                wanted.push(format!("j {to} {from} {to} {} exit 0", from.split('T').next().unwrap()));
            }
            assert_eq!(replay(&text, Place::named(zone), &starts), wanted, "{keys}:\n{text}");
        }
    }
}

#[test]
fn only_a_job_that_names_or_asks_for_them_gets_them() {
    let sets = |keys: &str| on_utc(&job(keys), &[]).unwrap().text.contains("export SCHEDPLAN_JOB");
    assert!(sets("command: report\nslot_variables: true"));
    assert!(sets("command: report\nprecheck: test -e $SCHEDPLAN_DATA_DATE"));
    assert!(!sets("command: report"));
    assert!(!sets("command: echo $SCHEDPLAN_DATA_DATE\nslot_variables: false"));
}
