//! Puts the terms of one clause together into times of day.

use super::advice;
use super::print::interval;
use super::term::{Clock, Term};
use super::token::{DayPart, Unit};
use crate::model::Fault;
use crate::schedule::describe::clock;
use crate::schedule::sets::{DAY, Times, Values};

/// The times of a clause.
pub struct When {
    pub times: Times,
    /// Whether some of them come after the midnight that ends the day.
    pub passes_midnight: bool,
}

#[derive(Default)]
struct Said {
    at: Vec<Clock>,
    windows: Vec<(Clock, Clock)>,
    from: Option<i32>,
    /// The minutes of hours, and whether the hours were named.
    past: Option<(Times, bool)>,
    seconds: Option<i64>,
}

/// `None` if the terms name no time.
pub fn when(terms: &[Term]) -> Result<Option<When>, Fault> {
    let said = gather(terms)?;
    if said.seconds.is_none() && said.past.is_none() {
        return listed(&said);
    }
    let step = match said.seconds {
        Some(seconds) if seconds % 60 != 0 || !(60..=i64::from(DAY) * 60).contains(&seconds) => {
            return Err(advice::uneven(seconds));
        }
        seconds => seconds.map(|seconds| (seconds / 60) as i32),
    };
    let stepped = |first: i32, last: i32| -> Result<Times, Fault> {
        let within = (first..=last).collect::<Times>();
        match (step, said.past) {
            (Some(step), None) => Ok((first..=last).step_by(step as usize).collect()),
            (None, Some((past, true))) => Ok(past & within),
            (Some(step), Some((past, _))) if step % 60 == 0 => {
                let hours =
                    (first / 60..=last / 60).step_by(step as usize / 60).map(|hour| (hour % 24) as u8);
                Ok(past & within & Times::product(Values::MINUTES, hours.collect()))
            }
            (Some(step), Some((past, _))) if past.period() == Some(step) => Ok(past & within),
            (_, past) => {
                let minute = past.and_then(|(past, _)| past.minutes().first()).unwrap_or(0);
                let help =
                    format!("write `hourly at :{minute:02}`, or `every {minute}m`, or `every 15m from :05`");
                Err(Fault::new("the minutes may be past each hour, or an interval", help))
            }
        }
    };
    let (mut times, mut passes_midnight) = (Times::default(), false);
    for (first, last) in &said.windows {
        if first.minutes == last.minutes || first.minutes >= DAY && last.minutes < DAY {
            return Err(Fault::new(
                "the hours end where they begin, or before",
                "write them like `09:00-17:00`",
            ));
        }
        let last = if last.minutes < first.minutes { last.minutes + DAY } else { last.minutes };
        let run = stepped(first.minutes, last)?;
        passes_midnight |= last >= DAY && !(run & Times::between(0, last - DAY + 1)).is_empty();
        times = times | run;
    }
    if said.windows.is_empty() {
        let (step, first) = (step.unwrap_or(60), said.from.unwrap_or(0));
        if DAY % step != 0 {
            return Err(advice::uneven(i64::from(step) * 60));
        }
        if first >= step {
            let (every, start) = (interval(step), clock(first % DAY));
            let help = format!(
                "write `every {every} {start}-23:59` to stop at midnight, or `every {every} from {}` to go on",
                clock(first % step)
            );
            return Err(Fault::new(format!("the runs begin at {start}, and have no end"), help));
        }
        times = stepped(first, DAY - 1)?;
    }
    let at: Times = said.at.iter().map(|clock| clock.minutes).collect();
    // Times may spell the interval out: `every 12 hours at 9am and 9pm`.
    let spelt = said.windows.is_empty()
        && said.past.is_none()
        && said.from.is_none()
        && step.is_some_and(|step| at.period() == Some(step) || step == DAY && at.len() == 1);
    if spelt {
        return listed(&said);
    }
    if !at.is_empty() || said.from.is_some() && !said.windows.is_empty() || times.is_empty() {
        let help = "write `every 15m from 09:00 to 17:00`, `hourly at :15`, or the times alone; join two schedules with `;`";
        return Err(Fault::new("the times and the interval don't go together", help));
    }
    Ok(Some(When { times, passes_midnight }))
}

fn listed(said: &Said) -> Result<Option<When>, Fault> {
    if !said.windows.is_empty() || said.from.is_some() {
        let help = "say how often, as in `09:00-17:00 hourly`, or list the times: `09:00,17:00`";
        return Err(Fault::new("the schedule has a range of times, and no interval", help));
    }
    if let Some(odd) = said.at.iter().find(|it| it.minutes >= DAY && !it.marked) {
        return Err(advice::no_time(&clock(odd.minutes)));
    }
    if let Some(bare) = said.at.iter().find(|it| it.bare) {
        let hour = bare.minutes / 60;
        let help = format!(
            "write `{}` for a time, `day {hour}` for a date, or `every {hour}h`",
            clock(bare.minutes)
        );
        return Err(Fault::new(format!("the number {hour} may be more than one thing"), help));
    }
    let times: Times = said.at.iter().map(|clock| clock.minutes).collect();
    Ok((!times.is_empty())
        .then(|| When { times, passes_midnight: said.at.iter().any(|it| it.minutes >= DAY) }))
}

fn gather(terms: &[Term]) -> Result<Said, Fault> {
    let twice = || Fault::new("the schedule has two intervals", "join two schedules with `;`, or list them");
    let mut said = Said::default();
    for term in terms {
        match *term {
            Term::At(ref clocks) => said.at.extend(clocks),
            Term::Window(first, last) => said.windows.push((first, last)),
            Term::From(first) if said.from.replace(first.minutes).is_some() => return Err(twice()),
            Term::Interval(seconds) if said.seconds.replace(seconds).is_some_and(|it| it != seconds) => {
                return Err(twice());
            }
            Term::Past { minutes, hours } => {
                let (before, named) = said.past.unwrap_or_default();
                let times = Times::product(minutes, hours.unwrap_or(Values::HOURS));
                said.past = Some((before | times, named || hours.is_some()));
            }
            _ => {}
        }
    }
    for term in terms {
        match *term {
            Term::Part(part) => place(&mut said, part)?,
            Term::TimesPer(count, Unit::Hour) => {
                let listed = said.past.as_mut().filter(|(past, _)| past.minutes().len() == count as usize);
                listed.ok_or_else(|| advice::times_per(count, Unit::Hour))?.1 = true;
            }
            _ => {}
        }
    }
    Ok(said)
}

/// Moves the times into a part of the day that was named apart from them.
fn place(said: &mut Said, part: DayPart) -> Result<(), Fault> {
    let unclear = || {
        Fault::new(
            "the part of the day doesn't go with one time",
            "give the time, as in `daily 2am` or `daily 23:00`",
        )
    };
    if said.at.is_empty()
        && (said.windows.is_empty() || said.windows.iter().any(|(first, _)| first.is_open()))
    {
        return Err(unclear());
    }
    for clock in &mut said.at {
        if part == DayPart::Nightly && clock.is_open() && clock.minutes >= 6 * 60 {
            return Err(advice::open_hour(clock.minutes % (DAY / 2)));
        }
        *clock = clock.within(part).ok_or_else(unclear)?;
    }
    Ok(())
}
