//! Turning all in a job that isn't plainly harmless into the names of secrets.

use anyhow::Result;

use super::env_files::EnvFile;
use super::{Draft, Imported};
use crate::model::is_identifier;
use crate::runner::env_file::Variables;
use crate::scheduler::{Candidate, is_hidden};
use crate::secrets::{self, Marked, Redactor, is_quotable, is_secret, looks_secret};
use crate::yaml::{Map, Node};

impl Draft<'_> {
    /// Takes the secrets out of a job. Gives each one's name and what it was, or else why the job must be left.
    pub(super) fn take_secrets(
        &mut self,
        job: &mut Candidate,
        name: &str,
    ) -> Result<Vec<(String, String)>, String> {
        // What schedplan wrote came from a spec, and goes back as it was.
        if job.owner.is_some() {
            return Ok(Vec::new());
        }
        let marked = &self.marked;
        if let Some(entry) = job.passed.iter().find(|it| !is_plain_setting(it.name(), &it.value, marked)) {
            let key = entry.name();
            return Err(format!("its `{key}` may hold a secret; move that to a variable, and import again"));
        }
        let (mut env, mut values, mut taken) = (Map::new(), Variables::new(), Vec::new());
        for entry in job.keys.map("env").iter() {
            let variable = entry.name();
            if !is_identifier(variable) {
                job.notes.push(format!("`{variable}` can't name a variable in a spec, and is left out"));
            } else if is_hidden(entry, marked) {
                values.insert(variable.to_owned(), entry.value.text().unwrap_or_default().to_owned());
                taken.push((variable.to_owned(), format!("the variable {variable}")));
            } else {
                env.set(entry.key.clone(), entry.value.clone());
            }
        }
        job.keys = job.keys.overlaid(&Map::new().with("env", Node::default()));
        job.set("env", env);

        let command = job.command().to_owned();
        let is_local = job.target.kind.override_keys().concat().iter().any(|key| key.name == "env_file");
        if is_local && !(values.is_empty() && marked.find(&command).is_empty()) {
            let source_names = self.env_files.source_names.clone();
            let file = self.env_files.choose(self.context, &self.project, job, &values);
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
            if job.target.is_export() {
                job.notes.push(format!("if another machine runs it, copy {} there", file.written));
            }
        }

        let known = Redactor::new(values.values().map(String::as_str));
        let is_doubtful = |text: &str| !is_quotable(text) || marked.is_in(text) || known.clean(text) != text;
        if job.keys.text("description").is_some_and(is_doubtful) {
            job.keys = job.keys.filter(|entry| entry.name() != "description");
            job.notes.push("its comment may hold a secret, and isn't carried over".to_owned());
        }
        let listed =
            job.keys.items("secrets").iter().cloned().chain(taken.iter().map(|(name, _)| name.into()));
        job.set("secrets", Node::list(listed.collect::<Vec<_>>()).flow());
        Ok(taken)
    }

    /// The file to which import saves a job's secrets, if it has any and can.
    fn saved_to(&self, job: &Imported) -> Option<&EnvFile> {
        let file = self.env_files.get(job.candidate.options.text("env_file")?)?;
        (!job.secrets.is_empty() && file.can_be_saved(self.context.host)).then_some(file)
    }

    /// Whether someone must give a job's secrets their values.
    pub fn needs_values(&self, job: &Imported) -> bool {
        !job.secrets.is_empty() && self.saved_to(job).is_none()
    }

    /// Writes the values of the jobs' secrets to their files.
    pub fn save_secrets(&self) -> Result<()> {
        let mut files: Vec<_> = self.jobs.iter().filter_map(|job| self.saved_to(job)).collect();
        files.sort_by_key(|file| &file.written);
        files.dedup_by_key(|file| &file.written);
        for file in files {
            self.context.host.check_home()?;
            let jobs = self.jobs.iter().filter(|job| job.candidate.options.is("env_file", &file.written));
            file.save(self.context.host, jobs.flat_map(|job| &job.secrets).map(|(name, _)| name))?;
        }
        Ok(())
    }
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
