//! The lines of one change that are worth showing.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::style::printable;
use crate::model::{Change, Resource};
use crate::secrets::{Hide, mask};

const CONTEXT: usize = 1;

/// A line with its sign: `+`, `-`, a space for context, or `@` for lines left out.
pub type Line = (char, String);

/// What goes is masked, since people wrote or may have edited it. What comes is the spec's, which
/// holds no secrets.
pub fn of(change: &Change) -> Vec<Line> {
    let [before, after] =
        [&change.before, &change.after].map(|side| side.as_ref().map_or("", |it: &Resource| &it.text));
    let masked = mask(before, if change.adopts { Hide::EveryValue } else { Hide::LikelySecrets });
    let masked: Vec<&str> = masked.split('\n').collect();
    let [old, new] = [before, after].map(|text| text.split_terminator('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old, &new);
    let mut lines = Vec::new();
    for group in diff.grouped_ops(CONTEXT) {
        if !lines.is_empty() {
            lines.push(('@', String::new()));
        }
        for line in group.iter().flat_map(|op| diff.iter_changes(op)) {
            let (sign, text) = match line.tag() {
                ChangeTag::Delete => {
                    ('-', line.old_index().and_then(|at| masked.get(at).copied()).unwrap_or(""))
                }
                ChangeTag::Insert => ('+', line.value()),
                ChangeTag::Equal => (' ', line.value()),
            };
            lines.push((sign, printable(text).into_owned()));
        }
    }
    lines
}

/// As in a patch.
pub fn plain(lines: &[Line]) -> String {
    lines
        .iter()
        .map(|(sign, text)| if *sign == '@' { "@@\n".to_owned() } else { format!("{sign}{text}\n") })
        .collect()
}
