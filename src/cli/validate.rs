//! `schedplan validate`.

use anyhow::Result;
use serde_json::json;

use super::{AMISS, Context, ERROR, FINE, Format};
use crate::model::Diagnostics;
use crate::plan;
use crate::report::diagnostics;
use crate::report::style::counted;

/// Report every fault in the spec, each with its line. No scheduler is read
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
    let (found, summary) = match examine(cx) {
        Ok(examined) => examined,
        Err(error) => (error.downcast().unwrap_or_else(|error| diagnostics::of_error(&error)), String::new()),
    };
    let errors = || found.iter().filter(|one| one.is_error());
    let warnings = || found.iter().filter(|one| !one.is_error());
    let valid = !found.has_errors();
    let verdict = if valid {
        format!("The spec is valid: {summary}.\n")
    } else {
        format!("The spec has {}.\n", counted(errors().count(), "error"))
    };
    match cx.flags.format {
        Format::Text if valid => cx.print(&verdict).map(|()| cx.warn(&found))?,
        Format::Text => super::context::tell(&(diagnostics::text(&found) + &verdict)),
        Format::Markdown => cx.print(&(verdict + &diagnostics::markdown(&found)))?,
        Format::Json => {
            let (errors, warnings) = (diagnostics::json(errors()), diagnostics::json(warnings()));
            cx.print_json(&json!({"version": 1, "valid": valid, "errors": errors, "warnings": warnings}))?;
        }
    }
    Ok(match valid {
        false => ERROR,
        true if args.strict && !found.is_empty() => AMISS,
        true => FINE,
    })
}

fn examine(cx: &Context) -> Result<(Diagnostics, String)> {
    let project = cx.load()?;
    let backends = cx.named_or_all(&project)?;
    let mut found = project.warnings_for(&backends);
    plan::compile(&cx.host, &backends, &mut found)?;
    // A backend that must be named may be meant for another machine.
    let mut together = backends.clone();
    together.retain(|it| it.is_default() || cx.names(&it.config.name));
    plan::check_together(&together, &mut found);
    Ok((
        found,
        format!("{} on {}", counted(project.spec.jobs.len(), "job"), counted(backends.len(), "backend")),
    ))
}
