//! The Render backend: our services in the user's Blueprint.

mod sync;

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::conformance::Subject;
use crate::harness::{Sandbox, repository, transcript, yaml};

const FILE: &str = "render.yaml";
const PYTHON: &str = "service: {runtime: python, buildCommand: make}";
const JOB: &str = "{j: {schedule: mon 09:00, command: ./job}}";

/// A spec from the inside of two flow maps: the backend's options, and `jobs`.
pub fn spec(options: &str, jobs: &str) -> String {
    format!("project: p\ntimezone: Asia/Seoul\nbackends:\n  render: {{{options}}}\njobs: {jobs}\n")
}

fn applied(options: &str, jobs: &str) -> (Sandbox, Value) {
    let sandbox = Sandbox::with_spec(&spec(options, jobs));
    sandbox.init_git();
    sandbox.run("apply --yes").ok();
    sandbox.run("check").ok();
    let service = yaml(&sandbox.read(FILE))["services"][0].clone();
    (sandbox, service)
}

fn service(sandbox: &Sandbox, name: &str) -> Option<Value> {
    let all = yaml(&fs::read_to_string(sandbox.path(FILE)).ok()?);
    all["services"].as_array()?.iter().find(|service| service["name"] == name).cloned()
}

/// A Blueprint whose list is in block style or in brackets, of native or of Docker services.
struct Render<const FLOW: bool, const DOCKER: bool>;

impl<const FLOW: bool, const DOCKER: bool> Subject for Render<FLOW, DOCKER> {
    fn start(sandbox: &mut Sandbox) -> Self {
        if FLOW {
            sandbox.write(FILE, "{services: []}\n");
        }
        Self
    }

    fn options(&self, _: &Sandbox, _: &str) -> Value {
        let native = json!({"runtime": "python", "buildCommand": "make"});
        json!({"type": "render", "service": if DOCKER { json!({"runtime": "docker"}) } else { native }})
    }

    fn delivered(&self, sandbox: &Sandbox, project: &str, job: &str) -> Option<String> {
        let service = service(sandbox, &format!("{project}-{job}"))?;
        let Some(words) = service["dockerCommand"].as_str() else {
            return Some(sandbox.sh(service["startCommand"].as_str()?).ok().stdout);
        };
        let words: Vec<_> = words.split(' ').collect();
        String::from_utf8(sandbox.tool(words[0]).args(&words[1..]).output().unwrap().stdout).ok()
    }

    fn holdings(&self, sandbox: &Sandbox) -> BTreeMap<String, String> {
        sandbox.files(".").into_iter().filter(|(name, _)| name.starts_with("render")).collect()
    }

    fn add_others(&self, sandbox: &Sandbox) {
        let block = "# Ours.\nservices:\n  - type: web\n    name: site\n\ndatabases:\n  - name: db\n";
        sandbox.write(FILE, if FLOW { "services: [{type: web, name: site}] # Ours.\n" } else { block });
    }

    fn edit_by_hand(&self, sandbox: &Sandbox, project: &str, job: &str) {
        let mut text = sandbox.read(FILE);
        let start = text.find(&format!("{project}/main/{job} ")).unwrap();
        let value = start + text[start..].find("schedule: \"").unwrap() + "schedule: \"".len();
        text.insert_str(value, "7,");
        sandbox.write(FILE, text);
    }
}

crate::conformance!(conformance, Render<false, false>);
crate::conformance!(conformance_in_flow_style, Render<true, false>);
crate::conformance!(conformance_with_docker, Render<false, true>);

