//! The defects of a typical `setup_cron.sh`, one test each.

use super::NOTE;
use crate::harness::installed::Installed;

#[test]
fn a_job_can_be_updated_and_an_edit_changes_nothing_until_it_is_applied() {
    let mut job = Installed::daily("command: echo old >> ran");
    job.edit("schedules.yaml", "old", "edited");
    job.wake("2026-11-01T02:00").ok();
    job.apply("2026-11-01T12:00", "schedule: daily 03:00\ncommand: echo new >> ran");
    job.wake("2026-11-02T02:00").ok();
    job.wake("2026-11-02T03:00").ok();
    assert_eq!(job.lines("ran"), ["old", "new"]);
    assert_eq!(job.sh("crontab -l").stdout.matches(" exec ").count(), 1);
}

#[test]
fn a_job_has_the_variables_it_needs_and_fails_by_name_without_one() {
    let mut job =
        Installed::daily("secrets: [DB_URL]\nenv: {MODE: fast}\ncommand: echo $DB_URL $MODE >> ran");
    job.wake("2026-11-01T02:00").exits(2).says("no value for the secret DB_URL").says(".env");
    job.write(".env", "DB_URL=pa$word\nMODE=slow\n");
    job.wake("2026-11-02T02:00").ok();
    assert_eq!(job.lines("ran"), ["pa$word fast"]);
}

#[test]
fn anyone_can_try_a_job_in_the_schedulers_environment() {
    let mut job = Installed::daily("command: env | sort > seen");
    job.set("ONLY_IN_THE_SHELL", "1").set("LC_ALL", "POSIX");
    job.wake("2026-11-01T02:00").ok();
    let scheduled = job.lines("seen");
    job.write("seen", "");
    job.clock("2026-11-01T15:00").run("run job").ok();
    assert_eq!(job.lines("seen"), scheduled);
    for variable in [
        &format!("HOME={}", job.home.display()),
        "SCHEDPLAN_JOB=job",
        "SCHEDPLAN_SCHEDULED_AT=2026-11-01T02:00:00+09:00",
        "SCHEDPLAN_INTERVAL_START=2026-10-31T02:00:00+09:00",
        "SCHEDPLAN_INTERVAL_END=2026-11-01T02:00:00+09:00",
        "SCHEDPLAN_DATA_DATE=2026-10-31",
    ] {
        assert!(scheduled.iter().any(|line| line == variable), "{variable} isn't in {scheduled:?}");
    }
    assert!(!scheduled.iter().any(|line| line.starts_with("ONLY_IN") || line.starts_with("LC_ALL")));
}

#[test]
fn korean_output_does_not_depend_on_the_schedulers_locale() {
    let mut job = Installed::daily("command: echo 뉴스 수집 완료 $LANG");
    job.set("LANG", "C").set("LC_ALL", "C");
    job.wake("2026-11-01T02:00").ok();
    assert!(job.log().lines().any(|line| line.starts_with("뉴스 수집 완료") && line.ends_with(".UTF-8")));
}

#[test]
fn the_log_does_not_grow_for_ever_even_inside_one_run() {
    let script = "head -c 300000 /dev/zero; (yes line || true) | head -n 9000; echo the end";
    let mut job =
        Installed::daily(&format!("log: {{path: logs/out, max_size: 5KB, keep: 2}}\ncommand: {script}"));
    job.wake("2026-11-01T02:00").ok();
    let files = job.files("logs");
    assert_eq!(files.keys().collect::<Vec<_>>(), ["out", "out.1", "out.2"]);
    assert!(files.values().all(|text| text.len() <= 5000));
    job.run("logs job -n 2").ok().says("the end");
}

#[test]
fn three_failed_weeks_do_not_go_unseen() {
    let notify = "notify: {on_failure: {command: echo $SCHEDPLAN_MESSAGE >> told}}";
    let mut job =
        Installed::new(&format!("schedule: mon 09:00\n{notify}\ncommand: echo no such table; exit 3"));
    for monday in ["02", "09", "16"] {
        job.wake(&format!("2026-11-{monday}T09:00")).exits(3).says("failed (exit code 3)");
    }
    assert_eq!(job.lines("told").len(), 3);
    assert_eq!(job.read(job.stored("failures.log")).lines().count(), 3);
    job.run("status").exits(1).says("like the 2 slots before").says("no such table");
}

#[test]
fn a_mac_that_wakes_on_thursday_does_not_run_mondays_job() {
    let mut job = Installed::new(&format!("schedule: mon 09:00\n{NOTE}"));
    job.wake("2026-11-05T14:00").ok();
    assert_eq!(job.outcomes(), ["missed"]);
    job.wake("2026-11-09T09:00").ok();
    assert_eq!(job.lines("ran"), ["2026-11-02"]);
}
