//! The `launchd` backend, against a stand-in for `launchctl`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::conformance::Subject;
use crate::harness::{Sandbox, quote, transcript};
use crate::local::faults::Installed;
use crate::local::{self, backups, project, write_spec, writing_calls};

const WEEKLY: &str = "weekly: {schedule: mon 08:00, command: echo weekly}";
const EXPORTING: &str = "launchd: {path: out, root: /Users/me/app}";

fn agents(sandbox: &Sandbox) -> PathBuf {
    sandbox.home.join("Library/LaunchAgents")
}

fn loaded(sandbox: &Sandbox) -> Vec<String> {
    sandbox.files(sandbox.state.join("launchd/loaded")).into_keys().collect()
}

/// The verbs of the calls that changed something.
fn verbs(sandbox: &Sandbox) -> Vec<String> {
    writing_calls(sandbox).iter().map(|call| call.split(' ').nth(1).unwrap().to_owned()).collect()
}

fn hand_written(label: &str, command: &str, trigger: &str) -> String {
    format!(
        "<?xml version=\"1.0\"?>\n<plist version=\"1.0\"><dict>\n<key>Label</key>\n<string>{label}</string>\n\
         <key>ProgramArguments</key><array><string>/bin/sh</string><string>-c</string><string>{command}</string></array>\n\
         <key>{trigger}</key><integer>60</integer>\n</dict></plist>\n"
    )
}

fn exported(keys: &str) -> Value {
    let sandbox = project(EXPORTING, &format!("j: {{command: run --all -->, {keys}}}"));
    sandbox.run("apply --yes").ok();
    read(&sandbox.path("out/p-j.plist"))
}

fn read(path: &std::path::Path) -> Value {
    fn convert(value: &plist::Value) -> Value {
        match value {
            plist::Value::Array(items) => items.iter().map(convert).collect(),
            plist::Value::Dictionary(keys) => {
                keys.iter().map(|(key, value)| (key.clone(), convert(value))).collect()
            }
            plist::Value::Boolean(flag) => json!(flag),
            other => other.as_string().map_or_else(|| json!(other.as_signed_integer()), Value::from),
        }
    }
    convert(&plist::Value::from_file(path).unwrap())
}

struct Launchd<const INSTALLS: bool>;

impl<const INSTALLS: bool> Launchd<INSTALLS> {
    fn folder(sandbox: &Sandbox) -> PathBuf {
        if INSTALLS { agents(sandbox) } else { sandbox.path("out") }
    }
}

impl<const INSTALLS: bool> Subject for Launchd<INSTALLS> {
    fn start(_: &mut Sandbox) -> Self {
        Self
    }

    fn options(&self, sandbox: &Sandbox, _: &str) -> Value {
        if INSTALLS { json!({"type": "launchd"}) } else { local::exporting("launchd", sandbox, "out") }
    }

    fn action(&self, text: &str) -> Value {
        local::action(text)
    }

    fn delivered(&self, sandbox: &Sandbox, project: &str, job: &str) -> Option<String> {
        let path = match INSTALLS {
            true => sandbox.state.join(format!("launchd/loaded/{project}-{job}")),
            false => sandbox.path(format!("out/{project}-{job}.plist")),
        };
        let agent = path.exists().then(|| read(&path))?;
        let words = agent["ProgramArguments"].as_array()?.iter().map(|word| quote(word.as_str().unwrap()));
        local::delivery(sandbox, &(words.collect::<Vec<_>>().join(" ") + " --force"))
    }

    fn holdings(&self, sandbox: &Sandbox) -> BTreeMap<String, String> {
        let mut all = local::holdings(sandbox, &[&Self::folder(sandbox)]);
        for label in loaded(sandbox) {
            let agent = read(&sandbox.state.join("launchd/loaded").join(&label));
            all.insert(format!("loaded {label}"), agent.to_string());
        }
        all
    }

