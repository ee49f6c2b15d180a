//! Owning only the `schedule` in a YAML file that somebody wrote.

use std::collections::BTreeSet;

use crate::model::{Code, Diagnostic, Diagnostics, Summary};
use crate::schedule::{Schedule, Timing, Zone};
use crate::scheduler::BackendConfig;
use crate::spec::Job;
use crate::yaml::edit::Document;
use crate::yaml::{self, Map, Node, Value};

const KEY: &str = "schedule";

/// The two comment lines that stand above an attached schedule.
pub fn note(config: &BackendConfig, job: &Job, caption: &str) -> String {
    let marker = config.marker(Some(&job.name)).attached();
    yaml::comment(&format!("{marker} (only the schedule is generated: edit it in the spec)\n{caption}"))
}

/// A resource's text: the note, and the schedule in schedplan's own spelling.
pub fn text(note: &str, schedule: Option<&Node>) -> String {
    let entry = |schedule: &Node| yaml::emit(&Map::new().with(KEY, as_text(schedule)).into());
    format!("{note}{}", schedule.map(entry).unwrap_or_default())
}

/// The note and the schedule of a [`text`].
pub fn parts(text: &str) -> Result<(String, Node), Diagnostic> {
    let document = Document::read("", Some(text))?;
    let note = document.note().map(|note| note.text).unwrap_or_default();
    Ok((note, document.root().get(KEY).cloned().unwrap_or_default()))
}

/// When a [`text`] runs that has no note yet. A scheduler that is told no zone keeps UTC.
pub fn summary(text: &str) -> Option<Summary> {
    let document = Document::read("", Some(text)).ok().filter(|it| it.note().is_none())?;
    let entries = document.root().get(KEY)?.items();
    // Each is an expression alone, or a map with one.
    let crons = entries.iter().map(|entry| entry.get("cron").unwrap_or(entry).text());
    let crons: Vec<_> = crons.collect::<Option<_>>()?;
    let zones = entries.iter().map(|entry| entry.get("timezone").or(document.root().get("timeZone")));
    let mut zones: BTreeSet<_> = zones.map(|zone| zone.and_then(Node::text).unwrap_or("UTC")).collect();
    let zone = Zone::named(zones.pop_first().filter(|_| zones.is_empty())?)?;
    Some(Timing::new(Schedule::parse(&crons).ok()?, zone).summary())
}

/// `takes` is what the scheduler can be told.
pub fn needs_gate(config: &BackendConfig, job: &Job, takes: &str) -> Diagnostic {
    let message = format!(
        "job `{}` is attached on `{}`, but its schedule can't be said in {takes} without a gate",
        job.name, config.name
    );
    let help = "a gate is part of the command: replace `attach` with a `command`, or choose a schedule that \
        `schedplan explain` shows to be exact";
    Diagnostic::error(message, help).at(job.span_of(KEY))
}

/// Warns of each option in the job's override that isn't among those `used`.
pub fn warn_of_options(config: &BackendConfig, job: &Job, used: &[&str], diagnostics: &mut Diagnostics) {
    for entry in job.origin.options.iter().filter(|it| !used.contains(&it.name()) && !it.value.is_null()) {
        let (name, backend, key) = (&job.name, &config.name, entry.name());
        let message = format!("job `{name}` is attached on `{backend}`, so its `{key}` has no effect");
        let help = "set it in the attached file, and remove it here";
        diagnostics.push(Diagnostic::warning(Code::AttachIgnores, message, help).at(&entry.key.span));
    }
}

/// A node in block style whose scalars are all text, so that quotes make no difference.
fn as_text(node: &Node) -> Node {
    match &node.value {
        Value::List(items) => Node::list(items.iter().map(as_text)),
        Value::Map(map) => map.iter().map(|it| (it.name(), as_text(&it.value))).collect::<Map>().into(),
        _ => node.text().map(Node::from).unwrap_or_default(),
    }
}
