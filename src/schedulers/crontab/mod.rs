//! The `crontab` backend: a block of lines in a user's crontab, in cron.d, or in a file to deploy.

mod adopt;
mod daemon;
mod install;
mod layout;
mod limits;
mod line;
mod live;
mod machine;
mod managers;
mod observe;
mod read;
mod rows;
mod sections;
mod store;
mod table;
mod write;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};

use self::line::{Entry, Line, Prefix};
use self::rows::Row;
use self::table::Table;

use self::observe::Document;
use self::store::Store;
use crate::kit::local::{self, Local};
use crate::model::{Change, Diagnostics, Fault, Marker, Observed, Resource};
use crate::runner::Clock;
use crate::scheduler::{
    Backend, BackendConfig, Explanation, Feature, Kind, Profile, Reach, RunsOn, Scheduler, Sign, Support,
    Work,
};
use crate::spec::Shape::{Flag, OneOf, Text};
use crate::spec::{Job, Key};
use crate::sys::{Host, threads};

pub const SCHEDULER: Scheduler = Scheduler {
    reader: Some(&read::READER),
    adopt: Some(adopt::table),
    sign: Some(Sign::Program("crontab")),
    ..Scheduler::of(&KIND)
};

const KIND: Kind = Kind {
    name: "crontab",
    summary: "A marked block in a user's crontab, in cron.d, or in a file to deploy.",
    reach: Reach::Machine,
    options: &[local::OPTIONS, &[local::clock::OPTION]],
    job_options: &[
        local::JOB_OPTIONS,
        &[
            Key::new(
                "user",
                Text,
                "Who the jobs run as. With it on the backend, the lines are for /etc/cron.d. Default: none, for a user's own crontab.",
            ),
            Key::new(
                "runner",
                Flag,
                "With `false`, the line runs the command itself, with no log, history or gate. Default: `true`.",
            ),
            Key::new(
                "position",
                OneOf(&["first", "last"]),
                "With `first`, the lines stand above all of the crontab's variables, and get none of them. Default: `last`.",
            ),
        ],
    ],
    override_options: &[local::replaces(
        "Text in a hand-written line that this job takes the place of; `***` stands for a secret in it. `apply --adopt` removes the line.",
    )],
    profiles: &[
        Profile::usual(&[
            (Support::Runner, local::BY_RUNNER),
            (Support::Runner, &[Feature::MailOnFailure]),
            (Support::Native, &[Feature::Disabled, Feature::OverlapAllow, Feature::Mail]),
        ]),
        WITHOUT_RUNNER,
    ],
    usual_places: &[&[], &[("user", "root")]],
    build,
};

const WITHOUT_RUNNER: Profile = {
    use Feature::*;
    Profile {
        without: Some("runner"),
        honours: &[
            (Support::Inline, &[Shell, Workdir, Env]),
            (Support::Native, &[Command, Disabled, OverlapAllow, CatchUpNone, Mail]),
        ],
    }
};

const SYSTEM_FOLDER: &str = "etc/cron.d";

struct Crontab {
    local: Local,
    store: Store,
    owner: Marker,
}

fn build(config: Arc<BackendConfig>, host: &Host, diagnostics: &mut Diagnostics) -> Box<dyn Backend> {
    let (path, system, owner) = (config.path(), config.options.get("user").is_some(), config.marker(None));
    if path.as_deref().is_some_and(|file| file.ends_with("jobs")) {
        let message = "`jobs` is the folder of job files beside the crontab";
        diagnostics.error(config.span_of("path"), message, "give the file another name");
    }
    let export = path.as_deref().map(|file| file.parent().unwrap_or(file).to_owned());
    let store = match path {
        Some(path) => Store::Exported(path),
        None if system => {
            Store::System(host.system_path(SYSTEM_FOLDER).join(format!("schedplan-{}", config.project)))
        }
        None => Store::User,
    };
    let local = Local::new(config, export, system, diagnostics);
    local.check_clock(diagnostics);
    if system && local.installs() {
        local.require_absolute_paths(diagnostics);
    }
    for job in local.config.jobs.iter().filter(|job| !local.uses_runner(job)) {
        if let Some(node) = local.config.option(job, "env_file") {
            let message =
                format!("job `{}` has `runner: false`, so nothing would read its `env_file`", job.name);
            let help = "remove one of the two; `env_file: null` in the job's override clears it for that job";
            diagnostics.error(&node.span, message, help);
        }
    }
    Box::new(Crontab { local, store, owner })
}

