//! The comment that says whose a trigger is. It stands on the trigger's own line, so that it can't be left behind
//! and seem to mark another.

use std::fmt;

use crate::model::Marker;

/// Parts the jobs that share a trigger.
const AND: &str = " | ";
const BY_MODULE: &str = "by-module";

/// One job that a trigger starts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Owner {
    pub marker: Marker,
    /// Whether the module decides when the job is due.
    pub by_module: bool,
    pub caption: String,
}

impl Owner {
    /// Those that a comment names. It is the user's unless it begins with a marker.
    pub fn parse_all(comment: &str) -> Vec<Self> {
        comment.split(AND).map_while(Self::parse).collect()
    }

    fn parse(text: &str) -> Option<Self> {
        let marker = Marker::parse(text).filter(|marker| marker.job.is_some())?;
        let rest = text.trim().strip_prefix(&marker.to_string()).unwrap_or("").trim_start();
        let caption = rest.strip_prefix(BY_MODULE);
        Some(Self {
            marker,
            by_module: caption.is_some(),
            caption: caption.unwrap_or(rest).trim().to_owned(),
        })
    }

    pub fn comment(owners: &[Self]) -> String {
        owners.iter().map(ToString::to_string).collect::<Vec<_>>().join(AND)
    }

    /// As the first lines of a resource's text, where other backends have their marker and caption.
    pub fn heading(&self) -> String {
        format!("# {}\n# {}\n", self.mark(), self.caption)
    }

    fn mark(&self) -> String {
        if self.by_module { format!("{} {BY_MODULE}", self.marker) } else { self.marker.to_string() }
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.mark(), self.caption)
    }
}
