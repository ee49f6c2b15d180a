//! `schedplan list`.

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::selection::Selection;
use super::{Context, FINE, Format};
use crate::report::style::{local_and_utc, printable, wall_time};
use crate::report::table::Table;
use crate::report::timed::Timed;

const HEADER: [&str; 6] = ["Job", "Owner", "Schedule", "Backends", "Next", "Tags"];

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan list
  schedplan list --owner data --tag billing
  schedplan list --format markdown > JOBS.md")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let (project, now) = (cx.load()?, cx.host.now());
    let jobs = args.selection.jobs(cx, &project)?;
    if cx.flags.format == Format::Json {
        let jobs: Vec<_> = jobs.iter().map(|timed| as_json(timed, now)).collect();
        cx.print_json(&json!({"version": 1, "project": project.spec.project, "jobs": jobs}))?;
    } else {
        let table = Table::new(&HEADER, jobs.iter().map(|timed| row(timed, now))).optional("Tags");
        cx.print(&table.drawn_or(cx.flags.format, "No jobs.\n"))?;
    }
    Ok(FINE)
}

fn row(Timed { job, backends, .. }: &Timed, now: Timestamp) -> [String; 6] {
    let next = match job.runs_after(now).next() {
        Some(at) => wall_time(at, &job.timing.zone),
        None if !job.enabled => "disabled".to_owned(),
        None if job.timing.has_ended(now) => "ended".to_owned(),
        None => "-".to_owned(),
    };
    let owner = job.owner.as_deref().unwrap_or("-").to_owned();
    [job.name.to_string(), owner, job.timing.brief(), backends.join(", "), next, job.tags.join(", ")]
        .map(|cell| printable(&cell).into_owned())
}

fn as_json(Timed { job, backends, .. }: &Timed, now: Timestamp) -> Value {
    let (zone, place) = (&job.timing.zone, job.origin.span.line());
    json!({
        "job": job.name,
        "owner": job.owner,
        "tags": job.tags,
        "description": job.description,
        "schedule": job.timing.brief(),
        "timezone": zone,
        "backends": backends,
        "enabled": job.enabled,
        "next": job.runs_after(now).next().map(|at| local_and_utc(at, zone)),
        "file": place.map(|(file, _)| file),
        "line": place.map(|(_, line)| line),
    })
}
