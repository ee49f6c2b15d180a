//! What is really deployed on Render: `status`, `trigger`, and services that a removed job left running.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use jiff::SignedDuration;

use super::Render;
use super::api::{Client, Event, KEY, Service};
use super::service::Wakes;
use crate::kit::files;
use crate::kit::inline::FORCE_VARIABLE;
use crate::model::{Fault, Leftover};
use crate::scheduler::{Answer, BackendConfig, LastRun, Live, Status, Triggered};
use crate::spec::Job;
use crate::sys::{Host, fs};

const HOUR: SignedDuration = SignedDuration::from_hours(1);
const SYNC: &str = "run `schedplan apply`, push, and sync the Blueprint in Render's dashboard";

/// Render's cron services by name. One key may see several workspaces.
struct Deployed<'a>(HashMap<&'a str, Vec<&'a Service>>);

impl<'a> Deployed<'a> {
    fn new(services: &'a [Service]) -> Self {
        let mut named = HashMap::<_, Vec<_>>::new();
        services.iter().for_each(|service| named.entry(service.name.as_str()).or_default().push(service));
        Self(named)
    }

    fn get(&self, name: &str) -> Result<&'a Service, Fault> {
        match self.0.get(name).map(Vec::as_slice) {
            Some([service]) => Ok(service),
            Some(_) => {
                let help = "give the backend a `name_prefix` that no other workspace uses";
                Err(Fault::new(format!("Render has several cron services named `{name}`"), help))
            }
            None => Err(Fault::new(format!("Render has no cron service `{name}`"), SYNC)),
        }
    }
}

impl Live for Render {
    fn status(&self, host: &Host) -> Result<Answer> {
        let Some(client) = Client::new(host)? else {
            return Ok(Answer::Unknown(format!("set {KEY} to ask Render")));
        };
        let services = client.services()?;
        let (deployed, mut all) = (Deployed::new(&services), Vec::new());
        for job in &self.config.jobs {
            let mut status = Status::new(&job.name);
            match deployed.get(&self.service_name(job)) {
                Ok(service) => self.describe(host, &client, job, service, &mut status)?,
                Err(fault) => status.problems.extend(job.enabled.then_some(fault)),
            }
            all.push(status);
        }
        Ok(Answer::Known(all))
    }

    fn trigger_warning(&self, job: &Job) -> Option<String> {
        let can_run = job.enabled && Wakes::of(job).is_ok_and(|wakes| wakes.are_exact());
        can_run.then(|| format!("Render cancels any run of `{}` that is active now", self.service_name(job)))
    }

    fn trigger(&self, host: &Host, job: &Job) -> Result<Triggered> {
        let (wakes, name) = (Wakes::of(job)?, self.service_name(job));
        if !job.enabled {
            let message = format!("job `{}` is disabled, so its command on Render does nothing", job.name);
            bail!(Fault::new(message, "enable it, apply, and sync the Blueprint"));
        }
        let turned_away = |by: &str| {
            let help = format!(
                "Render's API can't pass a variable to one run: in the dashboard, set {FORCE_VARIABLE}=1 on \
                 `{name}`, trigger a run, and remove the variable; or run it here with `schedplan run {}`",
                job.name
            );
            Fault::new(format!("{by} would turn this run away, so none was started"), help)
        };
        if !wakes.are_exact() {
            bail!(turned_away(&format!("the gate of job `{}`", job.name)));
        } else if is_paused(host, job) {
            bail!(turned_away(&format!("`start` or `except` of job `{}`", job.name)));
        }
        let client = Client::required(host)?;
        let services = client.services()?;
        let service = Deployed::new(&services).get(&name)?;
        if service.is_suspended() {
            bail!(Fault::new(format!("`{name}` is suspended on Render"), "resume it in Render's dashboard"));
        }
        let holds_back =
            |command: &str| command.contains(FORCE_VARIABLE) || command.starts_with("echo schedplan:");
        if service.command().is_some_and(holds_back) && !self.has_command(job, &wakes, service) {
            let message = format!("`{name}` has an earlier command on Render, which may turn this run away");
            bail!(Fault::new(message, SYNC));
        }
        client.run(service)?;
        let span = service.dashboard_url.as_deref().unwrap_or("Render's dashboard");
        Ok(Triggered::Started(format!("Render has started `{name}`. Follow it at {span}")))
    }

