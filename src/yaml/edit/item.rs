//! The items of a list as they are written, with their comments and markers.

use std::ops::Range;

use super::Document;
use super::text::{Text, indentation};
use crate::model::Marker;
use crate::yaml::{Entry, Form, Map, Node, Value, comment, emit, indent};

pub struct Item<'a> {
    pub node: &'a Node,
    text: &'a Text,
    /// Whole lines, unless it stands in `[…]`.
    pub(super) range: Range<usize>,
    /// The column of its dash, if it has one.
    pub(super) column: Option<usize>,
}

/// A marker's comment. An attached one takes in the next line's too, which is its caption.
pub struct Note {
    pub marker: Marker,
    pub range: Range<usize>,
    /// Its lines, without indentation.
    pub text: String,
}

impl Note {
    fn find(text: &Text, comments: impl Iterator<Item = Range<usize>>) -> Option<Self> {
        let mut comments = comments.peekable();
        let (marker, mut range) =
            comments.find_map(|range| Some((Marker::parse(text.part(range.clone()))?, range)))?;
        let next_line = text.next_line(range.end);
        if let Some(caption) = comments.next_if(|next| text.line_start(next.start) == next_line)
            && marker.attached
            && text.begins_line(caption.start)
        {
            range.end = caption.end;
        }
        let text = text.part(range.clone()).lines().map(|line| format!("{}\n", line.trim())).collect();
        Some(Self { marker, range, text })
    }
}

impl Document {
    /// The items of a list in this document. Anything else has none.
    pub fn items<'a>(&'a self, list: &'a Node) -> Vec<Item<'a>> {
        let (text, nodes) = (&self.text, list.as_list().unwrap_or_default());
        let span = |node: &Node| node.span.range().start..text.end(node);
        let in_flow = |node| Item { node, text, range: span(node), column: None };
        if list.form != Form::Block {
            return nodes.iter().map(in_flow).collect();
        }
        let has_dash = |line: &str| {
            line.trim_start_matches(' ')
                .strip_prefix('-')
                .is_some_and(|rest| rest.starts_with(char::is_whitespace))
        };
        let mut from = text.line_start(list.span.range().start);
        let in_block = |node: &'a Node| {
            let (start, line) = text.lines_from(from).find(|(_, line)| has_dash(line)).unwrap_or((from, ""));
            from = text.next_line(text.end(node).max(start));
            Item { node, text, range: start..from, column: Some(indentation(line)) }
        };
        nodes.iter().map(in_block).collect()
    }

    /// The words of all its comments, a line each.
    pub fn comments(&self) -> String {
        comments_around(&self.text, 0..self.text.len(), self.root())
    }

    /// The first marker among the comments between the keys of an entry's map.
    pub fn note_within(&self, entry: &Entry) -> Option<Note> {
        let (text, node) = (&self.text, &entry.value);
        Item { node, text, range: text.end(&entry.key)..text.end(node), column: None }.note()
    }

    /// The first marker that has a line to itself.
    pub fn note(&self) -> Option<Note> {
        let text = &self.text;
        let lines = text.lines_from(0).filter(|(_, line)| line.trim_start().starts_with('#'));
        Note::find(text, lines.flat_map(|(start, line)| text.comments(start..start + line.len())))
    }
}

