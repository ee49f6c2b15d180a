//! Random jobs with calendars, and when they run by a day-by-day reading that shares no code with the real one.

use std::collections::BTreeSet;
use std::ops::Range;

use chrono::{
    DateTime, Datelike, Days, Months, NaiveDate, NaiveDateTime, TimeDelta, TimeZone, Timelike, Utc,
};
use chrono_tz::Tz;
use fastrand::Rng;
use serde_json::{Map, Value, json};

const WEEKDAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

/// Each zone with a day on which its clocks change, if they do.
const ZONES: [(&str, &str); 9] = [
    ("UTC", "2028-02-29"),
    ("Asia/Seoul", "2027-12-31"),
    ("Pacific/Kiritimati", "2027-05-01"),
    ("Pacific/Honolulu", "2027-02-28"),
    ("America/New_York", "2027-03-14"),
    ("America/New_York", "2027-11-07"),
    ("Europe/Berlin", "2027-10-31"),
    ("Europe/Berlin", "2030-03-31"),
    ("Australia/Lord_Howe", "2027-10-03"),
];

#[derive(Clone, Copy)]
enum Kind {
    Daily,
    Weekday(u32),
    Date(u32),
    LastDay,
    Workdays,
    Workday(usize),
    LastWorkday,
    Nearest(u32),
    LastWeekday,
    EveryDays(i64),
    EveryWeeks(i64, u32),
}

pub struct Case {
    pub name: String,
    pub zone: Tz,
    /// The days worth a close look.
    pub span: Range<DateTime<Utc>>,
    lines: Vec<(Kind, u32, u32)>,
    weekend: Vec<u32>,
    days_off: BTreeSet<NaiveDate>,
    workdays: BTreeSet<NaiveDate>,
    on_day_off: &'static str,
    start: NaiveDate,
    end: Option<NaiveDate>,
    except: Option<(NaiveDateTime, NaiveDateTime)>,
}

fn weekday(date: NaiveDate) -> u32 {
    date.weekday().num_days_from_sunday()
}

fn month_of(date: NaiveDate) -> Vec<NaiveDate> {
    let first = date.with_day(1).unwrap();
    first.iter_days().take_while(|day| *day < first + Months::new(1)).collect()
}

/// Seeded. `SCHEDPLAN_TEST_ROUNDS=20` gives twenty times as many. With `at_night`, some times meet clock changes.
pub fn cases(usual: usize, at_night: bool) -> Vec<Case> {
    let times = std::env::var("SCHEDPLAN_TEST_ROUNDS").map_or(1, |times| times.parse().unwrap());
    let all = (0..).map(|seed| Case::random(seed, at_night));
    all.filter(|case| !case.runs(&case.span).is_empty()).take(usual * times).collect()
}

/// A spec whose jobs are the cases. Each prints its name and its interval.
pub fn spec(cases: &[Case], backends: Value) -> String {
    let each =
        |value: fn(&Case) -> Value| Map::from_iter(cases.iter().map(|it| (it.name.clone(), value(it))));
    let (calendars, jobs) = (each(Case::calendar), each(Case::job));
    serde_yaml::to_string(
        &json!({"project": "p", "backends": backends, "calendars": calendars, "jobs": jobs}),
    )
    .unwrap()
}

