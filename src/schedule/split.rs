//! Keeps a job's wake-ups far enough apart that a gate can tell which one a late start belongs to.

use std::cell::LazyCell;

use super::cover;
use super::rule::Rule;
use super::sets::{Times, Values};
use super::timetable::{self, Timetable};
use super::timing::Timing;
use super::translate::{Translation, translate, translate_single};
use super::window::{self, DaySet};
use super::zone::Zone;
use crate::model::Fault;

const MOST_MINUTES_LATE: u16 = 30;

/// How late a start may be and still be judged rightly: 30 minutes, or the job's own shortest gap.
fn minutes_late(timing: &Timing) -> i32 {
    (timing.shortest_gap().as_secs() / 60).min(MOST_MINUTES_LATE.into()) as i32
}

/// Wake-ups in UTC for a scheduler that takes one expression for each of its entries, and doesn't tell a run
/// when it was due. Each translation has one expression, and no two fire at once. There are several only where
/// one would put a spare wake-up so near a run that a late start could be taken for the other.
pub fn split(timing: &Timing) -> Result<Vec<Translation>, Fault> {
    let whole = translate_single(timing, &Zone::utc())?;
    if whole.exact || !whole.wakes_closer_than(MOST_MINUTES_LATE) {
        return Ok(vec![whole]);
    }
    let runs = Runs { table: timetable::in_utc(&timing.to_cover()), minutes_late: minutes_late(timing) };
    if whole.expressions.iter().all(|it| runs.have_room(it)) {
        return Ok(vec![whole]);
    }
    let (by_minute, several) = (runs.by_minute(), translate(timing, &Zone::utc())?);
    let serves = several.expressions.len() <= by_minute.len()
        && !several.overlaps()
        && several.expressions.iter().all(|it| runs.have_room(it));
    let alone = |expression: Rule| Translation {
        exact: !timing.picks_days() && runs.fill(&expression),
        expressions: vec![expression],
    };
    Ok(if serves { several.expressions } else { by_minute }.into_iter().map(alone).collect())
}

/// A job's runs in UTC.
struct Runs {
    table: Timetable,
    minutes_late: i32,
}

impl Runs {
    /// Those at which an expression fires.
    fn of(&self, expression: &Rule) -> impl Iterator<Item = (Times, DaySet)> {
        let (times, days) = (expression.times(), DaySet::of(&expression.days));
        self.table.rows().iter().map(move |(at, on)| (*at & times, DaySet(*on).and(&days)))
    }

    /// Whether each of an expression's wake-ups is a run.
    fn fill(&self, expression: &Rule) -> bool {
        let runs: usize = self.of(expression).map(|(times, days)| times.len() * days.len()).sum();
        runs == expression.times().len() * window::count(&expression.days)
    }

    /// Whether none of an expression's runs has another of its wake-ups close before or after it.
    fn have_room(&self, expression: &Rule) -> bool {
        let (woken_at, woken_on) = (expression.times(), DaySet::of(&expression.days));
        self.of(expression).all(|(times, days)| {
            let mut near = (1..self.minutes_late).flat_map(|by| times.shifted(by).chain(times.shifted(-by)));
            near.all(|(carry, at)| {
                (at & woken_at).is_empty() || days.shifted(carry).and(&woken_on).is_empty()
            })
        })
    }

    /// Expressions that share no minute of the hour. One with a single minute always has room.
    fn by_minute(&self) -> Vec<Rule> {
        let all = Values::union(self.table.rows().iter().map(|(times, _)| times.minutes()));
        let mut groups: Vec<Values> = Vec::new();
        for minute in all.iter().map(Values::one) {
            match groups.iter_mut().find(|group| self.have_room(&self.at_minutes(**group | minute))) {
                Some(group) => *group = *group | minute,
                None => groups.push(minute),
            }
        }
        groups.into_iter().map(|minutes| self.at_minutes(minutes)).collect()
    }

    /// The tightest expression for the runs at these minutes of the hour.
    fn at_minutes(&self, minutes: Values) -> Rule {
        let mut table = Timetable::default();
        for (times, days) in self.table.rows() {
            table.add(*times & Times::product(minutes, Values::HOURS), days);
        }
        cover::single(&table)
    }
}

impl Translation {
    /// The same wake-ups, for a scheduler that tells a run which expression woke it. Each hour has its own
    /// expression, and so has each minute where there are just two, or where they lie too close for a late start.
    pub fn by_hour(&self, timing: &Timing) -> Self {
        let (mut expressions, minutes_late) = (Vec::new(), LazyCell::new(|| minutes_late(timing)));
        for &rule in &self.expressions {
            let gap = rule.minutes.shortest_gap();
            let apart = rule.minutes.len() == 2 || gap.is_some_and(|gap| gap < *minutes_late);
            let minutes =
                if apart { rule.minutes.iter().map(Values::one).collect() } else { vec![rule.minutes] };
            for hours in rule.hours.iter().map(Values::one) {
                expressions.extend(minutes.iter().map(|&minutes| Rule { minutes, hours, ..rule }));
            }
        }
        Self { expressions, exact: self.exact }
    }
}
