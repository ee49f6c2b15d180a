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
use crate::scheduler::Feature;
use crate::spec::Job;
pub use text::has_several_commands;

/// Set to 1, it lets a run by hand past the gate, `except`, `start` and `jitter`.
pub const FORCE_VARIABLE: &str = "SCHEDPLAN_FORCE";
/// Holds what the platform tells a run of its wake-up: see [`Wake`].
pub const WAKE_VARIABLE: &str = "SCHEDPLAN_WAKE";
/// For [`alert`]: the Unix time at which the job's own script began, if it did.
pub const BEGAN_VARIABLE: &str = "SCHEDPLAN_BEGAN";

/// What a script can do, for a platform that doesn't.
pub const FEATURES: &[Feature] = {
    use Feature::*;
    &[
        Http, Shell, Workdir, Disabled, Except, Start, End, Calendar, OnDayOff, Timeout, Retry, Precheck,
        Jitter, Notify,
    ]
};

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
    pub run: RunSite<'a>,
}

/// What a script needs to know of the place where a run happens.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunSite<'a> {
    /// Where an alert's reader finds the run, as shell text for double quotes. It may expand to nothing.
    pub link: &'a str,
    /// A command to run once a failure has been told.
    pub once_told: Option<&'a str>,
    /// Whether its `date` is BSD's, as on macOS.
    pub is_bsd: bool,
}

impl Platform<'_> {
    fn does(&self, what: Native) -> bool {
        self.native.contains(&what)
    }

    /// An alert goes without the slot where the shell can't work it out.
    fn finds_slot(&self, job: &Job) -> bool {
        self.sets_slot(job) || job.sends_alerts() && job.timing.zone.offsets().is_ok()
    }

    /// Our own lines, for the platform's `date`. BSD's takes a Unix time after `-r`.
    fn with_its_date(&self, lines: text::Lines) -> text::Lines {
        if self.run.is_bsd { lines.replaced(" -d \"@", " -r \"") } else { lines }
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
    let guard = platform.with_its_date(guard::lines(job, platform)?);
    let mut lines = preamble(job, platform)?;
    lines.append(&guard);
    lines.append(&notify::trap(job, platform));
    lines.append(&days::fail_if_unknown(job));
    if platform.sets_slot(job) {
        lines.append(&platform.with_its_date(slot::variables(job)));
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

/// What a script defines before it does anything.
fn preamble(job: &Job, platform: &Platform) -> Result<text::Lines, Fault> {
    let mut lines = text::Lines::default();
    if let Some(export) = job.path_export(|text| text::word(text).into_owned()) {
        lines.add(export);
    }
    lines.append(&notify::senders(job));
    if platform.finds_slot(job) {
        lines.append(&platform.with_its_date(slot::functions(&job.timing)?));
    }
    Ok(lines)
}

/// A script for `sh -e` that tells of a failure which the job's own [`script`] couldn't, unless the start was
/// one to turn away. `how` it ended may expand variables. A notifying command runs in `folder`, if that exists.
pub fn alert(job: &Job, platform: &Platform, how: &str, folder: Option<&str>) -> Result<Script, Fault> {
    let guard = platform.with_its_date(guard::lines(&Job { jitter: None, ..job.clone() }, platform)?);
    let (mut lines, mut tell) = (text::Lines::default(), text::Lines::default());
    if let Some(folder) = folder.filter(|_| job.notify.command.is_some()) {
        tell.add(format!("cd {} 2>/dev/null || :", action::folder_word(folder)));
    }
    tell.append(&notify::failure(job, platform, how, "''"));
    if guard.is_empty() {
        lines.append(&tell);
    } else {
        lines.block("sp_tell() {", &tell, "}");
        lines.add("# If the gate itself fails, the run may well have been due.");
        lines.add("trap '[ $? = 0 ] || sp_tell' EXIT");
        lines.append(&guard);
        lines.add("trap - EXIT");
        lines.add("sp_tell");
    }
    let now = format!("${{{BEGAN_VARIABLE}:-$(date +%s)}}");
    let mut whole = preamble(job, platform)?;
    whole.append(&lines);
    let text = ["sp_now", "sp_slot"]
        .iter()
        .fold(whole, |all, name| all.replaced(&format!("{name}=$(date +%s)"), &format!("{name}={now}")))
        .text();
    Ok(Script { text, reads_wake: !guard.is_empty(), ..Script::default() })
}
