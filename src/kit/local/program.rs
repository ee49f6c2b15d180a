//! The program that a job's command starts with, where that can be told without running it.

use std::path::PathBuf;

use crate::model::is_identifier;
use crate::runner::{Environment, JobFile};
use crate::sys::{Host, process};

/// Words that a shell needs no file for.
const BUILT_IN: &str = ". : [ [[ alias break case cd command declare echo eval exec exit export false for function if \
    local printf pushd pwd read readonly set shopt source test time trap true type ulimit umask unset until wait while";

pub(super) enum Program {
    Found(PathBuf),
    /// With the word as written.
    Missing(String),
    Unknown,
}

pub(super) fn of(host: &Host, file: &JobFile, environment: &Environment) -> Program {
    let locate = |word: &str| match word.contains('/') {
        false => environment.which(word),
        true if word.starts_with("~/") => process::find(file.resolve(host, word).ok()?.to_str()?, "/"),
        true => process::find(file.workdir(host).ok()?.join(word).to_str()?, "/"),
    };
    // Another shell may read a profile that sets its own PATH, so only the shell is looked for.
    let word = match &file.job.shell {
        Some(words) => words.first().map(String::as_str),
        None => file.job.command().and_then(first_word),
    };
    word.map_or(Program::Unknown, |word| {
        locate(word).map_or_else(|| Program::Missing(word.into()), Program::Found)
    })
}

fn first_word(command: &str) -> Option<&str> {
    let line = command.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'))?;
    let plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "-_./+@:,=~".contains(c));
    let assigns =
        |word: &str| word.split_once('=').is_some_and(|(name, _)| is_identifier(name) && name != "PATH");
    let word = line.split_whitespace().find(|word| !(plain(word) && assigns(word)))?.trim_end_matches(';');
    let understood = plain(word) && !word.contains('=') && (!word.starts_with('~') || word.starts_with("~/"));
    let defines = line.contains("()");
    (understood && !defines && !word.is_empty() && !BUILT_IN.split(' ').any(|known| known == word))
        .then_some(word)
}

#[cfg(test)]
mod tests {
    use super::first_word;

    #[test]
    fn the_program_is_named_only_where_it_is_certain() {
        for (command, word) in [
            ("python manage.py x", Some("python")),
            ("# note\n\nA=1 venv/bin/python x", Some("venv/bin/python")),
            ("~/bin/poll; other", Some("~/bin/poll")),
            ("cd app && ./run", None),
            ("PATH=/opt/bin tool", None),
            ("A='x y' tool", None),
            ("\"$PYTHON\" x", None),
            ("step () { :; }", None),
        ] {
            assert_eq!(first_word(command), word, "{command}");
        }
    }
}
