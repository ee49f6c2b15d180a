//! The little that schedplan asks of git.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::Host;
use crate::model::Fault;

/// The top of the repository that holds a folder; the folder itself if there is none.
pub fn root(folder: &Path) -> &Path {
    folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(folder)
}

/// The files of a repository whose present bytes git could give back. Without git, none.
pub fn held(host: &Host, folder: &Path) -> HashSet<PathBuf> {
    let root = root(folder);
    let listed = |which: &str| {
        let names = host.run_ok(git(root).args(["ls-files", "-z", which]), b"").ok()?;
        Some(
            names
                .split(|byte| *byte == 0)
                .map(|name| root.join(OsStr::from_bytes(name)))
                .collect::<HashSet<_>>(),
        )
    };
    let clean = || Some(&listed("--cached")? - &listed("--modified")?);
    root.join(".git").exists().then(clean).flatten().unwrap_or_default()
}

/// A file's bytes at a commit, or None if it wasn't there.
pub fn show(host: &Host, folder: &Path, revision: &str, file: &str) -> Result<Option<Vec<u8>>> {
    let wanted = format!("{revision}^{{commit}}");
    let found =
        host.run(git(folder).args(["rev-parse", "--verify", "--quiet", "--end-of-options", &wanted]), b"")?;
    if !found.status.success() {
        let why = String::from_utf8_lossy(&found.stderr);
        let message = format!("git finds no commit `{revision}` here\n{why}");
        return Err(Fault::new(
            message.trim_end(),
            "check the name; a shallow checkout needs `git fetch` first",
        )
        .into());
    }
    let commit = String::from_utf8_lossy(&found.stdout).trim().to_owned();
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
    let root = file.ancestors().find(|above| above.join(".git").exists())?;
    Some(host.run_ok(git(root).args(["check-ignore", "-q", "--"]).arg(file), b"").is_err())
}

/// Whether a file is in its repository's index.
pub fn tracks(host: &Host, file: &Path) -> bool {
    host.run_ok(git(root(file)).args(["ls-files", "--error-unmatch", "--"]).arg(file), b"").is_ok()
}

/// Whether a commit ever gave a key of a YAML or JSON file this value. Without git, no.
pub fn has_held_value(host: &Host, file: &Path, key: &str, value: &str) -> bool {
    let Some(folder) = file.parent().filter(|folder| root(folder).join(".git").exists()) else {
        return false;
    };
    let setting = format!(r#"(^|[ {{,"]){key}"?: *["']?{value}["']? *($|[,#}}\r])"#).replace(r"\r", "\r");
    let mut log = git(folder);
    log.args(["log", "-1", "--format=%H", "--no-patch", "-G", &setting, "--"]).arg(file);
    host.run_ok(&mut log, b"").is_ok_and(|commit| !commit.is_empty())
}

/// The last commit that changed any of these files, among those in the repository that holds `folder`.
pub fn last_commit(host: &Host, folder: &Path, files: &[&Path]) -> Option<String> {
    const MOST_FILES: usize = 200;
    let root = Some(root(folder)).filter(|root| root.join(".git").exists())?;
    let mut files = files.iter().filter(|file| file.starts_with(root)).take(MOST_FILES).peekable();
    files.peek()?;
    let mut list = git(root);
    list.args(["--literal-pathspecs", "rev-list", "-1", "HEAD", "--"]).args(files);
    Some(String::from_utf8_lossy(&host.run_ok(&mut list, b"").ok()?).trim().to_owned())
        .filter(|it| !it.is_empty())
}

/// Whether a clone lacks its earlier commits.
pub fn is_shallow(host: &Host, folder: &Path) -> bool {
    let answer = host.run_ok(git(folder).args(["rev-parse", "--is-shallow-repository"]), b"");
    !answer.is_ok_and(|it| it.starts_with(b"false"))
}

/// The address of the remote `origin`, which may hold a token.
pub fn origin(host: &Host, folder: &Path) -> Option<String> {
    let url = host.run_ok(git(folder).args(["remote", "get-url", "origin"]), b"").ok()?;
    Some(String::from_utf8_lossy(&url).trim().to_owned())
}

pub(super) fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).env("GIT_OPTIONAL_LOCKS", "0");
    command
}
