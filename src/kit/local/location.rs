//! Where a hand-written command runs. The same command in another folder is another job.

use std::path::Path;

use crate::model::script::{self, Script};
use crate::scheduler::BackendConfig;
use crate::spec::Job;
use crate::sys::fs;
use crate::yaml::Map;

/// Programs that run their arguments on another machine, or in another file system.
const ELSEWHERE: [&str; 8] =
    ["ssh", "docker", "docker-compose", "podman", "kubectl", "chroot", "lxc", "lxc-attach"];

/// What a scheduler gives a hand-written command.
#[derive(Default)]
pub struct Start<'a> {
    /// The folder, if it isn't the scheduler's usual one. It may begin with `~`.
    pub folder: Option<&'a str>,
    pub variables: Map,
}

/// Whether a job's `command`, after the text `before`, runs in the job's folder or names no other.
pub(super) fn is_the_jobs(
    config: &BackendConfig,
    job: &Job,
    start: &Start,
    before: &str,
    command: &str,
) -> bool {
    let last = before.rsplit([';', '&', '|']).next().unwrap_or("");
    if last.split([' ', '(']).any(|word| ELSEWHERE.contains(&word.rsplit('/').next().unwrap_or(word))) {
        return false;
    }
    let mut steps: Vec<String> = start.folder.map(str::to_owned).into_iter().collect();
    steps.extend(changes_of_folder(before));
    // In `/srv/other/bin/rails`, the job's `bin/rails` is another folder's.
    if before.ends_with('/') && command.split(' ').next().is_some_and(|program| program.contains('/')) {
        steps.extend(before.rsplit([' ', ';', '&', '(', '\'']).next().map(|it| it.replace('"', "")));
    }
    if steps.is_empty() {
        return true;
    }
    let step = |from: &Path, path: &str| match path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => config.resolve(&format!("~/.{rest}")),
        _ => fs::join(from, path),
    };
    let root = step(&config.dir, config.options.text("root").map_or(".", str::trim));
    let own = step(&root, job.workdir.as_deref().unwrap_or("."));
    let home = step(&root, start.variables.text("HOME").unwrap_or("~"));
    let reached =
        steps.iter().try_fold(home, |from, path| Some(step(&from, &expanded(path, &start.variables)?)));
    reached.is_some_and(|folder| fs::real(&folder) == fs::real(&own))
}

/// The folder of each `cd`, also inside the quotes of `sh -c '…'`.
fn changes_of_folder(text: &str) -> impl Iterator<Item = String> {
    const WORDS: [&str; 5] = ["cd ", "pushd ", "env -C ", "--chdir ", "--chdir="];
    /// No path is longer.
    const LONGEST: usize = 4096;
    text.char_indices().filter_map(|(at, _)| {
        let (before, rest) = text.split_at(at);
        let rest = WORDS.iter().find_map(|word| rest.strip_prefix(word))?;
        (before.is_empty() || before.ends_with([' ', ';', '&', '|', '(', '\'', '"', '/'])).then_some(())?;
        let script = Script::read(rest.split_at(rest.floor_char_boundary(LONGEST)).0);
        let words = script.commands.first().filter(|_| !rest.starts_with(['&', ';'])).into_iter().flatten();
        let folder = words.map(|word| script::text(word)).find(|word| !word.starts_with('-'));
        Some(folder.unwrap_or_else(|| "~".to_owned()))
    })
}

/// A path with its variables filled in, if they are all known.
fn expanded(path: &str, variables: &Map) -> Option<String> {
    let home = variables.text("HOME").unwrap_or("~");
    let mut parts = path.split('$');
    let first = parts.next()?;
    let mut text = first.strip_prefix('~').map_or_else(|| first.to_owned(), |rest| format!("{home}{rest}"));
    for part in parts {
        let (name, rest) = match part.strip_prefix('{') {
            Some(braced) => braced.split_once('}')?,
            None => {
                part.split_at(part.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(part.len()))
            }
        };
        text.extend([if name == "HOME" { home } else { variables.text(name)? }, rest]);
    }
    Some(text)
}
