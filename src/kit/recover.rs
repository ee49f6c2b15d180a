//! What schedplan itself wrote, read back for a spec that was lost.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::{caption, words};
use crate::kit::inline::FORCE_VARIABLE;
use crate::model::{Marker, Name};
use crate::runner::JobFile;
use crate::schedule::{Calendar, Schedule, Timing};
use crate::scheduler::{Adoption, Candidate, Remark, Target, one_or_list};
use crate::spec::{Action, Job, Log, Pings, piped_command};
use crate::sys::fs;
use crate::yaml::edit::Document;
use crate::yaml::{Map, Node};

const RESTORE: &str =
    "schedplan wrote it, and it doesn't say all that its spec did; restore the spec from git";

/// Takes a local scheduler's job from its job file, if it has one.
pub fn job_file(
    adoption: &Adoption,
    owner: &Marker,
    from: &str,
    target: &Target,
) -> Result<Option<Candidate>> {
    let Some(name) = &owner.job else { return Ok(None) };
    let (host, names) = (adoption.host, Path::new(&*owner.project).join(&*owner.backend));
    let export = target.config(host, adoption.dir).path();
    let folder = match &export {
        Some(path) if path.is_dir() => path.join("jobs").join(names),
        Some(path) => path.with_file_name("jobs").join(names),
        None if target.options.get("user").is_some() => {
            JobFile::system_folder(host, &owner.project).join(&*owner.backend)
        }
        None => JobFile::live_folder(host, &owner.project, &owner.backend)?,
    };
    let path: PathBuf = folder.join(format!("{name}.json"));
    let Some(file) = fs::read_text(&path)?.map(|_| JobFile::read(&path)).transpose()? else {
        return Ok(None);
    };

    // A job file has the dates of a calendar of the user's own, and not the keys that gave them.
    if file.job.timing.filter.calendar.as_ref().is_some_and(|it| Calendar::bundled(&it.name, &[]).is_err()) {
        return Ok(None);
    }

    let mut job = Candidate::new(from.to_owned(), name, file.job.timing.clone(), target.clone());
    job.own(Some(owner.clone()));
    job.elsewhere = export.is_none() && file.root != adoption.dir;
    if export.is_some() || job.elsewhere {
        job.target.options.set("root", &*file.root.to_string_lossy());
    }
    job.keys = keys(&file.job)?;
    restore_names(&mut job, &file);
    if let Some(calendar) = &file.job.timing.filter.calendar {
        job.keys.set("calendar", calendar.name.as_str());
    }
    job.option("env_file", file.env_file.unwrap_or_default());
    Ok(Some(job))
}

/// Writes a job file's lineage as the keys `was` and `stage`. The project's `was` is left to the spec's writer.
fn restore_names(job: &mut Candidate, file: &JobFile) {
    let lineage = &file.job.lineage;
    job.keys = Map::new().with_some("was", former_names(&lineage.job_was)).overlaid(&job.keys);
    let options = std::mem::take(&mut job.target.options);
    job.target.options = options
        .with_some("was", former_names(&lineage.backend_was))
        .with_some("stage", lineage.stage.as_deref());
    if let Some(lock) = &file.job.lock {
        // Reading the spec puts the stage before a name that is given.
        let given = (lock.name != lineage.lasting_name(&file.project, &file.job.name))
            .then(|| lock.name.strip_prefix(&lineage.staged("")).unwrap_or(&lock.name));
        job.keys.set("lock", job.keys.map("lock").filter(|it| it.name() != "name").with_some("name", given));
    }
    job.lineage = Some(lineage.clone());
}

/// The value of `was`.
pub fn former_names(names: &[Name]) -> Option<Node> {
    (!names.is_empty()).then(|| one_or_list(&Vec::from_iter(names.iter().map(Name::to_string))))
}

/// Takes a job with a marker if it can be read back, and else leaves it.
pub fn take(adoption: &mut Adoption, job: Option<Candidate>, owner: Marker, from: &str) {
    match job {
        Some(job) => adoption.take(job),
        None => adoption.candidates.left.push(Remark { owner: Some(owner), ..Remark::new(from, RESTORE) }),
    }
}

