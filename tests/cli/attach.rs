//! Owning only the schedule of a hand-written workflow or Render service.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Sandbox, repository, transcript, yaml};
use crate::{github, render};

const WORKFLOW: &str = ".github/workflows/report.yml";
const BLUEPRINT: &str = "render.yaml";
const NO_JOBS: &str = "project: p\ntimezone: UTC\nbackends: {github: , render: }\njobs: {}\n";
const SERVICES: &str = "services:\n  - type: cron\n    name: digest # ours\n    schedule: '0 22 * * 1-5' # early\n    \
    startCommand: ./digest\n";

fn on_github(keys: &str) -> String {
    github::spec("", &format!("{keys}, overrides: {{github: {{attach: {WORKFLOW}}}}}"))
}

fn on_render(keys: &str) -> String {
    render::spec("", &format!("{{j: {{{keys}, overrides: {{render: {{attach: digest}}}}}}}}"))
}

/// An apply ends by reading back what it wrote, and fails on any drift.
#[track_caller]
fn apply(sandbox: &Sandbox, spec: &str, file: &str) -> Value {
    sandbox.spec(spec);
    sandbox.run("apply --yes").ok();
    yaml(&sandbox.read(file))
}

/// A text as Unix and as Windows save it.
fn savings(text: &str) -> [String; 2] {
    [text.to_owned(), format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))]
}

#[test]
fn the_wrong_weekday_is_mended_and_the_rest_keeps_its_bytes() {
    let seen = transcript!();
    let original = fs::read_to_string(repository("tests/samples/workflows/wrong-weekday.yml")).unwrap();
    let sandbox = Sandbox::with_spec(&on_github("schedule: weekdays 07:00"));
    sandbox.write(WORKFLOW, &original);
    sandbox
        .run("apply --yes")
        .ok()
        .shown(&seen)
        .says("0 22 * * 1-5")
        .never_says("report.py")
        .never_says("warning");
    let old = "    - cron: '0 22 * * 1-5'\n";
    let new = "    # schedplan:v1 p/github/j attached (only the schedule is generated: edit it in the spec)\n    \
        # Mon-Fri 07:00 KST (Asia/Seoul) = Sun-Thu 22:00 UTC\n    - cron: \"0 22 * * 0-4\"\n";
    assert_eq!(sandbox.read(WORKFLOW), original.replace(old, new));

    sandbox.edit(WORKFLOW, "report.py", "other.py");
    sandbox.edit(WORKFLOW, "\"0 22 * * 0-4\"", "0 22 * * 0-4");
    sandbox.run("check").ok();
    sandbox.edit(WORKFLOW, "0-4", "0-5");
    sandbox.run("check").exits(1);
    sandbox.run("destroy --yes").ok();
    let rest = original.replace(old, "").replace("  schedule:\n", "").replace("report.py", "other.py");
    assert_eq!(sandbox.read(WORKFLOW), rest);
}

#[test]
fn every_spelling_of_on_takes_a_schedule_and_gives_it_back() {
    let (push, both) = (json!({"push": null}), json!({"push": null, "fork": null}));
    let dispatch = json!({"workflow_dispatch": null});
    // The spelling, the other events, and whether removing the job restores the bytes.
    for (on, events, restored) in [
        ("on: push", &push, true),
        ("on:   'push' # why", &push, true),
        ("\"on\": [push, fork]", &both, true),
        ("'on' :\n  push", &push, true),
        ("on:\n    push:\n\n    fork: # why\n", &both, true),
        ("on: {push: , fork: null}", &both, true),
        ("on: {push: {branches: [main]}}", &json!({"push": {"branches": ["main"]}}), true),
        ("on:\n- push # why\n- fork", &both, false),
        ("on:\n  - push\n  - schedule", &push, false),
        ("on: [push, # why\n  fork]", &both, false),
        (
            "on:\n  schedule:\n  - cron: 0 1 * * *\n  # why\n  - cron: 0 2 * * *\n  - {cron: 0 3 * * *}\n  push:",
            &push,
            false,
        ),
        ("on:\n  push:\n  schedule: [{cron: 0 1 * * *}] # why", &push, false),
        ("on:\n  schedule: []\n  push:", &push, false),
        ("on:\n  push:\n  schedule: # why", &push, false),
        ("on: {schedule: [{cron: 0 1 * * *, timezone: Asia/Tokyo}], push: {}}", &json!({"push": {}}), false),
        ("on:\n  schedule:\n    - cron: 0 1 * * *", &json!({}), false),
        ("on: {schedule: [{cron: 0 1 * * *}]}", &json!({}), false),
        ("on:", &json!({}), false),
    ] {
        let [unix, _] = savings(&format!("name: a\n{on}\njobs: {{a: 1}}\n"));
        let [_, windows] = savings(&format!("name: a\njobs: {{a: 1}}\n{on}\n"));
        for original in [unix, windows] {
            let sandbox = Sandbox::new();
            sandbox.write(WORKFLOW, &original);
            for (schedule, crons) in [("0 8-18 * * 1-5", 2), ("mon 09:00", 1)] {
                let mut workflow = apply(&sandbox, &on_github(&format!("schedule: {schedule}")), WORKFLOW);
                let entries = workflow["on"].as_object_mut().unwrap().remove("schedule").unwrap();
                assert_eq!(entries.as_array().unwrap().len(), crons, "{original}");
                assert_eq!(workflow, json!({"name": "a", "on": events, "jobs": {"a": 1}}), "{original}");
            }
            let left = apply(&sandbox, NO_JOBS, WORKFLOW);
            let now = sandbox.read(WORKFLOW);
            assert_eq!(now.contains("# why"), original.contains("# why"), "{now}");
            if restored {
                assert_eq!(now, original);
            } else {
                assert_eq!(&left["on"], if *events == json!({}) { &dispatch } else { events }, "{now}");
                assert!(!now.contains("schedplan:v"), "{now}");
            }
        }
    }
}

