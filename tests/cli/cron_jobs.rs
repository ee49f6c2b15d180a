//! Hand-written CronJobs, imported and attached.

use serde_json::json;

use crate::harness::{Sandbox, transcript, yaml};

const FILE: &str = "deploy/all.yaml";
const MANIFESTS: &str = "# The shop
apiVersion: v1
kind: Service
metadata: {name: report}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: report
  namespace: shop
spec:
  # The weekly report
  schedule: '0 23 * * 0' # mine
  jobTemplate: {spec: {template: {spec: {containers: [{name: a, image: a}]}}}}
--- # Paused
apiVersion: v1
kind: List
items:
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: sweep}
    spec: {suspend: true, schedule: 0 9 13 * 5, timeZone: Asia/Seoul}
";

fn spec(jobs: &str) -> String {
    format!(
        "project: p\ntimezone: Asia/Seoul\nbackends: {{kubernetes: {{path: deploy}}}}\njobs: {{{jobs}}}\n"
    )
}

fn attached(name: &str, keys: &str) -> String {
    format!("{name}: {{{keys}, overrides: {{kubernetes: {{attach: {name}}}}}}}")
}

fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(FILE, MANIFESTS);
    sandbox
}

#[test]
fn import_attaches_each_cron_job_and_apply_changes_only_its_schedule() {
    let seen = transcript!();
    let sandbox = shop();
    sandbox.run("import --yes --project p").ok().shown(&seen);
    let jobs = &yaml(&sandbox.read("schedules.yaml"))["jobs"];
    assert_eq!(
        (&jobs["report"]["schedule"], &jobs["sweep"]["enabled"]),
        (&json!("mon 08:00"), &json!(false))
    );
    sandbox.run("apply --yes").ok();
    sandbox.run("check").ok();
    let note =
        "# schedplan:v1 p/kubernetes/report attached (only the schedule is generated: edit it in the spec)";
    let lines = format!(
        "  # The weekly report\n  {note}\n  # Mon 08:00 KST (Asia/Seoul)\n  schedule: \"0 8 * * 1\" # mine\n  \
         timeZone: Asia/Seoul\n  jobTemplate"
    );
    assert!(sandbox.read(FILE).contains(&lines), "{}", sandbox.read(FILE));

    sandbox.sh("rm schedules.yaml").ok();
    sandbox.run("import --yes").ok();
    sandbox.run("check").ok();

    sandbox.spec(&spec(""));
    sandbox.run("apply --yes").ok().warned(&seen);
    let left = MANIFESTS.replace("'0 23 * * 0' # mine", "\"0 8 * * 1\" # mine\n  timeZone: Asia/Seoul");
    assert_eq!(sandbox.read(FILE), left.replace("0 9 13 * 5", "\"0 9 13 * 5\""));
}

#[test]
fn enabled_is_suspend_and_a_hand_edit_is_drift() {
    let seen = transcript!();
    let sandbox = shop();
    sandbox.write(FILE, format!("\u{feff}{}", MANIFESTS.replace('\n', "\r\n")));
    let jobs = [
        attached("report", "schedule: mon 08:00, enabled: false"),
        attached("sweep", "schedule: daily 03:00"),
    ];
    sandbox.spec(&spec(&jobs.join(", ")));
    sandbox.run("apply --yes").ok();
    let clean = sandbox.read(FILE);
    let documents: Vec<_> = clean.split("\n---").skip(1).map(yaml).collect();
    assert_eq!(documents[0]["spec"]["suspend"], true);
    assert_eq!(
        documents[1]["items"][0]["spec"],
        json!({"suspend": false, "schedule": "0 3 * * *", "timeZone": "Asia/Seoul"})
    );
    sandbox.edit(FILE, "0 3 * * *", "0 4 * * *");
    sandbox.run("check").exits(1).shown(&seen).never_says("~ report");
    sandbox.run("apply --yes").ok();
    assert_eq!(sandbox.read(FILE), clean);
}

#[test]
fn what_cannot_be_attached_is_refused() {
    let seen = transcript!();
    let sandbox = shop();
    sandbox.write("deploy/again.yml", "kind: CronJob\nmetadata: {name: sweep}\nspec: {schedule: '@daily'}\n");
    sandbox.write("deploy/template.yaml", "kind: CronJob\n{{- if .Values.on }}\nspec: [\n");
    for job in [
        attached("reprot", "schedule: mon 08:00"),
        attached("sweep", "schedule: mon 08:00"),
        attached("report", "schedule: last day 12:00"),
        attached("report", "schedule: mon 08:00, except: [2027-05-03]"),
    ] {
        sandbox.spec(&spec(&job));
        sandbox.run("apply --yes").exits(2).shown(&seen);
    }
    assert_eq!(sandbox.read(FILE), MANIFESTS);
}

#[test]
fn a_schedule_that_is_one_expression_only_in_utc_stays_there() {
    let sandbox = shop();
    sandbox.edit(FILE, "0 23 * * 0", "0 */6 * * 1");
    sandbox.run("import --yes --project p --timezone Asia/Seoul").ok();
    sandbox.run("apply --yes").ok();
    assert!(sandbox.read(FILE).contains("schedule: \"0 */6 * * 1\" # mine\n  timeZone: UTC\n"));
}
