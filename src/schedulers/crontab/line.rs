//! One line of a crontab, as cron reads it.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    Blank,
    Comment,
    Variable { name: String, value: String },
    Entry(Entry),
    Unknown,
}

/// A line that runs something.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// Five fields with one space between them, or a word such as `@daily`.
    pub schedule: String,
    pub user: Option<String>,
    pub prefixes: Vec<Prefix>,
    /// As the shell gets it.
    pub command: String,
    /// What follows a bare `%`, which cron gives the command as its input.
    pub input: Option<String>,
}

/// What some daemons take before the time fields or the command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    MailOnFailure,
    /// Its starts stay out of the system's log.
    Unlogged,
    NotOnBattery,
}

/// Those before the command: cronie's and the BSDs' options, and macOS's word.
const PREFIXES: [(&str, Prefix); 3] =
    [("-n", Prefix::MailOnFailure), ("-q", Prefix::Unlogged), ("@AppleNotOnBattery", Prefix::NotOnBattery)];

impl Entry {
    pub fn is_at_boot(&self) -> bool {
        self.schedule.eq_ignore_ascii_case("@reboot")
    }
}

impl Line {
    /// `has_user` is for /etc/crontab and cron.d, where a user's name precedes the command.
    pub fn parse(text: &str, has_user: bool) -> Self {
        let text = text.trim();
        match text.chars().next() {
            None => Some(Self::Blank),
            Some('#') => Some(Self::Comment),
            Some('@' | '*' | '~' | '-' | '0'..='9') => entry(text, has_user).map(Self::Entry),
            Some(_) => variable(text),
        }
        .unwrap_or(Self::Unknown)
    }

    /// Its name and value, if it sets a variable.
    pub fn variable(&self) -> Option<(&str, &str)> {
        if let Self::Variable { name, value } = self { Some((name, value)) } else { None }
    }

    pub fn entry(self) -> Option<Entry> {
        if let Self::Entry(entry) = self { Some(entry) } else { None }
    }
}

/// The line that sets a variable. Cron trims a value, and refuses an empty one, unless it is in quotes.
pub(super) fn assignment(name: &str, value: &str) -> String {
    let bare = !value.is_empty() && value.trim() == value;
    if bare { format!("{name}={value}") } else { format!("{name}=\"{value}\"") }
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

fn entry(text: &str, has_user: bool) -> Option<Entry> {
    let mut rest = text.strip_prefix('-').unwrap_or(text);
    let mut prefixes = Vec::from_iter(text.starts_with('-').then_some(Prefix::Unlogged));
    let fields = match rest.chars().next()? {
        '@' => 1,
        '*' | '~' | '0'..='9' => 5,
        _ => return None,
    };
    let mut word = || {
        let (word, after) = rest.split_once([' ', '\t'])?;
        rest = after.trim_start();
        Some(word)
    };
    let schedule = (0..fields).map(|_| word()).collect::<Option<Vec<_>>>()?.join(" ");
    let user = if has_user { Some(word()?.to_owned()) } else { None };
    while let Some((word, after)) = rest.split_once([' ', '\t'])
        && let Some((_, prefix)) = PREFIXES.iter().find(|(known, _)| *known == word)
    {
        prefixes.push(*prefix);
        rest = after.trim_start();
    }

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
    Some(Entry { schedule, user, prefixes, command, input })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_read_as_cron_reads_them() {
        let entry = |schedule: &str, user: Option<&str>, command: &str, input: Option<&str>| {
            Line::Entry(Entry {
                prefixes: Vec::new(),
                schedule: schedule.into(),
                user: user.map(Into::into),
                command: command.into(),
                input: input.map(Into::into),
            })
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
        for text in ["0 9 * * 1", "every day at=9", "=x", "- a b c d e f"] {
            assert_eq!(Line::parse(text, false), Line::Unknown);
        }
    }
}
