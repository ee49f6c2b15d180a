//! The lines that schedplan wrote, parted by job. A line belongs to the marker above it.

use super::layout::BETWEEN_JOBS;
use super::line::Line;
use crate::model::Marker;

pub(super) struct Section {
    /// None for lines that come before any marker, or after a block's end or its variables.
    pub marker: Option<Marker>,
    /// That of its first line, from 1.
    pub number: usize,
    pub text: String,
}

/// The variables that are in a block for the sake of other lines belong to none.
pub(super) fn sections(lines: impl Iterator<Item = impl AsRef<str>>) -> Vec<Section> {
    let (mut all, mut between) = (Vec::new(), false);
    for (line, number) in lines.zip(1..) {
        let line = line.as_ref();
        let interrupts = between || line.starts_with("# END");
        between = line.trim() == BETWEEN_JOBS || (between && Line::parse(line, false).variable().is_some());
        let marker = Marker::parse(line);
        match all.last_mut() {
            _ if between => {}
            Some(Section { text, .. }) if marker.is_none() && !interrupts => text.extend([line, "\n"]),
            _ => all.push(Section { marker, number, text: [line, "\n"].concat() }),
        }
    }
    all
}
