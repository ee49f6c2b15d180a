//! Sharing what jobs have in common, and keeping a spec's shared settings off a job that never had them.

use crate::spec::JOB_KEYS;
use crate::yaml::{Entry, Map, Node};

/// The lists that add up over layers, where other values replace each other.
const ADD_UP: [&str; 3] = ["except", "secrets", "tags"];

/// Takes out of all these maps what they have in common, among the keys that `wanted` accepts.
pub fn hoist(maps: &mut [&mut Map], wanted: &dyn Fn(&str) -> bool) -> Map {
    let mut common = Map::new();
    let first = maps.first().map(|map| map.filter(|entry| wanted(entry.name()))).unwrap_or_default();
    for Entry { key, value, .. } in first.iter() {
        let Some(name) = key.text() else { continue };
        if maps.iter().all(|map| map.get(name) == Some(value)) {
            common.set(name, value.clone());
            maps.iter_mut().for_each(|map| **map = map.filter(|entry| entry.name() != name));
        } else if matches!(name, "env" | "service") {
            let mut inner: Vec<Map> = maps.iter().map(|map| map.map(name)).collect();
            // Lists of variables are joined and not replaced, so each stays whole with its job.
            let shared = hoist(&mut inner.iter_mut().collect::<Vec<_>>(), &|key| key != "envVars");
            if shared.is_empty() {
                continue;
            }
            common.set(name, shared);
            for (map, rest) in maps.iter_mut().zip(inner) {
                map.set(name, rest);
                **map = map.filter(|entry| entry.value.as_map().is_none_or(|inner| !inner.is_empty()));
            }
        }
    }
    common
}

/// What a spec would give a new job that runs on one of its backends.
pub struct Inherited {
    /// The job keys in `defaults`.
    keys: Map,
    /// Those in its override for the backend.
    override_keys: Map,
    /// The options in that override, over the backend's own.
    options: Map,
    backend: String,
}

impl Inherited {
    pub fn new(defaults: &Map, backend: &str, backend_options: &Map) -> Self {
        // As a map, `secrets` is the backend's sources for them.
        let is_key = |it: &Entry| match it.name() {
            "secrets" => it.value.as_map().is_none(),
            name => JOB_KEYS.iter().any(|key| key.name == name),
        };
        let shared = defaults.map("overrides").map(backend);
        Self {
            keys: defaults.filter(|it| !["timezone", "backends", "overrides"].contains(&it.name())),
            override_keys: shared.filter(is_key),
            options: backend_options.overlaid(&shared.filter(|it| !is_key(it))),
            backend: backend.to_owned(),
        }
    }

    /// What to write for a job so that it has just these keys and options, or why nothing does that.
    pub fn cleared(&self, keys: &Map, options: &Map) -> Result<Map, String> {
        let stuck = |place: &str, key: &str| {
            format!(
                "the spec's `{place}.{key}` would add to its own; move that to the jobs that need it, and import again"
            )
        };
        if let Some(list) = lists_apart(&self.override_keys, keys).iter().next() {
            return Err(stuck(&format!("defaults.overrides.{}", self.backend), list.name()));
        }
        let mut written = over(&self.options.filter(|it| it.name() != "secrets"), options);
        // A source does no harm unless the job has a secret of that name.
        let sources = self.options.map("secrets").filter(|it| keys.items("secrets").contains(&it.key));
        let sources = over(&sources, &options.map("secrets"));
        written = written
            .filter(|it| it.name() != "secrets")
            .with_some("secrets", (!sources.is_empty()).then_some(sources));
        // A list in the job would add to the one in `defaults`, so the job clears that, and its override has its own.
        let apart = lists_apart(&self.keys, keys);
        let overridden =
            keys.filter(|it| self.override_keys.get(it.name()).is_some() && !ADD_UP.contains(&it.name()));
        let lower =
            self.override_keys.filter(|it| !ADD_UP.contains(&it.name()) || keys.get(it.name()).is_none());
        if written.get("secrets").is_some() && apart.get("secrets").is_some() {
            return Err(stuck("defaults", "secrets"));
        }
        written = written.overlaid(&over(&lower, &overridden)).overlaid(&apart);
        let overrides = (!written.is_empty()).then(|| Map::new().with(&self.backend, written));
        Ok(over(&self.keys, &keys.filter(|it| apart.get(it.name()).is_none()))
            .with_some("overrides", overrides))
    }
}

/// What to write over `lower` so that the two make `own`: what differs, and a null for what `own` lacks.
fn over(lower: &Map, own: &Map) -> Map {
    let mut written = Map::new();
    for entry in own.iter() {
        let below = lower.get(entry.name());
        match below.and_then(Node::as_map).zip(entry.value.as_map()) {
            _ if below == Some(&entry.value) => {}
            Some((below, own)) => written.set(entry.name(), over(below, own)),
            None => written.set(entry.name(), entry.value.clone()),
        }
    }
    for entry in lower.iter().filter(|entry| !entry.value.is_null() && own.get(entry.name()).is_none()) {
        written.set(entry.name(), Node::plain("null"));
    }
    written
}

/// Those of `own`'s lists to which `lower` would add something.
fn lists_apart(lower: &Map, own: &Map) -> Map {
    own.filter(|entry| {
        let adds = || lower.items(entry.name()).iter().any(|item| !entry.value.items().contains(item));
        ADD_UP.contains(&entry.name()) && adds()
    })
}
