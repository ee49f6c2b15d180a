//! What a plan says has changed in a job, and the plan without its lines.

use crate::harness::{Sandbox, transcript};

const SPEC: &str = "project: shop
timezone: Asia/Seoul
backends:
  crontab:
  github:
  render: {service: {runtime: python, plan: starter}}
jobs:
  payroll:
    schedule: mon 09:00
    command: ./pay
    precheck: ./is-payday
    timeout: 10m
    env: {MODE: live}
    backends: [crontab, github, render]
";

fn applied() -> Sandbox {
    let mut sandbox = Sandbox::with_spec(SPEC);
    sandbox.at("2027-01-01T00:00:00Z").run("apply --yes").ok();
    sandbox
}

fn rework(sandbox: &Sandbox) {
    sandbox.edit("schedules.yaml", "precheck: ./is-payday", "enabled: false");
    sandbox.edit("schedules.yaml", "10m", "30m");
}

/// The edits of the job on each backend where it changes.
fn edits(sandbox: &Sandbox, words: &str) -> Vec<String> {
    let plan = sandbox.run(&format!("{words} --format json")).ok().json();
    let changes =
        plan["backends"].as_array().unwrap().iter().filter_map(|it| it["changes"][0]["edits"].as_array());
    changes
        .map(|edits| edits.iter().map(|it| it["text"].as_str().unwrap()).collect::<Vec<_>>().join("; "))
        .collect()
}

const REWORKED: &str = "disabled; timeout 10m → 30m; precheck removed";

#[test]
fn every_format_names_the_keys_and_a_summary_has_no_lines() {
    let sandbox = applied();
    sandbox.commit();
    rework(&sandbox);
    sandbox.edit("schedules.yaml", "mon 09:00", "tue 09:00");
    let commands =
        ["diff", "diff --base HEAD -b render --format markdown", "check -b github", "apply --yes -b github"];
    let seen = transcript!();
    for words in commands {
        sandbox.run(&format!("{words} --summary")).shown(&seen);
    }
}

#[test]
fn the_commit_that_was_applied_tells_though_the_spec_is_committed_since() {
    let sandbox = applied();
    sandbox.commit();
    rework(&sandbox);
    assert_eq!(edits(&sandbox, "diff --base HEAD"), [REWORKED; 3]);
    sandbox.commit();
    assert_eq!(edits(&sandbox, "diff"), [REWORKED; 3]);
}

#[test]
fn with_no_commit_a_job_file_or_a_caption_tells_what_it_can() {
    let sandbox = applied();
    sandbox.edit("schedules.yaml", "mon 09:00", "tue 09:00");
    assert_eq!(edits(&sandbox, "diff"), ["schedule changed"; 3]);
    sandbox.edit("schedules.yaml", "tue 09:00", "mon 09:00");
    rework(&sandbox);
    assert_eq!(edits(&sandbox, "diff"), [REWORKED, "lines changed", "lines changed"]);
}

#[test]
fn a_hand_edit_is_never_passed_off_as_a_change_of_the_spec() {
    let sandbox = applied();
    sandbox.commit();
    sandbox.edit("schedules.yaml", "10m", "30m");
    sandbox.edit("render.yaml", "plan: starter", "plan: pro");
    sandbox.edit(sandbox.state.join("crontab"), "0 0 * * 1", "5 0 * * 1");
    let timeout = "timeout 10m → 30m";
    assert_eq!(
        edits(&sandbox, "diff"),
        [&format!("{timeout}; other lines changed"), timeout, "lines changed"]
    );
}

#[test]
fn options_and_variables_are_named_without_their_values() {
    let sandbox = applied();
    sandbox.commit();
    sandbox.edit("schedules.yaml", "plan: starter", "plan: pro");
    sandbox.edit("schedules.yaml", "{MODE: live}", "{MODE: dry, REGION: eu}\n    retry: {attempts: 3}");
    sandbox.edit("schedules.yaml", "./pay", "./pay --all");
    let wanted = "env.MODE changed; env.REGION added; command changed; service.plan changed; retry added";
    assert_eq!(edits(&sandbox, "diff --base HEAD -b render"), [wanted]);
}

#[test]
fn markdown_fits_in_a_comment() {
    let backends: String = (0..100).map(|n| format!("  b{n}: {{type: github, stage: s{n}}}\n")).collect();
    let name = "a-job-with-a-name-that-is-long-enough";
    let jobs: String = (0..600)
        .map(|n| format!("  {name}-{n}: {{schedule: '0 */7 * * *', command: x, backends: [b{}]}}\n", n % 100))
        .collect();
    let sandbox =
        Sandbox::with_spec(&format!("project: shop\ntimezone: UTC\nbackends:\n{backends}jobs:\n{jobs}"));
    sandbox.commit();
    sandbox.spec(&sandbox.read("schedules.yaml").replace("command: x", "command: y"));
    let comment =
        sandbox.run("diff --base HEAD --format markdown").ok().says("600 to change").says(" more.").stdout;
    assert!(comment.len() < 65_536, "{}", comment.len());
}

#[test]
fn a_renamed_job_keeps_its_earlier_runs() {
    let sandbox = applied();
    sandbox.commit();
    sandbox.edit("schedules.yaml", "  payroll:", "  wages:\n    was: payroll");
    assert_eq!(edits(&sandbox, "diff"), ["renamed from payroll"; 3]);
    sandbox.run("diff --base HEAD").ok().says("next runs before: Mon 2027-01-04").never_says("before: none");
}

#[test]
fn a_first_attach_names_the_schedule_that_it_replaces() {
    let cron_job =
        "apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: old}\nspec:\n  schedule: 0 3 * * *\n";
    for (backend, name, file, text, before) in [
        (
            "render",
            "old",
            "render.yaml",
            "services:\n  - type: cron\n    name: old\n    schedule: 0 3 * * *\n",
            "Daily 03:00 UTC",
        ),
        (
            "github",
            "old.yml",
            ".github/workflows/old.yml",
            "on:\n  schedule:\n    - cron: 0 3 * * 1\n",
            "Mon 03:00 UTC",
        ),
        (
            "kubernetes",
            "old",
            "k8s/old.yaml",
            &format!("{cron_job}  timeZone: Asia/Tokyo\n"),
            "Daily 03:00 JST",
        ),
    ] {
        let sandbox = Sandbox::with_spec(&format!(
            "project: p\ntimezone: Asia/Seoul\nbackends: {{{backend}: }}\n\
             jobs: {{j: {{schedule: daily 09:00, overrides: {{{backend}: {{attach: {name}}}}}}}}}\n"
        ));
        sandbox.write(file, text);
        sandbox.run("diff --summary").ok().says(&format!("{before} → Daily 09:00 KST"));
        assert_eq!(edits(&sandbox, "diff"), ["attached"]);
    }
}
