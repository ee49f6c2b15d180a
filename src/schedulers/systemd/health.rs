//! What systemd says of the jobs, and what may keep it from running them.

use std::collections::{HashMap, HashSet};
use std::process::Command;

use anyhow::{Result, ensure};
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::manager::State;
use super::write::attached;
use super::{Systemd, Unit, name_of};
use crate::kit::local::{self, Concern};
use crate::model::{Code, Fault};
use crate::scheduler::{Answer, Finding, HostedRun, Live, RunState, Triggered};
use crate::spec::Job;
use crate::sys::Host;

impl Live for Systemd {
    fn status(&self, host: &Host) -> Result<Answer> {
        let mut live =
            self.local.status(host, self, |resource| match name_of(resource).ends_with(".timer") {
                true => Unit::parse(&resource.text)
                    .all("Timer", "OnCalendar")
                    .into_iter()
                    .map(str::to_owned)
                    .collect(),
                false => Vec::new(),
            })?;
        let Answer::Known(statuses) = &mut live else { return Ok(live) };
        let jobs = &self.local.config.jobs;
        let services: HashMap<_, _> =
            jobs.iter().map(|job| (&job.name, (self.service_of(job), attached(job).is_some()))).collect();
        let states =
            self.manager(host).show(&services.values().map(|(name, _)| name.as_str()).collect::<Vec<_>>())?;
        for status in statuses {
            let Some((service, is_attached)) = services.get(&status.job) else { continue };
            let Some(state) = states.get(service.as_str()) else { continue };
            let journal = format!(
                "see `journalctl {} {service}`",
                if self.local.system { "--unit" } else { "--user-unit" }
            );
            // The runner's history tells the rest, and this is all that there is of a job that never reached it.
            let never_began =
                || state.get("ExecMainStatus").parse::<u8>().is_ok_and(|code| (200..=243).contains(&code));
            if state.get("ActiveState") == "failed" && (*is_attached || never_began()) {
                status
                    .problems
                    .push(Fault::new(format!("{service} failed ({})", state.get("Result")), journal));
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
        let running = manager.show(&[&service])?.values().any(State::is_active);
        let help = format!("wait for it, or end it with `{} stop {service}`", self.systemctl());
        ensure!(!running, Fault::new(format!("{service} is running already"), help));
        if attached(job).is_some() {
            manager.start(&service)?;
            return Ok(Triggered::Started(format!(
                "systemd starts {service}. See `{} status {service}`.",
                self.systemctl()
            )));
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

    /// Linger, and the machine's data for each zone that a timer names.
    pub(super) fn concerns(&self, host: &Host, jobs: &[&Job]) -> Vec<Concern<'static>> {
        let mut seen = HashSet::new();
        let zones = jobs.iter().map(|job| &job.timing.zone).filter(|zone| seen.insert(zone.name()));
        let mut concerns: Vec<_> =
            zones.filter_map(|zone| local::clock::tzdata_concern(host, zone)).collect();
        if !self.local.system && !lingers(host) {
            let user = host.user();
            let message =
                format!("linger is off for {user}, so these timers run only while {user} is logged in");
            concerns.push(Concern::problem(
                Code::Linger,
                message,
                format!("run `loginctl enable-linger {user}`"),
            ));
        }
        concerns
    }

    pub(super) fn findings(&self, host: &Host) -> Vec<Finding> {
        let (manager, jobs) = (self.manager(host), self.local.enabled_jobs());
        let mut findings = vec![match manager.ping() {
            Ok(()) => Finding::Fine(format!(
                "{} systemd is running",
                if self.local.system { "the system's" } else { "this user's" }
            )),
            Err(error) => Finding::Problem(local::fault(error, "check that `systemctl status` works")),
        }];
        let concerns = self.concerns(host, &jobs);
        if concerns.is_empty() {
            let linger = if self.local.system { "" } else { "linger is on, and " };
            findings
                .push(Finding::Fine(format!("{linger}the machine's time-zone data agrees with schedplan's")));
        }
        findings.extend(concerns.into_iter().map(Concern::finding));

        let timers: Vec<_> =
            jobs.iter().map(|job| format!("{}.timer", self.local.config.resource_name(job))).collect();
        let services: Vec<_> = jobs.iter().filter_map(|job| attached(job)).collect();
        let asked: Vec<_> = timers.iter().chain(&services).map(String::as_str).collect();
        let states = manager.show(&asked).unwrap_or_default();
        let lost = services.iter().filter_map(|name| self.unloadable(name, states.get(name.as_str())?));
        findings.extend(lost.map(Finding::Problem));
        for timer in &timers {
            if let Some(paths) =
                states.get(timer.as_str()).map(|state| state.get("DropInPaths")).filter(|it| !it.is_empty())
            {
                let message = format!("{timer} is changed by {paths}, so it may not run as the spec says");
                findings.push(Finding::Doubt(Fault::new(
                    message,
                    "move those settings into the spec, and delete the file",
                )));
            }
        }
        findings
    }
}

fn lingers(host: &Host) -> bool {
    let user = host.user();
    let asked = || host.run_ok(Command::new("loginctl").args(["show-user", &user, "--property=Linger"]), b"");
    host.system_path("var/lib/systemd/linger").join(&user).exists()
        || asked().is_ok_and(|said| said.trim_ascii().ends_with(b"yes"))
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
