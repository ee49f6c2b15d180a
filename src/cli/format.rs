//! `--format`: the three that every command has, and those that belong to one command.

use clap::ValueEnum;

use crate::model::Fault;

/// What every command can print.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

/// What `--format` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Output {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Html,
    Prometheus,
    Sarif,
}

impl Output {
    /// The format of all else that `command` prints, or a fault if this output is another command's.
    pub fn format_for(self, command: &str) -> Result<Format, Fault> {
        let (name, owner) = match self {
            Self::Text => return Ok(Format::Text),
            Self::Json => return Ok(Format::Json),
            Self::Markdown => return Ok(Format::Markdown),
            Self::Html => ("html", "calendar"),
            Self::Prometheus => ("prometheus", "status"),
            Self::Sarif => ("sarif", "audit"),
        };
        if command == owner {
            return Ok(Format::Text);
        }
        let message = format!("only `schedplan {owner}` has `--format {name}`");
        Err(Fault::new(message, "use text, json or markdown"))
    }
}