    /// Render keeps no marker, so these are told by their names and their repository.
    fn leftovers(&self, host: &Host) -> Result<Vec<Leftover>> {
        let client = Client::required(host)?;
        let mut declared: HashSet<_> = self.blueprint(fs::read(&self.file)?)?.names().into_iter().collect();
        declared.extend(self.config.jobs.iter().map(|job| self.service_name(job)));
        let services = client.services()?;
        let ours = services.iter().filter(|service| declared.contains(&service.name));
        let repositories: HashSet<_> = ours.map(|service| service.repo.clone()).collect();
        // A Blueprint beside ours may hold services with a longer prefix, such as `shop-staging-`.
        for (_, text) in files::scan(self.file.parent().unwrap_or(&self.file), &["yaml", "yml"])? {
            declared.extend(self.blueprint(Some(text.into_bytes())).iter().flat_map(|other| other.names()));
        }
        let is_stray = |service: &Service| {
            self.config.has_prefix(&service.name)
                && !service.is_suspended()
                && !declared.contains(&service.name)
                && (repositories.is_empty() || repositories.contains(&service.repo))
        };
        let stray = |service: Service| Leftover::stray(service.id, service.name, service.dashboard_url);
        Ok(services.into_iter().filter(is_stray).map(stray).collect())
    }

    fn stop(&self, host: &Host, leftover: &Leftover) -> Result<()> {
        Client::required(host)?.suspend(&leftover.id, &leftover.name)
    }
}

impl Render {
    fn describe(
        &self,
        host: &Host,
        client: &Client,
        job: &Job,
        service: &Service,
        into: &mut Status,
    ) -> Result<()> {
        let (wakes, name, schedule) = (Wakes::of(job)?, &service.name, &service.service_details.schedule);
        let expression = wakes.expression();
        into.deployed = Some(schedule.clone());
        if service.is_suspended() {
            into.facts.push(("suspended", true.into()));
            let fault =
                Fault::new(format!("`{name}` is suspended on Render"), "resume it in Render's dashboard");
            into.problems.extend(job.enabled.then_some(fault));
        } else if !schedule.split_whitespace().eq(expression.split(' ')) {
            let message = format!("Render runs `{name}` at `{schedule}`, but the spec gives `{expression}`");
            into.problems.push(Fault::new(message, SYNC));
        } else if !self.has_command(job, &wakes, service) {
            into.problems
                .push(Fault::new(format!("`{name}` has another command on Render than in the spec"), SYNC));
        }
        // Render lists only the past hour's events unless it is told where to begin.
        let second_last_slot = job.timing.slots_until(host.now()).nth(1).unwrap_or(host.now());
        let runs = runs(&client.events(service, second_last_slot)?, service);
        let last_success = || {
            let at = service.service_details.last_successful_run_at.filter(|_| wakes.are_exact())?;
            Some(LastRun { at: Some(at), outcome: "ok".to_owned(), link: service.dashboard_url.clone() })
        };
        let gated = !wakes.are_exact() || job.timing.filter.may_excuse();
        into.set_last(LastRun::among(job, runs, gated).or_else(last_success));
        Ok(())
    }

    /// False only if the deployed command is known not to be the spec's. The gate is part of it.
    fn has_command(&self, job: &Job, wakes: &Wakes, service: &Service) -> bool {
        let Some(deployed) = service.command().filter(|_| BackendConfig::attachment(job).is_none()) else {
            return true;
        };
        deployed.trim_end().ends_with(&format!("{}.sh", service.name))
            || self.script(job, wakes).is_ok_and(|script| script.text.trim() == deployed.trim())
    }
}

/// Whether `start` or `except` stops a run that begins now. Each reaches up to an hour past its border.
fn is_paused(host: &Host, job: &Job) -> bool {
    let now = host.now();
    [now, now.checked_sub(HOUR).unwrap_or(now)].into_iter().any(|instant| job.timing.is_paused(instant))
}

/// The runs that events tell of, each at its start if that is among them.
fn runs(events: &[Event], service: &Service) -> Vec<LastRun> {
    let mut runs = HashMap::<&str, LastRun>::new();
    for event in events.iter().filter(|event| event.kind.starts_with("cron_job_run_")) {
        let (at, link) = (Some(event.timestamp), service.dashboard_url.clone());
        let run = runs.entry(event.details["cronJobRunId"].as_str().unwrap_or(""));
        let run = run.or_insert(LastRun { at, outcome: "running".to_owned(), link });
        run.at = run.at.min(at);
        match event.details["status"].as_str() {
            Some("successful") => "ok",
            Some("unsuccessful") => LastRun::FAILED,
            Some("canceled") => "cancelled",
            _ => continue,
        }
        .clone_into(&mut run.outcome);
    }
    runs.into_values().collect()
}
