//! The readers, one for each scheduler's files.

mod caption;
mod cron_line;
mod crontab;
mod discover;
mod generated;
mod github;
mod on_calendar;
mod plist;
mod render;
mod timer;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

pub use discover::FileType;

use self::cron_line::Untimed;
use super::ImportContext;
use super::candidates::{Candidates, Remark, Target};
use crate::model::{Diagnostics, Fault, Name};
use crate::schedule::{Schedule, Timing, Zone};
use crate::scheduler::Kind;
use crate::sys::{fs, git};
use crate::yaml::edit::Document;
use crate::yaml::{self, Map, Node};

/// The source that stands for this user's installed crontab.
pub const INSTALLED_CRONTAB: &str = "crontab";
/// The most that one import takes, in jobs and in the bytes of a file.
const MAX_JOBS: usize = 2_000;
const MAX_BYTES: usize = 4 << 20;

/// What the user says of the sources.
pub struct Hints {
    pub file_type: Option<FileType>,
    /// The clock of the machine that runs them.
    pub clock: Option<Zone>,
}

/// Reads these sources, or with none, what the repository holds. Any fault in them is an error.
pub fn read(context: &ImportContext, hints: &Hints, sources: &[PathBuf]) -> Result<Candidates> {
    let (found, faults, seen) = Default::default();
    let mut reader = Reader { context, hints, found, faults, seen, searching: false };
    if sources.is_empty() {
        reader.folder(git::root(context.dir()))?;
    }
    for source in sources {
        let path = fs::join(&std::env::current_dir()?, source);
        if source.as_os_str() == INSTALLED_CRONTAB {
            if path.is_file() {
                let text = format!(
                    "this is the installed one; for the file of that name, write `./{INSTALLED_CRONTAB}`"
                );
                reader.found.notes.push(Remark::new(INSTALLED_CRONTAB, text));
            }
            reader.installed_crontab()?;
        } else if path.is_dir() {
            reader.folder(&path)?;
        } else {
            reader.searching = false;
            reader.file(&path)?;
        }
    }
    reader.faults.check()?;
    Ok(reader.found)
}

struct Reader<'a> {
    context: &'a ImportContext<'a>,
    hints: &'a Hints,
    found: Candidates,
    faults: Diagnostics,
    /// So that a source named twice, or by two names, is read once.
    seen: HashSet<PathBuf>,
    /// Whether the present file was come upon, and so needn't hold a job.
    searching: bool,
}

