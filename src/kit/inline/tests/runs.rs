//! The command, and what stands around it.

use super::{job, on_utc, sh};
use crate::kit::inline::Native;
use crate::spec::{Action, Job};

/// Functions that print their arguments in place of programs that wait or send.
const QUIET: &str = "sleep() { echo \"sleep $1\"; }\ncurl() { echo \"curl $*\"; }\n";

fn run(job: &Job) -> (i32, String, String) {
    sh(&format!("{QUIET}{}", on_utc(job, &[]).unwrap().text))
}

fn with_command(command: &str, keys: &str) -> Job {
    Job { action: Some(Action::Command(command.to_owned())), ..job(&format!("command: x\n{keys}")) }
}

#[test]
fn a_plain_one_liner_stays_itself() {
    for command in [
        "make",
        "a && b || c > \"$HOME/x\"",
        "python -c 'import a; a.b()'",
        r"find . -exec rm {} \;",
        ". env && run",
    ] {
        let script = on_utc(&with_command(command, ""), &[]).unwrap();
        assert!(script.plain && !script.guarded, "{command}");
        assert_eq!(script.text, command);
    }
    for command in [
        "a; b",
        "a\nb",
        "echo \"$(a \"it's\"; b)\"",
        "cd x && . ./steps",
        "a || . ./steps",
        ". ./steps | cat",
    ] {
        assert_eq!(on_utc(&with_command(command, ""), &[]).unwrap().text, format!("set -e\n{command}"));
    }
}

#[test]
fn what_the_platform_does_is_left_out() {
    let job = with_command("a; b", "enabled: false\nworkdir: app\ntimeout: 1m\nretry: {attempts: 3}");
    let all = [Native::Enabled, Native::Errexit, Native::Retry, Native::Timeout, Native::Workdir];
    assert!(on_utc(&job, &all).unwrap().plain);
    assert_eq!(run(&job), (0, "schedplan: j is disabled\n".to_owned(), String::new()));
}

#[test]
fn a_command_behaves_as_under_sh_ec_whatever_surrounds_it() {
    let commands = [
        "echo one; false; echo two",
        "false && true",
        "exit 7",
        "cat <<END\n  it's $((1 + 1))\nEND",
        "printf '%s\\n' \"100%\" '${{ x }}' '한글' \\\n  \"$#\" # a comment",
        "trap 'echo bye' EXIT; exec echo \"it's\"",
        "echo 'a!b'",
    ];
    let surroundings = [
        "",
        "precheck: 'true'",
        "workdir: .",
        "shell: sh",
        "retry: {attempts: 1}",
        "start: 2000-01-01",
        "notify: {on_failure: {command: 'true'}}",
    ];
    for command in commands {
        let (status, stdout, _) = sh(&format!("sh -ec {}", crate::sys::shell::quote(command)));
        for keys in surroundings {
            let got = run(&with_command(command, keys));
            assert_eq!((got.0, &got.1), (status, &stdout), "{command} with {keys}");
        }
    }
}

#[test]
fn a_precheck_skips_with_1_and_fails_with_more() {
    for (status, wanted, ran, note) in [(0, 0, "ran\n", ""), (1, 0, "", "skips"), (3, 3, "", "failed")] {
        let (got, stdout, stderr) =
            run(&with_command("echo ran", &format!("precheck: (exit {status}); true")));
        assert_eq!((got, stdout.as_str()), (wanted, ran));
        assert!(stderr.contains(note), "{stderr}");
    }
}

#[test]
fn attempts_wait_longer_each_time_and_end_with_the_last_status() {
    let keys = "retry: {attempts: 4, delay: 5s, backoff: exponential}";
    let (status, stdout, stderr) = run(&with_command("echo try; exit 3; echo never", keys));
    assert_eq!((status, stdout.as_str()), (3, "try\nsleep 5\ntry\nsleep 10\ntry\nsleep 20\ntry\n"));
    assert!(stderr.ends_with("schedplan: attempt 4 of 4 failed with status 3\n"), "{stderr}");

    let second_time =
        with_command("test -e seen || { touch seen; false; }; echo ran", "retry: {attempts: 3, delay: 1m}");
    let (status, stdout, _) = run(&second_time);
    assert_eq!((status, stdout.as_str()), (0, "sleep 60\nran\n"));
}

#[test]
fn the_folder_is_text_and_must_exist() {
    for (workdir, made) in [("a b/$x", "'a b/$x'"), ("~/it", "it"), ("-p", "./-p"), ("'~'", ".")] {
        let text = on_utc(&with_command("cat here", &format!("workdir: {workdir}")), &[]).unwrap().text;
        assert_eq!(sh(&format!("mkdir -p {made}; echo yes > {made}/here\n{text}")).1, "yes\n", "{text}");
    }
    let (status, stdout, _) = run(&with_command("echo ran", "workdir: gone"));
    assert!(status != 0 && stdout.is_empty());
}

#[test]
fn jitter_waits_within_its_bound_unless_forced() {
    let job = with_command("echo ran", "jitter: 2s");
    let stdout = run(&job).1;
    assert!(["sleep 0\nran\n", "sleep 1\nran\n", "sleep 2\nran\n"].contains(&stdout.as_str()), "{stdout}");
    let script = on_utc(&job, &[]).unwrap();
    assert!(!script.guarded);
    assert_eq!(sh(&format!("{QUIET}SCHEDPLAN_FORCE=1\n{}", script.text)).1, "ran\n");
}

#[test]
fn a_failure_is_told_once_after_the_last_attempt_and_keeps_its_status() {
    let notify = "notify: {on_failure: {command: 'echo told $SCHEDPLAN_JOB $SCHEDPLAN_EXIT_CODE; exit 9'}}";
    let (status, stdout, _) = run(&with_command("exit 4", &format!("retry: {{attempts: 2}}\n{notify}")));
    assert_eq!((status, stdout.as_str()), (4, "told j 4\n"));
    assert_eq!(run(&with_command("true", &format!("precheck: exit 2\n{notify}"))).1, "told j 2\n");
    for quiet in ["precheck: exit 1\ncommand: 'false'", "command: 'true'"] {
        let (status, stdout, _) = run(&job(&format!("{quiet}\n{notify}")));
        assert_eq!((status, stdout.as_str()), (0, ""));
    }
}

#[test]
fn a_job_with_nothing_to_run_is_refused() {
    let fault = on_utc(&job("enqueue: {queue: mail}"), &[]).unwrap_err();
    assert!(fault.help.contains("`command` or `http`"));
}
