//! Life on a machine: links, a clock that changes, deployed exports, upgrades, and other users.

mod clock;
mod deployed;
mod limits;
mod links;
mod neighbours;
mod upgrade;

use crate::harness::{Outcome, Sandbox};
use crate::local::BINARY;

/// A daily job, at midnight UTC, that notes its runs in `ran` and its failures in `told`.
const JOB: &str = "j: {schedule: daily 09:00, command: echo >>ran, notify: {on_failure: {command: echo $SCHEDPLAN_MESSAGE >>told}}}";

/// The options of a backend that exports to `out`, and is deployed where it lies.
fn exporting(sandbox: &Sandbox, kind: &str, more: &str) -> String {
    let path = if kind == "crontab" { "out/crontab" } else { "out" };
    format!("{kind}: {{path: {path}, root: {}, binary: '{BINARY}', {more}}}", sandbox.dir.display())
}

/// Starts the runner on the one job file that there is.
fn wake(sandbox: &mut Sandbox, now: &str) -> Outcome {
    sandbox.at(now).sh(&format!("'{BINARY}' exec $(find ~ $PWD -name j.json)"))
}

fn lines(sandbox: &Sandbox, path: &str) -> Vec<String> {
    std::fs::read_to_string(sandbox.path(path)).unwrap_or_default().lines().map(str::to_owned).collect()
}
