//! Changing the value of one key.

use std::ops::Range;

use serde_json::Value as Json;

use super::{Document, Splices};
use crate::yaml::{Form, Node, emit, indent, scalar};

/// Begins the comment that stands where a value of one line did.
pub(super) const WAS: &str = "# schedplan: was ";

impl Document {
    /// A key that the map lacks, or has only by a merge, goes before its first.
    pub(super) fn set(&self, map: &Node, key: &str, value: &Node, comment: &str, out: &mut Splices) {
        let (text, in_flow) = (&self.text, map.form == Form::Flow);
        let entry = text.own_entry(map, key);
        let Some(at) = entry.or(text.own_entries(map).next()).map(|it| it.key.span.range().start) else {
            return;
        };
        let depth = text.depth(at) + if in_flow && !text.begins_line(at) { 2 } else { 0 };
        let margin = " ".repeat(depth);
        if !comment.is_empty() {
            let space = if text.part(0..at).ends_with(['{', ',']) { " " } else { "" };
            out.insert(at, format!("{space}{}{margin}", indent(comment, depth).trim_start()));
        }
        let written =
            if value.is_null() && !in_flow { String::new() } else { format!(" {}", emit(value).trim_end()) };
        match entry {
            Some(entry) => out.replace(text.end(&entry.key)..text.entry(entry).end, format!(":{written}")),
            None if in_flow => out.insert(at, format!("{key}:{written}, ")),
            None => out.insert(at, format!("{key}:{written}\n{margin}")),
        }
    }

    pub(super) fn set_after(&self, map: &Node, after: &str, key: &str, value: &Node, out: &mut Splices) {
        let own = |name| self.text.own_entry(map, name);
        let (Some(before), None) = (own(after), own(key)) else { return self.set(map, key, value, "", out) };
        let (span, pair) = (self.text.entry(before), format!("{key}: {}", emit(value)));
        match map.form {
            Form::Flow => out.insert(span.end, format!(", {}", pair.trim_end())),
            _ => out.insert(self.text.next_line(span.end), indent(&pair, self.text.depth(span.start))),
        }
    }

    pub(super) fn expand(&self, map: &Node, key: &str, words: &[String], out: &mut Splices) {
        let Some(entry) = self.text.own_entry(map, key) else { return };
        let (text, span, items) = (&self.text, self.text.entry(entry), self.items(&entry.value));
        let (old, column) = (text.value(entry), text.depth(span.start));
        let several_lines = old.clone().is_some_and(|old| text.part(old).contains('\n'));
        let keys = || words.iter().map(|word| scalar(word));
        if let Some(dashes) = items.first().and_then(|first| first.column) {
            let depth = if dashes > column { dashes } else { column + 2 };
            for (item, key) in items.iter().zip(keys()) {
                out.replace(item.range.start..text.end(item.node), format!("{:depth$}{key}:", ""));
            }
        } else if let Some(brackets) = old.clone().filter(|_| several_lines && !items.is_empty()) {
            out.replace(brackets.start..brackets.start + 1, "{");
            items.iter().for_each(|item| out.insert(item.range.end, ": null"));
            out.replace(brackets.end - 1..brackets.end, "}");
        } else if map.form == Form::Flow || several_lines {
            let pairs: Vec<_> = keys().map(|key| format!("{key}: null")).collect();
            out.replace(text.end(&entry.key)..span.end, format!(": {{{}}}", pairs.join(", ")));
        } else {
            old.into_iter().for_each(|old| out.replace(old.clone(), format!("{WAS}{}", text.part(old))));
            let lines: String = keys().map(|key| format!("{key}:\n")).collect();
            out.insert(text.next_line(span.end), indent(&lines, column + 2));
        }
    }

    /// What the key means afterwards, if it is changed.
    pub(super) fn collapse(&self, key: &str, out: &mut Splices) -> Option<Json> {
        let (text, entry) = (&self.text, self.root.as_map()?.entry(key)?);
        let (note, value) = self.former_value(text.colon(entry)..entry.value.span.range().start)?;
        let (words, map) = (Self::read("", Some(value)).ok()?.root, entry.value.as_map()?);
        let bare_keys = map.iter().map(|entry| entry.value.is_null().then(|| entry.name()));
        if !bare_keys.eq(words.items().iter().map(Node::text)) {
            return None;
        }
        out.replace(note, value);
        for span in map.iter().map(|entry| text.entry(entry)) {
            out.remove(text.line_start(span.start)..text.next_line(span.end));
        }
        Some(words.to_json())
    }

    /// The comment in a stretch that says what a value was, and that value.
    pub(super) fn former_value(&self, gap: Range<usize>) -> Option<(Range<usize>, &str)> {
        self.text.comments(gap).find_map(|comment| {
            let rest = self.text.part(comment.clone()).strip_prefix(WAS)?;
            let value = rest.split('#').next()?.trim_end();
            Some((comment.start..comment.start + WAS.len() + value.len(), value))
        })
    }
}
