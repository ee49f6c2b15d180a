//! Triggers, judged by Cloudflare's own `saffron`, and the module, run by Node.js and by `wrangler dev`. It needs
//! Node.js 22, and `npm ci` in tests/real/cloudflare.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use chrono::{DateTime, Days, Utc};
use serde_json::{Map, Value, json};

use crate::harness::{Sandbox, repository, yaml};
use crate::naive::{cases, printed};

type Span = Range<DateTime<Utc>>;

fn span(from: &str, days: u64) -> Span {
    let start: DateTime<Utc> = format!("{from}T00:00:00Z").parse().unwrap();
    start..start + Days::new(days)
}

fn worker() -> Sandbox {
    let sandbox = Sandbox::new();
    let is_recent = |node: &std::path::PathBuf| {
        let asked = Command::new(node).args(["-p", "parseInt(process.versions.node) >= 22"]).output();
        asked.is_ok_and(|answer| answer.stdout == b"true\n")
    };
    let path = std::env::var_os("PATH").unwrap();
    let node = std::env::split_paths(&path).map(|folder| folder.join("node")).find(is_recent);
    symlink(node.expect("this test needs Node.js 22 on PATH"), sandbox.bin.join("node")).unwrap();
    sandbox
        .write("wrangler.toml", "name = \"p\"\nmain = \"index.mjs\"\ncompatibility_date = \"2026-01-01\"\n");
    sandbox
}

/// Each trigger, with the comment beside it.
fn triggers(sandbox: &Sandbox) -> Vec<(String, String)> {
    let text = sandbox.read("wrangler.toml");
    let lines = text.lines().filter_map(|line| line.strip_prefix("  \"")?.split_once('"'));
    lines.map(|(cron, comment)| (cron.to_owned(), comment.to_owned())).collect()
}

fn fires(cron: &str, span: &Span) -> Vec<DateTime<Utc>> {
    let read: saffron::Cron = cron.parse().unwrap_or_else(|_| panic!("saffron refuses {cron}"));
    read.iter_from(span.start).take_while(|at| *at < span.end).collect()
}

/// The runs that `schedplan next` gives for a job.
fn runs(sandbox: &Sandbox, job: &str, span: &Span) -> Vec<String> {
    let from = printed(&(span.start - chrono::Duration::seconds(1)));
    let next = sandbox.run(&format!("next {job} --from {from} --count 1000 --format json")).ok().json();
    let all: Vec<_> =
        next["runs"].as_array().unwrap().iter().map(|it| it["utc"].as_str().unwrap().to_owned()).collect();
    assert!(all.len() < 1000 || all[999] >= printed(&span.end), "{job} has too many runs");
    all.into_iter().filter(|at| *at < printed(&span.end)).collect()
}

/// For each job, when the module says that it is due, as saffron fires its triggers through its span.
fn due(sandbox: &Sandbox, spans: &[(&str, Span)]) -> BTreeMap<String, Vec<String>> {
    let (triggers, mut calls) = (triggers(sandbox), Vec::new());
    for (job, span) in spans {
        for (cron, _) in triggers.iter().filter(|(_, comment)| comment.contains(&format!("/{job} "))) {
            calls.extend(fires(cron, span).iter().map(|at| json!([job, cron, printed(at)])));
        }
    }
    sandbox.write("calls.json", Value::from(calls).to_string());
    // Cloudflare's `scheduledTime` is often some seconds into the minute.
    let script = "import { dueJobs } from './due.mjs';
        import calls from './calls.json' with { type: 'json' };
        const isDue = ([job, cron, at]) => dueJobs({ cron, scheduledTime: Date.parse(at) + 41000 }).includes(job);
        console.log(JSON.stringify(calls.filter(isDue)));";
    sandbox.write("replay.mjs", script);
    let mut due: BTreeMap<_, _> = spans.iter().map(|(job, _)| ((*job).to_owned(), Vec::new())).collect();
    for [job, _, at] in
        serde_json::from_value::<Vec<[String; 3]>>(sandbox.sh("node replay.mjs").ok().json()).unwrap()
    {
        due.get_mut(&job).unwrap().push(at);
    }
    due.values_mut().for_each(|times| times.sort());
    due
}

fn apply(sandbox: &Sandbox, options: &Value, jobs: &[Value]) {
    let jobs = Map::from_iter(jobs.iter().enumerate().map(|(index, job)| (format!("j{index}"), job.clone())));
    let spec = json!({"project": "p", "timezone": "UTC", "backends": {"cloudflare": options}, "jobs": jobs});
    sandbox.spec(&spec.to_string());
    sandbox.run("apply --yes").ok();
}

