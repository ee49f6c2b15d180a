//! What this machine's cron has of a backend: a deployed export, and the `PATH` that its lines get.

use std::path::Path;

use anyhow::Result;

use super::observe::Document;
use super::store::{Store, read_installed};
use super::{Crontab, Line, SYSTEM_FOLDER, Table, daemon};
use crate::model::{Marker, Observed, Resource};
use crate::runner::JobFile;
use crate::scheduler::{Finding, Machine};
use crate::spec::Job;
use crate::sys::{Host, fs};

/// What cron gives a line unless the table sets another.
const CRONS_PATH: &str = "/usr/bin:/bin";

impl Machine for Crontab {
    fn absent(&self, host: &Host) -> Option<String> {
        match &self.store {
            Store::User => {
                host.which("crontab").is_none().then(|| "there is no `crontab` command here".to_owned())
            }
            Store::System(path) => (!path.parent().is_some_and(Path::is_dir))
                .then(|| format!("there is no /{SYSTEM_FOLDER} here")),
            Store::Exported(_) => None,
        }
    }

    fn job_file(&self, host: &Host, job: &Job) -> Result<Option<JobFile>> {
        self.local.job_file(host, job)
    }

    fn deployed(&self, host: &Host) -> Result<Vec<Resource>> {
        self.local.with_job_files(host, self.copies(host)?)
    }

    fn plain_path(&self, host: &Host) -> Option<String> {
        Some(self.path_for_lines(host))
    }

    fn doctor(&self, host: &Host) -> Vec<Finding> {
        self.local.doctor(host, self, || {
            let entries = if self.local.installs() { self.installed(host) } else { self.copies(host) };
            let entries = entries.iter().flatten().filter(|entry| entry.job.is_some());
            vec![daemon::finding(host), self.local.clock_finding(host, entries)]
        })
    }
}

impl Crontab {
    /// Our entries in the table, without the job files.
    pub(super) fn installed(&self, host: &Host) -> Result<Vec<Resource>> {
        let (own, mut observed) = (self.store.read(host)?, Observed::default());
        self.documents(&own, &[])?.iter().try_for_each(|document| self.entries(document, &mut observed))?;
        Ok(observed.owned)
    }

    /// The tables of this machine's cron that an export may have been copied into.
    fn running_tables(&self, host: &Host) -> Result<Vec<Vec<u8>>> {
        if self.local.system {
            // No table has this name, so every one is its neighbour.
            let all = Store::System(host.system_path(SYSTEM_FOLDER).join(".none")).neighbours(host)?;
            return Ok(all.into_iter().map(|(_, bytes)| bytes).collect());
        }
        host.which("crontab").map(|_| read_installed(host)).into_iter().collect()
    }

    fn copies(&self, host: &Host) -> Result<Vec<Resource>> {
        let mut observed = Observed::default();
        if self.local.may_be_deployed(host) {
            for table in self.running_tables(host)?.iter().filter_map(|bytes| Table::parse(bytes, "").ok()) {
                self.entries(&Document { table, file: None, neighbour: None }, &mut observed)?;
            }
        }
        Ok(observed.owned)
    }

    /// The last `PATH` that is set above the backend's lines, or above where they would go.
    pub(super) fn path_for_lines(&self, host: &Host) -> String {
        let is_ours = |line: &str| Marker::parse(line).is_some_and(|it| it.has_owner_of(&self.owner));
        let text = |bytes: &Vec<u8>| fs::lossy(bytes).into_owned();
        let running = if self.local.installs() { Ok(Vec::new()) } else { self.running_tables(host) };
        let deployed = running.iter().flatten().map(text).find(|table| table.lines().any(is_ours));
        let table = deployed.or_else(|| self.store.read(host).as_ref().map(text).ok()).unwrap_or_default();
        let above = table.lines().take_while(|line| !is_ours(line)).map(|line| Line::parse(line, false));
        let paths =
            above.filter_map(|line| line.variable().filter(|it| it.0 == "PATH").map(|it| it.1.to_owned()));
        paths.last().unwrap_or_else(|| CRONS_PATH.to_owned())
    }
}
