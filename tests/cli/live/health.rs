//! Hosted jobs that have died, and their history.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Platform, WEEKLY};
use crate::harness::server::Response;
use crate::harness::transcript;

/// Render wakes it at 13:00 and 14:00 UTC. In summer the second is a spare.
const GATED: &str = "schedule: daily 09:00, timezone: America/New_York, command: ./job";

impl Platform {
    /// Adds a run on GitHub that took a minute, or with a status for an outcome, hasn't ended.
    fn started(&self, event: &str, at: &str, outcome: &str) {
        let is_open = ["queued", "in_progress"].contains(&outcome);
        let ended = at.parse::<Timestamp>().unwrap() + jiff::SignedDuration::from_mins(1);
        let run = json!({
            "event": event, "created_at": at, "updated_at": ended, "html_url": format!("https://git.example/runs/{at}"),
            "status": if is_open { outcome } else { "completed" }, "conclusion": (!is_open).then_some(outcome),
        });
        self.state().runs.insert(0, run);
    }

    /// Each row's slot and outcome.
    #[track_caller]
    fn history(&self, count: usize) -> Vec<String> {
        let all = self.sandbox.run(&format!("history j -n {count} --format json")).ok().json();
        let row = |run: &Value| {
            format!("{} {}", &run["slot"].as_str().unwrap()[5..16], run["outcome"].as_str().unwrap())
        };
        all["runs"].as_array().unwrap().iter().map(row).collect()
    }
}

#[test]
fn a_render_job_is_overdue_once_a_slot_has_had_its_chance() {
    let seen = transcript!();
    let mut platform = Platform::render(WEEKLY);
    platform.sandbox.at("2027-01-11T00:20:00Z").run("status").ok();
    platform
        .sandbox
        .at("2027-01-11T00:40:00Z")
        .run("status")
        .exits(1)
        .shown(&seen)
        .says("2027-01-11T09:00:00+09:00 is overdue");
    // A deploy of other code doesn't hide it.
    platform.state().services[0]["updatedAt"] = json!("2027-02-08T12:00:00Z");
    platform.sandbox.at("2027-02-09T00:00:00Z").run("status").exits(1).shown(&seen);
    // A last run at another time tells of a schedule that has changed since.
    platform.state().services[0]["serviceDetails"]["lastSuccessfulRunAt"] = json!("2027-02-01T07:00:00Z");
    platform.sandbox.run("status").ok();
}

#[test]
fn a_new_disabled_or_resting_job_is_not_overdue() {
    let seen = transcript!();
    for keys in ["enabled: false", "except: 2027-01-05..2027-02-20", "end: 2027-01-05"] {
        Platform::render(&format!("{WEEKLY}, {keys}")).sandbox.at("2027-02-09T00:00:00Z").run("status").ok();
    }
    let mut platform = Platform::render(WEEKLY);
    platform.state().services[0]["serviceDetails"]["lastSuccessfulRunAt"] = json!(null);
    platform.sandbox.run("status").exits(1).shown(&seen);
    platform.state().services[0]["createdAt"] = json!("2027-01-05T00:00:00Z");
    platform.sandbox.run("status").ok();
    platform.sandbox.at("2027-01-12T00:00:00Z").run("status").exits(1);
}

#[test]
fn a_long_run_on_render_holds_the_next_back_until_it_seems_to_hang() {
    let seen = transcript!();
    let mut platform = Platform::render("schedule: hourly, command: ./job");
    platform.state().ran("2027-01-06T05:00:05Z", "");
    platform.sandbox.run("status").ok().shown(&seen);
    platform.sandbox.at("2027-01-08T00:00:00Z").run("status").exits(1);
}

#[test]
fn render_tells_of_builds_that_failed_and_runs_that_were_stopped() {
    let seen = transcript!();
    for (status, reason) in [
        ("canceled", json!(null)),
        ("unsuccessful", json!({"evicted": false, "timedOutSeconds": 43200})),
        ("unsuccessful", json!({"evicted": false, "oomKilled": {"memoryLimit": "512Mi"}})),
    ] {
        seen.note(status);
        let platform = Platform::render(WEEKLY);
        platform.state().ran("2027-01-04T00:00:05Z", status);
        platform.state().events[0]["details"]["reason"] = reason;
        platform.sandbox.run("status").exits(1).shown(&seen);
    }
    let platform = Platform::render(WEEKLY);
    for (statuses, code) in
        [("build_in_progress build_failed live", 1), ("update_failed", 1), ("canceled live build_failed", 0)]
    {
        platform.state().deploys = statuses.split(' ').map(|status| json!({"status": status})).collect();
        assert_eq!(platform.sandbox.run("status").exits(code).stdout.contains("didn't go live"), code == 1);
    }
}

