//! A first spec, from what this folder and this machine suggest.

use std::path::Path;

use super::write::{self, or_null};
use crate::model::Name;
use crate::schedule::Zone;
use crate::scheduler::{Feature, Kind, Scheduler, Sign};
use crate::schedulers::SCHEDULERS;
use crate::sys::{Host, git};
use crate::yaml::{self, Map, Node};

/// A type of backend that a new spec may have.
pub struct Offer {
    pub kind: &'static Kind,
    /// Whether this folder or machine already uses it.
    pub is_in_use: bool,
    options: Map,
}

impl Offer {
    pub fn runs_commands(&self) -> bool {
        self.kind.profiles.first().is_some_and(|profile| profile.support(Feature::Command).is_some())
    }
}

/// Every type of backend, those found here first. Of this machine's schedulers, one counts as found.
pub fn offers(host: &Host, dir: &Path) -> Vec<Offer> {
    let repository = git::root(dir);
    let is_installed =
        |it: &&Scheduler| matches!(it.sign, Some(Sign::Program(name)) if host.which(name).is_some());
    let mut installed = SCHEDULERS.iter().filter(is_installed).map(|it| it.name);
    let local = if cfg!(target_os = "macos") { installed.next_back() } else { installed.next() };
    let offer = |it: &Scheduler| {
        let is_in_use = local == Some(it.name)
            || matches!(it.sign, Some(Sign::Path(path)) if repository.join(path).exists());
        Some(Offer { kind: it.backend?, is_in_use, options: (it.first_options)(dir, repository) })
    };
    let mut offers: Vec<_> = SCHEDULERS.iter().filter_map(offer).collect();
    offers.sort_by_key(|offer| !offer.is_in_use);
    offers
}

/// The name that a folder suggests for its project.
pub fn project_name(dir: &Path) -> Name {
    Name::like(&dir.file_name().unwrap_or_default().to_string_lossy())
}

pub struct FirstJob {
    pub name: Name,
    pub schedule: String,
    pub command: String,
}

/// The answers that make a first spec.
pub struct Starter<'a> {
    pub project: Name,
    pub zone: Zone,
    pub backends: Vec<&'a Offer>,
    pub job: Option<FirstJob>,
}

impl Starter<'_> {
    pub fn text(&self) -> String {
        let backends = self.backends.iter().map(|offer| (offer.kind.name, or_null(offer.options.clone())));
        let mut sections = vec![
            write::head(&self.project, &self.zone),
            Map::new().with("backends", backends.collect::<Map>()),
        ];
        let first = self.backends.iter().find(|offer| offer.runs_commands()).or(self.backends.first());
        if let Some(first) = first.filter(|_| self.backends.len() > 1) {
            let defaults = Map::new()
                .with("backends", Node::list([first.kind.name]).flow())
                .commented("Where a job runs unless it has `backends` of its own.");
            sections.push(Map::new().with("defaults", defaults));
        }
        let jobs = |name: &str, schedule: &str, command: &str| {
            let job = Map::new().with("schedule", schedule).with("command", command);
            Map::new().with("jobs", Map::new().with(name, job))
        };
        sections.push(match &self.job {
            Some(job) => jobs(&job.name, &job.schedule, &job.command),
            None => {
                let example = yaml::emit(&jobs("report", "weekdays 09:00", "./report.sh").into());
                let comment = format!("Replace the last line with your jobs, like this:\n{example}");
                Map::new().with("jobs", Map::new()).commented(&comment)
            }
        });
        write::sections(sections)
    }
}
