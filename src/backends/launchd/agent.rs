//! A job's property list, and what a hand-written one says.

use std::io::Cursor;

use plist::{Dictionary, Value};

use crate::backends::Setup;
use crate::backends::local::{Local, Site};
use crate::model::{Diagnostic, Diagnostics, Fault};
use crate::schedule::{Expression, Target, Zone, translate};
use crate::spec::{CatchUp, Job};
use crate::yaml::Node;

const CALENDAR: &str = "StartCalendarInterval";

/// In the order of cron's fields.
const FIELDS: [&str; 5] = ["Minute", "Hour", "Day", "Month", "Weekday"];

/// launchd has no ranges. Past this many entries for one expression, fields are left to the runner.
const MOST_ENTRIES: usize = 100;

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
pub(super) type Entry = [Option<u8>; 5];

/// The entries, and whether they fire at the job's slots alone, leaving catch-up aside.
pub(super) fn wake_ups(job: &Job, clock: &Zone) -> Result<(Vec<Entry>, bool), Fault> {
    let translation = translate(&job.timing, &Target::several(clock.clone()))?;
    let (mut entries, mut exact) = (Vec::new(), translation.exact);
    for expression in &translation.expressions {
        let mut fields = fields(expression);
        for widened in [3, 2, 4, 1] {
            if fields.iter().flatten().map(Vec::len).product::<usize>() > MOST_ENTRIES {
                exact &= fields[widened].take().is_none();
            }
        }
        entries.extend(product(&fields));
    }
    if job.catch_up != CatchUp::None {
        entries.retain(|[minute, ..]| minute.is_none_or(|minute| minute % 10 != 0));
        entries.extend((0..60).step_by(10).map(|minute| [Some(minute), None, None, None, None]));
    }
    entries
        .sort_unstable_by_key(|[minute, hour, day, month, weekday]| (*month, *day, *weekday, *hour, *minute));
    entries.dedup();
    Ok((entries, exact))
}

fn fields(expression: &Expression) -> [Option<Vec<u8>>; 5] {
    [expression.minutes(), expression.hours(), expression.days(), expression.months(), expression.weekdays()]
}

fn product(fields: &[Option<Vec<u8>>; 5]) -> Vec<Entry> {
    let mut entries = vec![Entry::default()];
    for (at, values) in fields.iter().enumerate().filter_map(|(at, values)| Some((at, values.as_ref()?))) {
        let with = |mut entry: Entry, value| {
            entry[at] = Some(value);
            entry
        };
        entries = entries.iter().flat_map(|entry| values.iter().map(|value| with(*entry, *value))).collect();
    }
    entries
}

/// An entry as `{Minute 0, Hour 9}`.
pub(super) fn describe(entry: &Entry) -> String {
    let set = FIELDS.iter().zip(entry).filter_map(|(field, value)| Some(format!("{field} {}", (*value)?)));
    format!("{{{}}}", set.collect::<Vec<_>>().join(", "))
}

/// Reports what can't be passed through.
pub(super) fn check(setup: &Setup, found: &mut Diagnostics) {
    for options in std::iter::once(&setup.options).chain(setup.jobs.iter().map(|job| &job.origin.options)) {
        for entry in options.map("plist").iter() {
            let name = entry.name();
            let (message, help) = if let Some((_, key)) = TAKEN.iter().find(|(known, _)| *known == name) {
                (format!("`{name}` can't be passed through in `plist`"), format!("use the key `{key}`"))
            } else if !fits_xml(&entry.key) || !fits_xml(&entry.value) {
                ("a property list can't hold this control character".to_owned(), "remove it".to_owned())
            } else {
                continue;
            };
            found.push(Diagnostic::error(message, help).at(&entry.key.place).unquoted());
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
pub(super) fn text(local: &Local, site: &Site, job: &Job, clock: &Zone) -> Result<String, Fault> {
    let dictionary = |entry: &Entry| {
        let set = FIELDS.iter().zip(entry).filter_map(|(field, value)| Some((*field, (*value)?)));
        Value::Dictionary(set.collect())
    };
    let (entries, _) = wake_ups(job, clock)?;
    let mut keys = Dictionary::new();
    keys.insert("Label".into(), local.setup.resource_name(job).into());
    keys.insert("ProgramArguments".into(), Value::Array(site.wake_up(job).map(Value::from).into()));
    if job.enabled {
        keys.insert(CALENDAR.into(), Value::Array(entries.iter().map(dictionary).collect()));
    }
    let passed = local.setup.options_for(job).map("plist");
    keys.extend(
        passed.iter().filter_map(|entry| Some((entry.name().to_owned(), value(entry.value.to_json())?))),
    );

    let xml = xml(&Value::Dictionary(keys))
        .ok_or_else(|| Fault::new("its `plist` can't be written as XML", "simplify it"))?;
    let mut notes = local.notes(job, Some(clock)).into_iter();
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

/// A property list that was found.
#[derive(PartialEq)]
pub(super) struct Agent(pub Value);

impl Agent {
    /// Reads XML or Apple's binary form.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        Value::from_reader(Cursor::new(bytes)).ok().map(Self)
    }

    fn get(&self, key: &str) -> Option<&Value> {
        self.0.as_dictionary()?.get(key)
    }

    pub fn label(&self) -> Option<&str> {
        self.get("Label")?.as_string()
    }

    /// What it runs, if it does so on a schedule.
    pub fn scheduled_command(&self) -> Option<String> {
        self.get(CALENDAR).or(self.get("StartInterval"))?;
        let words = self.get("ProgramArguments").or(self.get("Program")).map(items)?;
        Some(words.iter().filter_map(Value::as_string).collect::<Vec<_>>().join(" "))
    }

    pub fn entries(&self) -> Vec<Entry> {
        let field =
            |entry: &Value, name| u8::try_from(entry.as_dictionary()?.get(name)?.as_unsigned_integer()?).ok();
        let entries = self.get(CALENDAR).map(items).unwrap_or_default();
        entries.iter().map(|entry| FIELDS.map(|name| field(entry, name))).collect()
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
