//! The shell text that hosted backends run, taken from what Render would get.

use super::{Sandbox, yaml};

pub struct Service {
    /// The expression, in UTC.
    pub schedule: String,
    pub script: String,
}

impl Service {
    /// From an item of a Blueprint, with the text of the script that its command names, if it names one.
    pub fn of(sandbox: &Sandbox, item: &serde_json::Value) -> Self {
        let field = |key: &str| item[key].as_str().unwrap().to_owned();
        let command = field("startCommand");
        let file = command.split(' ').find(|word| word.starts_with("render-jobs/"));
        Self {
            schedule: field("schedule"),
            script: file.map_or_else(|| command.clone(), |it| sandbox.read(it)),
        }
    }
}

/// A spec whose one job, `j`, has these keys over the defaults: Monday 09:00 in Seoul. Render can supply
/// the secrets `TOKEN`, `HOOK` and `BEAT`.
pub fn spec(keys: &str) -> String {
    format!(
        "project: p
timezone: Asia/Seoul
backends:
  render:
    service: {{runtime: python, buildCommand: make}}
    secrets: {{TOKEN: {{fromGroup: g}}, HOOK: {{fromGroup: g}}, BEAT: {{fromGroup: g}}}}
defaults: {{schedule: mon 09:00}}
jobs:
  j:
    {}
",
        keys.replace('\n', "\n    ")
    )
}

/// Applies [`spec`], and reads the result.
#[track_caller]
pub fn service(sandbox: &Sandbox, keys: &str) -> Service {
    sandbox.spec(&spec(keys));
    sandbox.run("apply --yes").ok();
    let blueprint = yaml(&sandbox.read("render.yaml"));
    Service::of(sandbox, &blueprint["services"][0])
}
