//! Finding what a changed job was, so that a plan can name the keys that changed.
//!
//! There is no state file, so its job file, a commit or its caption must tell. None is believed unless it
//! compiles to the very text that is there: a plan must never say that less changed than did.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::edits::{self, Edit};
use super::{Project, Section, Texts, texts_by_job};
use crate::kit::caption;
use crate::model::{Diagnostics, Marker, Name};
use crate::runner::JobFile;
use crate::schedule::Timing;
use crate::scheduler::BackendConfig;
use crate::schedulers::Instance;
use crate::spec::{Job, Spec};
use crate::sys::{Host, git};

impl Section {
    /// Names the keys that changed in each job, and reviews its moved runs. `head` keeps the last commit's project.
    pub(super) fn compare_with_applied(
        &mut self,
        host: &Host,
        spec: &Spec,
        head: &OnceCell<Option<Project>>,
    ) {
        let at = |revision: &str| Project::at(host, spec, revision).ok().flatten();
        let mut search = Search::new(host, self);
        search.guess(from_job_file);
        // A job file still tells much when something else has changed too.
        let installed = search.edits.clone();
        let files = search
            .open
            .values()
            .filter_map(|(job, texts)| from_job_file(job, texts).map(|it| (&job.name, it)));
        search.earlier.extend(files.map(|(name, job)| (name.clone(), Arc::new(job))));
        if !search.open.is_empty() {
            search.in_project(head.get_or_init(|| at("HEAD")).as_ref());
        }
        search.guess(from_caption);
        search.guess(|job, texts| Some(Job { enabled: !job.enabled, ..from_caption(job, texts)? }));
        // The spec may have been committed since, without its generated files.
        let open =
            self.changes.iter().filter(|it| it.job.as_ref().is_some_and(|job| search.open.contains_key(job)));
        let files: Vec<&Path> = open.filter_map(|change| change.file()).map(AsRef::as_ref).collect();
        let commit = git::last_commit(host, &self.instance.config.dir, &files);
        search.in_project(commit.and_then(|commit| at(&commit)).as_ref());

        let Search { mut edits, open, earlier, .. } = search;
        for (name, (job, texts)) in open {
            let mut known = installed.get(name).cloned().unwrap_or_default();
            let is_unmarked = texts.values().all(|text| Marker::find(text).is_none());
            known.push(match job.attachment() {
                Some(_) if is_unmarked => Edit::attached(),
                _ => Edit::unexplained(!known.is_empty()),
            });
            edits.insert(name.clone(), known);
        }
        self.edits = edits;
        self.review_moved_runs(host, &earlier);
    }

    /// The same, for a plan that compares two specs.
    pub(super) fn compare_with_spec(&mut self, host: &Host, old: &BackendConfig) {
        let new = &*self.instance.config;
        let earlier: HashMap<_, _> =
            old.jobs.iter().map(|job| (new.present_name(&job.name), job.clone())).collect();
        let mut jobs: HashMap<_, _> = new.jobs.iter().map(|job| (&job.name, job)).collect();
        for job in self.changes.iter().filter_map(|change| jobs.remove(change.job.as_ref()?)) {
            let edits = earlier.get(&job.name).map(|was| explained(edits::between((old, was), (new, job))));
            self.edits.extend(edits.map(|edits| (job.name.clone(), edits)));
        }
        self.review_moved_runs(host, &earlier);
    }
}

/// For a job whose lines are known to change.
fn explained(edits: Vec<Edit>) -> Vec<Edit> {
    if edits.is_empty() { vec![Edit::unexplained(false)] } else { edits }
}

struct Search<'a> {
    host: &'a Host,
    instance: &'a Instance,
    /// The changed jobs that nothing has explained yet, each with what is there of it.
    open: HashMap<&'a Name, (&'a Job, Texts<'a>)>,
    /// From the last version that was tried, which holds only for a job that is no longer open.
    edits: HashMap<Name, Vec<Edit>>,
    /// The versions that were found.
    earlier: HashMap<Name, Arc<Job>>,
}

impl<'a> Search<'a> {
    fn new(host: &'a Host, section @ Section { instance, .. }: &'a Section) -> Self {
        let (mut there, wanted) = (texts_by_job(&section.observed.owned), texts_by_job(&section.desired));
        let changed = instance.config.jobs.iter().filter_map(|job| {
            let texts = there.remove(&job.name).filter(|texts| wanted.get(&job.name) != Some(texts))?;
            Some((&job.name, (&**job, texts)))
        });
        Self { host, instance, open: changed.collect(), edits: HashMap::new(), earlier: HashMap::new() }
    }

    /// Tries a version of each open job, under the backend's present options.
    fn guess(&mut self, version: impl Fn(&Job, &Texts) -> Option<Job>) {
        let jobs = self.open.values().filter_map(|(job, texts)| version(job, texts)).map(Arc::new).collect();
        self.try_jobs(&self.instance.config, jobs);
    }

    fn in_project(&mut self, project: Option<&Project>) {
        let Instance { config, .. } = self.instance;
        if let Some(old) = project.and_then(|it| it.forerunner(self.instance)) {
            let jobs =
                old.config.jobs.iter().filter(|job| self.open.contains_key(&config.present_name(&job.name)));
            self.try_jobs(&old.config, jobs.cloned().collect());
        }
    }

    fn try_jobs(&mut self, backend: &BackendConfig, jobs: Vec<Arc<Job>>) {
        if jobs.is_empty() {
            return;
        }
        let (mut old, new, ignored) = (backend.clone(), &*self.instance.config, &mut Diagnostics::default());
        old.jobs = jobs;
        let old = Arc::new(old);
        let resources =
            (self.instance.kind.build)(old.clone(), self.host, ignored).desired(self.host, ignored);
        let compiled = texts_by_job(&resources);
        for was in &old.jobs {
            let name = new.present_name(&was.name);
            let Some((job, there)) = self.open.get(&name) else { continue };
            let mut edits = edits::between((&old, was), (new, job));
            // An id may hold the job's name, and what is there is filed under the present one.
            let is_there = |texts: &Texts| BTreeSet::from_iter(texts.values()) == there.values().collect();
            if compiled.get(&was.name).is_some_and(is_there) {
                self.earlier.insert(name.clone(), was.clone());
                self.open.remove(&name);
                edits = explained(edits);
            }
            self.edits.insert(name, edits);
        }
    }
}

fn from_job_file(job: &Job, texts: &Texts) -> Option<Job> {
    let file = texts.values().find_map(|text| JobFile::parse(text).ok())?;
    Some(Job { origin: job.origin.clone(), ..file.job })
}

/// The job as it is now, at the times that its caption gives.
fn from_caption(job: &Job, texts: &Texts) -> Option<Job> {
    let Timing { pattern, zone, .. } = texts.values().find_map(|text| caption::timing(text))?;
    let timing = Timing { pattern, zone, filter: job.timing.filter.clone() };
    let is_same = timing.summary() == job.timing.summary();
    Some(if is_same { job.clone() } else { Job { timing, ..job.clone() } })
}
