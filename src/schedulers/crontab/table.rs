//! A crontab as lines, some of which lie in schedplan's blocks. Every other byte is kept as it is.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;

use crate::model::{Fault, Marker, Name};
use crate::sys::fs::MARK;

pub struct Table<'a> {
    bom: &'a [u8],
    /// With their line ends.
    rows: Vec<&'a [u8]>,
    blocks: Vec<Block>,
}

/// The lines of one project's backend.
pub(super) struct Block {
    pub owner: Marker,
    /// With the two fences.
    rows: Range<usize>,
}

impl Block {
    pub fn start(&self) -> usize {
        self.rows.start
    }
}

/// A block to write: the row that it goes before, and the lines between its fences.
pub(super) struct Placed {
    pub row: usize,
    pub body: String,
}

/// The owner that a `# BEGIN schedplan PROJECT/BACKEND` or `# END …` line names, and whether it begins.
fn fence(row: &[u8]) -> Option<(bool, Marker)> {
    let rest = row.trim_ascii().strip_prefix(b"#")?.trim_ascii_start();
    rest.first().filter(|letter| b"BbEe".contains(letter))?;
    let mut words = str::from_utf8(rest).ok()?.split_whitespace();
    let (word, program, (project, backend)) = (words.next()?, words.next()?, words.next()?.split_once('/')?);
    let begins = word.eq_ignore_ascii_case("begin");
    let owner = Marker::new(&Name::parse(project).ok()?, &Name::parse(backend).ok()?, None);
    ((begins || word.eq_ignore_ascii_case("end")) && program.eq_ignore_ascii_case("schedplan"))
        .then_some((begins, owner))
}

fn fence_line(word: &str, owner: &Marker) -> String {
    format!("# {word} schedplan {}/{}", owner.project, owner.backend)
}

fn text(row: &[u8]) -> Cow<'_, str> {
    let row = row.strip_suffix(b"\n").unwrap_or(row);
    row.strip_suffix(b"\r").unwrap_or(row).to_str_lossy()
}

impl<'a> Table<'a> {
    /// `origin` names the table in errors.
    pub fn parse(bytes: &'a [u8], origin: &str) -> Result<Self, Fault> {
        if bytes.contains(&0) {
            let message = format!("{origin} holds NUL bytes, as UTF-16 text does, and cron can't read those");
            return Err(Fault::new(message, "save it as UTF-8"));
        }
        if bytes.contains(&b'\r') && !bytes.contains(&b'\n') {
            let message = format!("{origin} ends its lines with CR alone, so cron reads it as one line");
            return Err(Fault::new(message, "save it with LF line ends"));
        }
        let (bom, body) = bytes.split_at(if bytes.starts_with(MARK.as_bytes()) { MARK.len() } else { 0 });
        let rows: Vec<_> = body.lines_with_terminator().collect();
        let unbalanced = |at: usize, owner: &Marker, has: &str, lacks: &str, side: &str| {
            let (has, lacks) = (fence_line(has, owner), fence_line(lacks, owner));
            Fault::new(
                format!("line {} of {origin} is `{has}`, with no `{lacks}` {side} it", at + 1),
                "schedplan can't tell which lines are its own: put the missing line back, or delete the block by hand",
            )
        };
        let (mut blocks, mut open) = (Vec::new(), None::<(usize, Marker)>);
        for (at, (begins, owner)) in rows.iter().enumerate().filter_map(|(at, row)| Some((at, fence(row)?))) {
            match (open.take(), begins) {
                (None, true) => open = Some((at, owner)),
                (None, false) => return Err(unbalanced(at, &owner, "END", "BEGIN", "before")),
                (Some((start, opened)), false) if opened == owner => {
                    blocks.push(Block { owner, rows: start..at + 1 })
                }
                (Some((start, opened)), _) => {
                    return Err(unbalanced(start, &opened, "BEGIN", "END", "after"));
                }
            }
        }
        match open {
            Some((start, opened)) => Err(unbalanced(start, &opened, "BEGIN", "END", "after")),
            None => Ok(Self { bom, rows, blocks }),
        }
    }

    /// The lines outside schedplan's blocks, each with its number, from 1.
    pub(super) fn hand_written(&self) -> impl Iterator<Item = (usize, Cow<'a, str>)> {
        let starts = std::iter::once(0).chain(self.blocks.iter().map(|block| block.rows.end));
        let ends = self.blocks.iter().map(|block| block.rows.start).chain([self.rows.len()]);
        starts.zip(ends).flat_map(|(start, end)| start..end).map(|at| (at + 1, text(self.rows[at])))
    }

    /// Gives the blocks that `was` names to their new owner, which writes them as one.
    pub(super) fn renamed(mut self, owner: &Marker, is_ours: impl Fn(&Marker) -> bool) -> Self {
        self.blocks.iter_mut().filter(|block| is_ours(&block.owner)).for_each(|it| it.owner = owner.clone());
        self
    }

    pub(super) fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub(super) fn blocks_of(&self, owner: &Marker) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(move |block| block.owner == *owner)
    }

    /// How many rows it has.
    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    /// The lines between a block's fences, but for blank ones.
    pub(super) fn inside(&self, block: &Block) -> impl Iterator<Item = Cow<'a, str>> {
        let rows = &self.rows[block.rows.start + 1..block.rows.end - 1];
        rows.iter().filter(|row| !row.trim_ascii().is_empty()).map(|row| text(row))
    }

    /// What would keep cron from running a block as it is written.
    pub(super) fn defect(&self, block: &Block, installed: bool) -> Option<String> {
        if installed && self.rows[block.rows.clone()].iter().any(|row| row.ends_with(b"\r\n")) {
            return Some("has CRLF line ends, which cron takes for part of the command".to_owned());
        }
        let unfinished = self.rows.last().is_some_and(|row| !row.ends_with(b"\n"));
        (installed && unfinished)
            .then(|| "is in a table with no final newline, which cron ignores".to_owned())
    }

    /// The table with `blocks` as all of the owner's lines, and without the lines with the `dropped` numbers.
    pub(super) fn with_blocks(
        &self,
        owner: &Marker,
        blocks: &[Placed],
        dropped: &[usize],
        keep_crlf: bool,
    ) -> Vec<u8> {
        let mut kept = vec![true; self.rows.len()];
        self.blocks_of(owner)
            .flat_map(|block| block.rows.clone())
            .chain(dropped.iter().map(|number| number - 1))
            .for_each(|at| kept[at] = false);
        let crlf = keep_crlf && self.rows.first().is_some_and(|row| row.ends_with(b"\r\n"));
        let newline = if crlf { "\r\n" } else { "\n" };

        let mut bytes = self.bom.to_vec();
        let copy = |bytes: &mut Vec<u8>, rows: Range<usize>| {
            for row in rows.filter(|at| kept[*at]).map(|at| self.rows[at]) {
                bytes.extend(row);
                // Cron refuses a table whose last line is unfinished.
                if !row.ends_with(b"\n") {
                    bytes.extend(newline.as_bytes());
                }
            }
        };
        let mut from = 0;
        for Placed { row, body } in blocks {
            copy(&mut bytes, std::mem::replace(&mut from, *row)..*row);
            let block = [&fence_line("BEGIN", owner), "\n", body, &fence_line("END", owner), "\n"].concat();
            bytes.extend(if crlf { block.replace('\n', newline) } else { block }.as_bytes());
        }
        copy(&mut bytes, from..self.rows.len());
        bytes
    }
}
