//! What `import` has read, and what it makes of it.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::style::{BOLD, paint, printable};
use super::table::Table;
use super::{Format, audit};
use crate::import::{Draft, Imported};
use crate::lint::Finding;
use crate::scheduler::Remark;
use crate::yaml::indent;

/// The jobs, their secrets, what will differ, what is left, and what is wrong with the sources.
pub fn drawn(draft: &Draft, findings: &[Finding], format: Format) -> String {
    let job = |job: &Imported| {
        let when = format!("{} {}", job.timing.pattern.texts().join("; "), job.timing.zone);
        let backend = format!("{}{}", job.backend, if job.is_attached() { " (attached)" } else { "" });
        vec![job.name.to_string(), when, backend, job.from.clone()]
    };
    let command = |job: &Imported| Some(vec![job.name.to_string(), job.command()?.to_owned()]);
    let remark = |it: &Remark| vec![it.from.clone(), it.text.clone()];
    let own_notes =
        draft.jobs.iter().flat_map(|job| job.notes.iter().map(|it| vec![job.name.to_string(), it.clone()]));

    let mut out = String::new();
    let mut part = |title: &str, header: &[&str], mut rows: Vec<Vec<String>>| {
        rows.dedup();
        rows.iter_mut().flatten().for_each(|cell| *cell = printable(cell).into_owned());
        out += &match (format, title) {
            _ if rows.is_empty() => return,
            (_, "") => Table::new(header, rows).drawn_or(format, ""),
            (Format::Markdown, _) => format!("### {title}\n\n{}", Table::new(header, rows).markdown()),
            _ => format!("{}\n{}", paint(BOLD, title), indent(&Table::new(&[], rows).text(), 2)),
        };
        out.push('\n');
    };
    part("", &["Job", "Schedule", "Backend", "From"], draft.jobs.iter().map(job).collect());
    let title = "Commands: before you commit the spec, check that none holds a password";
    part(title, &["Job", "Command"], draft.jobs.iter().filter_map(command).collect());
    let title = "Secrets, and values that may be: import saves them on this machine";
    part(title, &["Name", "Where", "Origin"], secrets(draft, false));
    part("Secrets: give each its value before you adopt", &["Name", "Where", "Origin"], secrets(draft, true));
    part("Notes", &["About", "Note"], draft.notes.iter().map(remark).chain(own_notes).collect());
    part("Left as it is", &["Where", "Why"], draft.left.iter().map(remark).collect());
    match format {
        _ if findings.is_empty() => out,
        Format::Markdown => out + &audit::findings_markdown(findings),
        _ => {
            let advice = ": each job keeps the times that it has today, so mend these in the spec";
            let title = format!("Findings{}", if draft.jobs.is_empty() { "" } else { advice });
            format!("{out}{}\n{}", paint(BOLD, title), audit::findings_text(findings, false))
        }
    }
}

/// A row for each secret in each place, of the jobs that wait for their values or of those that don't.
fn secrets(draft: &Draft, need_values: bool) -> Vec<Vec<String>> {
    let (mut rows, mut seen) = (Vec::new(), HashSet::new());
    for job in draft.jobs.iter().filter(|job| draft.needs_values(job) == need_values) {
        let place =
            draft.env_file(job).map_or_else(|| format!("on {}", job.backend), |file| format!("in {file}"));
        for (name, was) in job.secrets.iter().filter(|(name, _)| seen.insert((name, place.clone()))) {
            rows.push(vec![name.clone(), place.clone(), format!("was {was}, {}", job.from)]);
        }
    }
    rows
}

pub fn json(draft: &Draft, findings: &[Finding], file: &str, written: bool) -> Value {
    let job = |job: &Imported| {
        let secrets: Vec<_> = job.secrets.iter().map(|(name, _)| name).collect();
        json!({
            "name": job.name, "schedule": job.timing.pattern, "timezone": job.timing.zone, "backend": job.backend,
            "attached": job.is_attached(), "from": job.from, "secrets": secrets, "env_file": draft.env_file(job),
            "command": job.command(), "needs_values": draft.needs_values(job), "notes": job.notes,
        })
    };
    let remarks =
        |all: &[Remark]| all.iter().map(|it| json!({"from": it.from, "text": it.text})).collect::<Vec<_>>();
    json!({
        "version": 1, "file": file, "written": written, "project": draft.project,
        "jobs": draft.jobs.iter().map(job).collect::<Vec<_>>(), "notes": remarks(&draft.notes), "left": remarks(&draft.left),
        "findings": audit::findings_json(findings),
    })
}
