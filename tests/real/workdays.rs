//! Calendars, judged by PyPI's `holidays`, by NumPy, and by scripts that run with the real `sh` and `date`.

use std::collections::BTreeMap;
use std::fmt::Write;

use chrono::{DateTime, Datelike, NaiveDate, Utc};
use chrono_tz::Tz;
use serde_json::{Map, Value, json};

use crate::harness::inline::Service;
use crate::harness::inline::service;
use crate::harness::server::{Response, Server};
use crate::harness::{Outcome, Sandbox, quote, repository, yaml};
use crate::naive::{Case, cases, printed, spec, wake_ups};

/// Asks `judge.py`, with the Python that has `holidays` and NumPy, which is Airflow's.
fn judge(arguments: &[&str]) -> Outcome {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let airflow = std::env::split_paths(&path).map(|folder| folder.join("airflow")).find(|it| it.exists());
    let mut python = std::process::Command::new(
        airflow.expect("this test needs airflow on PATH").with_file_name("python"),
    );
    Outcome::from(
        python.arg("-B").arg(repository("tests/real/workdays/judge.py")).args(arguments).output().unwrap(),
    )
    .ok()
}

#[test]
fn every_calendars_workdays_are_those_of_the_holidays_package() {
    let wanted: BTreeMap<String, String> = serde_json::from_value(judge(&["calendars"]).json()).unwrap();
    assert!(wanted.len() > 900);
    let job = |(index, code)| {
        (format!("job{index}"), json!({"schedule": "workdays 09:00", "calendar": code, "command": "x"}))
    };
    let jobs = Map::from_iter(wanted.keys().enumerate().map(job));
    let sandbox = Sandbox::with_spec(
        &json!({"project": "p", "timezone": "UTC", "backends": {"crontab": {}}, "jobs": jobs}).to_string(),
    );
    sandbox.run("apply --yes").ok();
    // A job file has what the runner goes by.
    for (index, (code, letters)) in wanted.iter().enumerate() {
        let file =
            sandbox.read(sandbox.home.join(format!(".local/state/schedplan/p/jobs/crontab/job{index}.json")));
        let calendar = &serde_json::from_str::<Value>(&file).unwrap()["job"]["timing"]["filter"]["calendar"];
        let has = |key: &str, item: Value| calendar[key].as_array().is_some_and(|all| all.contains(&item));
        let letter = |day: NaiveDate| match has("weekend", json!(day.weekday().num_days_from_sunday())) {
            true if has("workdays", json!(day.to_string())) => 'w',
            false if calendar["days_off"].get(day.to_string()).is_none() => 'w',
            _ => '.',
        };
        let days = NaiveDate::from_ymd_opt(2026, 1, 1).unwrap().iter_days();
        let days = days.take_while(|day| i64::from(day.year()) <= calendar["last_year"].as_i64().unwrap());
        assert!(days.map(letter).eq(letters.chars()), "{code}");
    }
}

#[test]
fn moved_dates_are_those_of_numpys_busday_offset() {
    for (code, day, roll) in [
        ("KR", "25", "before"),
        ("KR", "15", "after"),
        ("US", "1", "before"),
        ("JP", "3", "after"),
        ("IL", "28", "after"),
        ("XNYS", "4", "before"),
    ] {
        let wanted = judge(&["moved", code, day, roll]).json();
        let keys = format!("schedule: day {day} 10:00, calendar: {code}, on_day_off: {roll}, command: x");
        let sandbox = Sandbox::with_spec(&format!(
            "project: p\ntimezone: UTC\nbackends: {{crontab: }}\njobs: {{j: {{{keys}}}}}"
        ));
        let next = sandbox.run("next --from 2026-12-30 --count 60 --format json").ok().json();
        let dates = next["runs"].as_array().unwrap().iter().map(|run| &run["utc"].as_str().unwrap()[..10]);
        let got: Vec<_> = dates.skip_while(|date| *date < wanted[0].as_str().unwrap()).take(59).collect();
        assert_eq!(json!(got), wanted, "{keys}");
    }
}

/// Runs a script at each instant, with the expression that woke it, and gives what all of them print.
fn replay(sandbox: &Sandbox, script: &str, starts: &[(DateTime<Utc>, String)]) -> Outcome {
    let mut all = format!(
        "date() {{ if [ \"$1\" = +%s ]; then echo \"$NOW\"; else command date \"$@\"; fi; }}\nstart() (\n{script}\n)\n"
    );
    for (at, expression) in starts {
        let variables = format!("NOW={} SCHEDPLAN_WAKE={}", at.timestamp() + 40, quote(expression));
        writeln!(all, "said=$({variables}; start); echo \"{} $? $said\"", printed(at)).unwrap();
    }
    sandbox.write("replay.sh", all);
    sandbox.sh("sh replay.sh").ok()
}

