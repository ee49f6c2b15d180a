//! Owning `schedule`, `timeZone` and `suspend` in a hand-written CronJob.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::identity::Identity;
use super::options::Options;
use super::read::{self, CronJob, DIALECT};
use super::{clock_changes, run};
use crate::kit::attached;
use crate::kit::clock::{ANOTHER_TIME, Departure};
use crate::model::{Change, Code, Diagnostic, Diagnostics, Fault, Marker, Observed, Resource, did_you_mean};
use crate::schedule::{Translation, Zone, translate_single};
use crate::scheduler::{BackendConfig, Explanation};
use crate::spec::Job;
use crate::sys::Host;
use crate::sys::fs::{self, Access};
use crate::yaml::edit::{Document, Edit};
use crate::yaml::{self, Map, Node};

const SCHEDULE: &str = "schedule";
const ZONE: &str = "timeZone";
const SUSPEND: &str = "suspend";

/// When an attached CronJob starts, with no gate to turn a start away.
struct Ungated {
    /// None if no one expression says the schedule.
    expression: Option<String>,
    clock: Zone,
    departure: Option<Departure>,
}

impl Ungated {
    fn of(host: &Host, job: &Job) -> Result<Self, Fault> {
        let ((wake_ups, clock), timing) = (run::wake_ups(job)?, &job.timing);
        let only = |it: &Translation| it.expressions.first().filter(|_| it.exact).map(ToString::to_string);
        let either_day = || DIALECT.write(&timing.pattern.as_either_day().filter(|_| !timing.picks_days())?);
        let expression = only(&wake_ups).or_else(either_day);
        // What takes two expressions on the job's own clock may take one in UTC, where it was first written.
        if expression.is_none()
            && let Some(in_utc) = only(&translate_single(timing, &Zone::utc())?)
        {
            return Ok(Self { expression: Some(in_utc), clock: Zone::utc(), departure: None });
        }
        let departure = (clock == timing.zone).then(|| clock_changes::first(host, job, &wake_ups)).flatten();
        Ok(Self { expression, clock, departure })
    }
}

/// It doesn't name the file, which only a search can find.
fn id(config: &BackendConfig, job: &Job) -> String {
    let Identity { name, namespace } = Options::of(config, job).identity;
    format!("CronJob {}", read::title(namespace.as_deref(), &name))
}

pub(super) fn wanted(
    config: &BackendConfig,
    host: &Host,
    job: &Job,
    diagnostics: &mut Diagnostics,
) -> Option<Resource> {
    attached::warn_of_options(config, job, &["attach", "namespace"], diagnostics);
    let Ungated { expression, clock, departure } =
        diagnostics.take(Ungated::of(host, job), job.span_of(SCHEDULE))?;
    departure.into_iter().for_each(|it| it.report(config, job, ANOTHER_TIME, diagnostics));
    diagnostics.extend(expression.is_none().then(|| attached::needs_gate(config, job, "one expression")));
    let summary = job.timing.summary_on(&clock);
    let note = attached::note(config, job, &summary.to_string());
    let text = text(&note, Some(&expression?.into()), Some(clock.name()), !job.enabled);
    Some(Resource::new(id(config, job), Some(&job.name), None, text).summarised(summary))
}

pub(super) fn explanation(config: &BackendConfig, host: &Host, job: &Job) -> Result<Explanation> {
    let Ungated { expression, clock, departure } = Ungated::of(host, job)?;
    Ok(Explanation::new(&expression, clock)
        .reason(format!("Only `schedule`, `timeZone` and `suspend` of {} are owned.", id(config, job)))
        .reason_if(expression.is_none(), "No one expression says this, and there can be no gate.")
        .reasons(departure.map(Departure::reason)))
}

fn text(note: &str, schedule: Option<&Node>, zone: Option<&str>, is_suspended: bool) -> String {
    let rest = Map::new().with_some(ZONE, zone).with_some(SUSPEND, is_suspended.then_some(true));
    attached::text(note, schedule) + &if rest.is_empty() { String::new() } else { yaml::emit(&rest.into()) }
}

/// What stands in a CronJob, in the form of [`wanted`].
fn held(cron_job: &CronJob) -> String {
    let (note, spec) = (cron_job.note.as_ref().map_or("", |note| &note.text), &cron_job.spec);
    text(note, spec.get(SCHEDULE), spec.get(ZONE).and_then(Node::text), cron_job.is_suspended())
}

