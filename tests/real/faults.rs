//! Nothing is lost when an apply breaks off. strace makes each system call that changes something fail
//! in turn, or kills schedplan there.

use std::collections::BTreeMap;
use std::process::Command;

use crate::harness::{Outcome, Sandbox, quote};

const BEFORE: &str = "{kept: {schedule: mon 09:00, ACTION}, moved: {schedule: tue 09:00, ACTION}, gone: {schedule: wed 09:00, ACTION}}";
const AFTER: &str = "{kept: {schedule: mon 09:00, ACTION}, moved: {schedule: tue 08:00, ACTION}, new: {schedule: thu 09:00, ACTION}}";
const COMMAND: &str = "command: 'true'";

/// The calls, under any architecture's names for them, and what they meet.
const FAULTS: [(&str, &str); 9] = [
    ("write", "error=ENOSPC"),
    ("fdatasync", "error=EIO"),
    ("?rename,?renameat,renameat2", "error=EROFS"),
    ("?unlink,unlinkat", "error=EROFS"),
    ("?mkdir,mkdirat", "error=EACCES"),
    ("write", "signal=KILL"),
    ("?rename,?renameat,renameat2", "signal=KILL"),
    ("?unlink,unlinkat", "signal=KILL"),
    ("?clone,?clone3,?vfork", "signal=KILL"),
];

/// What the schedulers hold, without the temporary files that a killed process leaves and none reads.
fn holdings(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let mut files = sandbox.files(&sandbox.root);
    let passed_over = ["tmp/", "bin/", "start/", "/backups/", "/.schedplan-", "ledger", "stand-ins/"];
    files.retain(|name, _| !passed_over.iter().any(|part| name.contains(part)));
    // The record beside a wrangler.json lists both the old and the new triggers while that file is replaced.
    files.retain(|name, _| !name.ends_with(".json.schedplan"));
    files.insert("crontab".to_owned(), sandbox.sh("crontab -l").stdout);
    files
}

/// `others` is a shell line that puts hand-written things where the backend's will go.
fn survives(backend: &str, action: &str, others: &str) {
    let mut sandbox = Sandbox::new();
    sandbox.at("2027-01-01T00:30:00Z").sh(others).ok();
    let spec = |jobs: &str| {
        let jobs = jobs.replace("ACTION", action);
        sandbox.spec(&format!("project: p\ntimezone: Asia/Seoul\nbackends: {{{backend}}}\njobs: {jobs}\n"));
    };
    spec(BEFORE);
    sandbox.run("apply --yes").ok();
    spec(AFTER);
    let at_root = |line: &str| {
        let mut shell = Command::new("sh");
        Outcome::from(shell.args(["-ec", line]).current_dir(&sandbox.root).output().unwrap()).ok()
    };
    at_root("mkdir start; cp -a home project system stand-ins start");
    let before = holdings(&sandbox);
    sandbox.run("apply --yes").ok();
    let after = holdings(&sandbox);

    let mut broken = 0;
    for (calls, fault) in FAULTS {
        for turn in 1.. {
            at_root("rm -rf home project system stand-ins; cp -a start/* .");
            let (log, binary) = (sandbox.root.join("tmp/strace"), quote(env!("CARGO_BIN_EXE_schedplan")));
            let strace = format!(
                "strace -o {} -e trace='{calls}' -e inject='{calls}:{fault}:when={turn}'",
                log.display()
            );
            // A helper outlives a killed schedplan. It inherits the spare descriptor, so it is waited for.
            let outcome = sandbox.sh(&format!("{strace} {binary} apply --yes 9>&1"));
            let trace = sandbox.read(log);
            if !trace.contains("(INJECTED)") && !trace.contains("killed by SIGKILL") {
                outcome.ok();
                break;
            }
            broken += 1;
            let (now, story) = (holdings(&sandbox), format!("{fault} at call {turn} of {calls}: {outcome}"));
            for name in before.keys().chain(after.keys()).chain(now.keys()) {
                assert!(
                    [&before, &after].iter().any(|whole| whole.get(name) == now.get(name)),
                    "{name} after {story}"
                );
            }
            match outcome.code {
                Some(0) => assert!(now == after, "{story}"),
                Some(2) if now != before && now != after => {
                    assert!(outcome.stderr.contains("Not done"), "{story}")
                }
                Some(2) => assert!(outcome.stderr.contains("error"), "{story}"),
                _ => assert_eq!(fault, "signal=KILL", "{story}"),
            }
            // The stand-in launchd's time passes only with calls, so an agent that was stopping stops here.
            at_root("for it in $(ls stand-ins/launchd/going); do rm stand-ins/launchd/*/$it; done");
            let again = sandbox.run("apply --yes");
            assert!(again.code == Some(0) && holdings(&sandbox) == after, "{again} after {story}");
            sandbox.run("diff --exit-code").ok();
        }
    }
    assert!(broken >= 8, "strace broke only {broken} applies");
}

#[test]
fn render() {
    let others = "printf 'services:\\n  - {type: web, name: site} # theirs\\n' > render.yaml";
    survives("render: {service: {runtime: python, buildCommand: make}}", COMMAND, others);
}

#[test]
fn github() {
    survives(
        "github: {}",
        COMMAND,
        "mkdir -p .github/workflows && echo 'on: push' > .github/workflows/ci.yml",
    );
}

#[test]
fn crontab() {
    survives("crontab: {}", COMMAND, "echo '1 2 * * * backup' | crontab -");
}

#[test]
fn exported_crontab() {
    survives(
        "crontab: {path: out/table, root: /srv/p}",
        COMMAND,
        "mkdir out && echo '1 2 * * * backup' > out/table",
    );
}

#[test]
fn systemd() {
    survives(
        "systemd: {}",
        COMMAND,
        "mkdir -p ~/.config/systemd/user && echo '[Timer]' > ~/.config/systemd/user/theirs.timer",
    );
}

#[test]
fn launchd() {
    survives(
        "launchd: {}",
        COMMAND,
        "mkdir -p ~/Library/LaunchAgents && echo '<plist/>' > ~/Library/LaunchAgents/theirs.plist",
    );
}

#[test]
fn kubernetes() {
    survives(
        "kubernetes: {path: out, image: busybox}",
        COMMAND,
        "mkdir out && echo 'kind: Pod' > out/theirs.yaml",
    );
}

#[test]
fn airflow() {
    survives("airflow: {path: out, root: /srv/p}", COMMAND, "mkdir out && echo pass > out/theirs.py");
}

#[test]
fn bullmq() {
    survives(
        "bullmq: {path: out/jobs.mjs}",
        "enqueue: {queue: mail}",
        "mkdir out && echo '// theirs' > out/worker.mjs",
    );
}

#[test]
fn cloudflare() {
    let others = "printf '[triggers]\\ncrons = [\"1 2 * * *\"] # theirs\\n' > wrangler.toml";
    survives("cloudflare: {module: src/due.mjs}", "enabled: true", others);
}

#[test]
fn cloudflare_in_plain_json() {
    let others = r#"echo '{"triggers": {"crons": ["1 2 * * *"]}}' > wrangler.json"#;
    survives("cloudflare: {}", "enabled: true", others);
}
