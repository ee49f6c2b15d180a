//! Running a job on Render now.

use anyhow::{Result, bail, ensure};

use super::Render;
use super::api::Client;
use super::command::{is_plain_words, script_path};
use super::live::{Deployed, SYNC};
use crate::kit::inline::FORCE_VARIABLE;
use crate::model::Fault;
use crate::scheduler::Triggered;
use crate::spec::Job;
use crate::sys::Host;

impl Render {
    /// Whether a run of the job's service may be turned away.
    fn is_guarded(&self, job: &Job) -> bool {
        let first = self.job_services(job).ok().and_then(|all| all.into_iter().next());
        !job.is_attached()
            && first.is_some_and(|service| self.script(job, &service).is_ok_and(|script| script.guarded))
    }

    pub(super) fn cancellation(&self, job: &Job) -> Option<String> {
        let name = self.service_name(job);
        job.enabled.then(|| match self.is_guarded(job) {
            true => {
                format!("to pass its gate, it runs as a one-off job, even beside an active run of `{name}`")
            }
            false => format!("Render cancels any run of `{name}` that is active now"),
        })
    }

    pub(super) fn run_now(&self, host: &Host, job: &Job) -> Result<Triggered> {
        if !job.enabled {
            let message = format!("job `{}` is disabled, so its command on Render does nothing", job.name);
            bail!(Fault::new(message, "enable it, apply, and sync the Blueprint"));
        }
        let (name, client) = (self.service_name(job), Client::required(host)?);
        let services = client.services()?;
        let service = Deployed::new(&services).get(&name)?;
        ensure!(!service.is_suspended(), service.suspension());
        let removed = self.blueprint()?.removed_variables();
        let wanted = self.commands(job, &removed).remove(&name);
        let command = service.command().or(wanted.as_deref()).unwrap_or("").trim();
        let is_guarded = self.is_guarded(job);
        let may_be_guarded = command.contains(FORCE_VARIABLE) || script_path(command).is_some();
        let is_earlier = wanted.as_ref().is_some_and(|wanted| wanted != command);
        if is_earlier && (command.starts_with("echo schedplan:") || (may_be_guarded && !is_guarded)) {
            let message = format!("`{name}` has an earlier command on Render, which may turn this run away");
            bail!(Fault::new(message, SYNC));
        }
        let page = service.page();
        if !is_guarded {
            client.run(service)?;
            return Ok(Triggered::Started(format!("Render has started `{name}`. Follow it at {page}")));
        }
        // A run can't be given a variable, but a one-off job can be given a command. For Docker no shell reads it.
        let forced = match is_plain_words(command) {
            true => format!("env {FORCE_VARIABLE}=1 {command}"),
            false => format!("export {FORCE_VARIABLE}=1; {command}"),
        };
        let id = client.run_once(service, &forced)?;
        Ok(Triggered::Started(format!(
            "Render has started the one-off job {id} of `{name}`. Follow it at {page}"
        )))
    }
}
