//! A job that runs as root must not run what another user can change.

use super::job_files::account;
use super::program::{self, Program};
use super::{HostPaths, Local};
use crate::model::Fault;
use crate::runner::Environment;
use crate::runner::trust::open_to_others;
use crate::spec::Job;
use crate::sys::Host;

impl Local {
    /// The runner itself refuses such a job file. Where the system runs the job, this looks at the runner,
    /// `env_file` and the command's program too.
    pub(super) fn check_trust(&self, host: &Host, paths: &HostPaths, job: &Job) -> Result<(), Fault> {
        let uid = self.user(job).map_or(Ok(host.uid()), |user| account(user).map(|(uid, _)| uid));
        if uid != Ok(0) {
            return Ok(());
        }
        let mut trusted = Vec::from_iter(self.uses_runner(job).then(|| paths.job_folder_here(host)));
        if self.system {
            let file = paths.job_file(host, job);
            trusted.extend(self.uses_runner(job).then(|| paths.binary.clone()));
            trusted.extend(file.env_file.as_deref().and_then(|written| file.resolve(host, written).ok()));
            let environment = Environment::without_env_file(host, &file);
            if let Program::Found(path) = program::of(host, &file, &environment) {
                trusted.push(path);
            }
        }
        let Some((path, weak)) = trusted.iter().find_map(|path| Some((path, open_to_others(path)?))) else {
            return Ok(());
        };
        let (name, path, weak) = (&job.name, path.display(), weak.display());
        Err(Fault::new(
            format!("job `{name}` runs as root and depends on {path}, but other users can change {weak}"),
            "make root its owner and only writer, or move the file to such a place, or choose another `user`",
        ))
    }
}
