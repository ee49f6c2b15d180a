//! What a folder of property lists holds, and what launchd makes of it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::domain::Domain;
use super::read::Agent;
use super::{ENDING, Launchd, stem, write};
use crate::kit::files;
use crate::kit::local::duplicates::{Finder, Start, replaced};
use crate::kit::local::folder;
use crate::model::{Leftover, Marker, Resource};
use crate::sys::Host;

impl Launchd {
    /// The folder's property lists, as XML even where they are binary.
    pub(super) fn plists(&self, desired: &[Resource]) -> Result<Vec<(PathBuf, String)>> {
        let prefix = self.local.config.prefix();
        let may_be_ours = |name: &str| {
            name.starts_with(&prefix)
                || desired.iter().any(|it| it.file.as_deref().map(folder::name) == Some(name))
        };
        let text = |bytes: &[u8]| {
            let converted = bytes.starts_with(b"bplist").then(|| write::xml(&Agent::parse(bytes)?.value));
            converted.flatten().unwrap_or_else(|| files::normalised(bytes))
        };
        let files = folder::scan(&self.home, |name| name.ends_with(ENDING), may_be_ours)?;
        Ok(files.into_iter().map(|(path, bytes)| (path, text(&bytes))).collect())
    }

    /// Hand-written agents that a job names, or that run its command on a schedule.
    pub(super) fn duplicates(
        &self,
        plists: &[(PathBuf, String)],
        desired: &[Resource],
    ) -> Result<Vec<Leftover>> {
        let config = &self.local.config;
        let wanted: HashSet<_> = desired.iter().filter_map(|resource| resource.file.as_ref()).collect();
        let unmarked: Vec<_> = plists
            .iter()
            .filter(|(path, text)| Marker::find(text).is_none() && !wanted.contains(path))
            .collect();
        if unmarked.is_empty() || config.jobs.is_empty() {
            return Ok(Vec::new());
        }
        let named: HashMap<_, _> = config
            .jobs
            .iter()
            .flat_map(|job| replaced(job).map(|name| (stem(Path::new(name)), &job.name)))
            .collect();
        let commands = Finder::of_commands(config)?;
        let duplicates = unmarked.into_iter().filter_map(|(path, text)| {
            let by_content = || {
                let agent = Agent::parse(text.as_bytes())?;
                let by_label = agent.label().and_then(|label| named.get(label).copied());
                let start = Start { folder: agent.folder(), ..Start::default() };
                by_label.or_else(|| commands.find_from(&agent.scheduled_command()?, &start))
            };
            let job = named.get(stem(path)).copied().or_else(by_content)?;
            Some(config.duplicate(config.file(Some(job), path.clone(), text.clone())))
        });
        Ok(duplicates.collect())
    }
}

pub(super) fn note_defects(host: &Host, agents: &mut [Resource]) -> Result<()> {
    for resource in agents {
        let Some(path) = &resource.file else { continue };
        let unloaded = (!Domain(host).is_loaded(stem(path))?).then(|| "is not loaded".to_owned());
        resource.defect = folder::loose_mode(path).or(unloaded);
    }
    Ok(())
}
