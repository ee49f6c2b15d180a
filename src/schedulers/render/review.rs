//! What a Blueprint sync won't do by itself.

use super::Render;
use crate::kit::attached;
use crate::model::{Change, Diagnostic, Diagnostics, Resource};
use crate::yaml::edit::Document;

impl Render {
    pub(super) fn warn_of(&self, changes: &[Change], diagnostics: &mut Diagnostics) {
        let (mut removed, mut released, mut unsynced, mut scripts) = (vec![], vec![], vec![], vec![]);
        for change in changes {
            let id = change.id.clone();
            match (self.is_service(change), &change.before, &change.after) {
                (true, Some(before), None) if attached::is_attached(&before.text) => released.push(id),
                (true, _, None) => removed.push(id),
                (true, before, Some(after)) => {
                    let (had, mut new) = (before.as_ref().map(prompted).unwrap_or_default(), prompted(after));
                    new.retain(|name| !had.contains(name));
                    unsynced.extend(new.iter().map(|name| format!("{name} of {id}")));
                }
                (false, None, Some(_)) => scripts.push(id),
                (false, ..) => {}
            }
        }
        let mut warn = |code, names: Vec<String>, message: &str, help: &str| {
            if !names.is_empty() {
                diagnostics.push(Diagnostic::warning(code, format!("{message}: {}", listed(&names)), help));
            }
        };
        warn(
            "render-keeps-running",
            removed,
            "Render never deletes a service that leaves the Blueprint, so this keeps running",
            "once the change is synced, run `schedplan suspend`, or suspend or delete it in Render's dashboard",
        );
        warn(
            "render-keeps-running",
            released,
            "this service stays in the Blueprint, and keeps running on its last schedule",
            "to stop it, remove it from the file, and suspend or delete it in Render's dashboard",
        );
        warn(
            "render-sync-false",
            unsynced,
            "Render asks for `sync: false` variables only when a Blueprint is first created, so this may be unset",
            "set it in the service's environment in Render's dashboard, or give it a source under the backend's \
             `secrets`: fromGroup, fromDatabase or fromService",
        );
        warn(
            "render-script",
            scripts,
            "`dockerCommand` may not go through a shell, so the image must hold this script",
            "copy it into the image; if it isn't at this path from the working folder, set `scripts_in_image`",
        );
    }
}

/// The names of a service's variables that have `sync: false`.
fn prompted(service: &Resource) -> Vec<String> {
    let parsed =
        service.text.contains("sync:").then(|| Document::read("", Some(&service.text)).ok()).flatten();
    let items = parsed.iter().flat_map(|document| document.root().items());
    let variables = items.filter_map(|item| item.get("envVars")).flat_map(|list| list.items());
    let variables = variables.filter_map(|item| item.as_map()).filter(|it| it.flag("sync") == Some(false));
    variables.filter_map(|variable| variable.text("key")).map(str::to_owned).collect()
}

fn listed(names: &[String]) -> String {
    const MOST: usize = 20;
    match names.split_at_checked(MOST) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
