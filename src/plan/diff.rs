//! From what backends want and what they find, to changes.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::placeholders::Earlier;
use super::{Aim, Goal, Plan, Section, check_together, continues};
use crate::model::{Change, Diagnostics, Name, Observed, Resource};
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
                diagnostics.error(instance.span_of(resource.job.as_ref()), message, help);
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
    for section in &mut plan.sections {
        section.refuse_renamed_project(host, spec, aim.goal, diagnostics);
        if aim.goal == Goal::Nothing {
            diagnostics.extend(section.renamed_backend(host, spec));
        } else if !section.changes.is_empty() {
            section.refuse_lost_names(diagnostics);
            section.compare_with_applied(host, spec, &head);
        }
    }
    if aim.goal != Goal::Nothing {
        check_together(backends, diagnostics);
        plan.check_installed_twice(host, spec, diagnostics);
        plan.refuse_replays(diagnostics);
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
    let compiled = match goal {
        Goal::Nothing => vec![Vec::new(); backends.len()],
        _ => compile(host, backends, diagnostics)?,
    };
    diagnostics.check()?;
    let pairs: Vec<_> = backends.iter().zip(compiled.into_iter().map(Arc::new)).collect();
    let sections = threads::each(&pairs, diagnostics, |(instance, desired), diagnostics| {
        let mut section = Section::new(instance, desired.clone(), observe(host, instance, desired)?, goal);
        diagnostics.extend(section.edited_copies(host, spec));
        if let Some((desired, notes)) = section.with_placeholders(host, Earlier::Files, aim, diagnostics) {
            let observed = observe(host, instance, &desired)?;
            section = Section { notes, ..Section::new(instance, desired.into(), observed, goal) };
        }
        section.report_conflicts(goal, diagnostics);
        section.notes.extend(instance.backend.review(host, &section.changes, diagnostics));
        section.count_past_slots(host).map(|()| section)
    });
    let sections = sections.into_iter().collect::<Result<_>>()?;
    diagnostics.check()?;
    Ok(Plan { project: project.clone(), sections })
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
    let mut pairs = Vec::new();
    for (instance, desired) in backends.iter().zip(compile(host, backends, diagnostics)?) {
        let same = earlier.iter().position(|(old, _)| continues(instance, old));
        let (old, owned) = same.map(|at| earlier.remove(at)).unzip();
        pairs.push((instance, desired, old, owned.unwrap_or_default()));
    }
    pairs.extend(earlier.into_iter().map(|(removed, owned)| (removed, Vec::new(), None, owned)));
    let (goal, mut sections) = (Goal::Spec, Vec::new());
    for (instance, desired, old, mut owned) in pairs {
        for job in owned.iter_mut().flat_map(|resource| &mut resource.job) {
            *job = instance.config.present_name(job);
        }
        let mut section =
            Section::new(instance, desired.into(), Observed { owned, ..Observed::default() }, goal);
        if let Some((desired, notes)) =
            section.with_placeholders(host, Earlier::Commit, goal.into(), diagnostics)
        {
            section = Section { notes, ..Section::new(instance, desired.into(), section.observed, goal) };
        }
        // What this machine lacks says nothing about a change to the spec.
        if instance.reach != Reach::Machine {
            section.notes.extend(instance.backend.review(host, &section.changes, diagnostics));
        }
        section.count_past_slots(host)?;
        old.inspect(|old| section.compare_with_spec(host, &old.config));
        sections.push(section);
    }
    diagnostics.check()?;
    Ok(Plan { project: project.clone(), sections })
}

impl Section {
    fn new(instance: &Instance, desired: Arc<Vec<Resource>>, observed: Observed, goal: Goal) -> Self {
        Self {
            instance: instance.clone(),
            backend: instance.config.name.clone(),
            kind: instance.kind.name,
            location: instance.backend.location(),
            changes: changes(&desired, &observed, goal),
            notes: Vec::new(),
            past_slots: HashMap::new(),
            edits: HashMap::new(),
            doubles: Vec::new(),
            desired,
            observed,
        }
    }
}

pub(super) fn observe(host: &Host, instance: &Instance, desired: &[Resource]) -> Result<Observed> {
    let unread = || format!("can't plan for {} ({})", instance.config.name, instance.backend.location());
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
