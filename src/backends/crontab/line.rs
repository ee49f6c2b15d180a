//! One line of a crontab, as cron reads it.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    Blank,
    Comment,
    Variable {
        name: String,
        value: String,
    },
    Entry {
        /// Five fields with one space between them, or a word such as `@daily`.
        schedule: String,
        user: Option<String>,
        /// As the shell gets it.
        command: String,
        /// What follows a bare `%`, which cron gives the command as its input.
        input: Option<String>,
    },
    Unknown,
}

impl Line {
    /// `has_user` is for /etc/crontab and cron.d, where a user's name precedes the command.
    pub fn parse(text: &str, has_user: bool) -> Self {
        let text = text.trim();
        match text.chars().next() {
            None => Some(Self::Blank),
            Some('#') => Some(Self::Comment),
            Some('@') => entry(text, 1, has_user),
            Some('*' | '0'..='9') => entry(text, 5, has_user),
            Some(_) => variable(text),
        }
        .unwrap_or(Self::Unknown)
    }
}

fn variable(text: &str) -> Option<Line> {
    let unquoted = |text: &str| {
        let text = text.trim();
        let inside = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
        inside.unwrap_or(text).to_owned()
    };
    let (name, value) = text.split_once('=')?;
    let (name, value) = (unquoted(name), unquoted(value));
    (!name.is_empty() && !name.contains(char::is_whitespace)).then_some(Line::Variable { name, value })
}

fn entry(text: &str, fields: usize, has_user: bool) -> Option<Line> {
    let mut rest = text;
    let mut word = || {
        let (word, after) = rest.split_once([' ', '\t'])?;
        rest = after.trim_start();
        Some(word)
    };
    let schedule = (0..fields).map(|_| word()).collect::<Option<Vec<_>>>()?.join(" ");
    let user = if has_user { Some(word()?.to_owned()) } else { None };

    let (mut command, mut input) = (String::new(), None::<String>);
    let mut letters = rest.chars().peekable();
    while let Some(letter) = letters.next() {
        let letter = match (letter, &input) {
            ('\\', None) => letters.next_if(|next| matches!(next, '%' | '\\')).unwrap_or(letter),
            ('\\', Some(_)) => letters.next_if_eq(&'%').unwrap_or(letter),
            ('%', None) => {
                input = Some(String::new());
                continue;
            }
            ('%', Some(_)) => '\n',
            _ => letter,
        };
        input.as_mut().unwrap_or(&mut command).push(letter);
    }
    Some(Line::Entry { schedule, user, command, input })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_read_as_cron_reads_them() {
        let entry = |schedule: &str, user: Option<&str>, command: &str, input: Option<&str>| Line::Entry {
            schedule: schedule.into(),
            user: user.map(Into::into),
            command: command.into(),
            input: input.map(Into::into),
        };
        assert_eq!(
            Line::parse(" 00 03\t* * 7\tA=1  date +\\%F", false),
            entry("00 03 * * 7", None, "A=1  date +%F", None)
        );
        assert_eq!(
            Line::parse("@daily www mail me%one%two\\%", true),
            entry("@daily", Some("www"), "mail me", Some("one\ntwo%"))
        );
        assert_eq!(
            Line::parse("DATA = \"/my data\"", false),
            Line::Variable { name: "DATA".into(), value: "/my data".into() }
        );
        for text in ["0 9 * * 1", "every day at=9", "=x"] {
            assert_eq!(Line::parse(text, false), Line::Unknown);
        }
    }
}
