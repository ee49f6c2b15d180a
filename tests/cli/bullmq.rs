//! The `bullmq` backend's module, as text. The second suite runs it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::conformance;
use crate::conformance::Subject;
use crate::harness::{Sandbox, transcript, yaml};

const MODULE: &str = "schedulers.mjs";

/// The module's `jobs`. Without its comments, that literal is YAML too.
fn jobs_in(module: &str) -> Vec<Value> {
    let array = module.split_once("\nexport const jobs = ").unwrap().1.split_once("\n];").unwrap().0;
    let code: Vec<_> = array.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    yaml(&format!("{} ]", code.join("\n"))).as_array().unwrap().clone()
}

struct Module;

impl Subject for Module {
    fn start(_: &mut Sandbox) -> Self {
        Self
    }

    fn options(&self, _: &Sandbox, project: &str) -> Value {
        json!({"type": "bullmq", "path": format!("src/{project}.mjs")})
    }

    fn action(&self, text: &str) -> Value {
        json!({"enqueue": {"queue": "work", "data": {"text": text}}})
    }

    fn delivered(&self, sandbox: &Sandbox, project: &str, job: &str) -> Option<String> {
        let jobs = jobs_in(sandbox.files("src").get(&format!("{project}.mjs"))?);
        Some(jobs.iter().find(|it| it["job"] == job)?["data"]["text"].as_str()?.to_owned())
    }

    fn holdings(&self, sandbox: &Sandbox) -> BTreeMap<String, String> {
        sandbox.files("src")
    }

    fn add_others(&self, sandbox: &Sandbox) {
        sandbox.write("src/worker.mjs", "export const theirs = 1;\r\n");
    }

    fn edit_by_hand(&self, sandbox: &Sandbox, project: &str, job: &str) {
        let id = format!("\"{project}-{job}\": \"");
        sandbox.edit(format!("src/{project}.mjs"), &id, &format!("{id}7,"));
    }
}

conformance!(conforms, Module);

/// The project `shop`, with these lines under `jobs`.
fn spec(jobs: &str) -> String {
    let defaults = "schedule: daily 07:00, enqueue: {queue: push}";
    format!(
        "project: shop\ntimezone: Asia/Seoul\nbackends: {{bullmq: }}\ndefaults: {{{defaults}}}\njobs: {{{jobs}}}\n"
    )
}

fn applied(jobs: &str) -> Sandbox {
    let sandbox = Sandbox::with_spec(&spec(jobs));
    sandbox.run("apply --yes").ok();
    sandbox.run("check").ok();
    sandbox
}

#[test]
fn a_job_carries_its_zone_start_data_and_options() {
    let seen = transcript!();
    let mut sandbox = applied(
        "morning: {schedule: 'weekdays 08:00,12:30', start: 2027-03-01, enqueue: {name: greet, data: {n: 1.0, 'a b': [x]}},
          retry: {attempts: 3, delay: 30s, backoff: exponential}, overrides: {bullmq: {priority: 2, keep_failed: 50}}},
         off: {enabled: false}",
    );
    sandbox.at("2027-01-01T00:00:00Z");
    let jobs = jobs_in(&sandbox.read(MODULE));
    assert_eq!(
        jobs[0],
        json!({
            "job": "morning",
            "queue": "push",
            "schedulers": {"shop-morning": "0 8 * * 1-5", "shop-morning~2": "30 12 * * 1-5"},
            "tz": "Asia/Seoul",
            "startDate": "2027-02-28T14:59:59Z",
            "name": "greet",
            "data": {"n": 1, "a b": ["x"]},
            "opts": {"attempts": 3, "backoff": {"type": "exponential", "delay": 30000}, "priority": 2, "removeOnFail": 50},
        })
    );
    assert_eq!(jobs[1]["schedulers"], json!({}));
    sandbox.run("explain morning").ok().shown(&seen).says("30 12 * * 1-5");
}

