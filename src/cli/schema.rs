//! `schedplan schema`.

use anyhow::Result;

use super::{Context, FINE, Format};
use crate::report::reference;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan schema > schedules.schema.json
  schedplan schema --format markdown    every key, and what each backend honours

Then begin the spec with: # yaml-language-server: $schema=schedules.schema.json")]
pub struct Args {}

pub fn run(cx: &Context, Args {}: Args) -> Result<u8> {
    match cx.flags.format {
        Format::Markdown => cx.print(&reference::markdown())?,
        _ => cx.print_json(&reference::schema())?,
    }
    Ok(FINE)
}
