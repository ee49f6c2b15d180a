//! Keys as data. One description checks a spec, and gives the JSON Schema and the reference.

use super::synonyms;
use crate::model::{Diagnostic, Diagnostics, did_you_mean};
use crate::yaml::{Entry, Map, Node, Value};

#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    /// A sentence or two, which editors and the manual show. It states the default.
    pub doc: &'static str,
}

/// What a key takes. Null always fits, and means that the key isn't set.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Text,
    Flag,
    /// A whole number, not negative.
    Count,
    /// One of these words, in any case.
    OneOf(&'static [&'static str]),
    /// A text, or a list of them.
    Texts,
    /// Any keys, with text values.
    TextMap,
    /// These keys and no others.
    Keys(&'static [Key]),
    AnyMap,
    AnyList,
    Any,
}

impl Key {
    pub const fn new(name: &'static str, shape: Shape, doc: &'static str) -> Self {
        Self { name, shape, doc }
    }
}

/// Reports each key of `map` that is unknown or holds the wrong kind of value. `within` names the map.
pub fn check_keys(map: &Map, known: &[&[Key]], within: &str, diagnostics: &mut Diagnostics) {
    let known = || known.iter().copied().flatten();
    for entry in map.iter() {
        let name = entry.name();
        if let Some(key) = known().find(|key| key.name == name) {
            check_value(entry, key.shape, diagnostics);
            continue;
        }
        let help = match synonyms::ours(name).filter(|ours| known().any(|key| key.name == *ours)) {
            _ if name.contains([':', '=', '：']) => {
                "write a key, a colon and a space before the value".to_owned()
            }
            Some(ours) => format!("did you mean `{ours}`?"),
            None => did_you_mean(name, known().map(|key| key.name)),
        };
        let unknown = Diagnostic::error(format!("unknown key `{name}` in {within}"), help);
        diagnostics.push(hide_urls(unknown.at(&entry.key.span), &entry.value));
    }
}

/// Refuses more than `most` entries. `what` names them.
pub(super) fn check_count(map: &Map, most: usize, what: &str) -> Result<(), Diagnostic> {
    let Some(extra) = map.iter().nth(most) else { return Ok(()) };
    let message = format!("the spec has more than the limit of {most} {what}");
    Err(Diagnostic::error(message, "split it into several projects").at(&extra.key.span))
}

fn check_value(entry: &Entry, shape: Shape, diagnostics: &mut Diagnostics) {
    let (name, node) = (entry.name(), &entry.value);
    let is_text = |node: &Node| node.text().is_some();
    let quotes = "if the text begins with `[` or `{`, or holds `: `, put it in quotes";
    let typed = || node.text().unwrap_or("").trim();
    let misfit = match shape {
        _ if node.is_null() => return,
        Shape::Text if !is_text(node) => Some(("text", quotes.to_owned())),
        Shape::Flag if node.flag().is_none() => {
            Some(("true or false", format!("write `{name}: true` or `{name}: false`")))
        }
        Shape::Count if typed().parse::<u32>().is_err() => {
            Some(("a whole number", format!("write it like `{name}: 3`")))
        }
        Shape::OneOf(words) if !words.iter().any(|word| word.eq_ignore_ascii_case(typed())) => {
            Some(("one of its words", format!("choose from: {}", words.join(", "))))
        }
        Shape::Texts if !node.items().iter().all(is_text) => {
            Some(("text, or a list of texts", format!("write `{name}: [one, two]`; {quotes}")))
        }
        Shape::AnyList if node.as_list().is_none() => {
            Some(("a list", "begin each item with `- `".to_owned()))
        }
        Shape::TextMap | Shape::Keys(_) | Shape::AnyMap if node.as_map().is_none() => {
            let example = if let Shape::Keys([first, ..]) = shape { first.name } else { "KEY" };
            Some(("a map", format!("write `{name}: {{{example}: …}}`, or indent its keys under it")))
        }
        _ => None,
    };
    if let Some((wanted, help)) = misfit {
        let span = if is_text(node) { &node.span } else { &entry.key.span };
        let wrong = Diagnostic::error(format!("`{name}` must be {wanted}"), help).at(span);
        diagnostics.push(if name == "secrets" { wrong.unquoted() } else { hide_urls(wrong, node) });
    }
    match (shape, node.as_map()) {
        (Shape::Keys(keys), Some(map)) => check_keys(map, &[keys], &format!("`{name}`"), diagnostics),
        (Shape::TextMap, Some(map)) => {
            map.iter().for_each(|entry| check_value(entry, Shape::Text, diagnostics))
        }
        _ if holds(node, &|text| text.contains('\0')) => {
            let message = format!("`{name}` holds a NUL character, which no command or variable can");
            diagnostics.error(&entry.key.span, message, "remove the `\\0`");
        }
        _ => {}
    }
}

/// A URL under a misspelt key may be a webhook's, which is a secret.
fn hide_urls(diagnostic: Diagnostic, value: &Node) -> Diagnostic {
    if holds(value, &|text| text.contains("://")) { diagnostic.unquoted() } else { diagnostic }
}

fn holds(node: &Node, test: &impl Fn(&str) -> bool) -> bool {
    match &node.value {
        Value::List(items) => items.iter().any(|item| holds(item, test)),
        Value::Map(map) => map.iter().any(|entry| test(entry.name()) || holds(&entry.value, test)),
        _ => node.text().is_some_and(test),
    }
}
