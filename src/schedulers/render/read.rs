//! The schedules of a Blueprint's cron services.

use super::blueprint::services;
use crate::model::Diagnostic;
use crate::schedule::Dialect;
use crate::scheduler::{Entry, Match, Reader, Starts, has_top_key};
use crate::yaml::edit::Item;

const DIALECT: Dialect = Dialect { name: "Render", question_mark: true, ..Dialect::VIXIE };

pub(super) const READER: Reader = Reader {
    files: "render.yaml",
    types: &[&["render"]],
    by_name: |name| if name.stem == "render" && name.is_yaml() { Match::Surely } else { Match::No },
    has_sign: |text| text.contains("cron"),
    resembles: |_, text| ["services:", "projects:", "ungrouped:"].iter().any(|key| has_top_key(text, key)),
    installed: None,
    read: |file, _| Ok(services(&file.yaml()?).iter().filter_map(|(_, item)| entry(item)).collect()),
};

/// A service's schedule, if it is a cron job and no placeholder.
pub(super) fn entry(item: &Item) -> Option<Entry> {
    let (service, span) = (item.node.as_map().filter(|it| it.is("type", "cron"))?, &item.node.span);
    let marker = item.note().map(|note| note.marker);
    if marker.as_ref().is_some_and(|marker| marker.stopped) {
        return None;
    }
    let entry = match service.text("name").zip(service.get("schedule")) {
        Some((name, schedule)) => Entry::of_node(name.trim(), schedule, &DIALECT).under(span),
        None => {
            let fault = Diagnostic::error("this cron service lacks its `name` or `schedule`", "add it");
            Entry::new("", "", &DIALECT, Starts::Refused(fault.at(span).unquoted()), span)
        }
    };
    Some(Entry { marker, ..entry })
}
