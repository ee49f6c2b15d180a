//! Bringing one job on the server to what is wanted, from wherever an earlier try left it.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use jiff::SignedDuration;
use serde_json::Value;

use super::api::Client;
use super::read::{self, defect, is_paused};
use super::write::Wanted;
use crate::model::{Fault, Resource};
use crate::spec::Job;
use crate::sys::Host;

/// The job as it is now, unless that isn't what the plan saw.
pub fn reread(client: &mut Client, before: &Resource) -> Result<Option<Value>> {
    let there = client.get(&before.id)?;
    if there.as_ref().is_some_and(|job| read::text(job, is_paused(job)) != before.text) {
        bail!(stale(&before.id));
    }
    Ok(there)
}

pub fn converge(
    client: &mut Client,
    host: &Host,
    job: &Job,
    wanted: &Wanted,
    there: Option<Value>,
) -> Result<()> {
    let Wanted { id, body, paused } = wanted;
    let differs = |there: &Value| read::text(there, false) != read::text(body, false);
    let mut there = match there {
        Some(there) => there,
        None => {
            keep_clear_of_slots(host, job);
            let made = client.create(id, body)?;
            if read::marker(&made, id) != read::marker(body, id) {
                bail!(stale(id));
            }
            made
        }
    };
    if differs(&there) || defect(&there).is_some() {
        there = match client.update(id, body, is_paused(&there))? {
            Some(updated) => updated,
            None => update_while_resumed(client, host, job, wanted)?,
        };
    }
    if is_paused(&there) != *paused {
        let state = if *paused { "is not paused, and will run" } else { "is still paused" };
        client.set_paused(id, *paused).with_context(|| format!("{id} {state}"))?;
    }
    Ok(())
}

/// For a server that won't update a paused job. If the update fails, the job is paused again.
fn update_while_resumed(client: &mut Client, host: &Host, job: &Job, wanted: &Wanted) -> Result<Value> {
    let id = &wanted.id;
    keep_clear_of_slots(host, job);
    let updated = client.set_paused(id, false).and_then(|()| client.update(id, &wanted.body, false));
    if updated.is_err() && client.set_paused(id, true).is_err() {
        return updated
            .map(Option::unwrap_or_default)
            .with_context(|| format!("{id} may no longer be paused"));
    }
    updated.map(Option::unwrap_or_default)
}

/// A job can't be created paused, so a disabled one is live for a moment. That moment isn't to hold a slot.
fn keep_clear_of_slots(host: &Host, job: &Job) {
    const MOMENT: SignedDuration = SignedDuration::from_secs(5);
    let now = host.now();
    let wait = job.timing.next_scheduled(now).filter(|_| !job.enabled).map(|slot| slot.duration_since(now));
    if let Some(wait) = wait.filter(|wait| *wait < MOMENT) {
        std::thread::sleep(wait.unsigned_abs() + Duration::from_secs(1));
    }
}

fn stale(id: &str) -> Fault {
    Fault::new(format!("{id} changed after the plan was made"), "run the command again for a fresh plan")
}
