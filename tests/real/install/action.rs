//! The release workflow and the GitHub Action. Linters judge both, and bash runs the action's step.

use std::collections::BTreeSet;
use std::process::Command;

use super::run;
use crate::harness::pages::{blocks, page};
use crate::harness::{Outcome, Sandbox, repository, yaml};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const TARGET: &str = "x86_64-unknown-linux-musl";

/// Packs a program as the release workflow does, and gives the archive's path.
fn release(sandbox: &Sandbox, program: &str, target: &str) -> String {
    let folder = format!("{}/releases/v{VERSION}", sandbox.root.display());
    run(sandbox.tool(repository("packaging/archive")).args([program, target, &folder]));
    format!("{folder}/schedplan-{target}-v{VERSION}.tar.gz")
}

/// Releases a program that prints each of its arguments in brackets.
fn release_an_echo(sandbox: &Sandbox, target: &str) -> String {
    let script = format!(r#"if [ "$1" = -V ]; then echo schedplan {VERSION}; else printf '[%s]' "$@"; fi"#);
    sandbox.program("echo-words", &format!("{script} # {target}"));
    release(sandbox, sandbox.bin.join("echo-words").to_str().unwrap(), target)
}

/// The action's step as a runner starts it, with the inputs where action.yml puts them.
fn step(sandbox: &Sandbox, inputs: &[(&str, &str)]) -> Command {
    let action = yaml(&page("action.yml"));
    let step = &action["runs"]["steps"][0];
    let releases = format!("file://{}/releases", sandbox.root.display());
    let mut bash = sandbox.tool("bash");
    bash.args(["-eo", "pipefail", "-c", step["run"].as_str().unwrap()]);
    for (variable, expression) in step["env"].as_object().unwrap() {
        let name =
            expression.as_str().unwrap().trim_matches(['$', '{', '}', ' ']).trim_start_matches("inputs.");
        let given =
            inputs.iter().copied().chain([("releases", &*releases)]).find(|(input, _)| *input == name);
        let value = given.map(|(_, value)| value).or(action["inputs"][name]["default"].as_str());
        bash.env(variable, value.unwrap_or_default());
    }
    bash.envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64")]).env("RUNNER_TEMP", &sandbox.home);
    bash.env("GITHUB_ACTION_PATH", repository("")).env("GITHUB_PATH", sandbox.home.join("path"));
    bash
}

fn action(sandbox: &Sandbox, inputs: &[(&str, &str)]) -> Outcome {
    step(sandbox, inputs).output().unwrap().into()
}

#[test]
fn it_installs_the_release_and_fails_on_drift() {
    let sandbox = Sandbox::new();
    release(&sandbox, env!("CARGO_BIN_EXE_schedplan"), TARGET);
    sandbox.copy("examples/pynews");
    action(&sandbox, &[]).exits(1).says("crawler");
    sandbox.sh(r#"PATH=$(cat ~/path):$PATH; schedplan apply --backend render --yes"#).ok();
    action(&sandbox, &[]).ok();
}

#[test]
fn inputs_stay_text() {
    let sandbox = Sandbox::new();
    release_an_echo(&sandbox, TARGET);
    let ran = action(&sandbox, &[("command", "audit"), ("args", "my jobs\r\n\n$(touch x); *\n--strict\n")]);
    assert_eq!(ran.ok().stdout, "[audit][my jobs][$(touch x); *][--strict]");
    assert_eq!(action(&sandbox, &[("command", "none")]).ok().stdout, "");
    for (input, text) in [
        ("command", "apply"),
        ("command", "check; touch x"),
        ("version", "latest"),
        ("version", "1.2.3/../x"),
    ] {
        action(&sandbox, &[(input, text)]).exits(2).says(&format!("'{input}' must"));
    }
    action(&sandbox, &[("version", "99.0.0")]).exits(2).says("can't be downloaded");
    action(&sandbox, &[("releases", "")]).exits(2).says("needs 'releases'");
    assert!(sandbox.files("").is_empty());
}

#[test]
fn an_archive_with_another_checksum_is_not_installed() {
    let sandbox = Sandbox::new();
    let archive = release_an_echo(&sandbox, TARGET);
    let (right, wrong) = (sandbox.read(format!("{archive}.sha256"))[..64].to_owned(), "0".repeat(64));
    action(&sandbox, &[("sha256", &wrong)]).exits(2).says("not the expected one");
    for published in [&*wrong, ""] {
        sandbox.write(format!("{archive}.sha256"), published);
        action(&sandbox, &[]).exits(2).says("not the expected one");
    }
    assert!(!sandbox.home.join("path").exists());
    action(&sandbox, &[("sha256", &format!("{wrong}\n{}", right.to_uppercase()))]).ok().says("[check]");
}

#[test]
fn each_kind_of_runner_gets_an_archive_that_the_workflow_builds() {
    let (sandbox, workflow) = (Sandbox::new(), yaml(&page(".github/workflows/release.yml")));
    let builds = workflow["jobs"]["build"]["strategy"]["matrix"]["include"].as_array().unwrap();
    for build in builds {
        release_an_echo(&sandbox, build["target"].as_str().unwrap());
    }
    for (system, processor) in [("Linux", "X64"), ("Linux", "ARM64"), ("macOS", "X64"), ("macOS", "ARM64")] {
        run(step(&sandbox, &[]).env("RUNNER_OS", system).env("RUNNER_ARCH", processor)).says("[check]");
    }
    let installed = sandbox.read(sandbox.home.join("path"));
    assert_eq!(BTreeSet::from_iter(installed.lines().map(|path| path.rsplit('/').next())).len(), 4);
}

#[test]
fn actionlint_and_zizmor_accept_the_workflow_and_the_action() {
    let mut sandbox = Sandbox::new();
    for file in ["action.yml", ".github/workflows/release.yml"] {
        sandbox.write(file, page(file));
    }
    // actionlint reads an action only through a workflow that uses it.
    let manual = page("docs/install.md");
    let steps = blocks(&manual, "yaml")[0].replace("OWNER/schedplan@COMMIT", "./").replace('\n', "\n      ");
    let head = "on: push\npermissions: {}\njobs:\n  check:\n    runs-on: ubuntu-latest\n    steps:";
    sandbox.write(".github/workflows/use.yml", format!("{head}\n      {steps}"));
    sandbox.set("PATH", std::env::var_os("PATH").unwrap()).commit();
    sandbox.sh("actionlint -verbose").ok().says("0 errors in 2 files");
    sandbox.sh("check-jsonschema --builtin-schema vendor.github-actions action.yml").ok();
    let zizmor = "zizmor --offline --strict-collection --pedantic action.yml .github/workflows/release.yml";
    sandbox.sh(zizmor).ok().says("No findings");
}
