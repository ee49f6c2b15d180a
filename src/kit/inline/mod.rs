//! The POSIX shell that stands in for the runner on hosted platforms. `docs/inline-shell.md` shows it.
//!
//! Every name that a script defines begins with `sp_`, because the job's command may share its shell.

mod action;
mod days;
mod gate;
mod glob;
mod guard;
mod notify;
mod request;
#[cfg(test)]
mod tests;
mod text;

use crate::model::Fault;
use crate::schedule::{Translation, Zone};
use crate::spec::Job;
pub use text::has_several_commands;

/// Set to 1, it lets a run by hand past the gate, `except`, `start` and `jitter`.
pub const FORCE_VARIABLE: &str = "SCHEDPLAN_FORCE";
/// Holds the expression that fired, for [`Wake::Named`].
pub const WAKE_VARIABLE: &str = "SCHEDPLAN_WAKE";

/// How a script tells which wake-up started it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wake {
    /// It is the latest of the past 59 minutes, so the expressions must not overlap.
    ByClock,
    /// It is the latest occurrence of the expression in [`WAKE_VARIABLE`], which is empty in a run by hand.
    Named,
}

impl Wake {
    /// A run starts less than this many seconds after its wake-up.
    fn lateness(self) -> i64 {
        match self {
            Self::ByClock => 3600,
            Self::Named => 86_400,
        }
    }
}

/// What a platform does by itself, and a script therefore leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Native {
    Enabled,
    /// It runs the script under `sh -e`.
    Errexit,
    Retry,
    Timeout,
    Workdir,
}

/// Where a script runs, and what wakes it.
#[derive(Clone, Copy, Debug)]
pub struct Platform<'a> {
    /// Named in notifications.
    pub project: &'a str,
    pub translation: &'a Translation,
    /// The clock of `translation`: UTC, or the job's own zone.
    pub clock: &'a Zone,
    pub wake: Wake,
    pub native: &'a [Native],
}

impl Platform<'_> {
    fn does(&self, what: Native) -> bool {
        self.native.contains(&what)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Script {
    /// It has no final newline.
    pub text: String,
    /// Whether `text` is the job's command, untouched.
    pub plain: bool,
    /// Whether a gate, `except` or `start` may turn a start away, unless [`FORCE_VARIABLE`] is 1.
    pub guarded: bool,
    /// Whether the platform must set [`WAKE_VARIABLE`].
    pub reads_wake: bool,
}

/// The shell text that runs `job` on `platform`. It fails for a job with neither a command nor a request,
/// and for one that needs a gate in a zone with no regular rule.
pub fn script(job: &Job, platform: &Platform) -> Result<Script, Fault> {
    if !job.enabled && !platform.does(Native::Enabled) {
        return Ok(Script { text: format!("echo schedplan: {} is disabled", job.name), ..Script::default() });
    }
    let guard = guard::lines(job, platform)?;
    let mut lines = text::Lines::default();
    if let Some(export) = job.path_export(|text| text::word(text).into_owned()) {
        lines.add(export);
    }
    lines.append(&notify::senders(job));
    lines.append(&guard);
    lines.append(&notify::trap(job, platform.project));
    lines.append(&days::fail_if_unknown(job));
    lines.append(&action::lines(job, platform)?);

    let mut text = lines.text();
    if !platform.does(Native::Errexit) && text::has_several_commands(&text) {
        text.insert_str(0, "set -e\n");
    }
    crate::kit::size::fits(format_args!("the script of job `{}`", job.name), text.len())?;
    Ok(Script {
        plain: job.command() == Some(&text),
        text,
        guarded: !platform.translation.exact || !job.timing.filter.is_empty(),
        reads_wake: platform.wake == Wake::Named && !guard.is_empty(),
    })
}
