//! Cloud Scheduler's REST API, for the jobs of one location.

use std::collections::HashSet;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use serde_json::{Value, json};

use crate::model::Fault;
use crate::sys::Host;
use crate::sys::http::{Api, Reply};

pub const TOKEN_VARIABLES: [&str; 2] = ["CLOUDSDK_AUTH_ACCESS_TOKEN", "GOOGLE_OAUTH_ACCESS_TOKEN"];
const UPDATE_MASK: &str = "description,schedule,timeZone,attemptDeadline,retryConfig,httpTarget";
/// The quota of writes is by the minute, which this many waits of the usual 20 s see out.
const QUOTA_WAITS: usize = 3;

pub struct Client {
    api: Api,
    host: Host,
    /// `projects/PROJECT/locations/LOCATION`.
    parent: String,
}

/// Whether there is anywhere to get a token from.
pub fn has_credentials(host: &Host) -> bool {
    given_token(host).is_some() || host.which("gcloud").is_some()
}

fn given_token(host: &Host) -> Option<String> {
    TOKEN_VARIABLES.iter().find_map(|name| host.var(name))
}

fn token(host: &Host) -> Result<String> {
    let help = format!("run `gcloud auth login`, or put an access token in {}", TOKEN_VARIABLES[0]);
    ensure!(
        has_credentials(host),
        Fault::new("there is no token for Google Cloud, and no `gcloud` to ask", help)
    );
    let ask = || -> Result<String> {
        let printed =
            host.run_ok(Command::new("gcloud").args(["auth", "print-access-token", "--quiet"]), b"");
        let printed = printed.map_err(|error| match error.downcast::<Fault>() {
            Ok(fault) => fault,
            Err(error) => Fault::new(format!("{error:#}"), &help),
        })?;
        Ok(String::from_utf8_lossy(&printed).into_owned())
    };
    let token = given_token(host).map_or_else(ask, Ok)?.trim().to_owned();
    let is_word = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
    ensure!(is_word, Fault::new("the token for Google Cloud isn't one word", help));
    Ok(token)
}

/// The last part of a job's name.
pub fn id_of(job: &Value) -> Option<&str> {
    Some(job["name"].as_str()?.rsplit_once("/jobs/")?.1)
}

/// Google's name for the kind of error.
fn is(reply: &Reply, status: &str) -> bool {
    reply.body["error"]["status"] == status
}

impl Client {
    pub fn new(host: &Host, parent: String) -> Result<Self> {
        let (variable, default) = ("SCHEDPLAN_CLOUD_SCHEDULER_API", "https://cloudscheduler.googleapis.com");
        let mut api = Api::new(host, "Cloud Scheduler", variable, default, String::new())?;
        api.token = token(host)?;
        Ok(Self { api, host: host.clone(), parent })
    }

    /// Every job. Anything but a whole listing is an error.
    pub fn list(&mut self) -> Result<Vec<Value>> {
        let (mut jobs, mut token, mut seen) = (Vec::new(), String::new(), HashSet::new());
        loop {
            let mut request = self.request(Method::GET, None).query(&[("pageSize", "500")]);
            if !token.is_empty() {
                request = request.query(&[("pageToken", &token)]);
            }
            let reply = self.send(&request)?;
            let page = self.api.success(reply, "list the jobs")?;
            let (listed, next) = read_page(&page).ok_or_else(|| garbled("a list of jobs"))?;
            jobs.extend_from_slice(listed);
            if next.is_empty() {
                return Ok(jobs);
            }
            ensure!(seen.insert(next.to_owned()), garbled("a list that ends"));
            token = next.to_owned();
        }
    }

    pub fn get(&mut self, id: &str) -> Result<Option<Value>> {
        let reply = self.send(&self.request(Method::GET, Some(id)))?;
        if is(&reply, "NOT_FOUND") { Ok(None) } else { self.job(reply, "read", id).map(Some) }
    }

    /// Gives the job that now has this id. It may be someone else's, or ours from a try whose answer was lost.
    pub fn create(&mut self, id: &str, job: &Value) -> Result<Value> {
        let mut named = job.clone();
        named["name"] = json!(format!("{}/jobs/{id}", self.parent));
        let reply = self.send(&self.request(Method::POST, None).json(&named))?;
        if is(&reply, "ALREADY_EXISTS")
            && let Some(there) = self.get(id)?
        {
            return Ok(there);
        }
        self.job(reply, "create", id)
    }

