//! The `cloud-scheduler` backend, against a stand-in.

mod faults;
mod live;

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::conformance;
use crate::conformance::Subject;
use crate::harness::cloud_scheduler::{Cloud, PARENT};
use crate::harness::{Sandbox, transcript};

impl Subject for Cloud {
    fn start(sandbox: &mut Sandbox) -> Self {
        Cloud::start(sandbox)
    }

    fn options(&self, _: &Sandbox, _: &str) -> Value {
        json!({"type": "cloud-scheduler", "gcp_project": "demo", "location": "asia-northeast3"})
    }

    fn action(&self, text: &str) -> Value {
        json!({"http": {"url": "https://example.com", "body": text}})
    }

    fn delivered(&self, _: &Sandbox, project: &str, job: &str) -> Option<String> {
        let body = self.jobs().by_id.get(&format!("{project}-{job}"))?["httpTarget"]["body"].clone();
        String::from_utf8(BASE64_STANDARD.decode(body.as_str()?).unwrap()).ok()
    }

    fn holdings(&self, _: &Sandbox) -> BTreeMap<String, String> {
        self.jobs().by_id.iter().map(|(id, job)| (id.clone(), job.to_string())).collect()
    }

    fn add_others(&self, _: &Sandbox) {
        ["alpha-theirs", "billing", "zebra"].into_iter().for_each(|id| self.add(id));
    }

    fn edit_by_hand(&self, _: &Sandbox, project: &str, job: &str) {
        self.edit(&format!("{project}-{job}"), "schedule", json!("7 7 * * *"));
    }
}

conformance!(conforms, Cloud);

/// The project `shop`, with these lines under `jobs`.
fn spec(jobs: &str) -> String {
    let backend = "cloud-scheduler: {gcp_project: demo, location: asia-northeast3}";
    let defaults = "schedule: daily 07:00, http: {url: 'https://example.com/report'}";
    format!(
        "project: shop\ntimezone: Asia/Seoul\nbackends:\n  {backend}\ndefaults: {{{defaults}}}\njobs: {{{jobs}}}\n"
    )
}

fn start(jobs: &str) -> (Sandbox, Cloud) {
    let mut sandbox = Sandbox::with_spec(&spec(jobs));
    let cloud = Cloud::start(&mut sandbox);
    (sandbox, cloud)
}

#[track_caller]
fn apply(sandbox: &Sandbox, jobs: &str) {
    sandbox.spec(&spec(jobs));
    sandbox.run("apply --yes").ok();
    sandbox.run("diff --exit-code").ok();
}

#[test]
fn a_job_carries_its_zone_request_token_deadline_and_retries() {
    let (sandbox, cloud) = start("");
    apply(
        &sandbox,
        "report: {description: Daily sales, timeout: 5m, retry: {attempts: 4, delay: 1.5s, backoff: exponential},
          http: {url: 'https://example.com/report?day=last', body: {full: true}},
          overrides: {cloud-scheduler: {service_account: cron@demo.iam.gserviceaccount.com}}}",
    );
    let sent = cloud.server.requests().into_iter().find(|request| request.method == "POST").unwrap().json();
    assert_eq!(
        sent,
        json!({
            "name": format!("{PARENT}/jobs/shop-report"),
            "description": "schedplan:v1 shop/cloud-scheduler/report (generated: edit the spec, then run schedplan \
                apply) id=shop-report | Daily 07:00 KST (Asia/Seoul) | Daily sales",
            "schedule": "0 7 * * *",
            "timeZone": "Asia/Seoul",
            "attemptDeadline": "300s",
            "retryConfig": {"retryCount": 3, "minBackoffDuration": "1.5s", "maxBackoffDuration": "6s"},
            "httpTarget": {
                "uri": "https://example.com/report?day=last",
                "httpMethod": "POST",
                "headers": {"Content-Type": "application/json"},
                "body": BASE64_STANDARD.encode(r#"{"full":true}"#),
                "oidcToken": {
                    "serviceAccountEmail": "cron@demo.iam.gserviceaccount.com",
                    "audience": "https://example.com/report",
                },
            },
        })
    );
}

