//! How a command is run: shell, precheck, attempts, timeout and signals.

use super::{NOTE, WAIT};
use crate::harness::installed::{Installed, eventually};

const FIRST: &str = "2026-11-01T02:00";

/// Waits until the process whose id is in the file `pid` has gone, or is only waiting to be reaped.
fn await_end(job: &Installed) {
    let state = "cat /proc/$(cat pid)/stat 2>/dev/null | grep -q ') Z' || ! kill -0 $(cat pid)";
    eventually("the job's child to end", || job.sh(state).code == Some(0));
}

fn logged(job: &Installed, text: &str) -> bool {
    std::fs::read_to_string(job.stored("logs/job.log")).is_ok_and(|log| log.contains(text))
}

#[test]
fn a_command_runs_as_under_sh_e_in_its_folder_with_both_streams_in_order() {
    let mut job = Installed::daily(
        "workdir: sub\ncommand: |\n  pwd\n  echo 100% >&2\n  cat\n  printf bare\n  false\n  echo never",
    );
    job.wake(FIRST).exits(2).says("there is no folder");
    job.write("sub/file", "");
    job.wake("2026-11-02T02:00").exits(1);
    let wanted = format!("{}\n100%\nbare\n[schedplan", job.path("sub").display());
    assert!(job.log().contains(&wanted), "{}", job.log());
}

