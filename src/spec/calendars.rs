//! The spec's `calendars`, and the bundled ones that its jobs name.

use std::collections::{BTreeSet, HashMap};
use std::fs::Metadata;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, ensure};
use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};

use super::shape::check_count;
use super::{CALENDAR_KEYS, Spec, check_keys};
use crate::model::{Code, Diagnostics, Fault, Name};
use crate::schedule::{Calendar, Range, Schedule};
use crate::sys::fs;
use crate::yaml::{Map, Node};

const MAX_CALENDARS: usize = 200;
const MOST_ICS_BYTES: u64 = 5_000_000;

/// Gives the bytes of a file that the spec names, by its path from the spec's folder, if there is one.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Result<Option<Vec<u8>>>;

/// The usual [`ReadFile`].
pub fn read_file(dir: &Path, path: &str) -> Result<Option<Vec<u8>>> {
    let file = dir.join(path);
    let Some(metadata) = file.metadata().ok().filter(Metadata::is_file) else { return Ok(None) };
    ensure!(metadata.len() <= MOST_ICS_BYTES, "`{path}` is over the limit of 5 MB");
    fs::read(&file)
}

/// Each is read once, however many jobs name it.
#[derive(Default)]
pub struct Calendars {
    own: Vec<Arc<Calendar>>,
    bundled: Mutex<HashMap<String, Result<Arc<Calendar>, Fault>>>,
}

impl Calendars {
    /// Reads the map under `calendars`.
    pub fn read(all: &Map, files: ReadFile, diagnostics: &mut Diagnostics) -> Self {
        let mut calendars = Self::default();
        diagnostics.extend(check_count(all, MAX_CALENDARS, "calendars").err());
        for entry in all.iter().take(MAX_CALENDARS) {
            let name = entry.name();
            diagnostics.take(Name::parse(name), &entry.key.span);
            if !entry.value.is_null() && entry.value.as_map().is_none() {
                let help = format!("write `{name}: {{holidays: KR}}`, or indent its keys under it");
                let message = format!("calendar `{name}` must be a map of keys");
                diagnostics.error(&entry.key.span, message, help);
            }
            let keys = entry.value.to_map();
            check_keys(&keys, &[CALENDAR_KEYS], &format!("calendar `{name}`"), diagnostics);
            calendars.own.push(Arc::new(own(name, &keys, files, diagnostics)));
        }
        calendars
    }

    /// The spec's own calendar of this name, or else the bundled one with this code.
    pub fn get(&self, name: &str) -> Result<Arc<Calendar>, Fault> {
        // A search for a suggestion takes a millisecond.
        const MOST_NAMES: usize = 1000;
        let name = name.trim();
        if let Some(own) = self.own.iter().find(|own| own.name.eq_ignore_ascii_case(name)) {
            return Ok(own.clone());
        }
        let mut bundled = self.bundled.lock().unwrap_or_else(PoisonError::into_inner);
        if bundled.len() >= MOST_NAMES && !bundled.contains_key(name) {
            let message = format!("the jobs name more than the limit of {MOST_NAMES} calendars");
            return Err(Fault::new(message, "split the spec into several projects"));
        }
        let read = || {
            let own: Vec<_> = self.own.iter().map(|own| own.name.as_str()).collect();
            Calendar::bundled(name, &own).map(Arc::new)
        };
        bundled.entry(name.to_owned()).or_insert_with(read).clone()
    }
}

impl Spec {
    /// Warns, a year ahead, of each calendar that runs out while a job needs it.
    pub fn warn_of_last_years(&self, now: Timestamp, diagnostics: &mut Diagnostics) {
        let mut warned = BTreeSet::new();
        for job in self.backends.iter().flat_map(|backend| &backend.jobs).filter(|job| job.enabled) {
            let Some((calendar, over)) = job.timing.filter.calendar.as_ref().zip(job.timing.unknown_from())
            else {
                continue;
            };
            let (name, last) = (&calendar.name, calendar.last_year);
            if job.timing.zone.tz().to_datetime(now).year() >= last && warned.insert(name) {
                let effect = if now < over { "after which its jobs will fail" } else { "so its jobs fail" };
                let message = format!("calendar `{name}` is known only until the end of {last}, {effect}");
                let help = "upgrade schedplan, which brings later holidays, and run `schedplan apply`";
                diagnostics.warn(job.span_of("calendar"), Code::CalendarEnds, message, help);
            }
        }
    }
}

