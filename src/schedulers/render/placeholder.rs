//! A Blueprint sync deletes no service and no variable, so what is removed must be undone in the file.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::variables::{self, Removed};
use super::{Render, command, options, read};
use crate::model::{Code, Diagnostic, Diagnostics, Fault, Resource};
use crate::scheduler::{Backend, Declared, Lingering};
use crate::sys::fs;
use crate::yaml::edit::Document;
use crate::yaml::{self, Map, Node};

/// As seldom as an expression can be, which may limit the harm if the placeholder's deploy fails.
const SELDOM: &str = "0 0 29 2 *";

fn service_thing(name: &str) -> String {
    format!("the service {name}")
}

fn variable_thing(service: &str, name: &str) -> String {
    format!("the variable {name} of {service}")
}

/// The settings of a resource that is a service.
pub(super) fn settings(resource: &Resource) -> Option<Map> {
    Document::read("", Some(&resource.text)).ok()?.root().items().first()?.as_map().cloned()
}

/// Every variable that Render holds for a service, once it has synced this text.
fn held_variables(service: &Map, text: &str) -> BTreeSet<String> {
    &variables::listed(service, "key") | &variables::noted_in(text)
}

impl Lingering for Render {
    fn thing(&self, resource: &Resource) -> Option<String> {
        let is_service = resource.file.as_ref().is_some_and(|file| !fs::has_extension(file, &["sh"]));
        is_service.then(|| service_thing(&resource.id))
    }

    fn declared_in(&self, text: &str) -> Vec<Declared> {
        let Ok(document) = Document::read("", Some(text)) else { return Vec::new() };
        let mut declared = Vec::new();
        for read::Service { item, note, .. } in read::services(&document) {
            let Some(service) = item.node.as_map() else { continue };
            let name = service.text("name").unwrap_or("").trim();
            let is_stopped = note.is_some_and(|note| note.marker.stopped);
            let held = held_variables(service, &item.written());
            let things = held.iter().map(|it| variable_thing(name, it)).chain([service_thing(name)]);
            declared.extend(things.map(|thing| Declared { thing, is_stopped }));
        }
        declared
    }

    /// It keeps what Render won't let change, such as the runtime. It needs nothing that may go with the job:
    /// no database, folder or build, since a deploy that fails leaves the old command in force.
    fn placeholder(&self, old: &Resource, _: bool) -> Result<Resource, Fault> {
        let service = settings(old).ok_or_else(|| {
            let help = "write out its YAML aliases, or undo the edits to it";
            Fault::new(format!("the service {} can't be read apart from its file, to stop it", old.id), help)
        })?;
        let banner = self.config.placeholder_banner(old.job.as_ref());
        let mut item = Map::new().with("type", "cron").commented(&banner).with("name", &old.id);
        item.set("schedule", SELDOM);
        let is_native = !options::is_docker(&service);
        for entry in options::typed(&service).iter().filter(|entry| options::PASSED.contains(&entry.name())) {
            match entry.name() {
                "envVars" => {}
                "buildCommand" if is_native => item.set("buildCommand", "true"),
                "rootDir" if is_native => item.set("rootDir", "."),
                key => item.set(key, entry.value.clone()),
            }
        }
        item = item.with(options::command_key(&service), command::STOPPED);
        // If the job comes back, they will still be there.
        let held = held_variables(&service, &old.text);
        if !held.is_empty() {
            item = item.commented(&variables::note(&held));
        }
        Ok(Resource::new(&old.id, old.job.as_ref(), old.file.clone(), yaml::emit(&Node::list([item]))))
    }

    fn deletion(&self, _: &Resource) -> String {
        "delete the service in Render's dashboard: Render bills for it until you do".to_owned()
    }

    fn undo_settings(
        &self,
        desired: &mut Vec<Resource>,
        earlier: &[&Resource],
        may_be_deployed: &dyn Fn(&str) -> bool,
        diagnostics: &mut Diagnostics,
    ) -> Vec<String> {
        let removed = self.removed_variables(desired, earlier, may_be_deployed, diagnostics);
        let owners = desired.iter().filter(|it| removed.contains_key(&it.id));
        let names: HashSet<_> = owners.filter_map(|it| it.job.clone()).collect();
        desired.retain(|it| it.job.as_ref().is_none_or(|job| !names.contains(job)));
        let mut notes = Vec::new();
        for job in self.config.jobs.iter().filter(|job| names.contains(&job.name)) {
            let resources = self.resources(job, &removed, &mut Diagnostics::default());
            // Only now may the job need a script, and so fail for want of a path to it.
            let resources =
                resources.or_else(|| self.resources(job, &removed, diagnostics)).unwrap_or_default();
            for (id, lost) in resources.iter().filter_map(|it| removed.get_key_value(&it.id)) {
                let step =
                    format!("delete it in Render's dashboard, then from the comment in {}", self.location());
                for name in lost {
                    if !variables::can_unset(job, name) {
                        let message = format!(
                            "Render keeps the old {name} of {id}, which hides the value that the job should get"
                        );
                        diagnostics.push(Diagnostic::warning(Code::RenderKeepsVariable, message, &step));
                    }
                    let undone = if variables::can_unset(job, name) { ", so each run unsets it" } else { "" };
                    notes.push(format!(
                        "Render keeps the removed variable {name} of {id}{undone}. To be rid of it, {step}."
                    ));
                }
            }
            desired.extend(resources);
        }
        notes
    }
}

impl Render {
    fn removed_variables(
        &self,
        desired: &[Resource],
        earlier: &[&Resource],
        may_be_deployed: &dyn Fn(&str) -> bool,
        diagnostics: &mut Diagnostics,
    ) -> Removed {
        let in_file = desired.iter().filter(|it| it.file.as_ref() == Some(&self.file));
        let wanted: HashMap<_, _> = in_file.map(|it| (&it.id, it)).collect();
        let mut removed = Removed::new();
        for old in earlier {
            let Some((before, after)) = wanted.get(&old.id).and_then(|new| settings(old).zip(settings(new)))
            else {
                continue;
            };
            let mut lost = &held_variables(&before, &old.text) - &variables::listed(&after, "key");
            let noted = variables::noted_in(&old.text);
            lost.retain(|name| noted.contains(name) || may_be_deployed(&variable_thing(&old.id, name)));
            removed.extend((!lost.is_empty()).then(|| (old.id.clone(), lost)));
            let unlinked = &variables::listed(&before, "fromGroup") - &variables::listed(&after, "fromGroup");
            for group in unlinked.iter().filter(|_| may_be_deployed(&service_thing(&old.id))) {
                let message =
                    format!("Render may keep the group `{group}` linked to {}, with its variables", old.id);
                let help = "unlink it in Render's dashboard";
                diagnostics.push(Diagnostic::warning(Code::RenderKeepsVariable, message, help));
            }
        }
        removed
    }
}
