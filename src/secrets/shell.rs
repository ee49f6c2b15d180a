//! A script taken apart as far as is needed to tell what each program is given.

use std::ops::Range;

use super::value::is_secret;
use super::words::{FILLED_IN, is_name, names_secret};
use crate::model::script::Letter;

/// Deeper substitutions aren't read.
const DEEPEST: usize = 16;

/// Each thing that the shell fills in is one letter, [`FILLED_IN`].
pub type Word = Vec<Letter>;

#[derive(Default)]
pub struct Command {
    pub words: Vec<Word>,
    /// The files of its redirections.
    pub files: Vec<Word>,
    /// The texts after `<<<`.
    pub inputs: Vec<Word>,
    /// Whether its output goes to the next command.
    pub piped: bool,
    /// Whether its output goes to a file, or into another command's words.
    pub captured: bool,
    /// Backticks have rules of their own for quotes.
    pub in_backticks: bool,
}

#[derive(Default)]
pub struct Parts {
    pub commands: Vec<Command>,
    /// Comments, and the insides of `$((…))`.
    pub remarks: Vec<Range<usize>>,
    /// Here-documents, and what follows the name in `${NAME:-…}`.
    pub texts: Vec<Range<usize>>,
    /// What couldn't be read, such as a quote that is never closed, and the default of a secret variable.
    pub unread: Vec<Range<usize>>,
}

pub fn read(source: &str) -> Parts {
    let mut reader = Reader { source, at: 0, parts: Parts::default(), delimiters: Vec::new() };
    reader.commands(None, 0);
    reader.parts
}

