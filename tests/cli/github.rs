//! The GitHub Actions backend: a workflow for each job.

mod alerts;

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::conformance::Subject;
use crate::harness::{Outcome, Sandbox, transcript, yaml};

const FOLDER: &str = ".github/workflows";
const FILE: &str = ".github/workflows/p-j.yml";
const PLAIN: &str = "schedule: mon 09:00, command: ./job";

/// A spec from the inside of two flow maps: the backend's options, and the keys of job `j`.
pub fn spec(options: &str, keys: &str) -> String {
    format!("project: p\ntimezone: Asia/Seoul\nbackends:\n  github: {{{options}}}\njobs:\n  j: {{{keys}}}\n")
}

fn applied(options: &str, keys: &str) -> (Sandbox, Value) {
    let sandbox = Sandbox::with_spec(&spec(options, keys));
    sandbox.run("apply --yes").ok();
    sandbox.run("check").ok();
    let workflow = yaml(&sandbox.read(FILE));
    (sandbox, workflow)
}

/// What GitHub makes of a text, if `wake` is the expression that fired. Any other expression is a leak.
fn evaluated(text: &str, wake: &str) -> String {
    let mut pieces =
        text.split("${{ '${{' }}").map(|piece| piece.replace("${{ github.event.schedule }}", wake));
    assert!(pieces.clone().all(|piece| !piece.contains("${{")), "{text}");
    let first = pieces.next().unwrap();
    pieces.fold(first, |all, piece| all + "${{" + &piece)
}

/// Runs the command's step as a runner would.
fn run_step(sandbox: &Sandbox, job: &Value, wake: &str) -> Outcome {
    let step = job["steps"].as_array().unwrap().iter().find(|step| step["shell"] == "sh").unwrap();
    let text = |value: &Value| evaluated(value.as_str().unwrap(), wake);
    let mut shell = sandbox.tool("sh");
    shell.envs(step["env"].as_object().into_iter().flatten().map(|(name, value)| (name, text(value))));
    shell
        .env("GITHUB_OUTPUT", sandbox.path("output"))
        .args(["-ec", &text(&step["run"])])
        .output()
        .unwrap()
        .into()
}

struct GitHub;

impl Subject for GitHub {
    fn start(_: &mut Sandbox) -> Self {
        Self
    }

    fn options(&self, _: &Sandbox, _: &str) -> Value {
        json!({"type": "github"})
    }

    fn delivered(&self, sandbox: &Sandbox, project: &str, job: &str) -> Option<String> {
        let workflow = yaml(&fs::read_to_string(sandbox.path(format!("{FOLDER}/{project}-{job}.yml"))).ok()?);
        Some(run_step(sandbox, &workflow["jobs"][job], "").ok().stdout)
    }

    fn holdings(&self, sandbox: &Sandbox) -> BTreeMap<String, String> {
        sandbox.files(FOLDER)
    }

    fn add_others(&self, sandbox: &Sandbox) {
        sandbox.write(format!("{FOLDER}/ci.yml"), "on: push\njobs: {}\n");
        sandbox.write(format!("{FOLDER}/broken.yaml"), b"on: [\xff\n");
    }

    fn edit_by_hand(&self, sandbox: &Sandbox, project: &str, job: &str) {
        sandbox.edit(format!("{FOLDER}/{project}-{job}.yml"), "cron: \"", "cron: \"7,");
    }
}

crate::conformance!(conformance, GitHub);

#[test]
fn a_plain_job_is_a_short_workflow_with_least_permissions() {
    let seen = transcript!();
    let keys = "description: Weekly, schedule: mon 08:00, command: ./job, timeout: 30m, \
        env: {MODE: on}, secrets: [DB, GH_TOKEN]";
    let (mut sandbox, _) = applied("secrets: {GH_TOKEN: GITHUB_TOKEN}", keys);
    sandbox.at("2027-01-01T00:00:00Z");
    let expected = r#"# schedplan:v1 p/github/j (generated: edit the spec, then run schedplan apply)
# Weekly
name: p-j

on:
  # Mon 08:00 KST (Asia/Seoul) = Sun 23:00 UTC
  schedule:
    - cron: "0 23 * * 0"
  workflow_dispatch:

permissions: {}

concurrency:
  group: p-j
  cancel-in-progress: false

jobs:
  j:
    name: j
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1
        with:
          persist-credentials: false
      - name: Run j
        shell: sh
        timeout-minutes: 30
        env:
          MODE: "on"
          DB: ${{ secrets.DB }}
          GH_TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: ./job
"#;
    assert_eq!(sandbox.read(FILE), expected);
    sandbox.run("explain j").ok().shown(&seen);
    sandbox.write(FILE, format!("\u{feff}{}", expected.trim_end().replace('\n', "\r\n")));
    sandbox.run("check --strict").ok();
}

