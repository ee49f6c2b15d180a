//! What a project owns that its spec no longer leads to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::diff::observe;
use super::{Plan, Project};
use crate::model::{Code, Diagnostics, FoundBy, Leftover, Marker, Name};
use crate::scheduler::{Kind, Reach};
use crate::schedulers::{Instance, kinds};
use crate::spec::BackendSpec;
use crate::sys::Host;
use crate::yaml::Map;

/// A backend with no jobs, made to reach what a marker names.
fn bare(host: &Host, kind: &'static Kind, owner: (&Name, &Name), dir: &Path, options: Map) -> Instance {
    // Options that only writing needs are missing, and that is no fault here.
    let (spec, ignored) = (BackendSpec::bare(owner.1.clone(), options), &mut Diagnostics::default());
    Instance::new(host, kind, owner.0, dir, &spec, ignored)
}

/// A backend under a project that owns nothing, for each usual place that this machine has.
fn usual_places(host: &Host, dir: &Path) -> Vec<Instance> {
    let nobody = Name::like("schedplan-looks-for-orphans");
    let places = kinds().flat_map(|kind| kind.usual_places.iter().map(move |options| (kind, options)));
    let places = places
        .map(|(kind, options)| bare(host, kind, (&nobody, &nobody), dir, options.iter().copied().collect()));
    places.filter(|place| place.absent(host).is_none()).collect()
}

fn same_place(a: &Instance, b: &Instance) -> bool {
    a.kind.name == b.kind.name && a.backend.location() == b.backend.location()
}

/// The project's jobs among some markers, by backend.
fn by_backend<'a>(markers: &'a BTreeSet<Marker>, project: &Name) -> BTreeMap<&'a Name, BTreeSet<&'a Name>> {
    let mut backends = BTreeMap::<_, BTreeSet<_>>::new();
    for marker in markers.iter().filter(|marker| marker.project == *project) {
        backends.entry(&marker.backend).or_default().extend(&marker.job);
    }
    backends
}

/// Warns of the project's resources that none of the spec's `backends` owns: in the usual places within
/// `reach`, and where `plan` looked. Gives a note for each place that couldn't be read.
pub fn warn_of_orphans(
    host: &Host,
    plan: &Plan,
    Project { spec, backends, .. }: &Project,
    reach: &[Reach],
    diagnostics: &mut Diagnostics,
) -> Vec<String> {
    let (project, dir) = (&plan.project, spec.dir());
    let mut warn = |place: &Instance, markers: &BTreeSet<Marker>| {
        for (name, jobs) in by_backend(&markers.iter().filter(|it| !it.stopped).cloned().collect(), project) {
            let is_deployed = |known: &Instance| {
                known.kind.name == place.kind.name
                    && place.reach == Reach::Machine
                    && !known.deployed(host).is_empty()
            };
            if backends.iter().any(|known| {
                (known.config.name == *name || known.config.lineage.backend_was.contains(name))
                    && (same_place(known, place) || is_deployed(known))
            }) {
                continue;
            }
            let jobs = jobs.into_iter().cloned().collect();
            let found_by = FoundBy::Marker { project: project.clone(), backend: name.clone(), jobs };
            diagnostics.push(Leftover::new(place.backend.location(), found_by).warning(Code::Orphan));
        }
    };
    plan.sections.iter().for_each(|section| warn(&section.instance, &section.observed.others));
    let mut notes = Vec::new();
    for place in usual_places(host, dir).iter().filter(|place| reach.contains(&place.reach)) {
        if plan.sections.iter().any(|section| same_place(&section.instance, place)) {
            continue;
        }
        match place.backend.observe(host, &[]) {
            Ok(observed) => warn(place, &observed.others),
            Err(error) => {
                let (location, why) = (place.backend.location(), format!("{error:#}"));
                notes.push(format!(
                    "{location} wasn't searched for orphans: {}",
                    why.lines().next().unwrap_or("")
                ));
            }
        }
    }
    notes
}

/// A backend for each of the project's owners in the usual places, and for each that is left behind in
/// a place of the spec's `backends`. Places that can't be read go to `unread`.
pub fn owners(
    host: &Host,
    project: &Name,
    dir: &Path,
    backends: &[Instance],
    unread: &mut Vec<anyhow::Error>,
) -> Vec<Instance> {
    let usual = usual_places(host, dir);
    let near = backends.iter().filter(|known| known.reach != Reach::Remote && known.absent(host).is_none());
    let mut owners = Vec::<Instance>::new();
    for place in usual.iter().chain(near) {
        let Ok(observed) = observe(host, place, &[]).map_err(|error| unread.push(error)) else { continue };
        for name in by_backend(&observed.others, project).into_keys() {
            let mut owner = bare(host, place.kind, (project, name), dir, place.config.options.clone());
            owner.siblings = owner.siblings_among(backends);
            if !owners.iter().any(|known| known.config.name == *name && same_place(known, &owner)) {
                owners.push(owner);
            }
        }
    }
    owners
}
