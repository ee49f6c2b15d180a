//! Judging a text by the words of a later one, from which the secrets are gone.

use std::collections::HashSet;

use super::mask::{Hide, mask};
use super::words::{HIDDEN, among, chunks, is_everyday};
use super::{command, cron_line};

/// The words of a text whose secrets are known, by which to judge an earlier version of it, whose aren't.
pub struct Known<'a>(HashSet<&'a str>);

impl<'a> Known<'a> {
    pub fn of(text: &'a str) -> Self {
        Self(chunks(text).collect())
    }

    /// A line of the earlier text with `***` for each word that is neither known nor an everyday one.
    pub fn hide_others(&self, line: &str) -> String {
        hide_words(line, |word| self.0.contains(word) || is_everyday(word))
    }

    /// A unit or a plist with `***` for each unknown word in its commands, comments and description.
    /// Import may have kept such a word out of the spec, though it looks harmless.
    pub fn hide_left_out(&self, text: &str) -> String {
        let hide =
            |text: &str| hide_words(text, |word| self.0.contains(word) || among("amp lt gt quot", word));
        let text = hide_between(&hide_between(text, "<string>", "</string>", hide), "<!--", "-->", hide);
        let mut goes_on = false;
        let lines = text.split_inclusive('\n').map(|line| {
            let (key, value) = line.split_at(line.find('=').map_or(0, |at| at + 1));
            let name = key.trim_end_matches('=').trim();
            let (kept, free) = match line.trim_start().starts_with(['#', ';']) || goes_on {
                true => ("", line),
                false if command::is_its_key(name) || among("Description Documentation", name) => {
                    (key, value)
                }
                false => (line, ""),
            };
            goes_on = line.trim_end().ends_with('\\');
            kept.to_owned() + &hide(free)
        });
        lines.collect()
    }
}

fn hide_between(text: &str, open: &str, close: &str, hide: impl Fn(&str) -> String) -> String {
    let pieces = text.split_inclusive(open).map(|piece| {
        piece.split_once(close).map_or_else(|| piece.to_owned(), |(inside, rest)| hide(inside) + close + rest)
    });
    pieces.collect()
}

/// A crontab's line as the `replaces` of its job have it. Import may have hidden there a word that looks harmless.
pub fn hide_as_replaced<'a>(line: &str, replaces: impl Iterator<Item = &'a str>) -> String {
    let whole_lines = replaces.filter(|it| it.contains(HIDDEN) && cron_line::times(it).is_some());
    let known: HashSet<_> = whole_lines.flat_map(chunks).collect();
    if known.is_empty() {
        return line.to_owned();
    }
    hide_words(&mask(line, Hide::EveryValue), |word| known.contains(word))
}

fn hide_words(line: &str, keeps: impl Fn(&str) -> bool) -> String {
    let pieces = line.split_inclusive(|c: char| !c.is_alphanumeric()).flat_map(|piece| {
        let (word, end) = piece.split_at(piece.trim_end_matches(|c: char| !c.is_alphanumeric()).len());
        [if word.is_empty() || keeps(word) { word } else { HIDDEN }, end]
    });
    pieces.collect()
}
