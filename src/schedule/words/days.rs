//! The grammar of days and months.

use super::advice;
use super::term::{Day, Parsed, Term, joined, joint, list, skip};
use super::token::Token::{self, *};
use super::token::Unit::{self, Week};
use crate::model::Fault;
use crate::schedule::cron_fields;
use crate::schedule::dialect::Dialect;
use crate::schedule::field::Field;
use crate::schedule::sets::Values;

pub const WEEKDAYS: Values = Values::span(1, 5);
pub const WEEKENDS: Values = Values(1 | 1 << 6);

/// From `first` to `last` in a cycle of `size` that begins at `low`.
fn cycle(first: u8, last: u8, low: u8, size: u8) -> Values {
    (first..=if last < first { last + size } else { last }).map(|value| (value - low) % size + low).collect()
}

/// One name, or a range of two.
fn named(tokens: &[Token], low: u8, size: u8, name: fn(&[Token]) -> Parsed<'_, u8>) -> Parsed<'_, Values> {
    let (between, tokens) = (tokens.first() == Some(&Between), skip(skip(tokens, Between), From));
    let (first, rest) = name(tokens)?;
    let end = match rest {
        [To, rest @ ..] => name(rest),
        [And, rest @ ..] if between => name(rest),
        _ => None,
    };
    Some(end.map_or((Values::one(first), rest), |(last, rest)| {
        (cycle(first, last, low, size), skip(rest, Until))
    }))
}

fn between_names(tokens: &[Token]) -> Option<&[Token]> {
    Some(skip(joint(tokens), Slash))
}

/// `mon`, `tuesdays and thursdays`, `monday through friday` or `weekends`.
pub(super) fn weekdays(tokens: &[Token]) -> Parsed<'_, Values> {
    fn item(tokens: &[Token]) -> Parsed<'_, Values> {
        match tokens {
            [Weekdays, rest @ ..] => Some((WEEKDAYS, rest)),
            [Weekend, rest @ ..] => Some((WEEKENDS, rest)),
            [From | Between, Weekday(_), next, ..] if !matches!(next, To | And) => None,
            [From | Between, Weekday(_)] => None,
            _ => named(tokens, 0, 7, |tokens| match tokens {
                [Weekday(day), rest @ ..] => Some((*day, rest)),
                _ => None,
            }),
        }
    }
    list(tokens, item, between_names).map(|(sets, rest)| (Values::union(sets), rest))
}

/// `jan`, `june to august` or `1,7월`.
pub(super) fn months(tokens: &[Token]) -> Parsed<'_, Values> {
    fn name(tokens: &[Token]) -> Parsed<'_, u8> {
        match tokens {
            [Month(month), rest @ ..] => Some((*month, rest)),
            [Number(month @ 1..=12), MonthSuffix, rest @ ..] => Some((*month as u8, rest)),
            [Number(month @ 1..=12), rest @ ..] => {
                let suffix = rest.iter().take(24).find(|token| !matches!(token, Number(_) | Comma | To));
                (suffix == Some(&MonthSuffix) && matches!(rest, [Comma | To, ..]))
                    .then_some((*month as u8, rest))
            }
            _ => None,
        }
    }
    let (sets, rest) = list(tokens, |tokens| named(tokens, 1, 12, name), between_names)?;
    // `from march` alone is a start, which a schedule doesn't hold.

    let all = Values::union(sets);
    (all.len() > 1 || !matches!(tokens, [From | Between, ..])).then_some((all, rest))
}

/// `except sundays` or `주말 제외`.
pub(super) fn except(tokens: &[Token]) -> Parsed<'_, Term> {
    let inner = skip(skip(tokens, Except), On);
    let (term, rest) = match (weekdays(inner), months(inner)) {
        (Some((weekdays, rest)), _) => (Term::Except { weekdays, months: Values::NONE }, rest),
        (_, Some((months, rest))) => (Term::Except { weekdays: Values::NONE, months }, rest),
        _ => return None,
    };
    // In `except dec 25` and `except sun and the 1st`, the rest would be taken for days with a run.
    let goes_on = counted(skip(joint(rest), On)).is_some()
        || matches!(joint(rest), [Ordinal(_) | Month(_) | Weekday(_) | Weekdays | Weekend, ..])
        || matches!(rest, [Number(_), after @ ..] if !is_time(after));
    match rest {
        [ExceptAfter, rest @ ..] => Some((term, rest)),
        _ => (tokens.first() == Some(&Except) && !goes_on).then_some((term, rest)),
    }
}

/// Whether the number before `rest` is a time, or counts something.
fn is_time(rest: &[Token]) -> bool {
    match rest {
        [To, Number(_), rest @ ..] => is_time(rest),
        [Part(_) | OClock | H | Noon | Midnight | Past | Times | MonthSuffix, ..] => true,
        _ => matches!(rest, [To, Clock(..), ..] | [Unit(Unit::Minute | Unit::Hour), ..]),
    }
}