    /// Gives the updated job, or None if the job is `paused` and the server refuses for its state.
    pub fn update(&mut self, id: &str, job: &Value, paused: bool) -> Result<Option<Value>> {
        let request = self.request(Method::PATCH, Some(id)).query(&[("updateMask", UPDATE_MASK)]).json(job);
        let reply = self
            .send_with(|api| api.send(&request, |it| is_busy(it) || it.body["state"] == "UPDATE_FAILED"))?;
        if paused && is(&reply, "FAILED_PRECONDITION") {
            return Ok(None);
        }
        self.job(reply, "update", id).map(Some)
    }

    pub fn set_paused(&mut self, id: &str, paused: bool) -> Result<()> {
        let (verb, state) = if paused { ("pause", "PAUSED") } else { ("resume", "ENABLED") };
        let reply = self.send(&self.custom(id, verb))?;
        // A try whose answer was lost may have done it.
        if is(&reply, "FAILED_PRECONDITION") && self.get(id)?.is_some_and(|job| job["state"] == state) {
            return Ok(());
        }
        self.job(reply, verb, id).map(drop)
    }

    pub fn delete(&mut self, id: &str) -> Result<()> {
        let reply = self.send(&self.request(Method::DELETE, Some(id)))?;
        if is(&reply, "NOT_FOUND") {
            Ok(())
        } else {
            self.api.success(reply, &format!("delete {id}")).map(drop)
        }
    }

    /// Asks once, so that the job never runs twice.
    pub fn run(&mut self, id: &str) -> Result<()> {
        let request = self.custom(id, "run");
        let reply = self.send_with(|api| api.send_once(&request))?;
        self.job(reply, "run", id).map(drop)
    }

    fn request(&self, method: Method, id: Option<&str>) -> RequestBuilder {
        let segments: Vec<&str> =
            ["v1"].into_iter().chain(self.parent.split('/')).chain(["jobs"]).chain(id).collect();
        self.api.request(method, &segments)
    }

    fn custom(&self, id: &str, verb: &str) -> RequestBuilder {
        self.request(Method::POST, Some(&format!("{id}:{verb}"))).json(&json!({}))
    }

    fn send(&mut self, request: &RequestBuilder) -> Result<Reply> {
        self.send_with(|api| api.send(request, is_busy))
    }

    /// Sends again with a new token if gcloud's has expired, and waits out a spent quota.
    fn send_with(&mut self, send: impl Fn(&Api) -> Result<Reply>) -> Result<Reply> {
        let mut reply = send(&self.api)?;
        for _ in 0..QUOTA_WAITS {
            if reply.status == 429 {
                std::thread::sleep(self.host.timeout().min(std::time::Duration::from_secs(20)));
                reply = send(&self.api)?;
            }
        }
        if reply.status == 401 && given_token(&self.host).is_none() {
            self.api.token = token(&self.host).context("the token has expired")?;
            reply = send(&self.api)?;
        }
        Ok(reply)
    }

    fn job(&self, reply: Reply, verb: &str, id: &str) -> Result<Value> {
        let job = self.api.success(reply, &format!("{verb} {id}"))?;
        ensure!(id_of(&job) == Some(id), garbled(&format!("the job {id}")));
        Ok(job)
    }
}

/// "sync mutate calls cannot be queued": another change to the job is still under way.
fn is_busy(reply: &Reply) -> bool {
    reply.status == 409 && !is(reply, "ALREADY_EXISTS")
}

/// A page's jobs, and the next page's token. An empty list comes as `{}`.
fn read_page(page: &Value) -> Option<(&[Value], &str)> {
    let page = page.as_object()?;
    let (jobs, next) = (page.get("jobs"), page.get("nextPageToken"));
    let listed = jobs.map_or(Some(&[][..]), |jobs| jobs.as_array().map(Vec::as_slice))?;
    let whole = (page.is_empty() || jobs.or(next).is_some()) && listed.iter().all(|job| id_of(job).is_some());
    whole.then_some((listed, next.map_or(Some(""), Value::as_str)?))
}

fn garbled(wanted: &str) -> Fault {
    Fault::new(
        format!("Cloud Scheduler's answer isn't {wanted}"),
        "try again; if a proxy or SCHEDPLAN_CLOUD_SCHEDULER_API is set, check where it leads",
    )
}
