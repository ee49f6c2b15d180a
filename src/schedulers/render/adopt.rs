//! A cron service as a job.

use std::collections::HashSet;

use anyhow::Result;

use super::options::{PASSED, check_secrets};
use super::variables::PREVIEW;
use super::{KIND, command, read};
use crate::kit::{caption, inline, recover};
use crate::model::{Diagnostics, is_identifier};
use crate::scheduler::{Adoption, Candidate, File, is_resource_name};
use crate::secrets::Marked;
use crate::spec::has_pipe;
use crate::sys::git;
use crate::yaml::edit::Item;
use crate::yaml::{Map, Node};

/// Keys that become the job's own. `env` is the old spelling of `runtime`.
const TAKEN: [&str; 7] = ["type", "name", "schedule", "startCommand", "dockerCommand", "envVars", "env"];

pub(super) fn blueprint(file: &File, adoption: &mut Adoption) -> Result<()> {
    let (document, target) = (file.yaml()?, adoption.in_repository(&KIND, &file.path));
    let all = read::services(&document);
    let split: HashSet<_> = all.iter().filter_map(|it| it.marker().cloned()).collect();
    let has_previews = read::has_previews(&document);
    for listed @ read::Service { group, item, .. } in &all {
        let Some((entry, service)) = read::entry(listed).zip(item.node.as_map()) else { continue };
        if entry.marker.as_ref().is_some_and(|marker| marker.part > 1) {
            continue;
        }
        let Some(timing) = adoption.timing(&entry) else { continue };
        let name = entry.job.as_str();
        let mut job = Candidate::new(entry.origin(), name, timing, target.clone());
        job.own(entry.marker.clone());
        job.fill_or_attach(name, |job| {
            job.option("environment", &group.name);
            job.option("name", name);
            match &job.owner {
                Some(owner) if owner.attached => Err(String::new()),
                Some(_) => settings(job, service),
                None => as_command(job, service, item, adoption.marked),
            }
        });
        let Some(owner) = job.owner.clone() else {
            adoption.take(job);
            continue;
        };
        let (text, repository) = (item.written(), git::root(adoption.dir));
        // Only its caption says when a job runs whose times are shared among several services.
        let is_split = split.contains(&owner.clone().for_part(2));
        let timing = if is_split { caption::timing(&text) } else { Some(job.timing.clone()) };
        if has_previews && !owner.attached && !service.items("envVars").iter().any(is_preview) {
            job.option("previews", true);
        }
        match timing.zip(command::written(repository, &file.path, service, &text)?) {
            Some((timing, script)) => recover::script(adoption, Candidate { timing, ..job }, &text, &script),
            None => recover::take(adoption, None, owner, &job.from),
        }
    }
    Ok(())
}

/// Sets the job's command if the service can be written again with no loss, or says why not.
fn as_command(job: &mut Candidate, service: &Map, item: &Item, marked: &Marked) -> Result<(), String> {
    let text = item.written();
    let is_anchor =
        |word: &str| word.strip_prefix(['&', '*']).is_some_and(|it| it.starts_with(char::is_alphabetic));
    let holds_secret = |node: &Node| node.text().is_some_and(|text| !marked.find(text).is_empty());
    let because = match service.text("startCommand").map(str::trim) {
        _ if text.split([' ', '\n', '[', ',']).any(is_anchor) => "it has a YAML anchor or alias",
        _ if !is_resource_name(&job.name) => "schedplan would name it otherwise",
        _ if service.iter().any(|it| it.name() != "startCommand" && holds_secret(&it.value)) => {
            "its settings seem to hold a secret"
        }
        _ if service.get("dockerCommand").is_some() => "it runs an image",
        None | Some("") => "it has no `startCommand`",
        Some(command) if inline::has_several_commands(command) => "it runs a script",
        Some(command) if has_pipe(command) => "it has a pipe, in which Render lets a failure pass",
        Some(command) => {
            job.set("command", command);
            job.describe(&item.comments());
            settings(job, service)?;
            return job.needs_no_saving(marked);
        }
    };
    Err(because.to_owned())
}

/// Fills in the job's variables and what it passes through.
fn settings(job: &mut Candidate, service: &Map) -> Result<(), String> {
    let runtime = service.get("runtime").or(service.get("env")).ok_or("it has no `runtime`")?;
    let rest = service.filter(|entry| !TAKEN.contains(&entry.name()));
    let passed = Map::new().with("runtime", runtime.clone()).overlaid(&rest);
    if !passed.iter().all(|entry| PASSED.contains(&entry.name())) {
        return Err("it has settings that schedplan doesn't write".to_owned());
    }
    let (mut env, mut secrets, mut sources, mut groups) = (Map::new(), Vec::new(), Map::new(), Vec::new());
    for item in service.items("envVars").iter().filter(|item| !is_preview(item)) {
        let variable = item.to_map();
        let source = variable.filter(|entry| entry.name() != "key");
        match (variable.text("key").filter(|key| is_identifier(key)), source.iter().as_slice()) {
            (None, [only]) if only.name() == "fromGroup" => groups.push(item.clone()),
            (Some(key), [only]) if only.name() == "value" => {
                env.set(key, only.value.text().unwrap_or_default())
            }
            (Some(key), [_]) if source.flag("sync") == Some(false) => secrets.push(key.to_owned()),
            (Some(key), [only]) if only.name() != "fromGroup" && is_source(key, &source) => {
                secrets.push(key.to_owned());
                sources.set(key, Node::from(source.clone()).flow());
            }
            _ => return Err("it has a variable that a spec can't declare".to_owned()),
        }
    }
    job.set("env", env);
    job.set("secrets", Node::list(&secrets).flow());
    job.option("service", passed.with_some("envVars", (!groups.is_empty()).then(|| Node::list(groups))));
    job.option("secrets", sources);
    Ok(())
}

fn is_preview(variable: &Node) -> bool {
    variable.get("key").and_then(Node::text) == Some(PREVIEW)
}

fn is_source(secret: &str, source: &Map) -> bool {
    let mut faults = Diagnostics::default();
    check_secrets(&Map::new().with(secret, source.clone()), &mut faults);
    faults.is_empty()
}
