//! Which of a job's keys Kubernetes honours itself, and which are left to the script.

use crate::kit::inline::{self, Native, Platform, Wake};
use crate::model::Fault;
use crate::runner::LATENESS;
use crate::schedule::{Translation, native_single};
use crate::scheduler::BackendConfig;
use crate::spec::{CatchUp, Job, Notify, Period};

/// What a deadline allows besides the attempts: for the pod to start, for commands to stop, and for notifications.
const MARGIN: u64 = 600;

pub struct Run {
    pub wake_ups: Translation,
    pub script: String,
    pub working_dir: Option<String>,
    /// How late a run may start, in seconds.
    pub starting_deadline: Option<u64>,
    /// How long the Job may last, in seconds.
    pub active_deadline: Option<u64>,
}

impl Run {
    pub fn of(config: &BackendConfig, job: &Job) -> Result<Self, Fault> {
        // One CronJob, even if that takes a gate: `concurrencyPolicy` doesn't reach across two.
        let translation = native_single(&job.timing);
        let working_dir = job.workdir.clone().filter(|folder| folder.starts_with('/'));
        let mut native = vec![Native::Enabled, Native::Errexit];
        native.extend(working_dir.is_some().then_some(Native::Workdir));
        native.extend(is_one_attempt(job).then_some(Native::Timeout));
        let platform = Platform {
            project: &config.project,
            translation: &translation,
            clock: &job.timing.zone,
            wake: Wake::ByClock,
            native: &native,
        };
        let script = inline::script(job, &platform)?;
        if script.guarded && job.catch_up == CatchUp::Latest {
            let cause =
                if translation.exact { "`except`, `start` or `end`" } else { "a schedule that needs a gate" };
            return Err(Fault::new(
                format!(
                    "job `{}` can't have both `catch_up: latest` and {cause} on `{}`",
                    job.name, config.name
                ),
                format!(
                    "a late pod can't tell which time it is for: clear the key with `overrides: {{{}: {{catch_up: null}}}}`",
                    config.name
                ),
            ));
        }
        Ok(Self {
            script: script.text,
            working_dir,
            starting_deadline: (job.catch_up == CatchUp::None).then_some(LATENESS.as_secs()),
            active_deadline: active_deadline(job),
            wake_ups: translation,
        })
    }

    pub fn expression(&self) -> String {
        self.wake_ups.expressions.iter().map(ToString::to_string).collect()
    }

    /// Why the manifest is as it is, a sentence each.
    pub fn reasons(&self, job: &Job) -> Vec<String> {
        let schedule = if self.wake_ups.exact {
            "Kubernetes takes the zone itself, in `timeZone`."
        } else {
            "A CronJob has one expression, which can't say this: a gate in the pod ends the spare runs."
        };
        let deadline = self.active_deadline.filter(|_| !is_one_attempt(job)).map(|seconds| {
            format!(
                "Inline shell times each attempt, and Kubernetes ends the whole Job after {seconds} seconds."
            )
        });
        std::iter::once(schedule.to_owned()).chain(deadline).collect()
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
