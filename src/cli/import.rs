//! `schedplan import`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use clap::ValueHint;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use dialoguer::MultiSelect;
use serde_json::json;

use super::context::{asked, tell};
use super::init::{ask_project, ask_zone, declined};
use super::project::Project;
use super::{Context, FINE, Format};
use crate::import::{self, Draft, Existing, Hints, ImportContext, Imported};
use crate::lint::Finding;
use crate::model::{Fault, Name, Source, did_you_mean};
use crate::report::style::{BOLD, counted, paint, printable};
use crate::report::{audit, table};
use crate::scan;
use crate::schedule::Zone;
use crate::scheduler::{Candidates, Reach, Remark};
use crate::schedulers::{kinds, readers};
use crate::spec::FILE_NAME;
use crate::sys::fs::{self, Access};

/// Write a spec from the jobs that you have, or add them to one. It changes no scheduler
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan import                   whatever this repository holds
  schedplan import crontab           this user's installed crontab
  schedplan import render.yaml .github/workflows --timezone Asia/Seoul --yes
  schedplan import ~/.config/systemd/user/backup.timer

Then `schedplan apply --adopt` replaces the hand-written jobs.")]
pub struct Args {
    /// `crontab`, or a crontab, cron.d file, render.yaml, workflow, timer or plist, or a folder of them
    #[arg(value_name = "SOURCE", value_hint = ValueHint::AnyPath)]
    sources: Vec<PathBuf>,
    /// Restate times in this zone, where that is exact [default: the spec's, else the sources' own]
    #[arg(long, value_name = "ZONE")]
    timezone: Option<String>,
    /// The name of a new project [default: this folder's]
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// The zone of the machine that runs these crontabs, timers or plists [default: this machine's]
    #[arg(long, value_name = "ZONE")]
    host_timezone: Option<String>,
    /// What the files are, where their names and contents don't tell
    #[arg(long = "type", value_name = "TYPE", value_parser = file_types(), ignore_case = true)]
    file_type: Option<&'static str>,
    /// Print the spec instead of writing it
    #[arg(long)]
    dry_run: bool,
}