impl Case {
    fn random(seed: u64, at_night: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (zone, middle) = ZONES[rng.usize(..ZONES.len())];
        let middle: NaiveDate = middle.parse().unwrap();
        let near = |rng: &mut Rng, days: i64| middle + TimeDelta::days(rng.i64(-days..=days));
        let line = |rng: &mut Rng, kind: u64| {
            let date = *rng.choice(&[1, 2, 15, 28, 29, 30, 31, middle.day()]).unwrap();
            let kind = match kind % 11 {
                0 => Kind::Daily,
                1 => Kind::Weekday(rng.u32(..7)),
                2 => Kind::Date(date),
                3 => Kind::LastDay,
                4 => Kind::Workdays,
                5 => Kind::Workday(*rng.choice(&[1, 2, 3, 10]).unwrap()),
                6 => Kind::LastWorkday,
                7 => Kind::Nearest(date),
                8 => Kind::LastWeekday,
                9 => Kind::EveryDays(*rng.choice(&[2, 3, 7, 10]).unwrap()),
                _ => Kind::EveryWeeks(rng.i64(2..4), rng.u32(..7)),
            };
            let hours: &[u32] = if at_night { &[0, 1, 2, 2, 9, 23] } else { &[5, 9, 23] };
            (kind, *rng.choice(hours).unwrap(), *rng.choice(&[0, 30]).unwrap())
        };
        let mut lines = vec![line(&mut rng, seed)];
        if rng.u8(..4) == 0 {
            let kind = rng.u64(..);
            lines.push(line(&mut rng, kind));
        }
        let mut days_off = BTreeSet::new();
        for within in [8, 8, 40, 40, 400, 400] {
            days_off.extend(near(&mut rng, within).iter_days().take(rng.usize(1..5)));
        }
        let workdays = (0..3).map(|_| near(&mut rng, 12)).filter(|day| !days_off.contains(day)).collect();
        let pause = near(&mut rng, 8).and_hms_opt(rng.u32(5..24), 0, 0).unwrap();
        let resume = (pause.date() + Days::new(rng.u64(1..3))).and_hms_opt(9, 0, 0).unwrap();
        let midnight = middle.and_hms_opt(0, 0, 0).unwrap().and_utc();
        Self {
            name: format!("job{seed}"),
            zone: zone.parse().unwrap(),
            span: midnight - Days::new(9)..midnight + Days::new(9),
            lines,
            weekend: rng.choice([vec![0, 6], vec![0, 6], vec![5, 6], vec![0]]).unwrap(),
            days_off,
            workdays,
            on_day_off: rng.choice(["run", "skip", "before", "before", "after", "after"]).unwrap(),
            start: middle - Days::new(rng.u64(4..60)),
            end: (rng.u8(..4) == 0).then(|| middle + Days::new(rng.u64(2..9))),
            except: (rng.u8(..3) == 0).then_some((pause, resume)),
        }
    }

    fn calendar(&self) -> Value {
        let texts = |dates: &BTreeSet<NaiveDate>| Vec::from_iter(dates.iter().map(ToString::to_string));
        let weekend: Vec<_> = self.weekend.iter().map(|day| WEEKDAYS[*day as usize]).collect();
        json!({"weekend": weekend, "days_off": texts(&self.days_off), "workdays": texts(&self.workdays)})
    }

    pub fn job(&self) -> Value {
        let text = |&(kind, hour, minute): &(Kind, u32, u32)| {
            let days = match kind {
                Kind::Nearest(date) => return format!("{minute} {hour} {date}W * *"),
                Kind::Daily => "daily".to_owned(),
                Kind::Weekday(day) => WEEKDAYS[day as usize].to_owned(),
                Kind::Date(date) => format!("day {date}"),
                Kind::LastDay => "last day".to_owned(),
                Kind::Workdays => "workdays".to_owned(),
                Kind::Workday(nth) => {
                    format!("{} workday", ["first", "second", "third"].get(nth - 1).unwrap_or(&"10th"))
                }
                Kind::LastWorkday => "last workday".to_owned(),
                Kind::LastWeekday => "last weekday".to_owned(),
                Kind::EveryDays(days) => format!("every {days} days"),
                Kind::EveryWeeks(weeks, day) => format!("every {weeks} weeks {}", WEEKDAYS[day as usize]),
            };
            format!("{days} {hour:02}:{minute:02}")
        };
        let schedule: Vec<_> = self.lines.iter().map(text).collect();
        let uses_calendar = self.on_day_off != "run" || schedule.iter().any(|text| text.contains("workday"));
        json!({
            "schedule": schedule, "timezone": self.zone.name(), "on_day_off": self.on_day_off,
            "calendar": uses_calendar.then_some(&self.name), "start": self.start.to_string(),
            "end": self.end.map(|end| end.to_string()), "except": self.except.map(|(from, to)| format!("{from}..{to}")),
            "command": "echo ran",
        })
    }

