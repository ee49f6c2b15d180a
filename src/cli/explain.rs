//! `schedplan explain`.

use anyhow::{Result, bail};

use super::{Context, FINE, Format};
use crate::model::{Diagnostic, Diagnostics, Fault, Name, Source};
use crate::report::explanation::Explained;
use crate::schedule::{Schedule, Zone};
use crate::schedulers;
use crate::spec::{FILE_NAME, Spec};
use crate::yaml::{self, Map, Node};

const NO_HOLIDAYS: &str = "no-holidays";

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan explain crawler
  schedplan explain \"0 8-18 * * 1-5\" --timezone Asia/Seoul
  schedplan explain mon 08:00 --timezone KST --backend render")]
pub struct Args {
    /// A job of the spec, or a schedule in cron or in words
    #[arg(required = true, value_name = "JOB|SCHEDULE")]
    what: Vec<String>,
    /// The schedule's zone; with it, no spec is needed [default: the spec's]
    #[arg(long, visible_alias = "tz", value_name = "ZONE", value_parser = Zone::parse)]
    timezone: Option<Zone>,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let what = args.what.join(" ");
    // A word such as `hourly` may be either, and a job of that name comes first.
    let (may_be_name, is_schedule) = (Name::parse(&what).is_ok(), Schedule::parse(&[&what]).is_ok());
    let is_name = may_be_name && !is_schedule;
    let no_zone = || Fault::new("a schedule needs a zone", "add --timezone, such as --timezone Asia/Seoul");
    let explained = match args.timezone {
        Some(zone) if !is_name || cx.spec_path()?.is_none() => schedule(cx, &what, &zone)?,
        Some(_) => bail!(Fault::new(
            format!("`{what}` is no schedule"),
            "a job has its own zone: leave out --timezone"
        )),
        None if !is_name && cx.spec_path()?.is_none() => bail!(no_zone()),
        None => {
            let project = cx.load()?;
            if is_name || may_be_name && project.spec.job(&what).is_ok() {
                Explained::new(&cx.host, project.spec.job(&what)?, true, &cx.named_or_all(&project)?)
            } else {
                schedule(cx, &what, project.spec.main_zone().ok_or_else(no_zone)?)?
            }
        }
    };
    match cx.flags.format {
        Format::Json => cx.print_json(&explained)?,
        Format::Markdown => cx.print(&explained.markdown())?,
        _ => cx.print(&explained.text())?,
    }
    Ok(FINE)
}

/// Explains a schedule as a job on every type of backend.
fn schedule(cx: &Context, text: &str, zone: &Zone) -> Result<Explained> {
    let parsed = match Schedule::parse(&[text]).map_err(|faults| faults.into_iter().next()) {
        Ok(parsed) => parsed,
        Err(fault) => bail!(fault.map_or_else(|| Fault::new("this is no schedule", ""), |(_, fault)| fault)),
    };
    for (_, code, fault) in parsed.warnings() {
        cx.warn(&Diagnostic::warning(code, fault.message, fault.help).into());
    }
    let chosen = cx.chosen_kinds()?.into_iter();
    let mut job = Map::new().with("schedule", text).with("command", "true");
    let picks = || parsed.parts().iter().map(|part| part.days.pick);
    if picks().any(|pick| pick.needs_calendar()) {
        cx.note("a job needs a `calendar` for this; here, workdays are Monday to Friday, with no holidays");
        job.set("calendar", NO_HOLIDAYS);
    }
    if picks().any(|pick| pick.needs_start()) {
        cx.note("a job needs a `start` for this; here, it is counted from today");
        job.set("start", zone.tz().to_datetime(cx.host.now()).date().to_string());
    }
    let spec = Map::new()
        .with("project", "example")
        .with("timezone", zone.name())
        .with("backends", chosen.map(|kind| (kind.name, Node::default())).collect::<Map>())
        .with("calendars", Map::new().with(NO_HOLIDAYS, Node::default()))
        .with("jobs", Map::new().with("job", job));
    // Options that these bare backends lack have no bearing on the times.
    let ignored = &mut Diagnostics::default();
    let spec =
        Spec::read(&cx.folder()?.join(FILE_NAME), &Source::new(FILE_NAME, yaml::emit(&spec.into())), ignored);
    let spec = spec.ok_or_else(|| ignored.clone())?;
    let instances = schedulers::configure(&cx.host, &spec, ignored);
    Ok(Explained::new(&cx.host, spec.job("job")?, false, &instances.iter().collect::<Vec<_>>()))
}
