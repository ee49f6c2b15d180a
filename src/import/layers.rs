//! Sharing what jobs have in common, and keeping a spec's shared settings off a job that never had them.

use crate::yaml::{Entry, Map, Node};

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

/// What to write over `lower` so that the two make `own`: what differs, and a null for what `own` lacks.
pub fn over(lower: &Map, own: &Map) -> Map {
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

/// Those of `own`'s lists that add up over layers, and to which `lower` would add something.
pub fn lists_apart(lower: &Map, own: &Map) -> Map {
    own.filter(|entry| {
        let adds = || lower.items(entry.name()).iter().any(|item| !entry.value.items().contains(item));
        ["except", "secrets", "tags"].contains(&entry.name()) && adds()
    })
}
