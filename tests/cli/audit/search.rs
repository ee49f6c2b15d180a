//! Which files `audit` reads, and what it makes of those that it can't.

use super::{WORKFLOW, column, holding, workflow};
use crate::harness::transcript;

const TABLE: &str = "0 9 * * * run\n";

#[test]
fn a_search_goes_to_any_depth_but_not_into_what_is_ignored_or_other_peoples() {
    let seen = transcript!();
    let found = [".deploy/crontab", "a/b/c/d/e/f/g/h/crontab", "examples/crontab"];
    let passed = ["out/crontab", "old/crontab", "node_modules/x/crontab", "tests/crontab", "module/crontab"];
    let sandbox =
        holding(&[(".gitignore", "out/\n"), (".ignore", "old/\n"), ("daily.cron", "set -e\nmake\n")]);
    found.iter().chain(&passed).for_each(|name| sandbox.write(name, TABLE));
    sandbox.commit();
    sandbox.write("module/.git", "gitdir: ../.git/modules/module\n");
    let files = |words: &str| column(&sandbox.run(words).ok().json(), "schedules", "file");
    assert_eq!(files("audit --format json"), found);
    assert_eq!(
        files("audit tests tests/crontab daily.cron/../out --format json"),
        ["tests/crontab", "out/crontab"]
    );
    sandbox.run("audit absent").exits(2).shown(&seen);
    sandbox.run("audit .gitignore").ok().shown(&seen);
}

#[test]
fn a_file_that_cant_be_parsed_is_a_finding_and_hides_no_other() {
    let sandbox = holding(&[
        (WORKFLOW, &workflow("0 0 31 2 *")),
        ("render.yaml", "services: [\n"),
        ("vercel.json", "{\n\"crons\": [}"),
        ("other.yaml", "not: [ours\n"),
    ]);
    sandbox.write("serverless.yml", b"# caf\xe9\n");
    sandbox.write("utf16/crontab", TABLE.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let result = sandbox.run("audit --format json").exits(1).says("UTF-16").json();
    assert_eq!(
        column(&result, "findings", "file"),
        [WORKFLOW, "render.yaml", "serverless.yml", "utf16/crontab", "vercel.json"]
    );
    assert_eq!(column(&result, "findings", "code")[1..], ["unreadable"; 4]);
}

#[test]
fn a_template_is_passed_over_with_a_note() {
    let seen = transcript!();
    for (name, text) in [(WORKFLOW, format!("{{% if nightly %}}\n{}{{% endif %}}\n", workflow("0 9 * * *"))), (WORKFLOW, workflow("'{{ cookiecutter.when }}'")), ("serverless.yml", "functions: {f: {events: [{schedule: '${self:custom.when}'}]}}".to_owned()), ("a.yaml", "Resources:\n  A:\n    Type: AWS::Events::Rule\n    Properties:\n      ScheduleExpression: !Ref When\n".to_owned()), ("a.timer", "[Timer]\nOnCalendar={{ when }}\n".to_owned()), ("crontab", format!("{TABLE}${{WHEN}} run\n"))] {
        holding(&[(name, &text)]).run("audit").ok().shown(&seen);
    }
}
