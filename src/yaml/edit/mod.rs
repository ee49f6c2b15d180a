//! Edits to users' YAML that leave every other byte as it is.
//!
//! An edit splices the text, and makes the same change to the document's meaning. The new text is then read
//! again, and refused unless the two agree. So an anchor that others use, or a layout that the splices don't
//! foresee, can stop an edit but can't corrupt a file.

mod entry;
mod item;
mod list;
#[cfg(test)]
mod tests;
mod text;

use std::ops::Range;

use serde_json::Value as Json;

pub use item::{Item, Note};
pub use list::ListEdit;

use self::text::Text;
use super::Node;
use super::parse::{parse, parse_several};
use crate::model::{Diagnostic, Diagnostics, Source, Span};
use crate::sys::fs::split_mark;

/// One step on the way from the top of a document to a map in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Key(&'static str),
    Index(usize),
}

/// Routes and indexes are those of the document before any edit. Edits to values go before edits to the
/// lists that hold them.
#[derive(Debug)]
pub enum Edit {
    List(ListEdit),
    /// Sets a key of a map to a scalar, under these comment lines.
    Set {
        map: Vec<Step>,
        key: &'static str,
        value: Node,
        comment: String,
    },
    /// Sets a key of a map to a scalar. If the map lacks it, it goes after the key `after`.
    SetAfter {
        map: Vec<Step>,
        after: &'static str,
        key: &'static str,
        value: Node,
    },
    /// Removes comments.
    Uncomment(Range<usize>),
    /// Puts comment lines above a top-level key.
    Comment {
        key: &'static str,
        comment: String,
    },
    /// Writes a top-level key's word, or list of words, as a map with these keys.
    Expand {
        key: &'static str,
        words: Vec<String>,
    },
    /// Undoes [`Edit::Expand`], if the map still says no more than the words did.
    Collapse {
        key: &'static str,
    },
}

/// A user's file, parsed.
pub struct Document {
    name: String,
    root: Node,
    /// Without a BOM, and with a final line break even if the file has none.
    text: Text,
    bom: &'static str,
    unterminated: bool,
    exists: bool,
    /// Whether the root is the list of the file's documents.
    several: bool,
    /// What parsing took amiss. It matters only where an edit goes.
    faults: Diagnostics,
}

/// Which end of a list or map takes what is new.
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Back,
    Front,
}

/// Text to put in place of ranges, with LF line ends.
#[derive(Default)]
struct Splices(Vec<(Range<usize>, String)>);

impl Splices {
    fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.0.push((range, text.into()));
    }

    fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.replace(at..at, text);
    }

    fn remove(&mut self, range: Range<usize>) {
        self.replace(range, "");
    }

    /// None if two of them overlap.
    fn applied(mut self, text: &Text) -> Option<String> {
        self.0.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut out, mut at, newline) = (String::new(), 0, text.newline());
        for (range, new) in self.0 {
            out.push_str(text.get(at..range.start)?);
            out.push_str(&new.replace('\n', newline));
            at = range.end;
        }
        Some(out + text.get(at..)?)
    }
}

impl Document {
    /// Reads a file's text, or None where there is no file yet. `name` is for messages.
    pub fn read(name: &str, text: Option<&str>) -> Result<Self, Diagnostic> {
        Self::new(name, text, false)
    }

    /// Reads a file of any number of documents. The root lists them, so a route begins with an index.
    pub fn read_several(name: &str, text: &str) -> Result<Self, Diagnostic> {
        Self::new(name, Some(text), true)
    }

    fn new(name: &str, text: Option<&str>, several: bool) -> Result<Self, Diagnostic> {
        let whole = text.unwrap_or("");
        let (bom, body) = split_mark(whole);
        let (source, mut faults) = (Source::new(name, body), Diagnostics::default());
        if let Some((at, _)) = body.match_indices('\r').find(|(at, _)| !body[*at..].starts_with("\r\n")) {
            let (message, help) = ("a line ends with a lone CR", "save the file with LF or CRLF line ends");
            return Err(refusal(&Span::new(&source, at..at), message.to_owned(), help));
        }
        // The faulty line may hold a variable's value.
        let parse = if several { parse_several } else { parse };
        let root = parse(&source, &mut faults).map_err(Diagnostic::unquoted)?;
        Ok(Self {
            name: name.to_owned(),
            root,
            text: Text::terminated(body),
            bom,
            unterminated: !body.is_empty() && !body.ends_with('\n'),
            exists: text.is_some(),
            several,
            faults,
        })
    }

    pub fn root(&self) -> &Node {
        &self.root
    }

    pub fn at(&self, route: &[Step]) -> Option<&Node> {
        route.iter().try_fold(&self.root, |node, step| match step {
            Step::Key(key) => node.get(key),
            Step::Index(index) => node.as_list()?.get(*index),
        })
    }

    /// Whether an edit made this file, which should therefore go when it is empty again.
    pub fn was_made_by_an_edit(&self) -> bool {
        self.text.contains(list::ADDED_WITH_FILE)
    }

