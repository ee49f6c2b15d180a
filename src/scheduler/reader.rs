//! A scheduler as data, and how its files are known and read.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::entry::has_placeholder;
use super::json::parse_json;
use super::{Adoption, Entry, Kind};
use crate::model::{Diagnostic, Source};
use crate::sys::{Host, fs};
use crate::yaml::edit::Document;
use crate::yaml::{Map, Node};

/// All that is known of one scheduler.
pub struct Scheduler {
    pub name: &'static str,
    pub backend: Option<&'static Kind>,
    pub reader: Option<&'static Reader>,
    /// Makes a candidate of each job in a file, or says why it is left.
    pub adopt: Option<fn(&File, &mut Adoption) -> Result<()>>,
    /// By what `init` can tell that it is in use.
    pub sign: Option<Sign>,
    /// The options of its backend in a first spec, given the spec's folder and the top of the repository.
    pub first_options: fn(&Path, &Path) -> Map,
}

#[derive(Clone, Copy)]
pub enum Sign {
    /// A path from the top of the repository.
    Path(&'static str),
    /// A program on this machine.
    Program(&'static str),
}

impl Scheduler {
    pub const fn named(name: &'static str) -> Self {
        Self { name, backend: None, reader: None, adopt: None, sign: None, first_options: |_, _| Map::new() }
    }

    pub const fn of(backend: &'static Kind) -> Self {
        Self { backend: Some(backend), ..Self::named(backend.name) }
    }
}

pub struct Reader {
    /// What it reads, in a list of such: `a workflow`.
    pub files: &'static str,
    /// Its values of `--type`, each followed by any other spellings.
    pub types: &'static [&'static [&'static str]],
    /// A search asks this of every file, so it must be quick and read nothing.
    pub by_name: fn(&FileName) -> Match,
    /// Whether a text has any sign of a schedule.
    pub has_sign: fn(&str) -> bool,
    /// Whether a file that the user gave is this scheduler's, though its name doesn't settle it.
    pub resembles: fn(&FileName, &str) -> bool,
    /// Reads what is installed on this machine, for the source that is the scheduler's bare name.
    pub installed: Option<ReadInstalled>,
    pub read: fn(&File, &Host) -> Result<Vec<Entry>>,
}

type ReadInstalled = fn(&Host) -> Result<Vec<u8>>;

/// Whether a file of some name is a scheduler's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    No,
    /// If its text has a sign of a schedule.
    Perhaps,
    Surely,
}

/// A path in parts, with its own name in lower case.
pub struct FileName<'a> {
    pub folder: &'a Path,
    pub stem: &'a str,
    pub extension: &'a str,
}

impl FileName<'_> {
    pub fn with<T>(path: &Path, ask: impl FnOnce(&FileName) -> T) -> T {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
        ask(&FileName { folder: path.parent().unwrap_or(path), stem, extension })
    }

    pub fn is_yaml(&self) -> bool {
        matches!(self.extension, "yaml" | "yml")
    }
}

/// Whether a line begins with this key, perhaps in quotes.
pub fn has_top_key(text: &str, key: &str) -> bool {
    text.lines().any(|line| line.trim_start_matches(['"', '\'']).starts_with(key))
}

/// A file that is offered to a reader.
pub struct File {
    /// Absolute, or the scheduler's name for what [`Reader::installed`] gave.
    pub path: PathBuf,
    /// As messages give it.
    pub name: String,
    pub bytes: Vec<u8>,
    /// The value of `--type`.
    pub given_type: Option<&'static str>,
}

impl File {
    pub fn is_installed(&self) -> bool {
        self.path.is_relative()
    }

    /// The same for every name of one file.
    pub fn identity(&self) -> PathBuf {
        self.path.canonicalize().ok().filter(|_| !self.is_installed()).unwrap_or_else(|| self.path.clone())
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Its own name, less the last extension.
    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn text(&self) -> Result<String> {
        fs::text(self.bytes.clone(), &self.name)
    }

    /// Whether reading failed because a template has yet to fill it in.
    pub fn is_template(&self, error: &anyhow::Error) -> bool {
        let Some(span) = error.downcast_ref::<Diagnostic>().map(|it| &it.span) else { return false };
        span.source().is_some_and(|source| {
            let faulty = source.text.get(source.line_at(span.range().start).1).unwrap_or_default();
            let is_directive =
                |line: &str| ["{{", "{%", "<%", "%{"].iter().any(|it| line.trim_start().starts_with(it));
            has_placeholder(faulty) || source.text.lines().any(is_directive)
        })
    }

    pub fn json(&self) -> Result<Node> {
        Ok(parse_json(&Source::new(&self.name, self.text()?))?)
    }

    /// As one document of YAML.
    pub fn yaml(&self) -> Result<Document> {
        Ok(Document::read(&self.name, Some(&self.text()?))?)
    }

    /// As any number of them, which are the items of the root.
    pub fn yaml_documents(&self) -> Result<Document> {
        Ok(Document::read_several(&self.name, &self.text()?)?)
    }
}