    fn is_workday(&self, date: NaiveDate) -> bool {
        self.workdays.contains(&date)
            || !self.days_off.contains(&date) && !self.weekend.contains(&weekday(date))
    }

    fn names(&self, kind: Kind, date: NaiveDate) -> bool {
        let month = month_of(date);
        let mut workdays = month.iter().filter(|day| self.is_workday(**day));
        let mut weekdays = month.iter().filter(|day| (1..=5).contains(&weekday(**day)));
        let passed = (date - self.start).num_days();
        match kind {
            Kind::Daily => true,
            Kind::Weekday(day) => weekday(date) == day,
            Kind::Date(day) => date.day() == day,
            Kind::LastDay => month.last() == Some(&date),
            Kind::Workdays => self.is_workday(date),
            Kind::Workday(nth) => workdays.nth(nth - 1) == Some(&date),
            Kind::LastWorkday => workdays.next_back() == Some(&date),
            Kind::Nearest(day) => {
                day as usize <= month.len() && weekdays.min_by_key(|it| it.day().abs_diff(day)) == Some(&date)
            }
            Kind::LastWeekday => weekdays.next_back() == Some(&date),
            Kind::EveryDays(days) => passed % days == 0,
            Kind::EveryWeeks(weeks, day) => weekday(date) == day && passed.div_euclid(7) % weeks == 0,
        }
    }

    /// The instants in `span` at which it runs.
    pub fn runs(&self, span: &Range<DateTime<Utc>>) -> Vec<DateTime<Utc>> {
        let (mut runs, margin) = (BTreeSet::new(), Days::new(40));
        let dates = (span.start - margin)
            .date_naive()
            .iter_days()
            .take_while(|it| *it < (span.end + margin).date_naive());
        for named in dates {
            for &(_, hour, minute) in self.lines.iter().filter(|line| self.names(line.0, named)) {
                let date = match self.on_day_off {
                    "before" => named.iter_days().rev().find(|day| self.is_workday(*day)),
                    "after" => named.iter_days().find(|day| self.is_workday(*day)),
                    policy => (policy == "run" || self.is_workday(named)).then_some(named),
                };
                let local =
                    date.filter(|date| *date >= self.start && self.end.is_none_or(|end| *date <= end));
                let local = local.map(|date| date.and_hms_opt(hour, minute, 0).unwrap());
                let local = local.filter(|at| self.except.is_none_or(|(from, to)| !(from..=to).contains(at)));
                // A time that comes twice runs the first time, and one that is skipped at the old offset.
                let first = |at| self.zone.from_local_datetime(&at).earliest();
                let late = TimeDelta::hours(3);
                runs.extend(
                    local.map(|at| first(at).unwrap_or_else(|| first(at - late).unwrap() + late).to_utc()),
                );
            }
        }
        runs.into_iter().filter(|at| span.contains(at)).collect()
    }
}

/// The instants in `span` at which a cron expression of numbers fires on a zone's clock. Its times must be on
/// the half hour.
pub fn wake_ups(expression: &str, zone: Tz, span: &Range<DateTime<Utc>>) -> Vec<DateTime<Utc>> {
    let has = |field: &str, value: u32| {
        field.split(',').any(|item| {
            let (range, step) =
                item.split_once('/').map_or((item, 1), |(range, step)| (range, step.parse().unwrap()));
            let range = range.replace('*', "0-59");
            let (first, last) = range.split_once('-').unwrap_or((&range, &range));
            (first.parse().unwrap()..=last.parse::<u32>().unwrap()).step_by(step).any(|it| it == value)
        })
    };
    let fires = |at: &DateTime<Utc>| {
        let local = at.with_timezone(&zone);
        let values = [local.minute(), local.hour(), local.day(), local.month(), weekday(local.date_naive())];
        expression.split(' ').zip(values).all(|(field, value)| has(field, value))
    };
    let instants = std::iter::successors(Some(span.start), |at| Some(*at + TimeDelta::minutes(30)));
    instants.take_while(|at| span.contains(at)).filter(fires).collect()
}

/// As the commands print an instant in UTC.
pub fn printed(at: &DateTime<Utc>) -> String {
    format!("{}T{}Z", at.date_naive(), at.time())
}
