//! Every kind of request, and the stand-in's jobs, judged by the discovery document in Google's own
//! Python client.

use std::collections::BTreeSet;
use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use crate::harness::cloud_scheduler::Cloud;
use crate::harness::server::Request;
use crate::harness::{Outcome, Sandbox};

const SPEC: &str = "
project: shop
timezone: Asia/Seoul
backends:
  cloud-scheduler: {gcp_project: demo, location: asia-northeast3, service_account: a@demo.iam.gserviceaccount.com}
defaults: {schedule: daily 07:00}
jobs:
  report:
    http: {url: 'https://example.com/report', method: PUT, headers: {X-Mode: full}, body: {한글: 1}}
    timeout: 5m
    retry: {attempts: 6, delay: 1.5s, backoff: exponential}
  google: {http: {url: 'https://run.googleapis.com/v2/jobs/a:run', method: POST}}
  ping: {enabled: false, http: {url: 'https://example.com'}}
";

fn discovery_document() -> Value {
    let script = "import importlib.metadata as m; print(m.distribution('google-api-python-client')\
        .locate_file('googleapiclient/discovery_cache/documents/cloudscheduler.v1.json'))";
    let path = Outcome::from(Command::new("python3").args(["-c", script]).output().unwrap()).ok().stdout;
    serde_json::from_slice(&std::fs::read(path.trim()).unwrap()).unwrap()
}

/// Checks a value against a schema. What is `sent` must hold no field that is the server's alone.
fn check(document: &Value, schema: &Value, value: &Value, sent: bool) {
    assert!(!sent || schema["readOnly"] != true, "{value} is read-only");
    let schema = schema["$ref"].as_str().map_or(schema, |name| &document["schemas"][name]);
    let fits = match (schema["type"].as_str(), value) {
        (Some("object"), Value::Object(fields)) => fields.iter().all(|(name, field)| {
            let known = schema["properties"].get(name).or(schema.get("additionalProperties"));
            known.inspect(|known| check(document, known, field, sent)).is_some()
        }),
        (Some("integer"), Value::Number(number)) => number.is_i64(),
        (Some("string"), Value::String(text)) => match schema["format"].as_str() {
            Some("byte") => BASE64_STANDARD.decode(text).is_ok(),
            Some("google-duration") => text.strip_suffix('s').is_some_and(|it| it.parse::<f64>().is_ok()),
            _ => schema["enum"].as_array().is_none_or(|words| words.contains(value)),
        },
        _ => false,
    };
    assert!(fits, "{value} doesn't fit {schema}");
}

/// Checks a request, and gives the name of the API's method that it calls.
fn method_of<'a>(document: &'a Value, request: &Request) -> &'a str {
    let url = reqwest::Url::parse(&format!("http://localhost{}", request.path)).unwrap();
    let (path, verb) = url.path().split_once(':').unwrap_or((url.path(), ""));
    let is_called = |method: &Value| {
        let flat = format!("/{}", method["flatPath"].as_str().unwrap());
        let (template, wanted) = flat.split_once(':').unwrap_or((&flat, ""));
        (method["httpMethod"] == request.method && verb == wanted)
            && template.split('/').count() == path.split('/').count()
            && template.split('/').zip(path.split('/')).all(|(a, b)| a == b || a.starts_with('{'))
    };
    let methods =
        &document["resources"]["projects"]["resources"]["locations"]["resources"]["jobs"]["methods"];
    let found = methods.as_object().unwrap().iter().find(|(_, method)| is_called(method));
    let (name, method) = found.unwrap_or_else(|| panic!("no method takes {request:?}"));
    for (key, value) in url.query_pairs() {
        assert_eq!(method["parameters"][&*key]["location"], "query", "{key}");
        for field in value.split(',').filter(|_| key == "updateMask") {
            check(document, &document["schemas"]["Job"]["properties"][field], &request.json()[field], true);
        }
    }
    match method.get("request") {
        Some(schema) => check(document, schema, &request.json(), true),
        None => assert_eq!(request.body, ""),
    }
    name
}

#[test]
fn every_request_fits_the_discovery_document() {
    let (document, mut sandbox) = (discovery_document(), Sandbox::with_spec(SPEC));
    let cloud = Cloud::start(&mut sandbox);
    sandbox.run("apply --yes").ok();
    sandbox.spec(&SPEC.replace("07:00", "08:00").replace("enabled: false", "enabled: true"));
    sandbox.run("apply --yes").ok();
    sandbox.run("trigger report --yes").ok();
    cloud.jobs().by_id.values().for_each(|job| check(&document, &document["schemas"]["Job"], job, false));
    sandbox.run("destroy --yes").ok();

    let called: BTreeSet<_> = cloud.server.requests().iter().map(|it| method_of(&document, it)).collect();
    assert_eq!(called, ["create", "delete", "get", "list", "patch", "pause", "resume", "run"].into());
}
