//! Where a backend's lines go in a table, so that neither they nor other people's change their meaning.
//!
//! A variable holds for every line below it, and can't be unset. So a block puts back what it sets, and a job
//! that must have none of the table's variables stands above them all, if need be in a second block.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Write;

use bstr::ByteSlice;

use super::line::{Line, assignment};
use super::rows::Row;
use super::table::{Placed, Table};
use crate::model::{Fault, Marker};

/// Opens the variables that are in a block for the sake of other lines, and belong to no job.
pub const BETWEEN_JOBS: &str = "# For the lines below:";

/// Besides `MAILTO`, the variables that shape cron's mail, each with the value that stands for none.
pub(super) const MAIL_HEADERS: [(&str, &str); 3] =
    [("MAILFROM", ""), ("CONTENT_TYPE", "text/plain; charset=UTF-8"), ("CONTENT_TRANSFER_ENCODING", "8bit")];

/// The table's variables that a job has keys for.
const SET_BY_KEYS: [&str; 3] = ["MAILTO", "SHELL", "RANDOM_DELAY"];

/// Shells that read our lines as `sh` does.
const LIKE_SH: [&str; 7] = ["sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"];

/// One job's lines.
pub(super) struct Piece<'a> {
    pub text: &'a str,
    /// Whether they must stand above the table's variables.
    pub first: bool,
    /// The variables that the job sets for itself, so that the table's values don't reach it.
    pub own: Vec<&'a str>,
}

pub(super) struct Layout<'a> {
    table: &'a Table<'a>,
    owner: &'a Marker,
    /// The hand-written variables and entries.
    rows: Vec<(usize, Line)>,
    /// Those of them that another tool manages.
    managed: HashSet<usize>,
    /// The lowest row that has no variable above it, and parts no line from its comments or its tool's fences.
    clean: usize,
    /// Who gets the mail if there is no `MAILTO`, where that is known.
    account: Option<String>,
}

impl<'a> Layout<'a> {
    pub fn new(table: &'a Table<'a>, owner: &'a Marker, account: Option<String>) -> Self {
        let (mut rows, mut managed, mut clean, mut seen_variable) = (Vec::new(), HashSet::new(), 0, false);
        for Row { number, line, manager, .. } in table.read(false) {
            match line {
                Line::Variable { .. } => seen_variable = true,
                Line::Entry(_) if !seen_variable && manager.is_none() => clean = number,
                Line::Entry(_) => {}
                _ => continue,
            }
            rows.push((number - 1, line));
            managed.extend(manager.map(|_| number - 1));
        }
        Self { table, owner, rows, managed, clean: if seen_variable { clean } else { table.len() }, account }
    }

    fn variables_above(&self, row: usize) -> BTreeMap<&str, &str> {
        let above = self.rows.iter().take_while(|(at, _)| *at < row);
        above.filter_map(|(_, line)| line.variable()).collect()
    }

