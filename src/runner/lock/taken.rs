//! Which of a job's slots have been taken, and by which host. Every host reads and writes this one record.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::Fault;
use crate::runner::job_file::versioned;
use crate::schedule::Timing;

const VERSION: u32 = 1;
/// Bounds the record at a few kilobytes.
const MOST_SPANS: usize = 64;
const SEVERAL: &str = "other hosts";

/// A released format: only add to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::runner) struct Taken {
    version: u32,
    /// Oldest first.
    spans: Vec<Span>,
    /// The spans' timings, by fingerprint, since hosts get an edit at different times. They stay raw,
    /// for one that only a later release can read.
    #[serde(default)]
    timings: BTreeMap<String, serde_json::Value>,
    /// When a host found no record, and began this one. By that, the others can tell that theirs was lost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub begun: Option<Timestamp>,
    /// A slot up to here may have been taken though no span has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) forgotten: Option<Timestamp>,
    /// The last slot at which the lock was seen with a holder that keeps no record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) outsider: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub running: Vec<Running>,
}

/// Every slot that a schedule has from `first` to `last`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Span {
    first: Timestamp,
    last: Timestamp,
    /// The timing's fingerprint.
    schedule: String,
    host: String,
    /// Whether it may be from a host's history, rather than noted as the slots were taken.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    restored: bool,
}

/// A run that hasn't said that it ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::runner) struct Running {
    pub slot: Timestamp,
    pub host: String,
    pub uuid: String,
    /// When its lock expires.
    pub until: Timestamp,
}

/// Why a slot isn't free.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::runner) enum Taker {
    Host(String),
    /// The record may lack it, or it lies among the slots of a schedule that this release can't read.
    Unknown,
}

impl Taken {
    /// Joins the records of a job's identities. An empty text is no record.
    pub(super) fn parse(texts: &[String]) -> Result<Self> {
        let mut copies: Vec<Self> = Vec::new();
        for text in texts.iter().filter(|text| !text.is_empty()) {
            let help = "remove it, as the manual's page on locks shows";
            let damaged = |_| Fault::new("the store's record of slots is damaged", help);
            copies
                .push(versioned(text.as_bytes(), "the store's record of slots", VERSION)?.map_err(damaged)?);
        }
        let mut all = Self::default();
        for copy in &copies {
            all.spans.extend(copy.spans.iter().cloned());
            all.timings.extend(copy.timings.clone());
            all.begun = all.begun.into_iter().chain(copy.begun).min();
            all.forgotten = all.forgotten.max(copy.forgotten);
            all.outsider = all.outsider.max(copy.outsider);
            for run in &copy.running {
                // A host that knows only one of the identities notes the end in that record alone.
                let ended =
                    |other: &Self| !other.running.contains(run) && other.host_of(run.slot, "").is_some();
                if !copies.iter().any(ended) && !all.running.contains(run) {
                    all.running.push(run.clone());
                }
            }
        }
        all.sort();
        Ok(all)
    }

