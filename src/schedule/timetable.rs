//! Where a timing's slots fall on another clock, through the whole window, worked out by sets of days.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::rule::{Part, Rule};
use super::sets::{DAY, Times};
use super::timing::Timing;
use super::window::{self, DaySet};
use super::zone::{Period, Zone};

/// A set of (day, time) pairs, as rows whose times are disjoint. `N` words of bits say a row's days.
#[derive(Default)]
pub(super) struct Table<const N: usize>(Vec<(Times, [u32; N])>);

/// A table of the window's days.
pub(super) type Timetable = Table<{ window::MONTHS }>;

impl<const N: usize> Table<N> {
    pub fn add(&mut self, mut times: Times, days: &[u32; N]) {
        for index in 0..self.0.len() {
            let (known, known_days) = &mut self.0[index];
            let shared = *known & times;
            if shared.is_empty() {
                continue;
            }
            times = times.without(&shared);
            let union = std::array::from_fn(|word| known_days[word] | days[word]);
            if shared == *known {
                *known_days = union;
            } else if union != *known_days {
                *known = known.without(&shared);
                self.0.push((shared, union));
            }
        }
        if !times.is_empty() && *days != [0; N] {
            self.0.push((times, *days));
        }
    }

    /// The number of pairs.
    pub fn len(&self) -> usize {
        let days = |words: &[u32; N]| words.iter().map(|word| word.count_ones() as usize).sum::<usize>();
        self.0.iter().map(|(times, words)| times.len() * days(words)).sum()
    }

    pub fn rows(&self) -> &[(Times, [u32; N])] {
        &self.0
    }

    /// The one form that equal tables share: no two rows have the same days, and the earliest is first.
    pub fn into_rows(self) -> Vec<(Times, [u32; N])> {
        let mut rows = join_rows(self.0);
        rows.sort_by_cached_key(|(times, _)| times.first());
        rows
    }
}

/// Joins the rows that have the same days, keeping their order.
pub(super) fn join_rows<D: PartialEq>(rows: impl IntoIterator<Item = (Times, D)>) -> Vec<(Times, D)> {
    let mut joined: Vec<(Times, D)> = Vec::new();
    for (times, days) in rows {
        match joined.iter_mut().find(|(_, known)| *known == days) {
            Some((known, _)) => *known = *known | times,
            None => joined.push((times, days)),
        }
    }
    joined
}

/// How often the wall clock shows a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Showing {
    First,
    /// Again, after the clocks went back.
    Second,
    /// Never, because the clocks went forward.
    Skipped,
}

/// Times on a zone's wall clock that another clock shows at one distance.
pub(super) struct Region {
    pub days: DaySet,
    pub times: Times,
    /// The minutes to add for the other clock's time.
    pub shift: i32,
    pub showing: Showing,
    /// Whether the other clock is in a repeated hour, for the second time.
    pub clock_repeats: bool,
}

/// The few regions that make up `zone`'s wall clock as seen from `clock`.
pub(super) fn regions(zone: &Zone, clock: &Zone) -> Arc<[Region]> {
    type Cache = BTreeMap<(&'static str, &'static str), Arc<[Region]>>;
    static CACHE: Mutex<Cache> = Mutex::new(BTreeMap::new());
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    let regions = cache.entry((zone.name(), clock.name()));
    regions.or_insert_with(|| find_regions(zone.periods(), clock.periods())).clone()
}

/// At the Unix minute `at`: the offset, and the one before if the change was less than its own size ago.
fn offsets_at(periods: &[Period], at: i32) -> (i32, Option<i32>) {
    match periods[..periods.partition_point(|period| period.start <= at)] {
        [.., before, now] if at < now.start + (now.offset - before.offset).abs() => {
            (now.offset, Some(before.offset))
        }
        [.., now] => (now.offset, None),
        [] => (0, None),
    }
}

fn find_regions(zone: &[Period], clock: &[Period]) -> Arc<[Region]> {
    let mut edges = vec![(window::FIRST_DAY - 2) * DAY, (window::BEYOND.as_second() / 60) as i32 + 2 * DAY];
    for pair in zone.windows(2).chain(clock.windows(2)) {
        edges.extend([pair[1].start, pair[1].start + (pair[1].offset - pair[0].offset).abs()]);
    }
    edges.sort_unstable();
    edges.dedup();

    let mut days_by_key: BTreeMap<_, DaySet> = BTreeMap::new();
    for pair in edges.windows(2) {
        let ((offset, before), (clock_offset, clock_before)) =
            (offsets_at(zone, pair[0]), offsets_at(clock, pair[0]));
        let clock_repeats = clock_before.is_some_and(|before| before > clock_offset);
        let mut add = |offset: i32, showing| {
            let (start, end) = (pair[0] + offset, pair[1] + offset);
            let (first, last) = (start / DAY, (end - 1) / DAY);
            let edge = |day: i32| (day, day, (start - day * DAY).max(0), (end - day * DAY).min(DAY));
            for (first, last, from, to) in [edge(first), (first + 1, last - 1, 0, DAY), edge(last)] {
                if first <= last {
                    let key = (clock_offset - offset, showing, clock_repeats, from, to);
                    days_by_key.entry(key).or_insert(DaySet::NONE).insert(first, last);
                }
            }
        };
        add(
            offset,
            if before.is_some_and(|before| before > offset) { Showing::Second } else { Showing::First },
        );
        if let Some(before) = before.filter(|&before| before < offset) {
            add(before, Showing::Skipped);
        }
    }
    let regions = days_by_key.into_iter().filter(|(_, days)| !days.is_empty());
    regions
        .map(|((shift, showing, clock_repeats, from, to), days)| Region {
            days,
            times: Times::between(from, to),
            shift,
            showing,
            clock_repeats,
        })
        .collect()
}

