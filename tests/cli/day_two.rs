//! `run`, `status`, `history` and `logs`.

use std::io::{BufRead, BufReader};

use crate::harness::installed::{Installed, Running};
use crate::harness::{Sandbox, transcript};
use crate::runner::{NOTE, WAIT};

fn unapplied(backends: &str, keys: &str) -> Sandbox {
    let job = format!("schedule: daily 02:00\n{keys}").replace('\n', "\n    ");
    let mut sandbox = Sandbox::with_spec(&format!(
        "project: p\ntimezone: Asia/Seoul\nbackends: {backends}\njobs:\n  job:\n    {job}\n"
    ));
    sandbox.at("2026-11-10T12:00+09:00");
    sandbox
}

#[test]
fn run_needs_no_apply_shows_the_output_and_passes_on_the_code() {
    let seen = transcript!();
    let sandbox = unapplied("{crontab: }", "command: echo hello; exit 42");
    assert_eq!(sandbox.run("run job").exits(42).shown(&seen).stdout, "hello\n");
    let json = sandbox.run("run job --format json").exits(42).says("hello").json();
    assert_eq!((&json["runs"][0]["exit_code"], &json["runs"][0]["manual"]), (&42.into(), &true.into()));
    sandbox.run("history job").ok().says("by hand").never_says("never woken");
    sandbox.run("run jobs").exits(2).shown(&seen);
}

#[test]
fn run_makes_up_past_intervals() {
    let seen = transcript!();
    let sandbox =
        unapplied("{crontab: }", "except: 2026-11-03\ncommand: echo $SCHEDPLAN_SCHEDULED_AT | cut -c 9-10");
    for (words, days) in [
        ("", "10\n"),
        ("--at 2026-11-02", "02\n"),
        ("--at '2026-11-02 01:59'", "01\n"),
        ("--at 2026-11-01T17:00:00Z", "02\n"),
        ("--from 2026-11-02 --to 2026-11-05", "02\n04\n05\n"),
        ("--from '2026-11-08 02:00'", "08\n09\n10\n"),
    ] {
        assert_eq!(sandbox.run(&format!("run job {words}")).ok().stdout, days, "{words}");
    }
    sandbox.run("run job --from 2026-11-05 --to 2026-11-02").exits(2).shown(&seen);
    sandbox.run("run job --from 1980-01-01").exits(2).shown(&seen);
    sandbox.run("run job --at yesterday").exits(2).shown(&seen);
}

#[test]
fn a_range_stops_at_a_failure_and_says_how_to_go_on() {
    let seen = transcript!();
    let sandbox = unapplied(
        "{crontab: }",
        "command: echo $SCHEDPLAN_DATA_DATE; test $SCHEDPLAN_DATA_DATE != 2026-11-02",
    );
    let ran = sandbox
        .run("run job --from 2026-11-02")
        .exits(1)
        .shown(&seen)
        .says("--from 2026-11-03T02:00:00+09:00");
    assert_eq!(ran.stdout, "2026-11-01\n2026-11-02\n");
}

#[test]
fn run_prefers_this_machines_backend_and_takes_a_hosted_jobs_secrets_from_the_shell() {
    let seen = transcript!();
    let keys =
        "command: echo hosted $KEY\noverrides: {crontab: {command: echo local}, github: {secrets: [KEY]}}";
    let mut sandbox = unapplied("{github: , crontab: {default: false}}", keys);
    assert_eq!(sandbox.run("run job").ok().shown(&seen).stdout, "local\n");
    sandbox.run("run job -b github").exits(2).shown(&seen);
    assert_eq!(sandbox.set("KEY", "s3cr3t").run("run job -b github").ok().stdout, "hosted ***\n");
}

#[test]
fn an_exported_job_can_be_tried_here_and_is_not_missed_here() {
    let seen = transcript!();
    let sandbox = unapplied("{crontab: {path: out/jobs.cron, root: /nowhere/app}}", "command: ls");
    sandbox.run("status").ok().shown(&seen);
    sandbox.run("run job").ok().shown(&seen);
}

