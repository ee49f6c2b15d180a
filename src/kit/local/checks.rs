//! What may keep this machine from running the jobs. `apply` warns of it, and `doctor` lists it.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::Path;

use super::deployed::expanded;
use super::job_files::account;
use super::program::{self, Program};
use super::{HostPaths, Local};
use crate::model::{Change, Code, Diagnostics, Fault};
use crate::runner::{Environment, JobFile};
use crate::scheduler::{Finding, Machine};
use crate::spec::Job;
use crate::sys::{Host, process};

/// Where macOS lets no background job in without the user's leave.
const PROTECTED: [&str; 5] =
    ["Desktop", "Documents", "Downloads", "Library/Mobile Documents", "Library/CloudStorage"];

pub struct Concern<'a> {
    /// Its code as a warning.
    code: Code,
    fault: Fault,
    /// Whether it will stop a job, rather than may.
    certain: bool,
    job: Option<&'a Job>,
}

impl<'a> Concern<'a> {
    pub fn problem(code: Code, message: String, help: impl Into<String>) -> Self {
        Self::of(code, Fault::new(message, help))
    }

    fn doubt(code: Code, message: String, help: impl Into<String>) -> Self {
        Self { certain: false, ..Self::problem(code, message, help) }
    }

    fn of(code: Code, fault: Fault) -> Self {
        Self { code, fault, certain: true, job: None }
    }

    pub fn finding(self) -> Finding {
        if self.certain { Finding::Problem(self.fault) } else { Finding::Doubt(self.fault) }
    }
}

impl Local {
    /// The jobs that these changes add or rewrite.
    pub(super) fn written_jobs(&self, changes: &[Change]) -> Vec<&Job> {
        let written: HashSet<_> =
            changes.iter().filter(|it| it.after.is_some()).filter_map(|it| it.job.as_ref()).collect();
        self.config.jobs.iter().filter(|job| written.contains(&job.name)).map(|job| &**job).collect()
    }

    /// Warns about the jobs that are about to be installed. `more` gives the scheduler's own concerns.
    pub fn review(
        &self,
        host: &Host,
        backend: &dyn Machine,
        changes: &[Change],
        diagnostics: &mut Diagnostics,
        more: impl FnOnce(&[&Job]) -> Vec<Concern<'static>>,
    ) {
        let mut jobs = self.written_jobs(changes);
        jobs.retain(|job| job.enabled);
        if jobs.is_empty() || !self.installs() {
            return;
        }
        let concerns = distinct(self.concerns(host, backend, &jobs)).chain(more(&jobs));
        for Concern { code, fault, job, .. } in concerns {
            let span = job.map_or(&self.config.span, |job| &job.origin.span);
            diagnostics.warn(span, code, fault.message, fault.help);
        }
    }

    pub fn enabled_jobs(&self) -> Vec<&Job> {
        self.config.jobs.iter().filter(|job| job.enabled).map(|job| &**job).collect()
    }

    /// The checks that hold under every scheduler, passed or not.
    pub(super) fn job_findings(&self, host: &Host, backend: &dyn Machine) -> Vec<Finding> {
        let jobs = self.enabled_jobs();
        let concerns = self.concerns(host, backend, &jobs);
        let clear = |codes: &[Code]| !concerns.iter().any(|concern| codes.contains(&concern.code));
        let mut passed = Vec::new();
        if let Ok(paths) = self.paths(host)
            && jobs.iter().any(|job| self.uses_runner(job))
            && clear(&[Code::BinaryMissing, Code::BinaryShortLived])
        {
            passed.push(format!("the runner is at {}", paths.binary.display()));
        }
        if jobs.iter().any(|job| job.command().is_some())
            && clear(&[Code::CommandNotFound, Code::WorkdirMissing])
        {
            passed.push("no job's folder or program is missing".to_owned());
        }
        if jobs.iter().any(|job| !job.supplied().is_empty()) && clear(&[Code::SecretMissing, Code::EnvFile]) {
            passed.push("every secret has a value".to_owned());
        }
        passed.into_iter().map(Finding::Fine).chain(distinct(concerns).map(Concern::finding)).collect()
    }

