//! Faults and warnings.

use std::collections::HashSet;
use std::fmt;

use super::{Code, Span};

/// What is wrong with a value and how to mend it, from code that doesn't know where it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub message: String,
    pub help: String,
}

impl Fault {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into() }
    }

    /// This fault as an error at a place.
    pub fn at(self, span: &Span) -> Diagnostic {
        Diagnostic::error(self.message, self.help).at(span)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nhelp: {}", self.message, self.help)
    }
}

impl std::error::Error for Fault {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning(Code),
}

/// An error or a warning, ready to show.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub help: String,
    pub span: Span,
    /// Whether the offending line may be shown.
    pub quotable: bool,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>, help: impl Into<String>) -> Self {
        let (message, help) = (message.into(), help.into());
        Self { severity: Severity::Error, message, help, span: Span::default(), quotable: true }
    }

    pub fn warning(code: Code, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { severity: Severity::Warning(code), ..Self::error(message, help) }
    }

    pub fn at(self, span: &Span) -> Self {
        Self { span: span.clone(), ..self }
    }

    /// Gives the line's number but not its text, which may hold a secret.
    pub fn unquoted(self) -> Self {
        Self { quotable: false, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, line)) = self.span.line() {
            write!(f, "{file}:{line}: ")?;
        }
        write!(f, "{}\nhelp: {}", self.message, self.help)
    }
}

impl std::error::Error for Diagnostic {}

/// Everything found so far, each thing once: a fault in `defaults` is met again in every job.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    all: Vec<Diagnostic>,
    seen: HashSet<(Option<String>, usize, String)>,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        let file = diagnostic.span.source().map(|source| source.name.clone());
        if self.seen.insert((file, diagnostic.span.range().start, diagnostic.message.clone())) {
            self.all.push(diagnostic);
        }
    }

    pub fn error(&mut self, at: &Span, message: impl Into<String>, help: impl Into<String>) {
        self.push(Diagnostic::error(message, help).at(at));
    }

    /// As [`error`](Self::error), for a line that may hold a secret.
    pub fn error_unquoted(&mut self, at: &Span, message: impl Into<String>, help: impl Into<String>) {
        self.push(Diagnostic::error(message, help).at(at).unquoted());
    }

    pub fn warn(&mut self, at: &Span, code: Code, message: impl Into<String>, help: impl Into<String>) {
        self.push(Diagnostic::warning(code, message, help).at(at));
    }

    /// The value, or nothing once its fault is recorded at `span`.
    pub fn take<T>(&mut self, result: Result<T, Fault>, span: &Span) -> Option<T> {
        result.map_err(|fault| self.push(fault.at(span))).ok()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.all.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn has_errors(&self) -> bool {
        self.iter().any(Diagnostic::is_error)
    }

    /// Everything as an error, if there is one among them.
    pub fn check(&self) -> Result<(), Self> {
        if self.has_errors() { Err(self.clone()) } else { Ok(()) }
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, more: I) {
        more.into_iter().for_each(|diagnostic| self.push(diagnostic));
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.all.into_iter()
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        let mut all = Self::default();
        all.push(diagnostic);
        all
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Diagnostics {}

/// The help for a word that isn't among `known`: the nearest one if it is close, else the choices.
pub fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 30;
    let known: Vec<&str> = known.into_iter().collect();
    let typed: String = word.chars().take(100).flat_map(char::to_lowercase).collect();
    let likeness = |other: &str| strsim::jaro_winkler(&typed, &other.to_lowercase());
    let nearest = known.iter().map(|other| (likeness(other), other)).max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        Some((likeness, other)) if likeness > 0.8 => format!("did you mean `{other}`?"),
        None => "there are none to choose from here".to_owned(),
        _ => {
            let listed: Vec<_> = known.iter().take(MOST_LISTED).copied().collect();
            let more = if known.len() > MOST_LISTED { ", …" } else { "" };
            format!("choose from: {}{more}", listed.join(", "))
        }
    }
}
