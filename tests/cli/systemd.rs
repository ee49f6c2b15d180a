//! The `systemd` backend, against a stand-in for `systemctl`.

mod subjects;

use std::path::PathBuf;

use crate::harness::{Sandbox, transcript};
use crate::local::{at_call, backups, project, tzdata, write_spec, writing_calls};

const WEEKLY: &str = "weekly: {schedule: mon 08:00, command: echo weekly}";
const EXPORTING: &str = "systemd: {path: out, root: /srv/app}";
const BACKUP_SERVICE: &str = "[Service]\nExecStart=/bin/sh -c \"exit 3\"\nEnvironment=KEY=s3cr3t\n";
const BACKUP_TIMER: &str = "[Timer]\nOnCalendar=daily\n[Install]\nWantedBy=timers.target\n";

fn unit(sandbox: &Sandbox, name: &str) -> PathBuf {
    sandbox.home.join(".config/systemd/user").join(name)
}

/// The units in one of the stand-in's states.
fn units_that_are(sandbox: &Sandbox, state: &str) -> Vec<String> {
    sandbox.files(sandbox.state.join("systemd/user").join(state)).into_keys().collect()
}

fn calendar(keys: &str) -> Vec<String> {
    let sandbox = project(EXPORTING, &format!("j: {{{keys}}}"));
    sandbox.run("apply --yes").ok();
    sandbox
        .read("out/p-j.timer")
        .lines()
        .filter_map(|line| line.strip_prefix("OnCalendar="))
        .map(str::to_owned)
        .collect()
}

#[test]
fn exported_units_read_well_and_name_nothing_of_this_machine() {
    let sandbox = project(
        "systemd: {path: out, root: /srv/my app, user: www-data, unit: {After: [a.target, b.target]}, service: {ProtectHome: true}}",
        "weekly: {schedule: mon 08:00, command: echo, description: 50% of it, overrides: {systemd: {timer: {AccuracySec: 5s}}}}",
    );
    sandbox.run("apply --yes").ok().never_says("warning");
    let head = "# schedplan:v1 p/systemd/weekly (generated: edit the spec, then run schedplan apply)\n# Mon 08:00 KST (Asia/Seoul)\n";
    let timer = "
[Unit]
Description=50%% of it

[Timer]
OnCalendar=Mon *-*-* 08:00:00 Asia/Seoul
AccuracySec=5s

[Install]
WantedBy=timers.target
";
    let service = "# About: 50% of it
# Runs: echo

[Unit]
Description=50%% of it
After=a.target
After=b.target

[Service]
Type=exec
ExecStart=/usr/local/bin/schedplan exec \"/srv/my app/out/jobs/p/systemd/weekly.json\"
KillMode=mixed
User=www-data
StateDirectory=schedplan/p/www-data
StateDirectoryMode=0700
ProtectHome=true
";
    assert_eq!(sandbox.read("out/p-weekly.timer"), format!("{head}{timer}"));
    assert_eq!(sandbox.read("out/p-weekly.service"), format!("{head}{service}"));
    assert_eq!(writing_calls(&sandbox), [""; 0]);
}

#[test]
fn schedules_are_said_in_systemds_own_words() {
    for (schedule, lines) in [
        ("0 22-2 * * sat-tue", &["Mon,Tue,Sat,Sun *-*-* 00..02,22,23:00:00 Asia/Seoul"][..]),
        ("5/10 * * jan-mar *", &["*-01..03-* *:05/10:00 Asia/Seoul"]),
        ("last day 23:00", &["*-*~01 23:00:00 Asia/Seoul"]),
        ("first mon 08:00", &["Mon *-*-01..07 08:00:00 Asia/Seoul"]),
        ("last fri 08:00", &["Fri *-*~07/1 08:00:00 Asia/Seoul"]),
        ("0 9 13 * 5", &["*-*-13 09:00:00 Asia/Seoul", "Fri *-*-* 09:00:00 Asia/Seoul"]),
    ] {
        assert_eq!(calendar(&format!("schedule: '{schedule}', command: run")), lines);
    }
    assert_eq!(calendar("schedule: mon 08:00, command: run, catch_up: all")[1], "*-*-* *:00/10:00 UTC");
}

