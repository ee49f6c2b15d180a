//! A real user systemd, in namespaces of its own, which needs root; and `systemd-analyze`.

use std::collections::BTreeSet;

use crate::harness::{Outcome, Sandbox, repository};

fn spec(backends: &str, jobs: &str) -> Sandbox {
    Sandbox::with_spec(&format!(
        "project: p\ntimezone: Asia/Seoul\nbackends: {{{backends}}}\njobs:\n  {}\n",
        jobs.replace('\n', "\n  ")
    ))
}

fn in_rig(sandbox: &Sandbox, script: &str) -> Outcome {
    let mut rig = sandbox.tool(repository("tests/real/rigs/systemd"));
    rig.args([env!("CARGO_BIN_EXE_schedplan"), script]).output().unwrap().into()
}

#[test]
fn an_applied_timer_fires_and_removal_leaves_no_unit() {
    let sandbox = spec("systemd: ", "j: {schedule: every 1m, command: echo 한글 >>out; exit 3}");
    let script = r#"export XDG_STATE_HOME="$HOME/it's 50% \$x \\ \"상태\""
        schedplan apply --yes >&2
        await systemctl --user --quiet is-failed p-j.service
        head -n 1 out
        systemctl --user stop p-j.timer
        schedplan check --backend systemd >&2 || schedplan apply --yes >&2
        schedplan destroy --yes >&2
        systemctl --user list-units --all --no-legend 'p-*'
        find ~/.config -name 'p-*'"#;
    assert_eq!(in_rig(&sandbox, script).ok().says("is not started").stdout, "한글\n");
}

#[test]
fn a_timer_waits_for_its_target_and_its_condition_with_no_drift() {
    let sandbox = spec(
        "systemd: ",
        "a: {schedule: mon 08:00, command: ls, overrides: {systemd: {install: {WantedBy: desk.target}}}}\n\
         b: {schedule: mon 08:00, command: ls, overrides: {systemd: {timer_unit: {ConditionPathExists: /none}}}}",
    );
    let script = r#"mkdir -p ~/.config/systemd/user; echo '[Unit]' >~/.config/systemd/user/desk.target
        schedplan apply --yes >&2; schedplan check --backend systemd >&2
        systemctl --user is-active p-a.timer p-b.timer || true
        systemctl --user start desk.target; await systemctl --user --quiet is-active p-a.timer"#;
    assert_eq!(in_rig(&sandbox, script).ok().stdout, "inactive\ninactive\n");
}

#[test]
fn a_running_job_outlives_a_change_and_its_removal() {
    let sandbox = spec(
        "systemd: ",
        "j: {schedule: 0 0 29 2 *, command: touch began; /run/rig/bin/await test -e go; echo ended >out}",
    );
    // The sleep is longer than the rig's start timeout.
    let script = "schedplan apply --yes; schedplan trigger j --yes; await test -e began
        ! schedplan trigger j --yes
        sed -i 's/0 0 29/1 0 29/; s/ended/changed/' schedules.yaml; schedplan apply --yes
        schedplan destroy --yes; sleep 7
        systemctl --user is-active p-j.service; touch go; await test -s out; cat out";
    let outcome = in_rig(&sandbox, script).ok().says("running already");
    assert!(outcome.stdout.ends_with("active\nended\n"), "{outcome}");
}

#[test]
fn a_changed_schedule_doesnt_start_an_attached_service_and_the_old_timer_is_adopted() {
    let sandbox = spec(
        "systemd: {timer: {Persistent: true}}",
        "j: {schedule: 0 0 29 2 *, timezone: UTC, overrides: {systemd: {attach: backup}}}",
    );
    sandbox.write(
        "units/backup.service",
        "[Service]\nType=oneshot\nExecStart=/bin/sh -c 'echo ran >>%h/project/out'\n",
    );
    sandbox
        .write("units/backup.timer", "[Timer]\nOnCalendar=2199-01-01\n[Install]\nWantedBy=timers.target\n");
    // A stamp from last week makes a daily run overdue.
    let script = r#"cp units/* ~/.config/systemd/user; systemctl --user enable --now backup.timer
        schedplan apply --yes --adopt >&2
        systemctl --user list-units --all --no-legend --plain '*.timer' | cut -d' ' -f1
        systemctl --user stop p-j.timer; touch -d 'last week' ~/.local/share/systemd/timers/stamp-p-j.timer
        sed -i "s/0 0 29 2 \*/daily $(date -u -d '-1 hour' +%R)/" schedules.yaml; schedplan apply --yes >&2
        sed -i "s/daily ..:../daily $(date -u -d '-2 hours' +%R)/" schedules.yaml; schedplan apply --yes >&2
        sleep 3; test ! -e out
        schedplan trigger j --yes >&2; await test -s out; await sh -c '! systemctl --user is-active backup | grep -q ^activ'
        cat out; schedplan status --format json >&2"#;
    assert_eq!(in_rig(&sandbox, script).ok().says("\"ok\"").stdout, "p-j.timer\nran\n");
}

