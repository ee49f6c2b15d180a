//! GitHub Actions: a workflow for each job, or the `on.schedule` of one that somebody wrote.

mod adopt;
mod alert;
mod api;
mod attach;
mod live;
mod options;
mod read;
mod runs;
mod wakes;
mod write;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};

use self::wakes::Wakes;
use crate::kit::{files, host_date, inline};
use crate::model::{Change, Diagnostic, Diagnostics, Fault, Marker, Observed, Resource, did_you_mean};
use crate::schedule::Zone;
use crate::scheduler::{
    Backend, BackendConfig, Explanation, Feature, Hosted, Kind, Profile, Reach, RunsOn, Scheduler, Sign,
    Support, Work,
};
use crate::spec::Job;
use crate::sys::{Host, fs, threads};

/// Where GitHub looks for workflows, from the top of a repository.
const FOLDER: &str = ".github/workflows";
const EXTENSIONS: [&str; 2] = ["yml", "yaml"];

pub const SCHEDULER: Scheduler = Scheduler {
    reader: Some(&read::READER),
    adopt: Some(adopt::workflow),
    sign: Some(Sign::Path(FOLDER)),
    ..Scheduler::of(&KIND)
};

const KIND: Kind = Kind {
    name: "github",
    summary: "A marked GitHub Actions workflow for each job.",
    reach: Reach::Repository,
    options: &[options::BACKEND],
    job_options: &[options::JOB],
    override_options: options::OVERRIDE,
    profiles: &[Profile::usual(&[(Support::Native, NATIVE), (Support::Inline, inline::FEATURES)])],
    usual_places: &[&[]],
    build: |config, _, diagnostics| {
        options::check_repository(&config.options, diagnostics);
        Box::new(GitHub { folder: config.path().unwrap_or_else(|| config.repository.join(FOLDER)), config })
    },
};

const NATIVE: &[Feature] = {
    use Feature::*;
    &[Command, Workdir, Env, Secrets, Disabled, Timeout, OverlapForbid, OverlapAllow, CatchUpNone]
};

struct GitHub {
    config: Arc<BackendConfig>,
    folder: PathBuf,
}

impl GitHub {
    /// A job's workflow. An attached one must lie in the backend's folder, to be found when its job is gone.
    fn file(&self, job: &Job) -> Result<PathBuf, Fault> {
        let Some(given) = job.attachment() else {
            return Ok(self.folder.join(format!("{}.yml", self.config.resource_name(job))));
        };
        let is_workflow =
            |path: &PathBuf| path.parent() == Some(&self.folder) && fs::has_extension(path, &EXTENSIONS);
        let bases = [&self.config.dir, &self.config.repository, &self.folder];
        bases.into_iter().map(|base| fs::join(base, given)).find(is_workflow).ok_or_else(|| {
            let help = "name a .yml or .yaml file there, or set the backend's `path` to its folder";
            Fault::new(format!("`{given}` is no workflow in {}", self.location()), help)
        })
    }

    fn resource(&self, host: &Host, job: &Job, diagnostics: &mut Diagnostics) -> Option<Resource> {
        let options = self.config.options_for(job);
        let wakes = diagnostics.take(Wakes::of(job, &options), job.span_of("schedule"))?;
        wakes.check(&self.config, host, job, diagnostics);
        let file = diagnostics.take(self.file(job), job.span_of("attach"))?;
        let text = if job.is_attached() {
            attach::wanted(&self.config, job, &wakes, diagnostics)
        } else {
            options::check(job, &options, wakes.translation.exact, diagnostics);
            // A job with nothing to run is already reported.
            job.action.as_ref()?;
            diagnostics.take(write::text(&self.config, job, &options, &wakes), job.span_of("schedule"))?
        };
        Some(self.config.file(Some(&job.name), file, text).summarised(wakes.summary(job)))
    }

