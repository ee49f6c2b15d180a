//! A stand-in for Cloud Scheduler that keeps state, adds the server's defaults, and fails on request.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::Sandbox;
use super::server::{Request, Response, Server};

pub const PARENT: &str = "projects/demo/locations/asia-northeast3";
pub const TOKEN: &str = "ya29.s3cr3t";
const PAGE: usize = 2;
const OUTPUT_ONLY: [&str; 5] = ["state", "status", "scheduleTime", "lastAttemptTime", "userUpdateTime"];

/// Sees each request first, and may answer in the server's place.
type Hook = Box<dyn FnMut(&mut Jobs, &Request) -> Option<Response> + Send>;

#[derive(Default)]
pub struct Jobs {
    pub by_id: BTreeMap<String, Value>,
    /// The ids of the jobs that were run by hand.
    pub ran: Vec<String>,
    /// Some report that the real server does.
    pub refuses_to_update_paused: bool,
}

pub struct Cloud {
    pub server: Server,
    jobs: Arc<Mutex<Jobs>>,
    hook: Arc<Mutex<Hook>>,
}

impl Cloud {
    /// Starts it, and gives the sandbox its address and a token.
    pub fn start(sandbox: &mut Sandbox) -> Self {
        let jobs = Arc::new(Mutex::new(Jobs::default()));
        let hook: Arc<Mutex<Hook>> = Arc::new(Mutex::new(Box::new(|_, _| None)));
        let (state, first) = (jobs.clone(), hook.clone());
        let server = Server::start(move |request| {
            let mut jobs = state.lock().unwrap();
            first.lock().unwrap()(&mut jobs, request).unwrap_or_else(|| jobs.answer(request))
        });
        sandbox.set("SCHEDPLAN_CLOUD_SCHEDULER_API", &server.url).set("CLOUDSDK_AUTH_ACCESS_TOKEN", TOKEN);
        Self { server, jobs, hook }
    }

    pub fn jobs(&self) -> MutexGuard<'_, Jobs> {
        self.jobs.lock().unwrap()
    }

    #[track_caller]
    pub fn job(&self, id: &str) -> Value {
        self.jobs().by_id[id].clone()
    }

    /// Sets a field of a job, as the console or the server might.
    pub fn edit(&self, id: &str, field: &str, value: Value) {
        self.jobs().by_id.get_mut(id).unwrap()[field] = value;
    }

    /// Adds a job that someone made by hand.
    pub fn add(&self, id: &str) {
        let mut job = json!({
            "name": format!("{PARENT}/jobs/{id}"),
            "description": "made by hand",
            "schedule": "every 5 minutes",
            "state": "ENABLED",
            "pubsubTarget": {"topicName": "projects/demo/topics/theirs", "data": "aGk="},
        });
        add_defaults(&mut job);
        self.jobs().by_id.insert(id.to_owned(), job);
    }

    pub fn intercept(&self, hook: impl FnMut(&mut Jobs, &Request) -> Option<Response> + Send + 'static) {
        *self.hook.lock().unwrap() = Box::new(hook);
    }

    pub fn mend(&self) {
        self.intercept(|_, _| None);
    }

    /// Each request so far that isn't a read, as its method and the end of its path.
    pub fn writes(&self) -> Vec<String> {
        let writes = self.server.requests().into_iter().filter(|request| request.method != "GET");
        let end = |path: &str| path.split('?').next().unwrap().rsplit('/').next().unwrap().to_owned();
        writes.map(|request| format!("{} {}", request.method, end(&request.path))).collect()
    }
}

pub fn error(code: u16, status: &str, message: &str) -> Response {
    Response::json(code, json!({"error": {"code": code, "status": status, "message": message}}))
}

