//! Calendars, moved runs, counted days and `end`.

mod calendars;
mod moves;
mod naive;
mod properties;
mod reports;

use crate::harness::Sandbox;

/// A crontab project in Seoul, on 30 December 2026, with `top` among its top-level keys and one job, `j`.
fn project(top: &str, keys: &str) -> Sandbox {
    let head = "project: p\ntimezone: Asia/Seoul\nbackends: {crontab: }";
    let mut sandbox =
        Sandbox::with_spec(&format!("{head}\n{top}\njobs:\n  j: {{command: echo ran, {keys}}}\n"));
    sandbox.at("2026-12-30T00:00Z");
    sandbox
}

/// The local dates of the runs from a date in 2027 on, without the year.
#[track_caller]
fn assert_dates(sandbox: &Sandbox, from: &str, wanted: &str) {
    let count = wanted.split(' ').count();
    let next = sandbox.run(&format!("next --from 2027-{from} --count {count} --format json")).ok().json();
    let dates = next["runs"].as_array().unwrap().iter().map(|run| &run["local"].as_str().unwrap()[5..10]);
    assert_eq!(Vec::from_iter(dates).join(" "), wanted);
}
