//! Errors and warnings, in each format.

use std::collections::BTreeMap;
use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde_json::{Value, json};

use super::style::printable;
use super::table::{escaped, prose};
use crate::model::{Diagnostic, Diagnostics, Fault, Severity};
use crate::secrets::{Hide, mask};

/// So many warnings of one code are shown, and the rest counted. JSON has them all.
const MOST_WARNINGS: usize = 5;
const MOST_ERRORS: usize = 200;
/// A longer line isn't quoted, and a longer message is cut.
const LONGEST: usize = 2_000;

/// Warnings and then errors, each in the order of their lines.
fn in_order<'a>(all: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<&'a Diagnostic> {
    let mut all = Vec::from_iter(all);
    all.sort_by_key(|one| {
        let file = one.span.source().map(|source| &source.name);
        (one.is_error(), file.is_none(), file, one.span.range().start)
    });
    all
}

/// Those to show, and a sentence for each kind that has more.
fn chosen(all: &Diagnostics) -> (Vec<&Diagnostic>, Vec<String>) {
    let mut shown = in_order(all.iter());
    let mut counts = BTreeMap::<Option<&str>, usize>::new();
    let most = |code: Option<&str>| if code.is_some() { MOST_WARNINGS } else { MOST_ERRORS };
    shown.retain(|one| {
        let count = counts.entry(code(one)).or_default();
        *count += 1;
        *count <= most(code(one))
    });
    let more = counts.into_iter().filter(|(code, count)| *count > most(*code)).map(|(code, count)| {
        let what = code.map_or_else(|| "errors".to_owned(), |code| format!("`{code}` warnings"));
        format!("… and {} more {what}; --format json lists them all", count - most(code))
    });
    (shown, more.collect())
}

fn code(diagnostic: &Diagnostic) -> Option<&'static str> {
    if let Severity::Warning(code) = diagnostic.severity { Some(code.as_str()) } else { None }
}

fn cut(text: &str) -> String {
    let kept = text.get(..text.floor_char_boundary(LONGEST)).unwrap_or(text);
    format!("{}{}", printable(kept), if kept.len() < text.len() { "…" } else { "" })
}

pub fn text(all: &Diagnostics) -> String {
    let (shown, more) = chosen(all);
    let shown = shown.into_iter().map(|one| with_code(one, one.is_error(), code(one)));
    shown.chain(more).map(|text| text + "\n\n").collect()
}

/// With its own line alone: a neighbour may hold a secret.
pub(super) fn with_code(diagnostic: &Diagnostic, is_error: bool, code: Option<&'static str>) -> String {
    let level = if is_error { Level::ERROR } else { Level::WARNING };
    let title = level.secondary_title(super::style::paint(super::style::BOLD, cut(&diagnostic.message)));
    let mut group = Group::with_title(code.into_iter().fold(title, |title, code| title.id(code)));
    if let Some(source) = diagnostic.span.source() {
        let range = diagnostic.span.range();
        let (number, line) = source.line_at(range.start);
        let text = source.text.get(line.clone()).unwrap_or("");
        let within = |at: usize| at.clamp(line.start, line.end) - line.start;
        group = if diagnostic.quotable && text.len() <= LONGEST && mask(text, Hide::LikelySecrets) == text {
            let marked = AnnotationKind::Primary.span(within(range.start)..within(range.end));
            group.element(Snippet::source(text).path(&source.name).line_start(number).annotation(marked))
        } else {
            group.element(Origin::path(&source.name).line(number))
        };
    }
    match (diagnostic.help.as_str(), diagnostic.span.source()) {
        ("", _) => Renderer::styled().render(&[group]),
        (help, Some(_)) => Renderer::styled().render(&[group.element(Level::HELP.message(cut(help)))]),
        (help, None) => {
            let help = Group::with_title(Level::HELP.secondary_title(cut(help)));
            Renderer::styled().render(&[group, help])
        }
    }
}

/// Any error as diagnostics. What was being done comes before the cause.
pub fn of_error(error: &anyhow::Error) -> Diagnostics {
    let mut doing = String::new();
    for cause in error.chain() {
        let explained =
            |one: &Diagnostic| Diagnostic { message: format!("{doing}{}", one.message), ..one.clone() };
        if let Some(all) = cause.downcast_ref::<Diagnostics>() {
            let mut errors = Diagnostics::default();
            errors.extend(all.iter().filter(|one| one.is_error()).map(explained));
            return errors;
        } else if let Some(one) = cause.downcast_ref::<Diagnostic>() {
            return explained(one).into();
        } else if let Some(Fault { message, help }) = cause.downcast_ref() {
            return explained(&Diagnostic::error(message, help)).into();
        }
        let _ = write!(doing, "{cause}: ");
    }
    Diagnostic::error(doing.trim_end_matches([':', ' ']), "").into()
}

pub fn json<'a>(all: impl IntoIterator<Item = &'a Diagnostic>) -> Value {
    let one = |one: &Diagnostic| {
        let (file, line) = one.span.line().unzip();
        json!({"code": code(one), "message": one.message, "help": one.help, "file": file, "line": line})
    };
    in_order(all).into_iter().map(one).collect()
}

/// A list, or nothing if there is nothing to say.
pub fn markdown(all: &Diagnostics) -> String {
    let (shown, more) = chosen(all);
    let item = |one: &Diagnostic| {
        let kind = code(one).map_or_else(|| "**Error**".to_owned(), |code| format!("**Warning** `{code}`"));
        markdown_item(&kind, one)
    };
    let list: String = shown.into_iter().map(item).chain(more).map(|item| format!("- {item}\n")).collect();
    if list.is_empty() { list } else { format!("\n{list}") }
}

/// `KIND at schedules.yaml:2: MESSAGE<br>HELP`.
pub(super) fn markdown_item(kind: &str, one: &Diagnostic) -> String {
    let at = one.span.line().map(|(file, line)| format!(" at {}:{line}", escaped(&printable(file))));
    format!("{kind}{}: {}<br>{}", at.unwrap_or_default(), prose(&cut(&one.message)), prose(&cut(&one.help)))
}

/// As GitHub Actions' workflow commands. `file` gives a source's path from the repository's top.
pub fn annotations(all: &Diagnostics, file: impl Fn(&str) -> String) -> String {
    chosen(all).0.into_iter().map(|one| annotation(one, code(one), &file)).collect()
}

pub fn annotation(one: &Diagnostic, code: Option<&str>, file: impl Fn(&str) -> String) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let level = if one.is_error() { "error" } else { "warning" };
    let at = one.span.line().map(|(name, line)| format!("file={},line={line},", property(&file(name))));
    let title = code.map_or_else(|| "schedplan".to_owned(), |code| format!("schedplan ({code})"));
    let message = data(&format!("{}\n{}", cut(&one.message), cut(&one.help)));
    format!("::{level} {}title={title}::{message}\n", at.unwrap_or_default())
}
