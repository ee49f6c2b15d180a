//! What launchd has of the jobs, and starting one.

use anyhow::{Result, ensure};

use super::domain::Domain;
use super::read::Agent;
use super::write::abridged;
use super::{ENDING, Launchd};
use crate::scheduler::{Answer, Live, Triggered};
use crate::spec::Job;
use crate::sys::Host;

impl Live for Launchd {
    fn status(&self, host: &Host) -> Result<Answer> {
        self.local.status(host, self, |resource| {
            let agent = Agent::parse(resource.text.as_bytes()).filter(|_| resource.id.ends_with(ENDING));
            abridged(&agent.map(|agent| agent.wake_ups()).unwrap_or_default())
        })
    }

    fn trigger(&self, host: &Host, job: &Job) -> Result<Triggered> {
        let (domain, label) = (Domain(host), self.local.config.resource_name(job));
        ensure!(self.local.installs() && domain.is_loaded(&label)?, self.local.not_installed(job));
        self.local.request_run(host, job)?;
        domain.start(&label)?;
        Ok(self.local.started(job, &format!("launchd starts {label}, unless it is running already")))
    }
}
