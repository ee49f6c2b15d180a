//! Waiting in ways that a signal can cut short.

use std::cell::Cell;
use std::io::{self, Read};
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Signal;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

use crate::spec::Period;

/// The longest single wait, in case whoever started us has blocked SIGCHLD.
const LONGEST_POLL: Duration = Duration::from_secs(1);

pub(super) struct Signals {
    arrived: Arc<AtomicUsize>,
    /// Readable after any signal, a child's end included.
    bell: UnixStream,
    stopped: Cell<Option<Signal>>,
}

impl Signals {
    /// Catches the signals that ask a process to stop, for the rest of its life.
    pub fn catch() -> io::Result<Self> {
        let (arrived, (bell, ringer)) = (Arc::new(AtomicUsize::new(0)), UnixStream::pair()?);
        bell.set_nonblocking(true)?;
        // Catching SIGHUP would undo `nohup`, which leaves no terminal on standard output.
        let hangup = io::IsTerminal::is_terminal(&io::stdout()).then_some(SIGHUP);
        for signal in [SIGTERM, SIGINT, SIGQUIT].into_iter().chain(hangup) {
            signal_hook::flag::register_usize(signal, arrived.clone(), signal as usize)?;
            signal_hook::low_level::pipe::register(signal, ringer.try_clone()?)?;
        }
        // A limit on the size of files then fails a write, as a full disk does.
        signal_hook::low_level::pipe::register(SIGXFSZ, ringer.try_clone()?)?;
        signal_hook::low_level::pipe::register(SIGCHLD, ringer)?;
        Ok(Self { arrived, bell, stopped: Cell::new(None) })
    }

    /// The signal that has come since the last look, if any.
    pub fn fresh(&self) -> Option<Signal> {
        let signal = Signal::from_named_raw(self.arrived.swap(0, Ordering::SeqCst) as i32);
        self.stopped.set(self.stopped.get().or(signal));
        signal
    }

    /// The first signal that ever came.
    pub fn stopped(&self) -> Option<Signal> {
        self.fresh();
        self.stopped.get()
    }

    /// Waits for a signal, for `until`, or for something to read, and says whether there is. It may return early.
    pub fn wait(&self, input: Option<BorrowedFd>, until: Option<Instant>) -> bool {
        let left = until.map_or(LONGEST_POLL, |until| until.saturating_duration_since(Instant::now()));
        let mut watched = vec![PollFd::new(&self.bell, PollFlags::IN)];
        watched.extend(input.map(|input| PollFd::from_borrowed_fd(input, PollFlags::IN)));
        let _interrupted = poll(&mut watched, Timespec::try_from(left.min(LONGEST_POLL)).ok().as_ref());
        let ready = |index: usize| watched.get(index).is_some_and(|one| !one.revents().is_empty());
        if ready(0) {
            let _ = (&self.bell).read(&mut [0; 64]);
        }
        ready(1)
    }

    pub fn sleep(&self, length: Duration) {
        let until = Instant::now() + length;
        while Instant::now() < until && self.stopped().is_none() {
            self.wait(None, Some(until));
        }
    }

    /// Does work that may block, and leaves it behind after `limit` or on a signal.
    pub fn within<T: Send + 'static>(
        &self,
        limit: Option<Duration>,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (began, (sender, receiver)) = (Instant::now(), mpsc::channel());
        std::thread::Builder::new().spawn(move || drop(sender.send(work())))?;
        loop {
            match receiver.recv_timeout(Duration::from_millis(20)) {
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                answer => return answer?,
            }
            if let Some(signal) = self.fresh() {
                bail!("stopped by {}", name(signal.as_raw()));
            }
            if let Some(limit) = limit.filter(|limit| began.elapsed() >= *limit) {
                bail!("no answer in {}", Period::from(limit));
            }
        }
    }
}

/// `SIGTERM`.
pub(super) fn name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal).map_or_else(|| format!("signal {signal}"), str::to_owned)
}
