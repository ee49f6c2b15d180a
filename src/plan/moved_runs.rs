//! Runs that a change of days off takes across the present, so that they would repeat or never come.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;

use super::{Section, texts_by_job};
use crate::kit::{caption, moves};
use crate::model::{Diagnostic, Name};
use crate::scheduler::Reach;
use crate::spec::{CatchUp, Job};
use crate::sys::Host;

impl Section {
    /// Refuses a run that would repeat, and notes one that is lost. `earlier` has what is known of the jobs as they were
    /// applied. For the rest their texts must tell, as after an upgrade of the holidays, which no commit's spec shows.
    pub(super) fn review_moved_runs(&mut self, host: &Host, earlier: &HashMap<Name, Arc<Job>>) {
        let (mut shared, now) = (HashMap::<_, BTreeSet<_>>::new(), host.now());
        let changed = self.changes.iter().filter(|it| it.job.is_none()).filter_map(|it| it.before.as_ref());
        for (job, moved) in changed.flat_map(|it| moves::read(&it.text)) {
            shared.entry(job).or_default().insert(moved);
        }
        let (there, wanted) = (texts_by_job(&self.observed.owned), texts_by_job(&self.desired));
        let shared_changes = self.changes.iter().any(|it| it.job.is_none());
        for job in self.instance.config.jobs.iter().filter(|job| job.enabled) {
            let (name, timing) = (&job.name, &job.timing);
            let Some(texts) = there.get(name).filter(|it| shared_changes || wanted.get(name) != Some(it))
            else {
                continue;
            };
            let old = earlier.get(name);
            let moves = match old {
                Some(old) => old.timing.moves_around(now),
                // The runner's days are in the job file alone.
                None if self.instance.machine().is_some() => continue,
                None => {
                    let listed = job.lineage.job_was.iter().chain([name]).filter_map(|it| shared.get(&**it));
                    // A description or a command may read like a move, and is then in the new text too.
                    let coming = wanted.get(name).into_iter().flat_map(|it| it.values());
                    let coming: BTreeSet<_> =
                        coming.flat_map(|text| moves::read(text)).map(|it| it.1).collect();
                    let lookalikes = &coming - &timing.moves_around(now);
                    let own = texts.values().flat_map(|text| moves::read(text)).map(|(_, moved)| moved);
                    own.filter(|it| !lookalikes.contains(it)).chain(listed.flatten().copied()).collect()
                }
            };
            let was_due = |was: Timestamp| match old {
                Some(old) => {
                    old.enabled
                        && old.timing.fingerprint() == timing.fingerprint()
                        && old.timing.until(was).next() == Some(was)
                }
                None => texts
                    .values()
                    .find_map(|it| caption::summary(it))
                    .is_none_or(|it| it.local == timing.brief()),
            };
            let mut crossing = timing.runs_moved_across(now, &moves).into_iter();
            let Some(times @ [was, _]) = crossing.find(|[was, _]| was_due(*was)) else { continue };
            let [from, to] =
                times.map(|it| timing.zone.tz().to_datetime(it).strftime("%Y-%m-%d %H:%M").to_string());
            if was <= now {
                let message =
                    format!("the run of job `{name}` at {from} would move to {to}, and so run twice");
                let help = format!(
                    "add `{to}` to the job's `except`; if it didn't run at {from}, also start it by hand"
                );
                self.notes.push(format!("Apply will stop, since {message}."));
                self.doubles.push(Diagnostic::error(message, help).at(job.span_of("calendar")));
            } else if !self.past_slots.contains_key(name) {
                let step = match (self.instance.reach, job.catch_up) {
                    (Reach::Machine, _) => format!("To make it up, run `schedplan run {name}`"),
                    (_, CatchUp::None) => "To make it up, start it by hand".to_owned(),
                    _ => "Unless it catches up once this is deployed, start it by hand".to_owned(),
                };
                self.notes.push(format!(
                    "Job `{name}` won't run on {from}: that run moves to {to}, which has passed. {step}."
                ));
            }
        }
    }
}
