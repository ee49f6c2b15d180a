//! A draft as the text of a spec.

use anyhow::{Error, Result};

use super::layers::{Inherited, hoist};
use super::{Draft, Existing, Imported, write};
use crate::kit::recover::former_names;
use crate::schedule::{Timing, Zone};
use crate::scheduler::{Candidate, Kind, Target, one_or_list};
use crate::yaml::{Map, Node};

/// The job keys that a new spec says once if all its jobs agree.
const SHARED: [&str; 9] =
    ["workdir", "shell", "env", "secrets", "overlap", "catch_up", "pass_env", "mail", "mail_on"];
/// Options of a spec's backend that a job takes as they are.
const KEPT: [&str; 2] = ["env_file", "runner"];

impl Draft<'_> {
    /// The file from which a local job reads its secrets.
    pub fn env_file(&self, job: &Imported) -> Option<String> {
        let Candidate { target, options, keys, .. } = &job.candidate;
        let takes_one = is_job_option(target.kind, "env_file") && keys.get("secrets").is_some();
        let known = self.context.backend_for(target).and_then(|it| it.config.options.text("env_file"));
        let usual = || format!("~/.config/schedplan/{}.env", self.project);
        takes_one.then(|| options.text("env_file").or(known).map_or_else(usual, str::to_owned))
    }

    /// The whole spec, with these jobs in it.
    pub fn text(&self) -> Result<String> {
        let (existing, top) = (self.context.existing.as_ref(), &self.top);
        let mut keys: Vec<Map> = self.jobs.iter().map(|job| job.candidate.keys.clone()).collect();
        let options = |job: &Imported| {
            let needed = job.candidate.options.filter(|it| it.name() != "replaces" || !job.by_command);
            needed.with_some("env_file", self.env_file(job))
        };
        let mut options: Vec<Map> = self.jobs.iter().map(options).collect();
        let backends = self.new_backends(&mut options);
        let defaults = match existing {
            Some(existing) => self.pinned(existing),
            None if keys.len() > 1 => hoist(&mut Vec::from_iter(&mut keys), &|key| SHARED.contains(&key)),
            None => Map::new(),
        };

        let usual_zone = top.get("defaults").and_then(|it| it.get("timezone")).or(top.get("timezone"));
        let usual_zone = usual_zone.and_then(|it| Zone::parse(it.text()?).ok());
        let usual_zone = if existing.is_some() { usual_zone } else { Some(self.zone.clone()) };
        let several = self.old_backends().count() + self.backends.len() > 1;
        let mut jobs = Map::new();
        for ((job, keys), options) in self.jobs.iter().zip(keys).zip(options) {
            let Timing { pattern: schedule, zone, .. } = &job.timing;
            let own = Map::new()
                .with_some("description", keys.get("description").cloned())
                .with("schedule", one_or_list(schedule.texts()))
                .with_some("timezone", (usual_zone.as_ref() != Some(zone)).then(|| zone.name()))
                .with_some("backends", several.then(|| Node::list([&*job.backend]).flow()))
                .overlaid(&keys);
            jobs.set(&*job.name, self.inherited(&job.candidate).cleared(&own, &options).map_err(Error::msg)?);
        }
        if let Some(existing) = existing {
            return write::added(
                existing.text,
                top,
                [("backends", backends), ("defaults", defaults), ("jobs", jobs)],
            );
        }
        let was = former_names(self.project_was().unwrap_or_default());
        let head = write::head(&self.project, &self.zone).with_some("was", was);
        let under = |key, map: Map| Map::new().with_some(key, (!map.is_empty()).then_some(map));
        let top = write::sections([head, under("backends", backends), under("defaults", defaults)]);
        Ok(format!("{top}\n{}", write::spaced_under("jobs", &jobs)))
    }

    pub(super) fn inherited(&self, job: &Candidate) -> Inherited {
        let backend = self.context.backend_for(&job.target).filter(|_| !job.is_attached());
        let is_inherited = |name: &str| is_job_option(job.target.kind, name) && !KEPT.contains(&name);
        let options = backend.map(|it| it.config.options.filter(|it| is_inherited(it.name())));
        let name = self.backend_name(job).map_or("", |name| name);
        Inherited::new(&self.top.map("defaults"), name, &options.unwrap_or_default())
    }

    /// Each new backend, with the options that its jobs share taken out of `options`.
    fn new_backends(&self, options: &mut [Map]) -> Map {
        let mut all = Map::new();
        for (name, Target { kind, options: own }) in &self.backends {
            let runs = |(job, _): &(&Imported, &mut Map)| job.backend == *name && !job.is_attached();
            let mut theirs: Vec<_> =
                self.jobs.iter().zip(&mut *options).filter(runs).map(|(_, it)| it).collect();
            let shared = hoist(&mut theirs, &|key| is_job_option(kind, key) && own.get(key).is_none());
            for options in theirs {
                *options = options.filter(|entry| own.get(entry.name()) != Some(&entry.value));
            }
            let typed = Map::new().with_some("type", (**name != *kind.name).then_some(kind.name));
            all.set(&**name, write::or_null(typed.overlaid(own).overlaid(&shared)));
        }
        all
    }

    /// A job that names no backend runs on all of them, and must not spread to the new ones.
    fn pinned(&self, existing: &Existing) -> Map {
        let spreads = existing.spec.jobs.iter().any(|job| job.origin.keys.get("backends").is_none());
        let names = Node::list(self.old_backends().map(|name| &**name)).flow();
        Map::new().with_some("backends", (spreads && !self.backends.is_empty()).then_some(names))
    }
}

fn is_job_option(kind: &Kind, name: &str) -> bool {
    kind.job_options.iter().copied().flatten().any(|key| key.name == name)
}