#[test]
fn a_comment_beside_a_replaced_entry_stays() {
    for text in
        savings("on:\n  schedule:\n  - cron: '0 7 * * 1'  # ask Ops: # 7\n  - {cron: 0 8 * * 2} # second\n")
    {
        let sandbox = Sandbox::new();
        sandbox.write(WORKFLOW, &text);
        for hour in [1, 2] {
            let spec = on_github(&format!("schedule: [mon 0{hour}:00, tue 05:30], timezone: UTC"));
            apply(&sandbox, &spec, WORKFLOW);
            let now = sandbox.read(WORKFLOW);
            let entries: Vec<_> = now.lines().filter(|line| line.contains("cron")).collect();
            let first = format!("  - cron: \"0 {hour} * * 1\"  # ask Ops: # 7");
            assert_eq!(entries, [&first, "  - cron: \"30 5 * * 2\" # second"]);
        }
    }
}

#[test]
fn an_entry_that_the_workflow_tests_for_is_replaced_only_after_the_test() {
    for step in
        ["if: github.event.schedule == 'CRON'", "run: test \"${{ github.event.schedule }}\" = \"CRON\""]
    {
        let workflow = |cron| {
            let step = step.replace("CRON", cron);
            format!("on:\n  schedule:\n  - cron: 0 22 * * 0\njobs:\n  a:\n    steps:\n    - {step}\n")
        };
        let sandbox = Sandbox::with_spec(&on_github("schedule: weekdays 07:00"));
        sandbox.write(WORKFLOW, workflow("0 22 * * 0"));
        sandbox.run("apply --yes").exits(2).says("for `0 22 * * 0`").says("is `0 22 * * 0-4`");
        assert_eq!(sandbox.read(WORKFLOW), workflow("0 22 * * 0"));
        sandbox.write(WORKFLOW, workflow("0 22 * * 0-4"));
        sandbox.run("apply --yes").ok();
        sandbox.run("destroy --yes").ok();
    }
}

