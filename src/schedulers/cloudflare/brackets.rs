//! Adding to a list or table in brackets, and taking from it, in the layout that it has. Taking out what was
//! added gives back the same bytes.

use std::ops::Range;

use super::tree::Format;
use crate::yaml::{Entry, Node};

const BLANKS: [char; 2] = [' ', '\t'];

pub(super) struct Brackets<'a> {
    text: &'a str,
    format: Format,
    /// All that stands between the two brackets.
    inside: Range<usize>,
    items: Vec<Range<usize>>,
}

/// What stands between one item and the next.
#[derive(Default)]
struct Gap {
    comma: Option<usize>,
    comments: Vec<Range<usize>>,
}

/// An item to add, and the words of a comment beside it.
pub(super) type Addition = (String, Option<String>);

pub(super) fn newline(text: &str) -> &'static str {
    if text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" }
}

fn indentation(line: &str) -> &str {
    line.strip_suffix(line.trim_start_matches(BLANKS)).unwrap_or("")
}

impl<'a> Brackets<'a> {
    /// None if the value has none.
    pub fn of(text: &'a str, format: Format, value: &Node) -> Option<Self> {
        let whole = value.span.range();
        text.get(whole.clone())?.strip_prefix(['[', '{'])?.strip_suffix([']', '}'])?;
        let member = |it: &Entry| it.key.span.range().start..it.value.span.range().end;
        let items = match value.as_map() {
            Some(table) => table.iter().map(member).collect(),
            None => value.items().iter().map(|item| item.span.range()).collect(),
        };
        Some(Self { text, format, inside: whole.start + 1..whole.end - 1, items })
    }