    fn concerns<'a>(&self, host: &Host, backend: &dyn Machine, jobs: &[&'a Job]) -> Vec<Concern<'a>> {
        let Ok(paths) = self.paths(host) else { return Vec::new() };
        let mut concerns = Vec::new();
        if jobs.iter().any(|job| self.uses_runner(job)) {
            concerns.extend(binary_concern(&expanded(host, &paths.binary)));
        }
        let plain_path = LazyCell::new(|| backend.plain_path(host));
        for &job in jobs.iter().filter(|job| !job.is_attached()) {
            let mut file = paths.job_file(host, job);
            if !self.uses_runner(job) {
                plain_path.iter().for_each(|path| file.start_from_path(path));
            }
            let mut own = self.environment_concerns(host, &file);
            own.extend(protected_folder(host, &paths, &file));
            let no_account = self.user(job).and_then(|user| account(user).err());
            own.extend(no_account.map(|fault| Concern::of(Code::UserMissing, fault)));
            let untrusted = self.check_trust(host, &paths, job).err();
            own.extend(untrusted.map(|fault| Concern::of(Code::RootUnsafe, fault)));
            concerns.extend(own.into_iter().map(|concern| Concern { job: Some(job), ..concern }));
        }
        concerns
    }

    fn environment_concerns(&self, host: &Host, file: &JobFile) -> Vec<Concern<'static>> {
        let (name, mut concerns) = (&file.job.name, Vec::new());
        // `~` and the PATH are another user's, which only that user can work out.
        let as_this_user = self.user(&file.job).is_none_or(|user| user == host.user());
        let knowable = |path: Option<&str>| as_this_user || !path.is_some_and(|path| path.starts_with('~'));
        let (environment, read) = match knowable(file.env_file.as_deref()) {
            true => Environment::of(host, file),
            false => (Environment::without_env_file(host, file), Ok(())),
        };
        concerns.extend(match read {
            Ok(()) => missing_secrets(file, &environment).filter(|_| knowable(file.env_file.as_deref())),
            Err(error) => Some(Concern::of(Code::EnvFile, super::fault(error, "let the job's user read it"))),
        });
        if !knowable(file.job.workdir.as_deref()) {
            return concerns;
        }
        if let Some(folder) = file.workdir(host).ok().filter(|folder| !folder.is_dir()) {
            let message = format!("job `{name}` runs in {}, which doesn't exist", folder.display());
            let help = "create it, or correct `workdir` or `root`";
            concerns.push(Concern::problem(Code::WorkdirMissing, message, help));
        } else if let Program::Missing(word) = program::of(host, file, &environment)
            && knowable(Some(&word))
        {
            concerns
                .push(Concern { certain: as_this_user, ..missing_program(host, name, &word, &environment) });
        }
        concerns
    }
}

fn missing_program(host: &Host, job: &str, word: &str, environment: &Environment) -> Concern<'static> {
    let not_on_path = format!("isn't on the job's PATH ({})", environment.path());
    let (lack, help) = match host.which(word) {
        _ if word.contains('/') => {
            ("is missing or not executable", "correct the path, or `chmod +x` the file")
        }
        Some(path) => (
            &*not_on_path,
            &*format!("your shell finds {}: write that, or set PATH in `env`", path.display()),
        ),
        None => (&*not_on_path, "install it, write its whole path, or set PATH in `env`"),
    };
    Concern::problem(Code::CommandNotFound, format!("job `{job}` runs `{word}`, which {lack}"), help)
}

/// Jobs share their `env_file` and their user, and so the faults of those.
fn distinct(concerns: Vec<Concern<'_>>) -> impl Iterator<Item = Concern<'_>> {
    let mut seen = HashSet::new();
    concerns.into_iter().filter(move |concern| seen.insert(concern.fault.message.clone()))
}

fn missing_secrets(file: &JobFile, environment: &Environment) -> Option<Concern<'static>> {
    let missing = environment.missing(file);
    let help = match &file.env_file {
        Some(written) => format!("add a `NAME=value` line for each to {written}"),
        None => format!(
            "set `env_file` on backend `{}`, and put a `NAME=value` line for each in it",
            file.backend
        ),
    };
    let message = format!("job `{}` has no value for {} on this machine", file.job.name, missing.join(", "));
    (!missing.is_empty()).then(|| Concern::problem(Code::SecretMissing, message, help))
}

fn binary_concern(binary: &Path) -> Option<Concern<'static>> {
    let shown = binary.display().to_string();
    if process::find(&shown, "/").is_none() {
        let message = format!("the scheduler is to start {shown}, which is missing or not executable");
        let help = "install schedplan there, or correct `binary`";
        return Some(Concern::problem(Code::BinaryMissing, message, help));
    }
    let temporary =
        [&std::env::temp_dir(), Path::new("/tmp"), Path::new("/var/tmp"), Path::new("/private/tmp")];
    let fleeting =
        binary.iter().any(|part| ["target", "Downloads", ".cache"].iter().any(|name| part == *name));
    (fleeting || temporary.iter().any(|folder| binary.starts_with(folder))).then(|| {
        Concern::doubt(
            Code::BinaryShortLived,
            format!("the scheduler is to start {shown}, and jobs stop when that is cleaned away"),
            "install schedplan somewhere lasting, as `cargo install` does, and apply with that one; or set `binary`",
        )
    })
}

fn protected_folder(host: &Host, paths: &HostPaths, file: &JobFile) -> Option<Concern<'static>> {
    if !host.system_path("System/Library/CoreServices").is_dir() {
        return None;
    }
    let home = host.home().ok()?;
    let named = [&file.env_file, &file.job.log.path].into_iter().flatten();
    let named = named.filter_map(|path| file.resolve(host, path).ok());
    let mut paths = named.chain(file.workdir(host)).chain([paths.binary.clone()]);
    let folder =
        paths.find_map(|path| PROTECTED.into_iter().find(|folder| path.starts_with(home.join(folder))))?;
    Some(Concern::doubt(
        Code::ProtectedFolder,
        format!("job `{}` uses ~/{folder}, which macOS keeps background jobs out of", file.job.name),
        "move the files to a folder such as ~/src, or grant Full Disk Access in System Settings",
    ))
}
