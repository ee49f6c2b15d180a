//! Whose the jobs in a place are: a renamed project's, another project's, or another checkout's.

use super::{RENDER, applied, commands, spec};
use crate::harness::Sandbox;

/// As on a CI machine, or where the last release applied.
fn forget(sandbox: &Sandbox) {
    sandbox.sh("rm -r ~/.local/state/schedplan/*/applied-from").ok();
}

#[test]
fn a_project_that_is_renamed_without_was_is_refused() {
    let render = format!("render: {{{RENDER}}}");
    let backends = ["crontab: {}", "systemd: {}", "launchd: {}", "crontab: {path: out/crontab, root: /srv}"];
    for backend in
        backends.into_iter().chain([&*render, "github: {}", "kubernetes: {image: app}", "airflow: {}"])
    {
        let sandbox = applied("shop", backend, "j: {}");
        let check = format!("check --backend {}", backend.split(':').next().unwrap());
        sandbox.spec(&spec("store", backend, "j: {}"));
        sandbox.run("apply --yes --adopt").exits(2).says("was: shop");
        forget(&sandbox);
        sandbox.run(&check).exits(2).says("was: shop");
        sandbox.spec(&spec("store\nwas: []", backend, "j: {}"));
        sandbox.run("diff").ok().says("1 to add, 0 to change, 0 to remove");
        sandbox.spec(&spec("store\nwas: shop", backend, "j: {}"));
        sandbox.run("apply --yes").ok().says("0 to add, 1 to change, 0 to remove");
        sandbox.run(&check).ok();
        sandbox.run("destroy --project shop --yes").ok().says("nothing of project `shop`");
    }
}

#[test]
fn a_project_is_known_again_in_a_renamed_folder_and_by_its_plain_lines() {
    for (backend, step) in
        [("crontab: {}", "mv shop store"), ("crontab: {runner: false}", "ln -s shop store")]
    {
        let sandbox = Sandbox::new();
        sandbox.write("shop/schedules.yaml", spec("shop", backend, "j: {}"));
        sandbox.run("apply --yes --file shop").ok();
        forget(&sandbox);
        sandbox.sh(step).ok();
        sandbox.edit("store/schedules.yaml", "shop", "store");
        sandbox.run("apply --yes --file store").exits(2).says("was: shop");
    }
}

#[test]
fn git_tells_a_renamed_project_whose_jobs_are_renamed_too() {
    let sandbox = applied("shop", "github: {}", "j: {}");
    sandbox.commit();
    forget(&sandbox);
    sandbox.spec(&spec("store", "github: {}", "k: {}"));
    sandbox.commit();
    sandbox.run("check").exits(2).says("was: shop");
}

#[test]
fn two_projects_share_a_crontab_and_a_repository() {
    for other in ["other.yaml", "services/blog/schedules.yaml"] {
        let sandbox = Sandbox::new();
        let backends = format!(
            "crontab: {{}}, github: {{}}, render: {{{RENDER}, path: {}/render.yaml}}",
            sandbox.dir.display()
        );
        sandbox.spec(&spec("shop", &backends, "j: {}"));
        sandbox.write(other, spec("blog", &backends, "j: {}"));
        sandbox.commit();
        sandbox.run(&format!("apply --yes --file {other}")).ok();
        forget(&sandbox);
        sandbox.run("apply --yes").ok();
        sandbox.run(&format!("check --file {other}")).ok();
        assert_eq!(commands(&sandbox.sh("crontab -l").stdout).len(), 2);
    }
}

#[test]
fn a_second_checkout_takes_the_jobs_only_with_adopt() {
    let backends = ["crontab: {}", "systemd: {}", "launchd: {}", "crontab: {runner: false}"];
    for (backend, is_noted) in backends.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let sandbox = applied("shop", backend, "j: {}");
        if !is_noted {
            forget(&sandbox);
        }
        sandbox.sh("cp -R . ../review").ok();
        for words in ["apply", "destroy"] {
            let refusal = sandbox.run(&format!("{words} --yes --file ../review")).exits(2);
            refusal.says(&format!("applied from {}", sandbox.dir.display())).says("--adopt");
        }
        sandbox.run("diff --exit-code").ok();
        sandbox.run("apply --yes --adopt --file ../review").ok();
        sandbox.run("apply --yes").exits(2).says("review");
        sandbox.run("destroy --yes --adopt").ok();
        sandbox.run("apply --yes").ok();
    }
}

#[test]
fn another_spec_of_the_same_project_removes_nothing() {
    let sandbox = applied("shop", "crontab: {root: /tmp}", "j: {}");
    sandbox.write("other.yaml", spec("shop", "crontab: {root: /tmp}", "j: {}"));
    sandbox.run("apply --yes --file other.yaml").ok().says("No changes");
    sandbox.edit("other.yaml", "j: {}", "k: {}");
    sandbox.run("apply --yes --file other.yaml").exits(2).says("schedules.yaml");
}

#[test]
fn a_new_release_and_a_moved_project_just_go_on() {
    for is_noted in [true, false] {
        let sandbox = Sandbox::new();
        sandbox.write("releases/1/app/schedules.yaml", spec("shop", "crontab: {}", "j: {}"));
        sandbox.write("releases/2/app/schedules.yaml", spec("shop", "crontab: {}", "k: {}"));
        sandbox.run("apply --yes --file releases/1/app").ok();
        if !is_noted {
            forget(&sandbox);
        }
        sandbox.sh("ln -s releases/2 current").ok();
        sandbox.run("apply --yes --file current/app").ok().says("1 removed");
        sandbox.sh("mv releases/2/app moved").ok();
        sandbox.run("apply --yes --file moved").ok().says("1 changed");
    }
}

#[test]
fn a_deploy_link_of_any_name_leads_on_to_the_next_release() {
    let sandbox = Sandbox::new();
    sandbox.write("blue/schedules.yaml", spec("shop", "crontab: {}", "j: {}"));
    sandbox.write("green/schedules.yaml", spec("shop", "crontab: {}", "k: {}"));
    sandbox.sh("ln -s blue live").ok();
    sandbox.run("apply --yes --file live").ok();
    sandbox.run("apply --yes --file green").exits(2).says("blue");
    sandbox.sh("rm live && ln -s green live").ok();
    sandbox.run("apply --yes --file live").ok().says("1 removed");
}

#[test]
fn another_spec_of_the_same_name_leaves_the_first_ones_files() {
    let render = format!("render: {{{RENDER}}}");
    for backend in ["github: {}", &render, "airflow: {}", "crontab: {path: out/crontab, root: /srv}"] {
        for is_noted in [true, false] {
            let sandbox = applied("shop", backend, "j: {}");
            sandbox.write("other.yaml", spec("shop", backend, "k: {}"));
            if !is_noted {
                forget(&sandbox);
            }
            sandbox.run("apply --yes --file other.yaml").exits(2).says("schedules.yaml").says("--adopt");
            sandbox.run("destroy --yes --file other.yaml").exits(2).says("schedules.yaml");
            sandbox.run("check").ok();
            sandbox.run("apply --yes --adopt --file other.yaml").ok();
        }
    }
}

#[test]
fn specs_of_one_name_that_write_to_their_own_places_go_on() {
    let (sandbox, backend) = (Sandbox::new(), "airflow: {path: out}");
    sandbox.sh("git init -q").ok();
    for jobs in ["j: {}", "j: {timeout: 1h}"] {
        for folder in ["a", "b"] {
            sandbox.write(format!("{folder}/schedules.yaml"), spec("shop", backend, jobs));
            sandbox.run(&format!("apply --yes --file {folder}")).ok();
        }
    }
}
