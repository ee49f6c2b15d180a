//! Real Airflow loads and runs the DAG files, and ruff and mypy read them. `airflow` must be on `PATH`, from
//! a virtual environment that holds the other two.

use chrono::Days;
use serde_json::{Map, Value, json};

use crate::harness::server::{Response, Server};
use crate::harness::{Outcome, Sandbox, quote, repository};
use crate::naive;

/// A sandbox with an Airflow home of its own, on SQLite, that reports to nobody.
fn airflow() -> Sandbox {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let program = std::env::split_paths(&path).find_map(|folder| folder.join("airflow").canonicalize().ok());
    let program = program.expect("this test needs airflow on PATH");
    let mut sandbox = Sandbox::new();
    let path = format!("{}:{}:/usr/bin:/bin", sandbox.bin.display(), program.parent().unwrap().display());
    let dags = sandbox.path("dags");
    sandbox
        .set("PATH", path)
        .set("AIRFLOW__CORE__DAGS_FOLDER", dags)
        .set("AIRFLOW__CORE__LOAD_EXAMPLES", "false")
        .set("AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT", "0")
        .set("AIRFLOW__USAGE_DATA_COLLECTION__ENABLED", "false")
        .set("SCARF_ANALYTICS", "false")
        .set("DO_NOT_TRACK", "1");
    sandbox
}

/// Writes a spec whose DAGs have their jobs' names.
fn spec(sandbox: &Sandbox, jobs: Value) {
    let backends = json!({"airflow": {"name_prefix": ""}});
    let spec = json!({"project": "app", "timezone": "Asia/Seoul", "backends": backends, "jobs": jobs});
    sandbox.spec(&serde_yaml::to_string(&spec).unwrap());
}

fn apply(sandbox: &Sandbox, jobs: Value) {
    spec(sandbox, jobs);
    sandbox.run("apply --yes").ok();
}

/// Each DAG's answer, and all that Airflow printed.
fn probe(sandbox: &Sandbox, arguments: &[&str]) -> (Value, Outcome) {
    let mut python = sandbox.tool("python");
    let output = python.arg(repository("tests/real/airflow/probe.py")).args(arguments).output().unwrap();
    let outcome = Outcome::from(output).ok();
    (serde_json::from_str(&sandbox.read("answers.json")).unwrap(), outcome)
}

const SCHEDULES: [&str; 24] = [
    "daily 02:00",
    "daily 00:00",
    "daily 01:30",
    "daily 02:30",
    "daily 02:00,02:30",
    "daily 02:30,03:10",
    "daily 02:30,03:30",
    "daily 09:00,17:30",
    "weekdays 23:45",
    "every 30m",
    "every 90m",
    "every 2h",
    "15 * * * *",
    "0 * * * 0",
    "0 * * * 1",
    "0 8-18 * * 1-5",
    "last day 00:30",
    "last sun 02:30",
    "first mon 09:00",
    "0 9 15,L * *",
    "0 9 * * 3,1#5,5L",
    "0 9 13 * 5",
    "0 9 */2 * 1",
    "0 0 29 2 *",
];

/// Each zone, with a time some hours before each of its clock changes in 2027.
const ZONES: [(&str, [&str; 2]); 5] = [
    ("Asia/Seoul", ["2027-02-28T12", "2027-12-31T12"]),
    ("America/New_York", ["2027-03-14T00", "2027-11-07T00"]),
    ("Europe/Berlin", ["2027-03-27T18", "2027-10-30T18"]),
    ("America/Santiago", ["2027-04-03T20", "2027-09-04T20"]),
    ("Australia/Lord_Howe", ["2027-04-03T09", "2027-10-02T09"]),
];

