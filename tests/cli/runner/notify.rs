//! `http` jobs, webhooks and heartbeats, against a server on loopback.

use crate::harness::installed::Installed;
use crate::harness::server::{Response, Server};

const FIRST: &str = "2026-11-01T02:00";
const BOTH: &str = "notify: {heartbeat_env: BEAT, on_failure: {webhook_env: HOOK}}";

fn notified(server: &Server, keys: &str) -> Installed {
    let job = Installed::daily(&format!("{BOTH}\n{keys}"));
    job.write(".env", format!("BEAT={0}/ping/s3cr3t/?create=1\nHOOK={0}/hook/s3cr3t\n", server.url));
    job
}

#[test]
fn a_heartbeat_hears_of_each_start_success_and_failure() {
    let (start, fine, fail) =
        ("/ping/s3cr3t/start?create=1", "/ping/s3cr3t/?create=1", "/ping/s3cr3t/fail?create=1");
    for (keys, paths) in [
        ("command: exit 0", &[start, fine][..]),
        ("command: exit 1\nretry: {attempts: 2}", &[start, fail, "/hook/s3cr3t"]),
        ("command: exit 1\nprecheck: exit 1", &[fine]),
        ("command: exit 1\nexcept: 2026-11-01", &[fine]),
        ("command: exit 0\nsecrets: [ABSENT]", &[fail, "/hook/s3cr3t"]),
    ] {
        let server = Server::start(|_| Response::status(200));
        let mut job = notified(&server, keys);
        job.wake(FIRST);
        job.wake("2026-11-01T02:01").ok();
        assert_eq!(
            server.requests().iter().map(|request| &request.path).collect::<Vec<_>>(),
            paths,
            "{keys}"
        );
    }
}

#[test]
fn a_webhook_suits_slack_and_discord_and_has_the_outputs_tail() {
    let server = Server::start(|_| Response::status(204));
    let script = r#"seq 100000; printf '\033[31m<!channel> "표" ```\033[0m\n'; exit 7"#;
    notified(&server, &format!("command: |\n  {script}")).wake(FIRST).exits(7).never_says("warning");
    let request = server.requests().pop().unwrap();
    let (body, kind) = (request.json(), &request.headers["content-type"]);
    let (text, content) = (body["text"].as_str().unwrap(), body["content"].as_str().unwrap());
    assert_eq!((&*request.method, &**kind), ("POST", "application/json"));
    assert!(content.contains("p/job for 2026-11-01T02:00:00+09:00: failed (exit code 7)"), "{content}");
    assert!(
        content.ends_with("100000\n<!channel> \"표\" '''\n```") && content.chars().count() <= 2000,
        "{content}"
    );
    assert!(text.contains("&lt;!channel&gt;") && body["allowed_mentions"]["parse"] == serde_json::json!([]));
}

#[test]
fn a_dead_webhook_or_heartbeat_stops_nothing_and_its_address_is_never_shown() {
    for answer in [|| Response::Hang, || Response::Drop, || Response::status(500)] {
        let server = Server::start(move |_| answer());
        let mut job = notified(&server, "command: echo >> ran; exit 3");
        job.set("SCHEDPLAN_TIMEOUT", "600ms");
        job.wake(FIRST)
            .exits(3)
            .says("heartbeat wasn't delivered")
            .says("webhook wasn't")
            .never_says("s3cr3t");
        assert_eq!(job.lines("ran").len(), 1);
        assert!(job.files(job.stored("")).values().all(|text| !text.contains("s3cr3t")));
    }
}

#[test]
fn a_failure_command_gets_the_story_and_cannot_change_the_exit_code() {
    let notify = "notify: {on_failure: {command: 'cat > told; echo $SCHEDPLAN_EXIT_CODE $SCHEDPLAN_OUTPUT >> told; exit 9'}}";
    let mut job = Installed::daily(&format!("{notify}\ncommand: echo boom; exit 3"));
    job.wake(FIRST).exits(3).says("`on_failure` command failed: exit code 9");
    assert!(job.read("told").ends_with("failed (exit code 3)\n\nboom\n3 boom\n"), "{}", job.read("told"));
}

