//! What people read about a job: the comments above it, and `explain`.

use super::{Local, clock};
use crate::model::Summary;
use crate::schedule::Zone;
use crate::scheduler::Explanation;
use crate::spec::{Action, Job};

/// Some daemons read lines into a buffer of about 1,000 bytes.
const LONGEST_BYTES: usize = 300;

impl Local {
    /// The comments that open a job's resource, a line each. `clock` is the scheduler's, unless it takes a zone.
    pub fn notes(&self, job: &Job, summary: &Summary, clock: Option<&Zone>) -> Vec<String> {
        let mut notes = Vec::with_capacity(4);
        notes.extend([self.config.banner(Some(&job.name)), summary.to_string()]);
        notes.extend(clock.and_then(clock::note));
        // The labels keep users' text from being read as a marker.
        notes.extend(job.description.as_deref().map(|text| format!("About: {}", one_line(text))));
        match &job.action {
            _ if !self.uses_runner(job) => {}
            Some(Action::Command(command)) => notes.push(["Runs: ", &one_line(command)].concat()),
            Some(Action::Http(_)) => notes.push("Runs: an HTTP request".to_owned()),
            Some(Action::Enqueue(_)) | None => {}
        }
        notes.extend((!job.enabled).then(|| "Disabled: nothing starts it.".to_owned()));
        notes
    }

    /// The notes as `#` comments.
    pub fn comments(&self, job: &Job, summary: &Summary, clock: Option<&Zone>) -> String {
        ["# ", &self.notes(job, summary, clock).join("\n# "), "\n"].concat()
    }

    /// `exact` says whether the expressions fire at the job's slots alone, leaving catch-up aside.
    pub fn explanation(&self, job: &Job, expressions: Vec<String>, clock: &Zone, exact: bool) -> Explanation {
        let mut reasons = Vec::new();
        if !job.enabled {
            reasons.push("The job is disabled, so the scheduler is given none of these.".to_owned());
        }
        if self.uses_runner(job) {
            let spare = if exact { "" } else { " Some are spare, and it turns those away." };
            reasons.push(format!("Each wakes `schedplan exec`, which runs a due slot once.{spare}"));
        }
        if job.needs_extra_wake_ups() {
            reasons.push("A wake-up every 10 minutes lets it run a slot that is still owed.".to_owned());
        }
        let home = match self.text(job, "env_file") {
            Some(file) => format!("a line in {file}, on the machine that runs the job"),
            None => format!("nowhere yet: set `env_file` on backend `{}`", self.config.name),
        };
        let secrets = job.supplied().into_iter().map(|name| (name.to_owned(), home.clone())).collect();
        Explanation { expressions, clock: clock.to_string(), reasons, secrets }
    }
}

/// Any text as one short line that is safe in a comment.
pub fn one_line(text: &str) -> String {
    let breaks = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}');
    let parts: Vec<_> = text.split(breaks).map(str::trim).filter(|part| !part.is_empty()).collect();
    let mut line = parts.join(if text.contains('\n') { " ⏎ " } else { " " });
    // A final backslash would join the next line to the comment.
    if line.len() > LONGEST_BYTES || line.ends_with('\\') {
        line.truncate(line.floor_char_boundary(LONGEST_BYTES));
        line.push_str(" …");
    }
    line
}
