//! The little that schedplan asks of git.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};

use super::{Host, fs};
use crate::model::Fault;

/// The top of the repository that holds a folder; the folder itself if there is none.
pub fn root(folder: &Path) -> &Path {
    repository(folder).unwrap_or(folder)
}

fn repository(path: &Path) -> Option<&Path> {
    path.ancestors().find(|above| above.join(".git").exists())
}

/// The files of a repository whose present bytes git could give back. Without git, none.
pub fn held(host: &Host, folder: &Path) -> HashSet<PathBuf> {
    let listed = |which: &str| -> Option<HashSet<_>> {
        let root = repository(folder)?;
        let names = host.run_ok(git(root).args(["ls-files", "-z", which]), b"").ok()?;
        Some(names.split(|byte| *byte == 0).map(|name| root.join(OsStr::from_bytes(name))).collect())
    };
    listed("--cached").and_then(|all| Some(&all - &listed("--modified")?)).unwrap_or_default()
}

/// A file's bytes at a commit, or None if it wasn't there.
pub fn show(host: &Host, folder: &Path, revision: &str, file: &str) -> Result<Option<Vec<u8>>> {
    let wanted = format!("{revision}^{{commit}}");
    let lookup =
        host.run(git(folder).args(["rev-parse", "--verify", "--quiet", "--end-of-options", &wanted]), b"")?;
    if !lookup.status.success() {
        let message = format!("git finds no commit `{revision}` here\n{}", fs::lossy(&lookup.stderr));
        bail!(Fault::new(message.trim_end(), "check the name; a shallow checkout needs `git fetch` first"));
    }
    let commit = fs::lossy(&lookup.stdout).trim().to_owned();
    if host.run_ok(git(folder).args(["ls-tree", &commit, "--", file]), b"")?.is_empty() {
        return Ok(None);
    }
    host.run_ok(git(folder).args(["cat-file", "blob", &format!("{commit}:./{file}")]), b"").map(Some)
}

/// A commit's files that a pattern may match, by their paths from `folder`: those under its plain folders.
pub fn list(host: &Host, folder: &Path, revision: &str, pattern: &str) -> Result<Vec<String>> {
    let plain = pattern.split(['*', '?', '[']).next().unwrap_or("");
    let under = format!("./{}", plain.rsplit_once('/').map_or("", |(folders, _)| folders));
    let words = ["ls-tree", "-rz", "--name-only", "--end-of-options", revision, &under];
    let names = host.run_ok(git(folder).args(words), b"")?;
    Ok(String::from_utf8_lossy(&names).split_terminator('\0').map(str::to_owned).collect())
}

/// Whether `git add` would take a file, which needn't exist. None if it lies in no repository.
pub fn could_commit(host: &Host, file: &Path) -> Option<bool> {
    Some(answer(host, git(repository(file)?).args(["check-ignore", "-q", "--"]).arg(file)).is_none())
}

/// Whether a file is in its repository's index.
pub fn tracks(host: &Host, file: &Path) -> bool {
    answer(host, git(root(file)).args(["ls-files", "--error-unmatch", "--"]).arg(file)).is_some()
}

/// Whether a commit ever gave a key of a YAML or JSON file this value. Without git, no.
pub fn has_held_value(host: &Host, file: &Path, key: &str, value: &str) -> bool {
    let Some(folder) = file.parent().filter(|folder| repository(folder).is_some()) else {
        return false;
    };
    let setting = format!(r#"(^|[ {{,"]){key}"?: *["']?{value}["']? *($|[,#}}\r])"#).replace(r"\r", "\r");
    let log = ["log", "-1", "--format=%H", "--no-patch", "-G", &setting, "--"];
    answer(host, git(folder).args(log).arg(file)).is_some_and(|commit| !commit.is_empty())
}

/// The last commit that changed any of these files, among those in the repository that holds `folder`.
pub fn last_commit(host: &Host, folder: &Path, files: &[&Path]) -> Option<String> {
    const MOST_FILES: usize = 200;
    let root = repository(folder)?;
    let mut files = files.iter().filter(|file| file.starts_with(root)).take(MOST_FILES).peekable();
    files.peek()?;
    let list = ["--literal-pathspecs", "rev-list", "-1", "HEAD", "--"];
    answer(host, git(root).args(list).args(files)).filter(|commit| !commit.is_empty())
}

/// Whether a clone lacks its earlier commits.
pub fn is_shallow(host: &Host, folder: &Path) -> bool {
    answer(host, git(folder).args(["rev-parse", "--is-shallow-repository"])).is_none_or(|it| it != "false")
}

/// The address of the remote `origin`, which may hold a token.
pub fn origin(host: &Host, folder: &Path) -> Option<String> {
    answer(host, git(folder).args(["remote", "get-url", "origin"]))
}

/// The line that a command prints, if it succeeds.
fn answer(host: &Host, command: &mut Command) -> Option<String> {
    Some(fs::lossy(&host.run_ok(command, b"").ok()?).trim().to_owned())
}

pub(super) fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).env("GIT_OPTIONAL_LOCKS", "0");
    command
}
