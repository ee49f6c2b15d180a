//! A job's triggers, in Cloudflare's cron.

use crate::model::Fault;
use crate::schedule::{
    self, BackwardRanges, BothDays, Cron, Dialect, Presence, Rule, Schedule, Timing, Translation, Zone,
};

pub const DIALECT: Dialect = Dialect {
    name: "Cloudflare",
    seconds: Presence::Never,
    year: Presence::Never,
    question_mark: false,
    backward_ranges: BackwardRanges::WrapAmiss,
    both_days: BothDays::Either,
    ..Dialect::QUARTZ
};

pub(super) struct Wakes {
    /// In order. No two fire in the same minute.
    pub expressions: Vec<String>,
    /// Whether they fire at each time of the schedule, and at no other.
    pub exact: bool,
}

impl Wakes {
    pub fn of(timing: &Timing) -> Result<Self, Fault> {
        let plain = schedule::translate(timing, &Zone::utc())?;
        if !plain.exact
            && let Some(expressions) = with_counted_days(timing)
        {
            return Ok(Self::new(expressions, true));
        }
        // An account has few triggers, so a job that needs a gate anyway gets one.
        let Translation { expressions, exact } =
            if plain.exact { plain } else { schedule::translate_single(timing, &Zone::utc())? };
        let written = expressions.iter().map(|it| DIALECT.write(it)).collect::<Option<_>>();
        let unsaid = || Fault::new("Cloudflare's cron can't say it", "choose another schedule");
        Ok(Self::new(written.ok_or_else(unsaid)?, exact))
    }

    fn new(mut expressions: Vec<String>, exact: bool) -> Self {
        expressions.sort();
        Self { expressions, exact }
    }

    /// The fingerprints of the hand-written triggers that would repeat these: each alone, or all in one.
    pub fn fingerprints(&self) -> Vec<String> {
        let each = self.expressions.chunks(1);
        each.chain([&self.expressions[..]]).filter_map(fingerprint).collect()
    }
}

/// The same for triggers that fire at the same times, however they are spelt.
pub(super) fn fingerprint(expressions: &[String]) -> Option<String> {
    timing(expressions).map(|timing| timing.fingerprint())
}

/// When some triggers fire.
pub(super) fn timing(expressions: &[String]) -> Option<Timing> {
    let texts = |expression: &String| Some(Cron::read(expression, &DIALECT).ok()?.schedule.texts().to_vec());
    let texts = expressions.iter().map(texts).collect::<Option<Vec<_>>>()?.concat();
    Some(Timing::new(Schedule::parse(&texts).ok()?, Zone::utc()))
}

/// Exact expressions that take `L`, `W`, `#` or both day fields, if there are any.
fn with_counted_days(timing: &Timing) -> Option<Vec<String>> {
    let utc = Zone::utc();
    let pattern = match timing.zone.is_utc() {
        _ if timing.filter.calendar.is_some() => return None,
        true => timing.pattern.clone(),
        false => Schedule::parse(&timing.restate(&utc)?).ok()?,
    };
    let rules = pattern.as_either_day().map_or_else(|| pattern.rules().to_vec(), |rule| vec![rule]);
    let meet = |a: &Rule, b: &Rule| !(a.minutes & b.minutes).is_empty() && !(a.hours & b.hours).is_empty();
    let apart = rules.iter().enumerate().all(|(at, a)| rules.iter().take(at).all(|b| !meet(a, b)));
    // Cloudflare takes these signs only alone in their field.
    let is_counted = |item: &str| item.contains('#') || item.ends_with(['L', 'W']);
    let is_taken = |expression: &String| {
        expression.split(' ').all(|field| !field.contains(',') || !field.split(',').any(is_counted))
    };
    rules.iter().map(|rule| DIALECT.write(rule).filter(|it| apart && is_taken(it))).collect()
}

#[cfg(test)]
mod tests {
    use crate::schedule::tests::dialects::assert_reads;

    #[test]
    fn sunday_is_one() {
        let rows = [
            ("0 9 * * 1-5", "0 9 * * 0-4"),
            ("0 9 * * 6L,2#1", "0 9 * * 1#1,5L"),
            ("0 9 * * 0", "`0` is not a day of the week"),
            ("0 9 ? * 2", "Cloudflare doesn't take `?`"),
        ];
        assert_reads(&super::DIALECT, &rows);
    }
}
