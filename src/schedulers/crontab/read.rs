//! The entries of a crontab: the installed one, a file in its format, or one of cron.d.

mod zone;

use std::sync::Arc;

use anyhow::{Result, ensure};

use self::zone::Named;
use super::sections::{Section, sections};
use super::{Line, Row, SYSTEM_FOLDER, Table, line, store};
use crate::kit::words;
use crate::model::script::Script;
use crate::model::{Diagnostic, Fault, Source, Span};
use crate::schedule::{BackwardRanges, Cron, Dialect, DstPolicy, Missing, Repeated, Schedule};
use crate::scheduler::{Entry, File, FileName, Match, Reader, Starts, host_zone};
use crate::secrets;
use crate::sys::{Host, fs};

const MAX_LINES: usize = 20_000;
/// The value of `--type` for a table with a user before each command.
const WITH_USERS: &str = "cron.d";
/// Names that tell a table with users from one without.
const ACCOUNTS: [&str; 8] =
    ["root", "www-data", "nobody", "apache", "postgres", "ubuntu", "ec2-user", "deploy"];

const BY_THE_WALL_CLOCK: DstPolicy =
    DstPolicy { missing: Missing::Skipped, repeated: Repeated::Twice, hourly_follows_elapsed_time: true };

pub(super) const READER: Reader = Reader {
    files: "a crontab, a cron.d file",
    types: &[&["crontab"], &[WITH_USERS]],
    by_name,
    has_sign: |text| !text.starts_with("#!") && has_entry(text),
    resembles: |name, text| {
        let is_other = name.is_yaml() || ["json", "service", "plist", "md"].contains(&name.extension);
        by_name(name) != Match::No || (!is_other && has_entry(text))
    },
    installed: Some(store::read_installed),
    read: entries,
};

fn by_name(name: &FileName) -> Match {
    match (name.stem, name.extension) {
        ("crontab", "") | (_, "crontab") => Match::Surely,
        // Notes and the scripts of cron.daily have such names too.
        ("crontab", "txt") | (_, "cron") => Match::Perhaps,
        (stem, "") if stem != "readme" && name.folder.ends_with("cron.d") => Match::Perhaps,
        _ => Match::No,
    }
}

/// NULs are dropped so that a table in UTF-16 gets the message that names the cause.
fn has_entry(text: &str) -> bool {
    let is_field = |word: &str| word.chars().all(|c| c.is_ascii_digit() || "*/,-~".contains(c));
    let is_timed =
        |it: line::Entry| it.schedule.starts_with('@') || it.schedule.split(' ').take(2).all(is_field);
    let text = text.replace(['\0', char::REPLACEMENT_CHARACTER], "");
    text.split(['\n', '\r']).any(|line| Line::parse(line, false).entry().is_some_and(is_timed))
}

fn entries(file: &File, host: &Host) -> Result<Vec<Entry>> {
    let is_script = file.bytes.starts_with(b"#!") && !has_entry(&fs::lossy(&file.bytes));
    if is_script || file.bytes.starts_with(b"\x7fELF") {
        return Ok(Vec::new());
    }
    // Images often install a file in a folder called cron.d as a user's table, so there the lines decide.
    let tab = Tab::read(file, has_users(file, host).unwrap_or(false))?;
    let is_here = file.is_installed() || is_of_system(file, host);
    let (mut all, mut zone) = (Vec::new(), None);
    for row in tab.table.read(tab.has_users) {
        if let Some((zone::VARIABLE, value)) = row.line.variable() {
            zone = Named::read(value, &tab.span(row.number), is_here.then_some(host));
        }
        all.extend(tab.entry(&row).map(|entry| zone.iter().fold(entry, |entry, zone| zone.apply(entry))));
    }
    for Section { marker, number, text } in sections(tab.source.text.lines()) {
        for (text, number) in text.lines().zip(number..).filter(|_| marker.is_some()) {
            let entry = Line::parse(text, tab.has_users).entry().map(|line| tab.timed(&line, number));
            all.extend(entry.map(|entry| Entry { marker: marker.clone(), ..entry }));
        }
    }
    all.sort_by_key(|entry| entry.span.range().start);
    let clock = host_zone(host).filter(|_| is_here);
    Ok(all.into_iter().map(|entry| entry.installed_in(clock.as_ref())).collect())
}

