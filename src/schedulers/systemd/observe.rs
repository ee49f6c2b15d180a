//! What a folder of units holds, and what the manager makes of it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::read::service_of;
use super::write::{attached, unit_name};
use super::{Systemd, Unit, name_of, words};
use crate::kit::files;
use crate::kit::local::duplicates::{Finder, Start, replaced};
use crate::kit::local::folder;
use crate::model::{Fault, Leftover, Marker, Name, Observed, Resource};
use crate::sys::Host;

impl Systemd {
    pub(super) fn observe_units(&self, host: &Host, home: &Path, desired: &[Resource]) -> Result<Observed> {
        let config = &self.local.config;
        let wanted: Vec<&str> = desired.iter().map(name_of).filter(|name| is_unit(name)).collect();
        let (names, prefix): (HashSet<_>, _) = (wanted.iter().copied().collect(), config.prefix());
        let read = folder::scan(home, is_unit, |name| names.contains(name) || name.starts_with(&prefix))?;
        let units: Vec<_> = read.into_iter().map(|(path, bytes)| (path, files::normalised(&bytes))).collect();
        let present: HashSet<String> = units.iter().map(|(path, _)| folder::name(path).to_owned()).collect();
        if let Some(name) = wanted.iter().find(|name| !present.contains(**name) && home.join(name).exists()) {
            let help =
                format!("run `{} unmask {name}`; to stop a job, set `enabled: false`", self.systemctl());
            bail!(Fault::new(format!("{name} is masked, or is no ordinary file"), help));
        }

        let mut observed = Observed { leftovers: self.duplicates(&units, &names)?, ..Observed::default() };
        files::classify(config, units, desired, &mut observed)?;
        if self.local.installs() && !desired.is_empty() {
            self.ask_manager(host, &wanted, &present, &mut observed)?;
        }
        Ok(observed)
    }

    /// Hand-written units that a job names, and timers that start its service or its command.
    fn duplicates(&self, units: &[(PathBuf, String)], wanted: &HashSet<&str>) -> Result<Vec<Leftover>> {
        let config = &self.local.config;
        let unmarked = units.iter().filter(|(_, text)| Marker::find(text).is_none());
        let unmarked: Vec<_> = unmarked.map(|(path, text)| (folder::name(path), (path, text))).collect();
        if unmarked.is_empty() || config.jobs.is_empty() {
            return Ok(Vec::new());
        }
        let by_name: HashMap<_, _> = unmarked.iter().copied().collect();
        let named: HashMap<_, _> = config
            .jobs
            .iter()
            .flat_map(|job| replaced(job).map(|name| (unit_name(name, ".timer"), &job.name)))
            .collect();
        let services: HashMap<_, _> =
            config.jobs.iter().filter_map(|job| Some((attached(job)?, &job.name))).collect();
        let unnamed: HashSet<_> =
            config.jobs.iter().filter(|job| replaced(job).next().is_none()).map(|job| &job.name).collect();
        let commands = Finder::of_commands(config)?;

        let started_by = |name: &str, text: &str| -> Option<&Name> {
            let stem = name.strip_suffix(".timer")?;
            let service = service_of(&Unit::parse(text), stem);
            let by_command = || {
                let unit = Unit::parse(by_name.get(service.as_str())?.1);
                let lines = unit.all("Service", "ExecStart");
                let folder = unit
                    .last("Service", "WorkingDirectory")
                    .map(|it| it.trim_start_matches('-').replace("%h", "~"));
                let start = Start { folder: folder.as_deref(), ..Start::default() };
                lines
                    .into_iter()
                    .find_map(|line| commands.find_from(&words(line).join(" ").replace("%%", "%"), &start))
            };
            services.get(&service).copied().filter(|job| unnamed.contains(job)).or_else(by_command)
        };
        let candidates =
            unmarked.iter().filter(|(name, _)| !wanted.contains(name) && !services.contains_key(*name));
        let duplicates = candidates.filter_map(|(name, (path, text))| {
            let job = named.get(*name).copied().or_else(|| started_by(name, text))?;
            Some(config.duplicate(config.file(Some(job), (*path).clone(), (*text).clone())))
        });
        Ok(duplicates.collect())
    }

    /// Notes the defects of our units, and finds those elsewhere, such as a package's, that concern our jobs.
    fn ask_manager(
        &self,
        host: &Host,
        wanted: &[&str],
        present: &HashSet<String>,
        into: &mut Observed,
    ) -> Result<()> {
        let mut elsewhere = Vec::new();
        for job in &self.local.config.jobs {
            let mut timers: Vec<_> = replaced(job).map(|name| unit_name(name, ".timer")).collect();
            if timers.is_empty()
                && let Some(service) = attached(job)
            {
                timers.extend(service.strip_suffix(".service").map(|stem| format!("{stem}.timer")));
            }
            timers.retain(|name| {
                name.ends_with(".timer") && !present.contains(name) && !wanted.contains(&name.as_str())
            });
            elsewhere.extend(timers.into_iter().map(|name| (name, &job.name)));
        }
        let asked = wanted.iter().copied().chain(elsewhere.iter().map(|(name, _)| name.as_str()));
        let states = self.manager(host).show(asked)?;

        let reload_is_owed = self.manager(host).reload_reminder()?.exists();
        for resource in &mut into.owned {
            resource.defect =
                states.get(name_of(resource)).and_then(|it| it.defect(resource, reload_is_owed));
        }
        for name in wanted.iter().filter(|name| !present.contains(**name)) {
            let fragment = states.get(name).map_or("", |state| state.get("FragmentPath"));
            if Path::new(fragment).is_file() {
                let help = "give the job another `name` in its override; to own only that service's schedule, use `attach`";
                bail!(Fault::new(
                    format!("systemd already has a {name}, from {fragment}, which ours would hide"),
                    help
                ));
            }
        }
        for (name, job) in &elsewhere {
            if let Some(state) =
                states.get(name.as_str()).filter(|state| state.is_active() || state.is_enabled())
            {
                let text = format!("# Switched on. Its file stays: {}\n", state.get("FragmentPath"));
                into.leftovers.push(self.local.config.duplicate(Resource::new(name, Some(job), None, text)));
            }
        }
        Ok(())
    }
}

pub(super) fn is_unit(name: &str) -> bool {
    name.ends_with(".timer") || name.ends_with(".service")
}
