//! The Kubernetes backend, with a stand-in for the kubelet. The second suite has a real API server.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::conformance::Subject;
use crate::harness::{Outcome, Sandbox, transcript, yaml};

const POD: &str = "/spec/jobTemplate/spec/template/spec";

/// The kubelet's expansion, where every `$(NAME)` has a value.
fn expanded(text: &Value) -> String {
    let (mut out, mut rest) = (String::new(), text.as_str().unwrap());
    while let Some((before, after)) = rest.split_once('$') {
        assert!(after.bytes().next().is_none_or(|next| next.is_ascii()), "the kubelet would garble {text}");
        let (value, after) = match after.split_once(')').filter(|_| after.starts_with('(')) {
            Some((_, after)) => ("EXPANDED", after),
            None => ("$", after.strip_prefix('$').unwrap_or(after)),
        };
        out.extend([before, value]);
        rest = after;
    }
    out + rest
}

fn container(manifest: &Value) -> &Value {
    &manifest.pointer(POD).unwrap()["containers"][0]
}

fn run_pod(sandbox: &Sandbox, manifest: &Value) -> Outcome {
    run_job(sandbox, manifest, "by-hand")
}

/// The name that the controller gives the Job for a time.
fn job_name(time: &str) -> String {
    format!("app-sync-{}", time.parse::<jiff::Timestamp>().unwrap().as_second() / 60)
}

fn run_job(sandbox: &Sandbox, manifest: &Value, name: &str) -> Outcome {
    let list = |key: &str| container(manifest)[key].as_array().into_iter().flatten();
    let words: Vec<String> = list("command").chain(list("args")).map(expanded).collect();
    let value = |it: &Value| match it["valueFrom"]["fieldRef"]["fieldPath"].as_str() {
        Some("metadata.labels['batch.kubernetes.io/job-name']") => name.to_owned(),
        _ => expanded(&it["value"]),
    };
    let env = list("env").map(|it| (it["name"].as_str().unwrap(), value(it)));
    sandbox.tool(&words[0]).args(&words[1..]).envs(env).output().unwrap().into()
}

struct Manifests;

impl Subject for Manifests {
    fn start(_: &mut Sandbox) -> Self {
        Self
    }

    fn options(&self, _: &Sandbox, _: &str) -> Value {
        json!({"type": "kubernetes", "image": "example/app:1"})
    }

    fn delivered(&self, sandbox: &Sandbox, project: &str, job: &str) -> Option<String> {
        let mut manifests = self.holdings(sandbox).into_values().map(|text| yaml(&text));
        let manifest = manifests.find(|it| it["metadata"]["name"] == format!("{project}-{job}"))?;
        Some(run_pod(sandbox, &manifest).ok().stdout)
    }

    fn holdings(&self, sandbox: &Sandbox) -> BTreeMap<String, String> {
        sandbox.files("k8s")
    }

    fn add_others(&self, sandbox: &Sandbox) {
        sandbox.write("k8s/web.yaml", "# Ours.\r\nkind: Deployment\r\nmetadata: {name: web}");
    }

    fn edit_by_hand(&self, sandbox: &Sandbox, project: &str, job: &str) {
        sandbox.edit(format!("k8s/{project}-{job}.yaml"), "  schedule: \"", "  schedule: \"7,");
    }
}

crate::conformance!(conformance, Manifests);

/// A project `app` in New York, with these options and one job `sync`. Both are flow maps' insides.
fn project(options: &str, keys: &str) -> Sandbox {
    let mut sandbox = Sandbox::with_spec(&format!(
        "project: app\ntimezone: America/New_York\nbackends:\n  kubernetes: {{image: app, {options}}}\n\
         defaults: {{schedule: daily 09:00, command: echo ran}}\njobs:\n  sync: {{{keys}}}\n"
    ));
    sandbox.at("2027-01-04T00:00:00Z");
    sandbox
}

fn manifest(sandbox: &Sandbox) -> Value {
    sandbox.run("apply --yes").ok();
    yaml(&sandbox.read("k8s/app-sync.yaml"))
}