#[test]
fn the_clock_is_utc_where_that_is_exact_unless_the_option_says_otherwise() {
    let new_york = "schedule: weekdays 09:00, timezone: America/New_York";
    for (clock, when, entries, gated) in [
        (
            "auto",
            "schedule: 0 8-18 * * 1-5",
            json!([{"cron": "0 0-9 * * 1-5"}, {"cron": "0 23 * * 0-4"}]),
            false,
        ),
        ("auto", new_york, json!([{"cron": "0 9 * * 1-5", "timezone": "America/New_York"}]), false),
        (
            "auto",
            "schedule: last day 23:00",
            json!([{"cron": "0 23 28-31 * *", "timezone": "Asia/Seoul"}]),
            true,
        ),
        ("utc", new_york, json!([{"cron": "0 13 * * 1-5"}, {"cron": "0 14 * * 1-5"}]), true),
        ("native", "schedule: mon 09:00", json!([{"cron": "0 9 * * 1", "timezone": "Asia/Seoul"}]), false),
        ("native", "schedule: mon 09:00, timezone: UTC", json!([{"cron": "0 9 * * 1"}]), false),
    ] {
        let (_, mut workflow) = applied(&format!("clock: {clock}"), &format!("{when}, command: ./job"));
        workflow["on"]["schedule"].as_array_mut().unwrap().sort_by_key(Value::to_string);
        assert_eq!(workflow["on"]["schedule"], entries, "{clock} {when}");
        assert_eq!(workflow["jobs"]["j"]["steps"][1]["run"] != "./job", gated, "{clock} {when}");
    }
}