#[test]
fn the_example_gets_a_plain_service_under_both_clocks_and_follows_a_change() {
    let sandbox = Sandbox::new();
    sandbox.copy("examples/pynews");
    sandbox.init_git();
    let original = sandbox.read(FILE);
    sandbox.run("diff").ok().says("+ crawler   Mon 09:00 KST").never_says("warning");
    sandbox.run("apply --backend render --yes").ok();
    sandbox.run("check --strict").ok();
    let added = r#"
  - # schedplan:v1 pynews/render/crawler (generated: edit the spec, then run schedplan apply)
    # Weekly RSS crawl
    type: cron
    name: pynews-crawler
    # Mon 09:00 KST (Asia/Seoul) = Mon 00:00 UTC
    schedule: "0 0 * * 1"
    runtime: python
    plan: starter
    buildCommand: pip install -r requirements.txt
    envVars:
      - key: PYTHONIOENCODING
        value: utf-8
      - key: DATABASE_URL
        fromDatabase:
          name: pynews-db
          property: connectionString
    startCommand: python manage.py crawl_news --days=7
"#;
    assert_eq!(sandbox.read(FILE), original.replace("\n# 데이터베이스", &format!("{added}\n# 데이터베이스")));

    sandbox.edit("schedules.yaml", "mon 09:00", "mon 08:00");
    sandbox.run("check").exits(1);
    sandbox.run("apply --yes").ok().says("Mon 09:00 KST → Mon 08:00 KST");
    assert_eq!(service(&sandbox, "pynews-crawler").unwrap()["schedule"], "0 23 * * 0");
    sandbox.run("destroy --yes").ok().never_says("warning");
    assert_eq!(sandbox.read(FILE), original);
}

#[test]
fn every_sample_however_it_is_saved_takes_a_job_and_gets_its_bytes_back() {
    let samples = Sandbox::new().files(repository("tests/samples/render"));
    for (name, text) in samples.iter().filter(|(name, _)| name.ends_with(".yaml")) {
        let unix = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let windows = format!("\u{feff}{}", unix.replace('\n', "\r\n"));
        for original in [text, &windows, unix.trim_end()] {
            let sandbox = Sandbox::with_spec(&spec(PYTHON, "{j: {schedule: day 1 00:30, command: ./job}}"));
            sandbox.init_git();
            sandbox.write(FILE, original);
            sandbox.run("apply --yes").ok();
            assert_eq!(service(&sandbox, "p-j").unwrap()["schedule"], "30 15 28-31 * *", "{name}");
            let now = sandbox.read(FILE);
            assert!(!original.contains('\r') || !now.replace("\r\n", "").contains('\n'), "{name}: {now:?}");
            sandbox.spec(&spec(PYTHON, "{}"));
            sandbox.run("apply --yes").ok();
            assert_eq!(sandbox.read(FILE), original, "{name}");
        }
    }
}

#[test]
fn a_file_that_schedplan_made_goes_with_its_last_job_unless_it_holds_more() {
    let (sandbox, _) = applied(PYTHON, JOB);
    let made = sandbox.read(FILE);
    sandbox.run("destroy --yes").ok();
    assert!(!sandbox.path(FILE).exists());
    sandbox.write(FILE, made + "databases: []\n");
    sandbox.run("destroy --yes").ok();
    assert_eq!(sandbox.read(FILE), "databases: []\n");
}

#[test]
fn a_formatter_or_a_crlf_checkout_is_no_drift() {
    let (sandbox, _) = applied(PYTHON, JOB);
    let text = sandbox.read(FILE).replace('"', "'").replace("\n  ", "\n").replace("make", "\"make\"");
    sandbox.write(FILE, text.replace('\n', "\r\n"));
    sandbox.run("check").ok();
}

#[test]
fn a_file_that_cant_be_read_is_never_taken_for_empty() {
    let seen = transcript!();
    let sandbox = Sandbox::with_spec(&spec(PYTHON, JOB));
    let utf16: Vec<u8> = "\u{feff}services: []\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        &b"services:\n\t- type: web\n"[..],
        b"services:\n  - key: A\n    value: s3cret: x\n",
        b"services: []\n---\nservices: []\n",
        b"services:\r  - type: web\r",
        b"services: web\n",
        b"services: []\nservices: []\n",
        b"x: &all []\nservices: *all\n",
        b"- type: web\n",
        b"# caf\xe9\n",
        &utf16,
    ] {
        sandbox.write(FILE, bytes);
        sandbox.run("diff").exits(2).shown(&seen).never_says("s3cret");
        sandbox.run("apply --yes").exits(2);
        assert_eq!(fs::read(sandbox.path(FILE)).unwrap(), bytes);
    }
}

#[test]
fn a_write_that_fails_leaves_the_file_whole_and_the_next_apply_converges() {
    let sandbox = Sandbox::with_spec(&spec(PYTHON, JOB));
    let original = format!("services: []\n{}", "# padding\n".repeat(500));
    sandbox.write(FILE, &original);
    sandbox.commit();
    // Past this limit on a file's size, a write fails as on a full disk; without the trap, the process dies.
    for trap in ["trap '' XFSZ;", ""] {
        let binary = crate::harness::quote(env!("CARGO_BIN_EXE_schedplan"));
        let outcome = sandbox.sh(&format!("{trap} ulimit -c 0; ulimit -f 2; exec {binary} apply --yes"));
        assert!(outcome.code.is_none() || outcome.exits(2).stderr.contains("can't write"));
        assert_eq!(sandbox.read(FILE), original);
    }
    sandbox.run("apply --yes").ok();
    sandbox.run("check").ok();
}

