//! One schedule, as a scheduler's file has it.

use crate::model::{Diagnostic, Fault, Marker, Span};
use crate::schedule::{Cron, Dialect, Unread, Zone};
use crate::yaml::Node;

#[derive(Clone)]
pub struct Entry {
    /// What it starts. Entries of one file that agree in this start the same job. It may hold a secret.
    pub job: String,
    /// As it is written.
    pub expression: String,
    /// For a scheduler whose expressions aren't cron, the cron through which they are read.
    pub dialect: &'static Dialect,
    pub starts: Starts,
    /// None for the clock of whichever machine runs it.
    pub zone: Option<Zone>,
    pub span: Span,
    /// The words of the comments just above it and beside it, a line each.
    pub comment: String,
    /// Who wrote it, if schedplan did.
    pub marker: Option<Marker>,
}

/// What the scheduler makes of an entry.
#[derive(Clone)]
pub enum Starts {
    At(Cron),
    Refused(Diagnostic),
    Never(Fault),
    /// At times that a schedule can't say.
    Otherwise {
        /// In English: `At boot`.
        when: String,
        /// The reason for import to leave it.
        why: String,
    },
}

impl Starts {
    pub fn otherwise(when: impl Into<String>, why: impl Into<String>) -> Self {
        Self::Otherwise { when: when.into(), why: why.into() }
    }

    pub fn read(cron: &str, dialect: &Dialect, span: &Span) -> Self {
        match Cron::read(cron, dialect) {
            Ok(cron) => Self::At(cron),
            Err(Unread::Refused(fault)) => Self::Refused(fault.at(span)),
            Err(Unread::NeverRuns(fault)) => Self::Never(fault),
            Err(Unread::Unsupported(fault)) => Self::otherwise("At other times than cron's", fault.message),
        }
    }
}

impl Entry {
    /// One on a machine's clock, with the `#` or `//` comments around its span.
    pub fn new(job: &str, expression: &str, dialect: &'static Dialect, starts: Starts, span: &Span) -> Self {
        let (job, expression, span) = (job.to_owned(), expression.trim().to_owned(), span.clone());
        Self { job, expression, dialect, starts, zone: None, comment: span.comments(), span, marker: None }
    }

    /// A cron expression in UTC.
    pub fn cron(job: &str, expression: &str, dialect: &'static Dialect, span: &Span) -> Self {
        let starts = Starts::read(expression, dialect, span);
        Self { zone: Some(Zone::utc()), ..Self::new(job, expression, dialect, starts, span) }
    }

    /// The same, from a value of YAML or JSON.
    pub fn of_node(job: &str, node: &Node, dialect: &'static Dialect) -> Self {
        Self::cron(job, node.text().unwrap_or(node.span.text()), dialect, &node.span)
    }

    /// In the zone that a value names, if there is one.
    pub fn in_zone(self, node: Option<&Node>) -> Self {
        match node.map(|node| Zone::parse(node.text().unwrap_or_default()).map_err(|it| it.at(&node.span))) {
            Some(Ok(zone)) => Self { zone: Some(zone), ..self },
            Some(Err(fault)) => Self { starts: Starts::Refused(fault), ..self },
            None => self,
        }
    }

    /// With no comment of its own, it takes that of the key or item that holds it and no other entry.
    pub fn under(self, holder: &Span) -> Self {
        if self.comment.is_empty() { Self { comment: holder.comments(), ..self } } else { self }
    }

    /// `render.yaml:12`.
    pub fn origin(&self) -> String {
        self.span.line().map(|(file, line)| format!("{file}:{line}")).unwrap_or_default()
    }
}
