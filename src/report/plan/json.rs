//! A plan for programs. This is a released format: only add to it.

use serde_json::{Value, json};

use super::View;
use crate::model::Change;
use crate::plan::{JobPlan, Section, Verb};

use crate::report::{diagnostics, lines};

pub fn json(view: &View) -> Value {
    let section = |section: &Section| {
        let changes: Vec<_> = section.jobs().iter().map(|plan| job(view, section, plan)).collect();
        json!({"name": section.backend, "type": section.kind, "location": section.location, "changes": changes, "notes": section.notes})
    };
    json!({
        "version": 1,
        "project": view.plan.project,
        "drift": !view.plan.is_empty(),
        "summary": view.plan.counts(),
        "backends": view.plan.sections.iter().map(section).collect::<Vec<_>>(),
        "warnings": diagnostics::json(view.warnings.iter()),
    })
}

fn job(view: &View, section: &Section, plan: &JobPlan) -> Value {
    let times =
        |runs: &super::Runs| runs.iter().map(|(instant, zone)| zone.rfc3339(*instant)).collect::<Vec<_>>();
    json!({
        "job": plan.job,
        "action": plan.verb,
        "before": plan.before,
        "after": plan.after,
        "edits": plan.edits,
        "past_slots": plan.past_slots.map_or(0, |slots| slots.count),
        "next_runs": view.runs(section, plan).map(|[before, after]| json!({"before": times(before), "after": times(after)})),
        "resources": plan.changes.iter().map(|change| resource(view, change)).collect::<Vec<_>>(),
    })
}

fn resource(view: &View, change: &Change) -> Value {
    json!({
        "id": change.id,
        "action": Verb::of(change),
        "adopts": change.adopts,
        "defect": change.before.as_ref().and_then(|before| before.defect.as_ref()),
        "diff": view.lines.then(|| lines::plain(&lines::of(change, &view.jobs))),
    })
}
