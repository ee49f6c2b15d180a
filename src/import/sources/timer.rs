//! systemd's timers, and the services that they start.

mod sections;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::on_calendar::{self, Event};
use super::{NOT_A_SPECS_USER, NOT_ONE_SCHEDULE, Reader, stem, united};
use crate::import::candidates::{Candidate, Target};
use crate::import::words;
use crate::model::{Fault, Marker, Source, Span, is_login_name};
use crate::schedule::{Schedule, Timing};
use crate::schedulers::systemd::{self, KIND, Unit};
use crate::spec::Period;
use crate::sys::fs;
use crate::yaml::{Map, Node};

/// Keys of `[Timer]` that become the job's own.
const TAKEN: [&str; 2] = ["OnCalendar", "Unit"];
/// All that a service may have if it is only a command.
const PLAIN: [&str; 8] = [
    "Description",
    "Documentation",
    "Type",
    "ExecStart",
    "WorkingDirectory",
    "Environment",
    "User",
    "TimeoutStartSec",
];

impl Reader<'_> {
    pub(super) fn timer(&mut self, path: &Path, text: String) -> Result<()> {
        let (host, name) = (self.context.host, stem(path));
        let (from, folder) = (host.show(path), path.parent().unwrap_or(path));
        let source = Source::new(&from, &text);
        let text = with_drop_ins(path, text)?;
        let timer = Unit::parse(&text);
        let service_name =
            timer.last("Timer", "Unit").map_or_else(|| format!("{name}.service"), str::to_owned);
        let service_path = folder.join(&service_name);
        let service =
            fs::read_text(&service_path)?.map(|text| with_drop_ins(&service_path, text)).transpose()?;
        let for_user = folder.ends_with("user") || service.as_ref().is_some_and(|text| text.contains("%h"));
        let service_comments = service.as_deref().map(sections::comments).unwrap_or_default();
        let service = service.as_deref().map(Unit::parse);

        let of_user = folder == systemd::unit_folder(host, false)?;
        let installed = of_user || folder == systemd::unit_folder(host, true)?;
        let mut target = if installed {
            Target { kind: &KIND, options: Map::new() }
        } else {
            self.exported(&KIND, folder)
        };
        let user = service.as_ref().and_then(|unit| unit.last("Service", "User"));
        let of_system = !of_user && (installed || !for_user || user.is_some());
        if of_system {
            target.options = target.options.with("scope", "system").with("user", user.unwrap_or("root"));
        }
        let owner = Marker::find(&source.text);
        // An attached timer has no job file, and is read as any other.
        if let Some(owner) = owner.clone().filter(|_| service_name == format!("{name}.service"))
            && fs::read_text(&service_path)?.is_none_or(|text| Marker::find(&text).is_some())
        {
            let mut job = self.job_file(&owner, &from, &target)?;
            if let Some(job) = &mut job {
                job.option("name", name);
                job.option("user", user.filter(|_| of_system).unwrap_or_default());
            }
            self.recover(job, owner, &from);
            return Ok(());
        }
        let trigger = timer.entries().find(|(section, key, value)| {
            *section == "Timer" && key.starts_with("On") && *key != "OnCalendar" && !value.is_empty()
        });
        let others =
            || timer.entries().filter(|(section, key, _)| *section == "Timer" && !TAKEN.contains(key));
        let why = match trigger {
            Some((_, key, _)) => Some(format!("its `{key}=` starts it at other times than a schedule's")),
            None if name.contains('@') => Some("it is a template".to_owned()),
            None if ["usr/lib", "lib"].iter().any(|it| folder.starts_with(host.system_path(it))) => {
                Some("it belongs to a package".to_owned())
            }
            None if user.is_some_and(|it| of_system && !is_login_name(it)) => {
                Some(NOT_A_SPECS_USER.to_owned())
            }
            None => others()
                .chain([("Timer", "Unit", service_name.as_str())])
                .find(|(.., value)| !systemd::is_value(value))
                .map(|(_, key, _)| format!("its `{key}=` holds a control character or a final backslash")),
        };
        if let Some(why) = why {
            self.leave(&from, why);
            return Ok(());
        }

        let mut timings = Vec::new();
        for written in timer.all("Timer", "OnCalendar") {
            let at = source.text.match_indices(written).map(|(at, _)| at).find(|at| {
                source
                    .text
                    .get(source.line_at(*at).1)
                    .is_some_and(|line| line.trim_start().starts_with("OnCalendar"))
            });
            let span = Span::new(&source, at.map_or(0..0, |at| at..at + written.len()));
            match self.faults.take(on_calendar::read(written), &span) {
                Some(Event::Cron(text, zone)) => {
                    let zone = zone.map_or_else(|| self.clock(&mut target, &from), Ok)?;
                    timings.extend(Schedule::parse(&[text]).map(|schedule| Timing::new(schedule, zone)));
                }
                Some(Event::Beyond(what)) => {
                    self.leave(&from, format!("a schedule can't name {what}, as `{written}` does"));
                    return Ok(());
                }
                None => return Ok(()),
            }
        }
        let Some(timing) = united(&timings) else {
            self.leave(&from, if timings.is_empty() { "it has no `OnCalendar=`" } else { NOT_ONE_SCHEDULE });
            return Ok(());
        };

        let mut job = Candidate::new(from, &name, timing, target);
        job.own(owner);
        let description = service.iter().chain([&timer]).find_map(|unit| unit.last("Unit", "Description"));
        job.set("description", description.unwrap_or_default());
        if job.owner.is_none() {
            job.describe(&sections::comments(&text));
        }
        if let Err(why) = sections::pass_on(&mut job, &timer, &service_name) {
            self.leave(&job.from, why);
            return Ok(());
        }
        let mut passed = Map::new();
        for (_, key, value) in others() {
            if key.starts_with(char::is_uppercase) && key.chars().all(|c| c.is_ascii_alphanumeric()) {
                passed.set(key, Node::plain(value));
            } else {
                self.found.left.push(job.remark(format!("`{key}=` is no directive, and systemd ignores it")));
            }
        }
        let mut replaces = vec![format!("{name}.timer")];
        let mut plain = job.clone();
        let outcome = service.as_ref().ok_or_else(|| format!("{service_name} isn't beside the timer"));
        let outcome =
            outcome.and_then(|service| job.owner.is_none().then_some(service).ok_or_else(String::new));
        match outcome.and_then(|service| as_command(&mut plain, service, of_system)) {
            Ok(()) => {
                job = plain;
                job.describe(&service_comments);
                job.set("pass_env", "*");
                passed = as_job_keys(&mut job, passed);
                if of_system {
                    job.option("user", user.unwrap_or("root"));
                }
                let names_it = |unit: &PathBuf| {
                    let is_other = unit != path && *unit != service_path && unit.is_file();
                    is_other
                        && fs::read_text(unit)
                            .is_ok_and(|text| text.is_some_and(|it| it.contains(&service_name)))
                };
                if service_name == format!("{name}.service") && !fs::list(folder)?.iter().any(names_it) {
                    replaces.push(service_name);
                } else {
                    self.found
                        .left
                        .push(job.remark(format!("{service_name} stays, since other units may start it")));
                }
            }
            Err(because) => job.attach(&service_name, &because),
        }
        match job.owner {
            Some(_) => job.option("name", &name),
            None => job.option("replaces", Node::list(&replaces).flow()),
        }
        job.option("timer", passed);
        let file = format!("{name}.timer");
        let is_enabled = |entry: &PathBuf| entry.join(&file).is_symlink();
        if installed && !fs::list(folder)?.iter().any(is_enabled) {
            job.notes
                .push(format!("{file} isn't enabled, and the job will be; `enabled: false` keeps it off"));
        }
        self.found.jobs.push(job);
        Ok(())
    }
}

