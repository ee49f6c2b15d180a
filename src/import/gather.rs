//! Asks each source's scheduler for its jobs.

use std::path::PathBuf;

use anyhow::Result;

use super::{ImportContext, target};
use crate::scan::{self, Claimed};
use crate::schedule::Zone;
use crate::scheduler::{Adoption, Candidates};
use crate::sys::git;

/// What the user says of the sources.
pub struct Hints {
    pub file_type: Option<&'static str>,
    /// The clock of the machine that runs them.
    pub clock: Option<Zone>,
}

/// Reads these sources, or with none, what the repository holds. Any fault in them is an error.
pub fn read(context: &ImportContext, hints: &Hints, sources: &[PathBuf]) -> Result<Candidates> {
    let (host, dir, clock) = (context.host, context.dir(), hints.clock.clone());
    let known = context.existing.iter().flat_map(|it| it.backends).map(target).collect();
    let (found, faults, seen) = Default::default();
    let mut adoption = Adoption { host, dir, known, clock, found, faults, seen };
    for source in scan::sources(sources, git::root(dir))? {
        let Some(Claimed { scheduler, reader, file }) = source.open(host, hints.file_type)? else { continue };
        let name = &file.name;
        if file.is_installed() && file.path.is_file() {
            adoption.note(
                name,
                format!("this is the installed one; for the file of that name, write `./{name}`"),
            );
        }
        if !adoption.seen.insert(file.identity()) {
            continue;
        }
        let count = |found: &Candidates| found.jobs.len() + found.left.len();
        let before = count(&adoption.found);
        match reader.adopt {
            Some(adopt) => adopt(&file, &mut adoption)?,
            None => adoption.leave(name, format!("schedplan has no backend for {}", scheduler.name)),
        }
        if !source.searched && !file.is_installed() && count(&adoption.found) == before {
            adoption.leave(name, "it schedules nothing");
        }
        adoption.within_limit(0)?;
    }
    adoption.faults.check()?;
    Ok(adoption.found)
}
