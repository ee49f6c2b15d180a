//! What the backends that run on a machine share: their options, job files, and checks of that machine.
//!
//! Each either installs here or, with `path`, exports files to deploy. Its scheduler only wakes the runner.

mod checks;
pub mod clock;
mod deployed;
pub mod duplicates;
pub mod folder;
mod host_paths;
mod job_files;
mod live;
mod location;
mod notes;
mod program;
mod trust;

use std::path::PathBuf;
use std::sync::Arc;

pub use checks::Concern;
pub use host_paths::HostPaths;
pub use notes::one_line;

use crate::model::{Diagnostics, Fault, is_login_name};
use crate::scheduler::{BackendConfig, Feature};
use crate::spec::Shape::{Text, Texts};
use crate::spec::{Job, Key};

pub const OPTIONS: &[Key] = &[
    Key::new(
        "path",
        Text,
        "Exports there, job files included, in place of installing on this machine: a file for a crontab, else a folder.",
    ),
    Key::new(
        "root",
        Text,
        "The project's folder on the machine that runs the jobs. Required with `path`; otherwise the default is the spec's folder.",
    ),
    Key::new(
        "binary",
        Text,
        "Where schedplan is on the machine that runs the jobs. Default: this program, or /usr/local/bin/schedplan with `path`.",
    ),
];

pub const JOB_OPTIONS: &[Key] = &[Key::new(
    "env_file",
    Text,
    "A file of `NAME=value` lines that is read at each run. Secrets come from it.",
)];

/// The `replaces` key, as one backend explains it.
pub const fn replaces(doc: &'static str) -> Key {
    Key::new("replaces", Texts, doc)
}

/// What the runner does under any scheduler.
pub const BY_RUNNER: &[Feature] = &[
    Feature::Command,
    Feature::Http,
    Feature::Shell,
    Feature::Workdir,
    Feature::Env,
    Feature::Secrets,
    Feature::Except,
    Feature::End,
    Feature::Calendar,
    Feature::OnDayOff,
    Feature::Start,
    Feature::Timeout,
    Feature::Retry,
    Feature::Precheck,
    Feature::OverlapForbid,
    Feature::CatchUpNone,
    Feature::CatchUpLatest,
    Feature::CatchUpAll,
    Feature::Jitter,
    Feature::Lock,
    Feature::Notify,
    Feature::Log,
];

/// The part of a backend that is the same under every scheduler.
pub struct Local {
    pub config: Arc<BackendConfig>,
    /// The folder that it exports to. None if it installs.
    export: Option<PathBuf>,
    /// Whether the system runs the jobs, as the account in `user`.
    pub system: bool,
}

impl Local {
    pub fn new(
        config: Arc<BackendConfig>,
        export: Option<PathBuf>,
        system: bool,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let local = Self { config, export, system };
        local.check_paths(diagnostics);
        local.check_users(diagnostics);
        local
    }

    pub fn installs(&self) -> bool {
        self.export.is_none()
    }

    pub fn text<'a>(&'a self, job: &'a Job, key: &str) -> Option<&'a str> {
        self.config.option(job, key)?.text().map(str::trim)
    }

    /// The account that the system runs a job as.
    pub fn user<'a>(&'a self, job: &'a Job) -> Option<&'a str> {
        self.text(job, "user")
            .or_else(|| self.config.options.text("user").map(str::trim))
            .filter(|_| self.system)
    }

    /// Whether the scheduler wakes the runner for this job, which then has a job file.
    pub fn uses_runner(&self, job: &Job) -> bool {
        !job.is_attached() && self.config.option(job, "runner").and_then(|node| node.flag()) != Some(false)
    }

    /// Refuses `~` in `root` and `binary`, for a scheduler that can't look up the home folder.
    pub fn require_absolute_paths(&self, diagnostics: &mut Diagnostics) {
        for key in ["root", "binary"] {
            let from_home = self.config.options.text(key).is_some_and(|path| path.trim().starts_with('~'));
            if from_home && (self.system || !self.installs()) {
                let message = format!("`{key}` can't begin with `~` here");
                diagnostics.error(self.config.span_of(key), message, "write the whole path");
            }
        }
    }

    fn check_paths(&self, diagnostics: &mut Diagnostics) {
        let config = &self.config;
        let mut error =
            |key, message: String, help: &str| diagnostics.error(config.span_of(key), message, help);
        for key in ["path", "root", "binary"] {
            let Some(path) = config.options.text(key).map(str::trim) else { continue };
            let whole = path.starts_with('/') || path == "~" || path.starts_with("~/");
            if path.is_empty() || path.contains(char::is_control) {
                error(key, format!("`{key}` must be one line of text"), "write a path, or remove the key");
            } else if key != "path" && !whole && !self.installs() {
                let message =
                    format!("`{key}` is a path on the machine that runs the jobs, so it must be absolute");
                error(key, message, "begin it with `/`");
            }
        }
        let runs_something = config.jobs.iter().any(|job| !job.is_attached());
        if !self.installs() && runs_something && config.options.get("root").is_none() {
            error(
                "path",
                format!("backend `{}` exports, so it needs `root`", config.name),
                "add the project's folder on the machine that runs the jobs, such as `root: /srv/app`",
            );
        }
    }

    fn check_users(&self, diagnostics: &mut Diagnostics) {
        let config = &self.config;
        let options =
            std::iter::once(&config.options).chain(config.jobs.iter().map(|job| &job.origin.options));
        for node in options.filter_map(|options| options.get("user")) {
            if !self.system {
                let name = &config.name;
                let message =
                    format!("backend `{name}` runs jobs as whoever installs them, so `user` has no effect");
                let help = "remove it, or have the system run the jobs: give the backend itself a `user`, and no other `scope`";
                diagnostics.error(&node.span, message, help);
            } else if !is_login_name(node.text().unwrap_or("user").trim()) {
                let help = "use letters, digits, `-`, `_` and `.`, such as www-data";
                diagnostics.error(&node.span, "`user` is no login name", help);
            }
        }
    }
}

/// Any error as a fault, with `help` if it brings none of its own.
pub fn fault(error: anyhow::Error, help: &str) -> Fault {
    error.downcast_ref().cloned().unwrap_or_else(|| Fault::new(format!("{error:#}"), help))
}
