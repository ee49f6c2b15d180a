//! From the parser's events to a tree, within limits.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StructureStyle};

use super::{Entry, Form, Map, Node, Value};
use crate::model::{Diagnostic, Diagnostics, Source, Span};
use crate::sys::threads;

/// From this many bytes, one core reads the text while another builds the tree.
const WORTH_A_THREAD: usize = 16 << 10;
const MAX_DEPTH: usize = 64;
const MAX_ANCHORS: usize = 50_000;
/// These two count an alias as all that it stands for.
const MAX_VALUES: usize = 1_000_000;
const MAX_TEXT_BYTES: usize = 64 << 20;

/// Reads one document; an empty one is null. Faults that leave a usable tree, such as a key given
/// twice, go to `diagnostics`.
pub fn parse(source: &Arc<Source>, diagnostics: &mut Diagnostics) -> Result<Node, Diagnostic> {
    let documents = parse_several(source, diagnostics)?;
    if let Some(second) = documents.items().get(1) {
        let help = "remove the `---` line above this, so that the file is one document";
        let start = second.span.range().start;
        return Err(Diagnostic::error("a second YAML document begins here", help)
            .at(&Span::new(source, start..start)));
    }
    Ok(documents.items().first().cloned().unwrap_or_default())
}

/// As [`parse`], for any number of documents: a list of those that aren't empty.
pub fn parse_several(source: &Arc<Source>, diagnostics: &mut Diagnostics) -> Result<Node, Diagnostic> {
    let events = || {
        let placed = |(event, span): (_, granit_parser::Span)| (event, span.byte_range().unwrap_or_default());
        Parser::new_from_str(&source.text).map(move |next| next.map(placed).map_err(Box::new))
    };
    let mut documents = threads::ahead(source.text.len() > WORTH_A_THREAD, events, |events| {
        Reader { source, events, diagnostics, anchors: HashMap::new(), size: Size::default() }.documents()
    })?;
    documents.retain(|document| !document.is_null());
    Ok(Node { span: Span::new(source, 0..source.text.len()), ..Node::list(documents) })
}

#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
}

struct Reader<'a, 'r> {
    source: &'a Arc<Source>,
    events: &'r mut dyn Iterator<Item = Result<(Event<'a>, Range<usize>), Box<ScanError>>>,
    diagnostics: &'r mut Diagnostics,
    /// Each anchor's node, size and height.
    anchors: HashMap<usize, (Node, Size, usize)>,
    size: Size,
}

