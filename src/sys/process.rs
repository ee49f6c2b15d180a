//! Helper commands, such as `crontab` and `git`, under a time limit.

use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process_group};

use super::Host;
use super::fs::MAX_FILE_BYTES;
use crate::model::Fault;

impl Host {
    /// Where a program is on schedplan's own `PATH`.
    pub fn which(&self, program: &str) -> Option<PathBuf> {
        find(program, &self.var("PATH")?)
    }

    /// Runs a command in the C locale, whatever its exit status. One that hangs is killed.
    pub fn run(&self, command: &mut Command, input: &[u8]) -> Result<Output> {
        let name = describe(command);
        command.env("LC_ALL", "C").process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.stdin(stdin(input)?).spawn().with_context(|| format!("can't run `{name}`"))?;
        let group = Pid::from_child(&child);
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new().spawn(move || sender.send(collect(child)))?;
        let Ok(output) = receiver.recv_timeout(self.timeout()) else {
            let _ = kill_process_group(group, Signal::KILL);
            bail!(Fault::new(
                format!("`{name}` didn't finish in {:?}, and was stopped", self.timeout()),
                "run it by hand to see what it waits for, or allow more time with SCHEDPLAN_TIMEOUT=2m",
            ));
        };
        output.with_context(|| format!("can't read the output of `{name}`"))
    }

    /// As [`Host::run`], for a command that must succeed. Gives what it printed.
    pub fn run_ok(&self, command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
        let output = self.run(command, input)?;
        if output.status.success() { Ok(output.stdout) } else { Err(failure(command, &output)) }
    }
}

/// The error for a command that ended badly, with what it said.
pub fn failure(command: &Command, output: &Output) -> anyhow::Error {
    let said = String::from_utf8_lossy(&output.stderr);
    let said = if said.trim().is_empty() { "it gave no reason" } else { said.trim() };
    anyhow::anyhow!("`{}` failed ({}): {said}", describe(command), output.status)
}

/// Where a program is, on a `PATH`.
pub fn find(program: &str, path: &str) -> Option<PathBuf> {
    let runnable =
        |file: &PathBuf| file.metadata().is_ok_and(|m| m.is_file() && m.permissions().mode() & 0o111 != 0);
    std::env::split_paths(path).map(|folder| folder.join(program)).find(runnable)
}

/// Input comes from a finished file, not a pipe: if schedplan dies, `crontab -` can't take half a table for all of it.
pub fn stdin(input: &[u8]) -> Result<Stdio> {
    if input.is_empty() {
        return Ok(Stdio::null());
    }
    let spool = || -> io::Result<Stdio> {
        let mut file = tempfile::tempfile()?;
        file.write_all(input)?;
        io::Seek::rewind(&mut file)?;
        Ok(file.into())
    };
    spool().with_context(|| format!("can't write a temporary file in {}", std::env::temp_dir().display()))
}

fn collect(mut child: Child) -> io::Result<Output> {
    let errors = child.stderr.take();
    let errors = thread::Builder::new().spawn(move || drain(errors))?;
    let stdout = drain(child.stdout.take())?;
    let stderr = errors.join().unwrap_or_else(|_| Ok(Vec::new()))?;
    Ok(Output { status: child.wait()?, stdout, stderr })
}

fn drain(pipe: Option<impl Read>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let size = pipe.map_or(Ok(0), |pipe| pipe.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))?;
    if size as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is over the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

fn describe(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
