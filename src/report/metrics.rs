//! `status` in Prometheus's text format. No sample has a timestamp, for which node_exporter drops a whole file.

use std::fmt::Write;

use jiff::Timestamp;

use super::status::{Line, Overview};

type Sample = fn(&Line) -> Option<f64>;

const OF_JOBS: [(&str, &str, Sample); 4] = [
    ("healthy", "Whether all is well with the job. Absent if its scheduler wasn't asked.", |line| {
        let is_known = line.installed.is_some() || line.live.is_some();
        let is_healthy = line.problems.is_empty() && !line.unanswered;
        (is_known || !is_healthy).then_some(f64::from(is_healthy))
    }),
    ("last_success_timestamp_seconds", "When the latest successful run ended.", |line| {
        line.last_success.map(unix)
    }),
    ("next_run_timestamp_seconds", "When the next run is due.", |line| line.next_run().map(unix)),
    ("last_duration_seconds", "How long the latest run that has ended took.", |line| {
        line.last_duration.map(|took| took.as_secs_f64())
    }),
];

pub fn text(project: &str, overview: &Overview, now: Timestamp) -> String {
    let mut out = String::new();
    let mut gauge = |name: &str, help: &str, samples: Vec<(String, f64)>| {
        let _ = writeln!(out, "# HELP schedplan_{name} {help}\n# TYPE schedplan_{name} gauge");
        for (labels, value) in samples {
            let _ = writeln!(out, "schedplan_{name}{{project=\"{project}\"{labels}}} {value}");
        }
    };
    for (name, help, sample) in OF_JOBS {
        gauge(name, help, overview.lines.iter().filter_map(|it| Some((labels(it), sample(it)?))).collect());
    }
    let problems = overview.problems.len() + usize::from(!overview.errors.is_empty());
    let help = "Problems that concern no listed job, such as a removed one that still runs.";
    gauge("other_problems", help, vec![(String::new(), problems as f64)]);
    gauge("status_timestamp_seconds", "When these figures were taken.", vec![(String::new(), unix(now))]);
    out
}

/// Names need no escaping, and an owner has no line break.
fn labels(line: &Line) -> String {
    let owner = line.owner.as_deref().unwrap_or("").replace('\\', "\\\\").replace('"', "\\\"");
    format!(",job=\"{}\",backend=\"{}\",owner=\"{owner}\"", line.job, line.backend)
}

fn unix(instant: Timestamp) -> f64 {
    instant.as_second() as f64
}
