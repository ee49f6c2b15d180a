//! The files under a folder whose names suggest a schedule.

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use anyhow::{Context, Result};
use ignore::{DirEntry, Error, WalkBuilder, WalkState};

use crate::scheduler::{FileName, Match};
use crate::schedulers::readers;

/// How far a search goes. None enters what git ignores, a link to a folder, or a submodule.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// For jobs to take over: near the top, and in no hidden folder, example or other repository.
    Narrow,
    /// For all that may run.
    Wide,
}

const DEEPEST_IF_NARROW: usize = 7;
/// Folders of other people's code, of build output and of test data.
const PASSED_OVER: [&str; 15] = [
    ".git",
    ".venv",
    ".terraform",
    "node_modules",
    "vendor",
    "venv",
    "site-packages",
    "Pods",
    "target",
    "test",
    "tests",
    "__tests__",
    "testdata",
    "fixtures",
    "__fixtures__",
];

/// They come in order. A wide search includes each folder that can't be listed, so that it is reported.
pub fn files(top: &Path, scope: Scope) -> Result<Vec<PathBuf>> {
    top.read_dir().with_context(|| format!("can't list {}", top.display()))?;
    let mut walk = WalkBuilder::new(top);
    walk.hidden(false).max_depth((scope == Scope::Narrow).then_some(DEEPEST_IF_NARROW));
    let (sender, paths) = mpsc::channel();
    walk.filter_entry(move |entry| is_wanted(entry, scope)).build_parallel().run(|| {
        Box::new(|entry| {
            let path = match entry {
                Ok(entry) => is_file(&entry).then(|| entry.into_path()),
                Err(error) => unlisted(error).filter(|path| scope == Scope::Wide && path.is_dir()),
            };
            let _ = path.map(|path| sender.send(path));
            WalkState::Continue
        })
    });
    let mut paths: Vec<_> = paths.try_iter().collect();
    paths.sort();
    Ok(paths)
}

fn unlisted(error: Error) -> Option<PathBuf> {
    match error {
        Error::WithDepth { err, .. } => unlisted(*err),
        Error::WithPath { path, .. } => Some(path),
        _ => None,
    }
}

fn is_file(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|it| it.is_file() || (it.is_symlink() && entry.path().is_file()))
}

fn is_wanted(entry: &DirEntry, scope: Scope) -> bool {
    let (name, is_narrow) = (entry.file_name().to_string_lossy(), scope == Scope::Narrow);
    if !entry.file_type().is_some_and(|it| it.is_dir()) {
        let is_claimed = |name: &FileName| readers().any(|(_, it)| (it.by_name)(name) != Match::No);
        return !name.starts_with('.') && FileName::with(entry.path(), is_claimed);
    }
    let is_aside = (name.starts_with('.') && name != ".github") || name == "examples";
    // In a submodule or a worktree, `.git` is a file.
    let is_foreign = || entry.path().join(".git").metadata().is_ok_and(|git| is_narrow || git.is_file());
    !(name.ends_with(".wants") || PASSED_OVER.contains(&&*name) || (is_narrow && is_aside) || is_foreign())
}
