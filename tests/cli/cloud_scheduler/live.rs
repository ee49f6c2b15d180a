//! `status` and `trigger`.

use serde_json::json;

use super::{apply, spec, start};
use crate::harness::cloud_scheduler::error;
use crate::harness::server::Response;
use crate::harness::transcript;

#[test]
fn status_shows_what_is_deployed_and_how_the_last_run_went() {
    let seen = transcript!();
    let (mut sandbox, cloud) = start("report: {}");
    sandbox.at("2027-01-01T12:00:00Z");
    sandbox.run("status").exits(1).shown(&seen);
    apply(&sandbox, "report: {}, off: {enabled: false}");
    let written = cloud.writes();
    sandbox.run("status").ok().shown(&seen).says("0 7 * * * Asia/Seoul");

    cloud.edit("shop-report", "lastAttemptTime", json!("2027-01-01T22:00:00.123456Z"));
    cloud.edit("shop-report", "status", json!({}));
    sandbox
        .at("2027-01-03T12:00:00Z")
        .run("status")
        .exits(1)
        .shown(&seen)
        .says("2027-01-03T07:00:00+09:00 is overdue");
    sandbox.run("history report").ok().shown(&seen).says("2027-01-02 07:00");
    sandbox.at("2027-01-02T12:00:00Z");
    for (status, code) in [(json!({}), 0), (json!({"code": 13}), 1), (json!({"code": 4}), 1)] {
        cloud.edit("shop-report", "status", status);
        sandbox.run("status").exits(code).shown(&seen);
    }
    cloud.edit("shop-report", "state", json!("PAUSED"));
    sandbox.spec(&spec("report: {}"));
    sandbox.run("status").exits(1).shown(&seen);
    assert_eq!(cloud.writes(), written);
}

#[test]
fn trigger_runs_a_job_of_ours_once() {
    let seen = transcript!();
    let (sandbox, cloud) = start("report: {}");
    cloud.add("shop-report");
    sandbox.run("trigger report --yes").exits(2).shown(&seen);
    cloud.jobs().by_id.clear();
    apply(&sandbox, "report: {schedule: '08:00,12:30'}, off: {enabled: false}");
    sandbox.run("trigger off --yes").exits(2);
    sandbox.run("trigger report --yes").ok().shown(&seen);
    assert_eq!(cloud.jobs().ran, ["shop-report"]);

    for fault in [|| Response::Drop, || error(503, "UNAVAILABLE", "try later")] {
        cloud.jobs().ran.clear();
        cloud.intercept(move |jobs, request| {
            request.path.ends_with(":run").then(|| jobs.answer(request)).map(|_| fault())
        });
        sandbox.run("trigger report --yes").exits(2).says("may have started all the same");
        assert_eq!(cloud.jobs().ran, ["shop-report"]);
    }
}
