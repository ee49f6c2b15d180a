//! `status`, `trigger` and `suspend`, against stand-ins for Render's and GitHub's APIs.

mod health;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::harness::server::{Request, Response, Server};
use crate::harness::{Sandbox, transcript, yaml};
use crate::{github, render};

const TOKEN: &str = "t0ps3cret";
const PYTHON: &str = "service: {runtime: python, buildCommand: make}";
const WEEKLY: &str = "schedule: mon 09:00, command: ./job";
const WORKFLOW: &str = ".github/workflows/p-j.yml";

/// What the two platforms hold.
#[derive(Default)]
struct State {
    services: Vec<Value>,
    events: Vec<Value>,
    deploys: Vec<Value>,
    /// Of `p-j.yml`.
    commits: Vec<Value>,
    /// The text of `p-j.yml` on the default branch, and its state.
    workflow: Option<(String, &'static str)>,
    /// Newest first.
    runs: Vec<Value>,
    /// Given in place of the answers to the next requests with this method, last first.
    mishaps: Vec<(&'static str, Response)>,
}

impl State {
    fn answer(&mut self, request: &Request) -> Response {
        if let Some((_, mishap)) = self.mishaps.pop_if(|(method, _)| *method == request.method) {
            return mishap;
        }
        let given = request.headers.get("authorization").cloned().unwrap_or_default();
        if given != format!("Bearer {TOKEN}") {
            return Response::json(401, json!({"message": format!("{given} is not valid")}));
        }
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let query: HashMap<_, _> = query.split('&').filter_map(|pair| pair.split_once('=')).collect();
        let path: Vec<_> = path.split('/').skip(1).collect();
        let answer = match path[..] {
            ["v1", ref rest @ ..] => self.render(&request.method, rest, &query),
            ["repos", "acme", "shop", ref rest @ ..] => self.github(&request.method, rest, &query),
            _ => None,
        };
        answer.unwrap_or_else(|| Response::json(404, json!({"message": "Not Found"})))
    }

    fn render(&mut self, method: &str, path: &[&str], query: &HashMap<&str, &str>) -> Option<Response> {
        let page = |key: &str, all: &[Value]| {
            let from = query.get("cursor").map_or(0, |cursor| cursor.parse::<usize>().unwrap() + 1);
            let items = all.iter().enumerate().skip(from).take(query["limit"].parse().unwrap());
            Response::json(
                200,
                items.map(|(at, item)| json!({"cursor": at.to_string(), key: item})).collect(),
            )
        };
        match (method, path) {
            ("GET", ["services"]) if query["type"] == "cron_job" => Some(page("service", &self.services)),
            ("GET", ["services", _, "events"]) => {
                let from = query["startTime"].replace("%3A", ":");
                let events = self.events.iter().filter(|it| it["timestamp"].as_str() >= Some(&from));
                Some(page("event", &events.cloned().collect::<Vec<_>>()))
            }
            ("GET", ["services", _, "deploys"]) => Some(Response::json(
                200,
                self.deploys.iter().map(|it| json!({"cursor": "0", "deploy": it})).collect(),
            )),
            ("POST", ["cron-jobs", _, "runs"]) => {
                Some(Response::json(200, json!({"id": "1", "status": "pending"})))
            }
            ("POST", ["services", _, "jobs"]) => Some(Response::json(201, json!({"id": "job-1"}))),
            ("POST", ["services", id, "suspend"]) => {
                self.services.iter_mut().find(|it| it["id"] == *id)?["suspended"] = json!("suspended");
                Some(Response::status(202))
            }
            _ => None,
        }
    }

    fn github(&self, method: &str, path: &[&str], query: &HashMap<&str, &str>) -> Option<Response> {
        let body = match (method, path, &self.workflow) {
            ("GET", [], _) => json!({"default_branch": "trunk", "html_url": "https://git.example/acme/shop"}),
            ("GET", ["commits"], _) => json!(self.commits),
            ("GET", ["contents", ".github", "workflows", "p-j.yml"], Some((text, _))) => {
                json!({"encoding": "base64", "content": format!("{}\n", BASE64_STANDARD.encode(text))})
            }
            ("GET", ["actions", "workflows", "p-j.yml"], Some((_, state))) => {
                json!({"id": 1, "path": WORKFLOW, "state": state})
            }
            ("GET", ["actions", "workflows", "p-j.yml", "runs"], Some(_)) => {
                let runs = self.runs.iter().filter(|run| run["event"] == query["event"]);
                let [size, page] = ["per_page", "page"].map(|key| query[key].parse::<usize>().unwrap());
                let runs: Vec<_> = runs.skip(size * (page - 1)).take(size).collect();
                json!({"total_count": runs.len(), "workflow_runs": runs})
            }
            ("POST", ["actions", "workflows", "p-j.yml", "dispatches"], Some(_)) => {
                return Some(Response::status(204));
            }
            _ => return None,
        };
        Some(Response::json(200, body))
    }

    /// Adds a run on Render that started, and ended unless `status` is empty.
    fn ran(&mut self, at: &str, status: &str) {
        let event = |kind: &str, details| json!({"id": format!("evt-{:020}", 1), "serviceId": "crn-p-j", "timestamp": at, "type": kind, "details": details});
        self.events.insert(0, event("cron_job_run_started", json!({"cronJobRunId": at})));
        if !status.is_empty() {
            self.events.insert(0, event("cron_job_run_ended", json!({"cronJobRunId": at, "status": status})));
        }
    }
}

fn service(name: &str) -> Value {
    let mut service: Value = serde_json::from_str(include_str!("../samples/render/service.json")).unwrap();
    (service["id"], service["name"]) = (json!(format!("crn-{name}")), json!(name));
    service["serviceDetails"]["lastSuccessfulRunAt"] = json!("2027-01-04T00:01:00Z");
    service
}

/// A spec that is applied and deployed, on Wednesday 6 January 2027.
struct Platform {
    sandbox: Sandbox,
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Platform {
    fn new(spec: &str) -> Self {
        let (mut sandbox, state) = (Sandbox::with_spec(spec), Arc::new(Mutex::new(State::default())));
        let shared = state.clone();
        let server = Server::start(move |request| shared.lock().unwrap().answer(request));
        sandbox.set("SCHEDPLAN_RENDER_API", format!("{}/v1", server.url)).set("GITHUB_API_URL", &server.url);
        sandbox.set("RENDER_API_KEY", TOKEN).set("GITHUB_TOKEN", TOKEN).at("2027-01-06T12:00:00Z");
        sandbox.run("apply --yes").ok();
        Self { sandbox, server, state }
    }

    fn render(keys: &str) -> Self {
        let platform = Self::new(&render::spec(PYTHON, &format!("{{j: {{{keys}}}}}")));
        let (written, mut service) = (yaml(&platform.sandbox.read("render.yaml")), service("p-j"));
        let details = &mut service["serviceDetails"];
        details["schedule"] = written["services"][0]["schedule"].clone();
        details["envSpecificDetails"]["startCommand"] = written["services"][0]["startCommand"].clone();
        platform.state().services.push(service);
        platform
    }

    fn github(keys: &str) -> Self {
        let platform = Self::new(&github::spec("repository: acme/shop", keys));
        platform.state().workflow = Some((platform.sandbox.read(WORKFLOW), "active"));
        platform
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// What `status` has from the scheduler about the first job.
    #[track_caller]
    fn live(&self, code: i32) -> Value {
        self.sandbox.run("status --format json").exits(code).json()["jobs"][0]["live"].clone()
    }

    fn posts(&self) -> Vec<String> {
        self.server.requests().into_iter().filter(|it| it.method == "POST").map(|it| it.path).collect()
    }
}

#[test]
fn work_on_files_stays_offline_and_a_missing_key_is_named() {
    let seen = transcript!();
    for (mut platform, key) in
        [(Platform::render(WEEKLY), "RENDER_API_KEY"), (Platform::github(WEEKLY), "GITHUB_TOKEN")]
    {
        platform.sandbox.run("diff").ok();
        platform.sandbox.run("check").ok();
        platform.sandbox.set(key, "").run("status").ok().shown(&seen);
        platform.sandbox.run("trigger j --yes").exits(2).shown(&seen);
        assert!(platform.server.requests().is_empty());
        platform.sandbox.set(key, "wr0ng").run("status").exits(2).shown(&seen).never_says("wr0ng");
    }
    Platform::render(WEEKLY).sandbox.set("RENDER_API_KEY", "").run("suspend").exits(2).shown(&seen);
}

#[test]
fn render_gives_the_deployed_schedule_and_the_last_run() {
    let seen = transcript!();
    let platform = Platform::render(WEEKLY);
    platform.state().services.splice(..0, (0..150).map(|number| service(&format!("other-{number}"))));
    let live = platform.live(0);
    assert_eq!(
        (&live["deployed"], &live["last"]["at"]),
        (&json!("0 0 * * 1"), &json!("2027-01-04T00:01:00Z"))
    );
    platform.state().ran("2027-01-04T00:00:05Z", "unsuccessful");
    platform.sandbox.run("status").exits(1).shown(&seen);
    platform.state().ran("2027-01-06T11:00:00Z", "");
    assert_eq!(platform.live(0)["last"]["outcome"], "running");
}

#[test]
fn what_differs_on_render_is_unhealthy() {
    let seen = transcript!();
    for (pointer, value) in [
        ("/serviceDetails/schedule", "0 9 * * 1"),
        ("/serviceDetails/envSpecificDetails/startCommand", "./old"),
        ("/suspended", "suspended"),
        ("/name", "else"),
    ] {
        seen.note(&format!("{pointer} {value}"));
        let platform = Platform::render(WEEKLY);
        *platform.state().services[0].pointer_mut(pointer).unwrap() = json!(value);
        platform.sandbox.run("status").exits(1).shown(&seen);
    }
}

#[test]
fn spare_wake_ups_dont_hide_a_failed_run() {
    // 13:00 UTC is a spare in winter.
    let platform = Platform::render("schedule: daily 09:00, timezone: America/New_York, command: ./job");
    platform.state().ran("2027-01-04T14:00:05Z", "unsuccessful");
    (0..60).for_each(|minute| platform.state().ran(&format!("2027-01-05T13:{minute:02}:00Z"), "successful"));
    assert_eq!(platform.live(1)["last"]["at"], "2027-01-04T14:00:05Z");
    platform.state().ran("2027-01-05T14:00:05Z", "successful");
    assert_eq!(platform.live(0)["last"]["at"], "2027-01-05T14:00:05Z");
}

#[test]
fn a_listing_that_fails_is_tried_again_and_never_taken_for_empty() {
    let mut platform = Platform::render(WEEKLY);
    let busy =
        Response::Reply { status: 429, headers: vec![("Retry-After", "0".into())], body: String::new() };
    platform.state().mishaps = vec![("GET", busy), ("GET", Response::Drop)];
    assert_eq!(platform.live(0)["deployed"], "0 0 * * 1");
    platform.state().mishaps = vec![("GET", Response::json(200, json!({"login": "needed"})))];
    platform.sandbox.run("status").exits(2).says("isn't what Render documents").never_says("no cron service");
    platform.state().mishaps = (0..5).map(|_| ("GET", Response::Hang)).collect();
    platform.sandbox.set("SCHEDPLAN_TIMEOUT", "200ms").run("suspend").exits(2).says("no answer from Render");
}

#[test]
fn a_trigger_on_render_needs_consent_and_is_sent_once() {
    let seen = transcript!();
    let platform = Platform::render(WEEKLY);
    platform.sandbox.run("trigger j").exits(2).shown(&seen);
    assert!(platform.posts().is_empty());
    platform.sandbox.run("trigger j --yes").ok().shown(&seen);
    platform.state().mishaps = vec![("POST", Response::status(503))];
    platform.sandbox.run("trigger j --yes").exits(2).shown(&seen);
    assert_eq!(platform.posts(), ["/v1/cron-jobs/crn-p-j/runs"; 2]);
}

#[test]
fn a_trigger_passes_the_gate_as_a_one_off_job() {
    for keys in ["schedule: last day 09:00", "schedule: mon 09:00, start: 2999-02-01"] {
        let platform = Platform::render(&format!("{keys}, command: echo ran"));
        platform.sandbox.run("trigger j").exits(2).says("one-off job").says("--yes");
        platform.sandbox.run("trigger j --yes").ok().says("job-1");
        let sent = platform.server.requests().last().unwrap().json();
        assert_eq!(platform.sandbox.sh(sent["startCommand"].as_str().unwrap()).ok().stdout, "ran\n");

        platform.sandbox.spec(&render::spec(PYTHON, &format!("{{j: {{{WEEKLY}}}}}")));
        platform.sandbox.run("trigger j --yes").exits(2).says("an earlier command");
        assert_eq!(platform.posts(), ["/v1/services/crn-p-j/jobs"]);
    }
    let platform = Platform::render(&format!("{WEEKLY}, enabled: false"));
    platform.sandbox.run("trigger j --yes").exits(2).says("is disabled");
    platform.sandbox.spec(&render::spec(PYTHON, &format!("{{j: {{{WEEKLY}}}}}")));
    platform.sandbox.run("trigger j --yes").exits(2).says("an earlier command");
    assert!(platform.posts().is_empty());
}

#[test]
fn a_removed_job_is_known_by_its_placeholder_whatever_its_name() {
    let seen = transcript!();
    let platform = Platform::render(&format!("{WEEKLY}, overrides: {{render: {{name: nightly}}}}"));
    let sandbox = &platform.sandbox;
    platform.state().services[0]["name"] = json!("nightly");
    platform.state().services.push(service("p-by-hand"));
    sandbox.run("suspend").ok().shown(&seen);
    sandbox.spec(&render::spec(PYTHON, "{}"));
    sandbox.run("apply --yes").ok();
    sandbox.run("status").exits(1).shown(&seen).never_says("p-by-hand");

    let command = yaml(&sandbox.read("render.yaml"))["services"][0]["startCommand"].clone();
    platform.state().services[0]["serviceDetails"]["envSpecificDetails"]["startCommand"] = command;
    sandbox.run("status").ok();
    sandbox.run("suspend").exits(2).shown(&seen);
    sandbox.run("suspend p-by-hand --yes").exits(2).shown(&seen);
    assert!(platform.posts().is_empty());
    sandbox.run("suspend --yes").ok().shown(&seen);
    assert_eq!(platform.posts(), ["/v1/services/crn-p-j/suspend"]);
    sandbox.run("suspend").ok().shown(&seen);
}

#[test]
fn github_gives_the_deployed_schedule_the_last_run_and_why_it_stopped() {
    let seen = transcript!();
    let platform = Platform::github(WEEKLY);
    let run = |event: &str, at: &str, conclusion: &str| {
        let link = format!("https://git.example/runs/{event}");
        json!({"event": event, "created_at": at, "status": "completed", "conclusion": conclusion, "html_url": link})
    };
    assert_eq!(
        platform.live(0),
        json!({"deployed": "0 0 * * 1", "last": null, "facts": {"state": "active"}})
    );
    platform.state().runs.push(run("schedule", "2027-01-04T00:20:00Z", "failure"));
    platform.sandbox.run("status").exits(1).shown(&seen);
    platform.state().runs.insert(0, run("workflow_dispatch", "2027-01-05T00:00:00Z", "success"));
    assert_eq!(platform.live(0)["last"]["outcome"], "ok");

    let text = platform.sandbox.read(WORKFLOW);
    for workflow in
        [Some((text.replace("0 0 *", "0 9 *"), "active")), Some((text, "disabled_inactivity")), None]
    {
        platform.state().workflow = workflow;
        platform.sandbox.run("status").exits(1).shown(&seen);
    }
}

#[test]
fn a_trigger_on_github_dispatches_on_the_default_branch() {
    let seen = transcript!();
    let platform = Platform::github("schedule: last day 09:00, command: ./job");
    platform.sandbox.run("trigger j").ok().shown(&seen);
    assert_eq!(
        platform.server.requests().last().unwrap().json(),
        json!({"ref": "trunk", "return_run_details": true})
    );
    let details = json!({"workflow_run_id": 7, "run_url": "https://api.example/7", "html_url": "https://git.example/7"});
    platform.state().mishaps = vec![("POST", Response::json(200, details))];
    let answer = platform.sandbox.run("trigger j --format json").ok().says("https://git.example/7").json();
    assert_eq!((&answer["backend"], &answer["job"]), (&json!("github"), &json!("j")));

    platform.state().workflow = Some(("on: [push]\n".to_owned(), "active"));
    platform.sandbox.run("trigger j").exits(2).shown(&seen);
    assert_eq!(platform.posts().len(), 2);
}

#[test]
fn the_repository_comes_from_the_remote() {
    let seen = transcript!();
    let platform = Platform::github(WEEKLY);
    let sandbox = &platform.sandbox;
    sandbox.spec(&github::spec("", WEEKLY));
    sandbox.commit();
    sandbox.run("trigger j").exits(2).shown(&seen);
    for url in [
        "git@git.example:acme/shop.git",
        "https://me:pw@git.example/acme/shop/",
        "ssh://git@git.example:22/acme/shop",
    ] {
        sandbox.sh(&format!("git config remote.origin.url {url}")).ok();
        sandbox.run("trigger j").ok();
    }
}

#[test]
fn a_trigger_goes_to_one_backend() {
    let seen = transcript!();
    let spec = "project: p\ntimezone: UTC\nbackends: {github: , crontab: , airflow: {default: false}}\n\
        jobs: {j: {schedule: mon 09:00, command: exit 7, backends: [github, crontab]}}\n";
    let sandbox = Sandbox::with_spec(spec);
    sandbox.run("trigger k").exits(2).shown(&seen);
    sandbox.run("trigger j").exits(2).shown(&seen);
    sandbox.run("trigger j --backend airflow").exits(2).shown(&seen);
    sandbox.run("apply --yes --backend crontab").ok();
    sandbox.run("trigger j --backend crontab").exits(7);
}
