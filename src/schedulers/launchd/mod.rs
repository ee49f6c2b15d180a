//! The `launchd` backend: an agent's property list for each job.

mod adopt;
mod agent;
mod domain;
mod read;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};

use self::domain::Domain;
use self::read::Agent;
use crate::kit::files;
use crate::kit::local::duplicates::{Finder, Start, replaced};
use crate::kit::local::{self, Local, folder};
use crate::model::{Change, Claim, Diagnostics, Foreign, Marker, Observed, Resource};
use crate::runner::JobFile;
use crate::scheduler::{
    Answer, Backend, BackendConfig, Explanation, Feature, Finding, Kind, Live, Machine, Platform, Profile,
    Reach, Scheduler, Sign, Support, Triggered, Work,
};
use crate::spec::Shape::{AnyMap, Text};
use crate::spec::{Job, Key};
use crate::sys::{Host, fs};

pub const SCHEDULER: Scheduler = Scheduler {
    reader: Some(&read::READER),
    adopt: Some(adopt::agent),
    sign: Some(Sign::Program("launchctl")),
    ..Scheduler::of(&KIND)
};

const KIND: Kind = Kind {
    name: "launchd",
    summary: "A marked property list for each job, as an agent of a Mac's user.",
    reach: Reach::Machine,
    options: &[
        local::OPTIONS,
        &[Key::new("host_timezone", Text, "Has no effect, since the wake-ups hold in any zone.")],
    ],
    job_options: &[
        local::JOB_OPTIONS,
        &[Key::new("plist", AnyMap, "More keys for the property list, such as `Nice: 10`.")],
    ],
    override_options: &[local::replaces(
        "The label or file name of a hand-written agent that this job takes the place of. `apply --adopt` unloads and removes it.",
    )],
    profiles: &[Profile {
        without: None,
        honours: &[(Support::Runner, local::BY_RUNNER), (Support::Native, &[Feature::Disabled])],
    }],
    usual_places: &[&[]],
    build,
};

/// Where a user's agents are, from the home folder.
const AGENTS: &str = "Library/LaunchAgents";

const ENDING: &str = ".plist";

struct Launchd {
    local: Local,
    home: PathBuf,
}

fn build(config: Arc<BackendConfig>, _: &Host, diagnostics: &mut Diagnostics) -> Box<dyn Backend> {
    agent::check(&config, diagnostics);
    let export = config.path();
    let home = export.clone().unwrap_or_else(|| config.resolve(&format!("~/{AGENTS}")));
    let local = Local::new(config, export, false, diagnostics);
    local.check_clock(diagnostics);
    local.require_absolute_paths(diagnostics);
    Box::new(Launchd { local, home })
}

/// A file's name less `.plist`, which for ours is the label.
fn stem(path: &Path) -> &str {
    let name = folder::name(path);
    name.strip_suffix(ENDING).unwrap_or(name)
}

impl Launchd {
    /// The folder's property lists, as XML even where they are binary.
    fn read(&self, desired: &[Resource]) -> Result<Vec<(PathBuf, String)>> {
        let prefix = self.local.config.prefix();
        let may_be_ours = |name: &str| {
            name.starts_with(&prefix)
                || desired.iter().any(|it| it.file.as_deref().map(folder::name) == Some(name))
        };
        let text = |bytes: &[u8]| {
            let converted = bytes.starts_with(b"bplist").then(|| agent::xml(&Agent::parse(bytes)?.value));
            converted.flatten().unwrap_or_else(|| files::normalised(bytes))
        };
        let found = folder::scan(&self.home, |name| name.ends_with(ENDING), may_be_ours)?;
        Ok(found.into_iter().map(|(path, bytes)| (path, text(&bytes))).collect())
    }