impl Item<'_> {
    /// The first marker among the comments between its keys.
    pub fn note(&self) -> Option<Note> {
        Note::find(self.text, self.gaps().flat_map(|(_, gap)| self.text.comments(gap)))
    }

    /// The words of the comments in its lines, a line each.
    pub fn comments(&self) -> String {
        comments_around(self.text, self.range.clone(), self.node)
    }

    /// The comments between a key and the one before it.
    pub fn comments_above(&self, key: &str) -> Vec<Range<usize>> {
        let gaps = self.gaps().filter(|(entry, _)| entry.name() == key);
        gaps.flat_map(|(_, gap)| self.text.comments(gap)).collect()
    }

    /// The comment that ends a key's line, with the space before it. An item in `[…]` holds none.
    pub fn comment_beside(&self, key: &str) -> Option<&str> {
        let (text, entry) = (self.text, self.text.own_entry(self.node, key)?);
        let end = text.entry(entry).end;
        let comment = text.comments(end..text.next_line(end)).next().filter(|_| self.column.is_some())?;
        Some(text.part(text.before_comment(end)..comment.end))
    }

    /// As a list of one with no indentation and LF line ends: as it is written, if that is in block style.
    pub fn written(&self) -> String {
        let Some(column) = self.column else { return self.tidy() };
        let lines = self.text.part(self.range.clone()).lines();
        lines.flat_map(|line| [line.get(indentation(line).min(column)..).unwrap_or(""), "\n"]).collect()
    }

    /// As [`emit`] would write it, whatever a formatter made of its quotes, brackets and indentation.
    pub fn tidy(&self) -> String {
        emit(&Node::list([self.commented()]))
    }

    /// For a place in `[…]`, where lines need this indentation.
    pub(super) fn in_flow(&self, depth: usize) -> String {
        let node = self.commented();
        let Some(map) = node.as_map().filter(|map| map.iter().any(|entry| entry.comment.is_some())) else {
            return emit(&node.flow()).trim_end().to_owned();
        };
        let lines = |entry: &Entry| {
            let alone = emit(&Node::from(Map::from_iter([entry.clone()])).flow());
            let pair = alone.get(1..alone.len() - "}\n".len()).unwrap_or("");
            format!("{}{pair},\n", comment(entry.comment.as_deref().unwrap_or("")))
        };
        format!("{{\n{}{:depth$}}}", indent(&map.iter().map(lines).collect::<String>(), depth + 2), "")
    }

    /// Each key, with the stretch before it.
    fn gaps(&self) -> impl Iterator<Item = (&Entry, Range<usize>)> {
        self.text.own_entries(self.node).scan(self.range.start, |from, entry| {
            let span = self.text.entry(entry);
            Some((entry, std::mem::replace(from, span.end)..span.start))
        })
    }

    /// Its node in block style, with the comments above its keys, those of a flow item's first key included.
    fn commented(&self) -> Node {
        let node = self.node.in_block_style();
        let Some(map) = node.as_map() else { return node };
        let mut gaps = self.gaps();
        let with_comment = |entry: &Entry| {
            let comments = gaps.next().into_iter().flat_map(|(_, gap)| self.text.comments(gap));
            let words = comments.map(|range| self.text.part(range.start + 1..range.end));
            let lines: Vec<_> = words.map(|words| words.strip_prefix(' ').unwrap_or(words)).collect();
            Entry { comment: (!lines.is_empty()).then(|| lines.join("\n").into()), ..entry.clone() }
        };
        map.iter().map(with_comment).collect::<Map>().into()
    }
}

/// The comments in a stretch that holds this node. A `#` in a scalar begins none.
fn comments_around(text: &Text, within: Range<usize>, node: &Node) -> String {
    let (mut scalars, mut nodes) = (Vec::new(), vec![node]);
    while let Some(node) = nodes.pop() {
        match &node.value {
            _ if node.form == Form::Alias => {}
            Value::List(items) => nodes.extend(items.iter()),
            Value::Map(_) => {
                nodes.extend(text.own_entries(node).flat_map(|entry| [&entry.key, &entry.value]))
            }
            _ if node.is_null() => {}
            _ => scalars.push(node.span.range()),
        }
    }
    scalars.sort_by_key(|range| range.start);
    let (mut from, mut lines) = (within.start, Vec::new());
    for scalar in scalars.into_iter().chain(std::iter::once(within.end..within.end)) {
        let comments = text.comments(std::mem::replace(&mut from, scalar.end)..scalar.start);
        lines.extend(comments.map(|range| text.part(range).trim_start_matches('#').trim()));
    }
    lines.join("\n")
}

impl Node {
    /// The same value, to be written with no brackets at any depth.
    pub fn in_block_style(&self) -> Self {
        match &self.value {
            Value::List(items) => Self::list(items.iter().map(Self::in_block_style)),
            Value::Map(map) => {
                let entries =
                    map.iter().map(|entry| Entry { value: entry.value.in_block_style(), ..entry.clone() });
                entries.collect::<Map>().into()
            }
            scalar => scalar.clone().into(),
        }
    }
}
