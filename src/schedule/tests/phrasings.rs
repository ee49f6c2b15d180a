//! Schedules as people type them, and as schedplan prints them.

use std::collections::BTreeMap;

use super::{joined, timing};
use crate::schedule::pick::Pick;
use crate::schedule::timetable::Table;
use crate::schedule::{Days, Part, Schedule, Start, Times, Timing, Values, Zone};

/// The times on each day of each kind of month, for each pick that takes more than the month to settle.
fn meaning(schedule: &Schedule) -> BTreeMap<String, Vec<(Times, [u32; 91])>> {
    let mut tables = BTreeMap::<String, Table<91>>::new();
    for part in schedule.parts() {
        let pick = Some(part.days.pick).filter(|pick| pick.needs_calendar() || pick.needs_start());
        tables.entry(format!("{pick:?}")).or_default().add(part.times, &part.days.by_kind());
    }
    tables.into_iter().map(|(pick, table)| (pick, table.into_rows())).collect()
}

#[test]
fn each_phrasing_is_read_as_meant_or_refused_with_a_way_on() {
    let mut wrong = Vec::new();
    for line in
        include_str!("phrasings.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        let (text, wanted) = line.split_once(" = ").or(line.split_once(" ! ")).unwrap();
        let read = Schedule::parse(&[text]).map_err(|faults| faults[0].1.to_string());
        let is_right = match &read {
            Ok(read) => line.contains(" = ") && meaning(read) == meaning(&timing(wanted, "UTC").pattern),
            Err(fault) => line.contains(" ! ") && wanted.split(" | ").all(|part| fault.contains(part)),
        };
        wrong.extend(
            (!is_right).then(|| format!("{line}\n  got {}", read.map_or_else(|it| it, |it| it.describe()))),
        );
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn words_and_w_give_their_picks() {
    for (text, picks) in [
        ("workdays 09:00", &[Pick::Workdays][..]),
        ("first,3rd,last workday 09:00", &[Pick::Workday(1), Pick::Workday(3), Pick::LastWorkday]),
        ("0 9 1,15W,LW * *", &[Pick::All, Pick::NearestWeekday(15), Pick::LastWeekday]),
        ("every 2 weeks mon 08:00", &[Pick::EveryWeeks(2)]),
        ("every 3 weeks 08:00", &[Pick::EveryDays(21)]),
        ("every 10 days", &[Pick::EveryDays(10)]),
    ] {
        let read: Vec<_> = timing(text, "UTC").pattern.rules().iter().map(|rule| rule.days.pick).collect();
        assert_eq!(read, picks, "{text}");
    }
    assert!(timing("day 13 fri 09:00", "UTC").pattern.rules()[0].needs_both_day_fields());
}

#[test]
fn a_stored_guess_keeps_the_reading_that_it_had() {
    for (text, had) in [
        ("0 0 12 ? * 2", "0 12 * * 2"),
        ("0 0 12 ? * */2", "0 12 * * 0,2,4,6"),
        ("every 6M", "*/6 * * * *"),
        ("every 1:30", "30 1 * * *"),
        ("every second mon 09:00", "0 9 * * 1#2"),
        ("every day 15 09:00", "0 9 15 * *"),
    ] {
        assert!(Schedule::parse(&[text]).is_err(), "{text}");
        let stored: Schedule = serde_json::from_value(serde_json::json!([text])).unwrap();
        assert_eq!(joined(stored.rules()), had);
    }
}

#[test]
fn words_must_agree_with_the_zone_and_the_start() {
    let faults = |timing: &Timing| joined(timing.contradictions().map(|(_, fault)| fault.message));
    assert_eq!(faults(&timing("mon 9am EST", "America/New_York")), "");
    assert_eq!(
        faults(&timing("mon 9am UTC", "KST")),
        "the schedule ends in `UTC`, and the job's zone is Asia/Seoul"
    );
    assert!(faults(&timing("Mon 08:00 KST (Asia/Seoul) = Mon 23:00 UTC", "KST")).contains("ends in"));
    let mut half_yearly = timing("every 6 months", "UTC");
    for (start, agrees) in [("2027-07-01", true), ("2027-02-01", false)] {
        half_yearly.filter.start = Some(Start::parse(start).unwrap());
        assert_eq!(faults(&half_yearly).is_empty(), agrees);
    }
}

fn some(rng: &mut fastrand::Rng, low: u8, high: u8) -> Values {
    let first = rng.u8(low..=high);
    match rng.u8(..5) {
        0 => (first..=rng.u8(first..=high)).collect(),
        1 => (first.min(low + 4)..=high).step_by(rng.usize(2..=15)).collect(),
        2 => (first..first + 6).map(|value| (value - low) % (high - low + 1) + low).collect(),
        _ => (0..rng.u8(1..=3)).map(|_| rng.u8(low..=high)).collect(),
    }
}

fn any_part(rng: &mut fastrand::Rng) -> Part {
    let mut field = |low, high, odds: u8| {
        if rng.u8(..odds) == 0 { Values::span(low, high) } else { some(rng, low, high) }
    };
    let times = Times::product(field(0, 59, 12), field(0, 23, 4));
    let mut days = Days::EVERY;
    if rng.u8(..4) == 0 {
        days.months = some(rng, 1, 12);
    }
    let choice = rng.u8(..12);
    if matches!(choice, 0..=2) {
        (days.dates, days.last_date) = (some(rng, 1, 31), rng.u8(..4) == 0);
    }
    if matches!(choice, 2..=6) {
        days.weekdays = some(rng, 0, 6);
    }
    let count = rng.u8(2..=20);
    match choice {
        4 => {
            (days.nth_weekdays[rng.usize(..5)], days.last_weekdays) =
                (some(rng, 0, 6), Values::one(rng.u8(..7)))
        }
        5 => days.pick = Pick::EveryWeeks(count.into()),
        6 | 7 => days.pick = rng.choice([Pick::Workdays, Pick::EveryDays(count.into())]).unwrap(),
        8 => days.pick = rng.choice([Pick::Workday(count - 1), Pick::LastWorkday]).unwrap(),
        9 => days.pick = rng.choice([Pick::NearestWeekday(count - 1), Pick::LastWeekday]).unwrap(),
        _ => {}
    }
    Part { days: days.tidied(), times }
}

#[test]
fn what_is_printed_can_be_typed_back() {
    let mut rng = fastrand::Rng::with_seed(13);
    let (mut wrong, mut summed_up) = (Vec::new(), 0);
    for round in 0..300 {
        let parts: Vec<_> =
            (0..rng.u8(1..=2)).map(|_| any_part(&mut rng)).filter(|part| !part.days.never()).collect();
        let zone =
            Zone::parse(rng.choice(["UTC", "KST", "America/New_York", "Asia/Kathmandu"]).unwrap()).unwrap();
        let timing = Timing::new(Schedule::of_parts(parts.iter().copied()), zone.clone());
        let sentence = timing.pattern.describe();
        let brief = timing.brief();
        let caption = if round % 10 == 0 { timing.caption_on(&Zone::utc()) } else { brief.clone() };
        let printed = [format!("{sentence}, {zone} time."), caption];
        for text in printed.iter().filter(|_| !parts.is_empty()) {
            let read = Schedule::parse(&[text]).map(|read| Timing::new(read, zone.clone()));
            if brief.contains(" more") && !text.ends_with("time.") {
                summed_up += usize::from(read.is_err());
                continue;
            }
            match read {
                Ok(read)
                    if meaning(&read.pattern) == meaning(&timing.pattern)
                        && read.contradictions().count() == 0 => {}
                other => wrong.push(format!("{text}\n  got {:?}", other.map(|it| it.brief()))),
            }
        }
    }
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong[..wrong.len().min(25)].join("\n"));
    assert!(summed_up < 10, "{summed_up}");
}

#[test]
fn no_run_of_words_makes_the_grammar_panic() {
    let mut rng = fastrand::Rng::with_seed(7);
    let words: Vec<_> =
        include_str!("phrasings.txt").split_whitespace().chain(["4294967295", "0", ":", "."]).collect();
    for _ in 0..3000 {
        let text: Vec<_> = (0..rng.u8(1..7)).map(|_| *rng.choice(&words).unwrap()).collect();
        let text = text.join(rng.choice([" ", " ", ""]).unwrap());
        if let Ok(read) = Schedule::parse(&[&text]) {
            assert!(read.parts().iter().any(|part| !part.times.is_empty()), "{text}");
        }
    }
}
