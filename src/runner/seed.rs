//! What installing a job file does to the job's ledger.

use anyhow::Result;

use super::ledger::{Found, Ledger};
use super::{JobFile, due};
use crate::spec::CatchUp;
use crate::sys::Host;

impl JobFile {
    /// How many past slots the job would run if a live apply installed it now, in place of `before`.
    /// An export runs none.
    #[allow(dead_code, reason = "the plan announces it")]
    pub fn past_slots(&self, host: &Host, before: Option<&Self>) -> Result<usize> {
        let (job, now) = (&self.job, host.now());
        let (found, _) = Found::peek(&self.state(host)?.runs_of(&self.backend, &job.name))?;
        let is_new = before.is_none() && !found.ledger().is_some_and(|ledger| ledger.is_started());
        if !is_new || !job.enabled {
            return Ok(0);
        }
        let from = Ledger::unstarted().restart(job, now).watermark;
        let most = if job.catch_up == CatchUp::All { due::MOST_CAUGHT_UP } else { 1 };
        Ok(due::slots(job, from, now).filter(|slot| !due::is_excepted(job, *slot)).take(most).count())
    }
}
