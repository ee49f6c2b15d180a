//! What the manual tells people to copy, judged by the tools that will read it.

use crate::harness::pages::{blocks, page, sources};
use crate::harness::{Outcome, Sandbox, repository, yaml};

/// A tool from the test's own `PATH`, run in the sandbox.
fn judge(sandbox: &Sandbox, program: &str, words: &[&str]) -> Outcome {
    let mut command = sandbox.tool(program);
    command.env("PATH", std::env::var_os("PATH").unwrap()).args(words);
    command.output().unwrap_or_else(|error| panic!("{program} must be installed: {error}")).into()
}

#[test]
fn actionlint_accepts_the_ci_recipe() {
    let sandbox = Sandbox::new();
    sandbox.write("schedules.yml", blocks(&page("docs/ci.md"), "yaml")[0]);
    judge(&sandbox, "actionlint", &["schedules.yml"]).ok();
}

#[test]
fn the_json_schema_accepts_every_example_and_refuses_a_misspelt_key() {
    let (sandbox, schema) = (Sandbox::new(), repository("schedules.schema.json"));
    let check = |spec: &str| {
        sandbox.write("spec.yaml", spec);
        judge(&sandbox, "check-jsonschema", &["--schemafile", schema.to_str().unwrap(), "spec.yaml"])
    };
    let examples =
        sources("examples", "yaml").into_iter().filter(|(name, _)| name.ends_with("/schedules.yaml"));
    for spec in examples.map(|(_, text)| text).chain([page("schedules.yaml")]) {
        check(&spec).ok();
    }
    let pynews = page("examples/pynews/schedules.yaml");
    for (right, wrong) in [("schedule:", "shedule:"), ("env_file:", "envfile:"), ("{command:", "{comand:")] {
        check(&pynews.replace(right, wrong)).exits(1).says(wrong.trim_matches(['{', ':']));
    }
}

#[test]
fn the_pre_commit_hooks_are_valid_and_their_commands_fail_on_drift_and_findings() {
    let (sandbox, hooks) = (Sandbox::new(), repository(".pre-commit-hooks.yaml"));
    judge(&sandbox, "pre-commit", &["validate-manifest", hooks.to_str().unwrap()]).ok();
    sandbox.copy("examples/pynews");
    let entry = yaml(&page(".pre-commit-hooks.yaml"))[0]["entry"].as_str().unwrap().to_owned();
    sandbox.run(entry.strip_prefix("schedplan ").unwrap()).exits(1);
    sandbox.write("crontab", "0 0 31 2 * run\n");
    let entry = yaml(&page(".pre-commit-hooks.yaml"))[1]["entry"].as_str().unwrap().to_owned();
    sandbox.run(entry.strip_prefix("schedplan ").unwrap()).exits(1).says("never-runs");
}

#[test]
fn bash_and_groff_read_the_completions_and_the_manual_page() {
    let sandbox = Sandbox::new();
    sandbox.write("completions", sandbox.run("completions bash").ok().stdout);
    let complete = ". ./completions; COMP_WORDS=(schedplan app); COMP_CWORD=1; _schedplan schedplan app schedplan; echo $COMPREPLY";
    assert_eq!(judge(&sandbox, "bash", &["-c", complete]).ok().stdout, "apply\n");
    sandbox.write("page.1", sandbox.run("completions man").ok().stdout);
    let shown =
        judge(&sandbox, "groff", &["-k", "-man", "-Tutf8", "-P-cbou", "page.1"]).ok().says("SCHEDPLAN APPLY");
    assert_eq!(shown.stderr, "");
}
