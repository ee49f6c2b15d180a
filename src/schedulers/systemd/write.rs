//! The timer and the service of one job.

use std::fmt::Write;
use std::time::Duration;

use super::calendar::Calendar;
use super::unit::{is_value, word};
use crate::kit::local::{HostPaths, Local, one_line};
use crate::model::{Diagnostic, Diagnostics, Summary};
use crate::runner::{LATENESS, State};
use crate::scheduler::BackendConfig;
use crate::spec::{CatchUp, Job, Period};
use crate::yaml::Map;

/// Each option that is passed through, with the directives in it that schedplan sets from other keys.
const PASSED: [(&str, &[(&str, &str)]); 5] = [
    ("unit", &[]),
    ("timer_unit", &[]),
    ("install", &[]),
    (
        "service",
        &[
            ("ExecStart", "command"),
            ("User", "user"),
            ("WorkingDirectory", "workdir"),
            ("Environment", "env"),
            ("EnvironmentFile", "env_file"),
        ],
    ),
    ("timer", &[("OnCalendar", "schedule"), ("Unit", "attach")]),
];

/// `backup` as `backup.service`, unless it has that ending or another that schedplan deals in.
pub(super) fn unit_name(written: &str, ending: &str) -> String {
    let whole = written.ends_with(".service") || written.ends_with(".timer");
    format!("{written}{}", if whole { "" } else { ending })
}

/// The hand-written service that a job's timer starts, if it is attached.
pub(super) fn attached(job: &Job) -> Option<String> {
    job.attachment().map(|name| unit_name(name, ".service"))
}

/// Reports what can't be written into a unit.
pub(super) fn check(config: &BackendConfig, diagnostics: &mut Diagnostics) {
    for options in config.given_options() {
        for (option, taken) in PASSED {
            for entry in options.map(option).iter() {
                let name = entry.name();
                let is_directive = name.starts_with(|c: char| c.is_ascii_uppercase())
                    && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
                let error = if let Some((_, key)) = taken.iter().find(|(known, _)| *known == name) {
                    let message = format!("`{name}` can't be passed through in `{option}`");
                    Diagnostic::error(message, format!("use the key `{key}`"))
                } else if !is_directive {
                    let message = format!("`{option}` holds a key that is no directive");
                    Diagnostic::error(message, "spell it as systemd does, such as `ProtectHome`")
                } else if !entry.value.items().iter().all(|item| item.text().is_some_and(is_value)) {
                    let message = format!("`{name}` must be one line of text, with no final backslash");
                    Diagnostic::error(message, "for several values, write a list")
                } else {
                    continue;
                };
                diagnostics.push(error.at(&entry.key.span).unquoted());
            }
        }
    }
    for job in &config.jobs {
        let options = &job.origin.options;
        let is_name = |name: &str| {
            !name.is_empty()
                && !name.starts_with(['.', '-'])
                && name.chars().all(|c| c.is_ascii_alphanumeric() || ":-_.\\@".contains(c))
        };
        for node in options.items("attach").iter().chain(options.items("replaces")) {
            if !node.text().is_none_or(|name| is_name(name.trim())) {
                let help = "give its name without a folder, such as backup.service or backup.timer";
                diagnostics.error(&node.span, "this is no name of a unit", help);
            }
        }
        let Some(service) = attached(job) else {
            check_delays(config, job, diagnostics);
            continue;
        };
        if !service.ends_with(".service") {
            let help = "name the service, and put the timer under `replaces`";
            diagnostics.error(job.span_of("attach"), "`attach` takes a service", help);
        }
        for key in
            ["unit", "service", "user", "env_file"].into_iter().filter(|key| options.get(key).is_some())
        {
            let message =
                format!("job `{}` is attached to {service}, so its `{key}` has no effect", job.name);
            diagnostics.error(job.span_of(key), message, "set it in that service");
        }
    }
}

/// The runner takes a slot for missed if its timer fires late, unless the job catches up.
fn check_delays(config: &BackendConfig, job: &Job, diagnostics: &mut Diagnostics) {
    let passed = config.options_for(job).map("timer");
    let delays = ["RandomizedDelaySec", "AccuracySec"].into_iter().filter_map(|name| {
        let node = passed.get(name)?.items().last()?;
        let text = node.text()?.trim();
        let length =
            text.parse().map(Duration::from_secs).or_else(|_| Period::parse(text).map(Period::duration));
        Some((length.ok()?, name, node))
    });
    let total = delays.clone().fold(Duration::ZERO, |total, (length, ..)| total.saturating_add(length));
    if let Some((_, name, node)) = delays.max_by_key(|(length, ..)| *length)
        && total >= LATENESS
        && job.catch_up == CatchUp::None
    {
        let message = format!(
            "with this `{name}`, job `{}` may be woken 10 minutes late, and then doesn't run",
            job.name
        );
        diagnostics.error(&node.span, message, "remove it; for a random delay, use the key `jitter`");
    }
}

