//! What a filter makes of one date: the meaning of workdays, counted days and `on_day_off`.

use jiff::civil::Date;

use super::calendar::{Calendar, Step};
use super::days::Days;
use super::filter::Filter;
use super::pick::Pick;

/// Of a date's verdicts under several parts of a schedule, the greatest holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    /// The schedule has nothing to do with it.
    Idle,
    /// It would have a run if it weren't a day off.
    Off,
    /// It has the run of this day off.
    Moved(Date),
    Due,
}

impl Verdict {
    pub fn runs(self) -> bool {
        self > Self::Off
    }
}

/// The days from `from` on, `length` in a row in every `period`. The count goes on before `from` too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Count {
    pub from: Date,
    pub period: i64,
    pub length: i64,
}

impl Count {
    fn has(self, date: Date) -> bool {
        (date.duration_since(self.from).as_hours() / 24).rem_euclid(self.period) < self.length
    }
}

impl Filter {
    pub(super) fn count(&self, pick: Pick) -> Option<Count> {
        let (times, length) = match pick {
            Pick::EveryDays(days) => (days, 1),
            Pick::EveryWeeks(weeks) => (weeks, 7),
            _ => return None,
        };
        Some(Count { from: self.start?.local().date(), period: i64::from(times.max(1)) * length, length })
    }

    /// Whether the days have this date before the calendar is asked.
    pub(super) fn allows(&self, days: &Days, date: Date) -> bool {
        days.has(date) && self.count(days.pick).is_none_or(|count| count.has(date))
    }

    pub(super) fn judge(&self, days: &Days, date: Date) -> Verdict {
        let allowed = self.allows(days, date);
        let due_if = |due: bool| if due { Verdict::Due } else { Verdict::Idle };
        let Some(calendar) = self.calendar.as_deref() else { return due_if(allowed) };
        if let Some((nth, step)) = place_in_month(days.pick) {
            return due_if(allowed && nth_day(date, nth, step, |day| calendar.is_workday(day)) == Some(date));
        }
        let on_workdays = days.pick == Pick::Workdays;
        match (allowed, calendar.is_workday(date)) {
            (true, true) => Verdict::Due,
            (true, false) if on_workdays && calendar.is_weekend(date) => Verdict::Idle,
            (true, false) if on_workdays || !self.on_day_off.is_run() => Verdict::Off,
            (true, false) => Verdict::Due,
            (false, true) if !on_workdays && let Some(step) = self.on_day_off.step() => {
                let mut sources = calendar.days_off_beside(date, step.reversed());
                sources.find(|day| self.allows(days, *day)).map_or(Verdict::Idle, Verdict::Moved)
            }
            (false, _) => Verdict::Idle,
        }
    }

    /// The date on which the run of `date` would have been but for the calendar, if that is another.
    pub(super) fn moved_from(&self, days: &Days, date: Date) -> Option<Date> {
        let calendar = self.calendar.as_deref()?;
        match self.judge(days, date) {
            Verdict::Idle | Verdict::Off => None,
            Verdict::Moved(from) => Some(from),
            Verdict::Due => {
                let (nth, step) = place_in_month(days.pick)?;
                nth_day(date, nth, step, |day| !calendar.is_weekend(day)).filter(|usual| *usual != date)
            }
        }
    }

    /// What the calendar did to a date, in words that name the holiday.
    pub(super) fn remark(&self, days: &Days, date: Date) -> Option<String> {
        let calendar = self.calendar.as_deref()?;
        match self.judge(days, date) {
            Verdict::Idle => None,
            Verdict::Off => {
                let step = self.on_day_off.step().filter(|_| days.pick != Pick::Workdays);
                let to =
                    step.and_then(|step| step.from(date).nth(calendar.days_off_beside(date, step).count()));
                let name = calendar.name_of(date);
                Some(to.map_or_else(|| name.to_owned(), |to| format!("{name}, moved to {to}")))
            }
            Verdict::Moved(from) => Some(moved(calendar, from, date, from)),
            Verdict::Due => match place_in_month(days.pick) {
                Some((_, step)) => self
                    .moved_from(days, date)
                    .map(|usual| moved(calendar, usual, date, month_edge(date, step))),
                None => (days.pick == Pick::Workdays && calendar.is_weekend(date)).then(|| WORKED.to_owned()),
            },
        }
    }
}

const WORKED: &str = "a working weekend";

/// Which workday of the month a pick means, and the way in which it is counted.
pub(super) fn place_in_month(pick: Pick) -> Option<(u8, Step)> {
    match pick {
        Pick::Workday(nth) => Some((nth, Step::Forward)),
        Pick::LastWorkday => Some((1, Step::Back)),
        _ => None,
    }
}

/// The day from which the month of `date` is counted.
fn month_edge(date: Date, step: Step) -> Date {
    if step == Step::Forward { date.first_of_month() } else { date.last_of_month() }
}

/// The Nth of the days that count in the month of `date`.
fn nth_day(date: Date, nth: u8, step: Step, counts: impl Fn(Date) -> bool) -> Option<Date> {
    let edge = month_edge(date, step);
    let month = std::iter::once(edge).chain(step.from(edge)).take_while(|day| day.month() == date.month());
    month.filter(|day| counts(*day)).nth(usize::from(nth).checked_sub(1)?)
}

/// Names the holidays from `edge` to `to`, which are what moved the run.
fn moved(calendar: &Calendar, from: Date, to: Date, edge: Date) -> String {
    let mut names = Vec::from_iter((!calendar.is_workday(from)).then(|| calendar.name_of(from)));
    for (day, name) in calendar.days_off.range(edge.min(to)..=edge.max(to)) {
        if !calendar.is_weekend(*day) && !names.contains(&name.as_str()) {
            names.push(name);
        }
    }
    format!("moved from {from} ({})", if names.is_empty() { WORKED.to_owned() } else { names.join(", ") })
}
