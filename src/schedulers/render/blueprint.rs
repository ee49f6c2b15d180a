//! Reading and editing the user's `render.yaml`.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, bail};

use super::variables::{self, Removed};
use super::{Render, command};
use crate::kit::attached;
use crate::model::{Change, Diagnostic, Marker, Observed, Resource, did_you_mean};
use crate::scheduler::BackendConfig;
use crate::spec::Job;
use crate::sys::fs;
use crate::yaml::edit::{Document, Edit, Item, ListEdit, Note, Step};
use crate::yaml::{Map, Node};

const SERVICES: &str = "services";
const UNGROUPED: &str = "ungrouped";

pub(super) struct Blueprint<'a> {
    render: &'a Render,
    document: Document,
    groups: Vec<Group>,
    jobs: HashMap<&'a str, &'a Job>,
}

/// A map that may hold `services`.
struct Group {
    /// As the option `environment` names it; empty for the top level.
    name: String,
    route: Vec<Step>,
}

struct Service<'a> {
    name: String,
    group: &'a Group,
    index: usize,
    item: Item<'a>,
    note: Option<Note>,
}

impl Service<'_> {
    fn marker(&self) -> Option<&Marker> {
        self.note.as_ref().map(|note| &note.marker)
    }

    fn route(&self) -> Vec<Step> {
        [&self.group.route[..], &[Step::Key(SERVICES), Step::Index(self.index)]].concat()
    }

    /// Its schedule alone, under its note if that says that no more is owned.
    fn schedule(&self) -> String {
        let note = self.note.as_ref().filter(|note| note.marker.attached);
        attached::text(note.map_or("", |note| &note.text), self.item.node.get("schedule"))
    }

    fn fault(&self, message: String, help: &str) -> Diagnostic {
        Diagnostic::error(message, help).at(&self.item.node.span).unquoted()
    }
}

impl Group {
    fn list<'a>(&self, document: &'a Document) -> Option<&'a Node> {
        document.at(&self.route)?.get(SERVICES)
    }

    fn title(&self) -> String {
        if self.name.is_empty() { "the top-level `services`".to_owned() } else { format!("`{}`", self.name) }
    }
}

impl<'a> Blueprint<'a> {
    pub fn read(render: &'a Render, bytes: Option<Vec<u8>>) -> Result<Self> {
        let name = render.config.show(&render.file);
        let text = bytes.map(|bytes| fs::verbatim(bytes, &name)).transpose()?;
        let document = Document::read(&name, text.as_deref())?;
        let jobs = render.config.jobs.iter().map(|job| (&*job.name, &**job)).collect();
        Ok(Self { render, groups: groups(document.root()), document, jobs })
    }

    /// The settings of each service that has this backend's marker.
    pub fn marked(&self) -> Vec<(Marker, Map)> {
        let ours = |service: Service| {
            let marker = service.marker().filter(|it| self.render.config.owns(it).unwrap_or(false))?;
            Some((marker.clone(), service.item.node.as_map()?.clone()))
        };
        self.services().into_iter().filter_map(ours).collect()
    }

    /// The variables that each service's comment names as removed.
    pub fn removed_variables(&self) -> Removed {
        let noted = |service: Service| (service.name, variables::noted_in(&service.item.written()));
        self.services().into_iter().map(noted).filter(|(_, names)| !names.is_empty()).collect()
    }

