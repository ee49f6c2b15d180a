//! `was` and `stage`: the names that things had before, and the stage that a backend serves.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Job, Spec};
use crate::model::{Diagnostics, Lineage, Name};
use crate::yaml::{Map, Node};

/// The runner looks under each combination of a project's, a backend's and a job's names.
const MOST_NAMES: usize = 8;

/// Gives each backend and job its lineage, and checks that no two of them claim one name.
pub(super) fn read(spec: &mut Spec, top: &Map, included: &[Map], diagnostics: &mut Diagnostics) {
    let own = HashMap::from([(&*spec.project, None)]);
    let project_was = Names { what: "project", taken: own }.claim(&spec.project, top, diagnostics);
    spec.is_new = top.get("was").is_some_and(|node| node.items().is_empty());
    let mut backends = former_names("backend", &top.map("backends"), diagnostics);
    let files = || std::iter::once(top).chain(included);
    let jobs = files().filter_map(|file| file.get("jobs")).flat_map(Node::entries).cloned().collect();
    let jobs = former_names("job", &jobs, diagnostics);
    files().for_each(|file| refuse_misplaced(file, diagnostics));

    for backend in &mut spec.backends {
        let stage = backend.options.get("stage");
        backend.lineage = Lineage {
            stage: stage.and_then(|node| node.parsed(|text| Name::parse(text.trim()), diagnostics)),
            project_was: project_was.clone(),
            backend_was: backends.remove(&*backend.name).unwrap_or_default(),
            job_was: Vec::new(),
        };
        for job in &mut backend.jobs {
            let job_was = jobs.get(&*job.name).cloned().unwrap_or_default();
            let lineage = Lineage { job_was, ..backend.lineage.clone() };
            if lineage != Lineage::default() {
                let job = Arc::make_mut(job);
                job.lineage = lineage;
                name_lock(job, &spec.project, diagnostics);
            }
        }
    }
    refuse_shared_logs(spec, diagnostics);
}

/// What each of the backends or jobs says that it was.
fn former_names(what: &'static str, all: &Map, diagnostics: &mut Diagnostics) -> HashMap<String, Vec<Name>> {
    let mut names = Names { what, taken: all.iter().map(|entry| (entry.name(), None)).collect() };
    let renamed = all.iter().filter(|entry| entry.value.get("was").is_some());
    renamed
        .filter_map(|it| {
            Some((it.name().to_owned(), names.claim(it.name(), it.value.as_map()?, diagnostics)))
        })
        .collect()
}

/// The names of one kind of thing.
struct Names<'a> {
    what: &'static str,
    /// For a former name, whose it is.
    taken: HashMap<&'a str, Option<&'a str>>,
}

impl<'a> Names<'a> {
    fn claim(&mut self, owner: &'a str, keys: &'a Map, diagnostics: &mut Diagnostics) -> Vec<Name> {
        let (what, mut names) = (self.what, Vec::new());
        for node in keys.items("was") {
            let Some(text) = node.text().map(str::trim) else { continue };
            let Some(name) = diagnostics.take(Name::parse(text), &node.span) else { continue };
            let (message, help) = match self.taken.get(text) {
                _ if names.len() == MOST_NAMES => (
                    format!("`was` takes up to {MOST_NAMES} names"),
                    "keep the first, and the one that was last applied",
                ),
                None => {
                    self.taken.insert(text, Some(owner));
                    names.push(name);
                    continue;
                }
                Some(None) if text == owner => (
                    format!("{what} `{owner}` has its own name in `was`"),
                    "give the name that it had before",
                ),
                Some(None) => (
                    format!("{what} `{owner}` was `{text}`, but the spec still has a {what} `{text}`"),
                    "a name can be used again once the rename is applied and its `was` is removed; to swap two names, go through a third",
                ),
                Some(Some(heir)) => (
                    format!("`{text}` is already in the `was` of {what} `{heir}`"),
                    "only one can take over from it: remove the other",
                ),
            };
            diagnostics.error(&node.span, message, help);
        }
        names
    }
}

/// A job has one past, whichever backend runs it.
fn refuse_misplaced(top: &Map, diagnostics: &mut Diagnostics) {
    let (defaults, jobs) = (top.map("defaults"), top.map("jobs"));
    let layers = jobs.iter().filter_map(|job| job.value.as_map()).chain([&defaults]);
    let overrides = layers.filter_map(|keys| keys.get("overrides")).flat_map(Node::entries);
    for keys in overrides.filter_map(|entry| entry.value.as_map()).chain([&defaults]) {
        if let Some(entry) = keys.entry("was") {
            let help = "put it on the job or backend that was renamed, or for the project, beside `project`";
            diagnostics.error(&entry.key.span, "`was` can't be set in `defaults` or an override", help);
        }
    }
}

/// A lock keeps its name through a rename, so that hosts with the old spec still share it.
fn name_lock(job: &mut Job, project: &Name, diagnostics: &mut Diagnostics) {
    let (given, span) = (job.origin.keys.map("lock").get("name").is_some(), job.span_of("lock").clone());
    let Some(lock) = &mut job.lock else { return };
    let was_valid = lock.check_name().is_ok();
    lock.name =
        if given { job.lineage.staged(&lock.name) } else { job.lineage.lasting_name(project, &job.name) };
    if was_valid {
        diagnostics.take(lock.check_name(), &span);
    }
}

/// Two stages that install on this machine would mix their output in one `log.path`.
fn refuse_shared_logs(spec: &Spec, diagnostics: &mut Diagnostics) {
    let mut first = HashMap::new();
    for (backend, job) in spec.jobs_by_backend().filter(|(it, _)| it.options.get("path").is_none()) {
        let Some(path) = job.log.path.as_deref().filter(|path| !path.starts_with("/dev/")) else {
            continue;
        };
        let root = backend.options.text("root").filter(|_| !path.starts_with(['/', '~']));
        let other = *first.entry((&job.name, root, path)).or_insert(backend);
        if other.lineage.stage != backend.lineage.stage {
            let (name, one, other) = (&job.name, &backend.name, &other.name);
            let message =
                format!("job `{name}` has one log on `{other}` and `{one}`, which differ in `stage`");
            let help = format!("give one its own, with `overrides: {{{one}: {{log: {{path: FILE}}}}}}`");
            diagnostics.error(job.span_of("log"), message, help);
        }
    }
}
