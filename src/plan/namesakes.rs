//! Other specs with the same project name, whose files and services bear the same markers as ours.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::checkout::{applied_from, is_same_spec, other_checkout};
use super::{Plan, Project, Section};
use crate::model::{Diagnostics, Fault, Source};
use crate::scheduler::Reach;
use crate::schedulers::Instance;
use crate::spec::find_spec_of;
use crate::sys::{Host, fs, git};

const GO_THERE: &str =
    "run this there, or add --adopt to go on from here; to keep both, give this one another `project`";
const KEEP_BOTH: &str = "to keep both, give this one another `project`, or its backend another name; to go on from here alone, add --adopt";

impl Plan {
    /// Refuses to change or remove what another spec has installed or generated.
    pub fn check_namesakes(&self, host: &Host, spec: &Path) -> Result<(), Fault> {
        for section in self.changed() {
            let (other, how, help) = match section.instance.reach {
                Reach::Machine => (other_checkout(host, section, spec), "applied", GO_THERE),
                _ => (other_author(host, section, spec), "generated", KEEP_BOTH),
            };
            if let Some(other) = other {
                let (project, backend, other) = (&self.project, &section.backend, other.display());
                let message = format!(
                    "the jobs of `{project}` on `{backend}` were {how} from {other}, so nothing was written"
                );
                return Err(Fault::new(message, help));
            }
        }
        Ok(())
    }
}

fn other_author(host: &Host, section: &Section, spec: &Path) -> Option<PathBuf> {
    let Instance { config, reach, .. } = &section.instance;
    let noted = applied_from(host, &config.project, &config.name);
    if noted.as_ref().is_some_and(|first| is_same_spec(first, spec))
        || section.changes.iter().all(|change| change.before.is_none())
    {
        return None;
    }
    let is_author = |other: &Path| {
        // Any clone of a repository may apply to a service.
        let is_near = other.parent().is_some_and(|folder| git::root(folder) == config.repository);
        (is_near || *reach == Reach::Repository)
            && !is_same_spec(other, spec)
            && generates(host, other, section) == Some(true)
    };
    noted
        .filter(|first| is_author(first))
        .or_else(|| find_spec_of(&config.project, &config.repository, &is_author))
}

/// Whether a spec wants something, just as it stands, that the section changes. None if it can't be read.
fn generates(host: &Host, path: &Path, section: &Section) -> Option<bool> {
    let (text, ignored) = (fs::read_text(path).ok()??, &mut Diagnostics::default());
    let backends = Project::read(host, path, &Source::new("", text)).ok()?.backends;
    let same = backends.iter().find(|it| it.config.name == section.backend && it.kind.name == section.kind);
    let Instance { backend, reach, .. } = same?;
    if *reach == Reach::Remote && backend.location() != section.location {
        return Some(false);
    }
    let changed = section.changes.iter().filter_map(|change| change.before.as_ref());
    let changed: HashSet<_> = changed.map(|it| (&it.file, &it.text)).collect();
    Some(backend.desired(host, ignored).iter().any(|it| changed.contains(&(&it.file, &it.text))))
}
