//! A job or a schedule, explained. The JSON form is a released format: only add to it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::days_off::DayOff;
use super::diagnostics;
use super::style::{BOLD, DIM, lines, paint, printable, wall_time};
use super::table::{self, Table};
use crate::schedule::{Calendar, OnDayOff, Timing, Zone};
use crate::scheduler::{Feature, Support};
use crate::schedulers::Instance;
use crate::spec::Job;
use crate::sys::Host;

const NEXT_RUNS: usize = 3;

#[derive(Serialize)]
pub struct Explained {
    version: u32,
    /// None for a schedule alone.
    job: Option<String>,
    description: Option<String>,
    schedule: Vec<String>,
    timezone: &'static str,
    english: String,
    notes: Vec<String>,
    next: Vec<Run>,
    backends: Vec<OnBackend>,
}

#[derive(Serialize)]
struct Run {
    local: String,
    utc: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(skip)]
    line: String,
}

#[derive(Default, Serialize)]
struct OnBackend {
    name: String,
    #[serde(rename = "type")]
    kind: &'static str,
    expressions: Vec<String>,
    clock: String,
    reasons: Vec<String>,
    /// How each key that the spec sets is honoured.
    keys: BTreeMap<&'static str, &'static str>,
    /// Where each secret's value must live.
    secrets: BTreeMap<String, String>,
    /// Why the backend can't run it.
    error: Option<String>,
}

impl Explained {
    /// Explains a job on the backends that run it. With `in_spec` false it is only a schedule's carrier.
    pub fn new(host: &Host, job: &Job, in_spec: bool, backends: &[&Instance]) -> Self {
        let (timing, zone) = (&job.timing, &job.timing.zone);
        let run = |at| {
            let note = timing.remark(at);
            let remark = note.as_ref().map(|note| format!(", {}", printable(note))).unwrap_or_default();
            Run { local: zone.rfc3339(at), utc: at, note, line: both_clocks(at, zone) + &remark }
        };
        let next: Vec<_> = job.runs_after(host.now()).take(NEXT_RUNS).map(run).collect();
        let days_off = DayOff::between(job, host.now(), next.last().map_or(host.now(), |last| last.utc));
        let rests = days_off.iter().filter(|day| day.is_skipped_holiday);
        let rests = rests.map(|day| format!("On {}, {}.", day.date, printable(&day.note)));
        let ended = timing.has_ended(host.now()).then(|| "It has ended.".to_owned());
        let on_backend = |instance: &&Instance| {
            Some(OnBackend::new(host, instance, instance.job(&job.name)?, job, in_spec))
        };
        Self {
            version: 1,
            job: in_spec.then(|| job.name.to_string()),
            description: job.description.clone(),
            schedule: timing.pattern.texts().to_vec(),
            timezone: zone.name(),
            english: english(job),
            notes: notes(job).into_iter().chain(rests).chain(ended).collect(),
            next,
            backends: backends.iter().filter_map(on_backend).collect(),
        }
    }

    pub fn text(&self) -> String {
        let about =
            self.description.as_deref().map(|text| format!(": {}", printable(text))).unwrap_or_default();
        let mut out = Vec::from_iter(self.job.iter().map(|job| paint(BOLD, job) + &about));
        out.extend([&self.english].into_iter().chain(&self.notes).cloned());
        out.push(format!(
            "\n{}{}",
            paint(BOLD, "Next runs"),
            if self.next.is_empty() { ": none" } else { "" }
        ));
        out.extend(self.next.iter().map(|run| format!("  {}", run.line)));
        for backend in &self.backends {
            let on = if backend.clock.is_empty() { "" } else { ", on the clock of " };
            out.push(format!("\n{}{on}{}", paint(BOLD, &backend.name), backend.clock));
            out.extend(backend.expressions.iter().map(|expression| format!("    {expression}")));
            out.extend(backend.sentences().map(|sentence| format!("  {}", paint(DIM, printable(&sentence)))));
        }
        lines(out)
    }

