//! The private files to which import saves the values that it keeps out of a spec.
//!
//! A job gets every variable of its `env_file`. So jobs share a file only if they had the same secret variables.

use std::collections::HashSet;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};

use super::ImportContext;
use crate::model::{Fault, Name};
use crate::runner::env_file::{self, Variables};
use crate::scheduler::Candidate;
use crate::sys::fs::{self, Access};
use crate::sys::{Host, git, shell};
use crate::yaml::Map;

pub struct EnvFile {
    /// As the spec names it.
    pub written: String,
    path: PathBuf,
    /// What it holds, and what this import has put aside for it.
    variables: Variables,
    is_readable: bool,
    /// Whether a job reads it already, and would gain any variable that is added.
    is_used: bool,
    /// The account that must be able to read it, if that is another than this one.
    reader: Option<String>,
}

pub struct EnvFiles {
    files: Vec<EnvFile>,
    /// The name of every variable in the sources. A secret from a command mustn't take one.
    pub source_names: Rc<HashSet<String>>,
}

impl EnvFiles {
    pub fn new(jobs: &[Candidate]) -> Self {
        let variables: Vec<_> = jobs.iter().map(|job| job.keys.map("env")).collect();
        let names = variables.iter().flat_map(Map::iter).map(|entry| entry.name().to_owned());
        Self { files: Vec::new(), source_names: Rc::new(names.collect()) }
    }

    pub fn get(&self, written: &str) -> Option<&EnvFile> {
        self.files.iter().find(|file| file.written == written)
    }

    /// The first file that can give a job its secret variables, and no others of its source.
    pub fn choose(
        &mut self,
        context: &ImportContext,
        project: &Name,
        job: &Candidate,
        own: &Variables,
    ) -> &mut EnvFile {
        let (host, plain) = (context.host, job.keys.map("env"));
        let is_installed = !job.target.is_export();
        let user = job.options.text("user").or(job.target.options.text("user"));
        let reader = user.filter(|user| is_installed && *user != host.user());
        let stem = match reader {
            Some(user) => format!("{}/{project}.{user}", host.system_path("etc/schedplan").display()),
            None => format!("~/.config/schedplan/{project}"),
        };
        let backend = context.backend_for(&job.target).map(|it| &it.config.options);
        let backend = backend.filter(|it| reader.is_none() && it.get("root").is_none());
        let named = backend.and_then(|it| it.text("env_file"));
        let mut wanted = named.filter(|it| is_private(context, &context.resolve(it))).map(str::to_owned);
        let mut number = 0;
        loop {
            let written = wanted.take().unwrap_or_else(|| {
                number += 1;
                if number == 1 { format!("{stem}.env") } else { format!("{stem}.{number}.env") }
            });
            let index = self.files.iter().position(|file| file.written == written).unwrap_or_else(|| {
                self.files.push(EnvFile::open(context, written, reader));
                self.files.len() - 1
            });
            let file = &self.files[index];
            let is_foreign = |name: &String| {
                self.source_names.contains(name) && !own.contains_key(name) && plain.get(name).is_none()
            };
            let takes = |(name, value)| file.variables.get(name).map_or(!file.is_used, |held| held == value);
            if file.is_readable && own.iter().all(takes) && !file.variables.keys().any(is_foreign) {
                let file = &mut self.files[index];
                file.is_used = true;
                file.variables.extend(own.clone());
                return file;
            }
        }
    }
}

impl EnvFile {
    fn open(context: &ImportContext, written: String, reader: Option<&str>) -> Self {
        let path = context.resolve(&written);
        let (variables, read) = env_file::read(&path);
        let is_this = |named: Option<&str>| named.is_some_and(|it| context.resolve(it) == path);
        let is_used = context.backends().any(|backend| {
            let shared = backend.config.options.text("env_file");
            backend.config.jobs.iter().any(|job| is_this(job.origin.options.text("env_file").or(shared)))
        });
        let is_readable = read.is_ok() || !path.exists();
        Self { written, path, variables, is_readable, is_used, reader: reader.map(str::to_owned) }
    }

    /// Puts a value aside under `wanted`, with a number after it if that has another value or `is_taken`.
    pub fn add(&mut self, wanted: &str, value: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let mut name = wanted.to_owned();
        for number in 2.. {
            if !is_taken(&name)
                && self.variables.entry(name.clone()).or_insert_with(|| value.to_owned()) == value
            {
                break;
            }
            name = format!("{wanted}_{number}");
        }
        name
    }

