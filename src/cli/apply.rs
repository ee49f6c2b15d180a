//! `schedplan apply`, and the steps that `destroy` shares with it.

use std::mem::ManuallyDrop;

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use serde_json::json;

use super::context::tell;
use super::{AMISS, Context, ERROR, FINE, Format};
use crate::model::{Diagnostics, Fault, Name};
use crate::plan::{self, Aim, Counts, Goal, Lock, Plan, Progress};
use crate::report;
use crate::report::plan::View;
use crate::report::style::{GREEN, paint};
use crate::scheduler::Reach;
use crate::schedulers::Instance;
use crate::spec::Spec;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan apply
  schedplan apply --backend render --yes
  schedplan apply --adopt            after `import`: replace the hand-written jobs")]
pub struct Args {
    /// Take over what is in the way or was applied from another folder, and remove hand-written duplicates
    #[arg(long)]
    adopt: bool,
    /// Drop the placeholders that stop removed jobs, once they are committed and deployed
    #[arg(long)]
    prune: bool,
    /// Say what changes, and leave the lines out
    #[arg(long)]
    summary: bool,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    // The process ends soon, which frees a large project and its plan faster than dropping them does.
    let project = ManuallyDrop::new(cx.load()?);
    let backends = cx.present(cx.chosen(&project)?)?;
    cx.note_unchosen(&project);
    cx.note_ended(&backends);
    let aim = Aim { goal: if args.adopt { Goal::Adopting } else { Goal::Spec }, prune: args.prune };
    let owner = Owner::Spec { spec: &project.spec, adopt: args.adopt };
    reconcile(cx, owner, &backends, aim, project.warnings_for(&backends), !args.summary)
}

/// Whose resources a command changes.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    /// With `adopt`, also those that another checkout has installed.
    Spec { spec: &'a Spec, adopt: bool },
    /// A project by name, wherever it was applied from.
    Project(&'a Name),
}

/// Plans, shows, asks and applies.
pub fn reconcile(
    cx: &Context,
    owner: Owner,
    backends: &[&Instance],
    aim @ Aim { goal, .. }: Aim,
    mut diagnostics: Diagnostics,
    lines: bool,
) -> Result<u8> {
    let lock = || Lock::take(&cx.host, || cx.note("waiting for another schedplan to finish"));
    // With no question to ask, applies queue up before they read. Nobody waits behind a prompt.
    let held = cx.flags.yes.then(lock).transpose()?;
    let plan = ManuallyDrop::new(match owner {
        Owner::Spec { spec, .. } => plan::make_for(&cx.host, spec, backends, aim, &mut diagnostics)?,
        Owner::Project(name) => plan::make(&cx.host, name, None, backends, aim, &mut diagnostics)?,
    });
    if let Owner::Spec { spec, adopt: false } = owner {
        plan.check_namesakes(&cx.host, &spec.path)?;
    }
    let view = View { lines, ..View::new(&plan, backends, &diagnostics) };
    let as_json = cx.flags.format == Format::Json;
    if !as_json {
        cx.print_plan(&view)?;
    } else if cx.flags.yes {
        cx.warn(&diagnostics);
    } else {
        tell(&report::plan::text(&view));
        cx.warn(&diagnostics);
    }

    let mut progress = Progress::default();
    let outcome = (|| {
        plan.check_safety(&cx.host, goal)?;
        if plan.is_empty() {
            return Ok(FINE);
        }
        let in_the_way = "something that schedplan didn't write is in the way, so nothing was written";
        ensure!(
            goal == Goal::Adopting || !plan.adopts(),
            Fault::new(in_the_way, "add --adopt to replace it")
        );
        if !cx.confirm(if goal == Goal::Nothing { "Remove these?" } else { "Apply these changes?" })? {
            cx.note("nothing was written");
            return Ok(AMISS);
        }
        let held = held.map_or_else(lock, Ok)?;
        let bar = progress_bar(&plan);
        let applied = plan.apply(&cx.host, &held, &mut progress, &|| bar.inc(1));
        bar.finish_and_clear();
        Ok(applied.map_or_else(|error| failed(cx, &error, &plan, &progress), |()| FINE))
    })();

    let applied = matches!(outcome, Ok(FINE));
    if let (true, Owner::Spec { spec, adopt }) = (applied, owner) {
        plan.note_checkout(&cx.host, &spec.path, adopt);
    }
    let backup = progress.backup.as_deref().filter(|_| progress.began());
    if as_json {
        let mut value = report::plan::json(&view);
        value["applied"] = json!(applied);
        value["backup"] = json!(backup.map(|folder| folder.to_string_lossy()));
        cx.print_json(&value)?;
    } else if applied && !plan.is_empty() {
        let Counts { add, change, remove } = plan.counts();
        let line = format!("Applied: {add} added, {change} changed, {remove} removed.");
        let line =
            if cx.flags.format == Format::Text { paint(GREEN.bold(), line) } else { format!("\n{line}") };
        cx.print(&(line + "\n"))?;
    }
    if let Some(folder) = backup {
        cx.note(&format!("what was there before is kept in {}", cx.host.show(folder)));
    }
    outcome
}

fn failed(cx: &Context, error: &anyhow::Error, plan: &Plan, progress: &Progress) -> u8 {
    cx.warn_of(error);
    tell(&report::plan::progress(plan, progress));
    ERROR
}

/// Shown on a terminal, where changes go over the network.
fn progress_bar(plan: &Plan) -> ProgressBar {
    let slow = plan.changed().any(|section| section.instance.reach == Reach::Remote);
    let count = plan.changed().map(|section| section.changes.len() as u64).sum();
    if slow { ProgressBar::new(count) } else { ProgressBar::hidden() }
}
