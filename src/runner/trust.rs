//! Root runs no job file that someone else could have written.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::model::Fault;
use crate::sys::Host;

const STICKY: u32 = 0o1000;

pub fn check(host: &Host, job_file: &Path) -> Result<(), Fault> {
    if host.uid() != 0 {
        return Ok(());
    }
    let open_to_others = |path: &&Path| {
        path.metadata().is_ok_and(|found| {
            let writers = found.mode() & if found.gid() == 0 { 0o002 } else { 0o022 };
            found.uid() != 0 || (writers != 0 && !(found.is_dir() && found.mode() & STICKY != 0))
        })
    };
    let real = job_file.canonicalize().unwrap_or_default();
    let Some(open) = job_file.ancestors().chain(real.ancestors()).find(open_to_others) else { return Ok(()) };
    Err(Fault::new(
        format!("root won't run {}, since another user can write {}", job_file.display(), open.display()),
        "give it to root and `chmod go-w` it, or run the job as its owner, with `user`",
    ))
}
