//! What a backend says where its scheduler may get a run's time wrong.

use jiff::Timestamp;
use jiff::civil::Date;

use crate::model::{Code, Diagnostic, Diagnostics};
use crate::schedule::{Difference, DstPolicy, Zone, clock_change_difference, translate};
use crate::scheduler::{BackendConfig, Candidate};
use crate::spec::{CatchUp, Job};
use crate::sys::Host;

/// A coming run that a scheduler would skip, move, add or double.
pub struct Departure {
    pub date: Date,
    /// As it follows the scheduler's name: `runs this twice on 2027-11-07`.
    pub what: String,
    /// Whether the run still happens, once.
    pub is_delay: bool,
}

impl From<Difference> for Departure {
    fn from(difference: Difference) -> Self {
        Self { date: difference.date, what: difference.to_string(), is_delay: difference.is_delay() }
    }
}

/// What helps on a scheduler that can never run a gate.
pub const ANOTHER_TIME: &str = "choose a time outside the hour that is skipped or repeated";

impl Departure {
    /// An error for a run that is lost or doubled, and a warning for one that is late, unless the job accepts
    /// it. `remedy` is the step that makes the job exact.
    pub fn report(self, config: &BackendConfig, job: &Job, remedy: &str, diagnostics: &mut Diagnostics) {
        if job.accepts_clock_changes() {
            return;
        }
        let (name, zone) = (&job.name, &job.timing.zone);
        let message =
            format!("job `{name}`: {} {}, when the clocks change in {zone}", config.name, self.what);
        let help =
            format!("{remedy}, or give the job a zone without clock changes, or `clock_changes: accept`");
        let diagnostic = match self.is_delay {
            true => Diagnostic::warning(Code::ClockChange, message, help),
            false => Diagnostic::error(message, help),
        };
        diagnostics.push(diagnostic.at(job.span_of("schedule")));
    }

    /// As a sentence for `explain`.
    pub fn reason(self) -> String {
        format!("It {}, when the clocks change.", self.what)
    }
}

/// Reports the first [`departure`].
pub fn check(
    config: &BackendConfig,
    host: &Host,
    job: &Job,
    dst_policy: DstPolicy,
    remedy: &str,
    diagnostics: &mut Diagnostics,
) {
    if let Some(departure) = departure(host, job, dst_policy) {
        departure.report(config, job, remedy, diagnostics);
    }
}

/// What [`check`] finds, as a sentence for `explain`.
pub fn reason(host: &Host, job: &Job, dst_policy: DstPolicy) -> Option<String> {
    departure(host, job, dst_policy).map(Departure::reason)
}

/// Lets an imported job that is attached go on as its scheduler runs it today, and says so.
pub fn accept_as_found(job: &mut Candidate, dst_policy: DstPolicy) {
    let is_exact_in_utc = || translate(&job.timing, &Zone::utc()).is_ok_and(|it| it.exact);
    if job.options.get("attach").is_some() && job.timing.departs_under(dst_policy) && !is_exact_in_utc() {
        job.set("clock_changes", "accept");
        job.notes.push(
            "a clock change may lose or double a run, as it may today: `clock_changes` accepts that"
                .to_owned(),
        );
    }
}

/// Why a job that has clock changes is on UTC, as a sentence for `explain`.
pub fn why_utc(scheduler: &str) -> String {
    format!("It is in UTC because {scheduler} would misplace a run when the clocks change.")
}

/// The step that lets a job have a gate, on a scheduler that makes up only its latest missed wake-up.
pub fn step_to_a_gate(job: &Job) -> Option<&'static str> {
    let latest = job.catch_up == CatchUp::Latest;
    latest.then_some("remove `catch_up: latest`, so that a gate can keep the time")
}

/// From when clock changes can affect a job, if they can.
pub fn watched_from(host: &Host, job: &Job) -> Option<Timestamp> {
    let (zone, now) = (&job.timing.zone, host.now());
    (job.enabled && zone.changes_clocks()).then(|| job.timing.begins().map_or(now, |begins| begins.max(now)))
}

/// The first for a skipped or repeated time. `dst_policy` is what is left of the scheduler's ways once the
/// backend has mended what it can.
pub fn departure(host: &Host, job: &Job, dst_policy: DstPolicy) -> Option<Departure> {
    clock_change_difference(&job.timing, dst_policy, watched_from(host, job)?).map(Departure::from)
}
