//! Renames and stages on schedulers that get their jobs from the repository.

use super::{RENDER, applied, spec};
use crate::harness::{Sandbox, transcript};

const ENQUEUE: &str = "overrides: {bullmq: {enqueue: {queue: mail}}}";

fn every_backend() -> String {
    format!("render: {{{RENDER}}}, github: {{}}, kubernetes: {{image: app}}, airflow: {{}}, bullmq: {{}}")
}

#[test]
fn was_keeps_every_name_through_a_chain_of_renames() {
    let seen = transcript!();
    let backends = every_backend();
    let sandbox = applied("shop", &backends, &format!("j: {{{ENQUEUE}}}"));
    let names = |sandbox: &Sandbox| sandbox.files(".").into_keys().collect::<Vec<_>>();
    let before = names(&sandbox);
    sandbox.spec(&spec("store\nwas: shop", &backends, &format!("k: {{was: j, {ENQUEUE}}}")));
    sandbox.run("apply --yes").ok().says("0 to add").says("0 to remove").never_says("keeps running");

    sandbox.spec(&spec("store\nwas: shop", &backends, &format!("m: {{was: k, {ENQUEUE}}}")));
    sandbox.run("apply --yes").exits(2).shown(&seen);
    sandbox.edit("schedules.yaml", "was: k", "was: [j, k]");
    sandbox.run("apply --yes").ok().says("0 to add").says("0 to remove");
    sandbox.run("check").ok();
    assert_eq!(names(&sandbox), before);
    for (name, text) in sandbox.files(".").iter().filter(|(name, _)| *name != "schedules.yaml") {
        let is_named = text.contains("shop-j") || name == "render-jobs/shop-j.sh";
        assert!(is_named && !text.contains("store-m"), "{name}: {text}");
    }
}

#[test]
fn a_renamed_backend_keeps_its_files() {
    let seen = transcript!();
    let sandbox = applied("shop", "github: {}", "j: {}");
    sandbox.spec(&spec("shop", "ci: {type: github}", "j: {}"));
    sandbox.run("apply --yes").exits(2).shown(&seen);
    sandbox.edit("schedules.yaml", "type: github", "type: github, was: github");
    sandbox.run("apply --yes").ok().says("0 to add, 1 to change, 0 to remove");
}

#[test]
fn two_backends_make_one_resource_only_in_different_stages() {
    for (kind, options) in [
        ("render", format!("{RENDER}, path: NAME/render.yaml")),
        ("kubernetes", "image: app, path: NAME".to_owned()),
        ("airflow", "path: NAME".to_owned()),
        ("github", String::new()),
    ] {
        let backend =
            |name: &str, more| format!("{name}: {{type: {kind}, {more}{}}}", options.replace("NAME", name));
        let backends = format!("{}, {}", backend("live", ""), backend("trial", "default: false, "));
        let sandbox = Sandbox::with_spec(&spec("shop", &backends, "j: {}"));
        sandbox.run("apply --yes").exits(2).says("both make").says("stage");
        sandbox.edit("schedules.yaml", "default: false", "stage: staging");
        sandbox.run("apply --yes").ok().says("shop-staging-j").says("2 to add");
    }
}

#[test]
fn airflow_is_given_no_new_dag_that_would_repeat_its_past() {
    let seen = transcript!();
    let keys = "start: 2027-01-01, catch_up: all";
    let mut sandbox = Sandbox::with_spec(&spec("shop", "airflow: {}", &format!("j: {{{keys}}}")));
    sandbox.at("2027-03-05T12:00Z").run("apply --yes").ok().says("will run 64 past slots");
    sandbox.spec(&spec("shop", "airflow: {}", &format!("k: {{{keys}}}")));
    sandbox.run("apply --yes").exits(2).shown(&seen);
    sandbox.edit("schedules.yaml", "k: {", "k: {was: j, ");
    sandbox.run("apply --yes").ok().never_says("past slot");
    sandbox.edit("schedules.yaml", "was: j, ", "");
    sandbox.run("apply --yes").exits(2).shown(&seen);
    sandbox.edit("schedules.yaml", "2027-01-01", "2027-03-06");
    sandbox.run("apply --yes").ok().never_says("past slot");
}
