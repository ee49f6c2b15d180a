//! Carrying a job's ledger, history, logs and overlap lock over from the names in `was`.
//!
//! Each is moved, and a link is left in its place. Through those links, a run that began under the old name
//! ends in the same records, and a line or timer that still wakes the old name repeats no slot.

use std::fs::File;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::history::History;
use super::ledger_file::{Stored, modified};
use super::{JobFile, State};
use crate::model::Identity;
use crate::sys::Host;
use crate::sys::fs::{self, Access, real};

/// Names the folder that the records were copied from, where they couldn't be moved.
const COPIED_FROM: &str = "copied-from";

/// Where a job's records are under one identity.
pub(super) struct RecordPaths {
    pub runs: PathBuf,
    pub log: PathBuf,
    overlap_lock: PathBuf,
}

impl RecordPaths {
    pub fn new(state: &State, Identity { backend, job, .. }: &Identity) -> Self {
        Self { runs: state.runs_of(backend, job), log: state.log(job), overlap_lock: state.overlap_lock(job) }
    }

    /// Frees the name from the job that it was carried over to.
    fn unlink(&self) -> io::Result<()> {
        let paths = [&self.log, &self.overlap_lock, &self.runs];
        paths.into_iter().filter(|path| left_link(path).is_some()).try_for_each(std::fs::remove_file)
    }

    /// Whether the name leads to a job that no longer has it in `was`.
    fn is_given_up(&self, identity: &Identity) -> bool {
        let heir = || JobFile::read(Path::new(&Stored::peek(&self.runs).ok()?.0.ledger()?.job_file?)).ok();
        left_link(&self.runs).is_some() && heir().is_some_and(|heir| !heir.identities().contains(identity))
    }
}

impl JobFile {
    pub fn identity(&self) -> Identity {
        Identity { project: self.project.clone(), backend: self.backend.clone(), job: self.job.name.clone() }
    }

    /// Every identity that the job may have had, oldest first and ending with its own.
    pub fn identities(&self) -> Vec<Identity> {
        self.job.lineage.identities(&self.identity())
    }

    /// Takes over what is kept under the job's former names. It does nothing once that is done.
    pub(super) fn carry_over(&self, host: &Host) -> Result<()> {
        let own = self.paths_as(host, &self.identity())?;
        let former = self.former_paths(host, &own)?;
        if !former.is_empty() || !own.runs.exists() || own.is_given_up(&self.identity()) {
            own.unlink()?;
        }
        for old in former {
            take_over(&old, &own)
                .with_context(|| format!("can't carry over the records in {}", old.runs.display()))?;
        }
        Ok(())
    }

    /// Whether it goes on with the records of a job file that it replaces.
    pub fn continues(&self, before: &Self) -> bool {
        self.job.lineage.stage == before.job.lineage.stage
    }

    /// Gives a newly installed job its name, should a renamed one have had it.
    pub(super) fn free_name(&self, host: &Host) -> Result<()> {
        Ok(self.paths_as(host, &self.identity())?.unlink()?)
    }

    /// Where the records are now, which is under a former name until they are carried over.
    pub(super) fn record_paths(&self, host: &Host) -> Result<RecordPaths> {
        let own = self.paths_as(host, &self.identity())?;
        Ok(if own.runs.exists() { own } else { self.former_paths(host, &own)?.pop().unwrap_or(own) })
    }

    fn paths_as(&self, host: &Host, identity: &Identity) -> Result<RecordPaths> {
        let project = &identity.project;
        let state = match (self.user(host), &self.state) {
            _ if *project == self.project => self.state(host)?,
            (Some(user), _) => State::new(State::system_folder(host, project, user)),
            (None, Some(folder)) => State::new(folder.with_file_name(&**project)),
            (None, None) => State::of_this_user(host, project)?,
        };
        Ok(RecordPaths::new(&state.in_stage(self.job.lineage.stage.as_ref()), identity))
    }

    /// The records that are still to be carried over, oldest first.
    fn former_paths(&self, host: &Host, own: &RecordPaths) -> Result<Vec<RecordPaths>> {
        let (mut former, mut identities) = (Vec::<RecordPaths>::new(), self.identities());
        identities.pop();
        for identity in identities {
            let paths = self.paths_as(host, &identity)?;
            // A host may have missed a deployment, or have had a name that `was` leaves out.
            let Ok(runs) = paths.runs.canonicalize() else { continue };
            let is_own = left_link(&own.runs).is_none() && real(&own.runs) == runs;
            let is_copied = own.runs.join(COPIED_FROM).read_link().is_ok_and(|source| source == runs);
            if !is_own
                && !is_copied
                && !former.iter().any(|it| it.runs == runs)
                && !paths.is_given_up(&identity)
            {
                let (log, overlap_lock) = (past_left_links(paths.log), past_left_links(paths.overlap_lock));
                former.push(RecordPaths { runs, log, overlap_lock });
            }
        }
        Ok(former)
    }
}

