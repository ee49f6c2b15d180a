//! What isn't ours and matters to a plan: hand-written jobs, and other owners' resources in the way.

use std::collections::HashSet;

use anyhow::{Result, bail};
use uzers::os::unix::UserExt;

use super::{Goal, Plan, Section};
use crate::model::{Code, Diagnostics, Fault, Foreign};
use crate::runner::Environment;
use crate::scheduler::Reach;
use crate::sys::Host;

impl Plan {
    /// Refuses a plan after which a job would run twice, or a working job would give way to a failing one.
    pub fn check_safety(&self, host: &Host, goal: Goal) -> Result<()> {
        let mut errors = Diagnostics::default();
        for section in &self.sections {
            match goal {
                Goal::Spec => section.check_duplicates()?,
                Goal::Adopting => section.check_secrets(host, &mut errors)?,
                Goal::Nothing => {}
            }
        }
        errors.check()?;
        errors.extend(self.sections.iter().flat_map(|section| section.doubles.iter().cloned()));
        Ok(errors.check()?)
    }
}

impl Section {
    pub(super) fn report_conflicts(&self, goal: Goal, diagnostics: &mut Diagnostics) {
        let Self { instance, observed, .. } = self;
        for leftover in observed.leftovers.iter().filter(|_| goal != Goal::Adopting) {
            let job = leftover.resource().and_then(|it| it.job.as_ref());
            diagnostics.push(leftover.warning(Code::Twin).at(instance.span_of(job)));
        }
        let rename = "give the job another `name` in its override";
        for Foreign { resource, owner } in &observed.foreign {
            let needs = format!("{} needs {}", resource.whose(&self.backend), resource.id);
            let span = instance.span_of(resource.job.as_ref());
            if let Some(marker) = owner {
                let (project, backend) = (&marker.project, &marker.backend);
                let is_ours = instance.config.is_of_project(marker);
                let (what, old) = if is_ours { ("backend", backend) } else { ("project", project) };
                let help = format!(
                    "if the {what} was renamed, give it `was: {old}`; otherwise {rename}; or, if that owner is gone, \
                     run `schedplan destroy --project {project} --backend {backend}`"
                );
                diagnostics.error(span, format!("{needs}, which belongs to {project}/{backend}"), help);
            } else if goal != Goal::Adopting {
                let help = format!("replace it with `schedplan apply --adopt`, or {rename}");
                diagnostics.warn(
                    span,
                    Code::InTheWay,
                    format!("{needs}, which schedplan didn't write"),
                    help,
                );
            }
        }
        let obstacles = observed.obstacles.iter().filter(|_| goal != Goal::Nothing);
        diagnostics.extend(obstacles.map(|fault| fault.clone().at(&instance.config.span)));
    }

    fn check_duplicates(&self) -> Result<()> {
        let mut jobs = self.observed.duplicates().filter_map(|it| self.instance.job(it.job.as_ref()?));
        let Some(job) = jobs.find(|job| job.enabled) else { return Ok(()) };
        let name = &job.name;
        let otherwise = if job.action.is_some() { "make the two commands differ" } else { "import it first" };
        bail!(Fault::new(
            format!("job `{name}` has a hand-written duplicate and would run twice, so nothing was written"),
            format!("add --adopt to remove the duplicate; if it is another job, {otherwise}"),
        ))
    }

    /// Only this machine's secrets can be seen from here.
    fn check_secrets(&self, host: &Host, diagnostics: &mut Diagnostics) -> Result<()> {
        let instance = &self.instance;
        let adopted: HashSet<_> = self.changes.iter().filter(|it| it.adopts).flat_map(|it| &it.job).collect();
        let Some(machine) = instance.machine().filter(|_| instance.reach == Reach::Machine) else {
            return Ok(());
        };
        for job in instance.config.jobs.iter().filter(|job| job.enabled && adopted.contains(&job.name)) {
            let Some(mut file) = machine.job_file(host, job)? else { continue };
            // For a job of the system's, `~` is the home of the account that runs it.
            let account =
                file.user(host).filter(|user| *user != host.user()).and_then(uzers::get_user_by_name);
            let at_home = file.env_file.as_deref().and_then(|it| it.strip_prefix("~/"));
            if let Some((account, rest)) = account.zip(at_home) {
                file.env_file = Some(account.home_dir().join(rest).to_string_lossy().into_owned());
            }
            let missing = Environment::of(host, &file).0.missing(&file).join(", ");
            if !missing.is_empty() {
                let (name, backend) = (&job.name, &self.backend);
                let message = format!(
                    "job `{name}` has no value for {missing}, so --adopt would replace a working job with a failing one"
                );
                let help = match &file.env_file {
                    Some(path) => format!("add a `NAME=value` line for each to {path}"),
                    None => format!(
                        "put a `NAME=value` line for each in a file, and name that in `env_file` on `{backend}`"
                    ),
                };
                diagnostics.error(&job.origin.span, message, help);
            }
        }
        Ok(())
    }
}
