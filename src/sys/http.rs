//! HTTP: one client, and JSON APIs with retries.

use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use jiff::Timestamp;
use reqwest::blocking::{Client, ClientBuilder, RequestBuilder, Response};
use reqwest::{Method, Url};
use serde_json::Value;

use super::Host;
use super::fs::MAX_FILE_BYTES;
use crate::model::Fault;

const ATTEMPTS: u32 = 5;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// Makes ring the cryptography of the one TLS stack. Called on first use, to keep start-up quick.
#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange; the alternative is a large C build at each install"
)]
pub fn install_tls() {
    let _already_installed = rustls::crypto::ring::default_provider().install_default();
}

/// A client with schedplan's name, whose requests end within `limit`.
pub fn client(limit: Option<Duration>) -> ClientBuilder {
    install_tls();
    Client::builder().user_agent("schedplan").timeout(limit)
}

/// A request's failure without its URL, which may be a secret.
pub fn without_url(error: reqwest::Error) -> anyhow::Error {
    error.without_url().into()
}

/// The wait before a first retry, which a long timeout doesn't stretch.
pub fn first_pause(host: &Host) -> Duration {
    (host.timeout() / 40).min(Duration::from_millis(500))
}

/// How long a server asks to be left alone, in seconds or until a date.
pub fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.headers().get("retry-after")?.to_str().ok()?.trim();
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        date.duration_since(Timestamp::now()).try_into().ok()
    };
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(until_date)
}

/// How long until a spent rate limit is lifted, in the headers that GitHub sends.
fn until_reset(response: &Response) -> Option<Duration> {
    let number = |name: &str| response.headers().get(name)?.to_str().ok()?.trim().parse::<i64>().ok();
    let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0))?;
    let wait = Timestamp::from_second(reset).ok()?.duration_since(Timestamp::now());
    Some(Duration::try_from(wait).unwrap_or_default().max(Duration::from_secs(1)))
}

/// An API's answer. `body` is null if it wasn't JSON.
#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub body: Value,
    retry_after: Option<Duration>,
}

impl Reply {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// GitHub's rate limits come as 403 too, with a time to wait.
    fn is_rate_limit(&self) -> bool {
        self.status == 429 || self.status == 403 && self.retry_after.is_some()
    }

    /// What the server says went wrong, where APIs usually put it.
    pub fn message(&self) -> &str {
        let reason = ["/message", "/error/message"].iter().find_map(|at| self.body.pointer(at)?.as_str());
        reason.unwrap_or("no reason given")
    }
}

/// A JSON API behind a bearer token.
pub struct Api {
    name: &'static str,
    base: Url,
    client: Client,
    pub token: String,
    pause: Duration,
}

impl Api {
    /// The API called `name` in messages, at the address in `variable`, else at `default`.
    pub fn new(
        host: &Host,
        name: &'static str,
        variable: &str,
        default: &str,
        token: String,
    ) -> Result<Self> {
        let base = Url::parse(&host.var(variable).unwrap_or_else(|| default.to_owned())).ok();
        let base = base.filter(|url| matches!(url.scheme(), "http" | "https"));
        let base = base
            .ok_or_else(|| Fault::new(format!("{variable} is no URL"), format!("write it like {default}")))?;
        let client = client(Some(host.timeout())).build().context("can't set up HTTP")?;
        Ok(Self { name, base, client, token: token.trim().to_owned(), pause: first_pause(host) })
    }

    /// A request to the path of these segments, each of which is escaped.
    pub fn request(&self, method: Method, segments: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        self.client.request(method, url).header("Accept", "application/json")
    }

    /// Sends a request that is safe to repeat, and repeats it after a rate limit, a 5xx, a lost connection,
    /// or a reply for which `again` is true. The last reply is returned, whatever its status.
    pub fn send(&self, request: &RequestBuilder, again: impl Fn(&Reply) -> bool) -> Result<Reply> {
        self.repeat(request, |result| {
            result.as_ref().map_or(true, |reply| reply.status >= 500 || again(reply))
        })
    }

    /// Sends a request that starts a job, and so must not take effect twice: only a rate limit is tried again.
    pub fn send_once(&self, request: &RequestBuilder) -> Result<Reply> {
        let unsure = "the job may have started all the same: see `schedplan status` before you try again";
        match self.repeat(request, |_| false) {
            Ok(reply) if reply.status < 500 => Ok(reply),
            Ok(reply) => bail!(Fault::new(format!("{} answered {}", self.name, reply.status), unsure)),
            Err(error) => bail!(Fault::new(format!("{error:#}"), unsure)),
        }
    }

    /// The body of a successful reply, or an error saying that we couldn't do `what`.
    pub fn success(&self, reply: Reply, what: &str) -> Result<Value> {
        if reply.is_success() {
            return Ok(reply.body);
        }
        let (said, token) = (reply.message(), &self.token);
        let said = if token.is_empty() { said.to_owned() } else { said.replace(token, "***") };
        let minutes = reply.retry_after.map(|wait| wait.as_secs().div_ceil(60).max(1));
        let minutes = minutes.filter(|_| reply.is_rate_limit());
        let later = minutes.map(|minutes| format!("its rate limit is reached: try again in {minutes} min"));
        let help = match reply.status {
            401 => "the token is wrong or has expired: get a new one",
            403 | 404 => "check the names, and that the token may do this",
            429 | 500.. => "try again in a while",
            _ => "mend what the server names, and try again",
        };
        let help = later.as_deref().unwrap_or(help);
        bail!(Fault::new(format!("can't {what}: {} answered {}: {said}", self.name, reply.status), help))
    }

    /// As [`Api::success`], for a body that must have a known shape.
    pub fn read<T: serde::de::DeserializeOwned>(&self, reply: Reply, what: &str) -> Result<T> {
        serde_json::from_value(self.success(reply, what)?).map_err(|_| {
            let message = format!("can't {what}: the answer isn't what {} documents", self.name);
            Fault::new(message, "check the API's address, and any proxy before it").into()
        })
    }

    fn repeat(&self, request: &RequestBuilder, again: impl Fn(&Result<Reply>) -> bool) -> Result<Reply> {
        let mut result = self.attempt(request);
        for doubling in 0..ATTEMPTS - 1 {
            let reply = result.as_ref().ok();
            let wait = reply.and_then(|reply| reply.retry_after).unwrap_or(self.pause * (1 << doubling));
            if wait > LONGEST_WAIT || !(reply.is_some_and(Reply::is_rate_limit) || again(&result)) {
                break;
            }
            std::thread::sleep(wait);
            result = self.attempt(request);
        }
        result.with_context(|| format!("no answer from {}", self.name))
    }

    fn attempt(&self, request: &RequestBuilder) -> Result<Reply> {
        let request = request.try_clone().ok_or_else(|| anyhow!("the request is not valid"))?;
        let response = request.bearer_auth(&self.token).send().map_err(without_url)?;
        let status = response.status().as_u16();
        let is_refused = matches!(status, 403 | 429);
        let retry_after = retry_after(&response).or_else(|| until_reset(&response).filter(|_| is_refused));
        let mut bytes = Vec::new();
        response.take(MAX_FILE_BYTES).read_to_end(&mut bytes).map_err(|error| anyhow!("{}", error.kind()))?;
        let body = serde_json::from_slice(&bytes).unwrap_or_default();
        let reply = Reply { status, body, retry_after };
        // GitHub asks for a minute where it names no time.
        let is_secondary = is_refused && reply.message().to_lowercase().contains("secondary rate limit");
        Ok(Reply { retry_after: retry_after.or(is_secondary.then_some(LONGEST_WAIT)), ..reply })
    }
}
