//! The entries of `on.schedule`, and the clock on which GitHub reads them.

use crate::kit::clock;
use crate::model::{Diagnostics, Fault, Summary};
use crate::schedule::{self, BothDays, Dialect, DstPolicy, Missing, Repeated, Sunday, Translation, Zone};
use crate::scheduler::{BackendConfig, Explanation};
use crate::spec::Job;
use crate::sys::Host;
use crate::yaml::{Map, Node};

pub const DIALECT: Dialect = Dialect {
    name: "GitHub",
    sunday: Sunday::Zero,
    macros: false,
    both_days: BothDays::Either,
    shortest_gap: 5,
    ..Dialect::VIXIE
};

const MINUTES_APART: u16 = DIALECT.shortest_gap;

pub(super) struct Wakes {
    pub translation: Translation,
    pub clock: Zone,
}

impl Wakes {
    pub fn of(job: &Job, options: &Map) -> Result<Self, Fault> {
        let (timing, utc) = (&job.timing, Zone::utc());
        let is_attached = job.is_attached();
        // A run may start hours late, so its script must tell the wake-up from the expression alone.
        let as_entries = |it: Translation| {
            if !it.exact || job.wants_slot() && !is_attached { it.by_hour(timing) } else { it }
        };
        let own = || {
            let exact = Some(schedule::native(timing)).filter(|native| native.exact);
            as_entries(exact.unwrap_or_else(|| schedule::native_overlapping(timing)))
        };
        // GitHub's own way with clock changes is avoided wherever a gate can run.
        let departs =
            || !is_attached && timing.departs_under(dst_policy(&own())) && timing.zone.offsets().is_ok();
        let converted = || schedule::translate(timing, &utc);
        let converted = (!options.is("clock", "native")).then(converted).transpose()?;
        let (translation, clock) = match converted {
            Some(converted) if converted.exact || options.is("clock", "utc") || departs() => {
                (as_entries(converted), utc)
            }
            _ => (own(), if timing.zone.is_utc() { utc } else { timing.zone.clone() }),
        };
        Ok(Self { translation, clock })
    }

    /// None for a disabled job.
    pub fn entries(&self, job: &Job) -> Option<Node> {
        let zone = (!self.clock.is_utc()).then(|| self.clock.name());
        let entry = |expression: String| Map::new().with("cron", expression).with_some("timezone", zone);
        job.enabled.then(|| Node::list(self.translation.expressions.iter().map(|it| entry(it.to_string()))))
    }

    pub fn summary(&self, job: &Job) -> Summary {
        if self.clock.is_utc() { job.timing.summary_on(&self.clock) } else { job.timing.summary() }
    }

    pub fn check(&self, config: &BackendConfig, host: &Host, job: &Job, diagnostics: &mut Diagnostics) {
        if self.translation.wakes_closer_than(MINUTES_APART) {
            let message = format!(
                "job `{}` has runs under {MINUTES_APART} minutes apart, which backend `{}` can't schedule",
                job.name, config.name
            );
            let help =
                "leave GitHub at least 5 minutes between runs, across the hour too, or run the job elsewhere";
            diagnostics.error(job.span_of("schedule"), message, help);
        }
        if !self.clock.is_utc() {
            let remedy = match (job.attachment(), config.options_for(job).is("clock", "native")) {
                (Some(_), _) => "replace `attach` with a `command`, so that a gate can keep the time",
                (None, true) => "remove `clock: native`",
                (None, false) => clock::ANOTHER_TIME,
            };
            clock::check(config, host, job, dst_policy(&self.translation), remedy, diagnostics);
        }
    }

    pub fn explanation(&self, host: &Host, job: &Job) -> Explanation {
        let (exact, mut reasons) = (self.translation.exact, Vec::new());
        if !self.clock.is_utc() {
            reasons.push("GitHub takes the zone itself, in `timezone:`.".to_owned());
            reasons.extend(clock::reason(host, job, dst_policy(&self.translation)));
        } else if exact && !job.timing.zone.is_utc() {
            reasons.push("This is exact in UTC, so GitHub needs no `timezone:`.".to_owned());
        } else if job.timing.departs_under(dst_policy(&self.translation)) {
            reasons.push(clock::why_utc("GitHub"));
        }
        let gate = "Cron can't say this exactly, so a gate before the command turns the spare wake-ups away. \
            A run by hand passes it.";
        let too_close = format!("GitHub can't run this: it needs {MINUTES_APART} minutes between runs.");
        Explanation::new(&self.translation.expressions, &self.clock)
            .reasons(reasons)
            .reason_if(!exact, gate)
            .reason_if(self.translation.wakes_closer_than(MINUTES_APART), too_close)
    }
}

/// Each entry starts its own run. GitHub doesn't document what it does with a time that occurs twice.
fn dst_policy(translation: &Translation) -> DstPolicy {
    let several = translation.expressions.len() > 1;
    let missing = if several { Missing::AtTheJumpBesides } else { Missing::AtTheJump };
    DstPolicy { missing, repeated: Repeated::Unknown, hourly_follows_elapsed_time: false }
}
