//! The comments around a value, in any format that begins one with `#`, `//`, `;` or `<!--`.

use super::Span;

const LONGEST_LINE: usize = 4_000;
/// What begins the part of a comment that silences findings.
const SILENCING: &str = "schedplan: ignore";

/// The codes that follow `schedplan: ignore` in any line of a text.
pub fn silenced_codes(text: &str) -> impl Iterator<Item = &str> {
    let lists = text.lines().filter_map(|line| Some(line.split_once(SILENCING)?.1));
    lists.flat_map(|list| list.split(|c: char| !c.is_ascii_lowercase() && c != '-'))
}

/// A line of a comment, up to any `schedplan: ignore`.
pub fn without_silencing(line: &str) -> &str {
    line.split_once(SILENCING).map_or(line, |(before, _)| before.trim_end_matches([' ', '#', '/', ';']))
}

impl Span {
    /// The words of the comment lines just above its first line, and of the comment that ends that line.
    pub fn comments(&self) -> String {
        let Some(source) = self.source() else { return String::new() };
        let line = source.line_at(self.range().start).1;
        // A file on one line may hold any number of values, and has no comments.
        if line.len() > LONGEST_LINE {
            return String::new();
        }
        let part = |range| source.text.get(range).unwrap_or_default();
        let depth = |line: &str| line.len() - line.trim_start().len();
        let (own, above) = (part(line.clone()), || part(0..line.start).lines().rev());
        // In a list, a comment that is indented further ends the item before.
        let is_of_an_item = |it: &str| depth(it) >= depth(own) && !it.trim_end().ends_with(':');
        let follows_item = own.trim_start().starts_with('-')
            && above().find(|it| words(it).is_none()).is_some_and(is_of_an_item);
        let mut lines: Vec<_> =
            above().take_while(|it| !follows_item || depth(it) <= depth(own)).map_while(words).collect();
        lines.reverse();
        lines.extend(trailing(part(self.range().end.min(line.end)..line.end)));
        lines.join("\n")
    }
}

fn words(line: &str) -> Option<&str> {
    let line = line.trim();
    let block = || {
        [("/*", "*/"), ("<!--", "-->")]
            .iter()
            .find_map(|(open, close)| line.strip_prefix(open)?.strip_suffix(close))
    };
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
            ('#' | '/' | '<', None) if at == 0 || rest[..at].ends_with([' ', '\t', ',', ']', '}', '>']) => {
                return words(&rest[at..]);
            }
            _ => {}
        }
        None
    })
}