#[test]
fn a_spare_start_on_render_stands_for_no_slot() {
    let seen = transcript!();
    let mut platform = Platform::render(GATED);
    for (at, status) in [("03T13", "successful"), ("03T14", "successful"), ("04T13", "unsuccessful")] {
        platform.state().ran(&format!("2027-07-{at}:00:05Z"), status);
    }
    platform.state().ran("2027-07-04T14:00:05Z", "successful");
    platform.sandbox.at("2027-07-04T20:00:00Z").run("status").exits(1).shown(&seen);
    platform.state().ran("2027-07-05T05:00:00Z", "successful");
    platform.sandbox.at("2027-07-05T06:00:00Z").run("status").ok();
    platform.state().ran("2027-07-05T14:00:05Z", "successful");
    platform.sandbox.at("2027-07-05T20:00:00Z").run("status").exits(1).shown(&seen);
    assert_eq!(
        platform.history(4),
        ["07-03T09:00 ok", "07-04T09:00 failed", "07-04T09:00 ok", "07-05T09:00 missed"]
    );
    platform.sandbox.run("history j").ok().shown(&seen);
}

#[test]
fn every_way_for_a_run_on_github_to_go_wrong_is_unhealthy() {
    let seen = transcript!();
    for outcome in
        ["cancelled", "timed_out", "startup_failure", "action_required", "stale", "queued", "in_progress"]
    {
        seen.note(outcome);
        let platform = Platform::github(WEEKLY);
        platform.started("schedule", "2027-01-04T00:20:00Z", outcome);
        platform.sandbox.run("status").exits(1).shown(&seen);
    }
}

#[test]
fn a_run_by_hand_makes_up_for_one_slot_and_a_new_schedule_owes_none() {
    let seen = transcript!();
    let mut platform = Platform::github(WEEKLY);
    platform.started("schedule", "2027-01-04T00:20:00Z", "success");
    platform.sandbox.at("2027-01-11T02:00:00Z").run("status").ok();
    platform.sandbox.at("2027-01-12T00:00:00Z").run("status").exits(1).shown(&seen);
    platform.started("workflow_dispatch", "2027-01-11T09:00:00Z", "success");
    platform.sandbox.run("status").ok();
    platform.started("workflow_dispatch", "2027-01-18T09:00:00Z", "success");
    platform.sandbox.at("2027-01-19T00:00:00Z").run("status").exits(1).shown(&seen);
    platform.state().commits = vec![json!({"commit": {"committer": {"date": "2027-01-18T10:00:00Z"}}})];
    platform.sandbox.run("status").ok();
}

#[test]
fn history_lists_githubs_runs_by_slot_across_pages() {
    let seen = transcript!();
    let mut platform =
        Platform::github("schedule: hourly, timezone: UTC, command: ./job, except: '2027-01-06T07:00'");
    for hour in (0..130).filter(|hour| *hour != 128) {
        let at = format!("2027-01-{:02}T{:02}:20:00Z", 1 + hour / 24, hour % 24);
        platform.started("schedule", &at, if hour == 129 { "timed_out" } else { "success" });
    }
    let wanted = [
        "06:00 ok",
        "07:00 skipped",
        "08:00 missed",
        "09:00 timed_out",
        "10:00 due",
        "11:00 due",
        "12:00 due",
    ];
    assert_eq!(platform.history(7), wanted.map(|row| format!("01-06T{row}")));
    let all = platform.history(500);
    assert_eq!((all.len(), &*all[0]), (133, "01-01T00:00 ok"));
    let metrics = platform.sandbox.run("status --format prometheus").ok();
    let labels = r#"{project="p",job="j",backend="github",owner=""}"#;
    metrics
        .says(&format!("healthy{labels} 0\n"))
        .says(&format!("success_timestamp_seconds{labels} 1799216460\n"));
    platform.sandbox.set("GITHUB_TOKEN", "").run("history j").ok().shown(&seen);
    platform.sandbox.run("status --format prometheus").ok().never_says("healthy{");
    platform.sandbox.set("GITHUB_TOKEN", "wr0ng").run("history j").exits(2).shown(&seen);
    platform.sandbox.run("status --format prometheus").ok().says(&format!("healthy{labels} 0\n"));
}

#[test]
fn githubs_rate_limits_are_waited_out_or_named() {
    let refusal = |headers: &[(&'static str, i64)]| Response::Reply {
        status: 403,
        headers: headers.iter().map(|(name, value)| (*name, value.to_string())).collect(),
        body: json!({"message": "refused"}).to_string(),
    };
    let (platform, now) = (Platform::github(WEEKLY), Timestamp::now().as_second());
    let spent = |reset| refusal(&[("x-ratelimit-remaining", 0), ("x-ratelimit-reset", reset)]);
    platform.state().mishaps = vec![("POST", refusal(&[("Retry-After", 0)])), ("GET", spent(now + 2))];
    platform.sandbox.run("trigger j").ok();
    assert!(Timestamp::now().as_second() >= now + 2);
    assert_eq!(platform.posts().len(), 2);

    let plenty = refusal(&[("x-ratelimit-remaining", 9), ("x-ratelimit-reset", now)]);
    for (answer, said) in
        [(spent(now + 3000), "its rate limit is reached"), (plenty, "the token may do this")]
    {
        let before = platform.server.requests().len();
        platform.state().mishaps = vec![("GET", answer)];
        platform.sandbox.run("status").exits(2).says(said);
        assert_eq!(platform.server.requests().len(), before + 1);
    }
}
