//! The conformance suite, on each kind of file. Both projects share the one Worker.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{JSON, JSONC, TOML, crons};
use crate::conformance::Subject;
use crate::harness::Sandbox;

const FILES: [(&str, &str); 3] = [
    (TOML, "name = \"app\"\n\n[triggers]\ncrons = []\n"),
    (JSONC, "{\n  // Mine\n  \"triggers\": {\n    \"crons\": []\n  },\n}\n"),
    (JSON, "{\n  \"triggers\": {\n    \"crons\": []\n  }\n}\n"),
];

struct Worker<const KIND: usize>;

impl<const KIND: usize> Worker<KIND> {
    const FILE: &str = FILES[KIND].0;

    /// The value of a key in a job's part of the module.
    fn value(sandbox: &Sandbox, project: &str, job: &str, key: &str) -> Option<Value> {
        let module = std::fs::read_to_string(sandbox.path(format!("src/{project}.mjs"))).ok()?;
        let (_, part) = module.split_once(&format!("\n    name: \"{job}\",\n"))?;
        let line = part.lines().find_map(|line| line.strip_prefix(&format!("    {key}: ")))?;
        serde_json::from_str(line.trim_end_matches(',')).ok()
    }
}

impl<const KIND: usize> Subject for Worker<KIND> {
    fn start(sandbox: &mut Sandbox) -> Self {
        sandbox.write(Self::FILE, FILES[KIND].1);
        Self
    }

    fn options(&self, _: &Sandbox, project: &str) -> Value {
        json!({"type": "cloudflare", "module": format!("src/{project}.mjs")})
    }

    fn action(&self, _: &str) -> Value {
        json!({})
    }

    fn delivered(&self, sandbox: &Sandbox, project: &str, job: &str) -> Option<String> {
        let trigger = Self::value(sandbox, project, job, "crons")?[0].as_str()?.to_owned();
        assert_eq!(crons(sandbox, Self::FILE, "").iter().filter(|it| **it == trigger).count(), 1);
        Some(Self::value(sandbox, project, job, "description")?.as_str()?.to_owned())
    }

    fn holdings(&self, sandbox: &Sandbox) -> BTreeMap<String, String> {
        sandbox.files("").into_iter().filter(|(name, _)| !name.ends_with(".yaml")).collect()
    }

    fn add_others(&self, sandbox: &Sandbox) {
        sandbox.edit(Self::FILE, "[]", "[\"0 1 * * 2#1\"]");
        sandbox.write("src/index.js", "export default {};\n");
    }

    fn edit_by_hand(&self, sandbox: &Sandbox, project: &str, job: &str) {
        let trigger = Self::value(sandbox, project, job, "crons").unwrap()[0].to_string();
        if Self::FILE != JSON {
            return sandbox.edit(Self::FILE, &trigger, &trigger.replacen('"', "\"7,", 1));
        }
        // With no comment to mark it, a trigger that is changed becomes the user's. So this one is deleted.
        let text = sandbox.read(JSON).replace(&format!(", {trigger}"), "");
        sandbox.write(JSON, text.replace(&format!("{trigger}, "), "").replace(&trigger, ""));
    }
}

crate::conformance!(conformance_of_toml, Worker<0>);
crate::conformance!(conformance_of_jsonc, Worker<1>);
crate::conformance!(conformance_of_json, Worker<2>);
