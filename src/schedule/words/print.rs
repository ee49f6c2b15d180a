//! Schedules in few words, which the grammar reads back.

use crate::schedule::days::Days;
use crate::schedule::describe::{self, clock, counted_weekdays, month_name, ordinal, picked, weekday_ranges};
use crate::schedule::field::{Field, ranges};
use crate::schedule::pick::Pick;
use crate::schedule::rule::Part;
use crate::schedule::sets::{DAY, Times, Values};

/// `15m`, `90m` or `6h`.
pub fn interval(minutes: i32) -> String {
    if minutes % 60 == 0 { format!("{}h", minutes / 60) } else { format!("{minutes}m") }
}

/// `Mon-Fri 09:00-17:00 hourly`.
pub fn phrase(part: &Part) -> String {
    let is_daily = part.days == Days::EVERY;
    match times(&part.times, is_daily) {
        times if is_daily && (times.starts_with("every") || times.starts_with("hourly")) => times,
        times => [days(&part.days), times].join(" "),
    }
}

/// Times that step across midnight are one window only for a job that runs every day. On chosen days,
/// a reader would take the window to end on the next.
pub fn times(times: &Times, is_daily: bool) -> String {
    let listed = || times.iter().map(clock).reduce(|list, next| list + "," + &next).unwrap_or_default();
    if times.iter().nth(3).is_none() {
        return listed();
    }
    let (first, last, count) = (times.first().unwrap_or(0), times.last().unwrap_or(0), times.len());
    let every = |step| if step == 60 { "hourly".to_owned() } else { format!("every {}", interval(step)) };
    match times.period() {
        Some(step) if first == 0 => return every(step),
        Some(step) if 60 % step == 0 => return format!("{} from :{first:02}", every(step)),
        Some(step) => return format!("{} from {}", every(step), clock(first)),
        _ => {}
    }
    let window = |start, end| format!("{}-{}", clock(start), clock(end));
    let overnight = || {
        let (start, end) =
            times.iter().skip(1).zip(times.iter()).max_by_key(|(later, earlier)| later - earlier)?;
        let step = times.iter().map(|time| time - start + DAY).collect::<Times>().step()?;
        let windows = if is_daily {
            window(start, end)
        } else {
            format!("{},{}", window(first, end), window(start, last))
        };
        (is_daily || first < end && start < last).then_some((windows, step))
    };
    match times.step().map(|step| (window(first, last), step)).or_else(overnight) {
        Some((windows, step)) => format!("{windows} {}", every(step)),
        _ if count <= 6 => listed(),
        _ => describe::minutes_of_hours(times, |values| ranges(values, "-", |it| it.to_string()).join(",")),
    }
}

/// `Mon-Fri`, `1st,15th of Jan` or `last workday`.
pub fn days(days: &Days) -> String {
    let short = |name: &str| name.get(..3).unwrap_or(name).to_owned();
    let mut words = Vec::from_iter(picked(days));
    if days.restricts_weekdays() || matches!(days.pick, Pick::EveryWeeks(_)) {
        let mut weekdays = weekday_ranges(days.weekdays, "-", short);
        weekdays.extend(counted_weekdays(days).map(|(place, day)| format!("{place} {}", short(day))));
        words.push(weekdays.join(","));
    }
    if days.restricts_dates() {
        let listed = ranges(days.dates, "-", ordinal);
        let mut dates =
            if listed.len() > 4 { vec![format!("day {}", Field::Date.list(days.dates))] } else { listed };
        dates.extend(days.last_date.then(|| "last day".to_owned()));
        words.push(dates.join(","));
    }
    if words.is_empty() {
        words.push("daily".to_owned());
    }
    if let Some(months) = days.months.unless(Values::MONTHS) {
        let joint = if days.restricts_dates() || days.counts_weekdays() { "of" } else { "in" };
        words.push(format!("{joint} {}", ranges(months, "-", |month| short(month_name(month))).join(",")));
    }
    words.join(" ")
}