/// Each key overrules those before it.
fn own(name: &str, keys: &Map, files: ReadFile, diagnostics: &mut Diagnostics) -> Calendar {
    let bundled = |node: &Node| node.parsed(|code| Calendar::bundled(code.trim(), &[]), diagnostics);
    let mut calendar = keys.get("holidays").and_then(bundled).unwrap_or_else(Calendar::plain);
    calendar.name = name.to_owned();
    if let Some(node) = keys.get("weekend") {
        calendar.weekend = diagnostics.take(weekend(node.items()), &node.span).unwrap_or(calendar.weekend);
    }
    if let Some(node) = keys.get("file") {
        node.parsed(|path| add_file(&mut calendar, files, path.trim()), diagnostics);
    }
    let mut days_off = BTreeSet::new();
    for node in keys.items("days_off") {
        days_off.extend(node.parsed(|text| dates(text, &calendar), diagnostics).into_iter().flatten());
    }
    days_off.iter().for_each(|date| calendar.rest(*date, "Day off"));
    for node in keys.items("workdays") {
        let dates = node.parsed(|text| dates(text, &calendar), diagnostics).unwrap_or_default();
        if let Some(date) = dates.iter().find(|date| days_off.contains(date)) {
            let message = format!("{date} is in both `days_off` and `workdays`");
            diagnostics.error(&node.span, message, "remove it from one of them");
        }
        dates.into_iter().for_each(|date| calendar.work(date));
    }
    calendar
}

fn weekend(items: &[Node]) -> Result<BTreeSet<u8>, Fault> {
    let mut weekend = BTreeSet::new();
    for text in items.iter().filter_map(Node::text) {
        let days = Schedule::parse(&[format!("{text} 12:00")]).ok();
        let days = days.and_then(|schedule| match schedule.parts() {
            [part] if part.times.len() == 1 => part.days.only_weekdays(),
            _ => None,
        });
        let message = format!("`{text}` is not a day of the week");
        weekend.extend(days.ok_or_else(|| Fault::new(message, "write `weekend: [sat, sun]`"))?.iter());
    }
    if weekend.len() == 7 {
        return Err(Fault::new("the weekend takes the whole week", "leave at least one day to work on"));
    }
    Ok(weekend)
}

/// The dates of a range that are within the calendar's years.
fn dates(text: &str, calendar: &Calendar) -> Result<Vec<Date>, Fault> {
    let (from, to) = Range::parse(text)?.whole_days().ok_or_else(|| {
        let help = "a calendar has whole days: for some hours with no run, use the job's `except`";
        Fault::new(format!("`{}` has a time of day", text.trim()), help)
    })?;
    let (first, last) = calendar.reach();
    Ok(from.max(first).series(1.day()).take_while(|date| *date <= to.min(last)).collect())
}

/// The file must go with the spec, or the same spec would give other runs on another machine.
fn add_file(calendar: &mut Calendar, files: ReadFile, path: &str) -> Result<(), Fault> {
    let help = "save the calendar as an `.ics` file in the project, and give its path from the spec's folder";
    if path.contains("://") || path.starts_with(['/', '~']) {
        return Err(Fault::new("`file` must be a path from the spec's folder", help));
    }
    let unread = |error| Fault::new(format!("{error:#}"), "export only the days off, as UTF-8");
    let bytes =
        files(path).map_err(unread)?.ok_or_else(|| Fault::new(format!("there is no file `{path}`"), help))?;
    let text = fs::text(bytes, path).map_err(unread)?;
    let in_file = |fault: Fault| Fault::new(format!("in `{path}`, {}", fault.message), fault.help);
    calendar.add_ics(&text).map_err(in_file)
}
