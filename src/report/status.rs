//! What `status` shows.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::style::{BOLD, RED, local_and_utc, paint, printable, wall_time};
use super::table::{self, Table};
use super::{Format, history, runs};
use crate::model::{Fault, Name};
use crate::runner::Record;
use crate::schedule::Zone;
use crate::scheduler::{HostedRun, Status};

const HEADER: [&str; 6] = ["Job", "Backend", "Last", "Outcome", "Next", "Notes"];

#[derive(Default)]
pub struct Overview {
    pub lines: Vec<Line>,
    /// By backend: what concerns none of its jobs in particular.
    pub problems: Vec<(Name, Fault)>,
    /// By backend: why it wasn't asked.
    pub notes: Vec<(Name, String)>,
    /// Of the backends that were asked, and failed to answer.
    pub errors: Vec<anyhow::Error>,
}

/// One job under one backend.
pub struct Line {
    pub job: Name,
    pub backend: Name,
    pub owner: Option<String>,
    pub zone: Zone,
    pub enabled: bool,
    /// Whether it is past its `end`.
    pub ended: bool,
    /// None for a job that isn't meant to be on this machine.
    pub installed: Option<bool>,
    /// From this machine's own records.
    pub last: Option<Record>,
    /// From the scheduler.
    pub live: Option<Status>,
    /// Whether the scheduler was asked, and failed to answer.
    pub unanswered: bool,
    /// From either.
    pub last_success: Option<Timestamp>,
    pub last_duration: Option<Duration>,
    pub next: Option<Timestamp>,
    pub problems: Vec<Fault>,
}

impl Overview {
    pub fn is_healthy(&self) -> bool {
        self.errors.is_empty() && self.faults().next().is_none()
    }

    /// Every problem, with whom it concerns.
    fn faults(&self) -> impl Iterator<Item = (String, &Fault)> {
        let of_jobs = self.lines.iter().flat_map(|line| {
            line.problems.iter().map(move |fault| (format!("{} ({})", line.job, line.backend), fault))
        });
        of_jobs.chain(self.problems.iter().map(|(backend, fault)| (backend.to_string(), fault)))
    }
}

impl Line {
    /// None for a job that isn't installed.
    pub fn next_run(&self) -> Option<Timestamp> {
        self.next.filter(|_| self.installed != Some(false))
    }

    fn cells(&self) -> Vec<String> {
        let time = |at: Option<Timestamp>| at.map_or_else(|| "-".to_owned(), |at| wall_time(at, &self.zone));
        let (live, mut notes) = (self.live.as_ref(), Vec::new());
        let reported = live.and_then(|live| live.last.as_ref());
        let (last, outcome) = match (&self.last, reported) {
            (Some(record), _) => {
                notes.extend(record.why().filter(|_| record.reason.is_some()));
                notes.extend(record.manual.then(|| "run by hand".to_owned()));
                (time(Some(record.time())), runs::coloured(record.outcome, &record.outcome.to_string()))
            }
            (None, Some(run)) => {
                (time(Some(run.started)), runs::coloured(history::nearest(run.state), run.state.word()))
            }
            (None, None) if self.installed.is_none() && live.is_none() => (time(None), "unknown".to_owned()),
            (None, None) => (time(None), time(None)),
        };
        let next = match self.installed {
            Some(false) => "not installed".to_owned(),
            _ if !self.enabled => "disabled".to_owned(),
            _ if self.ended => "ended".to_owned(),
            _ => time(self.next),
        };
        // With the runner, the scheduler's expressions are only wake-ups.
        let deployed = live.and_then(|live| live.deployed.as_ref()).filter(|_| self.installed.is_none());
        notes.extend(deployed.map(|text| format!("deployed: {text}")));
        for (name, value) in live.iter().flat_map(|live| &live.facts) {
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            notes.push(format!("{}: {value}", name.replace('_', " ")));
        }
        notes.extend(reported.and_then(|run| run.link.clone()));
        let notes = printable(&notes.join("; ")).replace('\n', " ");
        vec![self.job.to_string(), self.backend.to_string(), last, outcome, next, notes]
    }

    fn json(&self) -> Value {
        let live = self.live.as_ref().map(|live| {
            let run =
                |run: &HostedRun| json!({"at": run.started, "outcome": run.state.word(), "link": run.link});
            let facts: Map<_, _> =
                live.facts.iter().map(|(name, value)| ((*name).to_owned(), value.clone())).collect();
            json!({"deployed": live.deployed, "last": live.last.as_ref().map(run), "facts": facts})
        });
        json!({
            "job": self.job,
            "backend": self.backend,
            "owner": self.owner,
            "healthy": self.problems.is_empty(),
            "enabled": self.enabled,
            "installed": self.installed,
            "last": self.last.as_ref().map(|record| runs::json(&self.backend, record, &self.zone)),
            "next": self.next_run().map(|at| local_and_utc(at, &self.zone)),
            "live": live,
            "problems": self.problems.iter().map(|it| json!({"message": it.message, "help": it.help})).collect::<Value>(),
        })
    }
}

/// As text or Markdown.
pub fn drawn(overview: &Overview, format: Format) -> String {
    let problem = |(whom, fault): (String, &Fault)| {
        if format == Format::Markdown {
            return format!(
                "\n- **{}**: {}\n",
                table::escaped(&whom),
                table::prose(&printable(&fault.to_string()))
            );
        }
        let message = printable(&fault.message).replace('\n', "\n  ");
        format!("\n{}: {message}\n  {}: {}\n", paint(RED, whom), paint(BOLD, "help"), printable(&fault.help))
    };
    let table = Table::new(&HEADER, overview.lines.iter().map(Line::cells)).optional("Notes");
    table.drawn_or(format, "No jobs.\n") + &overview.faults().map(problem).collect::<String>()
}

pub fn json(project: &Name, overview: &Overview) -> Value {
    let problem =
        |(backend, it): &(Name, Fault)| json!({"backend": backend, "message": it.message, "help": it.help});
    let note = |(backend, note): &(Name, String)| json!({"backend": backend, "message": note});
    json!({
        "version": 1,
        "project": project,
        "healthy": overview.is_healthy(),
        "jobs": overview.lines.iter().map(Line::json).collect::<Value>(),
        "problems": overview.problems.iter().map(problem).collect::<Value>(),
        "notes": overview.notes.iter().map(note).collect::<Value>(),
    })
}
