//! `kubectl apply` deletes nothing, so a CronJob that is removed stays in the folder, suspended.

use super::Kubernetes;
use super::identity::Identity;
use crate::kit::files;
use crate::model::{Change, Code, Diagnostic, Fault, Marker, Resource};
use crate::scheduler::{Declared, Lingering};
use crate::yaml::edit::Document;
use crate::yaml::{self, Map};

impl Identity {
    /// A manifest with no namespace usually goes to `default`.
    fn home(&self) -> &str {
        self.namespace.as_deref().unwrap_or("default")
    }

    fn in_words(&self) -> String {
        match self.home() {
            "default" => format!("the CronJob {}", self.name),
            namespace => format!("the CronJob {namespace}/{}", self.name),
        }
    }
}

impl Lingering for Kubernetes {
    fn thing(&self, resource: &Resource) -> Option<String> {
        Identity::read(&resource.text).map(|identity| identity.in_words())
    }

    fn declared_in(&self, text: &str) -> Vec<Declared> {
        let text = files::normalised(text.as_bytes());
        let is_stopped = Marker::find(&text).is_some_and(|marker| marker.stopped);
        let identities = Identity::all_in(&text).into_iter();
        identities.map(|identity| Declared { thing: identity.in_words(), is_stopped }).collect()
    }

    fn placeholder(&self, old: &Resource, id_is_taken: bool) -> Result<Resource, Fault> {
        let document = Document::read("", Some(&old.text)).ok();
        let manifest = document.as_ref().and_then(|it| it.root().as_map());
        let (Some(manifest), Some(identity), Some(file)) = (manifest, Identity::read(&old.text), &old.file)
        else {
            return Err(Fault::new(format!("{} holds no CronJob to suspend", old.id), "delete the file"));
        };
        if let Some(theirs) = self.hand_written().unwrap_or_default().iter().find(|it| it.clashes_with(old)) {
            let (file, name) = (self.config.show(&theirs.file), &identity.name);
            let message = format!("a placeholder would suspend the hand-written CronJob `{name}` of {file}");
            return Err(Fault::new(message, format!("delete {}", old.id)));
        }
        let suspended = manifest.overlaid(&Map::new().with("spec", Map::new().with("suspend", true)));
        let text =
            yaml::comment(&self.config.placeholder_banner(old.job.as_ref())) + &yaml::emit(&suspended.into());
        // kubectl applies files in the order of their names. If both namespaces turn out to be one, the
        // job's own file must come last.
        let aside = || {
            let name = format!("{}--was-in-{}.yaml", identity.name, identity.home());
            file.with_file_name(name.replace(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c), "-"))
        };
        Ok(self.config.file(old.job.as_ref(), if id_is_taken { aside() } else { file.clone() }, text))
    }

    fn if_deployed_anyway(&self, old: &Resource) -> Option<Diagnostic> {
        let old = Identity::read(&old.text)?;
        Some(Diagnostic::warning(
            Code::CronjobKeepsRunning,
            format!(
                "git never held CronJob `{}`, but a cluster that was given it keeps running it",
                old.name
            ),
            format!("if one was, run `{}`", old.delete_command()),
        ))
    }

    fn deletion(&self, placeholder: &Resource) -> String {
        let command = |it: Identity| format!("run `{}`", it.delete_command());
        let deletion = Identity::read(&placeholder.text).map_or_else(|| "delete it".to_owned(), command);
        format!("{deletion} unless your deployment prunes")
    }
}

/// Only the user knows whether a manifest with no namespace goes to `default`.
pub(super) fn warn_of_default_namespace(change: &Change) -> Option<Diagnostic> {
    let (old, new) =
        (Identity::read(&change.before.as_ref()?.text)?, Identity::read(&change.after.as_ref()?.text)?);
    (old != new && old.in_words() == new.in_words()).then(|| {
        Diagnostic::warning(
            Code::CronjobKeepsRunning,
            format!(
                "CronJob `{}` will run twice if manifests with no namespace go to another than `default`",
                old.name
            ),
            format!("in that case, run `{}`", old.delete_command()),
        )
    })
}