#[track_caller]
fn check(sandbox: &Sandbox, case: &Case, script: &str, expressions: &[(&str, Tz)]) {
    let each = expressions.iter().flat_map(|(text, zone)| {
        wake_ups(text, *zone, &case.span).into_iter().map(|at| (at, (*text).to_owned()))
    });
    let mut starts: Vec<_> = each.collect();
    starts.sort();
    let said = replay(sandbox, script, &starts).stdout;
    let got: Vec<_> = said.lines().filter(|line| !line.ends_with(" 0 ")).collect();
    let wanted: Vec<_> = case.runs(&case.span).iter().map(|at| format!("{} 0 ran", printed(at))).collect();
    assert_eq!(got, wanted, "{}\n{script}", case.job());
}

#[test]
fn on_utc_the_inline_shell_runs_what_a_naive_reader_finds() {
    let cases = cases(33, true);
    let sandbox = Sandbox::with_spec(&spec(
        &cases,
        json!({"render": {"service": {"runtime": "python", "buildCommand": "make"}}}),
    ));
    sandbox.run("apply --yes").ok();
    let blueprint = yaml(&sandbox.read("render.yaml"));
    for case in &cases {
        let services = blueprint["services"].as_array().unwrap();
        let is_its = |it: &&serde_json::Value| {
            it["name"].as_str().unwrap().split("-part-").next() == Some(&format!("p-{}", case.name))
        };
        let services: Vec<_> = services.iter().filter(is_its).map(|it| Service::of(&sandbox, it)).collect();
        let arms: String =
            services.iter().map(|it| format!("'{}')\n{}\n;;\n", it.schedule, it.script)).collect();
        let expressions: Vec<_> = services.iter().map(|it| (&*it.schedule, Tz::UTC)).collect();
        check(&sandbox, case, &format!("case $SCHEDPLAN_WAKE in\n{arms}esac"), &expressions);
    }
}

#[test]
fn on_the_jobs_own_clock_the_inline_shell_runs_what_a_naive_reader_finds() {
    let cases = cases(22, false);
    let sandbox = Sandbox::with_spec(&spec(&cases, json!({"github": {"clock": "native"}})));
    sandbox.run("apply --yes").ok();
    for case in &cases {
        let workflow = yaml(&sandbox.read(format!(".github/workflows/p-{}.yml", case.name)));
        let entries = workflow["on"]["schedule"].as_array().unwrap().iter();
        let expressions: Vec<_> = entries.map(|it| (it["cron"].as_str().unwrap(), case.zone)).collect();
        let steps =
            workflow["jobs"].as_object().unwrap().values().next().unwrap()["steps"].as_array().unwrap();
        check(&sandbox, case, steps.last().unwrap()["run"].as_str().unwrap(), &expressions);
    }
}

#[test]
fn a_script_pings_on_a_holiday_and_fails_aloud_past_the_last_year() {
    let (mut sandbox, monitor) = (Sandbox::new(), Server::start(|_| Response::status(200)));
    let keys = "schedule: workdays 09:00\ncalendar: KR\nnotify: {heartbeat_env: BEAT}\ncommand: echo ran";
    let script = service(&sandbox, keys).script;
    sandbox.set("BEAT", format!("{}/ping", monitor.url));
    let starts =
        ["2027-09-15T00:00:00Z", "2032-01-02T00:00:00Z"].map(|at| (at.parse().unwrap(), String::new()));
    let said =
        replay(&sandbox, &script, &starts).says("no run on a day off: Chuseok").says("only until 2031");
    assert_eq!(said.stdout, "2027-09-15T00:00:00Z 0 \n2032-01-02T00:00:00Z 1 \n");
    assert_eq!(Vec::from_iter(monitor.requests().into_iter().map(|it| it.path)), ["/ping", "/ping/fail"]);
}

#[test]
fn an_events_name_stays_text_in_a_script() {
    const NAME: &str = "$(touch a) `touch b` ${{ 1 }} $(HOME) \"it's\" \\";
    let sandbox = Sandbox::new();
    let event = format!("BEGIN:VEVENT\nDTSTART:20270112\nSUMMARY:{}\nEND:VEVENT", NAME.replace('\\', "\\\\"));
    sandbox.write("a.ics", format!("BEGIN:VCALENDAR\n{event}\nEND:VCALENDAR\n"));
    let keys = "schedule: day 12 09:00\ncalendar: a\non_day_off: before\ncommand: echo ran";
    sandbox.spec(&format!(
        "{}calendars: {{a: {{file: a.ics}}}}\n",
        crate::harness::inline::spec(keys).replace("backends:\n", "backends:\n  github:\n")
    ));
    sandbox.run("apply --yes").ok();
    let blueprint = yaml(&sandbox.read("render.yaml"));
    let starts =
        ["2027-01-11T00:00:00Z", "2027-01-12T00:00:00Z"].map(|at| (at.parse().unwrap(), String::new()));
    let said = replay(&sandbox, &Service::of(&sandbox, &blueprint["services"][0]).script, &starts).says(NAME);
    assert_eq!(said.stdout, "2027-01-11T00:00:00Z 0 ran\n2027-01-12T00:00:00Z 0 \n");
    assert!(!sandbox.path("a").exists() && !sandbox.path("b").exists());
    assert!(!sandbox.read(".github/workflows/p-j.yml").contains("${{ 1"));
}
