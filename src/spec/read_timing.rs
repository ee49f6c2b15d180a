//! From a job's keys to its [`Timing`].

use jiff::Timestamp;

use super::calendars::Calendars;
use super::{Job, Origin};
use crate::model::{Diagnostic, Diagnostics, Fault, Name};
use crate::schedule::{Dates, End, Filter, OnDayOff, Schedule, Start, Timing, Zone, just_before};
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
        diagnostics.push(Diagnostic::error(format!("job `{job}` has no time zone"), help).at(&origin.span));
    }
    let zone = parsed(keys, "timezone", Zone::parse, diagnostics).unwrap_or_else(Zone::utc);
    let pattern = pattern(job, origin, diagnostics)?;

    let mut except = Dates::default();
    for node in keys.items("except") {
        diagnostics.take(node.text().map_or(Ok(()), |text| except.add(text)), &node.span);
    }
    let on_day_off = [("skip", OnDayOff::Skip), ("before", OnDayOff::Before), ("after", OnDayOff::After)]
        .into_iter()
        .find_map(|(word, value)| keys.is("on_day_off", word).then_some(value))
        .unwrap_or_default();
    let uses_calendar =
        !on_day_off.is_run() || pattern.parts().iter().any(|it| it.days.pick.needs_calendar());
    let filter = Filter {
        except,
        start: parsed(keys, "start", Start::parse, diagnostics),
        end: parsed(keys, "end", End::parse, diagnostics),
        on_day_off,
        calendar: parsed(keys, "calendar", |name| calendars.get(name), diagnostics).filter(|_| uses_calendar),
    };
    let timing = Timing { pattern, zone, filter };
    for (index, fault) in timing.contradictions() {
        diagnostics.push(fault.at(keys.items("schedule").get(index).map_or(&origin.span, |node| &node.span)));
    }
    for (key, fault) in faults(job, keys, &timing) {
        diagnostics.push(fault.at(keys.items(key).first().map_or(&origin.span, |node| &node.span)));
    }
    Some(timing)
}

fn parsed<T>(
    keys: &Map,
    key: &str,
    parse: impl Fn(&str) -> Result<T, Fault>,
    diagnostics: &mut Diagnostics,
) -> Option<T> {
    let node = keys.get(key)?;
    diagnostics.take(parse(node.text()?), &node.span)
}

/// A stand-in if it is faulty, so that the job's other faults are found too.
fn pattern(job: &Name, origin: &Origin, diagnostics: &mut Diagnostics) -> Option<Schedule> {
    let nodes = origin.keys.items("schedule");
    if nodes.is_empty() {
        let help = "add one, such as `schedule: mon 09:00`";
        diagnostics.push(Diagnostic::error(format!("job `{job}` has no `schedule`"), help).at(&origin.span));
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
        diagnostics.push(Diagnostic::warning(code, fault.message, fault.help).at(span_of(index)));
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
    let picks = || timing.pattern.parts().iter().map(|part| part.days.pick);
    if keys.get("calendar").is_none() && picks().any(|pick| pick.needs_calendar()) {
        let help = format!(
            "{ADD_CALENDAR}; for Monday to Friday with no holidays, write `weekday` in place of `workday`"
        );
        fault("schedule", "runs on workdays, and has no `calendar` to say which those are", &help);
    } else if keys.get("calendar").is_none() && !filter.on_day_off.is_run() {
        fault("on_day_off", "has `on_day_off`, and no `calendar` to say which days are off", ADD_CALENDAR);
    }
    if keys.get("start").is_none() && picks().any(|pick| pick.needs_start()) {
        let help = "add `start` with the date of its first run, such as `start: 2027-01-04`";
        fault("schedule", "counts days or weeks, and has no `start` to count from", help);
    }
    if filter.start.zip(filter.end).is_some_and(|(start, end)| end.local() < start.local()) {
        fault("end", "has an `end` before its `start`", "swap them, or correct one");
    } else if let Some(calendar) = &filter.calendar {
        // From the Unix epoch, so that the verdict doesn't depend on today's date.
        let first = timing.next_scheduled(timing.begins().map_or(Timestamp::UNIX_EPOCH, just_before));
        if first.is_none_or(|first| timing.zone.tz().to_datetime(first).year() > calendar.last_year) {
            let what = format!(
                "has no run by calendar `{}`, which is known until {}",
                calendar.name, calendar.last_year
            );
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
    let uses = |job: &Job| {
        !job.timing.filter.on_day_off.is_run()
            || job.timing.pattern.parts().iter().any(|it| it.days.pick.needs_calendar())
    };
    // After another fault, the schedule may be a stand-in.
    if !variants.any(uses) && !diagnostics.has_errors() {
        let help = "use `workdays` in the schedule, or add `on_day_off: skip`, `before` or `after`";
        diagnostics.push(
            Diagnostic::error("nothing uses this job's `calendar`, so it would run on holidays too", help)
                .at(&node.span),
        );
    }
}
