//! `diff`, `check`, `apply` and `destroy`: what they share for every backend.

mod headline;

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::harness::{Sandbox, transcript};
use crate::main_job::pynews;

#[test]
fn the_json_plan_holds_the_meaning_and_the_lines() {
    let sandbox = pynews();
    assert_eq!(sandbox.run("apply --yes --format json").ok().json()["applied"], true);
    sandbox.edit("schedules.yaml", "mon 09:00", "mon 08:00");
    let plan = sandbox.run("plan --format json").ok().json();
    assert_eq!(
        (&plan["version"], &plan["summary"]),
        (&json!(1), &json!({"add": 0, "change": 1, "remove": 0}))
    );
    let change = &plan["backends"][0]["changes"][0];
    assert_eq!((&change["job"], &change["action"]), (&json!("crawler"), &json!("change")));
    assert_eq!(
        change["after"],
        json!({"local": "Mon 08:00 KST", "zone": "Asia/Seoul", "converted": "Sun 23:00 UTC"})
    );
    assert!(change["resources"][0]["diff"].as_str().unwrap().contains("0 23 * * 0"));
}

#[test]
fn a_plan_shows_no_neighbouring_lines_and_is_coloured_only_when_asked_or_on_a_terminal() {
    let sandbox = pynews();
    sandbox.run("diff").ok().never_says("gunicorn").never_says("\u{1b}");
    sandbox.run("diff --color always").ok().says("\u{1b}[32m");
}

#[test]
fn a_reviewer_sees_the_next_runs_before_and_after() {
    let seen = transcript!();
    let mut sandbox = pynews();
    sandbox.at("2027-01-01T00:00:00Z").commit();
    sandbox.edit("schedules.yaml", "mon 09:00", "mon 08:00");
    let review = sandbox.run("diff --base HEAD --format markdown --backend render").ok().shown(&seen);
    review.says("| Mon 2027-01-04 09:00 KST<br>").says("| Mon 2027-01-04 08:00 KST<br>");
    sandbox.run("diff --base nowhere").exits(2).shown(&seen);
    assert!(!sandbox.state.join("crontab").exists());
}

#[test]
fn against_a_commit_with_no_spec_every_job_is_new() {
    let sandbox = Sandbox::new();
    sandbox.write("README.md", "");
    sandbox.commit();
    sandbox.copy("examples/pynews");
    sandbox.run("diff --base HEAD --exit-code").exits(1).says("Plan: 2 to add, 0 to change, 0 to remove.");
}

#[test]
fn check_annotates_drift_and_faults_on_github_actions() {
    let seen = transcript!();
    let mut sandbox = pynews();
    sandbox.run("check").exits(1).never_says("::error");
    sandbox.set("GITHUB_ACTIONS", "true").commit();
    sandbox.run("check").exits(1).says(
        "::error file=schedules.yaml,line=20,title=schedplan::job `crawler` is missing from render.yaml%0A",
    );
    sandbox.edit("schedules.yaml", "mon 09:00", "mon 25:00");
    sandbox.run("check").exits(2).shown(&seen);
}

#[test]
fn strict_fails_on_a_warning() {
    let seen = transcript!();
    let sandbox = pynews();
    sandbox.edit("schedules.yaml", "mon 09:00", "'*/14 * * * *'");
    sandbox.run("apply --yes").ok();
    sandbox.run("check").ok().shown(&seen);
    sandbox.run("check --strict").exits(1);
}

#[test]
fn check_leaves_the_machine_alone_unless_a_live_backend_is_named() {
    let sandbox = pynews();
    sandbox.edit("schedules.yaml", "default: false", "default: true");
    sandbox.run("apply --yes --backend render").ok();
    sandbox.program("crontab", "touch \"$STAND_IN_STATE/asked\"; echo 'no crontab for tester' >&2; exit 1");
    sandbox.run("check").ok();
    assert!(!sandbox.state.join("asked").exists());
    sandbox.run("check --backend crontab").exits(1);
}

