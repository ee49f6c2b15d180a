//! Talking to launchd, through `launchctl`. Only exit codes are read: its text is no interface.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::model::Fault;
use crate::sys::{Host, process};

const NO_SUCH_PROCESS: i32 = 3;
/// Any failure of `bootstrap`, including that the service's old self is still going away.
const CATCH_ALL: i32 = 5;
const IN_PROGRESS: i32 = 36;
const ALREADY_IN_PROGRESS: i32 = 37;
const NO_SUCH_DOMAIN: i32 = 112;
const NO_SUCH_SERVICE: i32 = 113;
const DISABLED: i32 = 119;
const NO_SESSION: i32 = 125;

/// The user's login session.
#[derive(Clone, Copy)]
pub(super) struct Domain<'a>(pub &'a Host);

impl Domain<'_> {
    fn name(self) -> String {
        format!("gui/{}", self.0.uid())
    }

    fn service(self, label: &str) -> String {
        format!("{}/{label}", self.name())
    }

    /// Gives the exit code if it is 0 or `expected`.
    fn call(self, words: &[&dyn AsRef<OsStr>], expected: &[i32]) -> Result<i32> {
        let mut command = Command::new("launchctl");
        let output = self.0.run(command.args(words), b"")?;
        let help = match output.status.code() {
            Some(code) if code == 0 || expected.contains(&code) => return Ok(code),
            Some(NO_SESSION | NO_SUCH_DOMAIN) => {
                "agents run in a login session: log in at the Mac's screen as this user, and don't use sudo"
            }
            Some(DISABLED) => "allow the job under Login Items in System Settings",
            _ => "run that command by hand; `plutil -lint` checks a plist",
        };
        bail!(Fault::new(process::failure(&command, &output).to_string(), help))
    }

    /// Fails unless there is a session.
    pub fn ping(self) -> Result<()> {
        self.call(&[&"print", &self.name()], &[]).map(drop)
    }

    pub fn is_loaded(self, label: &str) -> Result<bool> {
        Ok(self.call(&[&"print", &self.service(label)], &[NO_SUCH_SERVICE])? == 0)
    }

    /// Ends a run that is under way. `bootout` returns before the service is gone, so this waits.
    pub fn unload(self, label: &str) -> Result<()> {
        let code =
            self.call(&[&"bootout", &self.service(label)], &[NO_SUCH_PROCESS, NO_SUCH_SERVICE, IN_PROGRESS])?;
        let mut pauses = pauses(self.0.timeout());
        while matches!(code, 0 | IN_PROGRESS) && self.is_loaded(label)? {
            let Some(pause) = pauses.next() else {
                bail!(Fault::new(
                    format!("launchd still has {label} after {:?}", self.0.timeout()),
                    "its job may be slow to stop: try again, or allow more time with SCHEDPLAN_TIMEOUT=2m",
                ));
            };
            std::thread::sleep(pause);
        }
        Ok(())
    }

    pub fn load(self, label: &str, plist: &Path) -> Result<()> {
        self.call(&[&"enable", &self.service(label)], &[])?;
        let bootstrap = |expected| self.call(&[&"bootstrap", &self.name(), &plist], expected);
        for pause in pauses(self.0.timeout() / 4) {
            if bootstrap(&[CATCH_ALL, IN_PROGRESS, ALREADY_IN_PROGRESS])? == 0 {
                return Ok(());
            }
            std::thread::sleep(pause);
        }
        bootstrap(&[]).map(drop)
    }

    pub fn start(self, label: &str) -> Result<()> {
        self.call(&[&"kickstart", &self.service(label)], &[]).map(drop)
    }
}

/// Growing waits, until `limit` has passed.
fn pauses(limit: Duration) -> impl Iterator<Item = Duration> {
    let began = Instant::now();
    let doubled = |pause: &Duration| Some((*pause * 2).min(Duration::from_millis(500)));
    std::iter::successors(Some(Duration::from_millis(5)), doubled)
        .take_while(move |_| began.elapsed() < limit)
}
