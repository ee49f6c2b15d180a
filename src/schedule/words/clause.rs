//! Cuts the terms of a text into clauses, each of which has its own days and times.

use super::term::Term;
use super::token::Unit;
use super::when::when;
use super::which::which;
use super::{advice, print};
use crate::model::Fault;
use crate::schedule::days::Days;
use crate::schedule::rule::Part;
use crate::schedule::sets::Times;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Days,
    Times,
}

fn kind(term: &Term) -> Option<Kind> {
    match term {
        Term::Days(_) | Term::Months(_) | Term::Every(..) | Term::Except { .. } => Some(Kind::Days),
        Term::At(_) | Term::Window(..) | Term::From(_) | Term::Past { .. } | Term::Interval(_) => {
            Some(Kind::Times)
        }
        _ => None,
    }
}

fn names_days(term: &Term) -> bool {
    matches!(term, Term::Days(_) | Term::Every(_, Unit::Day) | Term::Every(2.., Unit::Week))
}

fn names_times(term: &Term) -> bool {
    matches!(term, Term::At(_) | Term::Interval(_) | Term::Past { hours: Some(_), .. })
}

/// Where the first clause ends, if another follows: `mon 9am, fri 10am`.
fn first_end(terms: &[Term]) -> Option<usize> {
    let first = |is: fn(&Term) -> bool| terms.iter().position(is);
    let last = |is: fn(&Term) -> bool| terms.iter().rposition(is);
    let whole_before = first(names_days)?.max(first(names_times)?) + 1;
    let whole_after = last(names_days)?.min(last(names_times)?);
    // Clauses are alike in their order, so the next begins with the kind of term that this one does.
    let opening = terms.iter().find_map(kind);
    let mut ends = (whole_before..=whole_after).filter(|&end| kind(&terms[end]).is_some());
    let is_joined = |end: &usize| matches!(terms[end - 1], Term::And | Term::Comma);
    let turns =
        |end: &usize| kind(&terms[*end]) == opening && terms[..*end].iter().rev().find_map(kind) != opening;
    let only_joined = || {
        let mut joined = ends.clone().filter(is_joined);
        joined.next().filter(|_| joined.next().is_none())
    };
    ends.clone().filter(turns).find(is_joined).or_else(only_joined).or_else(|| ends.find(turns))
}

/// The parts of a text all of whose words are terms.
pub(super) fn parts(terms: &[Term]) -> Result<Vec<Part>, Fault> {
    let mut parts = Vec::new();
    for mut rest in terms.split(|term| *term == Term::Stop).filter(|terms| !terms.is_empty()) {
        while let Some(end) = first_end(rest) {
            parts.extend(clause(&rest[..end])?);
            rest = &rest[end..];
        }
        parts.extend(clause(rest)?);
    }
    Ok(parts)
}

fn clause(terms: &[Term]) -> Result<Vec<Part>, Fault> {
    let mut turns: Vec<_> =
        terms.iter().filter(|term| matches!(term, Term::Days(_) | Term::At(_))).filter_map(kind).collect();
    turns.dedup();
    if turns.len() > 2 {
        let help = "give each choice of days its times, with `;` between them: `mon 09:00; fri 10:00`";
        return Err(Fault::new("it isn't clear which times go with which days", help));
    }
    let (when, days) = (when(terms)?, which(terms)?);
    for term in terms {
        if let Term::TimesPer(count, unit) = *term {
            let listed = |days: &Days| match unit {
                Unit::Hour => count as usize,
                Unit::Day => when.as_ref().map_or(0, |when| when.times.len()),
                Unit::Week => days.weekdays.len(),
                Unit::Month if days.counts_weekdays() => {
                    days.nth_weekdays.iter().map(|it| it.len()).sum::<usize>() + days.last_weekdays.len()
                }
                Unit::Month => days.dates.len() + usize::from(days.last_date),
                Unit::Year => days.months.len() * (days.dates.len() + usize::from(days.last_date)),
                _ => 0,
            };
            if days.iter().map(listed).sum::<usize>() != count as usize {
                return Err(advice::times_per(count, unit));
            }
        }
    }
    let times: Times = match when {
        Some(when) if when.passes_midnight && days != [Days::EVERY] => return Err(advice::past_midnight()),
        Some(when) => when.times,
        // As cron's `@daily` and `@monthly` do.
        None if terms.iter().any(|term| matches!(term, Term::Every(..))) => [0].into_iter().collect(),
        None => {
            let days = days.first().map(print::days).unwrap_or_default().to_lowercase();
            let help = format!("add one, as in `{days} 09:00`, or write an interval, as in `every 15m`");
            return Err(Fault::new("the schedule has no time of day", help));
        }
    };
    Ok(days.into_iter().map(|days| Part { days, times }).collect())
}
