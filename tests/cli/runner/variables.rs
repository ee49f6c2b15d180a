//! What a job takes from its scheduler's environment, and from the layers of the spec.

use crate::harness::installed::Installed;
use crate::harness::{Sandbox, inline, yaml};

const FIRST: &str = "2026-11-01T02:00";

#[test]
fn path_extends_the_default() {
    let keys = "command: echo \"$PATH\" > ran\nenv: {PATH: '/my bin:$PATH:/$PATHS:${PATH}'}";
    let mut job = Installed::daily(keys);
    job.write(".env", "PATH=/usr/bin:/bin");
    job.wake(FIRST).ok();
    let mut sandbox = Sandbox::new();
    let script = inline::service(&sandbox, keys).script;
    assert!(!sandbox.read("render.yaml").contains("envVars"));
    sandbox.set("PATH", "/usr/bin:/bin").sh(&script).ok();
    for place in [&*job, &sandbox] {
        assert_eq!(place.read("ran"), "/my bin:/usr/bin:/bin:/$PATHS:/usr/bin:/bin\n");
    }
}

#[test]
fn the_scheduler_supplies_missing_secrets_and_what_pass_env_names() {
    for (pass, wanted) in [
        ("[]", "filed|scheduled||C.UTF-8"),
        ("[REGION, ABSENT]", "filed|scheduled|eu|C.UTF-8"),
        ("'*'", "filed|scheduled|eu|"),
    ] {
        let command = "command: echo \"$ONE|$TWO|$REGION|${LANG:+C.UTF-8}\" | tee ran";
        let mut job = Installed::daily(&format!("{command}\nsecrets: [ONE, TWO]\npass_env: {pass}"));
        job.write(".env", "ONE=filed");
        job.set("ONE", "scheduled").set("TWO", "scheduled").set("REGION", "eu");
        job.wake(FIRST).ok();
        assert_eq!(job.lines("ran"), [wanted]);
        assert!(!job.log().contains("scheduled"));
        job.run("doctor").says("no value for TWO");
    }
}

#[test]
fn the_users_session_reaches_a_job_even_under_cron() {
    let mut job = Installed::daily("command: echo \"$XDG_RUNTIME_DIR|$DBUS_SESSION_BUS_ADDRESS\" >> ran");
    job.wake(FIRST).ok();
    let folder = job.system.join("run/user").join(job.sh("id -u").stdout.trim());
    job.write(folder.join("bus"), "");
    job.wake("2026-11-02T02:00").ok();
    job.set("XDG_RUNTIME_DIR", "/given").set("DBUS_SESSION_BUS_ADDRESS", "unix:abstract=given");
    job.wake("2026-11-03T02:00").ok();
    let found = format!("{0}|unix:path={0}/bus", folder.display());
    assert_eq!(job.lines("ran"), ["|", &found, "/given|unix:abstract=given"]);
}

#[test]
fn except_and_secrets_add_up_and_null_clears_them() {
    for (own, there, wanted) in [
        ("secrets: [B, A], except: 2027-01-03", "secrets: C, except: [2027-01-05]", "ABC 135"),
        ("secrets: [], except: []", "", "A 1"),
        ("secrets: null, except: null", "secrets: C, except: [2027-01-05]", "C 5"),
        ("secrets: B, except: 2027-01-03", "secrets: null, except: null", " "),
    ] {
        let sandbox = Sandbox::with_spec(&format!(
            "project: p\ntimezone: UTC\nbackends: {{render: {{service: {{runtime: python, buildCommand: make}}}}}}
defaults: {{secrets: [A], except: [2027-01-01], schedule: daily 02:00, command: make}}
jobs: {{j: {{{own}, overrides: {{render: {{{there}}}}}}}}}"
        ));
        sandbox.run("apply --yes").ok();
        let service = &yaml(&sandbox.read("render.yaml"))["services"][0];
        let secrets = service["envVars"].as_array().into_iter().flatten().filter_map(|it| it["key"].as_str());
        let script = inline::Service::of(&sandbox, service).script;
        let days =
            ["1", "3", "5"].into_iter().filter(|day| script.contains(&format!("sp_except 2027-01-0{day}")));
        assert_eq!(secrets.chain([" "]).chain(days).collect::<String>(), wanted, "{own}; {there}");
    }
}
