//! What holds for a `command` on any backend: a list stays words, and `date` may not give the job's date.

use serde_json::json;

use crate::harness::inline::service;
use crate::harness::{Sandbox, transcript, yaml};

fn project(backend: &str, keys: &str) -> Sandbox {
    let mut sandbox = Sandbox::with_spec(&format!(
        "project: p\ntimezone: Asia/Seoul\nbackends: {{{backend}}}\ndefaults: {{schedule: daily 08:00}}\njobs:\n  j: {{{keys}}}\n"
    ));
    sandbox.at("2027-01-04T00:00:00Z");
    sandbox
}

#[test]
fn each_word_of_a_list_stays_text_under_the_runner_and_in_a_script() {
    let words = ["two words", "$HOME `id` | cat; x", "it's \"100%\" \\n", "", "a=b", "*", "한\n글"];
    let wanted: String = words.iter().map(|word| format!("<{word}>")).collect();
    let command = format!("command: {}", json!([&["printf", "<%s>"][..], &words].concat()));
    project("crontab: {}", &command).run("run j").ok().says(&wanted);
    for more in ["", "retry: {attempts: 2}\nshell: python3 -c"] {
        let sandbox = Sandbox::new();
        assert_eq!(sandbox.sh(&service(&sandbox, &format!("{command}\n{more}")).script).ok().stdout, wanted);
    }
    project("crontab: {}", "command: [no-such-program, x]")
        .run("run j")
        .says("there is no program `no-such-program`");
    for list in ["[]", "[ -f x ]", "['']"] {
        project("crontab: {}", &format!("command: {list}"))
            .run("validate")
            .exits(2)
            .says("begin with a program");
    }
}

#[test]
fn date_is_warned_of_where_the_host_has_another_date() {
    let dump = "command: dump $(date +%F)";
    project("github: {}", dump).run("validate").shown(&transcript!());
    for backend in [
        "render: {service: {runtime: python, buildCommand: make}}",
        "github: {}",
        "kubernetes: {image: app}",
        "airflow: {}",
        "crontab: {host_timezone: UTC}",
    ] {
        project(backend, dump).run("validate").ok().says("says 2027-01-04 at the run of 2027-01-05 08:00");
        for more in ["schedule: daily 09:00", "env: {TZ: Asia/Seoul}"] {
            project(backend, &format!("{dump}, {more}")).run("validate").ok().never_says("host-date");
        }
    }
    project("crontab: {host_timezone: Asia/Seoul}", dump).run("validate").ok().never_says("host-date");
}

#[test]
fn cron_with_no_runner_takes_a_skipped_time_only_if_that_is_accepted() {
    let seen = transcript!();
    let backend = "crontab: {runner: false, host_timezone: America/New_York, path: out/crontab, root: /srv}";
    let sandbox = project(backend, "command: make, schedule: daily 02:30, timezone: America/New_York");
    sandbox.run("apply --yes").exits(2).shown(&seen);
    sandbox.edit("schedules.yaml", "command:", "clock_changes: accept, command:");
    sandbox.run("apply --yes").ok();
    let table = sandbox.read("out/crontab");
    assert_eq!(
        table.lines().filter(|it| it.ends_with("make")).collect::<Vec<_>>(),
        ["30 2 * * * cd /srv && make"]
    );
}

#[test]
fn slot_variables_are_refused_where_nothing_can_set_them() {
    let seen = transcript!();
    let sandbox = project("crontab: {runner: false}", "command: make, slot_variables: true");
    sandbox.run("validate").exits(2).shown(&seen);
}

#[test]
fn a_lost_spec_gets_its_list_back() {
    let sandbox = project("crontab: {path: out/crontab, root: /srv}", "command: [make, two words]");
    sandbox.run("apply --yes").ok();
    sandbox.sh("rm schedules.yaml").ok();
    sandbox.run("import --yes out/crontab").ok();
    assert_eq!(yaml(&sandbox.read("schedules.yaml"))["jobs"]["j"]["command"], json!(["make", "two words"]));
}
