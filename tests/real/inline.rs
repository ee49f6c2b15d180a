//! The inline shell under real shells, with GNU's and BusyBox's programs, curl and shellcheck.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::harness::inline::service;
use crate::harness::server::{Response, Server};
use crate::harness::{Outcome, Sandbox, quote};

/// Each shell, and whether BusyBox supplies the programs.
const SYSTEMS: [(&str, bool); 3] = [("dash", false), ("bash", false), ("busybox sh", true)];

/// A schedule, its zone, and a UTC date on which it is easy to get wrong.
const HARD: [(&str, &str, &str); 19] = [
    ("02:30", "America/New_York", "2027-03-14"),
    ("01:30", "America/New_York", "2027-11-07"),
    ("weekdays 16:30", "America/Los_Angeles", "2027-03-13"),
    ("01:30", "Europe/Dublin", "2027-03-28"),
    ("01:30", "Europe/Dublin", "2027-10-31"),
    ("02:15", "Australia/Lord_Howe", "2027-10-02"),
    ("01:45", "Australia/Lord_Howe", "2027-04-03"),
    ("03:00", "Pacific/Chatham", "2027-09-25"),
    ("00:00", "America/Santiago", "2027-09-05"),
    ("23:30", "America/Santiago", "2027-04-04"),
    ("00:30", "Africa/Cairo", "2027-04-29"),
    ("23:30", "Africa/Cairo", "2027-10-28"),
    ("23:30", "America/Nuuk", "2027-03-28"),
    ("02:30", "Asia/Jerusalem", "2027-03-26"),
    ("02:30", "America/St_Johns", "2027-03-14"),
    ("02:00", "Antarctica/Troll", "2027-10-31"),
    ("day 1 00:30", "Asia/Kathmandu", "2028-02-29"),
    ("last day 02:30", "Europe/Berlin", "2027-10-31"),
    ("last sun 02:30", "Europe/Berlin", "2027-03-28"),
];

/// A machine with no time-zone database.
fn machine(busybox: bool) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("TZDIR", "/none");
    for program in ["date", "od", "sh", "sleep", "timeout"].into_iter().filter(|_| busybox) {
        sandbox.sh(&format!("ln -s \"$(command -v busybox)\" ../bin/{program}")).ok();
    }
    sandbox
}

fn run(sandbox: &Sandbox, shell: &str, script: &str) -> Outcome {
    sandbox.sh(&format!("{shell} -c {}", quote(script)))
}

/// The `faketime` command fails on a semaphore that an earlier process of its id left, and a shell that preloads
/// the library leaves one. So `date` alone preloads it.
fn run_at(sandbox: &Sandbox, shell: &str, now: Timestamp, script: &str) -> Outcome {
    let ahead = now.as_second() - Timestamp::now().as_second();
    let fake = format!("LD_PRELOAD=\"$(echo /usr/lib/*/faketime/libfaketime.so.1)\" FAKETIME={ahead:+}");
    run(sandbox, shell, &format!("date() {{ /usr/bin/env {fake} date \"$@\"; }}\n{script}"))
}

/// The runs of a schedule from the day before `date` to the day after.
fn runs_around(date: &str, schedule: &str, zone: &str) -> Vec<Timestamp> {
    let midnight: Timestamp = format!("{date}T00:00Z").parse().unwrap();
    let (from, to) = (midnight - SignedDuration::from_hours(24), midnight + SignedDuration::from_hours(48));
    let keys = format!("schedule: '{schedule}'\ntimezone: {zone}\ncommand: x");
    let sandbox = Sandbox::with_spec(&crate::harness::inline::spec(&keys));
    let listed = sandbox.run(&format!("next --from {from} --count 40 --format json")).ok().json();
    let runs = listed["runs"].as_array().unwrap().iter();
    runs.map(|run| run["utc"].as_str().unwrap().parse().unwrap()).take_while(|run| *run < to).collect()
}

