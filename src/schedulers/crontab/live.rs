//! What cron has of the jobs, and running one now.

use std::process::Command;

use anyhow::{Result, ensure};

use super::{Crontab, Line};
use crate::model::Resource;
use crate::scheduler::{Answer, Live, Triggered};
use crate::spec::Job;
use crate::sys::Host;

impl Live for Crontab {
    fn status(&self, host: &Host) -> Result<Answer> {
        let mut live = self.local.status(host, self, |resource| {
            self.lines(resource).into_iter().map(|(fields, _)| fields).collect()
        })?;
        if let Answer::Known(statuses) = &mut live {
            for (status, job) in statuses.iter_mut().zip(&self.local.config.jobs) {
                if !self.local.uses_runner(job) {
                    status.facts.push(("runs", "not recorded, with `runner: false`".into()));
                }
            }
        }
        Ok(live)
    }

    /// Cron takes no requests, so this runs what its line would.
    fn trigger(&self, host: &Host, job: &Job) -> Result<Triggered> {
        ensure!(self.local.installs(), self.local.not_installed(job));
        if self.local.uses_runner(job) {
            return self.local.exec(host, job, "--force").map(Triggered::Ran);
        }
        let entry = self.installed(host)?.into_iter().find(|entry| entry.job.as_ref() == Some(&job.name));
        let line = entry.and_then(|entry| self.lines(&entry).into_iter().next());
        let (_, command) = line.ok_or_else(|| self.local.not_installed(job))?;
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", &command])
            .env_clear()
            .env("PATH", self.path_for_lines(host))
            .env("HOME", host.home()?);
        self.local.run_as_user(host, job, &mut shell).map(Triggered::Ran)
    }
}

impl Crontab {
    /// The schedule and command of each line in a resource.
    fn lines(&self, resource: &Resource) -> Vec<(String, String)> {
        let entries = resource.text.lines().filter_map(|text| Line::parse(text, self.local.system).entry());
        entries.map(|entry| (entry.schedule, entry.command)).collect()
    }
}