impl Crontab {
    /// What messages call the backend's own table.
    fn origin(&self) -> String {
        self.store.file().map_or_else(|| "the crontab".to_owned(), |path| self.local.config.show(path))
    }

    /// The backend's own table, then its neighbours. Those that can't be parsed are other people's business.
    fn documents<'a>(
        &'a self,
        own: &'a [u8],
        neighbours: &'a [(PathBuf, Vec<u8>)],
    ) -> Result<Vec<Document<'a>>> {
        let (config, file) = (&self.local.config, self.store.file());
        let renamed = |table: Table<'a>| table.renamed(&self.owner, |owner| config.owns(owner) == Ok(true));
        let mut documents =
            vec![Document { table: renamed(Table::parse(own, &self.origin())?), file, neighbour: None }];
        for (path, bytes) in neighbours {
            let name = config.show(path);
            if let Ok(table) = Table::parse(bytes, &name).map(renamed) {
                documents.push(Document { table, file: Some(path), neighbour: Some(name) });
            }
        }
        Ok(documents)
    }
}

impl Backend for Crontab {
    fn location(&self) -> String {
        match &self.store {
            Store::User => "this user's crontab".to_owned(),
            Store::System(_) => format!("/{SYSTEM_FOLDER}"),
            Store::Exported(path) => self.local.config.show(path),
        }
    }

    fn runs_on(&self) -> RunsOn<'_> {
        RunsOn::Machine(self)
    }

    fn desired(&self, host: &Host, diagnostics: &mut Diagnostics) -> Vec<Resource> {
        let clock = self.local.clock_or_report(host, diagnostics);
        self.local.desired(host, diagnostics, |paths, job| {
            let summary = job.timing.summary_on(&clock);
            let text = write::text(&self.local, paths, job, &clock, &summary)?;
            let entry = self.resource(Some(&job.name), text).summarised(summary);
            Ok((vec![entry], Some(Clock::Machine(clock.clone()))))
        })
    }

    fn observe(&self, host: &Host, desired: &[Resource]) -> Result<Observed> {
        if let Store::Exported(path) = &self.store {
            let help = format!("for a crontab, `path` names a file, such as {}/crontab", self.location());
            ensure!(!path.is_dir(), Fault::new(format!("{} is a folder", self.location()), help));
        }
        let tables = || -> Result<Observed> {
            let (own, neighbours) = (self.store.read(host)?, self.store.neighbours(host)?);
            let observed = self.survey(host, &self.documents(&own, &neighbours)?, desired)?;
            Ok(Observed { shared: Some(own), ..observed })
        };
        let job_files = || {
            let mut observed = Observed::default();
            self.local.observe_job_files(host, desired, &mut observed).map(|()| observed)
        };
        let (tables, job_files) = threads::both(tables, job_files);
        let (mut observed, job_files) = (tables?, job_files?);
        observed.owned.extend(job_files.owned);
        observed.foreign.extend(job_files.foreign);
        Ok(observed)
    }

    fn apply(&self, host: &Host, work: &Work, done: &mut dyn FnMut(&Change)) -> Result<()> {
        self.local.apply(host, work, done, |changes, done| self.write_tables(host, work, changes, done))
    }

    fn explain(&self, host: &Host, job: &Job) -> Result<Explanation> {
        let clock = self.local.clock(host)?;
        let (expressions, exact) = write::wake_ups(&self.local, job, &clock)?;
        let plain = match exact {
            true => "Each line runs the command itself, so runs can overlap and nothing is logged.",
            false => "These also fire at other times, so `runner: false` is refused.",
        };
        Ok(self
            .local
            .explanation(job, expressions, &clock, exact)
            .reason_if(!self.local.uses_runner(job), plain))
    }

    fn review(&self, host: &Host, changes: &[Change], diagnostics: &mut Diagnostics) -> Vec<String> {
        self.local.review(host, self, changes, diagnostics, |_| {
            self.local.clock_concern(host).into_iter().chain(daemon::concern(host)).collect()
        });
        Vec::new()
    }
}
