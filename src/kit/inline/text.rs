//! Lines and words of shell.

use std::borrow::Cow;

use crate::spec::Job;
use crate::sys::shell::{double_quote, quote};

/// Lines of a script. One may hold a user's text with newlines of its own, which are never indented.
#[derive(Default)]
pub(super) struct Lines(Vec<String>);

impl Lines {
    pub fn add(&mut self, line: impl Into<String>) {
        self.0.push(line.into());
    }

    pub fn append(&mut self, more: &Self) {
        self.0.extend_from_slice(&more.0);
    }

    /// Adds `body` indented, between two lines.
    pub fn block(&mut self, open: impl Into<String>, body: &Self, close: &str) {
        self.add(open);
        self.indent(body);
        self.add(close);
    }

    pub fn indent(&mut self, body: &Self) {
        self.0.extend(body.0.iter().map(|line| format!("  {line}")));
    }

    /// Adds `words` between `before` and `after`, continued over as many lines as they need.
    pub fn wrapped(&mut self, before: &str, words: &[String], joint: &str, after: &str) {
        const WIDTH: usize = 88;
        let mut line = before.to_owned();
        for (index, word) in words.iter().enumerate() {
            if index > 0 {
                line.push_str(joint);
                if line.len() + word.len() > WIDTH {
                    self.add(format!("{line}\\"));
                    line = "  ".to_owned();
                }
            }
            line.push_str(word);
        }
        self.add(line + after);
    }

    /// An arm of a `case`.
    pub fn arm(patterns: &[String], then: &str) -> Self {
        let mut lines = Self::default();
        lines.wrapped("", patterns, " | ", &format!(") {then}"));
        lines
    }

    /// A `case` that goes on if `subject` matches, and else runs `otherwise`.
    pub fn choice(subject: &str, patterns: &[String], otherwise: &str) -> Self {
        let (mut lines, mut arms) = (Self::default(), Self::arm(patterns, ";;"));
        arms.add(format!("*) {otherwise} ;;"));
        lines.block(format!("case {subject} in"), &arms, "esac");
        lines
    }

    pub fn replaced(self, from: &str, to: &str) -> Self {
        Self(self.0.iter().map(|line| line.replace(from, to)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn text(&self) -> String {
        self.0.join("\n")
    }
}

/// One word for exactly this text, which is no script.
pub(super) fn word(text: &str) -> Cow<'_, str> {
    if text.contains(['$', '`']) { double_quote(text).into() } else { script_word(text) }
}

/// One word for exactly this text, in double quotes if that spares escaping its single ones.
fn script_word(text: &str) -> Cow<'_, str> {
    if text.contains('\'') && !text.contains(['"', '$', '`', '\\']) {
        return format!("\"{text}\"").into();
    }
    quote(text)
}

/// A command that prints a note on stderr. `text` may expand variables, and is never a user's.
pub(super) fn say(text: &str) -> String {
    format!("echo \"schedplan: {text}\" >&2")
}

/// Whether `sh -e` might stop partway through `text`. A `;` in quotes, as in `python -c`, is harmless.
pub fn has_several_commands(text: &str) -> bool {
    let substitutes = text.contains("$(") || text.contains('`');
    let (mut letters, mut quote) = (text.chars(), None);
    while let Some(letter) = letters.next() {
        match (letter, quote) {
            ('\n', _) | (';', None) => return true,
            // Quotes nest inside a substitution.
            (';', _) if substitutes => return true,
            ('\\', None | Some('"')) => _ = letters.next(),
            ('\'' | '"', None) => quote = Some(letter),
            _ if quote == Some(letter) => quote = None,
            _ => {}
        }
    }
    // These run text from elsewhere in the same shell.
    let runs_more = |command: &str| matches!(command.split_whitespace().next(), Some("eval" | "."));
    text.split('&').next_back().is_some_and(|last| last.split('|').any(runs_more))
}

/// A command that hands `text` to a shell of its own.
pub(super) fn in_shell(shell: &[impl AsRef<str>], text: &str) -> String {
    shell.iter().map(AsRef::as_ref).chain([text]).map(script_word).collect::<Vec<_>>().join(" ")
}

/// `stop`, after telling the heartbeat not to wait for a run that isn't wanted.
pub(super) fn excused(job: &Job, stop: &str) -> String {
    if job.notify.heartbeat_env.is_some() { format!("{{ sp_ping ''; {stop}; }}") } else { stop.to_owned() }
}
