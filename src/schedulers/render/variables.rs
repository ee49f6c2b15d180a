//! A service's `envVars`, and the record of those that it has lost. Render keeps a variable that leaves the
//! Blueprint, so a comment in the service names it, and the command unsets it.

use std::collections::{BTreeSet, HashMap};

use super::options::typed;
use crate::model::is_identifier;
use crate::spec::Job;
use crate::yaml::{Map, Node};

/// It is 1 in a preview environment.
pub(super) const PREVIEW: &str = "SCHEDPLAN_PREVIEW";
const NOTE: &str = "Removed, but kept by Render:";

/// The variables that each service has lost, by the service's name.
pub(super) type Removed = HashMap<String, BTreeSet<String>>;

/// Those passed through, then the job's own, which replace any of the same name.
pub(super) fn of(job: &Job, options: &Map) -> Vec<Map> {
    let values = job.fixed_env().map(|(name, value)| Map::new().with("key", name).with("value", value));
    let own = values.chain(job.supplied().into_iter().map(|secret| source(secret, options)));
    let service = options.map("service");
    let mut all: Vec<Map> = service.items("envVars").iter().filter_map(Node::as_map).map(typed).collect();
    for variable in own {
        let is_same =
            |other: &&mut Map| ["key", "fromGroup"].iter().all(|key| other.text(key) == variable.text(key));
        match all.iter_mut().find(is_same) {
            Some(other) => *other = variable,
            None => all.push(variable),
        }
    }
    all
}

pub(super) fn preview() -> Map {
    Map::new().with("key", PREVIEW).with("value", "0").with("previewValue", "1")
}

/// For a job's further service: a value that only Render knows comes from the first, so that both agree.
pub(super) fn shared_with(first: &str, variable: Map) -> Map {
    let is_on_render = variable.flag("sync") == Some(false) || variable.get("generateValue").is_some();
    let Some(key) = variable.text("key").filter(|_| is_on_render) else { return variable };
    let source = Map::new().with("type", "cron").with("name", first).with("envVarKey", key);
    Map::new().with("key", key).with("fromService", source)
}

/// The item of `envVars` that supplies a secret.
fn source(secret: &str, options: &Map) -> Map {
    let (keyed, given) = (Map::new().with("key", secret), typed(&options.map("secrets").map(secret)));
    if given.get("fromGroup").is_some() {
        return given;
    } else if !given.is_empty() {
        return keyed.overlaid(&given);
    }
    let service = options.map("service");
    let mut passed = service.items("envVars").iter().filter_map(Node::as_map);
    passed
        .find(|variable| variable.text("key") == Some(secret))
        .map_or_else(|| keyed.with("sync", false), typed)
}

/// Where a secret's value must live, in words.
pub(super) fn home_of(secret: &str, options: &Map, service: &str) -> String {
    let source = source(secret, options);
    let named = |key: &str| source.map(key).text("name").map(str::to_owned);
    match (source.text("fromGroup"), named("fromDatabase"), named("fromService")) {
        (Some(group), ..) => format!("the environment group `{group}` on Render"),
        (_, Some(database), _) => format!("Render takes it from the database `{database}`"),
        (.., Some(other)) => format!("Render takes it from the service `{other}`"),
        _ if source.get("generateValue").is_some() => "Render generates it".to_owned(),
        _ if source.get("value").is_some() => "the spec's `envVars`".to_owned(),
        _ => format!("Render's dashboard, in the environment of `{service}`"),
    }
}

/// The values of one key among a service's `envVars`: its variables' names for `key`.
pub(super) fn listed(service: &Map, key: &str) -> BTreeSet<String> {
    let values = service.items("envVars").iter().filter_map(|item| item.get(key)?.text());
    let is_a_word = |name: &&str| !name.is_empty() && !name.contains(char::is_whitespace);
    values.filter(is_a_word).filter(|name| *name != PREVIEW).map(str::to_owned).collect()
}

/// The comment that names a service's removed variables.
pub(super) fn note(names: &BTreeSet<String>) -> String {
    names.iter().fold(NOTE.to_owned(), |note, name| format!("{note} {name}"))
}

/// The names in a service's [`note`].
pub(super) fn noted_in(item: &str) -> BTreeSet<String> {
    let notes = item.lines().filter_map(|line| line.trim().strip_prefix("# ")?.strip_prefix(NOTE));
    notes.flat_map(str::split_whitespace).map(str::to_owned).collect()
}

/// Unsetting would also take away the value that should now come from a group, or from Render itself.
pub(super) fn can_unset(job: &Job, name: &str) -> bool {
    is_identifier(&name.replace(['.', '-'], "_"))
        && !name.starts_with('-')
        && !["PATH", "HOME"].contains(&name)
        && !job.supplied().contains(&name)
}
