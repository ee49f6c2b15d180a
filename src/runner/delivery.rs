//! Getting one notification to its server, which may be busy or briefly down.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use reqwest::Url;
use reqwest::redirect::Policy;

use super::request::{address, client};
use super::run::Run;
use crate::sys::http::{first_pause, retry_after, without_url};

pub(super) const ATTEMPTS: u32 = 5;
/// For all the waits together. The job's next slot may be waiting too.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// A POST's content type and body.
pub(super) type Body = (&'static str, String);

struct Refusal {
    error: anyhow::Error,
    may_pass: bool,
    retry_after: Option<Duration>,
}

impl Run<'_> {
    /// The URL in one of the job's variables.
    pub(super) fn url_in(&self, name: &str) -> Result<Url> {
        Ok(address(self.environment.get(name).with_context(|| format!("{name} has no value"))?, name)?)
    }

    /// Sends, and sends again after a 429, a 5xx or a failure to connect.
    pub(super) fn deliver(&self, url: &Url, body: Option<&Body>, attempts: u32) -> Result<()> {
        // Whoever told the runner to stop won't wait long for it.
        let mut left = if self.signals.stopped().is_some() { super::grace(self.host) } else { LONGEST_WAIT };
        let (mut pause, mut tried) = (first_pause(self.host), 1);
        while let Some(refusal) = self.send(url.clone(), body.cloned())? {
            let wait = refusal.retry_after.unwrap_or(pause);
            if !refusal.may_pass || tried >= attempts || wait > left {
                return Err(refusal.error);
            }
            self.signals.within(None, move || {
                std::thread::sleep(wait);
                Ok(())
            })?;
            (left, pause, tried) = (left - wait, pause * 2, tried + 1);
        }
        Ok(())
    }

    fn send(&self, url: Url, body: Option<Body>) -> Result<Option<Refusal>> {
        let (environment, limit) = (self.environment.clone(), Some(super::grace(self.host)));
        self.signals.within(limit, move || {
            let client = client(&environment, limit, Policy::default())?;
            let request = match body {
                Some((kind, body)) => client.post(url).header("Content-Type", kind).body(body),
                None => client.get(url),
            };
            Ok(match request.send() {
                Ok(response) if response.status().is_success() => None,
                Ok(response) => Some(Refusal {
                    error: anyhow!("the answer was HTTP {}", response.status()),
                    may_pass: response.status() == 429 || response.status().is_server_error(),
                    retry_after: retry_after(&response),
                }),
                Err(error) => Some(Refusal {
                    may_pass: error.is_connect(),
                    error: without_url(error),
                    retry_after: None,
                }),
            })
        })
    }
}
