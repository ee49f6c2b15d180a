//! Random schedules, and when they run by a minute-by-minute reading that shares no code with the real one.
//! Zones come from chrono-tz. Instants are Unix minutes.

use std::ops::Range;
use std::sync::LazyLock;

use chrono::{DateTime, Datelike, Days, Offset, TimeZone};
use chrono_tz::Tz;
use fastrand::Rng;
use jiff::Timestamp;

use crate::schedule::{Rule, Timing, Zone};

pub const DAY: i64 = 1440;
/// 2027 to 2054.
pub const YEARS: Range<i64> = 20_819 * DAY..31_040 * DAY;

/// A seeded generator for each round. `SCHEDPLAN_TEST_ROUNDS=20` tries twenty times as many.
pub fn rounds(usual: usize) -> impl Iterator<Item = (usize, Rng)> {
    let times = std::env::var("SCHEDPLAN_TEST_ROUNDS").map_or(1, |times| times.parse().unwrap());
    (0..usual * times).map(|round| (round, Rng::with_seed(round as u64)))
}

pub fn timestamp(minute: i64) -> Timestamp {
    Timestamp::from_second(minute * 60).unwrap()
}

/// A zone in both databases.
#[derive(Clone)]
pub struct Place {
    pub zone: Zone,
    tz: Tz,
    /// When its clocks change, within `YEARS`.
    pub changes: Vec<i64>,
}

/// Every zone on which chrono-tz's older data agrees with the bundled.
pub static PLACES: LazyLock<Vec<Place>> = LazyLock::new(|| {
    let agreed = |name: &str| {
        let zone = Zone::parse(name).unwrap();
        let changes = zone.tz().following(timestamp(YEARS.start)).map(|it| it.timestamp().as_second() / 60);
        let changes: Vec<_> = changes.take_while(|minute| YEARS.contains(minute)).collect();
        let place = Place { zone, tz: name.parse().ok()?, changes };
        let probes = place.changes.iter().flat_map(|&change| [change - 1, change]);
        let bundled = |minute| i64::from(place.zone.tz().to_offset(timestamp(minute)).seconds()) / 60;
        let same = probes.chain(YEARS.step_by(20 * DAY as usize)).all(|at| place.offset(at) == bundled(at));
        same.then_some(place)
    };
    Zone::names().into_iter().filter_map(agreed).collect()
});

impl Place {
    pub fn named(name: &str) -> &'static Self {
        PLACES.iter().find(|place| place.zone.name() == name).unwrap()
    }

    /// One of the zones whose clocks change, with the odd ones well represented.
    pub fn with_summer_time(rng: &mut Rng) -> &'static Self {
        let odd = "Australia/Lord_Howe Antarctica/Troll America/Santiago America/Nuuk Pacific/Chatham \
                   Africa/Cairo Europe/Dublin America/St_Johns Asia/Beirut Atlantic/Azores";
        match rng.bool() {
            true => Self::named(rng.choice(odd.split_whitespace().collect::<Vec<_>>()).unwrap()),
            false => rng.choice(PLACES.iter().filter(|it| it.changes.len() > 2).collect::<Vec<_>>()).unwrap(),
        }
    }

    pub fn offset(&self, minute: i64) -> i64 {
        let utc = DateTime::from_timestamp(minute * 60, 0).unwrap().naive_utc();
        i64::from(self.tz.offset_from_utc_datetime(&utc).fix().local_minus_utc()) / 60
    }

    /// Each minute of `span` with what the wall clock shows, and the offset before the latest change.
    fn walk(&self, span: &Range<i64>, mut visit: impl FnMut(Tick)) {
        let mut minute = span.start - DAY / 8;
        let mut offset = self.offset(minute);
        let (mut before, mut changed) = (offset, 0);
        while minute < span.end {
            // Clocks change on the quarter hour.
            if minute % 15 == 0 && self.offset(minute) != offset {
                (before, offset, changed) = (offset, self.offset(minute), minute);
            }
            if minute >= span.start {
                let since = minute - changed;
                let skipped = if since < offset - before { Some(minute + before) } else { None };
                visit(Tick {
                    minute,
                    wall: minute + offset,
                    repeated: since < before - offset,
                    skipped,
                    changed,
                });
            }
            minute += 1;
        }
    }
}

struct Tick {
    minute: i64,
    wall: i64,
    repeated: bool,
    /// The time that the clocks skipped and would be showing.
    skipped: Option<i64>,
    changed: i64,
}

/// One cron line, with a bit for each value.
#[derive(Clone, Default)]
struct Line {
    text: String,
    minutes: u64,
    hours: u64,
    dates: u64,
    months: u64,
    weekdays: u64,
    last_date: bool,
    /// A weekday and its place in the month, where 0 is the last.
    counted: Option<(u32, u32)>,
}