/// Takes a hosted job that has its scheduler's expressions for a timing. `text` holds its caption.
pub fn script(adoption: &mut Adoption, job: Candidate, text: &str, script: &str) {
    let Some(owner) = job.owner.clone() else { return };
    let from = job.from.clone();
    take(adoption, unwrapped(job, text, script), owner, &from);
}

/// The job with its own timing, and with the gate taken off its command.
fn unwrapped(mut job: Candidate, text: &str, script: &str) -> Option<Candidate> {
    let script = script.strip_prefix("set -e\n").unwrap_or(script);
    let guard = script.split_once("\nfi\n").filter(|(guard, _)| guard.contains(FORCE_VARIABLE));
    let (guard, command) = guard.unwrap_or(("", script));
    let has_more =
        ["sp_except", "no run before", "no run after", "sp_day=", "sleep ", "sp_send", "export PATH="]
            .iter()
            .any(|sign| guard.contains(sign));
    if has_more || script.contains("sp_before") || command.starts_with("echo schedplan: ") {
        return None;
    }
    job.timing = if guard.is_empty() { in_own_zone(job.timing, text) } else { caption::timing(text)? };
    if job.options.get("attach").is_none() {
        let (command, shell) = piped_command(command).unwrap_or((command.to_owned(), None));
        job.set("command", command.trim_end());
        job.set("shell", shell.unwrap_or_default());
    }
    Some(job)
}

/// An exact timing, back in the zone that its caption names.
pub fn in_own_zone(timing: Timing, text: &str) -> Timing {
    let restated = caption::timing(text).and_then(|Timing { zone, .. }| {
        Some(Timing::new(Schedule::parse(&timing.restate(&zone)?).ok()?, zone))
    });
    restated.unwrap_or(timing)
}

/// A job's keys as a spec writes them, less its schedule, its zone and what is by default.
fn keys(job: &Job) -> Result<Map> {
    let stored = Document::read("the job file", Some(&serde_json::to_string(job)?))?
        .root()
        .as_map()
        .cloned()
        .unwrap_or_default();
    let mut keys = Map::new();
    for entry in stored.iter() {
        let (name, value) = (entry.name(), in_block_style(&entry.value));
        match (name, &job.action) {
            ("name" | "lineage" | "pipefail", _) => {}
            ("program", _) => keys.set("command", value),
            ("timing", _) => {
                keys = keys.overlaid(&entry.value.as_map().map(|it| it.map("filter")).unwrap_or_default())
            }
            ("enabled", _) if job.enabled => {}
            ("action", Some(Action::Command(_) | Action::Http(_))) => {
                keys = keys.overlaid(&value.to_map());
            }
            ("shell", _) => {
                // A shell that is written with its flags gets no `pipefail`.
                let written = job.shell_words().len() - usize::from(job.pipefail);
                let words = job
                    .shell_words()
                    .into_iter()
                    .take(written)
                    .enumerate()
                    .map(|(index, it)| words::word(index, it));
                keys.set(name, words.collect::<Vec<_>>().join(" "));
            }
            ("notify", _) => {
                let notify = &job.notify;
                let on_failure = Map::new()
                    .with_some("command", notify.command.as_ref())
                    .with_some("webhook_env", notify.webhook_env.as_ref());
                let on_failure =
                    Map::new().with_some("on_failure", (!on_failure.is_empty()).then_some(on_failure));
                keys.set(
                    name,
                    on_failure
                        .with_some("heartbeat_env", notify.heartbeat_env.as_ref())
                        .with_some("heartbeat_slug", notify.heartbeat_slug.as_ref().map(|_| true))
                        .with_some(
                            "heartbeat_pings",
                            (notify.heartbeat_pings == Pings::Success).then_some("success"),
                        ),
                );
            }
            ("log", _) => {
                let usual = json!(Log::default());
                let given = value.as_map().map(|map| map.filter(|it| usual[it.name()] != it.value.to_json()));
                keys.set(name, given.unwrap_or_default());
            }
            _ => keys.set(name, value),
        }
    }
    Ok(keys)
}

fn in_block_style(node: &Node) -> Node {
    let entries = node.as_map().map(|map| map.iter().map(|it| (it.name(), in_block_style(&it.value))));
    entries.map_or_else(|| node.clone(), |entries| entries.collect::<Map>().into())
}