#[test]
fn a_workflow_in_json_takes_a_schedule() {
    let sandbox = Sandbox::new();
    for on in [r#""push""#, r#"["push"]"#, r#"{"push":null}"#] {
        sandbox.write(WORKFLOW, format!(r#"{{"on":{on},"jobs":{{}}}}"#));
        let workflow = apply(&sandbox, &on_github("schedule: mon 09:00"), WORKFLOW);
        assert_eq!(workflow["on"], json!({"push": null, "schedule": [{"cron": "0 0 * * 1"}]}));
    }
}

#[test]
fn a_disabled_job_has_no_schedule_and_keeps_its_workflow() {
    let sandbox = Sandbox::new();
    sandbox.write(WORKFLOW, "on: push\njobs: {}\n");
    let enabled = apply(&sandbox, &on_github("schedule: mon 09:00"), WORKFLOW);
    let first = sandbox.read(WORKFLOW);
    assert_eq!(apply(&sandbox, &on_github("schedule: mon 09:00, enabled: false"), WORKFLOW)["on"], "push");
    assert_eq!(apply(&sandbox, &on_github("schedule: mon 09:00"), WORKFLOW), enabled);
    assert_eq!(sandbox.read(WORKFLOW), first);
}

#[test]
fn a_service_gets_its_schedule_and_the_rest_keeps_its_bytes() {
    let seen = transcript!();
    let sandbox = Sandbox::new();
    sandbox.write(BLUEPRINT, SERVICES);
    apply(&sandbox, &on_render("schedule: weekdays 07:00"), BLUEPRINT);
    let new = "    # schedplan:v1 p/render/j attached (only the schedule is generated: edit it in the spec)\n    \
        # Mon-Fri 07:00 KST (Asia/Seoul) = Sun-Thu 22:00 UTC\n    schedule: \"0 22 * * 0-4\"";
    assert_eq!(sandbox.read(BLUEPRINT), SERVICES.replace("    schedule: '0 22 * * 1-5'", new));
    sandbox.spec(NO_JOBS);
    sandbox.run("apply --yes").ok().warned(&seen).never_says("./digest");
    assert_eq!(sandbox.read(BLUEPRINT), SERVICES.replace("'0 22 * * 1-5'", "\"0 22 * * 0-4\""));
}

#[test]
fn every_shape_of_service_takes_a_schedule() {
    for services in [
        "services:\n- schedule: \"0 1 * * *\"\n  type: cron\n  name: digest\n",
        "services:\n  - {schedule: 0 1 * * *, type: cron, name: digest}\n",
        "services: [{type: cron, name: digest, schedule: \"0 1 * * *\"}]\n",
        "services:\n  - type: cron\n    name: digest\n    schedule: >-\n      0 1 * * *\n",
        "services:\n  - type: cron\n    name: digest\n",
        "services:\n  - type: cron\n    schedule:\n    name: digest\n",
    ] {
        for original in savings(services) {
            let sandbox = Sandbox::new();
            sandbox.write(BLUEPRINT, &original);
            let expected =
                json!({"services": [{"type": "cron", "name": "digest", "schedule": "0 23 * * 0"}]});
            apply(&sandbox, &on_render("schedule: mon 09:00"), BLUEPRINT);
            assert_eq!(apply(&sandbox, &on_render("schedule: mon 08:00"), BLUEPRINT), expected);
            assert_eq!(apply(&sandbox, NO_JOBS, BLUEPRINT), expected);
            assert!(!sandbox.read(BLUEPRINT).contains('#'), "{}", sandbox.read(BLUEPRINT));
        }
    }
}

#[test]
fn a_schedule_that_a_service_inherits_is_set_on_it_alone() {
    let sandbox = Sandbox::new();
    sandbox.write(
        BLUEPRINT,
        "services:\n- &base {type: cron, name: a, schedule: 0 1 * * *}\n- <<: *base\n  name: digest\n",
    );
    let services = &apply(&sandbox, &on_render("schedule: mon 09:00"), BLUEPRINT)["services"];
    assert_eq!([0, 1].map(|at| &services[at]["schedule"]), ["0 1 * * *", "0 0 * * 1"]);
}

#[test]
fn a_job_moves_between_owning_the_whole_and_the_schedule() {
    let keys = "schedule: mon 09:00, command: ./job, overrides:";
    let whole_service = format!("{{j: {{{keys} {{render: {{name: digest}}}}}}}}");
    for (file, whole, attached) in [
        (
            WORKFLOW,
            github::spec("", &format!("{keys} {{github: {{name: report}}}}")),
            on_github("schedule: mon 08:00"),
        ),
        (
            BLUEPRINT,
            render::spec("service: {runtime: docker}", &whole_service),
            on_render("schedule: mon 08:00"),
        ),
    ] {
        let sandbox = Sandbox::new();
        apply(&sandbox, &whole, file);
        apply(&sandbox, &attached, file);
        let text = sandbox.read(file);
        assert!(text.contains("./job") && text.contains("0 23 * * 0") && !text.contains("09:00"), "{text}");
        sandbox.spec(&whole);
        sandbox.run("apply --yes").exits(2).says("--adopt");
        apply(&sandbox, NO_JOBS, file);
        assert!(sandbox.read(file).contains("./job"));
    }
}

#[test]
fn what_cant_be_attached_is_refused_and_nothing_is_written() {
    let seen = transcript!();
    let (weekly, workflow) = ("schedule: mon 09:00", "on: push\n");
    let theirs = "# schedplan:v1 q/github/j attached\non: push\n";
    for (spec, file, text) in [
        (on_github("schedule: last day 09:00"), WORKFLOW, workflow),
        (on_github("schedule: mon 09:00, retry: {attempts: 2}"), WORKFLOW, workflow),
        (on_github(weekly).replace("report", "reprot"), WORKFLOW, workflow),
        (on_github(weekly).replace(".github/", ""), WORKFLOW, workflow),
        (on_github(weekly), WORKFLOW, "true: push\n"),
        (on_github(weekly), WORKFLOW, "on:\n\tpush:\n"),
        (on_github(weekly), WORKFLOW, "on: [{push: 1}]\n"),
        (on_github(weekly), WORKFLOW, "on: {schedule: {cron: x}}\n"),
        (on_github(weekly), WORKFLOW, "on: &a {push: 1}\nx: *a\n"),
        (on_github(weekly), WORKFLOW, theirs),
        (on_render("schedule: 0 8-18 * * 1-5"), BLUEPRINT, SERVICES),
        (on_render("schedule: mon 09:00, enabled: false"), BLUEPRINT, SERVICES),
        (on_render(weekly).replace("digest", "digets"), BLUEPRINT, SERVICES),
        (on_render(weekly), BLUEPRINT, "services: [{type: web, name: digest}]"),
    ] {
        let sandbox = Sandbox::with_spec(&spec);
        sandbox.write(file, text);
        sandbox.run("apply --yes --adopt").exits(2).warned(&seen);
        assert_eq!(sandbox.read(file), text);
    }
}
