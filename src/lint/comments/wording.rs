//! What a finding says: when the job really runs, and the expression that would make the comment true.

use jiff::{SignedDuration, Timestamp};

use super::Writer;
use super::claims::{Claim, Hours, Pace};
use super::truth::{Fit, Runs};
use super::zones;
use crate::model::Fault;
use crate::schedule::words::{self, print};
use crate::schedule::{DAY, Days, Part, Schedule, Times, Timing, Values, Zone};

const OR_REWRITE: &str = "or correct the comment";

fn phrases(parts: &[Part]) -> String {
    parts.iter().map(print::phrase).collect::<Vec<_>>().join("; ")
}

fn schedule_of(parts: impl Iterator<Item = Part>) -> Option<Schedule> {
    Schedule::parse(&parts.map(|part| print::phrase(&part)).collect::<Vec<_>>()).ok()
}

/// The zone that always has the offset that `zone` has at `at`.
fn frozen(zone: &Zone, at: Timestamp) -> Zone {
    let minutes = zone.tz().to_offset(at).seconds() / 60;
    zone.changes_clocks().then(|| zones::fixed(minutes)).flatten().unwrap_or_else(|| zone.clone())
}

/// The same runs on another clock, with both clocks as they are at `at`.
fn moved(schedule: &Schedule, from: &Zone, to: &Zone, at: Timestamp) -> Option<Schedule> {
    if from == to {
        return Some(schedule.clone());
    }
    Schedule::parse(&Timing::new(schedule.clone(), frozen(from, at)).restate(&frozen(to, at))?).ok()
}

/// What the zone's clock is called at `at`. A comment may say `PDT` in winter.
fn name_at(zone: &Zone, label: &str, at: Timestamp) -> String {
    let name = zone.tz().to_offset_info(at).abbreviation().to_owned();
    if zone.changes_clocks() && name.starts_with(char::is_alphabetic) { name } else { label.to_owned() }
}

/// `runs Tue-Sat 07:00 KST`.
fn actual(runs: &Runs, zone: &Zone, label: &str, at: Timestamp) -> String {
    match moved(&runs.timing.pattern, &runs.timing.zone, zone, at) {
        Some(schedule) => format!("runs {} {label}", phrases(schedule.parts())),
        None => format!("next runs on {} {label}", zone.tz().to_datetime(at).strftime("%a %-d %b at %H:%M")),
    }
}

/// `write `0 22 * * 0-4``, if the scheduler can say it.
fn advice(schedule: &Schedule, write: Writer) -> Option<String> {
    let written = schedule.rules().iter().map(|rule| Some(format!("`{}`", write(rule)?)));
    Some(format!("write {}", written.collect::<Option<Vec<_>>>()?.join(" and ")))
}

/// Of a time that may be in either half of the day, the reading as it is written.
fn claimed_times(hours: &Hours, own: &Times) -> Times {
    match hours {
        Hours::At(clocks) => clocks.iter().map(|clock| clock.minutes).collect(),
        Hours::Window(first, last) => {
            let step = own.shortest_gap().unwrap_or(60);
            let length = (last.minutes - first.minutes).rem_euclid(DAY);
            (first.minutes..=first.minutes + length).step_by(step as usize).collect()
        }
    }
}

fn on_days(days: &[Days]) -> String {
    let name = |days: &Days| match days.only_weekdays() {
        Some(words::WEEKDAYS) => "weekdays".to_owned(),
        Some(words::WEEKENDS) => "weekends".to_owned(),
        _ => print::days(days),
    };
    format!("on {}", days.iter().map(name).collect::<Vec<_>>().join(" and "))
}

/// The comment's schedule, with the expression's own days or times where the comment gives none.
fn meant(runs: &Runs, claim: &Claim, fit: Fit, shift: i32) -> Option<Schedule> {
    let own = runs.times(shift);
    let times = claim.hours.as_ref().filter(|_| !fit.hours).map_or(own, |hours| claimed_times(hours, &own));
    let own_days = || runs.timing.pattern.parts().iter().map(|part| part.days).collect();
    schedule_of(claim.days.clone().unwrap_or_else(own_days).into_iter().map(|days| Part { days, times }))
}

