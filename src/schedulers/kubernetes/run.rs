//! Which of a job's keys Kubernetes honours itself, and which are left to the script.

use super::clock_changes;
use crate::kit::clock;
use crate::kit::inline::{self, Native, Platform, RunSite, WAKE_VARIABLE, Wake};
use crate::model::{Diagnostic, Diagnostics, Fault};
use crate::runner::LATENESS;
use crate::schedule::{Translation, Zone, native_single, translate_single};
use crate::scheduler::{BackendConfig, Explanation};
use crate::spec::{CatchUp, Job, Notify, Period};
use crate::sys::Host;

/// What a deadline allows besides the attempts: for the pod to start, for commands to stop, and for notifications.
const MARGIN: u64 = 600;
/// How late a run behind a gate may start, in seconds. It may have to wait for a spare pod that is slow to start.
const GATED_LATENESS: u64 = 1800;

pub struct Run {
    pub wake_ups: Translation,
    /// The job's own zone, or UTC.
    pub clock: Zone,
    /// The container's `command`.
    pub command: Vec<String>,
    /// What `command` takes as its argument, if it is a shell.
    pub script: Option<String>,
    /// Whether the script needs the Job's name.
    pub reads_name: bool,
    pub working_dir: Option<String>,
    /// How late a run may start, in seconds.
    pub starting_deadline: Option<u64>,
    /// How long the Job may last, in seconds.
    pub active_deadline: Option<u64>,
}

const AS_TEXT: &str = "write `command` as text, if the image has `sh`";

/// What stands in the way of a gate, as the step that removes it.
fn step_to_a_gate(job: &Job) -> Option<&'static str> {
    if job.is_attached() {
        return Some(clock::ANOTHER_TIME);
    }
    let irregular = || job.timing.zone.offsets().is_err().then_some(clock::ANOTHER_TIME);
    (!job.program.is_empty()).then_some(AS_TEXT).or_else(|| clock::step_to_a_gate(job)).or_else(irregular)
}

/// One expression, even if that takes a gate: `concurrencyPolicy` doesn't reach across two CronJobs.
pub fn wake_ups(job: &Job) -> Result<(Translation, Zone), Fault> {
    let own = native_single(&job.timing);
    if clock_changes::any(job, &own) {
        let in_utc = translate_single(&job.timing, &Zone::utc())?;
        if in_utc.exact || step_to_a_gate(job).is_none() {
            return Ok((in_utc, Zone::utc()));
        }
    }
    Ok((own, job.timing.zone.clone()))
}

/// A Job has no page to link to, so alerts give the command that shows its output.
fn logs_command(config: &BackendConfig, job: &Job) -> String {
    let namespace = config.options_for(job).text("namespace").map(|name| format!(" -n {}", name.trim()));
    format!("${{{WAKE_VARIABLE}:+kubectl{} logs job/${WAKE_VARIABLE}}}", namespace.unwrap_or_default())
}