    /// Hand-written agents that a job names, or that run its command on a schedule.
    fn duplicates(&self, plists: &[(PathBuf, String)], desired: &[Resource]) -> Result<Vec<Foreign>> {
        let config = &self.local.config;
        let wanted: HashSet<_> = desired.iter().filter_map(|resource| resource.file.as_ref()).collect();
        let unmarked: Vec<_> = plists
            .iter()
            .filter(|(path, text)| Marker::find(text).is_none() && !wanted.contains(path))
            .collect();
        if unmarked.is_empty() || config.jobs.is_empty() {
            return Ok(Vec::new());
        }
        let named: HashMap<_, _> = config
            .jobs
            .iter()
            .flat_map(|job| replaced(job).map(|name| (stem(Path::new(name)), &job.name)))
            .collect();
        let commands = Finder::of_commands(config)?;
        let duplicates = unmarked.into_iter().filter_map(|(path, text)| {
            let by_content = || {
                let agent = Agent::parse(text.as_bytes())?;
                let by_label = agent.label().and_then(|label| named.get(label).copied());
                let start = Start { folder: agent.folder(), ..Start::default() };
                by_label.or_else(|| commands.find_from(&agent.scheduled_command()?, &start))
            };
            let job = named.get(stem(path)).copied().or_else(by_content)?;
            Some(Foreign {
                resource: config.file(Some(job), path.clone(), text.clone()),
                claim: Claim::Duplicate,
            })
        });
        Ok(duplicates.collect())
    }

    /// What goes is taken away last, so that a failure leaves no job without an agent, unless its name
    /// differs from a new one's in case alone: a Mac's disk has one file for both.
    fn install(&self, host: &Host, changes: &[&Change], done: &mut dyn FnMut(&Change)) -> Result<()> {
        let written = changes.iter().filter(|change| change.after.is_some());
        let written: HashSet<_> = written.map(|change| change.id.to_lowercase()).collect();
        let mut ordered = changes.to_vec();
        ordered.sort_by_cached_key(|change| match &change.after {
            Some(_) => 1,
            None if written.contains(&change.id.to_lowercase()) => 0,
            None => 2,
        });
        for change in ordered {
            install_one(Domain(host), change)?;
            done(change);
        }
        Ok(())
    }
}

fn note_defects(host: &Host, agents: &mut [Resource]) -> Result<()> {
    for resource in agents {
        let Some(path) = &resource.file else { continue };
        let unloaded = (!Domain(host).is_loaded(stem(path))?).then(|| "is not loaded".to_owned());
        resource.defect = folder::loose_mode(path).or(unloaded);
    }
    Ok(())
}

fn install_one(domain: Domain, change: &Change) -> Result<()> {
    let Some(path) = change.file() else { return Ok(()) };
    let parsed =
        |resource: &Option<Resource>| resource.as_ref().and_then(|it| Agent::parse(it.text.as_bytes()));
    let (label, old) = (stem(path), parsed(&change.before));
    let old_label = old.as_ref().and_then(Agent::label).unwrap_or(label);
    let Some(after) = &change.after else {
        domain.unload(old_label)?;
        return fs::remove(path);
    };
    let write = || folder::write_public(path, after.text.as_bytes());
    let was_sound = change.before.as_ref().is_some_and(|before| before.defect.is_none());
    // Reloading ends a run that is under way, and new comments don't call for that.
    if was_sound
        && !change.adopts
        && old.as_ref().zip(parsed(&change.after)).is_some_and(|(old, new)| old.value == new.value)
    {
        return write();
    }
    if old_label != label {
        domain.unload(old_label)?;
    }
    domain.unload(label)?;
    if let Err(error) = write() {
        // The old file is whole, and better than no job.
        let _ = was_sound.then(|| domain.load(old_label, path));
        return Err(error);
    }
    domain.load(label, path)
}

impl Backend for Launchd {
    fn location(&self) -> String {
        self.local.config.show(&self.home)
    }

