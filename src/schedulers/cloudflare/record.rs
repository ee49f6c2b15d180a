//! Plain JSON has no comments, so a file beside it says whose its triggers are. That has the lines that a
//! `wrangler.toml` would.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::owner::Owner;
use super::tree::Format;
use super::wrangler::{Trigger, Wrangler};
use crate::sys::fs::{self, Access};

const HEADING: &str =
    "# Generated: which triggers in the JSON file of this name are schedplan's. Commit the two together.\n";

fn path(configuration: &Path) -> PathBuf {
    configuration.with_added_extension("schedplan")
}

/// A file's triggers with their owners, wherever those are kept, and then any that only its record has.
pub(super) fn triggers(file: &Wrangler, configuration: &Path) -> Result<Vec<Trigger>> {
    let mut triggers = file.triggers();
    let text = (file.format == Format::Json).then(|| fs::read_text(&path(configuration))).transpose()?;
    let Some(text) = text.flatten() else { return Ok(triggers) };
    let record = Wrangler::parse(&format!("{}.schedplan", file.name()), &text, Format::Toml)?;
    let key = |trigger: &Trigger| (trigger.environment.clone(), trigger.expression.clone());
    let mut recorded = BTreeMap::new();
    for trigger in record.triggers().into_iter().filter(|it| !it.owners.is_empty()) {
        let first = Trigger { index: None, owners: Vec::new(), ..trigger.clone() };
        recorded.entry(key(&trigger)).or_insert(first).owners.extend(trigger.owners);
    }
    for trigger in &mut triggers {
        if let Some(recorded) = recorded.remove(&key(trigger)) {
            trigger.owners = recorded.owners;
        }
    }
    triggers.extend(recorded.into_values());
    Ok(triggers)
}

/// Records these triggers. With none, there is no record.
pub(super) fn write(configuration: &Path, triggers: &[Trigger]) -> Result<()> {
    let mut text = HEADING.to_owned();
    for list in triggers.chunk_by(|one, other| one.environment == other.environment) {
        let line = |it: &Trigger| format!("  {}, # {}\n", json!(it.expression), Owner::comment(&it.owners));
        let table: String = list.first().map(|it| it.environment.table()).unwrap_or_default();
        text += &format!("\n[{table}]\ncrons = [\n{}]\n", list.iter().map(line).collect::<String>());
    }
    match triggers {
        [] => fs::remove(&path(configuration)),
        _ => fs::write(&path(configuration), text.as_bytes(), Access::Shared),
    }
}
