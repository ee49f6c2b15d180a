//! `schedplan exec`.

/// Not in this build
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &super::Context, _: Args) -> anyhow::Result<u8> {
    anyhow::bail!("this build has no `exec`")
}