#[test]
fn a_sandboxed_job_still_keeps_its_ledger_and_log() {
    let job = |name: &str, directive: &str| {
        let service = format!("{{PrivateUsers: true, {directive}}}");
        format!(
            "{name}: {{schedule: 0 0 29 2 *, workdir: /, command: 'touch ~/project/x || echo shut out', overrides: {{systemd: {{service: {service}}}}}}}"
        )
    };
    let jobs =
        [job("hidden", "ProtectHome: true"), job("shown", "ProtectHome: read-only, ProtectSystem: strict")];
    let script = "schedplan apply --yes
        for job in hidden shown; do
          schedplan trigger $job --yes
          await sh -c \"schedplan history $job | grep -qw ok || systemctl --user --quiet is-failed p-$job\"
          schedplan logs $job | grep 'shut out'
        done
        test ! -e x";
    assert_eq!(
        in_rig(&spec("systemd: ", &jobs.join("\n")), script).ok().stdout.matches("\nshut out\n").count(),
        2
    );
}

#[test]
fn systemd_analyze_accepts_every_unit() {
    let place = "root: '/srv/it''s 50% $x \\ \"한글\"', binary: /bin/true";
    let sandbox = spec(
        &format!(
            "user: {{type: systemd, path: user, {place}, service: {{ProtectHome: true}}}}, \
             home: {{type: systemd, path: home, root: ~/app, binary: /bin/true, service: {{ProtectSystem: strict}}}}, \
             system: {{type: systemd, path: system, {place}, user: root, unit: {{After: [a.target, b.target]}}}}"
        ),
        "a: {schedule: [last fri 09:00, 0 22-2 13 * sat-tue], command: \"one\\ntwo \\\\\", description: \"100% %i\\n[Service] \\\\\"}\n\
         b: {schedule: daily 02:30, timezone: America/New_York, command: run, catch_up: all}\n\
         c: {schedule: every 15m, command: run, enabled: false}",
    );
    sandbox.run("apply --yes").ok();
    for (folder, flag) in [("user", "--user"), ("home", "--user"), ("system", "--system")] {
        let verify =
            format!("XDG_RUNTIME_DIR=$HOME systemd-analyze {flag} verify --recursive-errors=no {folder}/p-*");
        let outcome = sandbox.sh(&verify).ok();
        assert!(!outcome.stderr.contains("/p-") && !outcome.stderr.contains("p-a"), "{outcome}");
    }
}

/// With a gate a timer may fire more often than the job runs. Attached, it must fire at exactly those times.
#[test]
fn systemds_reading_of_each_timer_gives_the_specs_instants() {
    const FROM: &str = "2027-03-01T00:00:00Z";
    let (attached, gated) = ("overrides: {systemd: {attach: x}}", "command: run");
    for (schedule, zone, keys, count) in [
        ("last day 23:00", "Asia/Seoul", attached, 30),
        ("0 8 * * 1#1,3#5,5L", "Asia/Kathmandu", attached, 60),
        ("0 9 13,L 2-4 5", "UTC", attached, 60),
        ("5/20 22-2 */2 * sat-tue", "Asia/Seoul", attached, 200),
        ("0 */5 29 2 *", "Asia/Tokyo", attached, 12),
        ("every 1h", "America/New_York", attached, 900),
        ("daily 02:30", "America/New_York", gated, 400),
        ("sun 02:15", "Australia/Lord_Howe", gated, 100),
        ("last fri 02:30", "Asia/Jerusalem", gated, 300),
        ("30 0,23 * * 6", "America/Nuuk", gated, 300),
        ("30 * 7 11 *", "America/New_York", gated, 50),
    ] {
        let job = format!("j: {{schedule: '{schedule}', timezone: {zone}, {keys}}}");
        let sandbox = spec("systemd: {path: out, root: /srv}", &job);
        sandbox.run("apply --yes").ok();
        let runs = sandbox.run(&format!("next j --from {FROM} --count {count} --format json")).ok().json();
        let runs = runs["runs"].as_array().unwrap().iter().map(|run| run["utc"].as_str().unwrap());
        let wanted: BTreeSet<_> = runs.map(|run| run[..19].replace('T', " ")).collect();

        let timer = sandbox.read("out/p-j.timer");
        let mut analyze = sandbox.tool("systemd-analyze");
        analyze.env("TZ", "UTC").args([
            "calendar",
            "--base-time=2027-02-28 23:59:59",
            &format!("--iterations={count}"),
        ]);
        let said = Outcome::from(
            analyze.args(timer.lines().filter_map(|line| line.strip_prefix("OnCalendar="))).output().unwrap(),
        );
        let said = said.ok().stdout;
        let stamps = said.lines().filter(|line| line.contains("Next elapse") || line.contains("Iter."));
        let stamps = stamps.map(|line| line[line.len() - 23..line.len() - 4].to_owned());
        let fired: BTreeSet<_> = stamps.filter(|stamp| Some(stamp) <= wanted.last()).collect();
        assert_eq!(wanted.difference(&fired).next(), None, "{timer}");
        assert!(keys == gated || fired == wanted, "{timer}");
    }
}
