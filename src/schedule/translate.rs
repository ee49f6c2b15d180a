//! Turns a timing into expressions on a scheduler's clock: cover its slots, then compare.

use super::cover::{self, Cover, Overlap};
use super::days::Days;
use super::field::Field;
use super::rule::Rule;
use super::sets::{Times, Values};
use super::timetable::{self, Showing, Slots, Timetable};
use super::timing::Timing;
use super::window::{self, DaySet};
use super::zone::Zone;
use crate::model::Fault;

/// Expressions that wake a job in the minute of each of its slots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Translation {
    /// In the subset that every scheduler reads alike: numbers only, and one day field at most.
    pub expressions: Vec<Rule>,
    /// Whether they wake it once for each slot and never else. If not, a gate must turn the rest away.
    pub exact: bool,
}

impl Translation {
    /// Whether two expressions ever fire in the same minute.
    pub fn overlaps(&self) -> bool {
        self.table().len() != on_wall(&self.expressions)
    }

    fn table(&self) -> Timetable {
        let mut table = Timetable::default();
        for expression in &self.expressions {
            table.add(expression.times(), &DaySet::of(&expression.days).shifted(0).0);
        }
        table
    }

    /// Whether two wake-ups ever come less than `minutes` apart on the wall clock. Two in one minute are one.
    pub fn wakes_closer_than(&self, minutes: u16) -> bool {
        let all = self.expressions.iter().fold(Times::default(), |all, expression| all | expression.times());
        let overnight = all.first().zip(all.last()).map(|(first, last)| first + super::sets::DAY - last);
        if all.shortest_gap().into_iter().chain(overnight).all(|gap| gap >= minutes.into()) {
            return false;
        }
        timetable::shortest_gap(&self.table()) < minutes.into()
    }
}

/// Expressions on a scheduler's clock. They overlap only where days of the month meet days of the week,
/// which counts as not exact.
pub fn translate(timing: &Timing, clock: &Zone) -> Result<Translation, Fault> {
    on_clock(timing, clock, false)
}

/// The same for a scheduler that takes one expression for a job.
pub fn translate_single(timing: &Timing, clock: &Zone) -> Result<Translation, Fault> {
    on_clock(timing, clock, true)
}

fn on_clock(timing: &Timing, clock: &Zone, single: bool) -> Result<Translation, Fault> {
    let covered = timing.to_cover();
    let translation =
        by_fields(&covered, clock, single).map_or_else(|| by_window(&covered, clock, single), Ok)?;
    Ok(Translation { exact: translation.exact && !timing.picks_days(), ..translation })
}

/// What [`by_window`] gives, for the usual job that needs no comparing: the two clocks keep their distance, and
/// plain fields say the days that its times move to.
pub(super) fn by_fields(timing: &Timing, clock: &Zone, single: bool) -> Option<Translation> {
    let [part] = timing.pattern.parts() else { return None };
    let mut cover = Cover::default();
    for (carry, times) in part.times.shifted(timing.zone.steady_distance(clock)?) {
        cover.add_plain(times, &part.days.shifted(carry).filter(Days::is_plain)?);
    }
    let expressions = cover.expressions(Overlap::Allowed);
    (!single || expressions.len() == 1).then_some(Translation { expressions, exact: true })
}

pub(super) fn by_window(timing: &Timing, clock: &Zone, single: bool) -> Result<Translation, Fault> {
    let slots = timetable::slots(timing, clock);
    let first_pass = timetable::on_clock(slots.iter().filter(|slots| !slots.clock_repeats));
    let second_pass = timetable::on_clock(slots.iter().filter(|slots| slots.clock_repeats));
    let wanted = first_pass.len() + second_pass.len();
    if wanted == 0 {
        let help = "schedplan compares 28 years of runs; choose days that come round more often";
        return Err(Fault::new(
            format!("the schedule has no run in {} in the coming years", timing.zone),
            help,
        ));
    }
    let compare = |expressions: Vec<Rule>| {
        let exact = wake_ups(&expressions, clock) == Some(wanted);
        Translation { expressions, exact }
    };
    let as_one = || {
        compare(vec![match second_pass.rows() {
            [] => cover::single(&first_pass),
            _ => wildcard(cover::single(&timetable::on_clock(slots.iter()))),
        }])
    };
    if single {
        return Ok(as_one());
    }
    let covered = |all_year| {
        let mut expressions = cover(timing, &slots, all_year).expressions(Overlap::Allowed);
        expressions.extend(for_repeated_hours(&second_pass, &expressions));
        compare(expressions)
    };
    let plain = covered(true);
    if plain.exact {
        return Ok(plain);
    }
    let parts = timing.pattern.parts().len();
    // A date that is always in summer time, or never, can be said exactly with a list of months.
    let by_season = (slots.len() > parts).then(|| covered(false));
    // Parts that cron can't say one by one may add up to something that it can.
    let joined = (parts > 1).then(as_one);
    Ok(by_season.into_iter().chain(joined).find(|other| other.exact).unwrap_or(plain))
}