#[test]
fn applies_at_once_to_one_blueprint_lose_nothing() {
    let sandbox = Sandbox::new();
    let start = |number| {
        sandbox.write(
            format!("{number}.yaml"),
            spec(PYTHON, JOB).replace("project: p", &format!("project: p{number}")),
        );
        let mut command = sandbox.command(&format!("apply --yes --file {number}.yaml"));
        command.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null()).spawn().unwrap()
    };
    for mut child in (0..8).map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(yaml(&sandbox.read(FILE))["services"].as_array().unwrap().len(), 8);
}

#[test]
fn a_service_in_the_way_needs_adopt_and_its_values_are_masked() {
    let seen = transcript!();
    let sandbox = Sandbox::with_spec(&spec(PYTHON, JOB));
    let theirs = "services:\n  # Nightly.\n  - type: cron\n    name: p-j\n    envVars:\n      - key: A\n        value: s3cret\n  - type: web\n    name: site\n";
    sandbox.write(FILE, theirs);
    sandbox.run("apply --yes").exits(2).warned(&seen).never_says("s3cret");
    assert_eq!(sandbox.read(FILE), theirs);
    sandbox.run("apply --yes --adopt").ok().never_says("s3cret");
    let now = sandbox.read(FILE);
    assert!(now.starts_with("services:\n  # Nightly.\n  - # schedplan:v1 p/render/j"), "{now}");
    assert!(now.ends_with("./job\n  - type: web\n    name: site\n"), "{now}");
}

#[test]
fn what_adopt_must_not_take_is_refused() {
    let seen = transcript!();
    let sandbox = Sandbox::with_spec(&spec(PYTHON, JOB));
    for services in [
        "- {type: web, name: p-j}",
        "- # schedplan:v1 q/render/j\n  type: cron\n  name: p-j",
        "- # schedplan:v2 p/render/j\n  type: cron\n  name: p-j",
        "- {type: cron, name: p-j}\n- {type: cron, name: p-j}",
        "- &base {type: cron, name: p-j}\n- {<<: *base, name: other}",
    ] {
        seen.note(services);
        let original = format!("services:\n{services}\n");
        sandbox.write(FILE, &original);
        sandbox.run("apply --yes --adopt").exits(2).warned(&seen);
        assert_eq!(sandbox.read(FILE), original);
    }
}

#[test]
fn a_service_goes_to_its_environment_and_moves_with_the_option() {
    let seen = transcript!();
    let original = fs::read_to_string(repository("tests/samples/render/environments.yaml")).unwrap();
    let sandbox = Sandbox::new();
    sandbox.init_git();
    sandbox.write(FILE, &original);
    let apply = |environment: &str| {
        sandbox.spec(&spec(&format!("{PYTHON}, environment: {environment}"), JOB));
        sandbox.run("apply --yes")
    };
    let at = |pointer: &str| {
        yaml(&sandbox.read(FILE)).pointer(&format!("/projects/0/environments/{pointer}")).cloned()
    };
    apply("shop/prodution").exits(2).shown(&seen);
    apply("shop/production").ok();
    assert_eq!(at("0/services/1/name").unwrap(), "p-j");
    apply("shop/staging").ok().shown(&seen).never_says("keeps running");
    assert_eq!((at("0/services/1"), at("1/services/0/name")), (None, Some(json!("p-j"))));
    sandbox.run("destroy --yes").ok();
    assert_eq!(sandbox.read(FILE), original);
}

