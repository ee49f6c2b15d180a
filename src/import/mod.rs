//! From what people have today to a spec.
//!
//! Each scheduler turns its files into candidates, `draft` names them, `variables` takes their secrets out, and
//! `spec_text` writes them as a spec, or into one.

mod draft;
mod env_files;
mod gather;
mod layers;
mod passwords;
mod preview;
mod spec_text;
mod starter;
mod variables;
mod write;

use std::path::{Path, PathBuf};

pub use draft::{Draft, Imported};
pub use gather::{Hints, read};
pub use starter::{FirstJob, Offer, Starter, offers, project_name};

use crate::scheduler::Target;
use crate::schedulers::Instance;
use crate::spec::Spec;
use crate::sys::{Host, fs};

/// Where an import happens.
pub struct ImportContext<'a> {
    pub host: &'a Host,
    /// Where the spec is, or is to be.
    pub path: &'a Path,
    pub existing: Option<Existing<'a>>,
}

/// A valid spec to add to.
pub struct Existing<'a> {
    pub text: &'a str,
    pub spec: &'a Spec,
    pub backends: &'a [Instance],
}

impl ImportContext<'_> {
    fn dir(&self) -> &Path {
        self.path.parent().unwrap_or(self.path)
    }

    /// A path as a spec writes it.
    fn resolve(&self, written: &str) -> PathBuf {
        match (written.strip_prefix("~/"), self.host.home()) {
            (Some(rest), Ok(home)) => fs::join(&home, rest),
            _ => fs::join(self.dir(), written),
        }
    }

    fn is_at(&self, one: &Target, other: &Target) -> bool {
        one.is_at(other, self.host, self.dir())
    }

    /// Those that the spec has already.
    fn backends(&self) -> impl Iterator<Item = &Instance> {
        self.existing.iter().flat_map(|it| it.backends)
    }

    /// The spec's backend for a target, if it has one.
    fn backend_for(&self, wanted: &Target) -> Option<&Instance> {
        self.backends().find(|it| self.is_at(&target(it), wanted))
    }
}

fn target(backend: &Instance) -> Target {
    Target { kind: backend.kind, options: backend.config.options.clone() }
}
