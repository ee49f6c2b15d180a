//! What a cluster knows a CronJob by.

use super::read::{CronJob, cron_jobs};
use crate::sys::shell::quote;
use crate::yaml::edit::Document;

#[derive(PartialEq, Eq)]
pub struct Identity {
    pub name: String,
    pub namespace: Option<String>,
}

impl Identity {
    /// That of the CronJob in a manifest, if it holds one.
    pub fn read(text: &str) -> Option<Self> {
        Self::of(cron_jobs(&Document::read("", Some(text)).ok()?).first()?)
    }

    /// Those in a file. Each document is read by itself, since kubectl applies the others where one is faulty.
    pub fn all_in(text: &str) -> Vec<Self> {
        let documents = text.split("\n---").filter_map(|part| Document::read_several("", part).ok());
        documents.flat_map(|it| Vec::from_iter(cron_jobs(&it).iter().filter_map(Self::of))).collect()
    }

    fn of(cron_job: &CronJob) -> Option<Self> {
        let word = |text: &str| quote(text).into_owned();
        (!cron_job.name.is_empty())
            .then(|| Self { name: word(cron_job.name), namespace: cron_job.namespace.map(word) })
    }

    /// The command that takes it from the cluster.
    pub fn delete_command(&self) -> String {
        format!("{} delete cronjob {}", self.kubectl(), self.name)
    }

    /// The start of a command that reaches it.
    pub fn kubectl(&self) -> String {
        self.namespace.as_ref().map_or_else(|| "kubectl".to_owned(), |name| format!("kubectl -n {name}"))
    }
}
