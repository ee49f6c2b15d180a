//! What is really deployed on Render: each job's services, and those that placeholders stand for.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::api::{Client, KEY, Service};
use super::variables::Removed;
use super::{CronService, Render, command, placeholder, runs};
use crate::model::{Diagnostics, Fault, FoundBy, Leftover};
use crate::scheduler::{Answer, Live, Runs, Status, Triggered};
use crate::spec::Job;
use crate::sys::Host;
use command::command_of;

pub(super) const SYNC: &str = "run `schedplan apply`, push, and sync the Blueprint in Render's dashboard";

/// Render's cron services by name. One key may see several workspaces.
pub(super) struct Deployed<'a>(HashMap<&'a str, Vec<&'a Service>>);

impl<'a> Deployed<'a> {
    pub fn new(services: &'a [Service]) -> Self {
        let mut named = HashMap::<_, Vec<_>>::new();
        services.iter().for_each(|service| named.entry(service.name.as_str()).or_default().push(service));
        Self(named)
    }

    pub fn get(&self, name: &str) -> Result<&'a Service, Fault> {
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
            return Ok(Answer::lacking(KEY, "Render"));
        };
        let services = client.services()?;
        let (deployed, mut all) = (Deployed::new(&services), Vec::new());
        let removed = self.blueprint()?.removed_variables();
        for job in &self.config.jobs {
            let (mut status, mut there, mut schedules) = (Status::new(&job.name), Vec::new(), Vec::new());
            let (commands, wanted) = (self.commands(job, &removed), self.job_services(job)?);
            for wanted in &wanted {
                match deployed.get(&wanted.name) {
                    Ok(service) => {
                        schedules.push(&*service.service_details.schedule);
                        compare(job, wanted, commands.get(&wanted.name), service, &mut status);
                        status.problems.extend(runs::failed_build(&client, service)?);
                        there.push(service);
                    }
                    Err(fault) => status.problems.extend(job.enabled.then_some(fault)),
                }
            }
            status.deployed = (!schedules.is_empty()).then(|| schedules.join("; "));
            let place =
                there.iter().find_map(|it| it.dashboard_url.as_deref()).unwrap_or("Render's dashboard");
            let runs = runs::read(&client, job, &there, host.now(), 2)?;
            status.judge(job, &runs, host.now(), &format!("see its events at {place}"));
            all.push(status);
        }
        Ok(Answer::Known(all))
    }

    fn history(&self, host: &Host, job: &Job, count: usize) -> Result<Answer<Runs>> {
        let Some(client) = Client::new(host)? else {
            return Ok(Answer::lacking(KEY, "Render"));
        };
        let (services, wanted) = (client.services()?, self.job_services(job)?);
        let deployed = Deployed::new(&services);
        let there =
            wanted.iter().filter(|it| deployed.0.contains_key(&*it.name)).map(|it| deployed.get(&it.name));
        runs::read(&client, job, &there.collect::<Result<Vec<_>, _>>()?, host.now(), count).map(Answer::Known)
    }

    fn trigger_warning(&self, job: &Job) -> Option<String> {
        self.cancellation(job)
    }

    fn trigger(&self, host: &Host, job: &Job) -> Result<Triggered> {
        self.run_now(host, job)
    }

    /// The services that the Blueprint marks as ours and no job needs: placeholders, and those that await one.
    fn leftovers(&self, host: &Host) -> Result<Vec<Leftover>> {
        let client = Client::required(host)?;
        let wanted = self.config.jobs.iter().flat_map(|job| self.job_services(job)).flatten();
        let wanted: HashSet<_> = wanted.map(|service| service.name).collect();
        let marked = self.blueprint()?.marked();
        let names =
            marked.iter().filter(|(marker, _)| !marker.attached).filter_map(|(_, it)| it.text("name"));
        let services = client.services()?;
        let (deployed, mut left) = (Deployed::new(&services), Vec::new());
        for name in
            names.map(str::trim).filter(|name| !wanted.contains(*name) && deployed.0.contains_key(name))
        {
            let service = deployed.get(name)?;
            left.extend((!service.is_suspended()).then(|| Leftover {
                id: service.id.clone(),
                name: service.name.clone(),
                link: service.dashboard_url.clone(),
                found_by: FoundBy::Placeholder {
                    is_deployed: service.command().is_some_and(|it| it.trim() == command::STOPPED),
                },
            }));
        }
        Ok(left)
    }

    fn stop(&self, host: &Host, leftover: &Leftover) -> Result<()> {
        Client::required(host)?.suspend(&leftover.id, &leftover.name)
    }
}

impl Render {
    /// The command that each of a job's services should have, by its name. An attached service has none of ours.
    pub(super) fn commands(&self, job: &Job, removed: &Removed) -> HashMap<String, String> {
        let resources = self.resources(job, removed, &mut Diagnostics::default()).unwrap_or_default();
        let services = resources.into_iter().filter(|it| it.file.as_ref() == Some(&self.file));
        services
            .filter_map(|it| Some((it.id.clone(), command_of(&placeholder::settings(&it)?).to_owned())))
            .collect()
    }
}

fn compare(job: &Job, wanted: &CronService, command: Option<&String>, service: &Service, into: &mut Status) {
    let (name, schedule, expression) =
        (&service.name, &service.service_details.schedule, wanted.expression());
    if service.is_suspended() {
        into.facts.push(("suspended", true.into()));
        into.problems.extend(job.enabled.then(|| service.suspension()));
    } else if !schedule.split_whitespace().eq(expression.split(' ')) {
        let message = format!("Render runs `{name}` at `{schedule}`, but the spec gives `{expression}`");
        into.problem(message, SYNC);
    } else if service.command().zip(command).is_some_and(|(deployed, command)| deployed.trim() != command) {
        into.problem(format!("`{name}` has another command on Render than in the spec"), SYNC);
    }
}
