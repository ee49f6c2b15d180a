//! Copies that people made of what schedplan wrote. They bear its marker, and are theirs all the same.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Project, Section};
use crate::model::{Diagnostic, Diagnostics, Marker, Name, Resource};
use crate::scheduler::Reach;
use crate::schedulers::Instance;
use crate::spec::Spec;
use crate::sys::fs::{self, Access};
use crate::sys::{Host, git};

const KEEP: &str = "to keep it, delete schedplan's marker from it (in a crontab, the BEGIN and END lines); otherwise remove it yourself";

impl Section {
    /// An error for each edited copy that would be removed. A job has one file of a kind, so a second is a copy.
    pub(super) fn edited_copies(&self, host: &Host, spec: Option<&Spec>) -> Vec<Diagnostic> {
        let instance = &self.instance;
        let removals = self.changes.iter().filter(|change| change.after.is_none() && !change.adopts);
        let (removed, jobs): (HashSet<_>, HashSet<_>) = removals.map(|it| (&it.id, &it.job)).unzip();
        let mut alike = BTreeMap::<_, Vec<&Resource>>::new();
        for resource in self.observed.owned.iter().filter(|resource| jobs.contains(&resource.job)) {
            role(resource).into_iter().for_each(|role| alike.entry(role).or_default().push(resource));
        }
        let (mut errors, mut lone) = (Vec::new(), Vec::new());
        for ((marker, _), group) in &alike {
            let wanted = group.iter().find(|it| !removed.contains(&it.id));
            let original = wanted.or_else(|| group.iter().find(|it| has_usual_name(instance, it, marker)));
            for &copy in group.iter().filter(|it| removed.contains(&it.id)) {
                if group.len() == 1 {
                    lone.extend(has_odd_name(instance, copy, marker).then_some(copy));
                } else if !original.is_some_and(|original| says_the_same(instance, original, copy)) {
                    errors.push(refusal(copy, original.copied()));
                }
            }
        }
        // One that was only moved loses nothing, since its text is written again.
        lone.retain(|file| self.desired.iter().all(|new| new.text != file.text));
        errors.extend(self.lone_copies(host, spec, lone).into_iter().map(|copy| refusal(copy, None)));
        errors
    }

    /// The copies among oddly named files with no original beside them. An earlier `name`, `stage` or `was` may
    /// explain such a name too, which the user's own applies or the spec in git can tell.
    fn lone_copies<'a>(
        &self,
        host: &Host,
        spec: Option<&Spec>,
        mut files: Vec<&'a Resource>,
    ) -> Vec<&'a Resource> {
        let (instance, config, mut wanted_at) = (&self.instance, &self.instance.config, HashMap::new());
        let written = (!files.is_empty()).then(|| written(host, instance)).flatten();
        files.retain(|file| {
            if written.as_ref().zip(file_name(file)).is_some_and(|(all, name)| all.contains(name)) {
                return false;
            }
            let commit = git::last_commit(host, &config.dir, file.file.as_deref().as_slice());
            let wanted = spec.zip(commit).and_then(|(spec, commit)| {
                wanted_at.entry(commit).or_insert_with_key(|it| wanted_in(host, spec, instance, it)).as_ref()
            });
            match wanted {
                Some(wanted) if wanted.contains(&file.id) => false,
                // In a shallow clone, that commit may be later than the one that wrote the file.
                Some(_) if !git::is_shallow(host, &config.dir) => true,
                _ => written.is_some() || self.looks_copied(file),
            }
        });
        files
    }

    /// For a file of which nothing is known. What schedplan names oddly says that name itself, or shares it with
    /// another of the job's resources, as a timer does with its service.
    fn looks_copied(&self, file: &Resource) -> bool {
        let lines = file.text.lines().filter(|line| !line.trim_start().starts_with('#'));
        let words = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)));
        let words: HashSet<_> = words.map(letters).collect();
        let usual = format!("{}{}", self.instance.config.prefix(), file.job.as_deref().unwrap_or(""));
        let mut others = self.observed.owned.iter().filter(|it| it.job == file.job && it.id != file.id);
        let has_partner = others.any(|it| stem(it) == stem(file) || it.id == stem(file));
        !words.contains(&letters(stem(file))) && (words.contains(&letters(&usual)) || !has_partner)
    }

    /// Notes the names of the files that are about to be written. An apply can do without a note, as where there
    /// is no home folder, but one that lacks a name would later have that file taken for a copy.
    pub(super) fn note_file_names(&self, host: &Host) -> Result<()> {
        let mut names = written(host, &self.instance).unwrap_or_default();
        let known = names.len();
        names.extend(self.desired.iter().filter_map(file_name).map(str::to_owned));
        let path = note(host, &self.instance.config.project, &self.backend).ok();
        if let Some(path) = path.filter(|path| names.len() > known && host.check_own(path).is_ok()) {
            let text: String = names.into_iter().map(|name| name + "\n").collect();
            let noted = fs::write(&path, text.as_bytes(), Access::Private);
            return if known == 0 { Ok(()) } else { noted };
        }
        Ok(())
    }
}

fn refusal(copy: &Resource, original: Option<&Resource>) -> Diagnostic {
    let of = original.map(|original| format!(" of {}", original.id)).unwrap_or_default();
    let message = format!("{} seems to be an edited copy{of}, and its marker would have it removed", copy.id);
    Diagnostic::error(message, KEEP)
}

/// Whose a resource is, and its kind of file.
fn role(resource: &Resource) -> Option<(Marker, Option<&OsStr>)> {
    let marker = Marker::find(&resource.text).filter(|marker| !marker.attached && !marker.stopped)?;
    let extension = resource.file.as_deref()?.extension();
    Some((marker, extension.map(|it| if it == "yml" { "yaml".as_ref() } else { it })))
}

/// Whether it is a job's whole file, under a name that the spec doesn't explain.
fn has_odd_name(instance: &Instance, resource: &Resource, marker: &Marker) -> bool {
    let job = resource.job.as_ref().and_then(|name| instance.job(name));
    marker.job.is_some()
        && file_name(resource).is_some()
        && !has_usual_name(instance, resource, marker)
        && job.is_none_or(|job| letters(&instance.config.resource_name(job)) != letters(stem(resource)))
}

/// The ids that a backend wants by the spec in a commit.
fn wanted_in(host: &Host, spec: &Spec, instance: &Instance, commit: &str) -> Option<HashSet<String>> {
    let project = Project::at(host, spec, commit).ok()??;
    let wanted = project.forerunner(instance)?.backend.desired(host, &mut Diagnostics::default());
    Some(wanted.into_iter().map(|it| it.id).collect())
}

/// A file with a line for each name under which this user's applies have written a backend's files.
fn note(host: &Host, project: &Name, backend: &Name) -> Result<PathBuf> {
    Ok(host.state_dir(project)?.join("written").join(&**backend))
}

/// None if this user has never applied the backend, under any of its names.
fn written(host: &Host, instance: &Instance) -> Option<BTreeSet<String>> {
    let owners = instance.config.lineage.owners(&instance.config.project, &instance.config.name);
    let notes = owners
        .iter()
        .filter_map(|(project, backend)| fs::read_text(&note(host, project, backend).ok()?).ok()?);
    Some(notes.reduce(|all, more| all + &more)?.lines().map(str::to_owned).collect())
}

/// None for a part of a file.
fn file_name(resource: &Resource) -> Option<&str> {
    let name = resource.file.as_deref()?.file_name();
    name.filter(|_| name == Path::new(&resource.id).file_name())?.to_str()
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
