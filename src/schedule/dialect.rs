//! What a scheduler's cron takes and means. The same value serves to read its expressions and to write them.

use super::days::{Days, WEEKDAY_NAMES};
use super::field::ranges;
use super::pick::Pick;
use super::rule::Rule;

/// A scheduler's cron. Each scheduler keeps its own value, as a change to one of those below.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// The scheduler, as messages name it.
    pub name: &'static str,
    /// A first field for the seconds.
    pub seconds: Presence,
    /// A last field for the year.
    pub year: Presence,
    pub sunday: Sunday,
    /// `MON` and `JAN`.
    pub names: bool,
    /// `@daily` and its kin.
    pub macros: bool,
    /// `?` in a day field.
    pub question_mark: bool,
    /// `L`, `5L` and `1#2`.
    pub counted_days: bool,
    /// `LW` and `15W`.
    pub nearest_weekday: bool,
    pub backward_ranges: BackwardRanges,
    pub both_days: BothDays,
    /// The fewest minutes that it allows between two runs.
    pub shortest_gap: u16,
}

/// Whether expressions have a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Never,
    Optional,
    Always,
}

/// The number of Sunday. The other days follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sunday {
    Zero,
    ZeroOrSeven,
    One,
}

/// What a range such as `22-2` or `FRI-MON` means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BackwardRanges {
    Refused,
    /// It goes on past the field's end.
    Wrap,
    /// It wraps, but counts wrongly: `FRI-MON` begins on Thursday, and one with a step misses Sunday, the 1st
    /// and January.
    WrapAmiss,
}

/// What it means to set both the day of the month and the day of the week.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BothDays {
    /// One match is enough, but both are needed if a field begins with `*`, as `*/2` does.
    EitherUnlessStar,
    /// One match is enough.
    Either,
    /// It is refused: one of them must be `*`.
    OneIsStar,
    /// It is refused: exactly one of them must be `?`.
    OneIsQuestionMark,
}

impl Dialect {
    /// The cron of Debian, cronie and macOS.
    pub const VIXIE: Self = Self {
        name: "cron",
        seconds: Presence::Never,
        year: Presence::Never,
        sunday: Sunday::ZeroOrSeven,
        names: true,
        macros: true,
        question_mark: false,
        counted_days: false,
        nearest_weekday: false,
        backward_ranges: BackwardRanges::Refused,
        both_days: BothDays::EitherUnlessStar,
        shortest_gap: 1,
    };

    /// What a spec takes.
    pub const SPEC: Self = Self {
        name: "schedplan",
        seconds: Presence::Optional,
        question_mark: true,
        counted_days: true,
        nearest_weekday: true,
        backward_ranges: BackwardRanges::Wrap,
        ..Self::VIXIE
    };

    pub const QUARTZ: Self = Self {
        name: "Quartz",
        seconds: Presence::Always,
        year: Presence::Optional,
        sunday: Sunday::One,
        macros: false,
        both_days: BothDays::OneIsQuestionMark,
        ..Self::SPEC
    };

    /// The expression that means `rule` here, if there is one. Where Sunday is 1, weekdays are written by
    /// name, since people misread the numbers.
    pub fn write(&self, rule: &Rule) -> Option<String> {
        let days = &rule.days;
        let takes_both = matches!(self.both_days, BothDays::EitherUnlessStar | BothDays::Either);
        let says_pick = match days.pick {
            Pick::All => true,
            Pick::NearestWeekday(_) | Pick::LastWeekday => self.nearest_weekday && !days.restricts_dates(),
            _ => false,
        };
        if !says_pick
            || rule.needs_both_day_fields()
            || days.either && !takes_both
            || (days.last_date || days.counts_weekdays()) && !self.counted_days
        {
            return None;
        }
        let plain = rule.to_string();
        let mut fields: Vec<String> = plain.split(' ').map(str::to_owned).collect();
        let [_, _, date, _, weekday] = &mut fields[..] else { return None };
        if self.sunday == Sunday::One && days.restricts_weekdays() {
            let number = |day: u8| (day + 1).to_string();
            // Not every scheduler takes a name before `#` or `L`.
            let named = self.names && !days.counts_weekdays();
            *weekday = weekday_items(days, |day| if named { short_name(day) } else { number(day) }).join(",");
        }
        if self.both_days == BothDays::OneIsQuestionMark {
            *(if days.restricts_weekdays() { date } else { weekday }) = "?".to_owned();
        }
        let seconds = if self.seconds == Presence::Always { "0 " } else { "" };
        let year = if self.year == Presence::Always { " *" } else { "" };
        Some(format!("{seconds}{}{year}", fields.join(" ")))
    }
}

/// `MON`.
pub(super) fn short_name(weekday: u8) -> String {
    WEEKDAY_NAMES[usize::from(weekday)][..3].to_uppercase()
}

/// The items of the day-of-week field, with `name` for each weekday.
pub(super) fn weekday_items(days: &Days, name: impl Fn(u8) -> String) -> Vec<String> {
    let mut items = ranges(days.weekdays, "-", &name);
    for (nth, counted) in (1..).zip(days.nth_weekdays) {
        items.extend(counted.iter().map(|day| format!("{}#{nth}", name(day))));
    }
    items.extend(days.last_weekdays.iter().map(|day| format!("{}L", name(day))));
    items
}
