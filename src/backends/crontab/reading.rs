//! What a table holds for one backend: its entries, their twins, and other owners' blocks.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;

use super::{Crontab, Line, Table};
use crate::backends::local::folder;
use crate::backends::local::twins::Finder;
use crate::model::{Claim, Foreign, Marker, Name, Observed, Resource};
use crate::secrets::{Hide, mask};

/// One table, and where it is from.
pub(super) struct Document<'a> {
    pub table: Table<'a>,
    pub file: Option<&'a PathBuf>,
    /// For a table beside the backend's own, its name.
    pub neighbour: Option<String>,
}

impl Crontab {
    /// A job's lines, or with no job, those in our block that belong to none.
    pub(super) fn resource(&self, job: Option<&Name>, text: String) -> Resource {
        let owner = format!("{}/{}", self.owner.project, self.owner.backend);
        let id = job.map_or_else(|| format!("block {owner}"), |job| format!("entry {owner}/{job}"));
        Resource::new(id, job, self.store.file().cloned(), text)
    }

    pub(super) fn survey(&self, documents: &[Document], into: &mut Observed) -> Result<()> {
        for document in documents {
            self.entries(document, into)?;
        }
        let twins = self.twins(documents)?.into_iter().flatten();
        into.foreign.extend(twins.map(|(_, resource)| Foreign { resource, claim: Claim::Twin }));
        Ok(())
    }

    /// A line belongs to the marker above it, so that one added by hand shows as that job's drift.
    fn entries(&self, document: &Document, into: &mut Observed) -> Result<()> {
        let (table, installed) = (&document.table, self.local.installs());
        let (mut owned, mut index) = (Vec::<Resource>::new(), HashMap::new());
        for block in table.blocks() {
            if block.owner != self.owner {
                into.others.insert(block.owner.clone());
                let markers = table.inside(block).filter_map(|line| Marker::parse(&line));
                into.others.extend(
                    markers.filter(|it| {
                        (&it.project, &it.backend) == (&block.owner.project, &block.owner.backend)
                    }),
                );
                continue;
            }
            let loose = || document.file.filter(|_| installed).and_then(|file| folder::loose_mode(file));
            let defect = table.defect(block, installed).or_else(loose);
            let mut open = |job: Option<Name>, owned: &mut Vec<Resource>| {
                *index.entry(job).or_insert_with_key(|job| {
                    owned.push(Resource {
                        defect: defect.clone(),
                        ..self.resource(job.as_ref(), String::new())
                    });
                    owned.len() - 1
                })
            };
            let mut current = None;
            for line in table.inside(block) {
                if let Some(marker) = Marker::parse(&line)
                    && marker.belongs_to(&self.owner.project, &self.owner.backend)?
                {
                    current = Some(open(marker.job, &mut owned));
                }
                let at = *current.get_or_insert_with(|| open(None, &mut owned));
                owned[at].text.extend([&line, "\n"]);
            }
            if current.is_none() {
                open(None, &mut owned);
            }
        }
        if let Some(name) = &document.neighbour {
            for resource in &mut owned {
                resource.id = format!("{} in {name}", resource.id);
                resource.file = document.file.cloned();
            }
        }
        into.owned.append(&mut owned);
        Ok(())
    }

    /// For each table, its hand-written lines that run one of our jobs, with their numbers.
    ///
    /// A twin is known by its text, because its number changes when another backend writes above it.
    pub(super) fn twins(&self, documents: &[Document]) -> Result<Vec<Vec<(usize, Resource)>>> {
        const SHOWN: usize = 60;
        let (setup, mut finders, mut all) = (&self.local.setup, None, Vec::new());
        for document in documents {
            let (mut twins, mut taken) = (Vec::new(), HashMap::<String, usize>::new());
            for (number, text) in document.table.hand_written() {
                let Line::Entry { schedule, command, .. } = Line::parse(&text, self.local.system) else {
                    continue;
                };
                let (replaced, commands) = match &finders {
                    Some(finders) => finders,
                    None => finders.insert((Finder::of_replaced(setup)?, Finder::of_commands(setup)?)),
                };
                let named =
                    || replaced.find(&text).or_else(|| replaced.find(&format!("{schedule} {command}")));
                let job = named().or_else(|| commands.find(&command));
                if job.is_none() || schedule.eq_ignore_ascii_case("@reboot") {
                    continue;
                }
                let mut shown = format!("{schedule} {}", mask(&command, Hide::EveryValue));
                if let Some((cut, _)) = shown.char_indices().nth(SHOWN) {
                    shown.replace_range(cut.., "…");
                }
                let count = taken.entry(shown.clone()).and_modify(|count| *count += 1).or_insert(1);
                let again = if *count > 1 { format!(" ({count})") } else { String::new() };
                let place = document.neighbour.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
                let id = format!("the line `{shown}`{again}{place}");
                twins.push((number, Resource::new(id, job, document.file.cloned(), format!("{text}\n"))));
            }
            all.push(twins);
        }
        Ok(all)
    }
}
