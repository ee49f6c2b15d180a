//! Telling which job a hand-written line, timer or plist already runs.

use std::collections::HashMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use anyhow::Result;

use super::location;
pub use super::location::Start;
use crate::model::Name;
use crate::scheduler::BackendConfig;
use crate::spec::Job;

/// The texts in a job's `replaces`.
pub fn replaced(job: &Job) -> impl Iterator<Item = &str> {
    let texts = job.origin.options.items("replaces").iter().filter_map(|node| node.text());
    texts.map(str::trim).filter(|text| !text.is_empty())
}

/// In `replaces` it stands for any text, so that a line's secret can stay out of the spec.
const WILDCARD: &str = "***";

/// Looks for a text of any job in one pass. Any run of blanks matches any other.
pub struct Finder<'a> {
    config: &'a BackendConfig,
    /// The longest piece of each pattern.
    anchors: AhoCorasick,
    patterns: Vec<Pattern<'a>>,
    /// Judges a match by what comes before it, itself, and what follows.
    accepts: fn(&str, &str, &str) -> bool,
}

/// Pieces of text in order, with anything between them.
struct Pattern<'a> {
    /// Several may have one command, each in its own folder.
    jobs: Vec<&'a Job>,
    pieces: Vec<String>,
    anchor: usize,
}

impl Pattern<'_> {
    /// The whole match in `text`, given that of the anchor.
    fn around(&self, text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
        let (mut before, mut after) =
            (self.pieces[..self.anchor].iter().rev(), self.pieces[self.anchor + 1..].iter());
        let start = before.try_fold(anchor.start, |start, piece| text[..start].rfind(piece))?;
        let end =
            after.try_fold(anchor.end, |end, piece| Some(end + text[end..].find(piece)? + piece.len()))?;
        let is_open = |piece: Option<&String>| piece.is_some_and(String::is_empty);
        let start = if is_open(self.pieces.first()) { 0 } else { start };
        Some(start..if is_open(self.pieces.last()) { text.len() } else { end })
    }
}

impl<'a> Finder<'a> {
    /// Finds a job's command, with no more arguments. A job with `replaces` has said what its duplicates are.
    pub fn of_commands(config: &'a BackendConfig) -> Result<Self> {
        let jobs = config.jobs.iter().filter(|job| replaced(job).next().is_none());
        Self::new(
            config,
            jobs.filter_map(|job| Some((&**job, vec![squeezed(job.command()?)]))),
            is_whole_command,
        )
    }

    /// Finds a text of `replaces`, as whole words.
    pub fn of_replaced(config: &'a BackendConfig) -> Result<Self> {
        let pieces = |text| squeezed(text).split(WILDCARD).map(str::to_owned).collect();
        let texts = config.jobs.iter().flat_map(|job| replaced(job).map(|text| (&**job, pieces(text))));
        Self::new(config, texts, |before, text, after| {
            let joins = |a: &str, b: &str| a.ends_with(is_word) && b.starts_with(is_word);
            !joins(before, text) && !joins(text, after)
        })
    }

    fn new(
        config: &'a BackendConfig,
        texts: impl Iterator<Item = (&'a Job, Vec<String>)>,
        accepts: fn(&str, &str, &str) -> bool,
    ) -> Result<Self> {
        let (mut patterns, mut known) = (Vec::<Pattern>::new(), HashMap::<_, usize>::new());
        for (job, pieces) in texts {
            let longest = pieces.iter().enumerate().max_by_key(|(_, piece)| piece.len());
            let Some((anchor, _)) = longest.filter(|(_, piece)| !piece.trim().is_empty()) else { continue };
            let at = *known.entry(pieces.clone()).or_insert_with(|| {
                patterns.push(Pattern { jobs: Vec::new(), pieces, anchor });
                patterns.len() - 1
            });
            patterns[at].jobs.push(job);
        }
        // The kind that is quickest to build: there are few lines to search.
        let anchors = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build(patterns.iter().map(|pattern| &pattern.pieces[pattern.anchor]))?;
        Ok(Self { config, anchors, patterns, accepts })
    }

    /// The job with the longest match.
    pub fn find(&self, text: &str) -> Option<&'a Name> {
        self.longest(text, |_, _, _| true)
    }

