//! One apply at a time for each user.

use std::fs::{File, TryLockError};
use std::os::unix::fs::MetadataExt;

use anyhow::{Context, Result, ensure};

use crate::model::Fault;
use crate::sys::Host;
use crate::sys::fs::{self, Access};

/// Held until it is dropped or the process ends, however it ends. It is the user's and not the
/// project's, because projects share a crontab.
pub struct Lock {
    _folder: File,
}

impl Lock {
    /// Waits for its turn, and calls `waiting` first if it has to.
    pub fn take(host: &Host, waiting: impl FnOnce()) -> Result<Self> {
        let path = std::env::temp_dir().join(format!("schedplan-{}", host.uid()));
        let failed = || format!("can't lock {}", path.display());
        let folder = fs::create_folder(&path, Access::Private)
            .and_then(|()| File::open(&path))
            .with_context(failed)?;
        ensure!(
            folder.metadata().with_context(failed)?.uid() == host.uid(),
            Fault::new(
                format!("{} belongs to another user", path.display()),
                "have it removed, or set TMPDIR to a folder of your own"
            )
        );
        if let Err(error) = folder.try_lock() {
            if matches!(error, TryLockError::WouldBlock) {
                waiting();
            }
            folder.lock().with_context(failed)?;
        }
        Ok(Self { _folder: folder })
    }
}
