//! Names that are safe in a path, a marker and a shell word.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Fault;

/// The name of a project, a backend or a job: `[A-Za-z0-9][A-Za-z0-9_-]*`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(Arc<str>);

impl Name {
    /// Three names joined still fit in a file's name.
    pub const MAX_LEN: usize = 64;

    pub fn parse(text: &str) -> Result<Self, Fault> {
        let begins_well = text.starts_with(|c: char| c.is_ascii_alphanumeric());
        if begins_well && text.len() <= Self::MAX_LEN && text.chars().all(belongs) {
            return Ok(Self(text.into()));
        }
        let name = Self::like(text);
        Err(Fault::new(
            format!("`{}` is not a valid name", text.chars().take(80).collect::<String>()),
            format!(
                "use up to {} ASCII letters, digits, `-` and `_`, beginning with a letter or digit, such as `{name}`",
                Self::MAX_LEN
            ),
        ))
    }

    /// The valid name that is nearest to any text.
    pub fn like(text: &str) -> Self {
        let words = text.split(|c| !belongs(c));
        let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        let name: String = joined.trim_start_matches(['-', '_']).chars().take(Self::MAX_LEN).collect();
        Self(if name.is_empty() { "unnamed".into() } else { name.into() })
    }
}

fn belongs(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_')
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Name {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        Self::parse(text)
    }
}

impl TryFrom<String> for Name {
    type Error = Fault;

    fn try_from(text: String) -> Result<Self, Fault> {
        Self::parse(&text)
    }
}

/// Whether this can name a shell variable.
pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether this can name an account in a cron.d line or a unit.
pub fn is_login_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && text.chars().all(|c| belongs(c) || c == '.')
}
