//! Values and comments in JavaScript.

use serde_json::Value;

use crate::model::is_identifier;
use crate::yaml;

const WIDTH: usize = 90;

/// Any text as `//` lines.
pub fn comment(text: &str) -> String {
    yaml::comment(text).lines().map(|line| format!("//{}\n", line.trim_start_matches('#'))).collect()
}

/// A literal on one line if it fits there, else as a [`block`].
pub fn literal(value: &Value) -> String {
    let (items, line) = (items(value), |items: &[String]| items.join(", "));
    match value {
        Value::Array(_) | Value::Object(_) if line(&items).len() > WIDTH => block(value),
        Value::Array(_) => format!("[{}]", line(&items)),
        Value::Object(map) if !map.is_empty() => format!("{{ {} }}", line(&items)),
        // Editors and linters take these two for line breaks.
        _ => value.to_string().replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029"),
    }
}

/// An array or object with an item on each line.
pub fn block(value: &Value) -> String {
    let lines: String = items(value).iter().map(|item| yaml::indent(&format!("{item},\n"), 2)).collect();
    if value.is_array() { format!("[\n{lines}]") } else { format!("{{\n{lines}}}") }
}

fn items(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().map(literal).collect(),
        Value::Object(map) => {
            map.iter().map(|(name, value)| format!("{}: {}", key(name), literal(value))).collect()
        }
        _ => Vec::new(),
    }
}

fn key(name: &str) -> String {
    match name {
        // Written any other way, it sets the object's prototype.
        "__proto__" => "[\"__proto__\"]".to_owned(),
        _ if is_identifier(name) => name.to_owned(),
        _ => literal(&name.into()),
    }
}

/// The value as JavaScript writes it back, where `1.0` is `1`; None if a number would lose digits there.
pub fn exact(value: &Value) -> Option<Value> {
    const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;
    match value {
        Value::Number(number) => {
            let number = number.as_f64().filter(|number| number.abs() <= MAX_SAFE_INTEGER)?;
            Some(if number.fract() == 0.0 { (number as i64).into() } else { number.into() })
        }
        Value::Array(items) => items.iter().map(exact).collect(),
        Value::Object(map) => map.iter().map(|(name, value)| Some((name, exact(value)?))).collect(),
        other => Some(other.clone()),
    }
}