#[test]
fn the_gate_lets_through_each_run_and_no_spare_on_time_or_late() {
    for (schedule, zone, date) in HARD {
        let keys = format!("schedule: {schedule}\ntimezone: {zone}\ncommand: echo ran");
        let service = service(&Sandbox::new(), &keys);
        let (wanted, wake_ups) =
            (runs_around(date, schedule, zone), runs_around(date, &service.schedule, "UTC"));
        assert!(!wanted.is_empty() && wanted.len() < wake_ups.len(), "{keys} needs no gate on {date}");
        for ((shell, busybox), late) in SYSTEMS.into_iter().zip([0, 14, 5]) {
            let sandbox = machine(busybox);
            let ran = wake_ups.iter().copied().filter(|&wake_up| {
                let now = wake_up + SignedDuration::from_mins(late);
                run_at(&sandbox, shell, now, &service.script).ok().stdout == "ran\n"
            });
            assert_eq!(ran.collect::<Vec<_>>(), wanted, "{shell}:\n{}", service.script);
        }
    }
}

#[test]
fn start_except_and_jitter_work_with_either_set_of_programs() {
    let keys = "schedule: daily 23:55\nstart: 2027-01-02\nexcept: 2027-01-04\njitter: 1s\ncommand: echo ran";
    for (shell, busybox) in SYSTEMS {
        let sandbox = machine(busybox);
        let script = service(&sandbox, keys).script;
        let starts = [("02T00:10", ""), ("02T23:55", "ran\n"), ("04T00:10", "ran\n"), ("05T00:10", "")];
        for (now, wanted) in starts {
            let outcome = run_at(&sandbox, shell, format!("2027-01-{now}+09").parse().unwrap(), &script).ok();
            assert_eq!(outcome.stdout, wanted, "{shell} at {now}");
        }
    }
}

#[test]
fn a_timeout_stops_each_attempt() {
    let keys = "timeout: 1s\nretry: {attempts: 2}\ncommand: echo began; exec sleep 60";
    for (shell, busybox) in SYSTEMS {
        let sandbox = machine(busybox);
        let outcome = run(&sandbox, shell, &service(&sandbox, keys).script);
        let outcome = outcome.exits(if busybox { 143 } else { 124 }).says("the timeout is 1s");
        assert_eq!(outcome.says("attempt 2 of 2 failed").stdout, "began\nbegan\n");
        run(&sandbox, shell, &service(&sandbox, "timeout: 1m\ncommand: exit 3").script).exits(3);
    }
}

#[test]
fn a_request_arrives_as_written_and_is_retried_until_it_gets_2xx() {
    let mut statuses = [503, 302, 204].into_iter().cycle();
    let server = Server::start(move |_| Response::status(statuses.next().unwrap()));
    let http = json!({
        "url": format!("{}/run?ids=[1-2]&t=${{TOKEN}}", server.url),
        "method": "POST",
        "headers": {"Authorization": "Bearer ${TOKEN}", "X-Note": "it's \"100%\" $5"},
        "body": "@{\"한\": \"`id` \\n\"}\n",
    });
    for (shell, busybox) in SYSTEMS {
        let mut sandbox = machine(busybox);
        let script =
            service(&sandbox, &format!("secrets: [TOKEN]\nretry: {{attempts: 3}}\nhttp: {http}")).script;
        let outcome = run(sandbox.set("TOKEN", "s3cret"), shell, &script);
        outcome.ok().says("HTTP 503").says("HTTP 302").never_says("s3cret");
    }
    let requests = server.requests();
    assert_eq!(requests.len(), 9);
    for request in requests {
        assert_eq!((&*request.method, &*request.path), ("POST", "/run?ids=[1-2]&t=s3cret"));
        assert_eq!(request.headers["authorization"], "Bearer s3cret");
        assert_eq!(request.headers["x-note"], http["headers"]["X-Note"]);
        assert_eq!(request.body, http["body"]);
        assert!(!request.headers.contains_key("content-type"));
    }
}

