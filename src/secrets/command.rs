//! Finding all in a command that isn't plainly harmless, and putting variables in its place.

use std::ops::Range;

use super::arguments::{Arguments, Verdict};
use super::prose::{is_quotable, may_be_password};
use super::value::{is_harmless_text, is_path, is_secret};
use super::words::{FILLED_IN, among, has_random_part, hidden, is_name, names_password, names_secret};
use super::{Marked, shell};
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

/// The secrets in a command, in order, going by the command alone.
pub fn find(command: &str) -> Vec<Secret> {
    Marked::default().find(command)
}

/// The command with `***` for each of those.
pub fn hide(command: &str) -> String {
    Marked::default().hide(command)
}

/// Whether a key of a unit, a workflow or a service holds a command.
pub fn is_its_key(key: &str) -> bool {
    key == "run" || key.starts_with("Exec") || key.ends_with("Command")
}

/// Whether a word shows that a password is being handled: `--password-stdin`, `chpasswd`, `secrets.env`.
fn is_sign(word: &str) -> bool {
    let is_harmless = among("pwd /etc/passwd --no-password", word) || word.ends_with(".log");
    let names_one = names_password(word) || ["secret", "token", "cred"].iter().any(|it| word.contains(it));
    names_one && names_secret(word) && !word.contains(' ') && !is_harmless
}

/// Whether a script may take a password on its input.
pub fn may_read_password(script: &str) -> bool {
    script.contains("sudo -S") || script.split_whitespace().any(is_sign)
}

fn find_within(source: &str, marked: &Marked, depth: usize) -> Vec<Secret> {
    let (parts, mut secrets) = (shell::read(source), Vec::new());
    let (mut next_shows_input, mut tells_people) = (false, false);
    let reads_password = may_read_password(source);
    let is_doubtful_input = |text: &str| marked.is_in(text) || (reads_password && may_be_password(text));
    for command in parts.commands.iter().rev() {
        let mut arguments = Arguments::new(!command.captured && (!command.piped || next_shows_input));
        let before = secrets.len();
        let mut words = command.words.iter().chain(&command.files);
        let has_sign = reads_password && words.any(|it| is_sign(&text(it)));
        let feeds_password = reads_password && command.files.is_empty();
        for word in &command.words {
            let written = text(word);
            let verdict = arguments.judge(&written);
            let is_near_sign =
                (has_sign && arguments.takes_any_text()) || (feeds_password && arguments.feeds());
            let (from, label) = match verdict {
                Verdict::Harmless if arguments.has_just_begun() => continue,
                Verdict::Harmless => {
                    let from = written.find('=').filter(|at| is_name(&written[..*at])).map_or(0, |at| at + 1);
                    let value = &written[from..];
                    if !(marked.is_in(value) || is_near_sign && may_be_password(value) && !is_sign(value)) {
                        continue;
                    }
                    (from, "argument".to_owned())
                }
                Verdict::Secret(from, label) => (from, label),
                Verdict::Script(from) => {
                    let script = written.get(from..).unwrap_or_default();
                    if depth < DEEPEST && find_within(script, marked, depth + 1).is_empty() {
                        continue;
                    }
                    (from, "script".to_owned())
                }
                Verdict::Unmovable => {
                    secrets.extend(runs(source, word, "command").map(|it| Secret { movable: false, ..it }));
                    continue;
                }
            };
            let skipped = written.get(..from).map_or(0, |head| head.chars().count());
            secrets.extend(runs(source, word.get(skipped..).unwrap_or_default(), &label));
        }
        let inputs =
            command.inputs.iter().filter(|word| is_secret("", &text(word)) || is_doubtful_input(&text(word)));
        let files = command.files.iter().filter(|word| !is_path(&text(word)) && has_random_part(&text(word)));
        secrets.extend(inputs.chain(files).flat_map(|word| runs(source, word, "input")));
        secrets.iter_mut().skip(before).for_each(|secret| secret.movable &= !command.in_backticks);
        next_shows_input = arguments.only_shows_input();
        tells_people |= next_shows_input;
    }
    let part = |at: &Range<usize>| source.get(at.clone()).unwrap_or_default();
    // The input of a script that only sends mail is a letter.
    let is_letter = tells_people && parts.commands.iter().filter(|it| !it.words.is_empty()).count() <= 2;
    let remarks = parts.remarks.iter().filter(|at| !is_quotable(part(at)) || marked.is_in(part(at)));
    let is_plain =
        |text| (is_harmless_text(text) || is_letter && is_quotable(text)) && !is_doubtful_input(text);
    let texts = parts.texts.iter().filter(|at| !is_plain(part(at)));
    secrets.extend(remarks.chain(texts).chain(&parts.unread).map(|at| Secret {
        label: "command".to_owned(),
        value: part(at).trim().to_owned(),
        at: at.clone(),
        quotes: [None; 2],
        movable: false,
    }));
    secrets.sort_by_key(|secret| secret.at.start);
    secrets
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

impl Marked {
    /// The secrets in a command, in order.
    pub fn find(&self, command: &str) -> Vec<Secret> {
        find_within(command, self, 0)
    }

    /// The command with each secret read from the variable that `name` gives for its label and value. Where that
    /// would change what it does, or leave nothing to read, one variable holds the whole command.
    pub fn replace(&self, command: &str, mut name: impl FnMut(&str, &str) -> String) -> String {
        const MOST: usize = 8;
        let secrets = self.find(command);
        if secrets.len() > MOST || secrets.iter().any(|secret| !secret.movable) {
            return format!("eval \"${}\"", name("command", command));
        }
        rewrite(command, &secrets, |secret, before, after| {
            match (before, after, name(&secret.label, &secret.value)) {
                (Some('"'), Some('"'), name) => format!("${{{name}}}"),
                (_, _, name) => {
                    format!("{}\"${name}\"{}", String::from_iter(before), String::from_iter(after))
                }
            }
        })
    }

    /// The command with `***` for each secret.
    pub fn hide(&self, command: &str) -> String {
        rewrite(command, &self.find(command), |secret, _, _| {
            hidden(command.get(secret.at.clone()).unwrap_or_default())
        })
    }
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
