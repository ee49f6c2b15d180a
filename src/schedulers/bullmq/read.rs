//! The parts of a generated module. A hand-written one is a program, and is only ever in the way.

use std::collections::HashMap;

use anyhow::Result;

use super::BullMq;
use crate::kit::files;
use crate::model::{Marker, Name, Observed, Resource};
use crate::sys::fs;

pub const OPENING: &str = "\nexport const jobs = [\n";
pub const FORMER: &str = "const formerPrefixes = ";
const SECTION_END: &str = "\n  },\n";

pub fn observe(backend: &BullMq, desired: &[Resource]) -> Result<Observed> {
    let (config, mut observed) = (&backend.config, Observed::default());
    let Some(bytes) = fs::read(&backend.path)? else { return Ok(observed) };
    let text = files::normalised(&bytes);
    let marker = Marker::find(&text).map(|marker| marker.of_backend());
    let (frame, sections) = marker.as_ref().map_or((text.clone(), Vec::new()), |it| split(&text, it));
    let ids: HashMap<_, _> = desired.iter().filter_map(|it| Some((it.job.as_ref()?, &it.id))).collect();
    for (job, section) in sections {
        let marker = Marker::find(section);
        let job = marker.as_ref().and_then(|marker| config.job_of(marker)).unwrap_or(job);
        let id = ids.get(&job).map_or_else(|| format!("job {job}"), |id| (*id).clone());
        config.classify(backend.section(id, &job, section.to_owned()), marker, None, &mut observed)?;
    }
    let wanted = desired.iter().find(|resource| resource.job.is_none());
    config.classify(config.file(None, backend.path.clone(), frame), marker, wanted, &mut observed)?;
    Ok(observed)
}

/// The frame, and each job's section. From the first thing in the array that is no new section of `owner`'s, all
/// belongs to the frame, so that every edit by hand is a difference in some part.
fn split<'a>(text: &'a str, owner: &Marker) -> (String, Vec<(Name, &'a str)>) {
    let Some((head, mut rest)) = text.split_once(OPENING) else { return (text.to_owned(), Vec::new()) };
    let (mut sections, mut seen) = (Vec::new(), std::collections::HashSet::new());
    while let Some(marker) = rest.lines().next().and_then(Marker::parse)
        && marker.has_owner_of(owner)
        && marker.check_version().is_ok()
        && let Some(job) = marker.job.filter(|job| seen.insert(job.clone()))
        && let Some(end) = rest.find(SECTION_END)
    {
        let (section, after) = rest.split_at(end + SECTION_END.len());
        sections.push((job, section));
        rest = after;
    }
    (format!("{head}{OPENING}{rest}"), sections)
}

/// The prefixes under which a module's sync looks for schedulers.
pub fn prefixes(text: &str) -> Vec<String> {
    let value = |key: &str| text.lines().find_map(|line| line.trim().strip_prefix(key)).unwrap_or("");
    let former: Vec<String> = serde_json::from_str(value(FORMER).trim_end_matches(';')).unwrap_or_default();
    former.into_iter().chain(serde_json::from_str(value("prefix: ").trim_end_matches(','))).collect()
}