    pub fn markdown(&self) -> String {
        let title = self.job.iter().map(|job| format!("### {}\n", table::escaped(job)));
        let sentences = self.description.iter().chain([&self.english]).chain(&self.notes);
        let sentences = sentences.map(|sentence| table::escaped(sentence) + "\n");
        let runs = self.next.iter().map(|run| format!("- {}", table::escaped(&run.line)));
        let row = |it: &OnBackend| {
            let notes = it.sentences().collect::<Vec<_>>().join("\n");
            vec![it.name.clone(), it.clock.clone(), it.expressions.join("\n"), notes]
        };
        let table = Table::new(&["Backend", "Clock", "Expressions", "Notes"], self.backends.iter().map(row));
        lines(title.chain(sentences).chain(runs)) + "\n" + &table.markdown_by(table::prose)
    }
}

fn both_clocks(at: Timestamp, zone: &Zone) -> String {
    if zone.is_utc() {
        wall_time(at, zone)
    } else {
        format!("{} = {}", wall_time(at, zone), wall_time(at, &Zone::utc()))
    }
}

fn english(job: &Job) -> String {
    format!("{}, {} time.", job.timing.pattern.describe(), job.timing.zone)
}

/// What else decides whether a slot runs.
fn notes(job: &Job) -> Vec<String> {
    let Timing { pattern, zone, filter } = &job.timing;
    let clock_changes = if pattern.follows_elapsed_time() {
        "When the clocks change, it follows elapsed time."
    } else {
        "When the clocks change, a repeated time runs once, and a skipped time runs just after the jump."
    };
    let on_day_off = match filter.on_day_off {
        OnDayOff::Run => None,
        OnDayOff::Skip => Some("is skipped"),
        OnDayOff::Before => Some("moves to the workday before"),
        OnDayOff::After => Some("moves to the workday after"),
    };
    let notes = [
        (!job.enabled).then(|| "It is disabled.".to_owned()),
        filter.start.map(|start| format!("Not before {start}.")),
        (!filter.except.is_empty()).then(|| format!("Not on {}.", filter.except.texts().join(", "))),
        filter.end.map(|end| format!("Not after {end}.")),
        filter.calendar.as_deref().map(|Calendar { name, last_year, .. }| {
            format!("Workdays are those of calendar {name}, which is known until {last_year}.")
        }),
        on_day_off.map(|what| format!("A run on a day off {what}.")),
        job.jitter.map(|jitter| format!("Each run starts up to {jitter} late, at random.")),
        zone.changes_clocks().then(|| clock_changes.to_owned()),
    ];
    notes.into_iter().flatten().collect()
}

impl OnBackend {
    fn new(host: &Host, instance: &Instance, job: &Job, plain: &Job, in_spec: bool) -> Self {
        let mut this =
            Self { name: instance.config.name.to_string(), kind: instance.kind.name, ..Self::default() };
        if (&job.timing.pattern, &job.timing.zone) != (&plain.timing.pattern, &plain.timing.zone) {
            this.reasons.push(format!("Overridden: {}", english(job)));
        }
        let usual = notes(plain);
        this.reasons.extend(notes(job).into_iter().filter(|note| !usual.contains(note)));
        match instance.backend.explain(host, job) {
            Ok(explanation) => {
                (this.expressions, this.clock) = (explanation.expressions, explanation.clock);
                this.reasons.extend(explanation.reasons);
                this.secrets.extend(explanation.secrets);
            }
            Err(error) => this.error = diagnostics::of_error(&error).into_iter().next().map(|it| it.message),
        }
        if in_spec && !job.is_attached() {
            for (feature, words, set) in Feature::of(job) {
                match instance.profile(job).support(feature) {
                    Some(support) if set => drop(this.keys.insert(words, support.word())),
                    None => this.reasons.push(format!("It can't honour the default `{words}`.")),
                    Some(_) => {}
                }
            }
        }
        this
    }

    fn sentences(&self) -> impl Iterator<Item = String> {
        let helped = [(Support::Runner, "schedplan's runner"), (Support::Inline, "Shell around the command")]
            .into_iter()
            .filter_map(|(support, helper)| {
                let keys =
                    self.keys.iter().filter(|(key, how)| **how == support.word() && **key != "command");
                let keys: Vec<_> = keys.map(|(key, _)| format!("`{key}`")).collect();
                (!keys.is_empty()).then(|| format!("{helper} supplies {}.", keys.join(", ")))
            });
        let secrets = self.secrets.iter().map(|(name, place)| format!("Secret {name}: {place}"));
        let error = self.error.iter().map(|error| format!("It can't run this: {error}"));
        error.chain(self.reasons.iter().cloned()).chain(helped).chain(secrets)
    }
}
