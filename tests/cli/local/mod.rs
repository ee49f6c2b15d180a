//! What the tests of the crontab, systemd and launchd backends share.

pub mod faults;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{Sandbox, quote};

pub const BINARY: &str = env!("CARGO_BIN_EXE_schedplan");

/// A sandbox whose project `p` has one backend, given with its options, and these jobs, a line each.
pub fn project(backend: &str, jobs: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    write_spec(&sandbox, backend, jobs);
    sandbox
}

pub fn write_spec(sandbox: &Sandbox, backend: &str, jobs: &str) {
    let jobs = if jobs.is_empty() { "{}".to_owned() } else { jobs.replace('\n', "\n  ") };
    sandbox.spec(&format!("project: p\ntimezone: Asia/Seoul\nbackends:\n  {backend}\njobs:\n  {jobs}\n"));
}

/// A job that leaves its text in a file, for [`delivery`].
pub fn action(text: &str) -> Value {
    json!({"command": format!("printf %s {} > delivered", quote(text))})
}

/// What a scheduler's command line delivers.
pub fn delivery(sandbox: &Sandbox, line: &str) -> Option<String> {
    sandbox.sh(&format!("cd / && {line}")).ok();
    let text = sandbox.read("delivered");
    std::fs::remove_file(sandbox.path("delivered")).unwrap();
    Some(text)
}

/// The options of a backend that exports to `path`, and is deployed where it lies.
pub fn exporting(kind: &str, sandbox: &Sandbox, path: &str) -> Value {
    json!({"type": kind, "path": path, "root": sandbox.dir, "binary": BINARY})
}

/// The options of a backend whose jobs the system runs as this user. Its runner is in the sandbox, since
/// root would refuse one in a checkout that is somebody else's.
pub fn for_the_system(kind: &str, sandbox: &Sandbox) -> Value {
    sandbox.program("runner", &format!("exec {} \"$@\"", quote(BINARY)));
    json!({"type": kind, "user": user(sandbox), "binary": sandbox.bin.join("runner")})
}

pub fn user(sandbox: &Sandbox) -> String {
    sandbox.sh("id -un 2>/dev/null").stdout.trim().to_owned()
}

/// The files under some folders, and every installed job file. A crash may leave hidden ones.
pub fn holdings(sandbox: &Sandbox, folders: &[&Path]) -> BTreeMap<String, String> {
    let under = |folder: &Path| {
        let top = folder.strip_prefix(&sandbox.root).unwrap_or(folder).display().to_string();
        sandbox.files(folder).into_iter().map(move |(name, text)| (format!("{top}/{name}"), text))
    };
    let job_files =
        under(&sandbox.home.join(".local/state")).filter(|(name, _)| name.split('/').nth(5) == Some("jobs"));
    let all = folders
        .iter()
        .flat_map(|folder| under(folder))
        .chain(under(&sandbox.system.join("etc/schedplan")))
        .chain(job_files);
    all.filter(|(name, _)| !name.contains("/.schedplan-")).collect()
}

/// The stand-ins' calls since the last look, without those that only read.
pub fn writing_calls(sandbox: &Sandbox) -> Vec<String> {
    let calls = std::fs::read_to_string(sandbox.state.join("calls")).unwrap_or_default();
    sandbox.write(sandbox.state.join("calls"), "");
    let reads = |call: &&str| {
        [" show ", " is-system-running", " print ", " -l"].iter().any(|word| call.contains(word))
    };
    calls.lines().filter(|call| !reads(call)).map(str::to_owned).collect()
}

/// Has a stand-in run some shell at the start of the `nth` call from now, counted from 1.
pub fn at_call(sandbox: &Sandbox, nth: usize, script: &str) {
    sandbox.write(sandbox.state.join("calls"), "");
    sandbox.write(sandbox.state.join("faulty"), "");
    sandbox.write(
        sandbox.state.join(format!("fault-{nth}")),
        format!("rm \"$STAND_IN_STATE/faulty\"\n{script}\n"),
    );
}

/// The text of every file in the backups of project `p`.
pub fn backups(sandbox: &Sandbox) -> Vec<String> {
    sandbox.files(sandbox.home.join(".local/state/schedplan/p/backups")).into_values().collect()
}

/// Gives the sandbox's machine time-zone data in which each of these zones is always so many hours ahead.
pub fn tzdata(sandbox: &Sandbox, zones: &[(&str, i32)]) {
    for (zone, hours) in zones {
        // TZif, version 1: no transitions, and one type of local time.
        let counts = [0u32, 0, 0, 0, 1, 4].map(u32::to_be_bytes).concat();
        let bytes = [b"TZif", &[0; 16][..], &counts, &(hours * 3600).to_be_bytes(), b"\0\0XXX\0"].concat();
        sandbox.write(sandbox.system.join("usr/share/zoneinfo").join(zone), bytes);
    }
}
