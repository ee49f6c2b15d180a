//! A scheduler that runs jobs on a platform of its own, without the runner.

use std::path::PathBuf;

use crate::model::{Diagnostic, Diagnostics, Fault, Resource};
use crate::spec::Job;
use crate::sys::Host;

pub trait Hosted {
    /// What a job becomes there, in words: "the service shop-report". Two backends that give one text would
    /// make one thing. None for a job that has an error.
    fn name_of(&self, job: &Job) -> Option<String>;

    /// How many past slots it may run once a job's resource is written, in place of `before`.
    fn past_slots(&self, _host: &Host, _job: &Job, _before: Option<&Resource>) -> usize {
        0
    }

    /// The folder of the repository in which a job starts, if the backend knows it.
    fn folder_of(&self, _job: &Job) -> Option<PathBuf> {
        None
    }

    fn lingering(&self) -> Option<&dyn Lingering> {
        None
    }
}

/// Something that a file declares to the platform.
#[derive(Debug)]
pub struct Declared {
    /// In the words of [`Lingering::thing`].
    pub thing: String,
    pub is_stopped: bool,
}

/// A platform that keeps what leaves its files: a Blueprint sync and `kubectl apply` delete nothing.
///
/// What is removed there becomes a *placeholder*: the same thing on the platform, declared so that it does
/// nothing. `plan/placeholders.rs` decides when one is needed, and a scheduler says how it is written.
pub trait Lingering {
    /// What a resource makes on the platform, in words that tell it from all else: "the service shop-report".
    /// None for one that leaves nothing behind, such as a script.
    fn thing(&self, resource: &Resource) -> Option<String>;

    /// All that one version of one of the backend's files declares, whoever wrote it.
    fn declared_in(&self, text: &str) -> Vec<Declared>;

    /// The placeholder for a resource, which may be one already. It keeps the id unless that is taken.
    fn placeholder(&self, old: &Resource, id_is_taken: bool) -> Result<Resource, Fault>;

    /// What the user does once a placeholder is dropped, as it follows "then": "delete it in the dashboard".
    fn deletion(&self, placeholder: &Resource) -> String;

    /// The warning for a resource that goes with no placeholder, where it could be deployed without a commit.
    fn if_deployed_anyway(&self, _old: &Resource) -> Option<Diagnostic> {
        None
    }

    /// Makes `desired` undo the settings that it has lost since `earlier`, and that the platform keeps.
    /// Gives the plan's notes about them.
    fn undo_settings(
        &self,
        _desired: &mut Vec<Resource>,
        _earlier: &[&Resource],
        _may_be_deployed: &dyn Fn(&str) -> bool,
        _diagnostics: &mut Diagnostics,
    ) -> Vec<String> {
        Vec::new()
    }
}
