//! Finding all in a command that isn't plainly harmless, and putting variables in its place.

use std::ops::Range;

use super::arguments::{Arguments, Verdict};
use super::prose::is_quotable;
use super::shell;
use super::value::{is_harmless_text, is_path, is_secret};
use super::words::{FILLED_IN, has_random_part, hidden};
use crate::model::script::{Letter, text};

/// A script that is quoted more deeply than this is taken for a secret.
const DEEPEST: usize = 4;

/// A part of a command that may be a secret.
pub struct Secret {
    /// A word for what it is, such as `password`.
    pub label: String,
    pub value: String,
    at: Range<usize>,
    /// The quotes that are open at its start and at its end.
    quotes: [Option<char>; 2],
    /// Whether the command does the same with a variable in its place.
    movable: bool,
}

/// The secrets in a command, in order.
pub fn find(command: &str) -> Vec<Secret> {
    find_within(command, 0)
}

fn find_within(source: &str, depth: usize) -> Vec<Secret> {
    let (parts, mut found) = (shell::read(source), Vec::new());
    let (mut next_shows_input, mut tells_people) = (false, false);
    for command in parts.commands.iter().rev() {
        let mut arguments = Arguments::new(!command.captured && (!command.piped || next_shows_input));
        let before = found.len();
        for word in &command.words {
            let written = text(word);
            let (from, label) = match arguments.judge(&written) {
                Verdict::Harmless => continue,
                Verdict::Secret(from, label) => (from, label),
                Verdict::Script(from) => {
                    let script = written.get(from..).unwrap_or_default();
                    if depth < DEEPEST && find_within(script, depth + 1).is_empty() {
                        continue;
                    }
                    (from, "script".to_owned())
                }
                Verdict::Unmovable => {
                    found.extend(runs(source, word, "command").map(|it| Secret { movable: false, ..it }));
                    continue;
                }
            };
            let skipped = written.get(..from).map_or(0, |head| head.chars().count());
            found.extend(runs(source, word.get(skipped..).unwrap_or_default(), &label));
        }
        let inputs = command.inputs.iter().filter(|word| is_secret("", &text(word)));
        let files = command.files.iter().filter(|word| !is_path(&text(word)) && has_random_part(&text(word)));
        found.extend(inputs.chain(files).flat_map(|word| runs(source, word, "input")));
        found.iter_mut().skip(before).for_each(|secret| secret.movable &= !command.in_backticks);
        next_shows_input = arguments.only_shows_input();
        tells_people |= next_shows_input;
    }
    let part = |at: &Range<usize>| source.get(at.clone()).unwrap_or_default();
    // The input of a script that only sends mail is a letter.
    let is_letter = tells_people && parts.commands.iter().filter(|it| !it.words.is_empty()).count() <= 2;
    let remarks = parts.remarks.iter().filter(|at| !is_quotable(part(at)));
    let texts =
        parts.texts.iter().filter(|at| !(is_harmless_text(part(at)) || is_letter && is_quotable(part(at))));
    found.extend(remarks.chain(texts).chain(&parts.unread).map(|at| Secret {
        label: "command".to_owned(),
        value: part(at).trim().to_owned(),
        at: at.clone(),
        quotes: [None; 2],
        movable: false,
    }));
    found.sort_by_key(|secret| secret.at.start);
    found
}

/// The stretches of a secret word between the things that the shell fills in.
fn runs<'a>(source: &'a str, letters: &'a [Letter], label: &'a str) -> impl Iterator<Item = Secret> + 'a {
    let written = |letter: &Letter| source.get(letter.at.clone()).unwrap_or_default();
    let is_url = text(letters).contains("://");
    // A pattern means something else in a variable, and the `$word` of `pa$word` is a part of the password.
    let is_special = |(index, letter): (usize, &Letter)| match written(letter) {
        "*" | "[" | "{" => letter.quote.is_none(),
        "?" => letter.quote.is_none() && !is_url,
        "~" => letter.quote.is_none() && (index == 0 || letters.get(index - 1).is_some_and(|it| it.c == ':')),
        other => other.strip_prefix('$').is_some_and(|name| {
            name.starts_with(char::is_alphanumeric)
                && name.contains(|c: char| !c.is_ascii_uppercase() && c != '_')
        }),
    };
    let movable = !letters.iter().enumerate().any(is_special);
    letters.split(move |letter| movable && letter.c == FILLED_IN).filter_map(move |run| {
        let (first, last, value) = (run.first()?, run.last()?, text(run));
        let is_joint = run.len() < letters.len() && run.len() <= 2 && !value.contains(char::is_alphanumeric);
        let (at, quotes) = (first.at.start..last.at.end, [first.quote, last.quote]);
        (!is_joint).then(|| Secret { label: label.to_owned(), value, at, quotes, movable })
    })
}

/// The command with each secret read from the variable that `name` gives for its label and value. Where that
/// would change what it does, or leave nothing to read, one variable holds the whole command.
pub fn replace(command: &str, mut name: impl FnMut(&str, &str) -> String) -> String {
    const MOST: usize = 8;
    let secrets = find(command);
    if secrets.len() > MOST || secrets.iter().any(|secret| !secret.movable) {
        return format!("eval \"${}\"", name("command", command));
    }
    rewrite(command, &secrets, |secret, before, after| {
        match (before, after, name(&secret.label, &secret.value)) {
            (Some('"'), Some('"'), name) => format!("${{{name}}}"),
            (_, _, name) => format!("{}\"${name}\"{}", String::from_iter(before), String::from_iter(after)),
        }
    })
}

/// The command with `***` for each secret.
pub fn hide(command: &str) -> String {
    rewrite(command, &find(command), |secret, _, _| {
        hidden(command.get(secret.at.clone()).unwrap_or_default())
    })
}

/// `with` gets each secret, and the quotes that are open before and after it.
fn rewrite(
    command: &str,
    secrets: &[Secret],
    mut with: impl FnMut(&Secret, Option<char>, Option<char>) -> String,
) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for secret in secrets {
        let Some(head) = command.get(done..secret.at.start) else {
            // It begins inside the one before.
            out.extend(command.get(done..secret.at.end).unwrap_or_default().matches('\n'));
            done = done.max(secret.at.end);
            continue;
        };
        let ([first, last], tail) = (secret.quotes, command.get(secret.at.end..).unwrap_or_default());
        // A quote that would be left empty goes with the secret.
        let opened = first.and_then(|quote| head.strip_suffix(quote)).filter(|it| !it.ends_with('\\'));
        let closed = last.is_some_and(|quote| tail.starts_with(quote));
        let (opened, closed) = if secret.quotes == [Some('"'); 2] { (None, false) } else { (opened, closed) };
        out.push_str(opened.unwrap_or(head));
        out.push_str(&with(secret, first.filter(|_| opened.is_none()), last.filter(|_| !closed)));
        done = secret.at.end + usize::from(closed);
    }
    out + command.get(done..).unwrap_or_default()
}
