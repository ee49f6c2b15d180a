//! The plain cron fields that wake a job whose days cron can't say.

use std::borrow::Cow;

use jiff::civil::{Date, date};

use super::calendar::{Step, weekday};
use super::days::{Days, Month};
use super::holidays::RELEASE_YEAR;
use super::parse::Schedule;
use super::pick::Pick;
use super::rule::Part;
use super::sets::Values;
use super::timing::Timing;
use super::verdict::Verdict;

impl Timing {
    /// Whether its days take more than cron's fields: a calendar, a count, or the nearest weekday.
    pub fn picks_days(&self) -> bool {
        self.filter.calendar.is_some() || self.pattern.parts().iter().any(|part| part.days.pick != Pick::All)
    }

    /// A timing with no filter and no pick that has all of this one's slots, and few others.
    pub fn unfiltered(&self) -> Self {
        if !self.picks_days() {
            return Self::new(self.pattern.clone(), self.zone.clone());
        }
        let parts = self.pattern.parts().iter().map(|part| Part { days: self.waking(&part.days), ..*part });
        Self::new(Schedule::of_parts(parts), self.zone.clone())
    }

    /// The timing whose pattern a scheduler's expressions must cover.
    pub(super) fn to_cover(&self) -> Cow<'_, Self> {
        if self.picks_days() { Cow::Owned(self.unfiltered()) } else { Cow::Borrowed(self) }
    }

    fn waking(&self, days: &Days) -> Days {
        let mut plain = Days { pick: Pick::All, ..*days };
        if let Some(count) = self.filter.count(days.pick).filter(|it| it.length == 1 && it.period % 7 == 0) {
            plain.weekdays = plain.weekdays & Values::one(weekday(count.from));
        }
        let mut seen = Seen::default();
        if let Pick::NearestWeekday(_) | Pick::LastWeekday = days.pick {
            let dates = Month::KINDS.iter().fold(0, |all, month| all | days.in_month(*month));
            plain = Days { months: days.months, dates: Values(dates.into()), ..Days::EVERY };
        }
        let Some(calendar) = self.filter.calendar.as_deref() else { return plain };
        if !days.pick.needs_calendar() && self.filter.on_day_off.step().is_none() {
            return plain;
        }
        // Only the years that every generated file lists count, so that a job file gives the same answer.
        let first = self.filter.first_year_needed().min(RELEASE_YEAR);
        let dates =
            Step::Forward.from(date(first - 1, 12, 31)).take_while(|it| it.year() <= calendar.last_year);
        dates.filter(|date| self.filter.judge(days, *date) != Verdict::Idle).for_each(|date| seen.add(date));
        seen.days(days.months).unwrap_or(plain)
    }
}

/// The values that some dates have in each of cron's fields.
#[derive(Default)]
struct Seen {
    months: Values,
    dates: Values,
    weekdays: Values,
}

impl Seen {
    fn add(&mut self, date: Date) {
        self.months = self.months | Values::one(date.month().unsigned_abs());
        self.dates = self.dates | Values::one(date.day().unsigned_abs());
        self.weekdays = self.weekdays | Values::one(weekday(date));
    }

    /// By the day field that leaves out more, since cron takes only one.
    fn days(&self, months: Values) -> Option<Days> {
        let all = Days { months: months | self.months, ..Days::EVERY };
        (!self.dates.is_empty()).then_some(if self.dates.len() * 7 < self.weekdays.len() * 31 {
            Days { dates: self.dates, ..all }
        } else {
            Days { weekdays: self.weekdays, ..all }
        })
    }
}
