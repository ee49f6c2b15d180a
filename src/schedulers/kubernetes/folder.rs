//! The user's own files in the manifests' folder, where they bear on schedplan's.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::identity::Identity;
use super::{Kubernetes, read};
use crate::kit::files;
use crate::model::{Code, Diagnostic, Diagnostics, Fault, Marker, Resource, Source};
use crate::sys::fs;
use crate::yaml::{self, Map, Node};

/// What `kubectl apply -f FOLDER` reads.
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
pub const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// A CronJob that somebody wrote.
pub struct HandWritten {
    pub file: PathBuf,
    identity: Identity,
}

impl HandWritten {
    /// Whether it may be the CronJob of a resource in another file. One with no namespace may go to any.
    pub fn clashes_with(&self, resource: &Resource) -> bool {
        let theirs = &self.identity;
        resource.file.as_ref() != Some(&self.file)
            && resource.text.contains(&theirs.name)
            && Identity::read(&resource.text).is_some_and(|ours| {
                ours.name == theirs.name && ours.namespace.iter().zip(&theirs.namespace).all(|(a, b)| a == b)
            })
    }
}

impl Kubernetes {
    /// A patch that Kustomize lays over a manifest is no CronJob of its own.
    pub(super) fn hand_written(&self) -> Result<Vec<HandWritten>> {
        let patches = self.kustomization().map(|(_, keys)| {
            let paths = keys.items("patches").iter().filter_map(|patch| patch.get("path"));
            self.paths(keys.items("patchesStrategicMerge").iter().chain(paths))
        });
        let mut theirs = Vec::new();
        for (file, text) in files::scan(&self.folder, &EXTENSIONS)? {
            let is_patch = patches.as_ref().is_some_and(|patches| patches.contains(&file));
            if is_patch || !read::has_sign(&text) || Marker::find(&text).is_some_and(|it| !it.attached) {
                continue;
            }
            let identities = Identity::all_in(&text).into_iter();
            theirs.extend(identities.map(|identity| HandWritten { file: file.clone(), identity }));
        }
        Ok(theirs)
    }

    /// Whichever of two manifests for one CronJob is applied last replaces the other.
    pub(super) fn obstacles(&self, desired: &[Resource]) -> Result<Vec<Fault>> {
        let fault = |theirs: &HandWritten| {
            let ours = desired.iter().find(|resource| theirs.clashes_with(resource))?;
            let (file, name) = (self.config.show(&theirs.file), &theirs.identity.name);
            Some(Fault::new(
                format!("{file} has a hand-written CronJob `{name}`, which is in the way of {}", ours.id),
                format!("remove it from {file}, or give the job another `name` in its override"),
            ))
        };
        Ok(self.hand_written()?.iter().filter_map(fault).collect())
    }

    /// Warns of the manifests that the folder's kustomization leaves out.
    pub(super) fn warn_of_unlisted<'a>(
        &self,
        manifests: impl Iterator<Item = &'a Resource>,
        diagnostics: &mut Diagnostics,
    ) {
        let Some((path, keys)) = self.kustomization() else { return };
        let listed = self.paths(keys.items("resources").iter());
        let unlisted = manifests.filter_map(|it| it.file.as_deref()).filter(|file| !listed.contains(*file));
        let names: Vec<_> = unlisted.filter_map(Path::file_name).map(|name| name.to_string_lossy()).collect();
        if !names.is_empty() {
            let them = if names.len() == 1 { "it" } else { "they" };
            diagnostics.push(Diagnostic::warning(
                Code::NotInKustomization,
                format!(
                    "{} doesn't list {}, so {them} won't be deployed",
                    self.config.show(&path),
                    names.join(", ")
                ),
                "add each file under `resources`",
            ));
        }
    }

    /// One that can't be read lists nothing.
    fn kustomization(&self) -> Option<(PathBuf, Map)> {
        let path = KUSTOMIZATIONS.iter().map(|name| self.folder.join(name)).find(|path| path.is_file())?;
        let text = files::normalised(&fs::read(&path).ok().flatten().unwrap_or_default());
        let keys = yaml::parse(&Source::new("", text), &mut Diagnostics::default()).unwrap_or_default();
        Some((path, keys.to_map()))
    }

    fn paths<'a>(&self, nodes: impl Iterator<Item = &'a Node>) -> HashSet<PathBuf> {
        nodes.filter_map(Node::text).map(|path| fs::join(&self.folder, path)).collect()
    }
}
