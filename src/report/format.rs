//! `--format`: the three that every command has, and those that belong to one command.

use crate::model::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Html,
    Prometheus,
    Sarif,
}

impl Format {
    /// Refuses a format that is another command's.
    pub fn check_for(self, command: &str) -> Result<(), Fault> {
        let (name, owner) = match self {
            Self::Text | Self::Json | Self::Markdown => return Ok(()),
            Self::Html => ("html", "calendar"),
            Self::Prometheus => ("prometheus", "status"),
            Self::Sarif => ("sarif", "audit"),
        };
        let message = format!("only `schedplan {owner}` has `--format {name}`");
        if command == owner { Ok(()) } else { Err(Fault::new(message, "use text, json or markdown")) }
    }
}
