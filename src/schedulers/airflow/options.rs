//! The backend's options, and what Airflow needs of a job.

use std::path::PathBuf;

use super::timetable::Timetable;
use crate::model::Diagnostics;
use crate::scheduler::BackendConfig;
use crate::spec::Shape::{AnyMap, Count, Flag, Keys, Text, TextMap, Texts};
use crate::spec::{CatchUp, Job, Key, Overlap, Period};

pub const BACKEND: &[Key] = &[
    Key::new("path", Text, "The folder for the DAG files. Default: `dags`."),
    Key::new(
        "root",
        Text,
        "The spec's folder on the workers, as an absolute path. Default: found from the DAG file's own place.",
    ),
];

pub const JOB: &[Key] = &[Key::new("dag", Keys(DAG), "More arguments for the DAG.")];

/// Only these pass through, since one argument that Airflow doesn't know keeps the whole file from loading.
pub const DAG: &[Key] = &[
    Key::new("tags", Texts, "Default: the project's name."),
    Key::new("default_args", AnyMap, "Arguments for every task, such as `owner`, `queue` or `pool`."),
    Key::new("dag_display_name", Text, "The name that Airflow shows. Default: the DAG's id."),
    Key::new("doc_md", Text, "Documentation, in Markdown."),
    Key::new("owner_links", TextMap, "A link for each owner."),
    Key::new(
        "is_paused_upon_creation",
        Flag,
        "With `true`, a new DAG waits to be unpaused. Default: `false`.",
    ),
    Key::new("dagrun_timeout", Text, "The limit for a whole run, such as `2h`. Default: none."),
    Key::new("max_active_runs", Count, "How many runs at once, with `overlap: allow`. Default: Airflow's."),
    Key::new("max_consecutive_failed_dag_runs", Count, "Pauses the DAG after so many failures in a row."),
];

/// Tasks' arguments that `default_args` can't hold, each with the job key that sets it.
const OWNED: [(&str, &str); 10] = [
    ("retries", "retry"),
    ("retry_delay", "retry"),
    ("retry_exponential_backoff", "retry"),
    ("execution_timeout", "timeout"),
    ("start_date", "start"),
    ("end_date", "except"),
    ("env", "env"),
    ("append_env", "env"),
    ("cwd", "workdir"),
    ("trigger_rule", "precheck"),
];

pub fn folder(config: &BackendConfig) -> PathBuf {
    config.path().unwrap_or_else(|| config.resolve("dags"))
}

pub fn check(config: &BackendConfig, diagnostics: &mut Diagnostics) {
    let help = "give the spec's folder as the workers see it, such as `root: /opt/app`";
    match config.options.text("root") {
        Some(root) if !root.trim().starts_with('/') => {
            diagnostics.error(config.span_of("root"), "`root` must be an absolute path", help);
        }
        None if !folder(config).starts_with(&config.repository) => {
            let message = "the DAG files lie outside the project, so they need `root` to find it";
            diagnostics.error(config.span_of("path"), message, help);
        }
        _ => {}
    }
    for job in &config.jobs {
        check_arguments(config, job, diagnostics);
        check_catch_up(config, job, diagnostics);
    }
}

fn check_arguments(config: &BackendConfig, job: &Job, diagnostics: &mut Diagnostics) {
    let dag = config.options_for(job).map("dag");
    for (argument, key) in OWNED {
        if let Some(entry) = dag.map("default_args").entry(argument) {
            let message = format!("`default_args` can't set `{argument}`");
            diagnostics.error(&entry.key.span, message, format!("use the job key `{key}`"));
        }
    }
    if let Some(node) = dag.get("dagrun_timeout") {
        diagnostics.take(node.text().map(Period::parse).transpose(), &node.span);
    }
    if let Some(node) = dag.get("max_active_runs").filter(|_| job.overlap == Overlap::Forbid) {
        let message = format!("job `{}` forbids overlap, so it has one active run at most", job.name);
        diagnostics.error(&node.span, message, "set `overlap: allow`, or remove this");
    }
}

fn check_catch_up(config: &BackendConfig, job: &Job, diagnostics: &mut Diagnostics) {
    let (name, backend) = (&job.name, &config.name);
    let (message, help) = match job.catch_up {
        CatchUp::All if job.timing.filter.start.is_none() => (
            format!("job `{name}` has `catch_up: all`, for which `{backend}` needs to know where to begin"),
            "add `start`, such as `start: 2027-01-01`: Airflow makes up every run from then on".to_owned(),
        ),
        CatchUp::Latest if Timetable::of(job).is_ok_and(|it| it.has_spares) => (
            format!(
                "job `{name}` has spare runs on `{backend}`, and `catch_up: latest` might make up one of them"
            ),
            format!("choose `none` or `all`, with `overrides: {{{backend}: {{catch_up: …}}}}`"),
        ),
        _ => return,
    };
    diagnostics.error(job.span_of("catch_up"), message, help);
}