impl<'a> Reader<'a, '_> {
    fn documents(mut self) -> Result<Vec<Node>, Diagnostic> {
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(documents),
                (event, range) if event.is_node() => documents.push(self.node(event, range, 0)?.0),
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Range<usize>), Diagnostic> {
        let next = self.events.next().unwrap_or_else(|| Ok((Event::stream_end(), 0..0)));
        next.map_err(|error| syntax_error(self.source, &error))
    }

    fn error(&self, message: impl Into<String>, help: &str, range: Range<usize>) -> Diagnostic {
        Diagnostic::error(message, help).at(&Span::new(self.source, range))
    }

    /// The node that begins with `event`, and how many levels lie below it.
    fn node(
        &mut self,
        event: Event<'a>,
        range: Range<usize>,
        depth: usize,
    ) -> Result<(Node, usize), Diagnostic> {
        let (anchor, before) = (event.anchor_id(), self.size);
        self.grow(Size { values: 1, bytes: 0 }, depth, &range)?;
        let span = Span::new(self.source, range.clone());
        let (node, height) = match event {
            Event::Scalar { value, style, tag, .. } => {
                self.grow(Size { values: 0, bytes: value.len() }, depth, &range)?;
                if let Some(tag) = tag.as_ref().filter(|tag| !tag.is_yaml_core_schema()) {
                    let message =
                        format!("YAML reads `{}` as a tag, and drops it from the value", tag.original());
                    self.diagnostics.error(&span, message, "put the whole value in quotes");
                }
                let typed =
                    matches!(style, ScalarStyle::Plain { .. }) && tag.is_none_or(|tag| tag.suffix() != "str");
                let value = match &*value {
                    "" | "~" | "null" | "Null" | "NULL" if typed => Value::Null,
                    text if typed => Value::Plain(text.into()),
                    text => Value::Text(text.into()),
                };
                (Node { value, span, form: Form::Block }, 0)
            }
            Event::SequenceStart { style, .. } => self.collection(false, style, range, depth)?,
            Event::MappingStart { style, .. } => self.collection(true, style, range, depth)?,
            other => {
                let known = other.alias_id().and_then(|id| self.anchors.get(&id)).cloned();
                let Some((node, size, height)) = known else {
                    return Err(self.error(
                        "this alias stands inside its own anchor",
                        "write the value out",
                        range,
                    ));
                };
                self.grow(size, depth + height, &range)?;
                (Node { span, form: Form::Alias, ..node }, height)
            }
        };
        if let Some(id) = anchor {
            let size =
                Size { values: self.size.values - before.values, bytes: self.size.bytes - before.bytes };
            self.anchors.insert(id, (node.clone(), size, height));
        }
        Ok((node, height))
    }

    fn grow(&mut self, by: Size, depth: usize, range: &Range<usize>) -> Result<(), Diagnostic> {
        self.size = Size { values: self.size.values + by.values, bytes: self.size.bytes + by.bytes };
        let message = if depth > MAX_DEPTH {
            format!("the YAML is nested deeper than the limit of {MAX_DEPTH} levels")
        } else if self.anchors.len() > MAX_ANCHORS {
            format!("the YAML holds more than the limit of {MAX_ANCHORS} anchors")
        } else if self.size.values > MAX_VALUES {
            format!("the YAML holds more than the limit of {MAX_VALUES} values, with its aliases written out")
        } else if self.size.bytes > MAX_TEXT_BYTES {
            format!(
                "the YAML is over the limit of {} MiB, with its aliases written out",
                MAX_TEXT_BYTES >> 20
            )
        } else {
            return Ok(());
        };
        Err(self.error(message, "simplify the file, or split it", range.clone()))
    }

    fn collection(
        &mut self,
        is_map: bool,
        style: StructureStyle,
        start: Range<usize>,
        depth: usize,
    ) -> Result<(Node, usize), Diagnostic> {
        let form = if style == StructureStyle::Flow { Form::Flow } else { Form::Block };
        let (mut children, mut height, mut end) = (Vec::new(), 0, start.end);
        loop {
            let (event, range) = self.next()?;
            if !event.is_node() {
                end = if form == Form::Flow { range.end } else { end };
                break;
            }
            let (child, below) = self.node(event, range, depth + 1)?;
            (height, end) = (height.max(below + 1), end.max(child.span.range().end));
            children.push(child);
        }
        let value = if is_map { Value::Map(self.map(children)) } else { Value::List(children.into()) };
        Ok((Node { value, span: Span::new(self.source, start.start..end), form }, height))
    }

    /// Pairs keys with values, and merges in what `<<` names.
    fn map(&mut self, children: Vec<Node>) -> Map {
        let mut entries = Vec::with_capacity(children.len() / 2);
        let (mut merges, mut seen) = (Vec::new(), BTreeMap::<Arc<str>, usize>::new());
        let mut children = children.into_iter();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            let name = match &key.value {
                Value::Plain(name) if &**name == "<<" => {
                    merges.extend_from_slice(value.items());
                    continue;
                }
                Value::Plain(name) | Value::Text(name) => name.clone(),
                Value::Null => "null".into(),
                _ => {
                    let help = "if a value begins with `{` or `[`, put it in quotes";
                    self.diagnostics.error(&key.span, "a key must be text", help);
                    continue;
                }
            };
            match seen.insert(name.clone(), key.span.range().start) {
                Some(first) => {
                    let help = format!("it is on line {} too: keep one", self.source.line_at(first).0);
                    self.diagnostics.error_unquoted(&key.span, format!("`{name}` is given twice"), help);
                }
                None => entries.push(Entry { key, value, comment: None }),
            }
        }
        let mut merged = HashSet::new();
        for other in &merges {
            let Some(map) = other.as_map() else {
                self.diagnostics.error(&other.span, "`<<` merges maps only", "write `<<: *anchor`");
                continue;
            };
            let new =
                map.iter().filter(|entry| !seen.contains_key(entry.name()) && merged.insert(entry.name()));
            entries.extend(new.cloned());
        }
        entries.into_iter().collect()
    }
}

/// The parser's complaint, with the cause that people most often mean by it.
fn syntax_error(source: &Arc<Source>, error: &ScanError) -> Diagnostic {
    let mut at = source.text.floor_char_boundary(error.marker().byte_offset().unwrap_or(0));
    // A tab that follows an unquoted value is blamed on that value, a line or more above.
    if matches!(error.kind(), ErrorKind::TabInPlainScalar) {
        let mut tabs = source.text.match_indices('\t').map(|(tab, _)| tab).filter(|tab| *tab >= at);
        let indents = |tab: &usize| source.text[..*tab].trim_end_matches(' ').ends_with('\n');
        at = tabs.find(indents).unwrap_or(at);
    }
    let line = source.text.get(source.line_at(at).1).unwrap_or("");
    let indentation = || line.chars().take_while(|c| c.is_whitespace());
    let value = line.split_once(": ").map_or(line, |(_, value)| value).trim_start_matches([' ', '-', '[']);
    let help = if source.text.contains('\0') {
        "the file holds NUL bytes, as UTF-16 does: save it as UTF-8"
    } else if indentation().any(|c| c == '\t') {
        "this line is indented with a tab, which YAML forbids: use spaces"
    } else if line.contains(['\u{a0}', '\u{3000}']) {
        "this line holds a no-break or wide space: retype it with plain spaces"
    } else if source.text.contains(":\u{a0}") {
        "a no-break space follows a colon, here or on a line above: retype it as a plain space"
    } else if source.text.lines().any(|line| line.starts_with("```")) {
        "the file holds a Markdown fence: remove the lines that begin with ```"
    } else if value.starts_with(['*', '@', '`', '%', '?']) {
        "a value that begins with `*`, `@`, `%` or `?` needs quotes, as in \"*/5 * * * *\"; an alias needs its `&anchor` above it"
    } else if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
        "the file is nested far deeper than the limit of 64 levels: simplify it"
    } else if value.contains(": ")
        || value.starts_with(['"', '\''])
        || line.contains(": [ ") && !line.contains(',')
    {
        "quote the whole of a value that holds `: ` or begins with a quote or `[`, or put it on its own line under `|`"
    } else {
        "check the indentation, quotes and brackets here and on the line above; a key needs `: ` after it"
    };
    Diagnostic::error(format!("this isn't valid YAML: {}", error.info()), help)
        .at(&Span::new(source, at..at + 1))
}
