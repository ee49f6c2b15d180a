//! Reading and writing job files, in step with the scheduler's own resources.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result};

use super::{Local, folder};
use crate::kit::files;
use crate::model::{Change, Fault, Observed, Resource};
use crate::runner::{JobFile, State};
use crate::scheduler::Work;
use crate::sys::Host;
use crate::sys::fs::{self, Access};

impl Local {
    pub fn observe_job_files(&self, host: &Host, desired: &[Resource], into: &mut Observed) -> Result<()> {
        let mut seen = Observed::default();
        for folder in self.job_folders(host)? {
            files::observe(&self.config, &folder, &["json"], desired, &mut seen)?;
        }
        for foreign in seen.foreign {
            // Only schedplan writes to that folder, so an unmarked file there is a damaged one.
            if self.installs() && foreign.owner.is_none() {
                seen.owned.push(foreign.resource);
            } else {
                into.foreign.push(foreign);
            }
        }
        if self.installs() && self.system {
            seen.owned.iter_mut().for_each(folder::note_loose_mode);
        }
        into.owned.append(&mut seen.owned);
        Ok(())
    }

    /// Makes the changes to job files, and has `schedule` make the others.
    ///
    /// A job file is there before anything wakes it, and until nothing does. One that changes is written
    /// after the scheduler has agreed, so that a refusal leaves the job running as it was.
    pub fn apply(
        &self,
        host: &Host,
        work: &Work,
        done: &mut dyn FnMut(&Change),
        schedule: impl FnOnce(&[&Change], &mut dyn FnMut(&Change)) -> Result<()>,
    ) -> Result<()> {
        let homes = self.job_folders(host)?;
        if self.installs() && self.system {
            self.prepare_accounts(host, work)?;
        }
        let (ours, theirs): (Vec<_>, Vec<_>) = work.changes.iter().partition(|change| {
            homes.iter().any(|home| change.file().and_then(|file| file.parent()) == Some(home))
        });
        let (new, old): (Vec<_>, Vec<_>) = ours.into_iter().partition(|change| change.before.is_none());
        // On a disk that ignores case, removing `Job.json` later would take the new `job.json` with it.
        let coming: HashSet<String> = new.iter().map(|change| change.id.to_lowercase()).collect();
        let (recased, old): (Vec<_>, Vec<_>) =
            old.into_iter().partition(|change| coming.contains(&change.id.to_lowercase()));

        // A renamed job's file goes as its new one comes.
        let going = old.iter().chain(&recased).filter(|change| change.after.is_none());
        let going: HashMap<_, _> =
            going.filter_map(|it| Some((it.job.as_ref()?, it.before.as_ref()?))).collect();

        for change in recased.into_iter().chain(new) {
            self.apply_job_file(host, change, change.job.as_ref().and_then(|job| going.get(job).copied()))?;
            done(change);
        }
        if !theirs.is_empty() {
            schedule(&theirs, done)?;
        }
        for change in old {
            self.apply_job_file(host, change, change.before.as_ref())?;
            done(change);
        }
        // Each goes only if it is empty.
        let ours_alone = if self.installs() && !self.system { 1 } else { 3 };
        for home in homes {
            let _ = home.ancestors().take(ours_alone).try_for_each(std::fs::remove_dir);
        }
        Ok(())
    }

    fn apply_job_file(&self, host: &Host, change: &Change, before: Option<&Resource>) -> Result<()> {
        let (Some(path), Some(after), true) = (change.file(), &change.after, self.installs()) else {
            return files::apply_one(change, Access::Shared);
        };
        let file = JobFile::parse(&after.text)?;
        let before =
            before.and_then(|before| JobFile::parse(&before.text).ok()).filter(|it| file.continues(it));
        file.seed(host, path, before.as_ref())?;
        if self.system {
            folder::write_public(path, after.text.as_bytes())
        } else {
            fs::write(path, after.text.as_bytes(), Access::Private)
        }
    }

    /// Checks the accounts that the changed jobs run as, and gives each a state folder.
    fn prepare_accounts(&self, host: &Host, work: &Work) -> Result<()> {
        let paths = self.paths(host)?;
        let mut accounts = BTreeSet::new();
        for job in self.written_jobs(work.changes) {
            let runs_it = !job.is_attached();
            let Some(user) = self.user(job).filter(|_| runs_it) else { continue };
            let account = account(user)?;
            self.check_trust(host, &paths, job)?;
            accounts.extend(self.uses_runner(job).then_some((user, account)));
        }
        for (user, (uid, gid)) in accounts {
            let state = State::system_folder(host, &self.config.project, user);
            give_folder(&state, uid, gid)
                .with_context(|| format!("can't make {} for {user}", state.display()))?;
        }
        Ok(())
    }
}

/// A user's number, and that of its group.
pub(super) fn account(user: &str) -> Result<(u32, u32), Fault> {
    let account = uzers::get_user_by_name(user).or_else(|| uzers::get_user_by_uid(user.parse().ok()?));
    account.map(|account| (account.uid(), account.primary_group_id())).ok_or_else(|| {
        Fault::new(format!("this machine has no user `{user}`"), "create the account, or change `user`")
    })
}

fn give_folder(path: &Path, uid: u32, gid: u32) -> Result<()> {
    folder::create_public(path.parent().unwrap_or(path))?;
    fs::create_folder(path, Access::Private)?;
    if path.metadata()?.uid() != uid {
        std::os::unix::fs::chown(path, Some(uid), Some(gid))?;
    }
    Ok(())
}
