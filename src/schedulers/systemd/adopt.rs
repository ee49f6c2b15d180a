//! A hand-written timer, and the service that it starts, as a job.

mod sections;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::calendar::DST_POLICY;
use super::manager::unit_folder;
use super::read::{Files, service_of};
use super::{KIND, Unit, unit};
use crate::kit::{clock, recover, words};
use crate::model::is_login_name;
use crate::schedule::Timing;
use crate::scheduler::{Adoption, Candidate, File, NOT_A_SPECS_USER, Target};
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

pub(super) fn timer(file: &File, adoption: &mut Adoption) -> Result<()> {
    let (host, name, from, folder) = (adoption.host, file.stem(), file.name.clone(), file.folder());
    let files = Files::of_timer(file, host)?;
    let (timer, owner) = (&files.unit, files.marker());
    let service_name = service_of(timer, &name);
    let service_path = folder.join(&service_name);
    let service_files =
        fs::read_text(&service_path)?.map(|text| Files::read(&service_path, text, host)).transpose()?;
    let service_text = service_files.as_ref().map_or("", |it| &it.text);
    let for_user = folder.ends_with("user") || service_text.contains("%h");
    let service = service_files.as_ref().map(|it| &it.unit);

    let of_user = folder == unit_folder(host, false)?;
    let installed = of_user || folder == unit_folder(host, true)?;
    let mut target = if installed { Target::usual(&KIND) } else { adoption.exported(&KIND, folder) };
    let user = service.and_then(|unit| unit.last("Service", "User"));
    let of_system = !of_user && (installed || !for_user || user.is_some());
    if of_system {
        target.options = target.options.with("scope", "system").with("user", user.unwrap_or("root"));
    }

    // An attached timer has no job file, and is read as any other.
    if let Some(owner) = owner.clone().filter(|_| service_name == format!("{name}.service"))
        && service_files.as_ref().is_none_or(|it| it.marker().is_some())
    {
        let mut job = recover::job_file(adoption, &owner, &from, &target)?;
        if let Some(job) = &mut job {
            job.option("name", name);
            job.option("user", user.filter(|_| of_system).unwrap_or_default());
        }
        recover::take(adoption, job, owner, &from);
        return Ok(());
    }
    let trigger = timer.entries().find(|(section, key, value)| {
        *section == "Timer" && key.starts_with("On") && *key != "OnCalendar" && !value.is_empty()
    });
    let others = || timer.entries().filter(|(section, key, _)| *section == "Timer" && !TAKEN.contains(key));
    let why = match trigger {
        Some((_, key, _)) => Some(format!("its `{key}=` starts it at other times than a schedule's")),
        None if name.contains('@') => Some("it is a template".to_owned()),
        None if ["usr/lib", "lib"].iter().any(|it| folder.starts_with(host.system_path(it))) => {
            Some("it belongs to a package".to_owned())
        }
        None if user.is_some_and(|it| of_system && !is_login_name(it)) => Some(NOT_A_SPECS_USER.to_owned()),
        None => others()
            .chain([("Timer", "Unit", service_name.as_str())])
            .find(|(.., value)| !unit::is_value(value))
            .map(|(_, key, _)| format!("its `{key}=` holds a control character or a final backslash")),
    };
    if let Some(why) = why {
        adoption.leave(&from, why);
        return Ok(());
    }

    let mut timings = Vec::new();
    for entry in files.entries() {
        let Some(schedule) = adoption.schedule(&entry, &from) else { return Ok(()) };
        let zone = entry.zone.map_or_else(|| adoption.clock(&mut target, &from), Ok)?;
        timings.push(Timing::new(schedule, zone));
    }
    if timings.is_empty() {
        adoption.leave(&from, "it has no `OnCalendar=`");
        return Ok(());
    }
    let Some(timing) = adoption.united(&timings, &from) else { return Ok(()) };

    let mut job = Candidate::new(from, &name, timing, target);
    job.own(owner);
    let description = service.into_iter().chain([timer]).find_map(|unit| unit.last("Unit", "Description"));
    job.set("description", description.unwrap_or_default());
    if job.owner.is_none() {
        job.describe(&sections::comments(&files.text));
    }
    if let Err(why) = sections::pass_on(&mut job, timer, &service_name) {
        adoption.leave(&job.from, why);
        return Ok(());
    }
    let mut passed = Map::new();
    for (_, key, value) in others() {
        match sections::is_directive(key) {
            true => passed.set(key, Node::plain(value)),
            false => adoption.leave_part(&job, format!("`{key}=` is no directive, and systemd ignores it")),
        }
    }
    job.fill_or_attach(&service_name, |job| match service {
        None => Err(format!("{service_name} isn't beside the timer")),
        Some(_) if job.owner.is_some() => Err(String::new()),
        Some(service) => as_command(job, service, of_system),
    });
    let mut replaces = vec![format!("{name}.timer")];
    if !job.is_attached() {
        job.describe(&sections::comments(service_text));
        job.set("pass_env", "*");
        passed = as_job_keys(&mut job, passed);
        if of_system {
            job.option("user", user.unwrap_or("root"));
        }
        let names_it = |unit: &PathBuf| {
            let is_other = *unit != file.path && *unit != service_path && unit.is_file();
            is_other && fs::read_text(unit).ok().flatten().is_some_and(|it| it.contains(&service_name))
        };
        if service_name == format!("{name}.service") && !fs::list(folder)?.iter().any(names_it) {
            replaces.push(service_name);
        } else {
            adoption.leave_part(&job, format!("{service_name} stays, since other units may start it"));
        }
    }
    clock::accept_as_found(&mut job, DST_POLICY);
    match job.owner {
        Some(_) => job.option("name", &name),
        None => job.option("replaces", Node::list(&replaces).flow()),
    }
    // Of its conditions, only those on variables compare a value.
    job.passed =
        passed.overlaid(&job.options.map("timer_unit").filter(|it| it.name().ends_with("Environment")));
    job.option("timer", passed);
    let file = format!("{name}.timer");
    let is_enabled = |entry: &PathBuf| entry.join(&file).is_symlink();
    if installed && !fs::list(folder)?.iter().any(is_enabled) {
        job.notes.push(format!("{file} isn't enabled, and the job will be; `enabled: false` keeps it off"));
    }
    adoption.take(job);
    Ok(())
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
    let setting = |key| service.last("Service", key).filter(|value| !value.is_empty());
    if setting("Type").is_some_and(|it| !["oneshot", "simple", "exec"].contains(&it)) {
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
    let at_home = |text: &str| match text.strip_prefix("%h").filter(|_| !of_system) {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => literal(rest).map(|rest| ("~", rest)),
        _ => literal(text).map(|text| ("", text)),
    };

    let arguments = unit::words(start);
    let has_prefix = start.starts_with(['-', '@', '+', '!', ':', '|']);
    if has_prefix || start.contains('$') || arguments.iter().any(|it| it == ";") {
        return Err(special());
    }
    let word = |(index, argument): (usize, &String)| {
        Ok(match at_home(argument)? {
            ("", text) => words::word(index, &text),
            (_, rest) if rest.is_empty() => "~".to_owned(),
            (_, rest) => format!("~/{}", words::word(index, &rest[1..])),
        })
    };
    job.set("command", arguments.iter().enumerate().map(word).collect::<Result<Vec<_>, String>>()?.join(" "));
    let (home, folder) = at_home(setting("WorkingDirectory").unwrap_or(if of_system { "/" } else { "~" }))?;
    if folder.starts_with('-') {
        return Err(special());
    }
    if folder.contains(char::is_control) {
        return Err("its service's `WorkingDirectory=` holds a control character".to_owned());
    }
    job.set("workdir", format!("{home}{folder}"));
    let mut env = Map::new();
    for assignment in service.all("Service", "Environment").into_iter().flat_map(unit::words) {
        let (name, value) = assignment.split_once('=').ok_or_else(special)?;
        env.set(name, literal(value)?);
    }
    job.set("env", env);
    // For any other type, the limit is on starting and not on running.
    let limit = setting("TimeoutStartSec").filter(|_| setting("Type") == Some("oneshot"));
    if let Some(limit) = limit.filter(|it| !["0", "infinity"].contains(it)) {
        job.set("timeout", period(limit).ok_or_else(special)?.to_string());
    }
    Ok(())
}
