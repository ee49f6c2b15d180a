//! A real API server, with etcd and the CronJob controller, on loopback. There is no node, so no pod runs.

mod lifecycle;

use std::fs::File;
use std::process::Child;
use std::time::Duration;

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use crate::harness::{Outcome, Sandbox};
use crate::redis_server::free_port;

/// Its daemons end when it is dropped.
struct Cluster {
    sandbox: Sandbox,
    daemons: Vec<Child>,
}

impl Cluster {
    fn start() -> Self {
        let mut sandbox = Sandbox::new();
        let (path, config) = (std::env::var("PATH").unwrap(), sandbox.path("kubeconfig"));
        let path = format!("{}:{path}", sandbox.bin.display());
        sandbox.set("PATH", path).set("KUBECONFIG", config);
        let [client, peer] = [free_port(), free_port()].map(|port| format!("http://127.0.0.1:{port}"));
        let port = free_port();
        let server = json!({"server": format!("https://127.0.0.1:{port}"), "certificate-authority": "certs/apiserver.crt"});
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": "test"}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        });
        sandbox.write("kubeconfig", config.to_string());
        sandbox.write("tokens.csv", "test,test,test,system:masters\n");
        sandbox.sh("openssl genrsa -out accounts.key 2048").ok();

        let mut cluster = Self { sandbox, daemons: Vec::new() };
        cluster.spawn(&format!(
            "etcd --listen-client-urls {client} --advertise-client-urls {client} --listen-peer-urls {peer} \
             --initial-advertise-peer-urls {peer} --initial-cluster default={peer}"
        ));
        cluster.spawn(&format!(
            "kube-apiserver --etcd-servers {client} --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
             --secure-port {port} --endpoint-reconciler-type none --cert-dir certs --token-auth-file tokens.csv \
             --service-cluster-ip-range 10.0.0.0/24 --service-account-issuer https://127.0.0.1 \
             --service-account-key-file accounts.key --service-account-signing-key-file accounts.key"
        ));
        cluster.wait_for("kubectl get --raw /readyz && kubectl get namespace default");
        cluster
    }

    fn spawn(&mut self, line: &str) {
        let (program, arguments) = line.split_once(' ').unwrap();
        let log = File::create(self.sandbox.path(format!("{program}.log"))).unwrap();
        let mut command = self.sandbox.tool(program);
        let child = command.args(arguments.split(' ')).stdout(log.try_clone().unwrap()).stderr(log).spawn();
        self.daemons.push(child.unwrap_or_else(|_| panic!("this test needs {program} on PATH")));
    }

    fn start_controller(&mut self) {
        self.spawn(
            "kube-controller-manager --kubeconfig kubeconfig --controllers cronjob --concurrent-cron-job-syncs 1 \
             --leader-elect=false --secure-port 0",
        );
    }

    /// Tries a command until it works.
    fn wait_for(&mut self, script: &str) -> Outcome {
        for _ in 0..300 {
            let outcome = self.sandbox.sh(script);
            if outcome.code == Some(0) {
                return outcome;
            }
            if self.daemons.iter_mut().any(|daemon| daemon.try_wait().unwrap().is_some()) {
                break;
            }
            std::thread::sleep(Duration::from_millis(300));
        }
        panic!("{script}: {}", self.sandbox.sh(&format!("{script}; tail -n 20 ./*.log")));
    }

    /// Compiles a project `app`, and has the server take its manifests with no unknown field or warning.
    fn deploy(&self, jobs: Value) {
        let backends = json!({"kubernetes": {"image": "app", "path": "app"}});
        let spec =
            json!({"project": "app", "timezone": "Asia/Kathmandu", "backends": backends, "jobs": jobs});
        self.sandbox.spec(&serde_yaml::to_string(&spec).unwrap());
        self.sandbox.run("apply --yes").ok();
        self.sandbox.sh(&format!("{APPLY} app")).ok();
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for daemon in self.daemons.iter_mut().rev() {
            let _ = daemon.kill();
            let _ = daemon.wait();
        }
    }
}

const APPLY: &str = "kubectl apply --server-side --validate=strict --warnings-as-errors -f";

