//! Copies that people made of what schedplan wrote. They bear its marker, and are theirs all the same.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::Path;

use crate::model::{Change, Diagnostic, Diagnostics, Marker, Resource};
use crate::scheduler::Reach;
use crate::schedulers::Instance;

const KEEP: &str = "to keep it, delete schedplan's marker from it (in a crontab, the BEGIN and END lines); otherwise remove it yourself";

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
        if let Some(role) = role(resource) {
            alike.entry(role).or_default().push(resource);
        }
    }
    let mut groups = Vec::from_iter(alike);
    let added = changes.iter().filter(|change| change.before.is_none()).filter_map(|it| it.after.as_ref());
    let added: HashMap<_, _> = added.filter_map(|it| Some((role(it)?, it))).collect();
    groups.sort_by(|one, other| one.0.cmp(&other.0));
    for (role @ (marker, _), group) in &groups {
        if let [only] = group[..] {
            let replacement = added.get(role).copied();
            if removed.contains(&only.id) && is_lone_copy(instance, only, marker, replacement) {
                let help = format!("{KEEP}; if only its job's name has changed, apply that on its own first");
                diagnostics.push(refusal(only, None, &help));
            }
            continue;
        }
        let wanted = group.iter().find(|it| !removed.contains(&it.id));
        let original = wanted.or_else(|| group.iter().find(|it| has_usual_name(instance, it, marker)));
        for copy in group.iter().filter(|it| removed.contains(&it.id)) {
            if !original.is_some_and(|original| says_the_same(instance, original, copy)) {
                diagnostics.push(refusal(copy, original.copied(), KEEP));
            }
        }
    }
}

fn refusal(copy: &Resource, original: Option<&Resource>, help: &str) -> Diagnostic {
    let of = original.map(|original| format!(" of {}", original.id)).unwrap_or_default();
    let message = format!("{} seems to be an edited copy{of}, and its marker would have it removed", copy.id);
    Diagnostic::error(message, help)
}

/// Whose a resource is, and its kind of file.
fn role(resource: &Resource) -> Option<(Marker, Option<&OsStr>)> {
    let marker = Marker::find(&resource.text).filter(|marker| !marker.attached && !marker.stopped)?;
    let extension = resource.file.as_deref()?.extension();
    Some((marker, extension.map(|it| if it == "yml" { "yaml".as_ref() } else { it })))
}

/// Whether a file whose original is gone is a copy. An earlier `name` may explain an odd file name too, so
/// this takes evidence: the file calls itself by the original's name, or it differs from its `replacement`.
fn is_lone_copy(
    instance: &Instance,
    found: &Resource,
    marker: &Marker,
    replacement: Option<&Resource>,
) -> bool {
    let is_whole = found.file.as_deref().and_then(Path::file_name) == Path::new(&found.id).file_name();
    let Some(job) = marker.job.as_ref().filter(|_| is_whole && !has_usual_name(instance, found, marker))
    else {
        return false;
    };
    let (own, prefix) = (letters(stem(found)), instance.config.prefix());
    let says = |name: &str| {
        let lines = found.text.lines().filter(|line| !line.trim_start().starts_with('#'));
        let mut words =
            lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)));
        words.any(|word| letters(word) == name)
    };
    // Another stage or prefix leaves the job's name at the end, and a `was` that is dropped, the prefix.
    let has_former_name =
        own.ends_with(&letters(job)) || (own.starts_with(&letters(&prefix)) && !own.contains(&letters(job)));
    let differs = |new: &Resource| {
        let mut names = [own.clone(), letters(stem(new))];
        names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        let nameless =
            |it: &Resource| names.iter().fold(letters(&it.text), |text, name| text.replace(name, ""));
        nameless(found) != nameless(new)
    };
    (says(&letters(&format!("{prefix}{job}"))) && !says(&own))
        || (!has_former_name && replacement.is_some_and(differs))
}

/// A name in any platform's spelling.
fn letters(text: &str) -> String {
    text.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase()
}

fn stem(resource: &Resource) -> &str {
    Path::new(&resource.id).file_stem().and_then(|stem| stem.to_str()).unwrap_or("")
}

/// Whether it is named as the marker's job would be.
fn has_usual_name(instance: &Instance, resource: &Resource, marker: &Marker) -> bool {
    let job = marker.job.as_deref().unwrap_or("");
    let usual = [format!("{}{job}", instance.config.prefix()), job.to_owned()];
    usual.iter().any(|name| letters(name) == letters(stem(resource)))
}

/// An apply that is cut short as it renames an installed agent leaves two that differ in name alone.
fn says_the_same(instance: &Instance, original: &Resource, copy: &Resource) -> bool {
    let label = |resource| format!(">{}<", stem(resource));
    original.text == copy.text
        || (instance.reach == Reach::Machine
            && original.text == copy.text.replacen(&label(copy), &label(original), 1))
}
