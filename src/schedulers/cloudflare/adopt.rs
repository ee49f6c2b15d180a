//! A Cron Trigger as a job.

use std::collections::BTreeMap;

use anyhow::Result;

use super::owner::Owner;
use super::wakes::{self, DIALECT, Wakes};
use super::wrangler::{Environment, Trigger};
use super::{KIND, read};
use crate::kit::recover;
use crate::schedule::{BackwardRanges, Cron, Dialect, Timing};
use crate::scheduler::{Adoption, Candidate, File};
use crate::yaml::Node;

pub(super) fn triggers(file: &File, adoption: &mut Adoption) -> Result<()> {
    let (wrangler, triggers) = read::open(file)?;
    adoption.within_limit(triggers.len())?;
    let target = adoption.in_repository(&KIND, &file.path);
    let known = adoption.backend_for(&target).map(|backend| backend.options.clone()).unwrap_or_default();
    let usual = known.text("environment").or(known.text("stage")).map(|name| name.trim().to_owned());
    let placed = |mut job: Candidate, environment: &Environment| {
        if environment.0 != usual {
            job.options.set("environment", environment.0.as_ref().map(Node::from).unwrap_or_default());
        }
        job
    };

    let mut generated = BTreeMap::<(&Owner, &Environment), Vec<&Trigger>>::new();
    for trigger in &triggers {
        for owner in &trigger.owners {
            generated.entry((owner, &trigger.environment)).or_default().push(trigger);
        }
        let entry = read::entry(&wrangler, trigger);
        let Some(timing) = trigger.owners.is_empty().then(|| adoption.timing(&entry)).flatten() else {
            continue;
        };
        if let Some(why) = obstacle(&trigger.expression, &timing) {
            adoption.leave(&entry.origin(), why);
            continue;
        }
        let worker =
            wrangler.entry(&Environment(None), &["name"]).and_then(|it| it.value.text()).unwrap_or("worker");
        let name: Vec<_> = [worker].into_iter().chain(trigger.environment.0.as_deref()).collect();
        let mut job = Candidate::new(entry.origin(), &name.join("-"), timing, target.clone());
        job.describe(&entry.comment);
        adoption.take(placed(job, &trigger.environment));
    }

    for ((owner, environment), triggers) in generated {
        let Some(from) = triggers.first().map(|first| read::entry(&wrangler, first).origin()) else {
            continue;
        };
        let expressions: Vec<_> = triggers.iter().map(|it| it.expression.clone()).collect();
        // The module may leave out runs that the triggers don't tell of.
        let job = wakes::timing(&expressions).filter(|_| !owner.by_module).map(|timing| {
            let timing = recover::in_own_zone(timing, &owner.heading());
            let mut job = Candidate::new(from.clone(), "", timing, target.clone());
            job.own(Some(owner.marker.clone()));
            placed(job, environment)
        });
        recover::take(adoption, job, owner.marker.clone(), &from);
    }
    for entry in read::workflows(&wrangler) {
        adoption
            .leave(&entry.origin(), "it is a Workflow's schedule, and schedplan owns only `triggers.crons`");
    }
    Ok(())
}

fn obstacle(expression: &str, timing: &Timing) -> Option<&'static str> {
    // Cloudflare's parser begins `FRI-MON` on Thursday, so nobody can tell what was meant to be kept.
    if Cron::read(expression, &Dialect { backward_ranges: BackwardRanges::Refused, ..DIALECT }).is_err() {
        return Some(
            "Cloudflare may misread a range that runs backwards; write it as a list, and import again",
        );
    }
    let is_exact = Wakes::of(timing).is_ok_and(|wakes| wakes.exact);
    (!is_exact).then_some("Cloudflare takes `L`, `W` and `#` only alone in their field")
}
