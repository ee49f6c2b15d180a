//! What the page's scripts are given. `data.d.ts` describes each field.

use std::collections::HashMap;

use anyhow::Result;
use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};
use serde::Serialize;

use super::patterns::{MINUTES_A_DAY, Patterns};
use super::schedule;
use crate::report::days_off::DayOff;
use crate::report::timed::Timed;
use crate::schedule::{Calendar, Zone, just_before};
use crate::spec::Job;

/// Days beyond each end of the months: six to fill a week, and one for any zone's clock.
const MARGIN: i64 = 7;

#[derive(Serialize)]
pub struct Data<'a> {
    opens: i64,
    first: i64,
    last: i64,
    origin: i64,
    zones: Vec<Clock>,
    patterns: Patterns,
    timings: Vec<Runs>,
    calendars: Vec<Vec<Holiday<'a>>>,
    jobs: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Clock {
    name: &'static str,
    offsets: Vec<Period>,
}

#[derive(Serialize)]
struct Period {
    from: i64,
    offset: i32,
}

/// The runs of all the jobs that have one timing.
#[derive(Serialize)]
struct Runs {
    zone: &'static str,
    schedule: String,
    days: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calendar: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<Note>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
}

#[derive(Serialize)]
struct Note {
    at: i64,
    kind: NoteKind,
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum NoteKind {
    Moved,
    Skipped,
}

#[derive(Serialize)]
struct Holiday<'a> {
    date: i64,
    name: &'a str,
}

#[derive(Serialize)]
struct Entry<'a> {
    name: &'a str,
    label: String,
    timing: usize,
    backends: &'a [&'a str],
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    owner: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    tags: &'a [String],
}

/// Whole days in UTC: `start <= instant < end`.
#[derive(Clone, Copy)]
struct Window {
    start: Timestamp,
    end: Timestamp,
}

impl<'a> Data<'a> {
    pub fn new(rows: &'a [Timed], opens: Date, zone: &Zone) -> Result<Self> {
        let (first, last) = (opens.first_of_month(), opens.checked_add(1.month())?.last_of_month());
        let midnight =
            |date: Date, later: i64| Offset::UTC.to_timestamp(date.checked_add(later.days())?.into());
        let window = Window { start: midnight(first, -MARGIN)?, end: midnight(last, MARGIN + 1)? };

        let (mut zones, mut calendars) = (vec![zone.clone()], Vec::new());
        let (mut patterns, mut timings, mut known) = (Patterns::default(), Vec::new(), HashMap::new());
        let mut jobs = Vec::new();
        for row @ Timed { job, backends, .. } in rows {
            let timing = *known.entry((&job.timing, job.enabled)).or_insert_with(|| {
                index_in(&mut zones, job.timing.zone.clone());
                let calendar = job.timing.filter.calendar.as_deref().map(|it| index_in(&mut calendars, it));
                timings.push(window.runs(job, calendar, &mut patterns));
                timings.len() - 1
            });
            jobs.push(Entry {
                name: &job.name,
                label: row.label(),
                timing,
                backends,
                description: job.description.as_deref(),
                owner: job.owner.as_deref(),
                tags: &job.tags,
            });
        }
        index_in(&mut zones, Zone::utc());
        Ok(Self {
            opens: day_number(opens),
            first: day_number(first),
            last: day_number(last),
            origin: day_number(first) - MARGIN,
            zones: zones.iter().map(|zone| window.clock(zone)).collect(),
            calendars: calendars.into_iter().map(|calendar| window.holidays(calendar)).collect(),
            patterns,
            timings,
            jobs,
        })
    }
}

impl Window {
    fn runs(self, job: &Job, calendar: Option<usize>, patterns: &mut Patterns) -> Runs {
        let (after, until, origin) = (just_before(self.start), just_before(self.end), minute(self.start));
        let runs = job.runs_after(after).map(|run| minute(run) - origin);
        let note = |(slot, day): (Timestamp, DayOff)| {
            // Weekends are left out, as they would mark most jobs that have a calendar, every week.
            let kind = match day {
                DayOff { is_skipped_holiday: true, .. } => NoteKind::Skipped,
                DayOff { is_moved: true, .. } => NoteKind::Moved,
                _ => return None,
            };
            Some(Note { at: minute(slot), kind, text: day.note })
        };
        Runs {
            zone: job.timing.zone.name(),
            schedule: schedule(job),
            days: patterns.of_days((minute(self.end) - origin) / MINUTES_A_DAY, runs),
            calendar,
            notes: DayOff::with_slots(job, after, until).into_iter().filter_map(note).collect(),
            warning: job.timing.unknown(until).map(|fault| fault.message),
        }
    }

    fn clock(self, zone: &Zone) -> Clock {
        let changes = zone.tz().following(self.start).map(|change| change.timestamp());
        let starts = std::iter::once(self.start).chain(changes.take_while(|at| *at < self.end));
        let period = |at| Period { from: minute(at), offset: zone.tz().to_offset(at).seconds() / 60 };
        let mut offsets: Vec<_> = starts.map(period).collect();
        offsets.dedup_by_key(|period| period.offset);
        Clock { name: zone.name(), offsets }
    }

    fn holidays(self, calendar: &Calendar) -> Vec<Holiday<'_>> {
        let dates = Offset::UTC.to_datetime(self.start).date()..Offset::UTC.to_datetime(self.end).date();
        let days_off = calendar.days_off.range(dates);
        days_off.map(|(date, name)| Holiday { date: day_number(*date), name }).collect()
    }
}

/// An item's place in a short list, which gains it if need be.
fn index_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

fn minute(instant: Timestamp) -> i64 {
    instant.as_second().div_euclid(60)
}

fn day_number(date: Date) -> i64 {
    date.duration_since(Date::constant(1970, 1, 1)).as_hours() / 24
}
