//! Reading `schedules.yaml`.

use serde_json::Value;

use crate::harness::{Sandbox, Transcript, transcript};

const HEAD: &str = "project: shop\ntimezone: Asia/Seoul\nbackends:\n  render:\n    service: {runtime: python, buildCommand: make}\n";
const JOB: &str = "jobs:\n  report:\n    description: 주간 보고\n    schedule: mon 09:00\n    command: |\n      one\n      two\n";

fn errors(spec: impl AsRef<[u8]>) -> Vec<Value> {
    let sandbox = Sandbox::new();
    sandbox.write("schedules.yaml", spec);
    sandbox.run("apply --yes").exits(2);
    assert_eq!(sandbox.files(".").len(), 1, "nothing is written");
    sandbox.run("validate --format json").exits(2).json()["errors"].as_array().unwrap().clone()
}

fn refused(seen: &Transcript, spec: impl AsRef<[u8]>) {
    let sandbox = Sandbox::new();
    sandbox.write("schedules.yaml", spec);
    sandbox.run("apply --yes").exits(2).shown(seen);
    assert_eq!(sandbox.files(".").len(), 1, "nothing is written");
}

fn rendered(spec: impl AsRef<[u8]>) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("schedules.yaml", spec);
    sandbox.run("apply --yes").ok();
    sandbox.read("render.yaml")
}

#[test]
fn every_fault_is_reported_at_once_with_its_line_and_a_way_to_mend_it() {
    let jobs = "jobs:
  a:
    schedul: mon 09:00
    command: x
  b:
    schedule: 0 0 30 2 *
    timezone: IST
    timeout: soon
    catch_up: all
    command: x
  c:
    schedule: daily 09:00
    backends: [rendr]
";
    refused(&transcript!(), format!("{HEAD}{jobs}"));
}

#[test]
fn a_key_that_a_backend_cannot_honour_names_job_key_and_backend_and_null_clears_it() {
    let seen = transcript!();
    let spec = format!("{HEAD}defaults: {{catch_up: all}}\n{JOB}");
    refused(&seen, &spec);
    assert_eq!(
        rendered(spec + "    overrides: {render: {catch_up: null}}\n"),
        rendered(format!("{HEAD}{JOB}"))
    );
}

#[test]
fn defaults_anchors_and_overrides_merge_by_key() {
    let layers = "x-base: &base {schedule: mon 09:00, command: base}
defaults: {env: {A: default, B: default, C: default, D: default}}
jobs:
  report:
    <<: *base
    env: {B: job, C: job, D: null}
    overrides: {render: {command: special, env: {C: override}}}
";
    let flat =
        "jobs: {report: {schedule: mon 09:00, command: special, env: {A: default, B: job, C: override}}}";
    assert_eq!(rendered(format!("{HEAD}{layers}")), rendered(format!("{HEAD}{flat}")));
}

#[test]
fn a_spec_gives_the_same_result_however_it_is_saved_or_typed() {
    let clean = format!("{HEAD}{JOB}");
    let wanted = rendered(&clean);
    for saved in [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.trim_end().to_owned(),
        format!("---\n{clean}\n\n...\n"),
        clean.replace("mon 09:00", "  Monday\t9:00  "),
        clean.replace("Asia/Seoul", "asia/seoul # here"),
        clean.replace("mon 09:00", "0 9 * * MON"),
    ] {
        assert_eq!(rendered(&saved), wanted, "{saved}");
    }
}

