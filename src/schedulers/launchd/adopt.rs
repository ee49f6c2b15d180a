//! A hand-written agent as a job.

use anyhow::{Result, bail};
use plist::Value;

use super::read::Agent;
use super::write::CALENDAR;
use super::{AGENTS, KIND};
use crate::kit::{recover, words};
use crate::model::{Diagnostic, Marker};
use crate::schedule::Timing;
use crate::scheduler::{Adoption, Candidate, File, Target};
use crate::sys::shell::quote;
use crate::yaml::{Map, Node};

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

pub(super) fn agent(file: &File, adoption: &mut Adoption) -> Result<()> {
    let (agent, from, folder) = (Agent::read(&file.name, &file.bytes)?, file.name.clone(), file.folder());
    let installed = folder == adoption.host.home()?.join(AGENTS);
    let mut target = if installed { Target::usual(&KIND) } else { adoption.exported(&KIND, folder) };
    if let Some(owner) = Marker::find(&agent.source.text) {
        adoption.clock(&mut target, &from)?;
        let job = recover::job_file(adoption, &owner, &from, &target)?;
        recover::take(adoption, job, owner, &from);
        return Ok(());
    }
    if let Some(key) = TRIGGERS.into_iter().find(|key| agent.is_on(key)) {
        let why = match key {
            "StartInterval" => "counts from when it is loaded, and so names no time of day".to_owned(),
            _ => "starts it at other times than a schedule's".to_owned(),
        };
        adoption.leave(&from, format!("its `{key}` {why}"));
        return Ok(());
    }
    let entries = agent.entries();
    if entries.is_empty() {
        return Ok(());
    }
    if folder.ends_with("LaunchDaemons") || agent.is_on("UserName") {
        adoption.leave(&from, "it is a daemon of the system, and schedplan writes a user's agents");
        return Ok(());
    }
    let arguments = agent.words();
    let (Some(label), false) = (agent.text("Label").map(str::trim), arguments.is_empty()) else {
        let help = "give it a `Label`, and `ProgramArguments` as an array of strings";
        bail!(Diagnostic::error("the plist lacks its label or its program", help).at(&agent.span("Label")));
    };

    let zone = adoption.clock(&mut target, &from)?;
    let timing = |entry| Some(Timing::new(adoption.schedule(entry, &from)?, zone.clone()));
    let timings: Vec<_> = entries.iter().filter_map(timing).collect();
    let timing = (timings.len() == entries.len()).then(|| adoption.united(&timings, &from));
    let Some(timing) = timing.flatten() else { return Ok(()) };
    let both_days = timing.pattern.rules().iter().any(|rule| rule.days.either);
    let mut job = Candidate::new(from, label.rsplit('.').next().unwrap_or(label), timing, target);
    if both_days {
        job.notes.push("it sets both `Day` and `Weekday`, which is read as either one".to_owned());
    }
    if agent.is_on("RunAtLoad") {
        adoption.leave_part(&job, "`RunAtLoad` is no schedule: the job will no longer run at login");
    }
    let redirections = match (agent.text("StandardOutPath"), agent.text("StandardErrorPath")) {
        (Some(out), Some(errors)) if out == errors => format!(" >> {} 2>&1", quote(out)),
        (out, errors) => [(">>", out), ("2>>", errors)]
            .iter()
            .filter_map(|(arrow, path)| Some(format!(" {arrow} {}", quote((*path)?))))
            .collect(),
    };
    let words: Vec<_> = arguments.iter().enumerate().map(|(index, it)| words::word(index, it)).collect();
    job.set("command", words.join(" ") + &redirections);
    job.set("workdir", agent.text("WorkingDirectory").unwrap_or("/"));
    job.set("env", agent.get("EnvironmentVariables").map(|it| node(it, DEEPEST)).unwrap_or_default());
    job.set("pass_env", "*");
    for (comment, _) in agent.source.text.split("<!--").skip(1).filter_map(|rest| rest.split_once("-->")) {
        job.describe(comment);
    }
    // launchd makes up for runs that were missed in sleep.
    job.set("catch_up", "latest");
    if agent.is_on("Disabled") {
        job.set("enabled", false);
    }
    job.option("replaces", label);
    let keys = agent.value.as_dictionary().into_iter().flatten();
    let others = keys.filter(|(key, _)| !TAKEN.contains(&key.as_str()) && !TRIGGERS.contains(&key.as_str()));
    job.passed = others.map(|(key, value)| (key, node(value, DEEPEST))).collect();
    job.option("plist", job.passed.clone());
    adoption.take(job);
    Ok(())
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
