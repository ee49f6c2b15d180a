//! A spec's text: a new one, or additions to one that keep each of its bytes.

use anyhow::{Result, ensure};

use crate::model::{Diagnostics, Fault, Name, Source};
use crate::schedule::Zone;
use crate::yaml::{self, Form, Map, Node};

/// A backend with no options is written as a bare key.
pub fn or_null(options: Map) -> Node {
    if options.is_empty() { Node::default() } else { options.into() }
}

/// Top-level maps, with a blank line between them.
pub fn sections(all: impl IntoIterator<Item = Map>) -> String {
    let filled = all.into_iter().filter(|section| !section.is_empty());
    filled.map(|section| yaml::emit(&section.into())).collect::<Vec<_>>().join("\n")
}

pub fn head(project: &Name, zone: &Zone) -> Map {
    Map::new().with("project", &**project).with("timezone", zone.name())
}

pub fn spaced_under(key: &str, jobs: &Map) -> String {
    format!("{key}:\n{}", yaml::indent(&spaced(jobs), 2))
}

fn spaced(jobs: &Map) -> String {
    sections(jobs.iter().map(|job| [job.clone()].into_iter().collect()))
}

pub fn top_level(text: &str) -> Result<Map> {
    let document = yaml::parse(&Source::new("the spec", text), &mut Diagnostics::default())?;
    Ok(document.to_map())
}

/// `text`, whose keys are `top`, with the parts at the ends of their maps.
pub fn added(text: &str, top: &Map, parts: [(&str, Map); 3]) -> Result<String> {
    let refusal = || {
        Fault::new(
            "the spec is written in a way that import can't add to safely, so nothing was written",
            "write `backends`, `defaults` and `jobs` as plain indented maps, with no anchor on them",
        )
    };
    let (mut text, mut wanted) = (text.to_owned(), top.clone());
    for (key, more) in &parts {
        if !more.is_empty() {
            text =
                top_level(&text).ok().and_then(|top| extended(&text, &top, key, more)).ok_or_else(refusal)?;
            let more = top_level(&yaml::emit(&more.clone().into()))?;
            wanted.set(*key, top.map(key).iter().chain(more.iter()).cloned().collect::<Map>());
        }
    }
    let meaning = |map: Map| Node::from(map).to_json();
    ensure!(top_level(&text).ok().map(meaning) == Some(meaning(wanted)), refusal());
    Ok(text)
}

/// `text` with `more` at the end of the map under `key`. A missing one goes before `jobs`.
fn extended(text: &str, top: &Map, key: &str, more: &Map) -> Option<String> {
    let line_start = |at: usize| text.get(..at).and_then(|head| head.rfind('\n')).map_or(0, |at| at + 1);
    let column = |node: &Node| node.span.range().start - line_start(node.span.range().start);
    let spliced = |start: usize, end: usize, new: &str| {
        let new = if text.contains("\r\n") { new.replace('\n', "\r\n") } else { new.to_owned() };
        Some(format!("{}{new}{}", text.get(..start)?, text.get(end..)?))
    };
    let Some(entry) = top.entry(key) else {
        let Some(jobs) = top.entry("jobs") else {
            // Until now, all its jobs were in included files.
            let gap = if text.ends_with('\n') { "\n" } else { "\n\n" };
            return spliced(text.len(), text.len(), &format!("{gap}{}", spaced_under(key, more)));
        };
        // The comments just above `jobs` are about it.
        let jobs = line_start(jobs.key.span.range().start);
        let comments = text.get(..jobs)?.split_inclusive('\n').rev().take_while(|line| line.starts_with('#'));
        let at = jobs - comments.map(str::len).sum::<usize>();
        return spliced(at, at, &format!("{}\n", sections([Map::new().with(key, more.clone())])));
    };
    let (old, range) = (top.map(key), entry.value.span.range());
    if entry.value.form == Form::Flow && !old.is_empty() {
        let inside = text.get(..range.end - 1)?.trim_end();
        let pairs = yaml::emit(&Node::from(more.clone()).flow());
        let pairs = pairs.trim_end().strip_prefix('{')?.strip_suffix('}')?;
        let comma = if inside.ends_with(',') { "" } else { "," };
        return spliced(inside.len(), inside.len(), &format!("{comma} {pairs}"));
    }

    let depth = old.iter().map(|entry| &entry.key).find(|key| range.contains(&key.span.range().start));
    let block = if key == "jobs" { spaced(more) } else { sections([more.clone()]) };
    let block = yaml::indent(&block, depth.map_or(2, column));
    // The map ends with its last indented line.
    let start = entry.key.span.range().start;
    let mut lines = text.get(start..)?.split_inclusive('\n');
    let (mut end, mut seen) = (start + lines.next()?.len(), 0);
    for line in lines.take_while(|line| line.starts_with([' ', '\t', '\r', '\n', '#'])) {
        seen += line.len();
        if line.starts_with(' ') && !line.trim().is_empty() {
            end += std::mem::take(&mut seen);
        }
    }
    let line_break = if text.get(..end)?.ends_with('\n') { "" } else { "\n" };
    let gap = if key == "jobs" && !old.is_empty() { "\n" } else { "" };
    let text = spliced(end, end, &format!("{line_break}{gap}{block}"))?;
    if !old.is_empty() || entry.value.form != Form::Flow {
        return Some(text);
    }
    Some(format!("{}{}", text.get(..range.start)?.trim_end_matches(' '), text.get(range.end..)?))
}