    /// The file's whole text after the edits.
    pub fn edited(&self, edits: &[Edit]) -> Result<String, Diagnostic> {
        // A block scalar at the back may take in what is put after it.
        let ends =
            if self.ends_within_block_scalar() { [End::Front, End::Back] } else { [End::Back, End::Front] };
        for end in ends {
            let (mut splices, mut meaning) = (Splices::default(), self.root.to_json());
            for edit in edits {
                self.plan(edit, end, &mut splices, &mut meaning)?;
            }
            let text = splices.applied(&self.text).map(|text| self.as_saved(text));
            if let Some(text) = text.filter(|text| self.means(text, meaning, edits)) {
                return Ok(text);
            }
        }
        let message = format!("{} can't be edited without changing what else it says", self.name);
        let help = "an anchor or alias may tie the part that schedplan owns to the rest: write that part out";
        Err(Diagnostic::error(message, help))
    }

    fn plan(&self, edit: &Edit, end: End, out: &mut Splices, meaning: &mut Json) -> Result<(), Diagnostic> {
        match edit {
            Edit::List(list) => self.edit_list(list, end, out, meaning)?,
            Edit::Set { map, key, value, comment } => {
                self.set(self.map_at(map, key)?, key, value, comment, out);
                put(meaning, map, key, value.to_json());
            }
            Edit::SetAfter { map, after, key, value } => {
                self.set_after(self.map_at(map, key)?, after, key, value, out);
                put(meaning, map, key, value.to_json());
            }
            Edit::Uncomment(range) => out.remove(self.text.comment_with_its_space(range)),
            Edit::Comment { key, comment } => {
                let entry = self.root.as_map().and_then(|map| map.entry(key));
                let at = entry.map_or(0, |entry| entry.key.span.range().start);
                out.insert(self.text.line_start(at), comment);
            }
            Edit::Expand { key, words } => {
                self.expand(self.map_at(&[], key)?, key, words, out);
                put(meaning, &[], key, words.iter().map(|word| (word, Json::Null)).collect());
            }
            Edit::Collapse { key } => {
                if let Some(words) = self.collapse(key, out) {
                    put(meaning, &[], key, words);
                }
            }
        }
        Ok(())
    }

    /// The map, or the empty document, in which `key` is to be edited.
    fn map_at(&self, route: &[Step], key: &str) -> Result<&Node, Diagnostic> {
        let node = self.at(route).unwrap_or(&self.root);
        if self.at(route).is_none_or(|node| node.as_map().is_none() && !node.is_null()) {
            return Err(refusal(&node.span, format!("`{key}` needs a map of keys here"), "mend the file"));
        }
        let names_key = |span: &Span| self.text.part(span.range()).trim_matches(['"', '\'']) == key;
        match self.faults.iter().find(|fault| names_key(&fault.span)) {
            Some(twice) => Err(twice.clone()),
            None => Ok(node),
        }
    }

    /// Whether a line break at the file's end would, for libyaml though not for our parser, add to a value.
    fn ends_within_block_scalar(&self) -> bool {
        fn last_child<'a>(node: &&'a Node) -> Option<&'a Node> {
            let values = node.entries().map(|entry| &entry.value);
            values.chain(node.as_list().unwrap_or_default()).max_by_key(|child| child.span.range().end)
        }
        let last = std::iter::successors(Some(&self.root), last_child).last().unwrap_or(&self.root);
        self.unterminated
            && last.text().is_some_and(|text| text.ends_with('\n'))
            && self.text.next_line(self.text.end(last)) == self.text.len()
    }

    fn as_saved(&self, mut text: String) -> String {
        if self.unterminated {
            text.truncate(text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(&text).len());
        }
        format!("{}{text}", self.bom)
    }

    fn means(&self, text: &str, mut wanted: Json, edits: &[Edit]) -> bool {
        let Ok(new) = Self::new(&self.name, Some(text), self.several) else { return false };
        let mut written = new.root.to_json();
        for edit in edits {
            if let Edit::List(list) = edit {
                [&mut wanted, &mut written].into_iter().for_each(|meaning| list.forget_if_empty(meaning));
            }
        }
        wanted == written
    }
}

/// An error that names a line of the user's file without showing it.
fn refusal(span: &Span, message: String, help: &str) -> Diagnostic {
    Diagnostic::error(message, help).at(span).unquoted()
}

fn follow<'a>(meaning: &'a mut Json, route: &[Step]) -> Option<&'a mut Json> {
    route.iter().try_fold(meaning, |value, step| match step {
        Step::Key(key) => value.get_mut(key),
        Step::Index(index) => value.get_mut(index),
    })
}

fn put(meaning: &mut Json, route: &[Step], key: &str, value: Json) {
    if let Some(map) = follow(meaning, route).filter(|map| map.is_object() || map.is_null()) {
        map[key] = value;
    }
}
