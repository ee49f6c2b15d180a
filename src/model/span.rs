//! Where in a file something stands.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A file's text, under the name that messages give it.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.into(), line_starts: OnceLock::new() })
    }

    /// The line that holds a byte offset: its number, from 1, and its bytes without the line break.
    pub fn line_at(&self, offset: usize) -> (usize, Range<usize>) {
        let breaks = || self.text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = self.line_starts.get_or_init(|| std::iter::once(0).chain(breaks()).collect());
        let number = starts.partition_point(|start| *start <= offset);
        let start = starts.get(number - 1).copied().unwrap_or(0);
        let line =
            self.text.get(start..starts.get(number).map_or(self.text.len(), |next| *next)).unwrap_or("");
        let line = line.strip_suffix('\n').map_or(line, |line| line.strip_suffix('\r').unwrap_or(line));
        (number, start..start + line.len())
    }
}

/// A range of bytes in a source. The default is nowhere, for values that schedplan made itself.
#[derive(Clone, Default)]
pub struct Span {
    source: Option<Arc<Source>>,
    start: u32,
    end: u32,
}

impl Span {
    pub fn new(source: &Arc<Source>, range: Range<usize>) -> Self {
        let clamp = |at: usize| u32::try_from(source.text.floor_char_boundary(at)).unwrap_or(u32::MAX);
        Self {
            source: Some(source.clone()),
            start: clamp(range.start),
            end: clamp(range.end.max(range.start)),
        }
    }

    pub fn source(&self) -> Option<&Arc<Source>> {
        self.source.as_ref()
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn text(&self) -> &str {
        self.source.as_ref().and_then(|source| source.text.get(self.range())).unwrap_or_default()
    }

    /// The file's name and the line's number.
    pub fn line(&self) -> Option<(&str, usize)> {
        self.source.as_ref().map(|source| (source.name.as_str(), source.line_at(self.range().start).0))
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.line().fmt(f)
    }
}
