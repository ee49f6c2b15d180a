//! Where cron mails a job's output, and when.

use serde::{Deserialize, Serialize};

use crate::model::{Diagnostics, Fault};
use crate::yaml::Map;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Mail {
    /// `true` is for whoever gets the table's mail, and `false` for nobody.
    Switch(bool),
    /// As `MAILTO` takes it.
    To(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MailOn {
    #[default]
    Output,
    Failure,
}

impl Mail {
    pub fn to(address: &str) -> Result<Self, Fault> {
        let address = address.trim();
        let is_odd = |c: char| c.is_control() || "\"'\\#".contains(c);
        if address.is_empty() || address.starts_with('-') || address.contains(is_odd) {
            let help = "write an address such as ops@example.com, several with commas, `true` or `false`";
            return Err(Fault::new("cron can't mail to this", help));
        }
        Ok(Self::To(address.to_owned()))
    }

    /// Whether anyone gets the output.
    pub fn is_on(&self) -> bool {
        *self != Self::Switch(false)
    }

    pub(super) fn read(keys: &Map, diagnostics: &mut Diagnostics) -> Option<Self> {
        let Some(node) = keys.get("mail") else {
            let help = "add `mail: true`, or an address";
            diagnostics.error(&keys.get("mail_on")?.span, "`mail_on` needs `mail`", help);
            return None;
        };
        node.flag().map(Self::Switch).or_else(|| node.parsed(Self::to, diagnostics))
    }
}
