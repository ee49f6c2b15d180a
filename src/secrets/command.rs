//! Finding likely secrets in a command, and putting variables in their place.

use super::mask::{hidden, is_token, looks_secret};
use crate::model::is_identifier;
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

/// Whether a variable holds a secret, and not just a switch, a count, a server or the path of a file.
pub fn is_secret(name: &str, value: &str) -> bool {
    let is_path = ["/", "~/", "./", "../"].iter().any(|start| value.starts_with(start))
        && (value.contains('.') || !value.contains(|c: char| c.is_ascii_uppercase()));
    let is_switch = ["", "0", "1", "true", "false", "yes", "no"].contains(&value.to_lowercase().as_str());
    // `TOKEN_TTL=3600` is about a secret, and `DB_PASSWORD=3600` is one.
    let is_count = value.chars().all(|c| c.is_ascii_digit())
        && ((name == "key" && value.len() < 3)
            || !looks_secret(name.rsplit(['_', '-']).next().unwrap_or(name), ""))
        && value.len() < 9;
    let is_server = value
        .split_once("://")
        .is_some_and(|(_, rest)| !rest.trim_end_matches('/').contains(['/', '@', '?']))
        && value.starts_with("http")
        && !looks_secret("", value);
    looks_secret(name, value) && !is_path && !is_switch && !is_count && !is_server
}

/// A likely secret in a command.
pub struct Secret {
    /// The variable that it is assigned to, or a word for what it is.
    pub label: String,
    pub is_variable: bool,
    letters: Vec<Letter>,
}

impl Secret {
    pub fn value(&self) -> String {
        text(&self.letters)
    }
}

/// The likely secrets in a command, in order.
pub fn find(command: &str) -> Vec<Secret> {
    let mut found: Vec<Secret> = Vec::new();
    for words in Script::read(command).commands {
        let (mut before, mut options) = ([String::new(), String::new()], Vec::new());
        for word in &words {
            // Quoted text may be a header, a JSON body or a script of its own.
            let apart = |letter: &Letter| letter.c.is_whitespace() || matches!(letter.c, '"' | '\'');
            let (mut start, has_spaces) = (0, word.iter().any(|letter| letter.c == ' '));
            for piece in word.split(apart) {
                let rest = word.get(start..).unwrap_or_default();
                start += piece.len() + 1;
                let (Some(first), written) = (piece.first(), text(piece)) else { continue };
                let taken = found.last().and_then(|last| last.letters.last());
                if taken.is_none_or(|last| last.at.end <= first.at.start) {
                    let nested = has_spaces && rest.len() < word.len();
                    let piece = Piece { letters: piece, rest, nested };
                    found.extend(piece.secrets(&before, &options));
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
    found
}

/// A part of a word with no space or inner quote.
struct Piece<'a> {
    letters: &'a [Letter],
    /// It, and what follows it in its word.
    rest: &'a [Letter],
    /// Whether it lies inside quoted text, which another shell may read.
    nested: bool,
}

impl Piece<'_> {
    fn secrets(&self, [earlier, previous]: &[String; 2], options: &[(&str, bool)]) -> Vec<Secret> {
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

        let mut found = Vec::new();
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
                let secret = self.secret(&name, whole.get(start..).unwrap_or_default());
                secret.map(|secret| Secret { is_variable: is_identifier(&name), ..secret })
            } else if looks_secret(&name, "") && (letter.c == '=' || letter.quote.is_some()) {
                start = index + 1;
                self.secret(&name, tail.split(|letter| letter.c == '&').next().unwrap_or_default())
            } else {
                None
            };
            start += secret.as_ref().map_or(0, |secret| secret.letters.len());
            found.extend(secret);
        }
        found
    }

    /// The secret at the start of these letters, up to anything that the shell fills in.
    fn secret(&self, label: &str, letters: &[Letter]) -> Option<Secret> {
        let filled_in = |letter: &Letter| letter.expands() || (self.nested && letter.c == '$');
        let letters = letters.split(filled_in).next()?;
        let label = label.trim_start_matches('-').to_owned();
        is_secret(&label, &text(letters)).then(|| Secret {
            label,
            is_variable: false,
            letters: letters.into(),
        })
    }
}

/// The command with each secret read from the variable that `name` gives it.
pub fn replace(command: &str, mut name: impl FnMut(&Secret) -> String) -> String {
    rewrite(command, |secret, before, after| match (before, after, name(secret)) {
        (Some('"'), Some('"'), name) => format!("${{{name}}}"),
        (_, _, name) => {
            format!("{}\"${name}\"{}", String::from_iter(before), String::from_iter(after))
        }
    })
}

/// The text with `***` for each secret.
pub fn hide(command: &str) -> String {
    rewrite(command, |secret, _, _| hidden(&secret.value()))
}