#[test]
fn the_example_is_in_step() {
    let sandbox = Sandbox::new();
    sandbox.copy("examples/kubernetes");
    sandbox.run("check --strict").ok();
}

#[test]
fn a_plain_job_needs_only_kubernetes_own_fields() {
    let sandbox = project("", "timeout: 30m, workdir: /srv, env: {DEBUG: no}");
    let container = json!({
        "name": "job", "image": "app", "command": ["sh", "-ec"], "args": ["echo ran"], "workingDir": "/srv",
        "env": [{"name": "DEBUG", "value": "no"}],
    });
    let pod = json!({"spec": {"restartPolicy": "Never", "containers": [container]}});
    let wanted = json!({
        "schedule": "0 9 * * *", "timeZone": "America/New_York", "suspend": false,
        "concurrencyPolicy": "Forbid", "startingDeadlineSeconds": 600,
        "jobTemplate": {"spec": {"backoffLimit": 0, "activeDeadlineSeconds": 1800, "template": pod}},
    });
    assert_eq!(manifest(&sandbox)["spec"], wanted);
}

#[test]
fn enabled_overlap_and_catch_up_each_set_their_field() {
    let spec = &manifest(&project("", "enabled: false, overlap: allow, catch_up: latest"))["spec"];
    let fields = ["suspend", "concurrencyPolicy", "startingDeadlineSeconds"].map(|field| &spec[field]);
    assert_eq!(json!(fields), json!([true, "Allow", null]));
}

#[test]
fn dollars_reach_the_job_as_they_were_written() {
    let text = "$(HOME) $$ $$$ $$(A) $( ${B} $원 $";
    let sandbox = project("", &format!("env: {{TEXT: '{text}'}}, command: 'printf %s \"$(printenv TEXT)\"'"));
    assert_eq!(run_pod(&sandbox, &manifest(&sandbox)).ok().stdout, text);
}

#[test]
fn retries_happen_in_the_pod_and_the_deadline_leaves_room_for_all_of_them() {
    let seen = transcript!();
    let sandbox = project("", "command: echo try; exit 3, timeout: 10m, retry: {attempts: 3}");
    let manifest = manifest(&sandbox);
    assert_eq!(run_pod(&sandbox, &manifest).exits(3).stdout, "try\ntry\ntry\n");
    assert_eq!(manifest["spec"]["jobTemplate"]["spec"]["activeDeadlineSeconds"], 3 * 600 + 600);
    sandbox.run("explain sync").ok().shown(&seen);
}

#[test]
fn times_that_take_two_expressions_are_one_cronjob_with_a_gate() {
    let seen = transcript!();
    let sandbox = project("", "schedule: 'daily 09:00,17:30'");
    let manifest = manifest(&sandbox);
    assert_eq!(manifest["spec"]["schedule"], "*/30 9,17 * * *");
    for (utc, printed) in [("14:00", "ran\n"), ("14:30", ""), ("22:00", ""), ("22:30", "ran\n")] {
        let name = job_name(&format!("2027-01-04T{utc}Z"));
        assert_eq!(run_job(&sandbox, &manifest, &name).ok().stdout, printed, "{utc}");
    }
    sandbox.run("explain sync").ok().shown(&seen);
    for name in ["by-hand", "app-sync-20270104", "app-sync-1799071200", "x-3abcdefg"] {
        assert_eq!(run_job(&sandbox, &manifest, name).ok().stdout, "ran\n", "{name}");
    }
}

#[test]
fn secrets_are_references_and_explain_says_where_they_live() {
    let seen = transcript!();
    let options = "namespace: web, secrets: {A: {name: db, key: url}, B: {secretKeyRef: {name: mail}}}";
    let sandbox = project(options, "secrets: [A, B], notify: {heartbeat_env: C}");
    let wanted = [("A", "db", "url"), ("B", "mail", "B"), ("C", "app", "C")]
        .map(|(variable, name, key)| json!({"name": variable, "valueFrom": {"secretKeyRef": {"name": name, "key": key}}}));
    assert_eq!(container(&manifest(&sandbox))["env"], json!(wanted));
    sandbox.run("explain sync").ok().shown(&seen);

    let sandbox = project("container: {envFrom: [{secretRef: {name: all}}]}", "secrets: [A]");
    assert_eq!(container(&manifest(&sandbox))["env"], Value::Null);
}

