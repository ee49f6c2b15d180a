//! Workdays, counted days and moved runs, as data and the Python that reads it.

use serde_json::json;

use super::python::{self, Module};
use crate::schedule::{DayRules, Timing};

const JUDGE: &str = r#"
def judge(wall: datetime) -> tuple[bool, str]:
    """Whether the job is due at a local time, and what its calendar says of the day."""
{years}    day, clock, off = wall.date(), {"hours": wall.hour, "minutes": wall.minute}, ""
    fields = {
        "months": day.month,
        "dates": day.day,
        "weekdays": day.isoweekday() % 7,
        "days_left": monthrange(day.year, day.month)[1] - day.day,
    }

    def matches(patterns: list[dict[str, list[int]]], values: dict[str, int]) -> bool:
        return any(all(values[key] in it[key] for key in it) for it in patterns)

    for rule in (rule for rule in DAYS if matches(rule["times"], clock)):
        count = rule.get("count", {"from": str(day), "period": 1, "length": 1})
        passed = (day - date.fromisoformat(count["from"])).days
        if str(day) in rule.get("runs", {}):
            return True, rule["runs"][str(day)]
        if str(day) in rule.get("skips", {}):
            off = rule["skips"][str(day)]
        elif passed % count["period"] < count["length"]:
            if matches(rule.get("due", []), fields):
                return True, ""
            if matches(rule.get("off", []), fields):
                off = "the weekend"
    return False, off
"#;

const OUTSIDE_YEARS: &str = r#"    if not FIRST_YEAR <= wall.year <= LAST_YEAR:
        return True, ""  # The run fails, rather than guess.
"#;

/// Defines `judge`.
pub fn define(timing: &Timing, module: &mut Module) {
    let DayRules { years, rules } = timing.day_rules_since(timing.filter.first_year_needed());
    module.import(&["calendar:monthrange", "datetime:date", "typing:Any"]);
    if let Some((name, first, last)) = &years {
        module.constant("CALENDAR", &python::string(name));
        module.constant("FIRST_YEAR", &first.to_string());
        module.constant("LAST_YEAR", &last.to_string());
    }
    module.constant("DAYS: list[dict[str, Any]]", &python::value(&json!(rules)));
    module.define(&JUDGE.replace("{years}", if years.is_some() { OUTSIDE_YEARS } else { "" }));
}

/// Lines that fail a task outside the calendar's years. A run by hand needs no calendar.
pub const UNKNOWN: &str = r#"run = context["dag_run"]
year = (run.logical_date or run.run_after).astimezone(ZONE).year
if run.run_type != "manual" and not FIRST_YEAR <= year <= LAST_YEAR:
    known = f"{CALENDAR} has dates only from {FIRST_YEAR} to {LAST_YEAR}"
    raise RuntimeError(f"calendar {known}: upgrade schedplan and apply")
"#;