struct Reader<'a> {
    source: &'a str,
    at: usize,
    parts: Parts,
    /// Those of the here-documents that begin on the next line.
    delimiters: Vec<String>,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        self.source.get(self.at..).unwrap_or_default()
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text);
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    fn skip_while(&mut self, wanted: impl Fn(char) -> bool) -> Range<usize> {
        let start = self.at;
        self.at += self.rest().find(|c| !wanted(c)).unwrap_or(self.rest().len());
        start..self.at
    }

    fn give_up(&mut self, from: usize) {
        self.at = self.source.len();
        self.parts.unread.push(from..self.at);
    }

    /// Reads up to and past `end`, which closes a substitution.
    fn commands(&mut self, end: Option<char>, depth: usize) {
        if depth > DEEPEST {
            return self.give_up(self.at);
        }
        let fresh =
            || Command { captured: end.is_some(), in_backticks: end == Some('`'), ..Command::default() };
        // A substitution's commands are listed before these, so that a pipeline's stay together.
        let (mut all, mut command, mut brackets) = (Vec::new(), fresh(), 0_usize);
        while let Some(c) = self.peek() {
            match c {
                _ if Some(c) == end && (brackets == 0 || c == '`') => {
                    self.at += 1;
                    break;
                }
                ' ' | '\t' => self.at += 1,
                '\\' if self.eat("\\\n") => {}
                '#' => {
                    let comment = self.skip_while(|c| c != '\n');
                    self.parts.remarks.push(comment);
                }
                '<' | '>' if self.eat("<(") || self.eat(">(") => self.commands(Some(')'), depth + 1),
                '<' | '>' => self.redirection(&mut command, end, depth),
                '\n' | ';' | '&' | '|' | '(' | ')' => {
                    command.piped = !self.eat("||") && {
                        self.at += 1;
                        c == '|'
                    };
                    brackets = (brackets + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
                    // The output of a group is that of each command in it.
                    let ends_group = command.words.iter().all(|word| word.iter().all(|it| it.c == '}'));
                    if command.piped && ends_group {
                        all.iter_mut()
                            .rev()
                            .take_while(|it: &&mut Command| !it.captured)
                            .for_each(|it| it.captured = true);
                    }
                    all.push(std::mem::replace(&mut command, fresh()));
                    if c == '\n' {
                        self.here_documents();
                    }
                }
                _ => {
                    let word = self.word(end, depth);
                    let is_descriptor = matches!(self.peek(), Some('<' | '>'))
                        && matches!(&word[..], [only] if only.c.is_ascii_digit());
                    command.words.extend((!is_descriptor).then_some(word));
                }
            }
        }
        self.parts.commands.extend(all.into_iter().chain([command]));
    }

    fn redirection(&mut self, command: &mut Command, end: Option<char>, depth: usize) {
        let operator =
            ["<<<", "<<-", "<<", ">>", ">&", "<&", ">|", "<", ">"].into_iter().find(|it| self.eat(it));
        self.skip_while(|c| c == ' ' || c == '\t');
        let word = self.word(end, depth);
        match operator {
            Some("<<<") => command.inputs.push(word),
            Some("<<" | "<<-") => self.delimiters.push(crate::model::script::text(&word)),
            _ => {
                command.captured |= matches!(operator, Some(">" | ">>" | ">|"));
                command.files.push(word);
            }
        }
    }

    fn here_documents(&mut self) {
        for delimiter in std::mem::take(&mut self.delimiters) {
            let (start, mut end) = (self.at, self.at);
            for line in self.rest().split_inclusive('\n') {
                self.at += line.len();
                if line.trim() == delimiter {
                    break;
                }
                end = self.at;
            }
            self.parts.texts.push(start..end);
        }
    }

    fn word(&mut self, end: Option<char>, depth: usize) -> Word {
        let (mut word, mut quote, begin) = (Word::new(), None, self.at);
        while let Some(mut c) = self.peek() {
            if quote.is_none() && (" \t\n;&|()<>".contains(c) || Some(c) == end) {
                break;
            }
            let start = self.at;
            self.at += c.len_utf8();
            match (c, quote) {
                ('\'' | '"', None) => {
                    quote = Some(c);
                    continue;
                }
                _ if quote == Some(c) => {
                    quote = None;
                    continue;
                }
                (_, Some('\'')) => {}
                ('\\', _) if self.eat("\n") => continue,
                ('\\', _) => {
                    if let Some(next) = self.peek().filter(|it| quote.is_none() || "$`\"\\".contains(*it)) {
                        (c, self.at) = (next, self.at + next.len_utf8());
                    }
                }
                ('`', _) => {
                    self.commands(Some('`'), depth + 1);
                    c = FILLED_IN
                }
                ('$', _) if self.expansion(quote, depth) => c = FILLED_IN,
                _ => {}
            }
            word.push(Letter { c, at: start..self.at, quote });
        }
        if quote.is_some() {
            self.give_up(begin);
            word.clear();
        }
        word
    }

    /// Reads what follows a `$`, and gives whether the shell fills it in.
    fn expansion(&mut self, quote: Option<char>, depth: usize) -> bool {
        let in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        if self.eat("((") {
            let sum = self.skip_while(|c| c != ')');
            self.parts.remarks.push(sum);
            let _ = self.eat("))") || self.eat(")");
        } else if self.eat("(") {
            self.commands(Some(')'), depth + 1);
        } else if self.eat("{") {
            let name = self.skip_while(in_name);
            let operator = self.skip_while(|c| ":-=+?#%".contains(c));
            let default = self.skip_while(|c| c != '}');
            let [name, operator, value] = [name, operator, default.clone()].map(|at| &self.source[at]);
            let is_given = operator.contains(['-', '=']) && names_secret(name) && is_secret(name, value);
            if is_given { &mut self.parts.unread } else { &mut self.parts.texts }.push(default);
            self.eat("}");
        } else if self.peek() == Some('\'') && quote.is_none() {
            // Bash reads escapes in `$'…'`, and other shells don't.
            self.give_up(self.at - 1);
        } else if self.peek().is_some_and(|c| "?$!#@*-".contains(c) || c.is_ascii_digit()) {
            self.at += 1;
        } else {
            let name = self.skip_while(in_name);
            // The end of `pa$sW0rd` is a part of a password, though the shell takes it for a variable.
            if !is_name(self.source.get(name.clone()).unwrap_or_default()) {
                self.parts.unread.push(name.clone());
            }
            return !name.is_empty();
        }
        true
    }
}
