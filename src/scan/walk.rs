//! The files under a folder whose names suggest a schedule.

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use anyhow::{Context, Result};
use ignore::{DirEntry, WalkBuilder, WalkState};

use crate::scheduler::{FileName, Match};
use crate::schedulers::readers;

const DEEPEST: usize = 7;
/// Folders of other people's code, of build output and of test data.
const PASSED_OVER: [&str; 11] = [
    "node_modules",
    "vendor",
    "venv",
    "site-packages",
    "Pods",
    "target",
    "test",
    "tests",
    "testdata",
    "fixtures",
    "examples",
];

/// They come in order. It passes over what git ignores, follows no link to a folder, and enters no other
/// repository.
pub fn files(top: &Path) -> Result<Vec<PathBuf>> {
    top.read_dir().with_context(|| format!("can't list {}", top.display()))?;
    let mut walk = WalkBuilder::new(top);
    walk.hidden(false).max_depth(Some(DEEPEST)).filter_entry(is_wanted);
    let (sender, paths) = mpsc::channel();
    walk.build_parallel().run(|| {
        Box::new(|entry| {
            let _ = entry.ok().filter(is_file).map(|entry| sender.send(entry.into_path()));
            WalkState::Continue
        })
    });
    let mut paths: Vec<_> = paths.try_iter().collect();
    paths.sort();
    Ok(paths)
}

fn is_file(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|it| it.is_file() || (it.is_symlink() && entry.path().is_file()))
}

fn is_wanted(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    if name.starts_with('.') && name != ".github" {
        false
    } else if entry.file_type().is_some_and(|it| it.is_dir()) {
        !name.ends_with(".wants") && !PASSED_OVER.contains(&&*name) && !entry.path().join(".git").exists()
    } else {
        FileName::with(entry.path(), |name| readers().any(|(_, it)| (it.by_name)(name) != Match::No))
    }
}
