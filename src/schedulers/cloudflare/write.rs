//! From jobs to their triggers.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::json;

use super::Cloudflare;
use super::owner::Owner;
use super::wakes::Wakes;
use super::wrangler::Environment;
use crate::model::{Diagnostic, Name, Resource, Summary};
use crate::schedule::Zone;
use crate::spec::Job;

/// A job, and the triggers that it has while it is enabled.
pub(super) struct Wanted {
    pub job: Arc<Job>,
    pub environment: Environment,
    pub wakes: Wakes,
    pub owner: Owner,
    pub summary: Summary,
}

impl Cloudflare {
    pub(super) fn wanted(&self) -> &[Result<Wanted, Diagnostic>] {
        self.wanted.get_or_init(|| self.config.jobs.iter().map(|job| self.compile(job)).collect())
    }

    /// The jobs whose triggers are among these resources.
    pub(super) fn among(&self, desired: &[Resource]) -> Vec<&Wanted> {
        let names: HashSet<_> = desired.iter().filter_map(|it| it.job.as_ref()).collect();
        let all = if names.is_empty() { &[] } else { self.wanted() };
        all.iter().flatten().filter(|it| names.contains(&it.job.name)).collect()
    }

    fn compile(&self, job: &Arc<Job>) -> Result<Wanted, Diagnostic> {
        let config = &self.config;
        let wakes = Wakes::of(&job.timing).map_err(|why| config.unschedulable(job, why))?;
        if let Some((key, need)) = need_of_module(job, &wakes).filter(|_| self.module.is_none()) {
            let message = format!("job `{}` needs the module on `{}`: {need}", job.name, config.name);
            let help = "give the backend `module: src/schedules.mjs`, and have the Worker run only the jobs \
                that its `dueJobs(controller)` names";
            return Err(Diagnostic::error(message, help).at(job.span_of(key)));
        }
        let summary = job.timing.summary_on(&Zone::utc());
        let (marker, caption) = (config.marker(Some(&job.name)), summary.to_string());
        let owner = Owner { marker, by_module: self.module.is_some(), caption };
        Ok(Wanted { job: job.clone(), environment: self.worker().environment_of(job), wakes, owner, summary })
    }

    /// A job's triggers in one list, each with what its comment says of the job.
    pub(super) fn resource<'a>(
        &self,
        list: &Environment,
        job: &Name,
        triggers: impl Iterator<Item = (&'a Owner, &'a str)>,
    ) -> Resource {
        let (headings, mut expressions): (BTreeSet<_>, Vec<_>) =
            triggers.map(|(owner, expression)| (owner.heading(), json!(expression).to_string())).unzip();
        expressions.sort();
        let text = format!("{}{list} = [{}]\n", String::from_iter(headings), expressions.join(", "));
        Resource::new(format!("{list} ({job})"), Some(job), Some(self.path().to_owned()), text)
    }

    /// Even with no job, an environment needs a list of its own, or it runs those of the top level.
    pub(super) fn own_list(&self) -> Option<Resource> {
        let name = self.environment().0.as_ref()?;
        let text =
            format!("# Environment {} has a list of its own, and inherits no triggers.\n", json!(name));
        Some(Resource::new(self.environment().to_string(), None, Some(self.path().to_owned()), text))
    }
}

/// The key that triggers alone can't honour, and why.
pub(super) fn need_of_module(job: &Job, wakes: &Wakes) -> Option<(&'static str, String)> {
    let filter = &job.timing.filter;
    let keys = [
        ("except", !filter.except.is_empty()),
        ("start", filter.start.is_some()),
        ("end", filter.end.is_some()),
    ];
    let by_key = keys.into_iter().find(|(_, is_set)| *is_set);
    let spare = || format!("`{}` in UTC fires at times when it isn't due", wakes.expressions.join("` and `"));
    let by_schedule = (!wakes.exact).then(|| ("schedule", spare()));
    by_schedule.or(by_key.map(|(key, _)| (key, format!("a trigger can't heed `{key}`"))))
}
