//! A schedule as the user wrote it, and what it means on a wall clock.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::dialect::Dialect;
use super::pick::Pick;
use super::reading::{Assumption, Reading};
use super::rule::{Part, Rule};
use super::sets::Values;
use super::{cron, describe, words};
use crate::model::{Code, Fault};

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
    warnings: Vec<(usize, Code, Fault)>,
    assumptions: Vec<(usize, Assumption)>,
    follows_elapsed_time: bool,
}

/// What becomes of a text that has two readings.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Guesses {
    Refuse,
    /// A job file of version 1 may hold one, and its job must go on running when it did.
    Keep,
}

impl Schedule {
    /// Reads every text, and reports each faulty one with its index.
    pub fn parse<S: AsRef<str>>(texts: &[S]) -> Result<Self, Vec<(usize, Fault)>> {
        Self::read(texts, Guesses::Refuse)
    }

    fn read<S: AsRef<str>>(texts: &[S], guesses: Guesses) -> Result<Self, Vec<(usize, Fault)>> {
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
        let (mut readings, mut faults) = (Vec::new(), Vec::new());
        for (index, text) in texts.iter().enumerate() {
            match read(text.as_ref()) {
                Ok(Reading { doubt: Some(fault), .. }) if guesses == Guesses::Refuse => {
                    faults.push((index, fault))
                }
                Ok(reading) => readings.push(reading),
                Err(fault) => faults.push((index, fault)),
            }
        }
        if !faults.is_empty() {
            return Err(faults);
        }
        Ok(Self::new(texts.iter().map(|text| text.as_ref().trim().to_owned()).collect(), readings))
    }

    fn new(texts: Vec<String>, readings: Vec<Reading>) -> Self {
        let (mut rules, mut warnings, mut assumptions) = (Vec::with_capacity(1), Vec::new(), Vec::new());
        for (index, reading) in readings.into_iter().enumerate() {
            rules.extend(reading.rules);
            warnings.extend(reading.warnings.into_iter().map(|(code, fault)| (index, code, fault)));
            assumptions.extend(reading.assumptions.into_iter().map(|assumption| (index, assumption)));
        }
        let parts = Part::merge(rules.iter().flat_map(|rule| {
            let days = rule.days.alternatives().into_iter().filter(|days| !days.never());
            days.map(|days| Part { days, times: rule.times() })
        }));
        let follows_elapsed_time = Values::union(rules.iter().map(|rule| rule.hours)) == Values::HOURS;
        Self(Arc::new(Parsed { texts, rules, parts, warnings, assumptions, follows_elapsed_time }))
    }

    /// One that nobody wrote, and that therefore has no texts.
    pub(super) fn of_parts(parts: impl Iterator<Item = Part>) -> Self {
        let rules = parts.flat_map(|part| Rule::factor(part.days, &part.times)).collect();
        Self::new(Vec::new(), vec![Reading { rules, ..Reading::default() }])
    }

    pub fn texts(&self) -> &[String] {
        &self.0.texts
    }

    /// What is legal and probably not meant: the text's index, the warning's code and its words.
    pub fn warnings(&self) -> Vec<(usize, Code, Fault)> {
        self.0.warnings.clone()
    }

    /// What each text, by its index, takes for granted.
    pub(super) fn assumptions(&self) -> &[(usize, Assumption)] {
        &self.0.assumptions
    }

    /// An English sentence with no full stop: `At 09:00 on Monday`.
    pub fn describe(&self) -> String {
        describe::sentence(self.parts())
    }

    /// The rules as written, for a scheduler that can say `L`, `#` or both day fields. They may share a slot.
    pub fn rules(&self) -> &[Rule] {
        &self.0.rules
    }

    /// The schedule as few sets of times with their days. They may share a slot.
    pub fn parts(&self) -> &[Part] {
        &self.0.parts
    }

    /// Whether any of its parts picks its days in such a way.
    pub fn has_pick(&self, is: impl Fn(Pick) -> bool) -> bool {
        self.parts().iter().any(|part| is(part.days.pick))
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
    let lower = text.trim().to_ascii_lowercase();
    let is_cron = is_cron(&lower);
    let is_odd = |letter: &char| match letter {
        _ if letter.is_whitespace() || letter.is_ascii_graphic() => false,
        // Invisible characters, which a message about a word wouldn't show.
        _ => is_cron || letter.escape_debug().len() > 1,
    };
    if let Some(odd) = text.chars().find(is_odd) {
        let message = format!("the schedule holds `{}` (U+{:04X})", odd.escape_debug(), u32::from(odd));
        return Err(Fault::new(
            message,
            "type it with ASCII digits, letters and punctuation: `mon-fri 09:00`",
        ));
    }
    if lower.is_empty() {
        return Err(empty());
    }
    if lower.starts_with("cron_tz=") || lower.starts_with("tz=") {
        return Err(Fault::new("a schedule can't name its zone", "move the zone to the `timezone` key"));
    }
    let reading = if is_cron { cron::parse_spec(&lower)? } else { words::parse(text)? };
    check_runs(&lower, &reading)?;
    Ok(reading)
}

fn is_cron(text: &str) -> bool {
    let is_numeric = |field: &str| {
        field.starts_with(|it: char| it.is_ascii_digit() || it == '?')
            && !field.contains(|it: char| it.is_alphabetic() || it == ':')
    };
    if text.starts_with('@') || text.contains('*') {
        return true;
    }
    let fields: Vec<_> = text.split_whitespace().collect();
    fields.iter().all(|field| is_numeric(field))
        || fields.len() >= 5 && fields[..2].iter().all(|field| is_numeric(field) && !field.ends_with(','))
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
            let why =
                if cron::is_unsupported(dialect, &lower) { Unread::Unsupported } else { Unread::Refused };
            why(fault)
        })?;
        check_runs(&lower, &reading).map_err(Unread::NeverRuns)?;
        let texts = match Schedule::parse(&[text]) {
            Ok(same) if same.rules() == reading.rules => same.texts().to_vec(),
            _ => reading.rules.iter().map(Rule::to_string).collect(),
        };
        Ok(Self { years: reading.years.clone(), schedule: Schedule::new(texts, vec![reading]) })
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
        Self::read(&Vec::<String>::deserialize(deserializer)?, Guesses::Keep).map_err(|faults| {
            de::Error::custom(
                faults.into_iter().map(|(_, fault)| fault.message).collect::<Vec<_>>().join("; "),
            )
        })
    }
}
