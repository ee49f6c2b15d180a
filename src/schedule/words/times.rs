//! The grammar of times of day and of intervals.

use super::advice;
use super::term::{Clock, Parsed, Term, joined, joint, list, skip};
use super::token::DayPart;
use super::token::Token::{self, *};
use super::token::Unit::{self, Day, Hour, Minute, Quarter, Second};
use super::token::Vague::CapitalM;
use crate::schedule::sets::Values;

const HALF_DAY: i32 = 12 * 60;

/// `every 15 minutes`, `10분마다`, `every other week` or `hourly`.
pub(super) fn repeat(tokens: &[Token]) -> Parsed<'_, Term> {
    let (count, unit, rest) = match tokens {
        [Every, Each(unit), rest @ ..] | [Each(unit), rest @ ..] => (1, *unit, rest),
        [Every, Other, Unit(unit), rest @ ..] => (2, *unit, rest),
        [Every, Ordinal(n @ 2..), Unit(unit), rest @ ..] => (*n, *unit, rest),
        [Every, Ordinal(2)] => (1, Second, &[][..]),
        [Every, Part(_) | PartBefore(_), ..] => (1, Day, &tokens[1..]),
        [Every, rest @ ..] => length(rest).or_else(|| lone_unit(rest))?,
        _ => match length(tokens) {
            Some((count, unit, [EveryAfter | Every, rest @ ..]))
                if !matches!(rest, [Unit(_) | Number(_), ..]) =>
            {
                (count, unit, rest)
            }
            Some((count, unit, [EveryAfter, rest @ ..])) => (count, unit, rest),
            // `하루에 한 번`, once in a day.
            Some((count, unit, [Number(1), Times, rest @ ..])) => (count, unit, rest),
            _ => match lone_unit(tokens)? {
                (count, unit, [EveryAfter, rest @ ..]) => (count, unit, rest),
                lone @ (_, Unit::Week | Unit::Month | Quarter | Unit::Year, _) => lone,
                _ => return None,
            },
        },
    };
    Some((every(count, unit), skip(rest, EveryAfter)))
}

fn every(count: u32, unit: Unit) -> Term {
    match unit {
        Second => Term::Interval(count.into()),
        Minute => Term::Interval(i64::from(count) * 60),
        Hour => Term::Interval(i64::from(count) * 3600),
        _ => Term::Every(count, unit),
    }
}

fn lone_unit(tokens: &[Token]) -> Option<(u32, Unit, &[Token])> {
    match tokens {
        [Unit(unit), rest @ ..] => Some((1, *unit, rest)),
        _ => None,
    }
}

fn length(tokens: &[Token]) -> Option<(u32, Unit, &[Token])> {
    Some(match tokens {
        [Half, Unit(Hour), rest @ ..] => (30, Minute, rest),
        [Unit(Quarter), Unit(Hour), rest @ ..] => (15, Minute, rest),
        [Number(hours), Unit(Hour) | H, rest @ ..] => {
            let (minutes, rest) = match joint(rest) {
                [Number(minutes), Unit(Minute), rest @ ..] if !matches!(rest, [Past, ..]) => (*minutes, rest),
                [Half, rest @ ..] if !matches!(rest, [Past, ..]) => (30, rest),
                _ => (0, rest),
            };
            (hours.checked_mul(60)?.checked_add(minutes)?, Minute, rest)
        }
        [Number(count), Unit(unit), rest @ ..] => (*count, *unit, rest),
        [Number(count), DateSuffix, rest @ ..] => (*count, Day, rest),
        _ => return None,
    })
}

/// `twice a day`, `once every 5 minutes` or `하루 두 번`.
pub(super) fn times_per(tokens: &[Token]) -> Parsed<'_, Term> {
    let (count, unit, rest) = match tokens {
        [Number(count), Times, Slash | Every, Unit(unit), rest @ ..]
        | [Number(count), Times, Unit(unit) | Each(unit), rest @ ..]
        | [Unit(unit) | Each(unit), Number(count), Times, rest @ ..]
        | [Number(1) | Every, Unit(unit), Number(count), Times, rest @ ..] => (*count, *unit, rest),
        [Number(1), DateSuffix, Number(count), Times, rest @ ..] => (*count, Day, rest),
        _ => return None,
    };
    Some((if count == 1 { every(1, unit) } else { Term::TimesPer(count, unit) }, rest))
}

/// `0, 5 and 10 to 20`.
fn numbers<'a>(tokens: &'a [Token], limit: u32) -> Parsed<'a, Values> {
    let item = |tokens: &'a [Token]| {
        let (first, last, rest) = match *tokens {
            [Number(first), To, Number(last), ref rest @ ..] => (first, last, rest),
            [Number(only), ref rest @ ..] => (only, only, rest),
            _ => return None,
        };
        (first <= last && last < limit).then(|| (Values::span(first as u8, last as u8), rest))
    };
    let (items, rest) = list(tokens, item, joined)?;
    Some((Values::union(items), rest))
}

