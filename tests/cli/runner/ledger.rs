//! Each slot runs at most once, however often and however late the runner is woken.

use std::time::Duration;

use super::{NOTE, WAIT};
use crate::harness::installed::{Installed, Running};
use crate::harness::{Outcome, quote};

const LEDGER: &str = "runs/crontab/job/ledger.json";

#[test]
fn a_job_woken_on_4_november_catches_up_as_it_was_told() {
    for (mode, ran, outcomes) in [
        ("all", &["2026-11-01", "2026-11-02", "2026-11-03"][..], ["ok", "ok", "ok", "ok"]),
        ("latest", &["2026-11-03"], ["ok", "missed", "missed", "ok"]),
        ("none", &[], ["ok", "missed", "missed", "missed"]),
    ] {
        let mut job = Installed::daily(&format!("catch_up: {mode}\n{NOTE}"));
        for now in ["2026-11-01T02:00", "2026-11-04T09:30", "2026-11-04T09:40"] {
            job.wake(now).ok();
        }
        assert_eq!(job.lines("ran")[1..], *ran, "{mode}");
        assert_eq!(job.outcomes(), outcomes, "{mode}");
    }
}

#[test]
fn a_slot_runs_once_from_its_time_until_ten_minutes_later_and_quietly() {
    let mut job = Installed::daily(NOTE);
    for now in ["01T01:59", "01T02:00", "01T02:00", "01T02:05", "02T02:09", "03T02:11"] {
        let woken = job.wake(&format!("2026-11-{now}")).ok();
        assert_eq!((&*woken.stdout, &*woken.stderr), ("", ""));
    }
    assert_eq!(job.lines("ran"), ["2026-10-31", "2026-11-01"]);
    assert_eq!(job.outcomes(), ["ok", "ok", "missed"]);
}

#[test]
fn clock_changes_neither_double_nor_lose_a_run() {
    let command = "command: echo $SCHEDPLAN_SCHEDULED_AT >> ran";
    let mut job =
        Installed::new(&format!("schedule: daily 01:30,02:30\ntimezone: America/New_York\n{command}"));
    // In Seoul's time: both of New York's 01:30 in November, then its 03:00 and 03:30 in March.
    for now in ["2026-11-01T14:30", "2026-11-01T15:30", "2027-03-14T16:00", "2027-03-14T16:30"] {
        job.wake(now).ok();
    }
    assert_eq!(job.lines("ran"), ["2026-11-01T01:30:00-04:00", "2027-03-14T03:30:00-04:00"]);
}

#[test]
fn after_a_year_away_the_newest_hundred_are_made_up_and_every_slot_is_accounted_for() {
    let mut job = Installed::daily(&format!("catch_up: all\n{NOTE}"));
    job.wake("2027-11-01T09:00").ok();
    let (ran, records) = (job.lines("ran"), job.records());
    assert!(ran.len() == 100 && ran.is_sorted() && ran[99] == "2027-10-31", "{ran:?}");
    assert_eq!((records.len(), &records[0]["since"]), (201, &"2026-11-01T02:00:00+09:00".into()));
}

#[test]
fn nothing_runs_before_start_or_on_an_excepted_date() {
    let mut job = Installed::daily(&format!("start: 2026-11-02\nexcept: 2026-11-03\ncatch_up: all\n{NOTE}"));
    job.wake("2026-11-01T02:00").ok();
    job.wake("2026-11-04T12:00").ok();
    assert_eq!(job.lines("ran"), ["2026-11-01", "2026-11-03"]);
    let mut outcomes = job.outcomes();
    outcomes.sort();
    assert_eq!(outcomes, ["except", "ok", "ok"]);
}

#[test]
fn a_new_job_owes_nothing_unless_start_says_so() {
    for (start, ran) in [("", &[][..]), ("start: 2026-10-30", &["2026-10-29", "2026-10-30"])] {
        let mut job = Installed::daily(&format!("catch_up: all\n{NOTE}\n{start}"));
        job.wake("2026-11-01T01:10").ok();
        assert_eq!(job.lines("ran"), ran);
    }
}

#[test]
fn a_changed_schedule_or_a_pause_owes_nothing_and_a_changed_command_forgets_nothing() {
    let keys = |time: &str, more: &str| format!("schedule: daily {time}\ncatch_up: all\n{NOTE}\n{more}");
    let mut job = Installed::new(&keys("02:00", ""));
    job.apply("2026-11-01T09:00", &keys("2:00", "timeout: 1h"));
    job.wake("2026-11-01T09:10").ok();
    job.apply("2026-11-04T09:00", &keys("03:00", ""));
    job.wake("2026-11-04T09:10").ok();
    job.apply("2026-11-04T10:00", &keys("03:00", "enabled: false"));
    job.apply("2026-11-08T10:00", &keys("03:00", ""));
    job.wake("2026-11-08T10:10").ok();
    assert_eq!(job.lines("ran"), ["2026-10-31"]);
}

