//! A job's scripts, each in its shell, and a command that is a list.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::history::{Outcome, Record};
use super::process::{self, Complaints, End};
use super::run::{Run, code_of};
use super::signals;
use crate::model::Fault;
use crate::spec::{PIPE_HELP, Period, PipeShell};

impl Run<'_> {
    pub fn script(&mut self, script: &str, complaints: Option<Complaints>) -> Result<Record> {
        if let Some(signal) = self.signals.stopped() {
            return Ok(self.stopped(signal));
        }
        let (job, folder) = (&self.file.job, self.folder()?);
        let pipe_shell = job.pipe_shell(script);
        let command = match &pipe_shell {
            Some(shell) => self.piped(shell, script, &folder)?,
            None => self.command(&job.shell_words(), script, &folder)?,
        };
        let end = self.spawn(command, job.timeout.map(Period::duration), complaints)?;
        Ok(self.record_of(end, pipe_shell.is_some()))
    }

    /// Runs a program with its arguments, and no shell.
    pub fn program(&mut self, name: &str, arguments: &[String]) -> Result<Record> {
        let folder = self.folder()?;
        let Some(program) = self.find(name, &folder).filter(|path| path.is_file()) else {
            let detail = format!("there is no program `{name}`");
            return Ok(self.record_of(End::Exited(127), false).because(detail));
        };
        let mut command = self.prepared(&program, &folder);
        command.args(arguments);
        let end = self.spawn(command, self.file.job.timeout.map(Period::duration), None)?;
        Ok(self.record_of(end, false))
    }

    fn folder(&self) -> Result<PathBuf> {
        let folder = self.file.workdir(self.host)?;
        let help = "create it, or mend `workdir`; if the project has moved, run `schedplan apply` there";
        ensure!(folder.is_dir(), Fault::new(format!("there is no folder {}", folder.display()), help));
        Ok(folder)
    }

    fn find(&self, name: &str, folder: &Path) -> Option<PathBuf> {
        if name.contains('/') { Some(folder.join(name)) } else { self.environment.which(name) }
    }

    /// A program with the job's variables and no others.
    fn prepared(&self, program: &Path, folder: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(folder).stdin(Stdio::null());
        command.env_clear().envs(self.environment.variables()).env("PWD", folder);
        command
    }

    fn record_of(&mut self, end: End, has_pipe: bool) -> Record {
        match end {
            End::Exited(0) => self.ended(Outcome::Ok, 0),
            End::Exited(127) => self
                .ended(Outcome::Failed, 127)
                .because("exit code 127: a command wasn't found")
                .with_help("give the program's whole path, or set PATH under `env`"),
            End::Exited(code) => Record {
                help: has_pipe.then(|| PIPE_HELP.to_owned()),
                ..self.ended(Outcome::Failed, code).because(format!("exit code {code}"))
            },
            End::Killed(signal) => self
                .ended(Outcome::Failed, code_of(signal))
                .because(format!("killed by {}", signals::name(signal))),
            End::TimedOut => self.timed_out(),
            End::Stopped(signal) => self.stopped(signal),
        }
    }

    /// A script with `pipefail`, in the job's shell or else in the one that stands in for it.
    fn piped(&self, shell: &PipeShell, script: &str, folder: &Path) -> Result<Command> {
        let under =
            |words: &[&str], script| self.command(&[words, &PipeShell::FLAGS].concat(), script, folder);
        let Some(stand_in) = &shell.stand_in else { return under(&shell.words, script) };
        let mut probe = under(&shell.words, ":")?;
        if probe.stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success()) {
            return under(&shell.words, script);
        }
        under(stand_in, script).map_err(|_| {
            let message = "the job has a pipe, but this `sh` has no `pipefail` and there is no `bash`";
            Fault::new(message, "install bash, or set `shell: sh -ec` to let failures in pipes pass").into()
        })
    }

    /// A script for a shell.
    pub fn command(&self, shell: &[&str], script: &str, folder: &Path) -> Result<Command> {
        let (name, arguments) = shell.split_first().unwrap_or((&"sh", &[]));
        // A job that sets its own PATH needn't keep a shell on it.
        let program = self.find(name, folder).unwrap_or_else(|| Path::new("/bin").join(name));
        let help = "install it, or give its whole path in `shell`";
        ensure!(program.is_file(), Fault::new(format!("there is no shell `{name}`"), help));
        let mut command = self.prepared(&program, folder);
        command.args(arguments).arg(script);
        Ok(command)
    }

    pub fn spawn(
        &mut self,
        command: Command,
        timeout: Option<Duration>,
        complaints: Option<Complaints>,
    ) -> Result<End> {
        let (grace, program) = (super::grace(self.host), command.get_program().to_owned());
        let sink = &mut |piece: &[u8]| self.output.write(piece);
        let end = process::run(command, timeout, grace, self.signals, complaints, sink);
        self.output.flush();
        end.with_context(|| format!("can't run {}", program.display()))
    }
}
