//! The module that tells the Worker which jobs are due.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use jiff::civil::Date;
use serde_json::{Value, json};

use super::Wanted;
use crate::kit::{js, moves};
use crate::schedule::{DayRule, DayRules, Timing};
use crate::scheduler::BackendConfig;
use crate::yaml::indent;

const TEMPLATE: &str = include_str!("module.mjs");
pub(super) const EXTENSIONS: [&str; 2] = ["mjs", "js"];
/// Tells it from another backend's module.
pub(super) const SIGN: &str = "export function dueJobs(";

pub(super) fn text(config: &BackendConfig, path: &Path, jobs: &[&Wanted]) -> String {
    // By name, since moving a job in the spec is no change.
    let jobs: BTreeMap<_, _> = jobs.iter().map(|it| (it.job.name.clone(), *it)).collect();
    let names: Vec<_> = jobs.keys().map(|name| format!("\"{name}\"")).collect();
    let gated = jobs.values().filter(|it| it.job.enabled && !it.wakes.exact).map(|it| &it.job.timing.zone);
    let zones: BTreeMap<_, Vec<_>> = gated
        .map(|zone| (zone.name(), zone.stretches().map(|(end, ahead)| (instant(end), ahead)).collect()))
        .collect();
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let mut text = TEMPLATE.replacen("zones = {}", &format!("zones = {}", js::literal(&json!(zones))), 1);
    if !jobs.is_empty() {
        let sections: String = jobs.values().map(|it| indent(&section(it), 2)).collect();
        text = text.replacen("{never}", &format!("{{{}}}", names.join(" | ")), 1);
        text = text.replacen("jobs = []", &format!("jobs = [\n{sections}]"), 1);
    }
    let import = js::literal(&json!(format!("./{file}")));
    js::comment(&config.banner(None)) + &text.replacen("\"./schedules.mjs\"", &import, 1)
}

fn section(Wanted { job, wakes, .. }: &Wanted) -> String {
    let (timing, zone) = (&job.timing, &job.timing.zone);
    let pauses = timing.filter.except.ranges().iter();
    let pauses: Vec<_> = pauses.map(|it| [it.from.instant(zone), it.to.beyond(zone)].map(instant)).collect();
    let entry = json!({
        "name": job.name,
        "description": job.description,
        "crons": if job.enabled { &wakes.expressions[..] } else { &[] },
        "from": timing.begins().map(instant),
        "until": timing.ends().map(instant),
        "except": (!pauses.is_empty()).then_some(pauses),
        "gate": (job.enabled && !wakes.exact).then(|| gate(timing)),
    });
    let remarks = match job.enabled {
        true => moves::lines(&job.name, &timing.day_rules().rules),
        false => "\nDisabled: it has no trigger.".to_owned(),
    };
    format!("{}{},\n", js::comment(&(timing.summary().to_string() + &remarks)), js::block(&filled(entry)))
}

fn gate(timing: &Timing) -> Value {
    let DayRules { years, rules } = timing.day_rules();
    let rule = |DayRule { times, runs, skips, count, due, .. }: &DayRule| {
        filled(
            json!({"times": times, "runs": by_year(runs), "skips": by_year(skips), "count": count, "due": due}),
        )
    };
    filled(json!({
        "zone": timing.zone,
        "elapsed": timing.pattern.follows_elapsed_time().then_some(true),
        "calendar": years,
        "rules": rules.iter().map(rule).collect::<Vec<_>>(),
    }))
}

/// `{"2027": "01-01 05-31"}`, which takes a line for a year and not for a date.
fn by_year(dates: &BTreeMap<Date, String>) -> Option<Value> {
    let dates: Vec<_> = dates.keys().collect();
    let year = |dates: &[&Date]| {
        let days: Vec<_> = dates.iter().map(|date| date.strftime("%m-%d").to_string()).collect();
        Some((dates.first()?.year().to_string(), days.join(" ")))
    };
    (!dates.is_empty()).then(|| dates.chunk_by(|a, b| a.year() == b.year()).filter_map(year).collect())
}

fn instant(instant: Timestamp) -> String {
    format!("{instant:.0}")
}

/// An object without the keys that have no value.
fn filled(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !value.is_null()));
    object
}
