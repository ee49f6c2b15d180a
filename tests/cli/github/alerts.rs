//! Word of a failure, whichever step it was in, and the shell on macOS.

use std::collections::HashMap;

use serde_json::Value;

use super::{applied, evaluated, spec};
use crate::harness::{Outcome, Sandbox};

const TELLS: &str =
    "notify: {on_failure: {command: 'echo \"$SCHEDPLAN_MESSAGE\" >> told'}}, owner: \"d'a $x\", tags: [a, b]";
const TITLE: &str = "schedplan: p/j (owner: d'a $x; tags: a, b)";
const WHERE: &str = ", for 2027-01-04T09:00:00+09:00; see https://git.example/acme/shop/actions/runs/7\n";

/// How a job's command goes.
#[derive(Clone, Copy, PartialEq)]
enum Command {
    Ends,
    /// GitHub stops it after six hours.
    Hangs,
}

/// Runs a job's steps by GitHub's rules, from `now` on, and gives what was told.
fn play(sandbox: &Sandbox, workflow: &Value, now: i64, command: Command) -> String {
    let wake = workflow["on"]["schedule"][0]["cron"].as_str().unwrap();
    let (mut failed, mut now, mut outputs) = (false, now, HashMap::new());
    sandbox.write("told", "");
    for step in workflow["jobs"]["j"]["steps"].as_array().unwrap().iter().filter(|it| it["run"].is_string()) {
        let runs = match step["if"].as_str() {
            None => !failed,
            Some("(failure() || cancelled()) && steps.schedplan.outputs.told != 'true'") => {
                failed && !outputs.contains_key("told")
            }
            Some(after) if after.contains("outputs.ran") => !failed && outputs.contains_key("ran"),
            Some(other) => panic!("{other}"),
        };
        if !runs {
            continue;
        }
        let began = outputs.get("began").map_or("", String::as_str);
        let text = |it: &Value| {
            evaluated(&it.as_str().unwrap().replace("${{ steps.schedplan.outputs.began }}", began), wake)
        };
        let mut shell = sandbox.tool("sh");
        shell.envs(step["env"].as_object().into_iter().flatten().map(|(name, value)| (name, text(value))));
        shell.envs([("GITHUB_SERVER_URL", "https://git.example"), ("GITHUB_REPOSITORY", "acme/shop")]);
        shell.envs([("GITHUB_RUN_ID", "7"), ("GITHUB_OUTPUT", "output"), ("NOW", &now.to_string())]);
        let hangs = command == Command::Hangs && step["id"] == "schedplan";
        let script =
            text(&step["run"]).replace("sh -ec ./job", if hangs { "kill -KILL $$" } else { "sh ./job" });
        sandbox.write("output", "");
        failed |= Outcome::from(shell.args(["-ec", &script]).output().unwrap()).code != Some(0);
        now += if hangs { 6 * 3600 } else { 0 };
        let written = sandbox.read("output");
        outputs.extend(
            written.lines().filter_map(|it| it.split_once('=')).map(|(a, b)| (a.to_owned(), b.to_owned())),
        );
    }
    sandbox.read("told")
}

/// Makes `date` stand at `$NOW`, and take a Unix time only after this flag and prefix.
fn clock(sandbox: &Sandbox, flag: &str, prefix: &str) {
    let script = format!(
        "at=$NOW utc=\n[ \"$1\" != -u ] || {{ utc=-u; shift; }}\n\
         case $1 in {flag}) at=${{2#{prefix}}}; shift 2 ;; -*) exit 1 ;; esac\n\
         /bin/date $utc -d \"@$at\" \"$1\" 2>/dev/null || /bin/date $utc -r \"$at\" \"$1\""
    );
    sandbox.program("date", &script);
}

/// Ten minutes after 09:00 on Monday 4 January 2027, in Seoul.
const MONDAY: i64 = 1_799_021_400;

#[test]
fn a_failure_in_any_step_is_told_exactly_once() {
    let steps = "setup: [{run: sh ./setup}], after: [{run: sh ./after}]";
    let (sandbox, workflow) = applied(steps, &format!("schedule: hourly, command: ./job, {TELLS}"));
    clock(&sandbox, "-d", "@");
    let outside = format!("{TITLE} failed, timed out or was cancelled on GitHub{WHERE}");
    for (failing, command, wanted) in [
        ("", Command::Ends, String::new()),
        ("setup", Command::Ends, outside.clone()),
        ("job", Command::Ends, format!("{TITLE} failed with status 3{WHERE}")),
        ("after", Command::Ends, outside.clone()),
        ("", Command::Hangs, outside),
    ] {
        for step in ["setup", "job", "after"] {
            sandbox.write(step, if step == failing { "exit 3" } else { "" });
        }
        assert_eq!(play(&sandbox, &workflow, MONDAY, command), wanted, "{failing}");
    }
}

#[test]
fn a_failed_run_can_be_run_again_days_later() {
    let (sandbox, workflow) = applied("", &format!("schedule: mon 09:00, command: ./job, {TELLS}"));
    clock(&sandbox, "-d", "@");
    sandbox.write("job", "exit 3");
    let told = play(&sandbox, &workflow, MONDAY + 3 * 86_400, Command::Ends);
    assert_eq!(told, format!("{TITLE} failed with status 3{WHERE}"));
}

#[test]
fn a_spare_start_whose_setup_fails_is_not_told_on_linux_or_macos() {
    for (runner, flag, prefix) in [("ubuntu-latest", "-d", "@"), ("[self-hosted, macOS]", "-r", "")] {
        let keys = format!("schedule: last day 09:00, command: ./job, timeout: 5m, {TELLS}");
        let (sandbox, workflow) = applied(&format!("runs_on: {runner}, setup: [{{run: sh ./setup}}]"), &keys);
        clock(&sandbox, flag, prefix);
        sandbox.program("timeout", if flag == "-r" { "exit 127" } else { "shift 3; exec \"$@\"" });
        sandbox.write("job", "exit 3");
        for (setup, how) in [("exit 1", "on GitHub"), ("", "status 3")] {
            sandbox.write("setup", setup);
            assert_eq!(play(&sandbox, &workflow, MONDAY + 26 * 86_400, Command::Ends), "", "{runner}");
            let told = play(&sandbox, &workflow, MONDAY + 27 * 86_400, Command::Ends);
            assert!(told.contains(&format!("{how}, for 2027-01-31T09:00:00+09:00")), "{runner}: {told}");
        }
    }
}

#[test]
fn what_cant_work_on_macos_is_refused() {
    let either = "runs_on: '${{ matrix.os }}', job: {strategy: {matrix: {os: [ubuntu-latest, macos-15]}}}";
    for (options, keys, said) in [
        ("runs_on: macos-latest", "schedule: mon 09:00, timeout: 90s", "`timeout` program"),
        (
            "job: {runs-on: macos-15}",
            "schedule: mon 09:00, timeout: 5m, retry: {attempts: 2}",
            "`timeout` program",
        ),
        (either, "schedule: last day 09:00", "their `date` differs"),
    ] {
        Sandbox::with_spec(&spec(options, &format!("{keys}, command: ./job")))
            .run("diff")
            .exits(2)
            .says(said);
    }
}
