//! The layout of a project's state folder.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::Name;
use crate::sys::Host;

/// One user's state folder for one project.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    folder: PathBuf,
    /// Where the records of one stage are: the folder itself, for jobs with no stage.
    records: PathBuf,
}

impl State {
    pub fn new(folder: PathBuf) -> Self {
        Self { records: folder.clone(), folder }
    }

    /// The same folder, with the ledgers, history, logs and locks of a stage.
    pub(super) fn in_stage(self, stage: Option<&Name>) -> Self {
        Self { records: stage.map_or_else(|| self.folder.clone(), |it| self.stages().join(&**it)), ..self }
    }

    /// Holds a folder for each stage.
    pub(super) fn stages(&self) -> PathBuf {
        self.folder.join("stages")
    }

    /// The place under `/var/lib` for a user whose home folder is missing or out of reach.
    pub fn system_name(project: &Name, user: &str) -> String {
        format!("schedplan/{project}/{user}")
    }

    /// That place on this machine.
    pub fn system_folder(host: &Host, project: &Name, user: &str) -> PathBuf {
        host.system_path("var/lib").join(Self::system_name(project, user))
    }

    /// The system's folder if someone has made it, else the user's own.
    pub(super) fn of_this_user(host: &Host, project: &Name) -> Result<Self> {
        let system = Self::system_folder(host, project, &host.user());
        Ok(Self::new(if system.is_dir() { system } else { host.state_dir(project)? }))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn job_files(&self) -> PathBuf {
        self.folder.join("jobs")
    }

    /// Holds a folder for each backend, and in it one for each job, with its ledger and history.
    pub(super) fn runs(&self) -> PathBuf {
        self.records.join("runs")
    }

    pub(super) fn runs_of(&self, backend: &Name, job: &Name) -> PathBuf {
        self.runs().join(&**backend).join(&**job)
    }

    pub(super) fn log(&self, job: &Name) -> PathBuf {
        self.records.join(format!("logs/{job}.log"))
    }

    pub(super) fn overlap_lock(&self, job: &Name) -> PathBuf {
        self.records.join(format!("locks/{job}.lock"))
    }

    pub fn failures(&self) -> PathBuf {
        self.records.join("failures.log")
    }
}