#[test]
fn every_method_is_sent_by_its_name() {
    let server = Server::start(|_| Response::status(200));
    let (sandbox, methods) = (Sandbox::new(), ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]);
    for method in methods {
        let keys = format!("http: {{url: '{}', method: {method}}}", server.url);
        sandbox.sh(&service(&sandbox, &keys).script).ok();
    }
    assert_eq!(server.requests().iter().map(|request| &request.method).collect::<Vec<_>>(), methods);
}

#[test]
fn a_server_that_hangs_or_breaks_off_fails_the_job_and_no_secret_is_shown() {
    let server =
        Server::start(|request| if request.path.contains("hang") { Response::Hang } else { Response::Drop });
    for path in ["hang", "drop"] {
        let mut sandbox = Sandbox::new();
        let keys =
            format!("secrets: [TOKEN]\ntimeout: 1s\nhttp: {{url: '{}/{path}/${{TOKEN}}'}}", server.url);
        let script = service(&sandbox, &keys).script;
        sandbox.set("TOKEN", "s3cret").sh(&script).exits(1).says("curl status").never_says("s3cret");
    }
    assert_eq!(server.requests().len(), 2);
}

const NOTIFY: &str = "notify: {heartbeat_env: BEAT, on_failure: {webhook_env: HOOK}}\nsecrets: [BEAT, HOOK]";

#[test]
fn heartbeats_and_the_webhook_follow_the_result() {
    for (shell, busybox) in SYSTEMS {
        for (keys, status, wanted) in [
            ("command: 'true'", 0, "/beat/start?k=1 /beat?k=1"),
            ("command: exit 5", 5, "/beat/start?k=1 /beat/fail?k=1 /hook"),
            ("command: exit 5\nprecheck: exit 1", 0, "/beat?k=1"),
            ("command: exit 5\nexcept: 1970-01-02..9000-01-01", 0, "/beat?k=1"),
        ] {
            let (mut sandbox, server) = (machine(busybox), Server::start(|_| Response::status(200)));
            let script = service(&sandbox, &format!("{keys}\n{NOTIFY}")).script;
            sandbox
                .set("BEAT", format!("{}/beat/?k=1", server.url))
                .set("HOOK", format!("{}/hook", server.url));
            run(&sandbox, shell, &script).exits(status);
            let requests = server.requests();
            assert_eq!(requests.iter().map(|it| &*it.path).collect::<Vec<_>>().join(" "), wanted, "{shell}");
            if let Some(hook) = requests.get(2) {
                let text = hook.json()["text"].as_str().unwrap().to_owned();
                assert!(text.starts_with("schedplan: p/j failed with status 5, for 20"), "{text}");
                assert_eq!(
                    hook.json(),
                    json!({"text": text, "content": text, "allowed_mentions": {"parse": []}})
                );
            }
        }
    }
}

#[test]
fn a_notification_that_fails_changes_nothing_and_hides_its_address() {
    let server = Server::start(|_| Response::status(404));
    for (shell, busybox) in SYSTEMS {
        for status in [0, 5] {
            let mut sandbox = machine(busybox);
            let script = service(&sandbox, &format!("command: echo ran; exit {status}\n{NOTIFY}")).script;
            let outcome = run(sandbox.set("BEAT", format!("{}/s3cret", server.url)), shell, &script);
            assert_eq!(outcome.exits(status).says("not delivered").never_says("s3cret").stdout, "ran\n");
        }
    }
}

#[test]
fn an_alert_outlasts_a_busy_server_and_suits_google_chat() {
    for (more, wanted) in
        [("heartbeat_slug: true", &["/k/p-j/start", "/k/p-j/fail"][..]), ("heartbeat_pings: success", &[])]
    {
        let mut statuses = [429, 200].into_iter();
        let server = Server::start(move |it| {
            Response::status(if it.body.is_empty() { 200 } else { statuses.next().unwrap() })
        });
        let mut sandbox = Sandbox::new();
        let script = service(
            &sandbox,
            &format!("command: exit 5\n{}", NOTIFY.replace("on_f", &format!("{more}, on_f"))),
        )
        .script;
        let hook = "/v1/spaces/A/messages";
        sandbox.set("BEAT", format!("{}/k", server.url)).set("HOOK", format!("{}{hook}", server.url));
        sandbox.sh(&script).exits(5).never_says("not delivered");
        let mut requests = server.requests();
        assert_eq!(requests.iter().map(|it| &*it.path).collect::<Vec<_>>(), [wanted, &[hook, hook]].concat());
        let sent = requests.pop().unwrap().json();
        assert_eq!(sent.as_object().unwrap().keys().collect::<Vec<_>>(), ["text"]);
    }
}

