//! schedplan as people get it: from a wheel, from cargo, through the GitHub Action and in a container.

mod action;
mod docker;

use std::path::Path;
use std::process::Command;

use crate::harness::{Outcome, Sandbox, repository};

/// A tool that builds in the checkout, with the test's own environment, which knows the registry.
///
/// It reuses the suite's compiled dependencies, to save minutes, and puts its program in another folder, since
/// other tests are running the suite's.
fn builder(program: &str, words: &[&str]) -> Command {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let mut command = Command::new(program);
    command.args(words).current_dir(repository(""));
    command.env("CARGO_TARGET_DIR", scratch.join("install"));
    command.env("CARGO_BUILD_BUILD_DIR", scratch.parent().unwrap());
    // `ring` is compiled again if these differ from the last build, and cargo sets them for a test.
    for (name, _) in std::env::vars() {
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command
}

#[track_caller]
fn run(command: &mut Command) -> Outcome {
    Outcome::from(command.output().unwrap()).ok()
}

fn runs_the_example(sandbox: &Sandbox, program: &Path) {
    sandbox.copy("examples/pynews");
    run(sandbox.tool(program).args(["apply", "--backend", "render", "--yes"]));
    run(sandbox.tool(program).arg("check"));
    assert!(sandbox.read("render.yaml").contains("0 0 * * 1"));
}

fn cargo_installs(source: &[&str]) {
    let sandbox = Sandbox::new();
    let mut cargo = builder(env!("CARGO"), &["install", "--locked", "--debug"]);
    run(cargo.args(source).arg("--root").arg(&sandbox.home).env("CARGO_INCREMENTAL", "0"));
    runs_the_example(&sandbox, &sandbox.home.join("bin/schedplan"));
}

/// One test, since the three builds would only wait for each other's lock.
#[test]
fn from_a_wheel_a_git_url_and_the_unpacked_package() {
    from_a_wheel();
    cargo_installs(&["--git", &format!("file://{}", repository("").display()), "schedplan"]);

    let (scratch, name) = (Sandbox::new(), concat!("schedplan-", env!("CARGO_PKG_VERSION")));
    run(&mut builder(env!("CARGO"), &["package", "--locked", "--no-verify", "--allow-dirty"]));
    let package = format!("{}/install/package/{name}.crate", env!("CARGO_TARGET_TMPDIR"));
    run(scratch.tool("tar").args(["-xzf", &package]));
    cargo_installs(&["--path", scratch.path(name).to_str().unwrap()]);
}

fn from_a_wheel() {
    let mut sandbox = Sandbox::new();
    let (wheels, python) = (sandbox.root.join("wheels"), sandbox.root.join("python"));
    let mut maturin = builder("maturin", &["build", "--profile", "dev", "--compression-method", "stored"]);
    run(maturin.arg("--out").arg(&wheels));
    run(Command::new("python3").args(["-m", "venv"]).arg(&python));
    let uvx = run(Command::new("sh").args(["-c", "command -v uvx"])).stdout;

    sandbox.set("PATH", python.join("bin")).set("WHEELS", &wheels).set("UVX", uvx.trim());
    let without_rust = |script: &str| run(sandbox.tool("/bin/sh").args(["-ec", script]));
    let version = concat!("schedplan ", env!("CARGO_PKG_VERSION"));
    without_rust(r#""$UVX" --offline --python "$(command -v python)" --from "$WHEELS"/*.whl schedplan -V"#)
        .says(version);
    without_rust("pip install --no-index --find-links \"$WHEELS\" schedplan; schedplan -V").says(version);

    sandbox.set("PATH", "/usr/bin:/bin");
    runs_the_example(&sandbox, &python.join("bin/schedplan"));
}
