//! An audit as text, Markdown and JSON.

mod sarif;

use serde_json::{Value, json};

pub use sarif::sarif;

use super::style::{counted, printable, wall_time};
use super::table::Table;
use super::{Format, diagnostics};
use crate::lint::{Audit, Finding, Listed};
use crate::schedule::Zone;
use crate::scheduler::Starts;

const HEADER: [&str; 4] = ["Where", "Expression", "Runs", "Next"];
/// A longer cell is cut, so that one row doesn't widen them all.
const WIDEST: usize = 100;

fn row(Listed { entry, zone, next, .. }: &Listed, reader: &Zone) -> [String; 4] {
    let mut runs = match &entry.starts {
        Starts::At(cron) => {
            let years = cron.years.as_deref().map_or_else(String::new, |years| match years {
                [one] => format!(" in {one}"),
                [first, .., last] => format!(" in {} from {first} to {last}", counted(years.len(), "year")),
                [] => String::new(),
            });
            let clock = if entry.zone.is_some() { zone.to_string() } else { format!("host's clock, {zone}") };
            format!("{}{years} ({clock})", cut(&cron.schedule.describe(), WIDEST))
        }
        Starts::Otherwise { when, .. } => cut(when, WIDEST),
        Starts::Never(_) => "Never".to_owned(),
        Starts::Refused(_) | Starts::Unknown => "Refused".to_owned(),
    };
    if entry.marker.is_some() {
        runs += ", from a spec";
    }
    let none = || if entry.enabled { "-" } else { "switched off" }.to_owned();
    let next = next.first().map_or_else(none, |run| wall_time(*run, reader));
    [entry.origin(), cut(&entry.expression, WIDEST / 2), runs, next].map(|it| printable(&it).into_owned())
}

fn cut(text: &str, width: usize) -> String {
    let text = text.replace(['\n', '\t'], " ");
    text.char_indices().nth(width).map_or_else(|| text.clone(), |(at, _)| format!("{}…", &text[..at]))
}

/// `3 schedules, 1 finding.`
fn tally(audit: &Audit) -> String {
    let count = |count, noun| if count == 0 { format!("no {noun}s") } else { counted(count, noun) };
    match (audit.schedules.len(), audit.findings.len()) {
        (0, 0) => "Found no schedules.\n".to_owned(),
        (schedules, findings) => {
            format!("Found {}, with {}.\n", count(schedules, "schedule"), count(findings, "finding"))
        }
    }
}

/// As text or Markdown. `reader` is the zone in which next runs are shown.
pub fn drawn(audit: &Audit, reader: &Zone, format: Format) -> String {
    let list = Table::new(&HEADER, audit.schedules.iter().map(|it| row(it, reader))).drawn_or(format, "");
    let gap = if list.is_empty() { "" } else { "\n" };
    let findings = match format {
        Format::Markdown => findings_markdown(&audit.findings),
        _ => findings_text(&audit.findings, true),
    };
    list + gap + &findings + &tally(audit)
}

/// They are errors where they make the command fail, and else warnings.
pub fn findings_text(findings: &[Finding], as_errors: bool) -> String {
    findings
        .iter()
        .map(|it| diagnostics::with_code(&it.diagnostic, as_errors, Some(it.code.as_str())) + "\n\n")
        .collect()
}

pub fn findings_markdown(findings: &[Finding]) -> String {
    let item = |it: &Finding| {
        format!("- {}\n", diagnostics::markdown_item(&format!("`{}`", it.code.as_str()), &it.diagnostic))
    };
    if findings.is_empty() {
        String::new()
    } else {
        format!("### Findings\n\n{}\n", findings.iter().map(item).collect::<String>())
    }
}

pub fn json(audit: &Audit) -> Value {
    let schedule = |Listed { scheduler, entry, zone, next }: &Listed| {
        let (file, line) = entry.span.line().unzip();
        json!({"file": file, "line": line, "scheduler": scheduler.name, "expression": entry.expression, "zone": zone, "next": next})
    };
    let schedules: Value = audit.schedules.iter().map(schedule).collect();
    json!({"version": 1, "schedules": schedules, "findings": findings_json(&audit.findings)})
}

pub fn findings_json(findings: &[Finding]) -> Value {
    let one = |it: &Finding| {
        let (file, line) = it.place();
        json!({"code": it.code.as_str(), "file": file, "line": line, "message": it.diagnostic.message, "help": it.diagnostic.help})
    };
    findings.iter().map(one).collect()
}
