//! `schedplan init`, and the questions that `import` shares with it.

use std::path::PathBuf;

use anyhow::{Context as _, Result, bail, ensure};
use dialoguer::{FuzzySelect, Input, MultiSelect};
use serde_json::json;

use super::context::{asked, tell};
use super::project::Project;
use super::{AMISS, Context, FINE, Format};
use crate::import::{self, FirstJob, Offer, Starter};
use crate::model::{Fault, Name, Source, did_you_mean};
use crate::schedule::{Schedule, Zone};
use crate::scheduler::host_zone;
use crate::spec::FILE_NAME;
use crate::sys::Host;
use crate::sys::fs::{self, Access};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan init
  schedplan init --yes               take the defaults: this machine's zone, the backends found here
  schedplan init --yes --project shop --timezone Asia/Seoul --backend crontab")]
pub struct Args {
    /// The project's name [default: this folder's]
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// The zone that you think in [default: this machine's]
    #[arg(long, value_name = "ZONE")]
    timezone: Option<String>,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let path = new_path(cx)?;
    let dir = path.parent().unwrap_or(&path);
    let project = args.project.as_deref().map(Name::parse).transpose()?;
    let zone = args.timezone.as_deref().map(Zone::parse).transpose()?;
    let offers = import::offers(&cx.host, dir);
    let named = named(cx, &offers)?;
    ensure!(
        cx.flags.yes || cx.is_interactive(),
        Fault::new("`init` asks questions, and there is no terminal to ask on", "add --yes for the defaults")
    );

    let project = match project {
        Some(given) => given,
        None if cx.flags.yes => import::project_name(dir),
        None => ask_project(&import::project_name(dir))?,
    };
    let zone = match zone {
        None if cx.flags.yes => Some(host_zone(&cx.host).ok_or_else(|| {
            Fault::new("can't tell this machine's time zone", "name yours with --timezone")
        })?),
        None => ask_zone(&cx.host)?,
        given => given,
    };
    let Some(zone) = zone else { return Ok(declined(cx)) };
    let Some(backends) = (if named.is_empty() { ask_backends(cx, &offers)? } else { Some(named) }) else {
        return Ok(declined(cx));
    };
    let asks_job = !cx.flags.yes && backends.iter().any(|offer| offer.runs_commands());
    let job = if asks_job { ask_job()? } else { None };
    let starter = Starter { project, zone, backends, job };

    let (name, text) = (cx.host.show(&path), starter.text());
    Project::read(&cx.host, &path, &Source::new(&name, &text))
        .context("nothing was written, since the spec would need more than `init` can ask")?;
    // A spec may have appeared while the questions waited.
    fs::write(&new_path(cx)?, text.as_bytes(), Access::Shared)?;
    report(cx, &name, &starter).map(|()| FINE)
}

/// Where the spec is to be, if there is none there yet.
fn new_path(cx: &Context) -> Result<PathBuf> {
    let here = std::env::current_dir().context("can't find the current folder")?;
    let existing = cx.spec_path()?.filter(|path| cx.flags.file.is_some() || path.parent() == Some(&here));
    let path = existing.unwrap_or_else(|| here.join(FILE_NAME));
    ensure!(
        path.symlink_metadata().is_err(),
        Fault::new(
            format!("{} already exists, and `init` never overwrites", cx.host.show(&path)),
            "edit it, add to it with `schedplan import`, or name another file with --file"
        )
    );
    Ok(path)
}

/// The backends that `--backend` names.
fn named<'a>(cx: &Context, offers: &'a [Offer]) -> Result<Vec<&'a Offer>> {
    let mut named = Vec::<&Offer>::new();
    for name in &cx.flags.backends {
        let Some(offer) = offers.iter().find(|offer| offer.kind.name.eq_ignore_ascii_case(name)) else {
            let help = did_you_mean(name, offers.iter().map(|offer| offer.kind.name));
            bail!(Fault::new(format!("`{name}` is not a type of backend"), help));
        };
        if !named.iter().any(|known| known.kind.name == offer.kind.name) {
            named.push(offer);
        }
    }
    Ok(named)
}

