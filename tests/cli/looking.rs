//! `next`, `explain` and `calendar`.

use serde_json::json;
use unicode_width::UnicodeWidthStr;

use crate::harness::{Sandbox, transcript};
use crate::main_job::pynews;

fn with_jobs(zone: &str, jobs: &str) -> Sandbox {
    let mut sandbox = Sandbox::with_spec(&format!(
        "project: p\ntimezone: {zone}\nbackends: {{crontab: }}\ndefaults: {{command: x}}\njobs:\n{jobs}"
    ));
    sandbox.at("2027-01-03T20:00:00Z");
    sandbox
}

fn local_times(sandbox: &Sandbox, words: &str) -> Vec<String> {
    let listed = sandbox.run(&format!("next {words} --format json")).ok().json();
    listed["runs"].as_array().unwrap().iter().map(|run| run["local"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn next_merges_the_jobs_and_gives_both_clocks() {
    let seen = transcript!();
    let sandbox =
        with_jobs("KST", "  a: {schedule: mon 08:00}\n  b: {schedule: 'daily 22:30', timezone: UTC}\n");
    let runs = json!([
        {"job": "b", "local": "2027-01-03T22:30:00+00:00", "utc": "2027-01-03T22:30:00Z"},
        {"job": "a", "local": "2027-01-04T08:00:00+09:00", "utc": "2027-01-03T23:00:00Z"},
    ]);
    assert_eq!(sandbox.run("next --count 2 --format json").ok().json(), json!({"version": 1, "runs": runs}));
    sandbox.run("next a").ok().shown(&seen).says("a    Mon 2027-01-04 08:00 KST  Sun 2027-01-03 23:00 UTC");
    sandbox.run("next c").exits(2).shown(&seen);
    sandbox.run("next --count 100001").exits(2).shown(&seen);
}

#[test]
fn next_follows_the_clock_change_rule_from_a_local_date() {
    let sandbox = with_jobs("America/New_York", "  a: {schedule: ['daily 02:30', 'daily 00:00']}\n");
    assert_eq!(
        local_times(&sandbox, "--from 2027-03-14 -n 2"),
        ["2027-03-14T00:00:00-05:00", "2027-03-14T03:30:00-04:00"]
    );
}

#[test]
fn next_leaves_out_what_start_except_and_enabled_rule_out() {
    let jobs = "  a: {schedule: daily 00:00, start: 2027-02-01, except: [2027-02-02..2027-02-09, 2027-02-11..9000-01-01]}
  b: {schedule: every 1m, enabled: false}
";
    let wanted = ["2027-02-01T00:00:00+09:00", "2027-02-10T00:00:00+09:00", "9000-01-02T00:00:00+09:00"];
    assert_eq!(local_times(&with_jobs("KST", jobs), "-n 3"), wanted);
}

#[test]
fn next_uses_the_schedule_that_an_override_gives() {
    let seen = transcript!();
    let mut sandbox = pynews();
    sandbox.at("2027-01-01T00:00:00Z").edit(
        "schedules.yaml",
        "crontab: {command",
        "crontab: {schedule: tue 10:00, command",
    );
    sandbox
        .run("next -n 2")
        .ok()
        .shown(&seen)
        .says("crawler (render)   Mon 2027-01-04 09:00")
        .says("crawler (crontab)  Tue 2027-01-05 10:00");
    assert_eq!(local_times(&sandbox, "-n 1 --backend crontab"), ["2027-01-05T10:00:00+09:00"]);
}

#[test]
fn explain_gives_each_backends_expression_and_where_secrets_live() {
    let seen = transcript!();
    let mut sandbox = pynews();
    sandbox.at("2027-01-01T00:00:00Z");
    sandbox
        .run("explain crawler")
        .ok()
        .shown(&seen)
        .says("At 09:00 on Monday, Asia/Seoul time.")
        .says("0 0 * * 1");
    sandbox.run("explain crawlr").exits(2).shown(&seen);
}

#[test]
fn explain_needs_no_spec_for_a_schedule_with_a_zone() {
    let seen = transcript!();
    let sandbox = Sandbox::new();
    let explained =
        sandbox.run("explain '0 8-18 * * 1-5' --timezone kst --format json -b render").ok().json();
    assert_eq!(explained["backends"][0]["expressions"], json!(["0 0-9,23 * * 0-5"]));
    sandbox
        .run("explain mon 08:00 --timezone KST")
        .ok()
        .says("0 23 * * 0")
        .says("Asia/Seoul")
        .never_says("can't run");
    sandbox.run("explain 'mon 08:00'").exits(2).shown(&seen);
    sandbox.run("explain '0 0 30 2 *' --timezone UTC").exits(2).shown(&seen);
}

const WEEK: &str = "  report: {schedule: mon 09:00, description: 주간 뉴스레터를 모든 구독자에게 보냅니다 그리고 더 많은 설명}
  a-job-with-a-name-that-is-far-too-long-for-any-column: {schedule: weekdays 09:00}
  poll: {schedule: '5,35 * * * 0', description: ⚠️⚠️⚠️⚠️⚠️⚠️⚠️⚠️ look at the queue every half hour}
";

#[test]
fn the_calendar_draws_the_week_and_marks_collisions() {
    let seen = transcript!();
    let mut sandbox = with_jobs("KST", WEEK);
    let drawn = sandbox.set("COLUMNS", "100").run("calendar").ok();
    let drawn = drawn
        .shown(&seen)
        .says("Week from 2027-01-04, Asia/Seoul")
        .says("|...!....|........|")
        .says("|...!....|...o....|");
    drawn.says("Mon 09:00: report, a-job").never_says("\u{1b}");
    let collisions = sandbox.run("calendar --format json").ok().json()["collisions"].clone();
    assert_eq!(collisions[0]["at"], json!(["2027-01-04T09:00:00+09:00"]));
}

#[test]
fn the_calendar_fits_any_terminal_with_wide_characters() {
    let mut sandbox = with_jobs("KST", WEEK);
    for columns in [24, 31, 40, 60, 80, 110, 141, 240] {
        let drawn = sandbox.set("COLUMNS", columns.to_string()).run("calendar").ok().stdout;
        assert!(drawn.lines().all(|line| line.width() <= columns), "{columns}:\n{drawn}");
        let bars: Vec<_> = drawn.lines().filter_map(|line| line.rfind('|')).collect();
        assert!(bars.len() == 3 && bars.iter().all(|bar| *bar == bars[0]), "{drawn}");
    }
    sandbox.run("calendar").ok().says("주간 뉴스레터");
    sandbox.set("CLICOLOR_FORCE", "1").run("calendar").says("\u{1b}[");
    sandbox.set("NO_COLOR", "1").run("calendar").never_says("\u{1b}[");
}

#[test]
fn explain_takes_one_word_for_a_job_first_and_else_for_a_schedule() {
    let seen = transcript!();
    let mut sandbox = Sandbox::new();
    sandbox.at("2027-01-01T00:00:00Z");
    let spec =
        "project: p\ntimezone: UTC\nbackends: {github: }\njobs:\n  hourly: {schedule: noon, command: x}\n";
    sandbox.write("schedules.yaml", spec);
    sandbox.run("explain hourly").ok().shown(&seen).says("At 12:00 every day");
    sandbox.run("explain monthly").ok().says("on the 1st of every month");
    sandbox.run("explain hourly --timezone KST").ok().says("Every hour");
}
