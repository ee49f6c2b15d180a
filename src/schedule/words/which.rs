//! Puts the terms of one clause together into days.

use super::advice;
use super::term::{Day, Term};
use super::token::Unit;
use crate::model::Fault;
use crate::schedule::days::Days;
use crate::schedule::pick::Pick;
use crate::schedule::sets::Values;

/// The days of a clause: a day that any of them has counts.
pub fn which(terms: &[Term]) -> Result<Vec<Days>, Fault> {
    let repeat = repeat(terms)?;
    let mut all = Vec::new();
    let groups = groups(terms);
    for group in &groups {
        let months = group.iter().fold(Values::NONE, |all, term| match term {
            Term::Months(months) => all | *months,
            _ => all,
        });
        if groups.len() > 1 && (months.is_empty() || !group.iter().any(|term| matches!(term, Term::Days(_))))
        {
            return Err(unclear());
        }
        let months = Some(months).filter(|months| !months.is_empty());
        for days in chosen(group)? {
            merge(&mut all, repeated(days, months, repeat, terms)?);
        }
    }
    for term in terms {
        if let Term::Except { weekdays, months } = term {
            for days in &mut all {
                days.months.0 &= !months.0;
                for set in days.nth_weekdays.iter_mut().chain([&mut days.weekdays, &mut days.last_weekdays]) {
                    set.0 &= !weekdays.0;
                }
            }
        }
    }
    Ok(all.into_iter().map(Days::tidied).collect())
}

fn unclear() -> Fault {
    Fault::new(
        "the days can be put together in more than one way",
        "write `fri and the 13th` for either, or `fri the 13th` for both at once; join longer choices with `;`",
    )
}

/// How often the days come round. `daily` says the least, and gives way: `every day of the month`.
fn repeat(terms: &[Term]) -> Result<Option<(u32, Unit)>, Fault> {
    let mut all: Vec<(u32, Unit)> = Vec::new();
    for term in terms {
        match *term {
            Term::Every(0, _) => return Err(advice::uneven(0)),
            Term::Every(count, unit) if !all.contains(&(count, unit)) => all.push((count, unit)),
            _ => {}
        }
    }
    all.sort_by_key(|&(count, unit)| (unit, count));
    match all[..] {
        [] => Ok(None),
        [only] | [only @ (1, Unit::Day), (1, Unit::Week | Unit::Month | Unit::Year)] => Ok(Some(only)),
        [(1, Unit::Month), wider @ (2.., Unit::Month)] | [(1, Unit::Week), wider @ (2.., Unit::Week)] => {
            Ok(Some(wider))
        }
        _ => Err(Fault::new("the schedule says in two ways how often it runs", advice::FORMS)),
    }
}

/// Days with their months: `jan 1 and jul 15` is two groups.
fn groups(terms: &[Term]) -> Vec<&[Term]> {
    let (mut groups, mut start, mut kinds) = (Vec::new(), 0, Vec::new());
    for (index, term) in terms.iter().enumerate() {
        let is_month = matches!(term, Term::Months(_));
        if (is_month || matches!(term, Term::Days(_))) && kinds.last() != Some(&is_month) {
            let follows_joint = terms[..index].last().is_some_and(|it| matches!(it, Term::And | Term::Comma));
            if kinds.len() >= 2 && (is_month || follows_joint) {
                groups.push(&terms[start..index]);
                (start, kinds) = (index, Vec::new());
            }
            kinds.push(is_month);
        }
    }
    groups.push(&terms[start..]);
    groups
}

/// Which of a rule's fields says a choice of days.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Weekday,
    Date,
    Pick,
}

fn kind(days: &Days) -> Kind {
    match days.pick {
        Pick::All if days.restricts_dates() => Kind::Date,
        Pick::All => Kind::Weekday,
        _ => Kind::Pick,
    }
}

