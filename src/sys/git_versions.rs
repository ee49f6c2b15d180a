//! The texts that git holds of some files, in the last commit or in any.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::git::{could_commit, git, is_shallow, root};
use super::{Host, fs};

/// Files of one repository. They are known by name, so that moving their folder loses no version.
pub struct Versions<'a> {
    host: &'a Host,
    root: PathBuf,
    files: Vec<PathBuf>,
}

impl<'a> Versions<'a> {
    /// None where git knows nothing of them: outside a repository, or in a folder that it ignores.
    pub fn of(host: &'a Host, files: &[&Path]) -> Option<Self> {
        let files: Vec<_> = files.iter().map(|file| fs::resolve(file)).collect();
        let first = files.first().filter(|first| could_commit(host, first) == Some(true))?;
        Some(Self { host, root: root(first).to_owned(), files })
    }

    /// Their texts in the last commit, and those of the files that they may have been renamed from since.
    pub fn latest(&self) -> Option<Vec<String>> {
        if self.ask(&["rev-parse", "--verify", "--quiet", "HEAD"], b"").is_none() {
            // A repository with no commit yet still answers this.
            return self.ask(&["rev-parse", "--git-dir"], b"").map(|_| Vec::new());
        }
        let listing = self.ask(&["ls-tree", "-r", "-z", "HEAD"], b"")?;
        let (names, extensions) = (self.parts(Path::file_name), self.parts(Path::extension));
        let is_wanted = |path: &Path| {
            names.contains(&path.file_name())
                || (extensions.contains(&path.extension()) && !self.root.join(path).exists())
        };
        // A file is listed as `MODE TYPE BLOB<tab>PATH`.
        let files =
            pairs(listing.split(|byte| *byte == 0).flat_map(|it| it.splitn(2, |byte| *byte == b'\t')));
        self.texts(files.filter(|(_, path)| is_wanted(path)).filter_map(|(file, _)| file.split(' ').nth(2)))
    }

    /// Their texts in every commit of every branch. None in a shallow clone, which lacks some.
    pub fn all(&self) -> Option<Vec<String>> {
        (!is_shallow(self.host, &self.root)).then_some(())?;
        let extensions = self.parts(Path::extension).into_iter().flatten();
        let patterns: Vec<_> = extensions.map(|it| format!("*.{}", it.to_string_lossy())).collect();
        let mut log = vec!["log", "--all", "--full-history", "--root", "-m", "--raw", "-z", "--format="];
        log.extend(["--no-abbrev", "--no-renames", "--no-show-signature", "--diff-filter=d", "--"]);
        log.extend(patterns.iter().map(String::as_str));
        let (listing, names) = (self.ask(&log, b"")?, self.parts(Path::file_name));
        let changes =
            pairs(listing.split(|byte| *byte == 0)).filter(|(_, path)| names.contains(&path.file_name()));
        // A change is listed as `:MODE MODE OLD NEW STATUS`.
        self.texts(changes.filter_map(|(change, _)| change.split(' ').nth(3)))
    }

    fn parts(&self, part: fn(&Path) -> Option<&OsStr>) -> HashSet<Option<&OsStr>> {
        self.files.iter().map(|file| part(file)).collect()
    }

    fn texts<'b>(&self, blobs: impl Iterator<Item = &'b str>) -> Option<Vec<String>> {
        let request: String = BTreeSet::from_iter(blobs).into_iter().flat_map(|blob| [blob, "\n"]).collect();
        let answer = self.ask(&["cat-file", "--batch=%(objectsize)"], request.as_bytes())?;
        let (mut rest, mut texts) = (answer.as_slice(), Vec::new());
        while let Some(end) = rest.iter().position(|byte| *byte == b'\n') {
            let (size, after) = rest.split_at(end + 1);
            let (text, after) = after.split_at_checked(str::from_utf8(size).ok()?.trim().parse().ok()?)?;
            texts.push(fs::lossy(text).into_owned());
            rest = after.get(1..)?;
        }
        Some(texts)
    }

    fn ask(&self, words: &[&str], input: &[u8]) -> Option<Vec<u8>> {
        // A partial clone would otherwise go to the network for what it lacks.
        self.host.run_ok(git(&self.root).env("GIT_NO_LAZY_FETCH", "1").args(words), input).ok()
    }
}

/// The entries of a listing, each of which is some words and then a path.
fn pairs<'a>(mut fields: impl Iterator<Item = &'a [u8]>) -> impl Iterator<Item = (&'a str, &'a Path)> {
    std::iter::from_fn(move || {
        Some((str::from_utf8(fields.next()?).ok()?, Path::new(OsStr::from_bytes(fields.next()?))))
    })
}
