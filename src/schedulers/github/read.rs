//! The entries of a workflow's `on.schedule`.

use super::FOLDER;
use super::wakes::DIALECT;
use crate::scheduler::{Entry, Match, Reader, has_top_key};
use crate::yaml::Node;
use crate::yaml::edit::Document;

pub(super) const READER: Reader = Reader {
    files: "a workflow",
    types: &[&["github", "workflow"]],
    by_name: |name| if name.is_yaml() && name.folder.ends_with(FOLDER) { Match::Surely } else { Match::No },
    has_sign: |text| text.contains("cron"),
    resembles: |_, text| has_top_key(text, "jobs") && has_top_key(text, "on"),
    installed: None,
    read: |file, _| Ok(entries(&file.yaml()?)),
};

pub(super) fn schedule(workflow: &Document) -> Option<&Node> {
    workflow.root().get("on")?.get("schedule")
}

pub(super) fn entries(workflow: &Document) -> Vec<Entry> {
    let items = schedule(workflow).map_or(&[][..], Node::items);
    let key = workflow.root().get("on").and_then(|on| Some(&on.as_map()?.entry("schedule")?.key));
    let marker = workflow.note().map(|note| note.marker);
    let entry = |item: &Node| {
        let entry = match item.get("cron") {
            Some(cron) => Entry::of_node("", cron, &DIALECT).in_zone(item.get("timezone")).under(&item.span),
            None => Entry::lacking("cron", "write it like `- cron: \"0 9 * * 1\"`", &DIALECT, &item.span),
        };
        let holder = key.filter(|_| items.len() == 1);
        Entry {
            marker: marker.clone(),
            ..holder.into_iter().fold(entry, |entry, key| entry.under(&key.span))
        }
    };
    items.iter().map(entry).collect()
}
