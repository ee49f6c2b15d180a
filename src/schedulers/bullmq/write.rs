//! The module's text: a frame that the jobs share, and a section for each job in its `jobs` array.

use serde_json::Value;

use super::entry::Entry;
use super::read::{FORMER, OPENING};
use crate::kit::js;
use crate::model::Marker;
use crate::scheduler::BackendConfig;
use crate::yaml::indent;

const TEMPLATE: &str = include_str!("module.mjs");
const NO_SETTINGS: &str = r#"{ owner: "", urlEnv: "", prefix: "", file: "" }"#;
const IS_OURS: &str = ".startsWith(MARKER)";
const CLOSING: &str = "\n];\n";

/// The module with no jobs.
pub fn frame(config: &BackendConfig, file: &str, settings: &Value) -> String {
    let body = TEMPLATE.replace(super::DEFAULT_PATH, file).replacen(NO_SETTINGS, &js::block(settings), 1);
    let owners = config.lineage.owners(&config.project, &config.name);
    let owners: Vec<_> = owners.iter().map(|(project, backend)| format!(r"{project}\/{backend}")).collect();
    // After a rename, a sync takes over the schedulers that bear the old names.
    let body = match owners.len() {
        1 => body,
        _ => body.replace(IS_OURS, &format!(r".match(/^schedplan:v1 ({})\//)", owners.join("|"))),
    };
    js::comment(&config.banner(None)) + &body
}

/// A frame less its marker, and less any job that an edit by hand has left in it.
pub fn emptied(frame: &str) -> Option<String> {
    let (head, rest) = frame.split_once(OPENING)?;
    let tail = format!("\n{rest}").split_once(CLOSING)?.1.to_owned();
    let head = head.split_inclusive('\n').filter(|line| Marker::parse(line).is_none());
    Some(format!("{}{}{CLOSING}{tail}", head.collect::<String>(), OPENING.trim_end()))
}

pub fn with_former_prefixes(frame: &str, prefixes: &[String]) -> String {
    frame.replacen(&format!("{FORMER}[];"), &format!("{FORMER}{};", Value::from(prefixes)), 1)
}

pub fn section(config: &BackendConfig, entry: &Entry) -> String {
    let job = entry.job;
    let disabled = (!job.enabled).then(|| "Disabled: it has no scheduler.".to_owned());
    let notes =
        [Some(config.banner(Some(&job.name))), Some(job.timing.caption()), job.description.clone(), disabled];
    let comments: String = notes.iter().flatten().map(|note| js::comment(note)).collect();
    indent(&format!("{comments}{},\n", js::block(&entry.to_json())), 2)
}

pub fn join(frame: &str, sections: &str) -> String {
    frame.replacen(OPENING, &format!("{OPENING}{sections}"), 1)
}
