//! What a hosted platform may have been given, as far as git can tell.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use crate::model::Resource;
use crate::scheduler::{Declared, Lingering};
use crate::sys::{Host, Versions};

/// git is asked only when something is removed, and about older commits only if the last one lacks it.
pub(super) struct Deployed<'a> {
    host: &'a Host,
    platform: &'a dyn Lingering,
    files: Vec<&'a Path>,
    /// What the last commit runs, and what it has stopped.
    latest: OnceCell<Option<[HashSet<String>; 2]>>,
    ever: OnceCell<Option<HashSet<String>>>,
}

impl<'a> Deployed<'a> {
    /// With no resources git is asked nothing, and all counts as deployed.
    pub fn new(host: &'a Host, platform: &'a dyn Lingering, resources: &[&'a Resource]) -> Self {
        let files = BTreeSet::from_iter(resources.iter().filter_map(|it| it.file.as_deref()));
        Self { host, platform, files: Vec::from_iter(files), latest: OnceCell::new(), ever: OnceCell::new() }
    }

    /// False only if git is sure that no commit has held it.
    pub fn may_have(&self, thing: &str) -> bool {
        let ever = || Some(self.declared(Versions::all)?.into_iter().map(|it| it.thing).collect());
        self.latest().is_none_or(|both| both.iter().any(|things| things.contains(thing)))
            || self.ever.get_or_init(ever).as_ref().is_none_or(|things| things.contains(thing))
    }

    /// Whether the last commit has it running, so that its placeholder can't have been deployed.
    pub fn runs(&self, thing: &str) -> bool {
        self.latest().is_some_and(|[running, stopped]| running.contains(thing) && !stopped.contains(thing))
    }

    fn latest(&self) -> Option<&[HashSet<String>; 2]> {
        let read = || {
            let all = self.declared(Versions::latest)?;
            let things =
                |state| all.iter().filter(|it| it.is_stopped == state).map(|it| it.thing.clone()).collect();
            Some([false, true].map(things))
        };
        self.latest.get_or_init(read).as_ref()
    }

    fn declared(&self, texts: fn(&Versions<'a>) -> Option<Vec<String>>) -> Option<Vec<Declared>> {
        let texts = texts(&Versions::of(self.host, &self.files)?)?;
        Some(texts.iter().flat_map(|text| self.platform.declared_in(text)).collect())
    }
}
