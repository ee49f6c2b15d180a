//! The secrets that give themselves away in text of any form, where most words can't be judged.

use std::ops::Range;

use super::value::is_secret;
use super::words::{among, hidden, is_token, names_secret};
use crate::model::script::{Letter, Script, text};

/// Programs with a short option that takes a password, and whether it is joined to the option.
const SHORT_OPTIONS: [(&str, &str, bool); 12] = [
    ("mysql", "-p", true),
    ("mariadb", "-p", true),
    ("sshpass", "-p", false),
    ("mongo", "-p", false),
    ("redis-cli", "-a", false),
    ("curl", "-u", false),
    ("curl", "-u", true),
    ("curl", "--user", false),
    ("lftp", "-u", false),
    ("smbclient", "-U", false),
    ("zip", "-P", false),
    ("openssl", "pass:", true),
];

/// A longer word is hidden unread, since reading it takes time by the square of its length.
pub(super) const LONGEST_WORD: usize = 1024;

/// Whether a variable's name or value suggests a secret.
pub fn looks_secret(name: &str, value: &str) -> bool {
    (names_secret(name) && !among("PWD secrets", name))
        || value.split_whitespace().any(|word| is_secret_url(word) || is_token(word))
}

/// A URL with a password, a query, or a long random part, as webhooks and heartbeats have.
pub(super) fn is_secret_url(word: &str) -> bool {
    let Some((scheme, rest)) = word.split_once("://") else { return false };
    let names_a_file = ["s3", "gs", "file"].iter().any(|it| scheme.ends_with(it));
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let random = |part: &str| {
        part.len() >= 16 && part.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
    };
    let keyed = |pair: &str| pair.split_once('=').is_some_and(|(name, _)| looks_secret(name, ""));
    authority.split_once('@').is_some_and(|(user, _)| user.contains(':') || random(user))
        || authority.starts_with("hooks.")
        || path.split(['/', '?', '&']).any(|part| (random(part) && !names_a_file) || keyed(part))
}

/// Where the likely secrets in a command are, in order.
fn find(command: &str) -> Vec<Range<usize>> {
    let mut places: Vec<Range<usize>> = Vec::new();
    for words in Script::read(command).commands {
        let (mut before, mut options) = ([String::new(), String::new()], Vec::new());
        for word in &words {
            // Quoted text may be a header, a JSON body or a script of its own.
            let apart = |letter: &Letter| letter.c.is_whitespace() || matches!(letter.c, '"' | '\'');
            let (mut start, has_spaces) = (0, word.iter().any(|letter| letter.c == ' '));
            for piece in word.split(apart) {
                let rest =
                    word.get(start..word.len().min(start + piece.len() + LONGEST_WORD)).unwrap_or_default();
                let is_first = start == 0;
                start += piece.len() + 1;
                let (Some(first), written) = (piece.first(), text(piece)) else { continue };
                if places.last().is_none_or(|last| last.end <= first.at.start) {
                    let piece = Piece { letters: piece, rest, nested: has_spaces && !is_first };
                    let place = |secret: &[Letter]| Some(secret.first()?.at.start..secret.last()?.at.end);
                    places.extend(piece.secrets(&before, &options).into_iter().filter_map(place));
                }
                let program = written.rsplit(['/', '=']).next().unwrap_or_default();
                let known = SHORT_OPTIONS.iter().filter(|(name, ..)| program.starts_with(name));
                options.extend(known.map(|(_, option, joined)| (*option, *joined)));
                options.truncate(SHORT_OPTIONS.len());
                let [_, last] = before;
                before = [last, written];
            }
        }
    }
    places
}

/// A part of a word with no space or inner quote.
struct Piece<'a> {
    letters: &'a [Letter],
    /// It, and what follows it in its word.
    rest: &'a [Letter],
    /// Whether it lies inside quoted text, which another shell may read.
    nested: bool,
}

impl<'a> Piece<'a> {
    fn secrets(&self, [earlier, previous]: &[String; 2], options: &[(&str, bool)]) -> Vec<&'a [Letter]> {
        if self.letters.len() > LONGEST_WORD {
            return vec![self.letters];
        }
        let written = text(self.letters);
        let whole = if self.nested { self.letters } else { self.rest };
        let scheme = |word: &str| ["bearer", "basic", "token"].contains(&word.to_lowercase().as_str());
        let announced = if scheme(&written) || written.starts_with('-') || written == ":" {
            None
        } else if scheme(previous) && earlier.ends_with(':') {
            Some("token")
        } else if options.contains(&(previous, false)) {
            Some("password")
        } else if previous == ":" {
            Some(earlier.as_str())
        } else {
            let option = previous.strip_prefix("--").filter(|name| !name.starts_with("no-"));
            // In YAML, `key:` gives a variable's name.
            option
                .or(previous.strip_suffix(':').filter(|name| !name.trim_start_matches(['{', '[']).eq("key")))
                .filter(|name| !name.contains('='))
        };
        let joined = options.iter().find(|(option, joined)| *joined && written.starts_with(option));
        let single = announced
            .filter(|label| looks_secret(label, ""))
            .and_then(|label| self.secret(label, whole))
            .or_else(|| self.secret("password", whole.get(joined?.0.len()..)?))
            .or_else(|| is_token(&written).then(|| self.secret("token", self.letters))?);
        if let Some(secret) = single {
            return vec![secret];
        }

        let mut secrets = Vec::new();
        let mut start = 0;
        for (index, letter) in self.letters.iter().enumerate() {
            if index < start || !matches!(letter.c, '=' | ':') {
                continue;
            }
            let head = self.letters.get(..index).unwrap_or_default();
            let in_name = |letter: &&Letter| letter.c.is_ascii_alphanumeric() || "_-+".contains(letter.c);
            let from = index - head.iter().rev().take_while(in_name).count();
            let name = text(head.get(from..).unwrap_or_default());
            let tail = self.letters.get(index + 1..).unwrap_or_default();
            let secret = if letter.c == ':' && text(tail.get(..2).unwrap_or_default()) == "//" {
                start = from;
                self.secret("url", self.letters.get(from..).unwrap_or_default())
            } else if from == 0 && letter.c == '=' && letter.quote.is_none() {
                start = index + 1;
                self.secret(&name, whole.get(start..).unwrap_or_default())
            } else if looks_secret(&name, "") && (letter.c == '=' || letter.quote.is_some()) {
                start = index + 1;
                self.secret(&name, tail.split(|letter| letter.c == '&').next().unwrap_or_default())
            } else {
                None
            };
            start += secret.map_or(0, <[Letter]>::len);
            secrets.extend(secret);
        }
        secrets
    }

    /// The secret at the start of these letters, up to anything that the shell fills in.
    fn secret(&self, label: &str, letters: &'a [Letter]) -> Option<&'a [Letter]> {
        let filled_in = |letter: &Letter| letter.expands() || (self.nested && letter.c == '$');
        let letters = letters.split(filled_in).next()?;
        let (label, value) = (label.trim_start_matches('-'), text(letters));
        (looks_secret(label, &value) && is_secret(label, &value)).then_some(letters)
    }
}

/// The text with `***` for each likely secret.
pub fn hide(text: &str) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for place in find(text) {
        out.push_str(text.get(done..place.start).unwrap_or_default());
        done = place.end;
        out.push_str(&hidden(text.get(place).unwrap_or_default()));
    }
    out + text.get(done..).unwrap_or_default()
}
