//! A cron service as a job.

use std::path::Path;

use anyhow::Result;

use super::blueprint::services;
use super::options::{PASSED, check_secrets};
use super::{KIND, read};
use crate::kit::{inline, recover};
use crate::model::{Diagnostics, Marker, is_identifier};
use crate::scheduler::{Adoption, Candidate, File, is_resource_name};
use crate::secrets;
use crate::spec::has_pipe;
use crate::sys::fs;
use crate::yaml::edit::Item;
use crate::yaml::{Map, Node};

/// Keys that become the job's own. `env` is the old spelling of `runtime`.
const TAKEN: [&str; 7] = ["type", "name", "schedule", "startCommand", "dockerCommand", "envVars", "env"];

pub(super) fn blueprint(file: &File, adoption: &mut Adoption) -> Result<()> {
    let (document, target) = (file.yaml()?, adoption.in_repository(&KIND, &file.path));
    for (environment, item) in services(&document) {
        let Some((entry, service)) = read::entry(&item).zip(item.node.as_map()) else { continue };
        let Some(timing) = adoption.timing(&entry) else { continue };
        let name = entry.job.as_str();
        let mut job = Candidate::new(entry.origin(), name, timing, target.clone());
        job.own(entry.marker.clone());
        let mut plain = job.clone();
        plain.option("environment", environment);
        plain.option("name", name);
        let outcome = match &job.owner {
            Some(owner) if owner.attached => Err(String::new()),
            Some(_) => settings(&mut plain, service),
            None => as_command(&mut plain, service, &item)
                .and_then(|()| settings(&mut plain, service))
                .and_then(|()| plain.needs_no_saving()),
        };
        match outcome {
            Ok(()) => job = plain,
            Err(because) => job.attach(name, &because),
        }
        if job.owner.is_some() {
            let script = script(&file.path, service)?;
            recover::script(adoption, job, &item.written(), &script);
        } else {
            adoption.found.jobs.push(job);
        }
    }
    Ok(())
}

/// Sets the job's command if the service can be written again with no loss, or says why not.
fn as_command(job: &mut Candidate, service: &Map, item: &Item) -> Result<(), String> {
    let text = item.written();
    let is_anchor =
        |word: &str| word.strip_prefix(['&', '*']).is_some_and(|it| it.starts_with(char::is_alphabetic));
    let holds_secret = |node: &Node| node.text().is_some_and(|text| !secrets::find(text).is_empty());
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
            return Ok(());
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
    for item in service.items("envVars") {
        let variable = item.as_map().cloned().unwrap_or_default();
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

fn is_source(secret: &str, source: &Map) -> bool {
    let mut faults = Diagnostics::default();
    check_secrets(&Map::new().with(secret, source.clone()), &mut faults);
    faults.is_empty()
}

/// What a generated service runs. For Docker, that may be in a file beside the Blueprint.
fn script(blueprint: &Path, service: &Map) -> Result<String> {
    let command = service.text("startCommand").or(service.text("dockerCommand")).unwrap_or_default();
    let file = service.text("dockerCommand").and_then(|it| it.strip_prefix("sh "));
    let text = file.map(|file| fs::read_text(&blueprint.with_file_name(file))).transpose()?.flatten();
    let generated = text.filter(|text| Marker::find(text).is_some());
    // Its first lines are the interpreter, the marker and the caption.
    Ok(generated
        .and_then(|text| text.splitn(4, '\n').last().map(str::to_owned))
        .unwrap_or_else(|| command.to_owned()))
}
