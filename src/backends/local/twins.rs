//! Telling which job a hand-written line, timer or plist already runs.

use std::collections::HashSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use anyhow::Result;

use crate::backends::Setup;
use crate::model::Name;
use crate::spec::Job;

/// The texts in a job's `replaces`.
pub fn replaced(job: &Job) -> impl Iterator<Item = &str> {
    let texts = job.origin.options.items("replaces").iter().filter_map(|node| node.text());
    texts.map(str::trim).filter(|text| !text.is_empty())
}

/// The job with a text in `replaces` that a line holds, where each `***` stands for a secret.
pub fn replaced_around_secrets<'a>(setup: &'a Setup, line: &str) -> Option<&'a Name> {
    let holds = |text: &str| {
        let (line, text) = (squeezed(line), squeezed(text));
        text.split("***").try_fold(line.as_str(), |rest, part| Some(rest.split_once(part)?.1)).is_some()
    };
    let is_masked = |text: &&str| text.contains("***") && text.contains(is_word);
    setup.jobs.iter().find(|job| replaced(job).filter(is_masked).any(holds)).map(|job| &job.name)
}

/// Looks for a text of any job in one pass. Any run of blanks matches any other.
pub struct Finder<'a> {
    texts: AhoCorasick,
    jobs: Vec<&'a Name>,
    /// Judges a match by what comes before it, itself, and what follows.
    accepts: fn(&str, &str, &str) -> bool,
}

impl<'a> Finder<'a> {
    /// Finds a job's command, with no more arguments.
    pub fn of_commands(setup: &'a Setup) -> Result<Self> {
        Self::new(setup.jobs.iter().filter_map(|job| Some((&job.name, job.command()?))), is_whole_command)
    }

    /// Finds a text of `replaces`, as whole words.
    pub fn of_replaced(setup: &'a Setup) -> Result<Self> {
        let texts = setup.jobs.iter().flat_map(|job| replaced(job).map(|text| (&job.name, text)));
        Self::new(texts, |before, text, after| {
            let joins = |a: &str, b: &str| a.ends_with(is_word) && b.starts_with(is_word);
            !joins(before, text) && !joins(text, after)
        })
    }

    fn new(
        texts: impl Iterator<Item = (&'a Name, &'a str)>,
        accepts: fn(&str, &str, &str) -> bool,
    ) -> Result<Self> {
        let mut seen = HashSet::new();
        let (jobs, texts): (Vec<_>, Vec<_>) = texts
            .map(|(job, text)| (job, squeezed(text)))
            .filter(|(_, text)| !text.is_empty() && seen.insert(text.clone()))
            .unzip();
        // The kind that is quickest to build: there are few lines to search.
        let texts = AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(texts)?;
        Ok(Self { texts, jobs, accepts })
    }

    /// The job with the longest match.
    pub fn find(&self, text: &str) -> Option<&'a Name> {
        let text = squeezed(text);
        let accepted = |found: &aho_corasick::Match| {
            (self.accepts)(&text[..found.start()], &text[found.range()], &text[found.end()..])
        };
        let longest =
            self.texts.find_overlapping_iter(&text).filter(accepted).max_by_key(|found| found.len())?;
        self.jobs.get(longest.pattern().as_usize()).copied()
    }
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-')
}

/// `--adopt` removes a twin, so a line that merely mentions the command must not count as one.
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
        let job = Name::like("job");
        for (command, line, twin) in [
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
            let finder = Finder::new([(&job, command)].into_iter(), is_whole_command).unwrap();
            assert_eq!(finder.find(line).is_some(), twin, "{command} in {line}");
        }
    }
}
