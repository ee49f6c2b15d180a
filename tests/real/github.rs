//! actionlint and zizmor judge the workflows, and their gates run on a fake clock.

use serde_json::Value;

use crate::harness::{Outcome, Sandbox, repository, yaml};

const SPEC: &str = r#"
project: p
timezone: Asia/Seoul
backends:
  github: {secrets: {GH_TOKEN: GITHUB_TOKEN}}
jobs:
  plain: {schedule: mon 09:00, command: ./job, timeout: 30m, secrets: [DB, GH_TOKEN], workdir: app}
  5-minutes: {schedule: every 5m, command: ./job, overlap: allow}
  disabled: {schedule: 0 8-18 * * 1-5, command: ./job, enabled: false}
  native: {schedule: weekdays 09:00, timezone: America/New_York, command: ./job}
  month-end: {schedule: last day 23:00, command: echo ran}
  either-day: {schedule: 0 9 13 * 5, timezone: UTC, command: echo ran}
  split: {schedule: [last day 02:30, mon 01:30], command: 'echo "$HOME"', timeout: 90s}
  summer:
    schedule: daily 09:00
    timezone: America/New_York
    command: echo ran
    overrides: {github: {clock: utc}}
  awkward:
    description: "${{ secrets.X }}\non: push"
    schedule: mon 09:00
    command: "printf %s '${{ github.event.issue.title }} 한글' \"$A\""
    env: {A: "${{ secrets.X }}"}
  list: {schedule: mon 09:00, command: [./job, $HOME, "`id`"]}
  retried:
    schedule: mon 09:00
    command: [./job, $HOME]
    precheck: test -e "$HOME" | cat
    retry: {attempts: 2}
    notify: {on_failure: {command: 'echo "$HOME"'}}
  other-shell: {schedule: mon 09:00, command: 'print "$HOME"', shell: perl -e}
  price: {schedule: mon 09:00, http: {url: "https://example.com/run", method: POST, body: "$5 `a`"}}
  request:
    schedule: daily 09:00
    http: {url: "https://example.com/run", headers: {Authorization: "Bearer ${KEY}"}}
    secrets: [KEY]
    timeout: 90s
    overrides: {github: {checkout: false}}
  everything:
    schedule: first mon 08:00
    command: ./job "$HOME"
    except: [2027-12-24..2028-01-02]
    start: 2027-01-01
    jitter: 5m
    precheck: test -e due
    timeout: 10m
    retry: {attempts: 3, delay: 1m, backoff: exponential}
    notify: {on_failure: {webhook_env: HOOK}, heartbeat_env: PING}
    overrides:
      github:
        checkout: {fetch-depth: 0}
        job: {environment: live}
        setup: [{run: ./prepare}]
        after: [{run: ./publish}, {run: ./page, if: failure()}]
"#;

fn applied(spec: &str, prepare: impl Fn(&Sandbox)) -> Sandbox {
    let mut sandbox = Sandbox::with_spec(spec);
    prepare(&sandbox);
    let path = format!("{}:{}", sandbox.bin.display(), std::env::var("PATH").unwrap());
    sandbox.set("PATH", path).commit();
    sandbox.run("apply --yes").ok();
    sandbox
}

#[test]
fn every_kind_of_workflow_passes_actionlint_and_zizmor() {
    let sandbox = applied(SPEC, |_| {});
    sandbox.sh("actionlint -verbose").ok().says("0 errors in 15 files");
    sandbox.sh("zizmor --offline --strict-collection .").ok().says("No findings");
}

#[test]
fn an_attached_workflow_passes_actionlint_with_its_schedule_and_without() {
    let sample = std::fs::read_to_string(repository("tests/samples/workflows/wrong-weekday.yml")).unwrap();
    let (start, end) = (sample.find("\non:").unwrap(), sample.find("\npermissions:").unwrap());
    let only_schedule = "\non: {schedule: [{cron: 0 1 * * *}]}";
    let spellings = [
        &sample[start..end],
        "\non: push",
        "\non: [push, fork]",
        "\non:\n- push",
        "\non: {push: }",
        only_schedule,
    ];
    let job = |number| {
        format!(
            "  j{number}: {{schedule: weekdays 07:00, overrides: {{github: {{attach: {number}.yml}}}}}}\n"
        )
    };
    let jobs: String = (0..spellings.len()).map(job).collect();
    let sandbox = applied(
        &format!("project: p\ntimezone: Europe/Berlin\nbackends: {{github: }}\njobs:\n{jobs}"),
        |sandbox| {
            for (number, on) in spellings.iter().enumerate() {
                sandbox.write(
                    format!(".github/workflows/{number}.yml"),
                    [&sample[..start], on, &sample[end..]].concat(),
                );
            }
        },
    );
    sandbox.sh("actionlint -verbose").ok().says("0 errors in 6 files");
    sandbox.run("destroy --yes").ok();
    sandbox.sh("actionlint -verbose").ok().says("0 errors in 6 files");
}

#[test]
fn a_run_that_starts_hours_late_is_judged_by_the_expression_that_fired() {
    let sandbox = applied(SPEC, |_| {});
    sandbox.program("date", r#"[ "$*" != +%s ] || set -- -u -d "$NOW" +%s; exec /bin/date "$@""#);
    let runs = |job: &str, wake: &str, at: &str| {
        let workflow = yaml(&sandbox.read(format!(".github/workflows/p-{job}.yml")));
        let fires = |entry: &Value| entry["cron"] == wake;
        assert!(
            wake.is_empty() || workflow["on"]["schedule"].as_array().unwrap().iter().any(fires),
            "{workflow}"
        );
        let step = &workflow["jobs"][job]["steps"][1];
        assert_eq!(step["env"]["SCHEDPLAN_WAKE"], "${{ github.event.schedule }}");
        let mut shell = sandbox.tool("sh");
        shell.env("NOW", at).env("SCHEDPLAN_WAKE", wake).args(["-ec", step["run"].as_str().unwrap()]);
        Outcome::from(shell.output().unwrap()).ok().stdout == "ran\n"
    };
    // 23:00 in Seoul is 14:00 UTC, so these start on the next local day.
    assert!(runs("month-end", "0 23 28-31 * *", "2027-01-31 17:00"));
    assert!(!runs("month-end", "0 23 28-31 * *", "2027-01-30 17:00"));
    assert!(runs("month-end", "", "2027-01-15 12:00"));
    for (at, expected) in [("2027-01-15 15:30", [false, true]), ("2027-07-15 15:30", [true, false])] {
        assert_eq!(["0 13 * * *", "0 14 * * *"].map(|wake| runs("summer", wake, at)), expected);
    }
    let on_friday_the_13th =
        ["0 9 13 * *", "0 9 * * 5"].map(|wake| runs("either-day", wake, "2027-08-13 10:00"));
    assert_eq!(on_friday_the_13th.iter().filter(|ran| **ran).count(), 1);
}
