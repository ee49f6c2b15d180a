//! Other users, and other people's files.

use std::fs::File;

use super::JOB;
use crate::harness::installed::Running;
use crate::local::project;

#[test]
fn applies_queue_up_whatever_their_environment() {
    let mut sandbox = project("crontab:", JOB);
    sandbox.run("apply --yes").ok();
    let held = File::open(sandbox.sh("ls -d ../system/tmp/* | xargs realpath").stdout.trim()).unwrap();
    held.lock().unwrap();
    let elsewhere = sandbox.path("elsewhere");
    sandbox.write("elsewhere/file", "");
    for name in ["TMPDIR", "HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"] {
        sandbox.set(name, &elsewhere);
    }
    let mut apply = sandbox.tool("sh");
    let apply = Running::start(apply.args(["-c", "exec \"$0\" apply --yes 2>said", crate::local::BINARY]));
    crate::harness::installed::eventually("the wait", || {
        super::lines(&sandbox, "said").concat().contains("waiting")
    });
    held.unlock().unwrap();
    apply.finish();
}

#[test]
fn a_lock_that_someone_else_could_hold_is_not_used() {
    let sandbox = project("crontab:", JOB);
    let plant =
        "mkdir -p ../system/tmp; cd ../system/tmp; n=schedplan-$(id -u); mkdir -m 755 $n; mkdir -m 700 real
        ln -s real $n.link; touch $n.file
        if [ $n = schedplan-0 ]; then mkdir -m 700 $n.theirs; chown 65534 $n.theirs; fi; realpath *";
    let held: Vec<_> = sandbox.sh(plant).ok().stdout.lines().map(|path| File::open(path).unwrap()).collect();
    held.iter().for_each(|file| file.lock_shared().unwrap());
    sandbox.run("apply --yes").ok().never_says("waiting");
}

#[test]
fn a_log_path_keeps_what_was_there() {
    let job =
        "j: {schedule: daily 09:00, command: seq 3000, log: {path: logs/app.log, max_size: 1KB, keep: 2}}";
    let sandbox = project("crontab:", job);
    let theirs = ["app.log", "app.log.1", "app.log.2", "app.log.3"];
    theirs.iter().for_each(|name| sandbox.write(format!("logs/{name}"), format!("old {name}\n")));
    sandbox.run("run j").ok();
    let files = sandbox.files("logs");
    assert!(theirs.iter().all(|name| files.values().any(|text| text.starts_with(&format!("old {name}\n")))));
    assert_eq!(files.len(), theirs.len() + 3);
    sandbox.run("logs j -n 300").ok().says("\n2750\n").never_says("old");
}
