//! The Python that a DAG file needs besides its DAG. A file gets only what its job uses.

use std::fmt::Display;

use serde_json::json;

use super::python::{self, Module};
use super::timetable::Timetable;
use super::{days, notify};
use crate::runner::LATENESS;
use crate::spec::{CatchUp, Job};
use crate::yaml::indent;

const BEFORE_BY_WALL_CLOCK: &str = r#"
def before(moment: float) -> float:
    """The latest scheduled time before a moment, both as Unix times."""
    wall = datetime.fromtimestamp(moment, ZONE).replace(tzinfo=None)
    latest = []
    for cron in CRONS:
        walls = croniter(cron, wall, day_or=False).all_prev(datetime)
        times = (each.replace(tzinfo=ZONE).timestamp() for each in walls)
        latest.append(next(each for each in times if each < moment))
    return float(max(latest))
"#;

const BEFORE_BY_ELAPSED_TIME: &str = r#"
def before(moment: float) -> float:
    """The latest scheduled time before a moment, both as Unix times."""
    local = datetime.fromtimestamp(moment, ZONE)
    return max(croniter(cron, local, day_or=False).get_prev(float) for cron in CRONS)
"#;

const BEFORE_ON_DAYS: &str = r#"
def before(moment: float) -> float:
    """The latest time before a moment at which the job is due, both as Unix times."""
    local = datetime.fromtimestamp(moment, ZONE){naive}
    latest = []
    for cron in CRONS:
        walls = croniter(cron, local, day_or=False).all_prev(datetime)
        times = (it{aware}.timestamp() for it in walls if judge(it)[0])
        latest.append(next(it for it in times if it < moment))
    return float(max(latest))
"#;

/// For times that a clock change skips or repeats, which are not in the order of the wall clock.
const BEFORE_ACROSS_CHANGES: &str = r#"
def before(moment: float) -> float:
    """The latest scheduled time before a moment, both as Unix times."""
    latest, margin = 0.0, 3 * 3600
    top = datetime.fromtimestamp(moment + margin, ZONE).replace(tzinfo=None)
    for cron in CRONS:
        for wall in croniter(cron, top, day_or=False).all_prev(datetime):
            first = wall.replace(tzinfo=ZONE).timestamp()
            if first < latest - margin:
                break
{times}            latest = max([latest, *(it for it in times if it < moment)])
    return latest
"#;

const TIMES_BY_WALL_CLOCK: &str = r"# Of two such times the first counts. A skipped one is at the old offset.
times = [first]
";

const TIMES_BY_ELAPSED_TIME: &str = r"# A time that comes twice counts twice, and a skipped one not at all.
second = wall.replace(tzinfo=ZONE, fold=1).timestamp()
times = [first, second] if first <= second else []
";

