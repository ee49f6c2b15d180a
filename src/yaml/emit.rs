//! Writing YAML that readers of 1.1 and of 1.2 take alike.

use std::borrow::Cow;
use std::fmt::Write;

use super::{Form, Node, Value};

/// A document in block style, with two spaces a level and a final newline.
pub fn emit(node: &Node) -> String {
    let mut out = String::new();
    match one_line(node) {
        Some(line) => out = line + "\n",
        None => block(&mut out, node, 0, false),
    }
    out
}

/// A string as one scalar on one line, quoted only if it must be.
pub fn scalar(text: &str) -> Cow<'_, str> {
    if is_plain_syntax(text) && !looks_typed(text) { text.into() } else { quoted(text).into() }
}

/// Any text as `#` lines, for YAML and every format that shares its comments.
pub fn comment(text: &str) -> String {
    let lines = text.trim_end().lines().map(|line| format!("# {}", line.replace(is_unprintable, " ")));
    lines.map(|line| format!("{}\n", line.trim_end())).collect()
}

/// Every line that isn't empty, moved right.
pub fn indent(text: &str, by: usize) -> String {
    let moved = |line: &str| if line == "\n" { line.to_owned() } else { format!("{:by$}{line}", "") };
    text.split_inclusive('\n').map(moved).collect()
}

/// Writes a list or map. `after_dash` says that its first line is already begun.
fn block(out: &mut String, node: &Node, depth: usize, mut after_dash: bool) {
    let mut begin = |out: &mut String, text: &str| {
        if !std::mem::take(&mut after_dash) {
            out.extend(std::iter::repeat_n(' ', depth));
        }
        out.push_str(text);
    };
    match &node.value {
        Value::List(items) => {
            for item in items.iter() {
                begin(out, "-");
                value(out, item, depth + 2, true);
            }
        }
        Value::Map(map) => {
            for entry in map.iter() {
                for line in entry.comment.as_deref().map(comment).unwrap_or_default().split_inclusive('\n') {
                    begin(out, line);
                }
                begin(out, &inline(&entry.key, false));
                out.push(':');
                value(out, &entry.value, depth + 2, false);
            }
        }
        _ => out.push_str(&(inline(node, false) + "\n")),
    }
}

/// Writes what follows `key:` or `-`.
fn value(out: &mut String, node: &Node, depth: usize, after_dash: bool) {
    if node.is_null() && !after_dash {
        out.push('\n');
    } else if let Some(text) = node.text().filter(|text| fits_literal(text)) {
        out.push_str(if text.ends_with('\n') { " |\n" } else { " |-\n" });
        out.push_str(&indent(&format!("{}\n", text.trim_end_matches('\n')), depth));
    } else if let Some(line) = one_line(node) {
        let _ = writeln!(out, " {line}");
    } else {
        out.push(if after_dash { ' ' } else { '\n' });
        block(out, node, depth, after_dash);
    }
}

/// A node that takes one line: a scalar, or a collection that is empty or marked as flow.
fn one_line(node: &Node) -> Option<String> {
    let is_block = match &node.value {
        Value::List(items) => !items.is_empty(),
        Value::Map(map) => !map.is_empty(),
        _ => false,
    };
    (!is_block || node.form == Form::Flow).then(|| inline(node, false))
}

fn inline(node: &Node, in_flow: bool) -> String {
    match &node.value {
        Value::Null => "null".to_owned(),
        Value::Plain(text) | Value::Text(text)
            if in_flow && text.contains([',', '[', ']', '{', '}', ':', '?']) =>
        {
            quoted(text)
        }
        Value::Plain(text) if is_plain_syntax(text) => text.to_string(),
        Value::Plain(text) | Value::Text(text) => scalar(text).into_owned(),
        Value::List(items) => {
            format!("[{}]", items.iter().map(|item| inline(item, true)).collect::<Vec<_>>().join(", "))
        }
        Value::Map(map) => {
            let pairs = map
                .iter()
                .map(|entry| format!("{}: {}", inline(&entry.key, true), inline(&entry.value, true)));
            format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
        }
    }
}

/// Whether `|` gives this text back, even after an editor trims line ends.
fn fits_literal(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with(char::is_whitespace)
        && !text.ends_with("\n\n")
        && !text.contains(|c| c != '\n' && c != '\t' && is_unprintable(c))
        && !text.split('\n').any(|line| line.ends_with([' ', '\t']))
}

fn is_plain_syntax(text: &str) -> bool {
    let negative = text.strip_prefix('-').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    (negative || text.starts_with(|c: char| !c.is_whitespace() && !"-?:,[]{}#&*!|>'\"%@`".contains(c)))
        && !text.ends_with(|c: char| c == ':' || c.is_whitespace())
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.starts_with("...")
        && !text.contains(is_unprintable)
}

/// Whether some reader would take this, unquoted, for a number, date, boolean or null.
fn looks_typed(text: &str) -> bool {
    const WORDS: [&str; 14] =
        ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "~", "=", "<<", ".inf", ".nan"];
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    unsigned.trim_start_matches(['.', '_']).starts_with(|c: char| c.is_ascii_digit())
        || WORDS.iter().any(|word| unsigned.eq_ignore_ascii_case(word))
}

fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn quoted(text: &str) -> String {
    if text.contains(['"', '\\']) && !text.contains(|c| c == '\'' || is_unprintable(c)) {
        return format!("'{text}'");
    }
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            c if is_unprintable(c) => _ = write!(out, "\\u{:04x}", u32::from(c)),
            c => out.push(c),
        }
    }
    out + "\""
}

#[cfg(test)]
mod tests {
    use super::super::{Map, Node, parse};
    use crate::model::{Diagnostics, Source};

    #[test]
    fn any_text_is_read_back_the_same_by_us_and_by_libyaml() {
        let pieces = [
            "a", " ", "\n", "\t", "\r", ":", ": ", "#", " #", "'", "\"", "\\", "-", "- ", "?", ",", "[", "}",
            "*", "&", "!", "|", ">", "%", "@", "on", "No", "null", "~", "1", ".", "e", "12:30", "0x", "한",
            "\u{85}", "\u{2028}", "\u{feff}", "---", "...", "<<", "${{", "\u{1b}", "\u{a0}", "😀", "+",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..4000 {
            let text: String =
                (0..random.usize(0..6)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let inner = Map::new().with(&text, &text).commented(&text);
            let node = Map::new().with("a", Node::list([inner.clone()])).with("b", Node::from(inner).flow());
            let node = Node::from(node.with("c", Node::list([&text])));
            let written = super::emit(&node);
            let theirs: serde_json::Value =
                serde_yaml::from_str(&written).unwrap_or_else(|e| panic!("{written}: {e}"));
            assert_eq!(theirs, node.to_json(), "{written}");
            assert_eq!(
                parse(&Source::new("", &written), &mut Diagnostics::default()).unwrap(),
                node,
                "{written}"
            );
        }
    }
}
