//! Random schedules, calendars and zones against a naive reader. `tests/real/workdays.rs` does the same for
//! the inline shell and Airflow.

use std::collections::BTreeSet;

use chrono::{DateTime, Days};
use chrono_tz::Tz;
use serde_json::json;

use super::naive::{cases, printed, spec, wake_ups};
use crate::harness::Sandbox;

#[test]
fn next_lists_what_a_naive_reader_finds() {
    for case in cases(88, true) {
        let sandbox = Sandbox::with_spec(&spec(std::slice::from_ref(&case), json!({"crontab": {}})));
        let span = case.span.start - Days::new(70)..case.span.end + Days::new(400);
        let wanted: Vec<_> = case.runs(&span).iter().map(printed).collect();
        let command =
            format!("next --from {} --count {} --format json", printed(&span.start), wanted.len() + 1);
        let next = sandbox.run(&command).ok().json();
        let got = next["runs"].as_array().unwrap().iter().map(|run| run["utc"].as_str().unwrap());
        assert_eq!(Vec::from_iter(got.filter(|at| **at < *printed(&span.end))), wanted, "{}", case.job());
    }
}

#[test]
fn cron_and_the_runner_run_what_a_naive_reader_finds() {
    for case in cases(11, true) {
        let mut sandbox = Sandbox::with_spec(&spec(std::slice::from_ref(&case), json!({"crontab": {}})));
        sandbox.host_zone("UTC");
        sandbox.at(&printed(&(case.span.start - chrono::TimeDelta::minutes(15)))).run("apply --yes").ok();
        let table = sandbox.sh("crontab -l").ok().stdout;
        let lines = table.lines().filter(|line| line.contains(" exec "));
        let fields = lines.map(|line| Vec::from_iter(line.split_whitespace().take(5)).join(" "));
        let file = sandbox.home.join(format!(".local/state/schedplan/p/jobs/crontab/{}.json", case.name));
        for at in BTreeSet::from_iter(fields.flat_map(|fields| wake_ups(&fields, Tz::UTC, &case.span))) {
            assert!(sandbox.at(&printed(&at)).command("exec").arg(&file).output().unwrap().status.success());
        }
        let history = sandbox.run(&format!("history {} -n 1000 --format json", case.name)).ok().json();
        let records =
            history["runs"].as_array().unwrap().iter().filter(|record| record["outcome"] != "skipped");
        let slot = |record: &serde_json::Value| {
            assert_eq!(record["outcome"], "ok", "{}", case.job());
            record["slot"].as_str().unwrap().parse::<DateTime<chrono::Utc>>().unwrap()
        };
        assert_eq!(Vec::from_iter(records.map(slot)), case.runs(&case.span), "{}", case.job());
    }
}
