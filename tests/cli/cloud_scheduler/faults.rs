//! A server, a network or a gcloud that fails.

use serde_json::json;

use super::{apply, spec, start};
use crate::harness::cloud_scheduler::{TOKEN, error};
use crate::harness::server::Response;

const BEFORE: &str = "changed: {}, gone: {}, paused: {}, resumed: {enabled: false}";
const AFTER: &str = "changed: {schedule: '08:00'}, added: {}, paused: {enabled: false},
    resumed: {schedule: '09:00'}, dormant: {enabled: false}";

/// Fails each request of an apply in turn, as `fault` says, and with `lasting` all that follow it.
/// With `taken`, the server acts on the first of them, and only its answer is lost.
fn fail_at_each_step(fault: fn() -> Response, taken: bool, lasting: bool) {
    let (mut sandbox, cloud) = start("");
    cloud.jobs().refuses_to_update_paused = true;
    cloud.add("theirs");
    apply(&sandbox, BEFORE);
    let (before, begun) = (cloud.jobs().by_id.clone(), cloud.server.requests().len());
    sandbox.spec(&spec(AFTER));
    sandbox.run("apply --yes").ok();
    let (after, steps) = (cloud.jobs().by_id.clone(), cloud.server.requests().len() - begun);

    for step in 0..steps {
        cloud.jobs().by_id = before.clone();
        let mut count = 0;
        cloud.intercept(move |jobs, request| {
            count += 1;
            if count == step + 1 && taken {
                jobs.answer(request);
            }
            (count == step + 1 || (count > step && lasting)).then(fault)
        });
        let outcome = sandbox.set("SCHEDPLAN_TIMEOUT", "1s").run("apply --yes").never_says(TOKEN);
        cloud.mend();
        if lasting {
            let now = cloud.jobs().by_id.clone();
            assert_eq!(now["theirs"], before["theirs"]);
            let outcome = outcome.exits(2);
            let done = outcome.stderr.split_once("Done:").and_then(|(_, rest)| rest.split_once("Not done:"));
            assert!(done.is_some() || now == before, "{outcome}");
            for id in
                done.iter().flat_map(|(done, _)| done.lines()).filter_map(|line| line.split(": ").nth(1))
            {
                assert_eq!(now.get(id), after.get(id), "{outcome}");
            }
        } else if outcome.code != Some(0) {
            // Only a request that is slow on a busy machine may have used up the tries.
            outcome.says("timed out");
        }
        sandbox.set("SCHEDPLAN_TIMEOUT", "20s").run("apply --yes").ok();
        assert_eq!(cloud.jobs().by_id, after, "after a fault at request {step}");
    }
}

#[test]
fn an_apply_that_is_refused_at_any_step_says_what_it_did_and_the_next_converges() {
    fail_at_each_step(|| error(403, "PERMISSION_DENIED", &format!("not for {TOKEN}")), false, true);
}

#[test]
fn an_apply_that_loses_the_server_at_any_step_says_what_it_did_and_the_next_converges() {
    fail_at_each_step(|| Response::Drop, true, true);
}

#[test]
fn one_lost_answer_at_any_step_is_survived() {
    fail_at_each_step(|| Response::Drop, true, false);
}

#[test]
fn a_spent_quota_a_busy_job_an_outage_and_a_hang_are_tried_again() {
    let (mut sandbox, cloud) = start("");
    apply(&sandbox, "report: {}");
    sandbox.set("SCHEDPLAN_TIMEOUT", "1s");
    let faults: [(fn() -> Response, usize); 5] = [
        (|| error(429, "RESOURCE_EXHAUSTED", "quota"), 7),
        (|| error(409, "ABORTED", "sync mutate calls cannot be queued"), 2),
        (|| error(503, "UNAVAILABLE", "try later"), 2),
        (|| Response::json(200, json!({"state": "UPDATE_FAILED"})), 1),
        (|| Response::Hang, 1),
    ];
    for (hour, (fault, times)) in faults.into_iter().enumerate() {
        let mut left = 0..times;
        cloud.intercept(move |_, request| (request.method == "PATCH" && left.next().is_some()).then(fault));
        apply(&sandbox, &format!("report: {{schedule: '{hour}:00'}}"));
        assert_eq!(cloud.job("shop-report")["schedule"], format!("0 {hour} * * *"));
    }
}

