//! A hosted job's runs: the slots that they belong to, and which is overdue.

use std::cmp::Reverse;
use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};

use crate::schedule::just_before;
use crate::spec::Job;

/// A run that has gone on for this long is taken to hang, unless its timeout allows it.
pub const HANGS_AFTER: SignedDuration = SignedDuration::from_hours(24);
/// Behind a gate, a success this long after a slot is a spare start, and not that slot's run.
const LATEST_START: SignedDuration = SignedDuration::from_hours(12);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunState {
    Ok,
    Skipped,
    Queued,
    Running,
    Failed,
    TimedOut,
    Cancelled,
    /// The scheduler made a run, and couldn't begin it.
    NotStarted,
}

impl RunState {
    pub fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Skipped => "skipped",
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Failed => "failed",
            Self::TimedOut => "timed out",
            Self::Cancelled => "cancelled",
            Self::NotStarted => "not started",
        }
    }

    /// What is said of a run that went wrong.
    pub fn mishap(self) -> Option<&'static str> {
        match self {
            Self::Ok | Self::Skipped | Self::Queued | Self::Running => None,
            Self::Failed | Self::TimedOut => Some(self.word()),
            Self::Cancelled => Some("was cancelled"),
            Self::NotStarted => Some("couldn't start"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct HostedRun {
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    pub state: RunState,
    /// The slot, where the scheduler tells it. Otherwise it is the latest before the start.
    pub slot: Option<Timestamp>,
    pub by_hand: bool,
    /// Why it ended as it did.
    pub detail: Option<String>,
    pub link: Option<String>,
}

impl HostedRun {
    pub fn new(started: Timestamp, state: RunState, link: Option<String>) -> Self {
        Self { started, ended: None, state, slot: None, by_hand: false, detail: None, link }
    }

    pub fn took(&self) -> Option<std::time::Duration> {
        self.ended?.duration_since(self.started).try_into().ok()
    }

    pub(super) fn see(&self) -> String {
        format!("see {}", self.link.as_deref().unwrap_or("the scheduler's log"))
    }
}

/// What a scheduler remembers of one job.
#[derive(Debug, Default)]
pub struct Runs {
    /// In any order.
    pub all: Vec<HostedRun>,
    /// From then on the job was deployed, and no run is lacking from `all`. Default: its first run.
    pub since: Option<Timestamp>,
    /// How late the scheduler may start a run when all is well.
    pub overdue_after: SignedDuration,
    /// Whether starts that a gate turned away are among them, as successes.
    pub has_spares: bool,
}

/// What became of a slot.
#[derive(Debug)]
pub enum Fate {
    Ran(HostedRun),
    /// Its run may still come.
    Due,
    Missed,
    /// The spec leaves it out.
    Excused,
}

impl Runs {
    /// The time from which runs are needed, for the latest `count` slots that have had their chance.
    pub fn horizon(job: &Job, now: Timestamp, overdue_after: SignedDuration, count: usize) -> Timestamp {
        let settled = now.checked_sub(overdue_after).unwrap_or(now);
        job.timing.until(settled).take(count).last().unwrap_or(settled)
    }

    /// The runs that were no spare starts, oldest first, each with its slot.
    pub(super) fn real(&self, job: &Job) -> Vec<(Timestamp, HostedRun)> {
        let (mut all, mut taken) = (self.all.clone(), HashSet::new());
        all.sort_by_key(|run| run.started);
        let with_slot = |mut run: HostedRun| {
            let slot = run.slot.or_else(|| job.timing.slots_until(run.started).next());
            if !run.by_hand && run.state.mishap().is_none() {
                let is_first = |slot: Timestamp| {
                    run.started.duration_since(slot) < LATEST_START && !taken.contains(&slot)
                };
                if self.has_spares && !slot.is_some_and(is_first) {
                    return None;
                }
                if run.state == RunState::Ok
                    && (!job.enabled || slot.is_some_and(|it| job.timing.excuse(it).is_some()))
                {
                    run.state = RunState::Skipped;
                }
            }
            taken.extend(slot.filter(|_| !run.by_hand));
            Some((slot.unwrap_or(run.started), run))
        };
        all.into_iter().filter_map(with_slot).collect()
    }

    fn since(&self) -> Option<Timestamp> {
        self.since.or_else(|| self.all.iter().map(|run| run.started).min())
    }

    /// The latest `count` slots and runs, newest first.
    pub fn by_slot(&self, job: &Job, now: Timestamp, count: usize) -> Vec<(Timestamp, Fate)> {
        let real = self.real(job);
        let ran: HashSet<_> = real.iter().filter(|(_, run)| !run.by_hand).map(|(slot, _)| *slot).collect();
        let since = self.since().filter(|_| job.enabled).unwrap_or(Timestamp::MAX);
        let slots = job.timing.slots_until(now).take_while(|slot| *slot >= since).take(count);
        let fate = |slot: Timestamp| match job.timing.excuse(slot) {
            Some(_) => Fate::Excused,
            None if now.duration_since(slot) <= self.overdue_after => Fate::Due,
            None => Fate::Missed,
        };
        let mut all: Vec<_> = real.into_iter().rev().map(|(slot, run)| (slot, Fate::Ran(run))).collect();
        all.extend(slots.filter(|slot| !ran.contains(slot)).map(|slot| (slot, fate(slot))));
        all.sort_by_key(|(slot, _)| Reverse(*slot));
        all.truncate(count);
        all
    }

    /// The latest slot whose run should have begun by now, if none has since.
    pub fn overdue(&self, job: &Job, now: Timestamp) -> Option<Timestamp> {
        let (since, real) = (self.since().filter(|_| job.enabled)?, self.real(job));
        let settled = now.checked_sub(self.overdue_after).ok()?;
        let mut due = job.timing.until(settled).take_while(|slot| *slot >= since);
        let (latest, before) = (due.next()?, due.next());
        // A scheduler holds a run back, or leaves it out, while the one before goes on.
        let reaches = |run: &HostedRun, slot: Timestamp| run.ended.unwrap_or(run.started) > just_before(slot);
        let is_busy =
            real.last().is_some_and(|(_, run)| matches!(run.state, RunState::Running | RunState::Queued));
        let on_schedule = |slot| real.iter().any(|(_, run)| !run.by_hand && reaches(run, slot));
        // A run by hand makes up for one slot, but doesn't hide a schedule that has stopped.
        let made_up = real.iter().any(|(_, run)| reaches(run, latest)) && before.is_none_or(on_schedule);
        (!is_busy && !on_schedule(latest) && !made_up).then_some(latest)
    }
}
