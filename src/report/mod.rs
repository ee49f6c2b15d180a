//! Plans, diagnostics and calendars as text, JSON and Markdown. Rendering reads and prints nothing.

pub mod audit;
pub mod calendar;
pub mod days_off;
pub mod diagnostics;
pub mod explanation;
mod format;
pub mod history;
pub mod import;
mod lines;
pub mod metrics;
pub mod page;
pub mod plan;
pub mod reference;
pub mod runs;
pub mod status;
pub mod style;
pub mod table;
pub mod timed;

pub use format::Format;
