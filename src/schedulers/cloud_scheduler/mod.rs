//! The `cloud-scheduler` backend: marked HTTP jobs in Google Cloud Scheduler, over REST.

mod api;
mod converge;
mod live;
mod read;
mod write;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use self::api::Client;
use self::converge::{converge, reread};
use self::read::{defect, is_paused};
use self::write::{Wanted, compile};
use crate::kit::clock;
use crate::model::{Change, Diagnostics, Observed, Resource};
use crate::schedule::{DstPolicy, Missing, Repeated};
use crate::scheduler::{
    Backend, BackendConfig, Explanation, Feature, Hosted, Kind, Profile, Reach, RunsOn, Scheduler, Support,
    Work,
};
use crate::spec::{Job, Key, Shape};
use crate::sys::Host;

pub const SCHEDULER: Scheduler = Scheduler::of(&KIND);

const KIND: Kind = Kind {
    name: "cloud-scheduler",
    summary: "Marked HTTP jobs in Google Cloud Scheduler, over its REST API.",
    reach: Reach::Remote,
    options: &[&[
        Key::new("gcp_project", Shape::Text, "The Google Cloud project's id. Required."),
        Key::new(
            "location",
            Shape::Text,
            "The region that holds the jobs, such as `asia-northeast3`. Required.",
        ),
    ]],
    job_options: &[&[
        Key::new(
            "service_account",
            Shape::Text,
            "The account whose token goes with each request: OIDC, or OAuth for `*.googleapis.com`. Default: no token.",
        ),
        Key::new("audience", Shape::Text, "The OIDC token's audience. Default: the URL without its query."),
    ]],
    override_options: &[],
    profiles: &[Profile::usual(&[(Support::Native, NATIVE)])],
    usual_places: &[],
    build,
};

const NATIVE: &[Feature] = {
    use Feature::*;
    &[Http, Disabled, Timeout, Retry, OverlapForbid, CatchUpNone]
};

/// The API's reference doesn't say what it does.
const CLOCK_CHANGES: DstPolicy =
    DstPolicy { missing: Missing::Unknown, repeated: Repeated::Unknown, hourly_follows_elapsed_time: false };

struct CloudScheduler {
    config: Arc<BackendConfig>,
    project: String,
    region: String,
    /// Made on first use and kept, since gcloud takes a second to give a token.
    client: Mutex<Option<Client>>,
}

fn build(config: Arc<BackendConfig>, _: &Host, diagnostics: &mut Diagnostics) -> Box<dyn Backend> {
    let [project, region] =
        [("gcp_project", "my-project"), ("location", "asia-northeast3")].map(|(key, example)| {
            let value = config.options.text(key).unwrap_or("").trim().to_ascii_lowercase();
            let is_id = value.starts_with(|c: char| c.is_ascii_alphanumeric())
                && value.chars().all(|c| c.is_ascii_alphanumeric() || "-:.".contains(c));
            if !is_id {
                let message = format!("backend `{}` needs an id in `{key}`", config.name);
                diagnostics.error(config.span_of(key), message, format!("write it like `{key}: {example}`"));
            }
            value
        });
    Box::new(CloudScheduler { config, project, region, client: Mutex::new(None) })
}

impl CloudScheduler {
    fn with_client<T>(&self, host: &Host, work: impl FnOnce(&mut Client) -> Result<T>) -> Result<T> {
        let mut kept = self.client.lock().unwrap_or_else(PoisonError::into_inner);
        let client = kept.take().map_or_else(|| Client::new(host, self.location()), Ok)?;
        work(kept.insert(client))
    }

    fn wanted(&self, diagnostics: &mut Diagnostics) -> Vec<(&Job, Wanted)> {
        let jobs = self.config.jobs.iter().map(Arc::as_ref);
        jobs.flat_map(|job| compile(&self.config, job, diagnostics).into_iter().map(move |it| (job, it)))
            .collect()
    }
}

impl Backend for CloudScheduler {
    fn location(&self) -> String {
        format!("projects/{}/locations/{}", self.project, self.region)
    }

    fn runs_on(&self) -> RunsOn<'_> {
        RunsOn::Hosted(self)
    }

    fn desired(&self, host: &Host, diagnostics: &mut Diagnostics) -> Vec<Resource> {
        for job in self.config.jobs.iter().filter(|job| write::timing(job).zone == job.timing.zone) {
            clock::check(&self.config, host, job, CLOCK_CHANGES, clock::ANOTHER_TIME, diagnostics);
        }
        let resource = |(job, it): (&Job, Wanted)| {
            Resource::new(it.id, Some(&job.name), None, read::text(&it.body, it.paused))
        };
        self.wanted(diagnostics).into_iter().map(resource).collect()
    }

    fn observe(&self, host: &Host, desired: &[Resource]) -> Result<Observed> {
        let mut listed = self.with_client(host, Client::list)?;
        // The server promises no order, and a job may come on two pages.
        listed.sort_by(|a, b| api::id_of(a).cmp(&api::id_of(b)));
        listed.dedup_by(|a, b| api::id_of(a) == api::id_of(b));
        let wanted: HashMap<&str, &Resource> = desired.iter().map(|it| (it.id.as_str(), it)).collect();
        let mut observed = Observed::default();
        for (id, job) in listed.iter().filter_map(|job| Some((api::id_of(job)?, job))) {
            let there = Resource::new(id, None, None, read::text(job, is_paused(job)));
            let there = Resource { defect: defect(job).map(str::to_owned), ..there };
            self.config.classify(there, read::marker(job, id), wanted.get(id).copied(), &mut observed)?;
        }
        Ok(observed)
    }

    fn apply(&self, host: &Host, work: &Work, done: &mut dyn FnMut(&Change)) -> Result<()> {
        let wanted = self.wanted(&mut Diagnostics::default());
        let wanted: HashMap<&str, _> = wanted.iter().map(|(job, it)| (it.id.as_str(), (*job, it))).collect();
        self.with_client(host, |client| {
            for change in work.changes {
                // The API has no etag, so a look just before each write is the nearest thing.
                let there =
                    change.before.as_ref().map(|before| reread(client, before)).transpose()?.flatten();
                match change.after.as_ref().and_then(|after| wanted.get(after.id.as_str())) {
                    Some((job, wanted)) => converge(client, host, job, wanted, there)?,
                    None if there.is_some() => client.delete(&change.id)?,
                    None => {}
                }
                done(change);
            }
            Ok(())
        })
    }

    fn explain(&self, host: &Host, job: &Job) -> Result<Explanation> {
        let (lines, zone) = (write::lines(&self.config, job)?, write::timing(job).zone);
        let is_own = zone == job.timing.zone;
        let in_utc = "It is in UTC, where it is exact whatever Cloud Scheduler does when the clocks change.";
        let several = "Each line is a job of its own there, and runs of different lines may overlap.";
        let retries_at_once = job.retry.attempts > 1 && job.retry.delay.is_zero();
        Ok(Explanation::new(&lines, zone)
            .reason(if is_own { "Cloud Scheduler takes the zone itself." } else { in_utc })
            .reason_if(lines.len() > 1, several)
            .reason_if(job.timeout.is_none(), "An attempt gets 30 minutes, the most that it allows.")
            .reason_if(retries_at_once, "It waits a second before each retry.")
            .reasons(clock::reason(host, job, CLOCK_CHANGES).filter(|_| is_own)))
    }
}

impl Hosted for CloudScheduler {
    fn name_of(&self, job: &Job) -> Option<String> {
        Some(format!("the job {}/jobs/{}", self.location(), write::first_id(&self.config, job)))
    }
}