impl Rule {
    /// Whether a change of `zone`'s clocks skips or repeats one of its times.
    pub fn meets_clock_changes(&self, zone: &Zone) -> bool {
        meets_clock_changes(&Part { days: self.days, times: self.times() }, zone)
    }
}

fn meets_clock_changes(part: &Part, zone: &Zone) -> bool {
    regions(zone, &Zone::utc()).iter().filter(|region| region.showing != Showing::First).any(|region| {
        !(part.times & region.times).is_empty() && !DaySet::of(&part.days).and(&region.days).is_empty()
    })
}

/// Slots of one part of a schedule that the other clock shows at one distance, on the job's wall clock.
pub(super) struct Slots {
    pub part: usize,
    pub shift: i32,
    pub clock_repeats: bool,
    pub times: Times,
    pub days: DaySet,
}

/// Every slot of `timing`, grouped by part and then by shift.
pub(super) fn slots(timing: &Timing, clock: &Zone) -> Vec<Slots> {
    let regions = regions(&timing.zone, clock);
    let no_run = if timing.pattern.follows_elapsed_time() { Showing::Skipped } else { Showing::Second };
    let mut all: Vec<Slots> = Vec::new();
    for (part, Part { days, times }) in timing.pattern.parts().iter().enumerate() {
        let scheduled = DaySet::of(days);
        for &Region { shift, clock_repeats, times: within, days: ref holds, showing } in regions.iter() {
            let times = *times & within;
            if showing == no_run || times.is_empty() {
                continue;
            }
            let days = scheduled.and(holds);
            let key = (part, shift, clock_repeats, times);
            match all
                .iter_mut()
                .rfind(|known| (known.part, known.shift, known.clock_repeats, known.times) == key)
            {
                Some(known) => known.days.add(&days),
                None if days.is_empty() => {}
                None => all.push(Slots { part, shift, clock_repeats, times, days }),
            }
        }
    }
    all
}

/// `slots` as the other clock shows them.
pub(super) fn on_clock<'a>(slots: impl Iterator<Item = &'a Slots>) -> Timetable {
    let mut table = Timetable::default();
    for slots in slots {
        for (carry, times) in slots.times.shifted(slots.shift) {
            table.add(times, &slots.days.shifted(carry).0);
        }
    }
    table
}

pub(super) fn in_utc(timing: &Timing) -> Timetable {
    on_clock(slots(timing, &Zone::utc()).iter())
}

/// The least distance between two of the table's times, in minutes; the window's length if it has one only.
pub(super) fn shortest_gap(table: &Timetable) -> i32 {
    // Turn the table round, into disjoint sets of days with all of their times.
    let mut kinds: Vec<(DaySet, Times)> = Vec::new();
    for (times, days) in table.rows() {
        let mut rest = DaySet(*days);
        for index in 0..kinds.len() {
            let (known, known_times) = &mut kinds[index];
            let (shared, union) = (known.and(&rest), *known_times | *times);
            if shared == *known {
                *known_times = union;
            } else if !shared.is_empty() {
                *known = known.without(&shared);
                kinds.push((shared.clone(), union));
            }
            rest = rest.without(&shared);
        }
        kinds.extend((!rest.is_empty()).then_some((rest, *times)));
    }
    let whole_window = (window::BEYOND.duration_since(window::START).as_secs() / 60) as i32;
    let mut least = kinds.iter().filter_map(|(_, times)| times.shortest_gap()).min().unwrap_or(whole_window);
    let ends: Vec<_> =
        kinds.iter().map(|(_, times)| (times.first().unwrap_or(0), times.last().unwrap_or(0))).collect();
    let (mut day_zero, mut previous) = (0, None);
    for (index, month) in window::CALENDAR.iter().enumerate() {
        let mut dates = kinds.iter().fold(0, |all, (days, _)| all | days.0[index]);
        while dates != 0 {
            let date = dates.trailing_zeros();
            dates &= dates - 1;
            let kind = kinds.iter().position(|(days, _)| days.0[index] >> date & 1 == 1);
            let (midnight, (first, last)) = ((day_zero + date as i32) * DAY, ends[kind.unwrap_or(0)]);
            least = previous.map_or(least, |previous| least.min(midnight + first - previous));
            previous = Some(midnight + last);
        }
        day_zero += i32::from(month.length);
    }
    least
}

impl Timing {
    /// Whether a clock change in the window skips or repeats a scheduled time.
    pub fn meets_clock_changes(&self) -> bool {
        self.to_cover().pattern.parts().iter().any(|part| meets_clock_changes(part, &self.zone))
    }

    /// The least time between two times of the pattern, clock changes included: 23 hours for a daily job in New York.
    pub fn shortest_gap(&self) -> Duration {
        if self.picks_days() {
            // Such days don't repeat with the window, so the first few years of runs stand for them.
            const RUNS: usize = 2000;
            let runs =
                std::iter::successors(self.next_scheduled(window::START), |run| self.next_scheduled(*run));
            let beyond = self.unknown_from().unwrap_or(window::BEYOND);
            let runs: Vec<_> = runs.take_while(|run| *run < beyond).take(RUNS).collect();
            let gaps = runs.iter().zip(runs.iter().skip(1)).map(|(a, b)| b.duration_since(*a).unsigned_abs());
            return gaps.min().unwrap_or_else(|| self.unfiltered().shortest_gap());
        }
        let minutes = shortest_gap(&in_utc(self));
        Duration::from_secs(u64::from(minutes.unsigned_abs()) * 60)
    }
}
