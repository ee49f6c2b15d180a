//! `calendar --format html` in Chromium. The checks are in browser/page.mjs.

use crate::harness::{Outcome, Sandbox, repository};

#[test]
fn chromium_shows_the_calendar() {
    // One job in ten runs every minute, and each of the others at a time of its own.
    let job = |number: u32| match number % 10 {
        0 => format!("  job-{number}: {{schedule: every 1m}}\n"),
        _ => format!("  job-{number}: {{schedule: 'daily {:02}:{:02}'}}\n", number % 24, number / 24),
    };
    let head = "project: p\ntimezone: Asia/Seoul\nbackends: {crontab: }\ndefaults: {command: ./job}\njobs:\n";
    let mut sandbox = Sandbox::with_spec(&(head.to_owned() + &(0..500).map(job).collect::<String>()));
    let many = sandbox.run("calendar --format html --from 2027-01-04").ok().stdout;
    assert!(many.len() < 300_000, "{} bytes", many.len());
    sandbox.write("many.html", many);

    sandbox.spec(include_str!("browser/schedules.yaml"));
    sandbox.set("PATH", std::env::var_os("PATH").unwrap());
    let mut node = sandbox.tool("node");
    node.arg(repository("tests/real/browser/page.mjs")).arg(env!("CARGO_BIN_EXE_schedplan"));
    Outcome::from(node.output().unwrap()).ok();
}