#[test]
fn a_hand_edit_anywhere_in_the_module_is_drift() {
    let sandbox = applied("a: {}, b: {description: 'schedplan:v1 shop/bullmq/a'}");
    let clean = sandbox.read(MODULE);
    let start = clean.find("  // schedplan:v1 shop/bullmq/a").unwrap();
    let section = &clean[start..clean.find("  // schedplan:v1 shop/bullmq/b").unwrap()];
    for edited in [
        clean.replace("20_000", "1"),
        clean.replace(section, &section.repeat(2)),
        clean.replace(section, "") + section,
        clean.replace(section, &format!("{section}  {{ job: \"mine\" }},\n")),
        clean.replace("export const jobs", "const jobs"),
        clean.replacen("  },\n", "", 1),
        clean.split_once('\n').unwrap().1.to_owned(),
        clean[..start + 100].to_owned(),
    ] {
        sandbox.write(MODULE, &edited);
        sandbox.run("check").exits(1);
        sandbox.run("apply --yes").ok();
        assert_eq!(sandbox.read(MODULE), clean);
    }
    sandbox.write(MODULE, format!("\u{feff}{}", clean.replace('\n', "\r\n").trim_end()));
    sandbox.run("check").ok();
}

#[test]
fn a_file_in_the_way_needs_adopt_and_another_projects_is_never_taken() {
    let seen = transcript!();
    let sandbox = Sandbox::with_spec(&spec("a: {}"));
    sandbox.write(MODULE, "export const mine = 1;\n");
    sandbox.run("apply --yes").exits(2).warned(&seen);
    assert_eq!(sandbox.read(MODULE), "export const mine = 1;\n");
    sandbox.run("apply --yes --adopt").ok();

    let theirs = sandbox.read(MODULE);
    sandbox.edit("schedules.yaml", "project: shop", "project: other");
    sandbox.run("apply --yes --adopt").exits(2).shown(&seen);
    sandbox.run("destroy --yes").exits(2).says("would go on running");
    sandbox.edit("schedules.yaml", "project: other", "project: other\nwas: []");
    sandbox.run("destroy --yes").ok();
    assert_eq!(sandbox.read(MODULE), theirs);
}

#[test]
fn a_module_that_cant_be_read_or_written_is_an_error_and_the_next_apply_converges() {
    let sandbox = Sandbox::with_spec(&spec("a: {}").replace("bullmq: ", "bullmq: {path: src/jobs.mjs}"));
    sandbox.write("src/jobs.mjs/file", "");
    sandbox.run("apply --yes").exits(2).says("can't read").never_says("to add");
    sandbox.sh("rm -r src/jobs.mjs").ok();
    // A limit on a file's size stands for a full disk.
    let full = format!(
        "trap '' XFSZ; ulimit -f 1; exec {} apply --yes",
        crate::harness::quote(env!("CARGO_BIN_EXE_schedplan"))
    );
    sandbox.sh(&full).exits(2).says("can't write").says("Done: nothing");
    assert_eq!(sandbox.files("src"), BTreeMap::new());
    sandbox.run("apply --yes").ok();
    sandbox.run("check").ok();
}

#[test]
fn removing_the_module_warns_that_redis_keeps_its_schedulers() {
    let seen = transcript!();
    let sandbox = applied("a: {}");
    sandbox.init_git();
    sandbox.run("destroy").exits(2).warned(&seen);
    sandbox.commit();
    sandbox.edit("schedules.yaml", "bullmq: ", "bullmq: {path: moved.mjs}");
    sandbox.run("diff").ok().warned(&seen);

    sandbox.spec(&spec(""));
    sandbox.run("apply --yes").ok().never_says("bullmq-keeps-running");
    assert!(jobs_in(&sandbox.read(MODULE)).is_empty());
}