const VARIABLES: &str = r#"
def variables(context: Context) -> dict[str, str]:
    """The job's variables. A run by hand is for the latest scheduled time."""
    run = context["dag_run"]
    slot = before((run.logical_date or run.run_after).timestamp() // 60 * 60 + 60)
    start, end = (datetime.fromtimestamp(at, ZONE) for at in (before(slot), slot))
    return {
{own}        "SCHEDPLAN_JOB": JOB,
        "SCHEDPLAN_SCHEDULED_AT": end.isoformat(),
        "SCHEDPLAN_INTERVAL_START": start.isoformat(),
        "SCHEDPLAN_INTERVAL_END": end.isoformat(),
        "SCHEDPLAN_DATA_DATE": start.date().isoformat(),
    }
"#;

const SECRET: &str = r#"
def secret(name: str) -> str:
    """From the worker's environment, or else the Airflow Variable of that name."""
    value = os.environ.get(name) or str(Variable.get(name))
    mask_secret(value)
    return value
"#;

const SHELL: &str = r#"
class Shell(BashOperator):
    """Runs a command as it is written: nothing here is a Jinja template."""

    template_fields = ()
    template_ext = ()

    def execute(self, context: Context) -> None:
{unknown}        self.env, self.append_env = variables(context), True
        self.cwd = str(WORKDIR{expand})
        super().execute(context)
"#;

const ON_KILL: &str = r#"
    def on_kill(self) -> None:
        """Airflow signals one process group, and a child may have its own."""
        shell = self.subprocess_hook.sub_process
        children: list[psutil.Process] = []
        with suppress(psutil.Error):
            children = psutil.Process(shell.pid).children(True) if shell else []
        super().on_kill()
        for child in children:
            with suppress(psutil.Error):
                child.terminate()
"#;

const MISSED: &str = r"
# Even with catchup=False, Airflow makes runs for times that it has missed.
began = run.start_date or at
missed = before(began.timestamp()) > at.timestamp()
";

const EXCEPTED: &str = r"
day = at.astimezone(ZONE).date().isoformat()
if any(first <= day <= last for first, last in EXCEPT):
";

const EXCEPTED_BY_TIME: &str = r"
if any(unix(first) <= at.timestamp() < unix(resumes) for first, resumes in EXCEPT):
";

const UNIX: &str = r"
def unix(local: str) -> float:
    return datetime.fromisoformat(local).replace(tzinfo=ZONE).timestamp()
";

/// Defines the operator `Shell`, which runs a command with the job's variables.
pub fn shell(job: &Job, timetable: &Timetable, module: &mut Module) {
    module.import(&["datetime:datetime", "croniter:croniter", "airflow.sdk:Context"]);
    module.import(&["airflow.providers.standard.operators.bash:BashOperator"]);
    let elapsed = job.timing.pattern.follows_elapsed_time();
    if job.timing.picks_days() {
        days::define(&job.timing, module);
    }
    if timetable.is_converted() {
        let times = if elapsed { TIMES_BY_ELAPSED_TIME } else { TIMES_BY_WALL_CLOCK };
        let days = if job.timing.picks_days() { "times = times if judge(wall)[0] else []\n" } else { "" };
        module.define(&BEFORE_ACROSS_CHANGES.replace("{times}", &indent(&[times, days].concat(), 12)));
    } else if job.timing.picks_days() {
        let (naive, aware) =
            if elapsed { ("", "") } else { (".replace(tzinfo=None)", ".replace(tzinfo=ZONE)") };
        module.define(&BEFORE_ON_DAYS.replace("{naive}", naive).replace("{aware}", aware));
    } else {
        module.define(if elapsed { BEFORE_BY_ELAPSED_TIME } else { BEFORE_BY_WALL_CLOCK });
    }
    let mut own = String::new();
    if !job.supplied().is_empty() {
        module.import(&["os", "airflow.sdk:Variable", "airflow.sdk.log:mask_secret"]);
        module.constant("SECRETS", &python::strings(job.supplied()));
        module.define(SECRET);
        own.push_str("**{name: secret(name) for name in SECRETS},\n");
    }
    if !job.env.is_empty() {
        module.constant("ENV", &python::value(&json!(job.env)));
        own.push_str("**ENV,\n");
    }
    if let Some(texts) = job.path_around() {
        module.import(&["os"]);
        module.constant("AROUND_PATH", &python::strings(texts));
        own.push_str("\"PATH\": os.environ.get(\"PATH\", os.defpath).join(AROUND_PATH),\n");
    }
    module.define(&VARIABLES.replace("{own}", &indent(&own, 8)));
    // The worker's home may not be that of the process which reads the file.
    let at_home = job.workdir.as_deref().is_some_and(is_at_home);
    let mut class = SHELL.replace("{expand}", if at_home { ".expanduser()" } else { "" });
    let unknown = if job.timing.filter.calendar.is_some() { days::UNKNOWN } else { "" };
    class = class.replace("{unknown}", &indent(unknown, 8));
    if job.timeout.is_some() {
        module.import(&["contextlib:suppress", "psutil"]);
        class.push_str(ON_KILL);
    }
    module.define(&class);
}

pub fn is_at_home(folder: &str) -> bool {
    folder == "~" || folder.starts_with("~/")
}

/// Defines the task `due`, if any run may have to be skipped or delayed.
pub fn due(job: &Job, timetable: &Timetable, module: &mut Module) -> bool {
    let mut checks = String::new();
    let mut skip = |reason: &str, test: &str| {
        checks.push_str(&format!("{test}    print(\"schedplan: skipped, {reason}\")\n    return False\n"));
    };
    if job.catch_up != CatchUp::All {
        let mut test = MISSED.trim_start().to_owned();
        if job.catch_up == CatchUp::None {
            module.import(&["datetime:timedelta"]);
            test.push_str(&format!(
                "missed = missed or began - at > {}\n",
                python::timedelta(LATENESS.into())
            ));
        }
        test.push_str("if missed and run.run_type == \"scheduled\" and not run.clear_number:\n");
        skip("since its time was missed", &test);
    }
    // A monitor shouldn't wait for a run that isn't wanted.
    let ping = notify::heartbeat(job).map(|url| format!("    send({url})\n")).unwrap_or_default();
    let spare =
        "slot = datetime.fromtimestamp(before(at.timestamp() + 60), ZONE)\nif slot != at.astimezone(ZONE):\n";
    if job.timing.filter.calendar.is_some() {
        let day =
            "runs, remark = judge(at.astimezone(ZONE))\nif remark:\n    print(f\"schedplan: {remark}\")\n";
        skip("since it is a day off", &format!("{day}if remark and not runs:\n{ping}"));
    }
    if timetable.is_converted() && timetable.has_spares {
        skip("since it isn't due at this time", "if before(at.timestamp() + 60) != at.timestamp():\n");
    } else if job.timing.picks_days() {
        skip("since it isn't due on this day", spare);
    } else if timetable.has_spares {
        skip("since the day must match both day fields", spare);
    }
    if !job.timing.filter.except.is_empty() {
        let ranges = job.timing.filter.except.ranges();
        let pair = |a: &dyn Display, b: &dyn Display| format!("(\"{a}\", \"{b}\")");
        let dates = ranges.iter().map(|range| range.whole_days().map(|(first, last)| pair(&first, &last)));
        let (pairs, test) = match dates.collect::<Option<Vec<_>>>() {
            Some(pairs) => (pairs, EXCEPTED),
            None => {
                module.define(UNIX);
                (ranges.iter().map(|range| pair(&range.from, &range.to.next())).collect(), EXCEPTED_BY_TIME)
            }
        };
        module.constant("EXCEPT", &python::bracketed("[", &pairs, ']'));
        skip("since its date is in except", &format!("{}{ping}", test.trim_start()));
    }
    if !checks.is_empty() {
        checks.insert_str(0, "at = run.logical_date or run.run_after\n");
    }
    if let Some(jitter) = job.jitter {
        module.import(&["random", "time"]);
        checks.push_str(&format!("time.sleep(random.uniform(0, {}))\n", jitter.seconds()));
    }
    if checks.is_empty() {
        return false;
    }
    module.import(&["airflow.sdk:get_current_context", "airflow.sdk:task"]);
    module.define(&format!(
        r#"
@task.short_circuit(do_xcom_push=False)
def due() -> bool:
    """Whether to go on with this run. A run by hand always does."""
    run = get_current_context()["dag_run"]
    if run.run_type not in ("scheduled", "backfill"):
        return True
{}    return True
"#,
        indent(&checks, 4)
    ));
    true
}
