//! `schedplan import`.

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
use crate::model::{Fault, Name, Source};
use crate::report;
use crate::report::style::{counted, printable};

use crate::scan;
use crate::schedule::Zone;
use crate::scheduler::{Candidates, Reach};
use crate::schedulers::readers;
use crate::spec::FILE_NAME;
use crate::sys::fs::{self, Access};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan import                   whatever this repository holds
  schedplan import crontab           this user's installed crontab
  schedplan import render.yaml .github/workflows --timezone Asia/Seoul --yes
  schedplan import ~/.config/systemd/user/backup.timer

Then `schedplan apply --adopt` replaces the hand-written jobs.")]
pub struct Args {
    /// `crontab`, or a crontab, cron.d file, render.yaml, workflow, timer, plist, CronJob or Wrangler file, or a folder of them
    #[arg(value_name = "SOURCE", value_hint = ValueHint::AnyPath)]
    sources: Vec<PathBuf>,
    /// Restate times in this zone, where that is exact [default: the spec's, else the sources' own]
    #[arg(long, value_name = "ZONE")]
    timezone: Option<String>,
    /// The name of a new project [default: this folder's]
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    #[command(flatten)]
    reading: Reading,
    /// Print the spec instead of writing it
    #[arg(long)]
    dry_run: bool,
}

// How to read files that don't tell it themselves, for `audit` too.
#[derive(clap::Args)]
pub struct Reading {
    /// The zone of the machine that runs these crontabs, timers or plists [default: this machine's]
    #[arg(long, value_name = "ZONE")]
    host_timezone: Option<String>,
    /// What the files are, where their names and contents don't tell
    #[arg(long = "type", value_name = "TYPE", value_parser = file_types(), ignore_case = true)]
    file_type: Option<&'static str>,
}

impl Reading {
    pub fn hints(&self) -> Result<Hints, Fault> {
        Ok(Hints {
            file_type: self.file_type,
            clock: self.host_timezone.as_deref().map(Zone::parse).transpose()?,
        })
    }
}

/// Reads `--type` as the first spelling of one of the readers' types.
fn file_types() -> impl TypedValueParser<Value = &'static str> {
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
    let hints = args.reading.hints()?;
    let path = cx.spec_path()?.map_or_else(|| cx.folder().map(|here| here.join(FILE_NAME)), Ok)?;
    let (file, before) = (cx.host.show(&path), fs::read_verbatim(&path)?);
    let read = |text: &str| Project::read(&cx.host, &path, &Source::new(&file, text));
    let old = before.as_deref().map(read).transpose().context("can't add to a faulty spec")?;
    let existing = old.as_ref().zip(before.as_deref());
    let existing = existing.map(|(old, text)| Existing { text, spec: &old.spec, backends: &old.backends });
    let context = ImportContext { host: &cx.host, path: &path, existing };
    let (mut candidates, findings) = import::read(&context, &hints, &args.sources)?;
    let kinds = cx.chosen_kinds()?;
    candidates.jobs.retain(|job| kinds.iter().any(|kind| kind.name == job.target.kind.name));

    let asks = !cx.flags.yes && !args.dry_run && !candidates.jobs.is_empty();
    ensure!(
        !asks || cx.is_interactive(),
        Fault::new(
            "`import` asks before it writes, and there is no terminal to ask on",
            "add --yes, or --dry-run to look"
        )
    );
    let project = name_project(old.as_ref(), project, &candidates, &path, asks)?;
    let usual = old.as_ref().and_then(|old| old.spec.main_zone()).cloned();
    let zone = match zone.or(usual) {
        Some(zone) => Some(zone),
        None if asks => ask_zone(&cx.host)?,
        None => Some(candidates.usual_zone()),
    };
    let Some(zone) = zone else { return Ok(declined(cx)) };
    let mut draft = Draft::new(&context, project, zone, candidates);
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
        tell(&report::import::drawn(&draft, &findings, Format::Text));
        return cx.print(&text).map(|()| FINE);
    }
    if cx.flags.format != Format::Json {
        cx.print(&report::import::drawn(&draft, &findings, cx.flags.format))?;
    } else if asks {
        tell(&report::import::drawn(&draft, &findings, Format::Text));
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
        let mut value = report::import::json(&draft, &findings, &file, !args.dry_run);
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

fn name_project(
    old: Option<&Project>,
    given: Option<Name>,
    candidates: &Candidates,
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
            let usual = candidates.lost_project().cloned().unwrap_or_else(by_folder);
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
        cx.print_json(&report::import::json(draft, findings, file, false))?;
    } else {
        cx.print(&report::import::drawn(draft, findings, cx.flags.format))?;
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
