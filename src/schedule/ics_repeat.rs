//! iCalendar's `RRULE`, for events that last whole days. The `rrule` crate would link in a second time-zone
//! database, which every start of the runner would pay for.

use jiff::civil::Date;

use super::calendar::weekday;

const WEEKDAYS: [&str; 7] = ["SU", "MO", "TU", "WE", "TH", "FR", "SA"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Frequency {
    Daily,
    Weekly,
    Monthly,
    Yearly,
}

pub(super) struct Repeat {
    start: Date,
    frequency: Frequency,
    interval: i64,
    pub count: usize,
    pub until: Date,
    week_start: u8,
    months: Vec<i8>,
    /// Negative ones count from the month's end.
    dates: Vec<i8>,
    /// Each with its place in the month, or 0 for any.
    weekdays: Vec<(i8, u8)>,
}

/// Reads `20270112`.
pub(super) fn compact_date(text: &str) -> Option<Date> {
    Date::strptime("%Y%m%d", text).ok().filter(|_| text.len() == 8)
}

impl Repeat {
    /// None if the text is faulty, or has a part that isn't known here.
    pub fn parse(text: &str, start: Date) -> Option<Self> {
        use Frequency::{Daily, Monthly, Weekly, Yearly};
        let text = text.to_ascii_uppercase();
        let parts = text.split(';').filter(|part| !part.is_empty()).map(|part| part.split_once('='));
        let parts: Vec<_> = parts.collect::<Option<_>>()?;
        let frequencies = [("DAILY", Daily), ("WEEKLY", Weekly), ("MONTHLY", Monthly), ("YEARLY", Yearly)];
        let (_, frequency) = frequencies.into_iter().find(|(word, _)| parts.contains(&("FREQ", word)))?;
        let (months, dates, weekdays) = Default::default();
        let (interval, count, until, week_start) = (1, usize::MAX, Date::MAX, 1);
        let mut it = Self { start, frequency, interval, count, until, week_start, months, dates, weekdays };
        let day = |name: &str| (0..).zip(WEEKDAYS).find(|(_, known)| *known == name).map(|(day, _)| day);
        let numbers = |list: &str, least: i8, most: i8| -> Option<Vec<i8>> {
            list.split(',')
                .map(|it| it.parse().ok().filter(|it| *it != 0 && (least..=most).contains(it)))
                .collect()
        };
        let mut position = None;
        for (key, value) in parts {
            match key {
                "FREQ" => {}
                "INTERVAL" => it.interval = value.parse().ok().filter(|interval| *interval > 0)?,
                "COUNT" => it.count = value.parse().ok()?,
                "UNTIL" => it.until = compact_date(value.split('T').next()?)?,
                "WKST" => it.week_start = day(value)?,
                "BYMONTH" => it.months = numbers(value, 1, 12)?,
                "BYMONTHDAY" => it.dates = numbers(value, -31, 31)?,
                "BYSETPOS" => position = Some(value.parse().ok().filter(|place| *place != 0)?),
                "BYDAY" => {
                    for item in value.split(',') {
                        let (place, name) = item.split_at_checked(item.len().checked_sub(2)?)?;
                        it.weekdays
                            .push((if place.is_empty() { 0 } else { place.parse().ok()? }, day(name)?));
                    }
                }
                _ => return None,
            }
        }
        // Outlook writes the fourth Thursday as `BYDAY=TH;BYSETPOS=4`.
        match (position, &mut it.weekdays[..]) {
            (Some(position), [(place @ 0, _)]) if it.dates.is_empty() && it.months.len() <= 1 => {
                *place = position
            }
            (Some(_), _) => return None,
            (None, _) => {}
        }
        let by_month = frequency == Monthly || frequency == Yearly && !it.months.is_empty();
        if !by_month && it.weekdays.iter().any(|(place, _)| *place != 0) {
            return None;
        }
        // What the rule doesn't say comes from the first occurrence.
        if it.dates.is_empty() && it.weekdays.is_empty() {
            it.months.extend((frequency == Yearly && it.months.is_empty()).then(|| start.month()));
            it.dates.extend(matches!(frequency, Yearly | Monthly).then(|| start.day()));
            it.weekdays.extend((frequency == Weekly).then(|| (0, weekday(start))));
        }
        Some(it)
    }

    /// Whether an occurrence begins on this date, leaving `count` and `until` aside.
    pub fn has(&self, date: Date) -> bool {
        let (day, from_end) = (date.day(), date.day() - date.days_in_month() - 1);
        let places = [0, (day + 6) / 7, (from_end - 6) / 7];
        let on_weekday = |(place, on): &(i8, u8)| *on == weekday(date) && places.contains(place);
        (self.months.is_empty() || self.months.contains(&date.month()))
            && (self.dates.is_empty() || self.dates.contains(&day) || self.dates.contains(&from_end))
            && (self.weekdays.is_empty() || self.weekdays.iter().any(on_weekday))
            && self.periods_to(date) % self.interval == 0
    }

    fn periods_to(&self, date: Date) -> i64 {
        let days = date.duration_since(self.start).as_hours() / 24;
        let years = i64::from(date.year()) - i64::from(self.start.year());
        match self.frequency {
            Frequency::Daily => days,
            Frequency::Weekly => (days + i64::from((weekday(self.start) + 7 - self.week_start) % 7)) / 7,
            Frequency::Monthly => years * 12 + i64::from(date.month() - self.start.month()),
            Frequency::Yearly => years,
        }
    }
}
