//! What a property list says, and when it starts its job.

use std::io::Cursor;
use std::sync::Arc;

use plist::Value;

use super::AGENTS;
use super::write::{self, CALENDAR, FIELDS};
use crate::model::{Diagnostic, Fault, Marker, Source, Span};
use crate::schedule::{Cron, Dialect, Rule, Schedule};
use crate::scheduler::{Entry, File, Match, Reader, Starts, host_zone};
use crate::sys::{Host, fs};

pub(super) const READER: Reader = Reader {
    files: "a launchd plist",
    types: &[&["plist", "launchd"]],
    by_name: |name| if name.extension == "plist" { Match::Perhaps } else { Match::No },
    has_sign: |text| text.contains(CALENDAR) || text.contains("StartInterval"),
    resembles: |name, text| {
        name.extension == "plist" || text.starts_with("bplist") || text.contains("<plist")
    },
    installed: None,
    read: entries,
};

fn entries(file: &File, host: &Host) -> anyhow::Result<Vec<Entry>> {
    let agent = Agent::read(&file.name, &file.bytes)?;
    let mut all = agent.entries();
    // A dictionary holds one value of each field, so it often takes many to say one thing.
    let texts: Option<Vec<_>> = all.iter().map(|it| it.cron_read().map(|_| it.expression.clone())).collect();
    if let Some(schedule) = texts.and_then(|texts| Schedule::parse(&texts).ok()) {
        let (expression, starts) = (schedule.texts().join("; "), Starts::At(Cron { schedule, years: None }));
        all = Vec::from_iter(all.pop().map(|last| Entry {
            expression,
            starts,
            write: |_, it| dictionary(it),
            ..last
        }));
    }
    if let Some(seconds) = agent.get("StartInterval").and_then(Value::as_unsigned_integer) {
        let starts =
            Starts::otherwise(format!("Every {seconds} seconds, counted from when it is loaded"), "");
        let (text, span) = (format!("StartInterval {seconds}"), agent.span("StartInterval"));
        all.push(Entry::new("", &text, &Dialect::VIXIE, starts, &span));
    }
    let clock = host_zone(host).filter(|_| host.home().is_ok_and(|home| file.folder() == home.join(AGENTS)));
    Ok(all
        .into_iter()
        .map(|it| Entry { enabled: !agent.is_on("Disabled"), ..it.installed_in(clock.as_ref()) })
        .collect())
}

/// `{Minute 0, Hour 9}`, if one dictionary can say the rule.
fn dictionary(rule: &Rule) -> Option<String> {
    let field = |text: &str| if text == "*" { Some(None) } else { text.parse().ok().map(Some) };
    let fields: Vec<_> = Dialect::VIXIE.write(rule)?.split(' ').map(field).collect::<Option<_>>()?;
    Some(write::describe(&fields.try_into().ok()?))
}

/// A property list that was found.
pub(super) struct Agent {
    pub value: Value,
    pub source: Arc<Source>,
}

impl Agent {
    /// Reads XML or Apple's binary form.
    pub fn read(name: &str, bytes: &[u8]) -> Result<Self, Diagnostic> {
        const MOST_COLLECTIONS: usize = 2_000;
        let source = Source::new(name, fs::lossy(bytes));
        let invalid = |at: usize, why: &str| {
            let help = "mend it; on a Mac, `plutil -lint` checks it";
            let fault = Diagnostic::error(format!("this isn't a valid plist: {why}"), help);
            fault.at(&Span::new(&source, at..at)).unquoted()
        };
        // Dropping a value takes a frame of the stack for each level.
        if bytes.windows(6).filter(|tag| matches!(*tag, b"<array" | b"<dict>")).count() > MOST_COLLECTIONS {
            let why = format!("it has more than the limit of {MOST_COLLECTIONS} arrays and dictionaries");
            return Err(invalid(0, &why));
        }
        let value = Value::from_reader(Cursor::new(bytes)).map_err(|error| {
            let words = error.to_string();
            let (why, at) = words.rsplit_once(" (offset ").unwrap_or((&words, ""));
            // What follows the error's name may quote the file.
            let name = why.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
            invalid(at.trim_end_matches(')').parse().unwrap_or(0), name)
        })?;
        value.as_dictionary().ok_or_else(|| invalid(0, "it holds no <dict>"))?;
        Ok(Self { value, source })
    }

    /// The same, where a file that can't be read is other people's business.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        Self::read("", bytes).ok()
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.value.as_dictionary()?.get(key)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_string()
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.as_boolean() != Some(false))
    }

    pub fn folder(&self) -> Option<&str> {
        self.text("WorkingDirectory")
    }

    pub fn label(&self) -> Option<&str> {
        self.text("Label")
    }

    /// The program, and its arguments.
    pub fn words(&self) -> Vec<&str> {
        let arguments = self.get("ProgramArguments").and_then(Value::as_array).into_iter().flatten();
        let (program, arguments) = (self.text("Program"), arguments.filter_map(Value::as_string));
        program.into_iter().chain(arguments.skip(program.iter().len())).collect()
    }

    /// What it runs, if it does so on a schedule.
    pub fn scheduled_command(&self) -> Option<String> {
        self.get(CALENDAR).or(self.get("StartInterval")).map(|_| self.words().join(" "))
    }

    pub fn span(&self, key: &str) -> Span {
        let tag = format!("<key>{key}</key>");
        let at = self.source.text.find(&tag).unwrap_or(0);
        Span::new(&self.source, at..at + tag.len())
    }

    fn calendar(&self) -> &[Value] {
        self.get(CALENDAR).map_or(&[], |it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice))
    }

    pub fn wake_ups(&self) -> Vec<write::Interval> {
        let field =
            |entry: &Value, name| u8::try_from(entry.as_dictionary()?.get(name)?.as_unsigned_integer()?).ok();
        self.calendar().iter().map(|entry| FIELDS.map(|name| field(entry, name))).collect()
    }

    /// One for each dictionary of `StartCalendarInterval`, with its fields as cron's.
    pub fn entries(&self) -> Vec<Entry> {
        let (span, marker) = (self.span(CALENDAR), Marker::find(&self.source.text));
        let entry = |dictionary| {
            let (text, starts) = match as_cron(dictionary) {
                Ok(text) => (text.clone(), Starts::read(&text, &Dialect::VIXIE, &span)),
                Err(fault) => (String::new(), Starts::Refused(fault.at(&span))),
            };
            Entry { marker: marker.clone(), ..Entry::new("", &text, &Dialect::VIXIE, starts, &span) }
        };
        self.calendar().iter().map(entry).collect()
    }
}

fn as_cron(entry: &Value) -> Result<String, Fault> {
    let fault = |message: String| {
        Fault::new(message, format!("write a <dict> with an <integer> for any of {}", FIELDS.join(", ")))
    };
    let entry = entry.as_dictionary().ok_or_else(|| fault(format!("`{CALENDAR}` holds no <dict>")))?;
    if let Some(key) = entry.keys().find(|key| !FIELDS.contains(&key.as_str())) {
        return Err(fault(format!("`{key}` is no field of `{CALENDAR}`")));
    }
    let field = |name: &str| match entry.get(name).map(Value::as_unsigned_integer) {
        None => Ok("*".to_owned()),
        Some(Some(number)) => Ok(number.to_string()),
        Some(None) => Err(fault(format!("`{name}` is not a whole number"))),
    };
    Ok(FIELDS.into_iter().map(field).collect::<Result<Vec<_>, _>>()?.join(" "))
}