#[test]
fn with_no_ledger_only_the_current_slot_runs() {
    let mut job = Installed::daily(&format!("catch_up: all\n{NOTE}"));
    for now in ["2026-11-04T09:30", "2026-11-06T02:01", "2026-11-06T02:02"] {
        std::fs::remove_file(job.stored(LEDGER)).unwrap();
        job.wake(now).ok();
    }
    assert_eq!(job.lines("ran"), ["2026-11-05"]);
}

#[test]
fn a_corrupt_ledger_is_set_aside_and_reported_and_repeats_nothing() {
    for damage in ["", "{\"version\": 1, \"sched", "\0\0\0\0"] {
        let mut job = Installed::daily(NOTE);
        job.wake("2026-11-01T02:00").ok();
        job.write(job.stored(LEDGER), damage);
        job.run("status").exits(1).says("ledger is corrupt");
        job.wake("2026-11-01T02:01").ok().says("ledger was corrupt");
        job.wake("2026-11-02T02:00").ok().never_says("corrupt");
        assert_eq!(job.lines("ran"), ["2026-10-31", "2026-11-01"]);
        assert_eq!(job.read(job.stored("runs/crontab/job/ledger.corrupt")), damage);
        assert!(job.read(job.stored("failures.log")).contains("ledger was corrupt"));
    }
}

#[test]
fn a_clock_set_back_repeats_nothing() {
    let mut job = Installed::daily(&format!("catch_up: all\n{NOTE}"));
    for day in ["01", "02", "03", "01", "02", "03", "04"] {
        job.wake(&format!("2026-11-{day}T02:00")).ok();
    }
    // A machine with a dead clock starts in the past, and is then put right.
    job.wake("2000-01-01T09:00").ok();
    job.wake("2026-11-05T09:00").ok();
    assert_eq!(job.lines("ran"), ["2026-10-31", "2026-11-01", "2026-11-02", "2026-11-03", "2026-11-04"]);
}

#[test]
fn a_claim_far_in_the_future_blocks_nothing() {
    let mut job = Installed::daily(&format!("catch_up: latest\n{NOTE}"));
    for now in ["2036-01-02T02:00", "2026-11-01T02:00", "2026-11-01T02:01", "2026-11-02T09:00"] {
        job.wake(now).ok();
    }
    assert_eq!(job.lines("ran"), ["2036-01-01", "2026-10-31", "2026-11-01"]);
    assert_eq!(
        job.run("status --format json").ok().json()["jobs"][0]["last"]["slot"],
        "2026-11-02T02:00:00+09:00"
    );
}

#[test]
fn many_wake_ups_at_once_run_each_slot_once_and_in_order() {
    for overlap in ["forbid", "allow"] {
        let mut job = Installed::daily(&format!("catch_up: all\noverlap: {overlap}\n{NOTE}"));
        let racers: Vec<_> = (0..20).map(|_| job.start("2026-11-04T02:00")).collect();
        racers.into_iter().for_each(|racer| drop(racer.finish().ok()));
        assert_eq!(job.lines("ran"), ["2026-10-31", "2026-11-01", "2026-11-02", "2026-11-03"]);
        assert_eq!(job.outcomes(), ["ok"; 4]);
    }
}

#[test]
fn kill_9_during_a_run_is_reported_once_and_never_rerun() {
    let notify = "notify: {on_failure: {command: echo $SCHEDPLAN_OUTCOME >> told}}";
    let mut job = Installed::daily(&format!("catch_up: all\n{notify}\n{WAIT}"));
    let runner = job.start("2026-11-02T02:00");
    job.await_lines("ran", 1);
    assert_eq!(job.outcomes(), ["due", "running"]);
    drop(runner);
    job.run("status").exits(1).says("interrupted");
    job.write("go", "");
    job.wake("2026-11-02T02:01").ok().says("interrupted");
    job.wake("2026-11-02T02:02").ok();
    assert_eq!(job.lines("ran"), ["2026-10-31", "2026-11-01"]);
    assert_eq!(job.outcomes(), ["interrupted", "ok"]);
    assert_eq!(job.lines("told"), ["interrupted"]);
}

