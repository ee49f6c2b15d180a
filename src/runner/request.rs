//! HTTP from a job's point of view: the `http` action, and the client that notifications share.

use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use reqwest::blocking::Client;
use reqwest::redirect::Policy;
use reqwest::{Certificate, Method, NoProxy, Proxy, StatusCode, Url};

use super::Environment;
use crate::model::Fault;
use crate::spec::{Http, Part};
use crate::sys::http::{self, without_url};

/// So much of an answer goes to the log.
const MOST_LOGGED: u64 = 64 << 10;

/// A client that takes its proxy and certificates from the job's variables, and not from the scheduler's.
pub(super) fn client(
    environment: &Environment,
    limit: Option<Duration>,
    redirects: Policy,
) -> Result<Client> {
    let either = |name: &str| environment.get(&name.to_lowercase()).or_else(|| environment.get(name));
    let mut builder = http::client(limit).no_proxy().redirect(redirects);
    for name in ["HTTPS_PROXY", "HTTP_PROXY"] {
        let Some(address) = either(name) else { continue };
        let proxy = if name == "HTTP_PROXY" { Proxy::http(address) } else { Proxy::https(address) };
        let proxy =
            proxy.map_err(|_| Fault::new(format!("{name} is no URL"), "write it like http://HOST:3128"))?;
        builder = builder.proxy(proxy.no_proxy(either("NO_PROXY").and_then(NoProxy::from_string)));
    }
    if let Some(pem) = environment.certificates()? {
        builder = builder.tls_certs_only(Certificate::from_pem_bundle(&pem)?);
    }
    builder.build().context("can't set up HTTP")
}

/// A web address that may be a secret, which `what` names.
pub(super) fn address(text: &str, what: &str) -> Result<Url, Fault> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Fault::new(format!("{what} is no web address"), "begin it with https:// or http://"))
}

/// Sends a job's request, and gives the answer's status and the start of its body. A redirect is an answer.
pub(super) fn send(http: &Http, environment: &Environment) -> Result<(StatusCode, Vec<u8>)> {
    let filled = |text: &str| -> String {
        let value = |part| match part {
            Part::Text(text) => text,
            Part::Secret(name) => environment.get(name).unwrap_or_default(),
        };
        Part::split(text).into_iter().map(value).collect()
    };
    let method = Method::from_bytes(http.method.as_bytes())?;
    // Some servers refuse a POST that gives no length.
    let sends = [Method::POST, Method::PUT, Method::PATCH].contains(&method);
    let url = address(&filled(&http.url), "`http.url`, with its secrets filled in,")?;
    let mut request = client(environment, None, Policy::none())?.request(method, url);
    for (name, value) in &http.headers {
        request = request.header(name, filled(value).into_bytes());
    }
    match &http.body {
        Some(body) => request = request.body(filled(body)),
        None if sends => request = request.header("Content-Length", 0),
        None => {}
    }
    let mut response = request.send().map_err(without_url)?;
    let mut body = Vec::new();
    let read = response.by_ref().take(MOST_LOGGED).read_to_end(&mut body);
    let rest = read.and_then(|_| std::io::copy(&mut response, &mut std::io::sink()));
    if rest.map_err(|error| anyhow!("the answer broke off: {}", error.kind()))? > 0 {
        // The cut may have halved a secret, which could then no longer be recognised.
        let longest = environment.secrets().map(str::len).max().unwrap_or(0);
        body.truncate(body.len().saturating_sub(longest));
    }
    Ok((response.status(), body))
}
