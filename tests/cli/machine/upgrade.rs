//! What version 1 wrote keeps running, with no new apply.

use super::lines;
use crate::harness::{Outcome, Sandbox};
use crate::local::{BINARY, tzdata};

/// Monday, 08:00 in Seoul.
const SLOT: &str = "2027-01-03T23:00:01Z";

/// Each backend, how its files are put in place, and the command line that they then give the scheduler.
const SCHEDULERS: [(&str, &str, &str); 3] = [
    ("crontab", "crontab - <pynews", "crontab -l | grep crawler.json | cut -d' ' -f6-"),
    (
        "systemd",
        "mkdir -p ~/.config/systemd/user; mv pynews-* ~/.config/systemd/user",
        "sed -n s/^ExecStart=//p ~/.config/systemd/user/*crawler.service",
    ),
    (
        "launchd",
        "mkdir -p ~/Library/LaunchAgents; mv pynews-* ~/Library/LaunchAgents",
        r"sed -n 's|^		<string>\(.*\)</string>|\1|p' ~/Library/LaunchAgents/*crawler.plist",
    ),
];

/// The fixture, with the paths of the sandbox in place of a server's.
fn deployed(backend: &str, deploy: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("tests/fixtures/v1/repository");
    let (folder, root) = (format!("backends/{backend}"), sandbox.dir.display().to_string());
    for (name, text) in sandbox.files(&folder) {
        let text = text.replace("/srv/pynews", &root).replace("/opt/pynews", &root);
        sandbox.write(format!("{folder}/{name}"), text.replace("/usr/local/bin/schedplan", BINARY));
    }
    sandbox.sh(&format!("cd {folder}; {deploy}")).ok();
    sandbox.program("python", "echo \"$* $DATABASE_URL\" >>ran");
    sandbox.write(".env", format!("DATABASE_URL=db\nPATH={}:/bin\n", sandbox.bin.display()));
    sandbox.host_zone(if backend == "launchd" { "Asia/Seoul" } else { "UTC" });
    sandbox
}

fn wake(sandbox: &mut Sandbox, line: &str, now: &str) -> Outcome {
    sandbox.at(now).sh(&format!("$({line})"))
}

#[test]
fn its_entries_run_each_slot_once() {
    for (backend, deploy, line) in SCHEDULERS {
        let mut sandbox = deployed(backend, deploy);
        let before = sandbox.files("backends");
        for now in [SLOT, SLOT, "2027-01-10T23:00:01Z"] {
            assert_eq!(wake(&mut sandbox, line, now).ok().stderr, "");
        }
        assert_eq!(lines(&sandbox, "ran"), ["manage.py crawl_news --days=7 db"; 2], "{backend}");
        assert_eq!(sandbox.files("backends"), before);
    }
}

#[test]
fn a_change_of_clock_is_told_from_its_entries() {
    for (backend, deploy, line) in SCHEDULERS {
        let mut sandbox = deployed(backend, deploy);
        wake(&mut sandbox, line, SLOT).ok();
        sandbox.host_zone("Australia/Brisbane");
        tzdata(&sandbox, &[("Asia/Seoul", 10)]);
        let zone = if backend == "systemd" { "Asia/Seoul" } else { "Australia/Brisbane" };
        wake(&mut sandbox, line, "2027-01-10T22:00:01Z").exits(2).says(zone);
        wake(&mut sandbox, line, "2027-01-10T22:01:01Z").ok();
    }
}
