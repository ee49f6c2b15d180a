//! `schedplan status`.

use std::time::Duration;

use anyhow::{Context as _, Result};
use jiff::Timestamp;

use super::doctor::own_checks;
use super::run_records::{Scope, Subject};
use super::selection::Selection;
use super::suspend::left_running;
use super::{AMISS, Context, ERROR, FINE, Format};
use crate::model::Fault;
use crate::report::metrics;
use crate::report::status::{self, Line, Overview};
use crate::report::style::wall_time;
use crate::runner::{Outcome, Record, Skip};
use crate::scheduler::{Answer, Finding, HANGS_AFTER, Reach, Status};
use crate::schedulers::Instance;

/// Enough to see past the slots that a long run or a holiday has skipped.
const RECORDS: usize = 2_000;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan status
  schedplan status crawler --format json
  schedplan status --project pynews    with no spec
  schedplan status --format prometheus    for node_exporter

Exit code 1 means that something is unhealthy. With --format prometheus, the figures say so instead.")]
pub struct Args {
    /// One job [default: all]
    job: Option<String>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let with_project = args.scope.flag();
    let survey = cx.survey(args.scope, args.job.as_deref())?;
    let mut overview = Overview::default();
    args.selection.check(&survey.subjects.iter().filter_map(Subject::job).collect::<Vec<_>>())?;
    let whole = args.job.is_none() && args.selection.is_everything();
    let is_selected =
        |it: &&Subject| it.job().map_or(args.selection.is_everything(), |job| args.selection.takes(job));
    for subject in survey.subjects.iter().filter(is_selected) {
        let mut line = line(cx, subject, &with_project)?;
        let is_installed = line.installed == Some(true);
        if is_installed && survey.project.is_some() && subject.wanted.is_none() {
            let help = "`schedplan diff` shows how to remove it";
            line.problems.push(Fault::new("it is installed, but no longer in the spec", help));
        }
        if subject.wanted.is_some() || is_installed || args.job.is_some() || !line.problems.is_empty() {
            overview.lines.push(line);
        }
    }

    let backends = survey.project.as_ref().map_or(&[][..], |project| &project.backends);
    for instance in backends {
        // A backend whose last job is gone may still be running it.
        let emptied = whole && cx.chooses(instance);
        if emptied || overview.lines.iter().any(|line| line.backend == instance.config.name) {
            let asked = ask(cx, instance, backends, whole, &mut overview);
            for line in overview.lines.iter_mut().filter(|line| line.backend == instance.config.name) {
                line.unanswered = asked.is_err();
            }
            let failure = asked.with_context(|| format!("can't ask `{}`", instance.config.name)).err();
            overview.errors.extend(failure);
        }
    }

    match cx.flags.format {
        Format::Prometheus => cx.print(&metrics::text(&survey.name, &overview, cx.host.now()))?,
        Format::Json => cx.print_json(&status::json(&survey.name, &overview))?,
        format => cx.print(&status::drawn(&overview, format))?,
    }
    overview.notes.iter().for_each(|(backend, note)| cx.note(&format!("{backend}: {note}")));
    overview.errors.iter().for_each(|error| cx.warn_of(error));
    Ok(match cx.flags.format {
        // A script that stopped here would leave the last figures in place, which were healthy.
        Format::Prometheus => FINE,
        _ if overview.is_healthy() => FINE,
        _ if overview.errors.is_empty() => AMISS,
        _ => ERROR,
    })
}

/// What this machine's own records say of a job.
fn line(cx: &Context, subject: &Subject, with_project: &str) -> Result<Line> {
    let (stored, now) = (&subject.records, cx.host.now());
    let job = stored.installed.as_ref().or(subject.wanted.as_ref()).map(|file| &file.job);
    let has_records = subject.has_runner || stored.installed.is_some();
    let records = if has_records { stored.records(now, RECORDS)? } else { Vec::new() };
    let running = records.iter().rfind(|record| record.outcome == Outcome::Running);
    let took = |record: &Record| record.duration_ms.map(Duration::from_millis);
    let success = records.iter().find(|record| record.outcome == Outcome::Ok);
    let mut line = Line {
        job: stored.job.clone(),
        backend: stored.backend.clone(),
        owner: subject.job().and_then(|job| job.owner.clone()),
        zone: subject.zone(),
        enabled: job.is_none_or(|job| job.enabled),
        ended: job.is_some_and(|job| job.timing.has_ended(now)),
        installed: has_records.then_some(stored.installed.is_some()),
        last: running.or(records.first()).cloned(),
        live: None,
        unanswered: false,
        last_success: success.and_then(|it| it.time().checked_add(took(it).unwrap_or_default()).ok()),
        last_duration: records.iter().filter(|record| record.outcome != Outcome::Skipped).find_map(took),
        next: job.and_then(|job| job.runs_after(now).next()),
        problems: if has_records { stored.faults.clone() } else { Vec::new() },
    };
    if stored.installed.is_some() && line.enabled {
        let command = |words: &str| cx.command_line(&format!("{words}{with_project}"));
        line.problems.extend(trouble(&records, &line, &command));
        line.problems.extend(running.and_then(|run| hanging(run, &records, now, &line)));
    }
    Ok(line)
}