#[test]
fn a_trial_of_another_users_job_leaves_nothing_that_would_lock_that_user_out() {
    let sandbox = unapplied("{crontab: {user: someone}}", NOTE);
    if rustix::process::geteuid().is_root() {
        sandbox.run("run job").exits(2).says("sudo -u someone schedplan run job");
        // As under a sudo that keeps HOME.
        let job = Installed::daily(NOTE);
        std::os::unix::fs::chown(job.stored(""), Some(65534), None).unwrap();
        job.run("run job").exits(2).says("another user's");
        assert!(!job.stored("logs").exists());
    } else {
        sandbox.run("run job").ok().says("the scheduler runs it as someone");
    }
    assert!(!sandbox.system.join("var").exists());
}

#[test]
fn a_job_with_nothing_to_run_here_is_refused_and_no_failure_is_recorded() {
    let seen = transcript!();
    let sandbox = unapplied("{systemd: }", "overrides: {systemd: {attach: backup}}");
    sandbox.run("run job").exits(2).shown(&seen);
    assert!(sandbox.files(&sandbox.home).is_empty());
}

#[test]
fn a_trial_before_the_first_apply_leaves_start_its_catch_up() {
    let sandbox = unapplied("{crontab: }", &format!("start: 2026-11-09\ncatch_up: all\n{NOTE}"));
    sandbox.run("run job").ok();
    sandbox.run("apply --yes").ok();
    sandbox.run("exec ../home/.local/state/schedplan/p/jobs/crontab/job.json").ok();
    assert_eq!(sandbox.read("ran"), "2026-11-09\n2026-11-08\n2026-11-09\n");
}

#[test]
fn status_shows_the_last_and_next_run_and_writes_nothing() {
    let seen = transcript!();
    let mut job = Installed::daily(NOTE);
    job.run("status").ok().shown(&seen).says("Sun 2026-11-01 02:00 KST");
    job.wake("2026-11-01T02:00").ok();
    let before = job.files(&job.home);
    job.clock("2026-11-01T09:00").run("status").ok().shown(&seen).says("Mon 2026-11-02 02:00 KST");
    let json = job.run("status job --format json").ok().json();
    assert_eq!((&json["healthy"], &json["jobs"][0]["last"]["outcome"]), (&true.into(), &"ok".into()));
    assert_eq!(json["jobs"][0]["next"]["utc"], "2026-11-01T17:00:00Z");
    job.run("status --format markdown").ok().shown(&seen);
    assert_eq!(job.files(&job.home), before);
}

#[test]
fn status_says_why_last_nights_job_did_not_run() {
    let seen = transcript!();
    let mut job = Installed::daily(NOTE);
    job.clock("2026-11-01T02:05").run("status").ok().shown(&seen);
    job.clock("2026-11-02T09:00").run("status").exits(1).shown(&seen);
    assert_eq!(job.outcomes(), ["never_woken"; 2]);
    job.wake("2026-11-02T09:00").ok();
    job.run("status").exits(1).shown(&seen);
    job.clock("2026-11-02T09:01").run("run job").ok();
    job.run("status").ok();

    for (keys, code) in [("precheck: exit 1", 0), ("except: 2026-11-01", 0), ("secrets: [KEY]", 1)] {
        seen.note(keys);
        let mut job = Installed::daily(&format!("{keys}\n{NOTE}"));
        job.wake("2026-11-01T02:00");
        job.run("status").exits(code).shown(&seen);
    }
    // Each shell has its own words for this.
    let mut job = Installed::daily(&format!("precheck: no-such-program\n{NOTE}"));
    job.wake("2026-11-01T02:00");
    job.run("status").exits(1).says("a command wasn't found");
}

#[test]
fn a_skipped_slot_does_not_hide_the_failure_before_it() {
    let seen = transcript!();
    let mut job = Installed::daily("except: 2026-11-02\ncommand: exit 1");
    job.wake("2026-11-01T02:00").exits(1);
    job.wake("2026-11-02T02:00").ok();
    job.run("status").exits(1).shown(&seen);
}

