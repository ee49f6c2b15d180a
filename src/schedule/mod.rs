//! When a job runs. Pure: nothing here reads a clock, a file or the environment.
//!
//! [`Schedule`] is what the user wrote, [`Timing`] adds the zone and yields instants, and [`translate`]
//! and [`native`] turn a timing into expressions for a scheduler. `docs/time-zones.md` gives the method.

mod assumption;
mod calendar;
mod caption;
mod clock_change;
mod cover;
mod cron;
mod cron_fields;
mod dates;
mod day_rules;
mod days;
mod describe;
mod dialect;
mod field;
mod filter;
mod fingerprint;
mod holidays;
mod ics;
mod ics_repeat;
mod parse;
mod pick;
mod reading;
mod restate;
mod rule;
mod search;
mod sets;
mod split;
#[cfg(test)]
pub mod tests;
mod timetable;
mod timing;
mod translate;
mod ungated;
mod verdict;
mod wakes;
mod window;
pub mod words;
mod zone;

pub use calendar::Calendar;
pub use clock_change::{Difference, DstPolicy, Missing, Repeated, clock_change_difference};
pub use dates::{Dates, End, Range, Start};
pub use day_rules::{DayPattern, DayRule, DayRules};
pub use days::Days;
pub use dialect::{BackwardRanges, BothDays, Dialect, Presence, Sunday};
pub use field::ranges;
pub use filter::{Excuse, Filter, OnDayOff};
pub use holidays::HOLIDAYS_VERSION;
pub use parse::{Cron, Schedule, Unread};
pub use pick::Pick;
pub use rule::{Part, Rule};
pub use sets::{DAY, Times, Values};
pub use split::split;
pub use timing::{Timing, just_before};
pub use translate::{Translation, native, native_overlapping, native_single, translate, translate_single};
pub use ungated::ungated;
pub use verdict::Count;
pub use window::START as WINDOW_START;
pub use zone::{TZDB_VERSION, Zone};
