//! `schedplan next`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::json;

use super::selection::Selection;
use super::{Context, FINE, Format};
use crate::model::Fault;
use crate::report::days_off::DayOff;
use crate::report::style::{printable, wall_time};
use crate::report::table::Table;
use crate::report::timed::Timed;
use crate::schedule::{Start, Zone, just_before};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan next
  schedplan next crawler --count 3
  schedplan next crawler --from 2027-03-01 --format json")]
pub struct Args {
    /// One job [default: all]
    job: Option<String>,
    /// Start at this local date or time, or at an instant such as 2027-03-01T00:00:00Z [default: now]
    #[arg(long, value_name = "WHEN")]
    from: Option<String>,
    /// How many runs, 100000 at most
    #[arg(short = 'n', long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(0..=100_000))]
    count: u32,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let project = cx.load()?;
    let named = args.job.as_deref().map(|name| project.spec.job(name)).transpose()?;
    let mut jobs = args.selection.jobs(cx, &project)?;
    jobs.retain(|timed| named.is_none_or(|job| job.name == timed.job.name));
    let zone = named.and(jobs.first()).map(|timed| &timed.job.timing.zone).or(project.spec.main_zone());
    let after = match &args.from {
        Some(text) => just_before(instant(text, zone.unwrap_or(&Zone::utc()))?),
        None => cx.host.now(),
    };
    let runs: Vec<_> = merged(&jobs, after).take(args.count as usize).collect();
    let last = runs.last().map_or(after, |(at, _)| *at);
    let days_off = jobs.iter().flat_map(|timed| DayOff::between(timed.job, after, last));
    let holidays = DayOff::sorted(days_off.filter(|day| day.is_skipped_holiday));

    if cx.flags.format == Format::Json {
        let one = |&(at, timed): &(Timestamp, &Timed)| {
            let mut run =
                json!({"job": timed.job.name, "local": timed.job.timing.zone.rfc3339(at), "utc": at});
            if let Some(remark) = timed.job.timing.remark(at) {
                run["note"] = json!(remark);
            }
            if !timed.only_on().is_empty() {
                run["backends"] = json!(timed.only_on());
            }
            run
        };
        let mut all = json!({"version": 1, "runs": runs.iter().map(one).collect::<Vec<_>>()});
        if !holidays.is_empty() {
            all["days_off"] = json!(holidays);
        }
        cx.print_json(&all)?;
    } else {
        let row = |&(at, timed): &(Timestamp, &Timed)| {
            let note = printable(&timed.job.timing.remark(at).unwrap_or_default()).into_owned();
            [timed.label(), wall_time(at, &timed.job.timing.zone), wall_time(at, &Zone::utc()), note]
        };
        let table = Table::new(&["Job", "Local", "UTC", "Note"], runs.iter().map(row)).optional("Note");
        cx.print(&table.drawn_or(cx.flags.format, "No coming runs.\n"))?;
        holidays.iter().for_each(|day| cx.note(&day.line()));
    }
    // The list goes on without a job whose calendar has run out.
    let until = if runs.len() == args.count as usize { last } else { Timestamp::MAX };
    for timed in jobs.iter().filter(|timed| timed.job.enabled) {
        if let Some(fault) = timed.job.timing.unknown(until) {
            cx.note(&format!("job `{}` has no later runs, since {}", timed.label(), fault.message));
        }
    }
    for timed in jobs.iter().filter(|timed| !timed.job.enabled) {
        cx.note(&format!("job `{}` has `enabled: false`", timed.label()));
    }
    Ok(FINE)
}

/// An instant with its offset, or a date or time on a zone's wall clock.
pub fn instant(text: &str, zone: &Zone) -> Result<Timestamp, Fault> {
    text.trim().parse().or_else(|_| Start::parse(text).map(|local| local.instant(zone))).map_err(|_| {
        Fault::new(
            format!("`{text}` is not a date or time"),
            "write it like 2027-03-01, \"2027-03-01 09:00\" or 2027-03-01T00:00:00Z",
        )
    })
}

/// All the jobs' runs in order of time, then of the spec.
fn merged<'a>(jobs: &'a [Timed], after: Timestamp) -> impl Iterator<Item = (Timestamp, &'a Timed<'a>)> {
    let mut runs: Vec<_> = jobs.iter().map(|timed| timed.job.runs_after(after)).collect();
    let mut next = move |index: usize| Some(Reverse((runs.get_mut(index)?.next()?, index)));
    let mut soonest: BinaryHeap<_> = (0..jobs.len()).filter_map(&mut next).collect();
    std::iter::from_fn(move || {
        let Reverse((at, index)) = soonest.pop()?;
        soonest.extend(next(index));
        Some((at, jobs.get(index)?))
    })
}
