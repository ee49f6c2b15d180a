//! The shell text that hosted backends run, taken from what Render would get.

use super::{Sandbox, yaml};

pub struct Service {
    /// The expression, in UTC.
    pub schedule: String,
    pub script: String,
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
    let field = |key: &str| blueprint["services"][0][key].as_str().unwrap().to_owned();
    Service { schedule: field("schedule"), script: field("startCommand") }
}
