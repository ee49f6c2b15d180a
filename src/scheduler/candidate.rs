//! What adoption finds: jobs, and what it leaves or has to say.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::{BackendConfig, Kind};
use crate::model::{Diagnostics, Lineage, Marker, Name, without_silencing};
use crate::schedule::{Timing, Zone, translate};
use crate::secrets::{Marked, is_secret, looks_secret};
use crate::spec::{BackendSpec, Period};
use crate::sys::Host;
use crate::yaml::{self, Map, Node};

/// The backend that can take a job over where it stands.
#[derive(Clone)]
pub struct Target {
    pub kind: &'static Kind,
    pub options: Map,
}

impl Target {
    /// With no options.
    pub fn usual(kind: &'static Kind) -> Self {
        Self { kind, options: Map::new() }
    }

    /// For a local scheduler, whether it writes files for another machine instead of installing.
    pub fn is_export(&self) -> bool {
        self.options.get("path").is_some()
    }

    /// As a backend with no jobs, of a spec in `dir`.
    pub fn config(&self, host: &Host, dir: &Path) -> BackendConfig {
        let backend = BackendSpec::bare(Name::like(self.kind.name), self.options.clone());
        BackendConfig::new(host, &Name::like(""), dir, &backend)
    }

    /// Whether either can take over the other's jobs.
    pub fn is_at(&self, other: &Self, host: &Host, dir: &Path) -> bool {
        let location = |it: &Self| {
            (it.kind.build)(Arc::new(it.config(host, dir)), host, &mut Diagnostics::default()).location()
        };
        self.kind.name == other.kind.name && location(self) == location(other)
    }
}

/// A job as its scheduler has it. It may hold secrets, so it can't be printed.
#[derive(Clone)]
pub struct Candidate {
    /// Where it was read: `render.yaml:12`.
    pub from: String,
    /// What to call it, if no other job has the name.
    pub name: String,
    pub timing: Timing,
    pub target: Target,
    /// Job keys other than the schedule and its zone.
    pub keys: Map,
    /// Its override for the target.
    pub options: Map,
    /// Those of its scheduler's settings that go into options as they were written, and may hold a secret.
    pub passed: Map,
    /// Who wrote it, if schedplan did.
    pub owner: Option<Marker>,
    /// Its `was` and `stage`, if its job file gave them.
    pub lineage: Option<Lineage>,
    /// Whether schedplan installed it for a project in another folder.
    pub elsewhere: bool,
    pub lines: Lines,
    /// What will be different once it is adopted.
    pub notes: Vec<String>,
}

/// The crontab lines that a job stands for.
#[derive(Clone, Default)]
pub struct Lines {
    pub texts: Vec<String>,
    /// The command by which adoption knows them, if the job keeps it.
    pub known_by: Option<String>,
}

impl Candidate {
    pub fn new(from: String, name: &str, timing: Timing, target: Target) -> Self {
        let (keys, options, passed, owner, lineage, elsewhere, lines, notes) = Default::default();
        let name = name.to_owned();
        Self { from, name, timing, target, keys, options, passed, owner, lineage, elsewhere, lines, notes }
    }

    /// Gives it the name in its marker, if it has one.
    pub fn own(&mut self, marker: Option<Marker>) {
        self.name = marker.as_ref().and_then(|it| it.job.as_deref()).unwrap_or(&self.name).to_owned();
        self.owner = marker;
    }

    /// Sets a job key, unless the value is an empty text, list or map.
    pub fn set(&mut self, key: &str, value: impl Into<Node>) {
        set_filled(&mut self.keys, key, value.into());
    }

    /// Sets `jitter`, which unlike other schedulers' random delays must end before the next run is due.
    pub fn set_jitter(&mut self, delay: Duration) {
        let gap = self.timing.shortest_gap();
        let jitter = Period::from(if delay < gap { delay } else { gap / 2 });
        if delay >= gap {
            let delay = Period::from(delay);
            self.notes
                .push(format!("its random delay of {delay} could reach the next run, and becomes {jitter}"));
        }
        if !jitter.is_zero() {
            self.set("jitter", String::from(jitter));
        }
    }

    /// Whether plain cron lines on this clock give just its runs.
    pub fn is_exact_on(&self, clock: &Zone) -> bool {
        translate(&self.timing, clock).is_ok_and(|it| it.exact)
    }

    /// Sets an option as [`Self::set`] does a key.
    pub fn option(&mut self, key: &str, value: impl Into<Node>) {
        set_filled(&mut self.options, key, value.into());
    }

    /// Adds the lines of a comment to its description, but for those that it has.
    pub fn describe(&mut self, comment: &str) {
        let known = self.keys.text("description").unwrap_or_default();
        let mut seen: HashSet<_> = known.lines().collect();
        let new = comment
            .lines()
            .map(|line| without_silencing(line).trim())
            .filter(|line| !line.is_empty() && seen.insert(line));
        let text = known.lines().chain(new).collect::<Vec<_>>().join("\n");
        self.set("description", text);
    }

