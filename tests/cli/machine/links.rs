//! Paths stay as the user reached them.

use super::{lines, wake};
use crate::harness::Sandbox;
use crate::local::BINARY;

#[test]
fn a_project_that_is_applied_through_a_link_follows_it() {
    let spec = "{project: p, timezone: UTC, backends: {crontab: {env_file: ../../common/.env}}, \
                jobs: {j: {schedule: '02:00', command: echo $KEY $(cat release) >>~/ran}}}";
    for way in [
        "apply --file current",
        "apply --file $PWD/current/schedules.yaml",
        "cd current; apply",
        "cd current/deep; apply",
        "cd current/deep; apply --file ..",
    ] {
        let mut sandbox = Sandbox::new();
        for release in ["1", "2"] {
            sandbox.write(format!("releases/{release}/schedules.yaml"), spec);
            sandbox.write(format!("releases/{release}/release"), release);
            sandbox.write(format!("releases/{release}/deep/file"), "");
        }
        sandbox.write("common/.env", "KEY=k\n");
        let apply = way.replace("apply", &format!("'{BINARY}' apply --yes"));
        sandbox.at("2027-01-02T01:00Z").sh(&format!("ln -s releases/1 current; {apply}")).ok();
        sandbox.sh("rm -r current releases/1; ln -s releases/2 current").ok();
        wake(&mut sandbox, "2027-01-02T02:00:01Z").ok();
        assert_eq!(lines(&sandbox, "../home/ran"), ["k 2"], "{way}");
        sandbox.run("check --backend crontab --file current").ok();
    }
}

#[test]
fn the_link_that_started_schedplan_is_what_the_scheduler_starts() {
    for start in ["schedplan", "../bin/schedplan", "cd ../bin; ./schedplan --file ../project"] {
        let sandbox = crate::local::project("crontab:", super::JOB);
        sandbox.sh(&format!("ln -s '{BINARY}' ../bin/schedplan; {start} apply --yes")).ok();
        sandbox.sh("crontab -l").says(&format!(" {}/schedplan exec ", sandbox.bin.display()));
    }
}
