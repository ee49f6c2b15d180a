//! Talking to systemd, through `systemctl`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, bail};

use super::{Unit, name_of};
use crate::model::{Fault, Resource};
use crate::sys::{Host, fs, process};

/// Keeps a command line far below the system's limit.
const BATCH: usize = 500;

/// What `systemctl stop` answers for a unit that isn't loaded, and so isn't running.
const NOT_LOADED: i32 = 5;

const PROPERTIES: &str = "Id,LoadState,ActiveState,UnitFileState,NeedDaemonReload,FragmentPath,DropInPaths,Result,ExecMainStatus,ExecMainStartTimestamp";

/// The system's manager, or this user's.
#[derive(Clone, Copy)]
pub(super) struct Manager<'a> {
    pub host: &'a Host,
    pub system: bool,
}

/// What the manager says of a unit.
#[derive(Default)]
pub(super) struct State(HashMap<String, String>);

impl State {
    pub fn get(&self, property: &str) -> &str {
        self.0.get(property).map_or("", String::as_str)
    }

    pub fn is_active(&self) -> bool {
        matches!(self.get("ActiveState"), "active" | "activating" | "reloading" | "deactivating")
    }

    pub fn is_enabled(&self) -> bool {
        self.get("UnitFileState") == "enabled"
    }

    /// What keeps a unit of ours from doing what its file says.
    ///
    /// systemd asks for a reload after a mere `touch`, and from version 255 after any unit is enabled. So
    /// that counts only where an apply is known to have stopped short of its reload.
    pub fn defect(&self, unit: &Resource, reload_is_owed: bool) -> Option<String> {
        let is_timer = name_of(unit).ends_with(".timer");
        let defect = if is_timer && !self.is_enabled() {
            "is not enabled"
        } else if is_timer && !self.is_active() && !Unit::parse(&unit.text).may_rest() {
            "is not started"
        } else if self.get("LoadState") != "loaded" {
            "is not loaded: `systemd-analyze verify` on the file says why"
        } else if reload_is_owed && self.get("NeedDaemonReload") == "yes" {
            "has changed since systemd read it"
        } else {
            return None;
        };
        Some(defect.to_owned())
    }
}

/// Where hand-written units, and ours, are kept.
pub fn unit_folder(host: &Host, system: bool) -> Result<PathBuf> {
    if system {
        return Ok(host.system_path("etc/systemd/system"));
    }
    Ok(host.xdg("XDG_CONFIG_HOME", ".config")?.join("systemd/user"))
}

impl Manager<'_> {
    fn command(self, words: &[&str]) -> Command {
        let mut command = Command::new("systemctl");
        command.args((!self.system).then_some("--user")).args(words).env("TZ", "UTC");
        command
    }

    /// Gives what it printed. The error leaves out the units, which may be hundreds.
    fn call(self, words: &[&str], units: &[&str], tolerated: Option<i32>) -> Result<String> {
        let output = self.host.run(self.command(words).args(units), b"")?;
        if !output.status.success() && (tolerated.is_none() || output.status.code() != tolerated) {
            let said = process::failure(&self.command(&words[..1]), &output).to_string();
            let help = match (self.system, said.contains(" bus")) {
                (false, true) => {
                    "this user's systemd isn't reachable: log in as the user, not through su or sudo, or run `loginctl enable-linger`"
                }
                (false, false) => "`journalctl --user -e` may say more",
                (true, _) => "the system's units need root; `journalctl -e` may say more",
            };
            bail!(Fault::new(said, help));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn each(self, words: &[&str], units: &[&str], tolerated: Option<i32>) -> Result<()> {
        units.chunks(BATCH).try_for_each(|batch| self.call(words, batch, tolerated).map(drop))
    }

    /// Whether systemd is installed but isn't running the machine, as in a container.
    pub fn is_offline(self) -> bool {
        let asked = || self.host.run(&mut self.command(&["is-system-running"]), b"");
        !self.host.system_path("run/systemd/system").is_dir()
            && asked().is_ok_and(|output| output.stdout.trim_ascii() == b"offline")
    }

    /// Fails unless the manager answers.
    pub fn ping(self) -> Result<()> {
        self.call(&["show", "--property=Version"], &[], None).map(drop)
    }

    /// The state of each of these units, known to the manager or not.
    pub fn show<'a>(self, units: impl IntoIterator<Item = &'a str>) -> Result<HashMap<&'a str, State>> {
        let units = Vec::from_iter(units);
        let mut states = HashMap::with_capacity(units.len());
        for batch in units.chunks(BATCH) {
            let said = self.call(&["show", &format!("--property={PROPERTIES}")], batch, None)?;
            let records: Vec<_> = said.split("\n\n").filter(|record| !record.trim().is_empty()).collect();
            if records.len() != batch.len() {
                let (told, asked) = (records.len(), batch.len());
                let message = format!("`systemctl show` told of {told} units when asked about {asked}");
                bail!(Fault::new(message, "check that `systemctl status` works"));
            }
            for (unit, record) in batch.iter().zip(records) {
                let pairs = record.lines().filter_map(|line| line.split_once('='));
                let pairs = pairs.map(|(key, value)| (key.to_owned(), value.to_owned()));
                states.insert(*unit, State(pairs.collect()));
            }
        }
        Ok(states)
    }

    pub fn reload(self) -> Result<()> {
        self.call(&["daemon-reload"], &[], None)?;
        fs::remove(&self.reload_reminder()?)
    }

    /// An empty file that stands among the units from their writing until the reload.
    pub fn reload_reminder(self) -> Result<PathBuf> {
        Ok(unit_folder(self.host, self.system)?.join(".schedplan-reload"))
    }

    pub fn enable(self, timers: &[&str]) -> Result<()> {
        self.each(&["enable", "--now"], timers, None)
    }

    /// Leaves it to the units that want these timers to start them.
    pub fn enable_for_later(self, timers: &[&str]) -> Result<()> {
        self.each(&["enable"], timers, None)
    }

    /// Stopping a timer leaves a job that it started running.
    pub fn disable(self, timers: &[&str]) -> Result<()> {
        self.each(&["disable", "--now"], timers, Some(NOT_LOADED))
    }

    pub fn stop(self, timers: &[&str]) -> Result<()> {
        self.each(&["stop"], timers, Some(NOT_LOADED))
    }

    /// A unit that has failed stays listed after its file is gone, until this.
    pub fn forget(self, units: &[&str]) -> Result<()> {
        self.each(&["reset-failed"], units, Some(1))
    }

    pub fn start(self, service: &str) -> Result<()> {
        self.call(&["start", "--no-block"], &[service], None).map(drop)
    }

    /// The file in which a persistent timer notes its last run.
    pub fn stamp(self, timer: &str) -> Result<PathBuf> {
        let top = if self.system {
            self.host.system_path("var/lib")
        } else {
            self.host.xdg("XDG_DATA_HOME", ".local/share")?
        };
        Ok(top.join(format!("systemd/timers/stamp-{timer}")))
    }
}
