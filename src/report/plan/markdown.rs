//! A plan for a pull request.

use super::{View, doubtful, edits, name, remark, wall_times, when};
use crate::plan::{JobPlan, Section, Verb};
use crate::report::style::{counted, printable};
use crate::report::table::{Table, escaped, fenced, prose};
use crate::report::{diagnostics, lines};

/// A comment on GitHub holds 65,536 characters. The tables come first, and diffs take what is left.
const ROOM: usize = 60_000;

pub fn markdown(view: &View) -> String {
    let mut head = format!("### schedplan: {}\n\n**{}**\n", escaped(&view.plan.project), view.summary());
    if let Some(command) = &view.mend {
        head +=
            &format!("\nWhat is there differs from the spec. To mend it, run:\n\n{}", fenced("sh", command));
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
        head += &format!("\nThere is no room for the changes on {}.\n", counted(left_out, "more backend"));
    }
    if lacks_lines {
        head += "\nThe lines are too many to show here: `schedplan diff` shows them.\n";
    }
    head + &warnings
}

fn notes(view: &View) -> String {
    const MOST: usize = 20;
    let all: Vec<_> = view.plan.sections.iter().flat_map(|section| &section.notes).collect();
    let paragraph = |note: &&String| format!("\n{}\n", prose(&printable(note)));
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
    let row = |job: &JobPlan| {
        let verb = match job.verb {
            Verb::Add => "add",
            Verb::Change => "change",
            Verb::Remove => "remove",
        };
        let (mut schedule, converted) = when(job);
        schedule.extend(converted.map(|time| format!("\n({time})")));
        schedule.extend(job.past_slots.map(|slots| format!("\n{slots}")));
        let mut what = Vec::from_iter(Some(edits(job)).filter(|it| !it.is_empty()));
        // With the lines, the remarks stand above them.
        if !view.lines {
            what.extend(job.changes.iter().filter_map(|it| Some(format!("{} {}", it.id, remark(it)?))));
        }
        let runs = view.runs(section, job).cloned().or((!view.runs.is_empty()).then(Default::default));
        let [before, after] = runs.map(|both| both.map(|runs| wall_times(&runs, "\n"))).unwrap_or_default();
        [verb.to_owned(), name(job).to_owned(), schedule, what.join("\n"), before, after]
    };
    let header = ["", "Job", "Schedule", "What changes", "Next runs before", "Next runs after"];
    let table =
        header[3..].iter().fold(Table::new(&header, jobs.iter().map(row)), |table, it| table.optional(it));
    let table = table.markdown();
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
        let caption = job.before.as_ref().map(ToString::to_string).unwrap_or_default();
        for change in &job.changes {
            let remark = remark(change).map(|remark| format!(" {remark}")).unwrap_or_default();
            let lines = lines::public(change, &view.jobs, &doubtful, !view.runs.is_empty(), &caption);
            patch += &format!("@@ {}{remark} @@\n{}", change.id, lines::plain(&lines));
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