    /// The name of a variable above a row under which our lines would misbehave.
    pub fn hazard_above(&self, row: usize) -> Option<&'static str> {
        let variables = self.variables_above(row);
        let is_odd = |shell: &&str| !LIKE_SH.contains(&shell.rsplit('/').next().unwrap_or(""));
        let shell = variables.get("SHELL").is_some_and(is_odd).then_some("SHELL");
        variables.contains_key("CRON_TZ").then_some("CRON_TZ").or(shell)
    }

    /// The entries that no hand-written line gives this variable.
    fn lacking(&self, name: &str) -> impl Iterator<Item = usize> {
        let sets = move |line: &Line| line.variable().is_some_and(|(it, _)| it == name);
        let above = self.rows.iter().take_while(move |(_, line)| !sets(line));
        above.filter(|(_, line)| line.variable().is_none()).map(|(at, _)| *at)
    }

    /// The highest row at which a job's mail settings reach no line that lacks them, if the job may stand there.
    fn below_others(&self, piece: &Piece) -> Option<usize> {
        let names = mail_settings(piece.text).into_iter().map(|(name, _)| name);
        // Putting `MAILTO` back is enough to spare a block that goes last from moving.
        let names = names.filter(|name| piece.first || name != "MAILTO");
        let last = names.filter_map(|name| self.lacking(&name).last()).max()?;
        // The next variable of the table's own lies outside any tool's fences.
        let is_clear = |(at, line): &&(usize, Line)| {
            *at > last && line.variable().is_some() && !self.managed.contains(at)
        };
        let row = match self.managed.contains(&last) {
            true => self.rows.iter().find(is_clear).map_or(self.table.len(), |(at, _)| *at),
            false => last + 1,
        };
        let above = self.variables_above(row);
        let is_own = |name: &&str| piece.own.contains(name) || SET_BY_KEYS.contains(name);
        let suits = self.hazard_above(row).is_none() && (!piece.first || above.keys().all(is_own));
        let mut places = self.table.blocks_of(self.owner).map(|block| block.start());
        suits.then(|| places.find(|it| *it > last && self.variables_above(*it) == above).unwrap_or(row))
    }

    /// The blocks that hold these jobs, from the top down. A block stays where it is, and a new one goes last,
    /// unless variables above that place would change its meaning, or its own would change other lines'.
    pub fn blocks(&self, pieces: &[Piece]) -> Vec<Placed> {
        let places = || self.table.blocks_of(self.owner).map(|block| block.start());
        let top = places().find(|row| self.variables_above(*row).is_empty());
        let usual = match places().last().unwrap_or(self.table.len()) {
            row if self.hazard_above(row).is_some() => top.unwrap_or(0),
            row => row,
        };
        let highest: Vec<_> = pieces.iter().map(|piece| self.below_others(piece).unwrap_or(0)).collect();
        let usual = highest.iter().copied().fold(usual, usize::max);
        let first = top.unwrap_or(if self.variables_above(usual).is_empty() { usual } else { self.clean });
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (piece, highest) in pieces.iter().zip(highest) {
            groups.entry(if piece.first { first.max(highest) } else { usual }).or_default().push(piece.text);
        }
        groups.into_iter().map(|(row, texts)| Placed { row, body: self.body(row, texts) }).collect()
    }

    fn body(&self, row: usize, mut texts: Vec<&str>) -> String {
        let above = self.variables_above(row);
        let original = |name: &str| {
            let unset = MAIL_HEADERS.iter().find(|(known, _)| *known == name).map(|(_, value)| *value);
            above.get(name).copied().or(unset).or(self.account.as_deref())
        };
        // Those that set nothing come first, and get the table's own settings for certain.
        texts.sort_by_cached_key(|text| mail_settings(text).len());
        let (mut parts, mut changed) = (Vec::new(), Vec::new());
        // cronie would start our lines too late for their slots.
        let delay = above.get("RANDOM_DELAY").filter(|minutes| **minutes != "0");
        parts.extend(delay.and_then(|_| between_jobs([("RANDOM_DELAY", "0")])));
        let restored = |changed: Vec<(String, String)>| -> Vec<(String, &str)> {
            let differs = |(name, value): (String, String)| {
                original(&name).filter(|it| *it != value).map(|original| (name, original))
            };
            changed.into_iter().filter_map(differs).collect()
        };
        for text in texts {
            let own = mail_settings(text);
            changed.retain(|(name, _): &(String, String)| own.iter().all(|(other, _)| other != name));
            parts.extend(between_jobs(restored(std::mem::replace(&mut changed, own))));
            parts.push(text.into());
        }
        let delay = delay.map(|minutes| ("RANDOM_DELAY".to_owned(), *minutes));
        parts.extend(between_jobs(restored(changed).into_iter().chain(delay)));
        parts.join("\n")
    }

    /// Whether the table has these blocks, in these places.
    pub fn holds(&self, wanted: &[Placed]) -> bool {
        let blocks: Vec<_> = self.table.blocks_of(self.owner).collect();
        blocks.len() == wanted.len()
            && blocks.into_iter().zip(wanted).all(|(block, Placed { row, body })| {
                block.start() == *row && self.table.inside(block).eq(body.lines().filter(|it| !it.is_empty()))
            })
    }

    /// Refuses a mail setting that can't be put back, if a line below would take it up.
    pub fn check_mail(&self, Placed { row, body }: &Placed, origin: &str) -> Result<(), Fault> {
        let names: BTreeSet<_> = mail_settings(body).into_iter().map(|(name, _)| name).collect();
        for name in names.iter().filter(|name| *name != "MAILTO" || self.account.is_none()) {
            if let Some(at) = self.lacking(name).find(|at| at >= row) {
                return Err(Fault::new(
                    format!(
                        "the jobs' `{name}` would also hold for line {} of {origin}, which isn't theirs",
                        at + 1
                    ),
                    format!("above that line, add a `{name}=` line with the value that it should have"),
                ));
            }
        }
        Ok(())
    }

    /// Leaves out of the reckoning the entries with these numbers, which are about to go.
    pub fn without(mut self, dropped: &[usize]) -> Self {
        self.rows.retain(|(at, _)| dropped.binary_search(&(at + 1)).is_err());
        self
    }
}

