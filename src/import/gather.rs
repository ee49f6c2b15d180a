//! Asks each source's scheduler for its jobs.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{ImportContext, passwords, target};
use crate::lint::{Auditor, Finding};
use crate::scan::{self, Claimed, Scope};
use crate::schedule::Zone;
use crate::scheduler::{Adoption, Candidates};
use crate::sys::git;

/// What the user says of the sources.
pub struct Hints {
    pub file_type: Option<&'static str>,
    /// The clock of the machine that runs them.
    pub clock: Option<Zone>,
}

/// Reads these sources, or with none, what the repository holds, and gives what `audit` would find in them too.
/// A fault that keeps one from being read is an error.
pub fn read(
    context: &ImportContext,
    hints: &Hints,
    sources: &[PathBuf],
) -> Result<(Candidates, Vec<Finding>)> {
    let (host, dir, clock) = (context.host, context.dir(), hints.clock.clone());
    let known = context.backends().map(target).collect();
    let mut opened = Vec::new();
    for source in scan::sources(host, sources, git::root(dir), Scope::Narrow)? {
        match source.open(host, hints.file_type)? {
            Some(claimed) => opened.push((source, claimed)),
            None => ensure!(source.search.is_some(), scan::unknown(&host.show(&source.path))),
        }
    }
    let marked = passwords::marked(context, opened.iter().map(|(_, claimed)| &claimed.file))?;
    let (candidates, faults, seen) = Default::default();
    let mut adoption = Adoption { host, dir, known, clock, marked: &marked, candidates, faults, seen };
    let (auditor, mut findings) = (Auditor::new(host, hints.clock.clone()), Vec::new());
    for (source, claimed) in opened {
        let Claimed { scheduler, file, .. } = &claimed;
        let name = &file.name;
        if file.is_installed() && file.path.is_file() {
            let note = format!("this is the installed one; for the file of that name, write `./{name}`");
            adoption.note(name, note);
        }
        if !adoption.seen.insert(file.identity()) {
            continue;
        }
        let count = |all: &Candidates| all.jobs.len() + all.left.len();
        let before = count(&adoption.candidates);
        let audit = auditor.file(&claimed);
        match scheduler.adopt.map(|adopt| adopt(file, &mut adoption)) {
            Some(Err(error)) if file.is_template(&error) => adoption.leave(name, "it is a template"),
            Some(outcome) => outcome?,
            None if audit.schedules.is_empty() => {}
            None => adoption.leave(name, format!("schedplan has no backend for {}", scheduler.name)),
        }
        if source.search.is_none() && !file.is_installed() && count(&adoption.candidates) == before {
            adoption.leave(name, "it schedules nothing");
        }
        adoption.within_limit(0)?;
        findings.extend(audit.findings);
    }
    adoption.faults.check()?;
    for Finding { diagnostic, .. } in &mut findings {
        let at = diagnostic.span.range().start;
        let line = diagnostic.span.source().and_then(|source| source.text.get(source.line_at(at).1));
        diagnostic.quotable &= !marked.is_in(line.unwrap_or_default());
    }
    let candidates = adoption.candidates;
    Ok((Candidates { marked, ..candidates }, findings))
}
