//! Checks the comment beside a schedule against its expression.
//!
//! A false alarm costs more than a miss, so a comment is wrong only if no reading of it is true, and one that
//! may speak of something else is left alone.

mod claims;
mod cues;
#[cfg(test)]
mod tests;
mod truth;
mod wording;
mod zones;

use jiff::Timestamp;

use crate::model::Fault;
use crate::schedule::{Dialect, Schedule, Timing, Zone};
use claims::{Claim, Comment, Hours, Place};
use truth::{Leeway, Runs};

/// A longer comment is about more than the schedule.
const LONGEST: usize = 1000;

/// A schedule in a scheduler's file.
pub struct Commented<'a> {
    /// The lines above it or the text beside it, without their `#`.
    pub comment: &'a str,
    pub schedule: &'a Schedule,
    /// The scheduler's clock, or `None` where that is some machine's.
    pub zone: Option<&'a Zone>,
    pub dialect: &'a Dialect,
    /// The other schedules that start the same job, which the comment may describe too.
    pub others: &'a [Schedule],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// No reading of the comment is true.
    Wrong(Fault),
    /// It is true for only part of the year, and doesn't say so.
    Seasonal(Fault),
}

impl Verdict {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Wrong(_) => "wrong-comment",
            Self::Seasonal(_) => "seasonal-comment",
        }
    }

    pub fn fault(&self) -> &Fault {
        let (Self::Wrong(fault) | Self::Seasonal(fault)) = self;
        fault
    }
}

/// How much of the year a claim holds.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Truth {
    Always,
    Sometimes(Zone),
    /// Only at a stretch, or in a zone that the comment doesn't name.
    Perhaps,
    Never,
}

pub fn check(it: &Commented, now: Timestamp) -> Option<Verdict> {
    // An expression in a comment is a legend, an example or an old value.
    let is_example =
        |line: &&str| line.contains("* *") || line.contains("cron:") || line.contains(['│', '┌', '└']);
    let last_example = it.comment.lines().enumerate().filter(|(_, line)| is_example(line)).last();
    let lines: Vec<_> = it.comment.lines().skip(last_example.map_or(0, |(index, _)| index + 1)).collect();
    let text = Some(lines.join("\n")).filter(|text| text.len() <= LONGEST)?;
    let comment = Comment::read(&text);
    if comment.claims.is_empty() && comment.paces.is_empty() {
        return None;
    }
    let leeway = Leeway {
        roughly: cues::ROUGHLY.are_in(&text) || comment.claims.iter().any(|it| comment.is_rough(it)),
        night: cues::NIGHT.are_in(&text),
        guarded: cues::GUARDED.are_in(&text),
        shared: !it.others.is_empty(),
    };
    let timing = Timing::new(it.schedule.clone(), it.zone.cloned().unwrap_or_else(Zone::utc));
    let judge = Judge { it, comment: &comment, runs: Runs::new(&timing, now, leeway) };
    let truths: Vec<_> = comment.claims.iter().map(|claim| judge.truth(claim)).collect();
    let wrong =
        judge.wrong_pace().or_else(|| judge.wrong(&truths)).filter(|_| !cues::ON_PURPOSE.are_in(&text));
    wrong.map(Verdict::Wrong).or_else(|| judge.seasonal(&truths).map(Verdict::Seasonal))
}

struct Judge<'a> {
    it: &'a Commented<'a>,
    comment: &'a Comment,
    runs: Runs<'a>,
}