#[test]
fn no_run_is_lost_to_a_clock_change() {
    let in_new_york =
        |schedule| calendar(&format!("schedule: {schedule}, command: run, timezone: America/New_York"));
    assert_eq!(in_new_york("daily 01:30"), ["*-*-* 01:30:00 America/New_York"]);
    assert_eq!(
        in_new_york("daily 02:30"),
        ["*-*-* 02:30:00 America/New_York", "Sun *-03-* 03:30:00 America/New_York"]
    );
    assert_eq!(in_new_york("every 30m"), ["*-*-* *:00,30:00 UTC"]);
}

#[test]
fn a_clock_change_adds_a_line_for_the_moved_time_alone() {
    for (schedule, zone, lines) in [
        ("30 1 * * 0#5", "Asia/Jerusalem", &["Sun *-*-29..31 01:30:00"][..]),
        ("last fri 02:30", "Asia/Jerusalem", &["Fri *-*~07/1 02:30:00", "Fri *-03-* 03:30:00"]),
        ("sat 23:30", "America/Nuuk", &["Sat *-*-* 23:30:00", "Sun *-03-* 00:30:00"]),
    ] {
        let wanted: Vec<_> = lines.iter().map(|line| format!("{line} {zone}")).collect();
        assert_eq!(calendar(&format!("schedule: '{schedule}', command: run, timezone: {zone}")), wanted);
    }
}

#[test]
fn a_timer_may_fire_late_only_if_the_job_would_still_run() {
    for (timer, keys, code) in [
        ("RandomizedDelaySec: 1h", "command: run", 2),
        ("RandomizedDelaySec: 300, AccuracySec: 5min", "command: run", 2),
        ("RandomizedDelaySec: 5min", "command: run", 0),
        ("RandomizedDelaySec: 1h", "command: run, catch_up: latest", 0),
        ("AccuracySec: 1h", "overrides: {systemd: {attach: x}}", 0),
    ] {
        let sandbox = project(
            &format!("systemd: {{timer: {{{timer}}}}}"),
            &format!("j: {{schedule: mon 08:00, {keys}}}"),
        );
        assert_eq!(sandbox.run("validate").exits(code).stderr.contains("use the key `jitter`"), code == 2);
    }
}

#[test]
fn a_changed_timer_is_stopped_and_loses_its_stamp_before_it_is_rewritten() {
    let sandbox = project("systemd:", WEEKLY);
    sandbox.run("apply --yes").ok();
    writing_calls(&sandbox);
    sandbox.edit("schedules.yaml", "echo weekly", "echo again");
    sandbox.run("apply --yes").ok();
    assert_eq!(writing_calls(&sandbox), ["systemctl --user daemon-reload"]);

    let stamp = sandbox.home.join(".local/share/systemd/timers/stamp-p-weekly.timer");
    sandbox.write(&stamp, "");
    sandbox.edit("schedules.yaml", "mon", "tue");
    at_call(&sandbox, 4, "[ $2 = disable ] && grep -q =Mon ~/.config/systemd/user/p-weekly.timer || exit 1");
    sandbox.run("apply --yes").ok();
    let calls = ["disable --now p-weekly.timer", "daemon-reload", "enable --now p-weekly.timer"];
    assert_eq!(writing_calls(&sandbox), calls.map(|call| format!("systemctl --user {call}")));
    assert!(!stamp.exists());
}

#[test]
fn a_timer_that_was_stopped_for_a_failed_apply_is_started_again() {
    let sandbox = project("systemd:", WEEKLY);
    sandbox.run("apply --yes").ok();
    sandbox.edit("schedules.yaml", "mon", "tue");
    at_call(&sandbox, 5, "[ \"$2\" = daemon-reload ] && exit 1");
    sandbox.run("apply --yes").exits(2).says("daemon-reload");
    assert_eq!(units_that_are(&sandbox, "active"), ["p-weekly.timer"]);
}

