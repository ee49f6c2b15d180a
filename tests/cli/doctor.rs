//! `schedplan doctor`.

use crate::harness::{Sandbox, transcript};
use crate::local::{project, tzdata, write_spec};

const JOB: &str = "j: {schedule: mon 08:00, command: ls, secrets: [TOKEN]}";

/// A machine on which all is well, with the job applied.
fn healthy(backend: &str) -> Sandbox {
    let mut sandbox = project(&format!("{backend}: {{env_file: .env, binary: /bin/sh}}"), JOB);
    sandbox.at("2027-01-01T00:00:00Z");
    sandbox.write(".env", "TOKEN=s3cr3t\n");
    sandbox.write(sandbox.system.join("proc/1/cmdline"), "/sbin/init\0");
    sandbox.write(sandbox.system.join("proc/7/cmdline"), "/usr/sbin/cron\0-f\0");
    tzdata(&sandbox, &[("Asia/Seoul", 9)]);
    sandbox.run("apply --yes").ok().never_says("warning");
    sandbox
}

#[test]
fn a_healthy_machine_passes_and_nothing_is_written() {
    let seen = transcript!();
    for backend in ["crontab", "systemd", "launchd"] {
        let sandbox = healthy(backend);
        let before = sandbox.files(&sandbox.home);
        sandbox.run("doctor").ok().shown(&seen).never_says("s3cr3t");
        assert_eq!(sandbox.files(&sandbox.home), before);
    }
}

#[test]
fn each_fault_is_named_with_its_remedy() {
    let seen = transcript!();
    let spec =
        |from: &str, to: &str| format!("sed 's|{from}|{to}|' schedules.yaml >new && mv new schedules.yaml");
    for (backend, damage) in [
        ("crontab", "rm -r ../system/proc/7"),
        ("crontab", "crontab -r"),
        ("crontab", "echo OTHER=1 >.env"),
        ("crontab", "rm .env"),
        ("crontab", "echo '@daily ls' >>../stand-ins/crontab"),
        ("crontab", "echo '# END schedplan p/x' >>../stand-ins/crontab"),
        ("crontab", &spec("/bin/sh", "/gone/schedplan")),
        ("crontab", &spec("ls", "only-mine")),
        ("crontab", &spec("ls", "./run")),
        ("crontab", &spec("ls", "ls, workdir: gone")),
        ("crontab", &spec("env_file", "host_timezone: KST, env_file")),
        ("crontab", &spec("crontab: {", "systemd: {")),
        ("systemd", "touch ../stand-ins/no-linger"),
        ("systemd", "systemctl --user disable p-j.timer"),
        ("systemd", "rm -r ../system/usr"),
        ("systemd", "rm ../bin/systemctl; ln -s gcloud ../bin/systemctl"),
        ("launchd", "touch ../stand-ins/launchd/no-session"),
    ] {
        seen.note(damage);
        let sandbox = healthy(backend);
        sandbox.program("only-mine", "true");
        sandbox.sh(damage).ok();
        sandbox.run("doctor").exits(1).shown(&seen).never_says("s3cr3t");
    }
}

#[test]
fn a_zone_that_changed_since_the_apply_is_a_problem_until_the_next() {
    let seen = transcript!();
    let (cron, mac) = (healthy("crontab"), healthy("launchd"));
    for change in [["UTC", "Asia/Tokyo"], ["Asia/Tokyo", "Asia/Kolkata"]] {
        cron.host_zone(change[1]);
        cron.run("doctor").exits(1).shown(&seen);
        cron.run("apply --yes").ok();
        cron.run("doctor").ok();
        mac.host_zone(change[1]);
        mac.run("doctor").ok();
    }
}

#[test]
fn doubts_are_shown_and_dont_fail() {
    let seen = transcript!();
    let sandbox = healthy("launchd");
    sandbox.write(sandbox.home.join("Documents/app/file"), "");
    sandbox.program("schedplan", "true");
    sandbox.edit("schedules.yaml", "/bin/sh", "../bin/schedplan");
    sandbox.edit("schedules.yaml", "ls", "ls, workdir: ~/Documents/app");
    sandbox.run("apply --yes").ok().warned(&seen).never_says("protected-folder");
    sandbox.write(sandbox.system.join("System/Library/CoreServices/file"), "");
    sandbox.run("doctor").ok().shown(&seen);

    let sandbox = healthy("systemd");
    sandbox
        .write(sandbox.home.join(".config/systemd/user/p-j.timer.d/override.conf"), "[Timer]\nOnCalendar=\n");
    sandbox.run("doctor").ok().shown(&seen);
}

#[test]
fn json_and_markdown_hold_the_same_findings() {
    let seen = transcript!();
    let sandbox = healthy("crontab");
    sandbox.write(".env", "");
    let report = sandbox.run("doctor --format json").exits(1).json();
    let problems: Vec<_> =
        report["findings"].as_array().unwrap().iter().filter(|it| it["level"] == "problem").collect();
    assert_eq!((&report["version"], &report["healthy"], problems.len()), (&1.into(), &false.into(), 1));
    assert_eq!(problems[0]["backend"], "crontab");
    sandbox.run("doctor --format markdown").exits(1).shown(&seen);
}

#[test]
fn backends_that_arent_for_this_machine_are_passed_over() {
    let seen = transcript!();
    let mut sandbox =
        project("crontab: {default: false, binary: /bin/sh}\n  systemd: {path: out, root: /srv}", JOB);
    sandbox.run("doctor").ok().shown(&seen);
    sandbox.run("doctor --backend crontab").exits(1).shown(&seen);
    write_spec(&sandbox, "launchd:", JOB);
    sandbox.set("PATH", "/nowhere").run("doctor").exits(1).shown(&seen);
}

#[test]
fn apply_warns_of_a_stopped_cron_and_once_of_a_shared_env_file() {
    let seen = transcript!();
    let jobs = "{a: {schedule: '09:00', command: 'true'}, b: {schedule: '10:00', command: 'true'}}";
    let sandbox = Sandbox::with_spec(&format!(
        "{{project: p, timezone: UTC, backends: {{crontab: {{env_file: .env}}}}, jobs: {jobs}}}"
    ));
    sandbox.write(".env", "not a variable\n");
    sandbox.write(sandbox.system.join("proc/1/cmdline"), "/sbin/init\0");
    let outcome = sandbox.run("apply --yes").ok().warned(&seen);
    assert_eq!(outcome.stderr.matches("warning[env-file]").count(), 1, "{outcome}");
}
