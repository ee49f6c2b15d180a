//! `schedplan trigger`.

use anyhow::{Result, bail};
use serde_json::json;

use super::project::{Project, names};
use super::{AMISS, Context, FINE, Format};
use crate::model::Fault;
use crate::report::style::printable;
use crate::scheduler::Triggered;
use crate::schedulers::Instance;
use crate::spec::Job;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan trigger crawler
  schedplan trigger crawler --backend render --yes

Render needs RENDER_API_KEY, and GitHub GITHUB_TOKEN. To run a job here, installed or not, use `schedplan run`.")]
pub struct Args {
    /// The job's name in the spec
    job: String,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let project = cx.load()?;
    let (instance, job) = choose(cx, &project, &args.job)?;
    if let Some(warning) = instance.backend.trigger_warning(job) {
        cx.note(&warning);
        if !cx.confirm(&format!("Run {} now?", job.name))? {
            cx.note("nothing was started");
            return Ok(AMISS);
        }
    }
    let (message, exit_code) = match instance.backend.trigger(&cx.host, job)? {
        Triggered::Started(message) => (message, None),
        Triggered::Ran(code) => (format!("`{}` ended with exit code {code}.", job.name), Some(code)),
    };
    if cx.flags.format == Format::Json {
        let (project, backend) = (&project.spec.project, &instance.config.name);
        cx.print_json(&json!({
            "version": 1, "project": project, "backend": backend, "job": job.name,
            "message": message, "exit_code": exit_code,
        }))?;
    } else {
        cx.print(&format!("{}\n", printable(&message)))?;
    }
    Ok(exit_code.unwrap_or(FINE))
}

/// The one backend to ask. Asking several would run the job twice.
fn choose<'a>(cx: &Context, project: &'a Project, name: &str) -> Result<(&'a Instance, &'a Job)> {
    project.spec.job(name)?;
    let runs_it = |instance: &&Instance| instance.job(name).is_some();
    let all: Vec<_> = project.backends.iter().filter(runs_it).collect();
    let mut chosen: Vec<_> = cx.chosen(project)?.into_iter().filter(runs_it).collect();
    if chosen.is_empty() && cx.flags.backends.is_empty() {
        chosen.clone_from(&all);
    }
    match cx.present(chosen)?.as_slice() {
        [only] if let Some(job) = only.job(name) => Ok((only, job)),
        [] => bail!(Fault::new(
            format!("no backend that is chosen and on this machine runs job `{name}`"),
            format!("it runs on: {}", names(&all))
        )),
        several => bail!(Fault::new(
            format!("job `{name}` runs on several backends: {}", names(several)),
            "name one with --backend"
        )),
    }
}
