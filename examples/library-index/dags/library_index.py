# schedplan:v1 library/airflow/index (generated: edit the spec, then run schedplan apply)
# Daily 02:00 KST (Asia/Seoul)

import shlex
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import pendulum
import psutil  # type: ignore[import-untyped, unused-ignore]
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Context, chain, get_current_context, task
from airflow.timetables.trigger import CronTriggerTimetable
from croniter import croniter

JOB = "index"
ZONE = pendulum.timezone("Asia/Seoul")
CRONS = ["0 2 * * *"]
WORKDIR = Path(__file__).resolve().parents[1]
PRECHECK = "test -s catalogue.tsv"
SILENT_SKIP = """\
{ errors=$("$@" 2>&1 >&3); status=$?; } 3>&1
[ -z "$errors" ] || { printf '%s\\n' "$errors"; [ $status != 1 ] || status=2; }
exit $status"""
COMMAND = "sh refresh.sh"


def before(moment: float) -> float:
    """The latest scheduled time before a moment, both as Unix times."""
    wall = datetime.fromtimestamp(moment, ZONE).replace(tzinfo=None)
    latest = []
    for cron in CRONS:
        walls = croniter(cron, wall, day_or=False).all_prev(datetime)
        times = (each.replace(tzinfo=ZONE).timestamp() for each in walls)
        latest.append(next(each for each in times if each < moment))
    return float(max(latest))


def variables(context: Context) -> dict[str, str]:
    """The job's variables. A run by hand is for the latest scheduled time."""
    run = context["dag_run"]
    slot = before((run.logical_date or run.run_after).timestamp() // 60 * 60 + 60)
    start, end = (datetime.fromtimestamp(at, ZONE) for at in (before(slot), slot))
    return {
        "SCHEDPLAN_JOB": JOB,
        "SCHEDPLAN_SCHEDULED_AT": end.isoformat(),
        "SCHEDPLAN_INTERVAL_START": start.isoformat(),
        "SCHEDPLAN_INTERVAL_END": end.isoformat(),
        "SCHEDPLAN_DATA_DATE": start.date().isoformat(),
    }


class Shell(BashOperator):
    """Runs a command as it is written: nothing here is a Jinja template."""

    template_fields = ()
    template_ext = ()

    def execute(self, context: Context) -> None:
        self.env, self.append_env = variables(context), True
        self.cwd = str(WORKDIR)
        super().execute(context)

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


@task.short_circuit(do_xcom_push=False)
def due() -> bool:
    """Whether to go on with this run. A run by hand always does."""
    run = get_current_context()["dag_run"]
    if run.run_type not in ("scheduled", "backfill"):
        return True
    at = run.logical_date or run.run_after
    # Even with catchup=False, Airflow makes runs for times that it has missed.
    began = run.start_date or at
    missed = before(began.timestamp()) > at.timestamp()
    missed = missed or began - at > timedelta(minutes=10)
    if missed and run.run_type == "scheduled" and not run.clear_number:
        print("schedplan: skipped, since its time was missed")
        return False
    return True


with DAG(
    dag_id="library-index",
    description="Adds the books that arrived since the last run to the search index",
    schedule=CronTriggerTimetable(CRONS[0], timezone=ZONE),
    catchup=False,
    max_active_runs=1,
    tags=["library"],
    default_args={"owner": "library"},
    is_paused_upon_creation=False,
):
    precheck = Shell(
        task_id="precheck",
        bash_command=shlex.join(
            [
                "sh",
                "-c",
                SILENT_SKIP,
                "sh",
                "sh",
                "-ec",
                PRECHECK,
            ],
        ),
        execution_timeout=timedelta(minutes=30),
        skip_on_exit_code=1,
        retries=0,
    )
    run = Shell(
        task_id="run",
        bash_command=shlex.join(["sh", "-ec", COMMAND]),
        execution_timeout=timedelta(minutes=30),
        skip_on_exit_code=None,
        retries=2,
        retry_delay=timedelta(minutes=5),
    )
    chain(due(), precheck, run)
