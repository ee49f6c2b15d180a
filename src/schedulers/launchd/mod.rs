//! The `launchd` backend: an agent's property list for each job.

mod adopt;
mod domain;
mod install;
mod live;
mod observe;
mod read;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use self::domain::Domain;
use crate::kit::files;
use crate::kit::local::{self, Local, folder};
use crate::model::{Change, Diagnostics, Observed, Resource};
use crate::runner::JobFile;
use crate::scheduler::{
    Backend, BackendConfig, Explanation, Feature, Finding, Kind, Machine, Profile, Reach, RunsOn, Scheduler,
    Sign, Support, Work,
};
use crate::spec::Shape::{AnyMap, Text};
use crate::spec::{Job, Key};
use crate::sys::Host;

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
    profiles: &[Profile::usual(&[
        (Support::Runner, local::BY_RUNNER),
        (Support::Native, &[Feature::Disabled]),
    ])],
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
    write::check(&config, diagnostics);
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

impl Backend for Launchd {
    fn location(&self) -> String {
        self.local.config.show(&self.home)
    }

    fn runs_on(&self) -> RunsOn<'_> {
        RunsOn::Machine(self)
    }

    fn desired(&self, host: &Host, diagnostics: &mut Diagnostics) -> Vec<Resource> {
        let config = &self.local.config;
        self.local.desired(host, diagnostics, |paths, job| {
            let path = self.home.join(config.resource_name(job) + ENDING);
            Ok((vec![config.file(Some(&job.name), path, write::text(&self.local, paths, job)?)], None))
        })
    }

    fn observe(&self, host: &Host, desired: &[Resource]) -> Result<Observed> {
        let plists = self.plists(desired)?;
        let mut observed = Observed { leftovers: self.duplicates(&plists, desired)?, ..Observed::default() };
        files::classify(&self.local.config, plists, desired, &mut observed)?;
        if self.local.installs() && !desired.is_empty() {
            observe::note_defects(host, &mut observed.owned)?;
        }
        self.local.observe_job_files(host, desired, &mut observed)?;
        Ok(observed)
    }

    fn apply(&self, host: &Host, work: &Work, done: &mut dyn FnMut(&Change)) -> Result<()> {
        self.local.apply(host, work, done, |changes, done| match self.local.installs() {
            true => install::install(host, changes, done),
            false => files::apply(changes.iter().copied(), done),
        })
    }

    fn explain(&self, _: &Host, job: &Job) -> Result<Explanation> {
        let explanation = self.local.explanation(job, write::abridged(&write::wake_ups(job)?), &job.timing.zone, false)
.reason("They name only minutes, so they hold wherever the Mac travels.")
.reason("launchd also starts it when the Mac wakes. A slot more than 10 minutes old runs then only with `catch_up`.");
        Ok(Explanation { clock: "any zone".to_owned(), ..explanation })
    }

    fn review(&self, host: &Host, changes: &[Change], diagnostics: &mut Diagnostics) -> Vec<String> {
        self.local.review(host, self, changes, diagnostics, |_| Vec::new());
        Vec::new()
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
        let _ = observe::note_defects(host, &mut copies);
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
