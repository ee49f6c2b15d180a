//! Judging the words of one simple command, from left to right.

use super::programs::{self, Program};
use super::prose::{called_secrets, is_quotable};
use super::value::{is_file, is_harmless, is_harmless_text, is_path, is_secret};
use super::words::{
    FILLED_IN, among, chunks, has_random_part, is_everyday, is_name, is_number, names_password, names_secret,
};
use crate::model::is_identifier;

/// What is to become of a word.
pub enum Verdict {
    Harmless,
    /// From this byte on it is a secret, for which this is a fitting word.
    Secret(usize, String),
    /// From this byte on it is a script, to be judged as one.
    Script(usize),
    /// It may be a secret, and stands where a variable can't.
    Unmovable,
}

#[derive(Default)]
pub struct Arguments {
    /// The program that gets the next word. None until one is named.
    program: Option<Program>,
    name: String,
    /// The `exec` of `docker exec`.
    subcommand: String,
    previous: String,
    /// Whether only people read the command's output.
    is_shown: bool,
}

impl Arguments {
    pub fn new(is_shown: bool) -> Self {
        Self { is_shown, ..Self::default() }
    }

    /// Whether the command passes its input on to people, as `mail` does.
    pub fn only_shows_input(&self) -> bool {
        self.program == Some(Program::Talking)
    }

    /// Whether the last word named the program.
    pub fn has_just_begun(&self) -> bool {
        self.program.is_some() && self.previous.is_empty()
    }

    /// Whether its arguments are text to print or to look for, or it is a tool for passwords, such as `htpasswd`.
    pub fn takes_any_text(&self) -> bool {
        among("echo printf logger grep egrep sed", &self.name)
            || (self.program == Some(Program::Unknown) && names_password(&self.name))
    }

    /// Whether it prints its arguments for another program.
    pub fn feeds(&self) -> bool {
        among("echo printf", &self.name) && !self.is_shown
    }

    pub fn judge(&mut self, word: &str) -> Verdict {
        let previous = std::mem::replace(&mut self.previous, word.to_owned());
        let option =
            if previous.starts_with('-') && !previous.contains('=') { previous.as_str() } else { "" };
        let Some(program) = self.program else {
            return assignment(word).unwrap_or_else(|| self.begin(word));
        };
        if programs::takes_script(&self.name, option) {
            return script(option, word, 0);
        }
        if self.name == "find" && among("-exec -execdir", word) {
            self.program = None;
            return Verdict::Harmless;
        }
        if among("= : is", word) && names_secret(&previous) {
            self.previous = previous;
            return Verdict::Harmless;
        }
        if let Some(label) = self.announced(program, &previous, word) {
            return secret_if(is_secret("password", word), 0, label);
        }
        let is_talking = program == Program::Talking;
        if word.starts_with('-') && !word.starts_with("-----") && !(is_talking && word.contains(' ')) {
            let verdict = self.option(program, word);
            if !matches!(verdict, Verdict::Harmless) {
                // It had its value joined to it, and says nothing of the next word.
                self.previous.clear();
            }
            return verdict;
        }
        if let Some(verdict) = assignment(word).filter(|_| !is_talking || !self.is_shown) {
            return verdict;
        }
        match program {
            Program::Wrapper { naming_options, .. }
                if among(naming_options, option) && !option.is_empty() && is_name(word) =>
            {
                Verdict::Harmless
            }
            Program::Wrapper { naming_options, names } => self.wrapped(naming_options, names, option, word),
            Program::TaskRunner if among(" -s -q --silent --quiet", option) || is_everyday(word) => {
                self.program = Some(if word == "run" { program } else { Program::Unknown });
                self.value(Program::Naming, "", word, 0)
            }
            _ => self.value(program, option, word, 0),
        }
    }

