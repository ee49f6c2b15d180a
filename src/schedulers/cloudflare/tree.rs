//! TOML and JSON with comments, read into one kind of tree that knows where each value stands.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use toml_edit::{Item, TableLike, Value};

use crate::model::{Diagnostic, Source, Span};
use crate::scheduler::parse_json;
use crate::yaml::{Entry, Node};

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

#[derive(Default)]
pub(super) struct Tree {
    pub shape: Shape,
    pub range: Range<usize>,
    /// Where its key stands, if it has one.
    pub key: Option<Range<usize>>,
}

#[derive(Default)]
pub(super) enum Shape {
    Text(String),
    List(Vec<Tree>),
    Table(Vec<(String, Tree)>),
    #[default]
    Other,
}

impl Tree {
    pub fn parse(source: &Arc<Source>, format: Format) -> Result<Self, Diagnostic> {
        // The faulty line may hold a variable's value.
        let refusal = |message: String, range: Range<usize>| {
            let help = "mend the file, which Wrangler can't read either";
            Diagnostic::error(message, help).at(&Span::new(source, range)).unquoted()
        };
        if format != Format::Toml {
            let root = Some(Self::of_json(&parse_json(source)?)).filter(Self::is_table);
            return root.ok_or_else(|| refusal("this must be one object, in `{` and `}`".to_owned(), 0..0));
        }
        let document = toml_edit::Document::parse(source.text.as_str()).map_err(|error| {
            let why = error.message().lines().next().unwrap_or("");
            refusal(format!("this isn't valid TOML: {why}"), error.span().unwrap_or_default())
        })?;
        Ok(Self::of_item(document.as_item()))
    }

    fn of_json(node: &Node) -> Self {
        let member = |it: &Entry| {
            (it.name().to_owned(), Self { key: Some(it.key.span.range()), ..Self::of_json(&it.value) })
        };
        let shape = match (node.as_map(), node.as_list(), node.text()) {
            (Some(table), ..) => Shape::Table(table.iter().map(member).collect()),
            (_, Some(list), _) => Shape::List(list.iter().map(Self::of_json).collect()),
            (.., text) => text.map_or(Shape::Other, |text| Shape::Text(text.to_owned())),
        };
        Self { shape, range: node.span.range(), key: None }
    }

    fn of_item(item: &Item) -> Self {
        match item {
            Item::Value(value) => Self::of_value(value),
            Item::Table(table) => Self::of_table(table),
            Item::ArrayOfTables(tables) => {
                let shape = Shape::List(tables.iter().map(|table| Self::of_table(table)).collect());
                Self { shape, ..Self::default() }
            }
            Item::None => Self::default(),
        }
    }

    fn of_value(value: &Value) -> Self {
        let shape = match value {
            Value::String(text) => Shape::Text(text.value().clone()),
            Value::Array(list) => Shape::List(list.iter().map(Self::of_value).collect()),
            Value::InlineTable(table) => Self::of_table(table).shape,
            _ => Shape::Other,
        };
        Self { shape, range: value.span().unwrap_or_default(), key: None }
    }

    /// A table under a heading has no brackets, and so no range.
    fn of_table(table: &dyn TableLike) -> Self {
        let member = |(name, item): (&str, &Item)| {
            let key = table.get_key_value(name).and_then(|(key, _)| key.span());
            (name.to_owned(), Self { key, ..Self::of_item(item) })
        };
        Self { shape: Shape::Table(table.iter().map(member).collect()), ..Self::default() }
    }

    pub fn is_table(&self) -> bool {
        matches!(self.shape, Shape::Table(_))
    }

    pub fn members(&self) -> &[(String, Self)] {
        if let Shape::Table(members) = &self.shape { members } else { &[] }
    }

    /// Of two keys with one name, Wrangler takes the last.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.members().iter().rfind(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn at(&self, route: &[&str]) -> Option<&Self> {
        route.iter().try_fold(self, |tree, key| tree.get(key))
    }

    pub fn text(&self) -> Option<&str> {
        if let Shape::Text(text) = &self.shape { Some(text) } else { None }
    }

    pub fn list(&self) -> Option<&[Self]> {
        if let Shape::List(items) = &self.shape { Some(items) } else { None }
    }

    /// From its key, if it has one, to the end of its value.
    pub fn whole(&self) -> Range<usize> {
        self.key.as_ref().unwrap_or(&self.range).start..self.range.end
    }
}
