//! Schedules in one short line, for plans and for comments in generated files.

use super::describe::{capitalised, clock};
use super::rule::Part;
use super::sets::{DAY, Times, Values};
use super::timetable::{self, Slots};
use super::timing::Timing;
use super::words::print;
use super::zone::Zone;
use crate::model::Summary;

/// The longest that the job's own times may get before their end is summed up. It is wide, since only a
/// whole text can be typed back, and yet fits the fields in which schedulers keep a description.
const OWN_WIDTH: usize = 240;
/// The same for the times on another clock.
const WIDTH: usize = 72;

impl Timing {
    /// `Mon 08:00 KST`.
    pub fn brief(&self) -> String {
        let phrases = self.pattern.parts().iter().map(|part| phrase(part, OWN_WIDTH)).collect();
        [&capitalised(shortened(phrases, OWN_WIDTH)), self.zone.abbreviations()].join(" ")
    }

    pub fn summary(&self) -> Summary {
        let zone = if self.zone.is_utc() { "UTC" } else { self.zone.name() };
        Summary { local: self.brief(), zone: zone.to_owned(), converted: None }
    }

    /// `Mon 08:00 KST (Asia/Seoul)`, or just `Mon 08:00 UTC`.
    pub fn caption(&self) -> String {
        self.summary().to_string()
    }

    /// `Mon 08:00 KST (Asia/Seoul) = Sun 23:00 UTC`.
    pub fn caption_on(&self, clock: &Zone) -> String {
        self.summary_on(clock).to_string()
    }

    /// With the times on `clock` where it reads otherwise, for each season if those differ.
    pub fn summary_on(&self, clock: &Zone) -> Summary {
        let (parts, own, shifts) = (self.pattern.parts(), self.summary(), shifts(self, clock));
        if shifts.iter().all(|shift| *shift == 0) {
            return own;
        }
        let mut readings: Vec<String> = shifts.iter().map(|shift| reading(parts, *shift)).collect();
        readings.dedup();
        // `every 15m` reads the same on most clocks, and a lone time of day doesn't.
        let is_moved =
            matches!(parts, [part] if part.times.len() == 1) && shifts.iter().any(|shift| shift % DAY != 0);
        if !is_moved && readings == [reading(parts, 0)] {
            return own;
        }
        // The second reading needn't repeat the days.
        if let [first, second] = &mut readings[..]
            && let (Some((days, _)), Some((same, time))) = (first.rsplit_once(' '), second.rsplit_once(' '))
            && days == same
            && time.len() == "09:00".len()
        {
            *second = time.to_owned();
        }
        let readings = readings.join(" or ");
        let (times, day) = DAY_NOTES
            .iter()
            .find_map(|note| Some((readings.strip_suffix(note)?, *note)))
            .unwrap_or((&readings, ""));
        let converted = [times, " ", clock.abbreviations(), day].concat();
        let zone = if self.zone.is_utc() { 0 } else { own.zone.len() + " ()".len() };
        let fits = own.local.len() + zone + " = ".len() + converted.len() <= 2 * OWN_WIDTH;
        Summary { converted: fits.then_some(converted), ..own }
    }
}

/// The minutes by which `clock` is ahead when the job runs, leaving out those that hold only for the hours
/// around a clock change. The job's standard time comes first.
pub(super) fn shifts(timing: &Timing, clock: &Zone) -> Vec<i32> {
    if let Some(shift) = timing.zone.steady_distance(clock) {
        return vec![shift];
    }
    let regions = timetable::regions(&timing.zone, clock);
    if let [first, rest @ ..] = &regions[..]
        && rest.iter().all(|region| region.shift == first.shift)
    {
        return vec![first.shift];
    }
    let lasts = |shift: &i32| {
        regions.iter().any(|region| region.shift == *shift && region.times.hours() == Values::HOURS)
    };
    let mut shifts: Vec<i32> =
        timetable::slots(timing, clock).iter().map(|&Slots { shift, .. }| shift).filter(lasts).collect();
    shifts.sort_unstable_by_key(|&shift| if timing.zone.changes_clocks() { -shift } else { shift });
    shifts.dedup();
    shifts
}

const DAY_NOTES: [&str; 4] = [" two days before", " the day before", " the day after", " two days after"];

/// The parts as a clock that is `shift` minutes ahead shows them.
fn reading(parts: &[Part], shift: i32) -> String {
    let (mut moved, mut noted) = (Vec::new(), Vec::new());
    for part in parts {
        for (carry, times) in part.times.shifted(shift) {
            match part.days.shifted(carry) {
                Some(days) => moved.push(Part { days, times }),
                None => {
                    let note = DAY_NOTES[(carry + if carry < 0 { 2 } else { 1 }).clamp(0, 3) as usize];
                    noted.push(summed_up(print::times(&times, true), String::new, &times, WIDTH) + note);
                }
            }
        }
    }
    shortened(Part::merge(moved).iter().map(|part| phrase(part, WIDTH)).chain(noted).collect(), WIDTH)
}

/// The phrases, or as many as fit in `width` and a count of the rest.
fn shortened(mut phrases: Vec<String>, width: usize) -> String {
    let all = phrases.len();
    while phrases.len() > 1 && phrases.iter().map(|phrase| phrase.len() + 2).sum::<usize>() > width {
        phrases.pop();
    }
    match all - phrases.len() {
        0 if all == 1 => phrases.remove(0),
        0 => phrases.join("; "),
        more => format!("{} and {more} more", phrases.join("; ")),
    }
}

/// `full`, or if that doesn't fit in `width`, its days and a count of its times.
fn summed_up(full: String, days: impl Fn() -> String, times: &Times, width: usize) -> String {
    if full.len() <= width || !full.contains("minute") {
        return full;
    }
    let (first, last) = (clock(times.first().unwrap_or(0)), clock(times.last().unwrap_or(0)));
    format!("{} {} times {first}-{last}", days(), times.len()).trim_start().to_owned()
}

fn phrase(part: &Part, width: usize) -> String {
    summed_up(print::phrase(part), || print::days(&part.days), &part.times, width)
}
