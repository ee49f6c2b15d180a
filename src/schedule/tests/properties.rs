//! Random schedules in every zone, against the naive reading.

use std::ops::Range;

use super::naive::{Case, DAY, Daemon, PLACES, Place, YEARS, rounds, timestamp, wake_ups};
use crate::schedule::translate::{by_fields, by_window};
use crate::schedule::{
    Schedule, Timing, Translation, Zone, native, native_overlapping, native_single, translate,
    translate_single,
};

fn minutes(slots: impl Iterator<Item = jiff::Timestamp>) -> impl Iterator<Item = i64> {
    slots.map(|slot| slot.as_second() / 60)
}

fn slots_in(timing: &Timing, span: &Range<i64>) -> Vec<i64> {
    minutes(timing.after(timestamp(span.start - 1))).take_while(|slot| span.contains(slot)).collect()
}

#[test]
fn nearly_every_zone_has_a_second_opinion() {
    assert!(PLACES.len() + 25 > Zone::names().len(), "{} of {}", PLACES.len(), Zone::names().len());
}

#[test]
fn slots_are_those_of_the_naive_reading_in_both_directions() {
    for (round, mut rng) in rounds(2 * PLACES.len()) {
        let case = Case::random(round, &mut rng);
        for span in case.spans(Place::named("UTC"), &mut rng) {
            let mut wanted = case.slots(&span);
            assert_eq!(slots_in(&case.timing, &span), wanted, "{case}");
            let earlier = minutes(case.timing.until(timestamp(span.end - 1)));
            wanted.reverse();
            assert_eq!(earlier.take_while(|slot| span.contains(slot)).collect::<Vec<_>>(), wanted, "{case}");
        }
    }
}

fn check(case: &Case, translation: &Translation, clock: &Place, span: &Range<i64>, slots: &[i64]) {
    let daemons = [Daemon::Literal, Daemon::Vixie];
    for &daemon in &daemons[..if clock.changes.is_empty() { 1 } else { 2 }] {
        let woken: Vec<_> =
            wake_ups(&translation.expressions, clock, daemon, span).iter().map(|it| it.minute).collect();
        let context =
            || format!("{case} on {} by {daemon:?}: {}", clock.zone, super::joined(&translation.expressions));
        if let Some(missed) = slots.iter().find(|slot| woken.binary_search(slot).is_err()) {
            panic!("{} misses {}", context(), timestamp(*missed));
        }
        assert!(
            !translation.exact || woken == slots,
            "{} isn't exact near {}",
            context(),
            timestamp(span.start)
        );
    }
}

#[test]
fn a_translation_to_utc_wakes_every_slot_and_nothing_else_if_it_is_exact() {
    let utc = Place::named("UTC");
    for (round, mut rng) in rounds(2 * PLACES.len()) {
        let case = Case::random(round, &mut rng);
        let [single, several] =
            [translate_single, translate].map(|translate| translate(&case.timing, &Zone::utc()).unwrap());
        assert_eq!(single.expressions.len(), 1);
        assert!(several.exact || !single.exact, "{case} is exact as one expression only");
        for span in case.spans(utc, &mut rng) {
            let slots = case.slots(&span);
            check(&case, &single, utc, &span, &slots);
            check(&case, &several, utc, &span, &slots);
        }
    }
}

#[test]
fn the_short_way_to_a_translation_gives_what_the_comparison_does() {
    let mut taken = 0;
    for (round, mut rng) in rounds(4 * PLACES.len()) {
        let case = Case::random(round, &mut rng);
        let clock = if rng.bool() { Zone::utc() } else { PLACES[rng.usize(..PLACES.len())].zone.clone() };
        for single in [true, false] {
            let Some(short) = by_fields(&case.timing, &clock, single) else { continue };
            assert_eq!(
                Ok(short),
                by_window(&case.timing, &clock, single),
                "{case} on {clock}, single: {single}"
            );
            taken += 1;
        }
    }
    assert!(taken > 200, "{taken}");
}

#[test]
fn a_translation_to_a_host_with_summer_time_holds_under_either_kind_of_cron() {
    for (round, mut rng) in rounds(400) {
        let case = Case::random(round, &mut rng);
        let host = if round % 3 == 0 { case.place } else { Place::with_summer_time(&mut rng) };
        let translate = if round % 5 == 0 { translate_single } else { translate };
        let translation = translate(&case.timing, &host.zone).unwrap();
        for span in case.spans(host, &mut rng) {
            check(&case, &translation, host, &span, &case.slots(&span));
        }
    }
}

#[test]
fn an_expression_is_gated_only_if_it_has_a_spare_wake_up() {
    for (round, mut rng) in rounds(300) {
        let case = Case::random(round, &mut rng);
        let translation = translate_single(&case.timing, &Zone::utc()).unwrap();
        if !translation.exact {
            let woken = super::timing(&translation.expressions[0].to_string(), "UTC");
            let [woken, slots] =
                [&woken, &case.timing].map(|it| minutes(it.after(timestamp(YEARS.start - 31 * DAY))));
            let mut pairs = woken.zip(slots).take_while(|(wake_up, _)| *wake_up < YEARS.end + 7 * DAY);
            assert!(pairs.any(|(wake_up, slot)| wake_up != slot), "{case}");
        }
    }
}

