//! The services of a Blueprint, and the schedules of those that are cron jobs.

use crate::kit::attached;
use crate::model::{Diagnostic, Marker};
use crate::schedule::Dialect;
use crate::scheduler::{Entry, Match, Reader, Starts, has_top_key};
use crate::yaml::Node;
use crate::yaml::edit::{Document, Item, Note, Step};

pub(super) const SERVICES: &str = "services";
const UNGROUPED: &str = "ungrouped";

const DIALECT: Dialect = Dialect { name: "Render", question_mark: true, ..Dialect::VIXIE };

pub(super) const READER: Reader = Reader {
    files: "render.yaml",
    types: &[&["render"]],
    by_name: |name| if name.stem == "render" && name.is_yaml() { Match::Surely } else { Match::No },
    has_sign: |text| text.contains("cron"),
    resembles: |_, text| ["services:", "projects:", "ungrouped:"].iter().any(|key| has_top_key(text, key)),
    installed: None,
    read: |file, _| Ok(services(&file.yaml()?).iter().filter_map(entry).collect()),
};

/// A service's schedule, if it is a cron job and no placeholder.
pub(super) fn entry(Service { item, note, .. }: &Service) -> Option<Entry> {
    let (service, span) = (item.node.as_map().filter(|it| it.is("type", "cron"))?, &item.node.span);
    let marker = note.as_ref().map(|note| note.marker.clone());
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

/// A map that may hold `services`.
#[derive(Clone)]
pub(super) struct Group {
    /// As the option `environment` names it; empty for the top level.
    pub name: String,
    pub route: Vec<Step>,
}

impl Group {
    pub fn title(&self) -> String {
        if self.name.is_empty() { "the top-level `services`".to_owned() } else { format!("`{}`", self.name) }
    }
}

/// An item of some group's `services`.
pub(super) struct Service<'a> {
    /// With no `name`, its marker, or else empty.
    pub name: String,
    pub group: Group,
    pub index: usize,
    pub item: Item<'a>,
    pub note: Option<Note>,
}

impl Service<'_> {
    pub fn marker(&self) -> Option<&Marker> {
        self.note.as_ref().map(|note| &note.marker)
    }

    pub fn route(&self) -> Vec<Step> {
        [&self.group.route[..], &[Step::Key(SERVICES), Step::Index(self.index)]].concat()
    }

    /// Its schedule alone, under its note if that says that no more is owned.
    pub fn schedule(&self) -> String {
        let note = self.note.as_ref().filter(|note| note.marker.attached);
        attached::text(note.map_or("", |note| &note.text), self.item.node.get("schedule"))
    }

    pub fn fault(&self, message: String, help: &str) -> Diagnostic {
        Diagnostic::error(message, help).at(&self.item.node.span).unquoted()
    }
}

pub(super) fn services(document: &Document) -> Vec<Service<'_>> {
    let mut services = Vec::new();
    for group in groups(document.root()) {
        let Some(list) = document.at(&group.route).and_then(|map| map.get(SERVICES)) else { continue };
        for (index, item) in document.items(list).into_iter().enumerate() {
            let note = item.note();
            let name = item.node.get("name").and_then(Node::text).map(|name| name.trim().to_owned());
            let name = name
                .filter(|it| !it.is_empty())
                .or_else(|| note.as_ref().map(|note| note.marker.to_string()));
            services.push(Service {
                name: name.unwrap_or_default(),
                group: group.clone(),
                index,
                item,
                note,
            });
        }
    }
    services
}

/// The top level, each environment of each project, and `ungrouped`.
pub(super) fn groups(root: &Node) -> Vec<Group> {
    fn named<'a>(map: &'a Node, key: &str) -> impl Iterator<Item = (usize, &'a str, &'a Node)> + use<'a> {
        let items = map.get(key).and_then(Node::as_list).unwrap_or_default().iter().enumerate();
        items.map(|(index, item)| (index, item.get("name").and_then(Node::text).unwrap_or("").trim(), item))
    }
    let mut groups = vec![Group { name: String::new(), route: Vec::new() }];
    for (outer, project, node) in named(root, "projects") {
        groups.extend(named(node, "environments").map(|(inner, environment, _)| Group {
            name: format!("{project}/{environment}"),
            route: vec![
                Step::Key("projects"),
                Step::Index(outer),
                Step::Key("environments"),
                Step::Index(inner),
            ],
        }));
    }
    let ungrouped = || Group { name: UNGROUPED.to_owned(), route: vec![Step::Key(UNGROUPED)] };
    groups.extend(root.get(UNGROUPED).map(|_| ungrouped()));
    groups
}

/// Whether a Blueprint has Render copy its services into preview environments.
pub(super) fn has_previews(document: &Document) -> bool {
    let root = document.root();
    match root.get("previews").and_then(|previews| previews.get("generation")) {
        Some(generation) => generation.flag() != Some(false) && generation.text() != Some("off"),
        None => root.get("previewsEnabled").and_then(Node::flag) == Some(true),
    }
}
