//! Airflow 3: a DAG file for each job, which imports nothing of schedplan's.

mod days;
mod functions;
mod live;
mod notify;
mod options;
mod python;
mod read;
mod timetable;
mod write;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use crate::kit::{clock, files, host_date, inline};
use crate::model::{Change, Diagnostics, Observed, Resource};
use crate::schedule::Zone;
use crate::scheduler::{
    Backend, BackendConfig, Explanation, Feature, Hosted, Kind, Profile, Reach, RunsOn, Scheduler, Support,
    Work,
};
use crate::spec::{CatchUp, Job};
use crate::sys::Host;
use timetable::Timetable;

pub const SCHEDULER: Scheduler = Scheduler::of(&KIND);

const KIND: Kind = Kind {
    name: "airflow",
    summary: "An Airflow 3 DAG file for each job.",
    reach: Reach::Repository,
    options: &[options::BACKEND],
    job_options: &[options::JOB],
    override_options: &[],
    profiles: &[Profile::usual(&[
        (Support::Native, NATIVE),
        (Support::Inline, inline::FEATURES),
        (Support::Inline, &[Feature::CatchUpNone, Feature::CatchUpLatest]),
    ])],
    usual_places: &[&[]],
    build: |config, _, diagnostics| {
        options::check(&config, diagnostics);
        Box::new(Airflow { folder: options::folder(&config), config })
    },
};

const NATIVE: &[Feature] = {
    use Feature::*;
    &[
        Command,
        Workdir,
        Env,
        Secrets,
        Disabled,
        Start,
        Timeout,
        Retry,
        Precheck,
        OverlapForbid,
        OverlapAllow,
        CatchUpAll,
    ]
};

struct Airflow {
    config: Arc<BackendConfig>,
    folder: PathBuf,
}

impl Backend for Airflow {
    fn location(&self) -> String {
        self.config.show(&self.folder)
    }

    fn runs_on(&self) -> RunsOn<'_> {
        RunsOn::Hosted(self)
    }

    fn desired(&self, host: &Host, diagnostics: &mut Diagnostics) -> Vec<Resource> {
        host_date::warn(&self.config, host, &Zone::utc(), diagnostics);
        let config = &*self.config;
        let mut resources = Vec::new();
        for job in &config.jobs {
            let Some(timetable) = diagnostics.take(Timetable::of(job), job.span_of("schedule")) else {
                continue;
            };
            if let Some(dst_policy) = timetable.clock_changes {
                let remedy = clock::step_to_a_gate(job).unwrap_or(clock::ANOTHER_TIME);
                clock::check(config, host, job, dst_policy, remedy, diagnostics);
            }
            let module = config.resource_name(job).to_ascii_lowercase().replace(['-', '.'], "_");
            let path = self.folder.join(format!("{module}.py"));
            let text = diagnostics.take(write::text(config, job, &timetable), &job.origin.span);
            resources.extend(text.map(|text| config.file(Some(&job.name), path, text)));
        }
        resources
    }

    fn observe(&self, _: &Host, desired: &[Resource]) -> Result<Observed> {
        let mut observed = Observed::default();
        files::observe(&self.config, &self.folder, &["py"], desired, &mut observed)?;
        Ok(observed)
    }

    fn apply(&self, _: &Host, work: &Work, done: &mut dyn FnMut(&Change)) -> Result<()> {
        files::apply(work.changes, done)
    }

    fn explain(&self, host: &Host, job: &Job) -> Result<Explanation> {
        let timetable = Timetable::of(job)?;
        let home = "the workers' environment, or else the Airflow Variable of that name";
        let departure = timetable.clock_changes.and_then(|it| clock::reason(host, job, it));
        Ok(timetable.explanation(&job.timing.zone).reasons(departure).secrets(job, |_| home.to_owned()))
    }
}

impl Hosted for Airflow {
    fn name_of(&self, job: &Job) -> Option<String> {
        Some(format!("the DAG {}", self.config.resource_name(job)))
    }

    /// Airflow goes on from a DAG's last run, and with none, from its `start_date`.
    fn past_slots(&self, host: &Host, job: &Job, before: Option<&Resource>) -> usize {
        let catches_up = job.catch_up == CatchUp::All;
        let kept_up = before.is_some_and(|dag| read::makes_runs(dag, catches_up));
        let Some(start) = job.timing.begins().filter(|_| !kept_up) else { return 0 };
        let most = if catches_up { usize::MAX } else { 1 };
        job.timing.until(host.now()).take_while(|slot| *slot >= start).take(most).count()
    }
}
