//! Learning what the sources, and the files of variables that they use, mark as secrets.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::ImportContext;
use crate::runner::env_file::MAX_BYTES;
use crate::scheduler::File;
use crate::secrets::{Marked, marked_by};
use crate::sys::fs;

/// The words that stand before the path of a file of variables.
const READERS: [&str; 6] = [".", "source", "--env-file", "EnvironmentFile", "BASH_ENV", "ENV"];

pub fn marked<'a>(context: &ImportContext, sources: impl Iterator<Item = &'a File>) -> Result<Marked> {
    let (mut texts, mut files) = (Vec::new(), BTreeSet::from([context.dir().join(".env")]));
    for source in sources {
        texts.push(fs::lossy(&source.bytes).into_owned());
        if source.path.extension().is_some_and(|it| it == "timer") {
            texts.extend(small_text(&source.path.with_extension("service")));
        }
    }
    files.extend(texts.iter().flat_map(|text| text.lines()).flat_map(|line| read_by(context, line)));
    for backend in context.backends() {
        let options =
            backend.config.jobs.iter().map(|job| &job.origin.options).chain([&backend.config.options]);
        files.extend(options.filter_map(|it| it.text("env_file")).map(|it| context.resolve(it)));
    }
    let saved = fs::list(&context.resolve("~/.config/schedplan")).unwrap_or_default();
    files.extend(saved.into_iter().filter(|path| path.extension().is_some_and(|it| it == "env")));
    texts.extend(files.iter().filter_map(|path| small_text(path)));
    marked_by(&texts)
}

/// The files of variables that a line may read: `cd /srv/app && . ./settings.sh`.
fn read_by(context: &ImportContext, line: &str) -> Vec<PathBuf> {
    let words = line.split([' ', '\t', '=', ';', '&', '(', ')', '"', '\'']).filter(|word| !word.is_empty());
    let (mut folder, mut files) = (context.resolve("~/"), Vec::new());
    for (before, word) in words.clone().zip(words.skip(1)) {
        let is_read = READERS.contains(&before) || word.ends_with(".env");
        if !is_read && before != "cd" {
            continue;
        }
        let word = word.trim_start_matches('-');
        let at_home = ["~/", "$HOME/", "${HOME}/", "%h/"].iter().find_map(|home| word.strip_prefix(home));
        let path =
            at_home.map_or_else(|| fs::join(&folder, word), |rest| context.resolve(&format!("~/{rest}")));
        if is_read {
            files.push(path);
        } else {
            folder = path;
            files.push(folder.join(".env"));
        }
    }
    files
}

/// A file that can't be read here marks nothing, and a pipe or a device is never opened.
fn small_text(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_BYTES as u64)?;
    Some(fs::lossy(&fs::read(path).ok()??).into_owned())
}