#[test]
fn an_alert_says_whose_run_it_was_and_is_sent_again_after_any_5xx() {
    let keys = "command: exit 5\nowner: |-\n  <!here> \"it's\" $HOME \\n\ntags: [a]\nnotify: {on_failure: {webhook_env: HOOK}}";
    for (shell, busybox) in SYSTEMS {
        let busy =
            Response::Reply { status: 429, headers: vec![("retry-after", "7".into())], body: String::new() };
        let mut answers = [Response::status(501), busy, Response::status(530)].into_iter();
        let server = Server::start(move |_| answers.next().unwrap_or(Response::status(200)));
        let mut sandbox = machine(busybox);
        let script = format!("sleep() {{ echo \"$1\"; }}\n{}", service(&sandbox, keys).script);
        sandbox.set("HOOK", &server.url).set("RENDER_SERVICE_ID", "crn-1");
        let outcome = run_at(&sandbox, shell, "2027-01-04T00:20Z".parse().unwrap(), &script).exits(5);
        assert_eq!(outcome.never_says("not delivered").stdout, "1\n7\n4\n", "{shell}");
        let text = "schedplan: p/j (owner: <!here> \"it's\" $HOME \\n; tags: a) failed with status 5, \
            for 2027-01-04T09:00:00+09:00; see https://dashboard.render.com/cron/crn-1";
        let sent = server.requests()[3].json();
        assert_eq!(sent["content"], text);
        assert_eq!(sent["text"], text.replace("<!here>", "&lt;!here&gt;"));
    }
}

#[test]
fn a_pipe_fails_and_a_timeout_reaches_a_child_with_its_own_group_under_every_shell() {
    let slow = "timeout: 2s\ncommand: /usr/bin/timeout 60 sh -c 'echo $$ > pid; exec sleep 60' >/dev/null 2>&1; true";
    for (shell, busybox) in SYSTEMS {
        let sandbox = machine(busybox);
        run(&sandbox, shell, &service(&sandbox, "command: (exit 3) | cat").script).exits(3);
        run(&sandbox, shell, &service(&sandbox, slow).script).says("the timeout is 2s");
        sandbox.sh("test -s pid && ! grep -qs sleep /proc/$(cat pid)/cmdline").ok();
    }
}

#[test]
fn shellcheck_finds_nothing() {
    let around = format!(
        "workdir: app\nprecheck: test -e new\ntimeout: 5m\njitter: 1m\nstart: 2027-01-01\nexcept: 2027-05-01\n\
         retry: {{attempts: 3, delay: 10s, backoff: exponential}}\n{}",
        NOTIFY.replace("[BEAT", "[TOKEN, BEAT")
    );
    let actions = [
        "command: make",
        "command: dump | gzip",
        "command: make\nslot_variables: true\nschedule: workdays 09:00\ncalendar: US\ntimezone: America/Denver",
        "command: make\nslot_variables: true\nschedule: every 15m\ntimezone: America/Denver",
        "http: {url: 'http://127.0.0.1/${TOKEN}', method: POST, body: x}",
    ];
    let gates =
        HARD.map(|(schedule, zone, _)| format!("schedule: {schedule}\ntimezone: {zone}\ncommand: make"));
    let sandbox = Sandbox::new();
    for (index, keys) in actions.map(|action| format!("{action}\n{around}")).iter().chain(&gates).enumerate()
    {
        sandbox.write(format!("{index}.sh"), service(&sandbox, keys).script);
    }
    sandbox.sh("shellcheck --shell=sh ./*.sh").ok();
}