    fn platform(&self) -> Platform<'_> {
        Platform::Machine(self)
    }

    fn desired(&self, host: &Host, diagnostics: &mut Diagnostics) -> Vec<Resource> {
        let config = &self.local.config;
        self.local.desired(host, diagnostics, |paths, job| {
            let path = self.home.join(config.resource_name(job) + ENDING);
            Ok((vec![config.file(Some(&job.name), path, agent::text(&self.local, paths, job)?)], None))
        })
    }

    fn observe(&self, host: &Host, desired: &[Resource]) -> Result<Observed> {
        let plists = self.read(desired)?;
        let mut observed = Observed { foreign: self.duplicates(&plists, desired)?, ..Observed::default() };
        files::classify(&self.local.config, plists, desired, &mut observed)?;
        if self.local.installs() && !desired.is_empty() {
            note_defects(host, &mut observed.owned)?;
        }
        self.local.observe_job_files(host, desired, &mut observed)?;
        Ok(observed)
    }

    fn apply(&self, host: &Host, work: &Work, done: &mut dyn FnMut(&Change)) -> Result<()> {
        self.local.apply(host, work, done, |changes, done| match self.local.installs() {
            true => self.install(host, changes, done),
            false => files::apply(changes.iter().copied(), done),
        })
    }

    fn explain(&self, _: &Host, job: &Job) -> Result<Explanation> {
        let mut explanation =
            self.local.explanation(job, abridged(&agent::wake_ups(job)?), &job.timing.zone, false);
        explanation.clock = "any zone".to_owned();
        explanation.reasons.push("They name only minutes, so they hold wherever the Mac travels.".to_owned());
        let reason = "launchd also starts it when the Mac wakes. A slot more than 10 minutes old runs then only with `catch_up`.";
        explanation.reasons.push(reason.to_owned());
        Ok(explanation)
    }

    fn review(&self, host: &Host, changes: &[Change], diagnostics: &mut Diagnostics) -> Vec<String> {
        self.local.review(host, self, changes, diagnostics, |_| Vec::new());
        Vec::new()
    }
}

impl Live for Launchd {
    fn status(&self, host: &Host) -> Result<Answer> {
        self.local.status(host, self, |resource| {
            let agent = Agent::parse(resource.text.as_bytes()).filter(|_| resource.id.ends_with(ENDING));
            abridged(&agent.map(|agent| agent.wake_ups()).unwrap_or_default())
        })
    }

    fn trigger(&self, host: &Host, job: &Job) -> Result<Triggered> {
        let (domain, label) = (Domain(host), self.local.config.resource_name(job));
        ensure!(self.local.installs() && domain.is_loaded(&label)?, self.local.not_installed(job));
        self.local.request_run(host, job)?;
        domain.start(&label)?;
        Ok(self.local.started(job, &format!("launchd starts {label}, unless it is running already")))
    }
}

impl Machine for Launchd {
    fn absent(&self, host: &Host) -> Option<String> {
        (self.local.installs() && host.which("launchctl").is_none())
            .then(|| "there is no `launchctl` here".to_owned())
    }

    fn job_file(&self, host: &Host, job: &Job) -> Result<Option<JobFile>> {
        self.local.job_file(host, job)
    }

    fn deployed(&self, host: &Host) -> Result<Vec<Resource>> {
        let mut copies =
            self.local.copies_in(host, &host.home()?.join(AGENTS), |name| name.ends_with(ENDING))?;
        // A session that doesn't answer is a finding of its own.
        let _ = note_defects(host, &mut copies);
        self.local.with_job_files(host, copies)
    }

    fn doctor(&self, host: &Host) -> Vec<Finding> {
        self.local.doctor(host, self, || {
            vec![match Domain(host).ping() {
                Ok(()) => Finding::Fine(
                    "launchd has a session for this user; agents run only while there is one".to_owned(),
                ),
                Err(error) => Finding::Problem(local::fault(error, "check that `launchctl print` works")),
            }]
        })
    }
}

fn abridged(entries: &[agent::Entry]) -> Vec<String> {
    const SHOWN: usize = 8;
    let more = entries.len().checked_sub(SHOWN + 1).map(|more| format!("and {} more", more + 1));
    entries.iter().take(SHOWN).map(agent::describe).chain(more).collect()
}