#[test]
fn what_the_server_adds_or_respells_is_no_drift() {
    let (sandbox, cloud) = start("");
    let account = "overrides: {cloud-scheduler: {service_account: a@demo.iam.gserviceaccount.com}}";
    apply(
        &sandbox,
        &format!(
            "bare: {{timezone: utc, http: {{url: 'https://EXAMPLE.com', body: text}}, timeout: 3m, {account}}},
             odd: {{http: {{url: 'https://example.com/한글?a=b|c'}}, retry: {{attempts: 2}}, description: {}}},
             google: {{http: {{url: 'https://run.googleapis.com/v2/jobs/a:run', method: post}}, {account}}}",
            "긴 설명 ".repeat(200)
        ),
    );
    assert_eq!(cloud.writes(), ["POST jobs"; 3]);
    assert_eq!(cloud.job("shop-bare")["timeZone"], "Etc/UTC");
    assert!(cloud.job("shop-google")["httpTarget"]["oauthToken"]["scope"].is_string());
    assert!(cloud.job("shop-odd")["description"].as_str().unwrap().ends_with('…'));
}

#[test]
fn a_hand_edit_of_any_setting_is_drift() {
    let (sandbox, cloud) = start("");
    apply(&sandbox, "report: {}");
    let clean = cloud.job("shop-report");
    let target = |key: &str, value: Value| {
        let mut target = clean["httpTarget"].clone();
        target[key] = value;
        ("httpTarget", target)
    };
    for (field, value) in [
        ("timeZone", json!("Asia/Tokyo")),
        ("attemptDeadline", json!("20s")),
        ("retryConfig", json!({"maxRetryDuration": "60s"})),
        ("state", json!("PAUSED")),
        ("state", json!("UPDATE_FAILED")),
        target("httpMethod", json!("HEAD")),
        target("body", json!("/w==")),
        target("headers", json!({"Authorization": "Bearer hunter2"})),
        target("body", json!(BASE64_STANDARD.encode(r#"{"day":1,"token":"hunter2"}"#))),
        target("oidcToken", json!({"serviceAccountEmail": "other@demo.iam.gserviceaccount.com"})),
    ] {
        cloud.edit("shop-report", field, value);
        sandbox.run("apply --yes").ok().says("1 to change").never_says("hunter2");
        assert_eq!(cloud.job("shop-report"), clean, "{field}");
    }
}

#[test]
fn a_disabled_job_is_paused_and_can_be_changed_whether_or_not_the_server_lets_it() {
    for refuses in [false, true] {
        let (sandbox, cloud) = start("");
        cloud.jobs().refuses_to_update_paused = refuses;
        for (keys, state, schedule) in [
            ("enabled: false", "PAUSED", "0 7 * * *"),
            ("enabled: false, schedule: '08:00'", "PAUSED", "0 8 * * *"),
            ("schedule: '09:00'", "ENABLED", "0 9 * * *"),
            ("enabled: false, schedule: '10:00'", "PAUSED", "0 10 * * *"),
        ] {
            apply(&sandbox, &format!("report: {{{keys}}}"));
            let job = cloud.job("shop-report");
            assert_eq!((&job["state"], &job["schedule"]), (&json!(state), &json!(schedule)));
        }
        let resumed = cloud.writes().iter().filter(|write| write.ends_with(":resume")).count();
        assert_eq!(resumed, if refuses { 2 } else { 1 });
    }
}

#[test]
fn a_schedule_of_several_lines_is_several_jobs() {
    let seen = transcript!();
    let (mut sandbox, cloud) = start("");
    sandbox.at("2027-01-01T00:00:00Z");
    apply(&sandbox, "report: {schedule: 'daily 08:00,12:30'}, lucky: {schedule: 0 9 13 * 5}");
    let schedules =
        || cloud.jobs().by_id.iter().map(|(id, job)| format!("{id} {}", job["schedule"])).collect::<Vec<_>>();
    assert_eq!(
        schedules(),
        [r#"shop-lucky "0 9 13 * 5""#, r#"shop-report "0 8 * * *""#, r#"shop-report--2 "30 12 * * *""#]
    );
    sandbox.run("explain report").ok().shown(&seen).says("30 12 * * *");
    apply(&sandbox, "report: {schedule: 'daily 12:30', overrides: {cloud-scheduler: {name: sales.v2}}}");
    assert_eq!(schedules(), [r#"sales-v2 "30 12 * * *""#]);
}

#[test]
fn a_job_in_the_way_needs_adopt_and_a_copy_of_ours_is_left_alone() {
    let seen = transcript!();
    let (sandbox, cloud) = start("report: {}");
    cloud.add("shop-report");
    sandbox.run("apply --yes").exits(2).warned(&seen);
    assert_eq!(cloud.writes(), [""; 0]);
    sandbox.run("apply --yes --adopt").ok().says("is hand-written");
    assert!(sandbox.files(&sandbox.home).values().any(|backup| backup.contains("topics/theirs")));

    let mut copy = cloud.job("shop-report");
    copy["name"] = json!(format!("{PARENT}/jobs/shop-report-copy"));
    cloud.jobs().by_id.insert("shop-report-copy".to_owned(), copy);
    sandbox.run("destroy --yes").ok();
    assert_eq!(cloud.jobs().by_id.keys().collect::<Vec<_>>(), ["shop-report-copy"]);
}

#[test]
fn the_plan_masks_every_header_of_a_job_that_it_adopts_and_the_backup_keeps_them() {
    let (sandbox, cloud) = start("report: {}");
    cloud.add("shop-report");
    let headers = json!({"X-Signature": "hunter2", "X-Admin": "two words hunter2", "Cookie": "hunter2"});
    cloud.edit("shop-report", "httpTarget", json!({"uri": "https://example.com/", "headers": headers}));
    sandbox.run("apply --yes --adopt").ok().says("x-signature").never_says("hunter2");
    assert!(sandbox.files(&sandbox.home).values().any(|backup| backup.contains("two words hunter2")));
}

#[test]
fn what_cloud_scheduler_cant_do_is_refused_before_any_request() {
    let seen = transcript!();
    for keys in [
        "command: ./report",
        "secrets: [KEY], http: {headers: {X-Key: '${KEY}'}}",
        "http: {headers: {Authorization: Bearer hunter2}}",
        "http: {url: 'https://me:hunter2@example.com'}",
        "http: {headers: {User-Agent: me}}",
        "http: {headers: {X-A: a, x-a: b}}",
        "http: {method: GET, body: text}",
        &format!("http: {{url: 'https://example.com/{}'}}", "한".repeat(300)),
        "timeout: 14s",
        "timeout: 31m",
        "retry: {attempts: 7}",
        "schedule: last day 09:00",
        "schedule: '08:00,12:30', overlap: forbid",
        "except: 2030-01-01",
        "overrides: {cloud-scheduler: {audience: me}}",
        "overrides: {cloud-scheduler: {service_account: hunter2}}",
    ] {
        let (sandbox, cloud) = start(&format!("report: {{{keys}}}"));
        sandbox.run("apply --yes").exits(2).shown(&seen).never_says("hunter2");
        assert!(cloud.server.requests().is_empty());
    }
    let (sandbox, _cloud) = start("report: {http: {headers: {X-Api-Key: hunter2}}}");
    sandbox.run("validate").ok().shown(&seen).never_says("hunter2");
    sandbox.edit("schedules.yaml", "gcp_project: demo, location: asia-northeast3", "gcp_project: a/b");
    sandbox.run("validate").exits(2).shown(&seen);
}

#[test]
fn a_time_that_the_clocks_skip_or_repeat_is_an_error_unless_it_is_accepted_or_exact_in_utc() {
    let seen = transcript!();
    let (mut sandbox, _cloud) = start(
        "early: {schedule: '02:30', timezone: America/New_York},
         night: {schedule: '01:30', timezone: America/New_York},
         accepted: {schedule: '01:30', timezone: America/New_York, clock_changes: accept},
         often: {schedule: every 15m, timezone: America/New_York},
         noon: {schedule: '12:00', timezone: America/New_York}",
    );
    sandbox.at("2027-01-01T00:00:00Z");
    sandbox.run("explain often").ok().shown(&seen);
    let outcome = sandbox.run("diff").exits(2).never_says("`accepted`").never_says("`often`");
    outcome
        .shown(&seen)
        .says("may skip this run on 2027-03-14")
        .says("may run this twice on 2027-11-07")
        .never_says("`noon`");
}

#[test]
fn check_stays_offline_unless_the_backend_is_named() {
    let (sandbox, cloud) = start("report: {}");
    sandbox.run("check").ok();
    assert!(cloud.server.requests().is_empty());
    sandbox.run("check --backend cloud-scheduler").exits(1);
}
