//! What a backend wants, what it finds, and the difference.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use super::{Fault, Marker, Name};

/// One thing that schedplan owns: a file, a part of one, or an object behind an API.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    /// What plans call it, and its identity within the backend: a path, a service's name.
    pub id: String,
    /// None for what all of the backend's jobs share.
    pub job: Option<Name>,
    /// The file that is or holds it, if any.
    pub file: Option<PathBuf>,
    /// The owned text alone, with LF line ends.
    pub text: String,
    /// When its job runs. One of a job's resources has it.
    pub summary: Option<Summary>,
    /// On an observed resource, what is wrong even if the text is right: "is not enabled".
    pub defect: Option<String>,
}

impl Resource {
    pub fn new(id: impl Into<String>, job: Option<&Name>, file: Option<PathBuf>, text: String) -> Self {
        Self { id: id.into(), job: job.cloned(), file, text, summary: None, defect: None }
    }

    pub fn summarised(self, summary: Summary) -> Self {
        Self { summary: Some(summary), ..self }
    }

    /// Whether it only stops something that was removed, on a platform that deletes nothing.
    pub fn is_placeholder(&self) -> bool {
        Marker::find(&self.text).is_some_and(|marker| marker.stopped)
    }
}

/// When a job runs, in few words. As text it is the caption, which generated files hold in a comment.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Summary {
    /// `Mon 08:00 KST`.
    pub local: String,
    /// `Asia/Seoul`.
    pub zone: String,
    /// `Sun 23:00 UTC`, where the scheduler has another clock.
    pub converted: Option<String>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.local)?;
        if self.zone != "UTC" {
            write!(f, " ({})", self.zone)?;
        }
        self.converted.iter().try_for_each(|time| write!(f, " = {time}"))
    }
}

/// Something that isn't ours, and matters to a resource that we want.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Foreign {
    /// Its `job` is the job of ours that it concerns. Plans mask its text.
    pub resource: Resource,
    pub claim: Claim,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    /// Unmarked, with the id of a wanted resource. `--adopt` replaces it.
    InTheWay,
    /// Hand-written, under an id of its own, and runs the same job. `--adopt` removes it.
    Duplicate,
    /// Another owner's, with the id of a wanted resource. Never taken.
    OwnedBy(Marker),
}

/// What a backend found. An apply is refused if this changes after the plan is made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observed {
    pub owned: Vec<Resource>,
    pub foreign: Vec<Foreign>,
    /// The markers of other owners in the same place, from which orphans are found.
    pub others: BTreeSet<Marker>,
    /// What would go wrong there if the wanted resources were written. Each is an error in the plan.
    pub obstacles: Vec<Fault>,
    /// The whole of a document that is shared with others. Backed up, if it is no file.
    pub shared: Option<Vec<u8>>,
}

/// One resource to add (no `before`), remove (no `after`) or replace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub id: String,
    pub job: Option<Name>,
    pub before: Option<Resource>,
    pub after: Option<Resource>,
    /// Whether `before` is hand-written, and taken over by `--adopt`.
    pub adopts: bool,
}

impl Change {
    /// Whether something that ran goes, or becomes a placeholder.
    pub fn stops(&self) -> bool {
        let runs = |side: &Option<Resource>| side.as_ref().is_some_and(|it| !it.is_placeholder());
        runs(&self.before) && !runs(&self.after)
    }

    /// The file that this touches.
    pub fn file(&self) -> Option<&PathBuf> {
        self.after.iter().chain(&self.before).find_map(|resource| resource.file.as_ref())
    }
}