    /// Makes it own the schedule alone.
    pub fn attach(&mut self, to: &str, because: &str) {
        self.option("attach", to);
        if self.owner.is_none() {
            self.notes.push(format!("{because}, so the job is attached: schedplan owns only its schedule"));
        }
    }

    /// Gives it the command that `fill` finds, or else attaches it, for the reason that `fill` gives.
    pub fn fill_or_attach(&mut self, to: &str, fill: impl FnOnce(&mut Self) -> Result<(), String>) {
        let mut filled = self.clone();
        match fill(&mut filled) {
            Ok(()) => *self = filled,
            Err(because) => self.attach(to, &because),
        }
    }

    pub fn is_attached(&self) -> bool {
        self.options.get("attach").is_some()
    }

    /// Empty if it has none.
    pub fn command(&self) -> &str {
        self.keys.text("command").unwrap_or_default()
    }

    /// Import can't give a hosted job a value. So one that would need more than the secrets that it names as such
    /// keeps its command and variables where they are.
    pub fn needs_no_saving(&self, marked: &Marked) -> Result<(), String> {
        if !marked.find(self.command()).is_empty() {
            return Err("its command may hold a secret".to_owned());
        }
        let env = self.keys.map("env");
        let is_obvious = |it: &yaml::Entry| looks_secret(it.name(), it.value.text().unwrap_or_default());
        let doubtful = env.iter().find(|it| is_hidden(it, marked) && !is_obvious(it));
        doubtful.map_or(Ok(()), |it| Err(format!("its `{}` may be a secret", it.name())))
    }

    pub fn remark(&self, text: impl Into<String>) -> Remark {
        Remark { from: self.from.clone(), text: text.into(), owner: self.owner.clone() }
    }
}

/// Whether a variable's value must stay out of the spec.
pub fn is_hidden(variable: &yaml::Entry, marked: &Marked) -> bool {
    let value = variable.value.text().unwrap_or_default();
    is_secret(variable.name(), value) || marked.is_in(value)
}

/// Whether an override's `name` can be this.
pub fn is_resource_name(name: &str) -> bool {
    *Name::like(&name.replace('.', "-")) == name.replace('.', "-")
}

pub const NOT_A_SPECS_USER: &str = "a spec can name only a user of letters, digits, `-`, `_` and `.`";

fn set_filled(map: &mut Map, key: &str, value: Node) {
    let empty = value.text().is_some_and(|text| text.trim().is_empty())
        || value.as_map().is_some_and(Map::is_empty)
        || value.items().is_empty();
    if !empty {
        map.set(key, value);
    }
}

/// One value as itself, and several as a list.
pub fn one_or_list(texts: &[String]) -> Node {
    if let [one] = texts { one.into() } else { Node::list(texts) }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub from: String,
    pub text: String,
    pub owner: Option<Marker>,
}

impl Remark {
    pub fn new(from: &str, text: impl Into<String>) -> Self {
        Self { from: from.to_owned(), text: text.into(), owner: None }
    }
}

#[derive(Default)]
pub struct Candidates {
    pub jobs: Vec<Candidate>,
    /// What stays as it is, and why.
    pub left: Vec<Remark>,
    /// What was assumed of a whole source.
    pub notes: Vec<Remark>,
    /// What the sources mark as secrets.
    pub marked: Marked,
}

impl Candidates {
    /// The zone that most jobs are in, counting for UTC only those that the other zone can't say.
    pub fn usual_zone(&self) -> Zone {
        let zones = || self.jobs.iter().map(|job| &job.timing.zone).filter(|zone| !zone.is_utc());
        let usual = zones().rev().max_by_key(|zone| zones().filter(|other| other == zone).count());
        let suits = |zone: &&Zone| {
            let own = zones().filter(|other| other == zone).count();
            let in_utc = self.jobs.iter().map(|job| &job.timing).filter(|it| it.zone.is_utc());
            in_utc.filter(|it| it.restate(zone).is_none()).nth(own).is_none()
        };
        usual.filter(suits).cloned().unwrap_or_else(Zone::utc)
    }

    /// The project whose generated jobs these are, if its spec seems to have been lost: they are in this
    /// repository's files, or there is nothing else.
    pub fn lost_project(&self) -> Option<&Name> {
        let alone = self.jobs.iter().all(|job| job.owner.is_some());
        let mut projects = self.jobs.iter().filter(|job| alone || !job.elsewhere).flat_map(|job| &job.owner);
        let first = &projects.next()?.project;
        projects.all(|owner| owner.project == *first).then_some(first)
    }
}
