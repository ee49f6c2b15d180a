//! A file that stays within a size, however much is added and by however many runners at once.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::flock::open_private;
use crate::sys::fs::resolve;

/// Opens each file that we begin among other people's, so that we know it again.
const MARK: &[u8] = b"[schedplan rotates this log]\n";

pub(super) struct Rotating {
    path: PathBuf,
    max_size: u64,
    keep: u32,
    /// What each of our files begins with. In our own folder that is nothing.
    mark: &'static [u8],
    file: Option<File>,
}

impl Rotating {
    /// Nothing is opened until something is added.
    pub fn new(path: PathBuf, max_size: u64, keep: u32) -> Self {
        Self { path, max_size: max_size.max(1), keep, mark: b"", file: None }
    }

    /// For a path that the user chose: no file there is ours to remove unless we began it.
    pub fn among_others(self) -> Self {
        Self { mark: MARK, max_size: self.max_size.max(2 * MARK.len() as u64), ..self }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Adds a line of its own, even after one that was left unfinished.
    pub fn add_line(&mut self, line: &str) -> io::Result<()> {
        self.append(format!("{line}\n").as_bytes(), true)
    }

    pub fn add(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.append(bytes, false)
    }

    fn append(&mut self, mut bytes: &[u8], on_new_line: bool) -> io::Result<()> {
        while !bytes.is_empty() {
            let open = || open_private(&self.path, OpenOptions::new().read(true).append(true));
            let mut file = self.file.take().map_or_else(open, Ok)?;
            if !file.metadata()?.is_file() {
                return file.write_all(bytes);
            }
            let _not_every_file_system_can = file.lock();
            let written = self.write_some(&file, bytes, on_new_line);
            let _ = file.unlock();
            if let Some(written) = written? {
                bytes = bytes.get(written..).unwrap_or_default();
                self.file = Some(file);
            }
        }
        Ok(())
    }

    /// Writes what fits, in whole lines where it can. None if the file has to be opened again.
    fn write_some(&self, mut file: &File, bytes: &[u8], on_new_line: bool) -> io::Result<Option<usize>> {
        let opened = file.metadata()?;
        if !fs::metadata(&self.path).is_ok_and(|there| same_file(&there, &opened)) {
            return Ok(None);
        }
        let (mut size, mut last) = (opened.len(), [b'\n']);
        if size == 0 {
            file.write_all(self.mark)?;
            size = self.mark.len() as u64;
        }
        if on_new_line && (1..self.max_size).contains(&size) {
            file.read_at(&mut last, size - 1)?;
            size += if last == [b'\n'] { 0 } else { file.write(b"\n")? as u64 };
        }
        let room = usize::try_from(self.max_size.saturating_sub(size)).unwrap_or(usize::MAX);
        let part = match bytes.get(..room).filter(|fits| fits.len() < bytes.len()) {
            None => bytes,
            Some(fits) => match fits.iter().rposition(|byte| *byte == b'\n') {
                Some(end) => fits.split_at(end + 1).0,
                None if size <= self.mark.len() as u64 => fits,
                None if self.rotate().is_ok() => return Ok(None),
                // Where the folder can't be written, starting again keeps the bound.
                None if begins_with(&self.path, self.mark) => return file.set_len(0).map(|()| None),
                None => bytes,
            },
        };
        file.write_all(part).map(|()| Some(part.len()))
    }

    fn rotate(&self) -> io::Result<()> {
        let path = resolve(&self.path);
        let names = (1..).map(|age| older(&path, age));
        let is_free = |name: &PathBuf| !name.is_symlink() && !name.exists();
        if !begins_with(&path, self.mark) {
            // It holds someone else's lines, so it moves aside once and stays there.
            return names.filter(is_free).take(1).try_for_each(|free| fs::rename(&path, free));
        }
        let mut ours = names.filter(|name| is_free(name) || begins_with(name, self.mark));
        let kept: Vec<_> =
            std::iter::once(path.clone()).chain(ours.by_ref().take(self.keep as usize)).collect();
        // Those beyond the last are from a time when `keep` was higher.
        let _ = ours.try_for_each(fs::remove_file);
        for (newer, older) in kept.iter().zip(kept.iter().skip(1)).skip(1).rev() {
            let _may_not_exist_yet = fs::rename(newer, older);
        }
        kept.get(1).map_or_else(|| fs::remove_file(&path), |first| fs::rename(&path, first))
    }
}

fn begins_with(path: &Path, mark: &[u8]) -> bool {
    let mut head = vec![0; mark.len()];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok() && head == mark
}

fn older(path: &Path, age: u32) -> PathBuf {
    path.with_added_extension(age.to_string())
}

/// A rotated file and its older ones, newest first. Those that were there before ours are the oldest.
pub(super) fn generations(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let path = resolve(path);
    let mut rotated: Vec<_> = (1..).map(|age| older(&path, age)).take_while(|file| file.is_file()).collect();
    rotated.sort_by_cached_key(|file| !begins_with(file, MARK));
    std::iter::once(path).chain(rotated)
}

pub(super) fn same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

/// A file's last bytes; none if there is no such file.
pub(super) fn tail(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let mut file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        opened => opened?,
    };
    let (size, mut bytes) = (file.metadata()?.len(), Vec::new());
    file.seek(SeekFrom::Start(size.saturating_sub(most)))?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writers_at_once_lose_no_line_split_none_and_keep_the_bound() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        std::thread::scope(|scope| {
            for writer in 0..4 {
                let mut log = Rotating::new(path.clone(), 200, 100);
                scope
                    .spawn(move || (0..200).for_each(|n| log.add_line(&format!("{writer} {n:03}")).unwrap()));
            }
        });
        let texts: Vec<_> = generations(&path).map(|file| fs::read_to_string(file).unwrap()).collect();
        assert!(texts.iter().all(|text| text.len() <= 200 && text.lines().all(|line| line.len() == 5)));
        assert_eq!(texts.concat().lines().collect::<std::collections::BTreeSet<_>>().len(), 800);
    }

    #[test]
    fn files_that_others_began_are_never_lost_and_ours_stay_bounded() {
        for keep in [0, 1, 3] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("app.log");
            let theirs = ["app.log", "app.log.1", "app.log.2", "app.log.4", "app.log.5.gz"];
            theirs
                .iter()
                .for_each(|name| fs::write(folder.path().join(name), format!("old {name}\n")).unwrap());
            let mut log = Rotating::new(path.clone(), 100, keep).among_others();
            (0..200).for_each(|n| log.add_line(&format!("{n:03}")).unwrap());
            let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
            assert!(theirs[1..].iter().all(|name| read(name) == format!("old {name}\n")));
            assert!(read("app.log.3").starts_with("old app.log\n000\n"));
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), theirs.len() + 1 + keep as usize);
            let ours =
                generations(&path).take(1 + keep as usize).map(|file| fs::read_to_string(file).unwrap());
            let ours: Vec<_> = ours.collect();
            assert!(ours.is_sorted_by(|newer, older| newer > older) && ours[0].ends_with("199\n"));
            assert!(ours.iter().all(|text| text.len() <= 100 && text.as_bytes().starts_with(MARK)));
        }
    }

    #[test]
    fn a_link_stays_a_link_and_a_lower_keep_removes_the_rest() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("link");
        std::os::unix::fs::symlink("real", &link).unwrap();
        for (keep, files) in [(5, 6), (1, 2), (0, 1)] {
            Rotating::new(link.clone(), 10, keep).add(&[b'x'; 95]).unwrap();
            assert_eq!(generations(&link).count(), files);
            assert!(link.is_symlink());
        }
    }
}