/// `with` gets each secret, and the quotes that are open before and after it.
fn rewrite(command: &str, mut with: impl FnMut(&Secret, Option<char>, Option<char>) -> String) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for secret in find(command) {
        let (Some(first), Some(last)) = (secret.letters.first(), secret.letters.last()) else { continue };
        let head = command.get(done..first.at.start).unwrap_or_default();
        let tail = command.get(last.at.end..).unwrap_or_default();
        // A quote that would be left empty goes with the secret.
        let opened = first.quote.and_then(|quote| head.strip_suffix(quote)).filter(|it| !it.ends_with('\\'));
        let closed = last.quote.is_some_and(|quote| tail.starts_with(quote));
        let inside_double = first.quote == Some('"') && last.quote == Some('"');
        let (opened, closed) = if inside_double { (None, false) } else { (opened, closed) };
        out.push_str(opened.unwrap_or(head));
        out.push_str(&with(
            &secret,
            first.quote.filter(|_| opened.is_none()),
            last.quote.filter(|_| !closed),
        ));
        done = last.at.end + usize::from(closed);
    }
    out + command.get(done..).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a real shell makes of a command's words.
    fn words(command: &str, secrets: &[String]) -> String {
        let variables = secrets.iter().enumerate().map(|(index, value)| (format!("S{index}"), value));
        let mut shell = std::process::Command::new("sh");
        let output =
            shell.args(["-c", &format!("printf '<%s>' {command}")]).envs(variables).output().unwrap();
        assert!(output.status.success(), "{command}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[test]
    fn a_secret_leaves_the_command_and_the_shell_sees_the_same_words() {
        for command in [
            "API_TOKEN=s3cr3t run",
            "PGPASSWORD='one $s3cr3t' pg_dump",
            "DATABASE_URL=postgres://me:s3cr3t@db/app run",
            "run --password=\"s3cr3t s3cr3t\" --api-key s3cr3t --secret 's3cr3t s3cr3t'",
            "run '--password=s3cr3t'",
            "mysqldump -u root -ps3cr3t app",
            "/usr/bin/mysql -p's3cr3t'\\''s3cr3t'",
            "sshpass -p s3cr3t scp a b",
            "curl -u me:s3cr3t https://example.com",
            "curl -H 'Authorization: Bearer s3cr3t' -H \"X-Api-Key: s3cr3t\" -H 'X-Token:s3cr3t'",
            "curl https://example.com/ping/0b7c1f0e-s3cr3t-4c1d-9f0a/$?",
            "curl \"https://$HOST/run?a=1&token=s3cr3t&key=s3cr3t\"",
            "curl -d '{\"password\": \"s3cr3t\",\"token\":\"s3cr3t\"}'",
            "curl -d \"{\\\"token\\\": \\\"s3cr3t\\\"}\"",
            "bash -c 'cd app && TOKEN=s3cr3t ./run https://hooks.example.com/s3cr3t'",
            "bash -c 'TOKEN=s3cr3t ./run'",
            "DB_PW=s3cr3t SMTPPASS=s3cr3t BORG_PASSPHRASE=s3cr3t gpg --passphrase s3cr3t",
            "curl -ume:s3cr3t lftp -u me,s3cr3t zip -P s3cr3t openssl -pass pass:s3cr3t",
            "GH=ghp_s3cr3t0123456789abcdef notify xoxb-s3cr3t-0123456789-abcdef",
        ] {
            let mut values = Vec::new();
            let replaced = replace(command, |secret| {
                values.push(secret.value());
                format!("S{}", values.len() - 1)
            });
            assert!(!replaced.contains("s3cr3t") && !hide(command).contains("s3cr3t"), "{replaced}");
            assert_eq!(words(&replaced, &values), words(command, &[]), "{replaced}");
        }
    }

    #[test]
    fn references_paths_and_switches_are_no_secrets() {
        for command in [
            "TOKEN=$(cat ~/.token) PASSWORD=\"$PASS\" run --token $TOKEN",
            "SSH_AUTH_SOCK=/run/agent run --key ~/.ssh/id --password-file=/etc/pass --auth=true",
            "pg_dump --no-password app postgres://me:$PW@db/app",
            "bash -c 'curl -H \"Authorization: Bearer $TOKEN\" https://example.com/feed?page=2'",
            "mkdir -p out && mysql -p app && rake token:refresh",
            "TOKEN_TTL=3600 AUTH_URL=https://auth.example.com CACHE_BYPASS=all sort --key 2",
            "aws s3 sync . s3://backups/daily-snapshots-01/",
        ] {
            assert_eq!(hide(command), command);
        }
        assert_eq!(hide("DB_PASSWORD=3600 run -p 1"), "DB_PASSWORD=*** run -p 1");
    }
}