    /// Judges a wrapper's argument: one of the `names` that come first, or the program that it runs.
    fn wrapped(&mut self, naming_options: &'static str, names: usize, option: &str, word: &str) -> Verdict {
        let is_container = among(programs::CONTAINERS, &self.name);
        if programs::is_subcommand(&self.name, word) {
            word.clone_into(&mut self.subcommand);
            return Verdict::Harmless;
        }
        // The value of an option such as `-p PROJECT` doesn't yet say what Compose is to do.
        if !option.is_empty()
            && (self.subcommand == "compose" || self.name == "docker-compose" && self.subcommand.is_empty())
        {
            return self.value(Program::Naming, option, word, 0);
        }
        if names > 0 && (!is_number(word, 5) || self.name == "timeout") {
            self.program = Some(match word {
                _ if !is_container || among("exec run", &self.subcommand) => {
                    Program::Wrapper { naming_options, names: 0 }
                }
                "login" | "secret" | "config" | "create" => Program::Unknown,
                _ => Program::Naming,
            });
            return self.value(Program::Naming, "", word, 0);
        }
        if word.contains(char::is_whitespace) && among("ssh su", &self.name) {
            return Verdict::Script(0);
        }
        // What follows an image may be an argument of the image's own program.
        let may_be_argument =
            is_container && self.subcommand == "run" && Program::at(word) == Program::Unknown;
        if may_be_argument {
            self.program = Some(Program::Unknown);
        }
        if may_be_argument || word.contains([' ', '(']) || word.starts_with(|c: char| c.is_ascii_digit()) {
            return self.value(Program::Unknown, option, word, 0);
        }
        self.begin(word)
    }

    fn begin(&mut self, word: &str) -> Verdict {
        word.rsplit('/').next().unwrap_or(word).clone_into(&mut self.name);
        let program = Program::at(word);
        self.program = Some(program);
        self.previous.clear();
        let is_program = |text: &str| is_path(text) || is_file(text) || is_name(text) || is_everyday(text);
        let is_known = program != Program::Unknown && !has_random_part(word);
        if (is_known || word.split(' ').all(is_program)) && !word.contains("://") {
            Verdict::Harmless
        } else {
            Verdict::Unmovable
        }
    }

