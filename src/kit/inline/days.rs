//! Workdays, counted days and moved runs, as a shell function that the gate calls.

use super::glob::{digits, two_digits};
use super::text::{Lines, excused, say, word};
use crate::schedule::{Count, DayPattern, DayRule, DayRules, Timing, Values};
use crate::spec::Job;

/// Defines `sp_due`, which succeeds if the job is due at a time on its wall clock, in seconds since 1970.
/// On a day off it sets `sp_off` to the day's name. Past the calendar's years it sets `sp_unknown`.
pub(super) fn function(timing: &Timing, lines: &mut Lines) {
    let DayRules { years, rules } = timing.day_rules();
    let looks_ahead =
        rules.iter().flat_map(|rule| rule.due.iter().chain(&rule.off)).any(|it| it.days_left.is_some());
    let mut body = Lines::default();
    let ahead = if looks_ahead { "+$(date -u -d \"@$(($1 + 604800))\" +%d)" } else { "" };
    body.add(format!("sp_day=$(date -u -d \"@$1\" +%Y-%m-%d,%w){ahead}"));
    lines.add(format!("# Go on if it is due, by time and then by date,weekday in {}.", timing.zone));
    if looks_ahead {
        lines.add("# After a + comes the date in a week, which is 07 on the month's last day.");
    }
    if let Some((name, first, last)) = &years {
        lines.add(format!(
            "# The dates are those of calendar {name}, from {first} to {last}. After that, the job fails."
        ));
        lines.add("sp_off='' sp_unknown=''");
        body.add("sp_year=${sp_day%%-*}");
        body.add(format!(
            "if [ \"$sp_year\" -lt {first} ] || [ \"$sp_year\" -gt {last} ]; then sp_unknown=1; return 0; fi"
        ));
    }
    for rule in &rules {
        let each = rule.times.iter().flat_map(|it| {
            let minutes = two_digits(it.minutes, Values::MINUTES);
            let hours = two_digits(it.hours, Values::HOURS).into_iter();
            hours.flat_map(move |hour| {
                minutes.clone().into_iter().map(move |minute| format!("{hour}:{minute}"))
            })
        });
        let (mut at_times, mut on_dates) = (Lines::default(), Lines::default());
        at_times.wrapped("", &each.collect::<Vec<_>>(), " | ", ")");
        on_dates.block("case $sp_day in", &arms(rule, looks_ahead), "esac ;;");
        at_times.indent(&on_dates);
        body.block("case $(date -u -d \"@$1\" +%H:%M) in", &at_times, "esac");
    }
    body.add("return 1");
    lines.block("sp_due() {", &body, "}");
}

fn arms(rule: &DayRule, looks_ahead: bool) -> Lines {
    let runs = rule.runs.iter().map(|(date, remark)| match remark.as_str() {
        "" => (date, "return 0 ;;".to_owned()),
        remark => (date, format!("return 0 ;; # {remark}")),
    });
    let skips = rule.skips.iter().map(|(date, name)| (date, format!("sp_off={} ;;", word(name))));
    let mut listed: Vec<_> = runs.chain(skips).collect();
    listed.sort();
    let mut arms = Lines::default();
    listed.iter().for_each(|(date, then)| arms.add(format!("{date},*) {then}")));

    let unless_uncounted = rule.count.map_or_else(String::new, |Count { from, period, length }| {
        let day = from.duration_since(jiff::civil::date(1970, 1, 1)).as_hours() / 24;
        let which = if length == 1 { "day".to_owned() } else { format!("{length} days") };
        arms.add(format!("# The first {which} of every {period}, counted from {from}, which is day {day}."));
        // The shell's remainder would be negative before that day, where the first run's interval begins.
        format!("[ $((($1 / 86400 - {day} % {period}) % {period})) -ge {length} ] || ")
    });
    for (patterns, then) in [(&rule.due, "return 0"), (&rule.off, "sp_off='the weekend'")] {
        let globs: Vec<_> = patterns.iter().flat_map(|pattern| globs(pattern, looks_ahead)).collect();
        if !globs.is_empty() {
            arms.wrapped("", &globs, " | ", &format!(") {unless_uncounted}{then} ;;"));
        }
    }
    arms
}

fn globs(pattern: &DayPattern, looks_ahead: bool) -> Vec<String> {
    let weekday = pattern.weekdays.map_or_else(|| "?".to_owned(), digits);
    let ahead = match pattern.days_left {
        Some(left) => format!("+0{}", digits(left.iter().map(|days| 7 - days).collect())),
        None => if looks_ahead { "+??" } else { "" }.to_owned(),
    };
    let field = |values: Option<Values>, all| two_digits(values.unwrap_or(all), all);
    let mut globs = Vec::new();
    for month in field(pattern.months, Values::MONTHS) {
        for date in field(pattern.dates, Values::DATES) {
            globs.push(format!("????-{month}-{date},{weekday}{ahead}"));
        }
    }
    globs
}

/// Goes on if `test`, which calls `sp_due`, succeeds or finds a day off.
pub(super) fn decide(timing: &Timing, test: &str, spare: &str) -> String {
    if timing.filter.calendar.is_none() {
        return format!("{test} || {spare}");
    }
    format!("if {test}; then sp_off=''; else [ -n \"$sp_off\" ] || {spare}; fi")
}

/// Stops on a day off. It comes after `start` and `end`, outside which no heartbeat is sent.
pub(super) fn rest(job: &Job, lines: &mut Lines) {
    if job.timing.filter.calendar.is_some() {
        lines.add(format!(
            "[ -z \"$sp_off\" ] || {}",
            excused(job, "sp_stop 0 \"no run on a day off: $sp_off\"")
        ));
    }
}

/// Fails past the calendar's years. It comes after the trap, so that the failure is told.
pub(super) fn fail_if_unknown(job: &Job) -> Lines {
    let mut lines = Lines::default();
    if let Some(calendar) = &job.timing.filter.calendar {
        let (name, last) = (&calendar.name, calendar.last_year);
        let why = say(&format!(
            "calendar {name} has no dates for this year, only until {last}: upgrade schedplan and apply"
        ));
        lines.add(format!("[ -z \"${{sp_unknown:-}}\" ] || {{ {why}; exit 1; }}"));
    }
    lines
}
