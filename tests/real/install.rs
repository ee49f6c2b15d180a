//! schedplan as people get it: installed by cargo, and run outside its checkout.

use std::path::Path;
use std::process::Command;

use crate::harness::{Outcome, Sandbox, repository};

/// cargo with its own environment, which knows the registry. Builds share one folder, to save minutes.
fn cargo(words: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(words).env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("install"));
    command
}

fn run(command: &mut Command) -> Outcome {
    Outcome::from(command.output().unwrap()).ok()
}

fn installs_and_runs_the_example(source: &[&str]) {
    let sandbox = Sandbox::new();
    run(cargo(&["install", "--locked", "--debug"]).args(source).arg("--root").arg(&sandbox.home));
    sandbox.copy("examples/pynews");
    let installed = |words: &[&str]| run(sandbox.tool(sandbox.home.join("bin/schedplan")).args(words));
    installed(&["apply", "--backend", "render", "--yes"]);
    installed(&["check"]);
    assert!(sandbox.read("render.yaml").contains("0 0 * * 1"));
}

#[test]
fn from_a_git_url_and_from_the_unpacked_package() {
    let (top, scratch) = (repository(""), Sandbox::new());
    installs_and_runs_the_example(&["--git", &format!("file://{}", top.display()), "schedplan"]);

    run(cargo(&["package", "--locked", "--no-verify", "--allow-dirty"]).current_dir(top));
    let name = concat!("schedplan-", env!("CARGO_PKG_VERSION"));
    let package = format!("{}/install/package/{name}.crate", env!("CARGO_TARGET_TMPDIR"));
    run(scratch.tool("tar").args(["-xzf", &package]));
    installs_and_runs_the_example(&["--path", scratch.path(name).to_str().unwrap()]);
}
