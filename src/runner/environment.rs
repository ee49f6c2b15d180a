//! A job's variables, which are the same under every scheduler.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::JobFile;
use super::env_file::{self, Variables};
use crate::model::Fault;
use crate::secrets::{is_common, is_unfit_for_logs};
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
    /// The fixed variables, those of `pass_env`, what can be read of `env_file`, then `env`; and what is wrong
    /// with that file. It is for checks: the rest of a person's shell says nothing of the scheduler's environment.
    pub fn of(host: &Host, file: &JobFile) -> (Self, Result<()>) {
        Self::reading(host, file, usual(host, file))
    }

    /// The same for a run, which also takes the scheduler's values for secrets that have none.
    pub(super) fn for_run(host: &Host, file: &JobFile) -> (Self, Result<()>) {
        let base = if file.job.passes_all_env() { inherited() } else { usual(host, file) };
        let (mut environment, read) = Self::reading(host, file, base);
        for name in environment.missing(file).into_iter().filter(|_| file.version > 1) {
            environment.variables.extend(host.var(name).map(|value| (name.to_owned(), value)));
        }
        (environment, read)
    }

    fn reading(host: &Host, file: &JobFile, base: Variables) -> (Self, Result<()>) {
        let (from_file, read) = match file.env_file.as_deref().map(|written| file.resolve(host, written)) {
            Some(Ok(path)) => env_file::read(&path),
            Some(Err(error)) => (Variables::new(), Err(error)),
            None => (Variables::new(), Ok(())),
        };
        (Self::with(file, base, from_file), read)
    }

    /// The environment with nothing from `env_file`.
    pub fn without_env_file(host: &Host, file: &JobFile) -> Self {
        Self::with(file, usual(host, file), Variables::new())
    }

    fn with(file: &JobFile, base: Variables, from_file: Variables) -> Self {
        let (job, likely) =
            (&file.job, base.iter().chain(&from_file).filter(|(name, value)| is_unfit_for_logs(name, value)));
        let urls = job.notify.webhook_env.iter().chain(&job.notify.heartbeat_env);
        let declared = job.secrets.iter().chain(urls).chain(job.lock.iter().map(|lock| &lock.url_env));
        let secret = declared.chain(likely.map(|(name, _)| name)).cloned().collect();
        let private = from_file.values().filter(|value| !is_common(value)).cloned().collect();
        let mut variables = base;
        variables.extend(from_file);
        let below = variables.get("PATH").map_or(SYSTEM_PATH, String::as_str);
        let path = job.path_around().filter(|_| file.version > 1).map(|texts| texts.join(below));
        variables.extend(job.env.clone().into_iter().chain(path.map(|path| ("PATH".to_owned(), path))));
        Self { variables, secret, private }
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
                "put `{first}=…` in a file and name that in the backend's `env_file`, or set it in the scheduler's environment"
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

/// What a job has before `env_file` and `env`.
fn usual(host: &Host, file: &JobFile) -> Variables {
    let home = host.home().map_or_else(|_| "/".to_owned(), |home| home.to_string_lossy().into_owned());
    let path = format!("{}/.local/bin:{SYSTEM_PATH}", home.trim_end_matches('/'));
    let user = host.user();
    let fixed =
        [("HOME", home), ("USER", user.clone()), ("LOGNAME", user), ("PATH", path), ("LANG", LOCALE.into())];
    let session = session(host).filter(|_| file.version > 1);
    let passed = file.job.pass_env.iter().filter_map(|name| Some((name.clone(), host.var(name)?)));
    fixed.into_iter().chain(session).map(|(name, value)| (name.to_owned(), value)).chain(passed).collect()
}

/// What `systemctl --user`, rootless containers and `notify-send` need. cron sets neither, so they are looked for.
fn session(host: &Host) -> impl Iterator<Item = (&'static str, String)> {
    let [runtime, bus] = ["XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"];
    let own = Some(host.system_path(&format!("run/user/{}", host.uid())))
        .filter(|folder| folder.metadata().is_ok_and(|folder| folder.uid() == host.uid()));
    let folder = host.var(runtime).or_else(|| own?.to_str().map(str::to_owned));
    let socket =
        folder.as_ref().map(|folder| format!("{folder}/bus")).filter(|path| Path::new(path).exists());
    let address = host.var(bus).or(socket.map(|path| format!("unix:path={path}")));
    [(runtime, folder), (bus, address)].into_iter().filter_map(|(name, value)| Some((name, value?)))
}

/// The scheduler's whole environment.
fn inherited() -> Variables {
    let texts = |(name, value): (OsString, OsString)| name.into_string().ok().zip(value.into_string().ok());
    std::env::vars_os().filter_map(texts).collect()
}

pub(super) fn read_certificates(path: &str) -> Result<Vec<u8>> {
    fs::read(path.as_ref())?.with_context(|| format!("there is no file of certificates at {path}"))
}
