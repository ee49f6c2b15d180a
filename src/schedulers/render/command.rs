//! A service's one-line command, and the script that holds anything more.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::variables::{self, PREVIEW, Removed};
use super::{CronService, Render, options};
use crate::kit::files;
use crate::kit::inline::{FORCE_VARIABLE, Script};
use crate::model::{Fault, Marker, Resource, fnv1a};
use crate::schedule::Zone;
use crate::spec::Job;
use crate::sys::fs;
use crate::sys::shell::quote;
use crate::yaml::{self, Map};

/// A placeholder's command.
pub(super) const STOPPED: &str = "echo schedplan: this job is removed";
const NO_ARGUMENTS: &str = "set -- # The script's argument is its checksum, which the job must not see.\n";
const PREVIEW_NOTE: &str = "# A preview environment copies this service, and must not run the job.\n";

pub(super) struct Start {
    /// `startCommand` or `dockerCommand`.
    pub command: String,
    pub script: Option<Resource>,
}

impl Render {
    pub(super) fn start(
        &self,
        job: &Job,
        service: &CronService,
        script: &Script,
        removed: &Removed,
    ) -> Result<Start, Fault> {
        if !job.enabled {
            return Ok(Start { command: script.text.clone(), script: None });
        }
        let options = self.config.options_for(job);
        let passed = options.map("service");
        let names = removed.get(&service.name).into_iter().flatten();
        let unset: String =
            names.filter(|it| variables::can_unset(job, it)).map(|it| format!("-u {it} ")).collect();
        let env = if unset.is_empty() { unset } else { format!("env {unset}") };
        let (body, previews) = (script.text.trim_end_matches('\n'), self.is_kept_from_previews(job));
        let needs_no_file = match options::is_docker(&passed) || !env.is_empty() {
            true => is_plain_words(body),
            false => script.plain && !body.contains('\n'),
        };
        if needs_no_file && !previews {
            return Ok(Start { command: format!("{env}{body}"), script: None });
        }

        if options::is_docker(&passed) && !job.program.is_empty() {
            let (name, backend) = (&job.name, &self.config.name);
            return Err(Fault::new(
                format!(
                    "job `{name}` needs a shell on `{backend}`, but its `command` is a list, which gets none"
                ),
                format!(
                    "write `command` as text, if the image has `sh`; `schedplan explain {name}` then shows what is done inline"
                ),
            ));
        }
        let head = format!("{}\n{}", self.banner(job, service), job.timing.caption_on(&Zone::utc()));
        let guard = if previews { preview_guard() } else { String::new() };
        let text = format!("#!/bin/sh\n{}{NO_ARGUMENTS}{guard}{body}\n", yaml::comment(&head));
        let file = self.script_folder(&passed)?.join(format!("{}.sh", service.name));
        // Render deploys a service whose command changes, whatever its `buildFilter` says of the script.
        let checksum = fnv1a(text.bytes()) >> 32;
        let command = format!("{env}sh {} {checksum:08x}", self.script_word(&file, &options)?);
        Ok(Start { command, script: Some(self.config.file(Some(&job.name), file, text)) })
    }

    /// Where a service's command starts, in the repository.
    pub(super) fn root_folder(&self, service: &Map) -> PathBuf {
        root_folder(&self.config.repository, service)
    }

    /// A service has no file from outside its `rootDir`.
    fn script_folder(&self, service: &Map) -> Result<PathBuf, Fault> {
        let root = self.root_folder(service);
        if !root.starts_with(&self.config.repository) {
            return Err(Fault::new(
                "`rootDir` lies outside the repository",
                "write it from the repository's top",
            ));
        }
        let is_reached = self.scripts.starts_with(&root) || root == self.config.repository;
        let name = self.scripts.file_name().unwrap_or(options::SCRIPTS.as_ref());
        Ok(if is_reached { self.scripts.clone() } else { root.join(name) })
    }

    /// The folders that may hold the script of a service that stands in the Blueprint.
    pub(super) fn script_folders(&self, service: &Map) -> impl Iterator<Item = PathBuf> {
        let named = script_path(command_of(service)).map(|path| fs::join(&self.root_folder(service), path));
        let named = named.and_then(|file| Some(file.parent()?.to_owned()));
        let named = named.filter(|folder| folder.starts_with(&self.config.repository));
        named.into_iter().chain(self.script_folder(service))
    }

