//! Which days a spec names, and what it is told when it names them wrongly.

use super::{assert_dates, project};
use crate::harness::transcript;

const OFFICE: &str = "calendars: {office: {file: office.ics}}";
const WORKDAYS: &str = "schedule: workdays 09:00, calendar: office";

fn ics(events: &[&str]) -> String {
    let events: String =
        events.iter().map(|it| format!("BEGIN:VEVENT\n{}\nEND:VEVENT\n", it.replace(' ', "\n"))).collect();
    format!("BEGIN:VCALENDAR\nVERSION:2.0\n{events}END:VCALENDAR\n").replace('\n', "\r\n")
}

#[test]
fn schedules_keep_to_the_bundled_holidays() {
    for (keys, from, wanted) in [
        ("schedule: workdays 08:30, calendar: KR", "02-04", "02-04 02-05 02-10 02-11"),
        ("schedule: day 25 10:00, calendar: kr, on_day_off: before", "03-20", "03-25 04-23 05-25"),
        ("schedule: day 1 08:00, calendar: KR, on_day_off: before", "02-10", "02-26 04-01 04-30"),
        ("schedule: last day 08:00, calendar: KR, on_day_off: after", "02-10", "03-02 03-31"),
        ("schedule: daily 08:00, calendar: KR, on_day_off: after", "02-05", "02-05 02-10 02-11"),
        ("schedule: last workday 18:00, calendar: US", "02-15", "02-26 03-31 04-30 05-28"),
        ("schedule: last workday 18:00, calendar: XKRX", "12-01", "12-30"),
        ("schedule: third workday 09:00, calendar: JP", "05-01", "05-10"),
        ("schedule: workdays 09:00, calendar: DE-BY", "01-05", "01-05 01-07"),
        ("schedule: workdays 09:00, calendar: SA", "01-07", "01-07 01-10"),
        ("schedule: last weekday 18:00", "01-15", "01-29 02-26 03-31"),
        ("schedule: 0 9 15W * *", "05-01", "05-14 06-15 07-15 08-16"),
        ("schedule: every 2 weeks mon 08:00, start: 2027-01-04", "01-01", "01-04 01-18 02-01"),
        ("schedule: every 2 weeks mon 08:00, start: 2027-01-06", "01-01", "01-11 01-25"),
    ] {
        assert_dates(&project("", keys), from, wanted);
    }
}

#[test]
fn a_calendar_of_ones_own_adds_to_a_bundled_one() {
    let office =
        "{holidays: DE-BY, days_off: [2027-01-07], workdays: [2027-01-09, 2027-01-13], file: office.ics}";
    let sandbox = project(&format!("calendars: {{office: {office}}}"), WORKDAYS);
    sandbox
        .write("office.ics", ics(&["DTSTART;VALUE=DATE:20270112 DTEND;VALUE=DATE:20270115 SUMMARY:Retreat"]));
    assert_dates(&sandbox, "01-05", "01-05 01-08 01-09 01-11 01-13 01-15");
    assert_dates(&project("calendars: {office: {weekend: [Friday, sat]}}", WORKDAYS), "01-07", "01-07 01-10");
    assert_dates(&project("calendars: {office: }", WORKDAYS), "01-01", "01-01 01-04");
}

#[test]
fn a_calendar_in_defaults_changes_no_job_that_does_not_use_it() {
    let installed = |top| {
        let sandbox = project(top, "schedule: daily 02:00");
        sandbox.run("apply --yes").ok();
        assert_dates(&sandbox, "01-01", "01-01 01-02");
        sandbox.read(sandbox.home.join(".local/state/schedplan/p/jobs/crontab/j.json"))
    };
    assert!(!installed("defaults: {calendar: KR}").contains("calendar"));
}

#[test]
fn an_ics_file_gives_events_of_several_days_and_repeats() {
    for (events, from, wanted) in [
        (&["DTSTART;VALUE=DATE:20270112"][..], "01-11", "01-11 01-13"),
        (&["DTSTART;VALUE=DATE:20270112 DURATION:P2D"], "01-11", "01-11 01-14"),
        (
            &["DTSTART;TZID=Asia/Seoul:20270112T000000 DTEND;TZID=Asia/Seoul:20270113T000000"],
            "01-11",
            "01-11 01-13",
        ),
        (&["DTSTART:19990112 DTEND:19990114 RRULE:FREQ=YEARLY"], "01-11", "01-11 01-14"),
        (&["DTSTART:20250112 RRULE:FREQ=YEARLY;COUNT=2"], "01-11", "01-11 01-12"),
        (&["DTSTART:20250112 RRULE:FREQ=YEARLY;COUNT=3"], "01-11", "01-11 01-13"),
        (&["DTSTART:20250112 RRULE:FREQ=YEARLY;UNTIL=20270111T145959Z"], "01-11", "01-11 01-12"),
        (&["DTSTART:20260112 RRULE:FREQ=YEARLY;INTERVAL=2"], "01-11", "01-11 01-12"),
        (&["DTSTART:20250112 RRULE:FREQ=YEARLY EXDATE;VALUE=DATE:20260112,20270112"], "01-11", "01-11 01-12"),
        (&["DTSTART:20201126 RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH"], "11-24", "11-24 11-26"),
        (&["DTSTART:20200525 RRULE:FREQ=YEARLY;BYMONTH=5;BYDAY=MO;BYSETPOS=-1"], "05-28", "05-28 06-01"),
        (
            &["DTSTART:20270101 RRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=FR"],
            "01-08",
            "01-08 01-11 01-12 01-13 01-14 01-18",
        ),
        (&["DTSTART:20270112 STATUS:CANCELLED"], "01-11", "01-11 01-12"),
        (
            &["UID:a DTSTART:20250112 RRULE:FREQ=YEARLY", "UID:a RECURRENCE-ID:20270112 DTSTART:20270113"],
            "01-12",
            "01-12 01-14",
        ),
    ] {
        let sandbox = project(OFFICE, WORKDAYS);
        sandbox.write("office.ics", ics(events));
        assert_dates(&sandbox, from, wanted);
    }
}

