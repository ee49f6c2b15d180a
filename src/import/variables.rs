//! Turning a job's likely secrets into names. Their values are compared here, and go no further.

use std::collections::HashMap;

use super::found::Candidate;
use crate::model::is_identifier;
use crate::secrets::{self, is_secret};
use crate::secrets::{Hide, mask};
use crate::yaml::{Entry, Map, Node};

/// The names given so far. Jobs share a name only if they share its value.
#[derive(Default)]
pub struct Names(HashMap<String, String>);

impl Names {
    fn give(&mut self, wanted: &str, value: &str) -> String {
        let mut name = wanted.to_owned();
        for number in 2.. {
            if self.0.entry(name.clone()).or_insert_with(|| value.to_owned()) == value {
                break;
            }
            name = format!("{wanted}_{number}");
        }
        name
    }

    /// Takes the secrets out of a job. Gives each one's name, and what it was.
    pub fn take_from(&mut self, job: &mut Candidate, name: &str) -> Vec<(String, String)> {
        let (mut taken, mut exports) = (Vec::new(), String::new());
        let all = job.keys.map("env");
        for entry in all.iter().filter(|entry| is_hidden(entry) && is_identifier(entry.name())) {
            let variable = entry.name();
            // A hosted job's secrets are its own; local jobs share one file.
            let given =
                match job.target.kind.override_keys().concat().iter().any(|key| key.name == "env_file") {
                    true => self.give(variable, entry.value.text().unwrap_or_default()),
                    false => variable.to_owned(),
                };
            if given != variable {
                exports += &format!("export {variable}=\"${given}\" && ");
            }
            taken.push((given, format!("the variable {variable}")));
        }
        for odd in all.iter().filter(|entry| !is_identifier(entry.name())) {
            job.notes.push(format!("`{}` can't name a variable in a spec, and is left out", odd.name()));
        }
        let env = all.filter(|entry| !is_hidden(entry) && is_identifier(entry.name()));

        let command = job.keys.text("command").map(|command| {
            let replaced = secrets::replace(command, |secret| {
                let wanted = match secret.is_variable && env.entry(&secret.label).is_none() {
                    true => secret.label.clone(),
                    false => identifier(&format!("{name}_{}", secret.label)),
                };
                let given = self.give(&wanted, &secret.value());
                taken.push((given.clone(), format!("the {} in the command", secret.label)));
                given
            });
            exports + &replaced
        });
        let mut listed: Vec<Node> = job.keys.items("secrets").to_vec();
        taken.retain(|(given, _)| {
            !listed.contains(&given.into()) && {
                listed.push(given.into());
                true
            }
        });
        let is_quotable = |text: &str| mask(text, Hide::LikelySecrets) == text;
        let description = job.keys.text("description").filter(|text| is_quotable(text)).map(str::to_owned);
        let changed = Map::new()
            .with("description", description.map(Node::from).unwrap_or_default())
            .with_some("command", command)
            .with("env", Node::default())
            .with("secrets", Node::default());
        job.keys = job.keys.overlaid(&changed);
        job.set("env", env);
        job.set("secrets", Node::list(listed).flow());
        taken
    }
}

/// Whether a variable's value must stay out of the spec.
pub fn is_hidden(variable: &Entry) -> bool {
    let value = variable.value.text().unwrap_or_default();
    is_secret(variable.name(), value) || !secrets::find(value).is_empty()
}

fn identifier(text: &str) -> String {
    let name = text.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if is_identifier(&name) { name } else { format!("_{name}") }
}