#[test]
fn a_value_in_place_of_a_reference_is_refused_and_never_shown() {
    let seen = transcript!();
    for source in ["hunter2", "{value: hunter2}", "{name: 'x:hunter2'}"] {
        let sandbox = project(&format!("secrets: {{A: {source}}}"), "secrets: [A]");
        sandbox.run("validate").exits(2).shown(&seen).never_says("hunter2");
    }
}

#[test]
fn options_pass_through_at_each_level_and_an_override_merges_with_them() {
    let options = "labels: {tier: 2}, cron_job: {failedJobsHistoryLimit: 5}, job: {ttlSecondsAfterFinished: 60}, \
                   pod: {nodeSelector: {a: b}}, container: {env: [{name: BOTH, value: $(OURS)}]}";
    let keys = "env: {OURS: x}, overrides: {kubernetes: {image: other, pod: {nodeSelector: {c: d}}}}";
    let manifest = manifest(&project(options, keys));
    let job = &manifest["spec"]["jobTemplate"]["spec"];
    assert_eq!(manifest["spec"]["failedJobsHistoryLimit"], 5);
    assert_eq!(job["ttlSecondsAfterFinished"], 60);
    assert_eq!(job["template"]["metadata"], json!({"labels": {"tier": "2"}}));
    assert_eq!(job["template"]["spec"]["nodeSelector"], json!({"a": "b", "c": "d"}));
    assert_eq!(container(&manifest)["image"], "other");
    assert_eq!(container(&manifest)["env"][1], json!({"name": "BOTH", "value": "$(OURS)"}));
}

#[test]
fn what_kubernetes_would_refuse_or_undo_is_an_error() {
    let seen = transcript!();
    let long = format!("name_prefix: {}", "a".repeat(49));
    for (options, keys) in [
        ("", "overrides: {kubernetes: {image: null}}"),
        ("namespace: My_Shop", ""),
        ("labels: {team: two words}", ""),
        ("labels: {'bad key!': x}", ""),
        ("annotations: {Example.com/team: x}", ""),
        (&long, ""),
        ("cron_job: {schedule: x}", ""),
        ("pod: {containers: []}", ""),
        ("", "catch_up: all"),
        ("", "catch_up: latest, schedule: last day 09:00"),
        ("", "catch_up: latest, except: 2027-05-01"),
    ] {
        project(options, keys).run("validate").exits(2).shown(&seen);
    }
}

#[test]
fn names_take_kubernetes_spelling_and_two_that_become_one_are_an_error() {
    let seen = transcript!();
    let sandbox = project("", "");
    sandbox.edit("schedules.yaml", "  sync:", "  Send_Mail_:");
    sandbox.run("apply --yes").ok();
    assert_eq!(yaml(&sandbox.read("k8s/app-send-mail.yaml"))["metadata"]["name"], "app-send-mail");
    sandbox.edit("schedules.yaml", "jobs:\n", "jobs:\n  send-mail: {}\n");
    sandbox.run("apply --yes").exits(2).shown(&seen);
}

#[test]
fn a_time_that_is_skipped_or_repeated_runs_once_behind_a_gate_in_utc() {
    for (time, expression, night, slot) in [
        (
            "02:30",
            "30 6,7 * * *",
            [("2027-03-14T06:30Z", false), ("2027-03-14T07:30Z", true)],
            "2027-03-14T03:30:00-04:00",
        ),
        (
            "01:30",
            "30 5,6 * * *",
            [("2027-11-07T05:30Z", true), ("2027-11-07T06:30Z", false)],
            "2027-11-07T01:30:00-04:00",
        ),
    ] {
        let sandbox =
            project("", &format!("schedule: daily {time}, command: printf %s $SCHEDPLAN_SCHEDULED_AT"));
        let manifest = manifest(&sandbox);
        assert_eq!(
            json!([manifest["spec"]["schedule"], manifest["spec"]["timeZone"]]),
            json!([expression, "UTC"])
        );
        for (wake_up, runs) in night {
            let printed = run_job(&sandbox, &manifest, &job_name(wake_up)).ok().stdout;
            assert_eq!(printed, if runs { slot } else { "" }, "{wake_up}");
        }
        sandbox.run("check --strict").ok();
    }
}

