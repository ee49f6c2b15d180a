//! What systemd says of the jobs, and starting one.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::manager::State;
use super::write::attached;
use super::{Systemd, Unit, name_of};
use crate::model::Fault;
use crate::scheduler::{Answer, HostedRun, Live, RunState, Triggered};
use crate::spec::Job;
use crate::sys::Host;

impl Live for Systemd {
    fn status(&self, host: &Host) -> Result<Answer> {
        let mut live = self.local.status(host, self, |resource| {
            let timer = Unit::parse(if name_of(resource).ends_with(".timer") { &resource.text } else { "" });
            timer.all("Timer", "OnCalendar").into_iter().map(str::to_owned).collect()
        })?;
        let Answer::Known(statuses) = &mut live else { return Ok(live) };
        let jobs = &self.local.config.jobs;
        let services: HashMap<_, _> =
            jobs.iter().map(|job| (&job.name, (self.service_of(job), attached(job).is_some()))).collect();
        let states = self.manager(host).show(services.values().map(|(name, _)| name.as_str()))?;
        let unit = if self.local.system { "--unit" } else { "--user-unit" };
        for status in statuses {
            let Some((service, is_attached)) = services.get(&status.job) else { continue };
            let Some(state) = states.get(service.as_str()) else { continue };

            // The runner's history tells the rest, and this is all that there is of a job that never reached it.
            let never_began =
                || state.get("ExecMainStatus").parse::<u8>().is_ok_and(|code| (200..=243).contains(&code));
            if state.get("ActiveState") == "failed" && (*is_attached || never_began()) {
                let message = format!("{service} failed ({})", state.get("Result"));
                status.problem(message, &format!("see `journalctl {unit} {service}`"));
            }
            if *is_attached {
                status.last = last_run(state);
                status.problems.extend(self.unloadable(service, state));
            }
        }
        Ok(live)
    }

    fn trigger(&self, host: &Host, job: &Job) -> Result<Triggered> {
        ensure!(self.local.installs(), self.local.not_installed(job));
        let (manager, service) = (self.manager(host), self.service_of(job));
        let running = manager.show([&*service])?.values().any(State::is_active);
        let help = format!("wait for it, or end it with `{} stop {service}`", self.systemctl());
        ensure!(!running, Fault::new(format!("{service} is running already"), help));
        if attached(job).is_some() {
            manager.start(&service)?;
            let status = format!("{} status {service}", self.systemctl());
            return Ok(Triggered::Started(format!("systemd starts {service}. See `{status}`.")));
        }
        self.local.request_run(host, job)?;
        manager.start(&service)?;
        Ok(self.local.started(job, &format!("systemd starts {service}")))
    }
}

impl Systemd {
    fn service_of(&self, job: &Job) -> String {
        attached(job).unwrap_or_else(|| format!("{}.service", self.local.config.resource_name(job)))
    }

    /// What is wrong with an attached service that systemd can't start.
    pub(super) fn unloadable(&self, service: &str, state: &State) -> Option<Fault> {
        (state.get("LoadState") != "loaded").then(|| {
            Fault::new(
                format!("systemd can't load {service}, which a job is attached to"),
                format!("check `attach` and `scope`; `{} status {service}` says more", self.systemctl()),
            )
        })
    }
}

fn last_run(state: &State) -> Option<HostedRun> {
    let started = DateTime::strptime("%a %F %T UTC", state.get("ExecMainStartTimestamp")).ok()?;
    let outcome = match state.get("Result") {
        _ if state.is_active() => RunState::Running,
        "success" => RunState::Ok,
        "timeout" => RunState::TimedOut,
        _ => RunState::Failed,
    };
    Some(HostedRun::new(Offset::UTC.to_timestamp(started).ok()?, outcome, None))
}