/// A unit's text, followed by that of each file in its `.d` folder.
fn with_drop_ins(path: &Path, text: String) -> Result<String> {
    let mut text = with_plain_line_ends(path, text)?;
    let mut folder = path.as_os_str().to_owned();
    folder.push(".d");
    for file in fs::list(folder.as_ref())?.iter().filter(|it| it.extension().is_some_and(|it| it == "conf")) {
        let more = with_plain_line_ends(file, fs::read_text(file)?.unwrap_or_default())?;
        text = format!("{text}\n\n{}", more.trim_start_matches('\u{feff}'));
    }
    Ok(text)
}

/// systemd also ends a line at a bare CR or a NUL, even in a comment, so it would see other settings than we do.
fn with_plain_line_ends(path: &Path, text: String) -> Result<String, Fault> {
    match text.lines().position(|line| line.trim().contains(['\r', '\0'])) {
        Some(index) => Err(Fault::new(
            format!("{}:{}: this line holds a bare carriage return or a NUL", path.display(), index + 1),
            "remove it, and save the file with LF line ends",
        )),
        None => Ok(text),
    }
}

/// Turns the timer's settings into job keys where there is one, and gives the rest.
fn as_job_keys(job: &mut Candidate, settings: Map) -> Map {
    if settings.flag("Persistent").unwrap_or(settings.is("Persistent", "1")) {
        job.set("catch_up", "latest");
    }
    let jitter = settings.text("RandomizedDelaySec").and_then(period);
    job.set_jitter(jitter.unwrap_or_default().duration());
    settings.filter(|entry| match entry.name() {
        "Persistent" | "AccuracySec" => false,
        "RandomizedDelaySec" => jitter.is_none(),
        _ => true,
    })
}

