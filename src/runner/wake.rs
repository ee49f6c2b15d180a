//! A wake-up, or a run by hand, from the claim to the record.

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::admission::{Admission, Ending};
use super::books::{Books, Opening, Turn};
use super::history::{Outcome, Record};
use super::{JobFile, Runner, trust};
use crate::sys::Host;

impl Runner<'_> {
    /// Runs what is due of the job at `path`, or with `force`, its latest slot. `tell` gets each record.
    /// Gives the warnings that went with no record.
    pub fn wake(
        &self,
        path: &Path,
        force: bool,
        tell: &mut dyn FnMut(&JobFile, &Record),
    ) -> Result<Vec<String>> {
        let path = &std::path::absolute(path)?;
        loop {
            let file = JobFile::read(path)?;
            trust::check(self.host, path)?;
            let books = Books::new(self, &file)?;
            let opening =
                if force { books.open_by_hand(file.latest_slot(self.host.now())) } else { books.open(path) };
            let (goes_on, warnings) = books.take_turn(opening, Some(path), &mut |record| tell(&file, record));
            // The job may be changed, or removed, during a long catch-up.
            if !goes_on || self.is_stopped() || !path.exists() {
                return Ok(warnings);
            }
        }
    }

    /// Runs a slot by hand. The schedule's own runs are still to come.
    pub fn run(&self, file: &JobFile, slot: Timestamp) -> Result<Record> {
        let (books, mut last) = (Books::new(self, file)?, Record::new(slot, Outcome::Skipped));
        books.take_turn(books.open_by_hand(slot), None, &mut |record| last = record.clone());
        Ok(last)
    }
}

impl Books<'_> {
    /// Reports what was settled, and runs what was claimed. Says whether more may be waiting, and
    /// gives the warnings that are still untold.
    fn take_turn(
        &self,
        opening: Result<Opening>,
        path: Option<&Path>,
        tell: &mut dyn FnMut(&Record),
    ) -> (bool, Vec<String>) {
        let mut opening = opening.unwrap_or_else(|error| {
            let slot = self.file.latest_slot(self.runner.host.now());
            let refusal =
                self.run_of(slot).unable(&error.context("can't keep the ledger, so nothing was run"));
            Opening { settled: vec![refusal], ..Opening::default() }
        });
        self.announce(&mut opening, tell);
        let Some(turn) = opening.turn else { return (false, opening.warnings) };
        let claim = turn.claim.clone();
        let (ending, ran) = self.attempt(&turn, path);
        let settled = matches!(ending, Ending::Settled(_));
        let mut closing = self.close(turn, ending);
        closing.warnings.splice(..0, opening.warnings);
        // A run has announced itself.
        if let Some(mut record) = closing.settled.pop_if(|_| ran) {
            record.warnings.append(&mut closing.warnings);
            tell(&record);
        }
        self.announce(&mut closing, tell);
        let next = self.file.job.timing.after(claim.slot).next();
        let more = claim.catching_up || next.is_some_and(|next| next <= self.runner.host.now());
        (settled && !claim.manual && more, closing.warnings)
    }

    /// Waits for the slot's turn, and runs it. Says whether it ran.
    fn attempt(&self, turn: &Turn, path: Option<&Path>) -> (Ending, bool) {
        let (claim, mut run) = (&turn.claim, self.run_of(turn.claim.slot));
        let lease = match run.admit(claim.manual, turn.record_begun) {
            Admission::Granted(lease) => lease,
            Admission::Refused(Ending::Settled(record)) => {
                run.note(&record.summary());
                let (started, warnings) = (claim.manual.then_some(claim.started), run.output.warnings);
                let record = Record { started, manual: claim.manual, warnings, ..record };
                return (Ending::Settled(record), false);
            }
            Admission::Refused(still_owed) => return (still_owed, false),
        };
        let begun = if claim.waiting { self.begin(claim) } else { Ok(()) };
        let lease = begun.context("can't keep the ledger, so nothing was run").and(lease);
        let record = std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel();
            if let Some(path) = path.filter(|_| turn.overlap.is_some()) {
                let (host, next) = (self.runner.host, self.file.job.timing.after(claim.started).next());
                let watch = move || watch(host, path, next.unwrap_or(Timestamp::MAX), &ended);
                let _a_run_can_do_without = std::thread::Builder::new().spawn_scoped(scope, watch);
            }
            run.perform(claim.manual, |run| run.holding(lease?, claim.manual))
        });
        (Ending::Settled(Record { started: Some(claim.started), manual: claim.manual, ..record }), true)
    }

    /// Notifies of the records and the alarm, and takes them out. The last record gets the warnings.
    fn announce(&self, opening: &mut Opening, tell: &mut dyn FnMut(&Record)) {
        if let Some(alarm) = opening.alarm.take() {
            let mut run = self.run_of(alarm.slot);
            run.note(&alarm.summary());
            run.report(&alarm);
            opening.warnings.append(&mut run.output.warnings);
        }
        let last = opening.settled.len().saturating_sub(usize::from(opening.turn.is_none()));
        for (index, mut record) in std::mem::take(&mut opening.settled).into_iter().enumerate() {
            if record.outcome.is_failure() || index == last {
                let mut run = self.run_of(record.slot);
                if record.outcome.is_failure() {
                    run.note(&record.summary());
                }
                run.output.warnings.append(&mut record.warnings);
                record = run.announce(record);
            }
            if index == last {
                record.warnings.append(&mut opening.warnings);
            }
            tell(&record);
        }
        opening.known_outage.take().iter().for_each(tell);
    }
}

/// systemd and launchd don't wake a job that is running. So once the `next` slot is overdue, the runner
/// wakes itself until the run has `ended`, and a hung run is reported under them too.
fn watch(host: &Host, path: &Path, next: Timestamp, ended: &mpsc::Receiver<()>) -> Result<()> {
    let (pause, mut runner) = (host.timeout() * 3, None);
    while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
        if next.checked_add(pause).is_ok_and(|overdue| overdue <= host.now()) {
            let runner = match &runner {
                Some(runner) => runner,
                None => runner.insert(Runner::new(host, &|_| {})?),
            };
            runner.wake(path, false, &mut |_, _| {})?;
        }
    }
    Ok(())
}
