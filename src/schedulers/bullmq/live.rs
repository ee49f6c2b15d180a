//! What Redis holds of a backend's jobs. Redis is sent reading commands only.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use redis::{Commands, Connection, RedisResult};
use serde_json::{Value, json};

use super::BullMq;
use super::entry::Entry;
use crate::model::{Diagnostics, Fault, Marker, Name};
use crate::scheduler::{Answer, Backend, HostedRun, Live, RunState, Runs, Status, Triggered};
use crate::spec::Job;
use crate::sys::Host;
use crate::sys::redis::{connect, failed};

/// How many of a queue's newest completed and failed jobs are searched for a job's last run.
const SEARCHED: isize = 1000;
/// A worker that is up takes a due job well within this.
const OVERDUE: SignedDuration = SignedDuration::from_mins(10);

struct Queue {
    counts: [(&'static str, u64); 5],
    paused: bool,
    /// Ours, by id.
    schedulers: BTreeMap<String, JobScheduler>,
    /// Jobs that were taken: the id, the state, and when it ended.
    runs: Vec<(String, RunState, Option<Timestamp>)>,
}

struct JobScheduler {
    job: Name,
    next: Option<Timestamp>,
    fields: HashMap<String, String>,
}

impl Live for BullMq {
    fn status(&self, host: &Host) -> Result<Answer> {
        let Some(url) = host.var(&self.url_env) else { return Ok(Answer::lacking(&self.url_env, "Redis")) };
        statuses(self, host, url.trim()).map(Answer::Known)
    }

    fn history(&self, host: &Host, job: &Job, _: usize) -> Result<Answer<Runs>> {
        let Some(url) = host.var(&self.url_env) else { return Ok(Answer::lacking(&self.url_env, "Redis")) };
        history(self, host, url.trim(), job).map(Answer::Known)
    }

    /// Through the module, since only the application's own BullMQ knows how its version adds a job.
    fn trigger(&self, host: &Host, job: &Job) -> Result<Triggered> {
        let (module, desired) = (self.location(), self.desired(host, &mut Diagnostics::default()));
        let there = self.observe(host, &desired)?.owned;
        let mut needed = desired.iter().filter(|it| it.job.as_ref().is_none_or(|name| *name == job.name));
        ensure!(
            needed.all(|resource| there.contains(resource)),
            Fault::new(format!("{module} differs from the spec"), "run `schedplan apply` first")
        );
        ensure!(
            host.which("node").is_some(),
            Fault::new(
                format!("there is no `node` here to run {module}"),
                "install Node.js, or trigger the job where it is"
            )
        );
        let mut node = Command::new("node");
        let said = host.run_ok(node.arg(&self.path).args(["--trigger", &job.name]), b"");
        let said = said.with_context(|| format!("can't add `{}` to its queue", job.name))?;
        let said = String::from_utf8_lossy(&said);
        let run = said.lines().find_map(|line| line.strip_prefix("added job "));
        let run =
            run.ok_or_else(|| Fault::new(format!("{module} added no job"), "run it by hand with --trigger"))?;
        Ok(Triggered::Started(format!("It is in its queue as job {run}, for the next free worker.")))
    }
}

fn statuses(backend: &BullMq, host: &Host, url: &str) -> Result<Vec<Status>> {
    let config = &backend.config;
    let entries: Vec<_> = config.jobs.iter().map(|job| Entry::new(config, job)).collect::<Result<_, _>>()?;
    let entries: Vec<Entry> = entries.into_iter().flatten().collect();
    let mut redis = connect(url, None, host.timeout())?;
    let mut queues = read_queues(backend, &entries, &mut redis).map_err(failed("read the queues in"))?;

    let sync = format!("sync with `node {}`, or restart the application that imports it", backend.location());
    let mut statuses = BTreeMap::new();
    for entry in &entries {
        let Some(queue) = queues.get_mut(entry.queue) else { continue };
        let marker = config.marker(Some(&entry.job.name));
        statuses.insert(entry.job.name.clone(), describe(entry, &marker, queue, host.now(), &sync));
    }
    for (name, queue) in queues {
        for (id, JobScheduler { job, .. }) in queue.schedulers {
            let message =
                format!("scheduler {id} still adds jobs to queue {name}, though the spec has none there");
            let status = statuses.entry(job.clone()).or_insert_with(|| Status::new(&job));
            status.problem(message, &sync);
        }
    }
    Ok(statuses.into_values().collect())
}

/// The queues of the spec, and those that a sync recorded.
fn read_queues(
    backend: &BullMq,
    entries: &[Entry],
    redis: &mut Connection,
) -> RedisResult<BTreeMap<String, Queue>> {
    let BullMq { config, prefix, .. } = backend;
    let mut names: BTreeSet<String> =
        redis.hkeys(format!("{prefix}:schedplan:{}/{}", config.project, config.name))?;
    names.extend(entries.iter().map(|entry| entry.queue.to_owned()));
    names.into_iter().map(|name| Ok((name.clone(), read_queue(backend, &name, redis)?))).collect()
}

fn read_queue(backend: &BullMq, name: &str, redis: &mut Connection) -> RedisResult<Queue> {
    type Scored = Vec<(String, f64)>;
    let key = |part: &str| format!("{}:{name}:{part}", backend.prefix);
    let mut sizes = redis::pipe();
    sizes.llen(key("wait")).llen(key("paused")).zcard(key("prioritized")).llen(key("active"));
    sizes.zcard(key("delayed")).zcard(key("completed")).zcard(key("failed"));
    let (wait, held, prioritized, active, delayed, completed, failed): (u64, u64, u64, u64, u64, u64, u64) =
        sizes.query(redis)?;
    let (paused, listed, running, succeeded, lost): (bool, Scored, Vec<String>, Scored, Scored) =
        redis::pipe()
            .hexists(key("meta"), "paused")
            .zrange_withscores(key("repeat"), 0, -1)
            .lrange(key("active"), 0, SEARCHED - 1)
            .zrevrange_withscores(key("completed"), 0, SEARCHED - 1)
            .zrevrange_withscores(key("failed"), 0, SEARCHED - 1)
            .query(redis)?;

    let mut hashes = redis::pipe();
    for (id, _) in &listed {
        hashes.hgetall(key(&format!("repeat:{id}")));
    }
    let hashes: Vec<HashMap<String, String>> =
        if listed.is_empty() { Vec::new() } else { hashes.query(redis)? };
    let schedulers = listed.into_iter().zip(hashes).filter_map(|((id, next), fields)| {
        let marker = Marker::parse(json_in(&fields, "opts").get("owner")?.as_str()?)?;
        let job = backend.config.job_of(&marker).filter(|_| backend.config.owns(&marker) == Ok(true))?;
        Some((id, JobScheduler { job, next: instant(next), fields }))
    });
    let ended = |jobs: Scored, state| jobs.into_iter().map(move |(id, at)| (id, state, instant(at)));
    let running = running.into_iter().map(|id| (id, RunState::Running, None));
    Ok(Queue {
        counts: [
            ("waiting", wait + held + prioritized),
            ("active", active),
            ("delayed", delayed),
            ("completed", completed),
            ("failed", failed),
        ],
        paused,
        schedulers: schedulers.collect(),
        runs: running.chain(ended(succeeded, RunState::Ok)).chain(ended(lost, RunState::Failed)).collect(),
    })
}

/// One job's status. It takes the job's schedulers out of `queue`, so that only leftovers stay.
fn describe(entry: &Entry, marker: &Marker, queue: &mut Queue, now: Timestamp, sync: &str) -> Status {
    let (mut status, mut there) = (Status::new(&entry.job.name), Vec::new());

    for (id, pattern) in &entry.schedulers {
        let Some(scheduler) = queue.schedulers.remove(id) else {
            status.problem(format!("queue {} has no scheduler {id} of ours", entry.queue), sync);
            continue;
        };
        if !scheduler.is(entry, &pattern.to_string(), marker) {
            status.problem(format!("scheduler {id} in Redis differs from the spec"), sync);
        }
        there.push(scheduler);
    }
    if queue.paused && entry.job.enabled {
        status.problem(format!("queue {} is paused", entry.queue), "resume it, with `queue.resume()`");
    }
    let help = format!("no worker has taken the run: start one on queue {}", entry.queue);
    status.judge(entry.job, &runs(entry, queue, &there), now, &help);

    let deployed =
        there.iter().map(|it| format!("{} {}", it.field("pattern"), it.field("tz")).trim().to_owned());
    status.deployed = (!there.is_empty()).then(|| deployed.collect::<Vec<_>>().join("; "));
    status.facts.push(("queue", json!(entry.queue)));
    status.facts.extend(queue.counts.map(|(name, count)| (name, json!(count))));
    status
}

/// A queue may drop jobs that have ended, so only the slots from its schedulers' next one count as not run.
fn runs(entry: &Entry, queue: &Queue, schedulers: &[JobScheduler]) -> Runs {
    // A scheduler's jobs have the id `repeat:SCHEDULER:SLOT`.
    let all = queue.runs.iter().filter_map(|(id, state, ended)| {
        let (scheduler, slot) = id.strip_prefix("repeat:")?.rsplit_once(':')?;
        let slot = slot.parse().ok().and_then(instant)?;
        let run = || HostedRun { slot: Some(slot), ..HostedRun::new(ended.unwrap_or(slot), *state, None) };
        entry.schedulers.iter().any(|(known, _)| known == scheduler).then(run)
    });
    let since = schedulers.iter().filter_map(|scheduler| scheduler.next).min().or(Some(Timestamp::MAX));
    Runs { all: all.collect(), since, overdue_after: OVERDUE, has_spares: false }
}

/// The runs of one job.
fn history(backend: &BullMq, host: &Host, url: &str, job: &Job) -> Result<Runs> {
    let Some(entry) = Entry::new(&backend.config, job)? else { return Ok(Runs::default()) };
    let mut redis = connect(url, None, host.timeout())?;
    let mut queue = read_queue(backend, entry.queue, &mut redis).map_err(failed("read the queues in"))?;
    let there: Vec<_> = entry.schedulers.iter().filter_map(|(id, _)| queue.schedulers.remove(id)).collect();
    Ok(runs(&entry, &queue, &there))
}

impl JobScheduler {
    fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    /// Whether a sync would leave it alone.
    fn is(&self, entry: &Entry, pattern: &str, marker: &Marker) -> bool {
        let mut opts = entry.opts.clone();
        opts["owner"] = json!(marker.to_string());
        let texts = [("name", entry.name), ("pattern", pattern), ("tz", entry.job.timing.zone.name())];
        texts.iter().all(|(name, text)| self.field(name) == *text)
            && ["every", "limit", "endDate"].iter().all(|name| self.field(name).is_empty())
            && self.field("startDate").parse().ok().and_then(instant) == entry.start
            && json_in(&self.fields, "data") == entry.data
            && json_in(&self.fields, "opts") == opts
    }
}

/// BullMQ leaves out a field that would hold `{}`.
fn json_in(fields: &HashMap<String, String>, name: &str) -> Value {
    fields.get(name).map_or_else(|| json!({}), |text| serde_json::from_str(text).unwrap_or_default())
}

fn instant(milliseconds: f64) -> Option<Timestamp> {
    Timestamp::from_second((milliseconds / 1000.0) as i64).ok()
}
