//! A spec in several files, owners and tags, and the inventory.

use serde_json::{Value, json};

use crate::harness::installed::Installed;
use crate::harness::{Sandbox, transcript};

const HEAD: &str = "project: p\ntimezone: UTC\nbackends: {github: }\ninclude: [teams/*.yaml]\n";
const OWN: &str =
    "defaults: {tags: all, timeout: 5m}\njobs:\n  own: {schedule: daily 01:00, command: ./own}\n";
const DATA: &str = "defaults: {owner: data, tags: [etl], timezone: Asia/Seoul}\n\
    jobs:\n  load: {schedule: daily 03:00, command: ./load, tags: [nightly]}\n";
const WEB: &str =
    "jobs:\n  purge: {schedule: mon 04:00, command: ./purge, owner: 'web | <b>', enabled: false}\n";

fn team() -> Sandbox {
    let mut sandbox = Sandbox::with_spec(&format!("{HEAD}{OWN}"));
    sandbox.at("2027-01-06T12:00:00Z").write("teams/data.yaml", DATA);
    sandbox.write("teams/web.yaml", WEB);
    sandbox
}

#[track_caller]
fn listed(sandbox: &Sandbox, words: &str, list: &str) -> Vec<Value> {
    let all = sandbox.run(&format!("{words} --format json")).ok().json();
    let mut jobs: Vec<_> = all[list].as_array().unwrap().iter().map(|it| it["job"].clone()).collect();
    jobs.dedup();
    jobs
}

#[test]
fn a_files_defaults_lie_over_the_specs_and_reach_only_its_own_jobs() {
    let seen = transcript!();
    let sandbox = team();
    let jobs = sandbox.run("list --format json").ok().json()["jobs"].clone();
    let load = json!({
        "job": "load", "owner": "data", "tags": ["all", "etl", "nightly"], "description": null,
        "schedule": "Daily 03:00 KST", "timezone": "Asia/Seoul", "backends": ["github"], "enabled": true,
        "next": {"local": "2027-01-07T03:00:00+09:00", "utc": "2027-01-06T18:00:00Z"},
        "file": "teams/data.yaml", "line": 3,
    });
    assert_eq!(jobs[1], load);
    assert_eq!((&jobs[0]["owner"], &jobs[2]["timezone"]), (&json!(null), &json!("UTC")));
    sandbox.run("list").ok().shown(&seen);
    sandbox.run("list --format markdown").ok().shown(&seen);
    sandbox.run("apply --yes").ok();
    assert!(sandbox.read(".github/workflows/p-load.yml").contains("timeout-minutes: 5"));
}

#[test]
fn owners_and_tags_select_jobs_and_a_misspelt_one_is_an_error() {
    let seen = transcript!();
    let sandbox = team();
    assert_eq!(listed(&sandbox, "list --owner Data", "jobs"), ["load"]);
    assert_eq!(
        listed(&sandbox, "list --owner data --owner 'web | <b>' --tag all", "jobs"),
        ["load", "purge"]
    );
    assert_eq!(listed(&sandbox, "next --tag etl,nightly", "runs"), ["load"]);
    sandbox.run("calendar --tag etl").ok().shown(&seen).never_says("own");
    sandbox.run("list --owner dta").exits(2).shown(&seen);
    sandbox.run("apply --yes --owner data").exits(2);
    sandbox.edit("teams/data.yaml", "[etl]", "'a, b'");
    sandbox.run("validate").exits(2).shown(&seen);
}

#[test]
fn a_fault_names_the_included_file_and_nothing_is_removed() {
    let seen = transcript!();
    for text in [
        DATA,
        "jobs: {own: {}}",
        "jobs:\n  x: {schedule: never, command: x}",
        "",
        "jobs: [",
        "include: more.yaml\njobs: {}",
        "defaults: {was: x}\njobs: {}",
        "jobs: {x: {was: load, schedule: hourly, command: x}}",
    ] {
        let sandbox = team();
        sandbox.write("teams/web.yaml", text);
        sandbox.run("apply --yes").exits(2).shown(&seen);
    }
    for pattern in ["team/*.yaml", "teams", "schedules.yaml", "/teams/*.yaml", "teams/a**"] {
        seen.note(pattern);
        let sandbox = team();
        sandbox.edit("schedules.yaml", "teams/*.yaml", pattern);
        sandbox.run("apply --yes").exits(2).shown(&seen);
    }
}

