//! What a Blueprint sync won't do by itself.

use std::collections::{HashMap, HashSet};

use super::write::why_several;
use super::{Render, options};
use crate::model::{Change, Code, Diagnostic, Diagnostics, Marker, Resource};
use crate::spec::Job;
use crate::sys::{Host, git};
use crate::yaml::edit::Document;

impl Render {
    pub(super) fn warn_of(&self, host: &Host, changes: &[Change], diagnostics: &mut Diagnostics) {
        let jobs: HashMap<_, _> = self.config.jobs.iter().map(|job| (&job.name, &**job)).collect();
        let (mut released, mut unsynced, mut scripts) = (vec![], vec![], vec![]);
        for change in changes {
            let id = change.id.clone();
            match (self.is_service(change), &change.before, &change.after) {
                (true, Some(before), None) if before.is_attached() => released.push(id),
                (true, before, Some(after)) => {
                    let (had, mut new) = (before.as_ref().map(prompted).unwrap_or_default(), prompted(after));
                    new.retain(|name| !had.contains(name));
                    unsynced.extend(new.iter().map(|name| format!("{name} of {id}")));
                }
                (false, None, Some(_)) => {
                    let job = change.job.as_ref().and_then(|name| jobs.get(name));
                    scripts.extend(
                        job.is_some_and(|job| self.must_carry_script(host, job, diagnostics)).then_some(id),
                    );
                }
                _ => {}
            }
        }
        let mut warn = |code, names: Vec<String>, message: &str, help: &str| {
            if !names.is_empty() {
                diagnostics.push(Diagnostic::warning(code, format!("{message}: {}", listed(&names)), help));
            }
        };
        warn(
            Code::RenderKeepsRunning,
            released,
            "this service stays in the Blueprint, and keeps running on its last schedule",
            "to stop it, remove it from the file, and suspend or delete it in Render's dashboard",
        );
        warn(
            Code::RenderSyncFalse,
            unsynced,
            "Render asks for `sync: false` variables only when a Blueprint is first created, so this may be unset",
            "set it in the service's environment in Render's dashboard, or give it a source under the backend's \
             `secrets`: fromGroup, fromDatabase or fromService",
        );
        warn(
            Code::RenderScript,
            scripts,
            "the image, repository or branch that the service runs from must hold this script",
            "put it there; if it isn't at this path from the working folder, set `scripts_in_image`",
        );
    }

    /// Whether committing a job's script may not bring it to the service. Where it surely won't, that is an error.
    fn must_carry_script(&self, host: &Host, job: &Job, diagnostics: &mut Diagnostics) -> bool {
        let given = self.config.options_for(job);
        let service = given.map("service");
        let Some(repo) = service.get("repo").filter(|_| !options::is_docker(&service)) else {
            return options::is_docker(&service) || service.get("branch").is_some();
        };
        // A fork has the same name under another owner.
        let name = |url: &str| {
            url.trim()
                .trim_end_matches('/')
                .trim_end_matches(".git")
                .rsplit('/')
                .next()
                .map(str::to_lowercase)
        };
        let is_this = git::origin(host, &self.config.repository)
            .map(|url| name(&url) == name(repo.text().unwrap_or("")));
        if is_this == Some(false) && given.get("scripts_in_image").is_none() {
            let message = format!(
                "job `{}` needs a script, but its service is built from another repository",
                job.name
            );
            let help = "say with `scripts_in_image` where that repository will hold the scripts, and copy them there";
            diagnostics.push(Diagnostic::error(message, help).at(&repo.span).unquoted());
        }
        is_this != Some(true) || service.get("branch").is_some()
    }

    /// A note for each job that gains a further service.
    pub(super) fn note_further_services(&self, changes: &[Change]) -> Vec<String> {
        let is_further = |it: &&Resource| Marker::find(&it.text).is_some_and(|marker| marker.part > 1);
        let added = changes.iter().filter(|it| it.before.as_ref().is_none_or(Resource::is_placeholder));
        let names: HashSet<_> =
            added.filter_map(|it| it.after.as_ref().filter(is_further)?.job.as_ref()).collect();
        let jobs = self.config.jobs.iter().filter(|job| names.contains(&job.name));
        jobs.filter_map(|job| why_several(job, &self.job_services(job).ok()?)).collect()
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