#[test]
fn an_ics_file_is_read_as_editors_save_it_or_refused_with_the_cause() {
    let seen = transcript!();
    let (sandbox, clean) = (project(OFFICE, WORKDAYS), ics(&["DTSTART:20270112 SUMMARY:Founders\\,day"]));
    let saved = [
        format!("\u{feff}{clean}"),
        clean.replace("\r\n", "\n\n"),
        clean.replace("2027", "20\r\n 27").replace("\r\n", "\r"),
        clean.trim_end().replace("2027", "20\r\n 27"),
    ];
    for text in saved {
        sandbox.write("office.ics", text);
        sandbox
            .run("next --from 2027-01-11 -n 2")
            .ok()
            .shown(&seen)
            .says("Tue 2027-01-12, j, no run: Founders,day");
    }
    for text in [
        clean[..clean.len() - 20].to_owned(),
        String::new(),
        "BEGIN:VCALENDAR\n".repeat(100_000),
        ics(&["DTSTART:20270112T100000Z SUMMARY:Standup"]),
        ics(&["DTSTART:20270230"]),
        ics(&["DTSTART:20270112 DTEND:20270111"]),
        ics(&["DTSTART:20270112 RRULE:RSCALE=DANGI;FREQ=YEARLY"]),
        "x".repeat(5_000_001),
    ] {
        sandbox.write("office.ics", text);
        sandbox.run("validate").exits(2).shown(&seen);
    }
}

#[test]
fn what_is_missing_or_unused_is_named() {
    let seen = transcript!();
    for (top, keys) in [
        ("", "schedule: workdays 09:00"),
        ("", "schedule: day 25 09:00, on_day_off: before"),
        ("", "schedule: every 2 weeks mon 09:00"),
        ("", "schedule: workdays 09:00, calendar: Korea"),
        ("", "schedule: weekdays 09:00, calendar: KR"),
        ("", "schedule: sun 09:00, calendar: KR, on_day_off: skip"),
        ("", "schedule: daily 09:00, start: 2027-02-01, end: 2027-01-31"),
        (OFFICE, WORKDAYS),
        ("calendars: {office: {file: /etc/office.ics}}", WORKDAYS),
        ("calendars: {office: {holiday: KR}}", WORKDAYS),
        ("calendars: {office: {weekend: [sat, sunny]}}", WORKDAYS),
        ("calendars: {office: {weekend: mon-sun}}", WORKDAYS),
        ("calendars: {office: {days_off: 2027-01-04 09:00}}", WORKDAYS),
        ("calendars: {office: {days_off: 2027-01-04, workdays: 2027-01-04}}", WORKDAYS),
    ] {
        project(top, keys).run("validate").exits(2).shown(&seen);
    }
}

#[test]
fn a_backend_that_runs_no_filter_refuses() {
    for (backend, action) in [
        ("crontab: {runner: false}", "command: x"),
        ("bullmq: {}", "enqueue: {queue: q}"),
        ("cloud-scheduler: {project: p, location: us-central1}", "http: {url: 'http://127.0.0.1:1'}"),
    ] {
        for (keys, wanted) in [
            ("schedule: workdays 09:00, calendar: KR", "sets `calendar`"),
            ("schedule: day 25 09:00, calendar: KR, on_day_off: before", "sets `on_day_off`"),
            ("schedule: daily 09:00, end: 2027-12-31", "sets `end`"),
            ("schedule: last weekday 09:00", "can't say"),
            ("schedule: every 2 days 09:00, start: 2027-01-01", "can't"),
        ] {
            let sandbox = project("", "");
            sandbox.spec(&format!(
                "project: p\ntimezone: UTC\nbackends: {{{backend}}}\njobs: {{j: {{{keys}, {action}}}}}"
            ));
            sandbox.run("validate").exits(2).says(wanted);
        }
    }
}
