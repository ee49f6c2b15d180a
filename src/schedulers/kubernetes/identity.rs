//! What a cluster knows a CronJob by.

use crate::model::{Diagnostics, Source};
use crate::sys::shell::quote;
use crate::yaml::{self, Node};

#[derive(PartialEq, Eq)]
pub struct Identity {
    pub name: String,
    pub namespace: Option<String>,
}

impl Identity {
    /// That of the CronJob in a manifest, if it holds one.
    pub fn read(text: &str) -> Option<Self> {
        Self::of(&yaml::parse(&Source::new("", text), &mut Diagnostics::default()).ok()?)
    }

    pub fn of(manifest: &Node) -> Option<Self> {
        let metadata = manifest.as_map().filter(|map| map.is("kind", "CronJob"))?.map("metadata");
        let field = |key| metadata.text(key).map(|text| quote(text).into_owned());
        Some(Self { name: field("name")?, namespace: field("namespace") })
    }

    /// The start of a command that reaches it.
    pub fn kubectl(&self) -> String {
        self.namespace.as_ref().map_or_else(|| "kubectl".to_owned(), |name| format!("kubectl -n {name}"))
    }
}
