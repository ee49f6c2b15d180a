//! A job's variables, which are the same under every scheduler.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::JobFile;
use super::env_file::{self, Variables};
use crate::model::Fault;
use crate::secrets::{is_common, is_secret};
use crate::sys::{Host, fs, process};

/// What follows `$HOME/.local/bin` on a job's `PATH`.
const SYSTEM_PATH: &str = "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin";

/// macOS has no `C.UTF-8` in most releases.
const LOCALE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };

/// It holds secrets, so it can't be printed.
#[derive(Clone)]
pub struct Environment {
    variables: Variables,
    /// The names of those whose values are kept out of all output.
    secret: Vec<String>,
    /// The values in `env_file`, none of which may leave the machine.
    private: Vec<String>,
}

impl Environment {
    /// The fixed variables, then what can be read of `env_file`, then `env`; and what is wrong with that file.
    pub fn of(host: &Host, file: &JobFile) -> (Self, Result<()>) {
        let (from_file, read) = match file.env_file.as_deref().map(|written| file.resolve(host, written)) {
            Some(Ok(path)) => env_file::read(&path),
            Some(Err(error)) => (Variables::new(), Err(error)),
            None => (Variables::new(), Ok(())),
        };
        (Self::with(host, file, from_file), read)
    }

    /// The environment with nothing from `env_file`.
    pub fn without_env_file(host: &Host, file: &JobFile) -> Self {
        Self::with(host, file, Variables::new())
    }

    fn with(host: &Host, file: &JobFile, from_file: Variables) -> Self {
        let home = host.home().map_or_else(|_| "/".to_owned(), |home| home.to_string_lossy().into_owned());
        let path = format!("{}/.local/bin:{SYSTEM_PATH}", home.trim_end_matches('/'));
        let user = host.user();
        let fixed = [
            ("HOME", home),
            ("USER", user.clone()),
            ("LOGNAME", user),
            ("PATH", path),
            ("LANG", LOCALE.into()),
        ];
        let fixed = fixed.into_iter().map(|(name, value)| (name.to_owned(), value));
        let (job, likely) = (&file.job, from_file.iter().filter(|(name, value)| is_secret(name, value)));
        let urls = job.notify.webhook_env.iter().chain(&job.notify.heartbeat_env);
        let declared = job.secrets.iter().chain(urls).chain(job.lock.iter().map(|lock| &lock.url_env));
        let secret = declared.chain(likely.map(|(name, _)| name)).cloned().collect();
        let private = from_file.values().filter(|value| !is_common(value)).cloned().collect();
        Self { variables: fixed.chain(from_file).chain(job.env.clone()).collect(), secret, private }
    }

    /// A variable's value. Empty counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn path(&self) -> &str {
        self.get("PATH").unwrap_or_default()
    }

    /// Where a program is on the job's `PATH`.
    pub fn which(&self, program: &str) -> Option<PathBuf> {
        process::find(program, self.path())
    }

    /// The names of the job's secrets that have no value.
    pub fn missing<'a>(&self, file: &'a JobFile) -> Vec<&'a str> {
        file.job.supplied().into_iter().filter(|name| self.get(name).is_none()).collect()
    }

    /// Fails, by name, if any secret has no value.
    pub(super) fn require(&self, file: &JobFile) -> Result<(), Fault> {
        let missing = self.missing(file);
        let Some(first) = missing.first() else { return Ok(()) };
        let help = match &file.env_file {
            Some(path) => format!("add a line such as `{first}=…` to {path}"),
            None => format!(
                "a job gets none of your shell's variables: put `{first}=…` in a file, and name that in the backend's `env_file`"
            ),
        };
        let plural = if missing.len() > 1 { "s" } else { "" };
        Err(Fault::new(format!("no value for the secret{plural} {}", missing.join(", ")), help))
    }

    pub(super) fn secrets(&self) -> impl Iterator<Item = &str> {
        self.secret.iter().filter_map(|name| self.get(name))
    }

    pub(super) fn private(&self) -> impl Iterator<Item = &str> {
        self.private.iter().map(String::as_str)
    }

    /// The root certificates that the job names in place of the system's.
    pub(super) fn certificates(&self) -> Result<Option<Vec<u8>>> {
        self.get("SSL_CERT_FILE").map(read_certificates).transpose()
    }

    pub(super) fn set(&mut self, name: &str, value: impl Into<String>) {
        self.variables.insert(name.to_owned(), value.into());
    }

    pub(super) fn variables(&self) -> &Variables {
        &self.variables
    }
}

pub(super) fn read_certificates(path: &str) -> Result<Vec<u8>> {
    fs::read(path.as_ref())?.with_context(|| format!("there is no file of certificates at {path}"))
}