#[test]
fn saffron_fires_our_triggers_when_the_spec_says() {
    let schedules = [
        "weekdays 07:00",
        "weekends 23:30",
        "sun,tue,sat 00:10",
        "fri-mon 12:00",
        "daily 09:00,17:30",
        "day 2,15 05:00",
        "last day 12:00",
        "last fri 12:00",
        "first mon 12:00",
        "0 12 13 * 5",
        "0 12 */2 * *",
        "5 10/4 * 2-11/3 *",
        "*/25 10 * * */2",
        "0 12 15W * *",
        "0 12 LW * *",
        "0 12 * dec-feb sat",
    ];
    let each = |zone| schedules.map(|schedule| json!({"schedule": schedule, "timezone": zone}));
    let (sandbox, span) = (worker(), span("2027-01-01", 430));
    let jobs = ["UTC", "Asia/Seoul", "Asia/Kathmandu"].map(each).concat();
    apply(&sandbox, &json!({}), &jobs);
    for (index, job) in jobs.iter().enumerate() {
        let own =
            triggers(&sandbox).into_iter().filter(|(_, comment)| comment.contains(&format!("/j{index} ")));
        let mut fired: Vec<_> =
            own.flat_map(|(cron, _)| fires(&cron, &span)).map(|at| printed(&at)).collect();
        fired.sort();
        assert_eq!(fired, runs(&sandbox, &format!("j{index}"), &span), "{job}");
    }
}

#[test]
fn we_read_hand_written_triggers_as_saffron_does() {
    let crons = [
        "0 9 * * 1",
        "1 9 * * 2-6",
        "2 9 * * 7",
        "3 9 * * 6-7,1-2",
        "4 9 * * */2",
        "5 9 * * 2/3",
        "6 9 */2 * 2",
        "7 9 * * 6L",
        "8 9 * * 2#1",
        "9 9 L * *",
        "10 9 * * mon-fri",
        "11 9 2W * *",
        "12 9 1-7 JAN,jul *",
        "13 9 * * L",
        "14 9 * * FRI#3",
    ];
    let (sandbox, span) = (Sandbox::new(), span("2027-01-01", 430));
    sandbox.write("wrangler.json", json!({"name": "w", "triggers": {"crons": crons}}).to_string());
    let imported = sandbox.run("import --yes --project p --format json").ok().json();
    assert_eq!(imported["jobs"].as_array().unwrap().len(), crons.len(), "{imported}");
    for (cron, job) in crons.iter().zip(imported["jobs"].as_array().unwrap()) {
        let fired: Vec<_> = fires(cron, &span).iter().map(printed).collect();
        assert_eq!(fired, runs(&sandbox, job["name"].as_str().unwrap(), &span), "{cron}");
    }
}

#[test]
fn audit_reads_a_backward_range_as_saffron_does() {
    // Each start is just before a value that only one of the two readings has.
    for (cron, now) in [
        ("0 9 * * FRI-MON", "2027-01-06"),
        ("0 9 * * 7-1", "2027-01-06"),
        ("0 9 * * FRI-TUE/2", "2027-01-06"),
        ("0 22-2 * * *", "2027-01-06"),
        ("58-0 9 * * *", "2027-01-06"),
        ("0 9 30-2 * *", "2027-01-27"),
        ("0 9 28-5/2 * *", "2027-01-27"),
        ("0 9 1 NOV-JAN *", "2027-08-02"),
    ] {
        let (mut sandbox, span) = (Sandbox::new(), span(now, 430));
        let span = span.start + chrono::Duration::minutes(150)..span.end;
        sandbox.write("wrangler.json", json!({"triggers": {"crons": [cron]}}).to_string());
        let audit = sandbox.at(&printed(&span.start)).run("audit --format json").json();
        let fired: Vec<_> = fires(cron, &span).iter().take(3).map(printed).collect();
        assert_eq!(audit["schedules"][0]["next"], json!(fired), "{cron}");
    }
}

#[test]
fn the_module_runs_what_a_naive_reader_finds() {
    let (sandbox, cases) = (worker(), cases(60, true));
    let spec = crate::naive::spec(&cases, json!({"cloudflare": {"module": "due.mjs"}}));
    let mut spec = yaml(&spec);
    for job in spec["jobs"].as_object_mut().unwrap().values_mut() {
        job.as_object_mut().unwrap().remove("command");
    }
    sandbox.spec(&spec.to_string());
    sandbox.run("apply --yes").ok();
    let due =
        due(&sandbox, &Vec::from_iter(cases.iter().map(|case| (case.name.as_str(), case.span.clone()))));
    for case in &cases {
        assert_eq!(
            due[&case.name],
            Vec::from_iter(case.runs(&case.span).iter().map(printed)),
            "{}",
            case.job()
        );
    }
}

