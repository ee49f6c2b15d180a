//! What a backend wants or has, and the difference.

use std::fmt;
use std::path::PathBuf;

use super::{Marker, Name};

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

    /// For messages: "job `report` on `render`".
    pub fn whose(&self, backend: &Name) -> String {
        self.job
            .as_ref()
            .map_or_else(|| format!("backend `{backend}`"), |job| format!("job `{job}` on `{backend}`"))
    }

    /// Whether it is only the schedule of something hand-written.
    pub fn is_attached(&self) -> bool {
        Marker::find(&self.text).is_some_and(|marker| marker.attached)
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

    /// Whether it touches only the schedule of something hand-written.
    pub fn is_attached(&self) -> bool {
        self.after.as_ref().or(self.before.as_ref()).is_some_and(Resource::is_attached)
    }

    /// The file that this touches.
    pub fn file(&self) -> Option<&PathBuf> {
        self.after.iter().chain(&self.before).find_map(|resource| resource.file.as_ref())
    }
}