/// `at :15 and :45`, `15 minutes past the hour` or `at minute 15 of hour 9 to 17`.
pub(super) fn past(tokens: &[Token]) -> Parsed<'_, Term> {
    fn item(tokens: &[Token]) -> Parsed<'_, Values> {
        let (minute, rest) = match skip(tokens, At) {
            [PastHour(minute @ ..60), rest @ ..] => (*minute as u8, rest),
            [On, Unit(Hour), rest @ ..]
            | [Start, Every, Unit(Hour), rest @ ..]
            | [Start, Unit(Hour), rest @ ..] => (0, rest),
            [On, Half, Unit(Hour), rest @ ..] | [Half, Unit(Hour), rest @ ..] | [Half, Past, rest @ ..] => {
                (30, rest)
            }
            [Unit(Quarter), Past, rest @ ..] => (15, rest),
            [Unit(Minute), rest @ ..] => return numbers(rest, 60),
            tokens => match numbers(tokens, 60)? {
                (_, [Unit(Minute), EveryAfter | Every, rest @ ..]) if !matches!(rest, [Unit(Hour), ..]) => {
                    return None;
                }
                (minutes, [Unit(Minute) | Past, rest @ ..]) => return Some((minutes, rest)),
                _ => return None,
            },
        };
        Some((Values::one(minute), rest))
    }
    let (items, rest) = list(tokens, item, joined)?;
    let minutes = Values::union(items);
    let (hours, rest) = match skip(rest, Past) {
        [Every, Unit(Hour), rest @ ..] => (Some(Values::HOURS), rest),
        [Unit(Hour), rest @ ..] => {
            let (hours, rest) = numbers(rest, 24).unwrap_or((Values::HOURS, rest));
            (Some(hours), rest)
        }
        rest => (matches!(skip(tokens, At), [On | Start, ..]).then_some(Values::HOURS), rest),
    };
    Some((Term::Past { minutes, hours }, rest))
}

/// A time of day, and the part of the day that stood before it.
fn clock(tokens: &[Token]) -> Parsed<'_, (Clock, Option<DayPart>)> {
    let (before, tokens) = match tokens {
        [Part(part) | PartBefore(part), rest @ ..] if *part != DayPart::Nightly => {
            (Some(*part), skip(rest, At))
        }
        _ => (None, tokens),
    };
    let (offset, tokens) = match tokens {
        [Half, Past, rest @ ..] => (30, rest),
        [Unit(Quarter), Past, rest @ ..] => (15, rest),
        [Unit(Quarter), To, rest @ ..] => (-15, rest),
        [Number(minutes @ ..60), Unit(Minute), Past, rest @ ..]
        | [Number(minutes @ ..60), Past, rest @ ..] => (*minutes as i32, rest),
        _ => (0, tokens),
    };
    let (mut clock, mut rest) = face(tokens)?;
    if let (None, [Part(part), after @ ..] | [At, Part(part @ DayPart::Night), after @ ..]) =
        (before.filter(|_| matches!(rest, [Part(_), Number(_) | Clock(..), ..])), rest)
    {
        (clock, rest) = (clock.within(*part)?, after);
    }
    clock = before.map_or(Some(clock), |part| clock.within(part))?;
    let minutes = Some(clock.minutes + offset).filter(|minutes| *minutes >= 0)?;
    Some(((Clock { minutes, bare: clock.bare && offset == 0, ..clock }, before), rest))
}

/// The hour and the minute.
fn face(tokens: &[Token]) -> Parsed<'_, Clock> {
    let (hour, minute, fixed, bare, rest) = match *tokens {
        [Number(12) | Token::Clock(12, 0, _), Noon, ref rest @ ..] | [Noon, ref rest @ ..] => {
            (12, 0, true, false, rest)
        }
        [Number(12) | Token::Clock(0 | 12, 0, _), Midnight, ref rest @ ..] | [Midnight, ref rest @ ..] => {
            (0, 0, true, false, rest)
        }
        [Token::Clock(hour, minute, padded), ref rest @ ..] => {
            let rest = if matches!(rest, [OClock | H | Unit(Hour), ..]) { &rest[1..] } else { rest };
            (hour, minute, padded, false, rest)
        }
        [Dotted(hour, minute), OClock | H, ref rest @ ..] => (hour, minute, false, false, rest),
        [Dotted(hour, minute), ref rest @ ..] => (hour, minute, false, true, rest),
        [Number(hour), OClock, Half, ref rest @ ..] => (hour, 30, false, false, rest),
        [Number(hour), OClock, Number(minute), Unit(Minute), ref rest @ ..]
            if !matches!(rest, [EveryAfter, ..]) =>
        {
            (hour, minute, false, false, rest)
        }
        [Number(hour), OClock | H, Number(minute), ref rest @ ..] if !is_counted(rest) => {
            (hour, minute, tokens[1] == H, false, rest)
        }
        [Number(hour), OClock, ref rest @ ..] => (hour, 0, false, false, rest),
        [Number(hour), H, ref rest @ ..] => (hour, 0, true, true, rest),
        [Number(hour), ref rest @ ..]
            if !is_counted(rest) || matches!(rest, [Month(_), Number(_) | Ordinal(_), ..]) =>
        {
            (hour, 0, false, true, rest)
        }
        _ => return None,
    };
    (hour < 30 && minute < 60)
        .then(|| (Clock { minutes: (hour * 60 + minute) as i32, marked: false, fixed, bare }, rest))
}