    pub(super) fn render(&self) -> Result<String> {
        Ok(serde_json::to_string(&Self { version: VERSION, ..self.clone() })?)
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// Who has taken a slot of the timing whose fingerprint is `schedule`. None if it is free.
    pub fn taker(&self, slot: Timestamp, schedule: &str) -> Option<Taker> {
        let mut unknown = Some(slot) <= self.forgotten;
        for span in self.spans.iter().filter(|span| (span.first..=span.last).contains(&slot)) {
            let sure = span.schedule == schedule || span.first == slot || span.last == slot;
            let has_it = || {
                let timing = Timing::deserialize(self.timings.get(&span.schedule)?).ok()?;
                Some(timing.until(slot).next() == Some(slot))
            };
            match sure.then_some(true).or_else(has_it) {
                Some(true) => return Some(Taker::Host(span.host.clone())),
                Some(false) => {}
                None => unknown = true,
            }
        }
        unknown.then_some(Taker::Unknown)
    }

    pub(super) fn host_of(&self, slot: Timestamp, schedule: &str) -> Option<String> {
        if let Taker::Host(host) = self.taker(slot, schedule)? { Some(host) } else { None }
    }

    /// The host that noted a slot as it took it, whatever its schedule.
    pub(super) fn noted_by(&self, slot: Timestamp) -> Option<String> {
        let mut noted = self.spans.iter().filter(|span| !span.restored);
        noted.any(|span| (span.first..=span.last).contains(&slot)).then(|| self.host_of(slot, ""))?
    }

    /// Notes that a host takes a slot.
    pub(super) fn add(&mut self, timing: &Timing, slot: Timestamp, host: &str) {
        self.extend(timing, vec![(slot, slot, host)], false);
    }

    /// Adds what a history tells: for each stretch of slots, the first, the last and the host.
    pub(super) fn restore(&mut self, timing: &Timing, stretches: Vec<(Timestamp, Timestamp, &str)>) {
        self.extend(timing, stretches, true);
    }

    fn extend(&mut self, timing: &Timing, stretches: Vec<(Timestamp, Timestamp, &str)>, restored: bool) {
        let schedule = timing.fingerprint();
        let span = |(first, last, host): (_, _, &str)| Span {
            first,
            last,
            schedule: schedule.clone(),
            host: host.to_owned(),
            restored,
        };
        self.spans.extend(stretches.into_iter().map(span));
        self.sort();
        let touch = |older: &Span, newer: &Span| {
            (&older.schedule, &newer.schedule) == (&schedule, &schedule)
                && timing.after(older.last).next().is_some_and(|next| next >= newer.first)
        };
        self.spans.dedup_by(|newer, older| {
            let joins = (&older.host, older.restored) == (&newer.host, newer.restored) && touch(older, newer);
            if joins {
                older.last = older.last.max(newer.last);
            }
            joins
        });
        // Which host took an old slot matters less than that one did.
        while self.spans.len() > MOST_SPANS {
            let mut pairs = self.spans.array_windows().take(self.spans.len() - MOST_SPANS / 2);
            let joined = pairs.position(|[older, newer]| touch(older, newer));
            let gone = self.spans.remove(joined.unwrap_or(0));
            match joined.and_then(|index| self.spans.get_mut(index)) {
                Some(span) => {
                    (span.first, span.last) = (gone.first, span.last.max(gone.last));
                    (span.host, span.restored) = (SEVERAL.to_owned(), span.restored || gone.restored);
                }
                None => self.forgotten = self.forgotten.max(Some(gone.last)),
            }
        }
        self.timings.extend(serde_json::to_value(timing).ok().map(|timing| (schedule, timing)));
        self.timings.retain(|schedule, _| self.spans.iter().any(|span| span.schedule == *schedule));
    }

    /// Also drops the spans that others hold whole.
    fn sort(&mut self) {
        self.spans.sort_by_key(|span| (span.first, std::cmp::Reverse(span.last)));
        let mut reach = HashMap::new();
        self.spans.retain(|span| {
            let reached = reach.entry(span.schedule.clone()).or_insert(Timestamp::MIN);
            let adds = span.last > *reached;
            *reached = span.last.max(*reached);
            adds
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timing(schedule: &str) -> Timing {
        serde_json::from_value(serde_json::json!({"schedule": [schedule], "zone": "UTC"})).unwrap()
    }

    #[test]
    fn a_taken_slot_is_never_free_again_and_a_free_one_never_passes_for_taken() {
        let (timing, mut random) = (timing("every 1h"), fastrand::Rng::with_seed(1));
        let schedule = timing.fingerprint();
        for one_in in [3, 40, u32::MAX] {
            let (mut taken, mut truth) = (Taken::default(), Vec::new());
            for slot in timing.after(Timestamp::UNIX_EPOCH).take(600) {
                let runs = random.u32(..one_in) != 0;
                if runs {
                    taken.add(&timing, slot, random.choice(["a", "b", "c"]).unwrap());
                }
                truth.push((slot, runs));
            }
            let text = taken.render().unwrap();
            assert!(text.len() < 7000, "{}", text.len());
            let taken = Taken::parse(&[text.clone(), text]).unwrap();
            for (slot, ran) in truth {
                match taken.taker(slot, &schedule) {
                    Some(Taker::Unknown) => assert_eq!(one_in, 3, "only many gaps make it forget"),
                    taker => assert_eq!(taker.is_some(), ran, "{slot}"),
                }
            }
        }
    }

    #[test]
    fn a_host_with_another_schedule_finds_only_the_common_slots_taken() {
        let (mut taken, hour) = (Taken::default(), |hour: i64| Timestamp::from_second(hour * 3600).unwrap());
        taken.restore(&timing("every 2h"), vec![(hour(2), hour(6), "a")]);
        let takers = [1, 3, 4, 7].map(|at| taken.taker(hour(at), &timing("every 1h").fingerprint()));
        assert_eq!(takers, [None, None, Some(Taker::Host("a".into())), None]);
    }
}
