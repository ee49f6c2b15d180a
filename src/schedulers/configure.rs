//! Building a spec's backends, with the checks that all of them share.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Instance, kinds};
use crate::model::{Diagnostics, did_you_mean};
use crate::scheduler::Kind;
use crate::spec::{BackendSpec, JOB_KEYS, Job, Key, Spec, check_keys};
use crate::sys::{Host, threads};
use crate::yaml::Map;

/// Builds every backend of a spec, and checks its options and its jobs' keys.
pub fn configure(host: &Host, spec: &Spec, diagnostics: &mut Diagnostics) -> Vec<Instance> {
    let mut instances = Vec::new();
    for backend in &spec.backends {
        let Some(kind) = kind_of(backend, diagnostics) else { continue };
        let within = format!("backend `{}`", backend.name);
        check_keys(&backend.options, &kind.backend_keys(), &within, diagnostics);
        check_name(&backend.options, "name_prefix", diagnostics);
        let instance = Instance::new(host, kind, &spec.project, spec.dir(), backend, diagnostics);
        let check = |job: &Arc<Job>, diagnostics: &mut Diagnostics| {
            check_override(kind, backend, job, diagnostics);
            crate::kit::size::check(job, diagnostics);
            let listed = job.origin.keys.get("backends").map(|names| names.items().len());
            let shared = || listed.unwrap_or(spec.backends.len()) > 1;
            instance.profile(job).check(&instance.config, job, shared, diagnostics);
        };
        threads::shared(&backend.jobs, diagnostics, check).for_each(drop);
        instances.push(instance);
    }
    check_platform_names(&instances, diagnostics);
    let siblings: Vec<_> = instances.iter().map(|one| one.siblings_among(&instances)).collect();
    instances.iter_mut().zip(siblings).for_each(|(one, siblings)| one.siblings = siblings);
    instances
}

/// Two files that declare one service would take turns to overwrite it, whichever of them is applied.
fn check_platform_names(instances: &[Instance], diagnostics: &mut Diagnostics) {
    let mut first = HashMap::new();
    let is_alone = |one: &Instance| instances.iter().filter(|it| it.kind.name == one.kind.name).count() == 1;
    for instance @ Instance { kind, config, .. } in instances.iter().filter(|one| !is_alone(one)) {
        let mut names = config.jobs.iter().filter_map(|job| instance.hosted()?.name_of(job));
        let shared = names.find_map(|name| {
            let other = *first.entry((kind.name, name.clone())).or_insert(&config.name);
            (*other != config.name).then_some((other, name))
        });
        if let Some((other, name)) = shared {
            let message = format!("backends `{other}` and `{}` both make {name}", config.name);
            let help = "give one of them a `stage`, such as `stage: staging`, or its own `name_prefix`";
            diagnostics.error(&config.span, message, help);
        }
    }
}

fn kind_of(backend: &BackendSpec, diagnostics: &mut Diagnostics) -> Option<&'static Kind> {
    let given = backend.options.get("type");
    let name = given.and_then(|node| node.text()).unwrap_or(&backend.name).trim();
    let kind = kinds().find(|kind| kind.name.eq_ignore_ascii_case(name));
    if kind.is_none() {
        let choice = did_you_mean(name, kinds().map(|kind| kind.name));
        let help = if given.is_some() {
            choice
        } else {
            format!("a backend of another name needs `type`; {choice}")
        };
        let span = given.map_or(&backend.span, |node| &node.span);
        diagnostics.error(span, format!("`{name}` is not a type of backend"), help);
    }
    kind
}

fn check_override(kind: &Kind, backend: &BackendSpec, job: &Job, diagnostics: &mut Diagnostics) {
    let options = &job.origin.options;
    if options.is_empty() {
        return;
    }
    let mut known = kind.override_keys();
    let among = |keys: &[&[Key]], name: &str| keys.iter().copied().flatten().any(|key| key.name == name);
    let misplaced = |name: &str| {
        !among(&known, name)
            && (among(&kind.backend_keys(), name) || matches!(name, "backends" | "overrides"))
    };
    for entry in options.iter().filter(|entry| misplaced(entry.name())) {
        let message = format!("`{}` can't be set in a job's override for `{}`", entry.name(), backend.name);
        let help = format!(
            "move it out of `overrides`; for another value of an option, add a second backend with `type: {}`",
            kind.name
        );
        diagnostics.error(&entry.key.span, message, help);
    }
    let rest = options.filter(|entry| !misplaced(entry.name()));
    known.push(JOB_KEYS);
    check_keys(&rest, &known, &format!("the override for `{}`", backend.name), diagnostics);
    check_name(options, "name", diagnostics);
}

/// A resource's name becomes a file's, a unit's and a word in a shell line.
fn check_name(options: &Map, key: &str, diagnostics: &mut Diagnostics) {
    const LONGEST: usize = 128;
    let Some((text, node)) = options.get(key).and_then(|node| Some((node.text()?, node))) else { return };
    let begins_well = text.chars().next().map_or(key == "name_prefix", |first| first.is_ascii_alphanumeric());
    if !begins_well
        || text.len() > LONGEST
        || text.contains(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c))
    {
        let help = format!(
            "use up to {LONGEST} ASCII letters, digits, `-`, `_` and `.`, beginning with a letter or digit"
        );
        diagnostics.error(&node.span, format!("`{key}` can't name a resource"), help);
    }
}