fn days_of(day: Day) -> Result<Days, Fault> {
    let mut days = Days::EVERY;
    match day {
        Day::Weekdays(weekdays) => days.weekdays = weekdays,
        Day::Dates(dates) => days.dates = dates,
        Day::LastDate => (days.dates, days.last_date) = (Values::NONE, true),
        Day::Counted(place, weekdays) => {
            let nth = usize::try_from(place - 1).ok().and_then(|nth| days.nth_weekdays.get_mut(nth));
            *nth.unwrap_or(&mut days.last_weekdays) = weekdays;
            days.weekdays = Values::NONE;
        }
        Day::CountedWeekday(1) => days.pick = Pick::NearestWeekday(1),
        Day::CountedWeekday(-1) => days.pick = Pick::LastWeekday,
        Day::CountedWeekday(_) => {
            let help = "write `first weekday`, `last weekday`, or `3rd workday` with a `calendar`, which may have no holidays";
            return Err(Fault::new("only the first and the last weekday of a month can be named", help));
        }
        Day::Workdays => days.pick = Pick::Workdays,
        Day::CountedWorkday(-1) => days.pick = Pick::LastWorkday,
        Day::CountedWorkday(place) => {
            days.pick = Pick::Workday(u8::try_from(place).map_err(|_| advice::no_such_place())?)
        }
        Day::Nearest(date) => days.pick = Pick::NearestWeekday(date),
    }
    Ok(days)
}

/// Choices with `and` between them are alternatives. Side by side they must all hold: `friday the 13th`.
fn chosen(group: &[Term]) -> Result<Vec<Days>, Fault> {
    let (mut factors, mut joint): (Vec<Vec<Days>>, Option<&Term>) = (Vec::new(), None);
    for term in group {
        let Term::Days(list) = term else {
            joint = Some(term).filter(|it| matches!(it, Term::And | Term::Comma));
            continue;
        };
        let list = list.iter().map(|day| days_of(*day)).collect::<Result<Vec<_>, _>>()?;
        let (before, next) = (factors.last().and_then(|factor| factor.last()).copied(), list[0]);
        let is_plain = |days: &Days| kind(days) == Kind::Weekday && !days.counts_weekdays();
        match (factors.last_mut().zip(before), joint.take()) {
            // `monday, the 1st`.
            (Some((_, before)), Some(Term::Comma))
                if kind(&before) != kind(&next) && (is_plain(&before) || is_plain(&next)) =>
            {
                return Err(unclear());
            }
            (Some((factor, before)), joint) if joint.is_some() || kind(&before) == kind(&next) => {
                factor.extend(list)
            }
            _ => factors.push(list),
        }
    }
    let mut kinds = Vec::new();
    let mut all = vec![Days::EVERY];
    for factor in &factors {
        let own = kind(&factor[0]);
        if factors.len() > 1 && (kinds.contains(&own) || factor.iter().any(|days| kind(days) != own)) {
            return Err(unclear());
        }
        kinds.push(own);
        let mut distinct: Vec<Days> = Vec::new();
        factor.iter().for_each(|days| distinct.extend(Some(*days).filter(|days| !distinct.contains(days))));
        let both = |known: Days, days: &Days| match kind(days) {
            Kind::Weekday => Days { pick: known.pick, ..days.with_dates_of(&known) },
            Kind::Date => known.with_dates_of(days),
            Kind::Pick => Days { pick: days.pick, ..known },
        };
        all = all.iter().flat_map(|known| distinct.iter().map(|days| both(*known, days))).collect();
        if all.len() > 1000 {
            return Err(unclear());
        }
    }
    Ok(all)
}

/// Adds `days` to one that differs from it in a single field, or else to the list.
fn merge(all: &mut Vec<Days>, days: Days) {
    let with_dates = |known: &Days| days.with_dates_of(known);
    let with_weekdays =
        |known: &Days| Days { months: days.months, pick: days.pick, ..known.with_dates_of(&days) };
    if let Some(known) = all.iter_mut().find(|known| with_dates(known) == **known) {
        (known.dates, known.last_date) = (known.dates | days.dates, known.last_date || days.last_date);
    } else if let Some(known) = all.iter_mut().find(|known| with_weekdays(known) == **known) {
        known.weekdays = known.weekdays | days.weekdays;
        known.last_weekdays = known.last_weekdays | days.last_weekdays;
        known.nth_weekdays = std::array::from_fn(|nth| known.nth_weekdays[nth] | days.nth_weekdays[nth]);
    } else {
        all.push(days);
    }
}

