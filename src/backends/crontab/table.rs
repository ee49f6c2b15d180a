//! A crontab as lines, some of which lie in schedplan's blocks. Every other byte is kept as it is.

use std::borrow::Cow;
use std::ops::Range;

use super::Line;
use crate::model::{Fault, Marker, Name};

const BOM: &[u8] = "\u{feff}".as_bytes();

/// Shells that read our lines as `sh` does.
const LIKE_SH: [&str; 7] = ["sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"];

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
    String::from_utf8_lossy(row.strip_suffix(b"\r").unwrap_or(row))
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
        let (bom, body) = bytes.split_at(if bytes.starts_with(BOM) { BOM.len() } else { 0 });
        let rows: Vec<_> = body.split_inclusive(|byte| *byte == b'\n').collect();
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
    pub fn hand_written(&self) -> impl Iterator<Item = (usize, Cow<'a, str>)> {
        let starts = std::iter::once(0).chain(self.blocks.iter().map(|block| block.rows.end));
        let ends = self.blocks.iter().map(|block| block.rows.start).chain([self.rows.len()]);
        starts.zip(ends).flat_map(|(start, end)| start..end).map(|at| (at + 1, text(self.rows[at])))
    }

    pub(super) fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The lines between a block's fences, but for blank ones.
    pub(super) fn inside(&self, block: &Block) -> impl Iterator<Item = Cow<'a, str>> {
        let rows = &self.rows[block.rows.start + 1..block.rows.end - 1];
        rows.iter().filter(|row| !row.trim_ascii().is_empty()).map(|row| text(row))
    }

    /// What would keep cron from running a block as it is written.
    pub(super) fn defect(&self, block: &Block, installed: bool) -> Option<String> {
        if let Some(name) = self.setting_above(block.rows.start, &block.owner) {
            return Some(format!("stands below a {name} line, which changes what it means"));
        }
        if installed && self.rows[block.rows.clone()].iter().any(|row| row.ends_with(b"\r\n")) {
            return Some("has CRLF line ends, which cron takes for part of the command".to_owned());
        }
        let unfinished = self.rows.last().is_some_and(|row| !row.ends_with(b"\n"));
        (installed && unfinished)
            .then(|| "is in a table with no final newline, which cron ignores".to_owned())
    }

    /// The name of a variable, set by someone else before a row, under which our lines would misbehave.
    fn setting_above(&self, row: usize, owner: &Marker) -> Option<&'static str> {
        let ours =
            |at: usize| self.blocks.iter().any(|block| block.owner == *owner && block.rows.contains(&at));
        let may_matter =
            |row: &[u8]| row.trim_ascii_start().first().is_some_and(|first| b"CS'\"".contains(first));
        let (mut zone, mut shell) = (false, false);
        for (at, row) in self.rows[..row].iter().enumerate().filter(|(_, row)| may_matter(row)) {
            match Line::parse(&text(row), false) {
                Line::Variable { name, .. } if name == "CRON_TZ" && !ours(at) => zone = true,
                Line::Variable { name, value } if name == "SHELL" && !ours(at) => {
                    shell = !LIKE_SH.contains(&value.rsplit('/').next().unwrap_or(""));
                }
                _ => {}
            }
        }
        zone.then_some("CRON_TZ").or(shell.then_some("SHELL"))
    }

    /// The table with `entries` as all of the owner's lines, and without the lines with the `dropped` numbers.
    ///
    /// A block stays where it is, and a new one goes last, unless variables set above that place would
    /// change its meaning. Then it goes first.
    pub(super) fn with_block(
        &self,
        owner: &Marker,
        entries: &[&str],
        dropped: &[usize],
        keep_crlf: bool,
    ) -> Vec<u8> {
        let ours = || self.blocks.iter().filter(|block| block.owner == *owner);
        let mut kept = vec![true; self.rows.len()];
        ours()
            .flat_map(|block| block.rows.clone())
            .chain(dropped.iter().map(|number| number - 1))
            .for_each(|at| kept[at] = false);
        let place = ours().next().map_or(self.rows.len(), |block| block.rows.start);
        let place = if self.setting_above(place, owner).is_some() { 0 } else { place };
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
        copy(&mut bytes, 0..place);
        if !entries.is_empty() {
            let block = format!(
                "{}\n{}{}\n",
                fence_line("BEGIN", owner),
                entries.join("\n"),
                fence_line("END", owner)
            );
            bytes.extend(block.replace('\n', newline).as_bytes());
        }
        copy(&mut bytes, place..self.rows.len());
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_others_wrote_comes_back_when_the_block_goes() {
        const PIECES: [&[u8]; 14] = [
            b"\n",
            b"\r\n",
            b"# BEGIN schedplan other/main\n",
            b"# END schedplan other/main\n",
            b"CRON_TZ=UTC\n",
            b"SHELL=/bin/false\n",
            b"0 9 * * 1 run",
            b"\xff\xfe",
            b"#",
            b" ",
            b"\t",
            b"=",
            b"'",
            BOM,
        ];
        let owner = Marker::new(&Name::like("p"), &Name::like("b"), None);
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..5000 {
            let mut theirs: Vec<u8> =
                (0..random.usize(0..12)).flat_map(|_| random.choice(PIECES).unwrap().to_vec()).collect();
            theirs.push(b'\n');
            let Ok(table) = Table::parse(&theirs, "it") else { continue };
            let added = table.with_block(&owner, &["# one\n", "* * * * * two\n"], &[], random.bool());
            let table = Table::parse(&added, "it").unwrap();
            let block = table.blocks().iter().find(|block| block.owner == owner).unwrap();
            assert_eq!(table.inside(block).collect::<Vec<_>>(), ["# one", "* * * * * two"]);
            assert_eq!(table.defect(block, false), None);
            assert_eq!(table.with_block(&owner, &[], &[], false), theirs);
        }
    }
}
