//! Folders that a scheduler reads, and that others write to as well.

use std::fs::Permissions;
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::model::{Fault, Resource};
use crate::sys::fs::{self, Access};

/// The files in a folder whose names are `wanted`. One that this user may not read is passed over,
/// unless it `may_be_ours`.
pub fn scan(
    folder: &Path,
    wanted: impl Fn(&str) -> bool,
    may_be_ours: impl Fn(&str) -> bool,
) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let forbidden = |error: &anyhow::Error| {
        error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::PermissionDenied)
    };
    let mut files = Vec::new();
    for path in fs::list(folder)? {
        let name = name(&path);
        if name.starts_with('.') || !wanted(name) || path.metadata().is_ok_and(|about| !about.is_file()) {
            continue;
        }
        match fs::read(&path) {
            Err(error) if forbidden(&error) && !may_be_ours(name) => {}
            read => files.extend(read?.map(|bytes| (path, bytes))),
        }
    }
    Ok(files)
}

/// A file's name, or nothing if it isn't UTF-8.
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or("")
}

/// Writes a file that everyone may read and only its owner may change, whatever the umask.
pub fn write_public(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = (|| {
        create_public(path.parent().unwrap_or(path))?;
        fs::write(path, bytes, Access::Shared)?;
        std::fs::set_permissions(path, Permissions::from_mode(0o644))
            .with_context(|| format!("can't set the mode of {}", path.display()))
    })();
    written.map_err(|error| match error.downcast_ref::<io::Error>().map(io::Error::kind) {
        Some(ErrorKind::PermissionDenied) => {
            Fault::new(format!("{error:#}"), "run this as the folder's owner: for the system's, with sudo")
                .into()
        }
        _ => error,
    })
}

pub(super) fn create_public(folder: &Path) -> Result<()> {
    let missing: Vec<_> = folder.ancestors().take_while(|above| !above.exists()).collect();
    let create = |path: &Path| {
        fs::create_folder(path, Access::Shared)?;
        std::fs::set_permissions(path, Permissions::from_mode(0o755))
    };
    missing.into_iter().rev().try_for_each(create).with_context(|| format!("can't make {}", folder.display()))
}

/// Schedulers ignore a file that others can write.
pub fn loose_mode(path: &Path) -> Option<String> {
    let mode = path.metadata().ok()?.mode() & 0o777;
    (mode & 0o022 != 0).then(|| format!("can be written by others (mode {mode:04o})"))
}

pub fn note_loose_mode(resource: &mut Resource) {
    resource.defect = resource.file.as_deref().and_then(loose_mode);
}
