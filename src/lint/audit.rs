//! Every schedule in some files, and what is wrong with them.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;

use super::finding::Finding;
use super::rules::{self, Subject};
use crate::model::Diagnostics;
use crate::scan::{self, Claimed, Scope, Source};
use crate::schedule::{Timing, Zone};
use crate::scheduler::{Entry, Scheduler, Starts, host_zone};
use crate::sys::{Host, threads};

/// How many coming runs are given for each schedule.
const RUNS: usize = 3;
/// A comment is weighed against so many of its job's other schedules.
const MOST_OTHERS: usize = 50;

#[derive(Default)]
pub struct Audit {
    pub schedules: Vec<Listed>,
    pub findings: Vec<Finding>,
    /// What was passed over, a sentence each.
    pub notes: Vec<String>,
}

pub struct Listed {
    pub scheduler: &'static Scheduler,
    pub entry: Entry,
    /// The entry's own, else that of the machine that is taken to run it.
    pub zone: Zone,
    pub next: Vec<Timestamp>,
}

pub struct Auditor<'a> {
    host: &'a Host,
    /// The clock of the machine that runs the entries without a zone, if the user gave it.
    clock: Option<Zone>,
    /// Else they are listed as if this machine ran them.
    assumed: Zone,
}

impl<'a> Auditor<'a> {
    pub fn new(host: &'a Host, clock: Option<Zone>) -> Self {
        Self { host, clock, assumed: host_zone(host).unwrap_or_else(Zone::utc) }
    }

    /// Reads these files and folders, or with none, the current folder.
    pub fn paths(&self, paths: &[PathBuf], given_type: Option<&'static str>) -> Result<Audit> {
        let sources = scan::sources(self.host, paths, &std::env::current_dir()?, Scope::Wide)?;
        let one = |source: &Source, _: &mut Diagnostics| {
            let name = || self.host.show(&source.path);
            let audit = match source.open(self.host, given_type) {
                Ok(Some(claimed)) => return Ok(Some((claimed.file.identity(), self.file(&claimed)))),
                Ok(None) if source.search.is_some() => return Ok(None),
                Ok(None) => Audit { notes: vec![scan::unknown(&name()).message], ..Audit::default() },
                Err(error) if source.path.is_relative() => return Err(error),
                Err(error) => {
                    Audit { findings: vec![rules::unreadable(&name(), &error)], ..Audit::default() }
                }
            };
            Ok(Some((source.path.clone(), audit)))
        };
        let (mut all, mut seen) = (Audit::default(), HashSet::new());
        for outcome in threads::shared(&sources, &mut Diagnostics::default(), one) {
            if let Some((_, audit)) = outcome?.filter(|(identity, _)| seen.insert(identity.clone())) {
                all.schedules.extend(audit.schedules);
                all.findings.extend(audit.findings);
                all.notes.extend(audit.notes);
            }
        }
        Ok(all)
    }

    pub fn file(&self, Claimed { scheduler, reader, file }: &Claimed) -> Audit {
        let mut audit = Audit::default();
        let mut entries = (reader.read)(file, self.host).unwrap_or_else(|error| {
            if file.is_template(&error) {
                audit.notes.push(format!("{} is a template, and was passed over", file.name));
            } else {
                audit.findings.push(rules::unreadable(&file.name, &error));
            }
            Vec::new()
        });
        if let Some(first) = entries.iter().find(|entry| entry.is_template()) {
            audit.notes.push(format!("{} is filled in by a template, and was passed over", first.origin()));
            entries.retain(|entry| !entry.is_template());
        }
        let mut jobs = HashMap::<&str, Vec<_>>::new();
        for (index, entry) in entries.iter().enumerate() {
            jobs.entry(&entry.job).or_default().extend(entry.cron_read().map(|it| (index, &it.schedule)));
        }
        let now = self.host.now();
        for (index, entry) in entries.iter().enumerate() {
            let clock = entry.zone.as_ref().or(self.clock.as_ref());
            let others = jobs.get(&*entry.job).into_iter().flatten().filter(|(other, _)| *other != index);
            let others: Vec<_> = others.take(MOST_OTHERS).map(|(_, it)| (*it).clone()).collect();
            let zone = clock.unwrap_or(&self.assumed).clone();
            let next = coming(entry, &zone, now);
            audit.findings.extend(rules::check(&Subject { entry, clock, others: &others, next: &next, now }));
            // What isn't even an expression has its finding, and nothing to list.
            if !entry.expression.is_empty() || !matches!(entry.starts, Starts::Refused(_)) {
                audit.schedules.push(Listed { scheduler, entry: entry.clone(), zone, next });
            }
        }
        // Entries may share a line, a comment or a zone.
        let mut seen = HashSet::new();
        audit.findings.retain(|it| seen.insert((it.place(), it.diagnostic.message.clone())));
        audit.findings.sort_by_key(Finding::place);
        audit
    }
}

fn coming(entry: &Entry, zone: &Zone, now: Timestamp) -> Vec<Timestamp> {
    let Some(cron) = entry.cron_read().filter(|_| entry.enabled) else { return Vec::new() };
    let timing = Timing::new(cron.schedule.clone(), zone.clone());
    let Some(years) = &cron.years else { return timing.after(now).take(RUNS).collect() };
    let within = |&year: &i16| {
        let [from, to] = [year, year + 1].map(|year| timing.midnight(jiff::civil::date(year, 1, 1)));
        timing.after(crate::schedule::just_before(from).max(now)).take_while(move |run| *run < to)
    };
    years.iter().flat_map(within).take(RUNS).collect()
}
