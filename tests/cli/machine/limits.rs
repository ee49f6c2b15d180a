//! Texts that no program could be started with.

use crate::local::project;

const BACKENDS: [&str; 7] = [
    "crontab:",
    "systemd:",
    "launchd:",
    "github:",
    "render: {service: {runtime: python, buildCommand: make}}",
    "kubernetes: {path: out, image: app}",
    "airflow: {path: out}",
];

#[test]
fn a_text_that_cant_be_an_argument_is_refused_in_the_plan() {
    let long = "x".repeat(140_000);
    let many: String = (0..8).map(|number| format!("V{number}: {}, ", &long[..120_000])).collect();
    for backend in BACKENDS {
        for keys in [
            format!("command: echo {long}"),
            format!("command: ls, precheck: echo {long}"),
            format!("command: ls, env: {{V: {long}}}"),
            format!("command: ls, env: {{{many}}}"),
            format!("command: ls, notify: {{on_failure: {{command: echo {long}}}}}"),
        ] {
            let refusal = project(backend, &format!("j: {{schedule: daily 09:00, {keys}}}")).run("diff");
            assert!(refusal.exits(2).says(" bytes").stderr.len() < 2000);
        }
    }
}

#[test]
fn a_script_is_measured_whole_and_quoted() {
    let keys = format!("command: echo {0}, precheck: echo {0}", "x".repeat(70_000));
    let quotes = format!("command: echo {}, timeout: 1m", "x''".repeat(20_000));
    for (backend, keys) in [(BACKENDS[4], &keys), (BACKENDS[5], &keys), (BACKENDS[6], &quotes)] {
        project(backend, &format!("j: {{schedule: daily 09:00, {keys}}}")).run("diff").exits(2).says("bytes");
    }
}

#[test]
fn the_longest_texts_that_are_taken_run() {
    let long = "x".repeat(129_990);
    let job = format!(
        "j: {{schedule: daily 09:00, command: 'true {long} |:', precheck: true {long}, env: {{V: {long}}}}}"
    );
    project("crontab:", &job).run("run j").ok().says(": ok");
}
