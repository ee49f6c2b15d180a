//! A subject in its sandbox, and the steps that the cases are made of.

use std::collections::BTreeMap;

use serde_json::{Map, json};

use super::Subject;
use crate::harness::{Outcome, Sandbox};

/// A job's name, schedule and text.
pub type Job<'a> = (&'a str, &'a str, &'a str);

pub struct Rig<S> {
    pub subject: S,
    pub sandbox: Sandbox,
}

impl<S: Subject> Rig<S> {
    pub fn new() -> Self {
        let mut sandbox = Sandbox::new();
        sandbox.init_git();
        Self { subject: S::start(&mut sandbox), sandbox }
    }

    /// Writes `PROJECT.yaml`. Each job's text is its description too.
    pub fn spec(&self, project: &str, jobs: &[Job]) {
        let job = |(name, schedule, text): &Job| {
            let mut keys = self.subject.action(text);
            keys["schedule"] = json!(schedule);
            keys["description"] = json!(text);
            ((*name).to_owned(), keys)
        };
        let spec = json!({
            "project": project,
            "timezone": "Asia/Seoul",
            "backends": {"main": self.subject.options(&self.sandbox, project)},
            "jobs": jobs.iter().map(job).collect::<Map<_, _>>(),
        });
        self.sandbox.write(format!("{project}.yaml"), serde_yaml::to_string(&spec).unwrap());
    }

    pub fn run(&self, project: &str, words: &str) -> Outcome {
        self.sandbox.run(&format!("{words} --file {project}.yaml --backend main"))
    }

    /// Applies these jobs, and checks that nothing is left to do.
    #[track_caller]
    pub fn apply(&self, project: &str, jobs: &[Job]) -> Outcome {
        self.spec(project, jobs);
        let outcome = self.run(project, "apply --yes").ok();
        self.run(project, "check").ok();
        outcome
    }

    pub fn delivered(&self, project: &str, job: &str) -> Option<String> {
        self.subject.delivered(&self.sandbox, project, job)
    }

    pub fn holdings(&self) -> BTreeMap<String, String> {
        self.subject.holdings(&self.sandbox)
    }
}