#[test]
fn the_module_keeps_the_rule_for_clock_changes() {
    let schedules =
        ["daily 02:30", "daily 00:00,01:30,02:00,03:00", "sun 02:15", "last day 23:30", "15 * * 3,11 0"];
    let each = |zone| schedules.map(|schedule| json!({"schedule": schedule, "timezone": zone}));
    let jobs = ["America/New_York", "Australia/Lord_Howe", "America/Santiago", "Africa/Casablanca"]
        .map(each)
        .concat();
    let sandbox = worker();
    apply(&sandbox, &json!({"module": "due.mjs"}), &jobs);
    let names: Vec<_> = (0..jobs.len()).map(|index| format!("j{index}")).collect();
    for span in [span("2027-02-01", 90), span("2027-09-01", 90)] {
        let due = due(&sandbox, &Vec::from_iter(names.iter().map(|name| (name.as_str(), span.clone()))));
        for (name, job) in names.iter().zip(&jobs) {
            assert_eq!(due[name], runs(&sandbox, name, &span), "{job}");
        }
    }
}

/// `wrangler dev`, which goes with its `workerd` when this is dropped.
struct Dev(Child);

impl Drop for Dev {
    fn drop(&mut self) {
        let _ = Command::new("sh").args(["-c", &format!("kill -s KILL -- -{}", self.0.id())]).status();
        let _ = self.0.wait();
    }
}

#[test]
fn wrangler_dev_runs_the_module_across_a_clock_change() {
    const WORKER: &str = "import { dueJobs } from './due.mjs';
        const runs = [];
        export default {
          scheduled(controller) {
            runs.push(...dueJobs(controller).map((job) => `${job} ${new Date(controller.scheduledTime).toISOString()}`));
          },
          fetch: () => new Response(runs.sort().join('\\n')),
        };";
    let sandbox = worker();
    sandbox.write("index.mjs", WORKER);
    let zone = "America/New_York";
    let jobs = [
        json!({"schedule": "daily 02:30", "timezone": zone}),
        json!({"schedule": "workdays 09:00", "timezone": zone, "calendar": "US", "except": ["2027-03-16"]}),
    ];
    apply(&sandbox, &json!({"module": "due.mjs"}), &jobs);

    let wrangler = repository("tests/real/cloudflare/node_modules/wrangler/bin/wrangler.js");
    assert!(wrangler.exists(), "run `npm ci` in tests/real/cloudflare");
    let mut command = sandbox.tool("timeout");
    command
        .args(["300", "node"])
        .arg(wrangler)
        .args("dev --local --ip 127.0.0.1 --port 0 --inspector-port 0".split(' '));
    // It must reach for nothing: no telemetry, no cf.json, and no update check, which comes with the banner.
    command.envs(
        ["WRANGLER_SEND_METRICS", "WRANGLER_SEND_ERROR_REPORTS", "CLOUDFLARE_CF_FETCH_ENABLED"]
            .map(|it| (it, "false")),
    );
    command.envs(
        ["WRANGLER_HIDE_BANNER", "WRANGLER_NO_SKILLS_UPDATE_PROMPTS", "CI", "NO_COLOR"]
            .map(|it| (it, "true")),
    );
    command.envs(["npm_config_registry", "CLOUDFLARE_API_BASE_URL"].map(|it| (it, "http://127.0.0.1:9")));
    let mut dev = Dev(command.process_group(0).stdout(Stdio::piped()).spawn().unwrap());
    let mut said = BufReader::new(dev.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let url = said
        .find_map(|line| Some(line.split_once("Ready on ")?.1.trim().to_owned()))
        .expect("wrangler stopped");

    let get = |path: &str| sandbox.sh(&format!("curl -sSf --noproxy '*' '{url}{path}'")).ok().stdout;
    let call = |cron: &str, at: DateTime<Utc>| {
        format!("/cdn-cgi/handler/scheduled?cron={}&time={}", cron.replace(' ', "+"), at.timestamp_millis())
    };
    for (cron, _) in triggers(&sandbox) {
        fires(&cron, &span("2027-03-12", 5))
            .into_iter()
            .for_each(|at| assert_eq!(get(&call(&cron, at)), "ok"));
    }
    // The clocks skip 02:30 on the 14th.
    let nights = ["12T07:30", "13T07:30", "14T07:30", "15T06:30", "16T06:30"].map(|at| ("j0", at));
    let wanted = nights.into_iter().chain([("j1", "12T14:00"), ("j1", "15T13:00")]);
    let wanted: Vec<_> = wanted.map(|(job, at)| format!("{job} 2027-03-{at}:00.000Z")).collect();
    assert_eq!(get("/"), wanted.join("\n"));

    let beyond = call(&triggers(&sandbox)[1].0, "2040-01-03T14:00:00Z".parse().unwrap());
    sandbox.sh(&format!("curl -sS --noproxy '*' '{url}{beyond}'")).says("exception");
}
