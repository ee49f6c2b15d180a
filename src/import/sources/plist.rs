//! launchd's plists.

use std::io::Cursor;
use std::path::Path;

use ::plist::{Dictionary, Value};
use anyhow::{Result, bail};

use super::{NOT_ONE_SCHEDULE, Reader, united};
use crate::import::candidates::{Candidate, Target};
use crate::import::words;
use crate::model::{Diagnostic, Fault, Marker, Source, Span};
use crate::schedule::{Schedule, Timing};
use crate::schedulers::launchd::{AGENTS, KIND};
use crate::sys::shell::quote;
use crate::yaml::{Map, Node};

const CALENDAR: &str = "StartCalendarInterval";
/// In cron's order.
const FIELDS: [&str; 5] = ["Minute", "Hour", "Day", "Month", "Weekday"];
/// Keys that become the job's own.
const TAKEN: [&str; 10] = [
    "Label",
    "Program",
    "ProgramArguments",
    CALENDAR,
    "WorkingDirectory",
    "EnvironmentVariables",
    "StandardOutPath",
    "StandardErrorPath",
    "Disabled",
    "RunAtLoad",
];
/// Keys that start it at other times too.
const TRIGGERS: [&str; 8] = [
    "StartInterval",
    "KeepAlive",
    "WatchPaths",
    "QueueDirectories",
    "StartOnMount",
    "Sockets",
    "MachServices",
    "LaunchEvents",
];
const DEEPEST: usize = 16;

impl Reader<'_> {
    pub(super) fn plist(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        let from = self.context.host.show(path);
        let source = Source::new(&from, String::from_utf8_lossy(bytes));
        let at_key = |key: &str| {
            let at = source.text.find(&format!("<key>{key}</key>")).unwrap_or(0);
            Span::new(&source, at..at + key.len() + "<key></key>".len())
        };
        let top = parse(bytes).map_err(|(at, why)| {
            let help = "mend it; on a Mac, `plutil -lint` checks it";
            Diagnostic::error(format!("this isn't a valid plist: {why}"), help)
                .at(&Span::new(&source, at..at))
                .unquoted()
        })?;
        let is_on = |key: &str| top.get(key).is_some_and(|value| value.as_boolean() != Some(false));
        let text = |key: &str| top.get(key).and_then(Value::as_string);
        let folder = path.parent().unwrap_or(path);
        let installed = folder == self.context.host.home()?.join(AGENTS);
        let mut target = if installed {
            Target { kind: &KIND, options: Map::new() }
        } else {
            self.exported(&KIND, folder)
        };
        if let Some(owner) = Marker::find(&source.text) {
            self.clock(&mut target, &from)?;
            let job = self.job_file(&owner, &from, &target)?;
            self.recover(job, owner, &from);
            return Ok(());
        }
        if let Some(key) = TRIGGERS.into_iter().find(|key| is_on(key)) {
            let why = match key {
                "StartInterval" => "counts from when it is loaded, and so names no time of day".to_owned(),
                _ => "starts it at other times than a schedule's".to_owned(),
            };
            self.leave(&from, format!("its `{key}` {why}"));
            return Ok(());
        }
        let Some(calendar) = top.get(CALENDAR) else { return Ok(()) };
        if folder.ends_with("LaunchDaemons") || is_on("UserName") {
            self.leave(&from, "it is a daemon of the system, and schedplan writes a user's agents");
            return Ok(());
        }
        let arguments = top.get("ProgramArguments").and_then(Value::as_array).into_iter().flatten();
        let mut arguments: Vec<&str> = arguments.filter_map(Value::as_string).collect();
        if let Some(program) = text("Program") {
            arguments.splice(..arguments.len().min(1), [program]);
        }
        let (Some(label), false) = (text("Label").map(str::trim), arguments.is_empty()) else {
            let help = "give it a `Label`, and `ProgramArguments` as an array of strings";
            bail!(Diagnostic::error("the plist lacks its label or its program", help).at(&at_key("Label")));
        };

        let zone = self.clock(&mut target, &from)?;
        let entries = calendar.as_array().map_or(std::slice::from_ref(calendar), Vec::as_slice);
        let timings = entries.iter().map(|entry| Ok(Timing::new(schedule(entry)?, zone.clone())));
        let timings: Vec<_> = timings.collect::<Result<_, Fault>>().map_err(|it| it.at(&at_key(CALENDAR)))?;
        let Some(timing) = united(&timings) else {
            self.leave(&from, if timings.is_empty() { "it schedules nothing" } else { NOT_ONE_SCHEDULE });
            return Ok(());
        };
        let both_days = timing.pattern.rules().iter().any(|rule| rule.days.either);
        let mut job = Candidate::new(from, label.rsplit('.').next().unwrap_or(label), timing, target);
        if both_days {
            job.notes.push("it sets both `Day` and `Weekday`, which is read as either one".to_owned());
        }
        if is_on("RunAtLoad") {
            self.found
                .left
                .push(job.remark("`RunAtLoad` is no schedule: the job will no longer run at login"));
        }
        let redirections = match (text("StandardOutPath"), text("StandardErrorPath")) {
            (Some(out), Some(errors)) if out == errors => format!(" >> {} 2>&1", quote(out)),
            (out, errors) => [(">>", out), ("2>>", errors)]
                .iter()
                .filter_map(|(arrow, path)| Some(format!(" {arrow} {}", quote((*path)?))))
                .collect(),
        };
        let words: Vec<_> = arguments.iter().enumerate().map(|(index, it)| words::word(index, it)).collect();
        job.set("command", words.join(" ") + &redirections);
        job.set("workdir", text("WorkingDirectory").unwrap_or("/"));
        job.set("env", top.get("EnvironmentVariables").map(|it| node(it, DEEPEST)).unwrap_or_default());
        job.set("pass_env", "*");
        for (comment, _) in source.text.split("<!--").skip(1).filter_map(|rest| rest.split_once("-->")) {
            job.describe(comment);
        }
        // launchd makes up for runs that were missed in sleep.
        job.set("catch_up", "latest");
        if is_on("Disabled") {
            job.set("enabled", false);
        }
        job.option("replaces", label);
        let others =
            top.iter().filter(|(key, _)| !TAKEN.contains(&key.as_str()) && !TRIGGERS.contains(&key.as_str()));
        job.option("plist", others.map(|(key, value)| (key, node(value, DEEPEST))).collect::<Map>());
        self.found.jobs.push(job);
        Ok(())
    }
}

