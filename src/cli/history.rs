//! `schedplan history`.

use std::cmp::Reverse;

use anyhow::Result;
use serde_json::json;

use super::run_records::Scope;
use super::{Context, FINE, Format};
use crate::report::runs;

/// List what became of each of a job's slots on this machine
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan history crawler
  schedplan history crawler --count 100 --format json
  schedplan history crawler --project pynews    with no spec")]
pub struct Args {
    /// The job's name
    job: String,
    /// How many of the newest, 100000 at most
    #[arg(short = 'n', long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    count: u32,
    #[command(flatten)]
    scope: Scope,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let (survey, now, count) = (cx.survey(args.scope, Some(&args.job))?, cx.host.now(), args.count as usize);
    let mut all = Vec::new();
    for subject in &survey.subjects {
        let records = subject.records.records(now, count)?;
        all.extend(records.into_iter().map(|record| (&subject.records.backend, record, subject.zone())));
    }
    let several = all.first().is_some_and(|(first, ..)| all.iter().any(|(backend, ..)| backend != first));
    if several {
        all.sort_by_key(|(_, record, _)| Reverse(record.time()));
        all.truncate(count);
    }
    all.reverse();

    if cx.flags.format == Format::Json {
        let runs: Vec<_> =
            all.iter().map(|(backend, record, zone)| runs::json(backend, record, zone)).collect();
        cx.print_json(&json!({"version": 1, "project": survey.name, "job": args.job, "runs": runs}))?;
    } else if all.is_empty() {
        cx.print("No runs on this machine yet.\n")?;
    } else {
        let from = usize::from(!several);
        let rows = all.iter().map(|(backend, record, zone)| runs::row(backend, record, zone).split_off(from));
        cx.print_table(runs::HEADER.split_at(from).1, &rows.collect::<Vec<_>>())?;
    }
    for subject in survey.subjects.iter().filter(|subject| !subject.has_runner) {
        cx.note(&format!(
            "`{}` keeps no history here; `schedplan status` shows what it tells",
            subject.records.backend
        ));
    }
    Ok(FINE)
}