impl Judge<'_> {
    /// The clocks that a claim may be made on. Days that stand apart go with a time next to them.
    fn places<'b>(&'b self, claim: &'b Claim) -> Vec<&'b Place> {
        if claim.place.is_some() || claim.hours.is_some() || self.it.zone.is_none() {
            return claim.place.iter().filter(|_| self.it.zone.is_some()).collect();
        }
        let timed = || self.comment.claims.iter().filter(|it| it.hours.is_some());
        let before: Vec<_> = timed().filter(|it| it.span.start < claim.span.start).collect();
        let next =
            timed().find(|it| it.span.start >= claim.span.start && (before.is_empty() || it.days.is_none()));
        let places = before.into_iter().chain(next).map(|it| it.place.as_ref());
        places.collect::<Option<_>>().unwrap_or_default()
    }

    fn truth(&self, claim: &Claim) -> Truth {
        let (runs, places) = (&self.runs, self.places(claim));
        if places.is_empty() {
            return self.truth_anywhere(claim);
        }
        let holds = |zone: &Zone| -> Vec<bool> {
            runs.shifts(zone).into_iter().map(|shift| runs.fit(claim, shift).holds()).collect()
        };
        let zones: Vec<_> =
            places.iter().flat_map(|place| &place.zones).map(|zone| (zone, holds(zone))).collect();
        if zones.iter().any(|(_, holds)| !holds.contains(&false)) {
            Truth::Always
        } else if let Some((zone, _)) = zones.iter().find(|(_, holds)| holds.contains(&true)) {
            Truth::Sometimes((*zone).clone())
        } else if places.iter().flat_map(|place| &place.stretches).any(|zone| holds(zone).contains(&true)) {
            Truth::Perhaps
        } else {
            Truth::Never
        }
    }

    /// With no zone, the writer may be anywhere, and only days can be shown to be wrong.
    fn truth_anywhere(&self, claim: &Claim) -> Truth {
        if self.runs.fit(claim, 0).holds() {
            return Truth::Always;
        }
        let everywhere = || (-20..=26).map(|half_hours| half_hours * 30);
        let timed = Claim { days: None, ..claim.clone() };
        let mut shifts: Vec<_> = everywhere().filter(|shift| self.runs.fit(&timed, *shift).hours).collect();
        if claim.hours.is_none() || shifts.is_empty() {
            // Few who write only a day live further out than this.
            shifts = (-8..=10).map(|hours| hours * 60).collect();
        }
        let named = self.comment.zones.iter().flat_map(|zone| self.runs.shifts(zone));
        let may_hold = shifts.into_iter().chain(named).any(|shift| self.runs.fit(claim, shift).days);
        if may_hold || claim.place.is_some() { Truth::Perhaps } else { Truth::Never }
    }

    fn wrong_pace(&self) -> Option<Fault> {
        let (paces, claims) = (&self.comment.paces, &self.comment.claims);
        // `daily` gives way to days that are named.
        let names_days = claims.iter().any(|claim| claim.days.is_some());
        let stated = paces.iter().find(|pace| !pace.is_aside && (pace.minutes < 24 * 60 || !names_days))?;
        let is_finer = |minutes: i64| stated.minutes >= 24 * 60 || minutes < 24 * 60;
        let any_holds = paces.iter().any(|pace| is_finer(pace.minutes) && self.runs.keeps_pace(pace.minutes));
        (!any_holds).then(|| wording::wrong_pace(&self.runs, stated, self.it.dialect))
    }

    fn wrong(&self, truths: &[Truth]) -> Option<Fault> {
        let judged = || self.comment.claims.iter().zip(truths);
        let says_interval = self.comment.paces.iter().any(|pace| pace.minutes < 24 * 60);
        let is_wrong = |claim: &Claim| {
            // A claim that holds is the one about the run, if it is of the same kind.
            let is_rival = |other: &Claim| match claim.hours {
                Some(_) => other.hours.is_some(),
                None => other.days.is_some(),
            };
            let rivals: Vec<_> =
                judged().filter(|(other, truth)| **truth != Truth::Never && is_rival(other)).collect();
            let label = |claim: &Claim| claim.place.as_ref().map(|place| place.zones.first().cloned());
            let fits_shape = match &claim.hours {
                Some(Hours::Window(..)) => says_interval || self.runs.times(0).len() >= 4,
                Some(Hours::At(_)) => !says_interval,
                None => true,
            };
            fits_shape
                && if rivals.iter().all(|(other, truth)| other.place.is_none() && **truth == Truth::Perhaps) {
                    (self.comment.opens_with(claim) || !cues::REASONS.are_in(&self.comment.text))
                        && judged().all(|(other, _)| {
                            other.span.start >= claim.span.start || other.hours.is_none() || !other.is_aside
                        })
                } else {
                    claim.place.is_some()
                        && rivals.iter().all(|(other, _)| label(other) != label(claim))
                        && rivals.iter().any(|(other, _)| self.comment.equates(claim, other))
                }
        };
        let (claim, _) =
            judged().find(|(claim, truth)| **truth == Truth::Never && !claim.is_aside && is_wrong(claim))?;
        let own = self.runs.timing.zone.clone();
        match self.places(claim).first() {
            Some(place) => {
                wording::wrong(&self.runs, claim, place.zones.first()?, &place.label, self.it.dialect)
            }
            None => {
                let days_only = Claim { hours: None, ..claim.clone() };
                wording::wrong(
                    &self.runs,
                    &days_only,
                    &own,
                    self.it.zone.map_or("local time", Zone::name),
                    self.it.dialect,
                )
            }
        }
    }

    fn seasonal(&self, truths: &[Truth]) -> Option<Fault> {
        let judged = || self.comment.claims.iter().zip(truths);
        let (claim, zone) = judged().find_map(|(claim, truth)| match truth {
            Truth::Sometimes(zone) if !claim.is_aside && claim.hours.is_some() => Some((claim, zone)),
            _ => None,
        })?;
        let holds = |claim: &Claim, shift| self.runs.fit(claim, shift).holds();
        let in_zone = |other: &&Claim| {
            other.place.as_ref().is_none_or(|place| place.zones.contains(zone)) && other.hours.is_some()
        };
        let is_covered = |&shift: &i32| {
            // A second line may serve the other season.
            let by_other = |schedule: &Schedule| {
                let timing = Timing::new(schedule.clone(), self.runs.timing.zone.clone());
                Runs::new(&timing, self.runs.now, self.runs.leeway).fit(claim, shift).hours
            };
            self.comment.claims.iter().filter(in_zone).any(|other| holds(other, shift))
                || self.it.others.iter().take(50).any(by_other)
        };
        let knows = cues::SEASONS.are_in(&self.comment.text)
            || self
                .it
                .schedule
                .parts()
                .iter()
                .all(|part| (2..12).contains(&part.days.months.len()) && !part.days.restricts_dates())
            || self.runs.shifts(zone).iter().all(is_covered);
        wording::seasonal(&self.runs, claim, zone, &claim.place.as_ref().filter(|_| !knows)?.label)
    }
}
