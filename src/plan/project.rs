//! A spec with its backends, as a file or a commit has it.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::model::{Diagnostics, Source};
use crate::schedulers::{self, Instance};
use crate::spec::{Files, Spec};
use crate::sys::{Host, fs, git};

/// A valid spec, with its backends built.
pub struct Project {
    pub spec: Spec,
    pub backends: Vec<Instance>,
    /// The spec's own. Each backend keeps those about itself.
    pub warnings: Diagnostics,
}

impl Project {
    /// Reads a spec that is, or would be, at `path`. A faulty one gives all of its faults.
    pub fn read(host: &Host, path: &Path, source: &Arc<Source>) -> Result<Self, Diagnostics> {
        let mut diagnostics = Diagnostics::default();
        let spec = Spec::read(path, source, &mut diagnostics);
        Self::configured(host, spec, diagnostics)
    }

    /// The project as a commit has it, if it does.
    pub fn at(host: &Host, spec: &Spec, revision: &str) -> Result<Option<Self>> {
        let (file, dir) = (spec.path.file_name().unwrap_or_default().to_string_lossy(), spec.dir());
        let Some(bytes) = git::show(host, dir, revision, &file)? else { return Ok(None) };
        let (name, mut diagnostics) = (format!("{revision}:{file}"), Diagnostics::default());
        let source = Source::new(&name, fs::text(bytes, &name)?);
        let files = Files {
            read: &|file| git::show(host, dir, revision, file),
            list: &|pattern| git::list(host, dir, revision, pattern),
        };
        let spec = Spec::read_with(&spec.path, &source, &files, &mut diagnostics);
        Self::configured(host, spec, diagnostics)
            .map(Some)
            .with_context(|| format!("in the spec at {revision}"))
    }

    fn configured(
        host: &Host,
        spec: Option<Spec>,
        mut diagnostics: Diagnostics,
    ) -> Result<Self, Diagnostics> {
        let Some(spec) = spec else { return Err(diagnostics) };
        spec.warn_of_last_years(host.now(), &mut diagnostics);
        let backends = schedulers::configure(host, &spec, &mut diagnostics);
        if diagnostics.has_errors() {
            backends.iter().for_each(|instance| drop(instance.backend.desired(host, &mut diagnostics)));
            return Err(diagnostics);
        }
        Ok(Self { spec, backends, warnings: diagnostics })
    }

    /// What one of today's backends was in this earlier spec.
    pub(super) fn forerunner(&self, instance: &Instance) -> Option<&Instance> {
        self.backends.iter().find(|old| continues(instance, old))
    }
}

/// Whether a backend is what one of an earlier spec has become.
pub fn continues(new: &Instance, old: &Instance) -> bool {
    let (config, name) = (&new.config, &old.config.name);
    (config.name == *name || config.lineage.backend_was.contains(name)) && new.kind.name == old.kind.name
}
