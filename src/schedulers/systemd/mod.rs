//! The `systemd` backend: a timer and a service for each job.

mod adopt;
mod calendar;
mod install;
mod live;
mod machine;
mod manager;
mod observe;
mod on_calendar;
mod read;
mod unit;
mod write;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use self::manager::unit_folder;
use self::unit::{Unit, words};

use self::calendar::{Calendar, DST_POLICY};
use self::manager::Manager;
use crate::kit::local::{self, Local, folder};
use crate::kit::{clock, files};
use crate::model::{Change, Diagnostics, Observed, Resource};
use crate::runner::Clock;
use crate::scheduler::{
    Backend, BackendConfig, Explanation, Feature, Kind, Profile, Reach, RunsOn, Scheduler, Sign, Support,
    Work,
};
use crate::spec::Shape::{AnyMap, OneOf, Text};
use crate::spec::{Job, Key};
use crate::sys::Host;

pub const SCHEDULER: Scheduler = Scheduler {
    reader: Some(&read::READER),
    adopt: Some(adopt::timer),
    sign: Some(Sign::Program("systemctl")),
    ..Scheduler::of(&KIND)
};

const KIND: Kind = Kind {
    name: "systemd",
    summary: "A marked timer and service for each job.",
    reach: Reach::Machine,
    options: &[
        local::OPTIONS,
        &[Key::new(
            "scope",
            OneOf(&["user", "system"]),
            "Which manager runs the jobs. Default: `user`, or `system` if `user` is set.",
        )],
    ],
    job_options: &[
        local::JOB_OPTIONS,
        &[
            Key::new("user", Text, "Who the jobs run as. Required in the system scope."),
            Key::new("unit", AnyMap, "Directives for the service's [Unit] section. A list repeats one."),
            Key::new("service", AnyMap, "Directives for the [Service] section, such as `ProtectHome: true`."),
            Key::new("timer", AnyMap, "Directives for the [Timer] section."),
            Key::new(
                "timer_unit",
                AnyMap,
                "Directives for the timer's [Unit] section, such as `ConditionACPower: true`.",
            ),
            Key::new(
                "install",
                AnyMap,
                "Directives for the timer's [Install] section. Default: `WantedBy: timers.target`.",
            ),
        ],
    ],
    override_options: &[
        Key::new(
            "attach",
            Text,
            "A hand-written service, such as backup.service. schedplan owns only a timer for it.",
        ),
        local::replaces(
            "Hand-written units that this job takes the place of, such as backup.timer. `apply --adopt` stops and removes them.",
        ),
    ],
    profiles: &[Profile::usual(&[
        (Support::Runner, local::BY_RUNNER),
        (Support::Native, &[Feature::Disabled]),
    ])],
    usual_places: &[&[], &[("scope", "system")]],
    build,
};

struct Systemd {
    local: Local,
    /// Where the units are. None for a user with no home folder.
    home: Option<PathBuf>,
}

fn build(config: Arc<BackendConfig>, host: &Host, diagnostics: &mut Diagnostics) -> Box<dyn Backend> {
    let options = &config.options;
    let system =
        options.is("scope", "system") || (options.get("user").is_some() && !options.is("scope", "user"));
    write::check(&config, diagnostics);
    let export = config.path();
    let home = export.clone().or_else(|| unit_folder(host, system).ok());
    let local = Local::new(config, export, system, diagnostics);
    if system {
        local.require_absolute_paths(diagnostics);
        if local.config.jobs.iter().any(|job| local.uses_runner(job) && local.user(job).is_none()) {
            let help = "add the account that the jobs run as, such as `user: www-data`; `user: root` must be said too";
            diagnostics.error(local.config.span_of("scope"), "the system scope needs `user`", help);
        }
    }
    Box::new(Systemd { local, home })
}

/// A unit's name. A duplicate that is only to be switched off has no file.
fn name_of(resource: &Resource) -> &str {
    resource.file.as_deref().map_or(&resource.id, folder::name)
}

impl Systemd {
    fn manager<'a>(&self, host: &'a Host) -> Manager<'a> {
        Manager { host, system: self.local.system }
    }

    /// The command as a person would type it.
    fn systemctl(&self) -> &'static str {
        if self.local.system { "systemctl" } else { "systemctl --user" }
    }
}

impl Backend for Systemd {
    fn location(&self) -> String {
        self.home
            .as_deref()
            .map_or_else(|| "this user's units".to_owned(), |home| self.local.config.show(home))
    }

    fn runs_on(&self) -> RunsOn<'_> {
        RunsOn::Machine(self)
    }

    /// A disabled job keeps its service, to be started by hand, and has no timer.
    fn desired(&self, host: &Host, diagnostics: &mut Diagnostics) -> Vec<Resource> {
        let (local, config) = (&self.local, &self.local.config);
        for job in config.jobs.iter().filter(|job| !local.uses_runner(job)) {
            if Calendar::of(job).is_ok_and(|calendar| calendar.clock == job.timing.zone) {
                let remedy = "replace `attach` with a `command`, so that the runner keeps the time";
                clock::check(config, host, job, DST_POLICY, remedy, diagnostics);
            }
        }
        let home = self.home.clone().unwrap_or_default();
        local.desired(host, diagnostics, |paths, job| {
            let (name, calendar) = (config.resource_name(job), Calendar::of(job)?);
            let unit =
                |ending, text| config.file(Some(&job.name), home.join(format!("{name}.{ending}")), text);
            let summary = job.enabled.then(|| job.timing.summary_on(&calendar.clock));
            let timer =
                summary.map(|it| unit("timer", write::timer(local, job, &calendar, &it)).summarised(it));
            let service = local.uses_runner(job).then(|| unit("service", write::service(local, paths, job)));
            let clock = (!calendar.clock.is_utc()).then_some(Clock::Named(calendar.clock));
            Ok((timer.into_iter().chain(service).collect(), clock))
        })
    }

    fn observe(&self, host: &Host, desired: &[Resource]) -> Result<Observed> {
        let home = self.home.clone().map_or_else(|| unit_folder(host, self.local.system), Ok)?;
        let mut observed = self.observe_units(host, &home, desired)?;
        self.local.observe_job_files(host, desired, &mut observed)?;
        Ok(observed)
    }

    fn apply(&self, host: &Host, work: &Work, done: &mut dyn FnMut(&Change)) -> Result<()> {
        self.local.apply(host, work, done, |changes, done| match self.local.installs() {
            true => self.install(host, changes, done),
            false => files::apply(changes.iter().copied(), done),
        })
    }

    fn explain(&self, host: &Host, job: &Job) -> Result<Explanation> {
        let Calendar { lines, clock, exact } = Calendar::of(job)?;
        let is_converted = clock.is_utc() && !job.timing.zone.is_utc();
        let why_utc = "They are in UTC because systemd would pass over the hour that a clock change repeats.";
        let departure =
            (!is_converted && !self.local.uses_runner(job)).then(|| clock::reason(host, job, DST_POLICY));
        let explanation = self.local.explanation(job, lines, &clock, exact);
        Ok(explanation
            .reason_if(is_converted, why_utc)
            .reasons(departure.flatten())
            .reasons(write::attached(job).map(|service| format!("The timer starts {service}."))))
    }

    fn review(&self, host: &Host, changes: &[Change], diagnostics: &mut Diagnostics) -> Vec<String> {
        self.local.review(host, self, changes, diagnostics, |jobs| self.concerns(host, jobs));
        Vec::new()
    }
}
