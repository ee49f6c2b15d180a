//! The values that are marked as secrets in one place, and must then stay hidden in every other.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use anyhow::Result;

use super::value::{is_file, is_rooted};

/// No shape gives away a password such as `sunshine`, but `DB_PASSWORD=sunshine` on another line does.
#[derive(Default)]
pub struct Marked(Option<AhoCorasick>);

impl Marked {
    pub(super) fn new(values: BTreeSet<String>) -> Result<Self> {
        Ok(Self(Some(AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(values)?)))
    }

    /// Whether a text holds one as a word. A file or a folder may have the same name, and gives nothing away.
    pub fn is_in(&self, text: &str) -> bool {
        let Some(values) = &self.0 else { return false };
        let pieces = text.split_inclusive([' ', '\n', ':', '=']).filter(|piece| {
            let word = piece.trim_end_matches([' ', '\n', ':', '=']);
            !is_rooted(word) && !is_file(word)
        });
        let (text, in_word) = (String::from_iter(pieces), |c: char| c.is_ascii_alphanumeric() || c == '_');
        let mut matches = values.find_overlapping_iter(&text);
        matches.any(|it| !text[..it.start()].ends_with(in_word) && !text[it.end()..].starts_with(in_word))
    }
}