pub fn wrong(runs: &Runs, claim: &Claim, zone: &Zone, label: &str, write: Writer) -> Option<Fault> {
    let (clock, next) = (&runs.timing.zone, runs.timing.after(runs.now).next()?);
    let (shift, label) = (runs.shift(zone, next), &name_at(zone, label, next));
    let fit = runs.fit(claim, shift);
    let days = claim.days.as_deref().filter(|_| !fit.days).map(on_days);
    let hours = claim.hours.as_ref().filter(|_| !fit.hours).map(|hours| {
        let times = print::times(&claimed_times(hours, &runs.times(shift)), true);
        if matches!(hours, Hours::At(_)) && !times.contains(' ') { format!("at {times}") } else { times }
    });
    let not = days.into_iter().chain(hours).collect::<Vec<_>>().join(" ");
    let message = format!("this {}, not {not}", actual(runs, zone, label, next));

    let Some(meant) = meant(runs, claim, fit, shift) else {
        return Some(Fault::new(message, "correct the expression or the comment"));
    };
    // With no days of its own, the comment leaves the expression's as they are.
    let back = |part: &Part| Part { times: part.times.iter().map(|time| time - shift).collect(), ..*part };
    let expression = match claim.days {
        Some(_) => moved(&meant, zone, clock, next),
        None => schedule_of(meant.parts().iter().map(back)),
    };
    let shown =
        expression.as_ref().and_then(|it| moved(it, clock, zone, next)).unwrap_or_else(|| meant.clone());
    let wanted = format!("{} {label}", phrases(shown.parts()));
    let help = match expression.and_then(|schedule| advice(&schedule, write)) {
        Some(write) if runs.shifts(zone).len() > 1 => {
            format!("for {wanted} until the clocks change, {write}")
        }
        Some(write) => format!("for {wanted}, {write}"),
        None => format!(
            "no expression says {wanted} here: let schedplan write it from `{}` in {zone}, {OR_REWRITE}",
            phrases(meant.parts()).to_lowercase()
        ),
    };
    Some(Fault::new(message, help))
}

pub fn wrong_pace(runs: &Runs, pace: &Pace, write: Writer) -> Fault {
    let pattern = &runs.timing.pattern;
    let message = format!("this runs {} {}, not {}", phrases(pattern.parts()), runs.timing.zone, pace.words);
    let own = runs.times(0);
    let first = own.first().unwrap_or(0);
    let at = print::times(&[first].into_iter().collect(), true);
    let text = match (pace.minutes / (24 * 60), pace.minutes) {
        (0, minutes) => {
            let days = pattern.parts().first().map_or(Days::EVERY, |part| part.days);
            let from = if own.minutes() == Values::MINUTES { 0 } else { i64::from(first % 60) % minutes };
            format!("{} every {minutes}m from :{from:02}", print::days(&days))
        }
        (1, _) => format!("daily {at}"),
        (7, _) => format!("sun {at}"),
        (30, _) => format!("monthly {at}"),
        (91, _) => format!("quarterly {at}"),
        (365, _) => format!("yearly {at}"),
        (days, _) => format!("every {days} days {at}"),
    };
    let help = match Schedule::parse(&[&text]).map(|schedule| advice(&schedule, write)) {
        Ok(Some(write)) => format!("to run {}, {write}", pace.words),
        Ok(None) => format!("no expression says that: let schedplan write it from `{text}`, {OR_REWRITE}"),
        Err(_) => "no expression says that: choose an interval that divides a day, and correct the comment"
            .to_owned(),
    };
    Fault::new(message, help)
}

/// For a claim that is true at some of the zone's shifts.
pub fn seasonal(runs: &Runs, claim: &Claim, zone: &Zone, label: &str) -> Option<Fault> {
    let wrong_shifts: Vec<_> =
        runs.shifts(zone).into_iter().filter(|shift| !runs.fit(claim, *shift).holds()).collect();
    let is_wrong = |run: &Timestamp| wrong_shifts.contains(&runs.shift(zone, *run));
    let is_wrong_now = runs.sample(1).next().is_some_and(|run| is_wrong(&run));
    let first = runs.sample(1).skip_while(is_wrong).find(is_wrong)?;
    let date = |at: Timestamp| zone.tz().to_datetime(at).date();
    let just_after = first.checked_add(SignedDuration::from_secs(1)).ok()?;
    let changes =
        [zone, &runs.timing.zone].map(|zone| zone.tz().preceding(just_after).next().map(|it| it.timestamp()));
    let change = date(changes.into_iter().flatten().max()?);
    let first_run = if date(first) == change { String::new() } else { format!(", first on {}", date(first)) };
    let when = if is_wrong_now { "now, and again after" } else { "after" };
    let message = format!(
        "this is true for only part of the year: {when} the clocks change on {change}, it {}{first_run}",
        actual(runs, zone, &name_at(zone, label, first), first)
    );
    let help = format!(
        "to keep the local time, schedule it in {zone}, as a schedplan spec can; or say in the comment that it moves"
    );
    Some(Fault::new(message, help))
}
