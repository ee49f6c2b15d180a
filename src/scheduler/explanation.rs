//! What `explain` shows of a job on one backend.

use crate::spec::Job;

#[derive(Debug, Default)]
pub struct Explanation {
    /// The schedule in the scheduler's own syntax.
    pub expressions: Vec<String>,
    /// The zone in which the scheduler reads them.
    pub clock: String,
    /// Why they are what they are, a sentence each.
    pub reasons: Vec<String>,
    /// For each variable that the backend must supply, where its value must live.
    pub secrets: Vec<(String, String)>,
}

impl Explanation {
    pub fn new(expressions: impl IntoIterator<Item: ToString>, clock: impl ToString) -> Self {
        let expressions = expressions.into_iter().map(|it| it.to_string()).collect();
        Self { expressions, clock: clock.to_string(), ..Self::default() }
    }

    pub fn reason(self, reason: impl Into<String>) -> Self {
        self.reason_if(true, reason)
    }

    pub fn reason_if(self, applies: bool, reason: impl Into<String>) -> Self {
        self.reasons(applies.then(|| reason.into()))
    }

    pub fn reasons(mut self, reasons: impl IntoIterator<Item = String>) -> Self {
        self.reasons.extend(reasons);
        self
    }

    /// With the `home` of each of the job's secrets.
    pub fn secrets(self, job: &Job, home: impl Fn(&str) -> String) -> Self {
        Self {
            secrets: job.supplied().into_iter().map(|name| (name.to_owned(), home(name))).collect(),
            ..self
        }
    }
}
