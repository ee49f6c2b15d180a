//! A slot that is owed runs or is reported, and no past slot runs unannounced.

use super::{NOTE, WAIT};
use crate::harness::installed::{Installed, eventually};
use crate::harness::{Outcome, Sandbox};

const TELL: &str = "notify: {on_failure: {command: echo \"$SCHEDPLAN_MESSAGE\" >> told}}";

#[test]
fn missed_slots_notify_once_for_each_stretch() {
    let mut job = Installed::daily(&format!("{TELL}\n{NOTE}"));
    for now in ["02T09:00", "03T09:00", "04T02:00", "05T02:00", "07T02:00"] {
        job.wake(&format!("2026-11-{now}")).ok();
    }
    let told = job.lines("told");
    assert!(told.len() == 2 && told[0].contains("didn't run was 2026-11-01T02:00"), "{told:?}");
    assert!(told[1].contains("for 2026-11-06T02:00:00+09:00: missed"), "{told:?}");
}

#[test]
fn a_hung_run_notifies_once_and_catch_up_keeps_the_slots_behind_it() {
    for (mode, runs) in [("none", 1), ("latest", 2), ("all", 3)] {
        let mut job = Installed::daily(&format!("catch_up: {mode}\n{TELL}\n{WAIT}"));
        let hung = job.start("2026-11-01T02:00");
        job.await_lines("ran", 1);
        job.wake("2026-11-02T02:00").ok();
        assert_eq!(job.lines("told").len(), usize::from(mode == "none"), "a short wait is no failure");
        for now in ["02T04:00", "03T02:00", "03T04:00"] {
            job.wake(&format!("2026-11-{now}")).ok();
        }
        job.write("go", "");
        hung.finish().ok();
        job.wake("2026-11-03T04:10").ok();
        assert_eq!((job.lines("ran").len(), job.lines("told").len()), (runs, 1), "{mode}");
    }
}

#[test]
fn a_hung_run_is_reported_though_the_scheduler_wakes_nothing_beside_it() {
    let mut job = Installed::new(&format!("schedule: every 1m\n{TELL}\n{WAIT}"));
    job.set("SCHEDPLAN_TIMEOUT", "1s");
    let hung = job.start("2026-11-01T01:01:58");
    job.await_lines("told", 1);
    job.write("go", "");
    hung.finish().ok();
    assert!(job.read("told").contains("01:02:00+09:00: skipped (overlap"));
}

#[test]
fn a_slot_whose_jitter_is_cut_short_is_still_owed() {
    let keys = |jitter: &str| format!("schedule: daily 02:00\ncatch_up: all\njitter: {jitter}\n{NOTE}");
    for gently in [true, false] {
        let mut job = Installed::new(&keys("23h"));
        let runner = job.start("2026-11-01T02:00");
        eventually("the wait", || job.outcomes() == ["running"]);
        if gently {
            drop(runner.terminate())
        } else {
            drop(runner)
        }
        assert_eq!(job.outcomes(), ["due"]);
        job.apply("2026-11-01T08:00", &keys("1ms"));
        job.wake("2026-11-01T09:00").ok();
        assert_eq!((job.outcomes(), job.lines("ran").len()), (vec!["ok".to_owned()], 1));
    }
}

#[test]
fn a_jitter_as_long_as_the_gap_is_an_error() {
    for (jitter, code) in [("299s", 0), ("5m", 2)] {
        let job = format!("j: {{schedule: every 5m, command: x, jitter: {jitter}}}");
        let sandbox = Sandbox::with_spec(&format!(
            "project: p\ntimezone: UTC\nbackends: {{crontab: }}\njobs: {{{job}}}"
        ));
        assert_eq!(sandbox.run("validate").exits(code).stderr.contains("runs 5m apart"), code == 2);
    }
}

#[test]
fn slots_past_the_hundredth_and_those_owed_at_an_edit_are_reported() {
    let keys = |schedule: &str| format!("schedule: {schedule}\ncatch_up: all\n{TELL}\n{NOTE}");
    let mut job = Installed::new(&keys("daily 02:00"));
    job.apply("2026-11-03T09:00", &keys("daily 03:00"));
    job.apply("2026-11-04T09:00", &keys("every 1h"));
    job.wake("2026-11-04T09:10").ok();
    assert_eq!(job.outcomes(), ["missed"; 4]);
    assert!(job.read("told").contains("the schedule was changed"));
    job.wake("2026-11-04T10:00").ok();
    job.wake("2026-11-08T15:00").ok();
    assert_eq!(job.lines("ran").len(), 101);
    assert!(job.lines("told")[1].contains("for 2026-11-04T11:00:00+09:00: missed"));
}

#[test]
fn a_lost_ledger_replays_nothing_though_the_job_is_applied_again() {
    let keys = format!("schedule: daily 02:00\nstart: 2026-11-01\ncatch_up: all\n{TELL}\n{NOTE}");
    for applied in [false, true] {
        let mut job = Installed::new(&keys);
        job.wake("2026-11-02T02:00").ok();
        std::fs::remove_file(job.stored("runs/crontab/job/ledger.json")).unwrap();
        if applied {
            job.apply("2026-11-03T08:00", &format!("{keys}\ntimeout: 1h"));
        }
        job.wake("2026-11-03T09:00").ok();
        assert_eq!(job.outcomes(), ["ok", "ok", "missed"]);
        assert!(job.read("told").contains("there was no ledger"));
    }
}

/// Exports a job with these keys, and wakes it at each of the times, in November 2026.
fn deploy(sandbox: &mut Sandbox, keys: &str, times: &[&str]) {
    let (root, keys) =
        (sandbox.dir.display(), format!("catch_up: all\n{TELL}\n{NOTE}\n{keys}").replace('\n', "\n    "));
    let backend = format!("crontab: {{path: out/crontab, root: '{root}', binary: /bin/schedplan}}");
    sandbox.spec(&format!("project: p\ntimezone: UTC\nbackends:\n  {backend}\njobs:\n  job:\n    {keys}\n"));
    sandbox.run("apply --yes").ok();
    for now in times {
        let mut exec = sandbox.at(&format!("2026-11-{now}Z")).command("exec out/jobs/p/crontab/job.json");
        Outcome::from(exec.output().unwrap()).ok();
    }
}

#[test]
fn an_export_replays_nothing_on_a_new_host_after_a_pause_or_after_an_edit() {
    let (mut host, daily) = (Sandbox::new(), "schedule: daily 02:00\nstart: 2026-10-20");
    deploy(&mut host, daily, &["01T02:00", "03T09:00"]);
    deploy(&mut host, &format!("{daily}\nenabled: false"), &[]);
    deploy(&mut host, daily, &["07T09:00", "08T02:00"]);
    deploy(&mut host, "schedule: daily 03:00", &["09T09:00", "10T03:00"]);
    assert_eq!(host.read("ran"), "2026-10-31\n2026-11-01\n2026-11-02\n2026-11-07\n2026-11-09\n");
    let told = host.read("told");
    let causes = ["didn't run was 2026-10-20", "as after a pause", "the schedule was changed"];
    assert!(
        told.lines().count() == 3 && told.lines().zip(causes).all(|(it, why)| it.contains(why)),
        "{told}"
    );
}
