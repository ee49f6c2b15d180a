//! The comments around a value, in any format that begins one with `#`, `//` or `;`.

use super::Span;

impl Span {
    /// The words of the comment lines just above its first line, and of the comment that ends that line.
    pub fn comments(&self) -> String {
        let Some(source) = self.source() else { return String::new() };
        let line = source.line_at(self.range().start).1;
        let part = |range| source.text.get(range).unwrap_or_default();
        let depth = |line: &str| line.len() - line.trim_start().len();
        // A comment that is indented further ends the item before.
        let above = part(0..line.start).lines().rev().take_while(|it| depth(it) <= depth(part(line.clone())));
        let mut lines: Vec<_> = above.map_while(words).collect();
        lines.reverse();
        lines.extend(trailing(part(self.range().end.min(line.end)..line.end)));
        lines.join("\n")
    }
}

fn words(line: &str) -> Option<&str> {
    let line = line.trim_start_matches('\u{feff}').trim();
    let block = || line.strip_prefix("/*")?.strip_suffix("*/");
    let rest = line.strip_prefix(['#', ';']).or(line.strip_prefix("//")).or_else(block)?;
    Some(rest.trim_start_matches(['#', '/']).trim())
}

/// The comment in what follows a value on its line.
fn trailing(rest: &str) -> Option<&str> {
    let mut quote = None;
    rest.char_indices().find_map(|(at, letter)| {
        match (letter, quote) {
            ('"' | '\'', None) => quote = Some(letter),
            (_, Some(open)) if open == letter => quote = None,
            ('#' | '/', None) if at == 0 || rest[..at].ends_with([' ', '\t', ',', ']', '}']) => {
                return words(&rest[at..]);
            }
            _ => {}
        }
        None
    })
}