#[test]
fn what_bullmq_cant_do_is_refused() {
    let seen = transcript!();
    for keys in [
        "command: ./push",
        "enqueue: {queue: 'a:b'}",
        "enqueue: {data: {id: [9007199254740993]}}",
        "timezone: Australia/Lord_Howe",
        "timezone: Pacific/Chatham",
        "timeout: 1m",
        "overlap: forbid",
        "schedule: ['last day 09:00', 'last fri 09:00']",
        "overrides: {bullmq: {priority: 2097152}}",
    ] {
        let sandbox = Sandbox::with_spec(&spec(&format!("a: {{{keys}}}")));
        sandbox.run("apply --yes").exits(2).shown(&seen);
        assert!(!sandbox.path(MODULE).exists());
    }
    let options = "bullmq: {path: jobs.ts, url_env: 'redis://me:hunter2@db', prefix: ''}";
    let sandbox = Sandbox::with_spec(&spec("").replace("bullmq: ", options));
    sandbox.run("validate").exits(2).shown(&seen);
    sandbox.spec(&spec("").replace("bullmq: ", "bullmq: {url_env: 'redis://me:hunter2@db'}"));
    sandbox.run("validate").exits(2).never_says("hunter2");
}

#[test]
fn only_a_clock_change_that_bullmq_gets_wrong_earns_a_warning() {
    let seen = transcript!();
    let mut sandbox = Sandbox::with_spec(&spec(
        "once: {schedule: '01:30,02:30', timezone: America/New_York},
         often: {schedule: every 15m, timezone: America/New_York},
         crowded: {schedule: '02:00,02:30', timezone: America/New_York},
         doubled: {schedule: '02:30,03:00,03:30', timezone: America/New_York},
         midnight: {schedule: '00:30', timezone: America/Santiago}",
    ));
    let outcome = sandbox.at("2027-01-01T00:00:00Z").run("validate").exits(2).shown(&seen);
    let outcome = outcome
        .says("`crowded`: bullmq skips this run on 2027-03-14")
        .says("may skip this run on 2027-09-05");
    outcome.never_says("`once`").never_says("`often`");

    // BullMQ 6.9 gives 01:00 UTC, the second midnight, as the first run of `daily` and of `sundays`.
    sandbox.spec(&spec(
        "daily: {schedule: '00:00', timezone: Atlantic/Azores},
         sundays: {schedule: '0 * * * 0', timezone: Atlantic/Azores},
         hourly: {schedule: every 1h, timezone: Atlantic/Azores}",
    ));
    let outcome = sandbox.at("2027-10-01T00:00:00Z").run("validate").exits(2).never_says("`hourly`");
    outcome
        .shown(&seen)
        .says("`daily`: bullmq runs this late, when its time comes round again, on 2027-10-31")
        .says("`sundays`: bullmq skips the runs of the repeated hour on 2027-10-31");
}

#[test]
fn status_needs_the_url_and_trigger_needs_a_module_that_is_up_to_date() {
    let seen = transcript!();
    let mut sandbox = applied("a: {}");
    sandbox.at("2027-01-01T00:00:00Z");
    sandbox.run("status").shown(&seen);
    sandbox.set("REDIS_URL", "me:hunter2").run("status").shown(&seen).never_says("hunter2");

    sandbox.program("node", r#"echo "$*" > ran; echo added job 7"#);
    sandbox.run("trigger a --yes").ok().shown(&seen);
    assert!(sandbox.read("ran").ends_with("schedulers.mjs --trigger a\n"));
    sandbox.program("node", "true");
    sandbox.run("trigger a --yes").exits(2).shown(&seen);
    sandbox.edit(MODULE, "data: {}", "data: { mine: 1 }");
    sandbox.run("trigger a --yes").exits(2).shown(&seen);
}

#[test]
fn the_hybrid_example_is_up_to_date_and_applies() {
    let mut sandbox = Sandbox::new();
    sandbox.copy("examples/hybrid");
    sandbox.run("check --strict").ok();
    let cloud = crate::harness::cloud_scheduler::Cloud::start(&mut sandbox);
    sandbox.edit("schedules.yaml", "my-project", "demo");
    sandbox.run("apply --yes").ok().says("Plan: 1 to add, 0 to change");
    assert_eq!(cloud.job("hybrid-report")["schedule"], "0 6 * * *");
}
