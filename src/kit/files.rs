//! Resources that are whole files in a folder, each with a marker.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::{Change, Diagnostics, Marker, Observed, Resource};
use crate::scheduler::BackendConfig;
use crate::sys::fs::{self, Access};
use crate::sys::threads;

/// Text as a resource holds it, however an editor or a checkout saved it.
pub fn normalised(bytes: &[u8]) -> String {
    let text = fs::lossy(bytes);
    let mut text = if text.contains('\r') { text.replace("\r\n", "\n") } else { text.into_owned() };
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text
}

/// The files in a folder that have one of these extensions, with their normalised text.
pub fn scan(folder: &Path, extensions: &[&str]) -> Result<Vec<(PathBuf, String)>> {
    let mut paths = fs::list_files(folder)?;
    paths.retain(|path| path.extension().is_some_and(|it| extensions.iter().any(|known| it == *known)));
    let read = |path: &PathBuf, _: &mut Diagnostics| {
        Ok(fs::read(path)?.map(|bytes| (path.clone(), normalised(&bytes))))
    };
    threads::shared(&paths, &mut Diagnostics::default(), read).filter_map(Result::transpose).collect()
}

/// Adds what a folder holds to `into`. A file in which only the schedule is owned counts as unmarked.
pub fn observe(
    config: &BackendConfig,
    folder: &Path,
    extensions: &[&str],
    desired: &[Resource],
    into: &mut Observed,
) -> Result<()> {
    classify(config, scan(folder, extensions)?, desired, into)
}

/// As [`observe`], for files that are already read.
pub fn classify(
    config: &BackendConfig,
    files: Vec<(PathBuf, String)>,
    desired: &[Resource],
    into: &mut Observed,
) -> Result<()> {
    let wanted: HashMap<&str, &Resource> =
        desired.iter().map(|resource| (resource.id.as_str(), resource)).collect();
    into.owned.reserve(files.len());
    for (path, text) in files {
        let marker = Marker::find(&text).filter(|marker| !marker.attached);
        let file = config.file(None, path, text);
        let wanted = wanted.get(file.id.as_str()).copied();
        config.classify(file, marker, wanted, into)?;
    }
    Ok(())
}

/// Writes or removes the file of one change.
pub fn apply_one(change: &Change, access: Access) -> Result<()> {
    match (change.file(), &change.after) {
        (Some(path), Some(after)) => fs::write(path, after.text.as_bytes(), access),
        (Some(path), None) => fs::remove(path),
        (None, _) => Ok(()),
    }
}

/// Applies changes to files meant for a repository. Removals go first: a job whose name changes only
/// in case keeps its file on a disk that ignores case.
pub fn apply<'a>(changes: impl IntoIterator<Item = &'a Change>, done: &mut dyn FnMut(&Change)) -> Result<()> {
    let (writes, removals): (Vec<_>, Vec<_>) = changes.into_iter().partition(|change| change.after.is_some());
    for change in removals.into_iter().chain(writes) {
        apply_one(change, Access::Shared)?;
        done(change);
    }
    Ok(())
}
