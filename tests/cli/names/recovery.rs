//! What `import` does about `was`, `stage`, and the lists that add up.

use super::{applied, spec};

#[test]
fn a_lost_spec_comes_back_with_its_former_names_and_its_stage() {
    let lock = "url_env: LOCK_URL, at_most_for: 30m";
    let jobs = format!("j: {{was: [a, b], lock: {{{lock}}}}}, k: {{lock: {{name: books, {lock}}}}}");
    for (kind, source) in [
        ("crontab", "crontab"),
        ("systemd", "../home/.config/systemd/user"),
        ("launchd", "../home/Library/LaunchAgents"),
    ] {
        let sandbox = applied("store\nwas: shop", &format!("{kind}: {{was: old, stage: staging}}"), &jobs);
        std::fs::remove_file(sandbox.path("schedules.yaml")).unwrap();
        sandbox.run(&format!("import {source} --yes")).ok().says("2 jobs");
        sandbox.run("diff").ok().says("No changes");
    }
}

#[test]
fn a_job_is_not_recovered_into_another_stage() {
    let backends = "live: {type: crontab}, trial: {type: crontab, stage: staging}";
    let sandbox = applied("shop", backends, "j: {backends: [live]}, k: {backends: [trial]}");
    std::fs::remove_file(sandbox.path("schedules.yaml")).unwrap();
    sandbox.run("import crontab --yes").ok().says("1 job").says("restore it from git");
    sandbox.run("diff").ok().says("No changes");
}

#[test]
fn an_imported_job_gains_no_secret_or_date_from_the_defaults() {
    let sandbox = applied("shop", "crontab: {}", "");
    let defaults = "defaults: {secrets: [THEIRS], except: [2027-01-01], ";
    sandbox.spec(&spec("shop", "crontab: {}", "j: {secrets: null}").replace("defaults: {", defaults));
    sandbox.sh("printf 'API_TOKEN=Zq9value\\n0 3 * * * echo $API_TOKEN > ~/ran\\n' | crontab -").ok();
    sandbox.run("import crontab --yes").ok();
    sandbox.run("apply --yes --adopt").ok();
    let stored = sandbox.read("../home/.local/state/schedplan/shop/jobs/crontab/echo.json");
    assert!(
        stored.contains("API_TOKEN") && !stored.contains("THEIRS") && !stored.contains("2027"),
        "{stored}"
    );
}
