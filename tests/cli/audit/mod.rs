//! `audit`: what it lists, and how it shows it.

mod findings;
mod search;

use serde_json::{Value, json};

use crate::harness::{Sandbox, transcript};
use crate::import::with_crontab;

/// A Monday.
const NOW: &str = "2027-01-04T00:00:00Z";
const WORKFLOW: &str = ".github/workflows/report.yml";

fn workflow(entry: &str) -> String {
    format!(
        "on:\n  schedule:\n    - cron: {entry}\njobs: {{j: {{runs-on: ubuntu-latest, steps: [{{run: x}}]}}}}\n"
    )
}

fn holding(files: &[(&str, &str)]) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.at(NOW);
    files.iter().for_each(|(name, text)| sandbox.write(name, text));
    sandbox
}

fn column(result: &Value, list: &str, key: &str) -> Vec<Value> {
    result[list].as_array().unwrap().iter().map(|it| it[key].clone()).collect()
}

fn wrong_report() -> Sandbox {
    holding(&[(WORKFLOW, &workflow("'0 22 * * 1-5'  # Weekdays at 07:00 KST"))])
}

#[test]
fn each_scheduler_is_read_in_its_own_dialect_and_zone() {
    let rule = |kind: &str, keys: &str| {
        format!("Resources:\n  A:\n    Type: {kind}\n    Properties:\n      {keys}\n")
    };
    let function =
        |event: &str| format!("functions:\n  f:\n    handler: f.run\n    events:\n      - {event}\n");
    let plist = "<plist><dict><key>StartCalendarInterval</key><array><dict><key>Minute</key><integer>0</integer>\
        <key>Weekday</key><integer>2</integer></dict></array></dict></plist>";
    let rows = [
        (WORKFLOW, workflow("0 9 * * 2"), "2027-01-05T09:00:00Z"),
        (WORKFLOW, workflow("0 9 * * 2\n      timezone: CET"), "2027-01-05T08:00:00Z"),
        ("render.yaml", "services: [{type: cron, name: a, schedule: 0 9 * * 2}]".into(), "2027-01-05T09:00:00Z"),
        ("vercel.json", r#"{"crons": [{"path": "/a", "schedule": "0 9 * * 2"}]}"#.into(), "2027-01-05T09:00:00Z"),
        ("vercel.json", r#"{"schedules": {"a": {"schedule": "0 9 * * 2", "timezone": "Asia/Seoul"}}}"#.into(), "2027-01-05T00:00:00Z"),
        ("crontab", "0 9 * * 2 run\n".into(), "2027-01-05T09:00:00Z"),
        ("docker/cron.d/app", "0 9 * * 2 /run.sh\n".into(), "2027-01-05T09:00:00Z"),
        ("a.timer", "[Timer]\nOnCalendar=Tue 09:00 Asia/Seoul\n".into(), "2027-01-05T00:00:00Z"),
        ("a.plist", plist.into(), "2027-01-05T00:00:00Z"),
        ("infra.yml", rule("AWS::Events::Rule", "ScheduleExpression: cron(0 9 ? * 2 *)"), "2027-01-04T09:00:00Z"),
        ("infra.yml", rule("AWS::Events::Rule", "ScheduleExpression: cron(0 0 1 1 ? 2029)"), "2029-01-01T00:00:00Z"),
        (
            "infra.yml",
            rule("AWS::Scheduler::Schedule", "{ScheduleExpression: !Ref When, ScheduleExpressionTimezone: Asia/Seoul}")
                + "Parameters:\n  When: {Type: String, Default: cron(0 9 ? * 3 *)}\n",
            "2027-01-05T00:00:00Z",
        ),
        (
            "template.yaml",
            rule("AWS::Serverless::Function", "Events: {E: {Type: Schedule, Properties: {Schedule: cron(0 9 ? * 6L *)}}}"),
            "2027-01-29T09:00:00Z",
        ),
        (
            "stack.json",
            r#"{"Resources": {"A": {"Type": "AWS::Events::Rule", "Properties": {"ScheduleExpression": "cron(0 9 ? * 2 *)"}}}}"#.into(),
            "2027-01-04T09:00:00Z",
        ),
        ("serverless.yml", function("schedule: cron(0 9 ? * 2 *)"), "2027-01-04T09:00:00Z"),
        (
            "serverless.yml",
            function("schedule: {rate: [cron(0 9 ? * 3 *)], method: scheduler, timezone: Asia/Seoul}"),
            "2027-01-05T00:00:00Z",
        ),
        ("serverless.yml", function("schedule: cron(0, 9, ?, *, 2, *)"), "2027-01-04T09:00:00Z"),
("serverless.yml", function("schedule: rate(5 minutes)"), ""),
        ("serverless.yml", function("schedule: {rate: cron(0 9 ? * 2 *), enabled: false}"), ""),
        ("a.timer", "[Timer]\nOnUnitActiveSec=5min\n".into(), ""),
        ("crontab", "@reboot run\n".into(), ""),
    ];
    for (name, text, first) in rows {
        for saved in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let result = holding(&[(name, &saved)]).run("audit --format json").ok().json();
            let firsts: Vec<_> = column(&result, "schedules", "next")
                .iter()
                .map(|it| it[0].as_str().unwrap_or("").to_owned())
                .collect();
            assert_eq!(firsts, [first], "{saved}");
        }
    }
}

#[test]
fn every_format_says_the_same() {
    let mut sandbox = wrong_report();
    sandbox.write("my jobs/crontab", "@reboot start\n30 4 * * sun tar czf \"$(date +%F).tgz\" .\n");
    let seen = transcript!();
    for format in ["text", "markdown", "json", "sarif"] {
        sandbox.run(&format!("audit --timezone Asia/Seoul --format {format}")).exits(1).shown(&seen);
    }
    seen.note("on GitHub Actions");
    sandbox.set("GITHUB_ACTIONS", "true").run("audit --format json").warned(&seen);
}

#[test]
fn the_manual_shows_what_it_prints_and_has_a_section_for_each_code() {
    use crate::harness::pages::{blocks, page};
    let manual = page("docs/audit.md");
    let sandbox = holding(&[(WORKFLOW, blocks(&manual, "yaml")[0])]);
    let printed = sandbox.run("audit --timezone Asia/Seoul").exits(1).stdout;
    for line in blocks(&manual, "console")[0].lines().skip(1).filter(|line| *line != "...") {
        assert!(printed.lines().any(|it| it == line), "{line} isn't in:\n{printed}");
    }
    let codes =
        column(&sandbox.run("audit --format sarif").json()["runs"][0]["tool"]["driver"], "rules", "id");
    assert_eq!(
        json!(manual.lines().filter_map(|line| line.strip_prefix("### ")).collect::<Vec<_>>()),
        json!(codes)
    );
}

#[test]
fn what_schedplan_wrote_has_no_findings_and_nothing_is_written() {
    let sandbox = holding(&[(
        "schedules.yaml",
        "project: p\ntimezone: America/New_York\nbackends:\n  github:\n  render: {service: {runtime: node, buildCommand: make}}\n  \
         crontab: {path: out/crontab, root: /srv}\n  systemd: {path: out/units, root: /srv}\n  launchd: {path: out/mac, root: /srv}\n\
         jobs:\n  j: {schedule: weekdays 02:30, command: date +%F, description: Daily at 09:00 UTC, backends: [github, render, crontab, systemd, launchd]}\n",
    )]);
    sandbox.run("apply --yes").ok();
    let before = sandbox.files(&sandbox.root);
    let mut schedulers = column(&sandbox.run("audit --format json").ok().json(), "schedules", "scheduler");
    schedulers.dedup();
    assert_eq!(schedulers, ["github", "crontab", "launchd", "systemd", "render"]);
    assert_eq!(sandbox.files(&sandbox.root), before);
}

#[test]
fn the_installed_crontab_is_read_on_this_machines_clock_and_its_secrets_stay_unshown() {
    let seen = transcript!();
    let mut sandbox = with_crontab("# Daily at 09:00 UTC\n0 9 * * * mysqldump -p hunter2 db\n");
    sandbox.at(NOW).host_zone("Asia/Seoul");
    sandbox.run("audit crontab").exits(1).shown(&seen).never_says("hunter2");
    sandbox.program("crontab", "echo denied >&2; exit 1");
    sandbox.run("audit crontab").exits(2).shown(&seen);
}

#[test]
fn import_shows_the_findings_and_leaves_what_has_no_backend() {
    let seen = transcript!();
    let sandbox = wrong_report();
    sandbox.write("vercel.json", r#"{"crons": [{"path": "/a", "schedule": "0 9 * * 2"}]}"#);
    sandbox.run("import --dry-run").ok().shown(&seen);
    assert_eq!(
        column(&sandbox.run("import --yes --format json").ok().json(), "findings", "code"),
        ["wrong-comment"]
    );
}