pub(super) fn timer(local: &Local, job: &Job, calendar: &Calendar, summary: &Summary) -> String {
    let (config, options) = (&local.config, local.config.options_for(job));
    let mut text = format!("# {}\n# {summary}\n", config.banner(Some(&job.name)));
    section(&mut text, "Unit", &[description(config, job)], &options.map("timer_unit"));
    let mut directives: Vec<_> = calendar.lines.iter().map(|line| ("OnCalendar", line.clone())).collect();
    directives.push(("AccuracySec", "1s".to_owned()));
    directives.extend(attached(job).map(|service| ("Unit", service)));
    section(&mut text, "Timer", &directives, &options.map("timer"));
    section(&mut text, "Install", &[("WantedBy", "timers.target".to_owned())], &options.map("install"));
    text
}

pub(super) fn service(local: &Local, paths: &HostPaths, job: &Job) -> String {
    let (config, options) = (&local.config, local.config.options_for(job));
    let mut text = local.comments(job, &job.timing.summary(), None);
    section(&mut text, "Unit", &[description(config, job)], &options.map("unit"));

    // Variables are expanded in the arguments, and not in the program's path.
    let [program, exec, file] = paths.wake_up(job).map(|text| word(&text));
    let mut directives = vec![
        // A `oneshot` job that is running when its file is removed gets killed by the default start timeout.
        ("Type", "exec".to_owned()),
        ("ExecStart", format!("{program} {exec} {}", file.replace('$', "$$"))),
        // The runner hears of a stop first, passes it on, and records it.
        ("KillMode", "mixed".to_owned()),
    ];
    let mut passed = options.map("service");
    match local.user(job) {
        Some(user) => directives.extend([
            ("User", user.to_owned()),
            ("StateDirectory", State::system_name(&config.project, user)),
            ("StateDirectoryMode", "0700".to_owned()),
        ]),
        None => directives.extend(way_to_state(paths, job, &mut passed)),
    }
    section(&mut text, "Service", &directives, &passed);
    text
}

/// Keeps a user's state folder writable under the directives that would close it.
fn way_to_state(paths: &HostPaths, job: &Job, passed: &mut Map) -> Vec<(&'static str, String)> {
    let is_on = |key: &str| {
        passed.get(key).is_some_and(|node| node.flag() != Some(false) && node.text() != Some("0"))
    };
    let hides_home = is_on("ProtectHome") && !passed.is("ProtectHome", "read-only");
    if !["ProtectHome", "ProtectSystem", "ReadOnlyPaths"].into_iter().any(is_on) {
        return Vec::new();
    }
    let state = word(&paths.user_state().to_string_lossy());
    let mut directives = vec![("ExecStartPre", format!("+mkdir -p -m 700 {}", state.replace('$', "$$")))];
    if hides_home {
        // It hides as much as `yes`, under which nothing can be mounted back.
        passed.set("ProtectHome", "tmpfs");
        let [program, _, file] = paths.wake_up(job).map(|text| word(&text));
        directives.extend([("BindPaths", state), ("BindReadOnlyPaths", format!("{program} {file}"))]);
    } else {
        directives.push(("ReadWritePaths", state));
    }
    directives
}

fn description(config: &BackendConfig, job: &Job) -> (&'static str, String) {
    let own = job.description.as_deref().map(|text| one_line(text).replace('%', "%%"));
    ("Description", own.unwrap_or_else(|| format!("Job {} of {}", job.name, config.project)))
}

/// A directive that is passed through takes the place of ours, unless it is one that adds to a list.
fn section(text: &mut String, name: &str, ours: &[(&str, String)], passed: &Map) {
    const LISTS: [&str; 5] =
        ["StateDirectory", "ExecStartPre", "BindPaths", "BindReadOnlyPaths", "ReadWritePaths"];
    let _ = writeln!(text, "\n[{name}]");
    for (key, value) in ours.iter().filter(|(key, _)| passed.get(key).is_none() || LISTS.contains(key)) {
        let _ = writeln!(text, "{key}={value}");
    }
    for entry in passed.iter() {
        for value in entry.value.items().iter().filter_map(|item| item.text()) {
            let _ = writeln!(text, "{}={}", entry.name(), value.trim());
        }
    }
}
