//! The clock, user and folders of the machine that schedplan runs on.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use uzers::os::unix::UserExt;

use crate::model::{Fault, Name};

/// Passed to whatever needs the clock or the environment. See docs/commands.md for its variables.
#[derive(Clone, Debug)]
pub struct Host {
    skew: SignedDuration,
    timeout: Duration,
    /// The path that `--file` gave, as typed.
    pub(super) named: Option<PathBuf>,
}

impl Host {
    pub fn from_env() -> Result<Self> {
        let mut host = Self { skew: SignedDuration::ZERO, timeout: Duration::from_secs(20), named: None };
        if let Some(text) = host.var("SCHEDPLAN_NOW") {
            let now: Timestamp = text.parse().context("SCHEDPLAN_NOW must be like 2027-01-04T09:00:00Z")?;
            host.skew = now.duration_since(Timestamp::now());
        }
        if let Some(text) = host.var("SCHEDPLAN_TIMEOUT") {
            let limit = text.parse::<SignedDuration>().and_then(Duration::try_from);
            let limit = limit.context("SCHEDPLAN_TIMEOUT must be a duration, like 30s")?;
            host.timeout = limit.min(Duration::from_secs(3600));
        }
        Ok(host)
    }

    /// Notes the way by which the user named the spec.
    pub fn reaching(self, named: Option<PathBuf>) -> Self {
        Self { named, ..self }
    }

    pub fn now(&self) -> Timestamp {
        Timestamp::now().checked_add(self.skew).unwrap_or(Timestamp::MAX)
    }

    /// How long a helper command or a request may take.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// A variable of schedplan's own environment. Empty counts as unset.
    pub fn var(&self, name: &str) -> Option<String> {
        std::env::var(name).ok().filter(|value| !value.is_empty())
    }

    pub fn uid(&self) -> u32 {
        rustix::process::geteuid().as_raw()
    }

    /// The user's login name, or number if the account has none.
    pub fn user(&self) -> String {
        let account = uzers::get_user_by_uid(self.uid());
        account.map_or_else(|| self.uid().to_string(), |user| user.name().to_string_lossy().into_owned())
    }

    pub fn home(&self) -> Result<PathBuf> {
        let from_account = || uzers::get_user_by_uid(self.uid()).map(|user| user.home_dir().to_owned());
        let home = self.folder_in("HOME").or_else(from_account);
        Ok(home.ok_or_else(|| Fault::new("this user has no home folder", "set HOME to an absolute path"))?)
    }

    /// The folder that an XDG variable names, else its default under the home folder.
    pub fn xdg(&self, variable: &str, default: &str) -> Result<PathBuf> {
        self.folder_in(variable).map_or_else(|| Ok(self.home()?.join(default)), Ok)
    }

    /// Where a project's job files, ledgers, logs and backups live.
    pub fn state_dir(&self, project: &Name) -> Result<PathBuf> {
        Ok(self.xdg("XDG_STATE_HOME", ".local/state")?.join("schedplan").join(&**project))
    }

    /// A path of the system, such as `etc/cron.d`.
    pub fn system_path(&self, path: &str) -> PathBuf {
        self.folder_in("SCHEDPLAN_SYSROOT").unwrap_or_else(|| "/".into()).join(path)
    }

    /// The zone that this machine's daemons use. `TZ` is only the shell's, so it doesn't count.
    pub fn zone_name(&self) -> Result<String> {
        let localtime = self.system_path("etc/localtime");
        let named_by = |path: PathBuf| Some(path.to_str()?.rsplit_once("zoneinfo/")?.1.to_owned());
        if let Some(name) = std::fs::read_link(&localtime).ok().and_then(named_by) {
            return Ok(name.trim_start_matches("posix/").to_owned());
        }
        if !localtime.exists() {
            return Ok("UTC".to_owned());
        }
        let message =
            format!("can't tell this machine's time zone: {} is no link to one", localtime.display());
        Err(Fault::new(message, "set `host_timezone` on the backend").into())
    }

    /// A path as people write it: from the current folder if it is under it, else from `~`.
    pub fn show(&self, path: &Path) -> String {
        let under = |base: PathBuf| Some(path.strip_prefix(base).ok()?.display().to_string());
        let here = std::env::current_dir().ok().filter(|folder| folder.parent().is_some()).and_then(under);
        let at_home = || self.home().ok().and_then(under).map(|rest| format!("~/{rest}"));
        let shown = here.or_else(at_home).unwrap_or_else(|| path.display().to_string());
        if shown.is_empty() { ".".to_owned() } else { shown }
    }

    pub(super) fn folder_in(&self, variable: &str) -> Option<PathBuf> {
        std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
    }
}