#[test]
fn kill_9_at_any_point_runs_no_slot_twice_and_leaves_no_lock() {
    let mut job = Installed::new("schedule: every 1h\ncommand: echo $SCHEDPLAN_SCHEDULED_AT >> ran");
    let began = std::time::Instant::now();
    job.wake("2026-11-01T02:00").ok();
    let (whole, mut random) = (began.elapsed().min(Duration::from_millis(100)), fastrand::Rng::with_seed(9));
    for hour in 3..63 {
        let now = format!("2026-11-{:02}T{:02}:00", 1 + hour / 24, hour % 24);
        let runner = job.start(&now);
        std::thread::sleep(whole.mul_f64(random.f64()));
        drop(runner);
        job.wake(&now).ok();
    }
    let (ran, outcomes) = (job.lines("ran"), job.outcomes());
    assert!(ran.iter().collect::<std::collections::BTreeSet<_>>().len() == ran.len(), "{ran:?}");
    assert!(
        outcomes.len() == 61 && outcomes.iter().all(|it| it == "ok" || it == "interrupted"),
        "{outcomes:?}"
    );
}

#[test]
fn a_run_in_progress_keeps_the_next_out_unless_overlap_is_allowed() {
    for (overlap, outcomes) in [("forbid", ["ok", "overlap"]), ("allow", ["ok", "ok"])] {
        let mut job = Installed::daily(&format!("overlap: {overlap}\n{WAIT}"));
        let first = job.start("2026-11-01T02:00");
        job.await_lines("ran", 1);
        let second = job.start("2026-11-02T02:00");
        let second = if overlap == "allow" {
            job.await_lines("ran", 2);
            Some(second)
        } else {
            second.finish().ok();
            None
        };
        job.write("go", "");
        second.into_iter().chain([first]).for_each(|runner| drop(runner.finish().ok()));
        assert_eq!(job.outcomes(), outcomes);
    }
}

#[test]
fn a_catch_up_waits_for_a_run_by_hand() {
    let mut job = Installed::daily(&format!("catch_up: latest\n{WAIT}"));
    let by_hand = Running::start(&mut job.command("run job"));
    job.await_lines("ran", 1);
    job.wake("2026-11-01T09:00").ok();
    job.write("go", "");
    by_hand.finish().ok();
    job.wake("2026-11-01T09:10").ok();
    assert_eq!(job.lines("ran"), ["2026-10-30", "2026-10-31"]);
}

#[test]
fn force_runs_the_latest_slot_and_uses_none_up() {
    let mut job = Installed::daily(NOTE);
    Outcome::from(job.waker("2026-11-01T02:00").arg("--force").output().unwrap()).ok();
    job.wake("2026-11-01T02:01").ok();
    assert_eq!(job.records().iter().map(|record| &record["manual"]).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn a_full_disk_neither_stops_the_job_nor_repeats_it() {
    let mut job = Installed::daily("command: echo output; mkdir ran-$$");
    let (binary, file) = (quote(env!("CARGO_BIN_EXE_schedplan")), job.stored("jobs/crontab/job.json"));
    let wake = format!("ulimit -f 0; {binary} exec {}", quote(file.to_str().unwrap()));
    job.clock("2026-11-01T02:00").sh(&wake).ok().says("output was lost");
    job.sh(&wake).ok();
    job.wake("2026-11-01T02:01").ok();
    assert_eq!(job.sh("ls -d ran-*").stdout.lines().count(), 1);
    job.wake("2026-11-02T02:00").ok().never_says("warning");
    assert_eq!(job.sh("ls -d ran-*").stdout.lines().count(), 2);
}

#[test]
fn a_failure_that_the_history_cannot_take_still_shows() {
    let mut job = Installed::daily("command: test -e mended");
    let history = job.stored("runs/crontab/job/history.jsonl");
    std::fs::create_dir(&history).unwrap();
    job.wake("2026-11-01T02:00").exits(1).says("wasn't recorded");
    std::fs::remove_dir(&history).unwrap();
    job.run("status").exits(1).says("failed").says("full disk");
    job.write("mended", "");
    job.wake("2026-11-02T02:00").ok();
    assert_eq!(job.outcomes(), ["failed", "ok"]);
}

#[test]
fn history_and_the_list_of_failures_are_bounded() {
    let mut job = Installed::daily("command: exit 1");
    job.wake("2026-11-01T02:00").exits(1);
    for (day, name) in [(2, "runs/crontab/job/history.jsonl"), (3, "failures.log")] {
        let line = job.read(job.stored(name)).lines().next().unwrap().to_owned() + "\n";
        job.write(job.stored(name), line.repeat(500_000 / line.len()));
        job.wake(&format!("2026-11-0{day}T02:00")).exits(1);
        assert_eq!(job.read(job.stored(name)).lines().count(), 1);
        assert!(job.read(job.stored(&format!("{name}.1"))).len() <= 500_000);
    }
    assert_eq!(job.outcomes(), ["failed"; 3]);
}
