//! What `history` shows: this machine's records and hosted runs, in one list.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::runs::{self, coloured};
use super::style::{printable, wall_time};
use crate::model::Name;
use crate::runner::{Outcome, Record};
use crate::schedule::{Excuse, Timing, Zone};
use crate::scheduler::{Fate, HostedRun, RunState};
use crate::spec::Period;

pub const HEADER: [&str; 6] = ["Backend", "Slot", "Outcome", "Started", "Took", "Detail"];

/// A slot or a run, under one backend.
pub struct Row {
    pub backend: Name,
    /// When it began, or else was due.
    pub time: Timestamp,
    /// Under [`HEADER`].
    pub cells: Vec<String>,
    pub json: Value,
}

impl Row {
    pub fn recorded(backend: &Name, record: &Record, zone: &Zone) -> Self {
        let since = record.since.map(|first| format!("and every slot since {}", wall_time(first, zone)));
        let by_hand = record.manual.then(|| "by hand".to_owned());
        let detail =
            since.into_iter().chain(by_hand).chain(record.why()).chain(record.warnings.iter().cloned());
        let cells = vec![
            backend.to_string(),
            wall_time(record.slot, zone),
            coloured(record.outcome, &record.outcome.to_string()),
            started(record.started, record.slot, zone),
            took(record.duration_ms),
            joined(detail),
        ];
        Self { backend: backend.clone(), time: record.time(), cells, json: runs::json(backend, record, zone) }
    }

    pub fn hosted(backend: &Name, timing: &Timing, slot: Timestamp, fate: &Fate) -> Self {
        let (zone, run) = (&timing.zone, if let Fate::Ran(run) = fate { Some(run) } else { None });
        let (like, word) = match fate {
            Fate::Ran(run) => (nearest(run.state), run.state.word()),
            Fate::Due => (Outcome::Due, "due"),
            Fate::Missed => (Outcome::Missed, "missed"),
            Fate::Excused => (Outcome::Skipped, "skipped"),
        };
        let (reason, excuse) = match timing.excuse(slot).filter(|_| like == Outcome::Skipped) {
            Some(Excuse::Except) => (Some("except"), Some("except: the date is left out".to_owned())),
            Some(Excuse::DayOff(name)) => (Some("day_off"), Some(format!("day off: {name}"))),
            None => (None, None),
        };
        let (began, by_hand) = (run.map(|run| run.started), run.is_some_and(|run| run.by_hand));
        let millis = run.and_then(HostedRun::took).and_then(|took| u64::try_from(took.as_millis()).ok());
        let (detail, link) =
            (excuse.or(run.and_then(|it| it.detail.clone())), run.and_then(|it| it.link.clone()));
        let json = json!({
            "backend": backend, "slot": zone.rfc3339(slot), "since": null, "outcome": word.replace(' ', "_"),
            "reason": reason, "manual": by_hand, "started": began.map(|at| zone.rfc3339(at)),
            "duration_ms": millis, "exit_code": null, "attempts": null, "detail": detail, "last_line": null,
            "warnings": [], "link": link,
        });
        let cells = vec![
            backend.to_string(),
            wall_time(slot, zone),
            coloured(like, word),
            started(began, slot, zone),
            took(millis),
            joined(by_hand.then(|| "by hand".to_owned()).into_iter().chain(detail).chain(link)),
        ];
        Self { backend: backend.clone(), time: began.unwrap_or(slot), cells, json }
    }
}

/// The runner's outcome whose colour a hosted run has.
pub(super) fn nearest(state: RunState) -> Outcome {
    match state {
        RunState::Ok => Outcome::Ok,
        RunState::Skipped => Outcome::Skipped,
        RunState::Queued | RunState::Running => Outcome::Running,
        RunState::Failed | RunState::TimedOut | RunState::Cancelled | RunState::NotStarted => Outcome::Failed,
    }
}

fn started(at: Option<Timestamp>, slot: Timestamp, zone: &Zone) -> String {
    let Some(at) = at else { return String::new() };
    let [at, slot] = [at, slot].map(|instant| zone.tz().to_datetime(instant));
    at.strftime(if at.date() == slot.date() { "%H:%M:%S" } else { "%Y-%m-%d %H:%M:%S" }).to_string()
}

fn took(millis: Option<u64>) -> String {
    let rounded = millis.map(|ms| Duration::from_millis(if ms < 1000 { ms } else { ms / 1000 * 1000 }));
    rounded.map(|took| Period::from(took).to_string()).unwrap_or_default()
}

fn joined(details: impl Iterator<Item = String>) -> String {
    printable(&details.collect::<Vec<_>>().join("; ")).into_owned()
}
