//! The words of the grammar. Each language's own words stand for these.

/// A length of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

/// What tells the two halves of a 12-hour clock apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DayPart {
    Am,
    Pm,
    /// Around noon: 11 is before it, and 1 after.
    Midday,
    /// 11 is before midnight, and 1 is on the next day.
    Night,
    /// `nightly`, which people also say of jobs that run by day.
    Nightly,
}

/// A word that names no one schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vague {
    /// `biweekly`: twice in the unit, or once in two.
    Bi(Unit),
    OfficeHours,
    Holidays,
    /// `6M`.
    CapitalM,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Number(u32),
    /// `9:30`, and whether the hour has a leading zero.
    Clock(u32, u32, bool),
    /// `9.30`.
    Dotted(u32, u32),
    /// `:30`.
    PastHour(u32),
    Ordinal(u32),
    Last,
    /// Sunday is 0.
    Weekday(u8),
    /// Monday to Friday.
    Weekdays,
    Weekend,
    Workday,
    Month(u8),
    Unit(Unit),
    /// `hourly`.
    Each(Unit),
    Every,
    /// `every` in a language that puts it last.
    EveryAfter,
    Other,
    /// `am`, which may come before or after its time.
    Part(DayPart),
    /// The same in a language that puts it first.
    PartBefore(DayPart),
    Noon,
    Midnight,
    OClock,
    /// The `h` of `6h` and `9h30`.
    H,
    /// What follows the number of a date, in Korean, Japanese and Chinese.
    DateSuffix,
    MonthSuffix,
    OrdinalPrefix,
    OrdinalSuffix,
    Half,
    Past,
    Times,
    Nearest,
    Start,
    End,
    At,
    On,
    From,
    Between,
    To,
    /// Closes a range, in a language that puts `until` last.
    Until,
    And,
    Comma,
    Slash,
    Stop,
    If,
    Except,
    ExceptAfter,
    Vague(Vague),
    Unknown,
}

impl Token {
    pub fn is_month_or_longer(&self) -> bool {
        matches!(self, Self::Unit(unit) | Self::Each(unit) if *unit >= Unit::Month)
    }
}
