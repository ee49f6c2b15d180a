//! What users see, word for word. docs/development.md says how to record a change.

use crate::harness::{Sandbox, repository};

const NOW: &str = "2027-01-04T03:00:00Z";

/// Each command with all that it printed, as a terminal would show them.
fn transcript(sandbox: &Sandbox, commands: &[&str]) -> String {
    let step = |words: &&str| {
        let outcome = sandbox.run(words);
        let code = outcome.code.unwrap();
        format!("$ schedplan {words}\n{}{}[exit {code}]\n\n", outcome.stdout, outcome.stderr)
    };
    portable(sandbox, &commands.iter().map(step).collect::<String>())
}

/// The text without the paths that differ from one run to the next.
fn portable(sandbox: &Sandbox, text: &str) -> String {
    text.replace(env!("CARGO_BIN_EXE_schedplan"), "/bin/schedplan")
        .replace(sandbox.root.to_str().unwrap(), "")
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
    insta::assert_snapshot!(transcript(&sandbox, &commands));
}

#[test]
fn explanations() {
    let commands = ["explain archive", "explain headlines", "explain report", "next --count 3", "calendar"];
    insta::assert_snapshot!(transcript(&every_backend(), &commands));
}

#[test]
fn generated_files_for_a_zone_with_summer_time() {
    let sandbox = every_backend();
    sandbox.edit("schedules.yaml", "\ntimezone: Asia/Seoul", "\ntimezone: America/New_York");
    sandbox.edit("schedules.yaml", "mon 08:00", "mon 08:00\n    except: [2027-07-05]\n    precheck: ./ready");
    let plan = sandbox.run("apply --yes").ok();
    let warnings = plan.stderr.split_inclusive('\n').filter(|line| !line.contains("/backups/"));
    let files = sandbox.files("backends").into_iter().filter(|(name, _)| !name.contains("archive"));
    let shown =
        files.filter(|(name, _)| !name.ends_with(".mjs")).map(|(name, text)| format!("==> {name}\n{text}\n"));
    insta::assert_snapshot!(portable(&sandbox, &(warnings.collect::<String>() + &shown.collect::<String>())));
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
    insta::assert_snapshot!(transcript(&sandbox, &["validate", "validate --format json"]));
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
    insta::assert_snapshot!(transcript(
        sandbox.at(NOW),
        &["status", "history report", "status --format json"]
    ));
}

#[test]
fn imports() {
    let mut shown = String::new();
    for (folder, command) in [
        ("crontabs", "import lived-in.crontab --yes --project shop"),
        ("hand-written", "import render.yaml backup.timer digest.plist --yes --project shop"),
        ("workflows", "import wrong-weekday.yml --yes --project shop"),
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.at(NOW).copy(&format!("tests/samples/{folder}"));
        shown += &transcript(&sandbox, &[command]);
        shown += &portable(&sandbox, &sandbox.read("schedules.yaml"));
    }
    insta::assert_snapshot!(shown);
}