/// Whether the number before `rest` counts something.
fn is_counted(rest: &[Token]) -> bool {
    matches!(
        rest,
        [
            Unit(Second | Minute | Hour)
                | OClock
                | H
                | DateSuffix
                | MonthSuffix
                | Times
                | Month(_)
                | Vague(CapitalM),
            ..
        ]
    ) || matches!(rest, [Unit(_), after @ ..] if !matches!(after, [Number(_), ..]))
}

/// `from 9am to 5pm`, `9-17시` or `starting at 00:05`.
pub(super) fn window(tokens: &[Token]) -> Parsed<'_, Vec<Term>> {
    let (lead, tokens) = match tokens {
        [lead @ (From | Between), rest @ ..] => (Some(*lead), rest),
        _ => (None, skip(tokens, At)),
    };
    let ((mut first, _), rest) = match tokens {
        &[PastHour(minute @ ..60), ref rest @ ..] if lead.is_some() => {
            ((Clock { minutes: minute as i32, marked: false, fixed: true, bare: false }, None), rest)
        }
        _ => clock(tokens)?,
    };
    let end = match rest {
        [To, rest @ ..] => clock(rest),
        [And, rest @ ..] if lead == Some(Between) => clock(rest),
        _ => None,
    };
    let Some(((mut last, _), rest)) = end else {
        return (lead == Some(From)).then(|| (vec![Term::From(first)], rest));
    };
    // One end may lend the other its half of the day: `9-5pm`.
    let later = |clock: Clock| clock.minutes % HALF_DAY + HALF_DAY;
    let mut terms = Vec::new();
    if first.is_open() && last.marked {
        let distance = |start: &i32| (last.minutes - start - 1).rem_euclid(2 * HALF_DAY);
        first.minutes = [first.minutes % HALF_DAY, later(first)].into_iter().min_by_key(distance)?;
        first.marked = true;
    } else if last.is_open() && last.minutes <= first.minutes && later(last) > first.minutes {
        if !first.marked {
            terms.push(Term::Doubt(advice::open_end(first.minutes, last.minutes)));
        }
        (last.minutes, last.marked) = (later(last), true);
    }
    let bare = first.bare && last.bare && lead.is_none();
    terms.push(Term::Window(Clock { bare, ..first }, Clock { bare, ..last }));
    Some((terms, skip(rest, Until)))
}

/// `at 9 and 17:30`.
pub(super) fn at(tokens: &[Token]) -> Parsed<'_, Vec<Term>> {
    fn between(tokens: &[Token]) -> Option<&[Token]> {
        let rest = skip(skip(joint(tokens), Slash), At);
        let ((next, _), _) = clock(rest).filter(|_| window(rest).is_none())?;
        (rest.len() < tokens.len() || !next.bare).then_some(rest)
    }
    let (mut items, rest) = list(skip(tokens, At), clock, between)?;
    let shown = tokens.first() == Some(&At) || items.last().is_some_and(|(clock, _)| !clock.bare);
    let (mut clocks, mut carried) = (Vec::<Clock>::new(), None);
    for (clock, before) in &mut items {
        // What stands before one time holds for the later ones of that half: `오후 1시, 6시`.
        carried = before.or(carried);
        let within = carried.filter(|_| clock.is_open()).and_then(|part| clock.within(part));
        let within = within.filter(|it| clocks.last().is_some_and(|previous| previous.minutes < it.minutes));
        clocks.push(Clock { bare: clock.bare && !shown, ..within.unwrap_or(*clock) });
    }
    let is_settled = |index: usize| {
        let minutes = clocks[index].minutes;
        minutes >= HALF_DAY
            || clocks[index..]
                .iter()
                .any(|later| (minutes + 1..HALF_DAY + 60).contains(&later.minutes) && !later.is_open())
    };
    let mixed = clocks.iter().any(|clock| clock.marked);
    let open = (0..clocks.len()).find(|&index| mixed && clocks[index].is_open() && !is_settled(index));
    let doubt = open.map(|index| Term::Doubt(advice::open_hour(clocks[index].minutes)));
    Some((doubt.into_iter().chain([Term::At(clocks)]).collect(), rest))
}
