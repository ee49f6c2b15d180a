//! `schedplan completions`.

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Command, CommandFactory, ValueEnum};
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Cli, Context, FINE};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan completions bash > ~/.local/share/bash-completion/completions/schedplan
  schedplan completions zsh > ~/.zfunc/_schedplan
  schedplan completions man > ~/.local/share/man/man1/schedplan.1")]
pub struct Args {
    #[arg(value_name = "SHELL", value_parser = choices())]
    what: String,
}

fn choices() -> PossibleValuesParser {
    Shell::value_variants().iter().filter_map(Shell::to_possible_value).chain(["man".into()]).into()
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let mut out = Vec::new();
    match Shell::from_str(&args.what, false) {
        Ok(shell) => clap_complete::generate(shell, &mut Cli::command(), "schedplan", &mut out),
        Err(_) => manual(&Cli::command(), &mut out)?,
    }
    cx.print(&String::from_utf8(out)?)?;
    Ok(FINE)
}

/// One page, with a section for each command.
fn manual(top: &Command, out: &mut Vec<u8>) -> Result<()> {
    let page = Man::new(top.clone());
    for part in [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_options_section,
    ] {
        part(&page, out)?;
    }
    out.extend(examples(top)?.bytes());
    for command in top.get_subcommands() {
        let name = format!("schedplan {}", command.get_name());
        let (page, mut body) =
            (Man::new(command.clone().bin_name(&name).disable_help_flag(true)), Vec::new());
        page.render_description_section(&mut body)?;
        page.render_synopsis_section(&mut body)?;
        page.render_options_section(&mut body)?;
        let body = String::from_utf8(body)?.replace(".SH DESCRIPTION\n", "").replace(".SH ", ".SS ");
        out.extend(format!(".SH \"{}\"\n{body}{}", name.to_uppercase(), examples(command)?).bytes());
    }
    Ok(())
}

/// What `--help` ends with, with its lines left as they are.
fn examples(command: &Command) -> Result<String> {
    let mut section = Vec::new();
    Man::new(command.clone()).render_extra_section(&mut section)?;
    Ok(String::from_utf8(section)?.replace(".SH EXTRA\n", ".PP\n.nf\n") + ".fi\n")
}
