//! Days and times as `case` patterns for what `date` prints: `[1-5]@1[34]:00`.

use crate::schedule::{Days, Part, Rule, Values};

/// Times on days that one pattern for each field can say.
#[derive(Clone, Copy)]
struct Pick {
    months: Values,
    dates: Values,
    weekdays: Values,
    hours: Values,
    minutes: Values,
    /// It is in the month's last so many days, if the date that many days on is no higher; 0 for any day.
    last: u8,
}

/// Sets of days and times that share a format.
pub(super) struct Globs {
    sets: Vec<Vec<Pick>>,
    months: bool,
    dates: bool,
    weekdays: bool,
    ahead: Vec<u8>,
}

impl Globs {
    /// A set for each rule.
    pub fn of_rules(rules: impl Iterator<Item = Rule>) -> Self {
        Self::new(rules.map(|rule| picks(&rule.days, rule.hours, rule.minutes)).collect())
    }

    /// A set for each of the parts' products of minutes and hours.
    pub fn of_parts(parts: &[Part]) -> Self {
        Self::of_rules(parts.iter().flat_map(|part| Rule::factor(part.days, &part.times)))
    }

    fn new(sets: Vec<Vec<Pick>>) -> Self {
        let any = |test: &dyn Fn(&Pick) -> bool| sets.iter().flatten().any(test);
        Self {
            months: any(&|pick| pick.months != Values::MONTHS),
            dates: any(&|pick| pick.dates != Values::DATES),
            weekdays: any(&|pick| pick.weekdays != Values::WEEKDAYS),
            ahead: [1, 7].into_iter().filter(|&days| any(&|pick| pick.last == days)).collect(),
            sets,
        }
    }

    /// Whether the patterns need the date some days on, to find the month's end.
    pub fn looks_ahead(&self) -> bool {
        !self.ahead.is_empty()
    }

    /// One text for each of month, date, weekday and time, put together in the format.
    fn arrange(&self, [month, date, weekday, time]: [&str; 4]) -> String {
        let calendar = [(self.months, month), (self.dates || self.months, date)];
        let calendar: Vec<_> = calendar.iter().filter(|(used, _)| *used).map(|(_, text)| *text).collect();
        match (calendar.join("/"), self.weekdays) {
            (calendar, false) if calendar.is_empty() => time.to_owned(),
            (calendar, true) if calendar.is_empty() => format!("{weekday}@{time}"),
            (calendar, false) => format!("{calendar}@{time}"),
            (calendar, true) => format!("{calendar},{weekday}@{time}"),
        }
    }

    /// The format in words, for a comment.
    pub fn legend(&self) -> String {
        self.arrange(["month", "day", "weekday", "time"])
    }

    /// A sentence for each day that the format adds.
    pub fn ahead_legend(&self) -> impl Iterator<Item = &'static str> {
        self.ahead.iter().map(|days| match days {
            1 => "After a + comes tomorrow's date, which is 01 on the month's last day.",
            _ => "After a + comes the date in a week, which is 01 to 07 in the month's last week.",
        })
    }

    /// The word to match, at the time in the shell variable `at`. `date` ends in `date` or one of its options.
    pub fn subject(&self, date: &str, at: &str) -> String {
        let now = format!("$({date} -d \"@${at}\" +{})", self.arrange(["%m", "%d", "%w", "%H:%M"]));
        let dollar = if at.starts_with(char::is_numeric) { "$" } else { "" };
        let ahead = self
            .ahead
            .iter()
            .map(|&days| format!("+$({date} -d \"@$(({dollar}{at} + {}))\" +%d)", u32::from(days) * 86_400));
        now + &ahead.collect::<String>()
    }

    /// The patterns of each set.
    pub fn each(&self) -> impl Iterator<Item = Vec<String>> {
        self.sets.iter().map(|set| set.iter().flat_map(|pick| self.patterns(pick)).collect())
    }

    pub fn all(&self) -> Vec<String> {
        self.each().flatten().collect()
    }

    fn patterns(&self, pick: &Pick) -> Vec<String> {
        let ahead = self.ahead.iter().map(|&days| match pick.last == days {
            true => format!("+0{}", digits((1..=days).collect())),
            false => "+??".to_owned(),
        });
        let ahead: String = ahead.collect();
        let weekday = pick.weekdays.unless(Values::WEEKDAYS).map_or_else(|| "?".to_owned(), digits);
        let mut patterns = Vec::new();
        for month in two_digits(pick.months, Values::MONTHS) {
            for date in two_digits(pick.dates, Values::DATES) {
                for hour in two_digits(pick.hours, Values::HOURS) {
                    for minute in two_digits(pick.minutes, Values::MINUTES) {
                        patterns.push(
                            self.arrange([&month, &date, &weekday, &format!("{hour}:{minute}")]) + &ahead,
                        );
                    }
                }
            }
        }
        patterns
    }
}

/// `days` is never `either`: parts and expressions aren't.
fn picks(days: &Days, hours: Values, minutes: Values) -> Vec<Pick> {
    let by_date = [(days.dates, 0)].into_iter().chain(days.last_date.then_some((Values::DATES, 1)));
    let weeks = (0..)
        .zip(days.nth_weekdays)
        .map(|(week, weekdays)| (weekdays, (7 * week + 1..=7 * week + 7).collect(), 0));
    let by_weekday =
        [(days.weekdays, Values::DATES, 0), (days.last_weekdays, Values::DATES, 7)].into_iter().chain(weeks);
    let mut picks = Vec::new();
    for (dates, last_date) in by_date {
        for (weekdays, week, last_week) in by_weekday.clone() {
            // The last day is in the last week, so the narrower test says both.
            let last = if last_date == 0 { last_week } else { last_date };
            picks.push(Pick { months: days.months, dates: dates & week, weekdays, hours, minutes, last });
        }
    }
    picks.retain(|pick| !pick.dates.is_empty() && !pick.weekdays.is_empty());
    picks
}

/// Few patterns for the numbers in `values`: `0[89]` and `1[0-7]` for 8 to 17.
pub(super) fn two_digits(values: Values, all: Values) -> Vec<String> {
    if values == all {
        return vec!["??".to_owned()];
    }
    let units = |ten: u8| values.iter().filter(|value| value / 10 == ten).map(|value| value % 10).collect();
    let groups = Values::group((0..6).map(|ten| (ten, units(ten))));
    groups.into_iter().map(|(units, tens)| digits(tens) + &digits(units)).collect()
}

/// `3`, `[03]` or `[1-5]`.
pub(super) fn digits(values: Values) -> String {
    let runs = values.runs().map(|run| match run.len() {
        1 | 2 => run.map(|digit| digit.to_string()).collect(),
        _ => format!("{}-{}", run.start(), run.end()),
    });
    match (values.len(), runs.collect::<String>()) {
        (1, digit) => digit,
        (10, _) => "?".to_owned(),
        (_, listed) => format!("[{listed}]"),
    }
}
