//! A job that runs as root must not run what another user can change.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::job_files::account;
use super::program::{self, Program};
use super::{Local, Site};
use crate::model::Fault;
use crate::runner::Environment;
use crate::spec::Job;
use crate::sys::Host;

impl Local {
    /// Looks at the runner, the job file, `env_file` and the command's program.
    pub(super) fn check_trust(&self, host: &Host, site: &Site, job: &Job) -> Result<(), Fault> {
        if !self.user(job).is_some_and(|user| account(user).is_ok_and(|(uid, _)| uid == 0)) {
            return Ok(());
        }
        let file = site.job_file(host, job);
        let mut paths = Vec::new();
        if self.uses_runner(job) {
            paths.extend([site.binary.clone(), site.written_to.clone()]);
            paths.extend(file.env_file.as_deref().and_then(|written| file.resolve(host, written).ok()));
        }
        if let Program::Found(path) = program::of(host, &file, &Environment::without_env_file(host, &file)) {
            paths.push(path);
        }
        match paths.iter().find_map(|path| Some((path, open_to_others(host, path)?))) {
            None => Ok(()),
            Some((path, weak)) => Err(Fault::new(
                format!(
                    "job `{}` runs as root and depends on {}, but other users can change {}",
                    job.name,
                    path.display(),
                    weak.display()
                ),
                "make root its owner and only writer, or move the file to such a place, or choose another `user`",
            )),
        }
    }
}

/// The first part of a path, as written or with its links followed, that another user could change.
fn open_to_others(host: &Host, path: &Path) -> Option<PathBuf> {
    const STICKY: u32 = 0o1000;
    let weak = |part: &&Path| {
        part.metadata().is_ok_and(|about| {
            let writers = about.mode() & if about.gid() == 0 { 0o002 } else { 0o022 };
            let shared = writers != 0 && !(about.is_dir() && about.mode() & STICKY != 0);
            shared || ![0, host.uid()].contains(&about.uid())
        })
    };
    let real = path.canonicalize().unwrap_or_default();
    path.ancestors().chain(real.ancestors()).find(weak).map(Path::to_owned)
}
