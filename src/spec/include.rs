//! `include`: more files of jobs, each with defaults of its own.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use glob::{MatchOptions, Pattern};

use super::calendars::ReadFile;
use super::{INCLUDED_KEYS, check_keys};
use crate::model::{Diagnostic, Diagnostics, Fault, Source, Span};
use crate::sys::fs;
use crate::yaml::{self, Map, Node};

/// In all of a spec's files.
pub(super) const MAX_JOBS: usize = 20_000;
const MAX_FILES: usize = 1000;
/// The limits of one YAML file hold for all the included ones together, or aliases could multiply them.
const MAX_VALUES: usize = 1_000_000;
const BYTES_A_VALUE: usize = 64;
/// As in a shell, which keeps out the hidden files that editors leave.
const AS_A_SHELL: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

/// Where the files that a spec names come from: its folder, or a commit.
pub struct Files<'a> {
    pub read: ReadFile<'a>,
    /// Gives at least the files that a pattern matches, by their paths from the spec's folder.
    pub list: &'a dyn Fn(&str) -> Result<Vec<String>>,
}

/// The usual [`Files::list`].
pub(super) fn list_files(dir: &Path, pattern: &str) -> Result<Vec<String>> {
    let top = Pattern::escape(dir.to_str().context("the name of the spec's folder is not UTF-8")?);
    let mut files = Vec::new();
    for path in glob::glob(&format!("{}/{pattern}", top.trim_end_matches('/')))? {
        let path = path?;
        if !path.is_dir() {
            files.push(path.strip_prefix(dir).unwrap_or(&path).to_string_lossy().into_owned());
        }
    }
    Ok(files)
}

/// The top-level keys of each included file, in the order of the patterns and then of the names.
/// `own` is the spec's file, whose `top` keys these are.
pub(super) fn read(top: &Map, own: &Path, files: &Files, diagnostics: &mut Diagnostics) -> Vec<Map> {
    let own = own.file_name().unwrap_or_default().to_string_lossy();
    let (mut included, mut seen, mut values) = (Vec::new(), HashSet::from([own.to_string()]), 0);
    let mut jobs = top.map("jobs").iter().len();
    for node in top.items("include") {
        let Some(paths) = node.parsed(|it| matching(it.trim(), &own, files), diagnostics) else { continue };
        let paths: Vec<_> = paths.into_iter().filter(|path| seen.insert(path.clone())).collect();
        let over = |limit: &str| {
            let message = format!("the spec and its included files are over the limit of {limit}");
            Diagnostic::error(message, "split it into several projects").at(&node.span)
        };
        if seen.len() > MAX_FILES + 1 {
            diagnostics.push(over(&format!("{MAX_FILES} files")));
            return Vec::new();
        }
        // Messages name an included file as they name the spec, such as `main:teams/data.yaml`.
        let prefix = node.span.line().and_then(|(name, _)| name.strip_suffix(&*own)).unwrap_or("");
        for path in paths {
            let Some(text) = diagnostics.take(text(&path, files), &node.span) else { continue };
            let source = Source::new(format!("{prefix}{path}"), text);
            let Ok(document) = yaml::parse(&source, diagnostics).map_err(|fault| diagnostics.push(fault))
            else {
                continue;
            };
            values += size(&document).max(source.text.len() / BYTES_A_VALUE);
            let keys = top_level(&document, &Span::new(&source, 0..0), diagnostics);
            jobs += keys.map("jobs").iter().len();
            if values > MAX_VALUES || jobs > MAX_JOBS {
                let (most, what) = if jobs > MAX_JOBS { (MAX_JOBS, "jobs") } else { (MAX_VALUES, "values") };
                diagnostics.push(over(&format!("{most} {what}")));
                return Vec::new();
            }
            included.push(keys);
        }
    }
    without_repeats(top, included, diagnostics)
}

fn matching(written: &str, own: &str, files: &Files) -> Result<Vec<String>, Fault> {
    let example = "write it like `teams/*.yaml`, with `/` between folders";
    if written.starts_with(['/', '~']) || written.contains("://") {
        return Err(Fault::new("`include` takes paths from the spec's folder", example));
    }
    let text = written.split('/').filter(|step| !["", "."].contains(step)).collect::<Vec<_>>().join("/");
    let pattern = Pattern::new(&text)
        .map_err(|error| Fault::new(format!("`{written}` is no pattern: {}", error.msg), example))?;
    let mut paths = (files.list)(&text).map_err(|error| {
        Fault::new(format!("can't look for `{written}`: {error:#}"), "check the permissions")
    })?;
    paths.retain(|path| path != own && pattern.matches_with(path, AS_A_SHELL));
    paths.sort_unstable();
    if paths.is_empty() {
        let help = format!("{example}; if its jobs are meant to go, remove it from `include`");
        return Err(Fault::new(format!("`{written}` in `include` matches no file"), help));
    }
    Ok(paths)
}

fn text(path: &str, files: &Files) -> Result<String, Fault> {
    let read = || fs::text((files.read)(path)?.with_context(|| format!("`{path}` leads to no file"))?, path);
    read().map_err(|error| {
        error.downcast().unwrap_or_else(|error| Fault::new(format!("{error:#}"), "mend or remove the file"))
    })
}

fn size(node: &Node) -> usize {
    let entries = node.entries().map(|it| size(&it.key) + size(&it.value));
    let items = node.as_list().into_iter().flatten().map(size);
    1 + node.text().map_or(0, |text| text.len() / BYTES_A_VALUE) + entries.chain(items).sum::<usize>()
}

fn top_level(document: &Node, start: &Span, diagnostics: &mut Diagnostics) -> Map {
    let keys = document.to_map();
    if keys.get("jobs").is_none() {
        let help = "put its jobs under `jobs:`, write `jobs: {}` to remove them all, or narrow `include`";
        diagnostics.error_unquoted(start, "this included file has no `jobs`", help);
        return Map::new();
    }
    let known = keys.filter(|entry| !entry.name().starts_with("x-"));
    check_keys(&known, &[INCLUDED_KEYS], "an included file", diagnostics);
    keys
}

/// Reports each job that an earlier file has too, and leaves it out.
fn without_repeats(top: &Map, mut included: Vec<Map>, diagnostics: &mut Diagnostics) -> Vec<Map> {
    let mut first: HashMap<_, _> =
        top.map("jobs").iter().map(|entry| (entry.name().to_owned(), entry.key.span.clone())).collect();
    let place = |span: &Span| span.line().map(|(file, line)| format!("{file}:{line}")).unwrap_or_default();
    for keys in &mut included {
        let mut kept = Vec::new();
        for entry in keys.map("jobs").iter() {
            let (name, span) = (entry.name(), &entry.key.span);
            if let Some(earlier) = first.get(name) {
                let message = format!("job `{name}` is in both {} and {}", place(earlier), place(span));
                diagnostics.error(span, message, "rename one, or remove it");
            } else {
                first.insert(name.to_owned(), span.clone());
                kept.push(entry.clone());
            }
        }
        keys.set("jobs", kept.into_iter().collect::<Map>());
    }
    included
}