    /// What kind of secret the word before says that this one is.
    fn announced<'a>(&self, program: Program, previous: &'a str, word: &str) -> Option<&'a str> {
        let is_next_option = word.starts_with("--") || (word.starts_with('-') && word.len() <= 3);
        if is_next_option || previous.contains(['=', '/', ' ']) || previous.starts_with("--no-") {
            return None;
        }
        let (is_option, is_long) = (previous.starts_with('-'), previous.starts_with("--"));
        let takes_none = matches!(program, Program::Inert | Program::Talking);
        // `--password-for-db` takes a password, and `--password-stdin` nothing.
        let name = previous.trim_start_matches('-');
        let last = chunks(name).next_back().unwrap_or_default();
        let takes_one =
            is_long && names_password(name) && !among("stdin prompt file command type mode", last);
        let last = if takes_one && !names_secret(last) { name } else { last };
        if names_secret(last) && is_name(previous) && (is_option || !takes_none) {
            // Only a long option surely is no secret itself, and can lend its name.
            return is_secret(last, word).then_some(if is_long { last } else { "password" });
        }
        let names_user =
            (is_option && !is_long && previous.ends_with(['u', 'U'])) || previous.ends_with("user");
        let is_login = names_user
            && word.contains([':', '%', ','])
            && !word.starts_with(|c: char| c.is_ascii_digit())
            && !word.ends_with(FILLED_IN)
            && !word.contains("://");
        let is_oracles = among(programs::ORACLE, &self.name) && word.contains('/') && !word.contains('=');
        let is_login = is_login || (is_oracles && !is_path(word) && !is_file(word));
        let is_port = is_everyday(word) && word.contains(':') && among(programs::CONTAINERS, &self.name);
        let is_project = previous == "-p" && self.subcommand == "compose";
        let is_password = programs::takes_password(&self.name, previous) && !is_port && !is_project;
        (!takes_none && (is_login || is_password)).then_some("password")
    }

    fn option(&self, program: Program, word: &str) -> Verdict {
        let is_long = word.starts_with("--");
        let is_password = word.starts_with("-p") || word.starts_with("-P");
        if let Some((name, value)) = word.split_once('=').filter(|(name, _)| {
            is_name(name) && (is_long || !is_password || names_secret(name)) || name.starts_with("-D")
        }) {
            return match programs::takes_script(&self.name, name) {
                true => script(name, value, name.len() + 1),
                false if name.ends_with("user") && value.contains([':', '%']) => {
                    secret_if(true, name.len() + 1, "password")
                }
                false => self.value(program, name, value, name.len() + 1),
            };
        }
        let (letters, joined) = (word.trim_start_matches('-'), word.get(2..).unwrap_or_default());
        let is_cluster = |most: usize| {
            letters.len() <= most && letters.chars().all(|c| c.is_ascii_alphabetic() || c == '-')
        };
        let harmless = match program {
            _ if is_long => is_name(word),
            Program::Inert => !has_random_part(word),
            _ if is_password
                && !among("-pass -password -passin -passout -pw -pwd -port -path -pbkdf2", word) =>
            {
                !is_secret("password", joined)
            }
            _ => {
                is_cluster(if among("curl wget", &self.name) { 6 } else { 4 })
                    || (names_secret(letters) && is_name(letters) && letters.len() <= 8)
                    || (!word.contains(':') && (is_everyday(letters) || is_harmless(joined)))
                    || among("-Xmx -Xms", word.get(..4).unwrap_or_default())
                        && is_everyday(word.get(4..).unwrap_or_default())
                    || word == "-pbkdf2"
                    || (program == Program::Naming && is_name(joined))
            }
        };
        let from = if word.is_char_boundary(2) { 2 } else { 1 };
        secret_if(!harmless, from, if is_password { "password" } else { "argument" })
    }

    /// Judges an argument, or the value of an option, which begins at the byte `from` of its word.
    fn value(&self, program: Program, option: &str, value: &str, from: usize) -> Verdict {
        let name = if option.len() > 2 { option.trim_start_matches('-') } else { "" };
        let is_url = value.contains("://");
        let is_named = names_secret(name)
            && (from > 0 || chunks(name).next_back().is_some_and(names_secret))
            && !name.starts_with("no-");
        let name = if is_named || !names_secret(name) { name } else { "" };
        let harmless = !is_secret(name, value)
            || match program {
                _ if is_url && !value.contains(' ') || is_named => false,
                Program::Inert => {
                    let sets_secret =
                        value.contains(['=', ':', '/']) && names_secret(value) && !is_file(value);
                    !(is_url || sets_secret || has_random_part(value)) && called_secrets(value).is_empty()
                }
                Program::Naming => {
                    value.split(['@', '{', '}']).all(is_name)
                        && (!value.contains('@') || !value.contains([':', '/']))
                }
                Program::Talking => {
                    (self.is_shown || !among("echo printf", &self.name))
                        && is_quotable(&value.replace("\\n", " "))
                }
                _ => false,
            }
            || (self.name == "printf" && is_harmless_text(&value.replace("\\n", " ")));
        let label = match () {
            _ if is_url => "url",
            _ if from > 0 && is_name(name) && name.len() > 3 => name,
            _ if option == "-H" => "header",
            _ => "argument",
        };
        secret_if(!harmless, from, label)
    }
}

/// The verdict on a script that an option takes. What a `--password-command` prints is no message.
fn script(option: &str, text: &str, from: usize) -> Verdict {
    if names_secret(option) && chunks(text).any(|word| among("echo printf", word)) {
        return Verdict::Secret(from, "password".to_owned());
    }
    Verdict::Script(from)
}

/// The verdict on `NAME=value`.
fn assignment(word: &str) -> Option<Verdict> {
    let (name, value) = word.split_once('=').filter(|(name, _)| is_identifier(name))?;
    // The padding of base64 makes a token look like an assignment.
    if !is_name(name) && (has_random_part(name) || value.chars().all(|c| c == '=')) {
        return Some(Verdict::Unmovable);
    }
    Some(secret_if(is_secret(name, value), name.len() + 1, name))
}

fn secret_if(is_secret: bool, from: usize, label: &str) -> Verdict {
    if is_secret { Verdict::Secret(from, label.to_owned()) } else { Verdict::Harmless }
}
