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
mod slot;
#[cfg(test)]
mod tests;
mod text;
mod wall;

use crate::model::Fault;
use crate::schedule::{Translation, Zone};
use crate::spec::Job;
pub use text::has_several_commands;

/// Set to 1, it lets a run by hand past the gate, `except`, `start` and `jitter`.
pub const FORCE_VARIABLE: &str = "SCHEDPLAN_FORCE";
/// Holds what the platform tells a run of its wake-up: see [`Wake`].
pub const WAKE_VARIABLE: &str = "SCHEDPLAN_WAKE";

/// How a script tells which wake-up started it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wake {
    /// It is the latest of the past 12 hours, since a start may have waited behind a run. With none, the run is
    /// by hand. The expression must come from `schedule::split`.
    ByClock,
    /// It is the latest occurrence of the expression in [`WAKE_VARIABLE`], which is empty in a run by hand.
    Named,
    /// [`WAKE_VARIABLE`] holds the run's name, which ends in `-` and the Unix time in minutes unless it is by hand.
    Numbered,
}

impl Wake {
    /// The time that a script goes by is less than this many seconds after its wake-up.
    fn lateness(self) -> i64 {
        match self {
            Self::ByClock => 12 * 3600,
            Self::Named => 86_400,
            Self::Numbered => 0,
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
    /// It sets the variables that describe the slot.
    Slot,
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

    fn sets_slot(&self, job: &Job) -> bool {
        job.wants_slot() && !self.does(Native::Slot)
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
    if platform.sets_slot(job) {
        lines.append(&slot::functions(&job.timing)?);
    }
    lines.append(&guard);
    lines.append(&notify::trap(job, platform.project));
    lines.append(&days::fail_if_unknown(job));
    if platform.sets_slot(job) {
        lines.append(&slot::variables(job));
    }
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
        reads_wake: platform.wake != Wake::ByClock && !guard.is_empty(),
    })
}
