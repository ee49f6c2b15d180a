//! Finding the values that a text of any format gives as a secret, or calls one.

use anyhow::Result;

use super::prose::called_secrets;
use super::value::is_secret;
use super::words::{among, is_number, names_secret};
use super::{Marked, command, cron_line, is_common};

/// Stand between a name and its value in a plist, in Render's variables and in a header.
const FILLERS: &str = "/key string /string value Bearer Basic";
/// A longer value is no word, and is hidden wherever it stands.
const LONGEST: usize = 100;

pub fn marked_by(texts: &[String]) -> Result<Marked> {
    let mut values = Vec::new();
    for text in texts {
        values.extend(named_values(text).chain(logins(text)).map(str::to_owned));
        values.extend(text.replace(":\n#", ":").lines().flat_map(in_line));
    }
    // `id-token: write` and `secrets: inherit` are settings of a workflow.
    let is_setting = |value: &str| is_common(value) || among("yes off read write inherit", value);
    Marked::new(
        values.into_iter().filter(|it| (3..=LONGEST).contains(&it.len()) && !is_setting(it)).collect(),
    )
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