fn mail_settings(text: &str) -> Vec<(String, String)> {
    let setting = |line| match Line::parse(line, false) {
        Line::Variable { name, value } => Some((name, value)),
        _ => None,
    };
    let is_about_mail = |name: &str| name == "MAILTO" || MAIL_HEADERS.iter().any(|(known, _)| *known == name);
    let lines = text.as_bytes().lines().filter(|line| matches!(line.first(), Some(b'M' | b'C')));
    lines
        .filter_map(|line| line.to_str().ok())
        .filter_map(setting)
        .filter(|(name, _)| is_about_mail(name))
        .collect()
}

fn between_jobs<'a>(
    variables: impl IntoIterator<Item = (impl AsRef<str>, &'a str)>,
) -> Option<Cow<'static, str>> {
    let mut text = String::new();
    for (name, value) in variables {
        let _ = writeln!(text, "{}", assignment(name.as_ref(), value));
    }
    (!text.is_empty()).then(|| format!("{BETWEEN_JOBS}\n{text}").into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Name;

    /// Each entry's command, with the variables that cron gives it. No `MAILTO` is the account's.
    fn as_cron_reads(bytes: &[u8]) -> Vec<(String, BTreeMap<String, String>)> {
        let mut variables = BTreeMap::from([("MAILTO".to_owned(), "me".to_owned())]);
        let mut entries = Vec::new();
        for line in crate::sys::fs::lossy(bytes).lines() {
            match Line::parse(line, false) {
                Line::Variable { name, value } => drop(variables.insert(name, value)),
                Line::Entry(entry) => entries.push((entry.command, variables.clone())),
                _ => {}
            }
        }
        entries
    }

    #[test]
    fn others_lines_keep_their_bytes_and_their_variables_and_ours_get_their_own() {
        const THEIRS: [&[u8]; 17] = [
            b"\n",
            b"\r\n",
            b"# BEGIN schedplan other/main\n# END schedplan other/main\n",
            b"CRON_TZ=UTC\n",
            b"SHELL=/bin/false\n",
            b"MAILTO=\"\"\n",
            b"MAILTO=them\n",
            b"RANDOM_DELAY=30\n",
            b"0 9 * * 1 theirs\n",
            b"#Ansible: x\n",
            b"\xff\xfe",
            b"#",
            b" ",
            b"\t",
            b"=",
            b"'",
            b"A=b\n",
        ];
        const OURS: [&str; 3] = [
            "# one\n* * * * * ours\n",
            "# two\nMAILTO=a\n* * * * * ours a\n",
            "# three\nMAILTO=\"\"\n* * * * * ours \n",
        ];
        let owner = Marker::new(&Name::like("p"), &Name::like("b"), None);
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..3000 {
            let mut theirs = if random.bool() { "\u{feff}".into() } else { Vec::new() };
            theirs.extend((0..random.usize(0..12)).flat_map(|_| random.choice(THEIRS).unwrap().to_vec()));
            theirs.push(b'\n');
            let Ok(table) = Table::parse(&theirs, "it") else { continue };
            let pieces = OURS.map(|text| Piece { text, first: random.bool(), own: Vec::new() });
            let blocks = Layout::new(&table, &owner, Some("me".into())).blocks(&pieces);
            let added = table.with_blocks(&owner, &blocks, &[], random.bool());

            let (ours, others): (Vec<_>, Vec<_>) =
                as_cron_reads(&added).into_iter().partition(|(command, _)| command.starts_with("ours"));
            assert_eq!(others, as_cron_reads(&theirs));
            assert_eq!(ours.len(), 3);
            for (command, variables) in ours {
                assert!(variables.get("RANDOM_DELAY").is_none_or(|it| it == "0"));
                assert!(!variables.contains_key("CRON_TZ"));
                assert!(command != "ours a" || variables["MAILTO"] == "a");
                assert!(command != "ours a" || !pieces[1].first || !variables.contains_key("A"));
            }
            let table = Table::parse(&added, "it").unwrap();
            let layout = Layout::new(&table, &owner, Some("me".into()));
            assert!(layout.holds(&layout.blocks(&pieces)), "{}", String::from_utf8_lossy(&added));
            assert_eq!(table.with_blocks(&owner, &[], &[], false), theirs);
        }
    }
}