#[test]
fn an_http_job_fills_in_secrets_and_is_retried_until_the_status_is_2xx() {
    let mut statuses = [503, 302, 201].into_iter();
    let server = Server::start(move |request| Response::Reply {
        status: statuses.next().unwrap(),
        headers: vec![("Location", "/elsewhere".to_owned())],
        body: format!("got {}", request.body),
    });
    let http = format!(
        "http: {{url: '{}/run?k=${{KEY}}', headers: {{Authorization: 'Bearer ${{KEY}}'}}, body: '한글 ${{KEY}}'}}",
        server.url
    );
    let mut job = Installed::daily(&format!("secrets: [KEY]\nretry: {{attempts: 3}}\n{http}"));
    job.write(".env", "KEY=s3cr3t");
    job.wake(FIRST).ok();
    let requests = server.requests();
    assert_eq!(requests.len(), 3);
    for request in requests {
        let seen = [&request.method, &request.path, &request.headers["authorization"], &request.body];
        assert_eq!(seen, ["POST", "/run?k=s3cr3t", "Bearer s3cr3t", "한글 s3cr3t"]);
    }
    assert!(job.log().contains("HTTP 201 Created\ngot 한글 ***\n"), "{}", job.log());
}

#[test]
fn an_http_job_fails_times_out_and_hears_sigterm() {
    let asking = |server: &Server, more: &str| {
        let job = Installed::daily(&format!("secrets: [URL]\nhttp: {{url: '${{URL}}/x'}}\n{more}"));
        job.write(".env", format!("URL={}/s3cr3t", server.url));
        job
    };
    asking(&Server::start(|_| Response::status(404)), "").wake(FIRST).exits(1).says("HTTP 404");
    let broken = Server::start(|_| Response::Drop);
    asking(&broken, "").wake(FIRST).exits(1).never_says("s3cr3t");
    let silent = Server::start(|_| Response::Hang);
    let mut job = asking(&silent, "");
    let runner = job.start(FIRST);
    crate::harness::installed::eventually("the request", || !silent.requests().is_empty());
    runner.terminate().exits(143);
    asking(&silent, "timeout: 200ms").wake(FIRST).exits(124);
}

#[test]
fn a_proxy_is_the_jobs_and_not_the_schedulers() {
    let (target, proxy) =
        (Server::start(|_| Response::status(200)), Server::start(|_| Response::status(200)));
    let mut job = Installed::daily(&format!("http: {{url: '{}/x'}}", target.url));
    job.set("http_proxy", &proxy.url);
    job.wake(FIRST).ok();
    assert_eq!((target.requests().len(), proxy.requests().len()), (1, 0));
    job.write(".env", format!("HTTP_PROXY={}", proxy.url));
    job.wake("2026-11-02T02:00").ok();
    assert_eq!((target.requests().len(), proxy.requests().len()), (1, 1));
}

#[test]
fn a_lock_store_that_is_down_or_silent_fails_the_run_and_tells() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let broken = Server::start(|_| Response::Drop);
    let keys = "lock: {url_env: URL, at_most_for: 1h}\nnotify: {on_failure: {command: echo >> told}}";
    let mut job = Installed::daily(&format!("{keys}\ncommand: echo >> ran"));
    job.set("SCHEDPLAN_TIMEOUT", "2s");
    for address in [silent.local_addr().unwrap().to_string(), broken.url.replace("http://", "")] {
        for scheme in ["postgres", "redis"] {
            job.write(".env", format!("URL={scheme}://me:s3cr3t@{address}/0"));
            job.run("run job").exits(2).says("can't take the lock `p-job`").never_says("s3cr3t");
        }
    }
    assert_eq!((job.lines("told").len(), job.lines("ran").len()), (4, 0));
}

#[test]
fn a_bad_line_in_the_env_file_is_told_to_the_addresses_on_its_other_lines() {
    for (bad, cause) in
        [(&b"stray words"[..], "no `=`"), (b"A='open", "never closed"), (b"# caf\xe9", "not UTF-8")]
    {
        let server = Server::start(|_| Response::status(200));
        let mut job = notified(&server, "command: echo >> ran");
        job.write(".env", [bad, b"\n", job.read(".env").as_bytes()].concat());
        job.wake(FIRST).exits(2).never_says("warning");
        let requests = server.requests();
        assert_eq!((requests.len(), job.lines("ran").len()), (2, 0));
        assert!(requests[1].body.contains(".env:1: ") && requests[1].body.contains(cause), "{cause}");
    }
}