#[test]
fn a_timer_that_is_on_disk_but_wont_fire_is_drift() {
    let seen = transcript!();
    let mut sandbox = project("systemd:", WEEKLY);
    sandbox.at("2027-01-01T00:00:00Z");
    sandbox.run("apply --yes").ok();
    for damage in ["systemctl --user disable p-weekly.timer", "systemctl --user stop p-weekly.timer"] {
        seen.note(damage);
        sandbox.sh(damage).ok();
        sandbox.run("check --backend systemd").exits(1).shown(&seen);
        sandbox.run("status").exits(1).shown(&seen);
        sandbox.run("apply --yes").ok();
    }
    sandbox.run("status --format json").ok().says("Mon *-*-* 08:00:00 Asia/Seoul");
}

#[test]
fn a_disabled_job_has_no_timer_and_a_removed_one_leaves_no_failed_unit() {
    let seen = transcript!();
    let sandbox = project("systemd:", "j: {schedule: mon 08:00, command: 'echo ran >>out; exit 1'}");
    sandbox.run("apply --yes").ok();
    sandbox.run("trigger j --yes").ok().shown(&seen);
    assert_eq!((sandbox.read("out").as_str(), units_that_are(&sandbox, "failed").len()), ("ran\n", 1));
    sandbox.edit("schedules.yaml", "{schedule", "{enabled: false, schedule");
    sandbox.run("apply --yes").ok();
    assert_eq!(sandbox.files(unit(&sandbox, "")).into_keys().collect::<Vec<_>>(), ["p-j.service"]);
    sandbox.run("destroy --yes").ok();
    assert!(["failed", "enabled", "loaded"].iter().all(|state| units_that_are(&sandbox, state).is_empty()));
}

#[test]
fn attach_owns_a_timer_alone_and_adoption_retires_the_old_one() {
    let seen = transcript!();
    let mut sandbox =
        project("systemd:", "b: {schedule: last day 23:00, overrides: {systemd: {attach: backup}}}");
    sandbox.at("2027-01-01T00:00:00Z");
    sandbox.run("apply --yes").exits(2).warned(&seen);
    sandbox.write(unit(&sandbox, "backup.service"), BACKUP_SERVICE);
    sandbox.write(unit(&sandbox, "backup.timer"), BACKUP_TIMER);
    sandbox.sh("systemctl --user enable --now backup.timer").ok();
    sandbox.run("diff").ok().warned(&seen);
    sandbox.run("apply --yes --adopt").ok().never_says("s3cr3t");
    assert!(sandbox.read(unit(&sandbox, "p-b.timer")).contains("\nUnit=backup.service\n"));
    assert_eq!(units_that_are(&sandbox, "active"), ["p-b.timer"]);
    assert_eq!(backups(&sandbox), [BACKUP_TIMER]);

    sandbox.run("trigger b --yes").ok();
    sandbox.run("status").exits(1).shown(&seen).says("2027-01-04");
    std::fs::remove_file(unit(&sandbox, "backup.service")).unwrap();
    for words in ["status", "doctor"] {
        sandbox.run(words).exits(1).shown(&seen);
    }
    sandbox.write(unit(&sandbox, "backup.service"), BACKUP_SERVICE);
    sandbox.run("destroy --yes").ok();
    assert_eq!(sandbox.files(unit(&sandbox, "")).into_values().collect::<Vec<_>>(), [BACKUP_SERVICE]);
}

#[test]
fn a_packages_timer_is_switched_off_and_its_files_stay() {
    let seen = transcript!();
    let sandbox =
        project("systemd:", "b: {schedule: sun 03:00, overrides: {systemd: {attach: backup.service}}}");
    let vendor = sandbox.state.join("systemd/user/vendor");
    sandbox.sh("systemctl --user daemon-reload").ok();
    sandbox.write(vendor.join("backup.service"), BACKUP_SERVICE);
    sandbox.write(vendor.join("backup.timer"), BACKUP_TIMER);
    sandbox.sh("systemctl --user enable --now backup.timer").ok();
    sandbox.run("apply --yes --adopt").ok();
    assert_eq!(
        (units_that_are(&sandbox, "enabled"), sandbox.files(vendor).len()),
        (vec!["p-b.timer".to_owned()], 2)
    );

    write_spec(&sandbox, "systemd: {name_prefix: ''}", "backup: {schedule: sun 03:00, command: run}");
    sandbox.run("apply --yes --adopt").exits(2).shown(&seen);
}