#[test]
fn variables_are_text_and_each_secret_has_its_source() {
    let seen = transcript!();
    let options = "service: {runtime: node, buildCommand: true, autoDeploy: no, envVars: \
        [{key: KEPT, value: true}, {key: ZIP, value: old}, {key: OWN, generateValue: yes}, {fromGroup: all}]}, \
        secrets: {A: {fromGroup: all}, B: {fromService: {name: api, type: web, envVarKey: B}}}";
    let jobs = "{j: {schedule: mon 09:00, command: ./job, env: {ZIP: 010}, secrets: [A, B, OWN, ASKED]}}";
    let mut sandbox = Sandbox::with_spec(&spec(options, jobs));
    sandbox.at("2027-01-01T00:00:00Z");
    sandbox.run("apply --yes").ok().warned(&seen);
    sandbox.run("check --strict").ok();
    sandbox.run("explain j").ok().shown(&seen);
    let service = service(&sandbox, "p-j").unwrap();
    assert_eq!((&service["buildCommand"], &service["autoDeploy"]), (&json!("true"), &json!(false)));
    let expected = json!([
        {"key": "KEPT", "value": "true"},
        {"key": "ZIP", "value": "010"},
        {"key": "OWN", "generateValue": true},
        {"fromGroup": "all"},
        {"key": "B", "fromService": {"name": "api", "type": "web", "envVarKey": "B"}},
        {"key": "ASKED", "sync": false},
    ]);
    assert_eq!(service["envVars"], expected);
}

#[test]
fn faulty_options_are_named_without_a_secrets_value() {
    let seen = transcript!();
    for (options, code) in [
        ("", 2),
        ("service: {runtime: image}", 2),
        ("service: {runtime: docker, schedule: x}", 2),
        ("service: {runtime: docker, envVars: {A: s3cret}}", 2),
        ("service: {runtime: docker}, secrets: {A: s3cret}", 2),
        ("service: {runtime: docker}, secrets: {A: {value: s3cret}}", 2),
        ("service: {runtime: docker, plan: free}", 0),
        ("service: {runtime: pyton, buildComand: make}", 0),
        ("service: {runtime: go}", 0),
    ] {
        Sandbox::with_spec(&spec(options, JOB)).run("validate").exits(code).shown(&seen).never_says("s3cret");
    }
    let long = "{j: {schedule: mon 09:00, command: ./job, timeout: 13h}}";
    Sandbox::with_spec(&spec(PYTHON, long)).run("validate").ok().shown(&seen);
}

#[test]
fn docker_gets_plain_words_or_a_script() {
    let seen = transcript!();
    let docker = "service: {runtime: docker}";
    let (sandbox, plain) = applied(docker, "{j: {schedule: mon 09:00, command: ./job --days=7}}");
    assert_eq!((&plain["dockerCommand"], plain.get("startCommand")), (&json!("./job --days=7"), None));

    sandbox.spec(&spec(
        &format!("{docker}, scripts_in_image: /app/jobs"),
        "{j: {schedule: mon 09:00, command: A=1 ./job}}",
    ));
    sandbox.run("apply --yes").ok().warned(&seen);
    assert!(sandbox.read(FILE).contains("dockerCommand: sh /app/jobs/p-j.sh "));
    assert!(sandbox.read("render-jobs/p-j.sh").ends_with("\nA=1 ./job\n"));

    sandbox.spec(&spec(docker, JOB));
    sandbox.run("apply --yes").ok().never_says("keeps running");
    assert!(sandbox.files("render-jobs").is_empty());

    let options = format!("{docker}, path: staging/render.yaml");
    let staged = Sandbox::with_spec(&spec(&options, "{j: {schedule: mon 09:00, command: A=1 ./job}}"));
    staged.run("apply --yes").ok();
    assert!(staged.read("staging/render.yaml").contains("dockerCommand: sh render-jobs/p-j.sh "));
}

