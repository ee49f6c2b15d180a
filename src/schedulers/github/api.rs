//! The few calls to GitHub's API, and which repository they are about.

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::FOLDER;
use crate::model::Fault;
use crate::scheduler::BackendConfig;
use crate::sys::http::Api;
use crate::sys::{Host, fs, git};

/// The one secret that GitHub makes itself.
pub(super) const TOKEN: &str = "GITHUB_TOKEN";
const ADDRESS: &str = "GITHUB_API_URL";
pub(super) const PAGE: usize = 100;
/// GitHub lists no more for one search.
const MOST_RUNS: usize = 1000;

#[derive(Deserialize)]
pub(super) struct Workflow {
    pub state: String,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
}

#[derive(Deserialize)]
pub(super) struct Run {
    pub created_at: Timestamp,
    pub run_started_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    pub status: Option<String>,
    pub conclusion: Option<String>,
    pub html_url: String,
}

pub(super) struct Client {
    api: Api,
    repository: [String; 2],
    pub default_branch: String,
    html_url: String,
}

impl Client {
    /// None without a token. It asks for the repository first, so that a later 404 is about a file.
    pub fn connect(host: &Host, config: &BackendConfig) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Repository {
            default_branch: String,
            html_url: String,
        }
        let Some(token) = host.var(TOKEN).or_else(|| host.var("GH_TOKEN")) else { return Ok(None) };
        let (api, repository) =
            (Api::new(host, "GitHub", ADDRESS, "https://api.github.com", token)?, repository(host, config)?);
        let [owner, name] = &repository;
        let reply = api.send(&api.request(Method::GET, &["repos", owner, name]), |_| false)?;
        let Repository { default_branch, html_url } = api.read(reply, &format!("find {owner}/{name}"))?;
        Ok(Some(Self { api, repository, default_branch, html_url }))
    }

    pub fn page_of(&self, file: &str) -> String {
        format!("{}/actions/workflows/{file}", self.html_url)
    }

    pub fn workflow(&self, file: &str) -> Result<Option<Workflow>> {
        self.get(&self.request(Method::GET, &["actions", "workflows", file]), &format!("look up {file}"))
    }

    /// A workflow's text on the default branch.
    pub fn text(&self, file: &str) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct File {
            content: String,
        }
        let path: Vec<_> = ["contents"].into_iter().chain(FOLDER.split('/')).chain([file]).collect();
        let what = format!("read {file}");
        let Some(File { content }) = self.get(&self.request(Method::GET, &path), &what)? else {
            return Ok(None);
        };
        let bytes =
            BASE64_STANDARD.decode(content.replace('\n', "")).with_context(|| format!("can't {what}"))?;
        Ok(Some(fs::lossy(&bytes).into_owned()))
    }

    /// When a workflow's file last changed on the default branch.
    pub fn last_change(&self, file: &str) -> Result<Option<Timestamp>> {
        let path = format!("{FOLDER}/{file}");
        let query = [("path", &*path), ("sha", &self.default_branch), ("per_page", "1")];
        let request = self.request(Method::GET, &["commits"]).query(&query);
        let commits: Option<Value> = self.get(&request, &format!("list the commits of {file}"))?;
        Ok(commits.and_then(|it| it.pointer("/0/commit/committer/date")?.as_str()?.parse().ok()))
    }

    /// The runs that an event started on the default branch, newest first, `size` at a time until they reach
    /// back to `from`. The flag says that there are no older ones.
    pub fn runs(&self, file: &str, event: &str, size: usize, from: Timestamp) -> Result<(Vec<Run>, bool)> {
        #[derive(Deserialize)]
        struct Runs {
            workflow_runs: Vec<Run>,
        }
        let request = self.request(Method::GET, &["actions", "workflows", file, "runs"]);
        let request = request.query(&[("event", event), ("branch", &self.default_branch)]);
        let mut all = Vec::<Run>::new();
        for page in 1..=MOST_RUNS / PAGE {
            let request = request.try_clone().context("the request is not valid")?;
            let request = request.query(&[("per_page", size), ("page", page)]);
            let runs: Option<Runs> = self.get(&request, &format!("list the runs of {file}"))?;
            let runs = runs.map(|runs| runs.workflow_runs).unwrap_or_default();
            let is_last = runs.len() < size;
            all.extend(runs);
            if is_last || all.last().is_some_and(|run| run.created_at < from) {
                return Ok((all, is_last));
            }
        }
        Ok((all, false))
    }

    /// Gives the run's link, if GitHub does.
    pub fn dispatch(&self, file: &str) -> Result<Option<String>> {
        const DETAILS: &str = "return_run_details";
        let send = |body: Value| {
            let request = self.request(Method::POST, &["actions", "workflows", file, "dispatches"]);
            self.api.send_once(&request.json(&body))
        };
        let mut reply = send(json!({"ref": self.default_branch, DETAILS: true}))?;
        // A server that doesn't know the field refuses the request, and starts nothing.
        if reply.status == 422 && reply.message().contains(DETAILS) {
            reply = send(json!({"ref": self.default_branch}))?;
        }
        Ok(self.api.success(reply, &format!("start {file}"))?["html_url"].as_str().map(str::to_owned))
    }

    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let [owner, name] = &self.repository;
        self.api.request(method, &[&["repos", owner, name], path].concat())
    }

    fn get<T: DeserializeOwned>(&self, request: &RequestBuilder, what: &str) -> Result<Option<T>> {
        let reply = self.api.send(request, |_| false)?;
        (reply.status != 404).then(|| self.api.read(reply, what)).transpose()
    }
}

pub(super) fn owner_and_name(text: &str) -> Option<[String; 2]> {
    let is_word = |word: &str| {
        word.contains(|c| c != '.') && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let (owner, name) =
        text.trim().split_once('/').filter(|(owner, name)| is_word(owner) && is_word(name))?;
    Some([owner.to_owned(), name.to_owned()])
}

fn repository(host: &Host, config: &BackendConfig) -> Result<[String; 2], Fault> {
    let remote = || {
        let url = git::origin(host, &config.dir)?;
        let mut parts = url.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':', '@']);
        let (name, owner) = (parts.next()?, parts.next()?);
        // Another server's token isn't sent to github.com.
        let is_known =
            host.var(ADDRESS).is_some() || parts.any(|part| part.eq_ignore_ascii_case("github.com"));
        is_known.then(|| format!("{owner}/{name}"))
    };
    let given = config.options.text("repository").map(str::to_owned);
    let text = given.or_else(|| host.var("GITHUB_REPOSITORY")).or_else(remote);
    text.as_deref().and_then(owner_and_name).ok_or_else(|| {
        let help =
            format!("set `repository: OWNER/NAME` on the backend, and {ADDRESS} for an Enterprise Server");
        Fault::new("can't tell which repository on GitHub this is", help)
    })
}