#[test]
fn timetables_give_our_instants_across_clock_changes() {
    const COUNT: usize = 40;
    let sandbox = airflow();
    let (mut jobs, mut starts) = (Map::new(), Map::new());
    for (zone, eves) in ZONES {
        for schedule in SCHEDULES {
            let name = format!("job{}", jobs.len());
            starts.insert(name.clone(), json!(eves.map(|eve| format!("{eve}:00:00Z"))));
            jobs.insert(name, json!({"schedule": schedule, "timezone": zone, "command": "true"}));
        }
    }
    apply(&sandbox, jobs.clone().into());
    let (answers, _) = probe(&sandbox, &["times", &COUNT.to_string(), &json!(starts).to_string()]);

    let mut faults = Vec::new();
    for (name, job) in jobs {
        spec(&sandbox, json!({&name: job}));
        for (index, start) in starts[&name].as_array().unwrap().iter().enumerate() {
            let start = start.as_str().unwrap();
            let next = sandbox.run(&format!("next --from {start} --count {COUNT} --format json")).ok().json();
            let ours = next["runs"].as_array().unwrap();
            let theirs = answers[&name][index].as_array().unwrap();
            let agreed = ours.iter().zip(theirs).take_while(|(a, b)| a["utc"] == b["utc"]).count();
            if agreed < COUNT {
                faults.push(format!("{job}: ours {}, theirs {}", ours[agreed], theirs[agreed]["utc"]));
            }
            for (pair, run) in ours[..agreed].windows(2).zip(&theirs[1..]) {
                let (from, to) = (pair[0]["local"].as_str().unwrap(), &pair[1]["local"]);
                let wanted = json!({
                    "utc": run["utc"], "SCHEDPLAN_JOB": name, "SCHEDPLAN_SCHEDULED_AT": to,
                    "SCHEDPLAN_INTERVAL_START": from, "SCHEDPLAN_INTERVAL_END": to, "SCHEDPLAN_DATA_DATE": from[..10],
                });
                faults.extend((*run != wanted).then(|| format!("{job}: wanted {wanted}, got {run}")));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn dags_with_calendars_run_what_a_naive_reader_finds_and_pass_ruff_and_mypy() {
    let (sandbox, cases) = (airflow(), naive::cases(22, false));
    sandbox.spec(&naive::spec(&cases, json!({"airflow": {"name_prefix": ""}})));
    sandbox.run("apply --yes").ok();
    let span = |case: &naive::Case| case.span.start - Days::new(70)..case.span.end + Days::new(70);
    let spans = cases
        .iter()
        .map(|it| (it.name.clone(), json!([span(it).start, span(it).end].map(|at| naive::printed(&at)))));
    let (answers, _) = probe(&sandbox, &["between", &json!(Map::from_iter(spans)).to_string()]);
    for case in &cases {
        let (got, wanted) = (answers[&case.name].as_array().unwrap(), case.runs(&span(case)));
        let instants = got.iter().map(|run| run["utc"].as_str().unwrap());
        assert_eq!(
            Vec::from_iter(instants),
            Vec::from_iter(wanted.iter().map(naive::printed)),
            "{}",
            case.job()
        );
        for pair in got.windows(2).filter(|_| case.job()["except"].is_null()) {
            assert_eq!(
                pair[1]["SCHEDPLAN_INTERVAL_START"],
                pair[0]["SCHEDPLAN_INTERVAL_END"],
                "{}",
                case.job()
            );
        }
    }
    sandbox.sh("ruff check --extend-select ANN,B,I,W dags && ruff format --diff dags").ok();
    sandbox.sh("mypy --strict --cache-dir /dev/null dags").ok();
}

#[test]
fn due_skips_late_runs_and_excepted_dates_but_never_a_run_by_hand() {
    let sandbox = airflow();
    let monitor = Server::start(|_| Response::status(200));
    let job = |catch_up| {
        json!({
            "schedule": "daily 02:00", "command": "true", "except": "2027-01-02", "catch_up": catch_up,
            "env": {"PING": format!("{}/{catch_up}", monitor.url)}, "notify": {"heartbeat_env": "PING"},
        })
    };
    apply(&sandbox, json!({"none": job("none"), "latest": job("latest")}));
    // Each has a type of run, its time, the minutes by which it is late, and how often it was cleared.
    let (usual, excepted) = ("2027-01-02T17:00:00Z", "2027-01-01T17:00:00Z");
    let cases = json!([
        ["scheduled", usual, 9, 0],
        ["scheduled", usual, 11, 0],
        ["scheduled", usual, 1500, 0],
        ["scheduled", usual, 1500, 1],
        ["backfill", usual, 1500, 0],
        ["scheduled", excepted, 0, 0],
        ["backfill", excepted, 900, 0],
        ["manual", excepted, 900, 0],
    ]);
    let wanted = json!({
        "none": [true, false, false, true, true, false, false, true],
        "latest": [true, true, false, true, true, false, false, true],
    });
    assert_eq!(probe(&sandbox, &["due", &cases.to_string()]).0, wanted);
    let mut pings: Vec<_> = monitor.requests().into_iter().map(|it| it.path).collect();
    pings.sort();
    assert_eq!(
        pings,
        ["/latest", "/latest", "/none", "/none"],
        "an excepted date pings the heartbeat, and a missed run doesn't"
    );
}

const AWKWARD: &str = "{{ ds }} {% raw %} {# c #} {{.Names}} ${#x} $HOME `id` \\n \\\n'''\"\"\"\" \n\t한글 🌏 \u{202e}\r\n# type: x.sh";

/// Jobs that between them use every piece of Python that schedplan writes.
fn varied_jobs(url: &str) -> Value {
    let mut jobs = json!({
        "text": {
            "description": AWKWARD,
            "command": format!("printf %s \"$TEXT\" {} > text.out # not a file.sh", quote(AWKWARD)),
            "env": {"TEXT": AWKWARD},
            "catch_up": "all",
            "start": "2026-01-01",
        },
        "skipped": {"precheck": "exit 1", "command": "touch skipped.out", "except": "2027-01-02", "jitter": "1s"},
        "unsound": {"precheck": "exit 2", "command": "touch unsound.out", "schedule": "0 9 */2 * 1"},
        "crashed": {"precheck": "python -c 'raise OSError(5)'", "command": "true"},
        "piped": {
            "command": "echo $PATH > path.out; false | cat",
            "env": {"PATH": "/mine:$PATH", "PING": format!("{url}/key")},
            "notify": {"heartbeat_env": "PING", "heartbeat_slug": true},
        },
        "errexit": {"command": "false\ntrue", "schedule": "every 15m", "enabled": false},
        "slow": {"command": "timeout 600 sh -c 'echo $$ > pid; exec sleep 600'; true", "timeout": "3s", "catch_up": "latest"},
        "failing": {
            "command": "exit 99",
            "owner": "data",
            "tags": "a",
            "shell": "bash",
            "workdir": "~",
            "except": "2027-01-02",
            "secrets": ["TOKEN"],
            "retry": {"attempts": 2, "backoff": "exponential"},
            "env": {"PING": format!("{url}/ping?id=1")},
            "notify": {"heartbeat_env": "PING", "on_failure": {"webhook_env": "HOOK"}},
        },
        "reporting": {
            "command": "exit 7",
            "schedule": "daily 09:00,17:30",
            "notify": {"on_failure": {"command": "echo $SCHEDPLAN_JOB $SCHEDPLAN_EXIT_CODE > reporting.out"}},
        },
        "request": {
            "http": {"url": format!("{url}/work"), "body": "{{ ds }} ${TOKEN}"},
            "secrets": ["TOKEN"],
            "overlap": "allow",
            "overrides": {"airflow": {"dag": {"dagrun_timeout": "2h", "max_active_runs": 2, "doc_md": "{{ x }}"}}},
        },
    });
    for job in jobs.as_object_mut().unwrap().values_mut() {
        job.as_object_mut().unwrap().entry("schedule").or_insert(json!("daily 02:00"));
    }
    jobs
}

/// One test, since making the database takes longer than the runs.
#[test]
fn airflow_runs_the_example_and_every_kind_of_task() {
    let mut busy = Some(503);
    let server =
        Server::start(move |it| Response::status(busy.take_if(|_| it.path == "/hook").unwrap_or(200)));
    let mut sandbox = airflow();
    sandbox.copy("examples/library-index");
    sandbox.sh("airflow db migrate && airflow dags test library-index 2026-12-01T02:00:00+09:00").ok();
    assert_eq!(sandbox.read("index/2026-11-30.txt"), "홍길동전\nMiddlemarch\n");

    sandbox.run("destroy --yes").ok();
    apply(&sandbox, varied_jobs(&server.url));
    sandbox.set("AIRFLOW_VAR_TOKEN", "hunter2-hunter2").set("HOOK", format!("{}/hook", server.url));
    let (states, outcome) = probe(&sandbox, &["runs", "2026-12-01T09:00:00+09:00"]);
    let wanted = json!({
        "text": {"run": "success 1"},
        "skipped": {"due": "success 1", "precheck": "skipped 1", "run": "skipped 0"},
        "unsound": {"due": "success 1", "precheck": "failed 1", "run": "upstream_failed 0"},
        "crashed": {"due": "success 1", "precheck": "failed 1", "run": "upstream_failed 0"},
        "piped": {"due": "success 1", "run": "failed 1"},
        "errexit": {"due": "success 1", "run": "failed 1"},
        "slow": {"due": "success 1", "run": "failed 1"},
        "failing": {"due": "success 1", "run": "failed 2"},
        "reporting": {"due": "success 1", "run": "failed 1"},
        "request": {"due": "success 1", "run": "success 1"},
    });
    assert_eq!(states, wanted, "{outcome}");
    assert_eq!(sandbox.read("text.out"), AWKWARD.repeat(2));
    assert_eq!(sandbox.read("reporting.out"), "reporting 7\n");

    assert!(sandbox.read("path.out").starts_with(&format!("/mine:{}:", sandbox.bin.display())));
    sandbox.sh("test -s pid && ! grep -qs sleep /proc/$(cat pid)/cmdline").ok();

    let (slugged, others): (Vec<_>, Vec<_>) =
        server.requests().into_iter().partition(|it| it.path.starts_with("/key"));
    assert_eq!(
        slugged.iter().map(|it| &it.path).collect::<Vec<_>>(),
        ["/key/app-piped/start", "/key/app-piped/fail"]
    );
    let (work, notices): (Vec<_>, Vec<_>) = others.into_iter().partition(|it| it.path == "/work");
    assert_eq!(work[0].body, "{{ ds }} hunter2-hunter2");
    assert_eq!(
        notices.iter().map(|it| &it.path).collect::<Vec<_>>(),
        ["/ping/start?id=1", "/ping/fail?id=1", "/hook", "/hook"]
    );
    let alert = notices[2].json()["text"].as_str().unwrap().to_owned();
    let start =
        "schedplan: app/failing (owner: data; tags: a) failed, for 2026-12-01T02:00:00+09:00; see http";
    assert!(alert.starts_with(start) && alert.contains("/dags/failing/runs/"), "{alert}");
}

#[test]
fn the_python_passes_ruff_and_mypy() {
    let sandbox = airflow();
    sandbox.copy("examples/library-index");
    apply(&sandbox, varied_jobs("http://127.0.0.1:1"));
    sandbox.sh("ruff check --extend-select ANN,B,I,W dags && ruff format --diff dags").ok();
    sandbox.sh("mypy --strict --cache-dir /dev/null dags").ok();
}
