//! JSON as the same tree as YAML, with the place of every value.

use std::sync::Arc;

use jsonc_parser::ast::Value as Json;
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

use crate::model::{Diagnostic, Source, Span};
use crate::yaml::{Form, Map, Node};

/// It takes comments and final commas, as most tools that read settings do.
pub fn parse_json(source: &Arc<Source>) -> Result<Node, Diagnostic> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let parsed = parse_to_ast(&source.text, &CollectOptions::default(), &options).map_err(|error| {
        let help = "check the quotes, commas and brackets here and on the line above";
        let fault = Diagnostic::error(format!("this isn't valid JSON: {}", error.kind()), help);
        fault.at(&span(source, error.range())).unquoted()
    })?;
    Ok(parsed.value.map(|value| node(source, &value)).unwrap_or_default())
}

fn span(source: &Arc<Source>, range: Range) -> Span {
    Span::new(source, range.start..range.end)
}

fn node(source: &Arc<Source>, json: &Json) -> Node {
    let bare = match json {
        Json::StringLit(text) => Node::from(&*text.value),
        Json::NumberLit(number) => Node::plain(number.value),
        Json::BooleanLit(flag) => flag.value.into(),
        Json::NullKeyword(_) => Node::default(),
        Json::Array(list) => Node::list(list.elements.iter().map(|item| node(source, item))),
        Json::Object(map) => {
            let entries = map.properties.iter().map(|entry| {
                let key = Node { span: span(source, entry.name.range()), ..entry.name.as_str().into() };
                (key, node(source, &entry.value))
            });
            entries.collect::<Map>().into()
        }
    };
    Node { span: span(source, json.range()), form: Form::Flow, ..bare }
}
