//! The machine's zone, or its data for one, changes under the wake-ups.

use super::{JOB, exporting, lines, wake};
use crate::harness::Sandbox;
use crate::local::{project, tzdata, write_spec};

fn applied(backend: &str, job: &str) -> Sandbox {
    let mut sandbox = project(backend, job);
    sandbox.at("2027-01-01T00:30Z").run("apply --yes").ok();
    sandbox
}

#[test]
fn a_new_zone_is_told_once_and_again_only_after_another_change() {
    let exported = Sandbox::new();
    write_spec(&exported, &exporting(&exported, "crontab", ""), JOB);
    exported.run("apply --yes").ok();
    for mut sandbox in [applied("crontab:", JOB), exported] {
        sandbox.host_zone("Europe/Berlin");
        wake(&mut sandbox, "2027-01-01T23:00:01Z").exits(2).says("time zone is Europe/Berlin");
        wake(&mut sandbox, "2027-01-01T23:00:30Z").ok();
        // The slot that it missed is part of the same news.
        wake(&mut sandbox, "2027-01-02T23:00:01Z");
        let told = lines(&sandbox, "told");
        assert!(told.len() == 1 && told[0].contains("Europe/Berlin"), "{told:?}");

        sandbox.host_zone("UTC");
        wake(&mut sandbox, "2027-01-03T00:00:01Z").ok();
        assert_eq!(lines(&sandbox, "ran").len(), 1);
        sandbox.host_zone("Europe/Berlin");
        wake(&mut sandbox, "2027-01-03T23:00:01Z").exits(2);
        assert_eq!(lines(&sandbox, "told").len(), 2);
    }
}

#[test]
fn a_change_that_loses_no_slot_is_no_failure() {
    let often = JOB.replace("daily 09:00", "every 5m");
    for (backend, job, zone) in [
        ("crontab:", &*often, "Asia/Kolkata"),
        ("crontab:", JOB, "Africa/Abidjan"),
        ("launchd:", JOB, "Asia/Kolkata"),
        ("systemd:", JOB, "Asia/Kolkata"),
    ] {
        let mut sandbox = applied(backend, &job.replace("every 5m", "every 5m, start: 2027-01-02 09:00"));
        sandbox.host_zone(zone);
        wake(&mut sandbox, "2027-01-02T00:00:01Z").ok();
        assert_eq!((lines(&sandbox, "ran").len(), lines(&sandbox, "told")), (1, vec![]), "{backend} {zone}");
    }
}

#[test]
fn new_data_for_the_zone_is_told_and_a_slot_that_is_due_still_runs() {
    let mut timer = applied("systemd:", JOB);
    tzdata(&timer, &[("Asia/Seoul", 10)]);
    wake(&mut timer, "2027-01-02T00:00:01Z").exits(2).says("data for the time zone Asia/Seoul");
    assert_eq!((lines(&timer, "ran").len(), lines(&timer, "told").len()), (1, 1));
    timer.run("status").exits(1).says("tzdata");

    let mut cron = applied("crontab: {host_timezone: Asia/Seoul}", JOB);
    tzdata(&cron, &[("Asia/Seoul", 10)]);
    cron.sh("mkdir -p ../system/etc; ln -s ../usr/share/zoneinfo/Asia/Seoul ../system/etc/localtime").ok();
    wake(&mut cron, "2027-01-01T23:00:01Z").exits(2).says("data for the time zone Asia/Seoul");
}

#[test]
fn a_containers_zone_may_come_from_tz_alone() {
    let mut sandbox = applied("crontab: {host_timezone: Asia/Seoul}", JOB);
    wake(sandbox.set("TZ", "Asia/Seoul"), "2027-01-02T00:00:01Z").ok();
}