/// Shifts each part by every distance at which it runs. With `all_year`, a common shift is applied on all of
/// the part's days, which gives fewer and plainer expressions.
fn cover(timing: &Timing, slots: &[Slots], all_year: bool) -> Cover {
    let mut cover = Cover::default();
    for group in slots.chunk_by(|a, b| (a.part, a.shift) == (b.part, b.shift)) {
        let (mut times, mut days) = (Times::default(), DaySet::NONE);
        for slots in group.iter().filter(|slots| !slots.clock_repeats) {
            times = times | slots.times;
            days.add(&slots.days);
        }
        let Slots { part, shift, .. } = group[0];
        if all_year {
            let scheduled = DaySet::of(&timing.pattern.parts()[part].days);
            if days.len() * 4 >= scheduled.len() {
                days = scheduled;
            }
        }
        for (carry, times) in times.shifted(shift) {
            cover.add(times, &days.shifted(carry));
        }
    }
    cover
}

/// Extra expressions for the slots in the clock's repeated hour, in which Debian's cron wakes wildcard lines only.
fn for_repeated_hours(slots: &Timetable, expressions: &[Rule]) -> Vec<Rule> {
    let mut cover = Cover::default();
    for (times, days) in slots.rows() {
        let days = DaySet(*days);
        let wakes = |expression: &&Rule| {
            is_wildcard(expression) && days.without(&DaySet::of(&expression.days)).is_empty()
        };
        cover.add(
            expressions.iter().filter(wakes).fold(*times, |rest, woken| rest.without(&woken.times())),
            &days,
        );
    }
    cover.expressions(Overlap::Allowed).into_iter().map(wildcard).collect()
}

/// Whether the minute or the hour begins with `*`. Across a clock change Debian's cron lets such a
/// line follow the wall clock, as other daemons do with every line.
fn is_wildcard(rule: &Rule) -> bool {
    Field::Minute.star_step(rule.minutes).or(Field::Hour.star_step(rule.hours)).is_some()
}

/// The wildcard line with the fewest wake-ups that has all of `rule`'s.
fn wildcard(rule: Rule) -> Rule {
    let steps = (1..=30).map(|step| (0..60).step_by(step).collect::<Values>());
    let by_minute = steps
        .filter(|&minutes| minutes & rule.minutes == rule.minutes)
        .map(|minutes| Rule { minutes, ..rule });
    let candidates = [rule, Rule { hours: Values::HOURS, ..rule }].into_iter().chain(by_minute);
    candidates.filter(is_wildcard).min_by_key(|wider| wider.times().len()).unwrap_or(rule)
}

/// How often `expressions` fire in the window; `None` if that depends on the daemon.
///
/// A cover has a wake-up for every slot, so it is exact if it has no more wake-ups than there are slots.
fn wake_ups(expressions: &[Rule], clock: &Zone) -> Option<usize> {
    let mut total = on_wall(expressions);
    if !clock.changes_clocks() {
        return Some(total);
    }
    for region in timetable::regions(clock, clock).iter().filter(|region| region.showing != Showing::First) {
        for expression in expressions {
            let times = (expression.times() & region.times).len();
            if times == 0 {
                continue;
            }
            let affected = times * DaySet::of(&expression.days).and(&region.days).shifted(0).len();
            if affected > 0 && !is_wildcard(expression) {
                return None;
            }
            total = if region.showing == Showing::Second { total + affected } else { total - affected };
        }
    }
    Some(total)
}

fn on_wall(expressions: &[Rule]) -> usize {
    expressions.iter().map(|rule| rule.minutes.len() * rule.hours.len() * window::count(&rule.days)).sum()
}

/// Expressions on the job's own clock, no two of which fire in the same minute.
///
/// They are exact unless the schedule has `L`, `#` or both day fields, or picks its days. How the scheduler treats a clock
/// change is a separate matter: see [`clock_change_difference`](super::clock_change_difference).
pub fn native(timing: &Timing) -> Translation {
    on_own_clock(timing, |cover, _| cover.expressions(Overlap::Forbidden))
}

/// Like [`native`], but "the 13th or a Friday" is two expressions instead of every day. Both fire on a
/// Friday the 13th, so that is not exact: it suits a gate that knows which expression woke it.
pub fn native_overlapping(timing: &Timing) -> Translation {
    on_own_clock(timing, |cover, _| cover.expressions(Overlap::Allowed))
}

/// One expression on the job's own clock.
pub fn native_single(timing: &Timing) -> Translation {
    on_own_clock(timing, |_, table| vec![cover::single(table)])
}

fn on_own_clock(timing: &Timing, express: impl Fn(&Cover, &Timetable) -> Vec<Rule>) -> Translation {
    let (mut cover, mut table) = (Cover::default(), Timetable::default());
    for part in timing.to_cover().pattern.parts() {
        let days = DaySet::of(&part.days).shifted(0);
        cover.add(part.times, &days);
        table.add(part.times, &days.0);
    }
    let expressions = express(&cover, &table);
    Translation { exact: on_wall(&expressions) == table.len() && !timing.picks_days(), expressions }
}