#[test]
fn only_what_git_does_not_hold_is_backed_up_and_privately() {
    let sandbox = pynews();
    let backups = sandbox.home.join(".local/state/schedplan/pynews/backups");
    let _ = std::fs::remove_dir_all(&backups);
    sandbox.commit();
    sandbox.run("apply --yes").ok();
    assert!(sandbox.files(&backups).is_empty());

    let uncommitted = sandbox.read("render.yaml");
    sandbox.run("destroy --yes").ok().says("backups");
    let saved = sandbox.files(&backups);
    assert_eq!(saved.values().collect::<Vec<_>>(), [&uncommitted]);
    assert!(
        saved.keys().all(|name| backups.join(name).metadata().unwrap().permissions().mode() & 0o077 == 0)
    );
}

#[test]
fn a_write_keeps_the_mode_and_the_symlink() {
    let sandbox = pynews();
    sandbox.sh("mv render.yaml real.yaml && chmod 640 real.yaml && ln -s real.yaml render.yaml").ok();
    sandbox.run("apply --yes").ok();
    assert!(sandbox.path("render.yaml").is_symlink() && sandbox.read("real.yaml").contains("pynews-crawler"));
    assert_eq!(sandbox.path("real.yaml").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn every_backend_is_planned_before_any_is_written() {
    let seen = transcript!();
    let sandbox = pynews();
    let before = sandbox.files(".");
    sandbox.program("crontab", "echo 'not allowed' >&2; exit 1");
    sandbox.run("apply --yes --backend render --backend crontab").exits(2).shown(&seen);
    assert_eq!(sandbox.files("."), before);
}

#[test]
fn a_failure_midway_says_what_was_done_and_the_next_apply_converges() {
    let sandbox = pynews();
    let real = crate::harness::repository("tests/stand-ins/crontab");
    let real = crate::harness::quote(real.to_str().unwrap());
    sandbox.program(
        "crontab",
        &format!("[ \"$1\" = -l ] || {{ echo 'disk full' >&2; exit 1; }}; exec {real} -l"),
    );
    let failed = sandbox.run("apply --yes -b render -b crontab").exits(2).says("disk full");
    let (done, not_done) = failed.stderr.split_once("Done:").unwrap().1.split_once("Not done:").unwrap();
    assert!(
        done.contains("+ render: ") && not_done.contains("+ crontab: ") && !not_done.contains("+ render"),
        "{failed}"
    );
    sandbox.program("crontab", &format!("exec {real} \"$@\""));
    sandbox.run("apply --yes -b render -b crontab").ok();
    sandbox.run("check -b render -b crontab").ok();
}

#[test]
fn the_jobs_of_a_backend_that_left_the_spec_are_reported_and_removed_without_a_spec() {
    let seen = transcript!();
    let sandbox = pynews();
    let original = sandbox.read("render.yaml");
    sandbox.run("apply --yes -b render -b crontab").ok();
    sandbox.spec("project: pynews\ntimezone: KST\nbackends: {github: }\njobs: {}\n");
    let mend = |backend| format!("schedplan destroy --project pynews --backend {backend}");
    sandbox.run("diff").ok().shown(&seen);
    sandbox.run("check").ok().shown(&seen).never_says(&mend("crontab"));

    std::fs::remove_file(sandbox.path("schedules.yaml")).unwrap();
    sandbox.run("destroy --project pynew --yes").ok().says("No changes.");
    sandbox.run("destroy --project pynews --backend render --yes").ok().says("1 to remove");
    assert_eq!(sandbox.read("render.yaml"), original);
    assert!(sandbox.read(sandbox.state.join("crontab")).contains("pynews"));
    sandbox.run("destroy --project pynews --yes").ok();
    assert_eq!(sandbox.sh("crontab -l").stdout, "");
}

#[test]
fn a_closed_pipe_changes_neither_the_work_nor_the_exit_code() {
    let sandbox = pynews();
    let closed = |words: &str| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        crate::harness::Outcome::from(sandbox.command(words).stdout(writer).output().unwrap())
            .never_says("rror")
    };
    closed("check").exits(1);
    for words in
        ["apply --yes", "check", "next --count 5000", "schema", "completions bash", "calendar", "--help"]
    {
        closed(words).ok();
    }
}