#[test]
fn a_disabled_job_keeps_its_service_and_runs_nothing() {
    let (sandbox, service) =
        applied(PYTHON, "{j: {schedule: mon 09:00, command: touch ran, enabled: false}}");
    sandbox.sh(service["startCommand"].as_str().unwrap()).ok().says("disabled");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn services_of_a_backend_that_left_the_spec_are_orphans() {
    let seen = transcript!();
    let (sandbox, _) = applied(PYTHON, JOB);
    sandbox.spec(
        &spec(&format!("type: render, path: other.yaml, {PYTHON}"), JOB).replace("  render:", "  new:"),
    );
    sandbox.run("diff").ok().warned(&seen);
    sandbox.run("destroy --project p --backend render --yes").ok();
    assert!(!sandbox.path(FILE).exists());
}

#[test]
fn a_job_that_one_service_cant_time_gets_two_that_share_its_secrets() {
    let jobs = "{j: {schedule: 'daily 09:00,17:10', command: ./job, secrets: [KEY]}}";
    let sandbox = Sandbox::with_spec(&spec(PYTHON, jobs));
    sandbox.run("apply --yes").ok().says("Job `j` takes 2 services").says("Plan: 1 to add");
    let [first, second] = ["p-j", "p-j-part-2"].map(|name| service(&sandbox, name).unwrap());
    assert_eq!((&first["schedule"], &second["schedule"]), (&json!("0 0 * * *"), &json!("10 8 * * *")));
    assert_eq!(
        second["envVars"][0]["fromService"],
        json!({"type": "cron", "name": "p-j", "envVarKey": "KEY"})
    );

    sandbox.edit("schedules.yaml", "17:10", "17:00");
    sandbox.run("apply --yes").ok().says("1 to change").says("A placeholder stops the service p-j-part-2");
    assert_eq!(service(&sandbox, "p-j").unwrap()["schedule"], "0 0,8 * * *");
}

#[test]
fn a_lost_spec_comes_back_from_scripts_further_services_and_placeholders() {
    let options = "service: {runtime: python, buildCommand: make, rootDir: api}";
    let kept = "gated: {schedule: day 1 00:30, command: ./a}, split: {schedule: 'daily 09:00,17:10', command: ./b}, \
        plain: {schedule: mon 09:00, command: ./c, overrides: {render: {previews: true}}, env: {A: 1}}";
    let sandbox = Sandbox::with_spec(&spec(
        options,
        &format!("{{{kept}, gone: {{schedule: mon 09:00, command: ./d}}}}"),
    ));
    sandbox.write(FILE, "previews: {generation: manual}\n");
    sandbox.run("apply --yes").ok();
    sandbox.spec(&spec(options, &format!("{{{}}}", kept.replace(", env: {A: 1}", ""))));
    sandbox.run("apply --yes").ok();
    sandbox.sh("rm schedules.yaml").ok();
    sandbox.run("import render.yaml --yes").ok().never_says("gone");
    sandbox.run("check").ok();
}

#[test]
fn a_script_that_the_service_could_not_reach_is_refused() {
    let seen = transcript!();
    let job = "{j: {schedule: day 1 00:30, command: ./job}}";
    let (sandbox, _) = applied(PYTHON, JOB);
    sandbox.sh("git remote add origin git@git.example:me/shop.git").ok();
    for (options, code, said) in [
        ("rootDir: ../other}", 2, "outside the repository"),
        ("repo: 'https://git.example/acme/other'}", 2, "another repository"),
        ("repo: 'https://git.example/acme/other'}, scripts_in_image: jobs", 0, "render-script"),
        ("repo: 'https://git.example/acme/shop'}", 0, "1 to change"),
    ] {
        sandbox.spec(&spec(&format!("service: {{runtime: go, buildCommand: make, {options}"), job));
        sandbox.run("diff").exits(code).says(said);
    }
    sandbox.run("apply --yes").ok().never_says("warning");
    sandbox.spec(&spec(PYTHON, "{j: {schedule: mon 09:00, overrides: {render: {attach: p-j}}}}"));
    sandbox.run("apply --yes").exits(2).shown(&seen);
}

#[test]
fn a_run_here_starts_in_root_dir_and_names_all_that_it_lacks_at_once() {
    let job = "{j: {schedule: mon 09:00, command: pwd, workdir: jobs, secrets: [A, B]}}";
    let mut sandbox =
        Sandbox::with_spec(&spec("service: {runtime: go, buildCommand: make, rootDir: api}", job));
    sandbox.write("api/main.go", "");
    sandbox.run("run j").exits(2).says("the variables A, B, and the folder ").says("api/jobs");
    sandbox.write("api/jobs/a", "");
    sandbox.set("A", "first").set("B", "second").run("run j").ok().says("api/jobs");
}

#[test]
fn a_list_command_gets_no_shell_in_an_image() {
    let job = |schedule: &str| format!("{{j: {{schedule: {schedule}, command: [/app, prune]}}}}");
    let docker = "service: {runtime: docker}";
    assert_eq!(applied(docker, &job("daily 09:00")).1["dockerCommand"], "/app prune");
    let gated = job("last weekday 09:00");
    let refused = Sandbox::with_spec(&spec(docker, &gated)).run("validate").exits(2);
    refused.says("needs a shell").says("write `command` as text");
    applied(PYTHON, &gated);
}
