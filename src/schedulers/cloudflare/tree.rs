//! TOML and JSON with comments, read into one kind of tree that knows where each value stands.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use toml_edit::{Item, TableLike, Value};

use crate::model::{Diagnostic, Source, Span};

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
        let refusal = |language: &str, why: &str, range: Range<usize>| {
            let message = format!("this is not valid {language}: {}", why.lines().next().unwrap_or(""));
            Diagnostic::error(message, "mend the file, which Wrangler can't read either")
                .at(&Span::new(source, range))
                .unquoted()
        };
        if format == Format::Toml {
            let document = toml_edit::Document::parse(source.text.as_str())
                .map_err(|error| refusal("TOML", error.message(), error.span().unwrap_or_default()))?;
            return Ok(Self::of_item(document.as_item()));
        }
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        let parsed = jsonc_parser::parse_to_ast(&source.text, &CollectOptions::default(), &options)
            .map_err(|it| refusal("JSON", &it.kind().to_string(), it.range().start..it.range().end))?;
        match parsed.value.as_ref().map(Self::of_json) {
            Some(root) if root.is_table() => Ok(root),
            _ => Err(refusal("configuration", "it must be one object, in `{` and `}`", 0..0)),
        }
    }

    fn of_json(value: &ast::Value) -> Self {
        let member = |it: &ast::ObjectProp| {
            let key = Some(it.name.start()..it.name.end());
            (it.name.as_str().to_owned(), Self { key, ..Self::of_json(&it.value) })
        };
        let shape = match value {
            ast::Value::StringLit(text) => Shape::Text(text.value.to_string()),
            ast::Value::Array(list) => Shape::List(list.elements.iter().map(Self::of_json).collect()),
            ast::Value::Object(table) => Shape::Table(table.properties.iter().map(member).collect()),
            _ => Shape::Other,
        };
        Self { shape, range: value.start()..value.end(), key: None }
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
