//! Python's literals and layout, as `ruff format` leaves them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde_json::Value;

use crate::spec::Period;
use crate::yaml::indent;

/// The longest that a bracketed list may be on one line, which leaves room for what comes before it.
const SHORT: usize = 48;

/// A module's source, put together in any order.
#[derive(Default)]
pub struct Module {
    /// By whether it is a third party's, whether names are taken from it, and the module.
    imports: BTreeMap<(bool, bool, &'static str), BTreeSet<&'static str>>,
    constants: String,
    definitions: Vec<String>,
}

impl Module {
    /// Imports each `module`, or `module:name`.
    pub fn import(&mut self, imports: &[&'static str]) {
        for import in imports {
            let (module, name) = import.split_once(':').map_or((*import, None), |(a, b)| (a, Some(b)));
            let third_party =
                ["airflow", "croniter", "pendulum", "psutil"].iter().any(|top| module.starts_with(top));
            self.imports.entry((third_party, name.is_some(), module)).or_default().extend(name);
        }
    }

    pub fn constant(&mut self, name: &str, value: &str) {
        let _ = writeln!(self.constants, "{name} = {value}");
    }

    /// Adds a function, a class or a statement.
    pub fn define(&mut self, source: &str) {
        self.definitions.push(format!("\n\n{}\n", source.trim()));
    }

    pub fn text(&self) -> String {
        let mut groups = [String::new(), String::new()];
        for (&(third_party, from, module), names) in &self.imports {
            let mut names: Vec<&str> = names.iter().copied().collect();
            names.sort_by_key(|name| name.contains(char::is_lowercase));
            let line = if from {
                format!("from {module} import {}\n", names.join(", "))
            } else if module == "psutil" {
                // Airflow installs it, but not its types.
                format!("import {module}  # type: ignore[import-untyped, unused-ignore]\n")
            } else {
                format!("import {module}\n")
            };
            groups[usize::from(third_party)].push_str(&line);
        }
        format!("{}\n{}{}", groups.join("\n"), self.constants, self.definitions.concat())
    }
}

/// A literal for exactly this text, on one line.
pub fn string(text: &str) -> String {
    let quote = if text.matches('"').count() > text.matches('\'').count() { '\'' } else { '"' };
    let body: String = text.chars().map(|c| if c == quote { format!("\\{c}") } else { escaped(c) }).collect();
    format!("{quote}{body}{quote}")
}

/// A literal that keeps a text's lines, for a statement that isn't indented. An editor may trim line ends.
pub fn long_string(text: &str) -> String {
    if !text.contains('\n') {
        return string(text);
    }
    let (mut body, mut letters) = (String::new(), text.chars().peekable());
    while let Some(letter) = letters.next() {
        match (letter, letters.peek()) {
            ('\n', _) => body.push('\n'),
            ('"', Some('"') | None) => body.push_str("\\\""),
            (' ', Some('\n')) => body.push_str("\\x20"),
            _ => body.push_str(&escaped(letter)),
        }
    }
    format!("\"\"\"\\\n{body}\"\"\"")
}

fn escaped(letter: char) -> String {
    let unseen = matches!(letter, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{61c}' | '\u{feff}');
    match letter {
        '\\' | '\n' | '\r' | '\t' => letter.escape_default().to_string(),
        _ if letter.is_control() || unseen => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    }
}

/// Items between brackets, with a line for each unless they are short.
pub fn bracketed(open: &str, items: &[String], close: char) -> String {
    let line = format!("{open}{}{close}", items.join(", "));
    if line.len() <= SHORT && !line.contains('\n') {
        return line;
    }
    let lines: String = items.iter().map(|item| format!("{item},\n")).collect();
    format!("{open}\n{}{close}", indent(&lines, 4))
}

pub fn strings<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> String {
    bracketed("[", &texts.into_iter().map(|text| string(text.as_ref())).collect::<Vec<_>>(), ']')
}

/// A call with keyword arguments.
pub fn call(function: &str, arguments: &[(&str, String)]) -> String {
    let items: Vec<String> = arguments.iter().map(|(name, value)| format!("{name}={value}")).collect();
    bracketed(&format!("{function}("), &items, ')')
}

pub fn flag(flag: bool) -> String {
    if flag { "True" } else { "False" }.to_owned()
}

pub fn value(json: &Value) -> String {
    match json {
        Value::Null => "None".to_owned(),
        Value::Bool(it) => flag(*it),
        Value::Number(number) => number.to_string(),
        Value::String(text) => string(text),
        Value::Array(items) => bracketed("[", &items.iter().map(value).collect::<Vec<_>>(), ']'),
        Value::Object(map) => {
            let items = map.iter().map(|(key, item)| format!("{}: {}", string(key), value(item)));
            bracketed("{", &items.collect::<Vec<_>>(), '}')
        }
    }
}

/// In the largest unit that says it whole.
pub fn timedelta(period: Period) -> String {
    let millis = period.duration().as_millis();
    let units = [("hours", 3_600_000), ("minutes", 60_000), ("seconds", 1000)];
    let whole = units.into_iter().find(|(_, size)| millis.is_multiple_of(*size));
    let (unit, size) = whole.unwrap_or(("milliseconds", 1));
    if millis == 0 { "timedelta(0)".to_owned() } else { format!("timedelta({unit}={})", millis / size) }
}
