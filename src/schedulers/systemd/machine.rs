//! Whether this machine's systemd will run the jobs.

use std::collections::HashSet;
use std::process::Command;

use anyhow::Result;

use super::manager::unit_folder;
use super::write::attached;
use super::{Systemd, name_of, observe};
use crate::kit::local::{self, Concern};
use crate::model::{Code, Fault, Resource};
use crate::runner::JobFile;
use crate::scheduler::{Finding, Machine};
use crate::spec::Job;
use crate::sys::Host;

impl Machine for Systemd {
    fn absent(&self, host: &Host) -> Option<String> {
        if !self.local.installs() {
            None
        } else if host.which("systemctl").is_none() {
            Some("there is no `systemctl` here".to_owned())
        } else {
            self.manager(host).is_offline().then(|| "this machine wasn't booted with systemd".to_owned())
        }
    }

    fn job_file(&self, host: &Host, job: &Job) -> Result<Option<JobFile>> {
        self.local.job_file(host, job)
    }

    fn deployed(&self, host: &Host) -> Result<Vec<Resource>> {
        let mut copies =
            self.local.copies_in(host, &unit_folder(host, self.local.system)?, observe::is_unit)?;
        let names: Vec<_> = copies.iter().map(|copy| name_of(copy).to_owned()).collect();
        // A manager that doesn't answer is a finding of its own.
        let states = self.manager(host).show(names.iter().map(String::as_str)).unwrap_or_default();
        for (copy, name) in copies.iter_mut().zip(&names) {
            copy.defect = states.get(name.as_str()).and_then(|state| state.defect(copy, false));
        }
        self.local.with_job_files(host, copies)
    }

    fn doctor(&self, host: &Host) -> Vec<Finding> {
        self.local.doctor(host, self, || self.findings(host))
    }
}

impl Systemd {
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
            let help = format!("run `loginctl enable-linger {user}`");
            concerns.push(Concern::problem(Code::Linger, message, help));
        }
        concerns
    }

    fn findings(&self, host: &Host) -> Vec<Finding> {
        let (manager, jobs) = (self.manager(host), self.local.enabled_jobs());
        let whose = if self.local.system { "the system's" } else { "this user's" };
        let mut findings = vec![match manager.ping() {
            Ok(()) => Finding::Fine(format!("{whose} systemd is running")),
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
        let states = manager.show(timers.iter().chain(&services).map(String::as_str)).unwrap_or_default();
        let lost = services.iter().filter_map(|name| self.unloadable(name, states.get(name.as_str())?));
        findings.extend(lost.map(Finding::Problem));
        for timer in &timers {
            let paths = states.get(timer.as_str()).map_or("", |state| state.get("DropInPaths"));
            if !paths.is_empty() {
                let message = format!("{timer} is changed by {paths}, so it may not run as the spec says");
                let help = "move those settings into the spec, and delete the file";
                findings.push(Finding::Doubt(Fault::new(message, help)));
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
