//! What the controller starts after each ordinary `kubectl apply`, which deletes nothing.

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use super::Cluster;

/// Each Job's namespace and command. Every CronJob is made to have missed a run, which the controller makes up.
fn started(cluster: &mut Cluster, expected: usize) -> Vec<String> {
    let status =
        json!({"status": {"active": null, "lastScheduleTime": (Timestamp::now() - 72.hours()).to_string()}});
    let patch = format!("kubectl patch --subresource status --type merge -p '{status}'");
    // With one worker it takes them in order, so the others have had their turn when the last has a Job.
    let script = format!(
        "set -e; kubectl delete jobs --all -A
         for space in other default; do
           names=$(kubectl -n $space get cronjobs -o name); [ -z \"$names\" ] || {patch} -n $space $names
         done"
    );
    cluster.sandbox.sh(&script).ok();
    cluster.wait_for(&format!(
        "jobs=$(kubectl get jobs -A -o name); echo \"$jobs\" | grep app-z && [ $(echo \"$jobs\" | wc -l) -gt {expected} ]"
    ));
    let jobs = cluster.sandbox.sh("kubectl get jobs -A -o json").ok().json();
    let line = |job: &Value| {
        let command = job["spec"]["template"]["spec"]["containers"][0]["args"][0].as_str().unwrap();
        (command != "last").then(|| format!("{}: {command}", job["metadata"]["namespace"].as_str().unwrap()))
    };
    jobs["items"].as_array().unwrap().iter().filter_map(line).collect()
}

#[test]
fn what_runs_equals_the_spec_through_add_change_rename_remove_and_prune() {
    let mut cluster = Cluster::start();
    cluster
        .sandbox
        .sh("kubectl create namespace other && printf '/*\\n!/app\\n!/schedules.yaml\\n' > .gitignore")
        .ok();
    cluster.start_controller();
    let time = jiff::tz::Offset::from_seconds(345 * 60).unwrap().to_datetime(Timestamp::now() - 3.hours());
    let schedule = time.strftime("daily %H:%M").to_string();
    let job =
        |command| json!({"schedule": schedule, "command": command, "catch_up": "latest", "overlap": "allow"});
    let mut moved = job("two");
    moved["overrides"] = json!({"kubernetes": {"namespace": "other"}});
    for (mut jobs, expected) in [
        (json!({"a": job("one")}), vec!["default: one"]),
        (json!({"a": job("two")}), vec!["default: two"]),
        (json!({"b": job("two")}), vec!["default: two"]),
        (json!({"b": moved}), vec!["other: two"]),
        (json!({}), vec![]),
    ] {
        jobs["z"] = job("last");
        cluster.deploy(jobs);
        cluster.sandbox.commit();
        assert_eq!(started(&mut cluster, expected.len()), expected);
    }

    let plan = cluster.sandbox.run("apply --yes --prune").ok().stdout;
    assert_eq!(Vec::from_iter(cluster.sandbox.files("app").into_keys()), ["app-z.yaml"]);
    cluster.sandbox.sh(&format!("{} app", super::APPLY)).ok();
    assert_eq!(started(&mut cluster, 0), [""; 0]);
    for command in plan.split('`').filter(|part| part.starts_with("kubectl")) {
        cluster.sandbox.sh(command).ok();
    }
    assert_eq!(cluster.sandbox.sh("kubectl get cronjobs -A -o name").ok().stdout, "cronjob.batch/app-z\n");
}
