//! A schedule as the user wrote it, and what it means on a wall clock.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::cron::Reading;
use super::dialect::Dialect;
use super::rule::{Part, Rule};
use super::sets::Values;
use super::{cron, describe, words};
use crate::model::Fault;

const MAX_TEXTS: usize = 200;
const MAX_TEXT_BYTES: usize = 2000;

/// One or more texts in cron or in words. Two schedules are equal if their texts are.
#[derive(Clone, Debug)]
pub struct Schedule(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    texts: Vec<String>,
    rules: Vec<Rule>,
    parts: Vec<Part>,
    warnings: Vec<(usize, &'static str, Fault)>,
    follows_elapsed_time: bool,
}

impl Schedule {
    /// Reads every text, and reports each faulty one with its index.
    pub fn parse<S: AsRef<str>>(texts: &[S]) -> Result<Self, Vec<(usize, Fault)>> {
        if texts.is_empty() {
            return Err(vec![(0, empty())]);
        }
        if texts.len() > MAX_TEXTS {
            let message = format!("a schedule lists {MAX_TEXTS} entries at most");
            return Err(vec![(
                MAX_TEXTS,
                Fault::new(message, "join entries that share their days: `mon 09:00,17:00`"),
            )]);
        }
        let (mut rules, mut warnings, mut faults) = (Vec::<Rule>::new(), Vec::new(), Vec::new());
        for (index, text) in texts.iter().enumerate() {
            match read(text.as_ref()) {
                Ok(reading) => {
                    rules.extend(reading.rules);
                    warnings.extend(reading.warnings.into_iter().map(|(code, fault)| (index, code, fault)));
                }
                Err(fault) => faults.push((index, fault)),
            }
        }
        if !faults.is_empty() {
            return Err(faults);
        }
        let texts = texts.iter().map(|text| text.as_ref().trim().to_owned()).collect();
        Ok(Self::new(texts, rules, warnings))
    }

    fn new(texts: Vec<String>, rules: Vec<Rule>, warnings: Vec<(usize, &'static str, Fault)>) -> Self {
        let parts = Part::merge(rules.iter().flat_map(|rule| {
            let days = rule.days.alternatives().into_iter().filter(|days| !days.never());
            days.map(|days| Part { days, times: rule.times() })
        }));
        let follows_elapsed_time =
            rules.iter().fold(Values::NONE, |all, rule| all | rule.hours) == Values::HOURS;
        Self(Arc::new(Parsed { texts, rules, parts, warnings, follows_elapsed_time }))
    }

    /// One that nobody wrote, and that therefore has no texts.
    pub(super) fn of_parts(parts: impl Iterator<Item = Part>) -> Self {
        Self::new(
            Vec::new(),
            parts.flat_map(|part| Rule::factor(part.days, &part.times)).collect(),
            Vec::new(),
        )
    }

    pub fn texts(&self) -> &[String] {
        &self.0.texts
    }

    /// What is legal and probably not meant: the text's index, the warning's code and its words.
    pub fn warnings(&self) -> Vec<(usize, &'static str, Fault)> {
        self.0.warnings.clone()
    }

    /// An English sentence with no full stop: `At 09:00 on Monday`.
    pub fn describe(&self) -> String {
        describe::sentence(self.parts())
    }

    /// The rules as written, for a scheduler that can say `L`, `#` or both day fields. The rules of one
    /// text are disjoint; those of different texts may share a slot.
    pub fn rules(&self) -> &[Rule] {
        &self.0.rules
    }

    /// The schedule as few sets of times with their days. They may share a slot.
    pub fn parts(&self) -> &[Part] {
        &self.0.parts
    }

    /// Whether it covers all 24 hours, and so runs in both of a repeated hour and not in a skipped one.
    pub fn follows_elapsed_time(&self) -> bool {
        self.0.follows_elapsed_time
    }
}

fn empty() -> Fault {
    Fault::new("the schedule is empty", "write when the job runs: `mon 09:00`, `every 15m` or `0 9 * * 1`")
}

fn check_length(text: &str) -> Result<(), Fault> {
    if text.len() > MAX_TEXT_BYTES {
        let message = format!("the schedule is longer than {MAX_TEXT_BYTES} bytes");
        return Err(Fault::new(message, "use ranges and steps, or split it into a list"));
    }
    Ok(())
}

fn check_runs(text: &str, reading: &Reading) -> Result<(), Fault> {
    if reading.rules.iter().all(|rule| rule.days.never()) {
        let help =
            "choose a day that the month has, or `L` for its last; to stop a job, set `enabled: false`";
        return Err(Fault::new(format!("`{text}` never runs: there is no such day"), help));
    }
    Ok(())
}

fn read(text: &str) -> Result<Reading, Fault> {
    check_length(text)?;
    if let Some(odd) = text.chars().find(|letter| !letter.is_ascii_graphic() && !letter.is_whitespace()) {
        let message = format!("the schedule holds `{}` (U+{:04X})", odd.escape_debug(), u32::from(odd));
        return Err(Fault::new(
            message,
            "type it with ASCII digits, letters and punctuation: `mon-fri 09:00`",
        ));
    }
    let text = text.trim().to_ascii_lowercase();
    let reading = if text.is_empty() {
        return Err(empty());
    } else if text.starts_with("cron_tz=") || text.starts_with("tz=") {
        return Err(Fault::new("a schedule can't name its zone", "move the zone to the `timezone` key"));
    } else if text.starts_with('@')
        || text.contains('*')
        || !text.contains(':') && !text.starts_with(char::is_alphabetic)
    {
        cron::parse_spec(&text)?
    } else {
        Reading { rules: words::parse(&text)?, ..Reading::default() }
    };
    check_runs(&text, &reading)?;
    Ok(reading)
}

/// A scheduler's own expression, as that scheduler reads it.
#[derive(Clone, Debug)]
pub struct Cron {
    /// Its texts are in the spec's dialect, so they can go into a spec as they are.
    pub schedule: Schedule,
    /// The years that a last field limits it to, ascending.
    pub years: Option<Vec<i16>>,
}

/// Why a scheduler's expression gives no schedule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unread {
    /// The scheduler doesn't take it.
    Refused(Fault),
    NeverRuns(Fault),
    /// The scheduler takes it, and a schedule can't say it: `@reboot`, or seconds.
    Unsupported(Fault),
}

impl Cron {
    pub fn read(text: &str, dialect: &Dialect) -> Result<Self, Unread> {
        check_length(text).map_err(Unread::Unsupported)?;
        let lower = text.trim().to_ascii_lowercase();
        let reading = cron::parse(dialect, &lower).map_err(|fault| {
            if cron::is_unsupported(dialect, &lower) {
                Unread::Unsupported(fault)
            } else {
                Unread::Refused(fault)
            }
        })?;
        check_runs(&lower, &reading).map_err(Unread::NeverRuns)?;
        let texts = match Schedule::parse(&[text]) {
            Ok(same) if same.rules() == reading.rules => same.texts().to_vec(),
            _ => reading.rules.iter().map(Rule::to_string).collect(),
        };
        let warnings = reading.warnings.into_iter().map(|(code, fault)| (0, code, fault)).collect();
        Ok(Self { schedule: Schedule::new(texts, reading.rules, warnings), years: reading.years })
    }
}

impl PartialEq for Schedule {
    fn eq(&self, other: &Self) -> bool {
        self.texts() == other.texts()
    }
}

impl Eq for Schedule {}

impl Hash for Schedule {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.texts().hash(state);
    }
}

impl Serialize for Schedule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.texts().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Schedule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&Vec::<String>::deserialize(deserializer)?).map_err(|faults| {
            de::Error::custom(
                faults.into_iter().map(|(_, fault)| fault.message).collect::<Vec<_>>().join("; "),
            )
        })
    }
}