/// The spans of the other tests seldom meet what happens in one year of the 28.
#[test]
fn every_slot_of_a_rare_schedule_is_woken_through_all_the_years() {
    let days = [
        "29 2 *",
        "28-31 2,3 *",
        "L 3,10 *",
        "1 1,3,4,11 *",
        "* 3,10 0#5",
        "* 2 6L",
        "*/31 * 0",
        "* 4,11 0#1",
    ];
    for (round, mut rng) in rounds(200) {
        let place = Place::with_summer_time(&mut rng);
        let text = format!("30 {} {}", rng.choice([0, 1, 2, 3, 23]).unwrap(), days[round % days.len()]);
        let timing = super::timing(&text, place.zone.name());
        let slots = slots_in(&timing, &YEARS);
        for translate in [translate_single, translate] {
            let Translation { expressions, exact } = translate(&timing, &Zone::utc()).unwrap();
            let woken = slots_in(&super::timing(&super::joined(&expressions), "UTC"), &YEARS);
            assert!(slots.iter().all(|slot| woken.binary_search(slot).is_ok()), "{text} in {}", place.zone);
            assert!(!exact || woken == slots, "{text} in {}", place.zone);
        }
    }
}

#[test]
fn native_expressions_have_every_wall_clock_time_and_overlap_only_if_asked() {
    let wall = Place::named("UTC");
    for (round, mut rng) in rounds(300) {
        let case = Case::random(round, &mut rng);
        assert!(!native(&case.timing).overlaps(), "{case}");
        let translations =
            [native, native_overlapping, native_single].map(|translate| translate(&case.timing));
        for span in case.spans(wall, &mut rng) {
            let times: Vec<_> = span.clone().filter(|&time| case.has(time)).collect();
            translations.iter().for_each(|translation| check(&case, translation, wall, &span, &times));
        }
    }
}

#[test]
fn a_restated_schedule_has_the_same_slots() {
    let mut restated = 0;
    for (round, mut rng) in rounds(200) {
        let case = Case::random(round, &mut rng);
        let other = if round % 4 < 2 { case.place } else { rng.choice(PLACES.iter()).unwrap() };
        let Some(texts) = case.timing.restate(&other.zone) else {
            assert_ne!(other.zone, case.timing.zone, "{case}");
            continue;
        };
        restated += 1;
        let timing = Timing::new(Schedule::parse(&texts).unwrap(), other.zone.clone());
        for span in case.spans(other, &mut rng) {
            assert_eq!(slots_in(&timing, &span), case.slots(&span), "{case} as {texts:?} in {}", other.zone);
        }
    }
    assert!(restated > 100);
}

#[test]
fn a_caption_is_one_short_line_that_names_the_zone_once() {
    for (round, mut rng) in rounds(600) {
        let case = Case::random(round, &mut rng);
        let clock = if round % 4 < 2 { Zone::utc() } else { Place::with_summer_time(&mut rng).zone.clone() };
        let caption = case.timing.caption_on(&clock);
        assert!(caption.starts_with(&case.timing.caption()) && caption.starts_with(&case.timing.brief()));
        assert!(!caption.contains('\n') && caption.len() < 500, "{caption}");
        assert!(caption.matches(" = ").count() <= 1, "{caption}");
        assert_eq!(caption.matches(" (").count(), usize::from(!case.timing.zone.is_utc()), "{caption}");
        assert!(case.timing.pattern.describe().starts_with(['A', 'E']), "{case}");
    }
}

#[test]
fn no_two_slots_are_closer_than_the_shortest_gap() {
    for (round, mut rng) in rounds(200) {
        let case = Case::random(round, &mut rng);
        let least = case.timing.shortest_gap().as_secs() as i64 / 60;
        for span in case.spans(Place::named("UTC"), &mut rng) {
            assert!(case.slots(&span).windows(2).all(|pair| pair[1] - pair[0] >= least), "{case}");
        }
    }
}

#[test]
fn no_text_makes_the_parser_or_what_follows_it_panic() {
    let pieces: Vec<_> =
        "* * * 0 1 5 7 23 31 59 60 255 256 99999999999999999999 , - / # L l ? : 09:00 24:00 @ every \
                          day last first fifth mon sun feb m h d at weekdays é 월 +1 -1 . 1.5h"
            .split(' ')
            .collect();
    let mut taken = 0;
    for (_, mut rng) in rounds(20_000) {
        let word = |_| {
            (0..rng.choice([1, 1, 1, 2, 3]).unwrap()).map(|_| pieces[rng.usize(..pieces.len())]).collect()
        };
        let mut words: Vec<String> = (0..6).map(word).collect();
        words.iter_mut().filter(|_| rng.u8(..3) == 0).for_each(|word| *word = "*".to_owned());
        words.truncate(rng.choice([1, 2, 2, 3, 5, 5, 6]).unwrap());
        match Schedule::parse(&[words.join(" ")]) {
            Ok(schedule) => {
                let timing = Timing::new(schedule, Zone::parse("Pacific/Chatham").unwrap());
                taken += usize::from(timing.caption_on(&Zone::utc()).contains("Chatham"));
            }
            Err(faults) => {
                assert!(faults.iter().all(|(_, it)| !it.message.is_empty() && !it.help.is_empty()))
            }
        }
    }
    assert!(taken > 50, "{taken}");
}
