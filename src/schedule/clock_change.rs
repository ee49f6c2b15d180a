//! Where a scheduler that takes the zone itself departs from schedplan's rule for clock changes.

use std::fmt;

use jiff::Timestamp;
use jiff::civil::Date;

use super::calendar::Step;
use super::search::wall_clock;
use super::sets::Values;
use super::timing::Timing;
use super::translate::native;
use super::window;

/// What a scheduler does with a time that the clocks skip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    Skipped,
    AtTheJump,
    /// At the jump, and besides any run that is due then.
    AtTheJumpBesides,
    AnHourLater,
    /// An hour later, but skipped if another run comes between the jump and then.
    AnHourLaterIfNext,
    /// As that, and besides any run that is due then.
    AnHourLaterBesides,
    Unknown,
}

/// What a scheduler does with a time that occurs twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeated {
    First,
    Second,
    Twice,
    Unknown,
}

/// How a scheduler treats clock changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DstPolicy {
    pub missing: Missing,
    pub repeated: Repeated,
    /// Whether an expression with the hour `*` follows elapsed time, whatever the other two fields say.
    pub hourly_follows_elapsed_time: bool,
}

/// The first run that a scheduler gets wrong. It displays after the scheduler's name:
/// `runs this twice on 2027-11-07`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The local date of the affected time.
    pub date: Date,
    effect: &'static str,
}

impl Difference {
    /// Whether the run still happens, once.
    pub fn is_delay(&self) -> bool {
        self.effect == RUNS_LATE
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.effect, self.date)
    }
}

/// The first difference at a clock change in the 28 years after `after`, or after `start`. What `except` or
/// `end` leaves out doesn't count.
pub fn clock_change_difference(
    timing: &Timing,
    dst_policy: DstPolicy,
    after: Timestamp,
) -> Option<Difference> {
    let mut from = timing.begins().map_or(after, |begins| begins.max(after));
    loop {
        let (difference, at) = in_pattern(timing, dst_policy, from)?;
        if timing.ends().into_iter().chain(timing.unknown_from()).any(|over| at >= over) {
            return None;
        }
        let Some((_, resumes)) = timing.pause_at(at) else { return Some(difference) };
        from = Some(resumes).filter(|resumes| *resumes > from)?;
    }
}

impl Timing {
    /// Whether a scheduler ever gets a time of its pattern wrong. No date has a say, so that generated files
    /// don't age.
    pub fn departs_under(&self, dst_policy: DstPolicy) -> bool {
        self.zone.changes_clocks() && in_pattern(&self.unfiltered(), dst_policy, window::START).is_some()
    }
}

/// With the instant at which the affected time is due.
fn in_pattern(timing: &Timing, dst_policy: DstPolicy, after: Timestamp) -> Option<(Difference, Timestamp)> {
    const CHANGES: usize = 2 * 28;
    let elapsed = timing.pattern.follows_elapsed_time();
    if elapsed
        && dst_policy.hourly_follows_elapsed_time
        && native(timing).expressions.iter().all(|e| e.hours == Values::HOURS)
    {
        return None;
    }
    let (tz, search) = (timing.zone.tz(), timing.search(false));
    let mut offset = i64::from(tz.to_offset(after).seconds());
    tz.following(after).take(CHANGES).find_map(|change| {
        let (at, before) = (change.timestamp().as_second(), offset);
        offset = change.offset().seconds().into();
        let (low, high) = (at + before.min(offset), at + before.max(offset) - 1);
        let next = |from| search.on_wall(from, high, Step::Forward);
        let scheduled = |wall| search.on_wall(wall, wall, Step::Forward).is_some();
        std::iter::successors(next(low), |wall| next(wall + 1)).find_map(|wall| {
            let effect = if offset < before {
                repeated(dst_policy.repeated, elapsed)
            } else {
                let policy = dst_policy.missing;
                let jumps = matches!(policy, Missing::AtTheJump | Missing::AtTheJumpBesides);
                let lands = if elapsed && jumps { at + offset } else { wall + offset - before };
                let besides = matches!(policy, Missing::AnHourLaterBesides | Missing::AtTheJumpBesides);
                let may_wait = matches!(policy, Missing::AnHourLaterBesides | Missing::AnHourLaterIfNext);
                let overtaken =
                    next(low) != Some(wall) || search.on_wall(high + 1, lands - 1, Step::Forward).is_some();
                if scheduled(lands) {
                    // Slots that coincide are one run, which a start at the jump makes two again.
                    ((jumps && !scheduled(at + offset)) || besides).then_some(ADDS_A_RUN)
                } else if jumps && !elapsed && (next(low) != Some(wall) || scheduled(at + offset)) {
                    // Two slots that start at the jump may be one run.
                    missing(Missing::Unknown, elapsed)
                } else {
                    missing(if may_wait && overtaken { Missing::Skipped } else { policy }, elapsed)
                }
            };
            let local = wall_clock(wall)?;
            Some((Difference { date: local.date(), effect: effect? }, tz.to_timestamp(local).ok()?))
        })
    })
}

const RUNS_LATE: &str = "runs this late, when its time comes round again,";
const ADDS_A_RUN: &str = "adds a run for the skipped hour";

fn missing(dst_policy: Missing, elapsed: bool) -> Option<&'static str> {
    match (dst_policy, elapsed) {
        (Missing::Skipped, false) => Some("skips this run"),
        (Missing::Unknown, false) => Some("may skip this run"),
        (Missing::Unknown, true) => Some("may add a run for the skipped hour"),
        (Missing::Skipped, true) | (_, false) => None,
        (_, true) => Some(ADDS_A_RUN),
    }
}

fn repeated(dst_policy: Repeated, elapsed: bool) -> Option<&'static str> {
    match (dst_policy, elapsed) {
        (Repeated::Twice, false) => Some("runs this twice"),
        (Repeated::Second, false) => Some(RUNS_LATE),
        (Repeated::Unknown, false) => Some("may run this twice"),
        (Repeated::First | Repeated::Second, true) => Some("skips the runs of the repeated hour"),
        (Repeated::Unknown, true) => Some("may skip the runs of the repeated hour"),
        (Repeated::First, false) | (Repeated::Twice, true) => None,
    }
}
