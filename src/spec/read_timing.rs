//! From a job's keys to its [`Timing`].

use jiff::Timestamp;

use super::calendars::Calendars;
use super::{Job, Origin};
use crate::model::{Diagnostics, Fault, Name};
use crate::schedule::{
    Calendar, Dates, End, Filter, OnDayOff, Pick, Schedule, Start, Timing, Zone, just_before,
};
use crate::yaml::{Map, Node};

pub fn read_timing(
    job: &Name,
    origin: &Origin,
    calendars: &Calendars,
    diagnostics: &mut Diagnostics,
) -> Option<Timing> {
    let keys = &origin.keys;
    if keys.get("timezone").is_none() {
        let help = "add `timezone: Asia/Seoul`, or your own, at the top of the spec";
        diagnostics.error(&origin.span, format!("job `{job}` has no time zone"), help);
    }
    let zone =
        keys.get("timezone").and_then(|it| it.parsed(Zone::parse, diagnostics)).unwrap_or_else(Zone::utc);
    let pattern = pattern(job, origin, diagnostics)?;

    let mut except = Dates::default();
    for node in keys.items("except") {
        node.parsed(|text| except.add(text), diagnostics);
    }
    let moves = [("skip", OnDayOff::Skip), ("before", OnDayOff::Before), ("after", OnDayOff::After)];
    let filter = Filter {
        except,
        start: keys.get("start").and_then(|node| node.parsed(Start::parse, diagnostics)),
        end: keys.get("end").and_then(|node| node.parsed(End::parse, diagnostics)),
        on_day_off: keys.choice("on_day_off", &moves),
        calendar: keys.get("calendar").and_then(|node| node.parsed(|name| calendars.get(name), diagnostics)),
    };
    let mut timing = Timing { pattern, zone, filter };
    if !uses_calendar(&timing) {
        timing.filter.calendar = None;
    }
    for (index, fault) in timing.contradictions() {
        diagnostics.push(fault.at(keys.items("schedule").get(index).map_or(&origin.span, |node| &node.span)));
    }
    for (key, fault) in faults(job, keys, &timing) {
        diagnostics.push(fault.at(keys.items(key).first().map_or(&origin.span, |node| &node.span)));
    }
    Some(timing)
}

fn uses_calendar(timing: &Timing) -> bool {
    !timing.filter.on_day_off.is_run() || timing.pattern.has_pick(Pick::needs_calendar)
}

/// A stand-in if it is faulty, so that the job's other faults are found too.
fn pattern(job: &Name, origin: &Origin, diagnostics: &mut Diagnostics) -> Option<Schedule> {
    let nodes = origin.keys.items("schedule");
    if nodes.is_empty() {
        let help = "add one, such as `schedule: mon 09:00`";
        diagnostics.error(&origin.span, format!("job `{job}` has no `schedule`"), help);
    }
    let texts: Option<Vec<&str>> = nodes.iter().map(Node::text).collect();
    let span_of = |index: usize| nodes.get(index).map_or(&origin.span, |node| &node.span);
    let schedule = match texts.filter(|texts| !texts.is_empty()).map(|texts| Schedule::parse(&texts)) {
        Some(Ok(schedule)) => schedule,
        faulty => {
            let faults = faulty.and_then(Result::err).unwrap_or_default();
            diagnostics.extend(faults.into_iter().map(|(index, fault)| fault.at(span_of(index))));
            Schedule::parse(&["daily 12:00"]).ok()?
        }
    };
    for (index, code, fault) in schedule.warnings() {
        diagnostics.warn(span_of(index), code, fault.message, fault.help);
    }
    Some(schedule)
}

/// What is wrong with the keys together, each with the key to point at.
fn faults(job: &Name, keys: &Map, timing: &Timing) -> Vec<(&'static str, Fault)> {
    const ADD_CALENDAR: &str =
        "add `calendar` with a country, an exchange or a name under `calendars`, such as `calendar: KR`";
    let (filter, mut faults) = (&timing.filter, Vec::new());
    let mut fault =
        |key, what: &str, help: &str| faults.push((key, Fault::new(format!("job `{job}` {what}"), help)));
    if keys.get("calendar").is_none() && timing.pattern.has_pick(Pick::needs_calendar) {
        let help = format!(
            "{ADD_CALENDAR}; for Monday to Friday with no holidays, write `weekday` in place of `workday`"
        );
        fault("schedule", "runs on workdays, and has no `calendar` to say which those are", &help);
    } else if keys.get("calendar").is_none() && !filter.on_day_off.is_run() {
        fault("on_day_off", "has `on_day_off`, and no `calendar` to say which days are off", ADD_CALENDAR);
    }
    if keys.get("start").is_none() && timing.pattern.has_pick(Pick::needs_start) {
        let help = "add `start` with the date of its first run, such as `start: 2027-01-04`";
        fault("schedule", "counts days or weeks, and has no `start` to count from", help);
    }
    if filter.start.zip(filter.end).is_some_and(|(start, end)| end.local() < start.local()) {
        fault("end", "has an `end` before its `start`", "swap them, or correct one");
    } else if let Some(calendar) = &filter.calendar {
        // From the Unix epoch, so that the verdict doesn't depend on today's date.
        let first = timing.next_scheduled(timing.begins().map_or(Timestamp::UNIX_EPOCH, just_before));
        if first.is_none_or(|first| timing.zone.tz().to_datetime(first).year() > calendar.last_year) {
            let Calendar { name, last_year, .. } = &**calendar;
            let what = format!("has no run by calendar `{name}`, which is known until {last_year}");
            fault("schedule", &what, "choose days that can be workdays, or change `on_day_off` or `start`");
        }
    }
    faults
}

/// A job's own `calendar` was meant to do something, on one backend at least. One in `defaults` needn't.
pub fn check_calendar_is_used<'a>(
    node: &Node,
    mut variants: impl Iterator<Item = &'a Job>,
    diagnostics: &mut Diagnostics,
) {
    // After another fault, the schedule may be a stand-in.
    if !variants.any(|job| uses_calendar(&job.timing)) && !diagnostics.has_errors() {
        let message = "nothing uses this job's `calendar`, so it would run on holidays too";
        let help = "use `workdays` in the schedule, or add `on_day_off: skip`, `before` or `after`";
        diagnostics.error(&node.span, message, help);
    }
}