impl Line {
    /// Reads the portable subset, and nothing else.
    fn portable(text: &str) -> Self {
        let fields: Vec<_> = text.split(' ').collect();
        assert!(fields.len() == 5 && (fields[2] == "*" || fields[4] == "*"), "{text}");
        let read = |index: usize, low: u32, high: u32| {
            let items = fields[index].split(',').flat_map(|item| {
                let (range, step) = item.split_once('/').map_or((item, 1), |(a, b)| (a, b.parse().unwrap()));
                let (first, last) = range.split_once('-').unwrap_or((range, range));
                let (first, last) =
                    if range == "*" { (low, high) } else { (first.parse().unwrap(), last.parse().unwrap()) };
                assert!(low <= first && first <= last && last <= high, "{text}");
                assert!(step == 1 || first < last && (range != "*" || index < 2), "{text}");
                (first..=last).step_by(step)
            });
            bits(items)
        };
        let (minutes, hours, dates) = (read(0, 0, 59), read(1, 0, 23), read(2, 1, 31));
        let (months, weekdays) = (read(3, 1, 12), read(4, 0, 6));
        Self { text: text.to_owned(), minutes, hours, dates, months, weekdays, ..Self::default() }
    }

    fn random(rng: &mut Rng) -> Self {
        let (minute, minutes) = field(rng, (0, 59), &[0, 0, 15, 30, 30, 45, 59], 1);
        let (hour, hours) = field(rng, (0, 23), &[0, 1, 2, 2, 3, 23], 2);
        let (mut date, mut dates) = field(rng, (1, 31), &[1, 1, 28, 29, 30, 31], 12);
        let (month, months) = field(rng, (1, 12), &[2, 3, 4, 10, 11], 30);
        let (mut weekday, mut weekdays) = field(rng, (0, 6), &[0, 0, 6, 5], 10);
        let (mut last_date, mut counted) = (false, None);
        match rng.u8(..12) {
            0 => (date, dates, last_date) = ("L".to_owned(), 0, true),
            1 if !date.starts_with('*') => (date, last_date) = (date + ",L", true),
            2 | 3 => {
                let (day, place) = (rng.choice([0, 0, 1, 5, 6]).unwrap(), rng.u32(0..=5));
                weekday = if place == 0 { format!("{day}L") } else { format!("{day}#{place}") };
                (weekdays, counted) = (0, Some((day, place)));
            }
            _ => {}
        }
        let text = [minute, hour, date, month, weekday].join(" ");
        Self { text, minutes, hours, dates, months, weekdays, last_date, counted }
    }

    fn has(&self, wall: i64) -> bool {
        if self.minutes >> (wall % 60) & 1 == 0 || self.hours >> (wall / 60 % 24) & 1 == 0 {
            return false;
        }
        let day = DateTime::from_timestamp(wall * 60, 0).unwrap().date_naive();
        let month_ends_within = |days| (day + Days::new(days)).month() != day.month();
        let weekday = day.weekday().num_days_from_sunday();
        let by_date = self.dates >> day.day() & 1 == 1 || self.last_date && month_ends_within(1);
        let place = |place| if place == 0 { month_ends_within(7) } else { day.day().div_ceil(7) == place };
        let by_weekday = self.weekdays >> weekday & 1 == 1
            || self.counted.is_some_and(|(which, nth)| which == weekday && place(nth));
        let on_day = if by_date == by_weekday { by_date } else { !self.starred(2) && !self.starred(4) };
        on_day && self.months >> day.month() & 1 == 1
    }

    fn starred(&self, field: usize) -> bool {
        self.text.split(' ').nth(field).unwrap().starts_with('*')
    }
}

fn bits(values: impl IntoIterator<Item = u32>) -> u64 {
    values.into_iter().fold(0, |all, value| all | 1 << value)
}

/// A field's text and values. It is `*` in `stars` cases against ten, and leans to `awkward` values.
fn field(rng: &mut Rng, (low, high): (u32, u32), awkward: &[u32], stars: u32) -> (String, u64) {
    let mut value = || if rng.bool() { *rng.choice(awkward).unwrap() } else { rng.u32(low..=high) };
    let (a, b, c) = (value(), value(), value());
    let step = rng.usize(2..=high as usize / 2);
    match rng.u32(..10 + stars) {
        0..5 => (a.to_string(), bits([a])),
        5 => (format!("{a},{b},{c}"), bits([a, b, c])),
        6 | 7 if a <= b => (format!("{a}-{b}"), bits(a..=b)),
        6 | 7 => (format!("{a}-{b}"), bits((a..=high).chain(low..=b))),
        8 => (format!("*/{step}"), bits((low..=high).step_by(step))),
        9 => (format!("{}-{}/{step}", a.min(b), a.max(b)), bits((a.min(b)..=a.max(b)).step_by(step))),
        _ => ("*".to_owned(), bits(low..=high)),
    }
}

