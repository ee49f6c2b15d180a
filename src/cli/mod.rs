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

#[derive(Subcommand)]
enum Command {
    Audit(audit::Args),
    Init(init::Args),
    Import(import::Args),
    Validate(validate::Args),
    #[command(visible_alias = "plan")]
    Diff(diff::Args),
    Apply(apply::Args),
    Check(check::Args),
    Destroy(destroy::Args),
    List(list::Args),
    Next(next::Args),
    Explain(explain::Args),
    Calendar(calendar::Args),
    Run(run::Args),
    Trigger(trigger::Args),
    Status(status::Args),
    History(history::Args),
    Logs(logs::Args),
    Doctor(doctor::Args),
    Suspend(suspend::Args),
    Exec(exec::Args),
    Schema(schema::Args),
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