    /// As [`Self::find`], among the jobs that run in the folder where this command does.
    pub fn find_from(&self, command: &str, start: &Start) -> Option<&'a Name> {
        self.longest(command, |job, before, own| location::is_the_jobs(self.config, job, start, before, own))
    }

    fn longest(&self, text: &str, suits: impl Fn(&Job, &str, &str) -> bool) -> Option<&'a Name> {
        let text = squeezed(text);
        let accepted = |anchor: aho_corasick::Match| {
            let pattern = self.patterns.get(anchor.pattern().as_usize())?;
            let Range { start, end } = pattern.around(&text, anchor.range())?;
            let (before, own) = (&text[..start], &text[start..end]);
            (self.accepts)(before, own, &text[end..]).then_some(())?;
            let job = pattern.jobs.iter().copied().find(|job| suits(job, before, own))?;
            Some((end - start, &job.name))
        };
        let matches = self.anchors.find_overlapping_iter(&text).filter_map(accepted);
        matches.max_by_key(|(length, _)| *length).map(|(_, job)| job)
    }
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-')
}

/// `--adopt` removes a duplicate, so a line that merely mentions the command must not count as one.
fn is_whole_command(before: &str, command: &str, after: &str) -> bool {
    let rest = after.trim_start();
    let redirects = after.starts_with(' ') && (rest.starts_with("1>") || rest.starts_with("2>"));
    let closes = after.starts_with(['\'', '"']) && before.contains(after.get(..1).unwrap_or(""));
    let ends = rest.is_empty() || rest.starts_with(['>', '<', ';', '&', '|', ')']) || after.starts_with(" #");
    let first = match before.split_whitespace().collect::<Vec<_>>()[..] {
        [] => true,
        ["cd", _, "&&"] => true,
        ["cd", folder] => folder.ends_with(';'),
        _ => false,
    };
    // Only a command of several words or with a path is distinctive enough to know behind a wrapper.
    let begins = match (command.contains(' '), command.contains('/')) {
        _ if first && !before.ends_with(is_word) => true,
        (true, _) => before.ends_with([' ', '/', ';', '&', '(', '\'', '"']),
        (false, true) => before.ends_with([' ', ';', '&', '(', '\'', '"']) && runs_next_word(before),
        (false, false) => false,
    };
    begins && (ends || redirects || closes) && !before.contains(" #")
}

/// Whether the word after this text is run, rather than being the argument of `cp` or the like.
fn runs_next_word(before: &str) -> bool {
    const WRAPPERS: [&str; 13] = [
        "sh", "bash", "zsh", "env", "nice", "ionice", "flock", "timeout", "chronic", "cronic", "nohup",
        "exec", "run-one",
    ];
    let last = before.rsplit([';', '&', '|', '(']).next().unwrap_or("");
    let program = last.split([' ', '\'', '"']).find(|word| !word.is_empty() && !word.contains('='));
    !last.contains(['>', '<'])
        && program.is_none_or(|word| WRAPPERS.contains(&word.rsplit('/').next().unwrap_or(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_a_twin_only_if_it_runs_the_whole_command() {
        for (command, line, duplicate) in [
            ("python manage.py crawl", "cd /srv &&  python\tmanage.py crawl >> log 2>&1", true),
            ("python manage.py crawl", "/srv/venv/bin/python manage.py crawl 2>/dev/null", true),
            ("python manage.py crawl", "bash -lc 'python manage.py crawl'", true),
            ("python manage.py crawl", "python manage.py crawl # weekly", true),
            ("python manage.py crawl", "python manage.py crawl_all", false),
            ("python manage.py crawl", "python manage.py crawl --full", false),
            ("python manage.py crawl", "ipython manage.py crawl", false),
            ("python manage.py crawl", "other # was python manage.py crawl", false),
            ("/opt/backup.sh", "flock -n /tmp/lock /opt/backup.sh", true),
            ("/opt/backup.sh", "LEVEL=2 /opt/backup.sh", true),
            ("/opt/backup.sh", "chmod +x /opt/backup.sh", false),
            ("/opt/backup.sh", "/mnt/opt/backup.sh", false),
            ("backup", "cd /srv; backup >/dev/null", true),
            ("true", "sync-mail || true", false),
            ("date", "update", false),
        ] {
            let text = squeezed(line);
            let is_whole =
                |(at, _): (usize, &str)| is_whole_command(&text[..at], command, &text[at + command.len()..]);
            assert_eq!(text.match_indices(command).any(is_whole), duplicate, "{command} in {line}");
        }
    }
}
