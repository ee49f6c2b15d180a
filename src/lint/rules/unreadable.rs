//! A scheduler's file can't be parsed, so nothing in it can be checked.

use super::Finding;
use crate::model::{Code, Diagnostic, Fault, Source, Span};

pub fn unreadable(name: &str, error: &anyhow::Error) -> Finding {
    let diagnostic = match (error.downcast_ref::<Diagnostic>(), error.downcast_ref::<Fault>()) {
        (Some(diagnostic), _) => diagnostic.clone(),
        (_, Some(fault)) => Diagnostic::error(&fault.message, &fault.help),
        _ => Diagnostic::error(format!("{error:#}"), "make it readable, or name it in an `.ignore` file"),
    };
    let diagnostic = match diagnostic.span.source() {
        Some(_) => diagnostic,
        None => diagnostic.at(&Span::new(&Source::new(name, ""), 0..0)).unquoted(),
    };
    Finding { code: Code::Unreadable, diagnostic }
}
