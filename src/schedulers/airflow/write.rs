//! A job's DAG file.

use std::path::Path;

use super::python::{self, Module, call, flag, string};
use super::timetable::Timetable;
use super::{functions, notify, options};
use crate::kit::inline::{self, Native, Platform, Wake};
use crate::model::Fault;
use crate::schedule::{End, Start, Translation};
use crate::scheduler::BackendConfig;
use crate::spec::{Backoff, CatchUp, Job, Notify, Overlap, Period, Shape};
use crate::sys::fs;
use crate::yaml::{self, Node, indent};

type Arguments = Vec<(&'static str, String)>;

/// Runs its arguments. Python and Node exit with 1 when they crash, so only a silent 1 stays a skip.
const SILENT_SKIP: &str = r#"{ errors=$("$@" 2>&1 >&3); status=$?; } 3>&1
[ -z "$errors" ] || { printf '%s\n' "$errors"; [ $status != 1 ] || status=2; }
exit $status"#;

pub fn text(config: &BackendConfig, job: &Job, timetable: &Timetable) -> Result<String, Fault> {
    let mut module = Module::default();
    module.import(&["shlex", "pathlib:Path", "pendulum", "airflow.sdk:DAG"]);
    module.constant("JOB", &string(&job.name));
    module.constant("ZONE", &format!("pendulum.timezone({})", string(job.timing.zone.name())));
    module.constant("CRONS", &python::strings(&timetable.crons));
    module.constant("WORKDIR", &workdir(config, job));
    if let Some(precheck) = &job.precheck {
        module.constant("PRECHECK", &python::long_string(precheck));
        module.constant("SILENT_SKIP", &python::long_string(SILENT_SKIP));
    }
    let command = job.command().map_or_else(|| request(config, job), |command| Ok(command.to_owned()))?;
    for script in job.precheck.iter().chain([&command]) {
        // Python's quoting takes five bytes for a single quote.
        crate::kit::size::fits("its script, once quoted,", script.len() + 4 * script.matches('\'').count())?;
    }
    module.constant("COMMAND", &python::long_string(&command));
    functions::shell(job, timetable, &mut module);

    let tasks = tasks(&config.project, job, timetable, &mut module);
    let dag = call("DAG", &arguments(config, job, timetable, &mut module));
    module.define(&format!("with {dag}:\n{}", indent(&tasks, 4)));
    // The description is no comment here: Python and its tools obey some comments.
    let heading = yaml::comment(&format!("{}\n{}", config.banner(Some(&job.name)), job.timing.caption()));
    Ok(format!("{heading}\n{}", module.text()))
}

/// The shell for an `http` job's request alone. The DAG does the rest.
fn request(config: &BackendConfig, job: &Job) -> Result<String, Fault> {
    use Native::*;
    let bare = Job {
        timing: job.timing.unfiltered(),
        precheck: None,
        env: Default::default(),
        jitter: None,
        notify: Notify::default(),
        ..job.clone()
    };
    let platform = Platform {
        project: &config.project,
        translation: &Translation { expressions: Vec::new(), exact: true },
        clock: &job.timing.zone,
        wake: Wake::ByClock,
        run: Default::default(),
        native: &[Enabled, Errexit, Retry, Slot, Timeout, Workdir],
    };
    Ok(inline::script(&bare, &platform)?.text + "\n")
}

/// The job's folder on a worker.
fn workdir(config: &BackendConfig, job: &Job) -> String {
    let path = |path: &Path| string(&path.to_string_lossy());
    let written = job.workdir.as_deref().unwrap_or(".");
    if written.starts_with('/') || functions::is_at_home(written) {
        return python::bracketed("Path(", &[string(written)], ')');
    }
    if let Some(root) = config.options.text("root") {
        return python::bracketed("Path(", &[path(&fs::join(Path::new(root.trim()), written))], ')');
    }
    let way = fs::relative(&options::folder(config), &fs::join(&config.dir, written));
    let ups = way.iter().take_while(|step| *step == "..").count();
    let down: std::path::PathBuf = way.iter().skip(ups).collect();
    let top = format!("Path(__file__).resolve().parents[{ups}]");
    if down.as_os_str().is_empty() { top } else { python::bracketed("Path(", &[top, path(&down)], ')') }
}

fn arguments(config: &BackendConfig, job: &Job, timetable: &Timetable, module: &mut Module) -> Arguments {
    let mut arguments = vec![("dag_id", string(&config.resource_name(job)))];
    arguments.extend(job.description.as_deref().map(|text| ("description", string(text.trim_end()))));
    arguments.push(("schedule", if job.enabled { schedule(timetable, module) } else { "None".to_owned() }));
    let filter = &job.timing.filter;
    let bounds = [("start_date", filter.start.map(Start::local)), ("end_date", filter.end.map(End::local))];
    for (key, local) in bounds.into_iter().filter_map(|(key, local)| Some((key, local?))) {
        let format = if local.second() == 0 { "%-H, %-M" } else { "%-H, %-M, %-S" };
        let (date, time) = (local.strftime("%Y, %-m, %-d"), local.strftime(format));
        arguments.push((key, format!("datetime({date}, {time}, tzinfo=ZONE)")));
    }
    arguments.push(("catchup", flag(job.catch_up == CatchUp::All)));
    arguments.extend((job.overlap == Overlap::Forbid).then(|| ("max_active_runs", "1".to_owned())));

    let usual = yaml::Map::new().with("is_paused_upon_creation", false).with("tags", &*config.project);
    let given = usual.overlaid(&config.options_for(job).map("dag"));
    for key in options::DAG {
        let Some(node) = given.get(key.name) else { continue };
        let text = node.text().unwrap_or("");
        let value = match key.shape {
            _ if key.name == "dagrun_timeout" => timedelta(Period::parse(text).unwrap_or_default(), module),
            Shape::Text => string(text),
            Shape::Texts => python::strings(node.items().iter().filter_map(Node::text)),
            Shape::Flag => flag(node.flag() == Some(true)),
            Shape::Count => text.trim().parse::<u32>().unwrap_or(0).to_string(),
            _ => python::value(&node.to_json()),
        };
        arguments.push((key.name, value));
    }
    arguments
}

fn schedule(timetable: &Timetable, module: &mut Module) -> String {
    let differs = timetable.wake_ups != timetable.crons;
    let crons = if differs { "WAKE_UPS" } else { "CRONS" };
    if differs {
        module.constant(crons, &python::strings(&timetable.wake_ups));
    }
    let (import, crons) = match timetable.wake_ups.len() {
        1 => ("airflow.timetables.trigger:CronTriggerTimetable", format!("{crons}[0]")),
        _ => ("airflow.timetables.trigger:MultipleCronTriggerTimetable", format!("*{crons}")),
    };
    module.import(&[import]);
    let clock = if timetable.is_converted() { "\"UTC\"" } else { "ZONE" };
    format!("{}({crons}, timezone={clock})", timetable.class())
}

fn timedelta(period: Period, module: &mut Module) -> String {
    module.import(&["datetime:timedelta"]);
    python::timedelta(period)
}

/// The tasks, in their order.
fn tasks(project: &str, job: &Job, timetable: &Timetable, module: &mut Module) -> String {
    let callbacks = notify::callbacks(project, job, module);
    let mut order = Vec::from_iter(functions::due(job, timetable, module).then_some("due()"));
    let timeout = job.timeout.map(|limit| ("execution_timeout", timedelta(limit, module)));
    let strings = |words: Vec<String>| words.iter().map(|word| string(word)).collect::<Vec<_>>();
    let mut statements = Vec::new();
    let mut task = |name: &'static str, shell: &[String], text: &str, own: Arguments| {
        let words: Vec<String> = shell.iter().cloned().chain([text.to_owned()]).collect();
        let command = python::bracketed("shlex.join(", &[python::bracketed("[", &words, ']')], ')');
        let mut arguments = vec![("task_id", string(name)), ("bash_command", command)];
        arguments.extend(timeout.iter().cloned().chain(own));
        statements.push(call("Shell", &arguments));
        order.push(name);
    };

    if job.precheck.is_some() {
        let own = vec![("skip_on_exit_code", "1".to_owned()), ("retries", "0".to_owned())];
        let judge = vec![string("sh"), string("-c"), "SILENT_SKIP".to_owned(), string("sh")];
        task(
            "precheck",
            &[judge, strings(job.precheck_words())].concat(),
            "PRECHECK",
            [own, callbacks.precheck].concat(),
        );
    }
    let retries = job.retry.attempts.saturating_sub(1);
    let mut own = vec![("skip_on_exit_code", "None".to_owned()), ("retries", retries.to_string())];
    if retries > 0 {
        own.push(("retry_delay", timedelta(job.retry.delay, module)));
        let doubles = job.retry.backoff == Backoff::Exponential;
        own.extend(doubles.then(|| ("retry_exponential_backoff", "2".to_owned())));
    }
    let shell = if job.command().is_some() {
        strings(job.command_words())
    } else {
        vec![string("sh"), string("-ec")]
    };
    task("run", &shell, "COMMAND", [own, callbacks.run].concat());

    if order.len() == 1 {
        return statements.concat();
    }
    module.import(&["airflow.sdk:chain"]);
    let names = order.iter().skip(order.len() - statements.len());
    let named: String = names.zip(&statements).map(|(name, task)| format!("{name} = {task}\n")).collect();
    format!("{named}chain({})", order.join(", "))
}
