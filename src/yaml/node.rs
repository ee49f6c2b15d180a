//! The tree.

use std::sync::Arc;

use crate::model::{Diagnostics, Fault, Span};

/// A value and where it stood. Cloning is cheap, and equality is by meaning alone.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub value: Value,
    /// Without any anchor or tag before it. A block ends where its last value does.
    pub span: Span,
    pub form: Form,
}

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    /// An unquoted scalar as typed, so that `1.10` and `010` keep their text, and `true` its type.
    Plain(Arc<str>),
    /// Certainly a string.
    Text(Arc<str>),
    List(Arc<[Node]>),
    Map(Map),
}

/// How a node is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Block,
    /// In `[…]` or `{…}`.
    Flow,
    /// As `*name`. Its place is that word's; its children's are at the anchor.
    Alias,
}

/// Entries in order. Those that `<<` merged in keep their places at the anchor.
#[derive(Clone, Debug, Default)]
pub struct Map(Arc<Vec<Entry>>);

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Node,
    pub value: Node,
    /// Written above the entry. Reading doesn't fill it.
    pub comment: Option<Arc<str>>,
}

impl Entry {
    pub fn name(&self) -> &str {
        self.key.text().unwrap_or("null")
    }
}

impl Node {
    /// A scalar that is written without quotes where the syntax allows: a number, or GitHub's `on`.
    pub fn plain(text: impl ToString) -> Self {
        Value::Plain(text.to_string().into()).into()
    }

    pub fn list<T: Into<Node>>(items: impl IntoIterator<Item = T>) -> Self {
        Value::List(items.into_iter().map(Into::into).collect()).into()
    }

    /// This list or map, to be written on one line.
    pub fn flow(self) -> Self {
        Self { form: Form::Flow, ..self }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// Any scalar's text.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Plain(text) | Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// `true` or `false`, also as YAML 1.1 spells them.
    pub fn flag(&self) -> Option<bool> {
        match self.text()?.trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        }
    }

    /// Whether it is unquoted text with a comment after it.
    pub fn ends_at_a_comment(&self) -> bool {
        let rest = self.span.source().and_then(|source| source.text.get(self.span.range().end..));
        matches!(self.value, Value::Plain(_))
            && rest.is_some_and(|rest| rest.trim_start_matches([' ', '\t']).starts_with('#'))
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        if let Value::List(items) = &self.value { Some(items) } else { None }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Value::Map(map) = &self.value { Some(map) } else { None }
    }

    /// Its map; an empty one if it is anything else.
    pub fn to_map(&self) -> Map {
        self.as_map().cloned().unwrap_or_default()
    }

    /// A map's entries. Anything else has none.
    pub fn entries(&self) -> std::slice::Iter<'_, Entry> {
        self.as_map().map(Map::iter).unwrap_or_default()
    }

    /// What `parse` makes of its text, or nothing once the fault is recorded.
    pub fn parsed<T>(
        &self,
        parse: impl FnOnce(&str) -> Result<T, Fault>,
        diagnostics: &mut Diagnostics,
    ) -> Option<T> {
        diagnostics.take(parse(self.text()?), &self.span)
    }

    /// A list's items; any other value but null is a list of one.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::Null => &[],
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// A map's value for a key, unless it is null.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_map()?.get(key)
    }

    /// As JSON, with unquoted scalars typed as JSON would read them.
    pub fn to_json(&self) -> serde_json::Value {
        use serde_json::Value as Json;
        match &self.value {
            Value::Null => Json::Null,
            Value::Plain(text) => match serde_json::from_str(&text.to_ascii_lowercase()) {
                Ok(typed @ (Json::Bool(_) | Json::Number(_))) => typed,
                _ => Json::from(&**text),
            },
            Value::Text(text) => Json::from(&**text),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(map) => map.pairs().map(|(name, value)| (name, value.to_json())).collect(),
        }
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        match (&self.value, &other.value) {
            (Value::Null, Value::Null) => true,
            (Value::List(a), Value::List(b)) => a == b,
            (Value::Map(a), Value::Map(b)) => a.pairs().eq(b.pairs()),
            _ => self.text().is_some() && self.text() == other.text(),
        }
    }
}

