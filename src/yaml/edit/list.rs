//! Adding, replacing and removing the items of a list.
//!
//! There is no state file, so where a list had to be made, a comment beside its key says what stood there.
//! Removing the last item puts that back.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value as Json;

use super::entry::WAS;
use super::{Document, End, Item, Splices, Step, follow, put, refusal};
use crate::model::Diagnostic;
use crate::yaml::{Entry, Form, Node, indent};

const ADDED: &str = "# added by schedplan";
pub(super) const ADDED_WITH_FILE: &str = "# added by schedplan, with this file";
const NOTHING: &str = "empty";

/// Changes to the list under a key. A new item is the text of a list of one, in block style.
#[derive(Debug, Default)]
pub struct ListEdit {
    pub map: Vec<Step>,
    pub key: &'static str,
    /// By index: what replaces an item, or None to remove it.
    pub changes: BTreeMap<usize, Option<String>>,
    pub additions: Vec<String>,
    /// Whether an empty line stands between items.
    pub spaced: bool,
    /// Whether the key goes with the last item, rather than hold `[]`.
    pub never_empty: bool,
}

impl ListEdit {
    /// No list, an empty one and null mean the same, and so do no map and an empty one.
    pub(super) fn forget_if_empty(&self, meaning: &mut Json) {
        let Some(map) = follow(meaning, &self.map) else { return };
        let Some(keys) = map.as_object_mut() else { return };
        keys.retain(|key, list| {
            key != self.key || !(list.is_null() || list.as_array().is_some_and(Vec::is_empty))
        });
        if keys.is_empty() {
            *map = Json::Null;
        }
    }

    fn removes(&self, index: usize) -> bool {
        self.changes.get(&index).is_some_and(Option::is_none)
    }

    fn gap(&self) -> &'static str {
        if self.spaced { "\n" } else { "" }
    }

    fn block_additions(&self, column: usize) -> String {
        indent(&self.additions.join(self.gap()), column)
    }

    fn flow_additions(&self, depth: usize) -> Result<String, Diagnostic> {
        let items = self.additions.iter().map(|text| in_flow(text, depth));
        Ok(items.collect::<Result<Vec<_>, _>>()?.join(", "))
    }
}

fn meaning_of(item: &str) -> Result<Json, Diagnostic> {
    Ok(Document::read("", Some(item))?.root.items().first().map(Node::to_json).unwrap_or_default())
}

fn in_flow(item: &str, depth: usize) -> Result<String, Diagnostic> {
    let document = Document::read("", Some(item))?;
    let mut items = document.items(&document.root);
    // Comments above the dash go inside the braces.
    items.iter_mut().for_each(|item| item.range.start = 0);
    Ok(items.iter().map(|item| item.in_flow(depth)).collect())
}

