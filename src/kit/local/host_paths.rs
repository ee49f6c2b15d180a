//! Where things are on the machine that runs the jobs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};

use super::Local;
use crate::model::{Diagnostics, Fault, Name, Resource};
use crate::runner::{Clock, JobFile, State};
use crate::spec::Job;
use crate::sys::{Host, fs, threads};

const EXPORTED_BINARY: &str = "/usr/local/bin/schedplan";

/// An exported path may begin with `~`.
pub struct HostPaths<'a> {
    local: &'a Local,
    pub root: PathBuf,
    pub binary: PathBuf,
    /// The folder of the job files, here.
    pub(super) written_to: PathBuf,
    /// That folder, as the scheduler finds it.
    pub(super) read_from: PathBuf,
    /// This user's state folder for the project, if the jobs are installed as this user's.
    state: Option<PathBuf>,
}

impl Local {
    pub(super) fn job_folder(&self, host: &Host) -> Result<PathBuf> {
        self.job_folder_of(host, &self.config.project, &self.config.name)
    }

    /// The backend's folders of job files under the names in `was`, and last its own.
    pub(super) fn job_folders(&self, host: &Host) -> Result<Vec<PathBuf>> {
        let owners = self.config.lineage.owners(&self.config.project, &self.config.name);
        owners.into_iter().map(|(project, backend)| self.job_folder_of(host, project, backend)).collect()
    }

    fn job_folder_of(&self, host: &Host, project: &Name, backend: &Name) -> Result<PathBuf> {
        match &self.export {
            Some(folder) => Ok(folder.join(format!("jobs/{project}/{backend}"))),
            None if self.system => Ok(JobFile::system_folder(host, project).join(&**backend)),
            None => JobFile::live_folder(host, project, backend),
        }
    }

    pub fn paths(&self, host: &Host) -> Result<HostPaths<'_>> {
        let config = &self.config;
        let given = |key| {
            let path = config.options.text(key)?.trim();
            Some(match path {
                _ if !self.installs() => path.into(),
                "~" => config.resolve("~/"),
                _ if path.starts_with(['/', '~']) => config.resolve(path),
                _ => host.as_reached(&config.resolve(path)),
            })
        };
        let root = given("root").unwrap_or_else(|| host.as_reached(&config.dir));
        let binary = match given("binary") {
            Some(binary) => binary,
            None if self.installs() => host.this_program()?,
            None => EXPORTED_BINARY.into(),
        };
        let written_to = self.job_folder(host)?;
        // What lies outside the repository isn't deployed with it.
        let absolute = config.options.text("path").is_some_and(|path| path.trim().starts_with(['/', '~']));
        let read_from = if self.installs() || (absolute && !written_to.starts_with(&config.repository)) {
            written_to.clone()
        } else {
            fs::join(&root, fs::relative(&config.dir, &written_to))
        };
        for path in [&root, &binary, &read_from] {
            if path.to_str().is_none_or(|text| text.contains(char::is_control)) {
                let message = format!("a scheduler can't be given the path {path:?}");
                bail!(Fault::new(message, "use names that are UTF-8, with no control characters"));
            }
        }
        let state = (self.installs() && !self.system).then(|| host.state_dir(&config.project)).transpose()?;
        Ok(HostPaths { local: self, root, binary, written_to, read_from, state })
    }

    /// For each job, what `compile` makes of it, and its job file. `compile` also gives the clock on which
    /// the wake-ups depend.
    pub fn desired(
        &self,
        host: &Host,
        diagnostics: &mut Diagnostics,
        compile: impl Fn(&HostPaths, &Job) -> Result<(Vec<Resource>, Option<Clock>), Fault> + Sync,
    ) -> Vec<Resource> {
        if self.config.jobs.is_empty() {
            return Vec::new();
        }
        let paths = self.paths(host).map_err(|error| super::fault(error, "set `binary` on the backend"));
        let Some(paths) = diagnostics.take(paths, &self.config.span) else { return Vec::new() };
        if let Ok(clock) = self.clock(host) {
            crate::kit::host_date::warn(&self.config, host, &clock, diagnostics);
        }
        let shown = self.config.show(&paths.written_to);
        let of_job = |job: &Arc<Job>, diagnostics: &mut Diagnostics| {
            let (mut resources, clock) = compile(&paths, job).unwrap_or_else(|fault| {
                diagnostics.push(self.config.unschedulable(job, fault));
                (Vec::new(), None)
            });
            if self.uses_runner(job) {
                let file = JobFile { clock, ..paths.job_file(host, job) };
                let name = file.file_name();
                let (id, path) = ([&shown, "/", &name].concat(), paths.written_to.join(name));
                let text = diagnostics.take(file.render(), &job.origin.span);
                resources.extend(text.map(|text| Resource::new(id, Some(&job.name), Some(path), text)));
            }
            resources
        };
        threads::shared(&self.config.jobs, diagnostics, of_job).flatten().collect()
    }

    /// The job as the runner would get it on this machine. An exported one runs in the spec's folder.
    pub fn job_file(&self, host: &Host, job: &Job) -> Result<Option<JobFile>> {
        if !self.uses_runner(job) {
            return Ok(None);
        }
        let mut file = self.paths(host)?.job_file(host, job);
        if !self.installs() {
            file.root.clone_from(&self.config.dir);
        }
        Ok(Some(file))
    }
}