#[test]
fn patterns_match_alike_on_disk_and_in_a_commit() {
    for patterns in ["../teams/*.yaml", "./../teams/**/*.yaml, ../teams//web.yaml", "'../t*/[dw]*.yaml'"] {
        let sandbox = team();
        sandbox.write("a [1]/schedules.yaml", HEAD.replace("teams/*.yaml", patterns));
        sandbox.write("teams/.web.yaml", "left by an editor");
        sandbox.write("teams/data.yaml", format!("\u{feff}{}", DATA.replace('\n', "\r\n")));
        sandbox.commit();
        sandbox.run("diff --file 'a [1]' --base HEAD --exit-code").ok();
        sandbox.sh("rm teams/web.yaml").ok();
        sandbox.write("a [1]/schedules.yaml", HEAD.replace("teams/*.yaml", "../teams/data.yaml"));
        let plan = sandbox.run("diff --file 'a [1]' --base HEAD --format json").ok().says("purge").json();
        assert_eq!(plan["summary"], json!({"add": 0, "change": 0, "remove": 1}));
    }
}

#[test]
fn import_adds_to_the_spec_and_keeps_clear_of_included_names() {
    let sandbox = team();
    sandbox.spec(HEAD);
    sandbox.write("old.crontab", "0 5 * * * /bin/load\n");
    sandbox.run("import old.crontab --yes").ok();
    assert_eq!(listed(&sandbox, "list", "jobs"), ["load-2", "load", "purge"]);
    assert_eq!(listed(&sandbox, "list --backend github", "jobs"), ["load", "purge"]);
    assert_eq!(sandbox.read("teams/data.yaml"), DATA);
}

#[test]
fn the_limits_hold_for_all_files_together() {
    let sandbox = team();
    for file in ["a", "b"] {
        let jobs: String = (0..10_000).map(|number| format!("  {file}{number}:\n")).collect();
        sandbox.write(format!("teams/{file}.yaml"), format!("jobs:\n{jobs}"));
    }
    sandbox.run("validate").exits(2).says("limit of 20000 jobs");
    (0..1000).for_each(|number| sandbox.write(format!("teams/{number}.yaml"), ""));
    sandbox.run("validate").exits(2).says("limit of 1000 files");
}

#[test]
fn status_selects_by_owner_and_gives_figures_for_prometheus() {
    let seen = transcript!();
    let mut job = Installed::daily("command: test -e go\nowner: 'a \"b\" \\'\ntags: etl");
    job.write("go", "");
    job.wake("2026-11-01T02:00").ok();
    job.sh("rm go").ok();
    job.wake("2026-11-02T02:00").exits(1);
    job.run("status --tag etl").exits(1);
    job.run("status --project p --owner nobody").exits(2).shown(&seen);
    let text = job.run("status --project p --tag etl --format prometheus").ok().stdout;
    let sample = |name: &str| {
        let start =
            format!(r#"schedplan_{name}{{project="p",job="job",backend="crontab",owner="a \"b\" \\"}} "#);
        text.lines().find_map(|line| line.strip_prefix(&start)).expect(&text).parse::<f64>().unwrap()
    };
    assert_eq!((sample("healthy"), sample("next_run_timestamp_seconds")), (0.0, 1_793_638_800.0));
    assert!((0.0..60.0).contains(&(sample("last_success_timestamp_seconds") - 1_793_466_000.0)), "{text}");
    assert!(sample("last_duration_seconds") < 60.0);

    let sandbox = team();
    assert_eq!(listed(&sandbox, "status --owner data", "jobs"), ["load"]);
}