#[test]
fn a_spec_that_is_ambiguous_gets_a_message_that_names_the_cause() {
    let seen = transcript!();
    let clean = format!("{HEAD}{JOB}");
    refused(&seen, clean.replace("    schedule", "\tschedule"));
    refused(&seen, clean.replace("mon 09:00", "*/5 * * * *"));
    refused(&seen, clean.replace("mon 09:00", "@daily"));
    refused(&seen, clean.replace("mon 09:00", "'@reboot'"));
    refused(&seen, format!("{clean}  report: {{schedule: tue 09:00, command: x}}\n"));
    refused(&seen, clean.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    refused(&seen, [HEAD.as_bytes(), b"# \xc7\xd1\n"].concat());
    refused(&seen, clean.replace("project: ", "project:\u{a0}"));
    refused(&seen, format!("```yaml\n{clean}```\n"));
    refused(&seen, "");
    refused(&seen, format!("{HEAD}jobs:\n"));
    refused(&seen, format!("version: 2\n{clean}"));
}

#[test]
fn a_command_that_yaml_would_cut_short_is_refused() {
    let seen = transcript!();
    let spec =
        |command: &str| format!("{HEAD}jobs:\n  j:\n    schedule: mon 09:00\n    command: {command}\n");
    refused(&seen, spec("post --to \"the #ops room\""));
    refused(&seen, spec("[ -f due ] && ./job"));
    assert!(rendered(spec("post \"it's\" # why")).ends_with("startCommand: post \"it's\"\n"));
    assert!(rendered(spec("|\n      post \"the #ops room\"")).contains("the #ops room"));
}

#[test]
fn one_mistake_is_one_error() {
    let job = format!("{HEAD}jobs:\n  j:\n    schedule: mon 09:00\n");
    assert_eq!(errors(format!("{job}    command: x\n  timeout: 5m\n")).len(), 1);
    assert_eq!(errors(format!("{job}    http: https://example.com/\n")).len(), 1);
}

#[test]
fn input_past_a_limit_is_refused() {
    let seen = transcript!();
    refused(&seen, format!("x-all:\n{}", "- &a x\n".repeat(60_000)));
    let laughs: String = (1..30).map(|n| format!("x-{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    refused(&seen, format!("x-0: &a0 [x]\n{laughs}"));
    refused(&seen, format!("x-deep: {}", "[".repeat(100_000)));
    refused(&seen, format!("{HEAD}jobs:\n{}", (0..20_001).map(|n| format!("  j{n}:\n")).collect::<String>()));
    refused(&seen, vec![b'#'; (32 << 20) + 1]);
}

#[test]
fn a_secret_put_in_the_spec_by_mistake_is_not_repeated() {
    for mistake in [
        "secrets: [TOKEN=s3cr3t]",
        "secrets: {TOKEN: s3cr3t}",
        "notify: {on_failure: {webhook_env: 'https://hooks.example.com/s3cr3t'}}",
        "notify: {on_failure: {webhook: 'https://hooks.example.com/s3cr3t'}}",
        "secrets: [TOKEN]\n    env: {TOKEN: s3cr3t}",
        "lock: {url_env: 'postgres://me:s3cr3t@db/x', at_most_for: 5m}",
    ] {
        let sandbox = Sandbox::with_spec(&format!("{HEAD}{JOB}    {mistake}\n"));
        for format in ["text", "json", "markdown"] {
            sandbox.run(&format!("validate --format {format}")).exits(2).never_says("s3cr3t");
        }
    }
}

#[test]
fn the_spec_is_found_above_and_its_paths_start_at_its_own_folder() {
    let seen = transcript!();
    let sandbox = Sandbox::with_spec(&format!("{HEAD}{JOB}"));
    sandbox.write("app/models/keep", "");
    assert!(
        sandbox
            .command("apply --yes")
            .current_dir(sandbox.path("app/models"))
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(sandbox.read("render.yaml").contains("shop-report"));
    Sandbox::new().run("diff").exits(2).shown(&seen);
    sandbox.run("diff --backend rendr").exits(2).shown(&seen);
}

#[test]
fn two_jobs_or_backends_that_make_one_resource_are_an_error() {
    let seen = transcript!();
    refused(
        &seen,
        format!(
            "{HEAD}{JOB}  other: {{schedule: tue 09:00, command: x, overrides: {{render: {{name: shop-report}}}}}}\n"
        ),
    );
    refused(
        &seen,
        format!("{HEAD}  staging: {{type: render, service: {{runtime: python, buildCommand: make}}}}\n{JOB}"),
    );
}

#[test]
fn another_tools_key_is_answered_with_ours() {
    let seen = transcript!();
    for theirs in ["cron", "tz", "concurrencyPolicy"] {
        refused(&seen, format!("{HEAD}{JOB}    {theirs}: x\n"));
    }
}

#[test]
fn a_schedule_may_end_in_the_jobs_zone_and_no_other() {
    let seen = transcript!();
    let spec = |schedule| format!("{HEAD}{}", JOB.replace("mon 09:00", schedule));
    for schedule in ["매주 월요일 오전 9시", "Mon 09:00 KST (Asia/Seoul) = Mon 00:00 UTC"] {
        assert_eq!(rendered(spec(schedule)), rendered(spec("mon 09:00")));
    }
    refused(&seen, spec("mon 9am UTC"));
}