pub fn declined(cx: &Context) -> u8 {
    cx.note("nothing was written");
    AMISS
}

/// Asks until the answer is one that `parse` takes.
fn ask<T>(question: &str, default: &str, parse: impl Fn(&str) -> Result<T, Fault>) -> Result<T> {
    let answer: String = Input::new()
        .with_prompt(question)
        .default(default.to_owned())
        .validate_with(|text: &String| {
            parse(text.trim()).map(drop).map_err(|fault| format!("{}; {}", fault.message, fault.help))
        })
        .interact_text()
        .context("can't ask")?;
    Ok(parse(answer.trim())?)
}

pub fn ask_project(usual: &Name) -> Result<Name> {
    ask("Project name", usual, Name::parse)
}

pub fn ask_zone(host: &Host) -> Result<Option<Zone>> {
    let own = host_zone(host).unwrap_or_else(Zone::utc);
    let mut names = Zone::names();
    names.sort_by_key(|name| *name != own.name());
    // People type a city's name with its spaces.
    let item = |name: &&str| match name.rsplit('/').next().filter(|city| city.contains('_')) {
        Some(city) => format!("{name} ({})", city.replace('_', " ")),
        None => (*name).to_owned(),
    };
    let prompt = FuzzySelect::new()
        .with_prompt("Time zone (type to search)")
        .items(names.iter().map(item))
        .default(0)
        .max_length(8);
    let picked = asked(|| prompt.interact_opt())?;
    Ok(picked.and_then(|at| names.get(at)).map(|name| Zone::parse(name)).transpose()?)
}

fn ask_backends<'a>(cx: &Context, offers: &'a [Offer]) -> Result<Option<Vec<&'a Offer>>> {
    if cx.flags.yes {
        let here: Vec<_> = offers.iter().filter(|offer| offer.is_in_use).collect();
        let help = "name one with --backend, such as `--backend github`";
        ensure!(
            !here.is_empty(),
            Fault::new("no scheduler was found in this folder or on this machine", help)
        );
        return Ok(Some(here));
    }
    let item = |offer: &Offer| {
        (
            format!("{}{}", offer.kind.name, if offer.is_in_use { " (found here)" } else { "" }),
            offer.is_in_use,
        )
    };
    loop {
        let prompt = MultiSelect::new()
            .with_prompt("Where do jobs run? (space marks, enter accepts)")
            .items_checked(offers.iter().map(item));
        match asked(|| prompt.interact_opt())? {
            Some(picked) if picked.is_empty() => tell("Mark at least one with the space bar.\n"),
            other => return Ok(other.map(|picked| picked.iter().filter_map(|at| offers.get(*at)).collect())),
        }
    }
}

fn ask_job() -> Result<Option<FirstJob>> {
    let command: String = Input::new()
        .with_prompt("A first job's command (enter for none)")
        .allow_empty(true)
        .interact_text()
        .context("can't ask")?;
    let command = command.trim().to_owned();
    if command.is_empty() {
        return Ok(None);
    }
    let schedule = ask("When (mon 09:00, every 15m, or cron)", "daily 09:00", |text| {
        let fault = Schedule::parse(&[text]).err().into_iter().flatten().next();
        fault.map_or_else(|| Ok(text.to_owned()), |(_, fault)| Err(fault))
    })?;
    let name = ask("Its name", "first", Name::parse)?;
    Ok(Some(FirstJob { name, schedule, command }))
}

fn report(cx: &Context, file: &str, starter: &Starter) -> Result<()> {
    let backends: Vec<_> = starter.backends.iter().map(|offer| offer.kind.name).collect();
    let Starter { project, zone, .. } = starter;
    if cx.flags.format == Format::Json {
        return cx.print_json(
            &json!({"version": 1, "file": file, "project": project, "timezone": zone, "backends": backends}),
        );
    }
    let first = match starter.job {
        Some(_) => String::new(),
        None => format!("add a job to it, or bring yours in with `{}`; then ", cx.command_line("import")),
    };
    cx.print(&format!(
        "Wrote {file}: project {project}, in {zone}, on {}.\nNext: {first}run `{}`.\n",
        backends.join(", "),
        cx.command_line("apply")
    ))
}
