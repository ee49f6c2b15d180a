//! Schedules as `OnCalendar` values.

use jiff::Timestamp;

use crate::model::Fault;
use crate::schedule::{
    Days, Dialect, DstPolicy, Missing, Repeated, Rule, Times, Timing, Values, Zone, just_before, translate,
};
use crate::spec::Job;

/// What systemd makes of a clock change by itself.
pub(super) const DST_POLICY: DstPolicy =
    DstPolicy { missing: Missing::Skipped, repeated: Repeated::First, hourly_follows_elapsed_time: false };

const CATCH_UP: &str = "*-*-* *:00/10:00 UTC";

pub(super) struct Calendar {
    pub lines: Vec<String>,
    pub clock: Zone,
    /// Whether the lines fire at the job's slots alone, leaving catch-up aside.
    pub exact: bool,
}

impl Calendar {
    /// In the job's own zone, unless systemd would then lose runs when the clocks change.
    pub fn of(job: &Job) -> Result<Self, Fault> {
        let (timing, gated) = (&job.timing.unfiltered(), !job.is_attached());
        let parts = timing.pattern.parts();
        let mut calendar =
            Self::new(&timing.zone, parts.iter().flat_map(|part| Rule::factor(part.days, &part.times)));
        let affected = timing.zone.changes_clocks() && timing.meets_clock_changes();
        if affected && timing.pattern.follows_elapsed_time() {
            // systemd passes over the repeated hour, and UTC has none.
            let in_utc = translate(timing, &Zone::utc())?;
            if gated || in_utc.exact {
                calendar = Self::new(&Zone::utc(), in_utc.expressions.into_iter());
                calendar.exact = in_utc.exact;
            }
        } else if affected && gated {
            // It passes over a time that doesn't exist too, so the time to which that moves is added.
            let (months, moved) = after_jumps(timing);
            for rule in translate(timing, &timing.zone)?.expressions {
                let said = parts.iter().filter(|part| [rule.days, Days::EVERY].contains(&part.days));
                let more = said.fold(rule.times() & moved, |times, part| times.without(&part.times));
                let days = Days { months: rule.days.months & months, ..rule.days };
                for rule in Rule::factor(days, &more).filter(|_| !days.months.is_empty()) {
                    calendar.exact = false;
                    calendar.add(&rule);
                }
            }
        }
        calendar.exact &= !job.timing.picks_days();
        if !gated && !calendar.exact {
            return Err(Fault::new(
                "systemd can't say exactly these days, and an attached service has no gate to turn spare starts away",
                "use one plain day field only, or give the job a `command` in place of `attach`",
            ));
        }
        if job.needs_extra_wake_ups() {
            calendar.push(CATCH_UP.to_owned());
        }
        Ok(calendar)
    }

    fn new(clock: &Zone, rules: impl Iterator<Item = Rule>) -> Self {
        let clock = if clock.is_utc() { Zone::utc() } else { clock.clone() };
        let mut calendar = Self { lines: Vec::new(), clock, exact: true };
        rules.for_each(|rule| calendar.add(&rule));
        calendar
    }

    /// A day must match both the weekday and the date of a line, which is how `1#2` and `5L` are said.
    fn add(&mut self, Rule { minutes, hours, days }: &Rule) {
        let dates =
            |dates: Values| (!dates.is_empty()).then(|| format!("-{}", numbers(dates, Values::DATES)));
        let mut pairs = vec![
            (days.weekdays, dates(days.dates)),
            (days.weekdays, days.last_date.then(|| "~01".to_owned())),
        ];
        for (week, weekdays) in (0..).zip(days.nth_weekdays) {
            let week: Values = (7 * week + 1..=7 * week + 7).collect();
            pairs.push((weekdays, dates(week & if days.last_date { Values::DATES } else { days.dates })));
        }
        pairs.push((days.last_weekdays, Some("~07/1".to_owned())));
        // One date can't be counted from both ends of the month.
        self.exact &= !(days.counts_weekdays() && days.last_date)
            && (days.last_weekdays.is_empty() || !days.restricts_dates());

        let months = numbers(days.months, Values::MONTHS);
        let time = format!("{}:{}:00", numbers(*hours, Values::HOURS), numbers(*minutes, Values::MINUTES));
        for (weekdays, dates) in pairs.into_iter().filter(|(weekdays, _)| !weekdays.is_empty()) {
            if let Some(dates) = dates {
                self.push(format!("{}*-{months}{dates} {time} {}", weekday_names(weekdays), self.clock));
            }
        }
    }

    fn push(&mut self, line: String) {
        if !self.lines.contains(&line) {
            self.lines.push(line);
        }
    }
}

/// The one value that says a rule, if there is one.
pub(super) fn line(rule: &Rule, zone: Option<&Zone>) -> Option<String> {
    let calendar = Calendar::new(zone.unwrap_or(&Zone::utc()), std::iter::once(*rule));
    let [line] = &calendar.lines[..] else { return None };
    let is_plain = !rule.days.either && Dialect::SPEC.write(rule).is_some_and(|cron| !cron.contains('W'));
    (calendar.exact && is_plain)
        .then(|| if zone.is_some() { line } else { line.trim_end_matches(" UTC") }.to_owned())
}

/// The months and the times of the slots that directly follow a jump of the clocks, as every moved one does.
fn after_jumps(timing: &Timing) -> (Values, Times) {
    /// From 2026 on, so many changes outlast the years that translations cover.
    const CHANGES: (Timestamp, usize) = (Timestamp::constant(1_767_225_600, 0), 128);
    let (tz, mut months, mut times) = (timing.zone.tz(), Values::NONE, Times::default());
    for change in tz.following(CHANGES.0).take(CHANGES.1) {
        let (at, before) = (change.timestamp(), just_before(change.timestamp()));
        let jump = change.offset().duration_since(tz.to_offset(before));
        for slot in timing.after(before).take_while(|slot| slot.duration_since(at) < jump) {
            let wall = tz.to_datetime(slot);
            let [month, hour, minute] =
                [wall.month(), wall.hour(), wall.minute()].map(|it| Values::from_iter([it as u8]));
            (months, times) = (months | month, times | Times::product(minute, hour));
        }
    }
    (months, times)
}

fn numbers(values: Values, all: Values) -> String {
    let mut listed = values.iter();
    match (listed.next(), listed.next(), all.last()) {
        _ if values == all => "*".to_owned(),
        (Some(first), Some(second), Some(end))
            if values.len() > 3
                && second > first + 1
                && values.iter().eq((first..=end).step_by((second - first).into())) =>
        {
            format!("{first:02}/{}", second - first)
        }
        _ => ranges(values, |value| format!("{value:02}")),
    }
}

/// With a space after them, or nothing for every day. systemd's week, and so any range, begins on Monday.
fn weekday_names(weekdays: Values) -> String {
    const NAMES: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
    if weekdays == Values::WEEKDAYS {
        return String::new();
    }
    ranges(weekdays.iter().map(|day| (day + 6) % 7).collect(), |day| NAMES[usize::from(day)].to_owned()) + " "
}

fn ranges(values: Values, name: impl Fn(u8) -> String) -> String {
    crate::schedule::ranges(values, "..", name).join(",")
}
