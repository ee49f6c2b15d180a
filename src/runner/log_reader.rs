//! Reading a rotated log from some lines before its end, and on as it grows, in bounded memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::rotate::{generations, same_file};

/// At the log's end a read gives nothing, and a later one gives what has been added since.
pub struct LogReader {
    path: PathBuf,
    file: Option<File>,
}

impl LogReader {
    /// Starts so many lines before the end. The log needn't exist yet.
    pub fn open(path: &Path, lines: u64) -> io::Result<Self> {
        let (mut reader, mut left, mut at_end) = (Self { path: path.to_owned(), file: None }, lines, true);
        for older in generations(path).filter(|file| file.is_file()) {
            let file = reader.file.insert(File::open(older)?);
            if let Some(start) = start_of_lines(file, &mut left, &mut at_end)? {
                file.seek(SeekFrom::Start(start))?;
                break;
            }
        }
        Ok(reader)
    }

    /// Whether there is anything to read from.
    pub fn exists(&self) -> bool {
        self.file.is_some()
    }

    /// The file that was begun after the one being read, which may have been rotated several times by now.
    fn successor(&self) -> io::Result<Option<File>> {
        let (current, mut newer) = (self.file.as_ref().map(File::metadata).transpose()?, None);
        for path in generations(&self.path).filter(|file| file.is_file()) {
            let file = match File::open(path) {
                // A rotation is under way.
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
                opened => opened?,
            };
            if current.as_ref().is_some_and(|it| file.metadata().is_ok_and(|other| same_file(it, &other))) {
                break;
            }
            newer = Some(file);
        }
        Ok(newer)
    }
}

impl Read for LogReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            // Asked first, since a file that has a successor gets nothing more.
            let next = self.successor()?;
            if let Some(file) = &mut self.file {
                if file.stream_position()? > file.metadata()?.len() {
                    file.rewind()?;
                }
                match file.read(buffer)? {
                    0 => {}
                    size => return Ok(size),
                }
            }
            if next.is_none() {
                return Ok(0);
            }
            self.file = next;
        }
    }
}

/// Where the last `left` lines begin, or None, with those of this file counted off, if they begin before it.
fn start_of_lines(file: &File, left: &mut u64, at_end: &mut bool) -> io::Result<Option<u64>> {
    let (mut end, mut block) = (file.metadata()?.len(), Vec::new());
    while end > 0 && *left > 0 {
        let start = end.saturating_sub(1 << 16);
        block.resize((end - start) as usize, 0);
        file.read_exact_at(&mut block, start)?;
        for (index, byte) in block.iter().enumerate().rev() {
            // The break that ends the log begins no line.
            if !std::mem::take(at_end) && *byte == b'\n' {
                *left -= 1;
                if *left == 0 {
                    return Ok(Some(start + index as u64 + 1));
                }
            }
        }
        end = start;
    }
    Ok((*left == 0).then_some(end))
}

#[cfg(test)]
mod tests {
    use super::super::rotate::Rotating;
    use super::*;

    #[test]
    fn the_last_lines_come_from_as_many_files_as_it_takes_and_rotations_lose_none() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let numbers = |range: std::ops::Range<u64>| range.map(|n| format!("{n}\n")).collect::<String>();
        let (mut log, mut early) = (Rotating::new(path.clone(), 20, 50), LogReader::open(&path, 5).unwrap());
        log.add(numbers(0..40).as_bytes()).unwrap();
        for lines in 0..45 {
            let read = io::read_to_string(LogReader::open(&path, lines).unwrap()).unwrap();
            assert_eq!(read, numbers(40u64.saturating_sub(lines)..40));
        }
        assert_eq!(io::read_to_string(&mut early).unwrap(), numbers(0..40));
        log.add(numbers(40..90).as_bytes()).unwrap();
        assert_eq!(io::read_to_string(&mut early).unwrap(), numbers(40..90));
    }
}
