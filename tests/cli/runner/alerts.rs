//! Heartbeats that are a job's own, and alerts that outlast a busy server.

use std::time::{Duration, Instant};

use crate::harness::Sandbox;
use crate::harness::installed::Installed;
use crate::harness::server::{Response, Server};

const FIRST: &str = "2026-11-01T02:00";
const FAILS: &str = "command: echo '<users/all>'; exit 3\nnotify: {on_failure: {webhook_env: URL}}";

fn aimed(keys: &str, server: &Server, path: &str) -> Installed {
    let job = Installed::daily(keys);
    job.write(".env", format!("URL={}{path}", server.url));
    job
}

fn paths(server: &Server) -> String {
    server.requests().iter().map(|request| &*request.path).collect::<Vec<_>>().join(" ")
}

#[test]
fn jobs_cannot_share_a_heartbeat() {
    for (defaults, b, code) in [
        ("heartbeat_env: PING", "", 2),
        ("heartbeat_env: PING, heartbeat_slug: true", "", 0),
        ("heartbeat_env: PING", "notify: {heartbeat_env: OTHER}", 0),
        ("heartbeat_env: PING", "overrides: {crontab: {env_file: b.env}}", 0),
        ("heartbeat_env: PING", "enabled: false", 0),
    ] {
        let outcome = Sandbox::with_spec(&format!(
            "project: p\ntimezone: UTC\nbackends: {{crontab: {{}}}}
defaults: {{schedule: daily 02:00, command: date, notify: {{{defaults}}}}}\njobs: {{a: {{}}, b: {{{b}}}}}"
        ))
        .run("validate");
        assert_eq!(outcome.exits(code).stderr.contains("`heartbeat_slug: true`"), code == 2);
    }
}

#[test]
fn a_heartbeat_takes_a_slug_or_hears_only_of_success() {
    for (more, wanted) in [
        ("heartbeat_slug: true", "/k/p-job/start?a /k/p-job/fail?a /k/p-job/start?a /k/p-job?a"),
        ("heartbeat_pings: success", "/k/?a"),
    ] {
        let server = Server::start(|_| Response::status(200));
        let mut job =
            aimed(&format!("command: test -e go\nnotify: {{heartbeat_env: URL, {more}}}"), &server, "/k/?a");
        job.wake(FIRST).exits(1);
        job.write("go", "");
        job.wake("2026-11-02T02:00").ok();
        assert_eq!(paths(&server), wanted);
    }
}

#[test]
fn an_alert_is_sent_again_when_the_server_asks_however_long_the_timeout() {
    let busy =
        Response::Reply { status: 429, headers: vec![("Retry-After", "2".into())], body: String::new() };
    let mut answers = [Response::status(503), busy].into_iter();
    let server = Server::start(move |_| answers.next().unwrap_or(Response::status(200)));
    let (mut job, began) = (aimed(FAILS, &server, "/hook"), Instant::now());
    job.set("SCHEDPLAN_TIMEOUT", "1h");
    job.wake(FIRST).exits(3).never_says("delivered");
    assert_eq!(paths(&server), "/hook /hook /hook");
    assert!(began.elapsed() >= Duration::from_secs(2));

    let server = Server::start(|_| Response::status(404));
    aimed(FAILS, &server, "/hook").wake(FIRST).exits(3).says("HTTP 404");
    assert_eq!(paths(&server), "/hook");
}

#[test]
fn google_chat_gets_text_alone_and_no_mention() {
    let server = Server::start(|_| Response::status(200));
    aimed(FAILS, &server, "/v1/spaces/A/messages?key=k").wake(FIRST).exits(3);
    let body = server.requests()[0].json();
    assert_eq!(body.as_object().unwrap().keys().collect::<Vec<_>>(), ["text"]);
    assert!(body["text"].as_str().unwrap().contains("< users/all>"));
}

#[test]
fn a_refused_job_file_is_told_of_once_for_each_slot_and_its_slots_stay_owed() {
    let server = Server::start(|_| Response::status(200));
    let mut job = aimed(
        "command: echo >> ran\ncatch_up: all\nnotify: {on_failure: {webhook_env: URL}}",
        &server,
        "/hook",
    );
    let path = job.stored("jobs/crontab/job.json");
    job.edit(&path, "\"enabled\"", "\"not_on\": 1, \"enabled\"");
    for now in [FIRST, "2026-11-01T02:10", "2026-11-02T02:00"] {
        job.wake(now).exits(2).says("`job.not_on`");
    }
    assert_eq!(paths(&server), "/hook /hook");
    assert!(server.requests()[0].body.contains("job.not_on"));
    job.edit(&path, "\"not_on\": 1, ", "");
    job.wake("2026-11-02T02:10").ok();
    assert_eq!(job.lines("ran").len(), 2);
}

#[test]
fn an_alert_names_the_owner_and_the_tags() {
    let server = Server::start(|_| Response::status(200));
    let notify =
        "notify: {on_failure: {webhook_env: URL, command: 'echo $SCHEDPLAN_OWNER $SCHEDPLAN_TAGS > told'}}";
    let mut job = aimed(&format!("command: exit 3\nowner: R&D\ntags: [a, b]\n{notify}"), &server, "/");
    job.wake(FIRST).exits(3);
    let sent = server.requests()[0].json();
    assert!(
        sent["content"].as_str().unwrap().contains("p/job (owner: R&D; tags: a, b) for 2026-11-01"),
        "{sent}"
    );
    assert_eq!(job.read("told"), "R&D a,b\n");
}
