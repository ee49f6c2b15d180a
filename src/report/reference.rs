//! The spec's keys and the backends' capabilities, as a JSON Schema and as a page of the manual.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::model::Name;
use crate::scheduler::{Feature, Kind};
use crate::schedulers::kinds;
use crate::spec::{BACKEND_KEYS, CALENDAR_KEYS, INCLUDED_KEYS, JOB_KEYS, Key, NAME_KEY, SPEC_KEYS, Shape};

const SCALAR: [&str; 4] = ["string", "number", "boolean", "null"];

pub fn schema() -> Value {
    let reference = |name: &str| json!({"$ref": format!("#/definitions/{name}")});
    let name = json!({"pattern": "^[A-Za-z0-9][A-Za-z0-9_-]*$", "maxLength": Name::MAX_LEN});
    let mut definitions = Map::new();
    let (mut by_name, mut by_type, mut overrides) = (Map::new(), Vec::new(), Map::new());
    let typed = |kind: &Kind| json!({"type": "object", "properties": {"type": {"const": kind.name}}, "required": ["type"]});
    for kind in kinds() {
        let mut backend = object(&kind.backend_keys());
        backend["description"] = json!(kind.summary);
        definitions.insert(kind.name.to_owned(), backend);
        by_type.push(json!({"if": typed(kind), "then": reference(kind.name)}));
        let untyped = json!({"if": {"type": "object", "required": ["type"]}, "then": reference("backend"), "else": reference(kind.name)});
        by_name.insert(kind.name.to_owned(), untyped);
        overrides.insert(kind.name.to_owned(), override_of(&kind.override_keys()));
    }
    let types: Vec<_> = kinds().map(|kind| kind.name).collect();
    let backend = json!({"type": "object", "required": ["type"], "properties": {"type": {"enum": types}}, "allOf": by_type});
    definitions.insert("backend".to_owned(), backend);

    let mut job = object(&[JOB_KEYS]);
    // The type of a backend of another name is out of a schema's sight, so its overrides take any key.
    job["properties"]["overrides"]["properties"] = overrides.into();
    definitions.insert("job".to_owned(), job);

    let mut spec = object(&[SPEC_KEYS]);
    let keys = &mut spec["properties"];
    keys["project"]["pattern"] = name["pattern"].clone();
    keys["defaults"]["allOf"] = json!([reference("job")]);
    for (key, each) in [("backends", "backend"), ("jobs", "job")] {
        keys[key]["type"] = json!("object");
        keys[key]["propertyNames"] = name.clone();
        keys[key]["additionalProperties"] = reference(each);
    }
    keys["calendars"]["additionalProperties"] = object(&[CALENDAR_KEYS]);
    keys["backends"]["properties"] = by_name.into();
    let included: Vec<_> = INCLUDED_KEYS.iter().map(|key| key.name).collect();
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "schedules.yaml",
        "description": "A spec for schedplan, or a file that one includes.",
        "type": "object",
        "if": {"propertyNames": {"anyOf": [{"enum": included}, {"pattern": "^x-"}]}},
        "then": {"required": ["jobs"]},
        "else": {"required": ["project", "backends"], "anyOf": [{"required": ["jobs"]}, {"required": ["include"]}]},
        "properties": keys,
        "patternProperties": {"^x-": {"description": "Free, for anchors."}},
        "additionalProperties": false,
        "definitions": definitions,
    })
}

/// A backend's options for one job, and the job keys by reference.
fn override_of(options: &[&[Key]]) -> Value {
    let mut all = object(options);
    for key in JOB_KEYS.iter().filter(|key| !matches!(key.name, "backends" | "overrides")) {
        let job_key = json!({"$ref": format!("#/definitions/job/properties/{}", key.name)});
        let slot = &mut all["properties"][key.name];
        *slot = if slot.is_null() { job_key } else { json!({"anyOf": [job_key, slot]}) };
    }
    all
}

fn object(groups: &[&[Key]]) -> Value {
    let properties: Map<_, _> =
        groups.iter().copied().flatten().map(|key| (key.name.to_owned(), property(key))).collect();
    json!({"type": ["object", "null"], "properties": properties, "additionalProperties": false})
}

