//! Something that still runs and shouldn't.

use super::{Code, Diagnostic, Fault, Name, Resource};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leftover {
    /// The scheduler's id for it.
    pub id: String,
    /// What messages call it.
    pub name: String,
    pub link: Option<String>,
    pub found_by: FoundBy,
}

/// How a leftover was found, which decides how it is stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FoundBy {
    /// An orphan, by a marker that no backend of the spec leads to. `destroy` removes it.
    Marker { project: Name, backend: Name, jobs: Vec<Name> },
    /// By the placeholder that is to stop it, and has if it is deployed. `suspend` stops it at once.
    Placeholder { is_deployed: bool },
    /// A hand-written duplicate, by the command of the resource's `job`. `apply --adopt` removes it.
    Command { backend: Name, resource: Resource },
}

impl Leftover {
    pub fn new(name: String, found_by: FoundBy) -> Self {
        Self { id: name.clone(), name, link: None, found_by }
    }

    /// The text that runs, where schedplan can remove it.
    pub fn resource(&self) -> Option<&Resource> {
        if let FoundBy::Command { resource, .. } = &self.found_by { Some(resource) } else { None }
    }

    /// Whether it is still started, but does nothing.
    pub fn is_idle(&self) -> bool {
        matches!(self.found_by, FoundBy::Placeholder { is_deployed: true })
    }

    /// What runs, and how to stop it. `command` makes a command line of schedplan's arguments.
    pub fn fault(&self, command: impl Fn(&str) -> String) -> Fault {
        let name = &self.name;
        match &self.found_by {
            FoundBy::Marker { project, backend, jobs } => {
                let listed = jobs.iter().take(5).map(|job| &**job).chain((jobs.len() > 5).then_some("…"));
                let listed = listed.collect::<Vec<_>>().join(", ");
                Fault::new(
                    format!(
                        "{name} still holds jobs of backend `{backend}`, which the spec no longer puts there: {listed}"
                    ),
                    format!(
                        "remove them with `{}`",
                        command(&format!("destroy --project {project} --backend {backend}"))
                    ),
                )
            }
            FoundBy::Placeholder { .. } => Fault::new(
                format!("{name} still runs, though its job is gone from the spec"),
                format!("apply and deploy its placeholder, or stop it now with `{}`", command("suspend")),
            ),
            FoundBy::Command { backend, resource } => Fault::new(
                format!(
                    "{} has a hand-written duplicate, {name}, so it will run twice",
                    resource.whose(backend)
                ),
                format!("`{}` removes the duplicate", command("apply --adopt")),
            ),
        }
    }

    pub fn warning(&self, code: Code) -> Diagnostic {
        let Fault { message, help } = self.fault(|words| format!("schedplan {words}"));
        Diagnostic::warning(code, message, help)
    }
}