impl HostPaths<'_> {
    pub fn job_file(&self, host: &Host, job: &Job) -> JobFile {
        let (local, config) = (self.local, &self.local.config);
        let user = local.user(job).filter(|_| local.installs());
        let mut job = job.clone();
        let env_file = local.text(&job, "env_file").map(|path| self.past_links(path));
        for path in [&mut job.workdir, &mut job.log.path].into_iter().flatten() {
            *path = self.past_links(path);
        }
        JobFile {
            version: JobFile::VERSION,
            project: config.project.clone(),
            backend: config.name.clone(),
            root: self.root.clone(),
            env_file,
            clock: None,
            state: user.map(|user| State::system_folder(host, &config.project, user)).or(self.state.clone()),
            job,
        }
    }

    /// A path of the spec, made whole if its `..` leads out through a link in `root`: there it means the
    /// folder above the link's target, as it does to a shell's commands.
    pub fn past_links(&self, written: &str) -> String {
        let config = &self.local.config;
        let root = config.options.text("root").map_or(".", str::trim);
        let climbs = Path::new(written).is_relative() && Path::new(written).iter().any(|part| part == "..");
        if !climbs || root.starts_with(['/', '~']) || written.starts_with('~') {
            return written.to_owned();
        }
        let meant = fs::join(&config.resolve(root), written);
        let ups = fs::relative(&config.resolve(root), &meant).iter().take_while(|part| *part == "..").count();
        let above = |root: &Path| root.ancestors().nth(ups)?.canonicalize().ok();
        if above(&self.root) == above(&config.resolve(root)) {
            written.to_owned()
        } else {
            meant.display().to_string()
        }
    }

    /// Where the scheduler finds a job's file.
    pub fn job_path(&self, job: &Job) -> PathBuf {
        self.read_from.join([&job.name, ".json"].concat())
    }

    /// The program and arguments that wake the runner.
    pub fn wake_up(&self, job: &Job) -> [String; 3] {
        // `paths` has checked that these are UTF-8.
        let words = [&self.binary, Path::new("exec"), &self.job_path(job)];
        words.map(|word| word.to_str().unwrap_or_default().to_owned())
    }

    /// The project's state folder, for jobs that run as the user who installs them.
    pub fn user_state(&self) -> PathBuf {
        let usual = || Path::new("~/.local/state/schedplan").join(&*self.local.config.project);
        self.state.clone().unwrap_or_else(usual)
    }
}