/// Whether it is /etc/crontab, or in /etc/cron.d.
pub(super) fn is_of_system(file: &File, host: &Host) -> bool {
    file.path == host.system_path("etc/crontab") || file.folder() == host.system_path(SYSTEM_FOLDER)
}

/// Whether a user's name stands before each command.
pub(super) fn has_users(file: &File, host: &Host) -> Result<bool, Fault> {
    if file.given_type.is_some() || file.is_installed() || is_of_system(file, host) {
        return Ok(file.given_type.map_or(!file.is_installed(), |given| given == WITH_USERS));
    }
    let table = Table::parse(&file.bytes, &file.name)?;
    let commands: Vec<_> = table.read(false).filter_map(|row| Some(row.line.entry()?.command)).collect();
    let starts = || commands.iter().map(|it| it.split_once([' ', '\t']).unwrap_or((it, "")));
    let is_name = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if commands.is_empty() {
        return Ok(file.name.ends_with("cron.d"));
    } else if !starts().all(|(word, rest)| is_name(word) && !rest.is_empty()) {
        return Ok(false);
    }
    let text = fs::lossy(&file.bytes).to_lowercase();
    let is_header = |line: &str| {
        line.starts_with('#') && line.split_whitespace().skip_while(|it| *it != "dow").nth(1) == Some("user")
    };
    if starts().any(|(word, _)| ACCOUNTS.contains(&word)) || text.lines().any(is_header) {
        return Ok(true);
    }
    let is_program = |word: &str| words::is_well_known(word) || host.which(word).is_some();
    let begins_command =
        |rest: &str| rest.starts_with(['/', '[', '~']) || rest.split(' ').next().is_some_and(is_program);
    let is_unclear = starts().all(|(word, rest)| !is_program(word) && begins_command(rest.trim_start()));
    match starts().next().filter(|_| is_unclear) {
        Some((word, _)) => Err(Fault::new(
            format!("can't tell whether `{word}` in {} is a user or a program", file.name),
            "add `--type cron.d` if it is a user, else `--type crontab`",
        )),
        None => Ok(false),
    }
}

pub(super) fn too_many(name: &str, what: &str, most: usize) -> Fault {
    let message = format!("{name} has more than the limit of {most} {what}");
    Fault::new(message, "check that this is the right file, or split it")
}

/// A table, with the place of each line.
pub(super) struct Tab<'a> {
    pub source: Arc<Source>,
    pub table: Table<'a>,
    pub has_users: bool,
    starts: Vec<usize>,
}