/// Reads `--type` as the first spelling of one of the readers' types.
pub(super) fn file_types() -> impl TypedValueParser<Value = &'static str> {
    let types =
        || readers().flat_map(|(_, reader)| reader.types).filter_map(|names| Some((*names.first()?, *names)));
    let value =
        |(name, names): (&'static str, &'static [&'static str])| PossibleValue::new(name).aliases(names);
    PossibleValuesParser::new(types().map(value))
        .map(move |given| types().find(|it| value(*it).matches(&given, true)).map_or("", |(name, _)| name))
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let project = args.project.as_deref().map(Name::parse).transpose()?;
    let zone = args.timezone.as_deref().map(Zone::parse).transpose()?;
    let clock = args.host_timezone.as_deref().map(Zone::parse).transpose()?;
    let path = cx.spec_path()?.map_or_else(|| cx.folder().map(|here| here.join(FILE_NAME)), Ok)?;
    let (file, before) = (cx.host.show(&path), fs::read_verbatim(&path)?);
    let read = |text: &str| Project::read(&cx.host, &path, &Source::new(&file, text));
    let old = before.as_deref().map(read).transpose().context("can't add to a faulty spec")?;
    let existing = old.as_ref().zip(before.as_deref());
    let existing = existing.map(|(old, text)| Existing { text, spec: &old.spec, backends: &old.backends });
    let context = ImportContext { host: &cx.host, path: &path, existing };
    let (mut found, findings) =
        import::read(&context, &Hints { file_type: args.file_type, clock }, &args.sources)?;
    narrow(cx, &mut found)?;

    let asks = !cx.flags.yes && !args.dry_run && !found.jobs.is_empty();
    ensure!(
        !asks || cx.is_interactive(),
        Fault::new(
            "`import` asks before it writes, and there is no terminal to ask on",
            "add --yes, or --dry-run to look"
        )
    );
    let project = name_project(old.as_ref(), project, &found, &path, asks)?;
    let usual = old.as_ref().and_then(|old| old.spec.main_zone()).cloned();
    let zone = match zone.or(usual) {
        Some(zone) => Some(zone),
        None if asks => ask_zone(&cx.host)?,
        None => Some(found.usual_zone()),
    };
    let Some(zone) = zone else { return Ok(declined(cx)) };
    let mut draft = Draft::new(&context, project, zone, found);
    if draft.jobs.is_empty() {
        return nothing_new(cx, &draft, &findings, &file, old.is_some(), args.sources.is_empty());
    }
    if asks && !ask_jobs(&mut draft)? {
        return Ok(declined(cx));
    }

    let (text, new) = loop {
        let text = draft.text()?;
        let tried = read(&text).and_then(|new| Ok(draft.preview(&new.backends)?.then_some(new)));
        if let Some(new) = tried.context("nothing was written, since the spec would be faulty")? {
            break (text, new);
        }
    };
    if args.dry_run && cx.flags.format != Format::Json {
        tell(&summary(&draft, &findings, Format::Text));
        return cx.print(&text).map(|()| FINE);
    }
    if cx.flags.format != Format::Json {
        cx.print(&summary(&draft, &findings, cx.flags.format))?;
    } else if asks {
        tell(&summary(&draft, &findings, Format::Text));
    }
    if !args.dry_run {
        let question = format!("{} {file}?", if old.is_some() { "Add these to" } else { "Write" });
        if asks && !cx.confirm(&question)? {
            return Ok(declined(cx));
        }
        let stale =
            Fault::new(format!("{file} changed meanwhile, so nothing was written"), "run import again");
        ensure!(fs::read_verbatim(&path)? == before, stale);
        draft.save_secrets()?;
        fs::write(&path, text.as_bytes(), Access::Shared)?;
    }
    if cx.flags.format == Format::Json {
        let mut value = as_json(&draft, &findings, &file, !args.dry_run);
        value["spec"] = json!(args.dry_run.then_some(&text));
        return cx.print_json(&value).map(|()| FINE);
    }
    let jobs = counted(draft.jobs.len(), "job");
    let done = if old.is_some() {
        format!("Added {jobs} to {file}.")
    } else {
        format!("Wrote {file}, with {jobs}.")
    };
    cx.print(&format!("{done} No scheduler has changed.\nNext: {}\n", next_step(cx, &draft, &new)))?;
    Ok(FINE)
}

/// Keeps the jobs of the types that `--backend` names.
fn narrow(cx: &Context, found: &mut Candidates) -> Result<()> {
    let types = || kinds().map(|kind| kind.name);
    if let Some(name) = cx.flags.backends.iter().find(|name| !types().any(|known| known == *name)) {
        bail!(Fault::new(format!("`{name}` is not a type of backend"), did_you_mean(name, types())));
    }
    found.jobs.retain(|job| cx.flags.backends.is_empty() || cx.names(job.target.kind.name));
    Ok(())
}

fn name_project(
    old: Option<&Project>,
    given: Option<Name>,
    found: &Candidates,
    path: &Path,
    asks: bool,
) -> Result<Name> {
    match (old.map(|old| &old.spec.project), given) {
        (Some(known), Some(given)) if *known != given => {
            let help = "drop --project, or start another spec with --file";
            bail!(Fault::new(format!("the spec here is the project `{known}`, not `{given}`"), help))
        }
        (Some(known), _) => Ok(known.clone()),
        (None, Some(given)) => Ok(given),
        (None, None) => {
            let by_folder = || import::project_name(path.parent().unwrap_or(path));
            let usual = found.lost_project().cloned().unwrap_or_else(by_folder);
            if asks { ask_project(&usual) } else { Ok(usual) }
        }
    }
}

/// Whether any job was chosen.
fn ask_jobs(draft: &mut Draft) -> Result<bool> {
    if draft.jobs.len() > 1 {
        let item = |job: &Imported| {
            (printable(&format!("{}  {}  ({})", job.name, job.timing.brief(), job.from)).into_owned(), true)
        };
        let prompt = MultiSelect::new()
            .with_prompt("Which jobs? (space marks, enter accepts)")
            .items_checked(draft.jobs.iter().map(item))
            .report(false);
        let chosen = asked(|| prompt.interact_opt())?;
        draft.keep(&chosen.unwrap_or_default());
    }
    Ok(!draft.jobs.is_empty())
}

fn nothing_new(
    cx: &Context,
    draft: &Draft,
    findings: &[Finding],
    file: &str,
    has_spec: bool,
    searched: bool,
) -> Result<u8> {
    if cx.flags.format == Format::Json {
        cx.print_json(&as_json(draft, findings, file, false))?;
    } else {
        cx.print(&summary(draft, findings, cx.flags.format))?;
    }
    let help = if searched {
        format!(
            "name a file, or `{}` for the installed one; `schedplan init` starts from nothing",
            scan::installed().collect::<Vec<_>>().join("` or `")
        )
    } else {
        "`schedplan init` starts a spec from nothing".to_owned()
    };
    ensure!(has_spec, Fault::new("there is no job to import, so nothing was written", help));
    cx.note(&format!("there is no job to add to {file}"));
    Ok(FINE)
}

fn next_step(cx: &Context, draft: &Draft, project: &Project) -> String {
    let used =
        || project.backends.iter().filter(|it| draft.jobs.iter().any(|job| job.backend == it.config.name));
    let mut words = "apply --adopt".to_owned();
    if used().any(|it| !it.is_default()) {
        words += &format!(" --backend {}", used().map(|it| &*it.config.name).collect::<Vec<_>>().join(","));
    }
    let first =
        if draft.jobs.iter().any(|job| draft.needs_values(job)) { "set the secrets" } else { "read it" };
    let last = if used().any(|it| it.reach == Reach::Repository) { ", and commit" } else { "" };
    format!("{first}, then run `{}`{last}.", cx.command_line(&words))
}

fn secret_place(draft: &Draft, job: &Imported) -> String {
    draft.env_file(job).map_or_else(|| format!("on {}", job.backend), |file| format!("in {file}"))
}

fn notes(draft: &Draft) -> Vec<(String, String)> {
    let own =
        draft.jobs.iter().flat_map(|job| job.notes.iter().map(|note| (job.name.to_string(), note.clone())));
    draft.notes.iter().map(|note| (note.from.clone(), note.text.clone())).chain(own).collect()
}

/// The jobs, their secrets, what will differ, what is left, and what is wrong with the sources.
fn summary(draft: &Draft, findings: &[Finding], format: Format) -> String {
    let job = |job: &Imported| {
        let when = format!("{} {}", job.timing.pattern.texts().join("; "), job.timing.zone);
        let backend = format!("{}{}", job.backend, if job.is_attached() { " (attached)" } else { "" });
        vec![job.name.to_string(), when, backend, job.from.clone()]
    };
    let secrets = |need_values: bool| {
        let mut seen = std::collections::HashSet::new();
        let jobs = draft.jobs.iter().filter(|job| draft.needs_values(job) == need_values);
        let all = jobs
            .flat_map(|job| job.secrets.iter().map(move |secret| (job, secret, secret_place(draft, job))));
        all.filter(|(_, (name, _), span)| seen.insert((name, span.clone())))
            .map(|(job, (name, was), span)| vec![name.clone(), span, format!("was {was}, {}", job.from)])
            .collect()
    };
    let parts: [(_, &[&str], Vec<_>); 6] = [
        ("", &["Job", "Schedule", "Backend", "From"], draft.jobs.iter().map(job).collect()),
        (
            "Commands: before you commit the spec, check that none holds a password",
            &["Job", "Command"],
            draft
                .jobs
                .iter()
                .filter_map(|job| Some(vec![job.name.to_string(), job.command()?.to_owned()]))
                .collect(),
        ),
        (
            "Secrets, and values that may be: import saves them on this machine",
            &["Name", "Where", "Origin"],
            secrets(false),
        ),
        ("Secrets: give each its value before you adopt", &["Name", "Where", "Origin"], secrets(true)),
        (
            "Notes",
            &["About", "Note"],
            notes(draft).into_iter().map(|(about, text)| vec![about, text]).collect(),
        ),
        (
            "Left as it is",
            &["Where", "Why"],
            draft.left.iter().map(|it| vec![it.from.clone(), it.text.clone()]).collect(),
        ),
    ];
    let mut out = String::new();
    for (title, header, mut rows) in parts.into_iter().filter(|(.., rows)| !rows.is_empty()) {
        rows.iter_mut().flatten().for_each(|cell| *cell = printable(cell).into_owned());
        let _ = match (format, title) {
            (Format::Markdown, "") => writeln!(out, "{}", table::markdown(header, &rows)),
            (Format::Markdown, _) => writeln!(out, "### {title}\n\n{}", table::markdown(header, &rows)),
            (_, "") => writeln!(out, "{}", table::text(header, &rows)),
            _ => {
                writeln!(out, "{}\n{}", paint(BOLD, title), crate::yaml::indent(&table::text(&[], &rows), 2))
            }
        };
    }
    match format {
        _ if findings.is_empty() => out,
        Format::Markdown => out + &audit::findings_markdown(findings),
        _ => {
            let title = "Findings: each job keeps the times that it has today, so mend these in the spec";
            format!("{out}{}\n{}", paint(BOLD, title), audit::findings_text(findings, false))
        }
    }
}

fn as_json(draft: &Draft, findings: &[Finding], file: &str, written: bool) -> serde_json::Value {
    let job = |job: &Imported| {
        let secrets: Vec<_> = job.secrets.iter().map(|(name, _)| name).collect();
        json!({
            "name": job.name, "schedule": job.timing.pattern, "timezone": job.timing.zone, "backend": job.backend,
            "attached": job.is_attached(), "from": job.from, "secrets": secrets, "env_file": draft.env_file(job),
            "command": job.command(), "needs_values": draft.needs_values(job), "notes": job.notes,
        })
    };
    let remarks =
        |all: &[Remark]| all.iter().map(|it| json!({"from": it.from, "text": it.text})).collect::<Vec<_>>();
    json!({
        "version": 1, "file": file, "written": written, "project": draft.project,
        "jobs": draft.jobs.iter().map(job).collect::<Vec<_>>(), "notes": remarks(&draft.notes), "left": remarks(&draft.left),
        "findings": audit::findings_json(findings),
    })
}
