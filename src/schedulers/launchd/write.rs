//! A job's property list.

use std::collections::BTreeSet;

use plist::{Dictionary, Value};

use crate::kit::local::{HostPaths, Local};
use crate::model::{Diagnostic, Diagnostics, Fault};
use crate::schedule::{Zone, translate};
use crate::scheduler::BackendConfig;
use crate::spec::Job;
use crate::yaml::Node;

pub(super) const CALENDAR: &str = "StartCalendarInterval";

/// In the order of cron's fields.
pub(super) const FIELDS: [&str; 5] = ["Minute", "Hour", "Day", "Month", "Weekday"];

/// The minutes past the hour by which the world's clocks differ from UTC.
const OFFSETS: [u8; 3] = [0, 30, 45];

/// Seconds between launchd's request to stop and its kill, which may be as few as 5 by default. The runner
/// gives a job 10 to end, and then records that and notifies.
const EXIT_TIMEOUT: u32 = 60;

/// Keys that schedplan sets from its own.
const TAKEN: [(&str, &str); 8] = [
    ("Label", "name"),
    ("Program", "command"),
    ("ProgramArguments", "command"),
    (CALENDAR, "schedule"),
    ("StartInterval", "schedule"),
    ("Disabled", "enabled"),
    ("WorkingDirectory", "workdir"),
    ("EnvironmentVariables", "env"),
];

/// One dictionary of `StartCalendarInterval`: a value for each of [`FIELDS`], or none for any.
pub(super) type Interval = [Option<u8>; 5];

/// launchd takes no zone and a Mac travels, so the entries name only minutes: each that a slot can fall in,
/// on any clock.
pub(super) fn wake_ups(job: &Job) -> Result<Vec<Interval>, Fault> {
    let in_utc = translate(&job.timing, &Zone::utc())?.expressions;
    let slots = in_utc.iter().flat_map(|expression| expression.minutes.iter());
    let mut minutes: BTreeSet<u8> = slots.flat_map(|minute| OFFSETS.map(|by| (minute + by) % 60)).collect();
    if job.needs_extra_wake_ups() {
        minutes.extend((0..60).step_by(10));
    }
    Ok(match minutes.len() {
        60 => vec![Interval::default()],
        _ => minutes.into_iter().map(|minute| [Some(minute), None, None, None, None]).collect(),
    })
}

/// An entry as `{Minute 0, Hour 9}`.
pub(super) fn describe(entry: &Interval) -> String {
    let set = FIELDS.iter().zip(entry).filter_map(|(field, value)| Some(format!("{field} {}", (*value)?)));
    format!("{{{}}}", set.collect::<Vec<_>>().join(", "))
}

pub(super) fn abridged(entries: &[Interval]) -> Vec<String> {
    const SHOWN: usize = 8;
    let more = entries.len().checked_sub(SHOWN + 1).map(|more| format!("and {} more", more + 1));
    entries.iter().take(SHOWN).map(describe).chain(more).collect()
}

/// Reports what can't be passed through.
pub(super) fn check(config: &BackendConfig, diagnostics: &mut Diagnostics) {
    for options in config.given_options() {
        for entry in options.map("plist").iter() {
            let name = entry.name();
            let (message, help) = if let Some((_, key)) = TAKEN.iter().find(|(known, _)| *known == name) {
                (format!("`{name}` can't be passed through in `plist`"), format!("use the key `{key}`"))
            } else if !fits_xml(&entry.key) || !fits_xml(&entry.value) {
                ("a property list can't hold this control character".to_owned(), "remove it".to_owned())
            } else {
                continue;
            };
            diagnostics.push(Diagnostic::error(message, help).at(&entry.key.span).unquoted());
        }
    }
}

fn fits_xml(node: &Node) -> bool {
    match (node.as_map(), node.as_list()) {
        (Some(map), _) => map.iter().all(|entry| fits_xml(&entry.key) && fits_xml(&entry.value)),
        (_, Some(items)) => items.iter().all(fits_xml),
        _ => !node.text().unwrap_or("").contains(|c: char| c.is_ascii_control() && !"\n\t".contains(c)),
    }
}

fn value(json: serde_json::Value) -> Option<Value> {
    use serde_json::Value as Json;
    Some(match json {
        Json::Null => return None,
        Json::Bool(flag) => flag.into(),
        Json::Number(number) => number.as_i64().map(Value::from).or(number.as_f64().map(Value::from))?,
        Json::String(text) => text.into(),
        Json::Array(items) => Value::Array(items.into_iter().filter_map(value).collect()),
        Json::Object(map) => {
            Value::Dictionary(map.into_iter().filter_map(|(key, it)| Some((key, value(it)?))).collect())
        }
    })
}

/// A disabled job is loaded with no calendar, so that it can still be started by hand.
pub(super) fn text(local: &Local, paths: &HostPaths, job: &Job) -> Result<String, Fault> {
    let dictionary = |entry: &Interval| {
        let set = FIELDS.iter().zip(entry).filter_map(|(field, value)| Some((*field, (*value)?)));
        Value::Dictionary(set.collect())
    };
    let entries = wake_ups(job)?;
    let mut keys = Dictionary::new();
    keys.insert("Label".into(), local.config.resource_name(job).into());
    keys.insert("ProgramArguments".into(), Value::Array(paths.wake_up(job).map(Value::from).into()));
    if job.enabled {
        keys.insert(CALENDAR.into(), Value::Array(entries.iter().map(dictionary).collect()));
    }
    keys.insert("ExitTimeOut".into(), EXIT_TIMEOUT.into());
    let passed = local.config.options_for(job).map("plist");
    keys.extend(
        passed.iter().filter_map(|entry| Some((entry.name().to_owned(), value(entry.value.to_json())?))),
    );

    let xml = xml(&Value::Dictionary(keys))
        .ok_or_else(|| Fault::new("its `plist` can't be written as XML", "simplify it"))?;
    let mut notes = local.notes(job, &job.timing.summary(), None).into_iter();
    // XML allows no `--` in a comment. A marker must keep its names, so it becomes an instruction then.
    let marker = notes
        .next()
        .map(|banner| if banner.contains("--") { format!("<?{banner} ?>\n") } else { comment(&banner) });
    let head: String = marker.into_iter().chain(notes.map(|note| comment(&note))).collect();
    Ok(xml.replacen("<plist", &format!("{head}<plist"), 1))
}

fn comment(note: &str) -> String {
    format!("<!-- {} -->\n", note.replace("--", r"-\-").replace("--", r"-\-"))
}

pub(super) fn xml(value: &Value) -> Option<String> {
    let mut bytes = Vec::new();
    value.to_writer_xml(&mut bytes).ok()?;
    Some(String::from_utf8(bytes).ok()? + "\n")
}