impl Jobs {
    pub fn answer(&mut self, request: &Request) -> Response {
        if !request.headers.get("authorization").is_some_and(|value| value.starts_with("Bearer ")) {
            return error(401, "UNAUTHENTICATED", "no token");
        }
        let url = reqwest::Url::parse(&format!("http://localhost{}", request.path)).unwrap();
        let query: BTreeMap<String, String> = url.query_pairs().into_owned().collect();
        let Some(rest) = url.path().strip_prefix(&format!("/v1/{PARENT}/jobs")) else {
            return error(404, "NOT_FOUND", "no such location");
        };
        let rest = rest.trim_start_matches('/');
        let (id, verb) = rest.split_once(':').unwrap_or((rest, &request.method));
        let refused = || error(400, "FAILED_PRECONDITION", "the job's state doesn't allow this");
        let job = match (id, verb, self.by_id.get_mut(id)) {
            ("", "GET", _) => {
                return self.list(query.get("pageToken").map_or(0, |at| at[5..].parse().unwrap()));
            }
            ("", "POST", _) => return self.create(request.json()),
            (_, _, None) => return error(404, "NOT_FOUND", "no such job"),
            (_, _, Some(job)) => job,
        };
        let state = job["state"].as_str().unwrap().to_owned();
        match (verb, state.as_str()) {
            ("GET", _) => {}
            ("DELETE", _) => {
                self.by_id.remove(id);
                return Response::json(200, json!({}));
            }
            ("PATCH", "PAUSED") if self.refuses_to_update_paused => return refused(),
            ("PATCH", _) => {
                let sent = request.json();
                query["updateMask"].split(',').for_each(|field| job[field] = sent[field].clone());
                if sent.get("httpTarget").is_some() {
                    job["pubsubTarget"] = Value::Null;
                }
                job["state"] = json!(if state == "PAUSED" { "PAUSED" } else { "ENABLED" });
                add_defaults(job);
            }
            ("pause", "ENABLED") => job["state"] = json!("PAUSED"),
            ("resume", "PAUSED") => job["state"] = json!("ENABLED"),
            ("run", "ENABLED") => self.ran.push(id.to_owned()),
            _ => return refused(),
        }
        Response::json(200, job.clone())
    }

    /// The first page is empty and the rest are short, as the API allows.
    fn list(&self, page: usize) -> Response {
        let skipped = page.saturating_sub(1) * PAGE;
        let jobs: Vec<_> = self.by_id.values().rev().skip(skipped).take(PAGE * page.min(1)).collect();
        let mut body = if jobs.is_empty() { json!({}) } else { json!({"jobs": jobs}) };
        if page * PAGE < self.by_id.len() {
            body["nextPageToken"] = json!(format!("a+/=&{}", page + 1));
        }
        Response::json(200, body)
    }

    fn create(&mut self, mut job: Value) -> Response {
        let id = job["name"].as_str().unwrap().strip_prefix(&format!("{PARENT}/jobs/")).unwrap().to_owned();
        if self.by_id.contains_key(&id) {
            return error(409, "ALREADY_EXISTS", "the job already exists");
        }
        if id.contains(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c))
            || job["description"].as_str().unwrap().chars().count() > 500
            || OUTPUT_ONLY.iter().any(|field| job.get(field).is_some())
        {
            return error(400, "INVALID_ARGUMENT", "the job isn't valid");
        }
        job["state"] = json!("ENABLED");
        add_defaults(&mut job);
        self.by_id.insert(id, job.clone());
        Response::json(200, job)
    }
}

fn add_defaults(job: &mut Value) {
    let fill = |object: &mut Value, defaults: Value| {
        for (key, value) in defaults.as_object().unwrap() {
            if object[key].is_null() {
                object[key] = value.clone();
            }
        }
    };
    fill(
        job,
        json!({"attemptDeadline": "180s", "status": {"code": -1}, "userUpdateTime": "2027-01-01T00:00:00Z"}),
    );
    if job["timeZone"].as_str().is_none_or(|zone| zone.eq_ignore_ascii_case("utc")) {
        job["timeZone"] = json!("Etc/UTC");
    }
    let waits = json!({"maxRetryDuration": "0s", "minBackoffDuration": "5s", "maxBackoffDuration": "3600s", "maxDoublings": 5});
    fill(&mut job["retryConfig"], waits);
    for wait in job["retryConfig"].as_object_mut().unwrap().values_mut() {
        if let Some((whole, part)) = wait.as_str().and_then(|text| text.strip_suffix('s')?.split_once('.')) {
            *wait = json!(format!("{whole}.{part:0<3}s"));
        }
    }
    if let Some(target) = job.get_mut("httpTarget") {
        let uri = target["uri"].as_str().unwrap().replace('|', "%7C");
        target["uri"] = json!(if uri.matches('/').count() == 2 { format!("{uri}/") } else { uri.clone() });
        target["headers"]["User-Agent"] = json!("Google-Cloud-Scheduler");
        if target.get("body").is_some() {
            fill(&mut target["headers"], json!({"Content-Type": "application/octet-stream"}));
        }
        if target.get("oidcToken").or(target.get("oauthToken")).is_some() {
            target["headers"]["Authorization"] = json!("Bearer of-the-server");
        }
        let scope = json!({"scope": "https://www.googleapis.com/auth/cloud-platform"});
        for (kind, default) in [("oidcToken", json!({"audience": uri})), ("oauthToken", scope)] {
            target.get_mut(kind).into_iter().for_each(|token| fill(token, default.clone()));
        }
    }
    let fields = job.as_object_mut().unwrap();
    fields.retain(|_, value| !value.is_null());
    fields.sort_keys();
}
