//! The layout of a project's state folder.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::Name;
use crate::sys::Host;

/// One user's state folder for one project.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State(PathBuf);

impl State {
    pub fn new(folder: PathBuf) -> Self {
        Self(folder)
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
        Ok(Self(if system.is_dir() { system } else { host.state_dir(project)? }))
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub(super) fn job_files(&self) -> PathBuf {
        self.0.join("jobs")
    }

    /// Holds a folder for each backend, and in it one for each job, with its ledger and history.
    pub(super) fn runs(&self) -> PathBuf {
        self.0.join("runs")
    }

    pub(super) fn runs_of(&self, backend: &Name, job: &Name) -> PathBuf {
        self.runs().join(&**backend).join(&**job)
    }

    pub(super) fn log(&self, job: &Name) -> PathBuf {
        self.0.join(format!("logs/{job}.log"))
    }

    pub(super) fn overlap_lock(&self, job: &Name) -> PathBuf {
        self.0.join(format!("locks/{job}.lock"))
    }

    pub fn failures(&self) -> PathBuf {
        self.0.join("failures.log")
    }
}