    fn add_others(&self, sandbox: &Sandbox) {
        let path = Self::folder(sandbox).join("com.example.theirs.plist");
        sandbox.write(&path, hand_written("com.example.theirs", "other", "StartInterval"));
        sandbox.write(Self::folder(sandbox).join("broken.plist"), "<plist><dict>");
        sandbox.sh(&format!("chmod 644 {0} && launchctl bootstrap gui/0 {0}", path.display())).ok();
    }

    fn edit_by_hand(&self, sandbox: &Sandbox, project: &str, job: &str) {
        sandbox.edit(Self::folder(sandbox).join(format!("{project}-{job}.plist")), "Minute", "Month");
    }
}

impl Installed for Launchd<true> {
    const MEDDLING: (&str, usize) = ("echo meddled >>~/Library/LaunchAgents/alpha-report.plist", 1);
    const FOLDERS: &[&str] = &["home/Library/LaunchAgents"];

    fn settle(sandbox: &Sandbox) {
        sandbox
            .sh("cd ../stand-ins/launchd && for label in $(ls going); do rm going/$label loaded/$label; done")
            .ok();
    }
}

crate::conformance!(installed, Launchd<true>);
crate::conformance!(exported, Launchd<false>);
crate::faults!(Launchd<true>);

#[test]
fn a_plist_wakes_the_runner_in_each_minute_that_a_slot_can_fall_in() {
    assert_eq!(
        exported(
            "schedule: mon 08:00, overrides: {launchd: {plist: {Nice: 5, LowPriorityIO: true, A: [{B: '1'}]}}}"
        ),
        json!({
            "Label": "p-j",
            "ProgramArguments": ["/usr/local/bin/schedplan", "exec", "/Users/me/app/out/jobs/p/launchd/j.json"],
            "StartCalendarInterval": [{"Minute": 0}, {"Minute": 30}, {"Minute": 45}],
            "ExitTimeOut": 60,
            "Nice": 5,
            "LowPriorityIO": true,
            "A": [{"B": "1"}],
        })
    );
    let calendar = |keys| exported(keys)["StartCalendarInterval"].clone();
    assert_eq!(calendar("schedule: every 1m"), json!([{}]));
    assert_eq!(calendar("schedule: mon 08:05, catch_up: all").as_array().unwrap().len(), 8);
    assert_eq!(calendar("schedule: mon 08:00, enabled: false"), Value::Null);
}

#[test]
fn a_reload_waits_for_the_old_service_and_tries_again() {
    let sandbox = project("launchd:", WEEKLY);
    sandbox.run("apply --yes").ok();
    verbs(&sandbox);
    sandbox.write(sandbox.state.join("launchd/busy"), "");
    sandbox.write(sandbox.state.join("launchd/disabled/p-weekly"), "");
    sandbox.edit("schedules.yaml", "08:00", "08:10");
    sandbox.run("apply --yes").ok();
    assert_eq!(verbs(&sandbox), ["bootout", "enable", "bootstrap", "bootstrap"]);
    sandbox.run("status --format json").ok().says("{Minute 10}; {Minute 40}; {Minute 55}");
}

#[test]
fn a_new_command_needs_no_reload_which_would_end_a_run() {
    let sandbox = project("launchd:", WEEKLY);
    sandbox.run("apply --yes").ok();
    verbs(&sandbox);
    sandbox.edit("schedules.yaml", "echo weekly", "echo new >out");
    sandbox.run("apply --yes").ok();
    sandbox.run("trigger weekly --yes").ok();
    assert_eq!((verbs(&sandbox), sandbox.read("out")), (vec!["kickstart".to_owned()], "new\n".to_owned()));
}

#[test]
fn a_plist_that_isnt_loaded_or_that_others_can_write_is_drift() {
    let seen = transcript!();
    let sandbox = project("launchd:", WEEKLY);
    sandbox.run("apply --yes").ok();
    for damage in ["rm ../stand-ins/launchd/loaded/p-weekly", "chmod g+w ~/Library/LaunchAgents/*"] {
        seen.note(damage);
        sandbox.sh(damage).ok();
        sandbox.run("check --backend launchd").exits(1).shown(&seen);
        sandbox.run("apply --yes").ok();
        assert_eq!(loaded(&sandbox), ["p-weekly"]);
    }
    sandbox.write(sandbox.state.join("launchd/no-session"), "");
    sandbox.run("diff").exits(2).shown(&seen);
}

