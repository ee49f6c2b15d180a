//! Shell text as words, with the place and the quoting of every letter.

use std::ops::Range;

use crate::sys::shell::quote;

/// Commands that only prepare for another.
const ASIDES: &str = "cd test [ [[ . source export sleep set command true echo umask ulimit mkdir exec";
/// Words that stand before what is really run.
const WRAPPERS: &str = "env nice ionice nohup time timeout flock chronic cronic sudo run-one sh bash zsh \
    dash python php perl ruby node npm npx yarn pnpm deno bun uv poetry pipenv bundle rake rails make run \
    exec manage artisan console java docker compose docker-compose run-parts";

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

/// A command's word at this index. After the first, `=` means nothing to the shell.
pub fn word(index: usize, text: &str) -> String {
    let plain = index > 0 && text.split('=').all(|part| quote(part) == part);
    if plain { text.to_owned() } else { quote(text).into_owned() }
}

fn among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// Whether a word is one that commands often begin with.
pub fn is_well_known(word: &str) -> bool {
    among(ASIDES, word) || among(WRAPPERS, word.trim_end_matches(|c: char| c.is_ascii_digit()))
}

/// What a command is about, in a word: `crawl_news` for `cd /srv && python manage.py crawl_news`.
pub fn subject(command: &str) -> String {
    let stem = |word: &str| {
        let name = word.trim_end_matches('/').rsplit('/').next().unwrap_or(word);
        name.trim_start_matches('.').split('.').next().unwrap_or(name).to_owned()
    };
    let is_subject = |word: &String| {
        let name = stem(word);
        !word.starts_with('-')
            && !word.contains('=')
            && !word.ends_with(".lock")
            && name.starts_with(|c: char| c.is_ascii_alphabetic())
            && !among(WRAPPERS, name.trim_end_matches(|c: char| c.is_ascii_digit()))
    };
    let commands = Script::read(command).commands;
    let commands = commands.iter().map(|words| words.iter().map(|word| text(word)).collect::<Vec<_>>());
    let (asides, main): (Vec<_>, Vec<_>) =
        commands.partition(|words| words.first().is_some_and(|first| among(ASIDES, first)));
    let program = main.iter().flatten().find(|word| is_well_known(&stem(word))).cloned();
    match main.into_iter().flatten().find(is_subject).or(program).or(asides.into_iter().flatten().next()) {
        Some(script) if script.contains(' ') && script.len() < command.len() && !script.starts_with('/') => {
            subject(&script)
        }
        Some(word) => stem(&word),
        None => "job".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_named_for_what_it_runs() {
        for (command, name) in [
            ("cd /srv && /srv/venv/bin/python3.12 /srv/manage.py crawl_news >> log 2>&1", "crawl_news"),
            ("LEVEL=2 ~/bin/every-day", "every-day"),
            ("flock -n /tmp/x.lock nice -n 19 /opt/backup.sh", "backup"),
            ("test -x /usr/sbin/anacron || ( cd / && run-parts --report /etc/weekly )", "weekly"),
            ("/bin/bash -lc 'cd app && bundle exec rake sitemap'", "sitemap"),
            ("> /dev/null echo 한글", "echo"),
            ("cd /srv && make", "make"),
            ("$1", "job"),
        ] {
            assert_eq!(subject(command), name, "{command}");
        }
    }

    #[test]
    fn a_comment_begins_only_outside_quotes_and_between_words() {
        for (text, comment) in
            [("a # b", Some(2)), ("a#b '#' \" #\" \\# $# ''#", None), ("a \"$(b \"c #d\")\"", None)]
        {
            assert_eq!(Script::read(text).comment, comment, "{text}");
        }
    }
}