#[test]
fn an_attached_service_must_accept_the_run_that_systemd_skips() {
    let seen = transcript!();
    let job =
        "b: {schedule: daily 02:30, timezone: America/New_York, overrides: {systemd: {attach: backup}}}";
    let mut sandbox = project("systemd: {path: out}", job);
    sandbox
        .at("2027-01-04T00:00:00Z")
        .run("apply --yes")
        .exits(2)
        .shown(&seen)
        .says("skips this run on 2027-03-14");
    sandbox.edit("schedules.yaml", "schedule: daily", "clock_changes: accept, schedule: daily");
    sandbox.run("apply --yes").ok();
    assert_eq!(sandbox.read("out/p-b.timer").matches("OnCalendar").count(), 1);
}

#[test]
fn replaced_units_and_twins_are_found_however_they_were_saved() {
    let jobs = "a: {schedule: mon 08:00, command: /opt/a --all}\n\
                b: {schedule: mon 08:00, command: run, overrides: {systemd: {replaces: [backup, backup.service]}}}";
    for (backend, folder) in [("systemd:", "../home/.config/systemd/user"), (EXPORTING, "out")] {
        let sandbox = project(backend, jobs);
        let write = |name: &str, text: &[u8]| sandbox.write(format!("{folder}/{name}"), text);
        write("backup.service", BACKUP_SERVICE.as_bytes());
        write("backup.timer", BACKUP_TIMER.as_bytes());
        write("old.timer", b"\xef\xbb\xbf[Timer]\r\n; caf\xe9\r\n\tUnit = work.service ");
        write("work.service", b"[Service]\r\nExecStart=/bin/sh -c \\\r\n  '/opt/a  --all'\r\n");
        write("other.timer", BACKUP_TIMER.as_bytes());
        sandbox.run("apply --yes --adopt").ok().never_says("s3cr3t");
        let left: Vec<_> = sandbox
            .files(folder)
            .into_keys()
            .filter(|name| !name.contains("p-") && !name.contains('/'))
            .collect();
        assert_eq!(left, ["other.timer", "work.service"]);
        assert_eq!(backups(&sandbox).len(), 3);
    }
}

#[test]
fn a_unit_in_the_way_needs_adoption_and_a_masked_one_is_left() {
    let seen = transcript!();
    let sandbox = project("systemd:", WEEKLY);
    sandbox.write(unit(&sandbox, "p-weekly.timer"), BACKUP_TIMER);
    sandbox.run("apply --yes").exits(2).warned(&seen);
    sandbox.run("apply --yes --adopt").ok();
    assert_eq!(backups(&sandbox), [BACKUP_TIMER]);

    sandbox.sh("cd ~/.config/systemd/user && rm p-weekly.timer && mkfifo ~/device && ln -s ~/device p-weekly.timer").ok();
    sandbox.run("apply --yes --adopt").exits(2).shown(&seen);
    sandbox.sh("test -p ~/device && rm ~/device").ok();
}

#[test]
fn a_removed_backends_units_are_orphans_in_either_scope() {
    for system in [false, true] {
        let sandbox = Sandbox::new();
        let options = if system {
            crate::local::for_the_system("systemd", &sandbox).to_string()
        } else {
            String::new()
        };
        write_spec(&sandbox, &format!("systemd: {options}"), WEEKLY);
        sandbox.run("apply --yes").ok();
        write_spec(&sandbox, "crontab:", WEEKLY);
        sandbox.run("diff").ok().says("warning[orphan]").says("--backend systemd");
        sandbox.run("destroy --project p --backend systemd --yes").ok();
        assert!(sandbox.files(sandbox.state.join("systemd")).is_empty());
        sandbox.run("diff").ok().never_says("orphan").never_says("installed-twice");
    }
}

