//! `schedplan suspend`.

use std::collections::HashSet;

use anyhow::{Context as _, Result, bail};
use serde_json::json;

use super::context::tell;
use super::project::Project;
use super::{AMISS, Context, FINE, Format};
use crate::model::{Diagnostics, Fault, Leftover, did_you_mean};
use crate::report::style::printable;
use crate::report::table::Table;
use crate::schedulers::Instance;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan suspend                       list them, and ask
  schedplan suspend pynews-digest --yes

These are the Render services that have placeholders. Suspending one needs RENDER_API_KEY, and can be undone in Render's dashboard.")]
pub struct Args {
    /// The services to stop [default: all]
    #[arg(value_name = "SERVICE")]
    names: Vec<String>,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let project = cx.load()?;
    let mut leftovers = leftovers(cx, &project)?;
    let known = || leftovers.iter().map(|(_, leftover)| leftover.name.as_str());
    if let Some(unknown) = args.names.iter().find(|name| !known().any(|known| known == *name)) {
        let message = format!("`{unknown}` is no service that a removed job left running");
        bail!(Fault::new(message, did_you_mean(unknown, known())));
    }
    leftovers.retain(|(_, leftover)| args.names.is_empty() || args.names.contains(&leftover.name));

    if !leftovers.is_empty() {
        let row = |(instance, Leftover { name, link, .. }): &(&Instance, Leftover)| {
            [instance.config.name.to_string(), name.clone(), link.clone().unwrap_or_default()]
        };
        tell(&Table::new(&["Backend", "Service", "Link"], leftovers.iter().map(row)).text());
        if !cx.confirm("Suspend these?")? {
            cx.note("nothing was suspended");
            return Ok(AMISS);
        }
    }
    let (as_json, mut done) = (cx.flags.format == Format::Json, Vec::new());
    let outcome = leftovers.iter().try_for_each(|(instance, leftover)| {
        let progress = || format!("{} of {} services are suspended", done.len(), leftovers.len());
        instance.backend.stop(&cx.host, leftover).with_context(progress)?;
        done.push(json!({"backend": instance.config.name, "name": leftover.name, "id": leftover.id}));
        if as_json { Ok(()) } else { cx.print(&format!("Suspended {}.\n", printable(&leftover.name))) }
    });
    if as_json {
        cx.print_json(&json!({"version": 1, "project": project.spec.project, "suspended": done}))?;
    } else if leftovers.is_empty() {
        cx.print("Nothing is left running.\n")?;
    }
    outcome.map(|()| FINE)
}

/// What the chosen backends left running, each thing once.
fn leftovers<'a>(cx: &Context, project: &'a Project) -> Result<Vec<(&'a Instance, Leftover)>> {
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    for instance in cx.named_or_all(project)? {
        let new = left_running(cx, instance, &project.backends)?
            .into_iter()
            .filter(|it| seen.insert(it.id.clone()));
        all.extend(new.map(|leftover| (instance, leftover)));
    }
    Ok(all)
}

/// What a backend left running, less what another of its type still wants.
pub fn left_running(cx: &Context, instance: &Instance, all: &[Instance]) -> Result<Vec<Leftover>> {
    let mut leftovers = instance.backend.leftovers(&cx.host)?;
    let alike = all.iter().filter(|other| !leftovers.is_empty() && other.kind.name == instance.kind.name);
    let desired = alike.flat_map(|other| other.backend.desired(&cx.host, &mut Diagnostics::default()));
    let wanted: HashSet<_> = desired.map(|resource| resource.id).collect();
    leftovers.retain(|leftover| !wanted.contains(&leftover.name));
    Ok(leftovers)
}
