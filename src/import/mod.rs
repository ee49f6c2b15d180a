//! From what people have today to a spec.
//!
//! The readers in `sources` turn schedulers' files into candidates, and `draft` names them, takes their
//! secrets out and writes them as a spec, or into one.

mod candidates;
mod draft;
mod env_files;
mod layers;
mod preview;
mod sources;
mod starter;
mod variables;
mod words;
mod write;

use std::path::Path;

pub use candidates::{Candidates, Remark};
pub use draft::{Draft, Imported};
pub use sources::{FileType, Hints, INSTALLED_CRONTAB, read};
pub use starter::{FirstJob, Offer, Starter, offers, project_name};

use self::candidates::Target;
use crate::model::{Diagnostics, Name};
use crate::schedule::Zone;
use crate::scheduler::Kind;
use crate::schedulers::Instance;
use crate::spec::{BackendSpec, Spec};
use crate::sys::Host;
use crate::yaml::Map;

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

    /// A backend with no jobs, to ask where it writes.
    fn bare(&self, kind: &'static Kind, options: Map) -> Instance {
        let project = self.existing.as_ref().map_or_else(|| Name::like(""), |it| it.spec.project.clone());
        let backend = BackendSpec::bare(Name::like(kind.name), options);
        Instance::new(self.host, kind, &project, self.dir(), &backend, &mut Diagnostics::default())
    }

    /// What two backends share if either can take over the other's jobs.
    fn place(&self, kind: &'static Kind, options: &Map) -> (&'static str, String) {
        (kind.name, self.bare(kind, options.clone()).backend.location())
    }

    /// The spec's backend for a target, if it has one.
    fn backend_for(&self, target: &Target) -> Option<&Instance> {
        let (backends, wanted) = (self.existing.as_ref()?.backends, self.place(target.kind, &target.options));
        backends.iter().find(|it| self.place(it.kind, &it.config.options) == wanted)
    }
}

/// This machine's zone, with one name for UTC.
pub fn host_zone(host: &Host) -> Option<Zone> {
    let zone = Zone::parse(&host.zone_name().ok()?).ok()?;
    Some(if zone.is_utc() { Zone::utc() } else { zone })
}
