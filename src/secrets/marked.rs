//! The values that a text marks as secrets in one place, and that must then stay hidden in every other.

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::prose::called_secrets;
use super::value::{is_file, is_rooted, is_secret};
use super::words::{among, is_number, names_secret};
use super::{command, cron_line, is_common};

/// Stand between a name and its value in a plist, in Render's variables and in a header.
const FILLERS: &str = "/key string /string value Bearer Basic";

/// No shape gives away a password such as `sunshine`, but `DB_PASSWORD=sunshine` on another line does.
#[derive(Default)]
pub struct Marked(Option<AhoCorasick>);

impl Marked {
    /// What these texts, in any format, give as a secret or call one.
    pub fn by(texts: &[String]) -> anyhow::Result<Self> {
        /// A longer value is no word, and is hidden wherever it stands.
        const LONGEST: usize = 100;
        let mut values = Vec::new();
        for text in texts {
            values.extend(named_values(text).chain(logins(text)).map(str::to_owned));
            values.extend(text.replace(":\n#", ":").lines().flat_map(in_line));
        }
        // `id-token: write` and `secrets: inherit` are settings of a workflow.
        let is_setting = |value: &str| is_common(value) || among("yes off read write inherit", value);
        values.retain(|value| (3..=LONGEST).contains(&value.len()) && !is_setting(value));
        values.sort();
        values.dedup();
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

/// The values in `DB_PASSWORD=…`, `"token": "…"` and `<key>PASSWORD</key><string>…`.
fn named_values(text: &str) -> impl Iterator<Item = &str> {
    let is_gap = |c: char| c.is_whitespace() || "=:&?;,\"'<>{}()|".contains(c);
    let (mut name, mut gap) = ("", String::new());
    text.split_inclusive(is_gap).filter_map(move |piece| {
        let word = piece.trim_end_matches(is_gap);
        if word.is_empty() || among(FILLERS, word) {
            gap += piece;
            return None;
        }
        // `auth:clear` is a task, and `key: NAME` names a variable.
        let is_given = match gap.trim_matches([' ', '"', '\'']) {
            ":" => gap.len() > 1 && name != "key",
            "=" | ": Bearer" | ": Basic" => true,
            gap => gap.ends_with("<string>") || gap.ends_with("value:"),
        };
        let is_value = is_given && names_secret(name) && is_secret(name, word);
        (name, gap) = (word, piece[word.len()..].to_owned());
        (is_value && !word.contains('$')).then_some(word)
    })
}

/// The passwords in `user:…@host`.
fn logins(text: &str) -> impl Iterator<Item = &str> {
    let logins = text.split_whitespace().filter_map(|word| word.rsplit_once('@')?.0.rsplit_once(':'));
    logins
        .filter(|(user, password)| !user.ends_with("mailto") && !password.contains(['/', '$']))
        .map(|it| it.1)
}

/// What a line's command is given as a password, even if it is commented out, and what its comment calls one.
fn in_line(line: &str) -> Vec<String> {
    let body = line.trim_start_matches(['#', ';', '-', ' ', '\t']);
    let script = match (cron_line::times(body), body.split_once([':', '='])) {
        (Some(times), _) => body.strip_prefix(times),
        (_, Some((key, script))) if command::is_its_key(key) => Some(script),
        _ => Some(body).filter(|_| body.split(' ').any(|word| word.len() > 1 && word.starts_with('-'))),
    };
    let comment = match script {
        _ if cron_line::times(body).is_none()
            && ["#", ";", "<!--", "Description="].iter().any(|it| line.trim_start().starts_with(it)) =>
        {
            Some(body)
        }
        _ => body.rsplit_once(" #").map(|(_, comment)| comment),
    };
    let mut values = script.map_or_else(Vec::new, |script| passwords(script, 0));
    values.extend(called_secrets(comment.unwrap_or_default()).into_iter().map(str::to_owned));
    values
}

fn passwords(script: &str, depth: usize) -> Vec<String> {
    const DEEPEST: usize = 2;
    let of = |secret: command::Secret| match secret.label.as_str() {
        "script" if depth < DEEPEST => passwords(&secret.value, depth + 1),
        // After `-p`, a small number is a port.
        label if names_secret(label) && !is_number(&secret.value, 5) => {
            let login = secret.value.split('@').next().unwrap_or_default();
            vec![login.split_once([':', '%', ',', '/']).map_or(login, |(_, password)| password).to_owned()]
        }
        _ => Vec::new(),
    };
    command::find(script).into_iter().flat_map(of).collect()
}