#[test]
fn replaced_agents_and_twins_are_unloaded_and_backed_up() {
    let seen = transcript!();
    let jobs = "a: {schedule: mon 08:00, command: /opt/a --all}\n\
                b: {schedule: mon 08:00, command: run, overrides: {launchd: {replaces: [com.me.label, binary.plist]}}}";
    let sandbox = project("launchd:", jobs);
    let windows = format!(
        "\u{feff}{}",
        hand_written("com.me.twin", "cd ../project; /opt/a --all", "StartInterval").replace('\n', "\r\n")
    );
    for (name, text) in [
        ("twin", windows),
        ("renamed", hand_written("com.me.label", "old", "StartInterval")),
        ("binary", hand_written("com.me.binary", "old", "StartInterval")),
        ("daemon", hand_written("com.me.daemon", "/opt/a --all", "ThrottleInterval")),
    ] {
        let path = agents(&sandbox).join(format!("{name}.plist"));
        sandbox.write(&path, text);
        sandbox.sh(&format!("chmod 644 {0} && launchctl bootstrap gui/0 {0}", path.display())).ok();
    }
    let binary = agents(&sandbox).join("binary.plist");
    plist::Value::from_file(&binary).unwrap().to_file_binary(&binary).unwrap();
    sandbox.run("diff").ok().warned(&seen).never_says("daemon.plist");
    sandbox.run("apply --yes --adopt").ok().says("com.me.binary");
    assert_eq!(loaded(&sandbox), ["com.me.daemon", "p-a", "p-b"]);
    assert_eq!((sandbox.files(agents(&sandbox)).len(), backups(&sandbox).len()), (3, 3));
}

#[test]
fn a_removed_backends_agents_are_orphans_even_with_two_dashes_in_a_name() {
    let seen = transcript!();
    let sandbox = project("launchd:", "a--b: {schedule: mon 08:00, command: echo}");
    sandbox.run("apply --yes").ok();
    assert_eq!(read(&agents(&sandbox).join("p-a--b.plist"))["Label"], "p-a--b");
    write_spec(&sandbox, "crontab:", "");
    sandbox.run("diff").ok().shown(&seen);
    sandbox.run("destroy --project p --yes").ok();
    assert!(loaded(&sandbox).is_empty() && sandbox.files(agents(&sandbox)).is_empty());
}

#[test]
fn what_cant_be_written_into_a_plist_is_refused() {
    let seen = transcript!();
    for options in ["plist: {ProgramArguments: [x]}", "plist: {A: \"\\x01\"}", "path: out, root: ~/app"] {
        project(&format!("launchd: {{{options}}}"), WEEKLY).run("validate").exits(2).shown(&seen);
    }
}

#[test]
fn the_wake_ups_hold_in_every_zone() {
    use chrono::{DateTime, Timelike};
    for zone in ["Asia/Seoul", "Asia/Kathmandu", "Australia/Lord_Howe"] {
        let keys = format!("schedule: day 1 08:10, timezone: {zone}");
        let entries = exported(&keys)["StartCalendarInterval"].as_array().unwrap().clone();
        let sandbox = project(EXPORTING, &format!("j: {{command: run, {keys}}}"));
        let next = sandbox.run("next --from 2027-01-01 --count 12 --format json").ok().json();
        for run in next["runs"].as_array().unwrap() {
            let slot = DateTime::parse_from_rfc3339(run["utc"].as_str().unwrap()).unwrap();
            for clock in chrono_tz::TZ_VARIANTS {
                let wanted = json!({"Minute": slot.with_timezone(&clock).minute()});
                assert!(entries.contains(&wanted), "{slot} of {zone} is lost in {clock}");
            }
        }
    }
}
