//! Reading within a limit, making text of bytes, and writing all or nothing.

use std::borrow::Cow;
use std::fs::{self, DirBuilder, DirEntry, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use crate::model::Fault;

/// The largest file that schedplan reads whole.
pub const MAX_FILE_BYTES: u64 = 32 << 20;
/// The byte-order mark, which editors on Windows put first.
pub const MARK: &str = "\u{feff}";

/// Who may read a new file. An existing file keeps its mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// 0644, less the umask.
    Shared,
    /// 0600, in folders of 0700.
    Private,
}

/// A file's bytes, or None if there is no such file. Any other failure is an error.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| {
        bytes.reserve(file.metadata()?.len().min(MAX_FILE_BYTES) as usize + 1);
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)
    });
    match read {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("can't read {}", path.display())),
        Ok(size) if size as u64 > MAX_FILE_BYTES => bail!(Fault::new(
            format!("{} is larger than the limit of {} MiB", path.display(), MAX_FILE_BYTES >> 20),
            "check that this is the right file, or split it",
        )),
        Ok(_) => Ok(Some(bytes)),
    }
}

/// As [`read`], for a file that must be UTF-8.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    read(path)?.map(|bytes| text(bytes, &path.display().to_string())).transpose()
}

/// As [`read_text`], for a file that is to be edited, and so must keep its byte-order mark.
pub fn read_verbatim(path: &Path) -> Result<Option<String>> {
    read(path)?.map(|bytes| verbatim(bytes, &path.display().to_string())).transpose()
}

/// Bytes as UTF-8 text with no byte-order mark, or an error that names their origin and the line.
pub fn text(bytes: Vec<u8>, origin: &str) -> Result<String> {
    let mut text = verbatim(bytes, origin)?;
    text.drain(..split_mark(&text).0.len());
    Ok(text)
}

/// As [`text`], for bytes that may be in another encoding.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    bytes.strip_prefix(MARK.as_bytes()).unwrap_or(bytes).to_str_lossy()
}

/// A [`verbatim`] text's byte-order mark or nothing, and the rest.
pub fn split_mark(text: &str) -> (&'static str, &str) {
    text.strip_prefix(MARK).map_or(("", text), |rest| (MARK, rest))
}

pub fn verbatim(bytes: Vec<u8>, origin: &str) -> Result<String> {
    String::from_utf8(bytes).map_err(|error| {
        let good = error.as_bytes().iter().take(error.utf8_error().valid_up_to());
        let line = good.filter(|byte| **byte == b'\n').count() + 1;
        Fault::new(format!("{origin}:{line}: the text is not UTF-8"), "save the file as UTF-8").into()
    })
}

/// A folder's entries in order of name; none if there is no such folder.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    list_where(folder, |_| true)
}

/// As [`list`], without folders, devices and links to those. A unit that is masked is such a link.
pub fn list_files(folder: &Path) -> Result<Vec<PathBuf>> {
    list_where(folder, |entry| {
        entry.file_type().is_ok_and(|kind| kind.is_file())
            || !entry.path().metadata().is_ok_and(|about| !about.is_file())
    })
}

fn list_where(folder: &Path, keep: impl Fn(&DirEntry) -> bool) -> Result<Vec<PathBuf>> {
    let path = |entry: io::Result<DirEntry>| entry.map(|it| keep(&it).then(|| it.path())).transpose();
    let entries = fs::read_dir(folder).and_then(|all| all.filter_map(path).collect());
    let mut paths: Vec<PathBuf> = match entries {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        other => other.with_context(|| format!("can't list {}", folder.display()))?,
    };
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(paths)
}

/// Replaces a file in one step, through any symlink, keeping its mode and owner.
pub fn write(path: &Path, bytes: &[u8], access: Access) -> Result<()> {
    replace(path, bytes, access).with_context(|| format!("can't write {}", path.display()))
}

fn replace(path: &Path, bytes: &[u8], access: Access) -> io::Result<()> {
    let path = resolve(path);
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    create_folder(folder, access)?;
    let old = fs::metadata(&path).ok();
    // A link to /dev/null must not cost the machine its device.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other(format!("{} is not an ordinary file", path.display())));
    }
    let mode = if access == Access::Private { 0o600 } else { 0o644 };
    // The dot keeps cron.d and systemd from reading a file that a crash leaves behind.
    let mut file = tempfile::Builder::new()
        .prefix(".schedplan-")
        .permissions(Permissions::from_mode(old.as_ref().map_or(mode, |old| old.mode() & 0o777)))
        .tempfile_in(folder)?;
    file.as_file_mut().write_all(bytes)?;
    if let Some(old) = old {
        // Only root may give a file away; anyone else's edit makes it theirs, as in an editor.
        let _ = std::os::unix::fs::fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_data()?;
    file.persist(&path).map(drop).map_err(|failure| failure.error)
}

/// The file that a path leads to, which needn't exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default()
}

/// A path with its links followed, or as it is if it doesn't exist.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Makes a folder and its parents.
pub fn create_folder(folder: &Path, access: Access) -> io::Result<()> {
    let mode = if access == Access::Private { 0o700 } else { 0o755 };
    DirBuilder::new().recursive(true).mode(mode).create(folder)
}

/// Removes a file, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.with_context(|| format!("can't remove {}", path.display())),
    }
}

/// `base` joined with `path`, with `.` and `..` worked out from the text alone.
pub fn join(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut joined = PathBuf::new();
    for part in base.join(path).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if joined.file_name().is_some() => drop(joined.pop()),
            other => joined.push(other),
        }
    }
    joined
}

/// The way from the folder `from` to `to`, both absolute; empty if they are the same.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let common = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    from.components().skip(common).map(|_| Component::ParentDir).chain(to.components().skip(common)).collect()
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|it| extensions.iter().any(|known| it == *known))
}