fn property(key: &Key) -> Value {
    let mut schema = match key.shape {
        Shape::Text => json!({"type": SCALAR}),
        Shape::Flag => json!({"type": ["boolean", "null"]}),
        Shape::Count => json!({"type": ["integer", "null"], "minimum": 0}),
        Shape::OneOf(words) => json!({"enum": words.iter().map(Some).chain([None]).collect::<Vec<_>>()}),
        Shape::Texts => json!({"type": ["string", "array", "null"], "items": {"type": SCALAR}}),
        Shape::TextMap => json!({"type": ["object", "null"], "additionalProperties": {"type": SCALAR}}),
        Shape::Keys(keys) => object(&[keys]),
        Shape::AnyMap => json!({"type": ["object", "null"]}),
        Shape::AnyList => json!({"type": ["array", "null"]}),
        Shape::Any => json!({}),
    };
    schema["description"] = json!(key.doc);
    schema
}

pub fn markdown() -> String {
    let mut out =
        "# Reference\n\nEvery key of `schedules.yaml`. [The spec](spec.md) says how they fit together. "
            .to_owned();
    out += "This page is the output of `schedplan schema --format markdown`.\n";
    for (title, table) in [("Top level", SPEC_KEYS), ("Jobs", JOB_KEYS), ("Calendars", CALENDAR_KEYS)] {
        out += &format!("\n## {title}\n\n{}", keys(&[table]));
    }
    out += &format!("\n## What each backend honours\n\n{}", support());
    out += "\n*native*: the scheduler does it. *runner*: [the runner](runner.md) does. *inline*: [generated shell](inline-shell.md) does. \
            A dash means that it can't: setting the key is an error, and where the value is a default (`overlap: forbid`, `catch_up: none`) \
            the scheduler's own behaviour holds.\n";
    out += &format!("\n## Every backend\n\n{}", keys(&[BACKEND_KEYS]));
    out += &format!("\nIn a job's override:\n\n{}", keys(&[&[NAME_KEY]]));
    for kind in kinds() {
        let shared: BTreeSet<_> = groups(kind).map(takers).filter(|names| names.len() > 1).collect();
        for names in shared.iter().filter(|names| names[0] == kind.name) {
            out += &format!("\n## {}\n{}", names.join(", "), options(kind, names));
        }
        out += &format!("\n## {0}\n\n{1} See [its page](backends/{0}.md)", kind.name, kind.summary);
        for names in &shared {
            out += &format!(" and [the options that it shares](#{})", names.join("-"));
        }
        out += &format!(".\n{}", options(kind, &[kind.name]));
    }
    out
}

fn groups(kind: &Kind) -> impl Iterator<Item = &'static [Key]> {
    let all = [kind.options, kind.job_options, &[kind.override_options]].concat();
    all.into_iter().filter(|group| !group.is_empty())
}

/// The types that have this group of options, word for word.
fn takers(group: &[Key]) -> Vec<&'static str> {
    let words = |group: &[Key]| group.iter().map(|key| (key.name, key.doc)).collect::<Vec<_>>();
    kinds().filter(|kind| groups(kind).any(|it| words(it) == words(group))).map(|kind| kind.name).collect()
}

/// The tables of the options that exactly these types have, so that a shared group is given once.
fn options(kind: &Kind, names: &[&str]) -> String {
    let places = [
        ("", kind.options),
        ("On the backend, or in a job's override:\n\n", kind.job_options),
        ("In a job's override:\n\n", &[kind.override_options]),
    ];
    let mut out = String::new();
    for (title, all) in places {
        let chosen: Vec<_> = all.iter().copied().filter(|group| takers(group) == names).collect();
        if !chosen.is_empty() {
            out += &format!("\n{title}{}", keys(&chosen));
        }
    }
    out
}

fn keys(groups: &[&[Key]]) -> String {
    fn row(above: &str, key: &Key) -> String {
        let inner = if let Shape::Keys(inner) = key.shape { inner } else { &[] };
        let inner: String = inner.iter().map(|it| row(&format!("{above}{}.", key.name), it)).collect();
        format!("| `{above}{}` | {} |\n{inner}", key.name, key.doc.replace('|', "\\|"))
    }
    let rows: String = groups.iter().copied().flatten().map(|key| row("", key)).collect();
    format!("| Key | Meaning |\n|---|---|\n{rows}")
}

fn support() -> String {
    let columns = || kinds().flat_map(|kind| kind.profiles.iter().map(move |profile| (kind.name, profile)));
    let titles: String = columns()
        .map(|(name, profile)| match profile.without {
            Some(option) => format!(" {name}, `{option}: false` |"),
            None => format!(" {name} |"),
        })
        .collect();
    let mut out = format!("| Key |{titles}\n|---|{}\n", "---|".repeat(columns().count()));
    for (feature, words) in Feature::ALL {
        let cells: String = columns()
            .map(|(_, it)| format!(" {} |", it.support(feature).map_or("–", |support| support.word())))
            .collect();
        out += &format!("| `{words}` |{cells}\n");
    }
    out
}
