//! What a backend says where its scheduler may get a run's time wrong.

use jiff::Timestamp;
use jiff::civil::Date;

use crate::model::{Diagnostic, Diagnostics};
use crate::schedule::{Difference, DstPolicy, Translation, clock_change_difference};
use crate::scheduler::BackendConfig;
use crate::spec::Job;
use crate::sys::Host;

/// A coming run that a scheduler would skip, move, add or double.
pub struct Departure {
    pub date: Date,
    /// As it follows the scheduler's name: `runs this twice on 2027-11-07`.
    pub what: String,
    pub help: &'static str,
}

impl From<Difference> for Departure {
    fn from(difference: Difference) -> Self {
        let help =
            "choose a time outside the hour that is skipped or repeated, or a zone without clock changes";
        Self { date: difference.date, what: difference.to_string(), help }
    }
}

impl Departure {
    pub fn warning(self, config: &BackendConfig, job: &Job) -> Diagnostic {
        let (name, zone) = (&job.name, &job.timing.zone);
        let message =
            format!("job `{name}`: {} {}, when the clocks change in {zone}", config.name, self.what);
        Diagnostic::warning("clock-change", message, self.help).at(job.span_of("schedule"))
    }

    /// As a sentence for `explain`.
    pub fn reason(self) -> String {
        format!("It {}, when the clocks change.", self.what)
    }
}

/// Warns of the first [`departure`].
pub fn warn(
    config: &BackendConfig,
    host: &Host,
    job: &Job,
    dst_policy: DstPolicy,
    diagnostics: &mut Diagnostics,
) {
    if let Some(departure) = departure(host, job, dst_policy) {
        diagnostics.push(departure.warning(config, job));
    }
}

/// What [`warn`] says, as a sentence for `explain`.
pub fn reason(host: &Host, job: &Job, dst_policy: DstPolicy) -> Option<String> {
    departure(host, job, dst_policy).map(Departure::reason)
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

/// Warns where a gate that goes by the clock may take a slow start for the next wake-up's.
pub fn warn_of_slow_starts(
    config: &BackendConfig,
    job: &Job,
    wake_ups: &Translation,
    diagnostics: &mut Diagnostics,
) {
    if job.enabled && !wake_ups.exact && wake_ups.wakes_closer_than(5) {
        let message = format!(
            "job `{}` has wake-ups under 5 minutes apart on `{}`: a slow start may lose or double a run",
            job.name, config.name
        );
        let help = "choose times that one cron expression can say, or split the job in two";
        diagnostics.push(Diagnostic::warning("slow-start", message, help).at(job.span_of("schedule")));
    }
}
