//! The last step of a job that notifies. It tells of what the command's own script can't: a checkout or another
//! step that failed, and a run that GitHub stopped.

use crate::spec::Job;
use crate::yaml::Map;

/// The id of the command's step.
pub(super) const COMMAND: &str = "schedplan";
pub(super) const LINK: &str =
    "${GITHUB_RUN_ID:+${GITHUB_SERVER_URL:-}/${GITHUB_REPOSITORY:-}/actions/runs/$GITHUB_RUN_ID}";
/// The command's step runs this first, so that a run which hangs for hours still knows its slot.
pub(super) const NOTE_START: &str = r#"echo "began=$(date +%s)" >> "${GITHUB_OUTPUT:-/dev/null}""#;
pub(super) const NOTE_TOLD: &str = r#"echo told=true >> "${GITHUB_OUTPUT:-/dev/null}""#;
pub(super) const HOW: &str = "failed, timed out or was cancelled on GitHub";

pub(super) fn is_needed(job: &Job) -> bool {
    job.sends_alerts() || job.pings_every_step()
}

/// A job's own timeout cancels it, which is no `failure()`.
pub(super) fn step(env: Map, script: String) -> Map {
    Map::new()
        .with("name", "Report a failure")
        .with("if", format!("(failure() || cancelled()) && steps.{COMMAND}.outputs.told != 'true'"))
        .with("shell", "sh")
        .with("env", env)
        .with("run", script)
}
