//! A job's variables, which are the same under every scheduler.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::{JobFile, env_file};
use crate::sys::{Host, process};

/// What follows `$HOME/.local/bin` on a job's `PATH`.
const SYSTEM_PATH: &str = "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin";

/// macOS has no `C.UTF-8` in most releases.
const LOCALE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };

/// It holds secrets, so it can't be printed.
#[derive(Clone)]
pub struct Environment(BTreeMap<String, String>);

impl Environment {
    /// The fixed variables, then `env_file`, then `env`. Fails if `env_file` can't be read.
    pub fn of(host: &Host, file: &JobFile) -> Result<Self> {
        let path = file.env_file.as_deref().map(|written| file.resolve(host, written)).transpose()?;
        let from_file = path.as_deref().map(env_file::read).transpose()?;
        Ok(Self::with(host, file, from_file.unwrap_or_default()))
    }

    /// The environment with nothing from `env_file`.
    pub fn without_env_file(host: &Host, file: &JobFile) -> Self {
        Self::with(host, file, BTreeMap::new())
    }

    fn with(host: &Host, file: &JobFile, from_file: BTreeMap<String, String>) -> Self {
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
        Self(fixed.chain(from_file).chain(file.job.env.clone()).collect())
    }

    /// A variable's value. Empty counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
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

    pub(super) fn set(&mut self, name: &str, value: impl Into<String>) {
        self.0.insert(name.to_owned(), value.into());
    }

    pub(super) fn variables(&self) -> &BTreeMap<String, String> {
        &self.0
    }
}