    pub fn observe(&self, desired: &[Resource], into: &mut Observed) -> Result<()> {
        let (config, file) = (&self.render.config, Some(self.render.file.clone()));
        let in_file = || desired.iter().filter(|resource| resource.file == file);
        let wanted: HashMap<&str, &Resource> = in_file().map(|it| (it.id.as_str(), it)).collect();
        let (services, mut seen) = (self.services(), HashMap::new());
        for service in &services {
            let wanted = wanted.get(service.name.as_str()).copied();
            let job = wanted.and_then(|resource| self.job(resource));
            let belongs = |marker: &Marker| config.owns(marker);
            let ours = service.marker().map(belongs).transpose()?.unwrap_or(false);
            let matters = ours || wanted.is_some();
            if seen.insert(&service.name, matters).is_some_and(|earlier| earlier || matters) {
                bail!(
                    service
                        .fault(format!("a second service is named `{}`", service.name), "keep one of them")
                );
            }
            let mut found = Resource::new(&service.name, None, file.clone(), String::new());
            let mut marker = service.marker().cloned();
            if !matters {
                into.others.extend(marker);
                continue;
            }
            let is_cron = service.item.node.as_map().is_some_and(|map| map.is("type", "cron"));
            if !is_cron && marker.as_ref().is_none_or(|marker| marker.attached) && wanted.is_some() {
                let help = "name a service with `type: cron`, or give the job another `name` in its override";
                bail!(
                    service
                        .fault(format!("`{}` is no cron service, and won't be made one", service.name), help)
                );
            }
            let was_attached = marker.as_ref().is_some_and(|marker| marker.attached);
            if let Some(job) = job.filter(|job| BackendConfig::attachment(job).is_some()) {
                let command = service.item.node.as_map().map_or("", command::command_of);
                if ours && !was_attached && command::is_ours(command) {
                    let message =
                        format!("`{}` has a command that schedplan would no longer keep", service.name);
                    bail!(
                        service
                            .fault(message, "write the service's own command there before you attach to it")
                    );
                }
                // Naming a service in `attach` is consent enough to replace its schedule.
                marker = marker.or_else(|| Some(config.marker(Some(&job.name))));
                found.text = service.schedule();
            } else if was_attached && job.is_none() {
                found.text = service.schedule();
            } else {
                // The rest of an attached service is the user's, and takes `--adopt` to replace.
                marker = marker.filter(|_| !(ours && was_attached));
                found.text = service.item.written();
                if let Some(wanted) =
                    wanted.filter(|it| it.text != found.text && it.text == service.item.tidy())
                {
                    found.text.clone_from(&wanted.text);
                }
                let home = job.map(|job| self.home(job)).transpose()?;
                found.defect = home.filter(|home| home.route != service.group.route).map(|home| {
                    format!("stands in {}, and moves to {}", service.group.title(), home.title())
                });
            }
            config.classify(found, marker, wanted, into)?;
        }
        for resource in in_file().filter(|resource| !seen.contains_key(&resource.id)) {
            self.check_new(resource, &services)?;
        }
        Ok(())
    }

    /// Whether there is a place for a service that the file lacks.
    fn check_new(&self, resource: &Resource, services: &[Service]) -> Result<(), Diagnostic> {
        let Some(job) = self.job(resource) else { return Ok(()) };
        if BackendConfig::attachment(job).is_none() {
            return self.document.check_list(&self.home(job)?.route, SERVICES);
        }
        let message = format!("{} has no service `{}` to attach to", self.name(), resource.id);
        let help = did_you_mean(&resource.id, services.iter().map(|service| service.name.as_str()));
        Err(Diagnostic::error(message, help).at(job.span_of("attach")))
    }

    /// The text after the changes; None if the file should go.
    pub fn edited(&self, changes: &[&Change]) -> Result<Option<String>> {
        let services = self.services();
        let named: HashMap<&str, &Service> = services.iter().map(|it| (it.name.as_str(), it)).collect();
        let (mut edits, mut lists) = (Vec::new(), Lists::default());
        for change in changes {
            let service = named.get(change.id.as_str());
            let Some((after, job)) = change.after.as_ref().and_then(|after| Some((after, self.job(after)?)))
            else {
                match service.and_then(|service| Some((service, service.note.as_ref()?))) {
                    Some((_, note)) if note.marker.attached => {
                        edits.push(Edit::Uncomment(note.range.clone()))
                    }
                    Some((service, _)) => {
                        lists.change(service, change.after.as_ref().map(|it| it.text.clone()))
                    }
                    None => {}
                }
                continue;
            };
            match (service, BackendConfig::attachment(job)) {
                (Some(service), Some(_)) => edits.extend(attach(service, after)?),
                (Some(service), None) if self.home(job)?.route == service.group.route => {
                    lists.change(service, Some(after.text.clone()));
                }
                (elsewhere, _) => {
                    elsewhere.into_iter().for_each(|service| lists.change(service, None));
                    lists.of(self.home(job)?).additions.push(after.text.clone());
                }
            }
        }
        edits.extend(lists.0.into_values().map(Edit::List));
        let text = self.document.edited(&edits)?;
        Ok(Some(text).filter(|text| !text.is_empty() || !self.document.was_made_by_an_edit()))
    }