/// A schedule in a zone, as both readers hold it.
pub struct Case {
    pub timing: Timing,
    pub place: &'static Place,
    lines: Vec<Line>,
}

impl std::fmt::Display for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}` in {}", self.timing.pattern.texts().join(";"), self.timing.zone)
    }
}

impl Case {
    /// Even rounds go through every zone in turn, and odd ones have summer time.
    pub fn random(round: usize, rng: &mut Rng) -> Self {
        let place = if round.is_multiple_of(2) {
            &PLACES[round / 2 * 7919 % PLACES.len()]
        } else {
            Place::with_summer_time(rng)
        };
        loop {
            let lines: Vec<_> =
                (0..rng.choice([1, 1, 1, 2, 3]).unwrap()).map(|_| Line::random(rng)).collect();
            let texts: Vec<_> = lines.iter().map(|line| &line.text).collect();
            match crate::schedule::Schedule::parse(&texts) {
                Ok(schedule) => {
                    return Self { timing: Timing::new(schedule, place.zone.clone()), place, lines };
                }
                Err(faults) => {
                    assert!(faults.iter().all(|(_, it)| it.message.contains("never runs")), "{faults:?}")
                }
            }
        }
    }

    /// Days worth a look: around two clock changes of each zone, a February's end, and a slot.
    pub fn spans(&self, clock: &Place, rng: &mut Rng) -> Vec<Range<i64>> {
        let mut middles = vec![(20_878 + rng.i64(0..27) * 36_525 / 100 + 1) * DAY];
        for changes in [&self.place.changes, &clock.changes].into_iter().filter(|it| it.len() > 3) {
            middles.extend(&changes[rng.usize(..changes.len() - 2)..][..2]);
        }
        let slot = self.timing.after(timestamp(rng.i64(YEARS))).next().map(|slot| slot.as_second() / 60);
        middles.extend(slot.filter(|slot| YEARS.contains(slot)));
        middles.sort_unstable();
        middles.dedup();
        middles.into_iter().map(|middle| middle - 3 * DAY / 2..middle + 3 * DAY / 2).collect()
    }

    /// Whether the wall-clock time, in minutes since 1970, is scheduled.
    pub fn has(&self, wall: i64) -> bool {
        self.lines.iter().any(|line| line.has(wall))
    }

    pub fn slots(&self, span: &Range<i64>) -> Vec<i64> {
        let elapsed = self.lines.iter().fold(0, |all, line| all | line.hours) == bits(0..24);
        let mut slots = Vec::new();
        self.place.walk(span, |tick| {
            let shown = (elapsed || !tick.repeated) && self.has(tick.wall);
            if shown || !elapsed && tick.skipped.is_some_and(|wall| self.has(wall)) {
                slots.push(tick.minute);
            }
        });
        slots
    }
}

/// How a scheduler treats a change of its own clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Daemon {
    /// It fires whenever the wall clock matches.
    Literal,
    /// Debian's: unless minute or hour begins with `*`, a skipped time fires at the jump and a repeated one once.
    Vixie,
}

pub struct WakeUp {
    pub minute: i64,
    /// The time on the scheduler's clock that it stands for.
    pub wall: i64,
    pub expression: String,
}

/// In order, with one for each expression that fires.
pub fn wake_ups(expressions: &[Rule], clock: &Place, daemon: Daemon, span: &Range<i64>) -> Vec<WakeUp> {
    let lines = expressions.iter().map(|expression| Line::portable(&expression.to_string()));
    let lines: Vec<_> =
        lines.map(|it| (daemon == Daemon::Vixie && !it.starred(0) && !it.starred(1), it)).collect();
    let minutes = lines.iter().fold(0, |all, (_, line)| all | line.minutes);
    let mut wake_ups = Vec::new();
    clock.walk(span, |tick| {
        if minutes >> (tick.wall % 60) & 1 == 0 && tick.skipped.is_none() {
            return;
        }
        for (careful, line) in &lines {
            let mut fire =
                |minute, wall| wake_ups.push(WakeUp { minute, wall, expression: line.text.clone() });
            if line.has(tick.wall) && !(*careful && tick.repeated) {
                fire(tick.minute, tick.wall);
            }
            if let Some(wall) = tick.skipped.filter(|&wall| *careful && line.has(wall)) {
                fire(tick.changed, wall);
            }
        }
    });
    wake_ups.sort_by_key(|wake_up| wake_up.minute);
    wake_ups
}
