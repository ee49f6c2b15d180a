//! A plan for the terminal: the meaning first, then the text.

use std::fmt::Write;

use super::{View, edits, name, remark, sign, wall_times, when};
use crate::plan::{JobPlan, Plan, Progress, Section};
use crate::report::lines;
use crate::report::style::{BOLD, DIM, GREEN, RED, YELLOW, paint, printable};

pub fn text(view: &View) -> String {
    let mut out = String::new();
    let gap = |out: &str| if out.is_empty() || out.ends_with("\n\n") { "" } else { "\n" };
    for section in &view.plan.sections {
        let title = format!("{} ({})", paint(BOLD, &section.backend), printable(&section.location));
        if section.changes.is_empty() {
            let _ = writeln!(out, "{title}: up to date");
        } else {
            out += &format!("{}{title}\n", gap(&out));
            section.jobs().iter().for_each(|job| write_job(&mut out, view, section, job));
        }
        for note in &section.notes {
            let _ = writeln!(out, "  {} {}", paint(BOLD, "note:"), printable(note));
        }
        out.extend((!section.changes.is_empty()).then_some('\n'));
    }
    out += &format!("{}{}\n", gap(&out), paint(BOLD, view.summary()));
    if let Some(command) = &view.mend {
        out += &format!("What is there differs from the spec. To mend it, run: {}\n", paint(BOLD, command));
    }
    out
}

fn colour(sign: char) -> anstyle::Style {
    match sign {
        '+' => GREEN,
        '-' => RED,
        '~' => YELLOW,
        _ => DIM,
    }
}

fn write_job(out: &mut String, view: &View, section: &Section, job: &JobPlan) {
    let (sign, (local, converted)) = (sign(job.verb), when(job));
    let converted = converted.map(|time| format!("   ({time})")).unwrap_or_default();
    let meaning = format!("   {local}{converted}   {}", edits(job));
    let title = paint(colour(sign).bold(), format!("{sign} {}", name(job)));
    let _ = writeln!(out, "  {title}{}", printable(meaning.trim_end()));
    if let Some(slots) = job.past_slots {
        let _ = writeln!(out, "    {}", paint(YELLOW, slots.to_string()));
    }
    for (label, runs) in ["before:", "after: "].iter().zip(view.runs(section, job).into_iter().flatten()) {
        let _ = writeln!(out, "    next runs {label} {}", wall_times(runs, ", "));
    }
    for change in &job.changes {
        let is_file =
            change.file().is_some_and(|file| file.ends_with(change.id.rsplit('/').next().unwrap_or("")));
        match remark(change) {
            Some(remark) => _ = writeln!(out, "    {} {}", printable(&change.id), paint(YELLOW, remark)),
            None if !view.lines => {}
            None if is_file || job.changes.len() > 1 => _ = writeln!(out, "    {}", printable(&change.id)),
            None => {}
        }
        for (sign, text) in if view.lines { lines::of(change, &view.jobs) } else { Vec::new() } {
            let line = if sign == '@' { "  …".to_owned() } else { format!("{sign} {text}") };
            let _ = writeln!(out, "      {}", paint(colour(sign), line.trim_end()));
        }
    }
}

/// What a failed apply did and didn't do.
pub fn progress(plan: &Plan, progress: &Progress) -> String {
    if !progress.began() {
        return "Nothing was written.\n".to_owned();
    }
    let mut out = String::new();
    for (title, wanted) in [("Done", true), ("Not done", false)] {
        let mut listed = String::new();
        for (index, section) in plan.sections.iter().enumerate() {
            for change in section.changes.iter().filter(|change| progress.made(index, change) == wanted) {
                let sign = sign(crate::plan::Verb::of(change));
                let _ = write!(listed, "\n  {sign} {}: {}", section.backend, printable(&change.id));
            }
        }
        let _ = writeln!(out, "{title}:{}", if listed.is_empty() { " nothing" } else { &listed });
    }
    out + "Mend the cause and run the command again: it goes on from here.\n"
}