#[test]
fn a_listing_that_fails_on_any_page_is_never_taken_for_empty() {
    let (mut sandbox, cloud) = start("");
    apply(&sandbox, "a: {}, b: {}, c: {}");
    sandbox.set("SCHEDPLAN_TIMEOUT", "1s");
    let faults: [fn() -> Response; 8] = [
        || error(404, "NOT_FOUND", "no such location"),
        || error(500, "INTERNAL", "oops"),
        || Response::status(200),
        || Response::Reply { status: 200, headers: Vec::new(), body: "<h1>Sign in</h1>".to_owned() },
        || Response::json(200, json!({"error": "proxy"})),
        || Response::json(200, json!({"jobs": "none"})),
        || Response::json(200, json!({"jobs": [{}]})),
        || Response::json(200, json!({"nextPageToken": "again2"})),
    ];
    for (fault, page) in faults.into_iter().flat_map(|fault| [(fault, "pageSize"), (fault, "2")]) {
        cloud.intercept(move |_, request| request.path.rsplit('/').next()?.contains(page).then(fault));
        sandbox.run("apply --yes").exits(2).says("can't plan for cloud-scheduler").never_says("to add");
    }
    assert_eq!(cloud.writes(), ["POST jobs"; 3]);
}

#[test]
fn a_job_that_someone_edits_or_makes_during_the_apply_is_not_overwritten() {
    let (sandbox, cloud) = start("");
    apply(&sandbox, "report: {}");
    for jobs in ["report: {schedule: '08:00'}", ""] {
        let ours = cloud.job("shop-report")["description"].clone();
        cloud.intercept(|jobs, request| {
            let job = jobs.by_id.get_mut("shop-report").filter(|_| request.path.ends_with("shop-report"))?;
            job["description"] = json!("mine now");
            None
        });
        sandbox.spec(&spec(jobs));
        sandbox.run("apply --yes").exits(2).says("shop-report changed after the plan was made");
        cloud.edit("shop-report", "description", ours);
    }
    assert_eq!(cloud.writes(), ["POST jobs"]);

    cloud.intercept(|jobs, request| {
        let mut theirs = (request.method == "POST").then(|| request.json())?;
        (theirs["description"], theirs["state"]) = (json!("mine"), json!("ENABLED"));
        jobs.by_id.insert("shop-new".to_owned(), theirs);
        None
    });
    sandbox.spec(&spec("report: {}, new: {}"));
    sandbox.run("apply --yes").exits(2).says("shop-new changed after the plan was made");
    assert_eq!(cloud.job("shop-new")["description"], "mine");
}

#[test]
fn a_paused_job_whose_update_is_refused_is_paused_again() {
    let (sandbox, cloud) = start("");
    cloud.jobs().refuses_to_update_paused = true;
    apply(&sandbox, "report: {enabled: false}");
    cloud.intercept(|jobs, request| {
        let resumed = jobs.by_id["shop-report"]["state"] == "ENABLED";
        (resumed && request.method == "PATCH").then(|| error(400, "INVALID_ARGUMENT", "a bad zone"))
    });
    sandbox.spec(&spec("report: {enabled: false, schedule: '08:00'}"));
    sandbox.run("apply --yes").exits(2).says("a bad zone");
    assert_eq!(cloud.job("shop-report")["state"], "PAUSED");
}

#[test]
fn gclouds_token_is_asked_for_once_and_again_when_it_expires() {
    let (mut sandbox, cloud) = start("a: {}, b: {}");
    sandbox.set("CLOUDSDK_AUTH_ACCESS_TOKEN", "");
    sandbox.run("diff").exits(2).says("no account is logged in").says("gcloud auth login");
    assert!(cloud.server.requests().is_empty());

    let tokens = sandbox.state.join("gcloud-tokens");
    sandbox.write(&tokens, "0");
    cloud.intercept(|jobs, request| {
        let expired = !jobs.by_id.is_empty() && request.headers["authorization"] == "Bearer token-1";
        expired.then(|| error(401, "UNAUTHENTICATED", "expired"))
    });
    sandbox.run("apply --yes").ok().never_says("token-");
    assert_eq!((sandbox.read(&tokens).trim(), cloud.jobs().by_id.len()), ("2", 2));

    sandbox.set("GOOGLE_OAUTH_ACCESS_TOKEN", " token-1\r\n").run("diff").exits(2).says("has expired");
    assert_eq!(sandbox.read(&tokens).trim(), "2");
}

#[test]
fn a_gcloud_that_hangs_or_prints_no_token_stops_the_plan() {
    let (mut sandbox, cloud) = start("report: {}");
    sandbox.set("CLOUDSDK_AUTH_ACCESS_TOKEN", "").set("SCHEDPLAN_TIMEOUT", "1s");
    for (script, said) in
        [("sleep 60", "didn't finish"), ("true", "isn't one word"), ("echo a hunter2", "isn't one word")]
    {
        sandbox.program("gcloud", script);
        sandbox.run("apply --yes").exits(2).says(said).never_says("hunter2");
    }
    assert!(cloud.server.requests().is_empty());
}
