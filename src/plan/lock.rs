//! One apply at a time for each user.
//!
//! The lock is on private folders in `/tmp`, whatever the environment says. Anyone may take a name there
//! first, so a user's folders are known by their owner, and an apply locks them all. Two applies that each
//! make one at once still meet, because each looks again after making its own.

use std::fs::{File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::sys::Host;

/// The later ones are for a machine whose `/tmp` is read-only.
const PLACES: [&str; 3] = ["tmp", "var/tmp", "dev/shm"];

/// Held until it is dropped or the process ends, however it ends. It is the user's and not the
/// project's, because projects share a crontab.
pub struct Lock {
    _folders: Vec<File>,
}

impl Lock {
    /// Waits for its turn, and calls `waiting` first if it has to.
    pub fn take(host: &Host, waiting: impl FnOnce()) -> Result<Self> {
        let [first, others @ ..] = PLACES.map(|place| host.system_path(place));
        let elsewhere = || others.iter().find_map(|place| own_folders(place, host.uid()).ok());
        let paths = own_folders(&first, host.uid())
            .or_else(|error| elsewhere().ok_or(error))
            .with_context(|| format!("can't make a folder to lock in {}", first.display()))?;
        let mut waiting = Some(waiting);
        let mut lock = |path: &Path| {
            let folder = File::open(path)?;
            if let Err(error) = folder.try_lock() {
                if let Some(tell) = waiting.take_if(|_| matches!(error, TryLockError::WouldBlock)) {
                    tell();
                }
                folder.lock()?;
            }
            io::Result::Ok(folder)
        };
        let held =
            paths.iter().map(|path| lock(path).with_context(|| format!("can't lock {}", path.display())));
        Ok(Self { _folders: held.collect::<Result<_>>()? })
    }
}

/// The user's folders in a shared one, in the order of locking. One is made if there is none.
fn own_folders(shared: &Path, uid: u32) -> io::Result<Vec<PathBuf>> {
    let name = format!("schedplan-{uid}");
    let list = || {
        let named = std::fs::read_dir(shared)?.flatten();
        let named =
            named.filter(|entry| entry.file_name().to_string_lossy().split('.').next() == Some(&name));
        // Whoever can open a folder can lock it. A link's own metadata is read, so it is no folder.
        let private =
            |about: std::fs::Metadata| about.is_dir() && about.uid() == uid && about.mode() & 0o077 == 0;
        let mut paths: Vec<_> =
            named.filter(|entry| entry.metadata().is_ok_and(private)).map(|entry| entry.path()).collect();
        paths.sort_unstable();
        io::Result::Ok(paths)
    };
    if std::fs::create_dir(shared).is_ok() {
        std::fs::set_permissions(shared, Permissions::from_mode(0o1777))?;
    }
    let own = list()?;
    if !own.is_empty() {
        return Ok(own);
    }
    let (prefix, mode) = (format!("{name}."), Permissions::from_mode(0o700));
    let _ = tempfile::Builder::new().prefix(&prefix).permissions(mode).tempdir_in(shared)?.keep();
    Some(list()?).filter(|own| !own.is_empty()).ok_or_else(|| io::Error::other("it keeps no owners or modes"))
}
