//! `doctor`, `status` and `run` see what the scheduler of this machine will.

use super::{JOB, exporting, wake};
use crate::harness::Sandbox;
use crate::local::{project, tzdata, user, write_spec};

#[test]
fn an_export_is_checked_where_it_is_deployed() {
    let units =
        "d=~/.config/systemd/user; mkdir -p $d; cp out/p-* $d; cd $d; systemctl --user enable --now *.timer";
    let agents = "d=~/Library/LaunchAgents; mkdir -p $d; cp out/p-j.plist $d; launchctl bootstrap gui/0 $d/p-j.plist || :";
    let cron_d = "mkdir -p ../system/etc/cron.d; cp out/crontab ../system/etc/cron.d/p";
    for (kind, deploy) in
        [("crontab", "crontab out/crontab"), ("crontab", cron_d), ("systemd", units), ("launchd", agents)]
    {
        let mut sandbox = Sandbox::new();
        let account = if deploy == cron_d { format!("user: {}", user(&sandbox)) } else { String::new() };
        let backend = exporting(&sandbox, kind, &format!("env_file: .env, {account}"));
        write_spec(&sandbox, &backend, &JOB.replace("command: echo >>ran", "command: ls, secrets: [KEY]"));
        sandbox.edit("schedules.yaml", crate::local::BINARY, "/bin/sh");
        tzdata(&sandbox, &[("Asia/Seoul", 9)]);
        sandbox.write(".env", "KEY=1\n");
        sandbox.at("2027-01-02T00:00Z").run("apply --yes").ok();
        sandbox.run("doctor").ok().says("doesn't have the export");

        sandbox.sh(&deploy.replace("crontab out", "crontab - <out")).ok();
        wake(&mut sandbox, "2027-01-02T00:00:01Z").ok();
        sandbox.run("doctor").ok().says("1 job deployed as in the spec");
        sandbox.run("status").ok();
        sandbox.run("diff").ok().never_says("orphan");
        sandbox.write(".env", "");
        sandbox.run("doctor").exits(1).says("no value for KEY");
        sandbox.write(".env", "KEY=1\n");

        sandbox.edit("schedules.yaml", "09:00", "09:05");
        sandbox.run("apply --yes").ok();
        for command in ["doctor", "status"] {
            sandbox.run(command).exits(1).says("differs from the spec").says("deploy the export again");
        }
        sandbox.edit("schedules.yaml", "j: {", "k: {");
        sandbox.run("doctor").exits(1).says("`j`: it is still deployed here").says("`k`: it isn't installed");
    }
}

#[test]
fn a_deployed_export_that_is_never_woken_is_unhealthy() {
    let mut sandbox = Sandbox::new();
    write_spec(&sandbox, &exporting(&sandbox, "crontab", ""), JOB);
    sandbox.run("apply --yes").ok();
    sandbox.sh("touch -t 202701011200 out/jobs/p/crontab/j.json").ok();
    sandbox.at("2027-01-04T12:00Z").run("status").ok();
    sandbox.sh("crontab - <out/crontab").ok();
    sandbox.run("status").exits(1).says("didn't start the runner");
}

#[test]
fn what_a_backend_installed_before_it_exported_is_still_an_orphan() {
    let sandbox = project("crontab:", JOB);
    sandbox.run("apply --yes").ok();
    write_spec(&sandbox, &exporting(&sandbox, "crontab", ""), JOB);
    sandbox.run("diff").says("warning[orphan]");
}

#[test]
fn a_line_with_no_runner_is_tried_on_crons_path() {
    let sandbox = project("crontab: {runner: false}", "j: {schedule: daily 09:00, command: mine}");
    sandbox.program("mine", "true");
    sandbox.sh("mkdir -p ~/.local/bin && cp ../bin/mine ~/.local/bin").ok();
    sandbox.run("apply --yes").ok().says("warning[command-not-found]");
    sandbox.run("run j").exits(127);
    sandbox.run("doctor").exits(1).says("PATH (/usr/bin:/bin)");

    sandbox.sh("{ crontab -l; echo PATH=$HOME/.local/bin:/bin; } >table; crontab - <table").ok();
    sandbox.run("run j").exits(127);
    sandbox.sh("{ echo PATH=$HOME/.local/bin:/bin; crontab -l; } >table; crontab - <table").ok();
    sandbox.run("run j").ok();
    sandbox.run("doctor").ok();
}
