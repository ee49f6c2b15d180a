//! When what is removed leaves a placeholder, on each platform that deletes nothing.

use crate::harness::{Sandbox, yaml};

const RENDER: &str = "render: {service: {runtime: python, buildCommand: make}}";
const KUBERNETES: &str = "kubernetes: {image: app}";
const BACKENDS: [&str; 3] = [RENDER, KUBERNETES, "bullmq: {}"];

fn spec(backends: &str, jobs: &[&str]) -> String {
    let action = if backends.starts_with("bullmq") { "enqueue: {queue: q}" } else { "command: ./job" };
    let jobs: Vec<_> = jobs.iter().map(|name| format!("{name}: {{schedule: mon 09:00, {action}}}")).collect();
    format!("project: p\ntimezone: UTC\nbackends: {{{backends}}}\njobs: {{{}}}\n", jobs.join(", "))
}

fn applied(backends: &str) -> Sandbox {
    let sandbox = Sandbox::with_spec(&spec(backends, &["j"]));
    sandbox.run("apply --yes").ok();
    sandbox
}

fn placeholders(sandbox: &Sandbox) -> usize {
    let files = sandbox.files(".").into_iter().filter(|(name, _)| !name.starts_with(".git/"));
    files.map(|(_, text)| text.matches(" stopped (").count()).sum()
}

/// Removes the job, and says whether that left a placeholder.
fn leaves_one(sandbox: &Sandbox, backends: &str) -> bool {
    sandbox.spec(&spec(backends, &[]));
    sandbox.run("apply --yes").ok().says("0 to add, 0 to change, 1 to remove");
    sandbox.run("check --strict").ok();
    placeholders(sandbox) == 1
}

#[test]
fn only_what_git_is_sure_that_it_never_held_just_goes() {
    const COMMIT: &str =
        "git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m commit";
    let held = format!("git init -q; git add -A; {COMMIT}");
    let never = format!("git init -q; {COMMIT}");
    for (history, expected) in [
        (String::new(), true),
        (held.clone(), true),
        (
            format!("{held}; git branch old; git checkout -q --orphan new; git rm -rq --cached .; {COMMIT}"),
            true,
        ),
        (format!("{never}; git rev-parse HEAD > .git/shallow"), true),
        (format!("{never}; echo '*' > .gitignore"), true),
        ("git init -q".to_owned(), false),
        (never.clone(), false),
    ] {
        for backends in BACKENDS {
            let sandbox = applied(backends);
            sandbox.sh(&format!("set -e; {history}")).ok();
            assert_eq!(leaves_one(&sandbox, backends), expected, "{backends} after `{history}`");
        }
    }
}

#[test]
fn a_placeholder_is_pruned_only_once_it_is_committed() {
    for backends in BACKENDS {
        let sandbox = applied(backends);
        sandbox.commit();
        sandbox.spec(&spec(backends, &[]));
        sandbox
            .run("diff --base HEAD --format markdown")
            .ok()
            .says("1 to remove")
            .says("A placeholder stops");
        for _ in 0..2 {
            sandbox.run("apply --yes --prune").ok().says("Once it is committed and deployed");
            assert_eq!(placeholders(&sandbox), 1);
        }
        sandbox.commit();
        let plan = sandbox.run("diff --format json").ok().json();
        assert!(plan["drift"] == false && plan["backends"][0]["notes"][0].is_string(), "{plan}");
        sandbox.run("diff --prune --exit-code").exits(1).says("1 to remove");
        sandbox.run("apply --yes --prune").ok().says("is dropped");
        sandbox.run("check --strict").ok();
        assert_eq!(sandbox.sh("find * -type f").ok().stdout, "schedules.yaml\n");
    }
}

