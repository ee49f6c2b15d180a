//! `schedplan diff`.

use std::collections::HashMap;

use anyhow::Result;

use super::project::Project;
use super::{AMISS, Context, FINE};
use crate::model::Name;
use crate::plan::{self, Aim, Goal, Plan};
use crate::report::plan::{Runs, View};
use crate::scheduler::Reach;

const NEXT_RUNS: usize = 3;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan diff
  schedplan diff --summary
  schedplan diff --backend crontab --exit-code
  schedplan diff --base origin/main --format markdown")]
pub struct Args {
    /// Compare with this commit's spec, and not with the schedulers
    #[arg(long, value_name = "GIT_REF", conflicts_with = "adopt")]
    base: Option<String>,
    /// Exit with 1 if there are changes
    #[arg(long)]
    exit_code: bool,
    /// Show what `apply --adopt` would do
    #[arg(long)]
    adopt: bool,
    /// Show what `apply --prune` would do
    #[arg(long, conflicts_with = "base")]
    prune: bool,
    /// Say what changes, and leave the lines out
    #[arg(long)]
    summary: bool,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let project = cx.load()?;
    let plan = match &args.base {
        Some(revision) => against_commit(cx, &project, revision, !args.summary)?,
        None => {
            let goal = if args.adopt { Goal::Adopting } else { Goal::Spec };
            against_schedulers(cx, &project, Aim { goal, prune: args.prune }, !args.summary)?
        }
    };
    Ok(if args.exit_code && !plan.is_empty() { AMISS } else { FINE })
}

fn against_schedulers(cx: &Context, project: &Project, aim: Aim, lines: bool) -> Result<Plan> {
    let backends = cx.present(cx.chosen(project)?)?;
    let mut diagnostics = project.warnings_for(&backends);
    let plan = plan::make_for(&cx.host, &project.spec, &backends, aim, &mut diagnostics)?;
    let reach = [Reach::Repository, Reach::Machine];
    let notes = plan::warn_of_orphans(&cx.host, &plan, project, &reach, &mut diagnostics);
    cx.print_plan(&View { lines, ..View::new(&plan, &backends, &diagnostics) })?;
    notes.iter().for_each(|note| cx.note(note));
    cx.note_unchosen(project);
    cx.note_ended(&backends);
    Ok(plan)
}

fn against_commit(cx: &Context, project: &Project, revision: &str, lines: bool) -> Result<Plan> {
    let (host, base) = (&cx.host, Project::at(&cx.host, &project.spec, revision)?);
    // A reviewer sees every backend: nothing here needs the scheduler.
    let backends = cx.named_or_all(project)?;
    let earlier = base.iter().flat_map(|base| &base.backends);
    let earlier: Vec<_> = earlier.filter(|old| cx.allows(&old.config.name)).collect();
    let mut diagnostics = project.warnings_for(&backends);
    let plan = plan::against_base(host, &project.spec.project, &earlier, &backends, &mut diagnostics)?;

    let (now, mut runs) = (host.now(), HashMap::<(Name, Name), [Runs; 2]>::new());
    for (is_base, instances) in [(true, &earlier), (false, &backends)] {
        for instance in instances {
            // What was renamed is shown under its present name.
            let present = backends.iter().find(|new| is_base && plan::continues(new, instance));
            let config = &present.unwrap_or(instance).config;
            for job in &instance.config.jobs {
                let next =
                    job.runs_after(now).take(NEXT_RUNS).map(|instant| (instant, job.timing.zone.clone()));
                let [before, after] =
                    runs.entry((config.name.clone(), config.present_name(&job.name))).or_default();
                *(if is_base { before } else { after }) = next.collect();
            }
        }
    }
    cx.print_plan(&View {
        runs,
        lines,
        ..View::new(&plan, &[&earlier[..], &backends].concat(), &diagnostics)
    })?;
    cx.note_ended(&backends);
    Ok(plan)
}
