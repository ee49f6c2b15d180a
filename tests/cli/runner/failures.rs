//! Failures that could pass for success: inside a pipe, in a precheck, and past the timeout.

use crate::harness::installed::{Installed, eventually};
use crate::harness::{Sandbox, inline};

const FIRST: &str = "2026-11-01T02:00";
const TELL: &str = "notify: {on_failure: {command: 'echo $SCHEDPLAN_MESSAGE >> told'}}";
const ALLOW: &str = "to allow one, write (cmd || true)";

/// Keys, and the exit code that they give.
const PIPES: [(&str, i32); 9] = [
    ("command: (exit 3) | cat", 3),
    ("command: x=\"$( (exit 3) | cat)\"", 3),
    ("command: (exit 3) | cat\nshell: bash", 3),
    ("command: (exit 3) | cat\nshell: /bin/sh", 3),
    ("command: (exit 3) | cat\nshell: sh -c", 0),
    ("command: (exit 3) | cat\nshell: bash -ec", 0),
    ("command: (false || true) | cat", 0),
    (r"command: test $(echo 'a\nb' | wc -l) = 2", 0),
    ("command: 'true'\nprecheck: (exit 3) | cat", 3),
];

#[test]
fn a_failure_inside_a_pipe_fails_the_job_and_says_how_to_allow_it() {
    for (keys, code) in PIPES {
        let mut job = Installed::daily(&format!("{keys}\n{TELL}"));
        let outcome = job.wake(FIRST).exits(code);
        assert_eq!(outcome.to_string().contains(ALLOW), code != 0, "{keys}");
        assert_eq!(job.lines("told").concat().contains(ALLOW), code != 0, "{keys}");

        let sandbox = Sandbox::new();
        let outcome = sandbox.sh(&inline::service(&sandbox, keys).script).exits(code);
        assert_eq!(outcome.stderr.contains(ALLOW), code != 0, "{keys}");
    }
}

#[test]
fn a_line_with_no_runner_fails_inside_a_pipe_and_extends_its_path() {
    let more = [("command: test \"${PATH%%:*}\" = /mine && ls\nenv: {PATH: '/mine:$PATH'}", 0)];
    for (keys, code) in PIPES.into_iter().chain(more).filter(|(keys, _)| !keys.contains("precheck")) {
        let head = "project: p\ntimezone: UTC\nbackends: {crontab: {runner: false}}";
        let keys = keys.replace('\n', "\n    ");
        let sandbox =
            Sandbox::with_spec(&format!("{head}\njobs:\n  j:\n    schedule: daily 02:00\n    {keys}"));
        sandbox.run("apply --yes").ok();
        let table = sandbox.sh("crontab -l").stdout;
        let line = table.lines().find_map(|line| line.strip_prefix("0 2 * * * ")).unwrap();
        sandbox.sh(&line.replace(r"\%", "%")).exits(code);
    }
}

#[test]
fn bash_stands_in_for_an_sh_without_pipefail_and_an_unknown_shell_is_refused() {
    let mut job = Installed::daily("command: date");
    job.program("bash", "echo stood in");
    job.program("sh", "case $1 in -o) exit 2 ;; esac");
    job.apply(
        "2026-11-01T01:00",
        &format!("schedule: daily 02:00\ncommand: a | b\nenv: {{PATH: {}}}", job.bin.display()),
    );
    job.wake(FIRST).ok();
    assert!(job.log().contains("stood in"));
    job.edit("schedules.yaml", "command:", "shell: fish\n    command:");
    job.run("validate").exits(2).says("shell: fish -ec");
}

#[test]
fn a_precheck_that_complains_with_exit_code_1_has_failed() {
    for (precheck, code, ran) in [
        ("echo Traceback >&2; exit 1", 1, false),
        ("echo nothing new; exit 1", 0, false),
        ("echo a | grep b", 0, false),
        ("echo deprecated >&2", 0, true),
    ] {
        let keys = format!("precheck: {precheck}\ncommand: touch ran\n{TELL}");
        let mut job = Installed::daily(&keys);
        job.wake(FIRST).exits(code);
        assert_eq!(job.log().contains("Traceback"), code == 1);
        let sandbox = Sandbox::new();
        let outcome = sandbox.sh(&inline::service(&sandbox, &keys).script).exits(code);
        assert_eq!(outcome.stderr.contains("Traceback"), code == 1);
        for place in [&*job, &sandbox] {
            assert_eq!(
                (place.path("told").exists(), place.path("ran").exists()),
                (code == 1, ran),
                "{precheck}"
            );
        }
    }
}

#[test]
fn a_job_file_of_version_1_keeps_its_defaults() {
    for (keys, outcome) in [
        ("command: false | cat", "ok"),
        ("command: 'true'\nprecheck: echo no >&2; exit 1", "precheck"),
        ("command: test \"$PATH\" = '/bin:$PATH'\nenv: {PATH: '/bin:$PATH'}", "ok"),
    ] {
        let mut job = Installed::daily(keys);
        let path = job.stored("jobs/crontab/job.json");
        let first =
            job.read(&path).replace("\"version\": 2", "\"version\": 1").replace("\"pipefail\": true,", "");
        job.write(path, first);
        job.wake(FIRST).ok();
        assert_eq!(job.outcomes(), [outcome]);
    }
}

#[test]
fn a_timeout_stops_a_child_in_a_process_group_of_its_own() {
    // Job control gives each command a group, as `timeout(1)` gives itself one.
    let keys = "timeout: 3s\nshell: bash\ncommand: set -m; sleep 600 >/dev/null 2>&1 & echo $! > pid; wait";
    let mut job = Installed::daily(keys);
    job.wake(FIRST).exits(124);
    let gone = "cat /proc/$(cat pid)/stat 2>/dev/null | grep -q ') Z' || ! kill -0 $(cat pid)";
    assert!(job.path("pid").exists());
    eventually("the job's child to end", || job.sh(gone).code == Some(0));
}

#[test]
fn a_lost_spec_comes_back_with_its_pipe() {
    for shell in ["", "\nshell: bash"] {
        let sandbox = Sandbox::new();
        let script = inline::service(&sandbox, &format!("command: dump | gzip > \"it's.gz\"{shell}")).script;
        std::fs::remove_file(sandbox.path("schedules.yaml")).unwrap();
        sandbox.run("import render.yaml --yes").ok();
        assert!(!sandbox.read("schedules.yaml").contains("pipefail"));
        sandbox.run("apply --yes").ok();
        assert_eq!(sandbox.read("render-jobs/p-j.sh"), script);
    }
}
