//! `schedplan suspend`.

use std::collections::HashSet;

use anyhow::{Context as _, Result, bail};
use serde_json::json;

use super::context::tell;
use super::project::Project;
use super::{AMISS, Context, FINE, Format};
use crate::model::{Diagnostics, Fault, Leftover, did_you_mean};
use crate::report::style::printable;
use crate::report::table;
use crate::schedulers::Instance;

/// Stop the services that removed jobs left running
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan suspend                       list them, and ask
  schedplan suspend pynews-digest --yes

These are the Render services that have placeholders. Suspending one needs RENDER_API_KEY, and can be undone in
Render's dashboard.")]
pub struct Args {
    /// The services to stop [default: all]
    #[arg(value_name = "SERVICE")]
    names: Vec<String>,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let project = cx.load()?;
    let mut strays = strays(cx, &project)?;
    let known = || strays.iter().map(|(_, stray)| stray.name.as_str());
    if let Some(unknown) = args.names.iter().find(|name| !known().any(|known| known == *name)) {
        let message = format!("`{unknown}` is no service that a removed job left running");
        bail!(Fault::new(message, did_you_mean(unknown, known())));
    }
    strays.retain(|(_, stray)| args.names.is_empty() || args.names.contains(&stray.name));

    if !strays.is_empty() {
        let row = |(instance, stray): &(&Instance, Leftover)| {
            vec![instance.config.name.to_string(), stray.name.clone(), stray.link.clone().unwrap_or_default()]
        };
        tell(&table::text(&["BACKEND", "SERVICE", "LINK"], &strays.iter().map(row).collect::<Vec<_>>()));
        if !cx.confirm("Suspend these?")? {
            cx.note("nothing was suspended");
            return Ok(AMISS);
        }
    }
    let (as_json, mut done) = (cx.flags.format == Format::Json, Vec::new());
    let outcome = strays.iter().try_for_each(|(instance, stray)| {
        let progress = || format!("{} of {} services are suspended", done.len(), strays.len());
        instance.backend.live().map_or(Ok(()), |live| live.stop(&cx.host, stray)).with_context(progress)?;
        done.push(json!({"backend": instance.config.name, "name": stray.name, "id": stray.id}));
        if as_json { Ok(()) } else { cx.print(&format!("Suspended {}.\n", printable(&stray.name))) }
    });
    if as_json {
        cx.print_json(&json!({"version": 1, "project": project.spec.project, "suspended": done}))?;
    } else if strays.is_empty() {
        cx.print("Nothing is left running.\n")?;
    }
    outcome.map(|()| FINE)
}

/// What the chosen backends left running, each thing once.
fn strays<'a>(cx: &Context, project: &'a Project) -> Result<Vec<(&'a Instance, Leftover)>> {
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    for instance in cx.named_or_all(project)? {
        let strays = left_running(cx, instance, &project.backends)?.into_iter();
        all.extend(strays.filter(|stray| seen.insert(stray.id.clone())).map(|stray| (instance, stray)));
    }
    Ok(all)
}

/// What a backend left running, less what another of its type still wants.
pub fn left_running(cx: &Context, instance: &Instance, all: &[Instance]) -> Result<Vec<Leftover>> {
    let Some(live) = instance.backend.live() else { return Ok(Vec::new()) };
    let mut strays = live.leftovers(&cx.host)?;
    let alike = all.iter().filter(|other| !strays.is_empty() && other.kind.name == instance.kind.name);
    let desired = alike.flat_map(|other| other.backend.desired(&cx.host, &mut Diagnostics::default()));
    let wanted: HashSet<_> = desired.map(|resource| resource.id).collect();
    strays.retain(|stray| !wanted.contains(&stray.name));
    Ok(strays)
}