/// The months of `every count months`, counted from January.
pub(super) fn every_months(count: u32) -> Values {
    (1..=12).step_by(count.max(1) as usize).collect()
}

/// The days with their months, and with what `monthly` and its kin leave unsaid.
fn repeated(
    mut days: Days,
    months: Option<Values>,
    repeat: Option<(u32, Unit)>,
    terms: &[Term],
) -> Result<Days, Fault> {
    let has = |is: fn(&Term) -> bool| terms.iter().any(is);
    let unnamed = !has(|term| matches!(term, Term::Days(_)));
    let timed = has(|term| matches!(term, Term::At(_)));
    let all_day = has(|term| matches!(term, Term::Interval(_) | Term::Past { .. }));
    let once_a_month =
        days.restricts_dates() || days.counts_weekdays() || !matches!(days.pick, Pick::All | Pick::Workdays);
    let at_end = days.last_date
        || !days.last_weekdays.is_empty()
        || matches!(days.pick, Pick::LastWeekday | Pick::LastWorkday);
    let which_day = |help: &str| {
        Err(Fault::new("the schedule doesn't say on which day", format!("name it, as in {help}")))
    };
    days.months = months.unwrap_or(Values::MONTHS);
    let count = |count: u32| {
        u16::try_from(count).ok().filter(|count| *count <= 3660).ok_or_else(|| {
            Fault::new("the runs are more than ten years apart", "write `yearly`, or fewer days or weeks")
        })
    };
    match repeat {
        None if unnamed && timed && months.is_some() && !has(|term| matches!(term, Term::TimesPer(..))) => {
            return which_day("`jan 1 09:00` or `daily in jan 09:00`");
        }
        None | Some((1, Unit::Day)) => {}
        Some((_, Unit::Day | Unit::Week))
            if once_a_month || days.pick != Pick::All && repeat != Some((1, Unit::Week)) =>
        {
            let help = "weeks and days go with days of the week, as in `every 2 weeks mon 09:00`; write other days alone";
            return Err(Fault::new("the days don't go with how often the schedule runs", help));
        }
        Some((n, Unit::Day)) => days.pick = Pick::EveryDays(count(n)?),
        Some((1, Unit::Week)) if unnamed && (timed || all_day) => return which_day("`mon 09:00`"),
        Some((1, Unit::Week)) if unnamed => days.weekdays = Values::one(0),
        Some((1, Unit::Week)) => {}
        Some((n, Unit::Week)) if unnamed => days.pick = Pick::EveryDays(count(n.saturating_mul(7))?),
        Some((n, Unit::Week)) => days.pick = Pick::EveryWeeks(count(n.saturating_mul(7))? / 7),
        Some((n, unit)) => {
            // `every weekday of the month` leaves no day out, nor does `monday and the last friday of the month`.
            let counts =
                has(|term| matches!(term, Term::Days(days) if matches!(days[..], [Day::Counted(..), ..])));
            let every_such_day = (n, unit) == (1, Unit::Month) && (days.weekdays.len() >= 5 || counts);
            if unnamed && all_day || !unnamed && !once_a_month && !every_such_day && months.is_none() {
                return which_day("`day 1 09:00` or `first mon 09:00`");
            }
            if unnamed {
                days.dates = Values::one(1);
            }
            let span = n.saturating_mul(match unit {
                Unit::Quarter => 3,
                Unit::Year => 12,
                _ => 1,
            });
            let spills = !days.nth_weekdays[4].is_empty() || matches!(days.pick, Pick::Workday(16..));
            if 12 % span != 0
                || months.is_some() && n > 1
                || months.is_none() && (n > 1 && at_end || span > 1 && spills)
            {
                let message = "the schedule doesn't say in which months";
                return Err(Fault::new(
                    message,
                    "name them, as in `jan,jul 1 09:00` or `last day of jun,dec 18:00`",
                ));
            }
            let shift = if at_end { span - 1 } else { 0 };
            days.months = months.unwrap_or(Values(every_months(span).0 << shift));
        }
    }
    Ok(days)
}
