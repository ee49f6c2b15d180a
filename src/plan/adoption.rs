//! What must be settled before a plan may be applied beside, or in place of, hand-written jobs.

use std::collections::HashSet;

use anyhow::{Result, bail};
use uzers::os::unix::UserExt;

use super::{Goal, Plan, Section};
use crate::model::{Diagnostic, Diagnostics, Fault};
use crate::runner::Environment;
use crate::scheduler::Reach;
use crate::schedulers::Instance;
use crate::sys::Host;

/// Refuses a plan after which a job would run twice, or a working job would give way to a failing one.
pub fn check_adoption(host: &Host, plan: &Plan, backends: &[&Instance], goal: Goal) -> Result<()> {
    let mut diagnostics = Diagnostics::default();
    for (section, instance) in plan.sections.iter().zip(backends) {
        match goal {
            Goal::Spec => check_duplicates(section, instance)?,
            Goal::Adopting => check_secrets(host, section, instance, &mut diagnostics)?,
            Goal::Nothing => {}
        }
    }
    Ok(diagnostics.check()?)
}

fn check_duplicates(section: &Section, instance: &Instance) -> Result<()> {
    let mut jobs = section.observed.duplicates().filter_map(|it| instance.job(it.job.as_ref()?));
    if let Some(job) = jobs.find(|job| job.enabled) {
        let otherwise = if job.action.is_some() { "make the two commands differ" } else { "import it first" };
        bail!(Fault::new(
            format!(
                "job `{}` has a hand-written duplicate and would run twice, so nothing was written",
                job.name
            ),
            format!("add --adopt to remove the duplicate; if it is another job, {otherwise}"),
        ));
    }
    Ok(())
}

/// Only this machine's secrets can be seen from here.
fn check_secrets(
    host: &Host,
    section: &Section,
    instance: &Instance,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let adopted: HashSet<_> = section.changes.iter().filter(|it| it.adopts).flat_map(|it| &it.job).collect();
    let Some(machine) = instance.machine().filter(|_| instance.reach == Reach::Machine) else {
        return Ok(());
    };
    for job in instance.config.jobs.iter().filter(|job| job.enabled && adopted.contains(&job.name)) {
        let Some(mut file) = machine.job_file(host, job)? else { continue };
        // For a job of the system's, `~` is the home of the account that runs it.
        let account = file.user(host).filter(|user| *user != host.user()).and_then(uzers::get_user_by_name);
        if let Some((account, rest)) =
            account.zip(file.env_file.as_deref().and_then(|it| it.strip_prefix("~/")))
        {
            file.env_file = Some(account.home_dir().join(rest).to_string_lossy().into_owned());
        }
        let missing = Environment::of(host, &file).0.missing(&file).join(", ");
        if !missing.is_empty() {
            let message = format!(
                "job `{}` has no value for {missing}, so --adopt would replace a working job with a failing one",
                job.name
            );
            let help = match &file.env_file {
                Some(path) => format!("add a `NAME=value` line for each to {path}"),
                None => format!(
                    "put a `NAME=value` line for each in a file, and name that in `env_file` on `{}`",
                    file.backend
                ),
            };
            diagnostics.push(Diagnostic::error(message, help).at(&job.origin.span));
        }
    }
    Ok(())
}
