//! Shell text as words, with the place and the quoting of every letter.

use std::ops::Range;

/// A letter of a word, after quotes and backslashes are taken away.
#[derive(Clone, Debug)]
pub struct Letter {
    pub c: char,
    /// Its bytes in the text, with any backslash.
    pub at: Range<usize>,
    /// The quote that it stands in.
    pub quote: Option<char>,
}

impl Letter {
    /// Whether it begins something that the shell replaces.
    pub fn expands(&self) -> bool {
        matches!(self.c, '$' | '`') && self.at.len() == 1 && self.quote != Some('\'')
    }
}

pub fn text(letters: &[Letter]) -> String {
    letters.iter().map(|letter| letter.c).collect()
}

#[derive(Debug, Default)]
pub struct Script {
    /// The words of each simple command, without its redirections.
    pub commands: Vec<Vec<Vec<Letter>>>,
    /// Where the last comment begins.
    pub comment: Option<usize>,
    /// Whether every quote and bracket is closed.
    pub whole: bool,
}

impl Script {
    pub fn read(source: &str) -> Self {
        let mut script = Self::default();
        let (mut command, mut word) = (Vec::new(), Vec::new());
        let (mut quote, mut depth, mut ticks) = (None, 0, 0);
        let (mut between_words, mut redirected) = (true, false);
        let mut letters = source.char_indices().chain([(source.len(), '\n')]).peekable();
        while let Some((start, c)) = letters.next() {
            let mut letter = Letter { c, at: start..start + c.len_utf8(), quote };
            let began_word = std::mem::take(&mut between_words);
            match (c, quote) {
                ('\'' | '"', None) => quote = Some(c),
                _ if quote == Some(c) => quote = None,
                ('\\', None | Some('"')) => {
                    let escaped = |(at, c): &(usize, char)| {
                        *at < source.len() && (quote.is_none() || matches!(c, '$' | '`' | '"' | '\\'))
                    };
                    if let Some((at, c)) = letters.next_if(escaped) {
                        (letter.c, letter.at.end) = (c, at + c.len_utf8());
                    }
                    word.push(letter);
                }
                ('#', None) if began_word && !may_be_nested(source, start) => {
                    script.comment = Some(start);
                    while letters.next_if(|(_, c)| *c != '\n').is_some() {}
                }
                (' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>', None) => {
                    between_words = true;
                    depth += i32::from(c == '(') - i32::from(c == ')');
                    let ended = std::mem::take(&mut word);
                    if !ended.is_empty() && !std::mem::take(&mut redirected) {
                        command.push(ended);
                    }
                    redirected |= matches!(c, '<' | '>');
                    if !redirected && !matches!(c, ' ' | '\t') && !command.is_empty() {
                        script.commands.push(std::mem::take(&mut command));
                    }
                }
                _ if start == source.len() => {}
                _ => {
                    ticks += usize::from(c == '`' && letter.expands());
                    word.push(letter);
                }
            }
        }
        command.extend((!word.is_empty()).then_some(word));
        script.commands.extend((!command.is_empty()).then_some(command));
        script.whole = quote.is_none() && depth <= 0 && ticks % 2 == 0;
        script
    }
}

/// Whether a place may lie inside `$(…)`, `${…}` or backticks, where quotes begin anew.
fn may_be_nested(source: &str, at: usize) -> bool {
    let (before, after) = source.split_at(at);
    let (before, after) =
        (before.rsplit('\n').next().unwrap_or(before), after.lines().next().unwrap_or(after));
    [("$(", ')'), ("${", '}'), ("`", '`')]
        .iter()
        .any(|(open, close)| before.contains(open) && after.contains(*close))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_begins_only_outside_quotes_and_between_words() {
        for (text, comment) in
            [("a # b", Some(2)), ("a#b '#' \" #\" \\# $# ''#", None), ("a \"$(b \"c #d\")\"", None)]
        {
            assert_eq!(Script::read(text).comment, comment, "{text}");
        }
    }
}