#[test]
fn with_no_room_for_a_gate_a_lost_or_doubled_run_must_be_accepted() {
    let seen = transcript!();
    let diff = |keys: &str| project("", &format!("command: [/app], schedule: {keys}")).run("diff");
    diff("daily 02:30").exits(2).shown(&seen).says("kubernetes skips this run on 2027-03-14");
    diff("daily 01:30").exits(2).shown(&seen).says("runs this twice on 2027-11-07");
    for keys in
        ["every 15m", "weekdays 02:30", "daily 02:30, enabled: false", "daily 02:30, clock_changes: accept"]
    {
        diff(keys).ok().never_says("clocks change");
    }
    let sandbox = project("", "schedule: daily 01:30, catch_up: latest");
    sandbox.run("diff").exits(2).shown(&seen);
    sandbox.edit("schedules.yaml", "catch_up:", "clock_changes: accept, catch_up:");
    sandbox.run("explain sync").ok().shown(&seen).says("It runs this twice on 2027-11-07");
}

#[test]
fn a_list_is_the_containers_command_and_never_gets_a_shell() {
    let seen = transcript!();
    let sandbox = project("", "command: [printf, '<%s>', two words, '$(HOME) $$', '', 1.10], timeout: 1m");
    let manifest = manifest(&sandbox);
    assert_eq!(container(&manifest)["command"][0], "printf");
    assert_eq!(run_pod(&sandbox, &manifest).ok().stdout, "<two words><$(HOME) $$><><1.10>");
    project("", "command: [/app], retry: {attempts: 2}").run("validate").exits(2).shown(&seen);
}

/// Each date is the first on which robfig/cron 3.0.1, the controller's library, gives another run.
#[test]
fn a_change_at_midnight_or_by_half_an_hour_is_avoided_whatever_the_time_of_day() {
    let in_zone = |zone: &str, keys: &str| project("", &format!("timezone: {zone}, schedule: {keys}"));
    for (zone, keys, said) in [
        ("Africa/Cairo", "fri 09:00", "may skip this run on 2027-04-30"),
        ("Africa/Cairo", "fri 00:00", "skips this run on 2027-04-30"),
        ("Asia/Beirut", "sun-thu 09:00", "may skip this run on 2027-03-28"),
        ("America/Santiago", "sat 09:00, catch_up: latest", "may add a run on 2027-09-05"),
        ("Australia/Lord_Howe", "daily 09:00", "may skip this run on 2027-04-04"),
        ("Australia/Lord_Howe", "sun 00:00", "may skip this run on 2027-04-11"),
    ] {
        let without_gate = in_zone(zone, &format!("{keys}, command: [/app]"));
        without_gate.run("validate").exits(2).says(&format!("kubernetes {said}"));
        let gated = in_zone(zone, keys.trim_end_matches(", catch_up: latest"));
        assert!(keys.contains("catch_up") || manifest(&gated)["spec"]["timeZone"] == "UTC", "{zone} {keys}");
    }
    for (zone, keys) in [
        ("Africa/Cairo", "weekdays 09:00"),
        ("Africa/Cairo", "first fri 09:00"),
        ("America/Santiago", "sat 09:00"),
        ("America/Santiago", "sun 09:00"),
        ("Australia/Lord_Howe", "weekdays 09:00"),
        ("Australia/Lord_Howe", "every 15m"),
    ] {
        assert_eq!(manifest(&in_zone(zone, keys))["spec"]["timeZone"], zone, "{keys}");
    }
}

