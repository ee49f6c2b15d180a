//! The ways of naming days that cron's plain fields don't have.

/// Narrows the days that a rule's other fields allow. It never goes with `either`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Pick {
    #[default]
    All,
    /// The workdays of the job's calendar.
    Workdays,
    /// The month's Nth workday; the first is 1. A month with fewer has no run.
    Workday(u8),
    LastWorkday,
    /// Cron's `15W`: the day from Monday to Friday that is nearest to this date, within its month. A month
    /// without the date has no run. `1W` is the first weekday.
    NearestWeekday(u8),
    /// Cron's `LW`: the month's last day from Monday to Friday.
    LastWeekday,
    /// Every Nth day, from the date of `start`. N is 2 or more.
    EveryDays(u16),
    /// Every Nth stretch of seven days, from the date of `start`. N is 2 or more, and `weekdays` says which
    /// of the seven.
    EveryWeeks(u16),
}

impl Pick {
    pub fn needs_calendar(self) -> bool {
        matches!(self, Self::Workdays | Self::Workday(_) | Self::LastWorkday)
    }

    pub fn needs_start(self) -> bool {
        matches!(self, Self::EveryDays(_) | Self::EveryWeeks(_))
    }
}
