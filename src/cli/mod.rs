//! The command line: one file a command. Only this layer prints, asks and exits.

mod apply;
mod audit;
mod calendar;
mod check;
mod completions;
mod context;
mod destroy;
mod diff;
mod doctor;
mod exec;
mod explain;
#[cfg(fuzzing)]
pub mod fuzz;
mod history;
mod import;
mod init;
mod list;
mod logs;
mod next;
mod project;
mod run;
mod run_records;
mod schema;
mod selection;
mod status;
mod suspend;
mod trigger;
mod validate;

use std::process::ExitCode;
use std::sync::LazyLock;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::context::{Context, Flags};
use crate::report::{Format, diagnostics};
use crate::schedule::{HOLIDAYS_VERSION, TZDB_VERSION};
use crate::sys::Host;

/// Exit code: all is well.
const FINE: u8 = 0;
/// Exit code: drift, an unhealthy job or machine, or a declined prompt.
const AMISS: u8 = 1;
/// Exit code: any error.
const ERROR: u8 = 2;

/// Run times depend on the bundled data, so a report of a wrong one needs their releases too.
static LONG_VERSION: LazyLock<String> = LazyLock::new(|| {
    let version = env!("CARGO_PKG_VERSION");
    format!("{version}\ntime zones: IANA {TZDB_VERSION}\nholidays: PyPI's holidays {HOLIDAYS_VERSION}")
});

/// One file for every scheduled job: compiled for each scheduler, diffed, and applied
#[derive(Parser)]
#[command(
    name = "schedplan",
    version,
    long_version = LONG_VERSION.as_str(),
    max_term_width = 110,
    after_help = "\
Examples:
  schedplan audit                    find the wrong schedules here, with no spec
  schedplan init                     write a schedules.yaml
  schedplan diff                     see what would change
  schedplan apply --backend render   make the changes
  schedplan check                    in CI: fail on drift

Exit codes: 0 fine; 1 drift, findings, unhealthy or declined; 2 any error."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    flags: Flags,
}

// Deferred, so that a start builds only the arguments of its own command.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// List the schedules in any repository, and find the wrong ones. It needs no spec, and writes nothing
    Audit(audit::Args),
    /// Write a first schedules.yaml, from a few questions. It never overwrites one
    Init(init::Args),
    /// Write a spec from the jobs that you have, or add them to one. It changes no scheduler
    Import(import::Args),
    /// Report every fault in the spec, each with its line. No scheduler is read
    Validate(validate::Args),
    /// Show what `apply` would change, and write nothing
    #[command(visible_alias = "plan")]
    Diff(diff::Args),
    /// Show the plan, ask, and make the changes
    Apply(apply::Args),
    /// For CI: fail if the repository's files differ from the spec
    Check(check::Args),
    /// Remove all that the project owns. History and logs stay
    Destroy(destroy::Args),
    /// List every job, with its owner, schedule, backends and next run
    List(list::Args),
    /// List the coming runs, in the job's zone and in UTC
    Next(next::Args),
    /// Say in English when a job or a schedule runs, and what each backend makes of it
    Explain(explain::Args),
    /// Draw a week's runs, and mark jobs that start together
    Calendar(calendar::Args),
    /// Run a job here and now, as the scheduler would, installed or not
    Run(run::Args),
    /// Ask the scheduler to run a job now
    Trigger(trigger::Args),
    /// Show each job's last and next run, and why one didn't go well
    Status(status::Args),
    /// List what became of each of a job's slots, on this machine or its hosted scheduler
    History(history::Args),
    /// Show a job's output on this machine
    Logs(logs::Args),
    /// Check whether this machine will really run the jobs, and say how to mend what won't
    Doctor(doctor::Args),
    /// Stop the services that removed jobs left running
    Suspend(suspend::Args),
    /// Run what is due of one job. This is what cron, systemd and launchd call
    Exec(exec::Args),
    /// Print the spec's JSON Schema, for editors
    Schema(schema::Args),
    /// Print completions for a shell, or the manual page
    Completions(completions::Args),
}

/// Runs the command that this process's arguments name, and gives its exit code.
pub fn main() -> ExitCode {
    let words = Cli::command().get_matches();
    let Cli { command, flags } = Cli::from_arg_matches(&words).unwrap_or_else(|error| error.exit());
    flags.set_colours();
    let host = Host::from_env().map(|host| host.reaching(flags.file.clone()));
    let outcome = host.and_then(|host| {
        flags.format.check_for(words.subcommand_name().unwrap_or_default())?;
        dispatch(&Context { host, flags }, command)
    });
    ExitCode::from(outcome.unwrap_or_else(|error| {
        context::tell(&format!("{}\n", diagnostics::text(&diagnostics::of_error(&error)).trim_end()));
        ERROR
    }))
}

fn dispatch(cx: &Context, command: Command) -> Result<u8> {
    match command {
        Command::Audit(args) => audit::run(cx, args),
        Command::Init(args) => init::run(cx, args),
        Command::Import(args) => import::run(cx, args),
        Command::Validate(args) => validate::run(cx, args),
        Command::Diff(args) => diff::run(cx, args),
        Command::Apply(args) => apply::run(cx, args),
        Command::Check(args) => check::run(cx, args),
        Command::Destroy(args) => destroy::run(cx, args),
        Command::List(args) => list::run(cx, args),
        Command::Next(args) => next::run(cx, args),
        Command::Explain(args) => explain::run(cx, args),
        Command::Calendar(args) => calendar::run(cx, args),
        Command::Run(args) => run::run(cx, args),
        Command::Trigger(args) => trigger::run(cx, args),
        Command::Status(args) => status::run(cx, args),
        Command::History(args) => history::run(cx, args),
        Command::Logs(args) => logs::run(cx, args),
        Command::Doctor(args) => doctor::run(cx, args),
        Command::Suspend(args) => suspend::run(cx, args),
        Command::Exec(args) => exec::run(cx, args),
        Command::Schema(args) => schema::run(cx, args),
        Command::Completions(args) => completions::run(cx, args),
    }
}
