//! The flags that every command takes, and the terminal.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::{Context as _, Result, ensure};
use clap::{ColorChoice, ValueHint};
use signal_hook::consts::SIGINT;

use crate::model::{Diagnostics, Fault, did_you_mean};
use crate::report::plan::{self, View};
use crate::report::style::{BOLD, paint, printable};
use crate::report::{Format, diagnostics};
use crate::scheduler::Kind;
use crate::schedulers::kinds;
use crate::sys::{Host, fs, git};

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Flags {
    /// The spec [default: schedules.yaml, here or in a parent folder]
    #[arg(short, long, global = true, value_name = "PATH", value_hint = ValueHint::FilePath)]
    pub file: Option<PathBuf>,
    /// Use this backend alone; may be repeated
    #[arg(short, long = "backend", global = true, value_name = "NAME", value_delimiter = ',')]
    pub backends: Vec<String>,
    /// How to print results; html is for `calendar`, prometheus for `status`, and sarif for `audit`
    #[arg(long, global = true, ignore_case = true, default_value = "text")]
    pub format: Format,
    /// When to use colours
    #[arg(long, global = true, value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    color: ColorChoice,
    /// Ask no questions
    #[arg(short, long, global = true)]
    pub yes: bool,
}

impl Flags {
    pub fn set_colours(&self) {
        match self.color {
            ColorChoice::Auto => {}
            ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
            ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
        }
    }
}

pub struct Context {
    pub host: Host,
    pub flags: Flags,
}

impl Context {
    /// Prints a result. A reader that has gone away changes neither the work nor the exit code.
    pub fn print(&self, text: &str) -> Result<()> {
        let mut out = anstream::stdout().lock();
        delivered(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
    }

    /// It goes past the stream that drops colours, which would drop a control character that JSON leaves bare.
    pub fn print_json(&self, value: &impl serde::Serialize) -> Result<()> {
        let mut out = io::BufWriter::new(io::stdout().lock());
        let written = serde_json::to_writer_pretty(&mut out, value).map_err(io::Error::from);
        delivered(written.and_then(|()| writeln!(out)).and_then(|()| out.flush()))
    }

    /// Prints a plan, and then its warnings, where they are seen before a prompt.
    pub fn print_plan(&self, view: &View) -> Result<()> {
        match self.flags.format {
            Format::Json => self.print_json(&plan::json(view))?,
            Format::Markdown => self.print(&plan::markdown(view))?,
            _ => self.print(&plan::text(view))?,
        }
        if !view.warnings.is_empty() {
            tell("\n");
        }
        self.warn(view.warnings);
        Ok(())
    }

    /// On GitHub Actions, prints the commands that mark lines in the pull request.
    pub fn annotate(&self, commands: impl FnOnce() -> String) {
        let Some("true") = self.host.var("GITHUB_ACTIONS").as_deref() else { return };
        let commands = commands();
        // The runner reads both streams, and JSON must stay JSON.
        if self.flags.format != Format::Text || self.print(&commands).is_err() {
            tell(&commands);
        }
    }

    /// A file's path from the top of the repository, given its name in messages.
    pub fn path_from_top(&self, name: &str) -> String {
        let here = std::env::current_dir().unwrap_or_default();
        let home = self.host.home().ok().zip(name.strip_prefix("~/")).map(|(home, rest)| home.join(rest));
        fs::relative(git::root(&here), &home.unwrap_or_else(|| fs::join(&here, name))).display().to_string()
    }

    pub fn warn(&self, warnings: &Diagnostics) {
        tell(&diagnostics::text(warnings));
    }

    /// Tells of an error that didn't stop the command.
    pub fn warn_of(&self, error: &anyhow::Error) {
        self.warn(&diagnostics::of_error(error));
    }

    /// Says something beside the result.
    pub fn note(&self, text: &str) {
        tell(&format!("{}: {}\n", paint(BOLD, "note"), printable(text)));
    }

    /// The types of backend that `--backend` names, else all of them: for commands that need no spec.
    pub fn chosen_kinds(&self) -> Result<Vec<&'static Kind>, Fault> {
        let (named, types) = (&self.flags.backends, || kinds().map(|kind| kind.name));
        match named.iter().find(|name| !types().any(|known| known == *name)) {
            Some(name) => {
                Err(Fault::new(format!("`{name}` is not a type of backend"), did_you_mean(name, types())))
            }
            None => Ok(kinds().filter(|kind| self.allows(kind.name)).collect()),
        }
    }

    /// Whether there is somebody to ask.
    pub fn is_interactive(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// Asks a question whose answer is no unless the user says yes, or gave `--yes`.
    pub fn confirm(&self, question: &str) -> Result<bool> {
        if self.flags.yes {
            return Ok(true);
        }
        ensure!(
            self.is_interactive(),
            Fault::new("this needs your consent, and there is no terminal to ask on", "add --yes")
        );
        let prompt = dialoguer::Confirm::new().with_prompt(question).default(false).wait_for_newline(true);
        Ok(asked(|| prompt.interact_opt())? == Some(true))
    }
}

fn delivered(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("can't write the output"),
    }
}

/// Runs a prompt that hides the cursor. Ctrl-C waits until it is shown again.
pub fn asked<T, E: Into<anyhow::Error>>(prompt: impl FnOnce() -> Result<T, E>) -> Result<T> {
    static IS_SHOWN: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
    let interrupted = Arc::<AtomicBool>::default();
    IS_SHOWN.store(false, Ordering::SeqCst);
    signal_hook::flag::register_conditional_default(SIGINT, IS_SHOWN.clone())?;
    signal_hook::flag::register(SIGINT, interrupted.clone())?;
    let answer = prompt().map_err(Into::into);
    let _ = dialoguer::console::Term::stderr().show_cursor();
    IS_SHOWN.store(true, Ordering::SeqCst);
    if interrupted.load(Ordering::SeqCst) {
        signal_hook::low_level::raise(SIGINT)?;
    }
    answer.context("can't ask")
}

/// Writes to standard error, where a failure has nowhere left to be reported.
pub fn tell(text: &str) {
    let _ = anstream::stderr().lock().write_all(text.as_bytes());
}
