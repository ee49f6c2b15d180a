//! The backend's options, and the checks of what is passed through to Render.

use crate::model::Code::RenderService;
use crate::model::{Diagnostic, Diagnostics, Span, did_you_mean};
use crate::spec::{Key, Shape};
use crate::yaml::{Entry, Map, Node, Value};

pub(super) const SCRIPTS: &str = "render-jobs";

pub(super) const BACKEND: &[Key] = &[
    Key::new("path", Shape::Text, "The Blueprint. Default: `render.yaml`."),
    Key::new(
        "scripts",
        Shape::Text,
        "The folder for the scripts that hold anything more than a plain command. Default: `render-jobs`, under any `rootDir`.",
    ),
];

pub(super) const JOB: &[Key] = &[
    Key::new(
        "service",
        Shape::AnyMap,
        "Passed through to each cron service: `runtime`, which is required, `buildCommand`, `plan`, `envVars` and so on.",
    ),
    Key::new(
        "secrets",
        Shape::AnyMap,
        "Where each secret comes from: `{fromGroup}`, `{fromDatabase}`, `{fromService}` or `{generateValue}`. Default: `{sync: false}`.",
    ),
    Key::new(
        "environment",
        Shape::Text,
        "`PROJECT/ENVIRONMENT` of the Blueprint, or `ungrouped`. Default: its top-level `services`.",
    ),
    Key::new(
        "scripts_in_image",
        Shape::Text,
        "Where the running service finds the `scripts` folder. Default: the same path, from its working folder.",
    ),
    Key::new("previews", Shape::Flag, "Whether the job also runs in preview environments. Default: `false`."),
];

pub(super) const OVERRIDE: &[Key] = &[Key::new(
    "attach",
    Shape::Text,
    "The name of a hand-written cron service, whose `schedule` alone is owned.",
)];

/// The keys of a cron service in Render's schema, but those that schedplan writes.
pub const PASSED: [&str; 15] = [
    "runtime",
    "region",
    "plan",
    "buildCommand",
    "dockerfilePath",
    "dockerContext",
    "registryCredential",
    "repo",
    "branch",
    "image",
    "envVars",
    "buildFilter",
    "rootDir",
    "autoDeploy",
    "autoDeployTrigger",
];
const WRITTEN: [(&str, &str); 5] = [
    ("type", "remove it"),
    ("name", "put `name` in the job's override, beside `service`"),
    ("schedule", "use the job's `schedule`"),
    ("startCommand", "use the job's `command`"),
    ("dockerCommand", "use the job's `command`"),
];
const RUNTIMES: [&str; 8] = ["python", "node", "ruby", "go", "rust", "elixir", "docker", "image"];
const FLAGS: [&str; 3] = ["autoDeploy", "sync", "generateValue"];
const SOURCES: [&str; 5] = ["fromGroup", "fromDatabase", "fromService", "generateValue", "sync"];

pub(super) fn is_docker(service: &Map) -> bool {
    service.is("runtime", "docker") || service.is("runtime", "image")
}

pub(super) fn command_key(service: &Map) -> &'static str {
    if is_docker(service) { "dockerCommand" } else { "startCommand" }
}

/// `span` is where a missing key is reported.
pub(super) fn check_service(service: &Map, span: &Span, diagnostics: &mut Diagnostics) {
    for entry in service.iter().filter(|entry| !PASSED.contains(&entry.name())) {
        let (name, span) = (entry.name(), &entry.key.span);
        if let Some((_, help)) = WRITTEN.iter().find(|(key, _)| *key == name) {
            diagnostics.error(span, format!("schedplan writes a service's `{name}` itself"), *help);
        } else {
            let help = if name == "env" { "write `runtime`".to_owned() } else { did_you_mean(name, PASSED) };
            diagnostics.warn(span, RenderService, format!("Render's cron services have no `{name}`"), help);
        }
    }
    let Some(runtime) = service.get("runtime") else {
        let help =
            "add `service: {runtime: python, buildCommand: pip install -r requirements.txt}`, or the like";
        return diagnostics.error(span, "Render needs each service's `runtime`", help);
    };

    let word = runtime.text().unwrap_or("");
    if !RUNTIMES.contains(&word) {
        let message = format!("Render has no runtime `{word}` for cron services");
        diagnostics.warn(&runtime.span, RenderService, message, did_you_mean(word, RUNTIMES));
    }
    if !is_docker(service) && service.get("buildCommand").is_none() {
        let help = "add `buildCommand` under `service`; `\"true\"` says that there is nothing to build";
        let message = "the service has no `buildCommand`, so Render will install nothing";
        diagnostics.warn(span, RenderService, message, help);
    }
    if let Some(plan) = service.get("plan").filter(|_| service.is("plan", "free")) {
        let message = "Render has no free plan for cron services";
        diagnostics.warn(&plan.span, RenderService, message, "write `plan: starter`");
    }
    if word == "image" && service.map("image").get("url").is_none() {
        let help = "add `image: {url: …}` under `service`";
        diagnostics.error(&runtime.span, "the runtime `image` needs an image", help);
    }
    let is_variable = |item: &Node| item.get("key").or(item.get("fromGroup")).is_some();
    if let Some(wrong) = service.items("envVars").iter().find(|item| !is_variable(item)) {
        let help = "write each as `- {key: NAME, value: …}` or `- fromGroup: NAME`, or use the job's `env`";
        diagnostics.push(
            Diagnostic::error("`envVars` must be a list of variables", help).at(&wrong.span).unquoted(),
        );
    }
}

pub fn check_secrets(secrets: &Map, diagnostics: &mut Diagnostics) {
    for entry in secrets.iter().filter(|entry| !entry.value.is_null()) {
        let keys: Vec<_> = entry.value.entries().collect();
        let has = |source: &Entry, keys: [&str; 2]| keys.iter().all(|key| source.value.get(key).is_some());
        let is_sound = |source: &Entry| match source.name() {
            "fromGroup" => source.value.text().is_some(),
            "fromDatabase" => has(source, ["name", "property"]),
            "fromService" => has(source, ["name", "type"]),
            name => SOURCES.contains(&name) && source.value.flag() == Some(name != "sync"),
        };
        if !matches!(keys[..], [source] if is_sound(source)) {
            let message =
                format!("secret `{}` needs one source, and its value can't stand here", entry.name());
            let help = "write {fromGroup: GROUP}, {fromDatabase: {name, property}}, \
                {fromService: {name, type, envVarKey}}, {generateValue: true} or {sync: false}";
            diagnostics.push(Diagnostic::error(message, help).at(&entry.key.span).unquoted());
        }
    }
}

/// What is passed through, typed as Render's schema wants: text, but for its few flags.
pub(super) fn typed(map: &Map) -> Map {
    fn value(key: &str, node: &Node) -> Node {
        match (&node.value, node.flag().filter(|_| FLAGS.contains(&key))) {
            (_, Some(flag)) => flag.into(),
            (Value::List(items), _) => Node::list(items.iter().map(|item| value(key, item))),
            (Value::Map(map), _) => typed(map).into(),
            _ => node.text().unwrap_or("").into(),
        }
    }
    let set = map.iter().filter(|entry| !entry.value.is_null());
    set.map(|entry| (entry.name(), value(entry.name(), &entry.value))).collect()
}
