//! Owning `on.schedule` in a hand-written workflow.

use anyhow::{Context, Result};

use super::read::schedule;
use super::wakes::Wakes;
use crate::kit::attached;
use crate::model::{Change, Diagnostic, Diagnostics, Marker, Resource};
use crate::scheduler::BackendConfig;
use crate::spec::Job;
use crate::sys::fs;
use crate::yaml::edit::{Document, Edit, ListEdit, Step};
use crate::yaml::{self, Form, Node};

const ON: &str = "on";
const SCHEDULE: &str = "schedule";
const CRON: &str = "cron";

/// The text of an attached job's resource.
pub(super) fn wanted(
    config: &BackendConfig,
    job: &Job,
    wakes: &Wakes,
    diagnostics: &mut Diagnostics,
) -> String {
    if !wakes.translation.exact {
        let takes = if wakes.clock == job.timing.zone { "cron" } else { "UTC" };
        diagnostics.push(attached::needs_gate(config, job, takes));
    }
    attached::warn_of_options(config, job, &["attach", "clock"], diagnostics);
    attached::text(&attached::note(config, job, &wakes.summary(job).to_string()), wakes.entries(job).as_ref())
}

/// What stands in a workflow in place of `wanted`, which is None once the job is gone.
pub(super) fn held(name: &str, text: &str, wanted: Option<&str>) -> Result<String, Diagnostic> {
    let document = Document::read(name, Some(text))?;
    if events(name, &document)?.as_map().is_some() {
        document.check_list(&[Step::Key(ON)], SCHEDULE)?;
    }
    if let Some(wanted) = wanted {
        check_conditions(&document, &attached::parts(wanted)?.1)?;
    }
    let note = document.note().filter(|note| note.marker.attached).map(|note| note.text);
    Ok(attached::text(&note.unwrap_or_default(), schedule(&document)))
}

/// A step under `if: github.event.schedule == '0 7 * * *'` would never run again once that entry is replaced.
fn check_conditions(workflow: &Document, entries: &Node) -> Result<(), Diagnostic> {
    fn crons(entries: &Node) -> impl Iterator<Item = (&Node, &str)> {
        entries.items().iter().filter_map(|entry| Some((entry, entry.get(CRON)?.text()?)))
    }
    let new: Vec<_> = crons(entries).map(|(_, cron)| cron).collect();
    let rest = workflow.root().as_map().map(|keys| Node::from(keys.filter(|entry| entry.name() != ON)));
    let rest = rest.unwrap_or_default().to_json().to_string();
    if new.is_empty() || !rest.contains("event.schedule") {
        return Ok(());
    }
    for (entry, old) in schedule(workflow).into_iter().flat_map(crons).filter(|(_, old)| !new.contains(old)) {
        // In single quotes, or in double ones as JSON writes them.
        if rest.contains(&format!("'{old}'")) || rest.contains(&format!("\\\"{old}\\\"")) {
            let message =
                format!("the workflow tests `github.event.schedule` for `{old}`, which would be replaced");
            let help = format!("change that test first; the new schedule is `{}`", new.join("` and `"));
            return Err(Diagnostic::error(message, help).at(&entry.span).unquoted());
        }
    }
    Ok(())
}

/// A change to a schedule, as a change to its whole file.
pub(super) fn edited(change: &Change) -> Result<Change> {
    let (name, file) = (&change.id, change.file().cloned());
    let text = file.as_deref().map(fs::read_verbatim).transpose()?.flatten();
    let text = text.with_context(|| format!("{name} is gone"))?;
    let wanted = change.after.as_ref().map(|after| attached::parts(&after.text)).transpose()?;
    let (note, entries) = wanted.unwrap_or_default();
    let text = rewritten(name, handed_over(text), &note, entries.items())?;
    Ok(Change { after: Some(Resource::new(name, change.job.as_ref(), file, text)), ..change.clone() })
}

/// The value of `on`, if it is in one of the forms that GitHub takes.
fn events<'a>(name: &str, workflow: &'a Document) -> Result<&'a Node, Diagnostic> {
    let Some(entry) = workflow.root().as_map().and_then(|keys| keys.entry(ON)) else {
        let help = "add `on: workflow_dispatch`; a YAML 1.1 tool may have rewritten `on` as `true`";
        return Err(Diagnostic::error(format!("{name} has no `on`"), help));
    };
    let events = &entry.value;
    let is_words = events.items().iter().all(|event| event.text().is_some());
    if events.form == Form::Alias || !(is_words || events.as_map().is_some()) {
        let help = "write out an event, a list of events, or a map of them";
        return Err(Diagnostic::error("`on` can't take a schedule in this form", help).at(&entry.key.span));
    }
    Ok(events)
}

/// A workflow that schedplan wrote becomes the user's: it loses its banner and its caption.
fn handed_over(text: String) -> String {
    if Marker::find(&text).is_none_or(|marker| marker.attached) {
        return text;
    }
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    let is_caption =
        |pair: &[&str]| matches!(pair, [a, b] if a.starts_with("  # ") && b.trim_end() == "  schedule:");
    let banner = lines.iter().position(|line| Marker::parse(line).is_some());
    for index in lines.windows(2).position(is_caption).into_iter().chain(banner) {
        lines[index] = "";
    }
    lines.concat()
}

/// A workflow with these entries under this note. With neither, it is as it was before it had a schedule.
fn rewritten(name: &str, mut text: String, note: &str, entries: &[Node]) -> Result<String, Diagnostic> {
    let mut step = |plan: &dyn Fn(&Document, &Node) -> Option<Edit>| {
        let document = Document::read(name, Some(&text))?;
        if let Some(edit) = plan(&document, events(name, &document)?) {
            text = document.edited(&[edit])?;
        }
        Ok::<_, Diagnostic>(())
    };
    let on = || vec![Step::Key(ON)];
    step(&|document, _| Some(Edit::Uncomment(document.note()?.range)))?;
    step(&|_, events| match events.as_map() {
        None if !entries.is_empty() => {
            let words = events
                .items()
                .iter()
                .filter_map(Node::text)
                .chain(events.items().is_empty().then_some(SCHEDULE));
            Some(Edit::Expand { key: ON, words: words.map(str::to_owned).collect() })
        }
        // GitHub refuses a workflow with no event.
        Some(events) if entries.is_empty() && events.iter().all(|event| event.name() == SCHEDULE) => {
            Some(Edit::Set {
                map: on(),
                key: "workflow_dispatch",
                value: Node::default(),
                comment: String::new(),
            })
        }
        _ => None,
    })?;
    step(&|document, events| {
        events.as_map()?;
        let notes = std::iter::once(note).chain(std::iter::repeat(""));
        let old = schedule(document).map(|old| document.items(old)).unwrap_or_default();
        let mut items = notes.zip(entries).enumerate().map(|(at, (note, entry))| {
            let theirs = old.get(at).and_then(|old| old.comment_beside(CRON)).unwrap_or("");
            let entry = yaml::emit(&Node::list([entry.clone()])).replacen('\n', &format!("{theirs}\n"), 1);
            format!("{note}{entry}")
        });
        let changes = (0..old.len()).map(|at| (at, items.next())).collect();
        let additions = items.collect();
        Some(Edit::List(ListEdit {
            map: on(),
            key: SCHEDULE,
            changes,
            additions,
            spaced: false,
            never_empty: true,
        }))
    })?;
    if entries.is_empty() {
        step(&|_, _| Some(Edit::Collapse { key: ON }))?;
        step(&|_, _| Some(Edit::Comment { key: ON, comment: note.to_owned() }))?;
    }
    Ok(text)
}
