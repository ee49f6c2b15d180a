//! What a table holds for one backend: its entries, their duplicates, and other owners' blocks.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::Result;

use super::layout::{Layout, Piece};
use super::read::described_by;
use super::sections::{Section, sections};
use super::store::Store;
use super::{Crontab, Entry, Line, Row, Table, limits};
use crate::kit::local::duplicates::{Finder, Start, replaced as replaces};
use crate::kit::local::folder;
use crate::model::{Fault, Marker, Name, Observed, Resource, without_silencing};
use crate::secrets::{Hide, hide_as_replaced, mask};
use crate::sys::Host;

/// One table, and where it is from.
pub(super) struct Document<'a> {
    pub table: Table<'a>,
    pub file: Option<&'a PathBuf>,
    /// For a table beside the backend's own, its name.
    pub neighbour: Option<String>,
}

/// Where in its table a hand-written duplicate stands. `observe` makes a leftover of it.
pub(super) struct DuplicateLines {
    /// Its line's number, after those of a comment that goes with it.
    pub numbers: RangeInclusive<usize>,
    pub resource: Resource,
    /// The tool that would write it again, unless the job's `replaces` asks for it.
    manager: Option<&'static str>,
}

impl Crontab {
    /// A job's lines, or with no job, those in our block that belong to none.
    pub(super) fn resource(&self, job: Option<&Name>, text: String) -> Resource {
        let Marker { project, backend, .. } = &self.owner;
        let id = match job {
            Some(job) => ["entry ", project, "/", backend, "/", job].concat(),
            None => format!("block {project}/{backend}"),
        };
        Resource::new(id, job, self.store.file().cloned(), text)
    }

    /// Reads the tables, of which the first is the backend's own, and judges what `desired` would make of it.
    pub(super) fn survey(
        &self,
        host: &Host,
        documents: &[Document],
        desired: &[Resource],
    ) -> Result<Observed> {
        let mut observed = Observed::default();
        for document in documents {
            self.entries(document, &mut observed)?;
        }
        let duplicates = self.duplicates(documents)?;
        if let Some((Document { table, .. }, own)) = documents.first().zip(duplicates.first()) {
            let layout = self.layout(host, table);
            self.note_misplacement(table, &layout, &mut observed.owned);
            // No apply goes through while a duplicate stays.
            let dropped: Vec<_> = own.iter().flat_map(|it| it.numbers.clone()).collect();
            let layout = layout.without(&dropped);
            let (blocks, origin) = (layout.blocks(&self.pieces(desired)), self.origin());
            if !blocks.is_empty() {
                let new = table.with_blocks(&self.owner, &blocks, &dropped, false);
                observed.obstacles.extend(limits::check(host, &self.store, &new, &origin).err());
                observed
                    .obstacles
                    .extend(blocks.iter().filter_map(|it| layout.check_mail(it, &origin).err()));
            }
        }
        for DuplicateLines { resource, manager, .. } in duplicates.into_iter().flatten() {
            if let Some((tool, job)) = manager.zip(resource.job.as_ref()) {
                observed.obstacles.push(Fault::new(
                    format!("job `{job}` would run twice: {tool} manages {}, and would put it back", resource.id),
                    format!("remove the job from {tool}, and its line with it; or name the line in the job's `replaces`"),
                ));
            }
            observed.leftovers.push(self.local.config.duplicate(resource));
        }
        Ok(observed)
    }

    pub(super) fn layout<'a>(&'a self, host: &Host, table: &'a Table) -> Layout<'a> {
        Layout::new(table, &self.owner, matches!(self.store, Store::User).then(|| host.user()))
    }

