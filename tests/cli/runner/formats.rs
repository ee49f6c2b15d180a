//! The stored files of each version, which every later release must open. Add fixtures; never change these.

use crate::harness::server::{Response, Server};
use crate::harness::{Outcome, Sandbox, repository};

const STATE: &str = ".local/state/schedplan/pynews";
const FILES: [(&str, &str); 3] = [
    ("job-file.json", "jobs/crontab/crawler.json"),
    ("ledger.json", "runs/crontab/crawler/ledger.json"),
    ("history.jsonl", "runs/crontab/crawler/history.jsonl"),
];

fn fixture(name: &str) -> String {
    std::fs::read_to_string(repository("tests/fixtures/v1").join(name)).unwrap()
}

fn machine(change: impl Fn(&str, String) -> String) -> Sandbox {
    let mut sandbox = Sandbox::new();
    for (name, place) in FILES {
        sandbox.write(sandbox.home.join(STATE).join(place), change(name, fixture(name)));
    }
    sandbox.write(sandbox.home.join("app/.env"), "DATABASE_URL=postgres://db\n");
    sandbox.at("2026-11-12T09:30+09:00");
    sandbox
}

fn exec(sandbox: &Sandbox) -> Outcome {
    sandbox.command("exec").arg(sandbox.home.join(STATE).join(FILES[0].1)).output().unwrap().into()
}

#[test]
fn the_job_file_ledger_and_history_of_version_1_carry_on() {
    for line_end in ["\n", "\r\n"] {
        let sandbox = machine(|_, text| text.replace('\n', line_end));
        exec(&sandbox).ok().says("2026-11-10 02:00 KST: interrupted");
        assert_eq!(sandbox.read(sandbox.home.join("app/ran")), "2026-11-10 fast\n2026-11-11 fast\n");
        let history = sandbox.run("history crawler --project pynews --format json").ok().json();
        let outcomes: Vec<_> =
            history["runs"].as_array().unwrap().iter().map(|run| &run["outcome"]).collect();
        let old = [
            "missed",
            "ok",
            "failed",
            "timed_out",
            "interrupted",
            "skipped",
            "skipped",
            "skipped",
            "skipped",
            "ok",
        ];
        assert_eq!(outcomes, [&old[..], &["interrupted", "ok", "ok"]].concat());
    }
}

#[test]
fn a_version_1_job_file_with_a_request_a_lock_and_notifications_opens() {
    let (mut sandbox, server) = (Sandbox::new(), Server::start(|_| Response::status(200)));
    sandbox.write("job.json", fixture("job-file-http.json"));
    sandbox.write(
        sandbox.home.join(".env"),
        format!("TOKEN=token\nLOCK_URL=none\nHOOK={0}/hook\nBEAT={0}/beat", server.url),
    );
    sandbox.at("2026-11-02T14:00Z").run("exec job.json").exits(2).says("LOCK_URL is no URL");
    assert_eq!(
        server.requests().iter().map(|request| &request.path).collect::<Vec<_>>(),
        ["/beat/fail", "/hook"]
    );
}

#[test]
fn the_job_file_and_ledger_of_version_2_carry_on() {
    let mut sandbox = Sandbox::new();
    let ledger = "stages/staging/runs/crontab/crawler/ledger.json";
    for (name, place) in [FILES[0], ("ledger.json", ledger)] {
        let bytes = std::fs::read(repository("tests/fixtures/v2").join(name)).unwrap();
        sandbox.write(sandbox.home.join(STATE).join(place), bytes);
    }
    sandbox.write(sandbox.home.join("app/ran"), "");
    exec(sandbox.at("2027-02-15T12:00+09:00")).ok();
    // The ledger stands at the 4th, the lunar new year lasts until the 9th, and the job ends on the 11th.
    assert_eq!(sandbox.read(sandbox.home.join("app/ran")), "2027-02-05\n2027-02-10\n2027-02-11\n");
}

#[test]
fn files_from_a_newer_release_are_refused_and_left_alone() {
    for newer in ["job-file.json", "ledger.json"] {
        let raise = |text: String| {
            text.replace("\"version\": 1", "\"version\": 99").replace("\"version\":1", "\"version\":99")
        };
        let sandbox = machine(|name, text| if name == newer { raise(text) } else { text });
        let ledger = || sandbox.read(sandbox.home.join(STATE).join(FILES[1].1));
        let before = ledger();
        exec(&sandbox).exits(2).says("newer schedplan");
        assert!(ledger() == before && !sandbox.home.join("app/ran").exists());
    }
}

#[test]
fn a_job_file_with_an_unknown_key_at_any_depth_is_refused() {
    for place in ["", "/job", "/job/timing", "/job/retry", "/job/log"] {
        let sandbox = machine(|name, text| {
            if name != "job-file.json" {
                return text;
            }
            let mut file: serde_json::Value = serde_json::from_str(&text).unwrap();
            file.pointer_mut(place).unwrap()["not_on"] = "2026-11-11".into();
            file.to_string()
        });
        let key = format!("{place}/not_on").replace('/', ".");
        exec(&sandbox).exits(2).says(&format!("`{}`", &key[1..])).says("upgrade schedplan");
        assert!(!sandbox.home.join("app/ran").exists());
    }
}

#[test]
fn a_torn_line_of_history_costs_only_itself() {
    let sandbox =
        machine(|name, text| if name == "history.jsonl" { text + "{\"version\":1,\"slo" } else { text });
    exec(&sandbox).ok();
    let history = sandbox.run("history crawler --project pynews --format json").ok().json();
    assert_eq!(history["runs"].as_array().unwrap().len(), 13);
}

#[test]
fn a_missing_or_damaged_job_file_says_how_to_mend_it() {
    let sandbox = Sandbox::new();
    sandbox.run("exec job.json").exits(2).says("there is no job file").says("schedplan apply");
    sandbox.write("job.json", "{\"version\": 1}");
    sandbox.run("exec job.json").exits(2).says("no valid job file");
}

#[test]
fn a_schedule_that_a_spec_may_no_longer_hold_runs_as_it_did() {
    // These are Tuesday and Wednesday, the 17th and the 18th. In Quartz they are a day earlier.
    let mut sandbox = machine(|name, text| match name {
        "job-file.json" => text.replace("daily 02:00", "0 0 2 ? * 2,3"),
        _ => text,
    });
    assert!(sandbox.read(sandbox.home.join(STATE).join(FILES[0].1)).contains("? * 2,3"));
    exec(&sandbox).ok();
    sandbox.at("2026-11-18T02:00+09:00");
    exec(&sandbox).ok();
    let ran = sandbox.read(sandbox.home.join("app/ran"));
    // Each run writes the date of the slot before its own.
    assert_eq!(ran, "2026-11-11 fast\n2026-11-17 fast\n");
}
