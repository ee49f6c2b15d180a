//! What a configuration holds of ours, what repeats it, and what would go wrong if it were changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::slice;

use anyhow::Result;
use serde_json::json;

use super::owner::Owner;
use super::wrangler::{Environment, Trigger, Wrangler};
use super::{Cloudflare, Wanted, module, record, source, wakes};
use crate::kit::files;
use crate::model::{Fault, Marker, Name, Observed, Resource, did_you_mean};

/// For each job in each list, its triggers.
type Held<'a> = BTreeMap<(Environment, Name), Vec<(&'a Trigger, &'a Owner)>>;

/// What plans call a hand-written trigger.
pub(super) fn id_of(trigger: &Trigger) -> String {
    format!("`{}` in {}", trigger.expression, trigger.environment)
}

impl Cloudflare {
    pub(super) fn observed(&self, desired: &[Resource]) -> Result<Observed> {
        let (config, wanted, mut observed) = (&self.config, self.among(desired), Observed::default());
        let file = self.open()?;
        self.observe_modules(file.as_ref(), desired, &mut observed)?;
        let own_list = self.own_list().filter(|it| desired.contains(it));
        let Some(file) = file else {
            let help = "set `path` to the Worker's wrangler.toml, wrangler.json or wrangler.jsonc";
            let missing = Fault::new(format!("there is no {}", config.show(self.path())), help);
            observed.obstacles.extend((!wanted.is_empty() || own_list.is_some()).then_some(missing));
            return Ok(observed);
        };
        let triggers = record::triggers(&file, self.path())?;

        let mut held = Held::new();
        for (trigger, owner) in triggers.iter().flat_map(|it| it.owners.iter().map(move |owner| (it, owner)))
        {
            match config.job_of(&owner.marker) {
                Some(job) if config.owns(&owner.marker)? => {
                    held.entry((trigger.environment.clone(), job)).or_default().push((trigger, owner));
                }
                _ => drop(observed.others.insert(owner.marker.clone())),
            }
        }
        for ((environment, job), triggers) in &held {
            let lines = triggers.iter().map(|(trigger, owner)| (*owner, trigger.expression.as_str()));
            let is_whole = triggers.iter().all(|(trigger, _)| trigger.index.is_some());
            let defect = (!is_whole).then(|| format!("is missing from {}", file.name()));
            observed.owned.push(Resource { defect, ..self.resource(environment, job, lines) });
        }
        let mut environments: BTreeSet<_> = wanted.iter().map(|it| &it.environment).collect();
        if let Some(own_list) = own_list {
            environments.insert(self.environment());
            observed.owned.extend(file.list(self.environment()).map(|_| own_list));
        }

        let duplicates = duplicates(&wanted, &triggers);
        observed.leftovers.extend(duplicates.iter().map(|(wanted, trigger)| {
            let comments = trigger.span.comments();
            let comments: String = comments.lines().map(|line| format!("# {line}\n")).collect();
            let text = format!("{comments}{}\n", json!(trigger.expression));
            config.duplicate(Resource::new(
                id_of(trigger),
                Some(&wanted.job.name),
                Some(self.path().to_owned()),
                text,
            ))
        }));

        observed.obstacles.extend(environments.iter().filter_map(|it| self.unfit(&file, it, &triggers)));
        let replaced = wanted.iter().flat_map(|wanted| {
            let old = held.get(&(wanted.environment.clone(), wanted.job.name.clone()));
            old.into_iter().flatten().map(move |(trigger, _)| (*wanted, *trigger))
        });
        observed.obstacles.extend(self.stranded(&file, replaced.chain(duplicates)));
        Ok(observed)
    }

