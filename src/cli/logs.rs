//! `schedplan logs`.

use std::io::{self, ErrorKind, Read, Write};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use super::run_records::Scope;
use super::{Context, FINE, Format};
use crate::model::Fault;
use crate::runner::LogReader;
use crate::sys::fs::MAX_FILE_BYTES;

const FOLLOW_EVERY: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan logs crawler
  schedplan logs crawler --follow
  schedplan logs crawler --all --project pynews    with no spec")]
pub struct Args {
    /// The job's name
    job: String,
    /// How many of the last lines
    #[arg(short = 'n', long, default_value_t = 100)]
    lines: u64,
    /// All that is kept, older files included
    #[arg(long, conflicts_with = "lines")]
    all: bool,
    /// Go on showing output as it comes
    #[arg(short = 'F', long)]
    follow: bool,
    #[command(flatten)]
    scope: Scope,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let json = cx.flags.format == Format::Json;
    ensure!(
        !(json && args.follow),
        Fault::new("--follow never ends, and JSON must", "leave out one of them")
    );
    let survey = cx.survey(args.scope, Some(&args.job))?;
    // Backends share a job's log unless an override moves it, and then the one last written is meant.
    let logs = survey.subjects.iter().map(|it| (it, it.records.log(&cx.host, it.wanted.as_ref())));
    let newest =
        logs.max_by_key(|(it, log)| (log.metadata().and_then(|it| it.modified()).ok(), it.has_runner));
    let (subject, path) = newest.context("the job is on no backend")?;
    let (shown, lines) = (cx.host.show(&path), if args.all { u64::MAX } else { args.lines });
    let unreadable = || format!("can't read {shown}");
    let mut log = LogReader::open(&path, lines).with_context(unreadable)?;
    if !log.exists() {
        cx.note(&if subject.has_runner {
            format!("there is no output at {shown} yet")
        } else {
            format!(
                "`{}` starts this job without the runner, so only `schedplan run` logs here",
                subject.records.backend
            )
        });
    }
    if json {
        let mut bytes = Vec::new();
        let size = log.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).with_context(unreadable)?;
        let help = "ask for fewer lines, or leave out --format json";
        ensure!(size as u64 <= MAX_FILE_BYTES, Fault::new("that is over the limit of 32 MiB for JSON", help));
        let text = String::from_utf8_lossy(&bytes);
        let lines: Vec<_> = text.lines().collect();
        cx.print_json(
            &json!({"version": 1, "job": args.job, "path": path.to_string_lossy(), "lines": lines}),
        )?;
        return Ok(FINE);
    }
    let mut out = io::stdout().lock();
    loop {
        match io::copy(&mut log, &mut out).and_then(|_| out.flush()) {
            Ok(()) if args.follow => std::thread::sleep(FOLLOW_EVERY),
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                return Err(error).with_context(|| format!("can't show {shown}"));
            }
            _ => return Ok(FINE),
        }
    }
}
