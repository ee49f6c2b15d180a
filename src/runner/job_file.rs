//! The snapshot of one job that `apply` writes and `exec` runs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Clock, State};
use crate::model::{Fault, Marker, Name};
use crate::spec::Job;
use crate::sys::{Host, fs};

/// A released format: only add to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobFile {
    /// The version that it was written in. A job keeps that version's defaults until it is applied again.
    pub version: u32,
    pub project: Name,
    pub backend: Name,
    /// The project's folder on the machine that runs the job. Absolute, or from `~`.
    pub root: PathBuf,
    /// As written: absolute, from `~`, or from `root`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub env_file: Option<String>,
    /// The project's state folder. An exported file has none, and finds it when it runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<PathBuf>,
    /// The clock that the wake-ups were written for, unless they hold on any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock: Option<Clock>,
    pub job: Job,
}

#[derive(Serialize)]
struct Stored<'a> {
    owner: String,
    #[serde(flatten)]
    file: &'a JobFile,
}

impl JobFile {
    /// The version of the format that this release writes.
    pub const VERSION: u32 = 2;

    /// The folder of a backend's live job files.
    pub fn live_folder(host: &Host, project: &Name, backend: &Name) -> Result<PathBuf> {
        Ok(State::new(host.state_dir(project)?).job_files().join(&**backend))
    }

    /// The folder that holds, by backend, the job files that are installed for the whole system.
    pub fn system_folder(host: &Host, project: &Name) -> PathBuf {
        host.system_path("etc/schedplan").join(&**project)
    }

    /// Its name in that folder.
    pub fn file_name(&self) -> String {
        format!("{}.json", self.job.name)
    }

    pub fn marker(&self) -> Marker {
        Marker::new(&self.project, &self.backend, Some(&self.job.name))
    }

    /// The file's text, with the marker on its second line.
    pub fn render(&self) -> Result<String, Fault> {
        let stored = Stored { owner: self.marker().to_string(), file: self };
        serde_json::to_string_pretty(&stored).map(|text| text + "\n").map_err(|error| {
            Fault::new(
                format!("can't describe job `{}` in a job file: {error}", self.job.name),
                "keep the project and the state folder under names that are UTF-8",
            )
        })
    }

    pub fn parse(text: &str) -> Result<Self, Fault> {
        let damaged = |error| {
            Fault::new(format!("this is no valid job file: {error}"), "write it again with `schedplan apply`")
        };
        let Header { version } =
            versioned(text.as_bytes(), "the job file", Self::VERSION)?.map_err(damaged)?;
        let migrated = (version == 1).then(|| from_version_1(text)).transpose().map_err(damaged)?;
        let text = migrated.as_deref().unwrap_or(text);
        // A key that is passed over may be the one that says when not to run.
        let mut unknown = Vec::new();
        let note = |key: serde_ignored::Path| unknown.push(key.to_string().replace("?.", ""));
        let file = serde_ignored::deserialize(&mut serde_json::Deserializer::from_str(text), note)
            .map_err(damaged)?;
        match unknown.iter().find(|key| *key != "owner") {
            Some(key) => Err(Fault::new(
                format!("the job file has the key `{key}`, which this schedplan doesn't know"),
                "upgrade schedplan on this machine, or write the file again with `schedplan apply`",
            )),
            None => Ok(file),
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let help =
            "write it again with `schedplan apply`, or remove what still starts it with `schedplan destroy`";
        let missing = || Fault::new(format!("there is no job file at {}", path.display()), help);
        let text = fs::read_text(path)?.ok_or_else(missing)?;
        Self::parse(&text).with_context(|| format!("can't use {}", path.display()))
    }

    /// A path of the spec, on this machine: absolute, from `~`, or from the project's folder.
    pub fn resolve(&self, host: &Host, written: &str) -> Result<PathBuf> {
        let expand = |path: &Path| match path.strip_prefix("~") {
            Ok(rest) => host.home().map(|home| home.join(rest)),
            Err(_) => Ok(path.to_owned()),
        };
        Ok(fs::join(&expand(&self.root)?, expand(Path::new(written))?))
    }

    /// Has the job start from a scheduler's `PATH`, in place of the runner's.
    pub fn start_from_path(&mut self, path: &str) {
        let own = self
            .job
            .path_around()
            .map(|texts| texts.join(path))
            .or_else(|| self.job.env.get("PATH").cloned());
        self.job.env.insert("PATH".to_owned(), own.unwrap_or_else(|| path.to_owned()));
    }

    /// The folder that the job runs in.
    pub fn workdir(&self, host: &Host) -> Result<PathBuf> {
        self.resolve(host, self.job.workdir.as_deref().unwrap_or("."))
    }

    /// The file that its output goes to.
    pub(super) fn log(&self, host: &Host, state: &State) -> PathBuf {
        let own = self.job.log.path.as_deref().and_then(|path| self.resolve(host, path).ok());
        own.unwrap_or_else(|| state.log(&self.job.name))
    }

    /// The slot at or before an instant, which a run by hand stands for.
    pub fn latest_slot(&self, instant: Timestamp) -> Timestamp {
        self.job.timing.latest_scheduled(instant).unwrap_or(instant)
    }

    /// The account that this machine's system runs it as, whose name its state folder has.
    pub fn user(&self, host: &Host) -> Option<&str> {
        self.state.as_deref()?.strip_prefix(State::system_folder(host, &self.project, "")).ok()?.to_str()
    }

    /// Where its ledger, history and log are.
    pub fn state(&self, host: &Host) -> Result<State> {
        let own = self.state.clone().map(State::new);
        let state = own.map_or_else(|| State::of_this_user(host, &self.project), Ok)?;
        Ok(state.in_stage(self.job.lineage.stage.as_ref()))
    }
}

/// Version 1 has `except` and `start` among the job's own keys.
fn from_version_1(text: &str) -> serde_json::Result<String> {
    let mut file: serde_json::Value = serde_json::from_str(text)?;
    if let Some(job) = file.get_mut("job").and_then(|job| job.as_object_mut()) {
        let filter = ["except", "start"].iter().filter_map(|key| job.remove_entry(*key)).collect();
        if let Some(timing) = job.get_mut("timing").and_then(|timing| timing.as_object_mut()) {
            timing.insert("filter".to_owned(), filter);
        }
    }
    serde_json::to_string(&file)
}

#[derive(Deserialize)]
struct Header {
    version: u64,
}

/// Reads a stored object. The outer error is one from a newer release; the inner, a damaged one.
pub(super) fn versioned<T: DeserializeOwned>(
    bytes: &[u8],
    what: &str,
    newest: u32,
) -> Result<serde_json::Result<T>, Fault> {
    match serde_json::from_slice(bytes) {
        Ok(Header { version }) if version > u64::from(newest) => Err(Fault::new(
            format!("{what} was written by a newer schedplan, in version {version} of the format"),
            "upgrade schedplan",
        )),
        header => Ok(header.and_then(|_| serde_json::from_slice(bytes))),
    }
}
