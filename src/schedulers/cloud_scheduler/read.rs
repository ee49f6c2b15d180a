//! A job as plans show and compare it. What we send and what the server gives back go through the same
//! function, which fills in or leaves out the server's defaults.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Url;
use serde_json::Value;

use crate::model::Marker;
use crate::schedule::Zone;
use crate::spec::Period;
use crate::yaml::{self, Map, Node};

/// Parts the marker, the caption and the job's own words in a description.
pub const SEPARATOR: &str = " | ";
const DEFAULT_SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

/// The marker of the job with this id. A copy made in the console has the original's, which doesn't count.
pub fn marker(job: &Value, id: &str) -> Option<Marker> {
    let banner = job["description"].as_str()?.split(SEPARATOR).next()?;
    let made_for = banner.split_whitespace().find_map(|word| word.strip_prefix("id="));
    Marker::parse(banner).filter(|_| made_for.is_none_or(|made_for| made_for == id))
}

/// A URL with its `/` and every escape that the server might add.
pub fn uri(text: &str) -> String {
    let escape =
        |c: char| if "\"<>\\^`{|}".contains(c) { format!("%{:02X}", u32::from(c)) } else { c.into() };
    Url::parse(text).map_or_else(|_| text.to_owned(), |url| url.as_str().chars().map(escape).collect())
}

/// Whether the server sets the header with this lower-case name, whatever a job says.
pub fn is_servers_header(name: &str) -> bool {
    ["host", "content-length", "user-agent"].contains(&name)
        || ["x-google-", "x-appengine-", "x-cloudscheduler"].iter().any(|start| name.starts_with(start))
}

pub fn text(job: &Value, paused: bool) -> String {
    let zone = job["timeZone"].as_str().filter(|name| !name.is_empty()).unwrap_or("UTC");
    let zone = Zone::parse(zone).map_or(zone, |zone| if zone.is_utc() { "UTC" } else { zone.name() });
    let other_target = ["pubsubTarget", "appEngineHttpTarget"].into_iter().find(|key| job[key].is_object());
    let fields = Map::new()
        .with_some("paused", paused.then_some(true))
        .with_some("schedule", job["schedule"].as_str())
        .with("timeZone", zone)
        .with("attemptDeadline", period(&job["attemptDeadline"], "180s"))
        .with_some("retryConfig", retry(&job["retryConfig"]))
        .with_some("httpTarget", job.get("httpTarget").map(target))
        .with_some(other_target.unwrap_or_default(), other_target.map(|key| plain(&job[key])));
    let notes = job["description"].as_str().unwrap_or("").splitn(3, SEPARATOR).map(yaml::comment);
    notes.collect::<String>() + &yaml::emit(&fields.into())
}

fn period(value: &Value, default: &str) -> String {
    let text = value.as_str().unwrap_or(default);
    let duration =
        text.strip_suffix('s').and_then(|number| Duration::try_from_secs_f64(number.parse().ok()?).ok());
    let rounded = duration.map(|it| Period::from(it.saturating_add(Duration::from_micros(500))));
    rounded.map_or_else(|| text.to_owned(), |period| period.to_string())
}

/// None if it makes no retries, as the waits then mean nothing.
fn retry(config: &Value) -> Option<Map> {
    const DOUBLINGS: u64 = 5;
    let count = config["retryCount"].as_u64().unwrap_or(0);
    let limit = Some(period(&config["maxRetryDuration"], "0s")).filter(|limit| limit != "0s");
    let doublings = config["maxDoublings"].as_u64().filter(|doublings| *doublings != DOUBLINGS);
    (count > 0 || limit.is_some()).then(|| {
        Map::new()
            .with("retryCount", Node::plain(count))
            .with("minBackoffDuration", period(&config["minBackoffDuration"], "5s"))
            .with("maxBackoffDuration", period(&config["maxBackoffDuration"], "3600s"))
            .with_some("maxDoublings", doublings.map(Node::plain))
            .with_some("maxRetryDuration", limit)
    })
}

fn target(target: &Value) -> Map {
    let method = target["httpMethod"].as_str().filter(|method| *method != "HTTP_METHOD_UNSPECIFIED");
    let headers = target["headers"].as_object().into_iter().flatten();
    let mut headers: BTreeMap<String, &str> =
        headers.map(|(name, value)| (name.to_ascii_lowercase(), value.as_str().unwrap_or(""))).collect();
    let has_token = ["oidcToken", "oauthToken"].iter().any(|kind| target.get(kind).is_some());
    headers.retain(|name, value| match name.as_str() {
        "content-type" => *value != "application/octet-stream",
        // The server sends its token in this header, and may list it.
        "authorization" => !has_token,
        name => !is_servers_header(name),
    });
    // In this form a plan masks the values, which in a hand-made job may be secrets under any name.
    let header = |(name, value): (String, &str)| Map::new().with("name", name).with("value", value);
    let encoded = target["body"].as_str().filter(|body| !body.is_empty());
    let body = encoded.and_then(|body| String::from_utf8(BASE64_STANDARD.decode(body).ok()?).ok());
    let token = |kind: &str, detail: &str, default: Option<&str>| {
        let token = target.get(kind)?;
        let account = Map::new().with_some("serviceAccountEmail", token["serviceAccountEmail"].as_str());
        Some(account.with_some(detail, token[detail].as_str().or(default)))
    };
    Map::new()
        .with("httpMethod", method.unwrap_or("POST"))
        .with_some("uri", target["uri"].as_str().map(uri))
        .with_some("headers", (!headers.is_empty()).then(|| Node::list(headers.into_iter().map(header))))
        .with_some("bodyInBase64", encoded.filter(|_| body.is_none()))
        .with_some("body", body)
        .with_some("oidcToken", token("oidcToken", "audience", target["uri"].as_str()))
        .with_some("oauthToken", token("oauthToken", "scope", Some(DEFAULT_SCOPE)))
}

/// Any value, whole, so that a backup holds what `--adopt` replaced.
fn plain(value: &Value) -> Node {
    match value {
        Value::Object(map) => map.iter().map(|(key, value)| (key, plain(value))).collect::<Map>().into(),
        Value::String(text) => text.into(),
        other => Node::plain(other),
    }
}

pub fn is_paused(job: &Value) -> bool {
    job["state"] == "PAUSED"
}

/// What keeps a job from running even if its fields are right.
pub fn defect(job: &Value) -> Option<&'static str> {
    match job["state"].as_str()? {
        "UPDATE_FAILED" => Some("was left broken by a failed update"),
        "DISABLED" => Some("was disabled by Google; if an apply doesn't mend that, delete it in the console"),
        _ => None,
    }
}