    /// One that the spec no longer names would go on answering for the old triggers, so the likely folders are
    /// searched too.
    fn observe_modules(
        &self,
        file: Option<&Wrangler>,
        desired: &[Resource],
        into: &mut Observed,
    ) -> Result<()> {
        let main = file.and_then(|file| source::folder(file, self.path(), self.environment()));
        let beside = [self.module.as_deref(), file.map(|_| self.path())].into_iter().flatten();
        let folders: BTreeSet<_> = beside.filter_map(Path::parent).chain(main.as_deref()).collect();
        for folder in folders {
            let mut modules = files::scan(folder, &module::EXTENSIONS)?;
            let is_module = |text: &str| {
                text.contains(module::SIGN) && text.lines().next().and_then(Marker::parse).is_some()
            };
            modules.retain(|(path, text)| self.module.as_ref() == Some(path) || is_module(text));
            files::classify(&self.config, modules, desired, into)?;
        }
        Ok(())
    }

    /// Why an environment can't take our triggers, if so.
    fn unfit(&self, file: &Wrangler, environment: &Environment, triggers: &[Trigger]) -> Option<Fault> {
        let name = environment.0.as_ref()?;
        let known: Vec<_> = file.environments().filter_map(|it| it.0).collect();
        if !known.contains(name) {
            let choice = did_you_mean(name, known.iter().map(String::as_str));
            let help = format!("add it under `env`, or set `environment` to another; {choice}");
            return Some(Fault::new(format!("{} has no environment `{name}`", file.name()), help));
        }
        let is_projects = |it: &Trigger| {
            !it.owners.is_empty() && it.owners.iter().all(|owner| self.config.is_of_project(&owner.marker))
        };
        let lost = triggers.iter().find(|it| it.environment.0.is_none() && !is_projects(it))?;
        file.inherits(environment).then(|| {
            let message = format!(
                "environment `{name}` inherits `{}` from the top of {}, and would lose it to a list of its own",
                lost.expression,
                file.name()
            );
            Fault::new(message, format!("add `{environment}`, with the triggers that it should keep, or as `[]`"))
        })
    }

    /// Code under `case "0 22 * * 1-5":` would never run again once that trigger is replaced, or only respelt.
    fn stranded<'a>(
        &self,
        file: &Wrangler,
        old: impl Iterator<Item = (&'a Wanted, &'a Trigger)>,
    ) -> Vec<Fault> {
        let (mut code, mut faults) = (HashMap::new(), Vec::new());
        for (Wanted { job, wakes, environment, .. }, Trigger { expression, .. }) in old {
            let folder = source::folder(file, self.path(), environment);
            let Some(folder) = folder.filter(|_| !wakes.expressions.contains(expression)) else { continue };
            let files = code.entry(folder).or_insert_with_key(|folder| source::about_cron(folder));
            let knows_new = |text: &str| wakes.expressions.iter().all(|new| source::mentions(text, new));
            let stale = files.iter().find(|(_, text)| source::mentions(text, expression) && !knows_new(text));
            faults.extend(stale.map(|(path, _)| {
                let (path, new) = (self.config.show(path), wakes.expressions.join("` and `"));
                Fault::new(
                    format!(
                        "{path} tests for the trigger `{expression}`, which job `{}` would no longer have",
                        job.name
                    ),
                    format!("first have it test for `{new}`, or ask `dueJobs` of the backend's `module`"),
                )
            }));
        }
        faults
    }
}

/// Each hand-written trigger that fires just when one of ours does, with the first job that it repeats.
fn duplicates<'a>(wanted: &[&'a Wanted], triggers: &'a [Trigger]) -> Vec<(&'a Wanted, &'a Trigger)> {
    let theirs: Vec<_> = triggers.iter().filter(|it| it.owners.is_empty()).collect();
    let mut ours = HashMap::new();
    for wanted in wanted.iter().filter(|_| !theirs.is_empty()) {
        for fingerprint in wanted.wakes.fingerprints() {
            ours.entry((wanted.environment.clone(), fingerprint)).or_insert(*wanted);
        }
    }
    let repeated = |trigger: &'a Trigger| {
        let fingerprint = wakes::fingerprint(slice::from_ref(&trigger.expression))?;
        Some((*ours.get(&(trigger.environment.clone(), fingerprint))?, trigger))
    };
    theirs.into_iter().filter_map(repeated).collect()
}
