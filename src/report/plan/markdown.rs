//! A plan for a pull request.

use std::fmt::Write;

use super::{Runs, View, doubtful, edits, name, remark, when};
use crate::plan::{JobPlan, Section, Verb};
use crate::report::style::{counted, printable, wall_time};
use crate::report::table::{self, escaped, fenced};
use crate::report::{diagnostics, lines};

/// A comment on GitHub holds 65,536 characters. The tables come first, and diffs take what is left.
const ROOM: usize = 60_000;

pub fn markdown(view: &View) -> String {
    let mut head = format!("### schedplan: {}\n\n**{}**\n", escaped(&view.plan.project), view.summary());
    if let Some(command) = &view.mend {
        let _ = write!(
            head,
            "\nWhat is there differs from the spec. To mend it, run:\n\n{}",
            fenced("sh", command)
        );
    }
    let warnings =
        fitted(&(notes(view) + &diagnostics::markdown(view.warnings)), ROOM / 4).unwrap_or_default();
    let changed: Vec<_> = view.plan.sections.iter().filter(|section| !section.changes.is_empty()).collect();
    let (mut room, mut parts) = (ROOM.saturating_sub(head.len() + warnings.len()), Vec::new());
    for section in &changed {
        let jobs = section.jobs();
        let Some(table) = fitted(&overview(view, section, &jobs), room) else { break };
        room = room.saturating_sub(table.len());
        parts.push((table, jobs));
    }
    let (left_out, mut lacks_lines) = (changed.len() - parts.len(), false);
    for (table, jobs) in parts {
        head += &table;
        let details = if view.lines { details(view, &jobs) } else { String::new() };
        match room.checked_sub(details.len()) {
            Some(left) => (room, head) = (left, head + &details),
            None => lacks_lines = true,
        }
    }
    if left_out > 0 {
        let _ =
            write!(head, "\nThere is no room for the changes on {}.\n", counted(left_out, "more backend"));
    }
    if lacks_lines {
        head += "\nThe lines are too many to show here: `schedplan diff` shows them.\n";
    }
    head + &warnings
}

fn notes(view: &View) -> String {
    const MOST: usize = 20;
    let all: Vec<_> = view.plan.sections.iter().flat_map(|section| &section.notes).collect();
    // Odd pieces stand between backticks, and are code already.
    let piece =
        |(at, text): (usize, &str)| if at % 2 == 0 { escaped(text).to_string() } else { format!("`{text}`") };
    let paragraph = |note: &&String| {
        format!("\n{}\n", printable(note).split('`').enumerate().map(piece).collect::<String>())
    };
    let more = (all.len() > MOST).then(|| format!("\nAnd {} more notes.\n", all.len() - MOST));
    all.iter().take(MOST).map(paragraph).chain(more).collect()
}

/// A table or a list with as many of its lines as there is room for. None if that is not even its title.
fn fitted(text: &str, room: usize) -> Option<String> {
    const TITLE_LINES: usize = 5;
    let (mut lines, mut out) = (text.split_inclusive('\n').peekable(), String::new());
    while let Some(line) = lines.next_if(|line| out.len() + line.len() <= room) {
        out += line;
    }
    match lines.count() {
        0 => Some(out),
        more => (out.lines().count() >= TITLE_LINES).then(|| format!("{out}\nAnd {more} more.\n")),
    }
}

fn overview(view: &View, section: &Section, jobs: &[JobPlan]) -> String {
    let times = |runs: &Runs| {
        runs.iter().map(|(instant, zone)| wall_time(*instant, zone)).collect::<Vec<_>>().join("\n")
    };
    let what = |job: &JobPlan| {
        // With the lines, the remarks stand above them.
        let remarks = job
            .changes
            .iter()
            .filter(|_| !view.lines)
            .filter_map(|it| Some(format!("{} {}", it.id, remark(it)?)));
        Some(edits(job)).filter(|it| !it.is_empty()).into_iter().chain(remarks).collect::<Vec<_>>().join("\n")
    };
    let has_edits = jobs.iter().any(|job| !what(job).is_empty());
    let row = |job: &JobPlan| {
        let verb = match job.verb {
            Verb::Add => "add",
            Verb::Change => "change",
            Verb::Remove => "remove",
        };
        let (local, converted) = when(job);
        let mut cells = vec![
            verb.to_owned(),
            name(job).to_owned(),
            local
                + &converted.map(|time| format!("\n({time})")).unwrap_or_default()
                + &job.past_slots.map(|slots| format!("\n{slots}")).unwrap_or_default(),
        ];
        cells.extend(has_edits.then(|| what(job)));
        if !view.runs.is_empty() {
            let runs = view.runs(section, job).map(|both| both.each_ref().map(times)).unwrap_or_default();
            cells.extend(runs.map(|cell| if cell.is_empty() { "none".to_owned() } else { cell }));
        }
        cells
    };
    let mut header = vec!["", "Job", "Schedule"];
    header.extend(has_edits.then_some("What changes"));
    header.extend(["Next runs before", "Next runs after"].iter().filter(|_| !view.runs.is_empty()));
    let table = table::markdown(&header, &jobs.iter().map(row).collect::<Vec<_>>());
    format!("\n#### {} ({})\n\n{table}", escaped(&section.backend), escaped(&section.location))
}

fn details(view: &View, jobs: &[JobPlan]) -> String {
    let mut patch = String::new();
    for job in jobs {
        // Lines past the room for a comment won't be shown.
        if patch.len() > ROOM {
            break;
        }
        let doubtful = doubtful::redactor(
            view.jobs.iter().copied().filter(|it| job.job.is_none_or(|name| it.name == *name)),
        );
        for change in &job.changes {
            let remark = remark(change).map(|remark| format!(" {remark}")).unwrap_or_default();
            let _ = write!(
                patch,
                "@@ {}{remark} @@\n{}",
                change.id,
                lines::plain(&lines::public(change, &doubtful, !view.runs.is_empty()))
            );
        }
    }
    format!("\n<details><summary>The lines that change</summary>\n\n{}\n</details>\n", fenced("diff", &patch))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_that_dont_fit_are_counted() {
        const TITLE: &str = "\n#### a\n\n| Job |\n|---|\n";
        let table = format!("{TITLE}| 1 |\n| 2 |\n| 3 |\n");
        assert_eq!(fitted(&table, table.len()), Some(table.clone()));
        assert_eq!(fitted(&table, TITLE.len() + 6).unwrap(), format!("{TITLE}| 1 |\n\nAnd 2 more.\n"));
        assert_eq!(fitted(&table, 0), None);
    }
}