/// The top dictionary, or the byte at which reading stopped and why.
fn parse(bytes: &[u8]) -> Result<Dictionary, (usize, String)> {
    const MOST_COLLECTIONS: usize = 2_000;
    // Dropping a value takes a frame of the stack for each level.
    if bytes.windows(6).filter(|tag| matches!(*tag, b"<array" | b"<dict>")).count() > MOST_COLLECTIONS {
        return Err((0, format!("it has more than the limit of {MOST_COLLECTIONS} arrays and dictionaries")));
    }
    let value = Value::from_reader(Cursor::new(bytes)).map_err(|error| {
        let words = error.to_string();
        let (why, at) = words.rsplit_once(" (offset ").unwrap_or((&words, ""));
        // What follows the error's name may quote the file.
        let name = why.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        (at.trim_end_matches(')').parse().unwrap_or(0), name.to_owned())
    })?;
    value.into_dictionary().ok_or_else(|| (0, "it holds no <dict>".to_owned()))
}

fn schedule(entry: &Value) -> Result<Schedule, Fault> {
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
    let text = FIELDS.into_iter().map(field).collect::<Result<Vec<_>, _>>()?.join(" ");
    Schedule::parse(&[text]).map_err(|all| fault(all.into_iter().map(|(_, it)| it.message).collect()))
}

fn node(value: &Value, levels: usize) -> Node {
    match (value, levels.checked_sub(1)) {
        (Value::String(text), _) => text.into(),
        (Value::Boolean(flag), _) => (*flag).into(),
        (Value::Integer(number), _) => Node::plain(number),
        (Value::Real(number), _) => Node::plain(number),
        (Value::Array(items), Some(left)) => Node::list(items.iter().map(|item| node(item, left))),
        (Value::Dictionary(all), Some(left)) => {
            all.iter().map(|(key, value)| (key, node(value, left))).collect::<Map>().into()
        }
        _ => Node::default(),
    }
}
