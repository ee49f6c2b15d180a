//! The schedules of `vercel.json`.

use anyhow::Result;

use crate::schedule::{BothDays, Dialect, Sunday};
use crate::scheduler::{Entry, File, Match, Reader};
use crate::sys::Host;

const DIALECT: Dialect = Dialect {
    name: "Vercel",
    sunday: Sunday::Zero,
    names: false,
    macros: false,
    both_days: BothDays::OneIsStar,
    ..Dialect::VIXIE
};

pub(super) const READER: Reader = Reader {
    files: "vercel.json",
    types: &[&["vercel"]],
    by_name: |name| if (name.stem, name.extension) == ("vercel", "json") { Match::Surely } else { Match::No },
    has_sign: |text| text.contains("\"schedule\""),
    resembles: |name, text| name.stem.contains("vercel") && text.contains("\"schedule\""),
    installed: None,
    read: entries,
};

/// `crons` is a list. `schedules`, which succeeds it, is a map by name and takes a zone.
fn entries(file: &File, _: &Host) -> Result<Vec<Entry>> {
    let top = file.json()?.to_map();
    let named = top.map("schedules");
    let listed =
        top.items("crons").iter().map(|it| (it.get("path").and_then(|it| it.text()).unwrap_or(""), it));
    let all = listed.chain(named.iter().map(|it| (it.name(), &it.value))).map(|(job, item)| {
        match item.get("schedule") {
            Some(schedule) => Entry::of_node(job, schedule, &DIALECT).in_zone(item.get("timezone")),
            None => Entry::lacking(
                "schedule",
                "write it like `\"schedule\": \"0 9 * * 1\"`",
                &DIALECT,
                &item.span,
            ),
        }
    });
    Ok(all.collect())
}