    fn part(&self, range: Range<usize>) -> &'a str {
        self.text.get(range).unwrap_or("")
    }

    /// What is on a line before this place. The search stops at the first thing that isn't blank.
    fn margin(&self, at: usize) -> Option<&'a str> {
        let before = self.part(0..at).trim_end_matches(BLANKS);
        before.ends_with('\n').then(|| self.part(before.len()..at))
    }

    /// The gap that ends where the item with this index begins, or at the closing bracket.
    fn gap_before(&self, index: usize) -> Gap {
        let previous = index.checked_sub(1).and_then(|it| self.items.get(it));
        let end = self.items.get(index).map_or(self.inside.end, |item| item.start);
        let (mut at, mut gap) = (previous.map_or(self.inside.start, |item| item.end), Gap::default());
        while let Some(offset) = self.part(at..end).find([',', '#', '/']) {
            let (start, rest) = (at + offset, self.part(at + offset..end));
            if rest.starts_with(',') {
                (gap.comma, at) = (Some(start), start + 1);
                continue;
            }
            let length = match rest.strip_prefix("/*") {
                Some(block) => block.find("*/").map(|it| it + "/**/".len()),
                None => rest.find(['\r', '\n']),
            };
            at = start + length.unwrap_or(rest.len());
            gap.comments.push(start..at);
        }
        gap
    }

    /// The line of an item that has one to itself, with its line break, and the comment that ends it.
    fn own_line(&self, index: usize) -> Option<(Range<usize>, &'a str)> {
        let item = self.items.get(index)?;
        let next = self.items.get(index + 1).map_or(self.inside.end, |it| it.start);
        let (rest, _) = self.part(item.end..next).split_once('\n')?;
        let line = item.start - self.margin(item.start)?.len()..item.end + rest.len() + 1;
        let rest = rest.trim_start().trim_start_matches(',').trim();
        let comment = rest.strip_prefix(self.format.comment()).or(rest.is_empty().then_some(""))?;
        Some((line, comment.trim()))
    }

    /// The words beside an item that has a line to itself.
    pub fn comment_beside(&self, index: usize) -> &'a str {
        self.own_line(index).map_or("", |(_, comment)| comment)
    }

    /// The comment lines just above an item.
    fn lines_above(&self, index: usize, mut start: usize) -> Range<usize> {
        let end = start;
        for comment in self.gap_before(index).comments.iter().rev() {
            let touches = self.part(comment.end..start).matches('\n').count() == 1;
            let Some(margin) = self.margin(comment.start).filter(|_| touches) else { break };
            start = comment.start - margin.len();
        }
        start..end
    }

    pub fn is_spread(&self) -> bool {
        self.part(self.inside.clone()).contains('\n')
    }

    /// One level of the file's indentation.
    pub fn step(&self) -> &'a str {
        let code = self.text.lines().filter(|line| !line.trim_start().starts_with('*'));
        code.map(indentation).find(|it| !it.is_empty()).unwrap_or("  ")
    }

    /// The whole text without these items. With `true`, the comments above an item go too, since they would
    /// seem to speak of the next one.
    pub fn without(&self, removed: &[(usize, bool)]) -> String {
        let mut gone = vec![false; self.text.len()];
        let mut remove = |range: Range<usize>| gone.get_mut(range).unwrap_or_default().fill(true);
        // The blanks after a comma go with it, unless they lead to a comment.
        let comma_after = |index: usize| {
            let comma = self.gap_before(index + 1).comma?;
            let next = self.items.get(index + 1).map(|it| it.start);
            let next = next.filter(|next| self.part(comma + 1..*next).trim_matches(BLANKS).is_empty());
            Some(comma..next.unwrap_or(comma + 1))
        };
        let mut is_kept = vec![true; self.items.len()];
        for (index, with_comments) in removed.iter().copied() {
            let (Some(item), Some(kept)) = (self.items.get(index), is_kept.get_mut(index)) else { continue };
            *kept = false;
            remove(item.clone());
            comma_after(index).into_iter().for_each(&mut remove);
            if let Some((line, _)) = self.own_line(index) {
                remove(if with_comments { self.lines_above(index, line.start) } else { 0..0 });
                remove(line);
            }
        }
        if self.gap_before(self.items.len()).comma.is_none() {
            is_kept.iter().rposition(|kept| *kept).and_then(comma_after).into_iter().for_each(&mut remove);
        }

        let stays = |at: usize| gone.get(at) == Some(&false);
        let letters = self.part(self.inside.clone()).char_indices();
        let mut inside: String =
            letters.filter(|(at, _)| stays(self.inside.start + at)).map(|(_, letter)| letter).collect();
        let mut comments = (0..=self.items.len()).flat_map(|index| self.gap_before(index).comments);
        if !removed.is_empty() && !inside.trim_end().contains('\n') && !comments.any(|it| stays(it.start)) {
            inside = format!("{0}{1}", inside.trim_end(), indentation(inside.trim_end()));
        }
        [self.part(0..self.inside.start), &inside, self.part(self.inside.end..self.text.len())].concat()
    }

    /// The whole text with these items at the end. They get a line each if the others have, or for a comment.
    pub fn with(&self, additions: &[Addition]) -> String {
        let (last, has_comma) = (self.items.last(), self.gap_before(self.items.len()).comma.is_some());
        let (at, end) = (last.map_or(self.inside.start, |item| item.end), self.text.len());
        if additions.is_empty() {
            return self.text.to_owned();
        } else if !self.is_spread() && additions.iter().all(|(_, comment)| comment.is_none()) {
            let items: Vec<_> =
                last.map(|_| "").into_iter().chain(additions.iter().map(|it| &*it.0)).collect();
            return [self.part(0..at), &items.join(", "), self.part(at..end)].concat();
        }

        let opening_line = self.part(0..self.inside.start).rsplit('\n').next().unwrap_or("");
        let (outer, newline) = (indentation(opening_line), newline(self.text));
        let margin = self.items.iter().rev().find_map(|item| self.margin(item.start));
        let margin = margin.map_or_else(|| format!("{outer}{}", self.step()), str::to_owned);
        let ends_with_comma = if last.is_some() { has_comma } else { self.format == Format::Toml };
        let mut text = self.part(0..at).to_owned();
        text.push_str(if last.is_some() && !has_comma { "," } else { "" });
        text.push_str(self.part(at..self.inside.end).trim_end_matches(BLANKS));
        text.push_str(if text.ends_with('\n') { "" } else { newline });
        for (index, (item, comment)) in additions.iter().enumerate() {
            let item = item.replace('\n', &format!("{newline}{margin}"));
            let comma = if ends_with_comma || index + 1 < additions.len() { "," } else { "" };
            let comment = comment.as_ref().map(|words| format!(" {} {words}", self.format.comment()));
            text.push_str(&format!("{margin}{item}{comma}{}{newline}", comment.unwrap_or_default()));
        }
        [&text, self.margin(self.inside.end).unwrap_or(outer), self.part(self.inside.end..end)].concat()
    }
}