#[test]
fn a_job_that_comes_back_is_as_it_was() {
    for backends in BACKENDS {
        let sandbox = applied(backends);
        let before = sandbox.files(".");
        assert!(leaves_one(&sandbox, backends));
        sandbox.spec(&spec(backends, &["j"]));
        sandbox.run("apply --yes").ok().says("1 to add, 0 to change, 0 to remove");
        assert_eq!(sandbox.files("."), before);
    }
}

#[test]
fn a_placeholder_is_no_orphan_and_is_in_no_other_owners_way() {
    for backends in BACKENDS {
        let sandbox = applied(backends);
        sandbox.run("destroy --yes").ok().says("A placeholder stops");
        let kind = backends.split(':').next().unwrap();
        let renamed = |jobs| {
            spec(backends, jobs).replace(&format!("{{{kind}: {{"), &format!("{{new: {{type: {kind}, "))
        };
        sandbox.spec(&renamed(&[]));
        sandbox.run("check --strict").ok();
        sandbox.spec(&renamed(&["j"]));
        sandbox.run("apply --yes").ok().says("1 to add");
        assert_eq!(placeholders(&sandbox), 0);
        sandbox.run("destroy --project p --yes").ok();
        assert_eq!(placeholders(&sandbox), 1);
        sandbox.run("destroy --project p --yes --prune").ok();
        assert_eq!(placeholders(&sandbox), 0);
    }
}

#[test]
fn a_job_that_moves_to_another_file_under_its_name_is_not_stopped() {
    let both = "a: {type: kubernetes, image: app, path: a}, b: {type: kubernetes, image: app, path: b}";
    let on =
        |backend: &str| spec(both, &["j"]).replace("command", &format!("backends: [{backend}], command"));
    let sandbox = Sandbox::with_spec(&on("a"));
    sandbox.run("apply --yes").ok();
    sandbox.spec(&on("b"));
    sandbox.run("apply --yes --backend a").ok().never_says("delete cronjob");
    assert_eq!(placeholders(&sandbox), 0);
}

#[test]
fn a_cronjob_stays_suspended_in_each_namespace_that_it_has_left() {
    let sandbox = applied(KUBERNETES);
    let states = |namespace: &str| {
        sandbox.spec(&spec(&format!("kubernetes: {{image: app, namespace: {namespace}}}"), &["j"]));
        sandbox.run("apply --yes").ok();
        sandbox.run("check --strict").ok();
        let state = |text: String| {
            format!("{} {}", yaml(&text)["metadata"]["namespace"], yaml(&text)["spec"]["suspend"])
        };
        sandbox.files("k8s").into_values().map(state).collect::<Vec<_>>().join(", ").replace('"', "")
    };
    assert_eq!(states("default"), "default false");
    assert_eq!(states("shop"), "default true, shop false");
    assert_eq!(states("web"), "default true, shop true, web false");
    assert_eq!(states("shop"), "default true, web true, shop false");
    sandbox.run("diff").ok().says("kubectl -n web delete cronjob p-j");
}

#[test]
fn a_bullmq_module_remembers_each_prefix_that_it_has_left() {
    let sandbox = applied("bullmq: {}");
    for (prefix, former) in [("b", r#"["bull"]"#), ("c", r#"["b","bull"]"#), ("bull", r#"["b","c"]"#)] {
        sandbox.spec(&spec(&format!("bullmq: {{prefix: {prefix}}}"), &["j"]));
        sandbox.run("apply --yes").ok();
        sandbox.run("check --strict").ok();
        assert!(sandbox.read("schedulers.mjs").contains(&format!("formerPrefixes = {former};")));
    }
}

#[test]
fn a_bullmq_module_that_has_moved_leaves_none_that_would_remove_its_schedulers() {
    let sandbox = applied("bullmq: {}");
    sandbox.spec(&spec("bullmq: {path: moved.mjs}", &["j"]));
    sandbox.run("apply --yes").ok();
    sandbox.run("destroy --project p --backend bullmq --yes").ok();
    assert_eq!(Vec::from_iter(sandbox.files(".").into_keys()), ["moved.mjs", "schedules.yaml"]);
}
