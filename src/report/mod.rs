//! Plans, diagnostics and calendars as text, JSON and Markdown. Rendering reads and prints nothing.

pub mod diagnostics;
mod lines;
pub mod plan;
pub mod style;
pub mod table;
