"""Asks Airflow about the DAGs in ./dags, and writes its answers to ./answers.json.

Usage: probe.py times COUNT STARTS | probe.py between SPANS
     | probe.py runs WHEN | probe.py due CASES
"""

import json
import runpy
import sys
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pendulum
from airflow.dag_processing.dagbag import DagBag
from airflow.serialization.serialized_objects import DagSerialization
from airflow.timetables.base import TimeRestriction


def due_runs(dag: Any, restriction: TimeRestriction) -> Iterator[dict[str, str]]:
    """The variables of the runs that the scheduler would make and `due` let by."""
    timetable = DagSerialization.from_dict(DagSerialization.to_dict(dag)).timetable
    source, last = runpy.run_path(dag.fileloc), None
    while info := timetable.next_dagrun_info(
        last_automated_data_interval=last, restriction=restriction
    ):
        last, at = info.data_interval, info.run_after
        if is_due(source, "scheduled", at, 0, 0):
            run = SimpleNamespace(logical_date=at)
            variables = source["variables"]({"dag_run": run})
            yield {"utc": at.to_iso8601_string(), **variables}


def times(dag: Any, count: str, starts: str) -> list[list[dict[str, str]]]:
    """So many runs from each start."""
    each = (pendulum.parse(start) for start in json.loads(starts)[dag.dag_id])
    limits = (TimeRestriction(start, None, catchup=True) for start in each)
    return [list(islice(due_runs(dag, it), int(count))) for it in limits]


def between(dag: Any, spans: str) -> list[dict[str, str]]:
    """The runs in a span, within the DAG's own start and end."""
    first, last = map(pendulum.parse, json.loads(spans)[dag.dag_id])
    last = min(last.subtract(seconds=1), dag.end_date or last)
    return list(due_runs(dag, TimeRestriction(max(first, dag.start_date), last, True)))


def is_due(source: dict[str, Any], kind: str, at: Any, late: int, clears: int) -> bool:
    run = SimpleNamespace(
        run_type=kind,
        logical_date=at,
        start_date=at + timedelta(minutes=late),
        clear_number=clears,
    )
    function = source["due"].function
    function.__globals__["get_current_context"] = lambda: {"dag_run": run}
    return function()


def due(dag: Any, cases: str) -> list[bool]:
    source = runpy.run_path(dag.fileloc)
    return [
        is_due(source, kind, pendulum.parse(at), late, clears)
        for kind, at, late, clears in json.loads(cases)
    ]


def runs(dag: Any, when: str) -> dict[str, str]:
    """Runs the DAG, and gives each task's state and tries."""
    run = dag.test(logical_date=pendulum.parse(when))
    return {
        it.task_id: f"{it.state} {it.try_number}" for it in run.get_task_instances()
    }


if __name__ == "__main__":
    bag = DagBag(Path("dags").resolve())
    if bag.import_errors:
        sys.exit(json.dumps(bag.import_errors, indent=2))
    ask = {"times": times, "between": between, "runs": runs, "due": due}[sys.argv[1]]
    answers = {name: ask(dag, *sys.argv[2:]) for name, dag in bag.dags.items()}
    Path("answers.json").write_text(json.dumps(answers))
