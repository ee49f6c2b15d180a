//! Debian's `crontab` and its daemon, in namespaces of their own. These need root.

mod adoption;

use crate::harness::{Outcome, Sandbox, repository};

fn in_rig(sandbox: &Sandbox, zone: &str, script: &str) -> Outcome {
    let mut rig = sandbox.tool(repository("tests/real/rigs/cron"));
    rig.env_clear().env("PATH", "/usr/bin:/bin").args([env!("CARGO_BIN_EXE_schedplan"), zone, script]);
    rig.output().unwrap().into()
}

/// Runs a job on a New York machine from `start` until a local time. Gives the slots that ran, a line each.
fn night(schedule: &str, start: &str, end: &str, speed: u32) -> String {
    let sandbox = Sandbox::with_spec(&format!(
        "project: p
timezone: America/New_York
backends: {{crontab: {{binary: /run/rig/bin/on-crons-clock}}}}
jobs:
  j: {{schedule: '{schedule}', command: echo $SCHEDPLAN_SCHEDULED_AT >>out}}
  end: {{schedule: daily {end}, command: touch end}}
"
    ));
    let script = format!(
        "as_rig env SCHEDPLAN_NOW={start} schedplan apply --yes >&2
         run_cron {start} {speed} end
         cat out; cat /run/rig/doctor >&2"
    );
    in_rig(&sandbox, "America/New_York", &script).ok().says("the cron daemon is running").stdout
}

#[test]
fn a_time_that_doesnt_exist_runs_once() {
    assert_eq!(night("daily 02:04", "2027-03-14T06:56:00Z", "03:09", 60), "2027-03-14T03:04:00-04:00\n");
}

#[test]
fn a_time_that_occurs_twice_runs_once() {
    assert_eq!(night("daily 01:57", "2027-11-07T05:52:00Z", "02:02", 120), "2027-11-07T01:57:00-04:00\n");
}

#[test]
fn a_job_that_follows_elapsed_time_runs_on_in_the_repeated_hour() {
    let ran = night("every 30m", "2027-11-07T05:55:00Z", "02:06", 120);
    assert_eq!(ran, "2027-11-07T01:00:00-05:00\n2027-11-07T01:30:00-05:00\n2027-11-07T02:00:00-05:00\n");
}

#[test]
fn cron_d_runs_jobs_as_their_user_and_a_plain_line_keeps_its_text() {
    let text = "50% \\% \\\\ \"it's\" $HOME 한글";
    let sandbox = Sandbox::with_spec(&format!(
        "project: p
timezone: Asia/Seoul
backends: {{crontab: {{user: rig, binary: /run/rig/bin/on-crons-clock}}}}
defaults: {{schedule: mon 08:00}}
jobs:
  gated: {{command: id -un >>user}}
  plain:
    command: printf '%s|' \"$A\" \"$B\" >text
    env: {{A: {text:?}, B: \"#1\\n%\"}}
    overrides: {{crontab: {{runner: false}}}}
  end: {{schedule: mon 08:04, command: touch end}}
"
    ));
    let script = "umask 077; SCHEDPLAN_NOW=2027-01-03T22:56:00Z schedplan apply --yes >&2; umask 022
                  run_cron 2027-01-03T22:56:00Z 60 end
                  cp user first; sed -i s/on-crons-clock/schedplan/ schedules.yaml; schedplan trigger gated --yes >&2
                  cat first user text; find /var/lib/schedplan/p/rig ! -user rig";
    assert_eq!(in_rig(&sandbox, "UTC", script).ok().stdout, format!("rig\nrig\nrig\n{text}|#1\n%|"));
}

#[test]
fn twenty_projects_share_the_real_crontab_and_others_lines_keep_their_bytes() {
    let sandbox = Sandbox::new();
    sandbox.write("theirs", b"# caf\xe9\nMAILTO=\"\"\n\n00 03\t* * 7\tdate +\\%F  \n");
    for number in 0..20 {
        let spec = format!(
            "project: p{number}\ntimezone: KST\nbackends: {{crontab: }}\njobs: {{j: {{schedule: last day 08:00, command: ls}}}}"
        );
        sandbox.write(format!("p{number}.yaml"), spec);
    }
    let script = r#"all() { for spec in p*.yaml; do as_rig schedplan "$1" --yes --file "$spec" >/dev/null & done; wait; }
        all apply; all destroy; as_rig crontab -l 2>&1 || true
        as_rig crontab theirs
        all apply; as_rig crontab -l | grep -ac '^# BEGIN'
        echo rig >/etc/cron.deny; as_rig schedplan destroy --yes --file p0.yaml || echo "exit $?"; : >/etc/cron.deny
        as_rig env CRONTAB_NOHEADER=N schedplan check --backend crontab --file p0.yaml >&2
        all destroy; as_rig crontab -l | cmp - theirs"#;
    assert_eq!(
        in_rig(&sandbox, "UTC", script).ok().says("not allowed").stdout,
        "no crontab for rig\n20\nexit 2\n"
    );
}