#[test]
fn a_time_that_github_may_run_twice_is_gated_in_utc_or_must_be_accepted() {
    let seen = transcript!();
    let keys = "schedule: daily 01:30, timezone: America/New_York, command: echo $SCHEDPLAN_SCHEDULED_AT";
    let (sandbox, workflow) = applied("", keys);
    assert_eq!(workflow["on"]["schedule"], json!([{"cron": "30 5 * * *"}, {"cron": "30 6 * * *"}]));
    // Both runs of that night start hours late.
    let now = "2027-11-07T09:00Z".parse::<jiff::Timestamp>().unwrap().as_second();
    sandbox.program("date", &format!(r#"[ "$*" != +%s ] || exec echo {now}; PATH=/usr/bin:/bin date "$@""#));
    let printed =
        ["30 5 * * *", "30 6 * * *"].map(|it| run_step(&sandbox, &workflow["jobs"]["j"], it).ok().stdout);
    assert_eq!(printed, ["2027-11-07T01:30:00-04:00\n", ""]);

    let mut sandbox = Sandbox::with_spec(&spec("clock: native", keys));
    let refused = sandbox.at("2027-01-01T00:00:00Z").run("validate").exits(2);
    refused.shown(&seen).says("may run this twice on 2027-11-07");
    applied("clock: native", &format!("{keys}, clock_changes: accept"));
}

#[test]
fn what_github_would_refuse_is_an_error_without_a_secrets_value() {
    let seen = transcript!();
    for (options, keys) in [
        ("", "schedule: every 4m, command: x"),
        ("", "schedule: '0,57 * * * *', command: x"),
        ("", "schedule: mon 09:00, command: x, secrets: [GITHUB_KEY]"),
        ("secrets: {A: ghp_s3cret}", PLAIN),
        ("setup: [npm ci]", PLAIN),
        ("job: {steps: []}", PLAIN),
        ("checkout: deep", PLAIN),
        ("permissions: [contents]", PLAIN),
        ("repository: 'https://s3cret@example.com/a/b'", PLAIN),
    ] {
        Sandbox::with_spec(&spec(options, keys))
            .run("apply --yes")
            .exits(2)
            .shown(&seen)
            .never_says("s3cret");
    }
    applied("", "schedule: every 5m, command: x");
}

#[test]
fn options_reach_the_workflow() {
    let seen = transcript!();
    let options = "runs_on: [self-hosted, arm64], permissions: {issues: write}, job: {environment: live}, \
        checkout: {uses: actions/checkout@v7, fetch-depth: 0}, setup: [{run: npm ci}], after: [{run: ./done}]";
    let (_, workflow) = applied(options, &format!("{PLAIN}, overlap: allow, timeout: 7h"));
    let job = &workflow["jobs"]["j"];
    assert_eq!(workflow.get("concurrency"), None);
    assert_eq!((&job["runs-on"], &job["environment"]), (&json!(["self-hosted", "arm64"]), &json!("live")));
    assert_eq!(job["permissions"], json!({"contents": "read", "issues": "write"}));
    assert_eq!(job["timeout-minutes"], 450);
    let checkout =
        json!({"uses": "actions/checkout@v7", "with": {"persist-credentials": false, "fetch-depth": 0}});
    assert_eq!(
        [0, 1, 3].map(|at| &job["steps"][at]),
        [&checkout, &json!({"run": "npm ci"}), &json!({"run": "./done"})]
    );

    let (_, bare) = applied("checkout: false", &format!("{PLAIN}, enabled: false"));
    assert_eq!(
        (&bare["on"], &bare["jobs"]["j"]["permissions"]),
        (&json!({"workflow_dispatch": null}), &json!({}))
    );
    Sandbox::with_spec(&spec("", &format!("{PLAIN}, timeout: 7h"))).run("validate").ok().shown(&seen);
}

#[test]
fn a_spec_in_a_subfolder_writes_at_the_top_and_runs_in_its_own_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("apps/news/schedules.yaml", spec("", &format!("{PLAIN}, workdir: ./bin")));
    sandbox.commit();
    sandbox.run("apply --yes --file apps/news").ok();
    assert_eq!(yaml(&sandbox.read(FILE))["jobs"]["j"]["steps"][1]["working-directory"], "apps/news/bin");
}

#[test]
fn an_expression_in_a_variable_stays_text() {
    let (sandbox, workflow) =
        applied("", "schedule: mon 09:00, command: printenv A, env: {A: '$${{{ secrets.X }}'}");
    assert_eq!(run_step(&sandbox, &workflow["jobs"]["j"], "").ok().stdout, "$${{{ secrets.X }}\n");
}

#[test]
fn steps_after_the_command_are_skipped_with_it() {
    let after = "after: [{run: ./publish}, {run: ./page, if: '${{ failure() }}'}]";
    let (sandbox, workflow) = applied(after, "schedule: mon 09:00, command: exit 0, precheck: test -e due");
    let (job, ran) = (
        &workflow["jobs"]["j"],
        "steps.schedplan.outcome != 'success' || steps.schedplan.outputs.ran == 'true'",
    );
    assert_eq!([2, 3].map(|at| &job["steps"][at]["if"]), [ran, &format!("({ran}) && (failure())")]);
    run_step(&sandbox, job, "").ok();
    assert!(!sandbox.path("output").exists());
    sandbox.write("due", "");
    run_step(&sandbox, job, "").ok();
    assert_eq!(sandbox.read("output"), "ran=true\n");
}

#[test]
fn a_dispatch_passes_what_turns_a_scheduled_start_away() {
    let (sandbox, workflow) =
        applied("", "schedule: mon 09:00, command: echo ran, except: [2000-01-01..2999-01-01]");
    assert_eq!(run_step(&sandbox, &workflow["jobs"]["j"], "0 0 * * 1").ok().stdout, "");
    assert_eq!(run_step(&sandbox, &workflow["jobs"]["j"], "").ok().stdout, "ran\n");
}

#[test]
fn adopt_takes_a_hand_written_workflow_under_either_extension() {
    for extension in ["yml", "yaml"] {
        let sandbox =
            Sandbox::with_spec(&spec("", &format!("{PLAIN}, overrides: {{github: {{name: nightly}}}}")));
        sandbox.write(format!("{FOLDER}/nightly.{extension}"), "on: push\nenv:\n  MODE: s3cret\n");
        sandbox.run("diff").ok().says("--adopt").never_says("s3cret");
        sandbox.run("apply --yes --adopt").ok().never_says("s3cret");
        assert_eq!(sandbox.files(FOLDER).into_keys().collect::<Vec<_>>(), ["nightly.yml"]);
        sandbox.run("check --strict").ok();
    }
}

#[test]
fn a_write_that_fails_midway_is_reported_and_the_next_apply_converges() {
    let long = format!("  k: {{schedule: mon 09:00, command: echo {}}}\n", "x".repeat(9000));
    let sandbox = Sandbox::with_spec(&(spec("", PLAIN) + &long));
    let binary = crate::harness::quote(env!("CARGO_BIN_EXE_schedplan"));
    // Past this limit on a file's size, a write fails as on a full disk.
    sandbox.sh(&format!("trap '' XFSZ; ulimit -f 4; exec {binary} apply --yes")).exits(2).says("can't write");
    assert_eq!(sandbox.files(FOLDER).into_keys().collect::<Vec<_>>(), ["p-j.yml"]);
    sandbox.run("apply --yes").ok().says("1 to add");
    sandbox.run("check").ok();
}

#[test]
fn two_entries_that_meet_at_a_jump_of_the_clocks_give_way_to_utc() {
    let seen = transcript!();
    let mut sandbox = Sandbox::with_spec(
        "{project: p, timezone: America/New_York, backends: {github: }, jobs: {j: {schedule: '0 2,3 * * 0#2', command: a}}}",
    );
    sandbox.at("2027-01-01T00:00:00Z").run("diff").ok().never_says("timezone:");
    sandbox.edit("schedules.yaml", "github: ", "github: {clock: native}");
    sandbox.run("diff").exits(2).shown(&seen).says("adds a run for the skipped hour on 2027-03-14");
}
