//! The mark of ownership that schedplan leaves in what it writes.

use std::fmt::{self, Write};

use super::{Fault, Name};

const VERSION: u32 = 1;
const TAG: &str = "schedplan:v";

/// What may stand before a marker on its line: a comment's opening, or a job file's key.
const LEADERS: [&str; 6] = ["#", "- #", "//", "<!--", "<?", "\"owner\": \""];

/// `schedplan:v1 PROJECT/BACKEND/JOB`, and then at most one of `attached`, `stopped` and `part-N`.
/// What all of a backend's jobs share has no job.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Marker {
    pub project: Name,
    pub backend: Name,
    pub job: Option<Name>,
    /// Whether only the schedule is owned.
    pub attached: bool,
    /// Whether it marks a placeholder, which stops something that was removed and is no job.
    pub stopped: bool,
    /// Which of a job's several services it marks, from 1.
    pub part: usize,
    version: u32,
}

impl Marker {
    pub fn new(project: &Name, backend: &Name, job: Option<&Name>) -> Self {
        let (project, backend) = (project.clone(), backend.clone());
        Self {
            project,
            backend,
            job: job.cloned(),
            attached: false,
            stopped: false,
            part: 1,
            version: VERSION,
        }
    }

    /// The marker of what all of its backend's jobs share.
    pub fn of_backend(self) -> Self {
        Self { job: None, ..self }
    }

    pub fn attached(self) -> Self {
        Self { attached: true, ..self }
    }

    pub fn stopped(self) -> Self {
        Self { stopped: true, ..self }
    }

    pub fn for_part(self, part: usize) -> Self {
        Self { part, ..self }
    }

    /// The marker and a word to readers, for the first comment of a generated text.
    pub fn banner(&self) -> String {
        let note = match self.stopped {
            true => "a placeholder: once it is deployed, run schedplan apply --prune",
            false => "generated: edit the spec, then run schedplan apply",
        };
        let mut banner = String::with_capacity(128);
        let _ = write!(banner, "{self} ({note})");
        banner
    }

    /// Reads a line that holds a marker, bare or in a comment. A note may follow it.
    pub fn parse(line: &str) -> Option<Self> {
        let line = line.trim();
        let bare = LEADERS.iter().find_map(|leader| line.strip_prefix(leader)).unwrap_or(line);
        let mut words =
            bare.trim_start().strip_prefix(TAG)?.split([' ', '\t', '"']).filter(|w| !w.is_empty());
        let version = words.next()?.parse().ok()?;
        let mut names = words.next()?.splitn(3, '/').map(Name::parse);
        let (project, backend) = (names.next()?.ok()?, names.next()?.ok()?);
        let job = names.next().transpose().ok()?;
        let role = words.next().unwrap_or("");
        let part = role.strip_prefix("part-").and_then(|part| part.parse().ok()).unwrap_or(1);
        let (attached, stopped) = (role == "attached", role == "stopped");
        Some(Self { project, backend, job, attached, stopped, part, version })
    }

    /// The first marker in a text. Ours always precedes users' text, so that can't pose as one.
    pub fn find(text: &str) -> Option<Self> {
        text.lines().find_map(Self::parse)
    }

    /// Whether both are one project's and one backend's.
    pub fn has_owner_of(&self, other: &Self) -> bool {
        self.project == other.project && self.backend == other.backend
    }

    /// One from a later release is refused rather than misread.
    pub fn check_version(&self) -> Result<(), Fault> {
        if self.version > VERSION {
            return Err(Fault::new(
                format!("`{self}` was written by a newer schedplan"),
                "upgrade schedplan",
            ));
        }
        Ok(())
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{TAG}{} {}/{}", self.version, self.project, self.backend)?;
        if let Some(job) = &self.job {
            write!(f, "/{job}")?;
        }
        match self {
            Self { attached: true, .. } => f.write_str(" attached"),
            Self { stopped: true, .. } => f.write_str(" stopped"),
            Self { part: 2.., .. } => write!(f, " part-{}", self.part),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_is_read_back_from_every_kind_of_comment() {
        let marker = Marker::new(&Name::like("p"), &Name::like("b"), Some(&Name::like("j")));
        for (before, after) in
            [("# ", ""), ("  - # ", " (note)\r"), ("<!-- ", " -->"), ("\"owner\": \"", "\",")]
        {
            assert_eq!(Marker::parse(&format!("{before}{marker}{after}")), Some(marker.clone()));
        }
        assert!(Marker::parse("# schedplan:v1 p/b/j attached").unwrap().attached);
        for other in [marker.clone().stopped(), marker.for_part(2)] {
            assert_eq!(Marker::parse(&other.banner()), Some(other));
        }
        assert_eq!(Marker::parse("echo schedplan:v1 p/b/j"), None);
    }

    #[test]
    fn owners_match_exactly_and_a_newer_marker_is_refused() {
        let (p, b) = (Name::like("p"), Name::like("b"));
        assert!(!Marker::parse("# schedplan:v1 p2/b/j").unwrap().has_owner_of(&Marker::new(&p, &b, None)));
        assert!(Marker::parse("# schedplan:v2 p/b/j").unwrap().check_version().is_err());
    }
}