#[test]
fn linger_and_the_machines_zone_data_are_warned_of() {
    let seen = transcript!();
    let mut sandbox = project("systemd:", WEEKLY);
    sandbox.at("2027-01-01T00:00:00Z");
    sandbox.write(sandbox.state.join("no-linger"), "");
    sandbox.run("diff").ok().warned(&seen);
    tzdata(&sandbox, &[("Asia/Seoul", 8)]);
    sandbox.run("diff").ok().warned(&seen);
    tzdata(&sandbox, &[("Asia/Seoul", 9)]);
    sandbox.run("diff").ok().never_says("host-tzdata");
}

#[test]
fn a_machine_that_systemd_doesnt_run_is_passed_over_and_an_unreachable_manager_is_an_error() {
    let seen = transcript!();
    let sandbox = project("systemd:", WEEKLY);
    at_call(&sandbox, 1, "echo offline; exit 1");
    sandbox.run("apply --yes").ok().shown(&seen);
    sandbox.program("systemctl", "echo 'Failed to connect to bus: No medium found' >&2; exit 1");
    sandbox.run("apply --yes").exits(2).shown(&seen);
    assert!(sandbox.files(&sandbox.home).is_empty());
}

#[test]
fn what_cant_be_written_into_a_unit_is_refused() {
    let seen = transcript!();
    for (options, keys) in [
        ("scope: system", "command: run"),
        ("scope: user, user: me", "command: run"),
        ("service: {ExecStart: other}", "command: run"),
        ("service: {Nice: \"1\\nUser=root\"}", "command: run"),
        ("timer: {'a b': c}", "command: run"),
        ("", "command: run, overlap: allow"),
        ("", "overrides: {systemd: {attach: ../x.service}}"),
        ("", "overrides: {systemd: {attach: x.timer}}"),
        ("", "overrides: {systemd: {attach: x, service: {Nice: 1}}}"),
    ] {
        let job = format!("j: {{schedule: mon 08:00, {keys}}}");
        project(&format!("systemd: {{{options}}}"), &job).run("validate").exits(2).shown(&seen);
    }
}

#[test]
fn an_untidy_config_folder_is_shown_tidily() {
    let mut sandbox = project("systemd:", WEEKLY);
    let folder = format!("{}//./config", sandbox.path("").display().to_string().trim_end_matches('/'));
    sandbox.set("XDG_CONFIG_HOME", folder);
    sandbox.run("diff").says(" config/systemd/user/p-weekly.timer");
}

#[test]
fn a_wish_for_a_reload_is_drift_only_after_an_apply_that_didnt_reload() {
    let sandbox = project("systemd:", WEEKLY);
    sandbox.run("apply --yes").ok();
    sandbox.sh("echo >>../stand-ins/systemd/user/loaded/p-weekly.service").ok();
    sandbox.sh("systemctl --user show p-weekly.service").says("NeedDaemonReload=yes");
    sandbox.run("check --backend systemd").ok();
    sandbox.run("status").ok();

    sandbox.edit("schedules.yaml", "echo weekly", "echo again");
    let real = crate::harness::repository("tests/stand-ins/systemctl");
    sandbox.program("systemctl", &format!("[ $2 != daemon-reload ] && exec '{}' \"$@\"", real.display()));
    sandbox.run("apply --yes").exits(2).says("daemon-reload");
    sandbox.run("check --backend systemd").exits(1).says("has changed since systemd read it");
    sandbox.program("systemctl", &format!("exec '{}' \"$@\"", real.display()));
    sandbox.run("apply --yes").ok();
    sandbox.run("check --backend systemd").ok();
}

#[test]
fn a_timer_that_is_imported_as_attached_goes_on_skipping_its_run_and_says_so() {
    let seen = transcript!();
    let mut sandbox = Sandbox::new();
    sandbox.at("2027-01-01T00:00:00Z");
    sandbox.write("units/backup.timer", "[Timer]\nOnCalendar=*-*-* 02:30 Europe/Berlin\n");
    sandbox.write(
        "units/backup.service",
        "[Service]\nExecStart=/bin/true\nProtectHome=yes\nExecStartPost=/bin/true\n",
    );
    sandbox.run("import units/backup.timer --yes").ok().shown(&seen);
    assert!(sandbox.read("schedules.yaml").contains("clock_changes: accept"));
}