/// A time span, where a bare number counts seconds. `M` is systemd's month.
fn period(text: &str) -> Option<Period> {
    let seconds = text.parse().map(|seconds| Duration::from_secs(seconds).into());
    seconds.ok().or_else(|| Period::parse(text).ok().filter(|_| !text.contains('M')))
}

/// Fills the job in if the service only runs a command, or says what more it does.
fn as_command(job: &mut Candidate, service: &Unit, of_system: bool) -> Result<(), String> {
    if let Some((_, key, _)) = service.entries().find(|(_, key, _)| !PLAIN.contains(key)) {
        return Err(format!("its service has `{key}=`"));
    }
    let context = |key| service.last("Service", key).filter(|value| !value.is_empty());
    if context("Type").is_some_and(|it| !["oneshot", "simple", "exec"].contains(&it)) {
        return Err("its service is a daemon".to_owned());
    }
    let [start] = service.all("Service", "ExecStart")[..] else {
        return Err("its service doesn't have just one `ExecStart=`".to_owned());
    };
    let special = || "its service has text that systemd itself fills in".to_owned();
    // `%h` and `%%` are the specifiers that mean the same without systemd.
    let literal = |text: &str| {
        let parts: Vec<_> = text.split("%%").collect();
        if parts.iter().any(|part| part.contains('%')) { Err(special()) } else { Ok(parts.join("%")) }
    };
    let at_home = |text: &str| match text
        .strip_prefix("%h")
        .filter(|it| !of_system && (it.is_empty() || it.starts_with('/')))
    {
        Some(rest) => literal(rest).map(|rest| ("~", rest)),
        None => literal(text).map(|text| ("", text)),
    };

    let arguments = systemd::words(start);
    if start.contains('$')
        || start.starts_with(['-', '@', '+', '!', ':', '|'])
        || arguments.iter().any(|it| it == ";")
    {
        return Err(special());
    }
    let word = |(index, argument): (usize, &String)| {
        Ok(match at_home(argument)? {
            ("", text) => words::word(index, &text),
            (_, rest) => rest
                .strip_prefix('/')
                .map_or_else(|| "~".to_owned(), |rest| format!("~/{}", words::word(index, rest))),
        })
    };
    job.set("command", arguments.iter().enumerate().map(word).collect::<Result<Vec<_>, String>>()?.join(" "));
    let (home, folder) = at_home(context("WorkingDirectory").unwrap_or(if of_system { "/" } else { "~" }))?;
    if folder.starts_with('-') {
        return Err(special());
    }
    if folder.contains(char::is_control) {
        return Err("its service's `WorkingDirectory=` holds a control character".to_owned());
    }
    job.set("workdir", format!("{home}{folder}"));
    let mut env = Map::new();
    for assignment in service.all("Service", "Environment").into_iter().flat_map(systemd::words) {
        let (name, value) = assignment.split_once('=').ok_or_else(special)?;
        env.set(name, literal(value)?);
    }
    job.set("env", env);
    // For any other type, the limit is on starting and not on running.
    if let Some(limit) = context("TimeoutStartSec")
        .filter(|it| context("Type") == Some("oneshot") && !["0", "infinity"].contains(it))
    {
        job.set("timeout", period(limit).ok_or_else(special)?.to_string());
    }
    Ok(())
}
