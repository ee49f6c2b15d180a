//! `schedplan destroy`.

use anyhow::Result;

use super::apply::{Owner, reconcile};
use super::{Context, ERROR};
use crate::model::{Diagnostics, Name};
use crate::plan::{self, Aim, Goal};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan destroy
  schedplan destroy --backend crontab --yes
  schedplan destroy --project pynews --backend old    remove orphans, with or without a spec")]
pub struct Args {
    /// Look for this project's markers in the usual places, whatever the spec says
    #[arg(long, value_name = "NAME")]
    project: Option<Name>,
    /// Remove the project's jobs even if they were applied from another folder
    #[arg(long)]
    adopt: bool,
    /// Drop the placeholders that stop removed jobs, once they are committed and deployed
    #[arg(long)]
    prune: bool,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let aim = Aim { goal: Goal::Nothing, prune: args.prune };
    let Some(name) = args.project else {
        let project = cx.load()?;
        cx.note_unchosen(&project);
        let backends = cx.present(cx.chosen(&project)?)?;
        let owner = Owner::Spec { spec: &project.spec, adopt: args.adopt };
        return reconcile(cx, owner, &backends, aim, Diagnostics::default(), true);
    };
    // A spec, if there is one that loads, only adds places to look in.
    let known = cx.load().map(|project| project.backends).unwrap_or_default();
    let mut unread = Vec::new();
    let owners = plan::owners(&cx.host, &name, &cx.folder()?, &known, &mut unread);
    let chosen: Vec<_> = owners.iter().filter(|owner| cx.allows(&owner.config.name)).collect();
    if chosen.is_empty() {
        cx.note(&format!("nothing of project `{name}` was found in the usual places"));
    }
    let code = reconcile(cx, Owner::Project(&name), &chosen, aim, Diagnostics::default(), true)?;
    unread.iter().for_each(|error| cx.warn_of(error));
    Ok(if unread.is_empty() { code } else { ERROR })
}
