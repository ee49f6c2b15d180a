//! `schedplan calendar`.

use anyhow::Result;

use super::next::instant;
use super::selection::Selection;
use super::{Context, FINE, Format};
use crate::report::calendar::Week;
use crate::report::page;
use crate::schedule::Zone;

const USUAL_COLUMNS: usize = 120;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan calendar
  schedplan calendar --from 2027-03-08 --timezone UTC
  schedplan calendar --format html > calendar.html")]
pub struct Args {
    /// The first day [default: today]
    #[arg(long, value_name = "DATE")]
    from: Option<String>,
    /// The clock to draw it on [default: the spec's]
    #[arg(long, visible_alias = "tz", value_name = "ZONE", value_parser = Zone::parse)]
    timezone: Option<Zone>,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let project = cx.load()?;
    let zone = args.timezone.or_else(|| project.spec.main_zone().cloned()).unwrap_or_else(Zone::utc);
    let from = args.from.map_or_else(|| Ok(cx.host.now()), |text| instant(&text, &zone))?;
    let midnight = from.to_zoned_datetime(zone.tz().clone()).start_of_day()?;
    let jobs = args.selection.jobs(cx, &project)?;
    let week = || Week::new(&jobs, &midnight, &zone);
    match cx.flags.format {
        Format::Html => cx.print(&page::html(&project.spec.project, &jobs, midnight.date(), &zone)?)?,
        Format::Json => cx.print_json(&week().json())?,
        Format::Markdown => cx.print(&week().markdown())?,
        _ => cx.print(&week().text(columns(cx)))?,
    }
    Ok(FINE)
}

fn columns(cx: &Context) -> usize {
    let terminal =
        || rustix::termios::tcgetwinsize(std::io::stdout()).ok().map(|size| usize::from(size.ws_col));
    let told = cx.host.var("COLUMNS").and_then(|text| text.parse().ok());
    told.or_else(terminal).filter(|columns| *columns > 0).unwrap_or(USUAL_COLUMNS)
}