impl<'a> Tab<'a> {
    pub fn read(file: &'a File, has_users: bool) -> Result<Self> {
        let source = Source::new(&file.name, fs::lossy(&file.bytes));
        let starts: Vec<_> =
            [0].into_iter().chain(source.text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        ensure!(starts.len() <= MAX_LINES + 1, too_many(&file.name, "lines", MAX_LINES));
        Ok(Self { source, table: Table::parse(&file.bytes, &file.name)?, has_users, starts })
    }

    pub fn span(&self, number: usize) -> Span {
        let start = self.starts.get(number - 1).copied().unwrap_or(0);
        Span::new(&self.source, self.source.line_at(start).1)
    }

    /// A hand-written line, unless it is a variable, a comment or blank.
    pub fn entry(&self, row: &Row) -> Option<Entry> {
        match &row.line {
            Line::Entry(line) => {
                let remark = split_remark(&line.command).1.filter(|_| line.input.is_none());
                let comment = description(&row.comments).into_iter().chain(remark).collect::<Vec<_>>();
                Some(Entry { comment: comment.join("\n"), ..self.timed(line, row.number) })
            }
            Line::Unknown => {
                let (user, span) = (if self.has_users { ", a user" } else { "" }, self.span(row.number));
                let help = format!(
                    "write five time fields{user} and a command, or NAME=value, or begin it with `#`"
                );
                let fault = Diagnostic::error("cron can't read this line", help).at(&span);
                let quotable = secrets::is_quotable(&row.text);
                Some(Entry { quotable, ..Entry::new("", "", &Dialect::VIXIE, Starts::Refused(fault), &span) })
            }
            Line::Blank | Line::Comment | Line::Variable { .. } => None,
        }
    }

    fn timed(&self, line: &line::Entry, number: usize) -> Entry {
        let (times, span) = (&line.schedule, self.span(number));
        let is_field = |(word, _): (&str, &str)| {
            word.parse::<u16>().is_ok() || Schedule::parse(&[format!("0 0 * * {word}")]).is_ok()
        };
        let starts = match Starts::read(times, &Dialect::VIXIE, &span) {
            _ if line.is_at_boot() => {
                Starts::otherwise("At boot", format!("`{times}` is an event, not a schedule"))
            }
            _ if times.contains('~') => {
                Starts::otherwise("At a random time", format!("`{times}` picks its time at random"))
            }
            Starts::Refused(_)
                if Cron::read(
                    times,
                    &Dialect { backward_ranges: BackwardRanges::Wrap, ..Dialect::VIXIE },
                )
                .is_ok() =>
            {
                let message = format!("`{times}` has a range that runs backwards, which cron passes over");
                Starts::Never(Fault::new(message, "write two ranges that run upwards"))
            }
            Starts::At(_) if line.command.trim().split_once([' ', '\t']).is_some_and(is_field) => {
                Starts::otherwise(
                    "By more fields than cron's five",
                    "it has more than cron's five time fields; take out any seconds or year, and import again",
                )
            }
            starts => starts,
        };
        let text = span.text();
        let is_cut = line.input.is_some() && Script::read(&line.command).comment.is_none();
        let mut signs = text.match_indices('%').map(|(at, _)| at).filter(|at| !text[..*at].ends_with('\\'));
        let cut_at = signs.next().map_or(0..text.len(), |at| at..at + 1);
        let start = span.range().start;
        // What follows `+%` is meant as a date's format, and is judged as part of the command.
        let meant = if is_cut && text[..cut_at.start].ends_with('+') {
            text.replace('%', "\\%")
        } else {
            text.to_owned()
        };
        Entry {
            // Cron makes up for a clock change only where both the minute and the hour are fixed.
            dst_policy: times
                .split(' ')
                .take(2)
                .any(|field| field.starts_with('*'))
                .then_some(BY_THE_WALL_CLOCK),
            quotable: secrets::hide_cron_line(&meant, self.has_users, &secrets::Marked::default()) == meant,
            cut_at: is_cut.then(|| Span::new(&self.source, start + cut_at.start..start + cut_at.end)),
            ..Entry::new(&line.command, times, &Dialect::VIXIE, starts, &span)
        }
    }
}

/// A command, and the words of the comment at its end.
pub(super) fn split_remark(command: &str) -> (&str, Option<String>) {
    let at = Script::read(command).comment.unwrap_or(usize::MAX);
    let (command, comment) = command.split_at_checked(at).unwrap_or((command, ""));
    let command = if command.trim_end().ends_with('\\') { command.trim_start() } else { command.trim() };
    (command, Some(comment.trim_start_matches('#').trim().to_owned()).filter(|it| !it.is_empty()))
}

/// The words of the comments just above a line, from below any legend of the fields. A rule has none.
pub(super) fn described_by(above: &[String]) -> Vec<&str> {
    let is_legend = |line: &str| {
        let line = line.to_lowercase();
        line.starts_with(['*', '|', '│'])
            || line.contains("day of week")
            || line.split_whitespace().any(|it| it == "dow")
    };
    let lines: Vec<_> = above.iter().map(|line| line.trim_matches(['-', '=', '#', ' '])).collect();
    lines.rsplit(|line| is_legend(line)).next().unwrap_or_default().to_vec()
}

fn description(above: &[String]) -> Option<String> {
    let text = described_by(above).into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    (!text.contains(char::REPLACEMENT_CHARACTER)).then_some(text)
}
