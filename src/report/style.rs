//! Colours, and text that is safe on a terminal. The output stream drops colours where they aren't wanted.

use std::borrow::Cow;
use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use jiff::Timestamp;

use crate::schedule::Zone;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const RED: Style = AnsiColor::Red.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Users' text with its control characters spelt out, so that it can't move the cursor or hide a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let hidden = |c: char| c.is_control() && c != '\n' && c != '\t';
    if !text.contains(hidden) {
        return text.into();
    }
    text.chars().map(|c| if hidden(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// `1 job`, `2 jobs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `Mon 2027-01-04 09:00 KST`.
pub fn wall_time(instant: Timestamp, zone: &Zone) -> String {
    instant.to_zoned_datetime(zone.tz().clone()).strftime("%a %Y-%m-%d %H:%M %Z").to_string()
}

/// An instant on both clocks, for JSON.
pub fn local_and_utc(instant: Timestamp, zone: &Zone) -> serde_json::Value {
    serde_json::json!({"local": zone.rfc3339(instant), "utc": instant})
}

/// Each line, ended.
pub fn lines(lines: impl IntoIterator<Item: Display>) -> String {
    lines.into_iter().map(|line| format!("{line}\n")).collect()
}
