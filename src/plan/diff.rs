//! From what backends want and what they find, to changes.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};

use super::placeholders::{self, Earlier, Wanted};
use super::{Aim, Goal, Plan, Section, continues, copies, doubles, past_slots, renames};
use crate::model::{Change, Claim, Code, Diagnostic, Diagnostics, Foreign, Name, Observed, Resource, Span};
use crate::scheduler::Reach;
use crate::schedulers::Instance;
use crate::spec::Spec;
use crate::sys::{Host, threads};

/// What each backend wants. Two resources that are one are an error.
pub fn compile(
    host: &Host,
    backends: &[&Instance],
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Vec<Resource>>> {
    let compiled = threads::each(backends, diagnostics, |instance, diagnostics| {
        let mut resources = instance.backend.desired(host, diagnostics);
        // Only a backend that has another clock gives a summary of its own.
        let mut jobs: HashMap<_, _> = instance.config.jobs.iter().map(|job| (&job.name, job)).collect();
        for resource in &mut resources {
            if let Some(job) = resource.job.as_ref().and_then(|name| jobs.remove(name)) {
                resource.summary.get_or_insert_with(|| job.timing.summary());
            }
        }
        resources
    });
    let mut taken = HashMap::with_capacity(compiled.iter().map(Vec::len).sum());
    for (instance, resources) in backends.iter().zip(&compiled) {
        let location = instance.backend.location();
        for resource in resources {
            // Without regard to case, as on a Mac's disk.
            let home = resource.file.as_deref().and_then(Path::to_str).unwrap_or(&location);
            let key = [home, &resource.id].join("\0").to_lowercase();
            if let Some((other, first)) = taken.insert(key, (instance, resource)) {
                let (first, second) =
                    (first.whose(&other.config.name), resource.whose(&instance.config.name));
                let message = format!("{first} and {second} both make {}", resource.id);
                let help = "rename one job, or set `name` in its override, or give a backend its own `stage`, `name_prefix` or `path`";
                diagnostics
                    .push(Diagnostic::error(message, help).at(span_of(instance, resource.job.as_ref())));
            }
        }
    }
    Ok(compiled)
}

/// As [`make`], names what changed, and refuses what would have a slot run twice or leave old jobs running.
pub fn make_for(
    host: &Host,
    spec: &Spec,
    backends: &[&Instance],
    aim: impl Into<Aim>,
    diagnostics: &mut Diagnostics,
) -> Result<Plan> {
    let aim = aim.into();
    let mut plan = make(host, &spec.project, Some(spec), backends, aim, diagnostics)?;
    let head = OnceCell::new();
    for (section, instance) in plan.sections.iter_mut().zip(backends) {
        renames::check_project(host, spec, section, instance, aim.goal, diagnostics);
        if aim.goal == Goal::Nothing {
            renames::check_backend(host, spec, section, instance, diagnostics);
        } else if !section.changes.is_empty() {
            renames::check_chains(section, instance, diagnostics);
            section.compare_with_applied(host, spec, instance, &head);
        }
    }
    if aim.goal != Goal::Nothing {
        doubles::check(host, spec, &mut plan, backends, diagnostics);
        past_slots::refuse_replays(&plan, backends, diagnostics);
    }
    diagnostics.check()?;
    Ok(plan)
}

/// Plans the way from what is there to the goal. Warnings go to `diagnostics`; errors end it.
pub fn make(
    host: &Host,
    project: &Name,
    spec: Option<&Spec>,
    backends: &[&Instance],
    aim: impl Into<Aim>,
    diagnostics: &mut Diagnostics,
) -> Result<Plan> {
    let aim @ Aim { goal, .. } = aim.into();
    let compiled = if goal == Goal::Nothing {
        vec![Vec::new(); backends.len()]
    } else {
        compile(host, backends, diagnostics)?
    };
    diagnostics.check()?;
    let pairs: Vec<_> = backends.iter().zip(&compiled).collect();
    let seen = threads::each(&pairs, diagnostics, |(instance, desired), diagnostics| {
        let mut observed = observe(host, instance, desired)?;
        let mut changes = self::changes(desired, &observed, goal);
        copies::refuse_removal(host, spec, instance, &observed.owned, &changes, diagnostics);
        let kept = placeholders::keep(host, instance, desired, (&observed, Earlier::Files), aim, diagnostics);
        if let Some(kept) = &kept {
            observed = observe(host, instance, &kept.desired)?;
            changes = self::changes(&kept.desired, &observed, goal);
        }
        for leftover in observed.leftovers.iter().filter(|_| goal != Goal::Adopting) {
            let job = leftover.resource().and_then(|it| it.job.as_ref());
            diagnostics.push(leftover.warning(Code::Twin).at(span_of(instance, job)));
        }
        observed.foreign.iter().for_each(|foreign| diagnostics.extend(complaint(instance, foreign, goal)));
        diagnostics.extend(
            observed
                .obstacles
                .iter()
                .map(|fault| fault.clone().at(&instance.config.span))
                .filter(|_| goal != Goal::Nothing),
        );
        let notes = instance.backend.review(host, &changes, diagnostics);
        Ok((observed, changes, kept, notes))
    });
    let seen: Vec<_> = seen.into_iter().collect::<Result<_>>()?;
    diagnostics.check()?;
    let parts = backends.iter().zip(compiled).zip(seen);
    let sections = parts.map(|((instance, desired), (observed, changes, kept, notes))| {
        let mut wanted = kept.unwrap_or(Wanted { desired, notes: Vec::new() });
        wanted.notes.extend(notes);
        section(host, instance, changes, wanted, observed)
    });
    Ok(Plan { project: project.clone(), sections: sections.collect::<Result<_>>()? })
}

/// Plans the way from what an earlier spec's backends want. It reads no scheduler.
pub fn against_base(
    host: &Host,
    project: &Name,
    base: &[&Instance],
    backends: &[&Instance],
    diagnostics: &mut Diagnostics,
) -> Result<Plan> {
    let mut earlier: Vec<_> = base.iter().zip(compile(host, base, &mut Diagnostics::default())?).collect();
    let mut sections = Vec::new();
    let add = |instance: &Instance, owned, desired: Vec<Resource>, diagnostics: &mut Diagnostics| {
        let renamed = |it: Resource| Resource {
            job: it.job.as_ref().map(|job| instance.config.present_name(job)),
            ..it
        };
        let owned = Vec::into_iter(owned).map(renamed).collect();
        let observed = Observed { owned, ..Observed::default() };
        let earlier = (&observed, Earlier::Commit);
        let kept = placeholders::keep(host, instance, &desired, earlier, Goal::Spec.into(), diagnostics);
        let mut wanted = kept.unwrap_or(Wanted { desired, notes: Vec::new() });
        let changes = changes(&wanted.desired, &observed, Goal::Spec);
        // What this machine lacks says nothing about a change to the spec.
        if instance.reach != Reach::Machine {
            wanted.notes.extend(instance.backend.review(host, &changes, diagnostics));
        }
        section(host, instance, changes, wanted, observed)
    };
    for (instance, desired) in backends.iter().zip(compile(host, backends, diagnostics)?) {
        let same = earlier.iter().position(|(old, _)| continues(instance, old));
        let (old, owned) = same.map(|at| earlier.remove(at)).unzip();
        let mut section = add(instance, owned.unwrap_or_default(), desired, diagnostics)?;
        old.inspect(|old| section.compare_with_spec(host, &old.config, instance));
        sections.push(section);
    }
    for (instance, owned) in earlier {
        sections.push(add(instance, owned, Vec::new(), diagnostics)?);
    }
    diagnostics.check()?;
    Ok(Plan { project: project.clone(), sections })
}

fn section(
    host: &Host,
    instance: &Instance,
    changes: Vec<Change>,
    Wanted { desired, notes }: Wanted,
    observed: Observed,
) -> Result<Section> {
    let (backend, location) = (instance.config.name.clone(), instance.backend.location());
    let past_slots = past_slots::count(host, instance, &changes)?;
    Ok(Section {
        backend,
        kind: instance.kind.name,
        location,
        changes,
        notes,
        past_slots,
        edits: HashMap::new(),
        doubles: Vec::new(),
        desired,
        observed,
    })
}

pub(super) fn observe(host: &Host, instance: &Instance, desired: &[Resource]) -> Result<Observed> {
    let unread = || format!("can't read {} ({})", instance.config.name, instance.backend.location());
    instance.backend.observe(host, desired).with_context(unread)
}

/// Additions and replacements in the spec's order, then removals.
pub(super) fn changes(desired: &[Resource], observed: &Observed, goal: Goal) -> Vec<Change> {
    let mut there: HashMap<&str, (&Resource, bool)> = HashMap::with_capacity(observed.owned.len());
    there.extend(observed.in_the_way().map(|resource| (resource.id.as_str(), (resource, true))));
    there.extend(observed.owned.iter().map(|resource| (resource.id.as_str(), (resource, false))));
    let change = |about: &Resource, before: Option<&Resource>, after: Option<&Resource>, adopts| Change {
        id: about.id.clone(),
        job: about.job.clone(),
        before: before.cloned(),
        after: after.cloned(),
        adopts,
    };
    let mut changes = Vec::new();
    for after in desired {
        match there.get(after.id.as_str()) {
            Some((before, false)) if before.text == after.text && before.defect.is_none() => {}
            Some((before, adopts)) => changes.push(change(after, Some(before), Some(after), *adopts)),
            None => changes.push(change(after, None, Some(after), false)),
        }
    }
    let wanted: HashSet<&str> = desired.iter().map(|resource| resource.id.as_str()).collect();
    let unwanted = observed.owned.iter().filter(|resource| !wanted.contains(resource.id.as_str()));
    changes.extend(unwanted.map(|before| change(before, Some(before), None, false)));
    if goal == Goal::Adopting {
        let mut seen = HashSet::new();
        let duplicates = observed.duplicates().filter(|duplicate| seen.insert(&duplicate.id));
        changes.extend(duplicates.map(|duplicate| change(duplicate, Some(duplicate), None, true)));
    }
    changes
}

fn complaint(instance: &Instance, Foreign { resource, claim }: &Foreign, goal: Goal) -> Option<Diagnostic> {
    let (id, whose) = (&resource.id, resource.whose(&instance.config.name));
    let rename = "give the job another `name` in its override";
    let diagnostic = match claim {
        Claim::OwnedBy(marker) => {
            let message =
                format!("{whose} needs {id}, which belongs to {}/{}", marker.project, marker.backend);
            let destroy =
                format!("schedplan destroy --project {} --backend {}", marker.project, marker.backend);
            let (what, old) = match instance.config.is_of_project(marker) {
                true => ("backend", &marker.backend),
                false => ("project", &marker.project),
            };
            Diagnostic::error(
                message,
                format!(
                    "if the {what} was renamed, give it `was: {old}`; otherwise {rename}; or, if that owner is gone, run `{destroy}`"
                ),
            )
        }
        _ if goal == Goal::Adopting => return None,
        Claim::InTheWay => Diagnostic::warning(
            Code::InTheWay,
            format!("{whose} needs {id}, which schedplan didn't write"),
            format!("replace it with `schedplan apply --adopt`, or {rename}"),
        ),
    };
    Some(diagnostic.at(span_of(instance, resource.job.as_ref())))
}

fn span_of<'a>(instance: &'a Instance, job: Option<&Name>) -> &'a Span {
    job.and_then(|name| instance.job(name)).map_or(&instance.config.span, |job| &job.origin.span)
}
