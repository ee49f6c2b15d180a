//! Finding what jobs have left on this machine, with a spec or without.

use std::cell::LazyCell;

use anyhow::{Result, bail};

use super::Context;
use super::project::Project;
use crate::model::{Fault, Name, did_you_mean};
use crate::runner::{JobFile, RunRecords};
use crate::schedule::Zone;
use crate::schedulers::Instance;
use crate::spec::Job;

#[derive(clap::Args)]
pub struct Scope {
    /// Look at what this project has on this machine, with no spec
    #[arg(long, value_name = "NAME")]
    project: Option<Name>,
}

impl Scope {
    /// What another command needs to look at the same project.
    pub fn flag(&self) -> String {
        self.project.as_ref().map(|name| format!(" --project {name}")).unwrap_or_default()
    }
}

/// A project's jobs, each under each of its backends.
pub struct Survey {
    pub name: Name,
    pub project: Option<Project>,
    pub subjects: Vec<Subject>,
}

pub struct Subject {
    pub records: RunRecords,
    /// The job as the spec has it. None with no spec, or for a job that has left it.
    pub wanted: Option<JobFile>,
    /// Whether its backend goes through the runner. If not, only runs by hand leave a trail.
    pub has_runner: bool,
}

impl Subject {
    pub fn zone(&self) -> Zone {
        let file = self.records.installed.as_ref().or(self.wanted.as_ref());
        file.map_or_else(Zone::utc, |file| file.job.timing.zone.clone())
    }

    /// The job as the spec has it, or else as it is installed.
    pub fn job(&self) -> Option<&Job> {
        self.wanted.as_ref().or(self.records.installed.as_ref()).map(|file| &file.job)
    }
}

impl Context {
    /// Every job, or the one named, under the backends that `--backend` names.
    pub fn survey(&self, scope: Scope, only: Option<&str>) -> Result<Survey> {
        let (name, project) = match scope.project {
            Some(name) => (name, None),
            None => self.load().map(|project| (project.spec.project.clone(), Some(project)))?,
        };
        let (mut subjects, is_asked) = (Vec::new(), |job: &str| only.is_none_or(|name| job == name));
        for instance in project.as_ref().map_or(Ok(Vec::new()), |project| self.named_or_all(project))? {
            for job in instance.config.jobs.iter().filter(|job| is_asked(&job.name)) {
                let (file, has_runner) = self.job_file(instance, job)?;
                let records = RunRecords::of(&self.host, &file)?;
                subjects.push(Subject { records, wanted: Some(file), has_runner });
            }
        }
        let stored = RunRecords::all(&self.host, &name)?;
        if project.is_none() && stored.is_empty() {
            let help = "check the name, and run this as the user whom the jobs run as";
            bail!(Fault::new(format!("nothing of project `{name}` is on this machine"), help));
        }
        let in_spec = project.iter().flat_map(|project| &project.spec.jobs).map(|job| job.name.clone());
        let known: std::collections::BTreeSet<_> =
            in_spec.chain(stored.iter().map(|it| it.job.clone())).collect();
        for records in stored {
            if subjects.iter().any(|known| known.wanted.is_some() && known.records.takes_over(&records)) {
                continue;
            }
            match subjects.iter_mut().find(|known| known.records.is(&records.backend, &records.job)) {
                // An exported job may run as another user, whose state this one can read.
                Some(known) if known.records.installed.is_none() && records.installed.is_some() => {
                    known.records = records
                }
                None if self.allows(&records.backend) && is_asked(&records.job) => {
                    subjects.push(Subject { records, wanted: None, has_runner: true });
                }
                _ => {}
            }
        }
        for instance in project.iter().flat_map(|project| &project.backends) {
            self.expect_deployed(instance, &mut subjects);
        }
        match only {
            Some(job) if !known.iter().any(|known| **known == *job) => {
                let help = did_you_mean(job, known.iter().map(|name| &**name));
                bail!(Fault::new(format!("project `{name}` has no job `{job}`"), help))
            }
            Some(job) if subjects.is_empty() => bail!(not_on_these_backends(job)),
            _ => Ok(Survey { name, project, subjects }),
        }
    }

    /// An export that this machine's scheduler has is due to run, even if it never has.
    fn expect_deployed(&self, instance: &Instance, subjects: &mut [Subject]) {
        let config = &instance.config;
        let deployed = LazyCell::new(|| instance.deployed(&self.host));
        for Subject { records, wanted, .. } in
            subjects.iter_mut().filter(|it| it.records.backend == config.name)
        {
            let Some(file) = wanted.as_ref().filter(|_| records.installed.is_none()) else { continue };
            // Another user's records may be out of sight.
            if config.options_for(&file.job).text("user").is_none_or(|user| user.trim() == self.host.user()) {
                let name = file.file_name();
                let mut paths = deployed.iter().filter_map(|copy| copy.file.as_deref());
                paths
                    .find(|path| path.ends_with(&name))
                    .into_iter()
                    .for_each(|path| records.expect_from(path));
            }
        }
    }

    /// A job as it would run here, and whether its backend really uses the runner.
    pub fn job_file(&self, instance: &Instance, job: &Job) -> Result<(JobFile, bool)> {
        let config = &instance.config;
        let stand_in = || JobFile {
            version: JobFile::VERSION,
            project: config.project.clone(),
            backend: config.name.clone(),
            root: config.dir.clone(),
            env_file: None,
            clock: None,
            state: None,
            job: job.clone(),
        };
        let file = instance.machine().map_or(Ok(None), |machine| machine.job_file(&self.host, job))?;
        Ok(file.map_or_else(|| (stand_in(), false), |file| (file, true)))
    }
}

pub fn not_on_these_backends(job: &str) -> Fault {
    Fault::new(
        format!("job `{job}` isn't on the backend that you named"),
        "leave out --backend, or name another",
    )
}