    /// How the command names a script.
    fn script_word(&self, file: &Path, options: &Map) -> Result<String, Fault> {
        let service = options.map("service");
        let (root, is_docker) = (self.root_folder(&service), options::is_docker(&service));
        // An image holds nothing above the folder that it is built from.
        let built_from =
            self.file.parent().filter(|it| is_docker && file.starts_with(it) && it.starts_with(&root));
        let path = match (options.text("scripts_in_image"), file.file_name()) {
            (Some(folder), Some(name)) => Path::new(folder.trim()).join(name),
            _ if !is_docker && !file.starts_with(&root) => {
                let message =
                    format!("{} lies outside the repository, where Render can't reach it", file.display());
                return Err(Fault::new(message, "set `scripts` to a folder of the repository"));
            }
            _ => fs::relative(built_from.unwrap_or(&root), file),
        };
        let path = path.to_string_lossy();
        let is_a_word = !path.contains(' ') && is_plain_words(&format!("sh {path}"));
        if path.starts_with('-') || path.contains(char::is_control) || (is_docker && !is_a_word) {
            let key = if is_docker { "scripts_in_image" } else { "scripts" };
            let help = format!("set `{key}` to a path with no spaces or quotes");
            return Err(Fault::new(format!("a service's command can't name the script `{path}`"), help));
        }
        Ok(if is_a_word { path.into_owned() } else { quote(&path).into_owned() })
    }
}

fn root_folder(repository: &Path, service: &Map) -> PathBuf {
    fs::join(repository, service.text("rootDir").unwrap_or("").trim().trim_start_matches('/'))
}

fn preview_guard() -> String {
    let note = format!("schedplan: not run in a preview; {FORCE_VARIABLE}=1 runs it anyway");
    format!(
        "{PREVIEW_NOTE}case ${{{FORCE_VARIABLE}:-}}/${{{PREVIEW}:-}}/${{IS_PULL_REQUEST:-}} in\n  \
         1/*) ;;\n  */1/* | */true) echo '{note}' >&2; exit 0 ;;\nesac\n"
    )
}

pub(super) fn command_of(service: &Map) -> &str {
    service.text("startCommand").or(service.text("dockerCommand")).unwrap_or("").trim()
}

/// A command without the `env -u NAME` that stands before it for removed variables.
pub(super) fn without_unsetting(command: &str) -> &str {
    let Some(mut rest) = command.strip_prefix("env ").filter(|rest| rest.starts_with("-u ")) else {
        return command;
    };
    while let Some((_, after)) = rest.strip_prefix("-u ").and_then(|name| name.split_once(' ')) {
        rest = after;
    }
    rest
}

/// The script that a command runs, if it has the shape that [`Render::start`] gives it.
pub(super) fn script_path(command: &str) -> Option<PathBuf> {
    let is_checksum = |word: &String| word.len() == 8 && word.chars().all(|c| c.is_ascii_hexdigit());
    match shlex::split(without_unsetting(command))?.as_slice() {
        [shell, path, checksum] if shell == "sh" && is_checksum(checksum) => Some(path.into()),
        _ => None,
    }
}

/// Whether a command runs a generated script, or is a placeholder's.
pub(super) fn is_ours(command: &str) -> bool {
    script_path(command).is_some() || command == STOPPED
}

/// The inline shell or the plain command of a generated service, for a lost spec. None if its script isn't to be
/// found. `item` is the service's text, with its comments.
pub(super) fn written(
    repository: &Path,
    blueprint: &Path,
    service: &Map,
    item: &str,
) -> Result<Option<String>> {
    let whole = command_of(service);
    let command = if variables::noted_in(item).is_empty() { whole } else { without_unsetting(whole) };
    let current = script_path(command);
    // The first release wrote no checksum.
    let first = || Some(service.text("dockerCommand")?.strip_prefix("sh ")?.into());
    for path in current.clone().or_else(first).iter() {
        for file in [fs::join(&root_folder(repository, service), path), blueprint.with_file_name(path)] {
            let text = fs::read(&file)?.map(|bytes| files::normalised(&bytes));
            let Some(text) = text.filter(|text| Marker::find(text).is_some()) else { continue };
            // Its first lines are the interpreter, the marker and the caption.
            let body = text.splitn(4, '\n').last().unwrap_or("");
            let body = body.strip_prefix(NO_ARGUMENTS).unwrap_or(body);
            return Ok(Some(body.strip_prefix(&preview_guard()).unwrap_or(body).to_owned()));
        }
    }
    Ok(current.is_none().then(|| command.to_owned()))
}

/// Whether a command means the same whether or not a shell reads it.
pub(super) fn is_plain_words(command: &str) -> bool {
    const BUILT_IN: [&str; 14] = [
        ".", ":", "cd", "command", "eval", "exec", "exit", "export", "set", "source", "time", "trap",
        "ulimit", "umask",
    ];
    let program = command.split(' ').next().unwrap_or("");
    command.chars().all(|c| c.is_alphanumeric() || " -_./:@+,=%".contains(c))
        && !program.is_empty()
        && !program.contains('=')
        && !BUILT_IN.contains(&program)
}