impl Document {
    /// Fails if a key holds something other than a list that can be edited where it stands.
    pub fn check_list(&self, map: &[Step], key: &str) -> Result<(), Diagnostic> {
        match self.map_at(map, key)?.get(key) {
            Some(value) if value.form == Form::Alias => {
                let help = "write the list out here, so that an edit changes nothing else";
                Err(refusal(&value.span, format!("`{key}` is an alias"), help))
            }
            Some(value) if value.as_list().is_none() => {
                Err(refusal(&value.span, format!("`{key}` must be a list"), "begin each item with `- `"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn edit_list(
        &self,
        edit: &ListEdit,
        end: End,
        out: &mut Splices,
        meaning: &mut Json,
    ) -> Result<(), Diagnostic> {
        self.check_list(&edit.map, edit.key)?;
        let (key, map) = (edit.key, self.map_at(&edit.map, edit.key)?);
        let entry = map.as_map().and_then(|map| map.entry(key));

        let old = follow(meaning, &edit.map).and_then(|map| map.get_mut(key)?.as_array_mut());
        let mut items = Vec::new();
        for (index, item) in old.map(std::mem::take).unwrap_or_default().into_iter().enumerate() {
            match edit.changes.get(&index) {
                Some(new) => items.extend(new.as_deref().map(meaning_of).transpose()?),
                None => items.push(item),
            }
        }
        let added = edit.additions.iter().map(|text| meaning_of(text)).collect::<Result<Vec<_>, _>>()?;
        let is_block = entry.is_some_and(|entry| entry.value.form == Form::Block);
        let at = if end == End::Front && is_block { 0 } else { items.len() };
        items.splice(at..at, added);
        let emptied = items.is_empty();
        put(meaning, &edit.map, key, items.into());

        match entry {
            None if emptied => {}
            None => self.add_list(edit, map, end, out)?,
            Some(entry) if emptied => self.empty_list(edit, map, entry, out),
            Some(entry) if entry.value.items().is_empty() => self.fill_list(edit, map, entry, out)?,
            Some(entry) if is_block => self.edit_block(edit, entry, end, out),
            Some(entry) => self.edit_flow(edit, &entry.value, out)?,
        }
        Ok(())
    }

    fn add_list(&self, edit: &ListEdit, map: &Node, end: End, out: &mut Splices) -> Result<(), Diagnostic> {
        let (text, key, start) = (&self.text, edit.key, map.span.range().start);
        if map.form == Form::Flow {
            let depth = text.depth(start) + 2;
            let new = format!("{key}: [ {ADDED}\n{:depth$}{}]", "", edit.flow_additions(depth)?);
            match text.own_entries(map).last() {
                Some(last) => match text.past_bare_key(text.entry(last).end) {
                    at if text.part(0..at).ends_with(':') => out.insert(at, format!(" , {new}")),
                    at => out.insert(at, format!(", {new}")),
                },
                None => out.insert(start + 1, new),
            }
            return Ok(());
        }
        let column = if map.is_null() { 0 } else { text.depth(start) };
        let at = match end {
            _ if map.is_null() => {
                text.lines_from(0).find(|(_, line)| line.starts_with("...")).map_or(text.len(), |(at, _)| at)
            }
            End::Back => text.past_comments(text.next_line(text.end(map)), column),
            End::Front => text.line_start(start),
        };
        let note = match self.exists {
            _ if edit.never_empty => String::new(),
            true => format!(" {ADDED}"),
            false => format!(" {ADDED_WITH_FILE}"),
        };
        let gap = if edit.map.is_empty() && at > 0 { edit.gap() } else { "" };
        out.insert(at, format!("{gap}{:column$}{key}:{note}\n{}", "", edit.block_additions(column + 2)));
        Ok(())
    }

    fn fill_list(
        &self,
        edit: &ListEdit,
        map: &Node,
        entry: &Entry,
        out: &mut Splices,
    ) -> Result<(), Diagnostic> {
        let (text, span) = (&self.text, self.text.entry(entry));
        let (column, old) = (text.depth(span.start), text.value(entry));
        if map.form == Form::Flow || old.clone().is_some_and(|old| text.part(old).contains('\n')) {
            let items = edit.flow_additions(column + 2)?;
            match old.filter(|_| !entry.value.is_null()) {
                Some(brackets) => out.insert(brackets.start + 1, items),
                None => out.replace(text.end(&entry.key)..span.end, format!(": [{items}]")),
            }
            return Ok(());
        }
        match old {
            Some(old) => out.replace(old.clone(), format!("{WAS}{}", text.part(old))),
            None if edit.never_empty => {}
            None => out.insert(text.before_comment(span.end), format!(" {WAS}{NOTHING}")),
        }
        out.insert(text.past_comments(text.next_line(span.end), column), edit.block_additions(column + 2));
        Ok(())
    }

    fn edit_block(&self, edit: &ListEdit, entry: &Entry, end: End, out: &mut Splices) {
        let (text, items) = (&self.text, self.items(&entry.value));
        let Some(last) = items.last() else { return };
        let (column, mut any_kept) = (last.column.unwrap_or(0), false);
        for (index, Item { range, .. }) in items.iter().enumerate() {
            let Range { start, end } = *range;
            match edit.changes.get(&index) {
                None => {}
                Some(Some(new)) => out.replace(start..end, indent(new, column)),
                // An item takes with it the empty line that came with it.
                Some(None) if edit.spaced && any_kept => out.remove(text.with_gap_before(start)..end),
                Some(None) if edit.spaced && index + 1 < items.len() => {
                    out.remove(start..text.with_gap_after(end))
                }
                Some(None) => out.remove(start..end),
            }
            any_kept |= !edit.removes(index);
        }
        if edit.additions.is_empty() {
            return;
        }
        let (new, gap) = (edit.block_additions(column), if any_kept { edit.gap() } else { "" });
        match end {
            End::Back => out.insert(text.past_comments(last.range.end, column), format!("{gap}{new}")),
            End::Front => out.insert(text.next_line(text.colon(entry)), format!("{new}{gap}")),
        }
    }

    fn edit_flow(&self, edit: &ListEdit, list: &Node, out: &mut Splices) -> Result<(), Diagnostic> {
        let spans: Vec<_> = self.items(list).into_iter().map(|item| item.range).collect();
        let depth = self.text.depth(list.span.range().start) + 2;
        for (index, span) in spans.iter().enumerate() {
            if let Some(Some(new)) = edit.changes.get(&index) {
                out.replace(span.clone(), in_flow(new, depth)?);
            }
        }
        self.remove_in_flow(&spans, |index| edit.removes(index), out);
        if let Some(last) = spans.last().filter(|_| !edit.additions.is_empty()) {
            let comma = if (0..spans.len()).all(|index| edit.removes(index)) { "" } else { ", " };
            out.insert(last.end, format!("{comma}{}", edit.flow_additions(depth)?));
        }
        Ok(())
    }

    /// Removes some of the things that commas part, each with one comma.
    fn remove_in_flow(&self, spans: &[Range<usize>], goes: impl Fn(usize) -> bool, out: &mut Splices) {
        let first_kept = (0..spans.len()).find(|index| !goes(*index)).unwrap_or(spans.len());
        for (index, span) in spans.iter().enumerate().filter(|(index, _)| goes(*index)) {
            out.remove(span.clone());
            let before = if index > first_kept { index - 1 } else { index };
            if let Some([left, right]) = spans.get(before..before + 2) {
                self.remove_comma(left.end..right.start, out);
            }
        }
    }

    /// Removes the comma in a stretch, and its spaces too unless a comment or an anchor stands there.
    fn remove_comma(&self, gap: Range<usize>, out: &mut Splices) {
        if self.text.part(gap.clone()).trim() == "," {
            return out.remove(self.text.past_bare_key(gap.start)..gap.end);
        }
        let mut lines = self.text.lines_from(gap.start).take_while(|(start, _)| *start < gap.end);
        let comma = lines.find_map(|(start, line)| Some(start + line.split('#').next()?.find(',')?));
        if let Some(at) = comma.filter(|at| *at < gap.end) {
            out.remove(at..at + 1);
        }
    }

    /// Removes every item, and puts back what stood there before the first was added.
    fn empty_list(&self, edit: &ListEdit, map: &Node, entry: &Entry, out: &mut Splices) {
        let (text, span, items) = (&self.text, self.text.entry(entry), self.items(&entry.value));
        let head = text.colon(entry)..items.first().map_or(span.end, |first| first.range.start);
        let added = text.part(head.clone()).contains(ADDED);
        let (in_flow, was) = (entry.value.form == Form::Flow, self.former_value(head.clone()));
        let key_goes = added || edit.never_empty;
        if key_goes && map.form == Form::Flow {
            let spans: Vec<_> = text.own_entries(map).map(|entry| text.entry(entry)).collect();
            return self.remove_in_flow(&spans, |index| spans.get(index) == Some(&span), out);
        }
        if key_goes {
            let end = if in_flow { span.end } else { text.before_comment(head.start) };
            let comment = text.comments(end..text.next_line(end)).next().filter(|_| !added && was.is_none());
            let start = text.line_start(span.start);
            let start = if added && edit.map.is_empty() { text.with_gap_before(start) } else { start };
            out.remove(comment.map_or(start..text.next_line(end), |comment| span.start..comment.start));
        }
        let Some(last) = items.last() else { return };
        if in_flow && !key_goes {
            let spans: Vec<_> = items.iter().map(|item| item.range.clone()).collect();
            self.remove_in_flow(&spans, |_| true, out);
            self.remove_comma(last.range.end..span.end, out);
        } else if !in_flow {
            self.edit_block(edit, entry, End::Back, out);
            match was {
                _ if key_goes => {}
                Some((note, NOTHING)) => out.remove(note.start - 1..note.end),
                Some((note, value)) => out.replace(note, value),
                None => out.insert(text.before_comment(head.start), " []"),
            }
        }
    }
}
