//! An export, on the machine where it is deployed.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{HostPaths, Local, folder};
use crate::kit::files;
use crate::model::{Fault, Marker, Resource};
use crate::runner::JobFile;
use crate::scheduler::{Finding, Machine};
use crate::sys::{Host, fs};

impl Local {
    /// Whether the backend's entries in this machine's scheduler would be copies of the export. They aren't
    /// if it installed them before it had a `path`.
    pub fn may_be_deployed(&self, host: &Host) -> bool {
        let (project, backend) = (&self.config.project, &self.config.name);
        let system = JobFile::system_folder(host, project).join(&**backend);
        let mut installed = JobFile::live_folder(host, project, backend).into_iter().chain([system]);
        !self.installs() && !installed.any(|folder| folder.is_dir())
    }

    /// The export's files that were copied or linked into a scheduler's folder, each under its original's id.
    pub fn copies_in(
        &self,
        host: &Host,
        scheduler: &Path,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Resource>> {
        let (config, mut copies) = (&self.config, Vec::new());
        let Some(export) = self.export.as_ref().filter(|_| self.may_be_deployed(host)) else {
            return Ok(copies);
        };
        for (path, bytes) in folder::scan(scheduler, wanted, |_| false)? {
            let text = files::normalised(&bytes);
            if let Some(marker) = Marker::find(&text)
                && config.owns(&marker)?
            {
                let id = config.show(&export.join(folder::name(&path)));
                copies.push(Resource::new(id, config.job_of(&marker).as_ref(), Some(path), text));
            }
        }
        Ok(copies)
    }

    /// Deployed entries, with the job files that they lead to.
    pub fn with_job_files(&self, host: &Host, mut copies: Vec<Resource>) -> Result<Vec<Resource>> {
        if !copies.is_empty() {
            let paths = self.paths(host)?;
            let originals = self.config.show(&paths.written_to);
            for (path, text) in files::scan(&paths.job_folder_here(host), &["json"])? {
                let id = format!("{originals}/{}", folder::name(&path));
                copies.push(Resource::new(id, None, Some(path), text));
            }
        }
        Ok(copies)
    }

    /// The `scheduler`'s own checks and those of the jobs, as far as the jobs are for this machine.
    pub fn doctor(
        &self,
        host: &Host,
        backend: &dyn Machine,
        scheduler: impl FnOnce() -> Vec<Finding>,
    ) -> Vec<Finding> {
        let is_here = |paths: HostPaths| {
            expanded(host, &paths.root).canonicalize().is_ok_and(|root| root == self.config.dir)
        };
        let mut findings = match backend.deployed(host) {
            _ if self.installs() => scheduler(),
            Ok(copies) if !copies.is_empty() => scheduler(),
            _ if !self.paths(host).is_ok_and(is_here) => return Vec::new(),
            Ok(_) => vec![Finding::Doubt(Fault::new(
                "the project is at its `root`, but this machine's scheduler doesn't have the export",
                "deploy it, unless the jobs are another user's, or a scheduler reads it where it lies",
            ))],
            Err(error) => vec![Finding::Doubt(super::fault(error, "mend that, and run this again"))],
        };
        findings.extend(self.job_findings(host, backend));
        findings
    }
}

impl HostPaths<'_> {
    /// The folder from which the scheduler of this machine would have the job files read.
    pub(super) fn job_folder_here(&self, host: &Host) -> PathBuf {
        expanded(host, &self.read_from)
    }
}

/// An exported path, with `~` as this user's home folder.
pub(super) fn expanded(host: &Host, path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), host.home()) {
        (Ok(rest), Ok(home)) => fs::join(&home, rest),
        _ => path.to_owned(),
    }
}
