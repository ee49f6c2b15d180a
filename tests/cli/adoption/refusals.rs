//! What is somebody else's stays, and nothing runs twice or stops for want of a warning read.

use super::{hand_written, table};
use crate::harness::{Sandbox, transcript};
use crate::local::{project, write_spec};

fn set_table(sandbox: &Sandbox, text: &str) {
    sandbox.write(sandbox.state.join("crontab"), text);
}

#[test]
fn the_same_command_in_another_folder_is_another_job() {
    const OTHERS: &str = "\
* * * * * cd /srv/other && bin/tick now
* * * * * (cd \"/srv/other site\"; bin/tick now)
* * * * * bash -lc 'cd /srv/other && bin/tick now'
* * * * * cd $UNKNOWN && bin/tick now
* * * * * cd ~/../project/sub && bin/tick now
* * * * * /srv/other/bin/tick now
* * * * * docker exec other bin/tick now
APP=~/../project
HOME=/srv/other
* * * * * bin/tick now
";
    let sandbox = project("crontab:", "j: {schedule: every 1m, command: bin/tick now}");
    std::os::unix::fs::symlink(&sandbox.dir, sandbox.home.join("current")).unwrap();
    let dir = sandbox.dir.display();
    let own = format!(
        "* * * * * cd $HOME/current && bin/tick now\n* * * * * -n {dir}/bin/tick now\n* * * * * sh -c 'cd {dir}/ && bin/tick now'\n"
    );
    set_table(&sandbox, &format!("{own}{OTHERS}SITE={dir}\n* * * * * cd ${{SITE}} && bin/tick now\n"));
    sandbox.run("apply --yes --adopt").ok();
    assert_eq!(hand_written(&sandbox), format!("{OTHERS}SITE={dir}\n"));
}

#[test]
fn so_is_a_timer_or_an_agent_in_another_folder() {
    let service = "[Service]\nWorkingDirectory=FOLDER\nExecStart=/usr/bin/php artisan tick\n";
    let agent = "<plist><dict><key>StartInterval</key><integer>60</integer><key>WorkingDirectory</key><string>FOLDER</string>\
                 <key>ProgramArguments</key><array><string>php</string><string>artisan</string><string>tick</string></array></dict></plist>";
    for (backend, file, text) in
        [("systemd", "out/old.service", service), ("launchd", "out/old.plist", agent)]
    {
        for (folder, code) in [("/srv/other", 0), ("/srv/app", 2)] {
            let backend = format!("{backend}: {{path: out, root: /srv/app}}");
            let sandbox = project(&backend, "j: {schedule: every 1m, command: php artisan tick}");
            sandbox.write("out/old.timer", "[Timer]\nOnCalendar=minutely\n");
            sandbox.write(file, text.replace("FOLDER", folder));
            sandbox.run("apply --yes").exits(code);
        }
    }
}

#[test]
fn a_duplicate_that_a_tool_would_put_back_is_adopted_only_by_name() {
    let seen = transcript!();
    let sandbox = project("crontab:", "j: {schedule: mon 09:00, command: /opt/report}");
    set_table(&sandbox, "#Ansible: report\n0 0 * * 1 /opt/report\n");
    sandbox.run("apply --yes --adopt").exits(2).shown(&seen);
    sandbox.edit("schedules.yaml", "command:", "overrides: {crontab: {replaces: /opt/report}}, command:");
    sandbox.run("apply --yes --adopt").ok();
}

#[test]
fn a_duplicate_stops_an_apply_with_nothing_else_to_do_unless_the_job_is_off() {
    let seen = transcript!();
    let sandbox = project("crontab:", "j: {schedule: mon 09:00, command: /opt/report}");
    sandbox.run("apply --yes").ok();
    set_table(&sandbox, &format!("@daily /opt/report\n{}", table(&sandbox)));
    sandbox.run("apply --yes").exits(2).shown(&seen);
    sandbox.edit("schedules.yaml", "command:", "enabled: false, command:");
    sandbox.run("apply --yes").ok();
}

#[test]
fn adoption_waits_for_a_secrets_value() {
    let seen = transcript!();
    const OLD: &str = "0 0 * * 1 /opt/report\n";
    let sandbox = project(
        "crontab: {env_file: .env}",
        "j: {schedule: mon 09:00, command: /opt/report, secrets: [API_KEY]}",
    );
    set_table(&sandbox, OLD);
    sandbox.run("apply --yes --adopt").exits(2).warned(&seen);
    assert_eq!(table(&sandbox), OLD);
    sandbox.write(".env", "API_KEY=abc\n");
    sandbox.sh("chmod 600 .env").ok();
    sandbox.run("apply --yes --adopt").ok();
}

#[test]
fn a_table_past_debians_limit_is_refused_in_the_plan() {
    let sandbox = project("crontab:", "j: {schedule: mon 09:00, command: run}");
    sandbox.run("apply --yes").ok();
    let block = table(&sandbox);
    let room = 10_000 - block.lines().count();
    set_table(&sandbox, &"#\n".repeat(room));
    sandbox.run("diff").ok();
    set_table(&sandbox, &("#\n".repeat(room + 1) + &block));
    sandbox.run("diff").exits(2).says("would have 10001 lines");
    sandbox.run("destroy --yes").ok();
}

#[test]
fn a_users_table_past_busyboxs_limit_is_refused_in_the_plan() {
    let sandbox = Sandbox::new();
    write_spec(&sandbox, "crontab:", "j: {schedule: mon 09:00, command: run}");
    let is_root = sandbox.sh("id -u").stdout.trim() == "0";
    sandbox.program(
        "crontab",
        r#"[ "$1" = -l ] || { echo 'BusyBox v1.35.0' >&2; exit 1; }; cat "$STAND_IN_STATE/crontab""#,
    );
    for (entries, code) in [(254, 0), (255, if is_root { 0 } else { 2 })] {
        set_table(&sandbox, &"# A comment\n@daily theirs\n".repeat(entries));
        sandbox.run("diff").exits(code);
    }
}