impl Reader<'_> {
    fn folder(&mut self, folder: &Path) -> Result<()> {
        self.searching = true;
        discover::files(folder)?.iter().try_for_each(|path| self.file(path))
    }

    fn file(&mut self, path: &Path) -> Result<()> {
        if !self.seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned())) {
            return Ok(());
        }
        let name = self.context.host.show(path);
        let help =
            format!("give a file's or a folder's path, or `{INSTALLED_CRONTAB}` for the installed one");
        let bytes = fs::read(path)?.ok_or_else(|| Fault::new(format!("there is no file {name}"), help))?;
        if bytes.contains(&b'\r')
            && !bytes.contains(&b'\n')
            && !bytes.starts_with(b"bplist")
            && !self.searching
        {
            bail!(Fault::new(format!("{name}:1: its lines end with CR alone"), "save it with LF line ends"));
        }
        let Some(file_type) = self.hints.file_type.or_else(|| FileType::of(path, &bytes, self.searching))
        else {
            let help = "import reads a crontab, a cron.d file, render.yaml, a workflow, a .timer or a launchd \
                plist; if this is one, say which with --type";
            if self.searching {
                return Ok(());
            }
            bail!(Fault::new(format!("{name} is no kind of file that holds a schedule"), help));
        };
        if bytes.len() > MAX_BYTES {
            let message = format!("{name} is larger than the limit of {} MiB", MAX_BYTES >> 20);
            bail!(Fault::new(message, "check that this is the right file, or split it"));
        }
        let before = self.found.jobs.len() + self.found.left.len();
        let yaml = |bytes| anyhow::Ok(Document::read(&name, Some(&fs::text(bytes, &name)?))?);
        match file_type {
            FileType::Crontab | FileType::CronD => self.crontab_file(path, &bytes)?,
            FileType::Render => self.blueprint(path, &yaml(bytes)?)?,
            FileType::Github => self.workflow(path, &yaml(bytes)?)?,
            FileType::Timer => self.timer(path, fs::text(bytes, &name)?)?,
            FileType::Plist => self.plist(path, &bytes)?,
        }
        if !self.searching && self.found.jobs.len() + self.found.left.len() == before {
            self.leave(&name, "it schedules nothing");
        }
        self.within_limit(0)
    }

    fn within_limit(&self, more: usize) -> Result<()> {
        if self.found.jobs.len() + more > MAX_JOBS {
            let message = format!("the sources hold more than the limit of {MAX_JOBS} jobs for one import");
            bail!(Fault::new(message, "import them in parts"));
        }
        Ok(())
    }

    fn leave(&mut self, from: &str, why: impl Into<String>) {
        self.found.left.push(Remark::new(from, why));
    }

    /// A schedule in YAML, or nothing once it is left or its fault is recorded.
    fn schedule(&mut self, node: &Node) -> Option<Schedule> {
        match cron_line::timed(node.text().unwrap_or_default()) {
            Ok(schedule) => return Some(schedule),
            Err(Untimed::Left(why)) => self.leave(&span_of(node), why),
            Err(Untimed::Faulty(fault)) => self.faults.push(fault.at(&node.span)),
        }
        None
    }

    /// A path as the spec writes it: from its folder inside the repository, else from `~`.
    fn written(&self, path: &Path) -> String {
        self.context.bare(&crate::schedulers::crontab::KIND, Map::new()).config.show(path)
    }

    /// A hosted backend that writes to `path`, which is said only if it isn't the usual one.
    fn in_repository(&self, kind: &'static Kind, path: &Path) -> Target {
        let options = Map::new().with("path", self.written(path));
        let is_usual = self.context.place(kind, &options) == self.context.place(kind, &Map::new());
        Target { kind, options: if is_usual { Map::new() } else { options } }
    }

    /// A local backend that writes to `path` instead of installing.
    fn exported(&mut self, kind: &'static Kind, path: &Path) -> Target {
        let options = Map::new()
            .with("path", self.written(path))
            .with("root", &*self.context.dir().to_string_lossy())
            .commented("This folder's place on the machine that runs the jobs. Check that it fits.");
        Target { kind, options }
    }

    /// The zone in which a local scheduler reads its times. An export is told of it.
    fn clock(&mut self, target: &mut Target, from: &str) -> Result<Zone> {
        let (host, exported) = (self.context.host, target.options.get("path").is_some());
        let known =
            self.context.backend_for(target).map(|backend| backend.config.options.text("host_timezone"));
        let takes_zone =
            target.kind.backend_keys().into_iter().flatten().any(|it| it.name == "host_timezone");
        let zone = match (known, &self.hints.clock) {
            (Some(Some(name)), _) => Zone::parse(name)?,
            (Some(None), _) if exported && takes_zone => Zone::utc(),
            (_, Some(zone)) => zone.clone(),
            (_, None) => {
                let unknown =
                    || Fault::new("can't tell this machine's time zone", "name it with --host-timezone");
                let zone = super::host_zone(host).ok_or_else(unknown)?;
                if exported {
                    let text = format!(
                        "the machine that runs it is taken to be in {zone}, like this one; if not, add --host-timezone"
                    );
                    self.found.notes.push(Remark::new(from, text));
                }
                zone
            }
        };
        if takes_zone && (exported || self.hints.clock.is_some()) {
            target.options.set("host_timezone", zone.name());
        }
        Ok(zone)
    }
}

/// `render.yaml:12`.
fn span_of(node: &Node) -> String {
    node.span.line().map(|(file, line)| format!("{file}:{line}")).unwrap_or_default()
}

/// A file's name, less its last extension.
fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether an override's `name` can be this.
fn is_resource_name(name: &str) -> bool {
    *Name::like(&name.replace('.', "-")) == name.replace('.', "-")
}

/// The first key of a map that isn't among these.
fn other_key<'a>(map: &'a Map, known: &[&str]) -> Option<&'a str> {
    map.iter().map(yaml::Entry::name).find(|key| !known.contains(key))
}

/// One timing with all the slots of several, if one of their zones can say them all.
fn united(timings: &[Timing]) -> Option<Timing> {
    timings.iter().find_map(|Timing { zone, .. }| {
        let texts = |it: &Timing| {
            if it.zone == *zone { Some(it.pattern.texts().to_vec()) } else { it.restate(zone) }
        };
        let texts = timings.iter().map(texts).collect::<Option<Vec<_>>>()?.concat();
        Some(Timing::new(Schedule::parse(&texts).ok()?, zone.clone()))
    })
}

const NOT_ONE_SCHEDULE: &str = "its times are in several zones, or too many, for one job's schedule";
const NOT_A_SPECS_USER: &str = "a spec can name only a user of letters, digits, `-`, `_` and `.`";
