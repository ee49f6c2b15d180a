//! What users see, word for word. docs/development.md says how to record a change.

use crate::harness::{Sandbox, Transcript, repository, transcript};
use crate::local::project;

const NOW: &str = "2027-01-04T03:00:00Z";

fn show(seen: &Transcript, sandbox: &Sandbox, commands: &[&str]) {
    for words in commands {
        sandbox.run(words).shown(seen);
    }
}

/// The repository's own spec, which uses every backend, with nothing applied.
fn every_backend() -> Sandbox {
    let mut sandbox = Sandbox::with_spec(&std::fs::read_to_string(repository("schedules.yaml")).unwrap());
    sandbox.write("backends/cloudflare/wrangler.toml", "name = \"pynews\"\n");
    sandbox.at(NOW);
    sandbox
}

#[test]
fn plans() {
    let sandbox = every_backend();
    sandbox.run("apply --yes").ok();
    sandbox.edit("schedules.yaml", "mon 08:00", "tue 10:00");
    sandbox.edit("schedules.yaml", "  headlines:", "  morning:");
    let commands =
        ["diff", "diff -b render --format markdown", "diff -b render --format json", "check -b github"];
    show(&transcript!(), &sandbox, &commands);
}

#[test]
fn explanations() {
    let commands = ["explain archive", "explain headlines", "explain report", "next --count 3", "calendar"];
    show(&transcript!(), &every_backend(), &commands);
}

#[test]
fn generated_files_for_a_zone_with_summer_time() {
    let sandbox = every_backend();
    sandbox.edit("schedules.yaml", "\ntimezone: Asia/Seoul", "\ntimezone: America/New_York");
    sandbox.edit("schedules.yaml", "mon 08:00", "mon 08:00\n    except: [2027-07-05]\n    precheck: ./ready");
    let seen = transcript!();
    sandbox.run("apply --yes").ok().warned(&seen);
    for (name, text) in sandbox.files("backends") {
        if !name.contains("archive") && !name.ends_with(".mjs") {
            seen.file(&name, &text);
        }
    }
}

#[test]
fn errors_in_a_spec() {
    let sandbox = Sandbox::with_spec(
        "project: shop
timezone: Asia/Seol
backends:
  render: {servce: {runtime: python}}
  cron: {}
jobs:
  report:
    schedule: mon 25:00
    comand: ./report
    timeout: soon
    backends: [rendr]
  backup:
    schedule: 0 0 31 2 *
    command: ./backup
    catch_up: all
    secrets: [not a name]
    backends: [render]
",
    );
    show(&transcript!(), &sandbox, &["validate", "validate --format json", "validate --format markdown"]);
}

#[test]
fn status_and_history() {
    let mut sandbox = Sandbox::with_spec(
        "project: shop
timezone: Asia/Seoul
backends: {crontab: }
jobs:
  report: {schedule: daily 09:00, command: echo sent}
  backup: {schedule: mon 02:00, command: ./backup, enabled: false}
",
    );
    sandbox.at("2027-01-01T03:00:00Z").run("apply --yes").ok();
    let commands = [
        "status",
        "status --format markdown",
        "status --format json",
        "status --format prometheus",
        "history report",
        "history report --format markdown",
        "history report -n 1 --format json",
        "history backup",
        "logs report",
    ];
    show(&transcript!(), sandbox.at(NOW), &commands);
}

#[test]
fn imports() {
    let seen = transcript!();
    for (folder, command) in [
        ("crontabs", "import lived-in.crontab --yes --project shop"),
        ("hand-written", "import render.yaml backup.timer digest.plist --yes --project shop"),
        ("workflows", "import wrong-weekday.yml --yes --project shop"),
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.at(NOW).copy(&format!("tests/samples/{folder}"));
        sandbox.run(command).shown(&seen);
        seen.file("schedules.yaml", &sandbox.read("schedules.yaml"));
    }
}

#[test]
fn a_first_plan_and_a_last() {
    let sandbox = every_backend();
    sandbox.init_git();
    let commands = [
        "validate",
        "diff --summary",
        "diff --summary --format markdown",
        "apply -b kubernetes",
        "apply -b kubernetes --yes --summary",
        "apply -b kubernetes --yes",
        "check -b kubernetes",
        "check -b kubernetes --format markdown",
        "check -b kubernetes --format json",
        "destroy -b kubernetes --yes",
    ];
    show(&transcript!(), &sandbox, &commands);
}

