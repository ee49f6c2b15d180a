//! Finding and loading the spec, and choosing among its backends.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};

use super::Context;
use crate::model::{Diagnostics, Fault, Source, did_you_mean};
pub use crate::plan::Project;
use crate::schedulers::Instance;
use crate::spec::{FILE_NAME, Spec};
use crate::sys::{fs, shell};

impl Context {
    /// Where the spec is or, with `--file`, is to be. Absolute.
    pub fn spec_path(&self) -> Result<Option<PathBuf>> {
        let Some(given) = &self.flags.file else { return Spec::find() };
        let path = std::path::absolute(if given.is_dir() { given.join(FILE_NAME) } else { given.clone() })?;
        let real = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        Ok(Some(real().unwrap_or(path)))
    }

    pub fn load(&self) -> Result<Project> {
        let help = "name it with --file, or write one with `schedplan init` or `schedplan import`";
        let path = self
            .spec_path()?
            .ok_or_else(|| Fault::new(format!("there is no {FILE_NAME} here or in a parent folder"), help))?;
        let name = self.host.show(&path);
        let text =
            fs::read_text(&path)?.ok_or_else(|| Fault::new(format!("there is no file {name}"), help))?;
        Ok(Project::read(&self.host, &path, &Source::new(name, text))?)
    }

    /// The backends that `--backend` names, else all of them: for commands that only look.
    pub fn named_or_all<'a>(&self, project: &'a Project) -> Result<Vec<&'a Instance>> {
        let names = || project.backends.iter().map(|instance| &*instance.config.name);
        if let Some(unknown) = self.flags.backends.iter().find(|name| !names().any(|known| known == *name)) {
            bail!(Fault::new(format!("the spec has no backend `{unknown}`"), did_you_mean(unknown, names())));
        }
        Ok(project.backends.iter().filter(|instance| self.allows(&instance.config.name)).collect())
    }

    /// The backends that `--backend` names, else those used by default.
    pub fn chosen<'a>(&self, project: &'a Project) -> Result<Vec<&'a Instance>> {
        Ok(self.named_or_all(project)?.into_iter().filter(|instance| self.chooses(instance)).collect())
    }

    pub fn chooses(&self, instance: &Instance) -> bool {
        if self.flags.backends.is_empty() { instance.is_default() } else { self.names(&instance.config.name) }
    }

    /// Whether `--backend` names this one.
    pub fn names(&self, backend: &str) -> bool {
        self.flags.backends.iter().any(|name| name == backend)
    }

    /// Whether `--backend` names this one, or names none.
    pub fn allows(&self, backend: &str) -> bool {
        self.flags.backends.is_empty() || self.names(backend)
    }

    /// The chosen backends that this machine has. One that it lacks is passed over, or is an error if named.
    pub fn present<'a>(&self, chosen: Vec<&'a Instance>) -> Result<Vec<&'a Instance>> {
        let mut present = Vec::new();
        for instance in chosen {
            let name = &instance.config.name;
            match instance.absent(&self.host) {
                None => present.push(instance),
                Some(why) if self.names(name) => {
                    let help = "run this on a machine that has it, or give the backend a `path` to export to";
                    bail!(Fault::new(format!("backend `{name}` can't be used here: {why}"), help));
                }
                Some(why) => self.note(&format!("backend `{name}` is passed over: {why}")),
            }
        }
        Ok(present)
    }

    /// Names the backends that `default: false` left out.
    pub fn note_unchosen(&self, project: &Project) {
        let left: Vec<_> = project.backends.iter().filter(|it| !it.is_default()).collect();
        if self.flags.backends.is_empty() && !left.is_empty() {
            self.note(&format!("used only when --backend names it: {}", names(&left)));
        }
    }

    /// A job that is past its `end` is healthy, so this is no warning.
    pub fn note_ended(&self, backends: &[&Instance]) {
        let jobs = backends.iter().flat_map(|it| &it.config.jobs);
        let ended = jobs.filter(|job| job.timing.has_ended(self.host.now()));
        for name in BTreeSet::from_iter(ended.map(|job| &*job.name)) {
            self.note(&format!("job `{name}` has ended, and can be removed from the spec"));
        }
    }

    /// `schedplan WORDS`, with the `--file` that this command was given.
    pub fn command_line(&self, words: &str) -> String {
        let file =
            self.flags.file.as_ref().map(|file| format!(" --file {}", shell::quote(&file.to_string_lossy())));
        format!("schedplan {words}{}", file.unwrap_or_default())
    }

    /// The folder from which relative paths start, even with no spec.
    pub fn folder(&self) -> Result<PathBuf> {
        match self.spec_path()?.as_deref().and_then(Path::parent) {
            Some(folder) => Ok(folder.to_owned()),
            None => std::env::current_dir().context("can't find the current folder"),
        }
    }
}

/// `render, crontab`.
pub fn names(backends: &[&Instance]) -> String {
    backends.iter().map(|it| &*it.config.name).collect::<Vec<_>>().join(", ")
}

impl Project {
    /// The warnings so far about the spec and these backends.
    pub fn warnings_for(&self, backends: &[&Instance]) -> Diagnostics {
        let mut all = self.warnings.clone();
        all.extend(backends.iter().flat_map(|instance| instance.warnings.iter().cloned()));
        all
    }
}
