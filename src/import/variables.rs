//! Turning all in a job that isn't plainly harmless into the names of secrets.

use anyhow::Result;

use super::ImportContext;
use super::env_files::EnvFiles;
use crate::model::{Name, is_identifier};
use crate::runner::env_file::Variables;
use crate::scheduler::{Candidate, is_hidden};
use crate::secrets::{self, Marked, Redactor, is_quotable, is_secret, looks_secret};
use crate::yaml::{Entry, Map, Node};

/// Takes the secrets out of a job. Gives each one's name and what it was, or else why the job must be left.
pub fn take_secrets(
    context: &ImportContext,
    project: &Name,
    files: &mut EnvFiles,
    marked: &Marked,
    job: &mut Candidate,
    name: &str,
) -> Result<Vec<(String, String)>, String> {
    // What schedplan wrote came from a spec, and goes back as it was.
    if job.owner.is_some() {
        return Ok(Vec::new());
    }
    if let Some(entry) = job.passed.iter().find(|it| !is_plain_setting(it.name(), &it.value, marked)) {
        return Err(format!(
            "its `{}` may hold a secret; move that to a variable, and import again",
            entry.name()
        ));
    }
    let all = job.keys.map("env");
    for odd in all.iter().filter(|entry| !is_identifier(entry.name())) {
        job.notes.push(format!("`{}` can't name a variable in a spec, and is left out", odd.name()));
    }
    let env = all.filter(|entry| is_identifier(entry.name()) && !is_hidden(entry, marked));
    let hidden = all.filter(|entry| is_identifier(entry.name()) && is_hidden(entry, marked));
    let mut values: Variables = hidden.iter().map(|it| (it.name().to_owned(), text(it).to_owned())).collect();
    let mut taken: Vec<_> =
        hidden.iter().map(|it| (it.name().to_owned(), format!("the variable {}", it.name()))).collect();
    job.keys = job.keys.overlaid(&Map::new().with("env", Node::default()));
    job.set("env", env);

    let command = job.keys.text("command").unwrap_or_default().to_owned();
    let is_local = job.target.kind.override_keys().concat().iter().any(|key| key.name == "env_file");
    if is_local && !(values.is_empty() && marked.find(&command).is_empty()) {
        let source_names = files.source_names().clone();
        let file = files.choose(context, project, job, &values);
        let replaced = marked.replace(&command, |label, value| {
            let is_taken = |it: &str| source_names.contains(it) || command.contains(it);
            let given = file.add(&variable_for(name, label, value), value, is_taken);
            let was = match label {
                "command" => "the whole command".to_owned(),
                "argument" => "an argument of the command".to_owned(),
                _ => format!("the {label} in the command"),
            };
            if values.insert(given.clone(), value.to_owned()).is_none() {
                taken.push((given.clone(), was));
            }
            given
        });
        job.set("command", replaced);
        job.option("env_file", &file.written);
        if job.target.options.get("path").is_some() {
            job.notes.push(format!("if another machine runs it, copy {} there", file.written));
        }
    }

    let known = Redactor::new(values.values().map(String::as_str));
    if job
        .keys
        .text("description")
        .is_some_and(|text| !is_quotable(text) || marked.is_in(text) || known.clean(text) != text)
    {
        job.keys = job.keys.filter(|entry| entry.name() != "description");
        job.notes.push("its comment may hold a secret, and isn't carried over".to_owned());
    }
    let listed = job.keys.items("secrets").iter().cloned().chain(taken.iter().map(|(name, _)| name.into()));
    job.set("secrets", Node::list(listed.collect::<Vec<_>>()).flow());
    Ok(taken)
}

fn text(variable: &Entry) -> &str {
    variable.value.text().unwrap_or_default()
}

fn is_plain_setting(name: &str, node: &Node, marked: &Marked) -> bool {
    match (node.as_map(), node.as_list()) {
        (Some(map), _) => map.iter().all(|entry| is_plain_setting(entry.name(), &entry.value, marked)),
        (_, Some(items)) => items.iter().all(|item| is_plain_setting(name, item, marked)),
        _ => node.text().is_none_or(|text| {
            !marked.is_in(text) && (!is_secret(name, text) || (!looks_secret(name, "") && is_quotable(text)))
        }),
    }
}

/// A name by which the value is kept out of the logs of every job that shares its file.
fn variable_for(job: &str, label: &str, value: &str) -> String {
    let mut text = if label == "argument" { format!("{job}_secret") } else { format!("{job}_{label}") };
    if !secrets::is_unfit_for_logs(&text, value) && !looks_secret(&text, "") {
        text += "_secret";
    }
    let name = text.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if is_identifier(&name) { name } else { format!("_{name}") }
}
