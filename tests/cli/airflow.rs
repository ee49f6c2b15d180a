//! The Airflow backend, by its files' text. In the second suite Airflow itself loads and runs them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::conformance::Subject;
use crate::harness::{Sandbox, quote, transcript};

/// The value of the Python string that `source` begins with.
fn python_string(source: &str) -> String {
    let end = ["\"\"\"", "\"", "'"].into_iter().find(|quote| source.starts_with(quote)).unwrap();
    let (mut value, mut letters) = (String::new(), source[end.len()..].chars());
    while !letters.as_str().starts_with(end) {
        let letter = letters.next().unwrap();
        match (letter == '\\').then(|| letters.next().unwrap()) {
            None => value.push(letter),
            Some('\n') => {}
            Some('n') => value.push('\n'),
            Some(same @ ('\\' | '"' | '\'')) => value.push(same),
            Some(other) => panic!("these tests don't read \\{other}"),
        }
    }
    value
}

struct Dags;

impl Dags {
    fn file(project: &str, job: &str) -> String {
        format!("{project}_{job}.py").replace('-', "_")
    }
}

impl Subject for Dags {
    fn start(_: &mut Sandbox) -> Self {
        Self
    }

    fn options(&self, _: &Sandbox, _: &str) -> Value {
        json!({"type": "airflow"})
    }

    fn delivered(&self, sandbox: &Sandbox, project: &str, job: &str) -> Option<String> {
        let source = self.holdings(sandbox).remove(&Self::file(project, job))?;
        let command = python_string(source.split_once("\nCOMMAND = ").unwrap().1);
        Some(sandbox.sh(&format!("sh -ec {}", quote(&command))).ok().stdout)
    }

    fn holdings(&self, sandbox: &Sandbox) -> BTreeMap<String, String> {
        sandbox.files("dags")
    }

    fn add_others(&self, sandbox: &Sandbox) {
        sandbox.write("dags/etl.py", "from airflow.sdk import DAG\r\nDAG('etl')");
        sandbox.write("dags/.airflowignore", "drafts\n");
    }

    fn edit_by_hand(&self, sandbox: &Sandbox, project: &str, job: &str) {
        sandbox.edit(format!("dags/{}", Self::file(project, job)), "CRONS = [\"", "CRONS = [\"7,");
    }
}

crate::conformance!(conformance, Dags);

/// A project `app` in New York, with these options and one job `sync`. Both are flow maps' insides.
fn project(options: &str, keys: &str) -> Sandbox {
    let mut sandbox = Sandbox::with_spec(&format!(
        "project: app\ntimezone: America/New_York\nbackends:\n  airflow: {{{options}}}\n\
         defaults: {{schedule: daily 09:00}}\njobs:\n  sync: {{command: echo ran, {keys}}}\n"
    ));
    sandbox.at("2027-01-04T00:00:00Z");
    sandbox
}

#[test]
fn the_example_is_in_step() {
    let sandbox = Sandbox::new();
    sandbox.copy("examples/library-index");
    sandbox.run("check --strict").ok();
}

#[test]
fn each_key_and_option_has_its_place_in_the_dag() {
    for (options, keys, wanted) in [
        ("", "enabled: false", "schedule=None,"),
        (
            "",
            "catch_up: all, start: 2027-02-01 08:30",
            "datetime(2027, 2, 1, 8, 30, tzinfo=ZONE),\n    catchup=True",
        ),
        ("", "retry: {attempts: 4, delay: 90s}", "retries=3,\n        retry_delay=timedelta(seconds=90),"),
        ("", "shell: bash -lc", r#"shlex.join(["bash", "-lc", COMMAND])"#),
        ("", "workdir: jobs", "Path(__file__).resolve().parents[1],\n    \"jobs\","),
        ("root: /opt/app", "workdir: jobs", "WORKDIR = Path(\"/opt/app/jobs\")\n"),
        ("root: /opt/app", "workdir: ~/jobs", "WORKDIR = Path(\"~/jobs\")\n"),
        ("dag: {tags: [a, 1], dagrun_timeout: 2h}", "", "tags=[\"a\", \"1\"],"),
        (
            "dag: {default_args: {pool: etl}}",
            "overrides: {airflow: {dag: {default_args: {pool_slots: 2}}}}",
            r#"{"pool": "etl", "pool_slots": 2}"#,
        ),
    ] {
        let sandbox = project(options, keys);
        sandbox.run("apply --yes").ok();
        let source = sandbox.read("dags/app_sync.py");
        assert!(source.contains(wanted), "wanted {wanted:?} in:\n{source}");
    }
}

#[test]
fn what_airflow_would_refuse_or_undo_is_an_error() {
    let seen = transcript!();
    for (options, keys) in [
        ("", "catch_up: all"),
        ("", "catch_up: latest, schedule: 0 9 */2 * 1"),
        ("", "log: {keep: 2}"),
        ("root: app", ""),
        ("path: ../dags", ""),
        ("dag: {tag: x}", ""),
        ("dag: {default_args: {retries: 2}}", ""),
        ("dag: {dagrun_timeout: soon}", ""),
        ("dag: {max_active_runs: 4}", ""),
    ] {
        project(options, keys).run("validate").exits(2).shown(&seen);
    }
}

#[test]
fn explain_gives_the_expressions_and_where_secrets_live() {
    let seen = transcript!();
    for (schedule, wanted) in [
        ("'daily 09:00,17:30'", json!(["0 9 * * *", "30 17 * * *"])),
        ("last day 09:00", json!(["0 9 L * *"])),
        ("last fri 09:00", json!(["0 9 * * L5"])),
        ("every 15m", json!(["*/15 * * * *"])),
        ("0 * * * 1", json!(["0 0-11 * * 1", "0 12-23 * * 1"])),
    ] {
        let explained = project("", &format!("schedule: {schedule}")).run("explain sync --format json").ok();
        assert_eq!(explained.json()["backends"][0]["expressions"], wanted);
    }
    project("", "secrets: [TOKEN]").run("explain sync").ok().shown(&seen);
}

#[test]
fn a_time_that_airflow_would_misplace_is_in_utc_unless_that_would_lose_a_catch_up() {
    let seen = transcript!();
    let clock = |schedule| {
        let sandbox = project("", &format!("schedule: '{schedule}'"));
        sandbox.run("diff").ok().never_says("clocks change");
        sandbox.run("explain sync --format json").ok().json()["backends"][0]["clock"].clone()
    };
    assert_eq!(["daily 01:30", "daily 02:00,02:30", "0 * * * 0"].map(clock), ["UTC"; 3]);
    assert_eq!(["daily 02:30", "every 15m", "0 * * * 1"].map(clock), ["America/New_York"; 3]);

    let diff = |schedule| project("", &format!("schedule: '{schedule}', catch_up: latest")).run("diff");
    diff("daily 01:30")
        .ok()
        .warned(&seen)
        .says("airflow runs this late, when its time comes round again, on 2027-11-07");
    diff("daily 02:00,02:30").exits(2).shown(&seen).says("airflow skips this run on 2027-03-14");
}