#[test]
fn a_cronjob_that_the_files_no_longer_name_comes_with_the_command_that_deletes_it() {
    let sandbox = project("namespace: old", "");
    sandbox.run("apply --yes").ok();
    sandbox.edit("schedules.yaml", "09:00", "10:00");
    sandbox.run("apply --yes").ok().never_says("delete");
    sandbox.edit("schedules.yaml", "namespace: old", "namespace: new");
    sandbox.run("apply --yes").ok().says("kubectl -n old delete cronjob app-sync");
    sandbox.run("destroy --yes").ok().says("kubectl -n new delete cronjob app-sync");
}

#[test]
fn a_hand_written_cronjob_of_the_same_name_is_in_the_way_in_any_file() {
    let seen = transcript!();
    let cron_job = |namespace: &str| json!({"kind": "CronJob", "metadata": {"name": "app-sync", "namespace": namespace}});
    for (file, text) in [
        ("all.yaml", format!("\u{feff}kind: ConfigMap\r\n---\r\n{}\r\n", cron_job("web"))),
        ("list.json", json!({"kind": "List", "items": [cron_job("web")]}).to_string()),
        ("app-sync.yml", "kind: CronJob\nmetadata: {name: app-sync}".to_owned()),
        ("half.yaml", format!("{}\n---\nkind: [", cron_job("web"))),
    ] {
        seen.note(file);
        let sandbox = project("namespace: web", "");
        sandbox.write(format!("k8s/{file}"), text);
        sandbox.run("apply --yes --adopt").exits(2).shown(&seen);
        assert_eq!(sandbox.files("k8s").len(), 1);
    }
    let sandbox = project("namespace: web", "");
    sandbox.write("k8s/other.yaml", cron_job("elsewhere").to_string());
    sandbox.run("apply --yes").ok();

    // The user takes the job over, in a file of their own.
    sandbox.commit();
    sandbox.write("k8s/other.yaml", cron_job("web").to_string());
    sandbox.run("destroy --yes").exits(2).shown(&seen);
}

#[test]
fn a_kustomization_must_list_the_manifests_and_may_patch_them() {
    let seen = transcript!();
    let sandbox = project("", "");
    sandbox.write("k8s/limits.yaml", "kind: CronJob\nmetadata: {name: app-sync}\n");
    sandbox.write("k8s/kustomization.yaml", "resources: [web.yaml]\npatches: [{path: limits.yaml}]\n");
    sandbox.run("apply --yes").ok().warned(&seen);
    sandbox.run("check").ok().shown(&seen);
    sandbox.edit("k8s/kustomization.yaml", "web.yaml", "web.yaml, ./app-sync.yaml");
    sandbox.run("check --strict").ok();
}

#[test]
fn an_alert_has_the_stage_the_jobs_own_slot_and_the_way_to_its_output() {
    let sandbox = Sandbox::with_spec(
        "project: p\ntimezone: Asia/Seoul\nbackends: {kubernetes: {image: app, namespace: shop, stage: staging}}\n\
        jobs: {j: {schedule: daily 09:00, command: exit 3, notify: {on_failure: {command: 'echo \"$SCHEDPLAN_MESSAGE\"'}}}}",
    );
    sandbox.run("apply --yes").ok();
    let manifest = crate::harness::yaml(&sandbox.read("k8s/p-staging-j.yaml"));
    let container = &manifest["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"][0];
    assert!(container["env"].to_string().contains("SCHEDPLAN_WAKE"));
    sandbox.write("script", expanded(&container["args"][0]));
    let date = include_str!("../../src/kit/inline/tests/date.sh");
    let clock = "NOW=1799999999 RULE=KST-9; zone_offset() { offset=540; }";
    let told = sandbox
        .sh(&format!("set -e; {clock}\n{date}\nSCHEDPLAN_WAKE=p-staging-j-29983680; . ./script"))
        .exits(3);
    let wanted = "schedplan: p/j in staging failed with status 3, for 2027-01-04T09:00:00+09:00; \
        see kubectl -n shop logs job/p-staging-j-29983680\n";
    assert_eq!(told.stdout, wanted);
}
