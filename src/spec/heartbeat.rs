//! Each job needs a heartbeat of its own, or one job's pings hide another's silence.

use std::collections::HashMap;
use std::sync::Arc;

use super::{BackendSpec, Job, Spec};
use crate::model::Diagnostics;
use crate::yaml::Node;

/// A name as Healthchecks takes it in a URL.
pub(super) fn slug(name: &str) -> String {
    name.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-")
}

/// Gives each slug its stage and former name, as a lock has, and refuses a heartbeat that is shared.
pub(super) fn settle(spec: &mut Spec, diagnostics: &mut Diagnostics) {
    for job in spec.backends.iter_mut().flat_map(|backend| &mut backend.jobs) {
        if job.notify.heartbeat_slug.is_some() {
            let slug = slug(&job.lineage.lasting_name(&spec.project, &job.name));
            Arc::make_mut(job).notify.heartbeat_slug = Some(slug);
        }
    }
    let mut first = HashMap::new();
    for (backend, job) in spec.jobs_by_backend() {
        let Some(variable) = job.notify.heartbeat_env.as_ref().filter(|_| job.enabled) else { continue };
        let slug = &job.notify.heartbeat_slug;
        let name = job.lineage.staged(&job.name);
        let other = first.entry((source(backend, job, variable), slug)).or_insert_with(|| name.clone());
        if *other != name {
            let message = format!(
                "jobs `{other}` and `{name}` share the heartbeat in {variable}, so one's pings would hide the other's silence"
            );
            let help = match slug {
                Some(_) => "rename one, since slugs have no capitals",
                None => {
                    "give each its own `heartbeat_env`, or add `heartbeat_slug: true` and put Healthchecks' URL with the ping key in the variable"
                }
            };
            diagnostics.error_unquoted(job.span_of("notify"), message, help);
        }
    }
}

/// Where a variable's value comes from, as far as the spec says.
fn source(backend: &BackendSpec, job: &Job, variable: &str) -> String {
    job.env.get(variable).cloned().unwrap_or_else(|| {
        let options = backend.options.overlaid(&job.origin.options);
        let named = options.map("secrets").get(variable).map(Node::to_json);
        format!("{variable} {:?} {named:?}", options.text("env_file"))
    })
}