/// `1st and 15th`, `1-29/2` or `1일부터 5일까지`, and whether a suffix shows them to be dates.
fn date_list(tokens: &[Token], spaced: bool) -> Parsed<'_, (Result<Values, Fault>, bool)> {
    fn date(tokens: &[Token]) -> Parsed<'_, (u32, bool)> {
        match tokens {
            [Ordinal(_), Weekday(_) | Weekdays | Weekend | Workday | Last, ..] => None,
            [Number(date), DateSuffix, rest @ ..] | [Ordinal(date), rest @ ..] => Some(((*date, true), rest)),
            [Number(date), rest @ ..] if !is_time(rest) => Some(((*date, false), rest)),
            _ => None,
        }
    }
    fn item(tokens: &[Token]) -> Parsed<'_, (String, bool)> {
        let ((first, mut shown), mut rest) = date(skip(tokens, From))?;
        let mut text = first.to_string();
        if let Some(((last, suffixed), after)) = rest.strip_prefix(&[To]).and_then(date) {
            (text, shown, rest) = (format!("{first}-{last}"), suffixed, skip(after, Until));
        } else if tokens.first() == Some(&From) {
            return None;
        }
        if let [Slash, Number(step), after @ ..] = rest {
            (text, rest) = (format!("{text}/{step}"), after);
        }
        Some(((text, shown), rest))
    }
    let between = |tokens| {
        let rest = joined(tokens).or(Some(tokens).filter(|_| spaced))?;
        (!matches!(rest, [From, Number(_), To, Number(_), after @ ..] if after.first() != Some(&DateSuffix)))
            .then_some(rest)
    };
    let (items, rest) = list(tokens, item, between)?;
    let shown = items.last().is_some_and(|(_, shown)| *shown);
    let text = items.into_iter().map(|(text, _)| text).collect::<Vec<_>>().join(",");
    Some(((cron_fields::list(&Dialect::SPEC, Field::Date, &text), shown), rest))
}

/// Days of the month. `after_month` lets plain numbers count, as in `jan 1`.
pub(super) fn dates(tokens: &[Token], after_month: bool) -> Parsed<'_, Term> {
    let ((dates, _), rest) = match tokens {
        [Unit(Unit::Day), rest @ ..] => {
            date_list(rest, !rest.iter().any(|token| matches!(token, Every | Each(_) | EveryAfter)))?
        }
        _ => date_list(tokens, false).filter(|((_, shown), rest)| {
            *shown || after_month && tokens.first() != Some(&From) || matches!(rest, [Month(_), ..])
        })?,
    };
    let rest =
        if matches!(rest, [Unit(Unit::Day), Number(_), ..]) { rest } else { skip(rest, Unit(Unit::Day)) };
    Some((dates.map_or_else(Term::Faulty, |dates| Term::Days(vec![Day::Dates(dates)])), rest))
}

/// `first and third mon`, `last day`, `2nd workday` or `the weekday nearest the 15th`.
pub(super) fn counted(tokens: &[Token]) -> Parsed<'_, Term> {
    fn place(tokens: &[Token]) -> Parsed<'_, i8> {
        match tokens {
            [Ordinal(n @ 1..=31), Last, rest @ ..] => Some((-(*n as i8), rest)),
            // Not the range `25th to last day`.
            [Ordinal(n @ 2..=5), To, Last, rest @ ..] if rest.first() != Some(&Unit(Unit::Day)) => {
                Some((-(*n as i8), rest))
            }
            [Ordinal(n @ 1..=31), rest @ ..] => Some((*n as i8, rest)),
            [Number(n @ 1..=5), Comma, Ordinal(_), ..] => Some((*n as i8, &tokens[1..])),
            [Last, rest @ ..] => Some((-1, rest)),
            _ => None,
        }
    }

    let edge = |edge: &Token| {
        Term::Days(vec![if *edge == End { Day::LastDate } else { Day::Dates(Values::one(1)) }])
    };
    match tokens {
        [Weekdays, Nearest, Ordinal(date @ 1..=31) | Number(date @ 1..=31), rest @ ..]
        | [Nearest, Weekdays, To, Ordinal(date @ 1..=31) | Number(date @ 1..=31), rest @ ..] => {
            return Some((Term::Days(vec![Day::Nearest(*date as u8)]), rest));
        }
        [it @ (Start | End), rest @ ..]
            if skip(rest, Every).first().is_some_and(Token::is_month_or_longer) =>
        {
            return Some((edge(it), rest));
        }
        [Workday, rest @ ..] => return Some((Term::Days(vec![Day::Workdays]), rest)),
        _ => {}
    }
    let (places, rest) = list(tokens, place, |tokens| joined(tokens).or(tokens.strip_prefix(&[Slash])))?;
    let each = |day: &dyn Fn(i8) -> Day| Term::Days(places.iter().map(|&place| day(place)).collect());
    let each_if =
        |fits, day: &dyn Fn(i8) -> Day| if fits { each(day) } else { Term::Faulty(advice::no_such_place()) };
    let is_repeated = (1..places.len()).any(|index| places[..index].contains(&places[index]));
    let (term, rest) = match rest {
        [Workday, rest @ ..] => (each(&Day::CountedWorkday), rest),
        [Weekdays, rest @ ..] => (each(&Day::CountedWeekday), rest),
        [Weekday(_), ..] | [Unit(Week), Weekday(_), ..] => {
            let (days, rest) = weekdays(skip(rest, Unit(Week)))?;
            let fits = places.iter().all(|place| matches!(place, -1 | 1..=5));
            (each_if(fits, &|place| Day::Counted(place, days)), rest)
        }
        // `last` alone is the last day only before its month: `1st and last of the month`.
        _ if places.iter().any(|place| *place < 0) => {
            let of_month = skip(rest, Every)
                .first()
                .is_some_and(|token| token.is_month_or_longer() || matches!(token, Month(_)));
            let rest = rest.strip_prefix(&[Unit(Unit::Day)]).or(of_month.then_some(rest))?;
            let date =
                |place: i8| if place < 0 { Day::LastDate } else { Day::Dates(Values::one(place as u8)) };
            (each_if(places.iter().all(|place| *place >= -1), &date), rest)
        }
        _ => return None,
    };
    Some((if is_repeated { Term::Unknown } else { term }, rest))
}
