//! A schedule as expressions for Airflow's timetables, which read them with croniter.

use crate::kit::clock;
use crate::model::Fault;
use crate::schedule::{Days, DstPolicy, Missing, Repeated, Rule, Timing, Values, Zone, native, translate};
use crate::scheduler::Explanation;
use crate::spec::Job;

pub struct Timetable {
    /// What Airflow makes runs for.
    pub wake_ups: Vec<String>,
    /// The schedule itself, on the job's wall clock.
    pub crons: Vec<String>,
    /// What Airflow does with the wake-ups when the clocks change. None if they are converted to UTC.
    pub clock_changes: Option<DstPolicy>,
    /// Whether an hour of `*` is written as two halves of the day.
    halved: bool,
    /// Whether Airflow makes runs that aren't due.
    pub has_spares: bool,
    picks_days: bool,
}

impl Timetable {
    /// In the job's own zone, unless Airflow would then misplace a run.
    pub fn of(job: &Job) -> Result<Self, Fault> {
        let own = Self::in_own_zone(&job.timing);
        if !own.clock_changes.is_some_and(|it| job.timing.departs_under(it)) {
            return Ok(own);
        }
        let in_utc = translate(&job.timing, &Zone::utc())?;
        if !in_utc.exact && clock::step_to_a_gate(job).is_some() {
            return Ok(own);
        }
        let wake_ups = in_utc.expressions.iter().map(ToString::to_string).collect();
        Ok(Self { wake_ups, clock_changes: None, halved: false, has_spares: !in_utc.exact, ..own })
    }

    pub fn is_converted(&self) -> bool {
        self.clock_changes.is_none()
    }

    fn in_own_zone(timing: &Timing) -> Self {
        let (picks_days, timing) = (timing.picks_days(), &timing.unfiltered());
        let rules = rules(timing);
        let hourly = |rule: &Rule| rule.hours == Values::HOURS;
        // Airflow adds elapsed time to an expression with the hour `*`. That is right only if the next
        // run is never more than an hour away, and the clocks move by whole hours.
        let elapsed = rules.iter().all(|rule| hourly(rule) && rule.days == Days::EVERY)
            && timing.zone.offsets().map_or(true, |offsets| (offsets.range.1 - offsets.range.0) % 3600 == 0);
        let halved = !elapsed && timing.zone.changes_clocks() && rules.iter().any(hourly);
        let wake_ups = rules.iter().flat_map(|&rule| {
            // Airflow would take either day field as enough.
            let dates = if rule.needs_both_day_fields() { Days::EVERY } else { rule.days };
            let days = Days { dates: dates.dates, last_date: dates.last_date, ..rule.days };
            let halves = [(0..12).collect(), (12..24).collect()];
            let hours = if halved && hourly(&rule) { halves.to_vec() } else { vec![rule.hours] };
            hours.into_iter().map(move |hours| expression(Rule { hours, days, ..rule }))
        });
        let wake_ups: Vec<String> = wake_ups.collect();
        let has_spares = rules.iter().any(Rule::needs_both_day_fields);
        Self {
            crons: if has_spares { rules.into_iter().map(expression).collect() } else { wake_ups.clone() },
            wake_ups,
            clock_changes: Some(DstPolicy {
                missing: Missing::AnHourLaterIfNext,
                repeated: Repeated::Second,
                hourly_follows_elapsed_time: elapsed,
            }),
            halved,
            has_spares,
            picks_days,
        }
    }

    pub fn class(&self) -> &'static str {
        if self.wake_ups.len() == 1 { "CronTriggerTimetable" } else { "MultipleCronTriggerTimetable" }
    }

    pub fn explanation(&self, zone: &Zone) -> Explanation {
        if self.is_converted() {
            return Explanation::new(&self.wake_ups, "UTC")
                .reason(clock::why_utc("Airflow"))
                .reason_if(self.has_spares, "The task `due` skips the spare runs.");
        }
        let halves =
            "The day is in two halves: with the hour `*`, Airflow misplaces runs when the clocks change.";
        let spares = "Airflow can't ask for both day fields at once, so the task `due` skips the spare runs.";
        Explanation::new(&self.wake_ups, zone)
            .reason(format!("Airflow takes the zone itself, in a {}.", self.class()))
            .reason_if(self.halved, halves)
            .reason_if(self.picks_days, "The task `due` skips the days that `DAYS` doesn't have.")
            .reason_if(self.has_spares, spares)
    }
}

/// The portable expressions where they are exact. Else the schedule's own parts: croniter knows `L` and `#`,
/// and Airflow makes one run where two expressions meet.
fn rules(timing: &Timing) -> Vec<Rule> {
    let portable = native(timing);
    if portable.exact {
        return portable.expressions;
    }
    let parts = timing.pattern.parts().iter();
    parts
        .flat_map(|part| unmixed(part.days).into_iter().flat_map(|days| Rule::factor(days, &part.times)))
        .collect()
}

/// croniter refuses plain weekdays beside counted ones.
fn unmixed(days: Days) -> Vec<Days> {
    if !days.counts_weekdays() || days.weekdays.is_empty() {
        return vec![days];
    }
    let plain = Days { nth_weekdays: Days::EVERY.nth_weekdays, last_weekdays: Values::NONE, ..days };
    vec![plain, Days { weekdays: Values::NONE, ..days }]
}

/// croniter's last Friday is `L5`, not `5L`.
fn expression(rule: Rule) -> String {
    rule.days
        .last_weekdays
        .iter()
        .fold(rule.to_string(), |text, day| text.replace(&format!("{day}L"), &format!("L{day}")))
}