impl Map {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Entry> {
        self.0.iter()
    }

    fn pairs(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.iter().map(|entry| (entry.name(), &entry.value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The entry for a key, even one with a null value.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.iter().find(|entry| entry.name() == key)
    }

    /// The value for a key, unless it is null.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value).filter(|value| !value.is_null())
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.get(key)?.flag()
    }

    /// Whether a key holds this word, in any case.
    pub fn is(&self, key: &str, word: &str) -> bool {
        self.text(key).is_some_and(|text| text.trim().eq_ignore_ascii_case(word))
    }

    /// The value of the word that a key holds, or the default.
    pub fn choice<T: Copy + Default>(&self, key: &str, words: &[(&str, T)]) -> T {
        words.iter().find(|(word, _)| self.is(key, word)).map_or_else(T::default, |(_, value)| *value)
    }

    /// The map under a key; empty if there is none.
    pub fn map(&self, key: &str) -> Map {
        self.get(key).and_then(Node::as_map).cloned().unwrap_or_default()
    }

    /// The items under a key; none if it isn't set.
    pub fn items(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }

    /// Sets a key, where it stands or else at the end.
    pub fn set(&mut self, key: impl Into<Node>, value: impl Into<Node>) {
        let new = Entry { key: key.into(), value: value.into(), comment: None };
        let entries = Arc::make_mut(&mut self.0);
        match entries.iter_mut().find(|entry| entry.name() == new.name()) {
            Some(entry) => entry.value = new.value,
            None => entries.push(new),
        }
    }

    pub fn with(mut self, key: impl Into<Node>, value: impl Into<Node>) -> Self {
        self.set(key, value);
        self
    }

    /// As [`Map::with`], if there is a value.
    pub fn with_some(self, key: &str, value: Option<impl Into<Node>>) -> Self {
        match value {
            Some(value) => self.with(key, value),
            None => self,
        }
    }

    /// Puts a comment above the last entry.
    pub fn commented(mut self, comment: &str) -> Self {
        if let Some(entry) = Arc::make_mut(&mut self.0).last_mut() {
            entry.comment = Some(comment.into());
        }
        self
    }

    /// The entries for which `keep` is true.
    pub fn filter(&self, keep: impl Fn(&Entry) -> bool) -> Map {
        self.iter().filter(|entry| keep(entry)).cloned().collect()
    }

    /// This map under `upper`: maps merge by key, a null clears, and any other value replaces.
    pub fn overlaid(&self, upper: &Map) -> Map {
        if upper.is_empty() {
            return self.clone();
        }
        let mut entries = self.0.to_vec();
        for entry in upper.iter() {
            let Some(lower) = entries.iter_mut().take(self.0.len()).find(|it| it.name() == entry.name())
            else {
                entries.push(entry.clone());
                continue;
            };
            let merged = lower.value.as_map().zip(entry.value.as_map()).map(|(a, b)| a.overlaid(b));
            (lower.key, lower.value) = (entry.key.clone(), entry.value.clone());
            if let Some(map) = merged {
                lower.value.value = Value::Map(map);
            }
        }
        entries.into_iter().filter(|entry| !entry.value.is_null()).collect()
    }
}

impl FromIterator<Entry> for Map {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        Self(Arc::new(entries.into_iter().collect()))
    }
}

impl<K: Into<Node>, V: Into<Node>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        pairs
            .into_iter()
            .map(|(key, value)| Entry { key: key.into(), value: value.into(), comment: None })
            .collect()
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        Self { value, ..Self::default() }
    }
}

impl From<Map> for Node {
    fn from(map: Map) -> Self {
        Value::Map(map).into()
    }
}

impl From<&str> for Node {
    fn from(text: &str) -> Self {
        Value::Text(text.into()).into()
    }
}

impl From<&String> for Node {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<String> for Node {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<bool> for Node {
    fn from(flag: bool) -> Self {
        Self::plain(flag)
    }
}