    fn name(&self) -> String {
        self.render.config.show(&self.render.file)
    }

    fn job(&self, resource: &Resource) -> Option<&'a Job> {
        self.jobs.get(resource.job.as_deref()?).copied().filter(|_| !resource.is_placeholder())
    }

    /// The group in which a job's service should stand.
    fn home(&self, job: &Job) -> Result<&Group, Diagnostic> {
        let options = self.render.config.options_for(job);
        let name = options.text("environment").unwrap_or("").trim();
        self.groups.iter().find(|group| group.name == name).ok_or_else(|| {
            let known = self.groups.iter().skip(1).map(|group| group.name.as_str());
            let help = format!(
                "add it under `projects` there first, or name another: {}",
                did_you_mean(name, known)
            );
            let span = options.get("environment").map_or(&job.origin.span, |node| &node.span);
            Diagnostic::error(format!("{} has no environment `{name}`", self.name()), help).at(span)
        })
    }

    fn services(&self) -> Vec<Service<'_>> {
        let (mut services, mut lists) = (Vec::new(), HashSet::new());
        for group in &self.groups {
            let Some(list) = group.list(&self.document) else {
                continue;
            };
            // Through an alias, two groups may hold one list.
            if !lists.insert(list.items().as_ptr()) {
                continue;
            }
            for (index, item) in self.document.items(list).into_iter().enumerate() {
                let note = item.note();
                let name = item.node.get("name").and_then(Node::text).map(|name| name.trim().to_owned());
                let name = name.or_else(|| note.as_ref().map(|note| note.marker.to_string()));
                services.extend(name.map(|name| Service { name, group, index, item, note }));
            }
        }
        services
    }
}

/// The edit of each group's list.
#[derive(Default)]
struct Lists(BTreeMap<Vec<Step>, ListEdit>);

impl Lists {
    fn of(&mut self, group: &Group) -> &mut ListEdit {
        let new =
            || ListEdit { map: group.route.clone(), key: SERVICES, spaced: true, ..ListEdit::default() };
        self.0.entry(group.route.clone()).or_insert_with(new)
    }

    fn change(&mut self, service: &Service, text: Option<String>) {
        self.of(service.group).changes.insert(service.index, text);
    }
}

/// Replaces a service's note and schedule.
fn attach(service: &Service, after: &Resource) -> Result<Vec<Edit>, Diagnostic> {
    let (comment, value) = attached::parts(&after.text)?;
    let mut stale: Vec<_> = service.note.iter().map(|note| note.range.clone()).collect();
    if service.marker().is_some_and(|marker| !marker.attached) {
        // A service that schedplan wrote becomes the user's, and loses its old caption too.
        stale.extend(service.item.comments_above("schedule").pop().filter(|it| !stale.contains(it)));
    }
    let set = Edit::Set { map: service.route(), key: "schedule", value, comment };
    Ok(stale.into_iter().map(Edit::Uncomment).chain([set]).collect())
}

/// Whether a Blueprint has Render copy its services into preview environments.
pub(super) fn has_previews(document: &Document) -> bool {
    let root = document.root();
    match root.get("previews").and_then(|previews| previews.get("generation")) {
        Some(generation) => generation.flag() != Some(false) && generation.text() != Some("off"),
        None => root.get("previewsEnabled").and_then(Node::flag) == Some(true),
    }
}

/// Each item of each `services`, with the `environment` that it stands in.
pub fn services(document: &Document) -> Vec<(String, Item<'_>)> {
    let items = |group: Group| {
        let list = group.list(document);
        list.into_iter().flat_map(|list| document.items(list)).map(move |item| (group.name.clone(), item))
    };
    groups(document.root()).into_iter().flat_map(items).collect()
}

/// The top level, each environment of each project, and `ungrouped`.
fn groups(root: &Node) -> Vec<Group> {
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