impl Run {
    pub fn of(config: &BackendConfig, job: &Job) -> Result<Self, Diagnostic> {
        let at_schedule = |fault: Fault| fault.at(job.span_of("schedule"));
        let (translation, clock) = wake_ups(job).map_err(at_schedule)?;
        let working_dir = job.workdir.clone().filter(|folder| folder.starts_with('/'));
        let mut native = vec![Native::Enabled, Native::Errexit];
        native.extend(working_dir.is_some().then_some(Native::Workdir));
        native.extend(is_one_attempt(job).then_some(Native::Timeout));
        let link = logs_command(config, job);
        let platform = Platform {
            project: &config.project,
            translation: &translation,
            clock: &clock,
            wake: Wake::Numbered,
            native: &native,
            run: RunSite { link: &link, ..RunSite::default() },
        };
        let script = inline::script(job, &platform).map_err(at_schedule)?;
        let (name, backend, filter) = (&job.name, &config.name, &job.timing.filter);
        if job.catch_up == CatchUp::Latest
            && (!translation.exact || filter.may_excuse() || filter.end.is_some())
        {
            let cause = if translation.exact { "`except` or `end`" } else { "a schedule that needs a gate" };
            return Err(Fault::new(
                format!("job `{name}` can't have both `catch_up: latest` and {cause} on `{backend}`"),
                format!(
                    "Kubernetes makes up only its latest start, which may have no run: clear the key with `overrides: {{{backend}: {{catch_up: null}}}}`"
                ),
            ).at(job.span_of("catch_up")));
        }
        if !job.program.is_empty() && !script.plain {
            return Err(Fault::new(
                format!(
                    "job `{name}` needs a shell on `{backend}`, but its `command` is a list, which gets none"
                ),
                format!("{AS_TEXT}; `schedplan explain {name}` then shows what is done inline"),
            )
            .at(job.span_of("command")));
        }
        let lateness = if translation.exact { LATENESS.as_secs() } else { GATED_LATENESS };
        let in_shell = job.program.is_empty();
        Ok(Self {
            command: if in_shell { vec!["sh".to_owned(), "-ec".to_owned()] } else { job.program.clone() },
            script: in_shell.then_some(script.text),
            reads_name: script.reads_wake,
            working_dir,
            starting_deadline: (job.catch_up == CatchUp::None).then_some(lateness),
            active_deadline: active_deadline(job),
            wake_ups: translation,
            clock,
        })
    }

    pub fn expression(&self) -> String {
        self.wake_ups.expressions.iter().map(ToString::to_string).collect()
    }

    pub fn caption(&self, job: &Job) -> String {
        if self.clock == job.timing.zone { job.timing.caption() } else { job.timing.caption_on(&self.clock) }
    }

    fn departure(&self, host: &Host, job: &Job) -> Option<clock::Departure> {
        (self.clock == job.timing.zone).then(|| clock_changes::first(host, job, &self.wake_ups))?
    }

    /// Reports a run that a clock change would lose or double, for want of a gate.
    pub fn check(&self, config: &BackendConfig, host: &Host, job: &Job, diagnostics: &mut Diagnostics) {
        if let Some(departure) = self.departure(host, job) {
            departure.report(config, job, step_to_a_gate(job).unwrap_or(clock::ANOTHER_TIME), diagnostics);
        }
    }

    pub fn explanation(&self, host: &Host, job: &Job) -> Explanation {
        let zone = match self.clock == job.timing.zone {
            true => "Kubernetes takes the zone itself, in `timeZone`.".to_owned(),
            false => clock::why_utc("Kubernetes"),
        };
        let gate =
            "A CronJob has one expression, which can't say this: a gate in the pod ends the spare runs.";

        let deadline = self.active_deadline.filter(|_| !is_one_attempt(job)).map(|seconds| {
            format!(
                "Inline shell times each attempt, and Kubernetes ends the whole Job after {seconds} seconds."
            )
        });
        Explanation::new([self.expression()], &self.clock)
            .reason(zone)
            .reason_if(!self.wake_ups.exact, gate)
            .reasons(deadline)
            .reasons(self.departure(host, job).map(clock::Departure::reason))
    }
}

/// Whether the Job's deadline can stand for the timeout, with nothing to do before the attempt or after it.
fn is_one_attempt(job: &Job) -> bool {
    job.retry.attempts == 1
        && job.precheck.is_none()
        && job.jitter.is_none()
        && job.notify == Notify::default()
}

fn active_deadline(job: &Job) -> Option<u64> {
    let timeout = job.timeout?.seconds();
    if is_one_attempt(job) {
        return Some(timeout);
    }
    let precheck = if job.precheck.is_some() { timeout } else { 0 };
    Some(job.jitter.map_or(0, Period::seconds) + precheck + job.longest_run()?.as_secs() + MARGIN)
}
