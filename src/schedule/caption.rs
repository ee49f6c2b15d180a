//! Schedules in one short line, for plans and for comments in generated files.

use jiff::Timestamp;

use super::days::Days;
use super::describe::{capitalised, clock, counted_weekdays, month_name, ordinal, weekday_ranges};
use super::field::{Field, ranges};
use super::rule::Part;
use super::sets::{Times, Values};
use super::timetable::{self, Slots};
use super::timing::Timing;
use super::window;
use super::words::interval;
use super::zone::Zone;

/// The longest that the times on one clock may get before their end is summed up.
const WIDTH: usize = 72;

impl Timing {
    /// `Mon 08:00 KST`.
    pub fn brief(&self) -> String {
        let phrases = self.pattern.parts().iter().map(phrase).collect();
        format!("{} {}", capitalised(shortened(phrases)), abbreviations(&self.zone).join("/"))
    }

    /// `Mon 08:00 KST (Asia/Seoul)`, or just `Mon 08:00 UTC`.
    pub fn caption(&self) -> String {
        if self.zone.is_utc() { self.brief() } else { format!("{} ({})", self.brief(), self.zone) }
    }

    /// `Mon 08:00 KST (Asia/Seoul) = Sun 23:00 UTC`, with a reading for each season where they differ, and
    /// just the caption where `clock` reads the same.
    pub fn caption_on(&self, clock: &Zone) -> String {
        let parts = self.pattern.parts();
        let mut readings: Vec<String> =
            shifts(self, clock).into_iter().map(|shift| reading(parts, shift)).collect();
        readings.dedup();
        if readings.is_empty() || readings == [reading(parts, 0)] {
            return self.caption();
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
        format!("{} = {times} {}{day}", self.caption(), abbreviations(clock).join("/"))
    }
}

/// The minutes by which `clock` is ahead when the job runs, leaving out those that hold only for the hours
/// around a clock change. The job's standard time comes first.
pub(super) fn shifts(timing: &Timing, clock: &Zone) -> Vec<i32> {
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
                    noted.push(format!("{}{note}", self::times(&times)));
                }
            }
        }
    }
    shortened(Part::merge(moved).iter().map(phrase).chain(noted).collect())
}

fn shortened(mut phrases: Vec<String>) -> String {
    let all = phrases.len();
    while phrases.len() > 1 && phrases.iter().map(|phrase| phrase.len() + 2).sum::<usize>() > WIDTH {
        phrases.pop();
    }
    match all - phrases.len() {
        0 => phrases.join("; "),
        more => format!("{} and {more} more", phrases.join("; ")),
    }
}

fn phrase(part: &Part) -> String {
    match (times(&part.times), part.days == Days::EVERY) {
        (times, true) if times.starts_with("every") || times.starts_with("hourly") => times,
        (times, _) => format!("{} {times}", days(&part.days)),
    }
}

fn times(times: &Times) -> String {
    let (first, last, count) = (times.first().unwrap_or(0), times.last().unwrap_or(0), times.len());
    let listed = || times.iter().map(clock).collect::<Vec<_>>().join(",");
    if count <= 3 {
        return listed();
    }
    let every = |step| if step == 60 { "hourly".to_owned() } else { format!("every {}", interval(step)) };
    // Times that step across midnight are one run that starts after the long gap.
    let overnight = || {
        let (start, _) =
            times.iter().skip(1).zip(times.iter()).max_by_key(|(later, earlier)| later - earlier)?;
        let turned: Times = times.iter().map(|time| time - start).collect();
        Some((start, (start + turned.last()?) % super::sets::DAY, turned.step()?))
    };
    match times.period() {
        Some(step) if first == 0 => return every(step),
        Some(step) if 60 % step == 0 => return format!("{} from :{first:02}", every(step)),
        Some(step) => return format!("{} from {}", every(step), clock(first)),
        _ => {}
    }
    match times.step().map(|step| (first, last, step)).or_else(overnight) {
        Some((start, end, step)) => format!("{}-{} {}", clock(start), clock(end), every(step)),
        _ if count <= 6 => listed(),
        _ => format!("{count} times {}-{}", clock(first), clock(last)),
    }
}

fn days(days: &Days) -> String {
    let short = |name: &str| name.chars().take(3).collect::<String>();
    let mut words = Vec::new();
    if days.restricts_weekdays() {
        let mut weekdays = weekday_ranges(days.weekdays, "-", short);
        weekdays.extend(counted_weekdays(days).map(|(place, day)| format!("{place} {}", short(day))));
        words.push(weekdays.join(","));
    }
    if days.restricts_dates() {
        let listed = ranges(days.dates, "-", ordinal);
        let mut dates = if listed.len() > 4 {
            vec![format!("day {}", Field::Date.items(days.dates).join(","))]
        } else {
            listed
        };
        dates.extend(days.last_date.then(|| "last day".to_owned()));
        words.push(dates.join(","));
    }
    if words.is_empty() {
        words.push("daily".to_owned());
    }
    if let Some(months) = days.months.unless(Values::MONTHS) {
        let joint = if days.restricts_dates() || days.counts_weekdays() { "of" } else { "in" };
        words.push(format!("{joint} {}", ranges(months, "-", |month| short(month_name(month))).join(",")));
    }
    words.join(" ")
}

/// What the zone's clocks are called in the window, standard time first: `EST` and `EDT`, or `UTC+0545`.
fn abbreviations(zone: &Zone) -> Vec<String> {
    if zone.is_utc() {
        return vec!["UTC".to_owned()];
    }
    let mut periods: Vec<_> = zone.periods().iter().rev().take(2).collect();
    periods.sort_by_key(|period| period.offset);
    let mut names: Vec<String> = (periods.iter())
        .map(|period| {
            Timestamp::from_second(i64::from(period.start) * 60).unwrap_or_default().max(window::START)
        })
        .map(|instant| zone.tz().to_offset_info(instant).abbreviation().to_owned())
        .collect();
    if let Some(first) = names.first_mut().filter(|name| name.starts_with(['+', '-'])) {
        first.insert_str(0, "UTC");
    }
    names
}
