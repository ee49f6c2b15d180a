//! Root runs no job file that someone else could have written, and no job that is someone else's.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::model::Fault;
use crate::sys::Host;

const STICKY: u32 = 0o1000;

/// The first part of a path, as written or with its links followed, that someone but root can change.
pub fn open_to_others(path: &Path) -> Option<PathBuf> {
    let open = |path: &&Path| {
        path.metadata().is_ok_and(|about| {
            let writers = about.mode() & if about.gid() == 0 { 0o002 } else { 0o022 };
            about.uid() != 0 || (writers != 0 && !(about.is_dir() && about.mode() & STICKY != 0))
        })
    };
    let real = path.canonicalize().unwrap_or_default();
    path.ancestors()
        .chain(real.ancestors().take_while(|above| !path.starts_with(above)))
        .find(open)
        .map(Path::to_owned)
}

pub(super) fn check(host: &Host, job_file: &Path) -> Result<(), Fault> {
    let Some(open) = (host.uid() == 0).then(|| open_to_others(job_file)).flatten() else { return Ok(()) };
    Err(Fault::new(
        format!("root won't run {}, since another user can write {}", job_file.display(), open.display()),
        "give it to root and `chmod go-w` it, or run the job as its owner, with `user`",
    ))
}

/// Files that root left in another user's state folder would keep that user's runner out for good.
pub(super) fn check_state(host: &Host, folder: &Path) -> Result<(), Fault> {
    if host.uid() == 0 && folder.metadata().is_ok_and(|about| about.uid() != 0) {
        return Err(Fault::new(
            format!("root won't run a job whose records, in {}, are another user's", folder.display()),
            "run this as that user: without sudo, or with `sudo -u USER`",
        ));
    }
    host.check_own(folder)
}