/// The ledger goes last, so that a crash leaves the rest for the next wake-up to finish.
fn take_over(old: &RecordPaths, own: &RecordPaths) -> Result<()> {
    let _ledger_lock = File::open(old.runs.join("ledger.lock")).and_then(|file| file.lock().map(|()| file));
    if old.runs.is_symlink() {
        return Ok(());
    }
    // No slot depends on these two, so they stay behind where they can't be moved.
    let _ = move_log(&old.log, &own.log);
    let _ = relocate(&old.overlap_lock, &own.overlap_lock);

    if own.runs.exists() {
        let written = |folder: &Path| modified(&folder.join("ledger.json"));
        if written(&own.runs) > written(&old.runs) {
            // The job has run under its new name, before `was` was added.
            return merge_into(&own.runs, &old.runs).and_then(|()| Ok(symlink(&own.runs, &old.runs)?));
        }
        merge_into(&old.runs, &own.runs)?;
    }
    relocate(&old.runs, &own.runs).or_else(|_| copy_folder(&old.runs, &own.runs))
}

/// Where a link leads, if a rename left it. Others are the user's, such as one to a log in /var/log.
fn left_link(path: &Path) -> Option<PathBuf> {
    path.read_link().ok().filter(|target| {
        let mut below = target.iter().skip_while(|part| *part != "schedplan").skip(2);
        below.any(|part| ["runs", "logs", "locks"].iter().any(|kind| part == *kind))
    })
}

fn past_left_links(path: PathBuf) -> PathBuf {
    const MOST_LINKS: usize = 40;
    std::iter::successors(Some(path), |path| left_link(path)).take(MOST_LINKS).last().unwrap_or_default()
}

/// Moves something, and leaves a link to it.
fn relocate(from: &Path, to: &Path) -> io::Result<()> {
    if real(from) == real(to) {
        return Ok(());
    }
    fs::create_folder(to.parent().unwrap_or(to), Access::Private)?;
    std::fs::rename(from, to)?;
    let _a_runner_may_have_made_it_again = symlink(to, from);
    Ok(())
}

/// Moves a log with its older files. What the new name has logged comes after the rest.
fn move_log(from: &Path, to: &Path) -> Result<()> {
    if !from.is_file() || real(from) == real(to) {
        return Ok(());
    }
    fs::create_folder(to.parent().unwrap_or(to), Access::Private)?;
    // A link of the user's own is moved, and what it leads to stays.
    for (age, older) in super::rotate::generations(from).enumerate().skip(1).filter(|_| !from.is_symlink()) {
        std::fs::rename(older, to.with_added_extension(age.to_string()))?;
    }
    if let Ok(mut newer) = File::open(to) {
        io::copy(&mut newer, &mut File::options().append(true).open(from)?)?;
    }
    Ok(relocate(from, to)?)
}

/// Puts the history in `earlier` before that in `kept`, and removes `earlier`.
fn merge_into(kept: &Path, earlier: &Path) -> Result<()> {
    let mut records = History::of(kept).latest(usize::MAX)?;
    records.reverse();
    History::of(earlier).add(&records)?;
    for path in fs::list(earlier)? {
        if let Some(name) = path.file_name().filter(|name| name.to_string_lossy().starts_with("history")) {
            std::fs::rename(&path, kept.join(name))?;
        }
    }
    Ok(std::fs::remove_dir_all(earlier)?)
}

/// For a renamed project whose old folder is on another disk, or closed to writing by a unit's sandbox.
fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    let parent = to.parent().unwrap_or(to);
    let copy = tempfile::Builder::new().prefix(".").tempdir_in(parent)?;
    for path in fs::list(from)?.iter().filter(|path| path.is_file()) {
        std::fs::copy(path, copy.path().join(path.file_name().unwrap_or_default()))?;
    }
    symlink(from, copy.path().join(COPIED_FROM))?;
    Ok(std::fs::rename(copy.path(), to)?)
}
