//! The commands, the history, heartbeats and intervals agree on days off, and name them.

use super::project;
use crate::harness::installed::Installed;
use crate::harness::server::{Response, Server};
use crate::harness::transcript;

const PAYROLL: &str = "schedule: day 15 10:00, calendar: KR, on_day_off: before";
const MOVED: &str = "moved from 2027-09-15 (Chuseok, The day preceding Chuseok)";

#[test]
fn next_calendar_and_explain_name_the_holiday() {
    let seen = transcript!();
    let mut sandbox = project("", PAYROLL);
    sandbox.at("2027-09-01T00:00Z");
    sandbox
        .run("next -n 2")
        .ok()
        .shown(&seen)
        .says(MOVED)
        .says("Wed 2027-09-15, j, no run: Chuseok, moved to 2027-09-13");
    assert_eq!(sandbox.run("next --format json").ok().json()["runs"][0]["note"], MOVED);
    sandbox.run("explain j").ok().shown(&seen).says(MOVED);
    let week = sandbox.run("calendar --from 2027-09-13 --format json").ok().json();
    assert_eq!(week["jobs"][0]["runs"], serde_json::json!(["2027-09-13T10:00:00+09:00"]));
    assert_eq!(week["days_off"][0]["note"], MOVED);
    sandbox.run("calendar --from 2027-09-13").ok().shown(&seen).says("Wed 2027-09-15, j, no run: Chuseok");
    let close = project("", "schedule: last workday 18:00, calendar: US");
    close.run("next --from 2027-05-01 -n 1").ok().shown(&seen).says("moved from 2027-05-31 (Memorial Day)");
}

#[test]
fn a_schedule_alone_is_explained_with_a_calendar_and_a_start_that_are_named() {
    let explain = |text: &str| project("", "").run(&format!("explain {text} --timezone UTC")).ok();
    explain("workdays 09:00").says("with no holidays").says("Fri 2027-01-01");
    explain("last workday 09:00").says("Fri 2027-01-29");
    explain("every 2 weeks mon 09:00")
        .says("counted from today")
        .says("Mon 2027-01-18")
        .never_says("2027-01-11");
}

#[test]
fn a_holiday_is_recorded_pinged_for_and_part_of_the_next_interval() {
    let monitor = Server::start(|_| Response::status(200));
    let keys = "schedule: workdays 09:00\ncalendar: JP\nnotify: {heartbeat_env: BEAT}\n\
        command: echo $SCHEDPLAN_INTERVAL_START >> ran";
    let mut job = Installed::new(keys);
    job.write(".env", format!("BEAT={}/ping\n", monitor.url));
    for day in 1..=4 {
        job.wake(&format!("2026-11-0{day}T09:00")).ok();
    }
    assert_eq!(job.lines("ran"), ["2026-10-30T09:00:00+09:00", "2026-11-02T09:00:00+09:00"]);
    assert_eq!(job.outcomes(), ["ok", "day_off", "ok"]);
    job.run("history job").ok().says("day off: Culture Day");
    let pings: Vec<_> = monitor.requests().into_iter().map(|request| request.path).collect();
    assert_eq!(pings, ["/ping/start", "/ping", "/ping", "/ping/start", "/ping"]);
}

#[test]
fn a_new_day_off_shows_in_the_plan_and_drops_no_slot_that_is_owed() {
    let keys = "schedule: day 3-4 09:00, calendar: office, on_day_off: skip, catch_up: all";
    let mut sandbox = project("calendars: {office: {days_off: [2027-06-01]}}", keys);
    sandbox.at("2027-02-01T00:00Z").run("apply --yes").ok();
    sandbox.edit("schedules.yaml", "2027-06-01", "2027-02-04");
    let plan = sandbox.at("2027-02-05T00:00Z").run("apply --yes").ok().stdout;
    let changed =
        |sign: char, date: &str| plan.lines().any(|it| it.trim().starts_with(sign) && it.contains(date));
    assert!(changed('+', "2027-02-04") && changed('-', "2027-06-01"), "{plan}");
    let file = sandbox.home.join(".local/state/schedplan/p/jobs/crontab/j.json");
    assert!(sandbox.command("exec").arg(file).output().unwrap().status.success());
    let history = sandbox.run("history j --format json").ok().json();
    let told = |run: &serde_json::Value| format!("{} {}", run["slot"], run["outcome"]).replace('"', "");
    let mut outcomes: Vec<_> = history["runs"].as_array().unwrap().iter().map(told).collect();
    outcomes.sort();
    assert_eq!(outcomes, ["2027-02-03T09:00:00+09:00 ok", "2027-02-04T09:00:00+09:00 skipped"]);
}

