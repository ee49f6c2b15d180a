//! `calendar --format html`: one page that needs no network. The runs are worked out here, and the page's
//! scripts only put them on a clock and draw them.

mod data;
mod patterns;

use anyhow::Result;
use jiff::civil::Date;

use self::data::Data;
use super::style::printable;
use super::timed::Timed;
use crate::schedule::Zone;
use crate::spec::Job;

const TEMPLATE: &str = include_str!("page.html");
/// They share one scope, and the last starts the page.
const SCRIPTS: [&str; 7] = [
    include_str!("time.js"),
    include_str!("days.js"),
    include_str!("parts.js"),
    include_str!("week.js"),
    include_str!("month.js"),
    include_str!("details.js"),
    include_str!("main.js"),
];

/// A page that opens at `date` on a zone's clock, and holds that month and the next.
pub fn html(project: &str, rows: &[Timed], date: Date, zone: &Zone) -> Result<String> {
    let data = serde_json::to_string(&Data::new(rows, date, zone)?)?;
    let item = |row: &Timed| {
        let about = printable(row.job.description.as_deref().unwrap_or_default());
        format!(
            "<li><b>{}</b> ({}) {}\n",
            escaped(&row.label()),
            escaped(&schedule(row.job)),
            escaped(&about)
        )
    };
    let value = |name| match name {
        "project" => escaped(project),
        "style" => include_str!("page.css").to_owned(),
        "script" => SCRIPTS.join("\n"),
        "jobs" => rows.iter().map(item).collect(),
        // Standard output drops this one control character, which JSON leaves bare.
        "data" => escaped(&data).replace('\u{7f}', "\\u007f"),
        _ => String::new(),
    };
    // One pass, so that a `{{name}}` in the spec's text stays text.
    let filled = TEMPLATE.split("{{").map(|piece| match piece.split_once("}}") {
        Some((name, rest)) => value(name) + rest,
        None => piece.to_owned(),
    });
    Ok(filled.collect())
}

fn schedule(job: &Job) -> String {
    if job.enabled { job.timing.brief() } else { format!("Disabled; {}", job.timing.brief()) }
}

/// Text for the inside of an element.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