    /// Only root can give a file to another account.
    pub fn can_be_saved(&self, host: &Host) -> bool {
        self.reader.as_ref().is_none_or(|user| host.uid() == 0 && uzers::get_user_by_name(user).is_some())
    }

    /// Adds those of these variables that the file lacks. It changes none that is there.
    pub fn save<'a>(&self, host: &Host, names: impl Iterator<Item = &'a String>) -> Result<()> {
        let mut text = fs::read_verbatim(&self.path)?.unwrap_or_default();
        let held = env_file::parse(fs::split_mark(&text).1).0;
        let wanted: Variables =
            names.filter_map(|name| Some((name.clone(), self.variables.get(name)?.clone()))).collect();
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        let lacking = wanted.iter().filter(|(name, _)| !held.contains_key(*name));
        text.extend(lacking.map(|(name, value)| line(name, value)));
        let (all, fault) = env_file::parse(fs::split_mark(&text).1);
        let holds_all = fault.is_none() && wanted.iter().all(|(name, value)| all.get(name) == Some(value));
        let message = format!("{} changed meanwhile, so nothing was written", self.written);
        ensure!(holds_all, Fault::new(message, "run import again"));
        let message = format!("the secrets would make {} larger than its limit of 1 MiB", self.written);
        let help = "move the longest commands into scripts";
        ensure!(text.len() <= env_file::MAX_BYTES, Fault::new(message, help));

        let cant = || format!("can't write {}", self.path.display());
        let access = if self.reader.is_some() { Access::Shared } else { Access::Private };
        fs::create_folder(self.path.parent().unwrap_or(&self.path), access).with_context(cant)?;
        keep_from_git(host, &self.path)?;
        if self.path.is_file() {
            std::fs::set_permissions(&self.path, Permissions::from_mode(0o600)).with_context(cant)?;
        }
        fs::write(&self.path, text.as_bytes(), Access::Private)?;
        let Some(reader) = self.reader.as_ref().and_then(uzers::get_user_by_name) else { return Ok(()) };
        std::os::unix::fs::chown(&self.path, Some(reader.uid()), None).with_context(cant)
    }
}

/// Where a file really is, or will be: a folder of settings is often a link into a repository.
fn real(path: &Path) -> PathBuf {
    let path = fs::resolve(path);
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    folder.zip(path.file_name()).map(|(folder, name)| folder.join(name)).unwrap_or(path)
}

/// Whether a file that the spec names can take secrets as it is. Others may need to read it, so its mode stays.
fn is_private(context: &ImportContext, path: &Path) -> bool {
    let is_open = path.metadata().is_ok_and(|it| it.permissions().mode() & 0o077 != 0);
    // A project that is in no repository yet will be.
    let is_exposed =
        git::could_commit(context.host, &real(path)).unwrap_or_else(|| path.starts_with(context.dir()));
    !is_open && !is_exposed
}

/// Has git ignore a file that lies in a repository, as when the home folder is one.
fn keep_from_git(host: &Host, path: &Path) -> Result<()> {
    let path = real(path);
    if git::could_commit(host, &path) != Some(true) {
        return Ok(());
    }
    let (list, name) =
        (path.with_file_name(".gitignore"), path.file_name().unwrap_or_default().to_string_lossy());
    let (old, rule) = (fs::read_verbatim(&list)?.unwrap_or_default(), format!("/{name}"));
    if !old.lines().any(|line| line == rule) {
        let gap = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
        fs::write(&list, format!("{old}{gap}{rule}\n").as_bytes(), Access::Shared)?;
    }
    let message = format!("git tracks {}, so the secrets can't be saved there", path.display());
    let help = "take it out with `git rm --cached`, and import again";
    ensure!(!git::tracks(host, &path), Fault::new(message, help));
    Ok(())
}

/// A line that both the runner and a shell read as this value, if it has no line break.
fn line(name: &str, value: &str) -> String {
    if !value.contains(['\'', '\r']) {
        return format!("{name}='{value}'\n");
    }
    format!("{name}={}\n", shell::double_quote(value).replace('\r', "\\r"))
}