#[test]
fn looking_in_every_format() {
    let (seen, sandbox) = (transcript!(), every_backend());
    for words in ["list", "next -n 2", "explain warmup", "calendar -b bullmq -b cloud-scheduler"] {
        for format in ["text", "markdown", "json"] {
            sandbox.run(&format!("{words} --format {format}")).shown(&seen);
        }
    }
}

#[test]
fn a_schedule_explained_for_every_scheduler() {
    let mut sandbox = Sandbox::new();
    let commands = [
        "explain daily 02:30 --timezone America/New_York",
        "explain 'last fri 18:00' --timezone Europe/Berlin",
        "explain '*/7 9-17 1 * 1' --timezone Asia/Kolkata",
    ];
    show(&transcript!(), sandbox.at(NOW), &commands);
}

#[test]
fn mistakes_on_the_command_line() {
    let commands = [
        "aply",
        "diff --file nowhere.yaml",
        "diff --format html",
        "next --from soon",
        "next crawlr --format json",
        "explain",
        "calendar --from 2027-02-30",
        "run crawler",
        "trigger nothing",
        "history nothing",
        "logs nothing",
        "list --tag none",
        "import nothing.crontab",
        "init --yes",
        "exec nothing.json",
    ];
    show(&transcript!(), &every_backend(), &commands);
}

#[test]
fn help() {
    let (seen, sandbox) = (transcript!(), Sandbox::new());
    sandbox.run("--help").shown(&seen);
    for command in crate::help::commands(&sandbox) {
        // The options that all commands share are held once, above.
        let help = sandbox.run(&format!("{command} --help")).ok().stdout;
        let parts: Vec<_> = help.split("\n\n").filter(|part| !part.starts_with("Common options:")).collect();
        seen.file(&format!("schedplan {command} --help"), &parts.join("\n\n"));
    }
}

/// A job on Render and on Kubernetes, applied and committed.
fn deployed() -> Sandbox {
    let mut sandbox = Sandbox::with_spec(
        "project: shop
timezone: Asia/Seoul
backends:
  render: {service: {runtime: python, buildCommand: make}}
  kubernetes: {image: app}
defaults: {backends: [render, kubernetes]}
jobs:
  report: {schedule: mon 09:00, command: ./report}
",
    );
    sandbox.at(NOW).run("apply --yes").ok();
    sandbox.commit();
    sandbox
}

#[test]
fn a_removed_job_leaves_placeholders_until_they_are_pruned() {
    let (seen, sandbox) = (transcript!(), deployed());
    sandbox.edit("schedules.yaml", "\n  report: {schedule: mon 09:00, command: ./report}", " {}");
    show(&seen, &sandbox, &["diff --base HEAD --format markdown --summary", "apply --yes", "diff --prune"]);
    seen.note("once it is committed");
    sandbox.commit();
    show(&seen, &sandbox, &["check", "apply --yes --prune --summary"]);
}

#[test]
fn renames_with_and_without_was() {
    let (seen, sandbox) = (transcript!(), deployed());
    for (from, to) in [
        ("report: {", "digest: {"),
        ("digest: {", "digest: {was: report, "),
        ("project: shop", "project: store"),
        ("project: store", "project: store\nwas: shop"),
    ] {
        seen.note(to);
        sandbox.edit("schedules.yaml", from, to);
        sandbox.run("diff --summary").shown(&seen);
    }
}

#[test]
fn a_second_checkout_and_a_failure_midway() {
    let (seen, mut sandbox) = (transcript!(), project("crontab:", "j: {schedule: mon 08:00, command: ls}"));
    sandbox.at(NOW).run("apply --yes").ok();
    sandbox.sh("cp -R . ../review").ok();
    show(&seen, &sandbox, &["apply --yes --file ../review"]);
    seen.note("with a crontab that can't be written");
    sandbox.edit("schedules.yaml", "mon", "tue");
    sandbox.program(
        "crontab",
        r#"[ "$1" = -l ] && exec cat "$STAND_IN_STATE/crontab"; echo 'disk full' >&2; exit 1"#,
    );
    show(&seen, &sandbox, &["apply --yes --summary"]);
}
