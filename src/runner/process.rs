//! One command in a process group of its own, with its output streamed and its time limited.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};

use super::family::Family;
use super::signals::Signals;

/// How long output is still read after the command's end, for a `tee` that has yet to flush.
const LINGER: Duration = Duration::from_secs(1);
/// No signal tells of a group's end, so it is looked at this often.
const GROUP_CHECK: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum End {
    Exited(u8),
    /// By a signal that didn't come through the runner.
    Killed(i32),
    TimedOut,
    /// The runner got this signal, and passed it on.
    Stopped(Signal),
}

/// Tells whether a command has written to its standard error.
#[derive(Clone, Default)]
pub(super) struct Complaints(Arc<AtomicBool>);

impl Complaints {
    pub fn any(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }

    /// A pipe whose bytes are noted on their way to `onward`.
    fn tap(self, mut onward: PipeWriter) -> io::Result<PipeWriter> {
        let (mut reader, writer) = io::pipe()?;
        std::thread::Builder::new().spawn(move || {
            let mut first = [0];
            reader.read_exact(&mut first)?;
            self.0.store(true, Ordering::SeqCst);
            io::copy(&mut first.chain(reader), &mut onward)
        })?;
        Ok(writer)
    }
}

/// Runs a command to its end. Standard output and standard error reach `sink` as one stream. `grace`
/// lies between asking its group to stop, and killing it.
pub(super) fn run(
    mut command: Command,
    timeout: Option<Duration>,
    grace: Duration,
    signals: &Signals,
    complaints: Option<Complaints>,
    sink: &mut dyn FnMut(&[u8]),
) -> io::Result<End> {
    let mut guard = Guard::post();
    let (reader, writer) = io::pipe()?;
    let errors = match complaints {
        Some(complaints) => complaints.tap(writer.try_clone()?)?,
        None => writer.try_clone()?,
    };
    let mut child = command.process_group(0).stdout(writer).stderr(errors).spawn()?;
    // It holds the pipe's other end.
    drop(command);
    let group = Pid::from_child(&child);
    guard.watch(group);
    let mut family = Family::of(group);

    let mut pipe = Pipe { reader: Some(reader), buffer: vec![0; 1 << 16], signals, sink };
    let mut deadline = timeout.map(|timeout| Instant::now() + timeout);
    let mut stopping = None;
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        let overdue = deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let asked = signals.fresh().map(|signal| (signal, End::Stopped(signal)));
        if overdue && stopping.is_some() {
            family.signal(Signal::KILL);
            deadline = None;
        } else if let Some((signal, end)) = asked.or(overdue.then_some((Signal::TERM, End::TimedOut))) {
            family.signal(signal);
            if stopping.is_none() {
                (stopping, deadline) = (Some(end), Some(Instant::now() + grace));
            }
        }
        pipe.pump(deadline);
    };
    if stopping.is_some() {
        // The shell goes at once, while what it started may still be tidying up.
        while deadline.is_some_and(|end| Instant::now() < end) && family.lives() {
            pipe.pump(Some(Instant::now() + GROUP_CHECK));
        }
        family.signal(Signal::KILL);
    }
    drop(guard);
    pipe.drain();
    let natural = status.signal().map_or_else(|| End::Exited(status.code().unwrap_or(1) as u8), End::Killed);
    // systemd signals the job and the runner together, and the job may be first to go.
    let together = || signals.fresh().filter(|_| !status.success()).map(End::Stopped);
    Ok(stopping.or_else(together).unwrap_or(natural))
}

struct Pipe<'a> {
    /// None once it has ended.
    reader: Option<PipeReader>,
    buffer: Vec<u8>,
    signals: &'a Signals,
    sink: &'a mut dyn FnMut(&[u8]),
}

impl Pipe<'_> {
    /// Passes on one piece of output, if one comes before `until` or a signal.
    fn pump(&mut self, until: Option<Instant>) {
        let ready = self.signals.wait(self.reader.as_ref().map(AsFd::as_fd), until);
        match self.reader.as_mut().filter(|_| ready).map(|reader| reader.read(&mut self.buffer)) {
            None => {}
            Some(Err(error)) if error.kind() == io::ErrorKind::Interrupted => {}
            Some(Ok(0) | Err(_)) => self.reader = None,
            Some(Ok(size)) => (self.sink)(self.buffer.split_at(size).0),
        }
    }

    /// Reads what is left. What the job started in the background may keep the pipe for ever.
    fn drain(mut self) {
        // What was written before the end isn't late, however slow the sink is.
        self.pump(Some(Instant::now()));
        let until = Instant::now() + LINGER;
        while self.reader.is_some() && Instant::now() < until {
            self.pump(Some(until));
        }
        if let Some(reader) = self.reader {
            // With no reader, its next write would kill it.
            let _ = helper("exec cat").stdin(reader).spawn();
        }
    }
}

/// A shell that kills the job's group if the runner dies, when nothing would hold the job's locks or timeout.
struct Guard(Option<Child>);

impl Guard {
    fn post() -> Self {
        let script = r#"read -r group && { read -r _; kill -9 "-$group"; }"#;
        Self(helper(script).stdin(Stdio::piped()).spawn().ok())
    }

    fn watch(&mut self, group: Pid) {
        if let Some(input) = self.0.as_mut().and_then(|shell| shell.stdin.as_mut()) {
            let _ = input.write_all(format!("{}\n", group.as_raw_nonzero()).as_bytes());
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.0 {
            let _ = shell.kill().and_then(|()| shell.wait());
        }
    }
}

fn helper(script: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", script]).env_clear().current_dir("/").process_group(0);
    shell.stdout(Stdio::null()).stderr(Stdio::null());
    shell
}
