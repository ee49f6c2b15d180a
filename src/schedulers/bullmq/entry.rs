//! A job as BullMQ takes it.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, Value, json};

use crate::kit::js;
use crate::model::{Diagnostic, Fault};
use crate::schedule::{Days, Dialect, DstPolicy, Missing, Repeated, Rule, ungated};
use crate::scheduler::BackendConfig;
use crate::spec::{Action, Backoff, Job};

const DIALECT: Dialect = Dialect { name: "BullMQ", counted_days: true, ..Dialect::VIXIE };

const LOWEST_PRIORITY: u32 = (1 << 21) - 1;

pub struct Entry<'a> {
    pub job: &'a Job,
    pub queue: &'a str,
    /// Patterns by scheduler id; none while the job is disabled.
    pub schedulers: Vec<(String, Rule)>,
    pub start: Option<Timestamp>,
    pub name: &'a str,
    pub data: Value,
    pub opts: Value,
}

/// The cron patterns of a job's schedule.
pub fn patterns(config: &BackendConfig, job: &Job) -> Result<Vec<Rule>, Diagnostic> {
    ungated(&job.timing, &DIALECT).map_err(|fault| config.unschedulable(job, fault))
}

impl<'a> Entry<'a> {
    /// None for a job with another action, which the capabilities refuse.
    pub fn new(config: &BackendConfig, job: &'a Job) -> Result<Option<Self>, Diagnostic> {
        let Some(Action::Enqueue(enqueue)) = &job.action else { return Ok(None) };
        let fault = |message: String, help| Diagnostic::error(message, help).at(job.span_of("enqueue"));
        if enqueue.queue.contains(':') {
            let message = format!("BullMQ refuses the `:` in the name of the queue `{}`", enqueue.queue);
            return Err(fault(message, "use `-`; a key prefix goes in the backend's `prefix`"));
        }
        let data = js::exact(&enqueue.data).ok_or_else(|| {
            let message = format!("the data of job `{}` holds a number too large for JavaScript", job.name);
            fault(message, "put it in quotes, and the worker gets it as a string")
        })?;
        let name = config.resource_name(job);
        let id = |index| if index == 0 { name.clone() } else { format!("{name}~{}", index + 1) };
        let patterns = patterns(config, job)?.into_iter().filter(|_| job.enabled);
        // BullMQ's first run is the first strictly after its start date.
        let start = job.timing.begins();
        Ok(Some(Self {
            job,
            queue: &enqueue.queue,
            schedulers: patterns.enumerate().map(|(index, pattern)| (id(index), pattern)).collect(),
            start: start.and_then(|start| start.checked_sub(SignedDuration::from_secs(1)).ok()),
            name: &enqueue.name,
            data,
            opts: opts(config, job)?,
        }))
    }

    /// Its item in the module's `jobs`.
    pub fn to_json(&self) -> Value {
        let patterns = self.schedulers.iter().map(|(id, pattern)| (id, pattern.to_string()));
        let fields = [
            ("job", Some(json!(self.job.name))),
            ("queue", Some(json!(self.queue))),
            ("schedulers", Some(patterns.collect())),
            ("tz", Some(json!(self.job.timing.zone))),
            ("startDate", self.start.map(|start| json!(start))),
            ("name", Some(json!(self.name))),
            ("data", Some(self.data.clone())),
            ("opts", Some(self.opts.clone())),
        ];
        fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }
}

/// How BullMQ treats a job's clock changes. Each scheduler moves the first of its skipped times an hour
/// later, whatever the others do; BullMQ 5 may miss one at midnight. Where midnight comes twice, the search
/// for the next day finds the second. A change that isn't one hour, on the hour, can double runs or end the
/// scheduler for good, so such a zone is refused.
pub fn dst_policy(job: &Job, patterns: &[Rule], now: Timestamp) -> Result<DstPolicy, Fault> {
    let (zone, mut skipped_hour, mut repeated) = (&job.timing.zone, None, Repeated::First);
    for change in zone.tz().following(now).take(2) {
        let before = zone.tz().to_offset(change.timestamp() - SignedDuration::from_secs(1));
        let from = before.to_datetime(change.timestamp());
        match (change.offset().seconds() - before.seconds(), from.minute()) {
            (3600, 0) => skipped_hour = Some(from.hour().unsigned_abs()),
            (-3600, 0) if from.hour() == 1 => repeated = Repeated::Second,
            (-3600, 0) | (0, _) => {}
            _ => {
                let message = format!("it loses or doubles runs when the clocks change in {zone}");
                return Err(Fault::new(message, "give the job a zone without clock changes, such as UTC"));
            }
        }
    }
    let missing = match skipped_hour {
        Some(hour @ 1..23) => {
            let at = |hour| patterns.iter().filter(move |rule| rule.hours.contains(hour));
            let meets = |moved: &Rule| {
                at(hour + 1).any(|due| {
                    due != moved && moved.minutes.first().is_some_and(|first| due.minutes.contains(first))
                })
            };
            if at(hour).any(meets) {
                Missing::AnHourLaterBesides
            } else if at(hour).any(|rule| rule.minutes.len() > 1) {
                Missing::AnHourLaterIfNext
            } else {
                Missing::AnHourLater
            }
        }
        _ => Missing::Unknown,
    };
    let daily = patterns.iter().all(|rule| rule.days == Days::EVERY);
    Ok(DstPolicy { missing, repeated, hourly_follows_elapsed_time: daily || repeated == Repeated::First })
}

fn opts(config: &BackendConfig, job: &Job) -> Result<Value, Diagnostic> {
    let (mut opts, retry, options) = (Map::new(), job.retry, config.options_for(job));
    if retry.attempts > 1 {
        opts.insert("attempts".into(), retry.attempts.into());
        if !retry.delay.is_zero() {
            let kind = if retry.backoff == Backoff::Exponential { "exponential" } else { "fixed" };
            opts.insert("backoff".into(), json!({"type": kind, "delay": retry.delay.duration().as_millis()}));
        }
    }
    for (option, key) in
        [("priority", "priority"), ("keep_completed", "removeOnComplete"), ("keep_failed", "removeOnFail")]
    {
        let Some(node) = options.get(option) else { continue };
        let Some(count) = node.text().and_then(|text| text.trim().parse::<u32>().ok()) else { continue };
        if option == "priority" && count > LOWEST_PRIORITY {
            let help = format!("choose from 1, which goes first, to {LOWEST_PRIORITY}");
            return Err(Diagnostic::error(format!("`priority` can't be {count}"), help).at(&node.span));
        }
        opts.insert(key.into(), count.into());
    }
    Ok(opts.into())
}