#[test]
fn the_api_server_accepts_the_example_and_every_kind_of_job() {
    let cluster = Cluster::start();
    let sandbox = &cluster.sandbox;
    sandbox.copy("examples/kubernetes");
    sandbox.sh(&format!("kubectl create namespace shop && {APPLY} k8s")).ok().says("shop-invoices");
    // It does judge: this passes a check against the schema.
    sandbox.edit("k8s/shop-backup.yaml", "15 4 * * *", "15 4 * * 7");
    sandbox.sh(&format!("{APPLY} k8s")).exits(1).says("spec.schedule: Invalid value");

    let text = "no: \"한글\" \n\t---\n# 'x' ";
    let longest = "L".repeat(48);
    let options = json!({
        "labels": {"tier": 2}, "annotations": {"example.com/note": text}, "cron_job": {"failedJobsHistoryLimit": 5},
        "job": {"ttlSecondsAfterFinished": 60}, "container": {"env": [{"name": "A", "value": "twice"}]},
    });
    let mut jobs = json!({
        "text": {"schedule": "@daily", "description": text, "command": text, "env": {"A": text, "B": "no", "C": 1}},
        "Odd_name_": {"schedule": "0 9 * * 7", "timezone": "utc", "command": "true", "enabled": false},
        &longest: {"schedule": "0 22-2 * * fri-mon", "timezone": "KST", "command": "true", "overlap": "allow"},
        "request": {"schedule": "every 90m", "http": {"url": "http://127.0.0.1:1/${T}"}, "secrets": ["T"]},
        "all": {
            "schedule": "last fri 09:00", "timezone": "America/New_York", "command": "true", "shell": "bash",
            "workdir": "/srv", "timeout": "1h", "retry": {"attempts": 3}, "precheck": "true", "jitter": "1m",
            "except": "2030-01-01", "start": "2027-01-01", "notify": {"heartbeat_env": "PING"}, "env": {"A": "a"},
            "overrides": {"kubernetes": options},
        },
    });
    for (index, schedule) in
        ["0 9 13 * 5", "5/10 * * jan,jul *", "0 0 */2 * ?", "0 0 29 2 *"].iter().enumerate()
    {
        jobs[format!("cron{index}")] =
            json!({"schedule": schedule, "timezone": "Etc/GMT+5", "command": "true"});
    }
    cluster.deploy(jobs);
    let stored = sandbox.sh("kubectl get cronjob app-text -o json").ok().json();
    let container = &stored["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(container["args"], json!([text]));
    let env =
        json!([{"name": "A", "value": text}, {"name": "B", "value": "no"}, {"name": "C", "value": "1"}]);
    assert_eq!(container["env"], env);
}

#[test]
fn after_downtime_the_controller_makes_up_our_latest_instant_only_where_the_spec_asks() {
    let mut cluster = Cluster::start();
    let missed = Timestamp::from_second((Timestamp::now() - 3.hours()).as_second() / 60 * 60).unwrap();
    let schedule =
        jiff::tz::Offset::from_seconds(345 * 60).unwrap().to_datetime(missed).strftime("daily %H:%M");
    let job = |catch_up, enabled| json!({"schedule": schedule.to_string(), "command": "true", "catch_up": catch_up, "enabled": enabled});
    cluster.deploy(json!({"a": job("none", true), "b": job("latest", false), "c": job("latest", true)}));
    let status = json!({"status": {"lastScheduleTime": (missed - 72.hours()).to_string()}});
    cluster
        .sandbox
        .sh(&format!("kubectl patch cronjob app-a app-b app-c --subresource status -p '{status}'"))
        .ok();

    // With one worker it takes them in order, so the others have had their turn when the last has a Job.
    cluster.start_controller();
    cluster.wait_for("kubectl get jobs -o name | grep app-c");
    // A Job's name ends in its scheduled time, in minutes.
    let jobs = cluster.sandbox.sh("kubectl get jobs -o name").ok().stdout;
    assert_eq!(jobs, format!("job.batch/app-c-{}\n", missed.as_second() / 60));
}
