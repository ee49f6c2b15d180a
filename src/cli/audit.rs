//! `schedplan audit`.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueHint;

use super::import::Reading;
use super::{AMISS, Context, FINE, Format};
use crate::lint::{Audit, Auditor, Finding, Listed};
use crate::report::style::printable;
use crate::report::{audit, diagnostics};
use crate::scan;
use crate::schedule::Zone;
use crate::scheduler::host_zone;
use crate::sys::shell::quote;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan audit                    everything under this folder
  schedplan audit crontab            this user's installed crontab
  schedplan audit .github deploy --timezone Asia/Seoul
  schedplan audit --format sarif > audit.sarif

It exits with 1 if there are findings. A comment `schedplan: ignore CODE` silences one on its line or the next.")]
pub struct Args {
    /// Files and folders, or `crontab` for the installed one [default: this folder]
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// Show next runs in this zone [default: yours]
    #[arg(long, value_name = "ZONE")]
    timezone: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let own =
        || cx.host.var("TZ").and_then(|it| Zone::named(it.trim_start_matches(':'))).or(host_zone(&cx.host));
    let reader =
        args.timezone.as_deref().map(Zone::parse).transpose()?.or_else(own).unwrap_or_else(Zone::utc);
    let hints = args.reading.hints()?;
    let audit = Auditor::new(&cx.host, hints.clock).paths(&args.paths, hints.file_type)?;
    audit.notes.iter().for_each(|note| cx.note(note));
    let from_top = |name: &str| cx.path_from_top(name);
    let annotation = |it: &Finding| diagnostics::annotation(&it.diagnostic, Some(it.code.as_str()), from_top);
    cx.annotate(|| audit.findings.iter().map(annotation).collect());
    match cx.flags.format {
        Format::Sarif => cx.print_json(&audit::sarif(&audit.findings, from_top))?,
        Format::Json => cx.print_json(&audit::json(&audit))?,
        format => cx.print(&(audit::drawn(&audit, &reader, format) + &next_step(&audit, &args.paths)))?,
    }
    Ok(if audit.findings.is_empty() { FINE } else { AMISS })
}

fn next_step(audit: &Audit, paths: &[PathBuf]) -> String {
    let can_be_imported = |it: &Listed| it.entry.marker.is_none() && it.scheduler.backend.is_some();
    if audit.schedules.iter().any(can_be_imported) {
        let words: String = paths.iter().map(|path| format!(" {}", quote(&path.to_string_lossy()))).collect();
        let words = printable(&words);
        format!(
            "Next: `schedplan import{words}` writes a spec from them, with times in your own zone, and keeps them right.\n"
        )
    } else if audit.schedules.iter().any(|it| it.entry.marker.is_some()) {
        "Next: `schedplan check` holds those from a spec to it.\n".to_owned()
    } else if audit.schedules.is_empty() && audit.findings.is_empty() && paths.is_empty() {
        scan::installed()
            .map(|name| format!("Next: `schedplan audit {name}` reads the installed one.\n"))
            .collect()
    } else {
        String::new()
    }
}
