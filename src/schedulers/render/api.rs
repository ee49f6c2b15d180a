//! The few calls to Render's API.

use anyhow::{Result, bail};
use jiff::Timestamp;
use reqwest::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::model::Fault;
use crate::sys::Host;
use crate::sys::http::Api;

pub(super) const KEY: &str = "RENDER_API_KEY";
const PAGE: usize = 100;
const MOST_PAGES: usize = 1000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Service {
    pub id: String,
    pub name: String,
    pub dashboard_url: Option<String>,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    suspended: String,
    pub service_details: Details,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Details {
    pub schedule: String,
    pub last_successful_run_at: Option<Timestamp>,
    #[serde(default)]
    env_specific_details: serde_json::Value,
}

impl Service {
    /// Where a person finds it.
    pub fn page(&self) -> &str {
        self.dashboard_url.as_deref().unwrap_or("Render's dashboard")
    }

    pub fn suspension(&self) -> Fault {
        Fault::new(format!("`{}` is suspended on Render", self.name), "resume it in Render's dashboard")
    }

    pub fn is_suspended(&self) -> bool {
        self.suspended == "suspended"
    }

    pub fn command(&self) -> Option<&str> {
        let details = &self.service_details.env_specific_details;
        details["startCommand"].as_str().or(details["dockerCommand"].as_str())
    }
}

#[derive(Deserialize)]
pub(super) struct Event {
    pub timestamp: Timestamp,
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub details: serde_json::Value,
}

#[derive(Deserialize)]
pub(super) struct Deploy {
    #[serde(default)]
    pub status: String,
}

pub(super) struct Client(Api);

impl Client {
    /// None without a key.
    pub fn new(host: &Host) -> Result<Option<Self>> {
        let api = |key| Api::new(host, "Render", "SCHEDPLAN_RENDER_API", "https://api.render.com/v1", key);
        host.var(KEY).map(|key| api(key).map(Self)).transpose()
    }

    pub fn required(host: &Host) -> Result<Self> {
        let help = "create an API key in Render's account settings, and set it in this variable";
        Ok(Self::new(host)?.ok_or_else(|| Fault::new(format!("asking Render needs {KEY}"), help))?)
    }

    /// Every cron service that the key can see, but previews.
    pub fn services(&self) -> Result<Vec<Service>> {
        self.list(
            &["services"],
            &[("type", "cron_job"), ("includePreviews", "false")],
            "list the cron services",
        )
    }

    pub fn events(&self, service: &Service, since: Timestamp) -> Result<Vec<Event>> {
        let what = format!("list the runs of {}", service.name);
        self.list(&["services", &service.id, "events"], &[("startTime", &format!("{since:.0}"))], &what)
    }

    /// The latest few, newest first.
    pub fn deploys(&self, service: &Service) -> Result<Vec<Deploy>> {
        #[derive(Deserialize)]
        struct Listed {
            deploy: Deploy,
        }
        let reply =
            self.0.send(&self.0.request(Method::GET, &["services", &service.id, "deploys"]), |_| false)?;
        let what = format!("list the deploys of {}", service.name);
        let listed: Vec<Listed> = if reply.status == 404 { Vec::new() } else { self.0.read(reply, &what)? };
        Ok(listed.into_iter().map(|it| it.deploy).collect())
    }

    pub fn run(&self, service: &Service) -> Result<()> {
        let reply = self.0.send_once(&self.0.request(Method::POST, &["cron-jobs", &service.id, "runs"]))?;
        self.0.success(reply, &format!("start {}", service.name)).map(drop)
    }

    /// Starts a one-off job, with the service's last build and its variables. Gives its id.
    pub fn run_once(&self, service: &Service, command: &str) -> Result<String> {
        let request = self.0.request(Method::POST, &["services", &service.id, "jobs"]);
        let reply = self.0.send_once(&request.json(&serde_json::json!({"startCommand": command})))?;
        let job = self.0.success(reply, &format!("start a one-off job of {}", service.name))?;
        Ok(job["id"].as_str().unwrap_or("").to_owned())
    }

    pub fn suspend(&self, id: &str, name: &str) -> Result<()> {
        let reply = self.0.send(&self.0.request(Method::POST, &["services", id, "suspend"]), |_| false)?;
        self.0.success(reply, &format!("suspend {name}")).map(drop)
    }

    fn list<T: DeserializeOwned>(&self, path: &[&str], query: &[(&str, &str)], what: &str) -> Result<Vec<T>> {
        #[derive(Deserialize)]
        struct Listed<T> {
            cursor: String,
            #[serde(rename = "service", alias = "event")]
            item: T,
        }
        let (mut all, mut cursor) = (Vec::new(), None::<String>);
        for _ in 0..MOST_PAGES {
            let request = self.0.request(Method::GET, path).query(query).query(&[("limit", PAGE)]);
            let reply = self.0.send(&request.query(&[("cursor", cursor)]), |_| false)?;
            let page: Vec<Listed<T>> = self.0.read(reply, what)?;
            cursor = page.last().filter(|_| page.len() >= PAGE).map(|last| last.cursor.clone());
            all.extend(page.into_iter().map(|listed| listed.item));
            if cursor.is_none() {
                return Ok(all);
            }
        }
        bail!(Fault::new(format!("can't {what}: Render's list has no end"), "try again in a while"))
    }
}