/// Adds the attached CronJobs among a folder's files to `into`.
pub(super) fn observe(
    config: &BackendConfig,
    files: &[(PathBuf, String)],
    desired: &[Resource],
    into: &mut Observed,
) -> Result<()> {
    let wanted = desired.iter().filter(|it| it.is_attached());
    let wanted: HashMap<_, _> = wanted.filter_map(|it| Some((it.job.as_ref()?, it))).collect();
    let mut documents = Vec::new();
    for (path, text) in files.iter().filter(|(_, text)| read::has_sign(text)) {
        let is_marked = text.lines().any(|line| Marker::parse(line).is_some_and(|marker| marker.attached));
        let is_generated = Marker::find(text).is_some_and(|marker| !marker.attached);
        if is_marked || !(wanted.is_empty() || is_generated) {
            // A template beside ours is no fault, unless it hides a marker or a CronJob that is looked for.
            match Document::read_several(&config.show(path), text) {
                Err(fault) if is_marked => bail!(fault),
                read => documents.push((path, text, read)),
            }
        }
    }
    let sound = documents.iter().filter_map(|(path, _, read)| Some((path.as_path(), read.as_ref().ok()?)));
    let all: Vec<_> =
        sound.flat_map(|(path, it)| read::cron_jobs(it).into_iter().map(move |it| (path, it))).collect();

    let mut taken = HashMap::new();
    for (job, resource) in config.jobs.iter().filter_map(|job| Some((job, *wanted.get(&job.name)?))) {
        let name = job.attachment().unwrap_or_default();
        let broken =
            documents.iter().find_map(|(_, text, read)| read.as_ref().err().filter(|_| text.contains(name)));
        let index = find(config, job, &all).map_err(|error| broken.cloned().unwrap_or(error))?;
        if let Some(other) = taken.insert(index, resource).and_then(|other| other.job.as_ref()) {
            let message = format!("jobs `{other}` and `{}` are attached to one CronJob", job.name);
            bail!(Diagnostic::error(message, "remove one of them").at(job.span_of("attach")));
        }
    }
    for (index, (path, cron_job)) in all.iter().enumerate() {
        let wanted = taken.get(&index).copied();
        let id = wanted.map_or_else(|| released_id(cron_job, &config.show(path)), |it| it.id.clone());
        // Naming a CronJob in `attach` is consent enough to replace its schedule.
        let consent = || wanted.map(|it| config.marker(it.job.as_ref()));
        let marker = cron_job.note.as_ref().map(|note| note.marker.clone()).or_else(consent);
        config.classify(
            Resource::new(id, None, Some(path.to_path_buf()), held(cron_job)),
            marker,
            wanted,
            into,
        )?;
    }
    Ok(())
}

/// The index of the CronJob that a job names. One with no namespace gets it as it is deployed.
fn find(config: &BackendConfig, job: &Job, all: &[(&Path, CronJob)]) -> Result<usize, Diagnostic> {
    let identity = Options::of(config, job).identity;
    let (name, namespace) = (identity.name.as_str(), identity.namespace.as_deref());
    let among = |suits: &dyn Fn(Option<&str>) -> bool| -> Vec<usize> {
        let all = all.iter().enumerate();
        all.filter(|(_, (_, it))| it.name == name && it.spec.get(SCHEDULE).is_some() && suits(it.namespace))
            .map(|(index, _)| index)
            .collect()
    };
    let exact = Some(among(&|theirs| theirs == namespace)).filter(|it| !it.is_empty());
    let matching = exact.unwrap_or_else(|| among(&|theirs| theirs.is_none() || namespace.is_none()));
    let (message, help) = match matching[..] {
        [only] => return Ok(only),
        [] => {
            let choice = did_you_mean(name, all.iter().map(|(_, it)| it.name));
            let help = format!("it must be in a file directly in the backend's `path`; {choice}");
            (format!("there is no hand-written {} to attach to", id(config, job)), help)
        }
        _ => {
            let help = "set `namespace` beside `attach`, or keep one of them in another folder".to_owned();
            (format!("there are {} CronJobs named `{name}`", matching.len()), help)
        }
    };
    Err(Diagnostic::error(message, help).at(job.span_of("attach")))
}

