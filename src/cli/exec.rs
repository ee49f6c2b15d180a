//! `schedplan exec`.

use std::cell::RefCell;
use std::io::{self, IsTerminal, Seek, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::ValueHint;

use super::context::tell;
use super::{Context, FINE};
use crate::report::runs::{ending, warning};
use crate::runner::{JobFile, Outcome, Runner};
use crate::spec::{Mail, MailOn};

/// Output that waits for the run's outcome goes to a temporary file past this size.
const HELD_IN_MEMORY: usize = 1 << 20;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan exec ~/.local/state/schedplan/pynews/jobs/crontab/crawler.json
  schedplan exec --force /srv/app/deploy/jobs/crawler.json

Away from a terminal it prints only what went wrong, or the output of a job with `mail`. The exit code is the job's own.")]
pub struct Args {
    /// A job file, which `apply` writes
    #[arg(value_hint = ValueHint::FilePath)]
    job_file: PathBuf,
    /// Run the latest slot now, due or not
    #[arg(long)]
    force: bool,
    /// Leave word for the next wake-up to run the job. `trigger` does this as the job's user
    #[arg(long, hide = true)]
    request: bool,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    if args.request {
        return JobFile::read(&args.job_file)?.request_run(&cx.host).map(|()| FINE);
    }
    let watched = io::stdout().is_terminal();
    let (mut code, mut quiet) = (FINE, true);
    // Cron mails whatever is printed. A file that can't be read is for the runner to report.
    let job = JobFile::read(&args.job_file).ok().map(|file| file.job);
    let mailed = job.filter(|job| job.mail.as_ref().is_some_and(Mail::is_on)).map(|job| job.mail_on);
    let held = RefCell::new(tempfile::spooled_tempfile(HELD_IN_MEMORY));
    let echo = |bytes: &[u8]| {
        if watched || mailed == Some(MailOn::Output) {
            show(bytes, &mut io::stdout());
        } else if mailed.is_some() {
            show(bytes, &mut *held.borrow_mut());
        }
    };
    let runner = Runner::new(&cx.host, &echo)?;
    // What keeps this from looking keeps the wake-up from running too, which reports it.
    if !args.force
        && let Ok(Some((file, record))) = runner.check_clock(&args.job_file)
    {
        (code, quiet) = (record.exit_code.unwrap_or(FINE), false);
        tell(&ending(&file, &record));
    }
    let woken = runner.wake(&args.job_file, args.force, &mut |file, record| {
        quiet = false;
        // An earlier failure of a catch-up isn't hidden by a later success.
        code = record.exit_code.filter(|code| *code != FINE).unwrap_or(code);
        let unwanted = record.manual && record.outcome == Outcome::Skipped;
        let mut output = held.replace(tempfile::spooled_tempfile(HELD_IN_MEMORY));
        if record.outcome.is_failure() {
            let _ = output.rewind().and_then(|()| io::copy(&mut output, &mut io::stdout()));
        }
        // As under cron alone, a command that ran to its end speaks for itself, whatever its exit code.
        let spoke = mailed.is_some() && record.outcome == Outcome::Failed && record.attempts.is_some();
        let spoke = spoke && file.job.command().is_some();
        if watched || unwanted || (record.outcome.is_failure() && !spoke) || !record.warnings.is_empty() {
            tell(&ending(file, record));
        }
    });
    let warnings = woken.inspect_err(|_| _ = runner.tell_of_refusal(&args.job_file))?;
    warnings.iter().for_each(|text| tell(&warning(text)));
    if watched && quiet {
        cx.note("nothing is due; --force runs the job anyway");
    }
    Ok(code)
}

/// Passes on a job's own bytes. A reader that has gone away doesn't stop the job.
pub fn show(bytes: &[u8], to: &mut dyn Write) {
    let _ = to.write_all(bytes).and_then(|()| to.flush());
}
