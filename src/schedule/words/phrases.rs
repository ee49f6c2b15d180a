//! Reads a text from left to right, as the terms that it holds and the words that are none.

use std::ops::Range;

use super::lexer;
use super::term::{Day, Parsed, Term, skip};
use super::token::Token::{self, *};
use super::token::Unit::{self, Quarter, Year};
use super::{advice, days, times};
use crate::schedule::sets::Values;

/// The terms of a [normalised](lexer::normalise) text, each with its bytes.
pub fn terms(text: &str) -> Vec<(Term, Range<usize>)> {
    let (tokens, spans) = lexer::tokens(text);
    let names_month = tokens.iter().any(|it| it.is_month_or_longer() || matches!(it, Month(_) | MonthSuffix));
    let (mut all, mut rest) = (Vec::<(Term, Range<usize>)>::new(), &tokens[..]);
    while !rest.is_empty() {
        let previous = all.last().map(|(term, _)| term);
        let (terms, after) = next(rest, previous, names_month).unwrap_or((vec![Term::Unknown], &rest[1..]));
        let (first, end) = (tokens.len() - rest.len(), tokens.len() - after.len());
        all.extend(terms.into_iter().map(|term| (term, spans[first].start..spans[end - 1].end)));
        rest = after;
    }
    all
}

/// What the first tokens say. It takes one of them at least.
fn next<'a>(tokens: &'a [Token], previous: Option<&Term>, names_month: bool) -> Parsed<'a, Vec<Term>> {
    let one = |parsed: Parsed<'a, Term>| parsed.map(|(term, rest)| (vec![term], rest));
    let is_date = names_month
        && matches!(
            tokens,
            [Every, Ordinal(_), Unit(Unit::Day), ..] | [Number(_), DateSuffix, EveryAfter, ..]
        );
    let after_month = matches!(previous, Some(Term::Months(_)));
    let is_clock = || {
        times::at(tokens).is_some_and(|(_, rest)| {
            tokens[..tokens.len() - rest.len()].contains(&Past)
                || matches!(skip(tokens, At), [Unit(Quarter), To, ..])
        })
    };
    None.or_else(|| two_readings(tokens, names_month))
        .or_else(|| is_clock().then(|| times::at(tokens)).flatten())
        .or_else(|| one(times::times_per(tokens)))
        .or_else(|| one(times::past(tokens).filter(|_| matches!(tokens, [Unit(Quarter), Past, ..]))))
        .or_else(|| one(times::repeat(tokens).filter(|_| !is_date)))
        .or_else(|| one(days::except(tokens)))
        .or_else(|| one(days::counted(tokens)))
        .or_else(|| {
            one(days::weekdays(tokens).map(|(days, rest)| (Term::Days(vec![Day::Weekdays(days)]), rest)))
        })
        .or_else(|| one(days::months(tokens).map(|(months, rest)| (Term::Months(months), rest))))
        .or_else(|| one(days::dates(tokens, after_month)))
        .or_else(|| one(times::past(tokens)))
        .or_else(|| times::window(tokens))
        .or_else(|| times::at(tokens))
        .or_else(|| small_word(tokens, previous))
}

/// Phrases that begin with `every`, and mean more than their parts or have two readings.
fn two_readings(tokens: &[Token], names_month: bool) -> Parsed<'_, Vec<Term>> {
    let doubt = |fault| Some((vec![Term::Doubt(fault)], &tokens[1..]));
    match *tokens {
        [Every, Other, Weekday(_) | Weekend, ..] => Some((vec![Term::Every(2, Unit::Week)], &tokens[2..])),
        [Every, Number(count), Weekday(_), ..] => Some((vec![Term::Every(count, Unit::Week)], &tokens[2..])),
        [Every, Ordinal(2), Weekday(day), ..] if !names_month => doubt(advice::every_second(day)),
        [Every, Ordinal(2..), Workday, ..] if !names_month => doubt(advice::every_nth_workday()),
        [Every, Clock(hour, minute, _), ref rest @ ..] if !matches!(skip(rest, Comma), [Clock(..), ..]) => {
            doubt(advice::every_clock(hour, minute))
        }
        [Every, Number(count), Vague(super::token::Vague::CapitalM), ref rest @ ..] => {
            Some((vec![Term::Doubt(advice::capital_m(count)), Term::Interval(i64::from(count) * 60)], rest))
        }
        [Every, Unit(Unit::Day), Number(number), ..] => {
            let (_, rest) = days::dates(&tokens[1..], false)?;
            match rest {
                [At, Clock(..), ..] => Some((Vec::new(), &tokens[1..])),
                [Clock(..), ..] | [Comma, Clock(..), ..] => doubt(advice::every_day_number(number)),
                _ => None,
            }
        }
        _ => None,
    }
}

fn small_word<'a>(tokens: &'a [Token], previous: Option<&Term>) -> Parsed<'a, Vec<Term>> {
    let term = match (tokens, previous) {
        ([On, rest @ ..], _) if matches!(rest, [Number(_), ..]) => {
            return Some(
                days::dates(rest, true).map_or((Vec::new(), rest), |(term, rest)| (vec![term], rest)),
            );
        }
        // `once every hour`.
        ([Number(1), Times, rest @ ..], _) if previous.is_some() || matches!(rest, [Every, ..]) => {
            return Some((Vec::new(), rest));
        }
        // Without its unit, `every 5` must not leave a number to be taken for a time.
        ([Every, Number(_), rest @ ..], _)
            if !matches!(rest, [DateSuffix | MonthSuffix | OClock | Month(_), ..]) =>
        {
            return None;
        }
        ([On | At | Every, _, ..] | [EveryAfter, ..], _) => return Some((Vec::new(), &tokens[1..])),
        ([End, ..], Some(Term::Every(_, Unit::Month | Quarter | Year))) => Term::Days(vec![Day::LastDate]),
        ([Start, ..], Some(Term::Every(_, Unit::Month | Quarter | Year))) => {
            Term::Days(vec![Day::Dates(Values::one(1))])
        }
        ([Unit(Unit::Day), ..], None | Some(Term::Interval(_) | Term::Past { .. })) => {
            Term::Every(1, Unit::Day)
        }
        ([Part(part) | PartBefore(part), ..], _) => Term::Part(*part),
        ([And, ..], _) => Term::And,
        ([Comma, ..], _) => Term::Comma,
        ([Stop, ..], _) => Term::Stop,
        ([If, ..], _) => Term::If,
        ([Vague(word), ..], _) => Term::Faulty(advice::vague(*word)),
        ([Clock(hour, minute, _), ..], _) => Term::Faulty(advice::no_time(&format!("{hour}:{minute:02}"))),
        _ => return None,
    };
    Some((vec![term], &tokens[1..]))
}