#[test]
fn status_tells_a_long_run_from_one_that_hangs() {
    let mut job = Installed::daily(WAIT);
    let _runner = job.start("2026-11-01T02:00");
    job.await_lines("ran", 1);
    job.clock("2026-11-01T20:00").run("status").ok().says("running");
    job.run("run job").ok().says("skipped (overlap");
    job.clock("2026-11-03T09:00")
        .run("status")
        .exits(1)
        .says("keeps later slots out")
        .never_says("never woken");
}

#[test]
fn status_tells_what_is_not_applied_disabled_or_left_behind() {
    let seen = transcript!();
    unapplied("{crontab: }", NOTE).run("status").exits(1).shown(&seen);
    unapplied("{crontab: {default: false}}", NOTE).run("status").ok().shown(&seen);
    let mut job = Installed::daily(NOTE);
    job.edit("schedules.yaml", "02:00", "05:00");
    job.run("status").exits(1).shown(&seen).says("02:00 KST");
    job.edit("schedules.yaml", "  job:", "  other:");
    job.run("status").exits(1).shown(&seen);
    job.apply("2026-11-01T01:30", &format!("schedule: daily 02:00\nenabled: false\n{NOTE}"));
    job.clock("2026-11-09T09:00").run("status").ok().shown(&seen);
}

#[test]
fn status_history_and_logs_need_no_spec_and_outlast_destroy() {
    let seen = transcript!();
    let mut job = Installed::daily("command: echo hello");
    job.wake("2026-11-01T02:00").ok();
    std::fs::remove_file(job.path("schedules.yaml")).unwrap();
    job.run("status --project p").ok().shown(&seen).says("Mon 2026-11-02 02:00 KST");
    job.run("status --project q").exits(2).shown(&seen);
    job.run("history jobs --project p").exits(2).says("did you mean `job`?");
    job.run("destroy --project p --yes").ok();
    job.clock("2026-11-09T09:00").run("history job --project p").ok().says("ok").never_says("never woken");
    job.run("logs job --project p").ok().says("hello");
}

#[test]
fn history_has_a_row_for_every_slot_oldest_first() {
    let mut job = Installed::daily("except: 2026-11-02\ncommand: exit 3");
    job.wake("2026-11-01T02:00").exits(3);
    job.wake("2026-11-03T09:00").ok();
    let shown = job.clock("2026-11-04T09:00").run("history job").ok().stdout;
    let rows = [
        "Sun 2026-11-01 02:00 KST  failed",
        "Mon 2026-11-02 02:00 KST  skipped",
        "Tue 2026-11-03 02:00 KST  missed",
        "Wed 2026-11-04 02:00 KST  never woken",
    ];
    assert!(
        shown.lines().count() == 5
            && shown.lines().skip(1).zip(rows).all(|(line, row)| line.starts_with(row)),
        "{shown}"
    );
    job.run("history job -n 1").ok().says("never woken").never_says("missed");
}

#[test]
fn logs_gives_the_last_lines_as_they_were_written() {
    let job = Installed::daily(r"command: seq 500; printf '\377\n'");
    job.run("logs job").ok().says("no output");
    job.run("run job").ok();
    assert!(job.command("logs job -n 3").output().unwrap().stdout.starts_with(b"500\n\xff\n[schedplan"));
    assert_eq!(job.run("logs job").ok().stdout.lines().count(), 100);
    assert_eq!(job.run("logs job --all --format json").ok().json()["lines"][500], "500");
}

#[test]
fn logs_follow_carries_on_across_rotations() {
    let mut job = Installed::daily("log: {max_size: 1KB, keep: 20}\ncommand: seq 900");
    let mut follower = Running::start(&mut job.command("logs job --all --follow"));
    let mut lines =
        BufReader::new(follower.stdout()).lines().map(Result::unwrap).filter(|line| !line.starts_with('['));
    for day in ["01", "02"] {
        job.wake(&format!("2026-11-{day}T02:00")).ok();
        (1..=900).for_each(|number| assert_eq!(lines.next().unwrap(), number.to_string()));
    }
}
