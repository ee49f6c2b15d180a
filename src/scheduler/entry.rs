//! One schedule, as a scheduler's file has it.

use crate::model::{Diagnostic, Fault, Marker, Span};
use crate::schedule::{Cron, Dialect, DstPolicy, Rule, Unread, Zone};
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
    pub enabled: bool,
    /// What the scheduler does with it at a clock change, where that is known and may skip or double a run.
    pub dst_policy: Option<DstPolicy>,
    /// A rule as it would be written in its place, if it can be.
    pub write: fn(&Self, &Rule) -> Option<String>,
    /// Whether its line may be shown. One with a command may hold a secret.
    pub quotable: bool,
    /// Where the scheduler cuts its command short.
    pub cut_at: Option<Span>,
    /// A zone that is named for it, and that the scheduler doesn't read.
    pub ignored_zone: Option<Diagnostic>,
}

/// What the scheduler makes of an entry.
#[derive(Clone)]
pub enum Starts {
    At(Cron),
    Refused(Diagnostic),
    Never(Fault),
    /// A template fills it in.
    Unknown,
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
        if let Some(odd) = cron.chars().find(|c| c.is_whitespace() && !c.is_ascii()) {
            let message =
                format!("the schedule holds U+{:04X}, which only looks like a space", u32::from(odd));
            return Self::Refused(Diagnostic::error(message, "type it with plain spaces").at(span));
        }
        match Cron::read(cron, dialect) {
            Ok(cron) => Self::At(cron),
            Err(Unread::Refused(fault)) => Self::Refused(fault.at(span)),
            Err(Unread::NeverRuns(fault)) => {
                Self::Never(Fault::new(fault.message, "choose a day that the month has"))
            }
            Err(Unread::Unsupported(fault)) => Self::otherwise("At other times than cron's", fault.message),
        }
    }
}

impl Entry {
    /// One on a machine's clock, with the `#` or `//` comments around its span.
    pub fn new(job: &str, expression: &str, dialect: &'static Dialect, starts: Starts, span: &Span) -> Self {
        let (job, expression, span) = (job.to_owned(), expression.trim().to_owned(), span.clone());
        Self {
            job,
            expression,
            dialect,
            starts,
            zone: None,
            comment: span.comments(),
            span,
            marker: None,
            enabled: true,
            dst_policy: None,
            write: |entry, rule| entry.dialect.write(rule),
            quotable: true,
            cut_at: None,
            ignored_zone: None,
        }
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

    /// An item that lacks the key for its expression.
    pub fn lacking(key: &str, help: &str, dialect: &'static Dialect, span: &Span) -> Self {
        let fault = Diagnostic::error(format!("this schedule has no `{key}`"), help).at(span);
        Self::new("", "", dialect, Starts::Refused(fault), span)
    }

    /// In the zone that a value names, if there is one.
    pub fn in_zone(self, node: Option<&Node>) -> Self {
        match node.map(|node| zone_named(node.text().unwrap_or_default()).map_err(|it| it.at(&node.span))) {
            Some(Ok(zone)) => Self { zone: Some(zone), ..self },
            Some(Err(fault)) => Self { starts: Starts::Refused(fault), ..self },
            None => self,
        }
    }

    /// With no comment of its own, it takes that of the key or item that holds it and no other entry.
    pub fn under(self, holder: &Span) -> Self {
        if self.comment.is_empty() { Self { comment: holder.comments(), ..self } } else { self }
    }

    /// On the clock of the machine where it is installed, unless it has a zone.
    pub fn installed_in(self, clock: Option<&Zone>) -> Self {
        Self { zone: self.zone.or(clock.cloned()), ..self }
    }

    pub fn cron_read(&self) -> Option<&Cron> {
        if let Starts::At(cron) = &self.starts { Some(cron) } else { None }
    }

    /// Whether all that is wrong with it is that a template has yet to fill it in.
    pub fn is_template(&self) -> bool {
        match &self.starts {
            // A whole line has a command after its five fields, with variables of the shell's.
            Starts::Refused(fault)
                if self.expression.is_empty() || fault.span.range() != self.span.range() =>
            {
                fault.span.text().split_whitespace().take(5).any(has_placeholder)
            }
            Starts::Refused(_) => has_placeholder(&self.expression),
            starts => matches!(starts, Starts::Unknown),
        }
    }

    /// `render.yaml:12`.
    pub fn origin(&self) -> String {
        self.span.line().map(|(file, line)| format!("{file}:{line}")).unwrap_or_default()
    }
}

/// Schedulers take the names of the IANA database, which are neither all nor only those that a spec takes.
pub fn zone_named(text: &str) -> Result<Zone, Fault> {
    Zone::named(text.trim()).map_or_else(
        || {
            let meant = Zone::parse(text)?;
            Err(Fault::new(
                format!("`{}` is not the name of a time zone", text.trim()),
                format!("write `{meant}`"),
            ))
        },
        Ok,
    )
}

/// Whether a text has a mark of Helm, Jinja, ERB, Terraform or `envsubst`. GitHub's `${{ }}` is none.
pub(super) fn has_placeholder(text: &str) -> bool {
    let text = text.replace("${{", "");
    ["{{", "{%", "<%"].iter().any(|mark| text.contains(mark))
        || text
            .split('$')
            .skip(1)
            .any(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase() || "{(".contains(c)))
}
