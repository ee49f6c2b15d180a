//! Copies that people made of what schedplan wrote. They bear its marker, and are theirs all the same.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::model::{Change, Diagnostic, Diagnostics, Marker, Resource};
use crate::scheduler::Reach;
use crate::schedulers::Instance;

/// Refuses to remove an edited copy. schedplan writes one file of a kind for a job, so a second is a copy.
pub(super) fn refuse_removal(
    instance: &Instance,
    owned: &[Resource],
    changes: &[Change],
    diagnostics: &mut Diagnostics,
) {
    let removals = changes.iter().filter(|change| change.after.is_none() && !change.adopts);
    let (removed, jobs): (HashSet<_>, HashSet<_>) = removals.map(|change| (&change.id, &change.job)).unzip();
    let mut alike = HashMap::<_, Vec<&Resource>>::new();
    for resource in owned.iter().filter(|resource| jobs.contains(&resource.job)) {
        let marker = Marker::find(&resource.text).filter(|marker| !marker.attached && !marker.stopped);
        if let Some((marker, file)) = marker.zip(resource.file.as_deref()) {
            let kind = file.extension().map(|it| if it == "yml" { "yaml".as_ref() } else { it });
            alike.entry((marker, kind)).or_default().push(resource);
        }
    }
    let mut groups: Vec<_> = alike.into_iter().filter(|(_, group)| group.len() > 1).collect();
    groups.sort_by(|one, other| one.0.cmp(&other.0));
    for ((marker, _), group) in groups {
        let wanted = group.iter().find(|it| !removed.contains(&it.id));
        let original = wanted.or_else(|| group.iter().find(|it| has_usual_name(instance, it, &marker)));
        for copy in group.iter().filter(|it| removed.contains(&it.id)) {
            if !original.is_some_and(|original| says_the_same(instance, original, copy)) {
                let of = original.map(|original| format!(" of {}", original.id)).unwrap_or_default();
                diagnostics.push(Diagnostic::error(
                    format!("{} seems to be an edited copy{of}, and its marker would have it removed", copy.id),
                    "to keep it, delete schedplan's marker from it (in a crontab, the BEGIN and END lines); otherwise remove it yourself",
                ));
            }
        }
    }
}

fn stem(resource: &Resource) -> &str {
    Path::new(&resource.id).file_stem().and_then(|stem| stem.to_str()).unwrap_or("")
}

/// Whether it is named as the marker's job would be, in any platform's spelling.
fn has_usual_name(instance: &Instance, resource: &Resource, marker: &Marker) -> bool {
    let letters = |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric(), "").to_lowercase();
    let job = marker.job.as_deref().unwrap_or("");
    let usual = [format!("{}{job}", instance.config.prefix()), job.to_owned()];
    usual.iter().any(|name| letters(name) == letters(stem(resource)))
}

/// An apply that is cut short as it renames an installed agent leaves two that differ in name alone.
fn says_the_same(instance: &Instance, original: &Resource, copy: &Resource) -> bool {
    let label = |resource| format!(">{}<", stem(resource));
    original.text == copy.text
        || (instance.backend.reach() == Reach::Machine
            && original.text == copy.text.replacen(&label(copy), &label(original), 1))
}
