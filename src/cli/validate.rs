//! `schedplan validate`.

use anyhow::Result;
use serde_json::json;

use super::context::tell;
use super::{AMISS, Context, ERROR, FINE, Format};
use crate::model::Diagnostics;
use crate::plan;
use crate::report::diagnostics;
use crate::report::style::counted;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan validate
  schedplan validate --file deploy/schedules.yaml --format json")]
pub struct Args {
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let (all, contents) = examine(cx).unwrap_or_else(|error| {
        (error.downcast().unwrap_or_else(|error| diagnostics::of_error(&error)), String::new())
    });
    let (errors, warnings): (Vec<_>, Vec<_>) = all.iter().partition(|one| one.is_error());
    let (verdict, code) = match errors.len() {
        0 => (
            format!("The spec is valid: {contents}.\n"),
            if args.strict && !all.is_empty() { AMISS } else { FINE },
        ),
        count => (format!("The spec has {}.\n", counted(count, "error")), ERROR),
    };
    match cx.flags.format {
        Format::Json => {
            let (errors, warnings) = (diagnostics::json(errors), diagnostics::json(warnings));
            cx.print_json(
                &json!({"version": 1, "valid": code != ERROR, "errors": errors, "warnings": warnings}),
            )?;
        }
        Format::Markdown => cx.print(&(verdict + &diagnostics::markdown(&all)))?,
        _ if code == ERROR => tell(&(diagnostics::text(&all) + &verdict)),
        _ => cx.print(&verdict).map(|()| cx.warn(&all))?,
    }
    Ok(code)
}

/// All that is wrong with a spec that loads, and what it holds.
fn examine(cx: &Context) -> Result<(Diagnostics, String)> {
    let project = cx.load()?;
    let backends = cx.named_or_all(&project)?;
    let mut diagnostics = project.warnings_for(&backends);
    plan::compile(&cx.host, &backends, &mut diagnostics)?;
    // A backend that must be named may be meant for another machine.
    let mut together = backends.clone();
    together.retain(|it| it.is_default() || cx.names(&it.config.name));
    plan::check_together(&together, &mut diagnostics);
    let (jobs, backends) = (counted(project.spec.jobs.len(), "job"), counted(backends.len(), "backend"));
    Ok((diagnostics, format!("{jobs} on {backends}")))
}
