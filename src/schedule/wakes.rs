//! The plain cron fields that wake a job whose days cron can't say.

use std::borrow::Cow;

use jiff::civil::date;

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
        self.filter.calendar.is_some() || self.pattern.has_pick(|pick| pick != Pick::All)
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
        let years =
            Step::Forward.from(date(first - 1, 12, 31)).take_while(|it| it.year() <= calendar.last_year);
        let (mut months, mut dates, mut weekdays) = (days.months, Values::NONE, Values::NONE);
        for date in years.filter(|date| self.filter.judge(days, *date) != Verdict::Idle) {
            months = months | Values::one(date.month().unsigned_abs());
            dates = dates | Values::one(date.day().unsigned_abs());
            weekdays = weekdays | Values::one(weekday(date));
        }
        // By the day field that leaves out more, since cron takes only one.
        match dates.len() {
            0 => plain,
            count if count * 7 < weekdays.len() * 31 => Days { months, dates, ..Days::EVERY },
            _ => Days { months, weekdays, ..Days::EVERY },
        }
    }
}