    /// Files one workflow under its owner.
    fn classify(&self, mut there: Resource, wanted: Option<&Resource>, into: &mut Observed) -> Result<()> {
        let (config, mut marker) = (&self.config, Marker::find(&there.text));
        let ours = marker.as_ref().map(|it| config.owns(it)).transpose()?;
        let was_attached = ours == Some(true) && marker.as_ref().is_some_and(|marker| marker.attached);
        match wanted {
            Some(wanted) if ours != Some(false) && wanted.is_attached() => {
                // Naming a workflow in `attach` is consent enough to replace its schedule.
                marker = marker.or_else(|| Some(config.marker(wanted.job.as_ref())));
                there.text = attach::held(&there.id, &there.text, Some(&wanted.text))?;
            }
            // The rest of an attached workflow is the user's, and takes `--adopt` to replace.
            Some(_) if was_attached => marker = None,
            None if was_attached => there.text = attach::held(&there.id, &there.text, None)?,
            _ => {}
        }
        config.classify(there, marker, wanted, into)
    }
}

impl Backend for GitHub {
    fn location(&self) -> String {
        self.config.show(&self.folder)
    }

    fn runs_on(&self) -> RunsOn<'_> {
        RunsOn::Hosted(self)
    }

    fn desired(&self, host: &Host, diagnostics: &mut Diagnostics) -> Vec<Resource> {
        host_date::warn(&self.config, host, &Zone::utc(), diagnostics);
        let resource = |job: &Arc<Job>, diagnostics: &mut _| self.resource(host, job, diagnostics);
        threads::shared(&self.config.jobs, diagnostics, resource).flatten().collect()
    }

    fn observe(&self, _: &Host, desired: &[Resource]) -> Result<Observed> {
        let wanted: HashMap<&str, &Resource> = desired.iter().map(|it| (it.id.as_str(), it)).collect();
        let (mut observed, mut ids) = (Observed::default(), BTreeSet::new());
        for (path, text) in files::scan(&self.folder, &EXTENSIONS)? {
            let there = self.config.file(None, path, text);
            ids.insert(there.id.clone());
            let own = wanted.get(there.id.as_str()).copied();
            let namesake =
                there.id.strip_suffix(".yaml").and_then(|stem| wanted.get(&*format!("{stem}.yml")));
            match namesake.filter(|it| own.is_none() && !it.is_attached()) {
                Some(namesake) if Marker::find(&there.text).is_none() => {
                    observed
                        .leftovers
                        .push(self.config.duplicate(Resource { job: namesake.job.clone(), ..there }));
                }
                _ => self.classify(there, own, &mut observed)?,
            }
        }
        if let Some(missing) = desired.iter().find(|it| !ids.contains(&it.id) && it.is_attached()) {
            let job = missing.job.as_ref().and_then(|name| self.config.job(name));
            let message = format!("there is no workflow {} to attach to", missing.id);
            let error = Diagnostic::error(message, did_you_mean(&missing.id, ids.iter().map(String::as_str)));
            bail!(error.at(job.map_or(&self.config.span, |job| job.span_of("attach"))));
        }
        Ok(observed)
    }

    fn apply(&self, _: &Host, work: &Work, done: &mut dyn FnMut(&Change)) -> Result<()> {
        let (schedules, whole): (Vec<_>, Vec<_>) =
            work.changes.iter().cloned().partition(|change| change.is_attached());
        // An edit that is refused stops the apply before anything is written.
        let edited = schedules.iter().map(attach::edited).collect::<Result<Vec<_>>>()?;
        files::apply(&whole, done)?;
        files::apply(&edited, done)
    }

    fn explain(&self, host: &Host, job: &Job) -> Result<Explanation> {
        let options = self.config.options_for(job);
        let explanation = Wakes::of(job, &options)?.explanation(host, job);
        if job.is_attached() {
            let file = self.config.show(&self.file(job)?);
            return Ok(explanation.reason(format!("Only `on.schedule` of {file} is owned.")));
        }
        Ok(explanation.secrets(job, |name| match options::secret_name(name, &options) {
            token if token == api::TOKEN => "GitHub supplies it to each run".to_owned(),
            secret => format!("the repository's Actions secret {secret}"),
        }))
    }
}

impl Hosted for GitHub {
    fn name_of(&self, job: &Job) -> Option<String> {
        Some(format!("the workflow {}", self.config.show(&self.file(job).ok()?)))
    }
}
