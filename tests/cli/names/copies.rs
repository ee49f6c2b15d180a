//! Generated files that someone has copied.

use super::{RENDER, applied};

#[test]
fn an_edited_copy_is_never_removed() {
    let export = "path: out, root: /srv";
    let docker = "render: {service: {runtime: docker}, scripts: out}";
    for (backend, original, copy) in [
        ("github: {}".to_owned(), ".github/workflows/shop-j.yml", ".github/workflows/mine.yaml"),
        ("kubernetes: {image: app, path: out}".to_owned(), "out/shop-j.yaml", "out/mine.yaml"),
        ("airflow: {path: out}".to_owned(), "out/shop_j.py", "out/mine.py"),
        (docker.to_owned(), "out/shop-j.sh", "out/mine.sh"),
        (format!("systemd: {{{export}}}"), "out/shop-j.service", "out/mine.service"),
        (format!("systemd: {{{export}}}"), "out/jobs/shop/systemd/j.json", "out/jobs/shop/systemd/mine.json"),
        (format!("launchd: {{{export}}}"), "out/shop-j.plist", "out/mine.plist"),
        (
            "systemd: {}".to_owned(),
            "../home/.config/systemd/user/shop-j.timer",
            "../home/.config/systemd/user/mine.timer",
        ),
        (
            "crontab: {user: root}".to_owned(),
            "../system/etc/cron.d/schedplan-shop",
            "../system/etc/cron.d/mine",
        ),
    ] {
        // Only root may install for the system.
        if backend.contains("user: root") && !rustix::process::geteuid().is_root() {
            continue;
        }
        let sandbox = crate::harness::Sandbox::with_spec(&super::spec("shop", &backend, "j: {}"));
        sandbox.sh("mkdir -p ../system/etc/cron.d").ok();
        sandbox.run("apply --yes").ok();
        let edited = sandbox.read(original).replace(" 2 * * *", " 3 * * *") + "\n";
        sandbox.write(copy, &edited);
        let name = copy.rsplit('/').next().unwrap();
        for words in ["apply --yes", "apply --yes --adopt", "destroy --yes"] {
            sandbox.run(words).exits(2).says(&format!("{name} seems to be an edited copy"));
        }
        assert_eq!(sandbox.read(copy), edited);
    }
}

#[test]
fn a_copied_service_stays_in_the_blueprint() {
    let sandbox = applied("shop", &format!("render: {{{RENDER}}}"), "j: {}");
    let blueprint = sandbox.read("render.yaml");
    let copy = blueprint.split_once('\n').unwrap().1.replace("name: shop-j", "name: mine");
    sandbox.write("render.yaml", blueprint.clone() + &copy);
    sandbox.run("apply --yes").exits(2).says("mine seems to be an edited copy of shop-j");
}

#[test]
fn a_copy_without_its_marker_is_left_and_a_changed_name_is_no_copy() {
    let sandbox = applied("shop", "airflow: {path: out}", "j: {overrides: {airflow: {name: nightly}}}");
    sandbox.write("out/mine.py", sandbox.read("out/nightly.py").split_once('\n').unwrap().1);
    sandbox.edit("schedules.yaml", "name: nightly", "name: other");
    sandbox.run("apply --yes").ok();
    assert_eq!(sandbox.files("out").into_keys().collect::<Vec<_>>(), ["mine.py", "other.py"]);
}

#[test]
fn an_edited_copy_outlives_its_original() {
    for (backend, original, copy) in [
        ("github: {}", ".github/workflows/shop-j.yml", ".github/workflows/mine.yml"),
        ("kubernetes: {image: app, path: out}", "out/shop-j.yaml", "out/mine.yaml"),
        ("airflow: {path: out}", "out/shop_j.py", "out/mine.py"),
        ("launchd: {path: out, root: /srv}", "out/shop-j.plist", "out/mine.plist"),
        ("systemd: {path: out, root: /srv}", "out/shop-j.timer", "out/mine.timer"),
        ("systemd: {path: out, root: /srv}", "out/shop-j.service", "out/my-j.service"),
        ("render: {service: {runtime: docker}, scripts: out}", "out/shop-j.sh", "out/mine.sh"),
    ] {
        let sandbox = applied("shop", backend, "j: {}");
        let edited = sandbox.read(original).replace("02:00", "03:00");
        let refuses = |words: &str| {
            sandbox.run(words).exits(2).says(&format!("{copy} seems to be an edited copy"));
            assert!(sandbox.path(copy).exists());
        };
        sandbox.write(copy, &edited);
        sandbox.spec(&super::spec("shop", backend, ""));
        refuses("apply --yes");
        std::fs::remove_file(sandbox.path(original)).unwrap();
        refuses("apply --yes");
        refuses("destroy --yes");
        // With no apply of this user's and no git, the files must tell.
        sandbox.sh("mv ../home/.local ../away").ok();
        refuses("apply --yes");
        sandbox.sh("mv ../away ../home/.local").ok();
        sandbox.spec(&super::spec("shop", backend, "j: {}"));
        refuses("apply --yes");
        sandbox.write(copy, edited.replace("shop-j", "mine"));
        refuses("apply --yes");
        // For someone who has never applied, git tells.
        sandbox.sh("rm -r ../home/.local").ok();
        sandbox.commit();
        sandbox.spec(&super::spec("shop", backend, ""));
        refuses("apply --yes");
    }
}

#[test]
fn a_file_under_an_earlier_name_is_no_copy() {
    let docker = "render: {service: {runtime: docker}}";
    let exports = ["systemd: {path: out, root: /srv}", "launchd: {path: out, root: /srv}"];
    for backend in
        ["github: {}", "kubernetes: {image: app}", "airflow: {}", docker].into_iter().chain(exports)
    {
        let named = |name, hour| {
            let kind = backend.split(':').next().unwrap();
            format!("report: {{schedule: daily {hour}:00, overrides: {{{kind}: {{name: {name}}}}}}}")
        };
        // The user's own applies tell, or else git, or else the files.
        for (is_colleague, has_git) in [(false, false), (true, true), (true, false)] {
            let sandbox = applied("shop", backend, &named("nightly", 2));
            for jobs in [&named("other", 3), "report: {}", &named("nightly", 4), ""] {
                if is_colleague {
                    sandbox.sh("rm -r ../home/.local").ok();
                }
                if has_git {
                    sandbox.commit();
                }
                sandbox.spec(&super::spec("shop", backend, jobs));
                sandbox.run("apply --yes").ok();
            }
        }
    }
}
