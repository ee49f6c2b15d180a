//! Schedules in words: `mon-fri 9am`, `every 15m` and `평일 오후 6시`.
//!
//! The lexicon turns each language's words into the same tokens. `times` and `days` read those as terms,
//! which may stand in any order, and `when` and `which` put the terms of a clause together.

mod advice;
mod clause;
mod days;
mod lexer;
mod lexicon;
mod phrases;
pub mod print;
mod term;
mod times;
mod token;
mod when;
mod which;

use std::ops::Range;

use jiff::SignedDuration;

pub use days::{WEEKDAYS, WEEKENDS};
pub use lexer::normalise;
pub use phrases::terms;
pub use term::{Clock, Day, Term};
pub use token::Unit;
pub use which::which;

use super::days::{MONTH_NAMES, WEEKDAY_NAMES};
use super::reading::{Assumption, Reading};
use super::rule::Rule;
use super::zone::Zone;
use crate::model::Fault;

pub(super) fn parse(text: &str) -> Result<Reading, Fault> {
    let text = normalise(text);
    by_grammar(&text).or_else(|fault| read(&[Term::Interval(duration(&text).ok_or(fault)?)]))
}

fn by_grammar(text: &str) -> Result<Reading, Fault> {
    let (mut terms, mut assumptions) = (terms(text), Vec::new());
    if let Some(index) = terms.iter().position(|(term, _)| *term == Term::Unknown) {
        let word = terms[index].1.clone();
        let first = text[word.start..].split([' ', ')', ',']).next().unwrap_or_default();
        if !is_zone(first) {
            return Err(unknown(text, &terms, word));
        }
        if terms[index..]
            .iter()
            .all(|(term, _)| !matches!(term, Term::At(_) | Term::Days(_) | Term::Every(..)))
            || text.contains(" = ")
            || first.contains(['+', '-'])
        {
            assumptions.push(Assumption::Zone(text[word.start..].to_owned()));
            terms.truncate(index);
        } else {
            let help = "leave it out, and give the zone in `timezone`";
            return Err(Fault::new(format!("the schedule names a zone, `{first}`"), help));
        }
    }
    let mut reading = read(&terms.into_iter().map(|(term, _)| term).collect::<Vec<_>>())?;
    reading.assumptions.extend(assumptions);
    Ok(reading)
}

fn read(terms: &[Term]) -> Result<Reading, Fault> {
    let mut reading = Reading::default();
    for term in terms {
        match term {
            Term::Faulty(fault) => return Err(fault.clone()),
            Term::Unknown => return Err(Fault::new("this is no schedule", advice::FORMS)),
            Term::Doubt(fault) => reading.doubt = reading.doubt.or(Some(fault.clone())),
            Term::Every(count @ 2.., Unit::Month) => {
                reading.assumptions.push(Assumption::Months(which::every_months(*count)))
            }
            _ => {}
        }
    }
    let parts = clause::parts(terms).map_err(|fault| reading.doubt.clone().unwrap_or(fault))?;
    if parts.is_empty() {
        return Err(Fault::new("the schedule has no time of day", advice::FORMS));
    }
    reading.rules = parts.iter().flat_map(|part| Rule::factor(part.days, &part.times)).collect();
    Ok(reading)
}

/// The seconds of `every 1.5h` and `every PT15M`, which are written as the spec's other durations are.
fn duration(text: &str) -> Option<i64> {
    let text = text.to_ascii_lowercase().replace(',', " ");
    let length: SignedDuration =
        text.strip_prefix("every ").filter(|it| !it.contains(':'))?.trim().parse().ok()?;
    (length.is_positive() && length.subsec_nanos() == 0).then(|| length.as_secs())
}

fn is_zone(word: &str) -> bool {
    let is_abbreviation = word.split(['/', '+', '-']).next().is_some_and(|first| {
        (2..=5).contains(&first.len())
            && first.bytes().all(|byte| byte.is_ascii_alphabetic())
            && first.ends_with(|it: char| it.is_ascii_uppercase())
    });
    is_abbreviation
        || word.starts_with("한국")
        || Zone::named(word).is_some()
        || ["kst", "jst"].contains(&word)
}

/// Names the first word that isn't understood, and offers the text with such words mended or left out.
fn unknown(text: &str, terms: &[(Term, Range<usize>)], first: Range<usize>) -> Fault {
    const MOST_MENDED: usize = 3;
    let word = &text[first];
    if let Some((Term::Faulty(fault), _)) = terms.iter().find(|(term, _)| matches!(term, Term::Faulty(_))) {
        return fault.clone();
    }
    let spans: Vec<_> =
        terms.iter().filter(|(term, _)| *term == Term::Unknown).map(|(_, span)| span.clone()).collect();
    let works = |mend: fn(&str) -> String| {
        let mut text = text.to_owned();
        spans.iter().rev().for_each(|span| text.replace_range(span.clone(), &mend(&text[span.clone()])));
        let text = normalise(&text);
        let terms: Vec<_> = self::terms(&text).into_iter().map(|(term, _)| term).collect();
        read(&terms).is_ok_and(|reading| reading.doubt.is_none()).then_some(text)
    };
    let is_word = |span: &Range<usize>| !text[span.clone()].contains(|letter: char| letter.is_ascii_digit());
    let mendable = spans.len() <= MOST_MENDED
        && spans.iter().all(is_word)
        && spans.windows(2).all(|pair| pair[0].end <= pair[1].start);
    let help = match mendable.then(|| works(nearest).or_else(|| works(|_| String::new()))).flatten() {
        Some(text) => format!("the nearest form that works is `{text}`"),
        None if word.contains(':') => return advice::no_time(word),
        None => advice::FORMS.to_owned(),
    };
    Fault::new(format!("`{}` is not understood in this schedule", word.escape_debug()), help)
}

/// The word of the grammar that `word` is a slip for, or nothing.
fn nearest(word: &str) -> String {
    let word = word.to_lowercase();
    let names = WEEKDAY_NAMES.iter().chain(&MONTH_NAMES).map(|name| name.to_lowercase());
    let known = names.chain(lexicon::WORDS.keys().map(|&word| word.to_owned()));
    let most = if word.chars().count() > 5 { 2 } else { 1 };
    let scored =
        known.map(|known| (strsim::damerau_levenshtein(&word, &known), !known.starts_with(&word), known));
    scored
        .filter(|(distance, _, known)| *distance <= most && known.chars().count() > 2)
        .min()
        .map(|(.., known)| known)
        .unwrap_or_default()
}
