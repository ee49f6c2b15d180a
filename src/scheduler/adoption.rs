//! An import under way, as the schedulers see it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::{Candidate, Candidates, Entry, Kind, Remark, Starts, Target};
use crate::model::{Diagnostics, Fault, Span};
use crate::schedule::{Schedule, Timing, Zone};
use crate::secrets::Marked;
use crate::sys::Host;
use crate::yaml::Map;

/// The most jobs that one import takes.
const MAX_JOBS: usize = 2_000;

const TEMPLATE: &str = "a template fills it in";

pub struct Adoption<'a> {
    pub host: &'a Host,
    /// The spec's folder.
    pub dir: &'a Path,
    /// The backends that the spec has already.
    pub known: Vec<Target>,
    /// What the user says of the clock of the machine that runs the jobs.
    pub clock: Option<Zone>,
    /// What the sources mark as secrets.
    pub marked: &'a Marked,
    pub candidates: Candidates,
    /// Any of these stops the import.
    pub faults: Diagnostics,
    /// So that a source named twice, or by two names, is read once.
    pub seen: HashSet<PathBuf>,
}

impl Adoption<'_> {
    pub fn within_limit(&self, more: usize) -> Result<()> {
        if self.candidates.jobs.len() + more > MAX_JOBS {
            let message = format!("the sources hold more than the limit of {MAX_JOBS} jobs for one import");
            bail!(Fault::new(message, "import them in parts"));
        }
        Ok(())
    }

    pub fn take(&mut self, job: Candidate) {
        self.candidates.jobs.push(job);
    }

    /// Says what of a job that is taken stays behind.
    pub fn leave_part(&mut self, job: &Candidate, why: impl Into<String>) {
        self.candidates.left.push(job.remark(why));
    }

    pub fn leave(&mut self, from: &str, why: impl Into<String>) {
        self.candidates.left.push(Remark::new(from, why));
    }

    pub fn note(&mut self, from: &str, text: impl Into<String>) {
        self.candidates.notes.push(Remark::new(from, text));
    }

    /// An entry's schedule, or nothing once it is left or its fault is recorded.
    pub fn schedule(&mut self, entry: &Entry, from: &str) -> Option<Schedule> {
        let mend = |message: &str, help: &str| format!("{message}; {help}, and import again");
        // A spec takes more than the scheduler does, and would bring a dead job to life.
        let is_dead =
            |at: &Span| at.range() == entry.span.range() && Schedule::parse(&[&entry.expression]).is_ok();
        match &entry.starts {
            Starts::At(cron) => {
                // A spec takes no name such as `EST`, which doesn't say whose clock to follow.
                let zone = entry.zone.as_ref().map(|zone| Zone::parse(zone.name())).transpose();
                return self.faults.take(zone, &entry.span).map(|_| cron.schedule.clone());
            }
            Starts::Refused(_) if entry.is_template() => self.leave(from, TEMPLATE),
            Starts::Unknown => self.leave(from, TEMPLATE),
            Starts::Refused(it) if is_dead(&it.span) => self.leave(from, mend(&it.message, &it.help)),
            Starts::Refused(fault) => self.faults.push(fault.clone()),
            Starts::Never(fault) => self.leave(from, mend(&fault.message, &fault.help)),
            Starts::Otherwise { why, .. } => self.leave(from, why),
        }
        None
    }

    /// The same with its zone, for an entry that has one.
    pub fn timing(&mut self, entry: &Entry) -> Option<Timing> {
        Some(Timing::new(self.schedule(entry, &entry.origin())?, entry.zone.clone()?))
    }

    /// One timing with all the slots of several, or nothing once the job is left.
    pub fn united(&mut self, timings: &[Timing], from: &str) -> Option<Timing> {
        united(timings).or_else(|| {
            self.leave(from, "its times are in several zones, or too many, for one job's schedule");
            None
        })
    }

    /// A path as the spec writes it: from its folder inside the repository, else from `~`.
    pub fn written(&self, kind: &'static Kind, path: &Path) -> String {
        Target::usual(kind).config(self.host, self.dir).show(path)
    }

    /// A hosted backend that writes to `path`, which is said only if it isn't the usual one.
    pub fn in_repository(&self, kind: &'static Kind, path: &Path) -> Target {
        let usual = Target::usual(kind);
        let named = Target { kind, options: Map::new().with("path", self.written(kind, path)) };
        if named.is_at(&usual, self.host, self.dir) { usual } else { named }
    }

    /// A local backend that writes to `path` instead of installing.
    pub fn exported(&self, kind: &'static Kind, path: &Path) -> Target {
        let options = Map::new()
            .with("path", self.written(kind, path))
            .with("root", &*self.dir.to_string_lossy())
            .commented("This folder's place on the machine that runs the jobs. Check that it fits.");
        Target { kind, options }
    }

    /// The spec's backend for a target, if it has one.
    pub fn backend_for(&self, target: &Target) -> Option<&Target> {
        self.known.iter().find(|it| it.is_at(target, self.host, self.dir))
    }

    /// The zone in which a local scheduler reads its times. An export is told of it.
    pub fn clock(&mut self, target: &mut Target, from: &str) -> Result<Zone> {
        let exported = target.is_export();
        let known = self.backend_for(target).map(|backend| backend.options.text("host_timezone"));
        let takes_zone =
            target.kind.backend_keys().into_iter().flatten().any(|it| it.name == "host_timezone");
        let unknown = || Fault::new("can't tell this machine's time zone", "name it with --host-timezone");
        let zone = match (known, &self.clock) {
            (Some(Some(name)), _) => Zone::parse(name)?,
            (Some(None), _) if exported && takes_zone => Zone::utc(),
            (_, Some(zone)) => zone.clone(),
            (_, None) => {
                let zone = host_zone(self.host).ok_or_else(unknown)?;
                if exported {
                    let guess = format!("the machine that runs it is taken to be in {zone}, like this one");
                    self.note(from, guess + "; if not, add --host-timezone");
                }
                zone
            }
        };
        if takes_zone && (exported || self.clock.is_some()) {
            target.options.set("host_timezone", zone.name());
        }
        Ok(zone)
    }
}

/// This machine's zone, with one name for UTC.
pub fn host_zone(host: &Host) -> Option<Zone> {
    let zone = Zone::parse(&host.zone_name().ok()?).ok()?;
    Some(if zone.is_utc() { Zone::utc() } else { zone })
}

/// One timing with all the slots of several, if one of their zones can say them all.
pub fn united(timings: &[Timing]) -> Option<Timing> {
    timings.iter().find_map(|Timing { zone, .. }| {
        let texts = |it: &Timing| {
            if it.zone == *zone { Some(it.pattern.texts().to_vec()) } else { it.restate(zone) }
        };
        let texts = timings.iter().map(texts).collect::<Option<Vec<_>>>()?.concat();
        Some(Timing::new(Schedule::parse(&texts).ok()?, zone.clone()))
    })
}
