//! Finds the files that hold schedules, and offers each to the schedulers.

mod walk;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

pub use walk::Scope;

use crate::model::Fault;
use crate::scheduler::{File, FileName, Match, Reader, Scheduler};
use crate::schedulers::readers;
use crate::sys::{Host, fs};

/// The largest file that a reader is given.
const MAX_BYTES: usize = 4 << 20;

/// Somewhere that may hold schedules.
pub struct Source {
    /// Absolute, or a scheduler's name for what is installed.
    pub path: PathBuf,
    /// The search that came upon it, unless it was named.
    pub search: Option<Scope>,
}

/// A file, and who reads it.
pub struct Claimed {
    pub scheduler: &'static Scheduler,
    pub reader: &'static Reader,
    pub file: File,
}

/// What the user named, with each folder searched. With nothing named, `usual` is searched.
pub fn sources(host: &Host, named: &[PathBuf], usual: &Path, scope: Scope) -> Result<Vec<Source>> {
    let (here, usual, mut all) = (std::env::current_dir()?, [usual.to_owned()], Vec::new());
    for source in if named.is_empty() { &usual } else { named } {
        let path = if installed().any(|name| source.as_os_str() == name) {
            source.clone()
        } else {
            fs::join(&here, source)
        };
        if path.is_absolute() && path.is_dir() {
            all.extend(
                walk::files(&path, scope)?.into_iter().map(|path| Source { path, search: Some(scope) }),
            );
        } else {
            ensure!(path.is_relative() || path.try_exists().unwrap_or(true), absent(&host.show(&path)));
            all.push(Source { path, search: None });
        }
    }
    Ok(all)
}

/// The words that stand for what is installed on this machine.
pub fn installed() -> impl Iterator<Item = &'static str> {
    readers().filter(|(_, reader)| reader.installed.is_some()).map(|(scheduler, _)| scheduler.name)
}

impl Source {
    /// Reads it, if it is a scheduler's. `given_type` is the value of `--type`.
    pub fn open(&self, host: &Host, given_type: Option<&'static str>) -> Result<Option<Claimed>> {
        let (path, name) = (self.path.clone(), host.show(&self.path));
        if let Some((scheduler, reader)) = readers().find(|(it, _)| path.as_os_str() == it.name)
            && let Some(read) = reader.installed
        {
            let file = File { path, name, bytes: read(host)?, given_type: None };
            return Ok(Some(Claimed { scheduler, reader, file }));
        }
        let is_huge = || path.metadata().is_ok_and(|about| about.len() > fs::MAX_FILE_BYTES);
        let bytes = match fs::read(&path) {
            // A search opens all YAML, and a file of that size is data.
            Err(_) if self.search.is_some() && is_huge() => return Ok(None),
            read => read?.ok_or_else(|| absent(&name))?,
        };
        if self.search.is_none() && bytes.contains(&b'\r') && !bytes.contains(&b'\n') && !bytes.contains(&0) {
            bail!(Fault::new(format!("{name}:1: its lines end with CR alone"), "save it with LF line ends"));
        }
        let claim = match given_type {
            Some(given) => readers().find(|(_, it)| it.types.iter().any(|names| names.contains(&given))),
            None => FileName::with(&path, |name| self.claim(name, &fs::lossy(&bytes))),
        };
        let Some((scheduler, reader)) = claim else { return Ok(None) };
        if bytes.len() > MAX_BYTES {
            let message = format!("{name} is larger than the limit of {} MiB", MAX_BYTES >> 20);
            bail!(Fault::new(message, "check that this is the right file, or split it"));
        }
        Ok(Some(Claimed { scheduler, reader, file: File { path, name, bytes, given_type } }))
    }

    /// In a narrow search, a file with no sign of a schedule is nobody's, so that its faults stop nothing.
    fn claim(&self, name: &FileName, text: &str) -> Option<(&'static Scheduler, &'static Reader)> {
        let first = |claims: &dyn Fn(&Reader) -> bool| readers().find(|(_, reader)| claims(reader));
        match first(&|it| (it.by_name)(name) == Match::Surely) {
            Some(sure) => (self.search != Some(Scope::Narrow) || (sure.1.has_sign)(text)).then_some(sure),
            None => first(&|it| self.search.is_none() && (it.resembles)(name, text))
                .or_else(|| first(&|it| (it.by_name)(name) == Match::Perhaps && (it.has_sign)(text))),
        }
    }
}

fn absent(name: &str) -> Fault {
    let words = installed().collect::<Vec<_>>().join("` or `");
    let help = format!("give a file's or a folder's path, or `{words}` for the installed one");
    Fault::new(format!("there is no file {name}"), help)
}

/// The fault of a named file that no scheduler claims.
pub fn unknown(name: &str) -> Fault {
    let files = readers().map(|(_, reader)| reader.files).collect::<Vec<_>>().join(", ");
    let help = format!("schedplan reads {files}; if this is one, say which with --type");
    Fault::new(format!("{name} is no kind of file that holds a schedule"), help)
}