#[test]
fn another_shell_is_found_on_the_jobs_own_path() {
    let mut job = Installed::daily("shell: mine -lc\ncommand: the text");
    job.wake(FIRST).exits(2).says("there is no shell `mine`");
    job.program("mine", r#"printf '%s\n' "$@" > ran"#);
    job.write(".env", format!("PATH={}", job.bin.display()));
    job.wake("2026-11-02T02:00").ok();
    assert_eq!(job.lines("ran"), ["-lc", "the text"]);
}

#[test]
fn a_precheck_passes_skips_or_fails() {
    for (status, code, outcome, runs) in [(0, 0, "ok", 1), (1, 0, "precheck", 0), (5, 5, "failed", 0)] {
        let mut job = Installed::daily(&format!("precheck: exit {status}\nretry: {{attempts: 2}}\n{NOTE}"));
        job.wake(FIRST).exits(code);
        assert_eq!((job.outcomes(), job.lines("ran").len()), (vec![outcome.to_owned()], runs));
    }
}

#[test]
fn attempts_go_on_until_one_succeeds_and_only_the_last_failure_is_told() {
    for (attempts, code, made) in [(2, 1, 2), (5, 0, 3)] {
        let retry = format!("retry: {{attempts: {attempts}, delay: 10ms, backoff: exponential}}");
        let notify = "notify: {on_failure: {command: echo >> told}}";
        let mut job =
            Installed::daily(&format!("{retry}\n{notify}\ncommand: echo >> ran; test $(wc -l < ran) = 3"));
        job.wake(FIRST).exits(code);
        assert_eq!(job.records()[0]["attempts"], made);
        assert_eq!(
            (job.lines("told").len(), job.log().contains("again in 20ms")),
            (code as usize, code == 0)
        );
    }
}

#[test]
fn a_timeout_kills_the_whole_group_even_what_ignores_it() {
    let mut job =
        Installed::daily("timeout: 3s\ncommand: trap '' TERM; sleep 600 & echo $! > pid; trap - TERM; wait");
    job.set("SCHEDPLAN_TIMEOUT", "200ms");
    job.wake(FIRST).exits(124).says("timed out (the timeout is 3s)");
    assert_eq!(job.lines("pid").len(), 1);
    await_end(&job);
}

#[test]
fn a_timeout_ends_a_job_that_never_stops_writing_and_each_attempt_has_its_own() {
    let mut job = Installed::daily("timeout: 200ms\nretry: {attempts: 2}\ncommand: trap '' TERM; exec yes");
    job.set("SCHEDPLAN_TIMEOUT", "200ms");
    job.wake(FIRST).exits(124).says("after 2 attempts");
}

#[test]
fn sigterm_reaches_the_job_and_is_recorded_and_not_retried() {
    let script =
        "trap 'echo tidied >> ran; exit 0' TERM; echo began >> ran; while :; do sleep 0.05 || :; done";
    let mut job = Installed::daily(&format!("retry: {{attempts: 3}}\ncatch_up: all\ncommand: |\n  {script}"));
    let runner = job.start("2026-11-02T02:00");
    job.await_lines("ran", 1);
    runner.terminate().exits(143).says("interrupted (stopped by SIGTERM)");
    assert_eq!(job.lines("ran"), ["began", "tidied"]);
    assert_eq!(job.records().pop().unwrap()["outcome"], "interrupted");
}

#[test]
fn sigterm_cuts_short_the_wait_for_a_retry_and_for_jitter() {
    for (keys, attempts) in [("retry: {attempts: 2, delay: 1h}", 1), ("jitter: 23h", 0)] {
        let mut job = Installed::daily(&format!("{keys}\ncommand: echo >> ran; exit 1"));
        let runner = job.start(FIRST);
        eventually("the wait", || {
            job.outcomes() == ["running"] && (attempts == 0 || logged(&job, "again in"))
        });
        runner.terminate().exits(143);
        assert_eq!((job.outcomes(), job.lines("ran").len()), (vec!["interrupted".to_owned()], attempts));
    }
}

#[test]
fn jitter_delays_scheduled_runs_alone() {
    let mut job = Installed::daily(&format!("jitter: 50ms\n{NOTE}"));
    job.wake(FIRST).ok();
    assert_eq!(job.lines("ran").len(), 1);
    let job = Installed::daily(&format!("jitter: 23h\n{NOTE}"));
    job.run("run job").ok();
    assert_eq!(job.lines("ran").len(), 1);
}

#[test]
fn a_job_does_not_outlive_a_killed_runner() {
    let mut job = Installed::daily("command: sleep 600 & echo $! > pid; sleep 0.1; echo >> ran; wait");
    let runner = job.start(FIRST);
    job.await_lines("ran", 1);
    drop(runner);
    await_end(&job);
}

#[test]
fn what_a_job_leaves_in_the_background_lives_on_and_holds_nothing_up() {
    let daemon = "(for i in $(seq 1200); do [ -e go ] && break; sleep 0.1; done; echo late; echo >> lived) &";
    let mut job = Installed::daily(&format!("command: '{daemon}'"));
    job.wake(FIRST).ok();
    job.wake("2026-11-02T02:00").ok();
    assert_eq!(job.outcomes(), ["ok", "ok"]);
    job.write("go", "");
    job.await_lines("lived", 2);
}

#[test]
fn a_job_that_a_signal_ends_gives_the_shells_code() {
    Installed::daily("command: kill -9 $$").wake(FIRST).exits(137).says("killed by SIGKILL");
}

#[test]
fn output_reaches_the_log_while_the_job_runs() {
    let mut job = Installed::daily(&WAIT.replace(" >> ran", ""));
    let _runner = job.start(FIRST);
    job.await_lines(job.stored("logs/job.log").to_str().unwrap(), 2);
    assert!(job.log().ends_with("2026-10-31\n"));
}

#[test]
fn a_log_that_cannot_be_written_stops_nothing_and_is_reported() {
    let mut job = Installed::daily(&format!("log: {{path: .env/log}}\n{NOTE}"));
    job.wake(FIRST).ok().says("output was lost");
    assert_eq!(job.lines("ran").len(), 1);
    job.run("status").exits(1).says("output was lost");
}

#[test]
fn root_refuses_a_job_file_that_others_can_write() {
    let mut job = Installed::daily(NOTE);
    job.sh(&format!("chmod 666 '{}'", job.stored("jobs/crontab/job.json").display())).ok();
    let is_root = rustix::process::geteuid().is_root();
    let woken = job.wake(FIRST);
    assert_eq!(
        (woken.stderr.contains("another user can write"), job.lines("ran").is_empty()),
        (is_root, is_root)
    );
}
