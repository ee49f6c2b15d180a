//! `schedplan check`.

use std::mem::ManuallyDrop;

use anyhow::Result;

use super::project::names;
use super::{AMISS, Context, FINE};
use crate::model::{Diagnostic, Diagnostics};
use crate::plan::{self, Goal, Plan, Verb};
use crate::report::diagnostics;
use crate::report::plan::View;
use crate::scheduler::Reach;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan check
  schedplan check --strict
  schedplan check --backend crontab    check this machine's crontab")]
pub struct Args {
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Say what changes, and leave the lines out
    #[arg(long)]
    summary: bool,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    check(cx, &args).inspect_err(|error| annotate(cx, &diagnostics::of_error(error)))
}

fn check(cx: &Context, args: &Args) -> Result<u8> {
    // Left for the end of the process to free, as in `apply`.
    let project = ManuallyDrop::new(cx.load()?);
    let in_reach = |reach| reach == Reach::Repository || !cx.flags.backends.is_empty();
    let (chosen, live): (Vec<_>, Vec<_>) =
        cx.chosen(&project)?.into_iter().partition(|it| in_reach(it.reach));
    let backends = cx.present(chosen)?;
    let mut diagnostics = project.warnings_for(&backends);

    // The others aren't looked at, but a spec that they can't compile is faulty all the same.
    let mut elsewhere = Diagnostics::default();
    plan::compile(&cx.host, &live, &mut elsewhere)?;
    diagnostics.extend(elsewhere.into_iter().filter(Diagnostic::is_error));

    let plan =
        ManuallyDrop::new(plan::make_for(&cx.host, &project.spec, &backends, Goal::Spec, &mut diagnostics)?);
    let reach: Vec<_> = backends.iter().map(|it| it.reach).chain([Reach::Repository]).collect();
    let notes = plan::warn_of_orphans(&cx.host, &plan, &project, &reach, &mut diagnostics);
    let mend = (!plan.is_empty()).then(|| mend(cx, &plan));
    let view = View::new(&plan, &backends, &diagnostics);
    cx.print_plan(&View { mend: mend.clone(), lines: !args.summary, ..view })?;
    notes.iter().for_each(|note| cx.note(note));
    if !live.is_empty() {
        cx.note(&format!("not in the repository, so checked only when --backend names it: {}", names(&live)));
    }
    cx.note_unchosen(&project);
    cx.note_ended(&backends);

    let warned = args.strict && !diagnostics.is_empty();
    if warned {
        cx.note("--strict fails on warnings");
    }
    diagnostics.extend(drift(&plan, mend.as_deref().unwrap_or("")));
    annotate(cx, &diagnostics);
    Ok(if plan.is_empty() && !warned { FINE } else { AMISS })
}

fn mend(cx: &Context, plan: &Plan) -> String {
    let backends: String = plan.changed().map(|section| format!(" --backend {}", section.backend)).collect();
    cx.command_line(&format!("apply{backends}{}", if plan.adopts() { " --adopt" } else { "" }))
}

/// An error at each job that has drifted.
fn drift(plan: &Plan, mend: &str) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for section in &plan.sections {
        for change in section.jobs() {
            let what = match change.job {
                Some(job) => format!("job `{job}`"),
                None => format!("backend `{}`", section.backend),
            };
            let state = match change.verb {
                Verb::Add => "is missing from",
                Verb::Change => "differs from the spec in",
                Verb::Remove => "is gone from the spec, but still in",
            };
            let error =
                Diagnostic::error(format!("{what} {state} {}", section.location), format!("run `{mend}`"));
            errors.push(error.at(section.instance.span_of(change.job)));
        }
    }
    errors
}

/// On GitHub Actions, marks the lines in the pull request.
fn annotate(cx: &Context, all: &Diagnostics) {
    cx.annotate(|| diagnostics::annotations(all, |name| cx.path_from_top(name)));
}