/// Makes the changes, each file's at once. An edit that is refused stops them before anything is written.
pub(super) fn apply(
    config: &BackendConfig,
    changes: &[&Change],
    done: &mut dyn FnMut(&Change),
) -> Result<()> {
    let mut by_file = BTreeMap::<_, Vec<&Change>>::new();
    for (file, change) in changes.iter().filter_map(|it| Some((it.file()?, *it))) {
        by_file.entry(file).or_default().push(change);
    }
    let mut edited = Vec::new();
    for (path, changes) in by_file {
        let text = fs::read_verbatim(path)?.with_context(|| format!("{} is gone", config.show(path)))?;
        edited.push((path, rewritten(config, path, text, &changes)?, changes));
    }
    for (path, text, changes) in edited {
        fs::write(path, text.as_bytes(), Access::Shared)?;
        changes.into_iter().for_each(&mut *done);
    }
    Ok(())
}

/// A file with the changes made. A CronJob whose job is gone loses its note, and keeps its schedule.
fn rewritten(config: &BackendConfig, path: &Path, mut text: String, changes: &[&Change]) -> Result<String> {
    let name = config.show(path);
    let document = Document::read_several(&name, &text)?;
    let all: Vec<_> = read::cron_jobs(&document).into_iter().map(|it| (path, it)).collect();
    let mut wanted = HashMap::new();
    for change in changes {
        let job = change.job.as_ref().and_then(|name| config.job(name));
        if let Some((after, job)) = change.after.as_ref().zip(job) {
            let text = Document::read("", Some(&after.text))?;
            let (note, keys) = (text.note().map(|it| it.text), text.root().as_map().cloned());
            let both = Wanted { note: note.unwrap_or_default(), keys: keys.unwrap_or_default() };
            wanted.insert(find(config, job, &all)?, Some(both));
        } else {
            let released = all.iter().enumerate().filter(|(_, (_, it))| released_id(it, &name) == change.id);
            wanted.extend(released.map(|(index, _)| (index, None)));
        }
    }

    let mut step = |plan: &dyn Fn(&CronJob, Option<&Wanted>) -> Option<Edit>| {
        let document = Document::read_several(&name, &text)?;
        let cron_jobs = read::cron_jobs(&document);
        let edits = cron_jobs.iter().enumerate().filter_map(|(at, it)| plan(it, wanted.get(&at)?.as_ref()));
        let edits: Vec<_> = edits.collect();
        if !edits.is_empty() {
            text = document.edited(&edits)?;
        }
        Ok::<_, Diagnostic>(())
    };
    let set =
        |it: &CronJob, key, value| Edit::SetAfter { map: it.route.clone(), after: SCHEDULE, key, value };
    step(&|it, _| Some(Edit::Uncomment(it.note.as_ref()?.range.clone())))?;
    step(&|it, wanted| {
        let (value, comment) = (wanted?.keys.text(SCHEDULE)?.into(), wanted?.note.clone());
        Some(Edit::Set { map: it.route.clone(), key: SCHEDULE, value, comment })
    })?;
    step(&|it, wanted| {
        let suspend = wanted?.keys.get(SUSPEND).is_some();
        (it.is_suspended() != suspend).then(|| set(it, SUSPEND, suspend.into()))
    })?;
    step(&|it, wanted| {
        let zone = wanted?.keys.text(ZONE)?;
        (it.spec.get(ZONE).and_then(Node::text) != Some(zone)).then(|| set(it, ZONE, zone.into()))
    })?;
    Ok(text)
}

/// The two parts of a resource's text.
struct Wanted {
    note: String,
    keys: Map,
}

/// What plans call a CronJob that no job is attached to.
fn released_id(cron_job: &CronJob, file: &str) -> String {
    format!("CronJob {} in {file}", read::title(cron_job.namespace, cron_job.name))
}

/// Warns of each CronJob that loses its job and nothing else.
pub(super) fn review(changes: &[Change], diagnostics: &mut Diagnostics) {
    let was_attached = |it: &&Change| it.before.as_ref().is_some_and(|it| it.is_attached());
    for change in changes.iter().filter(|change| change.after.is_none()).filter(was_attached) {
        diagnostics.push(Diagnostic::warning(
            Code::CronjobKeepsRunning,
            format!("{} stays there, and keeps its last schedule", change.id),
            "to stop it, remove it from the file, and delete it from the cluster",
        ));
    }
}
