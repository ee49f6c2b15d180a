//! TOML, and JSON with comments, as the same tree as YAML.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use toml_edit::{Item, TableLike, Value};

use crate::model::{Diagnostic, Source, Span};
use crate::scheduler::parse_json;
use crate::yaml::{Entry, Map, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Toml,
    Jsonc,
    /// Wrangler takes comments here too, but other readers of the file may not.
    Json,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "toml" => Some(Self::Toml),
            "jsonc" => Some(Self::Jsonc),
            "json" => Some(Self::Json),
            _ => None,
        }
    }

    /// What begins a comment that lasts to the end of its line.
    pub fn comment(self) -> &'static str {
        if self == Self::Toml { "#" } else { "//" }
    }
}

pub(super) fn parse(source: &Arc<Source>, format: Format) -> Result<Node, Diagnostic> {
    // The faulty line may hold a variable's value.
    let refusal = |message: String, range: Range<usize>| {
        let help = "mend the file, which Wrangler can't read either";
        Diagnostic::error(message, help).at(&Span::new(source, range)).unquoted()
    };
    if format != Format::Toml {
        let root = Some(parse_json(source)?).filter(|root| root.as_map().is_some());
        return root.ok_or_else(|| refusal("this must be one object, in `{` and `}`".to_owned(), 0..0));
    }
    let document = toml_edit::Document::parse(source.text.as_str()).map_err(|error| {
        let why = error.message().lines().next().unwrap_or("");
        refusal(format!("this isn't valid TOML: {why}"), error.span().unwrap_or_default())
    })?;
    Ok(of_table(source, document.as_table()))
}

/// A table under a heading has no brackets, and so no span.
fn of_table(source: &Arc<Source>, table: &dyn TableLike) -> Node {
    let member = |(name, item): (&str, &Item)| {
        let key = table.key(name).and_then(|key| key.span()).unwrap_or_default();
        let value = match item {
            Item::Value(value) => of_value(source, value),
            Item::Table(table) => of_table(source, table),
            Item::ArrayOfTables(tables) => Node::list(tables.iter().map(|table| of_table(source, table))),
            Item::None => Node::default(),
        };
        (Node { span: Span::new(source, key), ..name.into() }, value)
    };
    table.iter().map(member).collect::<Map>().into()
}

fn of_value(source: &Arc<Source>, value: &Value) -> Node {
    let bare = match value {
        Value::String(text) => text.value().into(),
        Value::Array(list) => Node::list(list.iter().map(|item| of_value(source, item))),
        Value::InlineTable(table) => of_table(source, table),
        _ => Node::default(),
    };
    Node { span: Span::new(source, value.span().unwrap_or_default()), ..bare }
}

/// The entry to which some keys lead. Of two with one name, Wrangler takes the last.
pub(super) fn entry<'a>(table: &'a Node, route: &[&str]) -> Option<&'a Entry> {
    let (key, rest) = route.split_first()?;
    let first = table.as_map()?.iter().rfind(|entry| entry.name() == *key)?;
    if rest.is_empty() { Some(first) } else { entry(&first.value, rest) }
}