    /// Those of these resources that are lines of the backend's own table.
    pub(super) fn pieces<'a>(&'a self, resources: &'a [Resource]) -> Vec<Piece<'a>> {
        let jobs = self.local.config.jobs.iter();
        let is_first =
            |job| self.local.text(job, "position").is_some_and(|it| it.eq_ignore_ascii_case("first"));
        let first: HashMap<_, _> = jobs.filter(|job| is_first(job)).map(|job| (&job.name, job)).collect();
        let piece = |resource: &'a Resource| {
            let job = resource.job.as_ref().and_then(|name| first.get(name));
            let own = job.into_iter().flat_map(|job| job.env.keys().chain(&job.secrets));
            Piece { text: &resource.text, first: job.is_some(), own: own.map(String::as_str).collect() }
        };
        resources.iter().filter(|resource| resource.file.as_ref() == self.store.file()).map(piece).collect()
    }

    /// Marks our lines if the table's variables reach them, or theirs reach others, in a way that they shouldn't.
    fn note_misplacement(&self, table: &Table, layout: &Layout, owned: &mut [Resource]) {
        let hazard = table.blocks_of(&self.owner).find_map(|block| layout.hazard_above(block.start()));
        let defect = match hazard {
            Some(name) => format!("stands below a {name} line, which changes what it means"),
            // Lines that belong to no job have the block written again in any case.
            None if owned.iter().any(|it| it.job.is_none())
                || layout.holds(&layout.blocks(&self.pieces(owned))) =>
            {
                return;
            }
            None => "is out of step with the variables around it".to_owned(),
        };
        for resource in owned.iter_mut().filter(|it| it.file.as_ref() == self.store.file()) {
            resource.defect.get_or_insert_with(|| defect.clone());
        }
    }

    /// A line that was added by hand shows as drift of the job above it.
    pub(super) fn entries(&self, document: &Document, into: &mut Observed) -> Result<()> {
        let (table, installed) = (&document.table, self.local.installs());
        let config = &self.local.config;
        let (mut owned, mut index) = (Vec::<Resource>::new(), HashMap::new());
        for block in table.blocks() {
            if block.owner != self.owner {
                into.others.insert(block.owner.clone());
                let markers = table.inside(block).filter_map(|line| Marker::parse(&line));
                into.others.extend(markers.filter(|it| it.has_owner_of(&block.owner)));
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
            for Section { marker, text, .. } in sections(table.inside(block)) {
                if let Some(marker) = marker
                    && config.owns(&marker)?
                {
                    current = Some(open(config.job_of(&marker), &mut owned));
                }
                let at = *current.get_or_insert_with(|| open(None, &mut owned));
                owned[at].text += &text;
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

    /// For each table, its hand-written lines that run one of our jobs.
    ///
    /// A duplicate is known by its text, because its number changes when another backend writes above it.
    pub(super) fn duplicates(&self, documents: &[Document]) -> Result<Vec<Vec<DuplicateLines>>> {
        const SHOWN: usize = 60;
        let (config, mut finders, mut all) = (&self.local.config, None, Vec::new());
        for document in documents {
            let (mut duplicates, mut taken) = (Vec::new(), HashMap::<String, usize>::new());
            let rows: Vec<_> = document.table.read(self.local.system).collect();
            for Row { number, text, line, variables, manager, .. } in &rows {
                let Line::Entry(entry @ Entry { schedule, command, .. }) = line else { continue };
                let (replaced, commands) = match &finders {
                    Some(finders) => finders,
                    None => finders.insert((Finder::of_replaced(config)?, Finder::of_commands(config)?)),
                };
                let named = replaced.find(text).or_else(|| replaced.find(&format!("{schedule} {command}")));
                let job = named.or_else(|| {
                    // Cron starts a line in `HOME`, which doesn't matter to a program with its whole path.
                    let folder = variables.text("HOME").filter(|_| !command.starts_with('/'));
                    commands.find_from(command, &Start { folder, variables: (**variables).clone() })
                });
                if job.is_none() || entry.is_at_boot() {
                    continue;
                }
                let replacing = named.and_then(|name| config.jobs.iter().find(|job| job.name == *name));
                let hide =
                    |line: &str| hide_as_replaced(line, replacing.into_iter().flat_map(|it| replaces(it)));
                let mut shown = mask(&hide(&format!("{schedule} {command}")), Hide::EveryValue);
                if let Some((cut, _)) = shown.char_indices().nth(SHOWN) {
                    shown.replace_range(cut.., "…");
                }
                let count = taken.entry(shown.clone()).and_modify(|count| *count += 1).or_insert(1);
                let again = if *count > 1 { format!(" ({count})") } else { String::new() };
                let place = document.neighbour.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
                let id = format!("the line `{shown}`{again}{place}");
                let resource = Resource::new(id, job, document.file.cloned(), hide(text) + "\n");
                let manager = manager.filter(|_| named.is_none());
                duplicates.push(DuplicateLines { numbers: *number..=*number, resource, manager });
            }
            let going: Vec<_> = duplicates.iter().map(|it| *it.numbers.end()).collect();
            for DuplicateLines { numbers, resource, .. } in &mut duplicates {
                let job = config.jobs.iter().find(|job| Some(&job.name) == resource.job.as_ref());
                let description = job.and_then(|job| job.description.as_deref()).unwrap_or_default();
                let comment = moved_comment(&rows, *numbers.end(), &going, description);
                resource
                    .text
                    .insert_str(0, &String::from_iter(comment.iter().flat_map(|it| [&it.text, "\n"])));
                *numbers = numbers.end() - comment.len()..=*numbers.end();
            }
            all.push(duplicates);
        }
        Ok(all)
    }
}

/// The comment above the line with this number, if all that it says is in the job's description, and it heads no
/// line that stays. Left behind, it would seem to speak of the next line.
fn moved_comment<'a>(
    rows: &'a [Row<'a>],
    number: usize,
    going: &[usize],
    description: &str,
) -> &'a [Row<'a>] {
    let (above, from) = rows.split_at(rows.partition_point(|row| row.number < number));
    let lines = described_by(from.first().map_or(&[], |row| &row.comments));
    let comment = &above[above.len().saturating_sub(lines.len())..];
    let mut said =
        lines.iter().map(|line| without_silencing(line).trim()).filter(|it| !it.is_empty()).peekable();
    let mut headed = from.iter().take_while(|row| matches!(row.line, Line::Entry(_)));
    let has_moved = said.peek().is_some()
        && said.all(|line| description.lines().any(|it| it == line))
        && comment.first().is_some_and(|row| row.number + comment.len() == number)
        && headed.all(|row| going.binary_search(&row.number).is_ok());
    if has_moved { comment } else { &[] }
}
