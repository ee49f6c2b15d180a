//! `schedplan history`.

use std::cmp::Reverse;

use anyhow::Result;
use serde_json::json;

use super::run_records::Scope;
use super::{Context, ERROR, FINE, Format};
use crate::report::history::{HEADER, Row};
use crate::report::table::Table;
use crate::scheduler::Answer;
use crate::schedulers::Instance;
use crate::spec::Job;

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
    let (mut all, mut notes, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    for subject in &survey.subjects {
        let (backend, zone) = (&subject.records.backend, subject.zone());
        all.extend(subject.records.records(now, count)?.iter().map(|it| Row::recorded(backend, it, &zone)));
        let mut instances = survey.project.iter().flat_map(|project| &project.backends);
        let instance = instances.find(|it| it.config.name == *backend).filter(|_| !subject.has_runner);
        match instance.zip(subject.wanted.as_ref()).map(|(it, file)| hosted(cx, it, &file.job, count)) {
            Some(Ok(Answer::Known(rows))) => all.extend(rows),
            Some(Ok(Answer::Unknown(why))) => notes.push(format!("{backend}: {why}")),
            Some(Err(error)) => errors.push(error.context(format!("can't ask `{backend}`"))),
            None => {}
        }
    }
    let several = all.first().is_some_and(|first| all.iter().any(|row| row.backend != first.backend));
    if several || survey.subjects.iter().any(|subject| !subject.has_runner) {
        all.sort_by_key(|row| Reverse(row.time));
        all.truncate(count);
    }
    all.reverse();

    if cx.flags.format == Format::Json {
        let runs: Vec<_> = all.into_iter().map(|row| row.json).collect();
        cx.print_json(&json!({"version": 1, "project": survey.name, "job": args.job, "runs": runs}))?;
    } else {
        let is_local =
            !notes.is_empty() || !errors.is_empty() || survey.subjects.iter().all(|it| it.has_runner);
        let nothing = if is_local { "No runs on this machine yet.\n" } else { "No runs yet.\n" };
        let from = usize::from(!several);
        let table = Table::new(&HEADER[from..], all.into_iter().map(|mut row| row.cells.split_off(from)));
        cx.print(&table.drawn_or(cx.flags.format, nothing))?;
    }
    notes.iter().for_each(|note| cx.note(note));
    errors.iter().for_each(|error| cx.warn_of(error));
    Ok(if errors.is_empty() { FINE } else { ERROR })
}

/// What a scheduler that doesn't use the runner remembers.
fn hosted(cx: &Context, instance: &Instance, job: &Job, count: usize) -> Result<Answer<Vec<Row>>> {
    let name = &instance.config.name;
    if !cx.chooses(instance) {
        return Ok(Answer::Unknown(format!("it is asked only with --backend {name}")));
    }
    let row = |(slot, fate)| Row::hosted(name, &job.timing, slot, &fate);
    Ok(match instance.backend.history(&cx.host, job, count)? {
        Answer::Unknown(why) => Answer::Unknown(why),
        Answer::Known(runs) => {
            Answer::Known(runs.by_slot(job, cx.host.now(), count).into_iter().map(row).collect())
        }
    })
}