#[test]
fn a_run_that_a_new_day_off_moves_into_the_past_is_reported_as_missed() {
    let seen = transcript!();
    let keys = "schedule: day 25 10:00, calendar: office, on_day_off: before";
    let mut sandbox = project("calendars: {office: {days_off: [2027-06-01]}}", keys);
    let file = sandbox.home.join(".local/state/schedplan/p/jobs/crontab/j.json");
    sandbox.at("2027-02-01T00:00Z").run("apply --yes").ok();
    sandbox.at("2027-02-24T01:00Z").command("exec").arg(&file).output().unwrap();
    sandbox.edit("schedules.yaml", "2027-06-01", "2027-02-25");
    sandbox.at("2027-02-24T06:00Z").run("apply --yes").ok();
    sandbox.at("2027-02-25T01:00Z").command("exec").arg(&file).output().unwrap();
    sandbox.run("status").exits(1).shown(&seen).says("2027-02-24 10:00 KST: missed");
}

#[test]
fn a_plan_against_a_commit_reads_that_commits_ics_file() {
    let seen = transcript!();
    let sandbox = project("calendars: {office: {file: a.ics}}", "schedule: workdays 09:00, calendar: office");
    sandbox.write("a.ics", "BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART:20270112\nEND:VEVENT\nEND:VCALENDAR\n");
    sandbox.commit();
    sandbox.edit("a.ics", "0112", "0113");
    sandbox.run("diff --base HEAD --exit-code").exits(1).shown(&seen).says("2027-01-12").says("2027-01-13");
}

#[test]
fn the_last_year_is_warned_of_and_then_the_job_fails() {
    let seen = transcript!();
    let mut job = Installed::daily("command: exit 0");
    job.apply("2030-12-31T10:00", "schedule: workdays 09:00\ncalendar: KR\ncommand: echo ran >> ran");
    job.run("check --strict").ok();
    job.clock("2031-01-01T00:00").run("check").ok().shown(&seen);
    job.run("next --from 2031-12-31").ok().shown(&seen).says("2031-12-31").never_says("2032");
    job.wake("2031-12-31T09:00").ok();
    assert_ne!(job.wake("2032-01-01T09:00").code, Some(0));
    job.run("status").exits(1).shown(&seen);
    assert_eq!(job.lines("ran").len(), 1);
    job.run("run job").ok();
    assert_eq!(job.lines("ran").len(), 2, "a run by hand needs no calendar");
}

#[test]
fn a_job_runs_on_the_date_of_its_end_and_is_then_healthy() {
    let seen = transcript!();
    let mut job = Installed::daily("end: 2026-11-02\ncatch_up: all\ncommand: echo ran >> ran");
    for day in [1, 2, 3, 9] {
        job.wake(&format!("2026-11-0{day}T02:00")).ok();
    }
    assert_eq!(job.outcomes(), ["ok", "ok"]);
    job.run("status").ok().shown(&seen);
    job.run("diff").ok().shown(&seen);
    job.run("check --strict --backend crontab").ok();
}

#[test]
fn a_window_with_times_includes_both_ends() {
    let sandbox = project("", "schedule: every 2h, except: [2027-01-09 22:00..2027-01-10 04:00]");
    let next = sandbox.run("next --from 2027-01-09T20:00 -n 2 --format json").ok().json();
    assert_eq!(next["runs"][1]["local"], "2027-01-10T06:00:00+09:00");
}

#[test]
fn a_lost_spec_comes_back_with_its_calendar() {
    let sandbox = project("", &format!("{PAYROLL}, end: 2028-01-01"));
    sandbox.run("apply --yes").ok();
    std::fs::remove_file(sandbox.path("schedules.yaml")).unwrap();
    sandbox.run("import crontab --yes").ok();
    sandbox.run("diff --exit-code").ok();
}

#[test]
fn the_version_names_the_bundled_data() {
    project("", "").run("--version").ok().says("time zones: IANA 2026f").says("holidays 0.111");
}
