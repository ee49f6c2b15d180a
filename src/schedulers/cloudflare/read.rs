//! The schedules of a Wrangler configuration: its Cron Triggers, and those of its Workflows.

use anyhow::Result;

use super::record;
use super::tree::{self, Format};
use super::wakes::DIALECT;
use super::wrangler::{CRONS, Trigger, Wrangler};
use crate::model::Diagnostic;
use crate::scheduler::{Entry, File, FileName, Match, Reader, Starts};

pub(super) const READER: Reader = Reader {
    files: "a Wrangler configuration",
    types: &[&["cloudflare", "wrangler"]],
    by_name: |name| match name.stem {
        _ if !has_format(name) => Match::No,
        "wrangler" => Match::Surely,
        stem if stem.contains("wrangler") => Match::Perhaps,
        _ => Match::No,
    },
    has_sign: |text| text.contains("crons") || text.contains("schedules"),
    resembles: |name, text| has_format(name) && text.contains("triggers") && text.contains("crons"),
    installed: None,
    read: |file, _| {
        let (wrangler, triggers) = open(file)?;
        let triggers = triggers.iter().map(|trigger| entry(&wrangler, trigger));
        let mut entries: Vec<_> = triggers.chain(workflows(&wrangler)).collect();
        entries.sort_by_key(|entry| entry.span.range().start);
        Ok(entries)
    },
};

fn has_format(name: &FileName) -> bool {
    matches!(name.extension, "toml" | "json" | "jsonc")
}

/// A file, and the triggers that stand in it.
pub(super) fn open(file: &File) -> Result<(Wrangler, Vec<Trigger>)> {
    let wrangler =
        Wrangler::parse(&file.name, &file.text()?, Format::of(&file.path).unwrap_or(Format::Toml))?;
    let mut triggers = record::triggers(&wrangler, &file.path)?;
    triggers.retain(|trigger| trigger.index.is_some());
    Ok((wrangler, triggers))
}

pub(super) fn entry(
    file: &Wrangler,
    Trigger { environment, expression, owners, span, .. }: &Trigger,
) -> Entry {
    let mut entry = Entry::cron(&environment.to_string(), expression, &DIALECT, span);
    if !expression.is_ascii() {
        let message = "Cloudflare refuses a character outside ASCII, such as a no-break space";
        entry.starts = Starts::Refused(Diagnostic::error(message, "type the expression again").at(span));
    }
    if file.list(environment).is_some_and(|list| list.items().len() == 1) {
        let holders =
            [&CRONS[..], &["triggers"]].into_iter().filter_map(|keys| file.entry(environment, keys));
        entry = holders.fold(entry, |entry, holder| entry.under(&holder.key.span));
    }
    Entry { marker: owners.first().map(|owner| owner.marker.clone()), ..entry }
}

/// The entries of `workflows[].schedules`, which is one expression or a list.
pub(super) fn workflows(file: &Wrangler) -> Vec<Entry> {
    let mut entries = Vec::new();
    for environment in file.environments() {
        let workflows = file.entry(&environment, &["workflows"]).and_then(|it| it.value.as_list());
        for workflow in workflows.unwrap_or_default() {
            let Some(schedules) = tree::entry(workflow, &["schedules"]) else { continue };
            let name = tree::entry(workflow, &["name"]).and_then(|it| it.value.text()).unwrap_or_default();
            let items = schedules.value.as_list().unwrap_or(std::slice::from_ref(&schedules.value));
            entries.extend(items.iter().map(|item| {
                let entry = Entry::of_node(name, item, &DIALECT);
                if items.len() == 1 { entry.under(&schedules.key.span) } else { entry }
            }));
        }
    }
    entries
}