/// What is wrong with the newest slot that was meant to run and has had its chance.
fn trouble(records: &[Record], line: &Line, command: &dyn Fn(&str) -> String) -> Vec<Fault> {
    let telling = |record: &&Record| {
        !matches!(record.outcome, Outcome::Running | Outcome::Due)
            && !matches!(record.reason, Some(Skip::Overlap | Skip::Except | Skip::DayOff))
    };
    let mut settled = records.iter().filter(telling);
    let Some(last) = settled.next() else { return Vec::new() };
    let (logs, job) = (command(&format!("logs {}", line.job)), &line.job);
    let warned = |warning| Fault::new(warning, format!("mend that, and try it with `schedplan run {job}`"));
    let mut faults: Vec<_> = last.warnings.iter().map(warned).collect();
    let help = match last.outcome {
        Outcome::Ok | Outcome::Skipped => return faults,
        // The scheduler is evidently back.
        Outcome::Missed if records.iter().any(|record| record.outcome == Outcome::Running) => return faults,
        Outcome::Missed if last.help.is_none() => format!(
            "the machine was off or asleep; `schedplan run {job}` makes it up, and `catch_up: latest` would do so itself"
        ),
        Outcome::NeverWoken => {
            "unless the machine was off or asleep, `schedplan doctor` finds the cause".to_owned()
        }
        _ => last.help.clone().unwrap_or_else(|| format!("`{logs}` shows its output")),
    };
    let mut message = format!("{}: {}", wall_time(last.slot, &line.zone), last.summary());
    match settled.take_while(|record| record.outcome == last.outcome).count() {
        0 => {}
        1 => message += ", like the slot before",
        count => message += &format!(", like the {count} slots before"),
    }
    message.extend(last.last_line.iter().map(|text| format!("\nits last line: {text}")));
    faults.insert(0, Fault::new(message, help));
    faults
}

fn hanging(run: &Record, records: &[Record], now: Timestamp, line: &Line) -> Option<Fault> {
    let kept_out = |record: &Record| {
        record.time() > run.time() && (record.reason == Some(Skip::Overlap) || record.outcome == Outcome::Due)
    };
    (now.duration_since(run.time()) > HANGS_AFTER && records.iter().any(kept_out)).then(|| {
        let message =
            format!("it has run since {}, and keeps later slots out", wall_time(run.time(), &line.zone));
        Fault::new(message, "stop it if it hangs, and give the job a `timeout`")
    })
}

/// Adds what the scheduler itself says.
fn ask(
    cx: &Context,
    instance: &Instance,
    all: &[Instance],
    whole: bool,
    overview: &mut Overview,
) -> Result<()> {
    let name = &instance.config.name;
    let mut lines: Vec<_> = overview.lines.iter_mut().filter(|line| line.backend == *name).collect();
    let in_use = lines.iter().any(|line| line.installed == Some(true));
    if instance.reach == Reach::Repository {
        // An exported job is installed on some other machine.
        lines.iter_mut().for_each(|line| line.installed = line.installed.filter(|here| *here));
    }
    if let Some(why) = instance.absent(&cx.host).filter(|_| !in_use) {
        overview.notes.push((name.clone(), why));
        return Ok(());
    }
    if !cx.chooses(instance) && !in_use {
        if instance.reach != Reach::Machine {
            overview.notes.push((name.clone(), format!("it is asked only with --backend {name}")));
        }
        return Ok(());
    }
    if lines.iter().any(|line| line.last.as_ref().is_some_and(|last| last.outcome == Outcome::NeverWoken)) {
        for finding in own_checks(cx, instance) {
            if let Finding::Problem(fault) = finding {
                overview.problems.push((name.clone(), fault));
            }
        }
    }
    let answer = instance.backend.status(&cx.host)?;
    let may_have_leftovers = whole && matches!(answer, Answer::Known(_));
    let statuses = match answer {
        Answer::Known(statuses) => statuses,
        Answer::Unknown(why) => {
            let is_elsewhere = lines.iter().any(|line| line.installed.is_none());
            overview.notes.extend(is_elsewhere.then(|| (name.clone(), why)));
            Vec::new()
        }
    };
    for mut status in statuses {
        match lines.iter_mut().find(|line| line.job == status.job) {
            Some(line) => {
                line.problems.append(&mut status.problems);
                line.last_success = line.last_success.max(status.last_success);
                line.last_duration = line.last_duration.or(status.last_duration);
                line.live = Some(status);
            }
            None if whole => overview.problems.extend(unlisted(status).map(|fault| (name.clone(), fault))),
            None => {}
        }
    }
    let leftovers = if may_have_leftovers { left_running(cx, instance, all)? } else { Vec::new() };
    for leftover in leftovers.iter().filter(|it| !it.is_idle()) {
        overview.problems.push((name.clone(), leftover.fault(|words| cx.command_line(words))));
    }
    for line in lines.iter_mut().filter(|line| line.installed == Some(false) && line.problems.is_empty()) {
        let help = format!("run `{}`", cx.command_line(&format!("apply --backend {name}")));
        line.problems.extend(line.enabled.then(|| Fault::new("it isn't installed", help)));
    }
    Ok(())
}

/// The problems of a job that only the scheduler still knows.
fn unlisted(Status { job, problems, .. }: Status) -> impl Iterator<Item = Fault> {
    problems.into_iter().map(move |fault| Fault::new(format!("{job}: {}", fault.message), fault.help))
}
