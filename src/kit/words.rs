//! Writing a command's words, and naming a job for them.

use crate::model::is_identifier;
use crate::model::script::{Script, text};
use crate::sys::shell::quote;

/// Commands that only prepare for another.
const ASIDES: &str = "cd test [ [[ . source export sleep set command true echo umask ulimit mkdir exec \
    date if fi";
/// Words that stand before what is really run.
const WRAPPERS: &str = "env nice ionice nohup time timeout flock chronic cronic sudo run-one sh bash zsh \
    dash python php perl ruby node npm npx yarn pnpm deno bun uv poetry pipenv bundle rake rails make run \
    exec manage artisan console java docker compose docker-compose run-parts then";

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

/// A path's last name, less any extension.
fn stem(word: &str) -> String {
    let name = word.trim_end_matches('/').rsplit('/').next().unwrap_or(word);
    name.trim_start_matches('.').split('.').next().unwrap_or(name).to_owned()
}

/// What a command is about, in a word: `crawl_news` for `cd /srv && python manage.py crawl_news`.
pub fn subject(command: &str) -> String {
    let is_subject = |word: &String| {
        let name = stem(word.split(' ').next().unwrap_or(word));
        !word.starts_with('-')
            && !word.split(' ').next().is_some_and(|first| first.contains('='))
            && !word.contains('(')
            && !word.ends_with(".lock")
            && name.starts_with(|c: char| c.is_ascii_alphabetic())
            && (word.contains(' ') || !among(WRAPPERS, name.trim_end_matches(|c: char| c.is_ascii_digit())))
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

/// The plain argument after a command's subject, which tells it from others of that name.
pub fn detail(command: &str, subject: &str) -> Option<String> {
    let words = Script::read(command).commands.into_iter().flatten().map(|word| text(&word));
    let next = words.skip_while(|word| stem(word) != subject).nth(1)?;
    let plain = next.trim_start_matches("--");
    (is_identifier(&plain.replace('-', "_")) && !plain.starts_with('-') && plain.len() > 2)
        .then(|| plain.to_owned())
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
            ("bash -l -c 'cd /app && RAILS_ENV=production bundle exec rake cleanup'", "cleanup"),
            ("perl -e 'sleep int(rand(43200))' && certbot -q renew", "certbot"),
            ("if [ $(date +%u) = 6 ]; then /usr/lib/tidy; fi", "tidy"),
            ("$1", "job"),
        ] {
            assert_eq!(subject(command), name, "{command}");
        }
    }
}
