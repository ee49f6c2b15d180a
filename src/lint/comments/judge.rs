//! Weighs a comment's claims against each other, to say whether the comment as a whole is at fault.

use super::Writer;
use super::claims::{Claim, Comment, Hours, Place};
use super::truth::Runs;
use super::{cues, wording};
use crate::model::Fault;
use crate::schedule::{Days, Schedule, Timing, Zone};

/// How much of the year a claim holds.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Truth {
    Always,
    Sometimes(Zone),
    /// Only at a stretch, or in a zone that the comment doesn't name.
    Perhaps,
    Never,
}

pub struct Judge<'a> {
    comment: &'a Comment,
    runs: Runs<'a>,
    /// Whether the scheduler's zone is known.
    knows_clock: bool,
    write: Writer<'a>,
    /// One for each claim.
    truths: Vec<Truth>,
}

impl<'a> Judge<'a> {
    pub fn new(comment: &'a Comment, runs: Runs<'a>, knows_clock: bool, write: Writer<'a>) -> Self {
        let judge = Self { comment, runs, knows_clock, write, truths: Vec::new() };
        Self { truths: comment.claims.iter().map(|claim| judge.truth(claim)).collect(), ..judge }
    }

    fn judged(&self) -> impl Iterator<Item = (&Claim, &Truth)> {
        self.comment.claims.iter().zip(&self.truths)
    }

    /// The clocks that a claim may be made on. Days that stand apart go with a time next to them.
    fn places<'b>(&'b self, claim: &'b Claim) -> Vec<&'b Place> {
        if claim.place.is_some() || claim.hours.is_some() || !self.knows_clock {
            return claim.place.iter().filter(|_| self.knows_clock).collect();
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
        let holds = |claim: &Claim, zone: &Zone| -> Vec<bool> {
            runs.shifts(zone).into_iter().map(|shift| runs.fit(claim, shift).holds()).collect()
        };
        // A stretch counts only if it fits to the minute.
        let exact = Claim { has_minutes: true, ..claim.clone() };
        let zones: Vec<_> =
            places.iter().flat_map(|place| &place.zones).map(|zone| (zone, holds(claim, zone))).collect();
        let mut stretches = places.iter().flat_map(|place| &place.stretches);
        if zones.iter().any(|(_, holds)| !holds.contains(&false)) {
            Truth::Always
        } else if let Some((zone, _)) = zones.iter().find(|(_, holds)| holds.contains(&true)) {
            Truth::Sometimes((*zone).clone())
        } else if stretches.any(|zone| holds(&exact, zone).contains(&true)) {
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

    pub fn wrong_pace(&self) -> Option<Fault> {
        let (paces, claims) = (&self.comment.paces, &self.comment.claims);
        // `daily` gives way to days that are named.
        let names_days = claims.iter().any(|claim| claim.days.is_some());
        let stated = paces.iter().find(|pace| !pace.is_aside && (pace.minutes < 24 * 60 || !names_days))?;
        let is_finer = |minutes: i64| stated.minutes >= 24 * 60 || minutes < 24 * 60;
        let any_holds = paces.iter().any(|pace| is_finer(pace.minutes) && self.runs.keeps_pace(pace.minutes));
        (!any_holds).then(|| wording::wrong_pace(&self.runs, stated, self.write))
    }

    /// The claims that aren't false and say the same kind of thing. One of those is the one about the run.
    fn rivals(&self, claim: &Claim) -> Vec<&Claim> {
        let is_alike =
            |other: &Claim| if claim.hours.is_some() { other.hours.is_some() } else { other.days.is_some() };
        let counts = |other: &Claim, truth: &Truth| match truth {
            Truth::Never => false,
            Truth::Perhaps => other.place.is_some(),
            _ => true,
        };
        self.judged().filter(|(it, truth)| is_alike(it) && counts(it, truth)).map(|(it, _)| it).collect()
    }

    /// Whether a false claim is surely one about the run.
    fn is_about_the_run(&self, claim: &Claim) -> bool {
        let comment = self.comment;
        let says_interval = comment.paces.iter().any(|pace| pace.minutes < 24 * 60);
        let fits_shape = match &claim.hours {
            Some(Hours::Window(..)) => says_interval || self.runs.times(0).len() >= 4,
            Some(Hours::At(clocks)) => !says_interval || clocks.len() > 1,
            None => comment.claims.iter().any(|other| other.hours.is_some()) || comment.schedules_days(claim),
        };
        let rivals = self.rivals(claim);
        let zone = |claim: &Claim| claim.place.as_ref().and_then(|place| place.zones.first().cloned());
        let is_sure = if rivals.is_empty() {
            let follows_aside = |other: &Claim| {
                other.span.start < claim.span.start && other.hours.is_some() && other.is_aside
            };
            (comment.opens_with(claim) || !cues::REASONS.are_in(&comment.text))
                && !comment.claims.iter().any(follows_aside)
        } else {
            // Beside a true one, it is wrong only as that one's conversion to another zone.
            claim.place.is_some()
                && rivals.iter().all(|other| zone(other) != zone(claim))
                && rivals.iter().any(|other| comment.equates(claim, other))
        };
        fits_shape && is_sure && !claim.is_aside
    }

    pub fn wrong(&self) -> Option<Fault> {
        let (claim, _) =
            self.judged().find(|(claim, truth)| **truth == Truth::Never && self.is_about_the_run(claim))?;
        let Some(place) = self.places(claim).first().copied() else {
            let (days_only, clock) = (Claim { hours: None, ..claim.clone() }, &self.runs.timing.zone);
            let label = if self.knows_clock { clock.name() } else { "local time" };
            return wording::wrong(&self.runs, &days_only, clock, label, self.write);
        };
        let mut fault = wording::wrong(&self.runs, claim, place.zones.first()?, &place.label, self.write)?;
        if !self.rivals(claim).is_empty() {
            fault.help = format!("the comment's times disagree, so correct this one; or, {}", fault.help);
        }
        Some(fault)
    }

    /// `others` are the schedules beside this one, which may serve the other season.
    pub fn seasonal(&self, others: &[Schedule]) -> Option<Fault> {
        let runs = &self.runs;
        let (claim, zone) = self.judged().find_map(|(claim, truth)| match truth {
            Truth::Sometimes(zone) if !claim.is_aside && claim.hours.is_some() => Some((claim, zone)),
            _ => None,
        })?;
        let is_covered = |&shift: &i32| {
            let by_claim = |other: &Claim| {
                let in_zone = other.place.as_ref().is_none_or(|place| place.zones.contains(zone));
                in_zone && other.hours.is_some() && runs.fit(other, shift).holds()
            };
            let by_schedule = |schedule: &Schedule| {
                let timing = Timing::new(schedule.clone(), runs.timing.zone.clone());
                Runs::new(&timing, runs.now, runs.leeway).fit(claim, shift).hours
            };
            self.comment.claims.iter().any(by_claim) || others.iter().any(by_schedule)
        };
        let is_for_a_season = |days: Days| (2..12).contains(&days.months.len()) && !days.restricts_dates();
        let knows = cues::SEASONS.are_in(&self.comment.text)
            || runs.timing.pattern.parts().iter().all(|part| is_for_a_season(part.days))
            || runs.shifts(zone).iter().all(is_covered);
        wording::seasonal(runs, claim, zone, &claim.place.as_ref().filter(|_| !knows)?.label)
    }
}
