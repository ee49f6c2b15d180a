//! The keys in which two versions of a job differ, in words.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::scheduler::BackendConfig;
use crate::spec::Job;

/// The keys whose values a plan repeats. Any other may hold a secret, or be long.
const SHOWN: &str = "project backend stage timezone start end on_day_off calendar timeout jitter overlap \
    catch_up mail_on owner retry.attempts retry.delay retry.backoff lock.at_most_for lock.at_least_for log.keep";
/// A map with more changed entries than this is named as a whole.
const MOST_ENTRIES: usize = 5;

/// One change to a job, such as `timeout 10m → 30m`.
#[derive(Clone, Debug, Serialize)]
pub struct Edit {
    /// None where the lines change in a way that no known key explains.
    pub key: Option<String>,
    pub text: String,
}

impl Edit {
    pub(super) fn attached() -> Self {
        Self { key: Some("attach".to_owned()), text: "attached".to_owned() }
    }

    pub(super) fn unexplained(beside_others: bool) -> Self {
        Self { key: None, text: format!("{}lines changed", if beside_others { "other " } else { "" }) }
    }
}

/// The edits from one version of a job to another, each with the backend that runs it.
pub(super) fn between(old: (&BackendConfig, &Job), new: (&BackendConfig, &Job)) -> Vec<Edit> {
    let mut edits = in_maps("", &keys(old), &keys(new));
    edits.retain(|edit| edit.key.as_deref() != Some("was") || old.1.name == new.1.name);
    // This follows from the command and the shell, and differs alone only where `shell` gains or loses flags.
    let is_cause =
        |edit: &Edit| matches!(edit.key.as_deref(), Some("command" | "precheck" | "http" | "shell"));
    if old.1.pipefail != new.1.pipefail && !edits.iter().any(is_cause) {
        edits.push(Edit { key: Some("shell".to_owned()), text: "shell changed".to_owned() });
    }
    edits
}

/// A job's stored form and its backend's options, under the spec's names. A key that jobs gain is among them
/// by itself.
fn keys((config, job): (&BackendConfig, &Job)) -> Map<String, Value> {
    let object = |value: Value| if let Value::Object(map) = value { map } else { Map::new() };
    let mut stored = object(json!(job));
    let mut take = |key| object(stored.shift_remove(key).unwrap_or_default());
    let (mut timing, action, mut notify) = (take("timing"), take("action"), take("notify"));
    let on_failure: Map<_, _> =
        ["command", "webhook_env"].iter().filter_map(|key| notify.shift_remove_entry(*key)).collect();
    notify.insert("on_failure".to_owned(), on_failure.into());
    let mut all = object(json!({
        "enabled": job.enabled, "project": config.project, "backend": config.name, "stage": job.lineage.stage,
        "was": [job.lineage.job_was, job.lineage.backend_was, job.lineage.project_was],
        "schedule": job.timing.pattern, "timezone": job.timing.zone, "notify": notify, "log": job.log,
        "overlap": job.overlap, "catch_up": job.catch_up, "mail_on": job.mail_on, "env": job.env,
    }));
    all.extend(object(timing.shift_remove("filter").unwrap_or_default()));
    all.extend(action);
    if !job.program.is_empty() {
        all.insert("command".to_owned(), json!(job.program));
    }
    all.extend(
        stored.into_iter().filter(|(key, _)| !["lineage", "pipefail", "program"].contains(&key.as_str())),
    );
    for option in
        config.options_for(job).iter().filter(|it| !["default", "stage", "was"].contains(&it.name()))
    {
        let key = if option.name() == "name" { "overrides.name" } else { option.name() };
        all.insert(key.to_owned(), option.value.to_json());
    }
    all
}

fn in_maps(prefix: &str, old: &Map<String, Value>, new: &Map<String, Value>) -> Vec<Edit> {
    let value = |map: &Map<String, Value>, key: &str| map.get(key).cloned().unwrap_or_default();
    let names = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
    names
        .flat_map(|name| in_values(format!("{prefix}{name}"), &value(old, name), &value(new, name)))
        .collect()
}

fn in_values(key: String, old: &Value, new: &Value) -> Vec<Edit> {
    let shown = |value: &Value| {
        // A calendar is stored whole.
        let value = value.get("name").unwrap_or(value);
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        SHOWN.split(' ').any(|known| known == key).then_some(text)
    };
    let text = match (old, new) {
        _ if old == new => return Vec::new(),
        (_, Value::Bool(on)) if key == "enabled" => if *on { "enabled" } else { "disabled" }.to_owned(),
        (Value::String(old), _) if key == "name" => format!("renamed from {old}"),
        _ if key == "was" => "former names changed".to_owned(),
        // The names inside a payload are as private as its values.
        (Value::Object(old), Value::Object(new)) if !["calendar", "enqueue.data"].contains(&key.as_str()) => {
            match in_maps(&format!("{key}."), old, new) {
                few if few.len() <= MOST_ENTRIES => return few,
                many => format!("{key} changed in {} places", many.len()),
            }
        }
        (_, Value::Null) => format!("{key} removed"),
        (Value::Null, _) => {
            shown(new).map_or_else(|| format!("{key} added"), |new| format!("{key} set to {new}"))
        }
        _ => match shown(old).zip(shown(new)).filter(|(old, new)| old != new) {
            Some((old, new)) => format!("{key} {old} → {new}"),
            None => format!("{key} changed"),
        },
    };
    vec![Edit { key: Some(key), text }]
}
