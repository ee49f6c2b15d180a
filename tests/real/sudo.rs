//! Root, with another user's home folder, as under `sudo -E`.

use crate::harness::Sandbox;

#[test]
fn root_leaves_nothing_in_another_users_home() {
    let mut sandbox = Sandbox::with_spec(
        "{project: p, timezone: UTC, backends: {crontab: , github: }, jobs: {j: {schedule: '02:00', command: ls, backends: [crontab, github]}}}",
    );
    sandbox
        .sh("printf 'DB_PASSWORD=Zq9x7Lm2\n0 3 * * * /bin/true\n' | crontab -; mkdir ../new; chown 65534 ~")
        .ok();
    for command in ["apply --yes", "run j", "import crontab --yes --file ../new/schedules.yaml"] {
        sandbox.run(command).exits(2).says("lock out its owner, nobody");
    }
    // A CI job's container is often set up like this, and writing to the repository harms no one.
    sandbox.run("apply --yes --backend github").ok();
    sandbox.run("diff").ok();
    assert_eq!(sandbox.sh("ls -A ~").stdout, "");

    let (theirs, own) = (sandbox.home.clone(), sandbox.path("../new"));
    sandbox.set("HOME", own).set("XDG_STATE_HOME", theirs.join("state")).run("apply --yes").exits(2);
    sandbox.set("XDG_STATE_HOME", "").run("apply --yes").ok();
    sandbox.set("HOME", theirs).run("destroy --yes").exits(2);
    assert_eq!(sandbox.sh("ls -A ~").stdout, "");
}
