//! What comes between claiming a slot and running it: the jitter, and the lock across hosts.

use std::time::Instant;

use anyhow::{Context, Result};

use super::history::{Record, Skip};
use super::lock::Store;
use super::run::Run;
use crate::model::Fault;

impl Run<'_> {
    pub fn admit(self, manual: bool) -> Record {
        if let Some(jitter) = self.file.job.jitter.filter(|_| !manual) {
            self.signals.sleep(jitter.duration().mul_f64(fastrand::f64()));
        }
        self.perform(manual, Self::locked)
    }

    fn locked(&mut self) -> Result<Record> {
        self.check_env_file()?;
        self.environment.require(self.file)?;
        let Some(lock) = &self.file.job.lock else { return self.checked() };
        let (store, limit) = (Store::new(lock, &self.environment, self.holder)?, super::grace(self.host));
        let named = |verb: &str| format!("can't {verb} the lock `{}` at {}", lock.name, lock.url_env);
        let asked = store.clone();
        let held =
            self.signals.within(Some(limit), move || asked.acquire(limit)).with_context(|| named("take"))?;
        if let Some(held) = held {
            self.tolerate(held.doubt.map_or(Ok(()), |doubt| Err(doubt.into())));
            let detail = self.output.clean(&format!("lock: {}", held.by));
            return Ok(Record::skipped(self.slot, Skip::Lock).because(detail));
        }
        let taken = Instant::now();
        let record = self.checked();
        let released = self.signals.within(Some(limit), move || store.release(taken.elapsed(), limit));
        self.tolerate(released.with_context(|| named("release")));
        if taken.elapsed() > lock.at_most_for.duration() {
            let message = format!("the lock `{}` expired during the run", lock.name);
            self.tolerate(Err(Fault::new(message, "raise `at_most_for`, or set a `timeout`").into()));
        }
        record
    }
}
