//! Locks on files. The system frees one when its holder dies, so none can be left stuck.

use std::fs::{File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use crate::sys::fs::{self, Access};

/// Held until it is dropped.
#[derive(Debug)]
pub(super) struct FileLock(File);

impl FileLock {
    pub fn wait(path: &Path) -> io::Result<Self> {
        let file = open_private(path, OpenOptions::new().write(true))?;
        file.lock()?;
        Ok(Self(file))
    }

    /// None if someone else holds it.
    pub fn attempt(path: &Path) -> io::Result<Option<Self>> {
        let file = open_private(path, OpenOptions::new().write(true))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Keeps writers out, and creates nothing.
    pub fn for_reading(path: &Path) -> Option<Self> {
        File::open(path).ok().filter(|file| file.lock_shared().is_ok()).map(Self)
    }

    pub fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

impl Drop for FileLock {
    /// Closing isn't enough while a child that is being started still shares the descriptor.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// Opens a file, making it and its folders for this user alone if they are missing.
pub(super) fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    match (options.create(true).mode(0o600).open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
            fs::create_folder(folder, Access::Private)?;
            options.open(path)
        }
        (opened, _) => opened,
    }
}

pub(super) fn holds(path: &Path, text: &str) -> bool {
    std::fs::read_to_string(path).is_ok_and(|held| held == text)
}

/// Puts a text in a file, and says whether it was new. Of two wake-ups at once, one finds it so.
pub(super) fn replace(path: &Path, text: &str) -> io::Result<bool> {
    let file = open_private(path, OpenOptions::new().write(true))?;
    file.lock()?;
    let is_new = !holds(path, text);
    if is_new {
        file.set_len(0).and_then(|()| file.write_all_at(text.as_bytes(), 0))?;
    }
    Ok(is_new)
}
