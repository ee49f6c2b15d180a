//! Lines and comments of a document's text, by byte offset.

use std::ops::{Deref, Range};

use crate::yaml::{Entry, Node};

/// Text in which every line ends with a break.
pub(super) struct Text(String);

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Text {
    pub fn terminated(text: &str) -> Self {
        let mut text = Self(text.to_owned());
        if !text.is_empty() && !text.ends_with('\n') {
            text.0.push_str(text.newline());
        }
        text
    }

    /// The break that new lines get: the first line's.
    pub fn newline(&self) -> &'static str {
        if self.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) { "\r\n" } else { "\n" }
    }

    pub fn part(&self, range: Range<usize>) -> &str {
        self.get(range).unwrap_or("")
    }

    fn from(&self, at: usize) -> &str {
        self.part(at..self.len())
    }

    pub fn line_start(&self, at: usize) -> usize {
        self.part(0..at).rfind('\n').map_or(0, |newline| newline + 1)
    }

    /// Where the next line begins.
    pub fn next_line(&self, at: usize) -> usize {
        self.from(at).find('\n').map_or(self.len(), |newline| at + newline + 1)
    }

    /// The lines from an offset on, each with its own.
    pub fn lines_from(&self, at: usize) -> impl Iterator<Item = (usize, &str)> {
        let with_start = |start: &mut usize, line: &str| std::mem::replace(start, *start + line.len());
        self.from(at).split_inclusive('\n').scan(at, move |start, line| Some((with_start(start, line), line)))
    }

    /// The column at which a line's first key or value stands, past any dashes.
    pub fn depth(&self, at: usize) -> usize {
        self.part(self.line_start(at)..at).bytes().take_while(|byte| b" -".contains(byte)).count()
    }

    pub fn begins_line(&self, at: usize) -> bool {
        let before = self.part(0..at).trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n')
    }

    /// Where a node's last word ends.
    pub fn end(&self, node: &Node) -> usize {
        self.part(0..node.span.range().end).trim_end_matches([' ', '\t', '\r', '\n']).len()
    }

    /// Just past an entry's colon, which a key in `{…}` may lack.
    pub fn colon(&self, entry: &Entry) -> usize {
        let end = self.end(&entry.key);
        let rest = self.from(end).trim_start_matches([' ', '\t']).strip_prefix(':');
        rest.map_or(end, |rest| self.len() - rest.len())
    }

    /// Where an entry's value is written, unless it is left out.
    pub fn value(&self, entry: &Entry) -> Option<Range<usize>> {
        let range = entry.value.span.range().start..self.end(&entry.value);
        let written = !entry.value.is_null() || self.part(range.clone()).starts_with(['~', 'n', 'N', '*']);
        written.then_some(range)
    }

    pub fn entry(&self, entry: &Entry) -> Range<usize> {
        entry.key.span.range().start..self.value(entry).map_or_else(|| self.colon(entry), |value| value.end)
    }

    /// Past the space after a key with no value. Go's YAML reads the colon of `{push:,` as part of the key.
    pub fn past_bare_key(&self, end: usize) -> usize {
        end + usize::from(self.part(0..end).ends_with(':') && self.from(end).starts_with(' '))
    }

    /// The entries that are written in a map, rather than merged into it.
    pub fn own_entries<'a>(&self, map: &'a Node) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let within = map.span.range();
        map.entries().filter(move |entry| within.contains(&entry.key.span.range().start))
    }

    pub fn own_entry<'a>(&self, map: &'a Node, key: &str) -> Option<&'a Entry> {
        self.own_entries(map).find(|entry| entry.name() == key)
    }

    /// The comments in a stretch that holds no scalar, each from its `#` to the end of its words.
    pub fn comments(&self, gap: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let mut start = gap.start;
        self.part(gap).split_inclusive('\n').filter_map(move |line| {
            start += line.len();
            let start = start - line.len();
            Some(start + line.find('#')?..start + line.trim_end().len())
        })
    }

    /// The end of what a line says from `at` on, before any comment.
    pub fn before_comment(&self, at: usize) -> usize {
        let rest = self.part(at..self.next_line(at));
        at + rest.split('#').next().unwrap_or(rest).trim_end().len()
    }

    /// From a line's start, past the comments that are indented further than `column`.
    pub fn past_comments(&self, at: usize, column: usize) -> usize {
        let inner = |line: &str| line.trim_start().starts_with('#') && indentation(line) > column;
        let lines = self.lines_from(at).filter(|(_, line)| !line.trim().is_empty());
        lines.take_while(|(_, line)| inner(line)).last().map_or(at, |(start, line)| start + line.len())
    }

    /// What goes when a comment does: its lines, or else the way to the next word.
    pub fn comment_with_its_space(&self, comment: &Range<usize>) -> Range<usize> {
        if self.begins_line(comment.start) {
            return self.line_start(comment.start)..self.next_line(comment.end);
        }
        let before = self.part(0..comment.start).trim_end_matches([' ', '\t']);
        if before.ends_with(['-', ',', '{']) {
            return comment.start..self.len() - self.from(comment.end).trim_start().len();
        }
        before.len()..comment.end
    }

    /// A line's start, moved back over one empty line.
    pub fn with_gap_before(&self, at: usize) -> usize {
        let start = self.line_start(at.saturating_sub(1));
        if matches!(self.part(start..at), "\n" | "\r\n") { start } else { at }
    }

    /// A line's start, moved on over one empty line.
    pub fn with_gap_after(&self, at: usize) -> usize {
        let end = self.next_line(at);
        if matches!(self.part(at..end), "\n" | "\r\n") { end } else { at }
    }
}

pub(super) fn indentation(line: &str) -> usize {
    line.bytes().take_while(|byte| *byte == b' ').count()
}
